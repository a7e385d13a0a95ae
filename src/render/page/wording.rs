//! The survey's plain words for settings, faults and outcomes.
//!
//! Ids and stored values keep their names. A reader sees these words in their place.

use crate::report::Finding;
use crate::vocabulary::{Blame, Cause, Difference, Outcome, Rule};

/// What a setting decides, for a reader who has not seen the manual.
pub fn about_setting(setting: &str) -> &'static str {
    match setting {
        "flush_inputs" => "Whether a subnormal operand is kept, or flushed: read as zero.",
        "flush_outputs" => {
            "Whether a subnormal result is flushed to zero, and when that is decided. Tiny means \
             below the smallest normal number, as in IEEE 754."
        }
        "flushed_zero" => "The sign of the zero that a flushed subnormal becomes.",
        "generated_nan" => "The bits of the NaN that an invalid operation such as 0 * inf makes.",
        "keep_payload" => "Whether a NaN operand's bits pass through, or a fixed NaN replaces it.",
        "keep_nan_sign" => "Whether a NaN that is replaced still gives the result its sign.",
        "quiet" => "Whether a signalling NaN becomes a quiet NaN on its way through.",
        "nan_order" => "The order in which operands a, b and c are searched for a NaN to pass on.",
        "signalling_wins" => "Whether a signalling NaN is preferred to an earlier quiet NaN.",
        "sub_flips_nan" => "Whether subtracting a NaN flips that NaN's sign.",
        "invalid_product_wins" => "Whether this gives the NaN that was added, or a generated NaN.",
        "arithmetic_sign" => "Whether these touch only the sign bit, or act as arithmetic does.",
        "neg_flips_nan" => "Where negation acts as arithmetic, whether it flips a NaN's sign.",
        "min_max_nan" => "Which operand min and max give for a NaN and a number.",
        "min_max_zero" => "Which of -0 and +0 min and max give. Ordered puts -0 below +0.",
        "fused_fma" => "Whether fma is fused, and so rounds only once.",
        "contract" => "Whether the compiler contracts this into one fused multiply-add.",
        "rounding" => "The direction in which inexact results are rounded.",
        "fract_below_one" => "Whether fract of a tiny negative number gives 1, or stays below it.",
        "ordered_not_equal" => "What != gives when an operand is a NaN. IEEE 754 says true.",
        "narrows_twice" => "Whether the conversion goes by way of f32, and so rounds twice.",
        "integer_overflow" => "The integer that a float converts to when it is out of range.",
        "integer_nan" => "The integer that a NaN converts to.",
        "pack_ties" => "Where pack4x8snorm and its like round a value that lies halfway.",
        _ => "",
    }
}

/// A setting's label, where the profile's own would not read well beside [`setting_value`].
pub fn setting_label(setting: &str) -> Option<&'static str> {
    (setting == "flush_outputs").then_some("subnormal results")
}

/// Words for the stored values that do not speak for themselves.
pub fn setting_value(setting: &str, value: &str) -> Option<&'static str> {
    Some(match (setting, value) {
        ("flush_inputs", "false") | ("flush_outputs", "never") => "kept",
        ("flush_inputs", "true") => "flushed",
        ("flush_outputs", "after-rounding") => "flushed if it rounds to a subnormal",
        ("flush_outputs", "after-unbounded-rounding") => "flushed if tiny after rounding",
        ("flush_outputs", "before-rounding") => "flushed if tiny before rounding",
        ("min_max_nan", "number-unless-signalling") => "number, unless the NaN is signalling",
        ("fused_fma" | "contract", "false") => "not fused",
        ("integer_overflow", "last-common") => "nearest value that both types hold",
        ("integer_overflow", "saturate") => "the integer's nearest limit",
        ("integer_overflow" | "integer_nan", "smallest") => "smallest integer",
        ("integer_nan", "largest") => "largest integer",
        _ => return None,
    })
}

/// The stage that is to blame and what it did, such as "naga's constant folding: a crash".
pub fn fault_title(finding: &Finding) -> String {
    let stage = match finding.blame {
        Some(Blame::NagaFolding) => "naga's constant folding",
        Some(Blame::NagaSpirv) => "naga's SPIR-V",
        Some(Blame::DriverFolding) => "The driver's constant folding",
        Some(Blame::DriverRewrite) => "A rewrite by the driver",
        Some(Blame::Runtime) => "The run-time instructions",
        None => "The device",
    };
    let what = match (finding.cause(), finding.rule) {
        (Cause::Outcome(_) | Cause::NotRefused | Cause::InvalidSpirv, _) | (_, None) => {
            cause_name(finding.cause()).into()
        }
        (_, Some(rule)) => breach(rule),
    };
    format!("{stage}: {what}")
}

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
        Cause::Flaky => "results change between two tries",
        Cause::NotRefused => "a compile error is missing",
        Cause::ShaderFailure => "a crash or a hang of several probes compiled together",
        Cause::Rewrite => "a forbidden rewrite",
        Cause::InvalidSpirv => "the module is invalid",
    }
}

/// What happened, where an example's bits cannot show it.
pub fn explanation(cause: Cause) -> Option<&'static str> {
    Some(match cause {
        Cause::Outcome(Outcome::NotWritten) => {
            "The shader never stored a result (not-written): the output still held the marker \
             that foldcheck put there before the run."
        }
        Cause::Outcome(Outcome::Crash) => {
            "There is no result, since the compiler or the driver crashed or the device was lost."
        }
        Cause::Outcome(Outcome::Timeout) => {
            "There is no result, since the compiler or the driver did not finish in time."
        }
        Cause::Outcome(Outcome::Refused) => "There is no result, since naga rejected the shader.",
        Cause::NotRefused => {
            "This constant expression must be a compile error, but naga accepted it and gave a value."
        }
        Cause::Flaky => "The same shader gave different results on two tries.",
        Cause::Rewrite => {
            "The compiler gives this probe the machine code of another expression, which has \
             another value for these operands."
        }
        _ => return None,
    })
}
