//! A finding as a bug report, in Markdown.

use super::tables::plain_markdown;
use crate::device::DeviceInfo;
use crate::judge::Judgement;
use crate::report::{Example, Finding, ProbeInfo, Report, Tool};
use crate::words::join;

pub struct BugReport<'a> {
    pub report: &'a Report,
    pub finding: &'a Finding,
    pub probe: &'a ProbeInfo,
    /// The device that was asked again, its answer to the shrunk case, and the ruling on that.
    pub device: &'a DeviceInfo,
    pub example: Example,
    pub judgement: Judgement,
    /// Whether the finding showed in a shader of its own.
    pub confirmed: bool,
    /// The names of the files beside it.
    pub attached: Vec<String>,
}

impl BugReport<'_> {
    pub fn markdown(self) -> String {
        let Self {
            report,
            finding,
            probe: info,
            device: about,
            example,
            judgement,
            confirmed,
            attached: written,
        } = self;
        let mut facts = vec![
            ("Device", about.headline()),
            ("Driver", about.versions()),
            ("Tools", Tool::this().to_string()),
            (
                "Probe",
                format!(
                    "{} at {}, variant {}, mode {}",
                    info.origin.argument(),
                    info.ty,
                    finding.variant,
                    finding.mode
                ),
            ),
            (
                "Outcome",
                join(
                    [judgement.outcome.to_string()]
                        .into_iter()
                        .chain(judgement.verdict.map(|verdict| verdict.to_string())),
                    ", ",
                ),
            ),
            (
                "Alone",
                if confirmed {
                    "It shows in a shader that holds nothing else."
                } else {
                    "It did NOT show in a shader that holds nothing else."
                }
                .into(),
            ),
        ];
        facts.extend(about.note.clone().map(|note| ("Note", note)));
        facts.extend((report.device != *about).then(|| {
            ("First seen on", format!("{}, {}", report.device.name, report.device.versions()))
        }));
        facts.extend(
            judgement.rule.map(|rule| ("Rule", format!("{} ({})", rule.text(), rule.section()))),
        );
        facts.extend(
            finding.blame.filter(|_| confirmed).map(|blame| ("Points to", blame.phrase().into())),
        );
        let row = |label: &str, value: &str| {
            format!("| {} | {} |\n", plain_markdown(label), plain_markdown(value))
        };
        format!(
            "# {}\n\n\
         | | |\n\
         |---|---|\n\
         {}\n\
         ## Bits\n\n\
         | | bits (value, class) |\n\
         |---|---|\n\
         {}\n\
         ## Replay\n\n    \
         {}\n\n\
         Attached: {}.\n",
            plain_markdown(&finding.id),
            join(facts.iter().map(|(label, value)| row(label, value)), ""),
            join(info.lines(&example).iter().map(|(label, value)| row(label, value)), ""),
            report.replay_finding(finding, &example),
            written.join(", ")
        )
    }
}
