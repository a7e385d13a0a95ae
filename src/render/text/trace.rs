//! This module shows a row for each step of a trace, and then says where and why the values part.

use super::layout::{Text, limit};
use crate::device::DeviceInfo;
use crate::float::{Hex, Type, decimal};
use crate::ir::FloatException;
use crate::probe::Origin;
use crate::render::wording::{clipped, shown};
use crate::report::{DeviceResult, RewriteKind, Trace, TraceStep, WholeResult};
use crate::vocabulary::Verdict;
use crate::words::{count, join};
use itertools::Itertools;

/// Past this many, only the steps around the first difference are shown without `--all`.
const MOST_STEPS: usize = 400;

fn numbers(bits: &Hex, ty: Type) -> Vec<String> {
    bits.value(ty)
        .map_or(vec![], |value| value.bits().iter().map(|&bits| decimal(ty.scalar, bits)).collect())
}

fn number(bits: &Hex, ty: Type) -> String {
    let lanes = numbers(bits, ty).join(", ");
    if ty.lanes == 1 { lanes } else { format!("({lanes})") }
}

/// Two values as numbers or, where those would read the same, as bits.
fn told_apart(pair: [&Hex; 2], ty: Type) -> [String; 2] {
    match pair.map(|bits| number(bits, ty)) {
        [a, b] if a == b => pair.map(Hex::to_string),
        numbers => numbers,
    }
}

fn ulps([a, b]: [&Hex; 2], ty: Type) -> Option<u64> {
    a.value(ty).ok()?.ulp_distance(&b.value(ty).ok()?).filter(|&ulps| ulps > 0)
}

/// Such as "That is allowed: ...".
fn ruling(subject: &str, result: &DeviceResult) -> Option<String> {
    let rule = result.rule?;
    let link = match result.verdict? {
        Verdict::Allowed => "is allowed, since",
        Verdict::Unspecified => "breaks no rule, since",
        Verdict::Undecided => "hangs on bits that only a real chip can tell, under the rule that",
        Verdict::Unexplained => "is neither explained nor ruled out by the rule that",
        _ => "is NOT allowed by the rule that",
    };
    Some(format!("{subject} {link} {}.", rule.text()))
}

/// A short name for each device, which tells two of one kind apart.
pub fn labels(devices: [&DeviceInfo; 2]) -> [String; 2] {
    match devices.map(DeviceInfo::bare_name) {
        [first, second] if first == second => ["A", "B"].map(|letter| format!("{first} {letter}")),
        names => names.map(Into::into),
    }
}

impl TraceStep {
    fn name(&self) -> String {
        let place = self.line.map_or(String::new(), |line| format!(" on line {line}"));
        format!("`{}`{place}", self.spelling)
    }

    /// One lane of a device's result, beside the `reference` that is shown for it.
    fn lane_of(&self, result: &DeviceResult, lane: usize, reference: &str) -> Option<String> {
        let bits = result.bits.as_ref()?.value(self.ty).ok()?.lanes[lane];
        let is_same = self.reference.value(self.ty).ok()?.lanes[lane] == bits;
        let words = match decimal(self.ty.scalar, bits) {
            _ if is_same && !result.approximate => "same".into(),
            number if number == reference && !is_same => self.ty.scalar.hex(bits),
            number => number,
        };
        Some(if result.approximate { format!("~{words}") } else { words })
    }

    /// The two values that part, as [`Trace::first_difference`] picks them.
    fn pair(&self, is_between_devices: bool) -> Option<[&Hex; 2]> {
        let other =
            if is_between_devices { self.results[1].bits.as_ref()? } else { &self.reference };
        Some([self.results[0].bits.as_ref()?, other])
    }
}

impl Trace {
    fn labels(&self) -> Vec<String> {
        match &self.devices[..] {
            [first, second] => labels([first, second]).into(),
            devices => devices.iter().map(|device| device.bare_name().into()).collect(),
        }
    }

    fn label(&self, at: usize) -> String {
        self.labels().swap_remove(at)
    }

    fn disagreement(&self, place: usize, opening: &str) -> Option<Vec<String>> {
        let step = &self.steps[place];
        let is_between_devices =
            self.devices.len() == 2 && step.results[0].bits != step.results[1].bits;
        let pair = step.pair(is_between_devices)?;
        let (first, second) = match self.devices.len() {
            2 if is_between_devices => (self.label(0), self.label(1)),
            2 => ("both devices".into(), "the reference".into()),
            _ => (self.label(0), "the reference".into()),
        };
        let by =
            ulps(pair, step.ty).map_or(String::new(), |ulps| format!(" by {} ULP", count(ulps)));
        let [a, b] = told_apart(pair, step.ty);
        let mut sentence = format!(
            "{opening} {}: it differs{by}, with {a} from {first} and {b} from {second}",
            step.name()
        );
        if let Some(later) = self.magnified_at.map(|at| &self.steps[at])
            && self.main_difference == Some(place)
        {
            let to = later.pair(is_between_devices).and_then(|pair| ulps(pair, later.ty));
            sentence +=
                &format!(", which {} magnifies to {} ULP", later.name(), count(to.unwrap_or(0)));
        }
        let mut sentences = vec![sentence + "."];
        for (at, result) in step.results.iter().enumerate() {
            let device = self.label(at);
            sentences.extend(ruling(&format!("What {device} gives there"), result));
            if result.approximate {
                sentences.push(format!(
                    "The last bits of that step on {device} are beyond the emulator."
                ));
            }
        }
        let turns = |step: &&TraceStep| {
            step.is_condition && step.pair(is_between_devices).is_some_and(|[a, b]| a != b)
        };
        if self.main_difference.or(self.first_difference) == Some(place)
            && let Some(step) = self.steps[place..].iter().find(turns)
        {
            sentences.push(format!("After {} they take different branches.", step.name()));
        }
        Some(sentences)
    }

    fn rewriting(&self, at: usize, whole: &WholeResult) -> Option<Vec<String>> {
        let rewrite = whole.rewrite.as_ref()?;
        let lines = match rewrite.lines {
            Some([first, last]) if first == last => format!("line {first}"),
            Some([first, last]) => format!("lines {first} to {last}"),
            None => "the function".into(),
        };
        let agrees =
            self.steps.iter().all(|step| step.results[at].bits.as_ref() == Some(&step.reference));
        let values = [whole.result.bits.as_ref()?, &whole.stepwise];
        let [as_written, stepwise] = told_apart(values, self.probe.result);
        let steps = if agrees {
            "every step agrees with the reference".into()
        } else {
            format!("the steps one by one give {stepwise}")
        };
        let mut sentences = vec![format!(
            "On {} {steps}, but the whole function gives {as_written}, so the compiler rewrote {lines}.",
            self.label(at)
        )];
        let (deed, kept) = match rewrite.kind {
            RewriteKind::Cancelled => {
                (Some("The compiler cancelled the terms, as if no sum were rounded."), "keeps them")
            }
            RewriteKind::Fused => {
                (Some("The compiler fused a multiplication with an addition."), "keeps them apart")
            }
            RewriteKind::Other => (None, "prevents that"),
        };
        sentences.extend(deed.map(Into::into));
        sentences.extend(rewrite.is_kept_in_strict.map(|is_kept| match is_kept {
            true => format!("The mode `strict` {kept}."),
            false => "The mode `strict` does not give the steps' value either.".into(),
        }));
        sentences.extend(ruling("The rewrite", &whole.result));
        Some(sentences)
    }

    /// What the bits that the emulator cannot know may do to the result.
    fn spread(&self, at: usize) -> Option<Vec<String>> {
        let spread = self.whole[at].spread.as_ref()?;
        let device = self.label(at);
        let between = |[low, high]: &[Hex; 2], ty| {
            let apart = ulps([low, high], ty)
                .map_or(String::new(), |ulps| format!(" ({} ULP)", count(ulps)));
            format!("from {} to {}{apart}", number(low, ty), number(high, ty))
        };
        if spread.range[0] == spread.range[1] {
            return Some(vec![format!(
                "On {device} some steps have last bits that only a real chip can tell, but none that were tried changes the result."
            )]);
        }
        let mut sentences = vec![format!(
            "On {device} the result hangs on bits that only a real chip can tell, and may lie anywhere {}.",
            between(&spread.range, self.probe.result)
        )];
        if let Some((step, range)) =
            spread.source.map(|at| &self.steps[at]).zip(spread.source_range.as_ref())
        {
            let magnifier = match spread.magnified_at {
                Some(later) => format!(", which {} magnifies", self.steps[later].name()),
                None => String::new(),
            };
            sentences.push(format!(
                "That comes mostly from {}: it may give anything {}{magnifier}.",
                step.name(),
                between(range, step.ty)
            ));
        }
        Some(sentences)
    }

    /// Where the values part and why, a sentence each.
    pub(crate) fn conclusions(&self) -> Vec<String> {
        let mut sentences = vec![];
        let main = self.main_difference.filter(|&at| Some(at) != self.first_difference);
        for (at, opening) in [
            (self.first_difference, "The first step to differ is"),
            (main, "But the results differ mostly because of"),
        ] {
            sentences.extend(at.and_then(|at| self.disagreement(at, opening)).unwrap_or_default());
        }
        for (at, whole) in self.whole.iter().enumerate() {
            let device = self.label(at);
            let is_wrong = |step: &&TraceStep| step.results[at].verdict == Some(Verdict::Violation);
            if let Some((place, step)) = self.steps.iter().find_position(is_wrong)
                && Some(place) != self.first_difference
            {
                let subject = format!("What {device} gives for {}", step.name());
                sentences.extend(ruling(&subject, &step.results[at]));
            }
            sentences.extend(self.rewriting(at, whole).unwrap_or_default());
            if let Some(why) = &whole.result.note {
                sentences.push(format!("The whole function gives no value on {device}: {why}."));
            }
        }
        sentences.extend((0..self.whole.len()).filter_map(|at| self.spread(at)).flatten());
        if sentences.is_empty() {
            sentences.push("Every step, and the whole function, has the reference's bits.".into());
        }
        sentences
    }

    fn show_steps(&self, all: bool, text: &mut Text) {
        let source = match &self.probe.origin {
            Origin::File { text, .. } => text.lines().collect(),
            _ => vec![],
        };
        let row = |mark: &str, name: &str, reference: &str, results: &[String]| {
            let results = join(results.iter().map(|value| format!("{value:<20} ")), "");
            format!("{mark:<2}{name:<14}{reference:<20} {results}")
        };
        text.line(row("", "step", "reference", &self.labels()));
        let most = limit(all, MOST_STEPS);
        let centre = self.first_difference.unwrap_or(0);
        let skipped = centre.saturating_sub(most / 2).min(self.steps.len().saturating_sub(most));
        let mut last_line = None;
        for (at, step) in self.steps.iter().enumerate().skip(skipped).take(most) {
            if step.line != last_line
                && let Some(line) = step.line
            {
                let code = source.get(line as usize - 1).map_or("", |code| code.trim());
                text.labelled(&format!("line {line}: "), &clipped(code, 200));
            }
            last_line = step.line;
            for (lane, reference) in numbers(&step.reference, step.ty).into_iter().enumerate() {
                let column = |result| step.lane_of(result, lane, &reference).unwrap_or_default();
                let mark = if lane == 0 && Some(at) == self.first_difference { ">" } else { "" };
                let name = if lane == 0 { &step.spelling } else { "" };
                text.line(row(
                    mark,
                    name,
                    &reference,
                    &step.results.iter().map(column).collect_vec(),
                ));
            }
        }
        if self.steps.len() > most {
            let steps = count(self.steps.len() as u64);
            text.line(format!("These are {most} of {steps} steps; --all shows each."));
        }
        if self.steps.iter().flat_map(|step| &step.results).any(|result| result.approximate) {
            text.line("~ marks an emulated value whose last bits cannot be known.");
        }
    }

    pub fn show(&self, all: bool) -> Text {
        let mut text = Text::default();
        for device in &self.devices {
            text.paragraph(format!("{}; {}", device.headline(), device.versions()));
            device.caveat().into_iter().for_each(|note| text.detail(note));
        }
        self.probe.note.iter().for_each(|note| text.paragraph(note));
        text.blank();
        for (name, value) in self.probe.named_operands(&self.operands) {
            text.labelled(&format!("{name:<15} "), &value);
        }
        text.blank();
        self.show_steps(all, &mut text);
        text.blank();
        text.line("The whole function, as it is written");
        let labels = self.labels();
        let width = labels.iter().map(String::len).fold(13, usize::max);
        let value = |bits| shown(bits, self.probe.result);
        text.row(width, "reference", &value(&self.reference));
        for (label, WholeResult { result, .. }) in labels.iter().zip(&self.whole) {
            let mark = if result.approximate { "~" } else { "" };
            let value = result.bits.as_ref().map_or("no value".into(), value);
            let verdict = match result.verdict {
                Some(Verdict::Exact) if result.approximate => String::new(),
                verdict => verdict.map_or(String::new(), |verdict| format!("  {verdict}")),
            };
            text.row(width, label, &format!("{mark}{value}{verdict}"));
        }
        text.blank();
        for raised in &self.exceptions {
            let what = match raised.kind {
                FloatException::Nan => "is the first step to make a NaN",
                FloatException::Overflow => "overflows",
                FloatException::DivisionByZero => "makes an infinity of a zero",
            };
            let place = raised.line.map_or(String::new(), |line| format!(" on line {line}"));
            text.paragraph(format!("In the reference, `{}`{place} {what}.", raised.op));
        }
        self.conclusions().iter().for_each(|sentence| text.paragraph(sentence));
        if self.parts > 1 {
            let parts = self.parts;
            text.paragraph(format!("That is only one of {parts} parts of the results. Trace the others too, as FUNCTION#2 and so on."));
        }
        text
    }
}
