//! The reports of jobs, and of shards, are put together here.

use super::{FunctionResult, HuntedFault, Report, Settings, Shard};
use crate::error::{Result, bad_input, cannot_run};
use crate::words::join;
use itertools::Itertools;

impl Report {
    /// Adds a report on other cells. [`Self::sort`] then makes the order of arrival irrelevant.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.complete &= other.complete;
        self.summary.absorb(&other.summary);
        self.findings.extend(other.findings);
        self.probes.extend(other.probes);
        self.cells.extend(other.cells);
        self.run.absorb(other.run);
        self.sweeps.extend(other.sweeps);
        self.shader_failures.extend(other.shader_failures);
        self.check.functions.extend(other.check.functions);
        self.hunt.absorb(other.hunt);
    }

    /// Adds the faults of an earlier hunt that this one has not found.
    pub(crate) fn keep_faults_of(&mut self, earlier: &Self) {
        let faults = self.hunt.faults.get_or_insert_default();
        for fault in earlier.hunt.faults.iter().flatten() {
            if faults.iter().any(|found| found.cause == fault.cause) {
                continue;
            }
            faults.push(HuntedFault { earlier: true, ..fault.clone() });
            for finding in earlier.findings.iter().filter(|finding| finding.id == fault.finding) {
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
        self.run.sort();
        self.sweeps.sort_by(|a, b| a.id.cmp(&b.id));
        self.shader_failures.sort();
        if let Some(faults) = &mut self.hunt.faults {
            HuntedFault::join(faults);
            // Shards may each have found a cause, and one finding stands for it.
            self.findings.dedup_by(|a, b| a.id == b.id);
            self.findings.retain(|finding| faults.iter().any(|fault| fault.finding == finding.id));
            self.cells.dedup_by(|a, b| a.id == b.id);
        }
        FunctionResult::join(&mut self.check.functions);
        let rules = self.findings.iter().filter_map(|finding| finding.rule);
        self.rules = rules.map(|rule| (rule, rule.into())).collect();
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
        let is_valid = |shard: &Shard| (1..=shard.count).contains(&shard.index);
        let Some(Shard { index, count }) = report.settings.shard.filter(is_valid) else {
            return Err(bad_input!(
                "{name} is not a shard; only reports made with `--shard I/N` can be merged"
            ));
        };
        let theirs = &report.settings;
        let mismatch = [
            ("command", report.kind != first.kind),
            ("device or driver", report.device != first.device),
            ("version of foldcheck", report.tool != first.tool),
            ("number of shards", usize::from(count) != owners.len()),
            ("--seed", theirs.seed != settings.seed),
            ("--level", theirs.level != settings.level),
            ("--model", theirs.model != settings.model),
            ("filter, --type, --variant or --mode", theirs.selection != settings.selection),
            ("catalogue", theirs.catalogue != settings.catalogue),
        ];
        if let Some((what, _)) = mismatch.iter().find(|(_, differs)| *differs) {
            return Err(bad_input!(
                "{name} and {first_name} are not shards of one run: they have a different {what}"
            ));
        }
        if report.hunt.programs.is_some()
            && report.summary.results == 0
            && !report.hunt.has_new_fault()
        {
            return Err(cannot_run!("{name} tested nothing, so its part of the hunt is missing"));
        }
        if let Some(other) = owners[usize::from(index) - 1].replace(name) {
            return Err(bad_input!("{name} and {other} are both shard {index}/{count}"));
        }
    }
    let missing = owners.iter().positions(Option::is_none);
    let missing = join(missing.map(|at| format!("{}/{}", at + 1, owners.len())), ", ");
    if !missing.is_empty() {
        return Err(bad_input!("these shards are missing: {missing}"));
    }
    let mut whole = Report::new(first.kind, first.device.clone(), settings);
    whole.tool = first.tool.clone();
    shards.into_iter().for_each(|(_, report)| whole.absorb(report));
    whole.sort();
    Ok(whole)
}
