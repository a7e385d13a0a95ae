//! Putting the reports of jobs, and of shards, together.

use super::{HuntedFault, Report, Settings};
use crate::error::{Result, bad_input, cannot_run};
use crate::words::join;

impl Report {
    /// Adds a report on other cells. [`Self::sort`] then makes the order of arrival irrelevant.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.complete &= other.complete;
        self.summary.absorb(&other.summary);
        self.findings.extend(other.findings);
        self.probes.extend(other.probes);
        self.cells.extend(other.cells);
        self.classes.extend(other.classes);
        self.rewrites.extend(other.rewrites);
        self.false_notes.extend(other.false_notes);
        self.code.extend(other.code);
        self.sweeps.extend(other.sweeps);
        self.shader_failures.extend(other.shader_failures);
        self.functions.extend(other.functions);
        self.programs = self.programs.into_iter().chain(other.programs).reduce(u64::saturating_add);
        self.faults = self
            .faults
            .take()
            .into_iter()
            .chain(other.faults)
            .reduce(|own, more| [own, more].concat());
        self.untested += other.untested;
        self.undecided += other.undecided;
        self.unexecuted.extend(other.unexecuted);
        self.unsupported.extend(other.unsupported);
        self.unconfirmed += other.unconfirmed;
        self.unsorted += other.unsorted;
        for check in other.claims {
            match self.claims.iter_mut().find(|known| known.claim == check.claim) {
                Some(known) => {
                    known.confirming += check.confirming;
                    known.refuting += check.refuting;
                    known.counterexample =
                        known.counterexample.take().into_iter().chain(check.counterexample).min();
                }
                None => self.claims.push(check),
            }
        }
    }

    /// Adds the faults of an earlier hunt that this one has not found.
    pub(crate) fn keep_faults_of(&mut self, earlier: &Self) {
        let faults = self.faults.get_or_insert_default();
        for fault in earlier.faults.iter().flatten() {
            if faults.iter().any(|own| own.cause == fault.cause) {
                continue;
            }
            faults.push(HuntedFault { earlier: true, ..fault.clone() });
            for finding in earlier.findings.iter().filter(|own| own.id == fault.finding) {
                let probe = earlier.probes.get_key_value(&finding.probe_id());
                self.probes.extend(probe.map(|(id, info)| (id.clone(), info.clone())));
                self.findings.push(finding.clone());
            }
        }
        self.sort();
    }

    pub(crate) fn sort(&mut self) {
        self.findings.sort_by(|a, b| a.id.cmp(&b.id));
        self.cells.sort_by(|a, b| a.id.cmp(&b.id));
        self.classes.sort_by(|a, b| (&a.probe, a.class).cmp(&(&b.probe, b.class)));
        self.rewrites.sort_by(|a, b| (&a.from, &a.to, a.mode).cmp(&(&b.from, &b.to, b.mode)));
        self.code.sort_by(|a, b| (&a.probe, a.mode).cmp(&(&b.probe, b.mode)));
        self.sweeps.sort_by(|a, b| a.id.cmp(&b.id));
        self.shader_failures.sort();
        if let Some(faults) = &mut self.faults {
            HuntedFault::join(faults);
            // Shards may each have found a cause, and one finding stands for it.
            self.findings.dedup_by(|a, b| a.id == b.id);
            self.findings.retain(|finding| faults.iter().any(|fault| fault.finding == finding.id));
            self.cells.dedup_by(|a, b| a.id == b.id);
        }
        self.functions = super::FunctionResult::joined(std::mem::take(&mut self.functions));
        // Each mode's job finds the same ones.
        self.false_notes.sort_by(|a, b| (&a.probe, &a.to).cmp(&(&b.probe, &b.to)));
        self.false_notes.dedup();
        self.rules = self
            .findings
            .iter()
            .filter_map(|finding| finding.rule)
            .map(|rule| (rule, rule.into()))
            .collect();
    }
}

/// Joins every shard of one run. Each report comes with its file's name.
pub fn merge(shards: Vec<(String, Report)>) -> Result<Report> {
    let Some((first_name, first)) = shards.first() else {
        return Err(bad_input!("there is nothing to merge"));
    };
    let settings = Settings { shard: None, ..first.settings.clone() };
    let mut owners = vec![None; first.settings.shard.map_or(0, |shard| shard.count.into())];
    for (name, report) in &shards {
        let Some(shard) =
            report.settings.shard.filter(|shard| (1..=shard.count).contains(&shard.index))
        else {
            return Err(bad_input!(
                "{name} is not a shard; only reports made with `--shard I/N` can be merged"
            ));
        };
        let own = &report.settings;
        let mismatch = [
            ("command", report.kind != first.kind),
            ("device or driver", report.device != first.device),
            ("version of foldcheck", report.tool != first.tool),
            ("number of shards", usize::from(shard.count) != owners.len()),
            ("--seed", own.seed != settings.seed),
            ("--level", own.level != settings.level),
            ("--model", own.model != settings.model),
            ("filter, --type, --variant or --mode", own.selection != settings.selection),
            ("catalogue", own.catalogue != settings.catalogue),
        ];
        if let Some((what, _)) = mismatch.iter().find(|(_, differs)| *differs) {
            return Err(bad_input!(
                "{name} and {first_name} are not shards of one run: they have a different {what}"
            ));
        }
        if report.programs.is_some() && report.summary.results == 0 && !report.has_new_fault() {
            return Err(cannot_run!("{name} tested nothing, so its part of the hunt is missing"));
        }
        if let Some(other) = owners[usize::from(shard.index) - 1].replace(name) {
            return Err(bad_input!(
                "{name} and {other} are both shard {}/{}",
                shard.index,
                shard.count
            ));
        }
    }
    let missing: Vec<_> = (1..)
        .zip(&owners)
        .filter(|(_, owner)| owner.is_none())
        .map(|(index, _)| format!("{index}/{}", owners.len()))
        .collect();
    if !missing.is_empty() {
        return Err(bad_input!("these shards are missing: {}", join(missing, ", ")));
    }
    let mut whole = Report {
        tool: first.tool.clone(),
        ..Report::new(first.kind, first.device.clone(), settings)
    };
    shards.into_iter().for_each(|(_, report)| whole.absorb(report));
    whole.sort();
    Ok(whole)
}
