//! A sweep inside the worker, by whichever route its variant and device allow.

use super::SweepJob;
use super::against::{mark_references, tally_marks};
use super::check::{Checker, holds};
use super::tally::{Sample, SweepTally};
use crate::device::{Checked, Checking, Chunk, Device, DeviceKind, Fault};
use crate::error::cannot_run;
use crate::model::BLOCK;
use crate::run::batching::ask;
use crate::run::predict::Prediction;
use crate::shader::SweepShader;
use crate::terms::{Outcome, Variant};
use std::time::{Duration, Instant};

const REPORT_EVERY: Duration = Duration::from_millis(200);
/// Inputs between two looks at the clock, when there is no device to set the pace.
const STRIDE: usize = 1 << 22;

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
    let (checker, count) = (Checker::new(job, device.info().standard()), job.space.count);
    if !job.streams() {
        let prediction = Prediction::new(&job.probe, job.mode, device).map_err(Fault::Fatal)?;
        for start in (0..count).step_by(BLOCK) {
            let mut samples = batched(job, device, start)?;
            for Sample { case, runtime, .. } in &mut samples {
                if runtime.as_ref().is_some_and(|runtime| runtime.outcome() == Outcome::NotExecuted)
                {
                    *runtime = prediction.as_ref().and_then(|prediction| prediction.of(case));
                }
            }
            append(checker.samples(start / BLOCK as u64, &samples));
        }
    } else if device.info().kind == DeviceKind::None {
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

fn batched(job: &SweepJob, device: &mut Checked, start: u64) -> Result<Vec<Sample>, Fault> {
    let mut columns = job.space.columns();
    job.space.fill(start / BLOCK as u64, &mut columns);
    let count = BLOCK.min((job.space.count - start) as usize);
    let cases: Vec<Vec<_>> =
        (0..count).map(|at| columns.iter().map(|column| column.get(at)).collect()).collect();
    let mut run = |variant| {
        ask(device, &job.probe, variant, job.mode, &cases)
            .map_err(|error| Fault::new(Outcome::Crash, error))
    };
    let (answers, mut unfolded) = (
        run(job.variant)?,
        if job.variant.is_folded() { run(Variant::Runtime)? } else { vec![] }.into_iter(),
    );
    Ok(cases
        .iter()
        .zip(answers)
        .map(|(case, answer)| Sample { case: case.clone(), answer, runtime: unfolded.next() })
        .collect())
}
