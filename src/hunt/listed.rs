//! Recognises the faults of the findings in a hunt's shrunk programs, and in users' functions.

use super::forms::language_of;
use super::pattern::{Likeness, Pattern};
use super::program::Program;
use super::seeds::sketch;
use super::suspect::Suspect;
use super::trial::{Effort, Trial};
use crate::device::{Device, DeviceInfo};
use crate::error::Result;
use crate::eval::Evaluator;
use crate::report::{Finding, Harm, KNOWN_FAULTS, KnownFault, ProbeInfo, Report};
use crate::run::Setup;
use crate::vocabulary::{Blame, Cause};
use itertools::Itertools;

/// A longer function holds so many forms that one of them proves nothing.
const MOST_INSTRUCTIONS: usize = 2000;
/// Each costs a run of the compiler.
const MOST_FINDINGS: usize = 400;

/// Each known fault of this kind, with each of its forms that the program holds.
fn candidates(
    program: &Program,
    setup: Setup,
    (cause, blame): (Cause, Option<Blame>),
    device: &DeviceInfo,
) -> Vec<(&'static KnownFault, Pattern)> {
    let rows = KNOWN_FAULTS.iter().filter(|row| row.may_explain(cause, blame, device));
    let forms = rows.flat_map(|row| {
        row.forms().filter_map(Program::parse).map(move |program| (row, Pattern { program, setup }))
    });
    let held = forms.filter(|(_, form)| form.is_in(program, setup, Likeness::Loose));
    // The form that accounts for the most of it comes first.
    held.sorted_by_key(|(_, form)| std::cmp::Reverse(form.program.complexity())).collect()
}

/// A fault that needs a special value does not explain a wrong result on ordinary ones.
fn is_as_harmful(row: &KnownFault, suspect: &Suspect) -> bool {
    suspect.harm() > Harm::LastBits || row.takes_ordinary_operands()
}

fn by_last_words(finding: &Finding, device: &DeviceInfo) -> Option<&'static KnownFault> {
    let note = finding.example.note.as_deref().filter(|_| finding.cause().is_fault())?;
    KNOWN_FAULTS
        .iter()
        .find(|row| row.may_explain(finding.cause(), finding.blame, device) && row.says(note))
}

/// No step of a shrunk program can be spared. So a form of one step must be all of it, or else the
/// rest is another fault's.
pub fn listed_as(
    shrunk: &Suspect,
    finding: &Finding,
    device: &DeviceInfo,
) -> Option<&'static KnownFault> {
    let Pattern { program, setup } = shrunk.as_compiled();
    if let Some(row) = by_last_words(finding, device) {
        return Some(row);
    }
    let is_enough = |form: &Pattern| form.program.steps.len() > 1 || program.steps.len() == 1;
    let all = candidates(&program, setup, (finding.cause(), finding.blame), device);
    all.into_iter()
        .find(|(row, form)| is_enough(form) && is_as_harmful(row, shrunk))
        .map(|(row, _)| row)
}

/// The known fault whose form a function holds, and fails on the very values that its example passes through.
fn explaining(
    finding: &Finding,
    info: &ProbeInfo,
    device: &mut dyn Device,
) -> Result<Option<&'static KnownFault>> {
    let Some(probe) =
        info.rebuilt().filter(|probe| probe.body.instructions.len() <= MOST_INSTRUCTIONS)
    else {
        return Ok(None);
    };
    let (language, setup) = (language_of(device.info()), (finding.variant, finding.mode));
    let mut all = candidates(
        &sketch(&probe, language),
        setup,
        (finding.cause(), finding.blame),
        device.info(),
    );
    all.retain(|(_, form)| form.program.is_valid(language));
    if all.is_empty() {
        return Ok(None);
    }
    let evaluator = Evaluator::ieee(&probe);
    let scalars = evaluator.function.instructions.iter().map(|instruction| instruction.to());
    let hints = scalars.zip(evaluator.values(&info.case(&finding.example)?)).unique().collect_vec();
    let programs = all.iter().map(|(_, form)| form.program.clone()).collect_vec();
    let tried = Trial { language, setup, effort: Effort::Hinted, hints: &hints, control: None }
        .run(&programs, device)?;
    Ok(all
        .into_iter()
        .zip(tried)
        .find(|((row, _), tried)| {
            tried.suspect.as_ref().is_some_and(|suspect| is_as_harmful(row, suspect))
        })
        .map(|((row, _), _)| row))
}

/// Marks the violations of a `check` that a known fault explains.
pub fn mark_listed(report: &mut Report, device: &mut dyn Device) -> Result<()> {
    let Report { findings, probes, check, .. } = report;
    let shown: std::collections::HashSet<_> =
        check.functions.iter().flat_map(|function| &function.finding).collect();
    for finding in findings
        .iter_mut()
        .filter(|finding| finding.violations > 0 && shown.contains(&finding.id))
        .take(MOST_FINDINGS)
    {
        if let Some(info) = probes.get(&finding.probe_id())
            && !crate::worker::interrupted()
        {
            let said = by_last_words(finding, device.info());
            let row = if said.is_some() { said } else { explaining(finding, info, device)? };
            finding.listed = row.map(|row| row.name.into());
        }
    }
    Ok(())
}
