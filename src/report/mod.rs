//! What is stored, and comparing it: reports, baselines and profiles.
//!
//! Each of these files outlives the release that wrote it, so fields are only ever added.

mod abridge;
mod baseline;
mod basics;
mod changes;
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
mod sample;
mod selection;
mod stored;
mod sweep;
mod trace;

pub use baseline::Baseline;
pub use basics::{Arithmetic, Nans, PassedNan};
pub use changes::{Changes, stage};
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
pub use sample::Sample;
pub use selection::{Selection, Shard};
pub use stored::{Comparable, Stored};
pub use sweep::{Disagreements, InputRange, Sweep, Worst};
pub use trace::{DeviceResult, RewriteKind, Rewriting, Trace, TraceStep, WholeResult};

use crate::device::{DeviceInfo, Listing};
use crate::error::Result;
use crate::files::{FORMAT, read_json};
use crate::float::{Class, Hex, Kind};
use crate::probe::Probe;
use crate::vocabulary::{
    Cause, CellId, Difference, FailOn, Level, Mode, Outcome, ProbeId, Rule, Variant, Verdict,
};
use crate::words::words;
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
    /// A hunt's programs that failed, but not again in a shader of their own.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) unconfirmed: u64,
    /// Those that failed, and for which there was no time to find a cause.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) unsorted: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tool {
    pub foldcheck: String,
    pub wgpu: String,
    pub naga: String,
    /// Goes up whenever a release judges the same bits differently.
    #[serde(default = "first_rules")]
    pub rules: u32,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

pub fn first_rules() -> u32 {
    1
}

impl Tool {
    pub fn this() -> Self {
        // Cargo.toml pins both exactly, and a test holds this to it.
        let stack = "31.0.1";
        Self {
            foldcheck: env!("CARGO_PKG_VERSION").into(),
            wgpu: stack.into(),
            naga: stack.into(),
            rules: crate::judge::RULES_VERSION,
        }
    }
}

impl std::fmt::Display for Tool {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "foldcheck {}, wgpu {}, naga {}", self.foldcheck, self.wgpu, self.naga)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub level: Level,
    pub seed: u64,
    pub model: String,
    pub selection: Selection,
    pub shard: Option<Shard>,
    /// A digest of the catalogue, which shards must share.
    pub catalogue: String,
    /// The arguments that choose this device again, where it is not a card.
    pub device_arguments: Vec<String>,
    /// All that a replay needs: those, a card's name, and the user's own files as they were typed.
    /// They are only ever shown, and never run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replay_arguments: Vec<String>,
}

impl Settings {
    pub fn for_replay(&self) -> &[String] {
        if self.replay_arguments.is_empty() {
            &self.device_arguments
        } else {
            &self.replay_arguments
        }
    }
}

/// A report's totals.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    /// Values that were compared with the reference.
    pub results: u64,
    /// Those of them for which every operand was constant.
    pub folded_results: u64,
    /// Folded results that differ from the unfolded one. Predicted, on a compile-only target.
    pub splits: u64,
    /// Includes crashes, time-outs and outputs left unwritten where a value was promised.
    pub violations: u64,
    /// Results that changed between two tries.
    pub flaky: u64,
    /// Emulated results whose last bits cannot be known.
    #[serde(default)]
    pub approximate: u64,
    /// With `--against`, the inputs on which the two probes differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disagreements: Option<u64>,
    /// Every case, by outcome.
    pub outcomes: BTreeMap<Outcome, u64>,
    /// Every value, by difference.
    pub differences: BTreeMap<Difference, u64>,
    /// Every judged case, by verdict.
    pub verdicts: BTreeMap<Verdict, u64>,
}

impl Summary {
    pub(crate) fn absorb(&mut self, other: &Self) {
        fn add<K: Ord + Copy>(sums: &mut BTreeMap<K, u64>, more: &BTreeMap<K, u64>) {
            more.iter().for_each(|(key, count)| *sums.entry(*key).or_default() += count);
        }
        self.results += other.results;
        self.folded_results += other.folded_results;
        self.splits += other.splits;
        self.violations += other.violations;
        self.flaky += other.flaky;
        self.approximate += other.approximate;
        self.disagreements =
            self.disagreements.into_iter().chain(other.disagreements).reduce(u64::saturating_add);
        add(&mut self.outcomes, &other.outcomes);
        add(&mut self.differences, &other.differences);
        add(&mut self.verdicts, &other.verdicts);
    }

    /// Those that belong to no single result.
    pub(crate) fn add_violations(&mut self, count: u64) {
        self.violations += count;
        if count > 0 {
            *self.verdicts.entry(Verdict::Violation).or_default() += count;
        }
    }

    pub(crate) fn fails(&self, rule: FailOn) -> bool {
        let differs = self.differences.keys().any(|&difference| difference != Difference::None)
            || self.outcomes.contains_key(&Outcome::NotWritten)
            || self.disagreements.is_some_and(|count| count > 0);
        rule.fails(
            self.violations,
            self.splits,
            self.verdicts.contains_key(&Verdict::Unexplained),
            differs,
        )
    }

    /// Whether anything at all was put to the test.
    pub(crate) fn is_empty(&self) -> bool {
        self.results == 0 && self.verdicts.is_empty()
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

/// The fixed cases of one `probe/type/variant/mode`, which is what a baseline pins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cell {
    pub id: CellId,
    /// A digest of the probe and its operands. Results can be compared only if this is equal.
    #[serde(rename = "question")]
    pub input_digest: String,
    /// A digest of the results, or `flaky`.
    #[serde(rename = "answer")]
    pub result_digest: String,
    /// How many of the cases gave a value. Baselines leave this out.
    pub values: u64,
    /// How many of the cases have each cause.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub causes: BTreeMap<Cause, u64>,
    /// For LLVM IR, from which `diff` takes the old and the new bits. Baselines leave this out.
    #[serde(default, skip_serializing_if = "Departures::is_empty")]
    pub departures: Departures,
    /// For each cause, the simplest of the cases, from which a comparison takes the old bits.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub samples: BTreeMap<Cause, Sample>,
}

/// A scalar probe's `default` mode results for operands whose most special kind is `class`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClassTally {
    /// `probe/type`.
    pub probe: ProbeId,
    pub class: Kind,
    pub results: u64,
    pub differing: u64,
    /// The worst, with its example.
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<(Variant, Example)>,
}

words! {
    pub enum Applied { Yes, No, CannotTell }
}

/// Whether this device's compiler turns a probe into another form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RewriteUse {
    /// `probe/type`.
    pub from: ProbeId,
    pub to: String,
    pub mode: Mode,
    pub applied: Applied,
    /// The operand classes on which the two forms differ in value.
    pub differs: Vec<Class>,
    /// Whether the compiler may: the worst verdict on the new form's results.
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
}

/// A user's `@rewrite` note, and operands on which its forms differ though it says that they do not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FalseNote {
    pub probe: ProbeId,
    pub to: String,
    /// What follows `differs=`.
    pub declared: String,
    pub operands: Vec<Hex>,
    /// The probe's reference, and the other form's.
    pub results: [Hex; 2],
}

/// One claim of the model, against the cases that can tell it from its alternatives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ClaimCheck {
    pub claim: String,
    pub source: String,
    /// The chips on which others have measured it.
    #[serde(default)]
    pub measured_on: Vec<String>,
    pub confirming: u64,
    pub refuting: u64,
    /// A command that shows a refuting case.
    pub counterexample: Option<String>,
}

/// What a compile-only target makes of a probe's `runtime` variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Code {
    /// `probe/type`.
    pub probe: ProbeId,
    pub mode: Mode,
    pub instructions: usize,
    /// The float instructions among them.
    pub float_instructions: Vec<String>,
    /// The infinities that the code holds as literals.
    pub infinities: Vec<String>,
    /// The code itself, for LLVM IR.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Code {
    pub fn new(probe: &Probe, mode: Mode, listing: &Listing) -> Self {
        Self {
            probe: probe.id(),
            mode,
            instructions: listing.instructions.as_ref().map_or(0, Vec::len),
            float_instructions: listing.floats().cloned().collect(),
            infinities: probe
                .ty
                .scalar
                .format()
                .map(|format| listing.infinities(format))
                .unwrap_or_default(),
            text: probe.ir.is_some().then(|| listing.text.clone()),
        }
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
            unconfirmed: 0,
            unsorted: 0,
        }
    }

    /// Reads a report that `run`, `sweep` or `merge` wrote.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        read_json(path.as_ref(), &["run", "sweep", "hunt"])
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
        if finding.cause() == Cause::Rewrite { command + " --isa" } else { command }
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
