//! This module shows a line for each function of a user's files, and what changed in each.

use super::layout::{Text, limit};
use super::trace::labels;
use crate::device::{DeviceInfo, Executor};
use crate::probe::source_of_fold;
use crate::render::wording::{grouped, listed, shown};
use crate::report::{Finding, FunctionChange, FunctionResult, FunctionStatus, Report};
use crate::words::{count, counted, join};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::zip;

/// Past this many lines, machine code is shown only with `--all`.
const LONGEST_CODE: usize = 40;
const MOST_CAUSES: usize = 8;

fn label(file: &str, name: &str) -> String {
    if name.is_empty() { file.into() } else { format!("{file}:{name}") }
}

fn show_code(code: &str, mark: &str, all: bool, text: &mut Text) {
    let lines = code.lines().count();
    let most = limit(all, LONGEST_CODE);
    code.lines().take(most).for_each(|line| text.line(format!("  {mark} {line}")));
    if lines > most {
        text.line(format!("    ... --all shows its {lines} lines"));
    }
}

/// How many of a function's results could have failed, and why the others prove nothing.
fn coverage(function: &FunctionResult) -> String {
    let others = [
        (function.poison, "poison or undefined"),
        (function.unbounded, "with no bound"),
        (function.undecided, "undecided"),
    ];
    let total = function.results + others.iter().map(|(results, _)| results).sum::<u64>();
    if total == function.results {
        return format!("{} tested", counted(total, "result"));
    }
    let others = others.iter().filter(|(results, _)| *results > 0);
    let others = join(others.map(|(results, what)| format!("{} {what}", count(*results))), ", ");
    let percent = 100 * function.results / total;
    let total = counted(total, "result");
    format!("{} of {total} tested ({percent}%); {others}", count(function.results))
}

fn show_details(report: &Report, function: &FunctionResult, text: &mut Text) {
    // The shortest id is that of the first part.
    let first = function
        .probes
        .iter()
        .min_by_key(|id| id.as_str().len())
        .and_then(|id| report.probes.get(id));
    first.iter().flat_map(|probe| &probe.note).for_each(|note| text.detail(note));
    if function.probes.len() > 1 && first.is_some_and(|probe| probe.note.is_some()) {
        text.detail(format!(
            "Its other results make {}.",
            counted(function.probes.len() as u64 - 1, "more part")
        ));
    }
    if let Some((cases, source)) = function.refining_cases.zip(source_of_fold(&function.name)) {
        text.detail(format!("it refines {source} on all of {}", counted(cases, "case")));
    }
    if !function.unreached.is_empty() {
        let lines =
            function.unreached.iter().filter(|&&line| line > 0).sorted().dedup().collect_vec();
        let place = if lines.is_empty() {
            String::new()
        } else {
            format!(", on line {}", listed(lines.iter().map(ToString::to_string), 6))
        };
        text.detail(format!(
            "no case gets to {}{place}",
            counted(function.unreached.len() as u64, "float operation")
        ));
    }
    let by_cause = grouped(function.dropped.iter().map(|(variant, why)| (why, variant)));
    for (why, variants) in by_cause.into_iter().sorted() {
        text.detail(format!("not judged in {}: {why}", join(variants, ", ")));
    }
}

fn finding_of<'a>(report: &'a Report, function: &FunctionResult) -> Option<&'a Finding> {
    let id = function.finding.as_ref()?;
    report
        .findings
        .binary_search_by(|finding| finding.id.cmp(id))
        .ok()
        .map(|at| &report.findings[at])
}

fn show_violation(report: &Report, function: &FunctionResult, all: bool, text: &mut Text) {
    if let Some(finding) = finding_of(report, function) {
        let mut block = Text::default();
        report.show_finding(finding, &mut block);
        text.0 += block.0.trim_start();
    }
    function.code.iter().for_each(|code| show_code(code, " ", all, text));
    text.blank();
}

pub fn show_functions(report: &Report, all: bool, text: &mut Text) {
    let mut causes = BTreeMap::<_, u64>::new();
    text.blank();
    for function in &report.check.functions {
        let name = label(&function.file, &function.name);
        let why = function.why.as_deref().unwrap_or_default();
        match function.status {
            FunctionStatus::Passed => {
                text.line(format!("passed     {name}: {}", coverage(function)));
                show_details(report, function, text);
            }
            FunctionStatus::Undecided => {
                text.line(format!("undecided  {name}: {why}"));
                text.detail(coverage(function));
                show_details(report, function, text);
                if function.finding.is_some() {
                    show_violation(report, function, all, text);
                }
            }
            FunctionStatus::Skipped => {
                text.line(format!("skipped    {name}: {why}"));
                if function.refining_cases.is_some() {
                    show_details(report, function, text);
                }
                *causes.entry(why).or_default() += 1;
            }
            FunctionStatus::Violation => {
                let known =
                    finding_of(report, function).and_then(|finding| report.known_as(finding));
                text.line(format!(
                    "VIOLATION  {name}{}",
                    known.map_or(String::new(), |known| format!(" (known: {})", known.name))
                ));
                show_details(report, function, text);
                show_violation(report, function, all, text);
            }
        }
    }
    let statuses = report.check.functions.iter().counts_by(|function| function.status);
    let with = |status| count(statuses.get(&status).map_or(0, |&functions| functions as u64));
    let undecided = match statuses.contains_key(&FunctionStatus::Undecided) {
        true => format!("{} undecided, ", with(FunctionStatus::Undecided)),
        false => String::new(),
    };
    let causes = causes.into_iter().sorted_by_key(|&(_, functions)| Reverse(functions));
    let causes = causes.filter(|&(_, functions)| functions > 1);
    if causes.clone().next().is_some() {
        text.blank();
        text.line("The commonest causes of a skip");
        for (why, functions) in causes.take(MOST_CAUSES) {
            text.labelled(&format!("{:>8}  ", count(functions)), why);
        }
    }
    text.blank();
    text.paragraph(format!(
        "{}{}: {} passed, {} with a violation, {undecided}{} skipped.",
        counted(report.check.functions.len() as u64, "function"),
        if report.device.emulated { ", emulated" } else { "" },
        with(FunctionStatus::Passed),
        with(FunctionStatus::Violation),
        with(FunctionStatus::Skipped)
    ));
    if report.device.executor() == Executor::ConstantReader {
        text.line(
            "Only what the compiler folds was checked. Leave out --no-emulate to execute the rest.",
        );
    }
}

/// After `check` on two devices, where they differ most.
pub fn show_widest_gaps(report: &Report, second: &DeviceInfo, text: &mut Text) {
    text.blank();
    text.line("Where the two devices differ most");
    for gap in &report.check.gaps {
        let name = label(&gap.file, &gap.name);
        let cases = counted(gap.compared, "case");
        let (Some(widest), Some(info)) = (&gap.widest, report.probes.get(&gap.probe)) else {
            text.paragraph(format!("{name}: they agree on all {cases}."));
            continue;
        };
        let among = if widest.is_ordinary {
            ". Among ordinary values, they differ most here"
        } else {
            ", all with extreme values. They differ most here"
        };
        text.paragraph(format!(
            "{name}: they differ on {} of {cases}{among}.",
            count(gap.differing)
        ));
        let mut rows = info.named_operands(&widest.operands);
        rows.push(("reference".into(), shown(&widest.reference, info.result)));
        let results = widest.results.iter().map(|bits| shown(bits, info.result));
        rows.extend(zip(labels([&report.device, second]), results));
        let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        rows.iter().for_each(|(name, value)| text.row(width + 1, name, value));
        text.command(2, &widest.trace);
    }
}

pub fn show_function_change(change: &FunctionChange, all: bool, text: &mut Text) {
    let [old, new] = change.status;
    let status =
        if old == new { format!("{new}, as before") } else { format!("{old}, and now {new}") };
    let code = if change.code.is_some() { "; its code changed" } else { "" };
    text.line(format!("{}: {status}{code}", label(&change.file, &change.name)));
    for result in change.results.iter().take(limit(all, 1)) {
        let operands =
            join(result.operands.iter().map(|(name, bits)| format!("{name}={bits}")), " ");
        let [old, new] = &result.bits;
        text.detail(format!(
            "In {}, {operands} gave {old} and now gives {new}; the reference is {}.",
            result.cell.variant, result.reference
        ));
    }
    if all && let Some([old, new]) = &change.code {
        show_code(old, "-", all, text);
        show_code(new, "+", all, text);
    }
}
