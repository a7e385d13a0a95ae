//! Writes the parts of a bug report that let a reader check it: the walk through the code, the first
//! bad pass, and what other compilers give.

use crate::device::{Bisection, Explanation, Walkthrough};
use crate::float::{Lanes, Type, Value, describe};
use crate::judge::Judgement;
use crate::render::wording::{fenced, no_value, plain_markdown};
use crate::vocabulary::{CaseResult, Outcome, Rule, Verdict};

/// What something else gives for the same case.
pub struct Opinion {
    place: String,
    bits: Option<Lanes>,
    outcome: Outcome,
    verdict: &'static str,
}

impl Opinion {
    /// `None` if it has code that cannot be judged.
    pub fn new(place: String, actual: &CaseResult, judgement: &Judgement) -> Option<Self> {
        let verdict = match judgement.verdict {
            None if judgement.outcome == Outcome::Unsupported => "cannot compile it",
            Some(Verdict::Violation) => "wrong",
            _ if judgement.rule == Some(Rule::NowhereNear) => "wrong",
            None | Some(Verdict::Undecided) => return None,
            _ => actual.bits().map(|_| "right")?,
        };
        Some(Self { place, bits: actual.bits(), outcome: judgement.outcome, verdict })
    }

    fn gives(&self, ty: Type) -> String {
        self.bits.map_or_else(|| no_value(self.outcome), |lanes| describe(&Value { ty, lanes }))
    }
}

pub fn walk(walk: &Walkthrough) -> String {
    let width = walk.steps.iter().map(|(statement, _)| statement.len()).max().unwrap_or(0).min(52);
    let mut lines = vec![];
    if !walk.on_entry.is_empty() {
        lines.push(format!("; on entry: {}", walk.on_entry.join(", ")));
    }
    for (statement, effect) in &walk.steps {
        lines.push(if effect.is_empty() {
            statement.clone()
        } else {
            format!("{statement:width$}  ; {effect}")
        });
    }
    lines.extend(walk.is_cut.then(|| "; and so on".into()));
    format!(
        "These instructions run, and leave these values in the first lane:\n\n{}",
        fenced("", &lines.join("\n"))
    )
}

/// `without` is the result without the pass that was found.
pub fn first_bad_pass(
    explanation: &Explanation,
    without: Option<&Opinion>,
    ty: Type,
) -> Option<String> {
    if let Some(pass) = &explanation.crashed_in {
        return Some(format!("It crashes in the pass \"{}\".", plain_markdown(pass)));
    }
    Some(match explanation.bisection.as_ref()? {
        Bisection { tool, pass: None } => format!(
            "The result is the same with `{tool} -opt-bisect-limit=0`. So it comes of a pass that always runs, such as \
             legalization, a combiner or instruction selection."
        ),
        Bisection { tool, pass: Some((number, name, _)) } => {
            let before = without.map_or("no result that can be judged".into(), |opinion| {
                format!("{}, which is {}", opinion.gives(ty), opinion.verdict)
            });
            format!(
                "\"{}\" brings this result about. It is pass {number} of `{tool}`, and `-opt-bisect-limit={}` gives {before}.",
                plain_markdown(name),
                number - 1
            )
        }
    })
}

pub fn opinions(all: &[Opinion], ty: Type) -> String {
    let row = |opinion: &Opinion| {
        format!(
            "| {} | {} | {} |\n",
            plain_markdown(&opinion.place),
            plain_markdown(&opinion.gives(ty)),
            opinion.verdict
        )
    };
    format!(
        "The same source and operands, with AMD's code emulated:\n\n| | Gives | |\n|---|---|---|\n{}\n",
        all.iter().map(row).collect::<String>()
    )
}

pub fn stages(explanation: &Explanation) -> String {
    let stage = |(heading, text): &(String, String)| {
        format!("<details><summary>{heading}</summary>\n\n{}</details>\n\n", fenced("", text))
    };
    explanation.stages.iter().map(stage).collect()
}
