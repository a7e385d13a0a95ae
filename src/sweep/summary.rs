//! Has a worker run a sweep, and makes a report of the worker's tally.

use super::job::SweepJob;
use super::tally::{Specimen, SweepTally};
use crate::device::{Device, DeviceInfo, Fault};
use crate::error::Result;
use crate::operands::Space;
use crate::probe::{Origin, Probe};
use crate::report::{Disagreements, ProbeInfo, Report, Sweep, Worst};
use crate::run::{Examiner, Job, Plan, Tally};
use crate::vocabulary::CaseResult;
use crate::worker::{Remote, Session, defer_interrupts, interrupted};

impl SweepTally {
    pub fn against(&self, job: &SweepJob) -> Option<Disagreements> {
        let (other, name) = job.against.as_ref()?;
        let equality =
            self.kinds.equality([&job.probe, other], job.ignores_nan_bits, self.is_estimated);
        Some(self.disagreements.describe(job, name, equality))
    }
}

impl SweepJob {
    pub fn run(
        &self,
        session: &Session,
        origin: Origin,
        report: Report,
        progress: impl Fn(u64),
    ) -> Result<Report> {
        defer_interrupts();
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
        let finished = device.execute(self, |so_far| {
            progress(so_far.checked);
            tally = so_far;
        });
        let fault = match finished.map(|whole| tally = whole) {
            Err(Fault::Batch(outcome, why)) => {
                Some(CaseResult::Missing(outcome, format!("{why}, at this input or a later one")))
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
        fault: Option<CaseResult>,
        device: &DeviceInfo,
        report: &mut Report,
    ) -> Result<()> {
        let examiner = Examiner::new(&self.probe, (self.variant, self.mode), &self.model, device);
        let examine = |sample: &Specimen| {
            examiner.examine(&sample.case, sample.actual.clone(), sample.runtime.as_ref(), None)
        };
        let mut tally = Tally::new(&examiner);
        for slot in &swept.slots {
            let examined = examine(&slot.sample);
            if let Some(group) = tally.add(&slot.sample.case, &examined, true, slot.count) {
                group.max_ulp = group.max_ulp.max(slot.max_ulp);
            }
        }
        if let Some(actual) = fault {
            let case = self.space.case(swept.checked.min(self.space.count - 1));
            tally.add(&case, &examiner.examine(&case, actual, None, None), true, 1);
        }
        tally.summary.approximate = swept.approximate;
        tally.input_digest.add_sweep(&self.space, self.other());
        if self.ignores_nan_bits {
            tally.input_digest.ignore_nan_bits();
        }
        tally.result_digest.add_sweep(swept.digest);
        tally.finish(report, &mut |_| Ok(vec![]))?;
        let against = swept.against(self);
        if let Some(against) = &against {
            (report.summary.results, report.summary.disagreements) =
                (2 * swept.checked, Some(against.count));
        }
        let worst = |worst: &Option<(u64, Specimen)>| {
            worst.as_ref().map(|(ulp, sample)| Worst {
                ulp: *ulp,
                example: examiner.example(&sample.case, &examine(sample)),
            })
        };
        report.sweeps.push(Sweep {
            id: self.probe.id().cell(self.variant, self.mode),
            inputs: self.space.count,
            checked: swept.checked,
            sampled: self.space.is_sampled(),
            digest: format!("{:016x}", swept.digest),
            worst: worst(&swept.worst),
            worst_in_domain: worst(&swept.worst_in_domain),
            ulp_by_exponent: Vec::from_iter(swept.ulp_by_exponent.clone()),
            against,
        });
        Ok(())
    }
}

/// A sweep of a `thorough` run. Its probe is renamed, so that its ids are not the catalogue run's.
pub fn of_job(plan: &Plan, job: &Job, device: &mut Remote) -> Result<Report> {
    let subject = &job.subjects[0].1;
    let probe = Probe { name: format!("{}+sweep", subject.name), ..(**subject).clone() };
    let space = Space::new(&probe, &vec![None; probe.params.len()], None, None, 0)?;
    let sweep = SweepJob {
        mode: job.mode,
        model: plan.model.clone(),
        ..SweepJob::new(probe.into(), space)
    };
    let report =
        sweep.run_on(device, Origin::Catalogue(subject.name.clone()), plan.empty_report(), drop)?;
    // Half a sweep's digest would read as a change against a baseline. After a fault it is one.
    Ok(if interrupted() { plan.empty_report() } else { report })
}
