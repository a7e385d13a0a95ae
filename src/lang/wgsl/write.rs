//! Spells the IR's instructions and functions in WGSL.

use crate::float::{Format, Scalar, decimal, exact_decimal, hex_float};
use crate::ir::{Function, Instruction, Op, Opcode, Param, Spelling, Values};
use crate::words::join;

/// The lines that turn on the optional types which `is_used` says are needed.
pub fn directives(is_used: impl Fn(Scalar) -> bool) -> String {
    let all = [(Scalar::F16, "enable f16;\n"), (Scalar::F64, "enable wgpu_f64;\n")];
    all.into_iter().filter(|&(scalar, _)| is_used(scalar)).map(|(_, line)| line).collect()
}

/// An instruction that has arguments. An operator's is in brackets.
pub fn expression(instruction: &Instruction, args: &[&str]) -> String {
    let list = args.join(", ");
    let ty = instruction.ty.wgsl();
    match instruction.opcode {
        Opcode::Lane(lane) => format!("{}.{}", args[0], &"xyzw"[lane..=lane]),
        // naga's front end gives the exponent of an f16 or an f64 that float's width.
        Opcode::Apply(Op::FrexpExp) => format!("{ty}(frexp({list}).exp)"),
        Opcode::Apply(op) => match op.row().spelling {
            Spelling::Infix(mark) => format!("({} {mark} {})", args[0], args[1]),
            Spelling::Prefix(mark) => format!("({mark}{list})"),
            Spelling::Call(name) | Spelling::Llvm(name) => format!("{name}({list})"),
            Spelling::Subgroup(_) => format!("{op}({list})"),
            Spelling::Member(name, member, _) => format!("{name}({list}).{member}"),
            Spelling::Bitcast => format!("bitcast<{ty}>({list})"),
            Spelling::Convert(_) | Spelling::Internal => format!("{ty}({list})"),
        },
        _ => format!("{ty}({list})"),
    }
}

fn plain_constant(scalar: Scalar, bits: u64) -> String {
    match scalar.format() {
        None => format!("{scalar}({})", decimal(scalar, bits)),
        Some(format) if format.is_finite(bits) => {
            let number = exact_decimal(format, bits).unwrap_or_else(|| hex_float(format, bits));
            format!("{format}({number})")
        }
        Some(Format::F16) => format!("bitcast<vec2<f16>>({bits:#x}u).x"),
        Some(Format::Bf16) => format!("bf16(bitcast<f32>({:#x}u))", bits << 16),
        Some(Format::F32) => format!("bitcast<f32>({bits:#x}u)"),
        Some(Format::F64) => format!("bitcast<f64>({bits:#x}lu)"),
    }
}

/// A function with a line for each instruction. Its result is the last.
pub fn definition(name: &str, params: &[Param], function: &Function) -> String {
    let mut lines = vec![];
    let mut names = Values::<String>::new();
    for (id, instruction) in function.iter() {
        let ty = instruction.ty;
        let name = match instruction.opcode {
            Opcode::Input(input) => params[Param::of_input(params, input).0].name.clone(),
            Opcode::Constant(bits) if ty.lanes == 1 => plain_constant(ty.scalar, bits),
            Opcode::Constant(bits) => format!("{}({})", ty.wgsl(), plain_constant(ty.scalar, bits)),
            _ => {
                let args: Vec<_> = instruction.args.iter().map(|&arg| &*names[arg]).collect();
                let value = expression(instruction, &args);
                let bare = value.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
                let value = bare.unwrap_or(&value);
                let name = format!("t{}", lines.len());
                lines.push(match function.results == [id] {
                    true => format!("    return {value};\n"),
                    false => format!("    let {name} = {value};\n"),
                });
                name
            }
        };
        names.push(name);
    }
    let params =
        join(params.iter().map(|param| format!("{}: {}", param.name, param.ty.wgsl())), ", ");
    format!("fn {name}({params}) -> {} {{\n{}}}\n", function.result().wgsl(), lines.concat())
}

/// An operation as the user wrote it.
pub fn name_of(op: Op) -> String {
    match op.row().spelling {
        Spelling::Infix(text) | Spelling::Prefix(text) | Spelling::Call(text) => text.into(),
        Spelling::Member(name, member, _) => format!("{name}.{member}"),
        Spelling::Convert(to) => to.to_string(),
        _ => op.to_string(),
    }
}
