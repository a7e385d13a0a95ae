//! Shrinks a finding's operands, and writes a folder that can be attached to a bug report.
//!
//! What the folder says was asked of the device again, and `bug.md` needs none of the other files.

use super::elsewhere::Elsewhere;
use super::examine::{Examined, Examiner};
use super::experiment::{ControlRuns, examine_alone};
use super::rewrites::{RewriteSubject, study};
use super::validity::invalid_spirv;
use crate::device::{CompilerInput, Device, DeviceKind, Executor, Listing, Optimiser};
use crate::error::{Result, bad_input};
use crate::files::{JSON_LIMIT, create_folder, read_own, remove, write, write_sealed};
use crate::float::Scalar;
use crate::ir::Case;
use crate::judge::Judgement;
use crate::model::Model;
use crate::operands::{Breadth, edges, plainness};
use crate::probe::{Catalogue, Probe};
use crate::render::{BugReport, Opinion, Recipe, lit_test};
use crate::report::{Baseline, Example, Finding, Report};
use crate::shader::{Batch, Shader, Stores, disassemble, folded_constant};
use crate::vocabulary::{Blame, CaseResult, Cause, Outcome};
use itertools::chain;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Each try compiles a shader.
const MOST_TRIES: usize = 80;
const FILES: [&str; 5] = ["shader.wgsl", "shader.spv", "shader.spvasm", "shader.ll", "shader.isa"];

/// A normal number with exponents of 1, 2, 4, 8 and so on, which lead to the edge of an overflow.
fn nearer_one(scalar: Scalar, bits: u64) -> Vec<u64> {
    let Some(format) = scalar.format().filter(|format| format.is_normal(bits)) else {
        return vec![];
    };
    let exponent = format.exponent_field(bits) - format.bias();
    let distances = (0..10).map(|power| 1 << power).filter(|&distance| distance < exponent.abs());
    let with = |distance: i32| {
        let field = (format.bias() + distance * exponent.signum()) as u64;
        bits & !format.infinity() | field << format.fraction_bits()
    };
    distances.map(with).collect()
}

/// The cases one change away that are simpler, the simplest first.
fn simpler(examiner: &Examiner, case: &Case) -> Vec<Case> {
    let probe = &examiner.probe;
    let mut found = vec![];
    for (at, scalar) in probe.inputs().enumerate() {
        let bits = case[at];
        let format = probe.ty.scalar.format().unwrap_or(crate::float::Format::F32);
        let trimmed = (1..scalar.width()).step_by(4).map(|cut| bits >> cut << cut);
        let unsigned = bits & scalar.mask() >> 1;
        for bits in chain!(
            edges(scalar, format, Breadth::Core),
            trimmed,
            [unsigned],
            nearer_one(scalar, bits)
        ) {
            found.push([&case[..at], &[bits], &case[at + 1..]].concat());
        }
    }
    found.retain(|other| plainness(probe, other) < plainness(probe, case));
    found.sort_by_key(|other| (plainness(probe, other), other.clone()));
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
    let controls = ControlRuns::for_splits(finding.variant);
    let mut examine = |cases: &[Case]| {
        examine_alone(&examiner.probe, examiner.setup(), model, cases, controls, device)
    };
    let holds = |examined: &Examined| {
        examined.cause() == Some(finding.cause()) && examined.judgement.verdict == finding.verdict
    };
    let mut examined = examine(std::slice::from_ref(&case))?.remove(0);
    let confirmed = holds(&examined);
    let mut queue = simpler(examiner, &case).into_iter();
    // Where there is no value, any operands would do, and the finding's own say the most.
    let shrinks = confirmed && !matches!(finding.outcome, Outcome::Timeout | Outcome::NotExecuted);
    let tries = if shrinks { MOST_TRIES } else { 0 };
    // Loaded operands do not change the code, so any number can be tried in one shader.
    let at_once = if finding.variant.is_folded() { 1 } else { 1000 };
    for _ in 0..tries {
        let candidates: Vec<_> = queue.by_ref().take(at_once).collect();
        if candidates.is_empty() {
            break;
        }
        let tried = examine(&candidates)?;
        if let Some(simplest) = candidates.into_iter().zip(tried).find(|(_, tried)| holds(tried)) {
            (case, examined) = simplest;
            queue = simpler(examiner, &case).into_iter();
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
    let probe = &examiner.probe;
    let example = finding.example.clone();
    let cases = std::slice::from_ref(&case);
    let trial = |entry| RewriteSubject::by_code(entry, probe, cases);
    let trials: Vec<_> = catalogue.get(&probe.name).map(trial).into_iter().collect();
    let confirmed = !study(&trials, finding.mode, device)?.findings.is_empty();
    let bits = example.bits.as_ref().unwrap_or(&example.reference).value(probe.result())?;
    let judgement = examiner.judge.judge(&case, &CaseResult::Bits(bits.lanes));
    Ok(Reduced { case, example, judgement, confirmed })
}

/// What a bug report says of its finding.
pub struct Reproduced {
    /// Whether it showed in a shader of its own.
    pub confirmed: bool,
    /// With the simplest operands.
    pub example: Example,
    pub file: PathBuf,
}

/// What it takes to ask about a report's findings again.
pub struct Reproducer<'a> {
    pub report: &'a Report,
    pub catalogue: &'a Catalogue,
    pub model: &'a Model,
    /// With it, a bug report has what its case gave when that was saved.
    pub baseline: Option<&'a Baseline>,
    /// Without it, a bug report says nothing of passes and of other compilers, which takes a second.
    pub elsewhere: Option<&'a Elsewhere>,
}

impl Reproducer<'_> {
    /// Writes the directory.
    pub fn reproduce(
        &self,
        finding: &Finding,
        device: &mut dyn Device,
        folder: &Path,
    ) -> Result<Reproduced> {
        let Self { report, catalogue, model, baseline, elsewhere } = *self;
        let info = report.probes.get(&finding.probe_id()).ok_or_else(|| {
            bad_input!("the report does not describe the probe of {}", finding.id)
        })?;
        let probe = info.request().resolve(catalogue)?;
        if probe.params != info.operands || finding.example.operands.len() != probe.params.len() {
            return Err(bad_input!("`{}` has other operands now than in the report", probe.name));
        }
        let probe = device.info().taking(probe).into();
        let examiner = Examiner::new(&probe, (finding.variant, finding.mode), model, device.info());
        let case = info.case(&finding.example)?;
        let reduced = match finding.cause() {
            Cause::Rewrite => rewritten(&examiner, finding, catalogue, case, device)?,
            Cause::NotRefined => {
                return Err(bad_input!(
                    "{} is a fault of the fold itself, so there is no compiler to report it to",
                    finding.id
                ));
            }
            Cause::InvalidSpirv => {
                let reference = examiner.judge.evaluator().evaluate(&case);
                let exact = examiner.judge.judge(&case, &CaseResult::Bits(reference));
                let judgement = Judgement { verdict: finding.verdict, rule: finding.rule, ..exact };
                let confirmed =
                    invalid_spirv(&probe, finding.variant, finding.mode, device.info()).is_some();
                Reduced { case, example: finding.example.clone(), judgement, confirmed }
            }
            _ => shrunk(&examiner, finding, model, case, device)?,
        };
        let is_nagas = finding.blame == Some(Blame::NagaFolding);
        let constant = is_nagas.then(|| smallest_constant(&probe, &reduced)).flatten();
        let Reduced { case, example, judgement, confirmed } = reduced;
        let batch = Batch::of(&examiner.probe, finding.variant, finding.mode, vec![case.clone()]);
        let listing = device.listings(&batch).ok().and_then(|mut listings| listings.pop());
        let code = listing.as_ref().map(|listing| listing.text.clone());
        let is_back_ends = confirmed && constant.is_none() && finding.outcome != Outcome::Timeout;
        let elsewhere = elsewhere.filter(|_| is_back_ends);
        let explanation = elsewhere.and_then(|_| device.explain(&batch).ok()).unwrap_or_default();
        let opinions =
            elsewhere.map_or(vec![], |others| others.opinions(&examiner, model, &case, device));
        let without_pass = explanation.bisection.as_ref().and_then(|found| found.pass.as_ref());
        let without_pass = without_pass.and_then(|(.., actual)| {
            Opinion::new(String::new(), actual, &examiner.judge.judge(&case, actual))
        });
        let (recipe, mut files) = recipe(&batch, finding, listing, device);
        if let Recipe::Llvm(ir) = &recipe {
            let facts = info.marked_lines(finding, &example, device.info());
            files.push(("shader.ll", lit_test(ir, device.info(), &facts, code.as_deref()).into()));
        }
        let recipe = constant.map_or(recipe, Recipe::Constant);
        files.extend(code.as_ref().map(|code| ("shader.isa", format!("{code}\n").into())));
        let folder = &place_for(folder, confirmed);
        write_beside(folder, &files)?;
        let bug = BugReport {
            report,
            finding,
            probe: info,
            device: device.info(),
            example: example.clone(),
            judgement,
            confirmed,
            recipe,
            code,
            explanation,
            without_pass,
            opinions,
            baseline,
            attached: files.iter().map(|&(name, _)| name).collect(),
        };
        let file = folder.join("bug.md");
        write_sealed(&file, &bug.markdown()).map(|()| Reproduced { confirmed, example, file })
    }
}

/// The files that go beside a bug report, by their names.
type Attachments = Vec<(&'static str, Vec<u8>)>;

fn recipe(
    batch: &Batch,
    finding: &Finding,
    listing: Option<Listing>,
    device: &mut dyn Device,
) -> (Recipe, Attachments) {
    let mut files = vec![];
    let recipe = match device.input(batch) {
        Ok(CompilerInput::LlvmIr(ir)) => {
            Recipe::Llvm(ir.split_inclusive('\n').filter(|line| !line.starts_with(';')).collect())
        }
        input
            if (finding.blame == Some(Blame::SpirvOpt)
                || device.info().kind == DeviceKind::Optimiser)
                && let Ok(words) = Optimiser::given(device.info(), batch) =>
        {
            let given = disassemble(&words);
            files.push(("shader.spv", bytemuck::cast_slice(&words).to_vec()));
            files.push(("shader.spvasm", given.clone().into()));
            let made = match Optimiser::like(device.info()).input(batch) {
                Ok(CompilerInput::Spirv(words)) if input.is_ok() => Some(disassemble(&words)),
                _ => None,
            };
            Recipe::Optimised { given, made }
        }
        input => {
            let words =
                if let Ok(CompilerInput::Spirv(words)) = input { Some(words) } else { None };
            let spirv = words.as_deref().map(disassemble);
            let is_read = device.info().executor() == Executor::ConstantReader;
            let stores = if is_read { Stores::AtFixedOffsets } else { Stores::ByInvocation };
            let shader = match device.info().webgpu {
                true => Shader::for_browser(batch),
                false => Shader::new(batch, stores),
            };
            let is_wgsl = shader.spirv.is_none();
            let recipe = Recipe::shader(batch, shader, spirv.clone());
            files.extend(is_wgsl.then(|| ("shader.wgsl", recipe.source().into())));
            files.extend(words.map(|words| ("shader.spv", bytemuck::cast_slice(&words).to_vec())));
            files.extend(spirv.map(|text| ("shader.spvasm", text.into())));
            files.extend(listing.and_then(|listing| listing.ir).map(|ir| ("shader.ll", ir.into())));
            recipe
        }
    };
    (recipe, files)
}

/// A fault that does not show never takes the place of one that did.
fn place_for(folder: &Path, confirmed: bool) -> PathBuf {
    let earlier = read_own(&folder.join("bug.md"), JSON_LIMIT);
    match earlier.is_ok_and(|text| !text.starts_with("# Not reproduced")) && !confirmed {
        true => folder.join("not-reproduced"),
        false => folder.into(),
    }
}

/// One line of WGSL that shows a fault of naga's constant folding, if naga does the same with it.
fn smallest_constant(probe: &Arc<Probe>, reduced: &Reduced) -> Option<String> {
    let (source, actual) = folded_constant(probe, &reduced.case)?;
    let bits = actual.bits().map(|lanes| probe.hex_result(lanes));
    (actual.outcome() == reduced.judgement.outcome && bits == reduced.example.bits)
        .then_some(source)
}

fn write_beside(folder: &Path, files: &[(&str, Vec<u8>)]) -> Result<()> {
    create_folder(folder)?;
    // Without a bug report beside them, files of these names are somebody's own.
    let is_ours =
        read_own(&folder.join("bug.md"), JSON_LIMIT).is_ok_and(|text| text.contains("foldcheck "));
    let mut paths = FILES.into_iter().chain(["bug.md"]).map(|name| folder.join(name));
    if let Some(path) = paths.find(|path| !is_ours && path.exists()) {
        return Err(bad_input!(
            "the output would overwrite {}, which is no earlier reproducer's; name another directory",
            path.display()
        ));
    }
    for name in FILES {
        match files.iter().find(|(file, _)| *file == name) {
            Some((_, contents)) => write(&folder.join(name), contents)?,
            // A file of an earlier reproducer would be taken for this one's.
            None => remove(&folder.join(name))?,
        }
    }
    Ok(())
}
