//! This module gives the plain words that the survey shows in place of ids and stored values.

use crate::render::wording::fault_phrase;
use crate::report::Finding;
use crate::vocabulary::{Cause, Outcome};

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

/// A setting's label, where the profile's would not read well beside [`setting_value`].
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

/// A finding's fault as a heading.
pub fn fault_title(finding: &Finding) -> String {
    let mut title = fault_phrase(finding);
    // naga spells its name in lower case.
    if !title.starts_with("naga") {
        title[..1].make_ascii_uppercase();
    }
    title
}

/// What happened, where an example's bits cannot show it.
pub fn explanation(cause: Cause) -> Option<&'static str> {
    Some(match cause {
        Cause::Outcome(Outcome::NotWritten) => {
            "The shader never stored a result (not-written): the output still held the marker \
             that foldcheck put there before the run."
        }
        Cause::Outcome(Outcome::BadCode) => {
            "The machine code traps, never returns, stores where it must not, or breaks its calling convention."
        }
        Cause::Undecided => {
            "Whether this is right hangs on last bits that only a real chip can tell."
        }
        Cause::Outcome(Outcome::Crash) => {
            "There is no result, since the compiler or the driver crashed or the device was lost."
        }
        Cause::Outcome(Outcome::Timeout) => {
            "There is no result, since the compiler or the driver did not finish in time."
        }
        Cause::Outcome(Outcome::Refused) => {
            "There is no result, since the WGSL compiler rejected the shader."
        }
        Cause::NotRefused => {
            "This constant expression must be a compile error, but it was accepted and gave a value."
        }
        Cause::Flaky => "The same shader gave different results on two tries.",
        Cause::Rewrite => {
            "The compiler gives this probe the machine code of another expression, which has \
             another value for these operands."
        }
        _ => return None,
    })
}
