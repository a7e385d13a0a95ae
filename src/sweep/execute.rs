//! Runs a sweep inside the worker, by whichever route its variant and device allow.

use super::against::{mark_emulated, mark_references};
use super::check::Checker;
use super::job::SweepJob;
use super::kinds::Sorter;
use super::plane::holds;
use super::tally::SweepTally;
use crate::device::{
    BlockCode, Checked, Checking, Chunk, Device, DeviceKind, Executor, Fault, Stream,
};
use crate::error::cannot_run;
use crate::eval::BLOCK;
use crate::probe::Probe;
use crate::run::{ControlRuns, examine_alone};
use crate::shader::{Batch, SweepShader};
use crate::vocabulary::Variant;
use crate::worker::Task;
use std::time::{Duration, Instant};

const REPORT_EVERY: Duration = Duration::from_millis(200);
/// Inputs between two looks at the clock, when there is no device to set the pace.
const STRIDE: usize = 1 << 22;

/// Cases of LLVM IR for each time that it is compiled.
const CALLS: usize = 32 * BLOCK;

impl Task for SweepJob {
    const NAME: &str = "sweep";
    type Found = SweepTally;

    fn execute(
        &self,
        device: &mut Checked,
        so_far: impl FnMut(&SweepTally),
    ) -> Result<SweepTally, Fault> {
        execute(self, device, so_far)
    }
}

/// `so_far` is called a few times a second, with everything checked up to then.
pub fn execute(
    job: &SweepJob,
    device: &mut Checked,
    mut so_far: impl FnMut(&SweepTally),
) -> Result<SweepTally, Fault> {
    let mut whole = SweepTally::default();
    let mut reported = Instant::now();
    let mut append = |next: SweepTally| {
        whole = std::mem::take(&mut whole).then(next);
        if reported.elapsed() > REPORT_EVERY {
            so_far(&whole);
            reported = Instant::now();
        }
    };
    match job.other() {
        Some(other) => compare(job, other, device, &mut append)?,
        None => check(job, device, &mut append)?,
    }
    Ok(whole)
}

/// One probe against its reference.
fn check(
    job: &SweepJob,
    device: &mut Checked,
    mut append: impl FnMut(SweepTally),
) -> Result<(), Fault> {
    let checker = Checker::new(job, device.info());
    let count = job.space.count;
    let strides = (0..count).step_by(STRIDE);
    match device.info().executor() {
        _ if !job.streams() || device.info().kind == DeviceKind::Optimiser => {
            let stride = if job.is_called() || job.streams() { CALLS } else { BLOCK };
            for start in (0..count).step_by(stride) {
                append(batched(job, &checker, device, (start, stride))?);
            }
        }
        Executor::Emulator => {
            let forms = emulated_forms(job, device)?;
            for start in strides {
                append(checker.emulated(&forms, start, STRIDE)?);
            }
        }
        Executor::None => strides.for_each(|start| append(checker.reference(start, STRIDE))),
        _ => stream(job, device, true, |shader, chunk| {
            checker.chunk(chunk, shader.chunk).map(&mut append)
        })?,
    }
    Ok(())
}

/// Two forms against each other.
fn compare(
    job: &SweepJob,
    other: &Probe,
    device: &mut Checked,
    mut append: impl FnMut(SweepTally),
) -> Result<(), Fault> {
    let mut sorter = Sorter::new(job, other, device);
    let count = job.space.count;
    append(sorter.telling_cases(device)?);
    let strides = (0..count).step_by(STRIDE);
    match device.info().executor() {
        _ if !job.streams() || device.info().kind == DeviceKind::Optimiser => {
            for start in (0..count).step_by(CALLS) {
                let (marks, undecided) = sorter.mark(start, CALLS, device)?;
                append(sorter.tally(start, &marks).with_undecided(undecided));
            }
        }
        Executor::Emulator => {
            let forms = emulated_forms(job, device)?;
            for start in strides {
                let (marks, undecided) = mark_emulated(job, &forms, start, STRIDE)?;
                append(sorter.tally(start, &marks).with_undecided(undecided));
            }
        }
        Executor::None => strides.for_each(|start| {
            append(sorter.tally(start, &mark_references(job, other, start, STRIDE)))
        }),
        _ => {
            let mut dropped = false;
            stream(job, device, true, |_, chunk| {
                marks(&chunk, &mut dropped).map(|marks| append(sorter.tally(chunk.start, marks)))
            })?;
            if dropped {
                return Err(Fault::Fatal(cannot_run!(
                    "the driver dropped the comparison's store, so one form has no value here; sweep \
                     each alone"
                )));
            }
        }
    }
    sorter.finish(device).map(append)
}

/// Dispatch and readback alone, which is the floor for a sweep's time.
#[cfg(feature = "bench")]
pub fn floor(job: &SweepJob, device: &mut Checked) -> Result<(), Fault> {
    stream(job, device, false, |_, _| Some(()))
}

/// The code of the probe, and of the other form or the unfolded one if it is compared with either.
fn emulated_forms(job: &SweepJob, device: &mut Checked) -> Result<Vec<BlockCode>, Fault> {
    let second = match job.other() {
        Some(other) => Some((other.clone().into(), job.variant)),
        None => job.variant.is_folded().then(|| (job.probe.clone(), Variant::Runtime)),
    };
    let compile = |(probe, variant)| {
        device.block_code(&Batch::of(&probe, variant, job.mode, vec![job.space.case(0)]))
    };
    [(job.probe.clone(), job.variant)].into_iter().chain(second).map(compile).collect()
}

/// `check` gives `None` to ask for a second try of a chunk.
fn stream(
    job: &SweepJob,
    device: &mut Checked,
    is_guarded: bool,
    mut check: impl FnMut(&SweepShader, Chunk) -> Option<()>,
) -> Result<(), Fault> {
    let other = job.other().map(|other| (other, job.equal_nans()));
    let shader = SweepShader::new(&job.probe, other, job.variant, &job.space);
    let stream = Stream {
        shader: &shader,
        variant: job.variant,
        mode: job.mode,
        formats: job.forms().flat_map(Probe::formats).collect(),
        count: job.space.count,
        is_guarded,
    };
    device.stream(&stream, &mut |chunk| {
        check(&shader, chunk).map_or(Checking::Retry, |()| Checking::Done)
    })
}

/// `None` asks for a second try.
fn marks<'a>(chunk: &'a Chunk, dropped: &mut bool) -> Option<&'a [u32]> {
    let words: &[u32] = bytemuck::cast_slice(chunk.output);
    let sentinel = chunk.sentinel as u32;
    if holds(words, sentinel) {
        let again: &[u32] = bytemuck::cast_slice(chunk.retried?);
        let is_unwritten =
            |(&first, &second): (&u32, &u32)| first == sentinel && second == !sentinel;
        *dropped |= words.iter().zip(again).any(is_unwritten);
    }
    Some(words)
}

fn batched(
    job: &SweepJob,
    checker: &Checker,
    device: &mut Checked,
    (start, stride): (u64, usize),
) -> Result<SweepTally, Fault> {
    let cases = job.space.cases_from(start, stride);
    let setup = (job.variant, job.mode);
    let controls = ControlRuns::for_splits(job.variant);
    let results = examine_alone(&job.probe, setup, &job.model, &cases, controls, device)?;
    let mut results = results.into_iter();
    let tally = |(block, cases): (u64, &[_])| {
        checker.samples(block, cases.into(), results.by_ref().take(BLOCK).collect())
    };
    let blocks = (start / BLOCK as u64..).zip(cases.chunks(BLOCK));
    Ok(blocks.map(tally).fold(SweepTally::default(), SweepTally::then))
}
