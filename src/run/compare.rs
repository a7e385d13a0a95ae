//! Runs a plan on a real AMD device and on the emulator, and compares every result.

use super::batching::listing;
use super::examine::{Examined, Examiner};
use super::experiment::{Company, ControlRuns, Experiment, Results};
use super::job::prepare;
use super::plan::{Job, Plan};
use crate::device::{CompilerInput, Device, DeviceInfo, Fault, Listing, uniformly};
use crate::error::{Result, cannot_run};
use crate::ir::Case;
use crate::operands::complexity;
use crate::probe::Origin;
use crate::render::Progress;
use crate::report::{Agreement, Comparison, Mismatch, ProbeInfo, Tool};
use crate::shader::{Batch, BatchResults};
use crate::vocabulary::{CaseResult, Outcome, Variant};
use crate::worker::{FaultIsolator, Remote, Session, interrupted};
use std::collections::BTreeMap;
use std::sync::Mutex;

/// The emulator, on the code that its compiler makes of just what the device's driver was given.
struct SameSpirv<'a, 'b> {
    device: &'a mut dyn Device,
    emulator: &'a mut FaultIsolator<Remote<'b>>,
}

impl Device for SameSpirv<'_, '_> {
    fn info(&self) -> &DeviceInfo {
        self.emulator.info()
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let results = match self.device.input(batch) {
            Ok(CompilerInput::Spirv(words)) => self.emulator.inner.run_spirv(batch, &words),
            // The device has no results for it either.
            Err(fault) => Err(fault),
            Ok(CompilerInput::LlvmIr(_)) => return self.emulator.run(batch),
        };
        results.or_else(|fault| match fault {
            Fault::Batch(outcome, why) => Ok(uniformly(batch, &CaseResult::Missing(outcome, why))),
            fatal => Err(fatal),
        })
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        self.emulator.listings(batch)
    }
}

struct Findings<'a> {
    plan: &'a Plan,
    emulator_arguments: &'a [String],
    counts: Agreement,
    mismatches: Vec<Mismatch>,
}

impl Findings<'_> {
    /// `on_device` has the device's results for the cases of the emulator's `results`.
    fn add(
        &mut self,
        results: Results,
        on_device: Vec<CaseResult>,
        emulator: &mut dyn Device,
    ) -> Result<()> {
        let probe = &results.examiner.probe;
        let mut different = vec![];
        let has_run =
            |actual: &CaseResult| matches!(actual.outcome(), Outcome::Value | Outcome::NotWritten);
        for ((case, examined), actual) in results.examined.zip(on_device) {
            let emulated = &examined.actual;
            if !has_run(&actual) || !has_run(emulated) {
                self.counts.not_compared += 1;
            } else if !actual.may_equal(emulated, probe.result().scalar)
                || matches!(actual, CaseResult::Flaky(..))
            {
                different.push((case, examined, actual));
            } else if actual.bits() == emulated.bits() {
                self.counts.same_bits += 1;
            } else {
                self.counts.within_error += 1;
            }
        }
        let count = different.len() as u64;
        self.counts.different += count;
        if let Some(simplest) =
            different.into_iter().min_by_key(|(case, ..)| complexity(probe, case))
        {
            let mismatch = self.mismatch(results.examiner, simplest, count, emulator)?;
            self.mismatches.push(mismatch);
        }
        Ok(())
    }

    fn mismatch(
        &self,
        examiner: &Examiner,
        (case, examined, actual): (&Case, Examined, CaseResult),
        count: u64,
        emulator: &mut dyn Device,
    ) -> Result<Mismatch> {
        let Examiner { probe, variant, mode, .. } = examiner;
        let code = listing(emulator, examiner.setup(), probe, case)?.unwrap_or_default();
        let shown = |actual: &CaseResult| match actual.bits() {
            Some(lanes) => probe.hex_result(lanes).to_string(),
            None => actual.outcome().to_string(),
        };
        let example = examiner.example(case, &examined);
        let info = ProbeInfo::new(probe, Origin::Catalogue(probe.name.clone()));
        let replay = |device| info.replay(*variant, *mode, &example, device);
        Ok(Mismatch {
            cell: probe.id().cell(*variant, *mode),
            count,
            device: shown(&actual),
            emulated: shown(&examined.actual),
            instructions: code.iter().flat_map(Listing::floats).cloned().collect(),
            replay: [
                replay(self.plan.settings.for_replay()),
                replay(self.emulator_arguments) + " --isa",
            ],
            operands: example.operands,
        })
    }

    fn compare(
        &mut self,
        job: &Job,
        device: &mut dyn Device,
        emulator: &mut FaultIsolator<Remote>,
    ) -> Result<()> {
        let mut subjects: Vec<_> = job
            .subjects
            .iter()
            .map(|listed| prepare(self.plan, listed, job.mode, device).0)
            .collect();
        for subject in &mut subjects {
            (subject.controls, subject.company) = (ControlRuns::None, Company::Shared);
            // naga's constant folding is the same on both sides, and an undefined operand may be anything.
            subject.wanted.retain(|variant| !variant.by_front_end() && *variant != Variant::Undef);
        }
        let experiment =
            Experiment { subjects: &subjects, mode: job.mode, model: &self.plan.model };
        let mut on_device = BTreeMap::new();
        experiment.run(device, |results, _| {
            let case_results: Vec<_> =
                results.examined.map(|(_, examined)| examined.actual).collect();
            on_device.insert((results.subject, results.examiner.variant), case_results);
            Ok(())
        })?;
        experiment.run(&mut SameSpirv { device, emulator }, |results, emulator| {
            let case_results = on_device.remove(&(results.subject, results.examiner.variant));
            self.add(results, case_results.unwrap_or_default(), emulator)
        })?;
        Ok(())
    }
}

pub fn compare(plan: &Plan, session: &Session, emulator: &Session) -> Result<Comparison> {
    let mut jobs = plan.jobs();
    jobs.retain(|job| !job.is_sweep);
    let progress = Progress::new("jobs", jobs.len() as u64);
    let emulator_arguments = &emulator.target().arguments();
    let mut counts = Agreement::default();
    let mut mismatches = vec![];
    // Each thread needs a worker of the emulator's too, which outlasts a job.
    let idle = Mutex::new(vec![]);
    session.in_parallel(
        &jobs,
        |device, job| {
            let spare = idle.lock().ok().and_then(|mut idle| idle.pop());
            let mut other = spare.unwrap_or_else(|| emulator.device());
            let counts = Agreement::default();
            let mut found = Findings { plan, emulator_arguments, counts, mismatches: vec![] };
            found.compare(job, device, &mut other)?;
            drop(idle.lock().map(|mut idle| idle.push(other)));
            Ok(found)
        },
        |found| {
            counts += found.counts;
            mismatches.extend(found.mismatches);
            progress.advance(1);
        },
    )?;
    if interrupted() {
        return Err(cannot_run!("interrupted"));
    } else if counts.same_bits + counts.within_error + counts.different == 0 {
        return Err(cannot_run!("no case gave a value on both the device and the emulator"));
    }
    mismatches.sort_by(|a: &Mismatch, b| a.cell.cmp(&b.cell));
    Ok(Comparison {
        format: crate::files::FORMAT,
        tool: Tool::this(),
        device: session.info().clone(),
        emulator: emulator.info().clone(),
        counts,
        mismatches,
    })
}
