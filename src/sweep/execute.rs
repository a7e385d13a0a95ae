//! A sweep inside the worker, by whichever route its variant and device allow.

use super::against::{mark_emulated, mark_references, tally_marks};
use super::check::Checker;
use super::job::SweepJob;
use super::plane::holds;
use super::tally::SweepTally;
use crate::device::{BlockCode, Checked, Checking, Chunk, Device, Executor, Fault};
use crate::error::cannot_run;
use crate::model::BLOCK;
use crate::run::{ControlRuns, examine_alone};
use crate::shader::{Batch, SweepShader};
use crate::terms::{Outcome, Variant};
use crate::worker::Task;
use std::time::{Duration, Instant};

const REPORT_EVERY: Duration = Duration::from_millis(200);
/// Inputs between two looks at the clock, when there is no device to set the pace.
const STRIDE: usize = 1 << 22;

impl Task for SweepJob {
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
    let (mut whole, mut reported) = (SweepTally::default(), Instant::now());
    let mut append = |next: SweepTally| {
        whole = std::mem::take(&mut whole).then(next);
        if reported.elapsed() > REPORT_EVERY {
            so_far(&whole);
            reported = Instant::now();
        }
    };
    let (checker, count) = (Checker::new(job, device.info()), job.space.count);
    if !job.streams() {
        for start in (0..count).step_by(BLOCK) {
            append(batched(job, &checker, device, start)?);
        }
    } else if device.info().executor() == Executor::Emulator {
        let forms = emulated_forms(job, device)?;
        for start in (0..count).step_by(STRIDE) {
            append(match &job.against {
                Some(_) => {
                    let (marks, approximate) = mark_emulated(job, &forms, start, STRIDE)?;
                    SweepTally { approximate, ..tally_marks(&job.space, start, &marks) }
                }
                None => checker.emulated(&forms, start, STRIDE)?,
            });
        }
    } else if device.info().executor() == Executor::None {
        for start in (0..count).step_by(STRIDE) {
            append(match &job.against {
                Some((other, _)) => {
                    tally_marks(&job.space, start, &mark_references(job, other, start, STRIDE))
                }
                None => checker.reference(start, STRIDE),
            });
        }
    } else {
        let mut dropped = false;
        stream(job, device, true, |shader, chunk| {
            let tally = if job.against.is_some() {
                marks(job, chunk, &mut dropped)
            } else {
                checker.chunk(chunk, shader.chunk)
            };
            tally.map(&mut append).map_or(Checking::Retry, |()| Checking::Done)
        })?;
        if dropped {
            return Err(Fault::Fatal(cannot_run!(
                "the driver dropped the comparison's store, so one form has no value here; sweep \
                 each alone"
            )));
        }
    }
    Ok(whole)
}

/// Dispatch and readback alone, which is the floor for a sweep's time.
#[cfg(feature = "bench")]
pub fn floor(job: &SweepJob, device: &mut Checked) -> Result<(), Fault> {
    stream(job, device, false, |_, _| Checking::Done)
}

/// The code of the probe, and of the other form or the unfolded one if it is compared with either.
fn emulated_forms(job: &SweepJob, device: &mut Checked) -> Result<Vec<BlockCode>, Fault> {
    let second = match &job.against {
        Some((other, _)) => Some((other.clone().into(), job.variant)),
        None => job.variant.is_folded().then(|| (job.probe.clone(), Variant::Runtime)),
    };
    let compile = |(probe, variant)| {
        device.block_code(&Batch::of(&probe, variant, job.mode, vec![job.space.case(0)]))
    };
    [(job.probe.clone(), job.variant)].into_iter().chain(second).map(compile).collect()
}

fn stream(
    job: &SweepJob,
    device: &mut Checked,
    guarded: bool,
    mut check: impl FnMut(&SweepShader, Chunk) -> Checking,
) -> Result<(), Fault> {
    let other = job.against.as_ref().map(|(probe, _)| probe);
    let formats: std::collections::BTreeSet<_> =
        [&*job.probe].into_iter().chain(other).flat_map(|probe| probe.formats()).collect();
    device.check_transport(formats.clone())?;
    let gpu =
        device.gpu().ok_or_else(|| Fault::new(Outcome::Unsupported, "this target runs nothing"))?;
    let shader = SweepShader::new(&job.probe, other, job.variant, &job.space);
    gpu.stream(&shader, (job.variant, job.mode, formats), job.space.count, guarded, |chunk| {
        check(&shader, chunk)
    })
}

fn marks(job: &SweepJob, chunk: Chunk, dropped: &mut bool) -> Option<SweepTally> {
    let (words, sentinel): (&[u32], _) =
        (bytemuck::cast_slice(chunk.output), chunk.sentinel as u32);
    if holds(words, sentinel) {
        let again: &[u32] = bytemuck::cast_slice(chunk.retried?);
        *dropped |= words
            .iter()
            .zip(again)
            .any(|(&first, &second)| first == sentinel && second == !sentinel);
    }
    Some(tally_marks(&job.space, chunk.start, words))
}

fn batched(
    job: &SweepJob,
    checker: &Checker,
    device: &mut Checked,
    start: u64,
) -> Result<SweepTally, Fault> {
    let mut columns = job.space.columns();
    job.space.fill(start / BLOCK as u64, &mut columns);
    let count = BLOCK.min((job.space.count - start) as usize);
    let cases: Vec<Vec<_>> =
        (0..count).map(|at| columns.iter().map(|column| column.get(at)).collect()).collect();
    let (way, controls) = ((job.variant, job.mode), ControlRuns::for_splits(job.variant));
    let results = examine_alone(&job.probe, way, &job.model, &cases, controls, device)
        .map_err(Fault::Fatal)?;
    Ok(checker.samples(start / BLOCK as u64, cases, results))
}
