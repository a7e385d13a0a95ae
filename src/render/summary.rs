//! The last screen of a run: what the device does, its faults from the worst, and what to type next.
//!
//! It is at most [`HEIGHT`] lines of 80 columns, and is enough without the rest of the output.

use super::text::{BAD, GOOD, STRONG, Text, WARNING, clipped, listed};
use crate::report::{Fault, Finding, Report};
use crate::vocabulary::Level;
use crate::words::{count, counted, join, shell_word};
use std::path::Path;

/// Of a screen of 40 lines, this leaves one for the prompt and one for a last message.
const HEIGHT: usize = 38;
/// Past this, the first command is left to the details above.
const MOST_COMMAND_LINES: usize = 3;
const LONGEST_SENTENCE: usize = 300;
const LONGEST_NAME: usize = 150;
/// What `--seed` is if it is left out.
const DEFAULT_SEED: u64 = 1;

impl Report {
    /// A fault's sentence, what else shows it, and whether it is known.
    fn show_fault(&self, number: usize, fault: &Fault, text: &mut Text) {
        let finding = fault.plainest();
        let mut line = clipped(&self.sentence(finding), LONGEST_SENTENCE) + ".";
        if finding.held_alone == Some(false) {
            line += " It shows only beside other probes.";
        }
        let others = fault.findings.iter().map(|own| &own.probe);
        let others = listed(others.filter(|probe| **probe != finding.probe), 1);
        if !others.is_empty() {
            line += &format!(" Also in {}.", clipped(&others, 60));
        }
        let (mark, style) = if fault.is_known() { ("known", WARNING) } else { ("NEW", BAD) };
        let label = format!("{number:>2}. {mark:<5} ");
        text.with_word(mark, style, |text| text.labelled(&label, &line));
    }

    fn show_excused(&self, text: &mut Text) {
        let faults = self.faults();
        let excused = faults.iter().filter(|fault| self.is_excused(fault.plainest()));
        let names = join(excused.filter_map(|fault| Some(fault.known?[1])), "; ");
        if !names.is_empty() {
            text.wrapped(
                0,
                &format!("naga's known faults, which fail only `--device none`: {names}."),
            );
        }
    }

    fn show_faults(&self, faults: &[Fault], room: usize, text: &mut Text) {
        let whole_shaders = self.shader_failures.iter().filter(|failure| !failure.flaky).count();
        let mut own = Text::default();
        if whole_shaders > 0 {
            let shaders = counted(whole_shaders as u64, "shader");
            own.styled(BAD, |own| {
                own.wrapped(0, &format!("{shaders} failed only as a whole, as listed above."))
            });
        } else if faults.is_empty() && self.summary.is_empty() {
            own.styled(WARNING, |own| own.line("Nothing was tested."));
        } else if faults.is_empty() && self.undecided().next().is_some() {
            let probes = listed(self.undecided().map(|finding| &finding.probe), 3);
            let line = format!(
                "No result is proved wrong, but some of {probes} could not be judged right."
            );
            own.styled(WARNING, |own| own.wrapped(0, &line));
        } else if faults.is_empty() && self.violations().next().is_some() {
            own.styled(GOOD, |own| {
                own.line("No result of this device's own breaks a rule of the specifications.")
            });
        } else if faults.is_empty() {
            own.styled(GOOD, |own| own.line("No result breaks a rule of the specifications."));
            if self.settings.level == Level::Quick {
                own.line("`--level quick` tries few operands, and can miss a fault.");
            }
        }
        if !faults.is_empty() {
            own.heading(&format!(
                "{}, worst first; {} known from foldcheck's docs/findings.md",
                counted(faults.len() as u64, "fault"),
                faults.iter().filter(|fault| fault.is_known()).count()
            ));
        }
        for (at, fault) in faults.iter().enumerate() {
            let mut one = Text::default();
            self.show_fault(at + 1, fault, &mut one);
            let line_for_rest = usize::from(at + 1 < faults.len());
            if at > 0 && own.height() + one.height() + line_for_rest > room {
                let rest = &faults[at..];
                own.line(format!(
                    "    And {} more ({} new). Scroll up for an example of each, or use --all.",
                    count(rest.len() as u64),
                    rest.iter().filter(|fault| !fault.is_known()).count()
                ));
                break;
            }
            own.append(one);
        }
        text.append(own);
    }

    /// A command that takes the arguments which choose this device and these files again.
    fn on_this_device(&self, command: &str) -> String {
        let arguments = self.settings.for_replay().iter().map(|word| shell_word(word));
        format!("{command} {}", join(arguments, " "))
    }

    fn next_steps(&self, worst: Option<&Finding>, file: Option<&Path>) -> Text {
        let mut text = Text::default();
        let Some(worst) = worst else {
            text.heading("Next, try an expression of your own, folded and at run time:");
            let command = format!("foldcheck eval {} a=inf b=0", shell_word("a * b"));
            text.command(2, &self.on_this_device(&command));
            return text;
        };
        let mut commands = Text::default();
        commands.command(2, &self.replay_finding(worst, &worst.example));
        let look = if commands.height() > MOST_COMMAND_LINES {
            commands = Text::default();
            ""
        } else {
            "look at fault 1, then "
        };
        let id = shell_word(&worst.id);
        if let Some(file) = file {
            text.heading(&format!("Next, {look}write its bug report to repro/bug.md:"));
            let file = shell_word(&file.display().to_string());
            commands.command(2, &format!("foldcheck repro {id} --from {file}{}", self.own_files()));
        } else {
            text.heading(&format!("Next, {look}save it and write its bug report to repro/bug.md:"));
            let settings = &self.settings;
            let mut run =
                format!("foldcheck run {}", shell_word(&format!("^{}/", worst.cell_id())));
            if settings.level != Level::Standard {
                run += &format!(" --level {}", settings.level);
            }
            if settings.seed != DEFAULT_SEED {
                run += &format!(" --seed {}", settings.seed);
            }
            commands.command(2, &self.on_this_device(&format!("{run} -o fault.json")));
            commands
                .command(2, &format!("foldcheck repro {id} --from fault.json{}", self.own_files()));
        }
        text.append(commands);
        text
    }

    /// `repro` reads no probe or model that a report names, so the user must name each again.
    fn own_files(&self) -> String {
        let pairs = self.settings.for_replay().windows(2);
        let own = pairs.filter(|pair| ["--catalogue", "--model"].contains(&&*pair[0]));
        join(own.map(|pair| format!(" {} {}", pair[0], shell_word(&pair[1]))), "")
    }

    /// `file` is where the report lies, if it does.
    pub(super) fn last_screen(&self, faults: &[Fault], file: Option<&Path>) -> Text {
        let mut text = Text::default();
        text.styled(STRONG, |text| {
            text.wrapped(0, &clipped(&self.device.headline(), LONGEST_NAME))
        });
        text.wrapped(
            0,
            &clipped(&format!("{}; {}", self.device.versions(), self.tool), LONGEST_NAME),
        );
        self.show_if_incomplete(&mut text);
        text.wrapped(0, &format!("{}.", self.totals()));
        text.blank();
        self.show_basics(&mut text);
        text.blank();
        self.show_excused(&mut text);
        let next = self.next_steps(faults.first().map(Fault::plainest), file);
        let room = HEIGHT.saturating_sub(text.height() + 1 + next.height());
        self.show_faults(faults, room, &mut text);
        text.blank();
        text.append(next);
        text
    }
}
