//! Writes a probe out on its operands, for a person to read.
//!
//! Every number reads back as the same bits, but for a NaN's payload. Nothing here reaches a
//! device.

use super::fold::constant;
use super::print;
use crate::float::{Scalar, Value, decimal, lanes};
use crate::ir::{Op, Opcode, Spelling, ValueId, Values};
use crate::panics::quietly;
use crate::probe::Probe;
use crate::vocabulary::{CaseResult, Outcome};
use crate::words::join;

/// Past these many characters an expression is no help: in a sentence, and as a line of source.
const LONGEST_IN_SENTENCE: usize = 60;
const LONGEST_IN_SOURCE: usize = 2_000;

/// Such as `-0.5`, `65536`, `inf`, `sNaN` or `0xc0`.
pub fn plain_number(scalar: Scalar, bits: u64) -> String {
    match scalar.format() {
        Some(format) if format.is_nan(bits) => {
            let sign = if format.is_negative(bits) { "-" } else { "" };
            format!("{sign}{}", if format.is_signalling(bits) { "sNaN" } else { "NaN" })
        }
        // Most unsigned values here are packed lanes, which only hex shows.
        None if matches!(scalar, Scalar::U32 | Scalar::U64) && bits > 9 => format!("{bits:#x}"),
        _ => decimal(scalar, bits).trim_end_matches(".0").into(),
    }
}

/// A finite value as a typed WGSL literal, such as `65536f`.
fn typed_number(scalar: Scalar, bits: u64) -> String {
    let suffix = match scalar {
        Scalar::F16 => "h",
        Scalar::F32 => "f",
        Scalar::F64 => "lf",
        // The least i32 has no literal.
        Scalar::I32 if bits != 1 << 31 => "i",
        _ => return print::literal(scalar, bits),
    };
    plain_number(scalar, bits) + suffix
}

fn expression(
    probe: &Probe,
    operands: &[String],
    number: fn(Scalar, u64) -> String,
    longest: usize,
) -> Option<String> {
    let body = Some(&probe.body).filter(|body| body.blocks.is_empty())?;
    let spelling_of = |at: ValueId| body[at].op().map(|op| op.row().spelling);
    let is_bracketed =
        |at| matches!(spelling_of(at), Some(Spelling::Infix(_) | Spelling::Prefix(_)));
    let mut printed = Values::<String>::new();
    for (at, step) in body.iter() {
        let mut args: Vec<_> = step.args.iter().map(|&arg| &*printed[arg]).collect();
        let spelling = spelling_of(at);
        // Among several arguments the brackets stay, since WGSL reads `a < b, c > d` as a template.
        if let [only] = step.args[..]
            && is_bracketed(only)
            && spelling.is_some()
            && !is_bracketed(at)
        {
            args[0] = &args[0][1..args[0].len() - 1];
        }
        let mut text = match (&step.opcode, spelling) {
            (Opcode::Input(input), _) => operands[probe.operand_of(*input)].clone(),
            (Opcode::Constant(bits), _) => number(step.ty.scalar, *bits),
            // `--` is another operator.
            (_, Some(Spelling::Prefix(mark))) if args[0].starts_with('-') => {
                format!("({mark}({}))", args[0])
            }
            _ => crate::lang::wgsl::expression(step, &args),
        };
        if is_bracketed(at) && body.results == [at] {
            text = text[1..text.len() - 1].into();
        }
        if text.len() > longest {
            return None;
        }
        printed.push(text);
    }
    printed.pop()
}

/// Such as `pack4x8snorm(-0.5, 0, 0, 0)` or `inf * 0`. Where the probe is not at hand, is LLVM IR
/// or is too long, it is a call of `name`.
pub fn written_out(name: &str, probe: Option<&Probe>, operands: &[Value]) -> String {
    let numbers = |value: &Value| {
        join(value.bits().iter().map(|&bits| plain_number(value.ty.scalar, bits)), ", ")
    };
    let is_pack =
        |op: Op| matches!(op.row().spelling, Spelling::Call(name) if name.starts_with("pack"));
    let is_packing = probe.is_none_or(|probe| match &probe.body.instructions.raw[..] {
        [_, last] => last.op().is_some_and(is_pack),
        _ => false,
    });
    let operand = |value: &Value| {
        if value.ty.lanes == 1 || (is_packing && operands.len() == 1) {
            numbers(value)
        } else {
            format!("vec{}({})", value.ty.lanes, numbers(value))
        }
    };
    let operands: Vec<_> = operands.iter().map(operand).collect();
    let wgsl =
        probe.filter(|probe| probe.source.text().is_none() && probe.params.len() == operands.len());
    wgsl.and_then(|probe| expression(probe, &operands, plain_number, LONGEST_IN_SENTENCE))
        .unwrap_or_else(|| format!("{name}({})", operands.join(", ")))
}

/// Such as `a * b`, or a call of the probe's name where that would be too long.
pub fn with_names(probe: &Probe) -> String {
    let names: Vec<_> = probe.params.iter().map(|param| param.name.clone()).collect();
    expression(probe, &names, plain_number, LONGEST_IN_SENTENCE)
        .unwrap_or_else(|| format!("{}({})", probe.name, names.join(", ")))
}

/// A whole WGSL module of one constant, such as `const x = f16(65536f);`, and what naga makes of it.
pub fn folded_constant(probe: &Probe, case: &[u64]) -> Option<(String, CaseResult)> {
    let operand = |value: &Value| {
        let numbers = value.bits().iter().map(|&bits| match probe.is_abstract() {
            true => decimal(value.ty.scalar, bits),
            false => typed_number(value.ty.scalar, bits),
        });
        print::vector(value.ty, numbers)
    };
    let operands: Vec<_> = probe.operands(case).iter().map(operand).collect();
    let value = expression(probe, &operands, typed_number, LONGEST_IN_SOURCE)?;
    let source = format!("{}const x = {value};\n", print::directives([probe]));
    let actual = match quietly(|| naga::front::wgsl::parse_str(&source)) {
        Err(panic) => CaseResult::missing(Outcome::Crash, panic),
        Ok(Err(error)) => CaseResult::missing(Outcome::Refused, error.message()),
        Ok(Ok(module)) => {
            let (_, named) = module.constants.iter().next()?;
            CaseResult::Bits(lanes(&constant(&module, &module.global_expressions, named.init)?))
        }
    };
    Some((source, actual))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::expression as probe;

    #[test]
    fn a_probe_reads_as_its_operation_on_its_operands() {
        for (text, ty, case, expected) in [
            ("pack4x8snorm", "f32x4", &[0xbf00_0000, 0, 0, 0][..], "pack4x8snorm(-0.5, 0, 0, 0)"),
            ("mul", "f16", &[0x7c00, 0x8000], "inf * -0"),
            ("a * b + 2", "f32", &[0x7f80_0001, 1], "(sNaN * 1e-45) + 2"),
            ("neg", "f32", &[0xbf80_0000], "-(-1)"),
            ("saturate(-(a * b))", "f32", &[0, 0], "saturate(-(0 * 0))"),
            ("add", "f16x2", &[0x3c00, 0, 0, 0x4000], "vec2(1, 0) + vec2(0, 2)"),
        ] {
            let probe = probe(text, ty);
            assert_eq!(written_out(text, Some(&probe), &probe.operands(case)), expected);
        }
        let long = probe(&format!("a{}", " + a".repeat(40)), "f32");
        assert_eq!(written_out("long", Some(&long), &long.operands(&[0])), "long(0)");
    }

    #[test]
    fn a_constant_is_one_line_that_naga_folds_to_the_same_bits() {
        let (source, _) = folded_constant(&probe("to_f16", "f32"), &[0x4780_0000]).unwrap();
        assert_eq!(source, "enable f16;\nconst x = f16(65536f);\n");
        for (ty, bits) in [("f16", 0x8001), ("f32", 0xbf7f_ffff), ("f32", 1), ("f64", 1 << 63)] {
            let (source, actual) = folded_constant(&probe("a", ty), &[bits]).unwrap();
            assert_eq!(actual, CaseResult::Bits(lanes(&[bits])), "{source}");
        }
    }
}
