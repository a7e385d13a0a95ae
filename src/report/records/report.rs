//! A [`Report`] holds all that one command found on one device.

use super::{
    Cell, Example, Finding, FunctionResult, Gap, HuntPart, ProbeInfo, RunPart, Settings, Summary,
    Sweep, Tool,
};
use crate::device::DeviceInfo;
use crate::error::Result;
use crate::files::{FORMAT, read_json};
use crate::vocabulary::{Cause, CellId, FindingId, Mode, Outcome, ProbeId, Rule, Verdict};
use crate::words::{shell_words, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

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
    #[serde(flatten)]
    pub(crate) run: RunPart,
    pub(crate) sweeps: Vec<Sweep>,
    #[serde(rename = "incidents")]
    pub(crate) shader_failures: Vec<ShaderFailure>,
    #[serde(flatten)]
    pub(crate) check: CheckPart,
    #[serde(flatten)]
    pub(crate) hunt: HuntPart,
}

// It stands here, and not in `check.rs`, since it holds a report.
/// What `check` adds to a report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckPart {
    /// What became of each function of the user's files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<FunctionResult>,
    /// After `check` on two devices: the second one's report, and where the two differ most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second: Option<Box<Report>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gaps: Vec<Gap>,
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
            run: RunPart::default(),
            sweeps: vec![],
            shader_failures: vec![],
            check: CheckPart::default(),
            hunt: HuntPart::default(),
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

    pub(crate) fn cell(&self, id: &CellId) -> Option<&Cell> {
        self.cells.binary_search_by(|known| known.id.cmp(id)).ok().map(|at| &self.cells[at])
    }

    pub(crate) fn findings_of(&self, cell: &CellId) -> impl Iterator<Item = &Finding> {
        let start = format!("{cell}/");
        let first = self.findings.partition_point(|finding| finding.id < start);
        self.findings[first..].iter().take_while(move |finding| finding.id.starts_with(&start))
    }

    pub(crate) fn probe_of(&self, finding: &Finding) -> Option<&ProbeInfo> {
        self.probes.get(&finding.probe_id())
    }

    pub(crate) fn first_mode(&self) -> Mode {
        self.settings.selection.modes.iter().copied().min().unwrap_or(Mode::Default)
    }

    /// The shaders that failed as a whole, and did so again on a second try.
    pub(crate) fn lasting_failures(&self) -> impl Iterator<Item = &ShaderFailure> {
        self.shader_failures.iter().filter(|failure| !failure.flaky)
    }

    /// The ids by which a baseline knows a failed shader: one for each of its cells that is in this
    /// report. With none, no baseline can excuse it.
    pub(crate) fn failure_ids(&self, failure: &ShaderFailure) -> Vec<FindingId> {
        let cells = failure.cells.iter().filter(|cell| self.cell(cell).is_some());
        cells.map(|cell| cell.finding(Cause::ShaderFailure)).collect()
    }

    pub(crate) fn violations(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.verdict == Some(Verdict::Violation))
    }

    /// Whether any case gave a value.
    pub(crate) fn has_values(&self) -> bool {
        self.summary.results > 0 || self.cells.iter().any(|cell| cell.values > 0)
    }

    /// The command that shows a finding's example again.
    pub(crate) fn replay_finding(&self, finding: &Finding, example: &Example) -> String {
        let device = self.settings.for_replay();
        let replay = |info: &ProbeInfo| info.replay(finding.variant, finding.mode, example, device);
        let check = |info: &ProbeInfo| {
            let words = [info.origin.argument(), "--mode".into(), finding.mode.to_string()];
            let words = if finding.mode == Mode::Default { &words[..1] } else { &words };
            format!("foldcheck check {}", shell_words(words.iter().chain(device)))
        };
        let command = match finding.cause() {
            Cause::NotRefined => self.probe_of(finding).map(check),
            _ => self.probe_of(finding).map(replay),
        };
        let command = command.unwrap_or_default();
        let code = if finding.cause() == Cause::Rewrite { " --isa" } else { "" };
        match self.kind {
            ReportKind::Hunt => format!("{command}{code} --fail-on {}", finding.least_fail_on()),
            _ => command + code,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub text: String,
    pub section: String,
}

impl From<Rule> for Citation {
    fn from(rule: Rule) -> Self {
        Self { text: rule.text().into(), section: rule.section().into() }
    }
}

/// A crash or a hang that could not be pinned on one probe.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Incident")]
pub struct ShaderFailure {
    /// The `probe/type/variant/mode` of everything in the shader.
    pub cells: Vec<CellId>,
    pub outcome: Outcome,
    pub message: String,
    /// True if the second try passed. Otherwise the probes fail only together: a violation.
    pub flaky: bool,
}
