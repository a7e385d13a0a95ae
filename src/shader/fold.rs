//! Asks naga what it folds, by reading its IR. Nothing is called folded or unfolded on trust.

use super::layout::override_value;
use super::print;
use crate::error::innermost;
use crate::float::Scalar;
use crate::ir::Param;
use crate::lang::wgsl::literal_bits;
use crate::panics::quietly;
use crate::probe::Probe;
use crate::vocabulary::{CaseResult, Outcome, Variant};
use naga::back::pipeline_constants::process_overrides;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Expression, Handle, Module};

pub type ValidModule = (Module, ModuleInfo);

/// Parses and validates a shader, and checks that naga has left each operation for the driver.
pub fn compile(wgsl: &str) -> Result<ValidModule, String> {
    let mut module =
        naga::front::wgsl::parse_str(wgsl).map_err(|error| error.message().to_string())?;
    super::frexp::mend(&mut module);
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| innermost(error.as_inner()))?;
    for function in module.entry_points.iter().map(|entry| &entry.function) {
        let mut operations = function.named_expressions.iter().filter(|(_, name)| {
            name.strip_prefix(print::OPERATION)
                .is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
        });
        if operations.any(|(&handle, _)| constant(&module, &function.expressions, handle).is_some())
        {
            return Err("naga folded an operation that was meant for the driver".into());
        }
    }
    Ok((module, info))
}

pub fn with_overrides(
    (module, info): &ValidModule,
    values: &[(String, f64)],
) -> Result<ValidModule, String> {
    let (entry, values) =
        (Some((naga::ShaderStage::Compute, "main")), values.iter().cloned().collect());
    let (module, info) =
        process_overrides(module, info, entry, &values).map_err(|error| innermost(&error))?;
    Ok((module.into_owned(), info.into_owned()))
}

/// The lanes of an expression that is a constant in the IR.
pub fn constant(
    module: &Module,
    arena: &naga::Arena<Expression>,
    handle: Handle<Expression>,
) -> Option<Vec<u64>> {
    match arena[handle] {
        Expression::Literal(literal) => Some(vec![literal_bits(literal)?.1]),
        Expression::Constant(named) => {
            constant(module, &module.global_expressions, module.constants[named].init)
        }
        Expression::ZeroValue(ty) => {
            Some(vec![0; module.types[ty].inner.components().unwrap_or(1) as usize])
        }
        Expression::Splat { size, value } => {
            Some(constant(module, arena, value)?.repeat(size as usize))
        }
        Expression::Compose { ref components, .. } => {
            let parts = components.iter().map(|&part| constant(module, arena, part));
            Some(parts.collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}

/// Folds one probe's cases one at a time, so that a refusal or a panic costs only that case.
pub struct ConstEvaluator<'a> {
    probe: &'a Probe,
    /// The shader whose overrides each case sets, unless the variant is `literal`.
    template: Option<Result<ValidModule, NoConstant>>,
}

impl<'a> ConstEvaluator<'a> {
    pub fn new(probe: &'a Probe, variant: Variant) -> Self {
        let declare = |(index, scalar)| format!("override setting{index}: {scalar};\n");
        let template = (variant == Variant::Override).then(|| {
            let declarations: String = probe.inputs().enumerate().map(declare).collect();
            parse(probe, &declarations, |index, _| format!("setting{index}"))
        });
        Self { probe, template }
    }

    pub fn fold(&self, case: &[u64]) -> CaseResult {
        self.try_fold(case).unwrap_or_else(|(outcome, why)| CaseResult::Missing(outcome, why))
    }

    fn try_fold(&self, case: &[u64]) -> Result<CaseResult, NoConstant> {
        let inputs = || self.probe.inputs().zip(case.iter().copied());
        if let Some(why) = unspellable(self.probe, case) {
            return Err((Outcome::Unsupported, why.into()));
        }
        let (module, _) = match &self.template {
            None => parse(self.probe, "", |index, scalar| {
                print::literal_in(self.probe, scalar, case[index])
            })?,
            Some(_) if inputs().any(|(scalar, _)| scalar == Scalar::U64) => {
                return Err((Outcome::Unsupported, "an override cannot be a u64".into()));
            }
            Some(template) => {
                let setting = |(index, (scalar, bits))| {
                    (format!("setting{index}"), override_value(scalar, bits))
                };
                let values: Vec<_> = inputs().enumerate().map(setting).collect();
                let template = template.as_ref().map_err(Clone::clone)?;
                guarded(|| with_overrides(template, &values))?
            }
        };
        let function = &module.entry_points[0].function;
        let folded = function.body.iter().rev().find_map(|statement| match *statement {
            naga::Statement::Store { value, .. } => {
                Some(constant(&module, &function.expressions, value))
            }
            _ => None,
        });
        let lanes = folded.flatten().ok_or((Outcome::NotFolded, String::new()))?;
        Ok(CaseResult::Bits(crate::float::lanes(&lanes)))
    }
}

const TOO_BIG: &str = "too big to write as one expression";

/// Why a case cannot be written as a const-expression, if it cannot.
pub fn unspellable(probe: &Probe, case: &[u64]) -> Option<&'static str> {
    let is_special = |(scalar, &bits): (Scalar, &u64)| {
        scalar.format().is_some_and(|format| !format.is_finite(bits))
    };
    probe.inputs().zip(case).any(is_special).then_some("WGSL cannot spell a NaN or an infinity")
}

/// Why no case of a probe can, if none can.
pub fn too_big_to_fold(probe: &Probe) -> Option<&'static str> {
    // No literal is longer.
    let operand = |param: &Param| "0".repeat(40 * param.ty.lanes);
    let operands: Vec<_> = probe.params.iter().map(operand).collect();
    print::inlined(probe, &operands).is_none().then_some(TOO_BIG)
}

/// What came in place of a constant, and why.
type NoConstant = (Outcome, String);

fn guarded(work: impl FnOnce() -> Result<ValidModule, String>) -> Result<ValidModule, NoConstant> {
    let finished =
        quietly(work).map_err(|panic| (Outcome::Crash, format!("naga panicked: {panic}")))?;
    finished.map_err(|why| (Outcome::Refused, why))
}

fn parse(
    probe: &Probe,
    declarations: &str,
    spell: impl Fn(usize, Scalar) -> String,
) -> Result<ValidModule, NoConstant> {
    let operand = |(index, param): (usize, &Param)| {
        print::vector(param.ty, probe.lanes_of(index).map(|input| spell(input, param.ty.scalar)))
    };
    let operands: Vec<_> = probe.params.iter().enumerate().map(operand).collect();
    let expression =
        print::inlined(probe, &operands).ok_or((Outcome::Unsupported, TOO_BIG.into()))?;
    let directives = print::directives([probe]);
    let ty = probe.result().wgsl();
    guarded(|| {
        compile(&format!(
            "{directives}{declarations}var<private> result: {ty};\n\
             @compute @workgroup_size(1) fn main() {{ result = {expression}; }}"
        ))
    })
}
