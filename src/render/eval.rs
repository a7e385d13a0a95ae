//! What `eval` prints: every variant's bits beside the reference, for each case.
//!
//! A row says so if its bits are emulated, or are compared with a prediction.

use super::example::shown;
use super::fault_wording::cause_name;
use super::terminal::device_block;
use super::text::{BAD, Text};
use crate::report::{EvalResult, Evaluation};
use crate::vocabulary::{Cause, Difference, Mode, Outcome, Rule, Variant, Verdict};
use crate::words::{count, counted, join};
use std::collections::BTreeSet;

impl EvalResult {
    fn label(&self) -> String {
        if self.mode == Mode::Default {
            self.variant.to_string()
        } else {
            format!("{} {}", self.variant, self.mode)
        }
    }

    fn remarks(&self, is_emulated: bool) -> String {
        let ulp = self.ulp.map(|ulp| format!("{ulp} ULP"));
        let is_error_missing = (self.verdict, self.rule)
            == (Some(Verdict::Violation), Some(Rule::ConstError))
            && self.bits.is_some();
        let difference = match self.difference {
            _ if is_error_missing => Some("it must be a compile error".into()),
            None | Some(Difference::None) => None,
            Some(difference) => ulp.or(Some(cause_name(Cause::Difference(difference)).into())),
        };
        let verdict = self.verdict.map(|verdict| {
            if verdict == Verdict::Violation { "VIOLATION".into() } else { verdict.to_string() }
        });
        let split = match self.predicted {
            Some(_) => "unlike the predicted run time",
            None => "unlike run time",
        };
        let is_blamed = self.verdict == Some(Verdict::Violation)
            || self.rule.is_some_and(|rule| rule.is_nagas_choice() || rule == Rule::Reassociation);
        let blame = if is_blamed { self.blame } else { None };
        join(
            [
                verdict,
                difference,
                self.approximate.then(|| "approximate".into()),
                self.split.then(|| split.into()),
                blame.map(|blame| format!("by {}", blame.phrase())),
                (is_emulated && self.bits.is_some()).then(|| "emulated".into()),
            ]
            .into_iter()
            .flatten(),
            ", ",
        )
    }
}

impl Evaluation {
    pub fn show(&self) -> Text {
        let mut text = device_block(&self.device, &self.tool);
        self.show_cases(&mut text);
        if let Some(against) = &self.against {
            text.blank();
            text.wrapped(0, &format!("Against {}", against.evaluation.probe.origin.argument()));
            against.evaluation.show_cases(&mut text);
            against.equality.show_kinds(&self.probe, &mut text);
            let inputs = format!("only the {} given", counted(self.cases.len() as u64, "case"));
            against.equality.show_conclusion(&inputs, &self.device, &mut text);
        }
        text
    }

    fn show_cases(&self, text: &mut Text) {
        let results = || self.cases.iter().flat_map(|case| &case.results);
        let names = self.probe.operands.iter().map(|param| param.name.len());
        let width = results().map(|result| result.label().len()).chain(names).fold(11, usize::max);
        for case in &self.cases {
            text.blank();
            let mut row = |label: &str, value: &str| {
                let label = format!("{label:<width$}  ");
                text.with_word("VIOLATION", BAD, |text| text.labelled(&label, value));
            };
            self.probe
                .operands
                .iter()
                .zip(&case.operands)
                .for_each(|(param, bits)| row(&param.name, &shown(bits, param.ty)));
            let reference = shown(&case.reference, self.probe.result);
            row(
                "reference",
                if case.poison {
                    "poison or undefined, so any result is right"
                } else {
                    &reference
                },
            );
            if let Some(expected) = &case.expected {
                let remark = match case.expected_matches {
                    Some(true) => "agrees",
                    Some(false) => "DISAGREES with the reference",
                    None => "not compared",
                };
                row("expected", &format!("{}  {remark}", shown(expected, self.probe.result)));
            }
            let column = (reference.len() + 4).clamp(30, 44);
            for result in &case.results {
                let value = match &result.bits {
                    Some(bits) => shown(bits, self.probe.result),
                    None if result.outcome == Outcome::NotWritten => "never stored".into(),
                    None if result.outcome == Outcome::BadCode => "bad code".into(),
                    None => result.outcome.to_string(),
                };
                let remarks = join(
                    [result.remarks(self.device.emulated)]
                        .into_iter()
                        .chain(result.note.clone())
                        .filter(|remark| !remark.is_empty()),
                    ": ",
                );
                let column = if result.bits.is_some() { column } else { 0 };
                row(&result.label(), &format!("{value:<column$}  {remarks}"));
                result
                    .reference
                    .iter()
                    .for_each(|bits| row("  reference", &shown(bits, self.probe.result)));
                result.permitted.iter().for_each(|set| row("  permitted", set));
                if let Some(bits) = &result.predicted
                    && result.split
                {
                    row("  predicted", &format!("{} at run time", shown(bits, self.probe.result)));
                }
            }
            case.results.iter().for_each(|result| self.show_code(result, text));
        }
        for rewrite in &self.rewrites {
            text.blank();
            let inputs = rewrite.inputs();
            text.wrapped(
                0,
                &format!(
                    "In {}, this compiles to the same code as {}: {}. They differ on {inputs}.",
                    rewrite.mode, rewrite.to, rewrite.verdict
                ),
            );
            if let Some(example) = &rewrite.example
                && rewrite.verdict == Verdict::Violation
            {
                for (label, value) in self.probe.lines(example) {
                    // The value is the reference's for the other form, which did not run.
                    let label = if label == "got" { "predicted" } else { &label };
                    text.labelled(&format!("  {label:<9} "), &value);
                }
            }
        }
        for note in self.invalid_spirv.iter().flat_map(|finding| &finding.example.note) {
            text.blank();
            text.wrapped(0, &format!("VIOLATION: {note} ({}).", Rule::ValidSpirv.section()));
        }
        let rules: BTreeSet<_> = results()
            .filter(|result| result.variant != Variant::Undef)
            .filter_map(|result| result.verdict.zip(result.rule))
            .collect();
        if !rules.is_empty() {
            text.blank();
        }
        rules.iter().for_each(|(verdict, rule)| text.wrapped(0, &rule.cited(*verdict)));
        if let Some(mismatches) = self.expected_mismatches {
            text.line(format!(
                "{} of {} expected results disagree with the reference.",
                count(mismatches as u64),
                count(
                    self.cases.iter().filter(|case| case.expected_matches.is_some()).count() as u64
                )
            ));
        }
        self.expected_note.iter().for_each(|note| text.wrapped(0, note));
    }

    fn show_code(&self, result: &EvalResult, text: &mut Text) {
        let Some(listing) = &result.isa else { return };
        let mut facts = vec![match (&listing.instructions, listing.folded_away) {
            (Some(_), Some(true))
                if result.bits.is_some()
                    && (result.variant.all_constant() || self.device.shows_code()) =>
            {
                "folded away".into()
            }
            (Some(instructions), _) if instructions.is_empty() => {
                "no float instruction computes it".into()
            }
            (Some(instructions), _) => format!(
                "computed by {}: {}",
                counted(instructions.len() as u64, "instruction"),
                instructions.join(", ")
            ),
            (None, _) => "code as the driver shows it".into(),
        }];
        let infinities = self
            .probe
            .ty
            .scalar
            .format()
            .map(|format| listing.infinities(format))
            .unwrap_or_default();
        facts.extend(
            (!infinities.is_empty())
                .then(|| format!("holds {} as a literal", infinities.join(" "))),
        );
        text.blank();
        text.wrapped(0, &format!("{}: {}", result.label(), facts.join("; ")));
        if self.device.standard() == crate::judge::Standard::Llvm {
            let ir = listing.ir.iter().flat_map(|ir| ir.lines()).filter(|line| !line.is_empty());
            ir.for_each(|line| text.line(format!("    ; {line}")));
        }
        listing.text.lines().for_each(|line| text.line(format!("    {line}")));
    }
}
