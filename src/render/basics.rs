//! What a device does with subnormals and NaNs, as sentences.
//!
//! Widths that agree share a sentence, and so do run time and folding. What did not run says so.

use super::text::{Text, listed};
use crate::device::Executor;
use crate::float::{Format, Scalar};
use crate::report::{Arithmetic, Nans, PassedNan, Report};
use crate::shader::plain_number;
use crate::vocabulary::{Cause, Difference, Mode, Variant};
use crate::words::{and_list, join};
use strum::VariantArray;

const NOT_MEASURED: &str = "not measured";

/// Each phrase, with the widths of which it is true. Those that were not measured come last.
type Widths = Vec<(String, Vec<Format>)>;

fn by_width(phrase: impl Fn(Format) -> Option<String>) -> Widths {
    let mut widths: Widths = vec![];
    for &format in Format::VARIANTS {
        let phrase = phrase(format).unwrap_or(NOT_MEASURED.into());
        match widths.iter_mut().find(|(own, _)| *own == phrase) {
            Some((_, formats)) => formats.push(format),
            None => widths.push((phrase, vec![format])),
        }
    }
    widths.sort_by_key(|(phrase, _)| phrase == NOT_MEASURED);
    widths
}

/// The same words for every width where they can be, so that widths can share them.
fn new_nan(format: Format, bits: u64) -> String {
    match bits {
        _ if bits == format.quiet_nan() => "+NaN".into(),
        _ if bits == format.quiet_nan() | format.sign_bit() => "-NaN".into(),
        _ if format.is_nan(bits) => format!("the NaN {}", Scalar::from(format).hex(bits)),
        0 => "+0".into(),
        _ => plain_number(format.into(), bits),
    }
}

fn nan_phrase(nans: Nans, format: Format, arithmetic: Arithmetic) -> String {
    let invalid = arithmetic.invalid;
    let new = match nans.new {
        Some(bits) => format!("`{invalid}` is {}", new_nan(format, bits)),
        None => format!("what `{invalid}` gives was not stored"),
    };
    let passed = nans.passed.map(|passed| match passed {
        PassedNan::Quieted => "is quieted and keeps its payload",
        PassedNan::MayStaySignalling => "keeps its payload and can stay signalling",
        PassedNan::MayLosePayload => "can lose its payload",
    });
    match passed {
        Some(passed) => format!("{new}, and a NaN that is passed on {passed}"),
        None => new,
    }
}

impl Report {
    pub(super) fn show_basics(&self, text: &mut Text) {
        let Some(arithmetic) = self.arithmetic() else {
            text.wrapped(
                0,
                "NaNs and subnormals were not measured: no result of `mul` or `add` is here.",
            );
            return;
        };
        let basis = if self.device.emulated { ", emulated" } else { "" };
        let mode = match self.first_mode() {
            Mode::Default => "with no float controls".into(),
            mode => format!("in `{mode}` mode"),
        };
        text.heading(&format!("Subnormals and NaNs in {}, {mode}{basis}", arithmetic.noun));

        // A report knows only how results differ from its model.
        let model = &self.settings.model;
        let is_ieee = model == "ieee";
        let compared = |differs| {
            format!("{} the model {model} says", if differs { "not all as" } else { "as" })
        };
        let subnormals = |format, variant| {
            Some(match self.flushes(format, variant)? {
                differs if !is_ieee => compared(differs),
                true => "flushed to zero".into(),
                false => "kept".into(),
            })
        };
        let nans = |format, variant| {
            let nans = self.nans(format, variant)?;
            Some(if is_ieee { nan_phrase(nans, format, arithmetic) } else { compared(nans.differ) })
        };
        self.show_topic("Subnormals", subnormals, text);
        if is_ieee {
            self.show_other_flushes(text);
        }
        self.show_topic("NaNs", nans, text);
        if text.0.contains("+NaN") || text.0.contains("-NaN") {
            text.wrapped(
                2,
                "+NaN and -NaN are quiet, with no payload: 0x7fc00000 and 0xffc00000 in f32.",
            );
        }
        if self.device.executor() == Executor::ConstantReader {
            text.wrapped(
                2,
                "Leave out --no-emulate to measure run time, on an emulator of the chip.",
            );
        }
    }

    fn show_topic(
        &self,
        topic: &str,
        phrase: impl Fn(Format, Variant) -> Option<String>,
        text: &mut Text,
    ) {
        let variant = self.device.folded_variant();
        let runtime = by_width(|format| phrase(format, Variant::Runtime));
        let folded = by_width(|format| phrase(format, variant));
        let when_folded = match variant.by_front_end() {
            true => format!("when {} folds", self.device.front_end()),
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
            text.wrapped(
                2,
                &format!("{topic} {stage}: {}.", join(widths.iter().map(clause), "; ")),
            );
        }
    }

    /// A device that keeps subnormals in arithmetic often loses them in a builtin.
    fn show_other_flushes(&self, text: &mut Text) {
        let keeps = |format: &Format| self.flushes(*format, Variant::Runtime) == Some(false);
        let kept: Vec<_> = Format::VARIANTS.iter().copied().filter(keeps).collect();
        let flushes = [Difference::InputFlush, Difference::OutputFlush].map(Cause::Difference);
        let cells = self.cells.iter().filter(|cell| {
            (cell.id.variant, cell.id.mode) == (Variant::Runtime, self.first_mode())
                && cell.id.ty.scalar.format().is_some_and(|format| kept.contains(&format))
                && flushes.iter().any(|flush| cell.causes.contains_key(flush))
        });
        let mut names: Vec<_> = cells.map(|cell| cell.id.name()).collect();
        names.sort_by_key(|name| name.len());
        if !names.is_empty() {
            let names = listed(names, 3);
            text.wrapped(
                2,
                &format!("Even in the widths that keep them, they can be lost in {names}."),
            );
        }
    }
}
