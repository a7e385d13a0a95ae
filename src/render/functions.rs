//! A line for each function of a user's files, and what changed in them.

use super::example::shown;
use super::text::Text;
use super::trace::labels;
use crate::report::{FunctionChange, FunctionResult, FunctionStatus, Report};
use crate::words::{count, counted, join};
use std::collections::BTreeMap;

/// Past this many lines, machine code is shown only with `--all`.
const LONGEST_CODE: usize = 40;
const MOST_CAUSES: usize = 8;

fn label(file: &str, name: &str) -> String {
    if name.is_empty() { file.into() } else { format!("{file}:{name}") }
}

fn show_code(code: &str, mark: &str, all: bool, text: &mut Text) {
    let lines = code.lines().count();
    let most = if all { usize::MAX } else { LONGEST_CODE };
    code.lines().take(most).for_each(|line| text.line(format!("  {mark} {line}")));
    if lines > most {
        text.line(format!("    ... --all shows its {lines} lines"));
    }
}

impl FunctionResult {
    /// How many of its results could have failed, and why the others prove nothing.
    fn coverage(&self) -> String {
        let others = [
            (self.poison, "poison or undefined"),
            (self.unbounded, "with no bound"),
            (self.undecided, "undecided"),
        ];
        let total = self.results + others.iter().map(|(results, _)| results).sum::<u64>();
        if total == self.results {
            return format!("{} tested", counted(total, "result"));
        }
        let others = others.iter().filter(|(results, _)| *results > 0);
        let others =
            join(others.map(|(results, what)| format!("{} {what}", count(*results))), ", ");
        let percent = 100 * self.results / total;
        format!(
            "{} of {} tested ({percent}%); {others}",
            count(self.results),
            counted(total, "result")
        )
    }

    fn show_dropped(&self, text: &mut Text) {
        let mut by_cause = BTreeMap::<_, Vec<_>>::new();
        self.dropped
            .iter()
            .for_each(|(variant, why)| by_cause.entry(why).or_default().push(variant));
        for (why, variants) in by_cause {
            text.wrapped(2, &format!("not judged in {}: {why}", join(variants, ", ")));
        }
    }
}

impl Report {
    fn show_violation(&self, function: &FunctionResult, all: bool, text: &mut Text) {
        let at = function
            .finding
            .as_ref()
            .and_then(|id| self.findings.binary_search_by(|own| own.id.cmp(id)).ok());
        let mut own = Text::default();
        at.iter().for_each(|&at| self.show_finding(&self.findings[at], &mut own));
        text.0 += own.0.trim_start();
        function.code.iter().for_each(|code| show_code(code, " ", all, text));
        text.blank();
    }

    pub(super) fn show_functions(&self, all: bool, text: &mut Text) {
        let mut causes = BTreeMap::<_, u64>::new();
        text.blank();
        for function in &self.functions {
            let name = label(&function.file, &function.name);
            let why = function.why.as_deref().unwrap_or_default();
            match function.status {
                FunctionStatus::Passed => {
                    text.line(format!("passed     {name}: {}", function.coverage()));
                    function.show_dropped(text);
                }
                FunctionStatus::Undecided => {
                    text.line(format!("undecided  {name}: {why}"));
                    text.wrapped(2, &function.coverage());
                    function.show_dropped(text);
                    if function.finding.is_some() {
                        self.show_violation(function, all, text);
                    }
                }
                FunctionStatus::Skipped => {
                    text.line(format!("skipped    {name}: {why}"));
                    *causes.entry(why).or_default() += 1;
                }
                FunctionStatus::Violation => {
                    text.line(format!("VIOLATION  {name}"));
                    function.show_dropped(text);
                    self.show_violation(function, all, text);
                }
            }
        }
        let with = |status| {
            count(self.functions.iter().filter(|function| function.status == status).count() as u64)
        };
        let undecided = match with(FunctionStatus::Undecided) {
            none if none == "0" => String::new(),
            functions => format!("{functions} undecided, "),
        };
        let mut causes: Vec<_> = causes.into_iter().collect();
        causes.sort_by_key(|&(_, functions)| std::cmp::Reverse(functions));
        if causes.len() > 1 {
            text.blank();
            text.line("The commonest causes of a skip");
            causes.iter().take(MOST_CAUSES).for_each(|(why, functions)| {
                text.labelled(&format!("{:>8}  ", count(*functions)), why)
            });
        }
        text.blank();
        text.wrapped(
            0,
            &format!(
                "{}{}: {} passed, {} with a violation, {undecided}{} skipped.",
                counted(self.functions.len() as u64, "function"),
                if self.device.emulated { ", emulated" } else { "" },
                with(FunctionStatus::Passed),
                with(FunctionStatus::Violation),
                with(FunctionStatus::Skipped)
            ),
        );
        if self.device.executor() == crate::device::Executor::ConstantReader {
            text.line(
                "Only what the compiler folds was checked. Leave out --no-emulate to execute the rest.",
            );
        }
    }
}

impl Report {
    /// After `check` on two devices, the second one's results and where the two differ most.
    pub(crate) fn show_second_device(&self, all: bool, text: &mut Text) {
        let Some(second) = &self.second else { return };
        text.blank();
        text.append(second.show(all));
        text.blank();
        text.line("Where the two devices differ most");
        for gap in &self.gaps {
            let name = label(&gap.file, &gap.name);
            let (Some(widest), Some(info)) = (&gap.widest, self.probes.get(&gap.probe)) else {
                text.wrapped(
                    0,
                    &format!("{name}: they agree on all {}.", counted(gap.compared, "case")),
                );
                continue;
            };
            let among = if widest.is_ordinary {
                ". Among ordinary values, they differ most here"
            } else {
                ", all with extreme values. They differ most here"
            };
            text.wrapped(
                0,
                &format!(
                    "{name}: they differ on {} of {}{among}.",
                    count(gap.differing),
                    counted(gap.compared, "case")
                ),
            );
            let operands = info
                .operands
                .iter()
                .zip(&widest.operands)
                .map(|(param, bits)| (&*param.name, shown(bits, param.ty)));
            let [first, other] = labels([&self.device, &second.device]);
            let names = ["reference", &first, &other];
            let results = [&widest.reference, &widest.results[0], &widest.results[1]]
                .map(|bits| shown(bits, info.result));
            let rows: Vec<_> = operands.chain(names.into_iter().zip(results)).collect();
            let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
            for (name, value) in rows {
                text.labelled(&format!("  {name:<width$}  "), &value);
            }
            text.command(2, &widest.trace);
        }
    }
}

impl FunctionChange {
    pub(super) fn show(&self, all: bool, text: &mut Text) {
        let [old, new] = self.status;
        let status =
            if old == new { format!("{new}, as before") } else { format!("{old}, and now {new}") };
        let code = if self.code.is_some() { "; its code changed" } else { "" };
        text.line(format!("{}: {status}{code}", label(&self.file, &self.name)));
        for change in self.results.iter().take(if all { usize::MAX } else { 1 }) {
            let operands =
                join(change.operands.iter().map(|(name, bits)| format!("{name}={bits}")), " ");
            let [old, new] = &change.bits;
            text.wrapped(
                2,
                &format!(
                    "In {}, {operands} gave {old} and now gives {new}; the reference is {}.",
                    change.cell.variant, change.reference
                ),
            );
        }
        if all && let Some([old, new]) = &self.code {
            show_code(old, "-", all, text);
            show_code(new, "+", all, text);
        }
    }
}
