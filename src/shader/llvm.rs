//! Writes a batch as LLVM IR. Each copy of a probe is a function that returns its result as words.

use super::batch::{Batch, Part, is_constant, loaded_words};
use super::print::word_count;
use crate::float::Scalar;
use crate::ir::{Environment, Function, Instruction, Opcode};
use crate::lang::llvm::{DenormalSyntax, Writer, as_words, exact_constant, legalise, type_name};
use crate::probe::Probe;
use crate::vocabulary::{Mode, Variant};
use crate::words::join;
use std::collections::BTreeMap;

pub struct Functions {
    pub ir: String,
    /// By part and case: the number in its function's name, or `None` if it cannot be written.
    pub numbers: Vec<Vec<Option<usize>>>,
}

impl DenormalSyntax {
    /// That of a function which states nothing else, with a space before it.
    pub fn attribute(self, mode: Mode) -> String {
        Environment::USUAL.in_mode(mode).attributes(self)
    }
}

/// Operands arrive as integers, since older chips' calling convention would widen a half.
fn integer_name(scalar: Scalar) -> String {
    type_name(Scalar::with_bits(scalar.free_bits()))
}

/// If an operand must reach llc as an immediate: the body with each such operand that is a constant put in.
fn with_immediates(probe: &Probe, case: &[u64], variant: Variant) -> Option<Function> {
    let mut body = None;
    for (op, user) in probe.body.applied() {
        for (_, &arg) in user.args.iter().enumerate().filter(|&(at, _)| op.is_immediate(at)) {
            if let Opcode::Input(input) = probe.body[arg].opcode
                && is_constant(variant, probe.operand_of(input))
            {
                let body = body.get_or_insert_with(|| Function::clone(&probe.body));
                body.instructions[arg].opcode = Opcode::Constant(case[input]);
            }
        }
    }
    body
}

fn has_its_immediates(function: &Function) -> bool {
    function.applied().all(|(op, user)| {
        let is_constant = |at: usize| matches!(function[user.args[at]].opcode, Opcode::Constant(_));
        (0..user.args.len()).all(|at| !op.is_immediate(at) || is_constant(at))
    })
}

/// `words` is the part's legal function, which returns words. `case` gives its constants.
fn definition(
    writer: &mut Writer,
    number: usize,
    part: &Part,
    words: &Function,
    case: usize,
    variant: Variant,
) -> String {
    let probe = &part.probe;
    let scalar_unit = if variant == Variant::Uniform { " inreg" } else { "" };
    let inputs: Vec<_> = probe.inputs().collect();
    let loaded = loaded_words(probe, variant).filter(|&(_, shift)| shift == 0);
    let param =
        |(input, _): (usize, _)| format!("{}{scalar_unit} %in{input}", integer_name(inputs[input]));
    let params = join(loaded.map(param), ", ");
    let leaf = |writer: &mut Writer, leaf: &Instruction| match (leaf.opcode, leaf.to()) {
        (Opcode::Input(input), _) if variant == Variant::Undef && probe.operand_of(input) == 0 => {
            "undef".into()
        }
        (Opcode::Input(input), to) if is_constant(variant, probe.operand_of(input)) => {
            exact_constant(to, part.cases[case][input])
        }
        (Opcode::Input(input), to) if to.format().is_some() => {
            writer.emit(&format!("bitcast {} %in{input} to {}", integer_name(to), type_name(to)))
        }
        (Opcode::Input(input), _) => format!("%in{input}"),
        (Opcode::Constant(bits), to) => exact_constant(to, bits),
        _ => unreachable!("a probe with no text has no variable"),
    };
    let names = writer.function(words, leaf);
    let ty = format!("[{} x i32]", words.results.len());
    let result = words.results.iter().zip(0..).fold("poison".to_string(), |so_far, (&word, at)| {
        writer.emit(&format!("insertvalue {ty} {so_far}, i32 {}, {at}", names[word]))
    });
    let (id, body) = (probe.id(), writer.finish());
    format!("; {id}\ndefine {ty} @probe{number}({params}) #0 {{\n{body}  ret {ty} {result}\n}}\n")
}

impl Functions {
    pub fn new(batch: &Batch, denormals: DenormalSyntax) -> Self {
        let mut writer = Writer::default();
        let mut functions = vec![];
        let mut numbers = vec![];
        for part in &batch.parts {
            let found = part.instances(batch.variant);
            let in_words = |body: &Function| legalise(body, batch.mode).map(as_words);
            let words = std::cell::LazyCell::new(|| in_words(&part.probe.body));
            let mut copy = |&case: &usize| {
                let number = functions.len();
                let setup = (batch.variant, batch.mode);
                functions.push(match part.function() {
                    Some(text) => {
                        text.print(&format!("probe{number}"), setup, &part.cases[case], denormals)
                    }
                    None => {
                        let special =
                            with_immediates(&part.probe, &part.cases[case], batch.variant)
                                .map(|body| in_words(&body));
                        let words = special
                            .as_ref()
                            .unwrap_or_else(|| &words)
                            .as_ref()
                            .filter(|words| has_its_immediates(words))?;
                        definition(&mut writer, number, part, words, case, batch.variant)
                    }
                });
                Some(number)
            };
            let copies: Vec<_> = found.copies.iter().map(&mut copy).collect();
            numbers.push(found.places.iter().map(|&(copy, _)| copies[copy]).collect());
        }
        let functions = functions.join("\n");
        let ir = match batch.functions().next() {
            Some(first) => {
                let declarations: BTreeMap<_, _> =
                    batch.functions().flat_map(|function| function.declarations()).collect();
                let declarations = join(declarations.values().map(|line| format!("{line}\n")), "");
                format!("target triple = \"{}\"\n\n{functions}{declarations}", first.triple())
            }
            None => format!(
                "target triple = \"amdgcn-amd-amdhsa\"\n\n{functions}\n{}\n\nattributes #0 = {{ nounwind{} }}\n",
                join(writer.declarations, "\n"),
                denormals.attribute(batch.mode)
            ),
        };
        Self { ir, numbers }
    }

    pub fn result_words(probe: &Probe) -> usize {
        probe.result().lanes * word_count(probe.result().scalar)
    }
}
