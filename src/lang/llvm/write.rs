//! Writes a legalised function that has no block as LLVM's assembly.

use super::denormals::DenormalSyntax;
use super::spelling::{Signature, spelling};
use super::types::type_name;
use crate::float::{Format, Scalar, Type, decimal, exact_decimal};
use crate::ir::{Flags, Function, Instruction, Op, Opcode, Param, Values};
use crate::words::join;
use std::collections::BTreeSet;

/// A constant in a form that every version of LLVM reads, and that rounds nothing.
pub fn exact_constant(scalar: Scalar, bits: u64) -> String {
    match scalar.format() {
        Some(format) => format!("bitcast (i{} {bits} to {})", format.width(), type_name(scalar)),
        None => bits.to_string(),
    }
}

/// A constant as LLVM itself would print it.
fn plain_constant(scalar: Scalar, bits: u64) -> String {
    let double = match scalar.format() {
        None => return decimal(scalar, bits),
        Some(format) if let Some(text) = exact_decimal(format, bits) => return text,
        Some(Format::F16) => return format!("0xH{bits:04X}"),
        Some(Format::Bf16) => return format!("0xR{bits:04X}"),
        Some(Format::F64) => bits,
        Some(single) if single.is_finite(bits) => single.to_f64(bits).to_bits(),
        // Widening a NaN by hand keeps it signalling.
        Some(single) => bits >> 31 << 63 | Format::F64.infinity() | single.fraction(bits) << 29,
    };
    format!("0x{double:016X}")
}

/// A scalar, or a vector of these lanes.
pub(super) fn vector(ty: Type, mut lanes: impl Iterator<Item = String>) -> String {
    match ty.lanes {
        1 => lanes.next().unwrap_or_default(),
        _ => format!(
            "<{}>",
            join(lanes.map(|lane| format!("{} {lane}", type_name(ty.scalar))), ", ")
        ),
    }
}

/// A constant with the same bits in every lane.
pub fn splat(ty: Type, bits: u64) -> String {
    vector(ty, std::iter::repeat_n(plain_constant(ty.scalar, bits), ty.lanes))
}

/// A type as the name of an intrinsic has it.
pub fn mangled(Type { scalar, lanes }: Type) -> String {
    let lanes = if lanes == 1 { String::new() } else { format!("v{lanes}") };
    match scalar.format() {
        Some(format) => format!(".{lanes}{format}"),
        None => format!(".{lanes}i{}", scalar.free_bits()),
    }
}

/// Each with a space before it. Only some instructions can take those that an attribute gave to all.
fn flags(instruction: &Instruction, takes_fast_math: bool) -> String {
    let mut flags = instruction.flags - Flags::INHERITED;
    if instruction.flags.contains(Flags::INHERITED) && !takes_fast_math {
        flags -= Flags::FAST;
    }
    join(flags.iter_names().map(|(flag, _)| format!(" {}", flag.to_lowercase())), "")
}

#[derive(Default)]
pub struct Writer {
    /// The instructions so far.
    pub text: String,
    /// Of what it calls that is no intrinsic. LLVM declares those by itself.
    pub declarations: BTreeSet<String>,
    values: usize,
}

impl Writer {
    /// Adds an instruction, and returns its name.
    pub fn emit(&mut self, instruction: &str) -> String {
        self.text += &format!("  %t{} = {instruction}\n", self.values);
        self.values += 1;
        format!("%t{}", self.values - 1)
    }

    /// Takes the instructions so far, and starts on another function.
    pub fn finish(&mut self) -> String {
        self.values = 0;
        std::mem::take(&mut self.text)
    }

    /// Adds a function's instructions, and returns the name of each value. `leaf` spells inputs and constants.
    pub fn function(
        &mut self,
        function: &Function,
        mut leaf: impl FnMut(&mut Self, &Instruction) -> String,
    ) -> Values<String> {
        let mut names = Values::<String>::new();
        for instruction in &function.instructions {
            let args: Vec<_> =
                instruction.args.iter().map(|&arg| (function[arg].ty, &*names[arg])).collect();
            let name = match instruction.opcode {
                Opcode::Undef | Opcode::Apply(Op::Undefined) => "undef".into(),
                Opcode::Poison => "poison".into(),
                Opcode::Lane(lane) => self.emit(&format!(
                    "extractelement {} {}, i32 {lane}",
                    type_name(args[0].0),
                    args[0].1
                )),
                Opcode::Compose => self.compose(instruction.ty, args.iter().map(|arg| arg.1)),
                Opcode::Apply(Op::LibraryLdexp) => self.library_ldexp(instruction, &args),
                Opcode::Apply(op) => self.apply(op, instruction, &args),
                _ => leaf(self, instruction),
            };
            names.push(name);
        }
        names
    }

    fn compose<'a>(&mut self, ty: Type, lanes: impl Iterator<Item = &'a str>) -> String {
        let (whole, lane_type) = (type_name(ty), type_name(ty.scalar));
        lanes.zip(0..).fold("poison".into(), |so_far, (lane, at)| {
            self.emit(&format!("insertelement {whole} {so_far}, {lane_type} {lane}, i32 {at}"))
        })
    }

    fn apply(&mut self, op: Op, instruction: &Instruction, args: &[(Type, &str)]) -> String {
        let (mut name, signature) = spelling(op).expect("it has been legalised");
        let (from, to) = (args[0].0, instruction.ty);
        let typed: Vec<_> =
            args.iter().map(|&(ty, value)| format!("{} {value}", type_name(ty))).collect();
        let mut list = typed.join(", ");
        let mut returns = type_name(to);
        let mut suffix = mangled(from);
        // What is taken out of an intrinsic's result, if it gives more than was asked for.
        let mut part = None;
        match (op, signature) {
            (Op::Select, _) => list = join(typed.iter().rev(), ", "),
            (Op::IsFpclass, _) if args[1].1.starts_with('%') => name = "llvm.amdgcn.class",
            (Op::AmdgcnFmulLegacy | Op::AmdgcnFmaLegacy, _) => suffix.clear(),
            (Op::FrexpFract | Op::LlvmFrexpExp, _) => {
                let exponent =
                    if op == Op::FrexpFract { Type::new(Scalar::I32, from.lanes) } else { to };
                returns = format!("{{ {}, {} }}", type_name(from), type_name(exponent));
                suffix += &mangled(exponent);
                part = Some(("extractvalue", if op == Op::FrexpFract { "0" } else { "1" }));
            }
            (Op::FptruncTowardZero, _)
                if (from.scalar, to.scalar) == (Scalar::F32, Scalar::F16) =>
            {
                (name, returns, list) =
                    ("llvm.amdgcn.cvt.pkrtz", "<2 x half>".into(), format!("{list}, {list}"));
                suffix.clear();
                part = Some(("extractelement", "i32 0"));
            }
            (Op::FptruncUp | Op::FptruncDown | Op::FptruncTowardZero, _) => {
                let ways = [(Op::FptruncUp, "upward"), (Op::FptruncDown, "downward")];
                let way = ways.iter().find(|way| way.0 == op).map_or("towardzero", |way| way.1);
                list += &format!(", metadata !\"round.{way}\"");
                suffix = mangled(to) + &suffix;
            }
            (_, Signature::Scale) => suffix += &mangled(args[1].0),
            (_, Signature::Cast(_)) => suffix = mangled(to) + &suffix,
            _ => {}
        }
        let is_call = name.starts_with("llvm.");
        let is_cast = op == Op::Reinterpret || matches!(signature, Signature::Cast(_));
        let gives_float = to.scalar.format().is_some() && part.is_none();
        let flags = flags(instruction, if is_call { gives_float } else { !is_cast });
        let mut text = if is_call {
            format!("call{flags} {returns} @{name}{suffix}({list})")
        } else if is_cast {
            format!("{name}{flags} {list} to {returns}")
        } else if op == Op::Select {
            format!("{name}{flags} {list}")
        } else {
            let (name, predicate) = name.split_at(name.find(' ').unwrap_or(name.len()));
            let values = join(args.iter().map(|arg| arg.1), ", ");
            format!("{name}{flags}{predicate} {} {values}", type_name(from))
        };
        if let Some(ulps) = instruction.max_error {
            text += &format!(", !fpmath !{{float 0x{:016X}}}", f64::from(ulps).to_bits());
        }
        let value = self.emit(&text);
        match part {
            Some((extract, at)) => self.emit(&format!("{extract} {returns} {value}, {at}")),
            None => value,
        }
    }

    /// A call of OpenCL's `ldexp` on so many equal lanes as its third argument says.
    fn library_ldexp(&mut self, instruction: &Instruction, args: &[(Type, &str)]) -> String {
        let lanes = args[2].1.parse().expect("it has been legalised");
        let code = ["Dh", "f", "d"][instruction.format() as usize];
        let [(floats, xs), (integers, ns)] = [args[0], args[1]].map(|(ty, value)| {
            let ty = Type::new(ty.scalar, lanes);
            let all = std::iter::repeat_n(value, lanes);
            (type_name(ty), if lanes == 1 { value.into() } else { self.compose(ty, all) })
        });
        let (name, flags) = match lanes {
            1 => (format!("_Z5ldexp{code}i"), flags(instruction, true)),
            _ => (format!("_Z5ldexpDv{lanes}_{code}Dv{lanes}_i"), String::new()),
        };
        self.declarations.insert(format!("declare {floats} @{name}({floats}, {integers})"));
        let scaled =
            self.emit(&format!("call{flags} {floats} @{name}({floats} {xs}, {integers} {ns})"));
        match lanes {
            1 => scaled,
            _ => self.emit(&format!("extractelement {floats} {scaled}, i32 {}", lanes - 1)),
        }
    }
}

/// A definition that stands alone, with the attributes of its environment if it has one.
pub fn definition(name: &str, params: &[Param], function: &Function) -> String {
    let mut writer = Writer::default();
    let names = writer.function(function, |_, leaf| match leaf.opcode {
        Opcode::Input(input) => format!("%{}", params[Param::of_input(params, input).0].name),
        Opcode::Constant(bits) | Opcode::Variable(bits) => splat(leaf.ty, bits),
        _ => unreachable!("every other value has arguments"),
    });
    let attributes = function.environment.map_or(String::new(), |stated| {
        let denormals = stated.attributes(DenormalSyntax::Quoted);
        let (ieee, clamp) = (stated.is_ieee, stated.has_dx10_clamp);
        format!(r#"{denormals} "amdgpu-ieee"="{ieee}" "amdgpu-dx10-clamp"="{clamp}""#)
    });
    let params =
        join(params.iter().map(|param| format!("{} %{}", type_name(param.ty), param.name)), ", ");
    let (returns, result) = (type_name(function.result()), &names[function.results[0]]);
    format!(
        "define {returns} @{name}({params}){attributes} {{\n{}  ret {returns} {result}\n}}\n",
        writer.text
    )
}
