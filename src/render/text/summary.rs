//! This module writes the last screen of a run: what the device does, its faults, and what next.
//!
//! It is at most [`HEIGHT`] lines of 80 columns, and is enough without the rest of the output.

use super::basics::show_basics;
use super::blocks::{show_if_incomplete, versions};
use super::layout::{BAD, GOOD, Text, WARNING};
use crate::render::wording::{clipped, listed, sentence_of};
use crate::report::{Finding, Report, ReportedFault};
use crate::vocabulary::Level;
use crate::words::{count, counted, join, shell_word, shell_words};
use std::path::Path;

/// Of a screen of 40 lines, this leaves one for the prompt and one for a last message.
const HEIGHT: usize = 38;
/// Past this, the first command is left to the details above.
const MOST_COMMAND_LINES: usize = 3;
const LONGEST_SENTENCE: usize = 300;
const LONGEST_NAME: usize = 150;
/// What `--seed` is if it is left out.
const DEFAULT_SEED: u64 = 1;

/// A fault's sentence, what else shows it, and whether it is known.
fn show_fault(report: &Report, number: usize, fault: &ReportedFault, text: &mut Text) {
    let finding = fault.plainest();
    let mut line = clipped(&sentence_of(report, finding), LONGEST_SENTENCE) + ".";
    if finding.held_alone == Some(false) {
        line += " It shows only beside other probes.";
    }
    let others = fault.findings.iter().map(|other| &other.probe);
    let others = listed(others.filter(|probe| **probe != finding.probe), 1);
    if !others.is_empty() {
        line += &format!(" Also in {}.", clipped(&others, 60));
    }
    let (mark, style) = if fault.is_known() { ("known", WARNING) } else { ("NEW", BAD) };
    let label = format!("{number:>2}. {mark:<5} ");
    text.with_word(mark, style, |text| text.labelled(&label, &line));
}

/// The faults, in no more than `room` lines if more than one fits.
fn fault_list(report: &Report, faults: &[ReportedFault], room: usize) -> Text {
    let whole_shaders = report.lasting_failures().count();
    let mut text = Text::default();
    if whole_shaders > 0 {
        let shaders = counted(whole_shaders as u64, "shader");
        let line = format!("{shaders} failed only as a whole, as listed above.");
        text.styled(BAD, |text| text.paragraph(line));
    } else if faults.is_empty() && report.summary.is_empty() {
        text.styled(WARNING, |text| text.line("Nothing was tested."));
    } else if faults.is_empty() && report.undecided().next().is_some() {
        let probes = listed(report.undecided().map(|finding| &finding.probe), 3);
        let line =
            format!("No result is proved wrong, but some of {probes} could not be judged right.");
        text.styled(WARNING, |text| text.paragraph(line));
    } else if faults.is_empty() && report.violations().next().is_some() {
        text.styled(GOOD, |text| {
            text.line("No result of this device's own breaks a rule of the specifications.")
        });
    } else if faults.is_empty() {
        text.styled(GOOD, |text| text.line("No result breaks a rule of the specifications."));
        if report.settings.level == Level::Quick {
            text.line("`--level quick` tries few operands, and can miss a fault.");
        }
    }
    if !faults.is_empty() {
        text.heading(&format!(
            "The violations come from {}, worst first; {} known to foldcheck",
            counted(faults.len() as u64, "fault"),
            faults.iter().filter(|fault| fault.is_known()).count()
        ));
    }
    for (at, fault) in faults.iter().enumerate() {
        let mut one = Text::default();
        show_fault(report, at + 1, fault, &mut one);
        let line_for_rest = usize::from(at + 1 < faults.len());
        if at > 0 && text.height() + one.height() + line_for_rest > room {
            let rest = &faults[at..];
            text.line(format!(
                "    And {} more ({} new). Scroll up for an example of each, or use --all.",
                count(rest.len() as u64),
                rest.iter().filter(|fault| !fault.is_known()).count()
            ));
            break;
        }
        text.append(one);
    }
    text
}

/// A command that takes the arguments which choose this device and these files again.
fn on_this_device(report: &Report, command: &str) -> String {
    format!("{command} {}", shell_words(report.settings.for_replay()))
}

fn next_steps(report: &Report, worst: Option<&Finding>, file: Option<&Path>) -> Text {
    let mut text = Text::default();
    let Some(worst) = worst else {
        text.heading("Next, try an expression of your own, folded and at run time:");
        let command = format!("foldcheck eval {} a=inf b=0", shell_word("a * b"));
        text.command(2, &on_this_device(report, &command));
        return text;
    };
    let mut commands = Text::default();
    commands.command(2, &report.replay_finding(worst, &worst.example));
    let look = if commands.height() > MOST_COMMAND_LINES {
        commands = Text::default();
        ""
    } else {
        "look at fault 1, then "
    };
    let id = shell_word(&worst.id);
    let file = if let Some(file) = file {
        text.heading(&format!("Next, {look}write its bug report to repro/bug.md:"));
        shell_word(&file.display().to_string())
    } else {
        text.heading(&format!("Next, {look}save it and write its bug report to repro/bug.md:"));
        let settings = &report.settings;
        let mut run = format!("foldcheck run {}", shell_word(&format!("^{}/", worst.cell_id())));
        if settings.level != Level::Standard {
            run += &format!(" --level {}", settings.level);
        }
        if settings.seed != DEFAULT_SEED {
            run += &format!(" --seed {}", settings.seed);
        }
        commands.command(2, &on_this_device(report, &format!("{run} -o fault.json")));
        "fault.json".into()
    };
    commands.command(2, &format!("foldcheck repro {id} --from {file}{}", users_files(report)));
    text.append(commands);
    text
}

/// `repro` reads no probe or model that a report names, so the user must name each again.
fn users_files(report: &Report) -> String {
    let pairs = report.settings.for_replay().windows(2);
    let files = pairs.filter(|pair| ["--catalogue", "--model"].contains(&&*pair[0]));
    join(files.map(|pair| format!(" {} {}", pair[0], shell_word(&pair[1]))), "")
}

/// `file` is where the report lies, if it does.
pub fn last_screen(
    report: &Report,
    faults: &[ReportedFault],
    excused: &[ReportedFault],
    file: Option<&Path>,
) -> Text {
    let mut text = Text::default();
    text.heading(&clipped(&report.device.headline(), LONGEST_NAME));
    text.paragraph(clipped(&versions(&report.device, &report.tool), LONGEST_NAME));
    show_if_incomplete(report, &mut text);
    let meaning = " A violation breaks a specification. To fold is to compute while compiling.";
    text.paragraph(format!("{}.{meaning}", report.totals()));
    text.blank();
    show_basics(report, &mut text);
    text.blank();
    let names = join(excused.iter().filter_map(|fault| Some(fault.known?.name)), "; ");
    if !names.is_empty() {
        text.paragraph(format!(
            "Not this device's doing, but naga's known faults, since it compiles the WGSL: {names}."
        ));
    }
    let next = next_steps(report, faults.first().map(ReportedFault::plainest), file);
    let room = HEIGHT.saturating_sub(text.height() + 1 + next.height());
    text.append(fault_list(report, faults, room));
    text.blank();
    text.append(next);
    text
}
