//! What is stored, and comparing it: reports, baselines and profiles.
//!
//! Each of these files outlives the release that wrote it, so fields are only ever added.

mod abridge;
mod baseline;
mod basics;
mod changes;
mod chip;
mod comparison;
mod departures;
mod difference_groups;
mod digest;
mod emulation;
mod equality;
mod eval;
mod eval_changes;
mod fault;
mod finding;
mod function;
mod gap;
mod hunted;
mod json;
mod known;
mod merge;
mod old_bits;
mod profile;
mod profile_changes;
mod rebuild;
mod records;
mod sample;
mod selection;
mod settings;
mod stored;
mod summary;
mod sweep;
mod trace;

pub use baseline::Baseline;
pub use basics::{Arithmetic, Nans, PassedNan};
pub use changes::{Changes, stage};
pub use chip::{Answer, ChipFacts, Digest};
pub use comparison::{Agreement, Comparison, Mismatch};
pub use departures::Departures;
pub use difference_groups::DIFFERENCE_GROUPS;
pub use digest::{InputDigest, ResultDigest};
pub use emulation::{Emulation, Registers};
pub use equality::{Assumption, DifferenceKind, Equality, KindExample};
pub use eval::{Against, EvalCase, EvalResult, Evaluation};
pub use eval_changes::{EvalChanges, StoredEval};
pub use fault::Fault;
pub use finding::{Example, Finding, ProbeInfo};
pub use function::{FunctionChange, FunctionResult, FunctionStatus, function_changes};
pub use gap::{Gap, WidestGap};
pub use hunted::HuntedFault;
pub use json::json;
pub use merge::merge;
pub use old_bits::BitsChange;
pub use profile::*;
pub use profile_changes::ProfileChanges;
pub use records::{
    Applied, Cell, Citation, ClaimCheck, ClassTally, Code, FalseNote, RewriteUse, ShaderFailure,
};
pub use sample::Sample;
pub use selection::{Selection, Shard};
pub use settings::{Settings, Tool, first_rules};
pub use stored::{Comparable, Stored};
pub use summary::Summary;
pub use sweep::{Disagreements, InputRange, Sweep, Worst};
pub use trace::{DeviceResult, RewriteKind, Rewriting, Spread, Trace, TraceStep, WholeResult};

use crate::device::DeviceInfo;
use crate::error::Result;
use crate::files::{FORMAT, read_json};
use crate::vocabulary::{Cause, Mode, Outcome, ProbeId, Rule, Variant, Verdict};
use crate::words::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use summary::is_zero;

words! {
    pub enum ReportKind { Run, Sweep, Hunt }
}

/// What `run` or `sweep` found on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The version of the file format.
    pub format: u32,
    pub(crate) kind: ReportKind,
    pub(crate) tool: Tool,
    /// The device that was tested.
    pub device: DeviceInfo,
    pub(crate) settings: Settings,
    /// False if the run was interrupted, or a fault cut its one sweep short.
    pub complete: bool,
    /// True in a survey, which keeps the totals and every violation but only some of the rest.
    #[serde(default)]
    pub abridged: bool,
    /// The totals.
    pub summary: Summary,
    /// Results that share a cause, sorted by id.
    pub findings: Vec<Finding>,
    /// The text and section of each rule that is named.
    pub(crate) rules: BTreeMap<Rule, Citation>,
    /// By `probe/type`.
    pub(crate) probes: BTreeMap<ProbeId, ProbeInfo>,
    pub(crate) cells: Vec<Cell>,
    pub(crate) classes: Vec<ClassTally>,
    pub(crate) rewrites: Vec<RewriteUse>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) false_notes: Vec<FalseNote>,
    pub(crate) claims: Vec<ClaimCheck>,
    pub(crate) code: Vec<Code>,
    pub(crate) sweeps: Vec<Sweep>,
    #[serde(rename = "incidents")]
    pub(crate) shader_failures: Vec<ShaderFailure>,
    /// What became of each function of the user's files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) functions: Vec<FunctionResult>,
    /// After `check` on two devices: the second one's report, and where the two differ most.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) second: Option<Box<Report>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) gaps: Vec<Gap>,
    /// After `hunt`: how many programs were tried, and the causes for which some failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) programs: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) faults: Option<Vec<HuntedFault>>,
    /// A hunt's programs that gave no result, as when the compiler refuses them.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) untested: u64,
    /// Those with a result that only the chip could judge.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) undecided: u64,
    /// Why the emulator could not execute some of them, unless the file of known faults accepts that.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) unexecuted: BTreeSet<String>,
    /// The operations that a hunt gave up, since the compiler or the emulator cannot take them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) unsupported: BTreeSet<String>,
    /// A hunt's programs that failed, but not again in a shader of their own.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) unconfirmed: u64,
    /// Those that failed, and for which there was no time to find a cause.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) unsorted: u64,
}

impl Report {
    pub(crate) fn new(kind: ReportKind, device: DeviceInfo, settings: Settings) -> Self {
        Self {
            format: FORMAT,
            kind,
            tool: Tool::this(),
            device,
            settings,
            complete: true,
            abridged: false,
            summary: Summary::default(),
            findings: vec![],
            rules: BTreeMap::new(),
            probes: BTreeMap::new(),
            cells: vec![],
            classes: vec![],
            rewrites: vec![],
            false_notes: vec![],
            claims: vec![],
            code: vec![],
            sweeps: vec![],
            shader_failures: vec![],
            functions: vec![],
            second: None,
            gaps: vec![],
            programs: None,
            faults: None,
            untested: 0,
            undecided: 0,
            unexecuted: BTreeSet::new(),
            unsupported: BTreeSet::new(),
            unconfirmed: 0,
            unsorted: 0,
        }
    }

    /// Reads a report that `run`, `sweep` or `merge` wrote.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        read_json(path.as_ref(), &["run", "sweep", "hunt"])
    }

    pub(crate) fn add_shader_failure(&mut self, failure: ShaderFailure) {
        match failure.outcome {
            Outcome::InternalError => {
                *self.summary.outcomes.entry(failure.outcome).or_default() += 1
            }
            _ => self.summary.violations += u64::from(!failure.flaky),
        }
        self.shader_failures.push(failure);
    }

    pub(crate) fn violations(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.verdict == Some(Verdict::Violation))
    }

    /// Whether every probe is a function of a user's file, as with `check`.
    pub(crate) fn is_of_files(&self) -> bool {
        self.probes.values().all(|probe| matches!(probe.origin, crate::probe::Origin::File { .. }))
    }

    /// Whether any case gave a value.
    pub(crate) fn has_values(&self) -> bool {
        self.summary.results > 0 || self.cells.iter().any(|cell| cell.values > 0)
    }

    /// The command that shows a finding's example again.
    pub(crate) fn replay_finding(&self, finding: &Finding, example: &Example) -> String {
        let command = self.replay(&finding.probe_id(), finding.variant, finding.mode, example);
        let code = if finding.cause() == Cause::Rewrite { " --isa" } else { "" };
        match self.kind {
            ReportKind::Hunt => format!("{command}{code} --fail-on {}", finding.least_fail_on()),
            _ => command + code,
        }
    }

    /// Whether a hunt found a cause that its file of known faults lacks.
    pub(crate) fn has_new_fault(&self) -> bool {
        self.faults.iter().flatten().any(HuntedFault::is_new)
    }

    /// How many of a hunt's failures have no cause.
    pub(crate) fn unexplained(&self) -> u64 {
        self.unconfirmed + self.unsorted
    }

    /// The command that runs one case of `probe/type` again.
    pub(crate) fn replay(
        &self,
        probe: &ProbeId,
        variant: Variant,
        mode: Mode,
        example: &Example,
    ) -> String {
        let command =
            |info: &ProbeInfo| info.replay(variant, mode, example, self.settings.for_replay());
        self.probes.get(probe).map(command).unwrap_or_default()
    }
}
