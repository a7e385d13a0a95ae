//! This module says in sentences what a device does with subnormals and NaNs.
//!
//! Widths that agree share a sentence, and so do run time and folding. What did not run says so.

use super::layout::Text;
use crate::device::Executor;
use crate::float::Format;
use crate::render::wording::{grouped, listed, plain_result};
use crate::report::{Arithmetic, Measured, Nans, PassedNan, Report};
use crate::vocabulary::{Cause, Difference, Mode, Variant};
use crate::words::{and_list, join};
use itertools::Itertools;

const NOT_MEASURED: &str = "not measured";

/// Each phrase, with the widths of which it is true. Those that were not measured come last.
fn by_width(phrase: impl Fn(Format) -> Option<String>) -> Vec<(String, Vec<Format>)> {
    let phrase = |&format| (phrase(format).unwrap_or(NOT_MEASURED.into()), format);
    let mut widths = grouped(Format::OF_SHADERS.iter().map(phrase));
    widths.sort_by_key(|(phrase, _)| phrase == NOT_MEASURED);
    widths
}

/// The same words for every width where they can be, so that widths can share them.
fn new_nan(format: Format, bits: u64) -> String {
    match bits {
        _ if bits == format.quiet_nan() => "+NaN".into(),
        _ if bits == format.quiet_nan() | format.sign_bit() => "-NaN".into(),
        _ => plain_result(format.into(), bits),
    }
}

fn nan_phrase(nans: Nans, format: Format, arithmetic: Arithmetic) -> String {
    let invalid = arithmetic.invalid;
    let new = match nans.new {
        Some(bits) => format!("`{invalid}` is {}", new_nan(format, bits)),
        None => format!("what `{invalid}` gives was not stored"),
    };
    let passed = match nans.passed {
        Some(PassedNan::Quieted) => "is quieted and keeps its payload",
        Some(PassedNan::MayStaySignalling) => "keeps its payload and can stay signalling",
        Some(PassedNan::MayLosePayload) => "can lose its payload",
        None => return new,
    };
    format!("{new}, and a NaN that is passed on {passed}")
}

pub fn show_basics(report: &Report, text: &mut Text) {
    let Some(arithmetic) = Arithmetic::of(report) else {
        text.paragraph("NaNs and subnormals were not measured: this run left out `mul` and `add`.");
        return;
    };
    let basis = if report.device.emulated { ", emulated" } else { "" };
    let mode = match report.first_mode() {
        Mode::Default => "in an ordinary shader".into(),
        mode => format!("in `{mode}` mode"),
    };
    text.heading(&format!("Subnormals and NaNs in {}, {mode}{basis}", arithmetic.noun));

    // A report knows only how results differ from its model.
    let model = &report.settings.model;
    let is_ieee = model == "ieee";
    let compared =
        |differs| format!("{} the model {model} says", if differs { "not all as" } else { "as" });
    let subnormals = |format, variant| {
        Some(match Measured::new(report, format, variant)?.flushes()? {
            differs if !is_ieee => compared(differs),
            true => "flushed to zero".into(),
            false => "kept".into(),
        })
    };
    let nans = |format, variant| {
        let nans = Measured::new(report, format, variant)?.nans()?;
        Some(if is_ieee { nan_phrase(nans, format, arithmetic) } else { compared(nans.differ) })
    };
    show_topic(report, "Subnormals", subnormals, text);
    if is_ieee {
        show_other_flushes(report, text);
    }
    show_topic(report, "NaNs", nans, text);
    if text.0.contains("+NaN") || text.0.contains("-NaN") {
        text.detail("In f32, +NaN has the bits 0x7fc00000, and -NaN 0xffc00000.");
    }
    if report.device.executor() == Executor::ConstantReader {
        text.detail("Leave out --no-emulate to measure run time, on an emulator of the chip.");
    }
}

fn show_topic(
    report: &Report,
    topic: &str,
    phrase: impl Fn(Format, Variant) -> Option<String>,
    text: &mut Text,
) {
    let variant = report.device.folded_variant();
    let runtime = by_width(|format| phrase(format, Variant::Runtime));
    let folded = by_width(|format| phrase(format, variant));
    let when_folded = match variant.by_front_end() {
        true => format!("when {} folds", report.device.front_end()),
        false => "when folded".into(),
    };
    let stages = if runtime == folded {
        vec![(format!("at run time and {when_folded}"), runtime)]
    } else {
        vec![("at run time".into(), runtime), (when_folded, folded)]
    };
    for (stage, widths) in stages {
        let clause = |(phrase, formats): &(String, Vec<Format>)| {
            let widths = and_list(formats);
            if phrase.contains('`') {
                format!("in {widths}, {phrase}")
            } else {
                format!("{phrase} in {widths}")
            }
        };
        text.detail(format!("{topic} {stage}: {}.", join(widths.iter().map(clause), "; ")));
    }
}

/// A device that keeps subnormals in arithmetic often loses them in a builtin.
fn show_other_flushes(report: &Report, text: &mut Text) {
    let flushes = |format| Measured::new(report, format, Variant::Runtime)?.flushes();
    let kept =
        Format::OF_SHADERS.iter().filter(|&&format| flushes(format) == Some(false)).collect_vec();
    let flushes = [Difference::InputFlush, Difference::OutputFlush].map(Cause::Difference);
    let cells = report.cells.iter().filter(|cell| {
        (cell.id.variant, cell.id.mode) == (Variant::Runtime, report.first_mode())
            && cell.id.ty.scalar.format().is_some_and(|format| kept.contains(&&format))
            && flushes.iter().any(|flush| cell.causes.contains_key(flush))
    });
    let names = listed(cells.map(|cell| cell.id.name()).sorted_by_key(|name| name.len()), 3);
    if !names.is_empty() {
        text.detail(format!("Even in the widths that keep them, they can be lost in {names}."));
    }
}
