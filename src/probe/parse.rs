//! Gives naga one probe to parse, while keeping its folder away from the probe's numbers.
//!
//! naga folds constant sub-expressions with host arithmetic as it parses, and none of that may
//! reach the reference. So a constant is hidden behind a call, which naga cannot fold. A literal
//! with a suffix is hidden from the start. Any other needs its context for a type, so it stays until
//! naga is seen to fold it; then its value is worked out in [`super::constants`], it is hidden too,
//! and the probe is parsed again.

use super::assembly::Assembly;
use super::source::{Item, Source};
use super::{Param, Probe};
use crate::error::{Result, bad_input};
use crate::float::Type;

const MOST_OPERANDS: usize = 8;

/// Lowers the function `entry` of `source`, with `T` standing for `ty`.
pub fn parse(source: &Source, entry: &str, ty: Type) -> Result<Probe> {
    let assembly = Assembly::new(source, ty, &[], &[entry]);
    assembly.check_size()?;
    assembly.check_arrays()?;
    let probe = assembly.lower(entry)?;
    check_operands(&source.label, &probe.params)?;
    Ok(Probe { name: source.item(entry).map_or(entry, Item::probe_name).into(), ..probe })
}

fn check_operands(label: &str, params: &[Param]) -> Result<()> {
    if params.len() > MOST_OPERANDS {
        return Err(bad_input!(
            "{label}: the probe has {} operands, over the limit of {MOST_OPERANDS}; use vectors",
            params.len()
        ));
    }
    Ok(())
}
