//! This check shows that operands reach a device and come back, without which no result could be
//! trusted.

use super::{Device, Fault};
use crate::error::cannot_run;
use crate::float::{Format, Type, Value, describe, lanes};
use crate::operands::{Breadth, edges};
use crate::probe::Probe;
use crate::shader::Batch;
use crate::vocabulary::{CaseResult, Mode, Outcome, Variant};

/// One copy of a zero, which any working device can compile.
pub fn plainest_batch(mode: Mode) -> Batch {
    Batch::of(&Probe::copy(Type::new(Format::F32, 1)).into(), Variant::Runtime, mode, vec![vec![0]])
}

/// Copies of normal numbers. A copy may quiet a NaN, flush a subnormal or lose a zero's sign: those
/// are findings of the `bitcast` probes, and no fault of the set-up.
pub fn copies(format: Format, variant: Variant) -> Batch {
    let ty = Type::new(format, 1);
    let normal = edges(ty.scalar, format, Breadth::All).into_iter();
    let cases = normal.filter(|&bits| format.is_normal(bits)).map(|bits| vec![bits]).collect();
    Batch::of(&Probe::copy(ty).into(), variant, Mode::Default, cases)
}

/// `batch` is one of [`copies`].
pub fn check_transport(device: &mut dyn Device, batch: &Batch) -> Result<(), Fault> {
    let ty = batch.parts[0].probe.ty;
    let format = ty.scalar;
    let results = device.run(batch)?.concat();
    let is_nothing = |actual: &CaseResult| {
        actual.outcome() == Outcome::NotWritten || *actual == CaseResult::Bits(lanes(&[]))
    };
    if results.iter().all(is_nothing) {
        return Err(Fault::Fatal(cannot_run!(
            "{} executes nothing: a shader that copies {format} numbers gave none of them back. If \
             this is RADV over drm-shim, use --device radv-aco:CHIP",
            device.info().name
        )));
    }
    // Bad code is the compiler's own fault, which each probe that has it will show.
    let is_changed = |(case, actual): &(&Vec<u64>, CaseResult)| {
        *actual != CaseResult::Bits(lanes(case)) && actual.outcome() != Outcome::BadCode
    };
    let Some((case, actual)) = batch.parts[0].cases.iter().zip(results).find(is_changed) else {
        return Ok(());
    };
    let missing = [actual.outcome().to_string()].into_iter().chain(actual.note());
    let missing = crate::words::join(missing, ": ");
    let back = actual.bits().map_or(missing, |lanes| describe(&Value { ty, lanes }));
    Err(Fault::Fatal(cannot_run!(
        "{format} operands do not survive a plain copy on this device: {} came back as {back}. No \
         {format} result could be trusted; test the other widths with --type",
        describe(&Value::new(ty, case))
    )))
}
