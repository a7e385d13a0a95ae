//! `run` records these beside its findings: tallies, rewrites, claims and machine code.

use super::Example;
use crate::device::Listing;
use crate::float::{Class, Hex, Kind};
use crate::probe::Probe;
use crate::vocabulary::{Mode, ProbeId, Variant, Verdict};
use crate::words::words;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What `run` adds to a report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunPart {
    pub classes: Vec<ClassTally>,
    pub rewrites: Vec<RewriteUse>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub false_notes: Vec<FalseNote>,
    pub claims: Vec<ClaimCheck>,
    pub code: Vec<Code>,
}

impl RunPart {
    pub(super) fn absorb(&mut self, other: Self) {
        self.classes.extend(other.classes);
        self.rewrites.extend(other.rewrites);
        self.false_notes.extend(other.false_notes);
        self.code.extend(other.code);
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

    pub(super) fn sort(&mut self) {
        self.classes.sort_by(|a, b| (&a.probe, a.class).cmp(&(&b.probe, b.class)));
        self.rewrites.sort_by(|a, b| (&a.from, &a.to, a.mode).cmp(&(&b.from, &b.to, b.mode)));
        self.code.sort_by(|a, b| (&a.probe, a.mode).cmp(&(&b.probe, b.mode)));
        // Each mode's job finds the same ones.
        self.false_notes.sort_by(|a, b| (&a.probe, &a.to).cmp(&(&b.probe, &b.to)));
        self.false_notes.dedup();
    }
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
        let infinities = probe.ty.scalar.format().map(|format| listing.infinities(format));
        Self {
            probe: probe.id(),
            mode,
            instructions: listing.instructions.as_ref().map_or(0, Vec::len),
            float_instructions: listing.floats().cloned().collect(),
            infinities: infinities.unwrap_or_default(),
            text: probe.traits().compiles_functions_apart.then(|| listing.text.clone()),
        }
    }
}
