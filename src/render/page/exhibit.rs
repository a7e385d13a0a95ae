//! An [`Exhibit`] is one example, labelled and ready for the page to draw bit by bit.
//!
//! Each label says what its value really is: only a model's result is called the reference, and
//! an emulated or predicted result is called so.

use super::glossary::explanation;
use crate::device::DeviceInfo;
use crate::float::{Hex, Type, Value};
use crate::render::wording::{emulated, shown};
use crate::report::{Behaviour, Example, Finding, ProbeInfo, Profile, Report};
use crate::vocabulary::{Cause, CellId, Outcome, Verdict};
use crate::words::shell_words;
use serde::Serialize;
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
enum LineRole {
    Operand,
    /// What the results are compared with.
    Basis,
    Result,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct ExhibitLine {
    label: String,
    role: LineRole,
    #[serde(rename = "type")]
    ty: String,
    /// Empty where a damaged file has no bits to draw.
    lanes: Vec<String>,
    words: String,
}

impl ExhibitLine {
    fn new(label: &str, role: LineRole, ty: Type, hex: &Hex) -> Self {
        let lanes = |value: Value| value.bits().iter().map(|&bits| ty.scalar.hex(bits)).collect();
        let lanes = hex.value(ty).map_or(vec![], lanes);
        Self { label: label.into(), role, ty: ty.to_string(), lanes, words: shown(hex, ty) }
    }
}

/// The part of an exhibit that many devices have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct ExhibitCase {
    id: String,
    lines: Vec<ExhibitLine>,
    notes: Vec<String>,
    command: String,
}

#[derive(Clone, Debug)]
pub struct Exhibit {
    case: ExhibitCase,
    /// The end of the command, which chooses the device.
    device_arguments: String,
}

impl Exhibit {
    fn new(
        id: &CellId,
        info: &ProbeInfo,
        example: &Example,
        device: &DeviceInfo,
        basis_label: &str,
        device_arguments: &[String],
    ) -> Self {
        let operands = info.operands.iter().zip(&example.operands);
        let mut lines: Vec<_> = operands
            .map(|(param, bits)| ExhibitLine::new(&param.name, LineRole::Operand, param.ty, bits))
            .collect();
        lines.push(ExhibitLine::new(basis_label, LineRole::Basis, info.result, &example.reference));
        let mark = emulated(device);
        if let Some(bits) = &example.runtime {
            let mark = if device.executes() { mark } else { " (predicted)" };
            lines.push(ExhibitLine::new(
                &format!("at run time{mark}"),
                LineRole::Result,
                info.result,
                bits,
            ));
        }
        if let Some(bits) = &example.bits {
            let label = if id.variant.all_constant() { "folded result" } else { "result" };
            lines.push(ExhibitLine::new(
                &format!("{label}{mark}"),
                LineRole::Result,
                info.result,
                bits,
            ));
        }

        let mut notes = vec![];
        if example.approximate {
            notes.push("The emulator cannot know the last bits of this result.".into());
        }
        notes.extend(example.permitted.iter().map(|set| format!("Permitted: {set}.")));
        notes.extend(example.note.clone());
        let command = info.replay(id.variant, id.mode, example, &[]);
        Self {
            case: ExhibitCase { id: id.to_string(), lines, notes, command },
            device_arguments: shell_words(device_arguments),
        }
    }

    /// An example from a run or a sweep.
    pub fn of_report(report: &Report, id: &CellId, example: &Example) -> Option<Self> {
        let info = report.probes.get(&id.probe())?;
        let label = format!("reference ({})", report.settings.model);
        Some(Self::new(id, info, example, &report.device, &label, report.settings.for_replay()))
    }

    /// An example from a profile, which stores what a rival setting would give and no reference.
    pub fn of_profile(profile: &Profile, behaviour: &Behaviour, example: &Example) -> Option<Self> {
        let info = profile.probes.get(&behaviour.id)?;
        let id = behaviour.cell();
        let label = "another behaviour would give";
        Some(Self::new(&id, info, example, &profile.device, label, &profile.device_arguments))
    }

    pub fn of_finding(report: &Report, finding: &Finding) -> Option<Self> {
        let mut exhibit = Self::of_report(report, &finding.cell_id(), &finding.example)?;
        let case = &mut exhibit.case;
        match finding.cause() {
            // The fault is not in the value, so a reference would only mislead.
            Cause::NotRefused | Cause::InvalidSpirv => {
                case.lines.retain(|line| line.role != LineRole::Basis)
            }
            Cause::Rewrite => {
                case.command += " --isa";
                // Where nothing executes, the value is worked out from the other expression.
                if !report.device.executes()
                    && let Some(line) = case.lines.last_mut()
                    && line.role == LineRole::Result
                {
                    line.label = "after the rewrite (predicted)".into();
                }
            }
            _ => {}
        }
        if let Some(verdict) = finding.verdict {
            let ruling =
                finding.rule.map_or(verdict.to_string(), |rule| rule.cited(verdict, false));
            case.notes.push(format!("Verdict: {ruling}."));
            if finding.held_alone == Some(false) {
                let note = "It went away in a shader of its own, so the command may not show it.";
                case.notes.push(note.into());
            }
        }
        exhibit.explain(finding.cause());
        Some(exhibit)
    }

    /// An example of a tally by operand class, which has a verdict but names no cause.
    pub fn of_tally(
        report: &Report,
        id: &CellId,
        example: &Example,
        verdict: Verdict,
    ) -> Option<Self> {
        let mut exhibit = Self::of_report(report, id, example)?;
        exhibit.case.notes.push(format!("Verdict: {verdict}."));
        // Such a tally counts only values and outputs that were never written.
        if example.bits.is_none() {
            exhibit.explain(Cause::Outcome(Outcome::NotWritten));
        }
        Some(exhibit)
    }

    fn explain(&mut self, cause: Cause) {
        if let Some(text) = explanation(cause) {
            self.case.notes.insert(0, text.into());
        }
    }
}

/// The places of an exhibit's case and of its device arguments in [`Exhibits`].
#[derive(Serialize)]
pub struct ExhibitId(usize, usize);

/// Every exhibit of a page. Devices mostly agree, so each distinct part is kept only once.
#[derive(Default, Serialize)]
pub struct Exhibits {
    cases: Vec<ExhibitCase>,
    arguments: Vec<String>,
    #[serde(skip)]
    places: HashMap<ExhibitCase, usize>,
}

impl Exhibits {
    pub fn add(&mut self, exhibit: Option<Exhibit>) -> Option<ExhibitId> {
        let Exhibit { case, device_arguments } = exhibit?;
        let case_at = *self.places.entry(case).or_insert_with_key(|case| {
            self.cases.push(case.clone());
            self.cases.len() - 1
        });
        let known = self.arguments.iter().position(|known| *known == device_arguments);
        let arguments_at = known.unwrap_or_else(|| {
            self.arguments.push(device_arguments);
            self.arguments.len() - 1
        });
        Some(ExhibitId(case_at, arguments_at))
    }
}
