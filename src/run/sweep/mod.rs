//! Sweeps: every input of a probe, checked as fast as the device can produce results.

mod against;
mod check;
mod execute;
mod tally;
#[cfg(test)]
mod tests;

pub use execute::execute;
#[cfg(feature = "bench")]
pub use execute::floor;
pub use tally::SweepTally;

use super::examine::Examiner;
use super::plan::{Job, Plan};
use super::remote::Remote;
use super::tally::Tally;
use super::{Session, interrupted};
use crate::device::{Device, DeviceInfo, Fault};
use crate::error::Result;
use crate::model::Model;
use crate::operands::{Source, Space};
use crate::probe::{Origin, Probe};
use crate::report::{ProbeInfo, Report, Sweep, Worst};
use crate::terms::{Answer, Mode, Variant};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The most inputs for a variant that compiles or dispatches each case by itself.
pub const MOST_BATCHED: u64 = 1 << 16;

#[derive(Clone, Serialize, Deserialize)]
pub struct SweepJob {
    pub probe: Arc<Probe>,
    /// Another form over the same operands, and how the user named it.
    pub against: Option<(Probe, String)>,
    pub variant: Variant,
    pub mode: Mode,
    pub model: Model,
    pub space: Space,
}

impl SweepJob {
    /// Whether one shader can make all of the operands that vary.
    pub fn streams(&self) -> bool {
        let is_pinned = |operand| {
            self.space.fields[self.probe.lanes_of(operand)]
                .iter()
                .all(|field| matches!(field.source, Source::Pinned(_)))
        };
        self.variant == Variant::Runtime || self.variant.constant_operand().is_some_and(is_pinned)
    }

    pub fn run(
        &self,
        session: &Session,
        origin: Origin,
        report: Report,
        progress: impl Fn(u64),
    ) -> Result<Report> {
        super::progress::defer_interrupts();
        self.run_on(&mut session.device().inner, origin, report, progress)
    }

    /// An interrupt or a fault keeps what had been checked.
    fn run_on(
        &self,
        device: &mut Remote,
        origin: Origin,
        mut report: Report,
        progress: impl Fn(u64),
    ) -> Result<Report> {
        let mut tally = SweepTally::default();
        let finished = device.sweep(self, |so_far| {
            progress(so_far.checked);
            tally = so_far;
        });
        let fault = match finished.map(|whole| tally = whole) {
            Err(Fault::Batch(outcome, why)) => {
                Some(Answer::Missing(outcome, format!("{why}, at this input or a later one")))
            }
            Err(Fault::Fatal(error)) if !interrupted() => return Err(error),
            _ => None,
        };
        report.complete = tally.checked == self.space.count;
        report.probes.insert(self.probe.id(), ProbeInfo::new(&self.probe, origin));
        self.summarise(&tally, fault, device.info(), &mut report)?;
        report.sort();
        Ok(report)
    }

    fn summarise(
        &self,
        swept: &SweepTally,
        fault: Option<Answer>,
        device: &DeviceInfo,
        report: &mut Report,
    ) -> Result<()> {
        let examiner = Examiner::new(&self.probe, self.variant, self.mode, &self.model, device);
        let examine = |sample: &tally::Sample| {
            examiner.examine(&sample.case, sample.answer.clone(), sample.runtime.as_ref(), None)
        };
        let mut tally = Tally::new(&examiner);
        for slot in &swept.slots {
            if let Some(group) =
                tally.add(&slot.sample.case, &examine(&slot.sample), true, slot.count)
            {
                group.max_ulp = group.max_ulp.max(slot.max_ulp);
            }
        }
        if let Some(answer) = fault {
            let case = self.space.case(swept.checked.min(self.space.count - 1));
            tally.add(&case, &examiner.examine(&case, answer, None, None), true, 1);
        }
        let other = self.against.as_ref().map(|(probe, _)| &probe.nodes);
        tally.question.update(
            &serde_json::to_vec(&(&self.space.fields, self.space.count, other)).unwrap_or_default(),
        );
        tally
            .question
            .update(&(self.space.seed * u64::from(self.space.is_sampled())).to_le_bytes());
        tally.answer.update(&swept.digest.to_le_bytes());
        tally.finish::<crate::error::Error>(report, |_| Ok(None))?;
        let against =
            self.against.as_ref().map(|(_, name)| swept.disagreements.describe(self, name));
        if let Some(against) = &against {
            (report.summary.results, report.summary.disagreements) =
                (2 * swept.checked, Some(against.count));
        }
        let worst = |worst: &Option<(u64, tally::Sample)>| {
            worst.as_ref().map(|(ulp, sample)| Worst {
                ulp: *ulp,
                example: examiner.example(&sample.case, &examine(sample)),
            })
        };
        report.sweeps.push(Sweep {
            id: format!("{}/{}/{}", self.probe.id(), self.variant, self.mode),
            inputs: self.space.count,
            checked: swept.checked,
            sampled: self.space.is_sampled(),
            digest: format!("{:016x}", swept.digest),
            worst: worst(&swept.worst),
            worst_in_domain: worst(&swept.worst_in_domain),
            ulp_by_exponent: swept
                .ulp_by_exponent
                .iter()
                .map(|(&exponent, &ulp)| (exponent, ulp))
                .collect(),
            against,
        });
        Ok(())
    }
}

/// A sweep of a `thorough` run. Its probe is renamed, so that its ids are not the catalogue run's.
pub(super) fn of_job(plan: &Plan, job: &Job, device: &mut Remote) -> Result<Report> {
    let own = &job.subjects[0].1;
    let probe = Probe { name: format!("{}+sweep", own.name), ..(**own).clone() };
    let space = Space::new(&probe, &vec![None; probe.params.len()], None, None, 0)?;
    let sweep = SweepJob {
        probe: probe.into(),
        against: None,
        variant: Variant::Runtime,
        mode: job.mode,
        model: plan.model.clone(),
        space,
    };
    let report =
        sweep.run_on(device, Origin::Catalogue(own.name.clone()), plan.empty_report(), drop)?;
    // Half a sweep's digest would read as a change against a baseline. After a fault it is one.
    Ok(if interrupted() { plan.empty_report() } else { report })
}
