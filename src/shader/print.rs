//! Prints a probe and its operands as the WGSL of a shader.
//!
//! Only our names are printed, and a user's function only as naga has parsed it.

use crate::float::{Format, Scalar, Type, hex_float};
use crate::ir::{Exchange, Opcode, Spelling, Values};
use crate::lang::wgsl::expression;
use crate::probe::Probe;
use crate::words::join;
use std::collections::BTreeSet;

/// What follows a shader's last statement.
pub const END: &str = "}\n";

/// The prefix of each `let` that holds an operation which must reach the driver.
pub const OPERATION: &str = "op";

/// naga's parser stops near 190 levels of brackets, and an inlined operand adds up to three.
const DEEPEST_INLINE: usize = 60;
const LONGEST_INLINE: usize = 100_000;

pub fn directives<'a>(probes: impl IntoIterator<Item = &'a Probe>) -> String {
    let scalars: Vec<_> = probes.into_iter().flat_map(Probe::scalars).collect();
    crate::lang::wgsl::directives(|scalar| scalars.contains(&scalar))
}

pub fn vector(ty: Type, lanes: impl IntoIterator<Item = String>) -> String {
    let lanes = join(lanes, ", ");
    if ty.lanes == 1 { lanes } else { format!("{}({lanes})", ty.wgsl()) }
}

/// A value from its bits, which are a u32, or a u64 for a 64-bit type. f16 never passes through
/// f32, which would quiet it.
pub fn from_bits(scalar: Scalar, bits: &str) -> String {
    match scalar {
        Scalar::F16 => format!("bitcast<vec2<f16>>({bits}).x"),
        Scalar::U32 | Scalar::U64 => bits.into(),
        Scalar::Bool => format!("({bits} != 0u)"),
        _ => format!("bitcast<{scalar}>({bits})"),
    }
}

/// A value from the words of the input buffer that start at `base + offset`.
pub fn load(scalar: Scalar, base: &str, offset: usize) -> String {
    let word = |at| format!("operands[{base} + {}u]", offset + at);
    match scalar.width() {
        64 => from_bits(scalar, &format!("(u64({}) | (u64({}) << 32u))", word(0), word(1))),
        _ => from_bits(scalar, &word(0)),
    }
}

pub fn word_count(scalar: Scalar) -> usize {
    scalar.width().div_ceil(32) as usize
}

/// The unsigned type that holds a value's bits.
pub fn bits_type(scalar: Scalar) -> Scalar {
    if scalar.width() == 64 { Scalar::U64 } else { Scalar::U32 }
}

/// A value as words of the input buffer.
pub fn words(scalar: Scalar, bits: u64) -> impl Iterator<Item = u32> + Clone {
    [bits as u32, (bits >> 32) as u32].into_iter().take(word_count(scalar))
}

/// The element type of an output buffer. f16 is stored as itself, since packing it into a word
/// would hide a dropped store.
pub fn element(width: u32) -> &'static str {
    match width {
        16 => "f16",
        64 => "u64",
        _ => "u32",
    }
}

pub fn as_element(scalar: Scalar, value: &str) -> String {
    match scalar {
        Scalar::F16 | Scalar::U32 => value.into(),
        Scalar::Bool => format!("u32({value})"),
        // A u64 too: naga refuses to fold one into words, and a bitcast stops it from trying.
        _ => format!("bitcast<{}>({value})", element(scalar.width())),
    }
}

pub fn as_words(scalar: Scalar, value: &str) -> Vec<String> {
    let element = as_element(scalar, value);
    match scalar.width() {
        16 => vec![format!("bitcast<u32>(vec2<f16>({value}, 0h))")],
        64 => vec![format!("u32({element})"), format!("u32({element} >> 32u)")],
        _ => vec![element],
    }
}

pub fn lanes(ty: Type, value: &str) -> Vec<String> {
    if ty.lanes > 4 {
        return (0..ty.lanes).map(|lane| format!("{value}[{lane}]")).collect();
    }
    let lane = |name| if ty.lanes == 1 { value.into() } else { format!("{value}.{name}") };
    "xyzw".chars().take(ty.lanes).map(lane).collect()
}

/// A typed literal of a finite value. Floats are in hex, so that nothing is rounded on the way in.
pub fn literal(scalar: Scalar, bits: u64) -> String {
    match (scalar, scalar.format()) {
        // naga refuses a hex literal with the `h` suffix.
        (Scalar::F16, Some(format)) => format!("f16({}f)", hex_float(format, bits)),
        (Scalar::F32, Some(format)) => format!("({}f)", hex_float(format, bits)),
        (_, Some(format)) => format!("({}lf)", hex_float(format, bits)),
        (Scalar::I32, _) => format!("i32({})", scalar.integer(bits)),
        (Scalar::U32, _) => format!("{bits:#x}u"),
        (Scalar::U64, _) => format!("{bits:#x}lu"),
        _ => (bits != 0).to_string(),
    }
}

/// The same for a probe's operand or constant, with no suffix if its f64s stand for abstract numbers.
pub fn literal_in(probe: &Probe, scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::F64 if probe.is_abstract() => format!("({})", hex_float(Format::F64, bits)),
        _ => literal(scalar, bits),
    }
}

/// The probe as one expression, which naga can fold. `None` if that would be too big to parse.
pub fn inlined(probe: &Probe, operands: &[String]) -> Option<String> {
    let mut printed = Values::<(String, usize)>::new();
    for step in &probe.body.instructions {
        let args: Vec<_> = step.args.iter().map(|&arg| &*printed[arg].0).collect();
        let depth = 1 + step.args.iter().map(|&arg| printed[arg].1).max().unwrap_or(0);
        let text = match step.opcode {
            Opcode::Input(input) => operands[probe.operand_of(input)].clone(),
            Opcode::Constant(bits) => literal_in(probe, step.ty.scalar, bits),
            _ => expression(step, &args),
        };
        if depth > DEEPEST_INLINE || text.len() > LONGEST_INLINE {
            return None;
        }
        printed.push((text, depth));
    }
    printed.pop().map(|(text, _)| text)
}

/// The statements of a shader's `main`.
#[derive(Default)]
pub struct Body {
    pub text: String,
    names: usize,
    /// Whether it reads the invocation's place in its subgroup.
    has_subgroups: bool,
    /// The users' functions that it calls.
    functions: BTreeSet<String>,
}

impl Body {
    pub fn line(&mut self, statement: &str) {
        self.text.extend(["    ", statement, "\n"]);
    }

    /// Returns how many names have been bound, for [`Self::close_block`].
    pub fn open_block(&mut self) -> usize {
        self.line("{");
        self.names
    }

    /// The names that were bound within it are used again.
    pub fn close_block(&mut self, names: usize) {
        self.line("}");
        self.names = names;
    }

    pub fn bind(&mut self, prefix: &str, value: &str) -> String {
        self.declare("let", prefix, value)
    }

    pub fn declare(&mut self, keyword: &str, prefix: &str, value: &str) -> String {
        self.names += 1;
        let name = format!("{prefix}{}", self.names);
        self.line(&format!("{keyword} {name} = {value};"));
        name
    }

    /// A constant that only the driver can fold: `let` stops naga, and bits can spell a NaN.
    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> String {
        from_bits(scalar, &self.bind("bits", &literal(bits_type(scalar), bits)))
    }

    /// Binds every instruction, and returns the name of the result.
    pub fn probe(&mut self, probe: &Probe, operands: &[String]) -> String {
        if let Some(wrapped) = probe.source.wgsl() {
            if !self.functions.contains(&wrapped.text) {
                self.functions.insert(wrapped.text.clone());
            }
            let place = |name: &String| probe.params.iter().position(|param| param.name == *name);
            let args = wrapped.operands.iter().filter_map(place).map(|at| &*operands[at]);
            let args = args.chain(wrapped.operands.is_empty().then_some("0u"));
            return self.bind(OPERATION, &format!("{}({})", wrapped.name, join(args, ", ")));
        }
        let mut names = Values::<String>::new();
        for step in &probe.body.instructions {
            let args: Vec<_> = step.args.iter().map(|&arg| &*names[arg]).collect();
            names.push(match step.opcode {
                Opcode::Input(input) => operands[probe.operand_of(input)].clone(),
                Opcode::Constant(bits) => self.constant(step.ty.scalar, bits),
                Opcode::Apply(op) if let Spelling::Subgroup(exchange) = op.row().spelling => {
                    self.exchange(exchange, args[0], args[1])
                }
                Opcode::Apply(_) => self.bind(OPERATION, &expression(step, &args)),
                _ => self.bind("part", &expression(step, &args)),
            });
        }
        names.pop().unwrap_or_default()
    }

    /// The result is handed to every invocation, so that what follows may exchange it again.
    fn exchange(&mut self, exchange: Exchange, first: &str, second: &str) -> String {
        self.has_subgroups = true;
        // Left plain where it is one value, for the compiler to see.
        let held = match first == second {
            true => first.into(),
            false => format!("select({first}, {second}, invocation == 1u)"),
        };
        let result = match exchange {
            Exchange::Move(name, None) => format!("{name}({held})"),
            Exchange::Move(name, Some(index)) => format!("{name}({held}, {index}u)"),
            Exchange::Reduce(name) => {
                let pair = format!("pair{}", self.names);
                self.line(&format!("var {pair} = {first};"));
                self.line(&format!("if invocation < 2u {{ {pair} = {name}({held}); }}"));
                pair
            }
        };
        self.bind(OPERATION, &format!("subgroupBroadcast({result}, 1u)"))
    }

    pub fn into_shader(self, head: &str, element: &str, workgroup: u32) -> String {
        let invocation = match self.has_subgroups {
            true => ", @builtin(subgroup_invocation_id) invocation: u32",
            false => "",
        };
        let functions = join(&self.functions, "");
        format!(
            "{head}{functions}@group(0) @binding(0) var<storage, read> operands: array<u32>;\n\
             @group(0) @binding(1) var<storage, read_write> results: array<{element}>;\n\n\
             @compute @workgroup_size({workgroup})\n\
             fn main(@builtin(global_invocation_id) id: vec3<u32>, \
             @builtin(workgroup_id) group: vec3<u32>{invocation}) {{\n{}{END}",
            self.text
        )
    }
}
