//! `trace` gives each step's value on each device, beside the function as a whole.

use crate::device::DeviceInfo;
use crate::float::{Hex, Type};
use crate::report::records::{ProbeInfo, Tool};
use crate::vocabulary::{Difference, Mode, Rule, Verdict};
use crate::words::words;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Trace {
    pub format: u32,
    /// Always `trace`.
    pub kind: &'static str,
    pub tool: Tool,
    pub probe: ProbeInfo,
    pub mode: Mode,
    pub devices: Vec<DeviceInfo>,
    pub operands: Vec<Hex>,
    pub reference: Hex,
    pub steps: Vec<TraceStep>,
    /// The first step at which two devices differ or, if they never do, at which one differs from
    /// the reference.
    pub first_difference: Option<usize>,
    /// The step that their results' difference mostly comes from, if the results differ.
    pub main_difference: Option<usize>,
    /// The later step that makes that one grow the most, if it grows much.
    pub magnified_at: Option<usize>,
    /// The first step of the reference that makes a NaN, that overflows, and that divides by zero.
    pub exceptions: Vec<RaisedException>,
    /// How many parts the function's results make. A trace is of one.
    pub parts: usize,
    /// For each device, the function as it was written.
    pub whole: Vec<WholeResult>,
}

#[derive(Debug, Serialize)]
pub struct RaisedException {
    pub kind: crate::ir::FloatException,
    pub line: Option<u32>,
    /// As the user wrote it.
    pub op: String,
}

#[derive(Debug, Serialize)]
pub struct TraceStep {
    /// Null for LLVM IR and for the prelude.
    pub line: Option<u32>,
    /// A built-in operation's name, or on llc an instruction's.
    pub op: String,
    /// As the user wrote it.
    #[serde(skip)]
    pub spelling: String,
    #[serde(rename = "type")]
    pub ty: Type,
    /// Whether a branch or a loop tests its value.
    pub is_condition: bool,
    pub reference: Hex,
    pub results: Vec<DeviceResult>,
}

/// A value, and how it differs from the reference for the operands that the device itself had.
#[derive(Clone, Debug, Serialize)]
pub struct DeviceResult {
    pub device: String,
    pub bits: Option<Hex>,
    /// True if the emulator cannot know the last of the `bits`.
    pub approximate: bool,
    pub difference: Option<Difference>,
    pub verdict: Option<Verdict>,
    pub rule: Option<Rule>,
    /// Why there are no bits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct WholeResult {
    #[serde(flatten)]
    pub result: DeviceResult,
    /// What its steps give one by one.
    pub stepwise: Hex,
    /// If those two differ.
    pub rewrite: Option<Rewriting>,
    /// If the emulator cannot know some bits on the way.
    pub spread: Option<Spread>,
}

/// The results that a real chip may give.
#[derive(Debug, Serialize)]
pub struct Spread {
    /// The lowest and the highest that were found, lane by lane.
    pub range: [Hex; 2],
    /// The step whose unknown bits move the result the most, and the values that it may have.
    pub source: Option<usize>,
    pub source_range: Option<[Hex; 2]>,
    /// The later step that makes them grow the most, if they grow much.
    pub magnified_at: Option<usize>,
}

words! {
    pub enum RewriteKind { Cancelled, Fused, Other }
}

/// Steps that give another value when the compiler sees them together.
#[derive(Debug, Serialize)]
pub struct Rewriting {
    pub kind: RewriteKind,
    /// The first and the last.
    pub lines: Option<[u32; 2]>,
    /// Whether the function gives its steps' value in `strict`, where that was tried.
    pub is_kept_in_strict: Option<bool>,
}
