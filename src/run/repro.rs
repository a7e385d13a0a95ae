//! From a finding to a folder that can be attached to a bug report.

use super::examine::{Examined, Examiner};
use super::experiment::{ControlRuns, examine_alone};
use super::rewrites::{Trial, study};
use super::validity::invalid_spirv;
use crate::device::{CompilerInput, Device, Executor};
use crate::error::{Result, bad_input};
use crate::files::{create_folder, write};
use crate::judge::Judgement;
use crate::model::Model;
use crate::operands::{Breadth, complexity, edges};
use crate::probe::{Case, Catalogue, Request};
use crate::render::{BugReport, lit_test};
use crate::report::{Example, Finding, Report};
use crate::shader::{Batch, Shader, Stores, disassemble};
use crate::terms::{Answer, Cause, Outcome};
use crate::words::join;
use std::path::Path;

/// Each try compiles a shader.
const MOST_TRIES: usize = 80;
const FILES: [&str; 5] = ["shader.wgsl", "shader.spv", "shader.spvasm", "shader.ll", "shader.isa"];

/// The cases one change away that are simpler, the simplest first.
fn simpler(examiner: &Examiner, case: &Case) -> Vec<Case> {
    let (probe, mut found) = (&examiner.probe, vec![]);
    for (at, scalar) in probe.inputs().enumerate() {
        let (bits, format) =
            (case[at], probe.ty.scalar.format().unwrap_or(crate::float::Format::F32));
        let trimmed = (1..scalar.width())
            .step_by(4)
            .map(|cut| bits >> cut << cut)
            .chain([bits & scalar.mask() >> 1]);
        found.extend(
            edges(scalar, format, Breadth::Core)
                .into_iter()
                .chain(trimmed)
                .map(|bits| [&case[..at], &[bits], &case[at + 1..]].concat()),
        );
    }
    found.retain(|other| complexity(probe, other) < complexity(probe, case));
    found.sort_by_key(|other| (complexity(probe, other), other.clone()));
    found.dedup();
    found
}

/// A finding, asked of the device again.
struct Reduced {
    case: Case,
    example: Example,
    judgement: Judgement,
    /// Whether it showed in a shader of its own.
    confirmed: bool,
}

/// The simplest operands that still show the finding.
fn shrunk(
    examiner: &Examiner,
    finding: &Finding,
    model: &Model,
    mut case: Case,
    device: &mut dyn Device,
) -> Result<Reduced> {
    let mut alone = |case: &Case| -> Result<Examined> {
        let (way, cases) = ((finding.variant, finding.mode), std::slice::from_ref(case));
        let controls = ControlRuns::for_splits(finding.variant);
        Ok(examine_alone(&examiner.probe, way, model, cases, controls, device)?.remove(0))
    };
    let holds = |examined: &Examined| {
        examined.cause() == Some(finding.cause()) && examined.judgement.verdict == finding.verdict
    };
    let mut examined = alone(&case)?;
    let (confirmed, mut queue) = (holds(&examined), simpler(examiner, &case).into_iter());
    // Where there is no value, any operands would do, and the finding's own say the most.
    let shrinks = confirmed && !matches!(finding.outcome, Outcome::Timeout | Outcome::NotExecuted);
    for _ in (0..MOST_TRIES).take_while(|_| shrinks) {
        let Some(candidate) = queue.next() else { break };
        let tried = alone(&candidate)?;
        if holds(&tried) {
            (queue, case, examined) = (simpler(examiner, &candidate).into_iter(), candidate, tried);
        }
    }
    let example = examiner.example(&case, &examined);
    Ok(Reduced { case, example, judgement: examined.judgement, confirmed })
}

/// A rewrite holds if the two forms still compile alike. Its example is the simplest already.
fn rewritten(
    examiner: &Examiner,
    finding: &Finding,
    catalogue: &Catalogue,
    case: Case,
    device: &mut dyn Device,
) -> Result<Reduced> {
    let (probe, example, cases) =
        (&examiner.probe, finding.example.clone(), std::slice::from_ref(&case));
    let trial = |entry| Trial { entry, probe, cases, runtime: &[], opaque: &[], wanted: true };
    let trials: Vec<_> = catalogue.get(&probe.name).map(trial).into_iter().collect();
    let confirmed = !study(&trials, finding.mode, device)?.findings.is_empty();
    let bits = example.bits.as_ref().unwrap_or(&example.reference).value(probe.result())?;
    let judgement = examiner.judge.judge(&case, &Answer::Bits(bits.lanes));
    Ok(Reduced { case, example, judgement, confirmed })
}

/// Writes the folder, and returns whether the finding showed in a shader of its own.
pub fn reproduce(
    report: &Report,
    finding: &Finding,
    (catalogue, model): (&Catalogue, &Model),
    device: &mut dyn Device,
    folder: &Path,
) -> Result<bool> {
    let info = report
        .probes
        .get(&finding.probe_id())
        .ok_or_else(|| bad_input!("the report does not describe the probe of {}", finding.id))?;
    let typed = info.operands.iter().map(|param| (param.name.clone(), Some(param.ty))).collect();
    let probe =
        Request { origin: info.origin.clone(), ty: Some(info.ty), typed }.resolve(catalogue)?;
    if probe.params != info.operands || finding.example.operands.len() != probe.params.len() {
        return Err(bad_input!("`{}` has other operands now than in the report", probe.name));
    }
    let probe = device.info().taking(probe).into();
    let examiner = Examiner::new(&probe, finding.variant, finding.mode, model, device.info());
    let case = info.case(&finding.example)?;
    let Reduced { case, example, judgement, confirmed } = match finding.cause() {
        Cause::Rewrite => rewritten(&examiner, finding, catalogue, case, device)?,
        Cause::InvalidSpirv => {
            let exact = examiner
                .judge
                .judge(&case, &Answer::Bits(examiner.judge.evaluator().evaluate(&case)));
            Reduced {
                case,
                example: finding.example.clone(),
                judgement: Judgement { verdict: finding.verdict, rule: finding.rule, ..exact },
                confirmed: invalid_spirv(&probe, finding.variant, finding.mode, device.info())
                    .is_some(),
            }
        }
        _ => shrunk(&examiner, finding, model, case, device)?,
    };
    create_folder(folder)?;
    let (batch, mut written) =
        (Batch::of(&examiner.probe, finding.variant, finding.mode, vec![case]), vec![]);
    for (name, contents) in FILES.into_iter().zip(sources(&batch, &info.lines(&example), device)) {
        match contents {
            Some(contents) => {
                written.push(write(&folder.join(name), contents).map(|()| format!("`{name}`"))?)
            }
            // A file of an earlier reproducer would be taken for this one's.
            None => drop(std::fs::remove_file(folder.join(name))),
        }
    }
    let bug = BugReport {
        report,
        finding,
        probe: info,
        device: device.info(),
        example,
        judgement,
        confirmed,
        attached: written,
    };
    write(&folder.join("bug.md"), bug.markdown()).map(|()| confirmed)
}

/// The contents of each of [`FILES`] that applies. `facts` are the example's labelled values.
fn sources(
    batch: &Batch,
    facts: &[(String, String)],
    device: &mut dyn Device,
) -> [Option<Vec<u8>>; 5] {
    let listing = device.listings(batch).ok().and_then(|mut listings| listings.pop());
    let isa = listing.as_ref().map(|listing| format!("{}\n", listing.text).into());
    let words = match device.input(batch) {
        Ok(CompilerInput::LlvmIr(ir)) => {
            let test =
                lit_test(&ir, device.info(), facts, listing.as_ref().map(|listing| &*listing.text));
            return [None, None, None, Some(test.into()), isa];
        }
        Ok(CompilerInput::Spirv(words)) => Some(words),
        Err(_) => None,
    };
    let shader = Shader::new(
        batch,
        if device.info().executor() == Executor::ConstantReader {
            Stores::AtFixedOffsets
        } else {
            Stores::ByInvocation
        },
    );
    let settings = shader
        .overrides
        .iter()
        .map(|(name, value)| format!("// Set the override {name} to {value:?}.\n"));
    let rows = if batch.is_by_workgroup() { 1 } else { 64 };
    let input = join(
        shader.input.iter().take(shader.input.len() / rows).map(|word| format!("{word:#010x}")),
        " ",
    );
    let input =
        (!input.is_empty()).then(|| format!("// Each invocation's words in `operands`: {input}\n"));
    [
        Some((join(settings.chain(input), "") + &shader.wgsl).into()),
        words.as_ref().map(|words| bytemuck::cast_slice(words).into()),
        words.map(|words| disassemble(&words).into()),
        listing.and_then(|listing| listing.ir).map(Into::into),
        isa,
    ]
}
