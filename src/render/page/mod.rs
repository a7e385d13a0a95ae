//! The parts from which the survey is made, whether it is shown as a page, Markdown or CSV.
//!
//! They only arrange and label what reports and profiles hold. A result that was emulated or
//! predicted is labelled so, and what never ran is never shown as having passed.

mod chart;
mod column;
mod exhibit;
mod faults;
mod heat;
mod pack;
mod wording;

pub use chart::{Chart, charts};
pub use column::{Column, Gap, Source, columns, scope};
pub use exhibit::{Exhibit, ExhibitId, Exhibits};
pub use faults::{Fault, faults};
pub use heat::{HeatMap, heat_map};
pub use pack::{pack, pack_bytes};
pub use wording::{about_setting, setting_label, setting_value};
