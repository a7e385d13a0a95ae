//! This module shows what `eval` found: every variant's bits beside the reference, for each case.
//!
//! A row says so if its bits are emulated, or are compared with a prediction.

use super::blocks::device_block;
use super::compiler::changed_inputs;
use super::layout::{BAD, Text};
use crate::render::wording::{cause_name, shown};
use crate::report::{EvalCase, EvalResult, Evaluation, RewriteUse};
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
        let mut remarks = Vec::from_iter(verdict.into_iter().chain(difference));
        remarks.extend(self.approximate.then(|| "approximate".into()));
        remarks.extend(self.split.then(|| split.into()));
        remarks.extend(blame.map(|blame| format!("by {}", blame.phrase())));
        remarks.extend((is_emulated && self.bits.is_some()).then(|| "emulated".into()));
        let remarks = remarks.join(", ");
        join([&remarks].into_iter().chain(&self.note).filter(|remark| !remark.is_empty()), ": ")
    }
}

impl Evaluation {
    pub fn show(&self) -> Text {
        let mut text = device_block(&self.device, &self.tool);
        self.show_cases(&mut text);
        if let Some(against) = &self.against {
            text.blank();
            text.paragraph(format!("Against {}", against.evaluation.probe.origin.argument()));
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
        self.probe.note.iter().for_each(|note| text.paragraph(note));
        self.cases.iter().for_each(|case| self.show_case(case, width, text));
        self.rewrites.iter().for_each(|rewrite| self.show_rewrite(rewrite, text));
        for note in self.invalid_spirv.iter().flat_map(|finding| &finding.example.note) {
            text.blank();
            text.paragraph(format!("VIOLATION: {note} ({}).", Rule::ValidSpirv.section()));
        }
        let rules: BTreeSet<_> = results()
            .filter(|result| result.variant != Variant::Undef)
            .filter_map(|result| result.verdict.zip(result.rule))
            .collect();
        if !rules.is_empty() {
            text.blank();
        }
        rules
            .iter()
            .for_each(|(verdict, rule)| text.paragraph(rule.cited(*verdict, self.probe.is_spirv)));
        if let Some(mismatches) = self.expected_mismatches {
            let compared = self.cases.iter().filter(|case| case.expected_matches.is_some()).count();
            let [wrong, total] = [mismatches, compared].map(|cases| count(cases as u64));
            text.line(format!("{wrong} of {total} expected results disagree with the reference."));
        }
        self.expected_note.iter().for_each(|note| text.paragraph(note));
    }

    /// `width` is that of the column of labels.
    fn show_case(&self, case: &EvalCase, width: usize, text: &mut Text) {
        text.blank();
        let mut row = |label: &str, value: &str| {
            let label = format!("{label:<width$}  ");
            text.with_word("VIOLATION", BAD, |text| text.labelled(&label, value));
        };
        let value = |bits| shown(bits, self.probe.result);
        self.probe.named_operands(&case.operands).iter().for_each(|(name, value)| row(name, value));
        let reference = value(&case.reference);
        let poison = "poison or undefined, so any result is right";
        row("reference", if case.poison { poison } else { &reference });
        case.permitted.iter().filter(|_| !case.poison).for_each(|range| row("permitted", range));
        if let Some(expected) = &case.expected {
            let remark = match case.expected_matches {
                Some(true) => "agrees",
                Some(false) => "DISAGREES with the reference",
                None => "not compared",
            };
            row("expected", &format!("{}  {remark}", value(expected)));
        }
        let column = (reference.len() + 4).clamp(30, 44);
        for result in &case.results {
            let got = match &result.bits {
                Some(bits) => format!("{:<column$}", value(bits)),
                None if result.outcome == Outcome::NotWritten => "never stored".into(),
                None if result.outcome == Outcome::BadCode => "bad code".into(),
                None => result.outcome.to_string(),
            };
            row(&result.label(), &format!("{got}  {}", result.remarks(self.device.emulated)));
            result.reference.iter().for_each(|bits| row("  reference", &value(bits)));
            result.permitted.iter().for_each(|set| row("  permitted", set));
            if let Some(bits) = &result.predicted
                && result.split
            {
                row("  predicted", &format!("{} at run time", value(bits)));
            }
        }
        case.results.iter().for_each(|result| self.show_code(result, text));
    }

    fn show_rewrite(&self, rewrite: &RewriteUse, text: &mut Text) {
        let RewriteUse { to, mode, verdict, example, .. } = rewrite;
        let inputs = changed_inputs(rewrite);
        text.blank();
        text.paragraph(format!(
            "In {mode}, this compiles to the same code as {to}: {verdict}. They differ on {inputs}."
        ));
        if let Some(example) = example
            && *verdict == Verdict::Violation
        {
            for (label, value) in self.probe.lines(example) {
                // The value is the reference's for the other form, which did not run.
                text.row(9, if label == "got" { "predicted" } else { &label }, &value);
            }
        }
    }

    fn show_code(&self, result: &EvalResult, text: &mut Text) {
        let Some(listing) = &result.isa else { return };
        let shows_folding =
            result.bits.is_some() && (result.variant.all_constant() || self.device.shows_code());
        let mut facts = match listing.instructions.as_deref() {
            Some(_) if shows_folding && listing.folded_away == Some(true) => "folded away".into(),
            Some([]) => "no float instruction computes it".into(),
            Some(instructions) => {
                let length = counted(instructions.len() as u64, "instruction");
                format!("computed by {length}: {}", instructions.join(", "))
            }
            None => "code as the driver shows it".into(),
        };
        let infinities = self.probe.ty.scalar.format().map(|format| listing.infinities(format));
        if let Some(infinities) = infinities.filter(|infinities| !infinities.is_empty()) {
            facts += &format!("; holds {} as a literal", infinities.join(" "));
        }
        text.blank();
        text.paragraph(format!("{}: {facts}", result.label()));
        if self.device.standard() == crate::judge::Standard::Llvm {
            let ir = listing.ir.iter().flat_map(|ir| ir.lines()).filter(|line| !line.is_empty());
            ir.for_each(|line| text.line(format!("    ; {line}")));
        }
        listing.text.lines().for_each(|line| text.line(format!("    {line}")));
    }
}
