//! This module puts faults and causes in plain words, so that a reader needs no list of ids.

use crate::report::Finding;
use crate::report::KnownFault;
use crate::vocabulary::{Blame, Cause, Difference, Outcome, Rule};

/// The stage that is to blame and what it did, such as "naga's constant folding: a crash".
pub fn fault_phrase(finding: &Finding) -> String {
    let what = match (finding.cause(), finding.rule) {
        (Cause::NotRefined, _) => return format!("the fold: {}", cause_name(Cause::NotRefined)),
        (Cause::Outcome(_) | Cause::NotRefused | Cause::InvalidSpirv, _) | (_, None) => {
            cause_name(finding.cause()).into()
        }
        (_, Some(rule)) => breach(rule),
    };
    format!("{}: {what}", finding.blame.map_or("the device", Blame::phrase))
}

/// What is wrong where a rule is broken.
fn breach(rule: Rule) -> String {
    let words = match rule {
        Rule::CorrectResult | Rule::Definition => "a wrong result",
        Rule::CorrectlyRounded => "a result that is not correctly rounded",
        Rule::ErrorBound | Rule::Inherited | Rule::OpenclBound => "a result that is too inaccurate",
        Rule::RearrangementBound => "a result that no rearrangement of the expression gives",
        Rule::SpecialsPreserved => "a zero's sign, an infinity or a NaN is not preserved",
        Rule::NoContraction => "operations are fused or rearranged where that is forbidden",
        Rule::KeepsSubnormals | Rule::DenormPreserve => "a subnormal is flushed but must be kept",
        Rule::DenormFlush => "a wrong result in flush mode",
        Rule::RoundTowardZero => "a result is not rounded toward zero in rtz mode",
        Rule::LlvmIeee => "not the IEEE 754 result that LLVM promises",
        Rule::LlvmDenormal => "subnormals do not follow LLVM's denormal-fp-math",
        Rule::LlvmFastMath | Rule::LlvmFlags => "a change that LLVM's fast-math flags forbid",
        other => return format!("breaks the rule that {}", other.text()),
    };
    words.into()
}

/// What some results have in common, in a few words.
pub fn cause_name(cause: Cause) -> &'static str {
    match cause {
        Cause::Difference(Difference::None) => "the reference's bits",
        Cause::Difference(Difference::NanSign) => "a NaN of the other sign",
        Cause::Difference(Difference::NanQuieting) => "a NaN with the other quiet bit",
        Cause::Difference(Difference::NanPayload) => "a NaN with another payload",
        Cause::Difference(Difference::ZeroSign) => "a zero of the other sign",
        Cause::Difference(Difference::InputFlush) => "a flushed subnormal operand",
        Cause::Difference(Difference::OutputFlush) => "a flushed subnormal result",
        Cause::Difference(Difference::Contraction) => "a fused or unfused multiply-add",
        Cause::Difference(Difference::Rounding) => "a nearby value",
        Cause::Difference(Difference::Value) | Cause::Outcome(Outcome::Value) => "another value",
        Cause::Outcome(Outcome::NotFolded) => "left for run time",
        Cause::Outcome(Outcome::Refused) => "a compile error",
        Cause::Outcome(Outcome::Unsupported) => "not supported",
        Cause::Outcome(Outcome::NotExecuted) => "not executed",
        Cause::Outcome(Outcome::NotWritten) => "no result is written",
        Cause::Outcome(Outcome::Crash) => "a crash",
        Cause::Outcome(Outcome::Timeout) => "a hang",
        Cause::Outcome(Outcome::InternalError) => "an error in foldcheck",
        Cause::Split => "folded and run-time results differ",
        Cause::Undecided => "bits that only a real chip can tell",
        Cause::Outcome(Outcome::BadCode) => "machine code that misbehaves",
        Cause::Flaky => "results change between two tries",
        Cause::NotRefused => "a compile error is missing",
        Cause::ShaderFailure => "a crash or a hang of several probes compiled together",
        Cause::Rewrite => "a forbidden rewrite",
        Cause::InvalidSpirv => "the module is invalid",
        Cause::NotRefined => "a target that does not refine its source",
    }
}

/// What the findings say of a known fault: its name, its standing and what upstream knows.
pub fn listing_note(known: &KnownFault) -> String {
    let mut note = format!(
        "foldcheck's findings list it as `{}`, in {} {}: {}.",
        known.name,
        known.family,
        known.versions.replace(' ', ", "),
        known.cause
    );
    if let Some(why) = known.doubt() {
        note += &format!(" It is arguable: {why}.");
    }
    match known.links().collect::<Vec<_>>().join(" and ") {
        links if links.is_empty() => note,
        links => format!("{note} Upstream: {links}"),
    }
}
