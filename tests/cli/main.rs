//! The command as its users run it: real processes, real drivers and real neighbouring tools.

mod against;
mod amd;
mod baselines;
mod browser;
mod bug_reports;
mod calls;
mod card;
mod card_files;
mod card_page;
mod check;
mod chromium;
mod coverage;
mod diff;
mod emulator;
mod eval;
#[cfg(target_os = "linux")]
mod faults;
mod findings;
mod fleet;
mod folds;
mod gate;
mod hazards;
#[cfg(unix)]
mod hunt;
mod indexed;
mod inputs;
#[cfg(unix)]
mod keeping;
mod layout;
mod library;
mod manners;
mod manual;
mod memory;
mod narrow;
mod page;
mod page_reading;
#[cfg(unix)]
mod planted;
mod products;
#[cfg(unix)]
mod reading;
mod releases;
mod replay;
mod run;
mod setups;
mod shaders;
mod sources;
mod spirv;
mod summary;
mod support;
mod survey;
mod sweep;
mod trace;
#[cfg(unix)]
mod undecided;
mod workgroups;
