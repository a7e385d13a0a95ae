//! What `trace` prints: a row for each step, then in sentences where and why the values part.

use super::example::shown;
use super::text::{Text, clipped};
use crate::device::DeviceInfo;
use crate::float::{Hex, Type, decimal};
use crate::probe::Origin;
use crate::report::{DeviceResult, RewriteKind, Trace, TraceStep, WholeResult};
use crate::vocabulary::Verdict;
use crate::words::{count, join};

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

fn ulps(a: &Hex, b: &Hex, ty: Type) -> Option<u64> {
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

    /// The two values that part, as [`Trace::first_difference`] picks them.
    fn pair(&self, is_between_devices: bool) -> Option<[&Hex; 2]> {
        let other =
            if is_between_devices { self.results[1].bits.as_ref()? } else { &self.reference };
        Some([self.results[0].bits.as_ref()?, other])
    }
}

impl Trace {
    fn label(&self, at: usize) -> String {
        match &self.devices[..] {
            [first, second] => labels([first, second])[at].clone(),
            devices => devices[at].bare_name().into(),
        }
    }

    fn disagreement(&self, place: usize, opening: &str) -> Option<Vec<String>> {
        let step = &self.steps[place];
        let is_between_devices =
            self.devices.len() == 2 && step.results[0].bits != step.results[1].bits;
        let [own, other] = step.pair(is_between_devices)?;
        let (first, second) = match self.devices.len() {
            2 if is_between_devices => (self.label(0), self.label(1)),
            2 => ("both devices".into(), "the reference".into()),
            _ => (self.label(0), "the reference".into()),
        };
        let by = ulps(own, other, step.ty)
            .map_or(String::new(), |ulps| format!(" by {} ULP", count(ulps)));
        let values = match [own, other].map(|bits| number(bits, step.ty)) {
            [a, b] if a == b => [own.to_string(), other.to_string()],
            numbers => numbers,
        };
        let mut sentence = format!(
            "{opening} {}: it differs{by}, with {} from {first} and {} from {second}",
            step.name(),
            values[0],
            values[1]
        );
        if let Some(later) = self.magnified_at.map(|at| &self.steps[at])
            && self.main_difference == Some(place)
        {
            let to = later.pair(is_between_devices).and_then(|[a, b]| ulps(a, b, later.ty));
            sentence +=
                &format!(", which {} magnifies to {} ULP", later.name(), count(to.unwrap_or(0)));
        }
        let mut sentences = vec![sentence + "."];
        for (at, result) in step.results.iter().enumerate() {
            sentences.extend(ruling(&format!("What {} gives there", self.label(at)), result));
            if result.approximate {
                sentences.push(format!(
                    "The last bits of that step on {} are beyond the emulator.",
                    self.label(at)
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
        let whole_value = whole.result.bits.as_ref()?;
        let stepwise = &whole.stepwise;
        let [as_written, stepwise] =
            match [whole_value, stepwise].map(|bits| number(bits, self.probe.result)) {
                [a, b] if a == b => [whole_value.to_string(), stepwise.to_string()],
                numbers => numbers,
            };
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
            let apart =
                ulps(low, high, ty).map_or(String::new(), |ulps| format!(" ({} ULP)", count(ulps)));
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
        let mut sentences = self
            .first_difference
            .and_then(|at| self.disagreement(at, "The first step to differ is"))
            .unwrap_or_default();
        if let Some(at) = self.main_difference
            && Some(at) != self.first_difference
        {
            let opening = "But the results differ mostly because of";
            sentences.extend(self.disagreement(at, opening).unwrap_or_default());
        }
        for (at, whole) in self.whole.iter().enumerate() {
            let wrong = self
                .steps
                .iter()
                .position(|step| step.results[at].verdict == Some(Verdict::Violation));
            if let Some(step) = wrong
                .filter(|&step| Some(step) != self.first_difference)
                .map(|step| &self.steps[step])
            {
                sentences.extend(ruling(
                    &format!("What {} gives for {}", self.label(at), step.name()),
                    &step.results[at],
                ));
            }
            sentences.extend(self.rewriting(at, whole).unwrap_or_default());
            sentences.extend(whole.result.note.iter().map(|why| {
                format!("The whole function gives no value on {}: {why}.", self.label(at))
            }));
        }
        sentences.extend((0..self.whole.len()).filter_map(|at| self.spread(at)).flatten());
        if sentences.is_empty() {
            sentences.push("Every step, and the whole function, has the reference's bits.".into());
        }
        sentences
    }

    fn show_steps(&self, all: bool, text: &mut Text) {
        let source = match &self.probe.origin {
            Origin::File { text, .. } => text.as_str(),
            _ => "",
        };
        let source: Vec<_> = source.lines().collect();
        let row = |mark: &str, name: &str, values: &[String]| {
            format!(
                "{mark:<2}{name:<14}{}",
                join(values.iter().map(|value| format!("{value:<20} ")), "")
            )
        };
        let heads: Vec<_> = ["reference".into()]
            .into_iter()
            .chain((0..self.devices.len()).map(|at| self.label(at)))
            .collect();
        text.line(row("", "step", &heads));
        let most = if all { usize::MAX } else { MOST_STEPS };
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
                let column = |result: &DeviceResult| {
                    let bits =
                        result.bits.as_ref().and_then(|bits| bits.value(step.ty).ok())?.lanes[lane];
                    let is_same = step.reference.value(step.ty).ok()?.lanes[lane] == bits;
                    let own = match decimal(step.ty.scalar, bits) {
                        _ if is_same && !result.approximate => "same".into(),
                        own if own == reference && !is_same => step.ty.scalar.hex(bits),
                        own => own,
                    };
                    Some(if result.approximate { format!("~{own}") } else { own })
                };
                let values =
                    [Some(reference.clone())].into_iter().chain(step.results.iter().map(column));
                let mark = if lane == 0 && Some(at) == self.first_difference { ">" } else { "" };
                let name = if lane == 0 { step.spelling.clone() } else { String::new() };
                text.line(row(
                    mark,
                    &name,
                    &values.map(Option::unwrap_or_default).collect::<Vec<_>>(),
                ));
            }
        }
        if self.steps.len() > most {
            text.line(format!(
                "These are {most} of {} steps; --all shows each.",
                count(self.steps.len() as u64)
            ));
        }
        if self.steps.iter().flat_map(|step| &step.results).any(|result| result.approximate) {
            text.line("~ marks an emulated value whose last bits cannot be known.");
        }
    }

    pub fn show(&self, all: bool) -> Text {
        let mut text = Text::default();
        for device in &self.devices {
            text.wrapped(0, &format!("{}; {}", device.headline(), device.versions()));
            device.note.iter().for_each(|note| text.wrapped(2, note));
        }
        text.blank();
        for (param, bits) in self.probe.operands.iter().zip(&self.operands) {
            text.labelled(&format!("{:<15} ", param.name), &shown(bits, param.ty));
        }
        text.blank();
        self.show_steps(all, &mut text);
        text.blank();
        text.line("The whole function, as it is written");
        let labels: Vec<_> = (0..self.devices.len()).map(|at| self.label(at)).collect();
        let width = labels.iter().map(String::len).max().unwrap_or(0).max(13);
        text.labelled(
            &format!("  {:<width$} ", "reference"),
            &shown(&self.reference, self.probe.result),
        );
        for (label, whole) in labels.iter().zip(&self.whole) {
            let value = whole
                .result
                .bits
                .as_ref()
                .map_or("no value".into(), |bits| shown(bits, self.probe.result));
            let verdict = match whole.result.verdict {
                Some(Verdict::Exact) if whole.result.approximate => String::new(),
                verdict => verdict.map_or(String::new(), |verdict| format!("  {verdict}")),
            };
            let value = if whole.result.approximate { format!("~{value}") } else { value };
            text.labelled(&format!("  {label:<width$} "), &format!("{value}{verdict}"));
        }
        text.blank();
        self.conclusions().iter().for_each(|sentence| text.wrapped(0, sentence));
        if self.parts > 1 {
            let parts = self.parts;
            text.wrapped(0, &format!("That is only one of {parts} parts of the results. Trace the others too, as FUNCTION#2 and so on."));
        }
        text
    }
}
