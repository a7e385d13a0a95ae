//! A program as a function in WGSL or in LLVM IR, written as a person would.
//!
//! A program is run from this text, so the file of a fault is exactly what failed.

use super::notation::operand_name;
use super::operators::{Language, Signature};
use super::program::{Arg, Program, Step};
use crate::error::Result;
use crate::float::{Format, Scalar, Type, decimal, hex_float};
use crate::llvm::Kind;
use crate::probe::{Catalogue, Op, Origin, Probe, Request, Spelling};
use crate::words::join;

const FUNCTION: &str = "fault";

impl Language {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Wgsl => "wgsl",
            Self::Llvm => "ll",
        }
    }

    pub fn comment(self, text: &str) -> String {
        match self {
            Self::Wgsl => format!("// {text}\n"),
            Self::Llvm => format!("; {text}\n"),
        }
    }

    /// A file of these functions, with the directives that they need.
    pub fn file(self, functions: &str) -> String {
        let directives = [("f16", "enable f16;\n"), ("f64", "enable wgpu_f64;\n")];
        let needed =
            directives.iter().filter(|(ty, _)| self == Self::Wgsl && functions.contains(ty));
        join(needed.map(|(_, line)| line), "") + functions
    }
}

impl Program {
    pub fn function(&self, language: Language, name: &str) -> String {
        match language {
            Language::Wgsl => self.in_wgsl(name),
            Language::Llvm => self.in_llvm(name),
        }
    }

    pub fn text(&self, language: Language) -> String {
        language.file(&self.function(language, FUNCTION))
    }

    pub fn probe(&self, language: Language) -> Result<Probe> {
        probe_of(origin(language, "program", self.text(language)))
    }

    fn in_wgsl(&self, name: &str) -> String {
        let arg = |&arg: &Arg| match arg {
            Arg::Operand(at, _) => operand_name(at).into(),
            Arg::Step(at) => format!("t{at}"),
            Arg::Constant(bits, ty) if ty.lanes == 1 => wgsl_constant(ty.scalar, bits),
            Arg::Constant(bits, ty) => format!("{}({})", ty.wgsl(), wgsl_constant(ty.scalar, bits)),
        };
        let mut body = String::new();
        for (at, step) in self.steps.iter().enumerate() {
            let value = wgsl_step(step, &step.args.iter().map(arg).collect::<Vec<_>>());
            body += &if at + 1 < self.steps.len() {
                format!("    let t{at} = {value};\n")
            } else {
                format!("    return {value};\n")
            };
        }
        let operands = self
            .operands()
            .into_iter()
            .map(|own| format!("{}: {}", arg(&own), self.type_of(own).wgsl()));
        format!(
            "fn {name}({}) -> {} {{\n{body}}}\n",
            join(operands, ", "),
            self.steps[self.steps.len() - 1].result.wgsl()
        )
    }

    fn in_llvm(&self, name: &str) -> String {
        let arg = |&arg: &Arg| match arg {
            Arg::Operand(at, _) => format!("%{}", operand_name(at)),
            Arg::Step(at) => format!("%t{at}"),
            Arg::Constant(bits, ty) if ty.lanes == 1 => llvm_constant(ty.scalar, bits),
            Arg::Constant(bits, ty) => {
                format!(
                    "<{}>",
                    join(
                        vec![
                            format!("{} {}", Kind::of(ty.scalar), llvm_constant(ty.scalar, bits));
                            ty.lanes
                        ],
                        ", "
                    )
                )
            }
        };
        let mut body = String::new();
        for (at, step) in self.steps.iter().enumerate() {
            let args: Vec<_> = step.args.iter().map(|own| (self.type_of(*own), arg(own))).collect();
            body += &llvm_step(step, &format!("%t{at}"), &args);
        }
        let operands = self
            .operands()
            .into_iter()
            .map(|own| format!("{} {}", llvm_type(self.type_of(own)), arg(&own)));
        let last = self.steps.len() - 1;
        let result = llvm_type(self.steps[last].result);
        format!(
            "define {result} @{name}({}) {{\n{body}  ret {result} %t{last}\n}}\n",
            join(operands, ", ")
        )
    }
}

/// `stem` is the file's name without its extension, and its folder's name.
pub fn origin(language: Language, stem: &str, text: String) -> Origin {
    let name = format!("{stem}.{}", language.extension());
    Origin::File {
        path: Some(format!("{stem}/{name}")),
        name,
        text,
        function: Some(FUNCTION.into()),
    }
}

pub fn probe_of(origin: Origin) -> Result<Probe> {
    Request { origin, ty: None, typed: Default::default() }.resolve(&Catalogue::default())
}

/// A short decimal, if one is exact.
fn exact_decimal(format: Format, bits: u64) -> Option<String> {
    let value = format.to_f64(bits);
    (value.abs() < 1e6 && (value * 16.0).fract() == 0.0).then(|| format!("{value:?}"))
}

fn wgsl_constant(scalar: Scalar, bits: u64) -> String {
    match scalar.format() {
        None => format!("{scalar}({})", decimal(scalar, bits)),
        Some(format) if format.is_finite(bits) => {
            format!(
                "{format}({})",
                exact_decimal(format, bits).unwrap_or_else(|| hex_float(format, bits))
            )
        }
        Some(Format::F16) => format!("bitcast<vec2<f16>>({bits:#x}u).x"),
        Some(Format::F32) => format!("bitcast<f32>({bits:#x}u)"),
        Some(Format::F64) => format!("bitcast<f64>({bits:#x}lu)"),
    }
}

fn wgsl_step(step: &Step, args: &[String]) -> String {
    let ty = step.result.wgsl();
    let list = args.join(", ");
    let op = step.operator().wgsl.unwrap_or(Op::Select);
    let unsigned = Type::new(Scalar::U32, step.result.lanes).wgsl();
    match (step.operator().signature, op.row().spelling) {
        (Signature::Choose, _) => format!("select({}, {}, {})", args[2], args[1], args[0]),
        (Signature::Lane, _) => format!("{list}.y"),
        (Signature::ToInteger, _) if op == Op::ToU32 => {
            format!("bitcast<{ty}>({unsigned}({list}))")
        }
        (Signature::FromInteger, _) if op == Op::ToU32 => {
            format!("{ty}(bitcast<{unsigned}>({list}))")
        }
        (Signature::Pair, _) | (_, Spelling::Convert(_)) => format!("{ty}({list})"),
        (_, Spelling::Infix(mark)) => format!("{} {mark} {}", args[0], args[1]),
        (_, Spelling::Prefix(mark)) => format!("{mark}{list}"),
        (_, Spelling::Member(name, member, _)) => format!("{name}({list}).{member}"),
        (_, Spelling::Call(name)) => format!("{name}({list})"),
        _ => format!("bitcast<{ty}>({list})"),
    }
}

fn llvm_type(ty: Type) -> String {
    match ty.lanes {
        1 => Kind::of(ty.scalar).to_string(),
        lanes => format!("<{lanes} x {}>", Kind::of(ty.scalar)),
    }
}

fn llvm_constant(scalar: Scalar, bits: u64) -> String {
    match scalar.format() {
        None => decimal(scalar, bits),
        Some(format) if let Some(text) = exact_decimal(format, bits) => text,
        Some(Format::F16) => format!("0xH{bits:04X}"),
        // A float is written as the double that it is. Widening a NaN by hand keeps it signalling.
        Some(Format::F32) if !Format::F32.is_finite(bits) => {
            format!(
                "0x{:016X}",
                bits >> 31 << 63 | Format::F64.infinity() | Format::F32.fraction(bits) << 29
            )
        }
        Some(format) => format!(
            "0x{:016X}",
            if format == Format::F64 { bits } else { format.to_f64(bits).to_bits() }
        ),
    }
}

fn llvm_step(step: &Step, name: &str, args: &[(Type, String)]) -> String {
    let operator = step.operator();
    let flag = step.flag().map_or(String::new(), |flag| format!(" {flag}"));
    let typed: Vec<_> =
        args.iter().map(|(ty, value)| format!("{} {value}", llvm_type(*ty))).collect();
    let from = args[0].0;
    let result = llvm_type(step.result);
    let suffix = |ty: Type| {
        if ty.lanes == 1 { ty.scalar.to_string() } else { format!("v{}{}", ty.lanes, ty.scalar) }
    };
    let value = match operator.signature {
        signature if operator.llvm.starts_with("llvm.") => {
            let suffixes = match signature {
                _ if operator.llvm.ends_with("legacy") => vec![],
                Signature::Scale => vec![from, args[1].0],
                Signature::ToInteger => vec![step.result, from],
                _ => vec![from],
            };
            let suffixes = join(suffixes.into_iter().map(|ty| format!(".{}", suffix(ty))), "");
            format!("call{flag} {result} @{}{suffixes}({})", operator.llvm, typed.join(", "))
        }
        Signature::Choose => format!("select{flag} {}", typed.join(", ")),
        Signature::Lane => format!("extractelement {}, i32 1", typed[0]),
        Signature::Pair => {
            let first =
                format!("  {name}.low = insertelement {result} poison, {}, i32 0\n", typed[0]);
            return format!(
                "{first}  {name} = insertelement {result} {name}.low, {}, i32 1\n",
                typed[1]
            );
        }
        Signature::Convert if step.result.scalar < from.scalar => {
            format!("fptrunc {} to {result}", typed[0])
        }
        Signature::Floats(_) | Signature::Compare | Signature::Integers | Signature::Bools => {
            let (instruction, predicate) =
                operator.llvm.split_at(operator.llvm.find(' ').unwrap_or(operator.llvm.len()));
            format!(
                "{instruction}{flag}{predicate} {} {}",
                llvm_type(from),
                join(args.iter().map(|(_, value)| value), ", ")
            )
        }
        _ => format!("{} {} to {result}", operator.llvm, typed[0]),
    };
    format!("  {name} = {value}\n")
}
