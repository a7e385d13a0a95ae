//! Holds a module as lists of instructions, and turns words into that and back.

use super::refusal::{Taken, invalid, require};
use crate::panics::quietly;
use base64::prelude::{BASE64_STANDARD, Engine};
use rspirv::binary::{Assemble, Consumer, ParseAction};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op, Word};
use std::collections::HashSet;

#[derive(Clone, Debug, Default)]
pub struct SpirvModule {
    /// The number after the point.
    pub minor_version: u8,
    /// Every id is below it.
    pub bound: Word,
    /// All but the functions. It need be in order only within each of SPIR-V's sections.
    pub head: Vec<Instruction>,
    /// Each starts with its `OpFunction`.
    pub functions: Vec<Vec<Instruction>>,
}

/// An instruction's operands by their places. One that is missing is the module's fault.
pub trait Operands {
    fn op(&self) -> Op;
    fn id(&self, at: usize) -> Taken<Word>;
    fn number(&self, at: usize) -> Taken<u64>;
    fn string(&self, at: usize) -> &str;
    fn ids(&self) -> impl Iterator<Item = Word>;
    fn ty(&self) -> Taken<Word>;

    /// For an `OpDecorate`: its target, its kind and its first operand.
    fn decoration(&self) -> Option<(Word, Decoration, Option<&Operand>)>;
}

impl Operands for Instruction {
    fn op(&self) -> Op {
        self.class.opcode
    }

    fn id(&self, at: usize) -> Taken<Word> {
        self.operands
            .get(at)
            .and_then(Operand::id_ref_any)
            .map_or_else(|| invalid("an operand is missing"), Ok)
    }

    fn number(&self, at: usize) -> Taken<u64> {
        match self.operands.get(at) {
            Some(&(Operand::LiteralBit32(number) | Operand::LiteralExtInstInteger(number))) => {
                Ok(number.into())
            }
            Some(&Operand::LiteralBit64(number)) => Ok(number),
            _ => invalid("a number is missing"),
        }
    }

    fn string(&self, at: usize) -> &str {
        if let Some(Operand::LiteralString(text)) = self.operands.get(at) { text } else { "" }
    }

    fn ids(&self) -> impl Iterator<Item = Word> {
        self.operands.iter().filter_map(Operand::id_ref_any)
    }

    fn ty(&self) -> Taken<Word> {
        self.result_type.map_or_else(|| invalid("a value has no type"), Ok)
    }

    fn decoration(&self) -> Option<(Word, Decoration, Option<&Operand>)> {
        match (self.op(), &self.operands[..]) {
            (Op::Decorate, [Operand::IdRef(target), Operand::Decoration(kind), rest @ ..]) => {
                Some((*target, *kind, rest.first()))
            }
            _ => None,
        }
    }
}

#[derive(Default)]
struct Collector {
    module: SpirvModule,
    is_in_function: bool,
    /// The sets of instructions that only carry debugging information.
    idle_sets: HashSet<Word>,
}

impl Consumer for Collector {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        (self.module.minor_version, self.module.bound) = (header.version().1, header.bound);
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        let op = instruction.op();
        if op == Op::Function {
            self.module.functions.push(vec![]);
            self.is_in_function = true;
        }
        match (op, self.module.functions.last_mut().filter(|_| self.is_in_function)) {
            (Op::ExtInstImport, _) if instruction.string(0).starts_with("NonSemantic.") => {
                self.idle_sets.extend(instruction.result_id)
            }
            (Op::ExtInst, _)
                if instruction.id(0).is_ok_and(|set| self.idle_sets.contains(&set)) => {}
            (_, Some(function)) => function.push(instruction),
            (_, None) => self.module.head.push(instruction),
        }
        self.is_in_function &= op != Op::FunctionEnd;
        ParseAction::Continue
    }
}

/// The place of an instruction's section in a module.
fn section(op: Op) -> usize {
    let sections: [&[Op]; 9] = [
        &[Op::Capability],
        &[Op::Extension],
        &[Op::ExtInstImport],
        &[Op::MemoryModel],
        &[Op::EntryPoint],
        &[Op::ExecutionMode, Op::ExecutionModeId],
        &[Op::String],
        &[Op::Name, Op::MemberName],
        &[Op::Decorate, Op::MemberDecorate],
    ];
    sections.iter().position(|ops| ops.contains(&op)).unwrap_or(sections.len())
}

/// The same words with no source text, and with names that are UTF-8. Some versions of glslang garble any other letter than ASCII's.
fn with_plain_strings(words: &[u32]) -> Vec<u32> {
    let (header, mut rest) = words.split_at(words.len().min(5));
    let mut kept = header.to_vec();
    while let Some(&first) = rest.first()
        && let Some((made, after)) = rest.split_at_checked((first as usize >> 16).max(1))
    {
        rest = after;
        let start = match Op::from_u32(first & 0xffff) {
            Some(Op::Source | Op::SourceContinued | Op::ModuleProcessed) => continue,
            Some(Op::String | Op::Name) => 2,
            Some(Op::MemberName) => 3,
            _ => made.len(),
        };
        let (head, text) = made.split_at(start.min(made.len()));
        let mut bytes: Vec<_> = text.iter().flat_map(|word| word.to_le_bytes()).collect();
        if str::from_utf8(&bytes).is_err() {
            bytes.iter_mut().filter(|byte| !byte.is_ascii()).for_each(|byte| *byte = b'_');
            bytes.last_mut().into_iter().for_each(|end| *end = 0);
        }
        kept.extend(
            head.iter().copied().chain(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)),
        );
    }
    [&kept, rest].concat()
}

impl SpirvModule {
    /// In either byte order.
    pub fn words_of(bytes: &[u8]) -> Taken<Vec<u32>> {
        let (chunks, rest) = bytes.as_chunks();
        let read = match chunks.first() {
            Some(&first) if u32::from_le_bytes(first) == MAGIC_NUMBER => u32::from_le_bytes,
            Some(&first) if u32::from_be_bytes(first) == MAGIC_NUMBER => u32::from_be_bytes,
            _ => return Err("it does not start with SPIR-V's magic number".into()),
        };
        require(rest.is_empty(), "it is cut short in the middle of a word")?;
        Ok(chunks.iter().copied().map(read).collect())
    }

    pub fn parse(words: &[u32]) -> Taken<Self> {
        let mut collector = Collector::default();
        // rspirv asserts where some operands are missing.
        let parsed = quietly(|| {
            rspirv::binary::parse_words(with_plain_strings(words), &mut collector)
                .map_err(|why| why.to_string())
        });
        parsed.flatten().or_else(|why| invalid(&format!("it is damaged or cut short ({why})")))?;
        let module = collector.module;
        let defined: HashSet<_> =
            module.functions.iter().filter_map(|function| function[0].result_id).collect();
        let is_whole = !collector.is_in_function
            && !defined.is_empty()
            && module
                .all(Op::EntryPoint)
                .all(|entry| entry.id(1).is_ok_and(|id| defined.contains(&id)));
        require(is_whole, "it is cut short, or has no function").map(|()| module)
    }

    pub fn words(&self) -> Vec<u32> {
        let mut words =
            vec![MAGIC_NUMBER, 1 << 16 | u32::from(self.minor_version) << 8, 0, self.bound, 0];
        let mut head: Vec<_> = self.head.iter().collect();
        head.sort_by_key(|instruction| section(instruction.op()));
        for instruction in head.into_iter().chain(self.functions.iter().flatten()) {
            instruction.assemble_into(&mut words);
        }
        words
    }

    /// As one line of text, which a report can hold.
    pub fn encoded(&self) -> String {
        BASE64_STANDARD
            .encode(self.words().iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    pub fn decode(text: &str) -> Taken<Self> {
        Self::parse(&Self::words_of(
            &BASE64_STANDARD.decode(text).or_else(|_| invalid("its text is damaged"))?,
        )?)
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = &Instruction> {
        self.head.iter().filter(move |instruction| instruction.op() == op)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.head.iter().chain(self.functions.iter().flatten())
    }

    /// Each id that has this decoration, with its first operand.
    pub fn decorated(&self, wanted: Decoration) -> impl Iterator<Item = (Word, Option<&Operand>)> {
        let all = self.head.iter().filter_map(Operands::decoration);
        all.filter(move |&(_, kind, _)| kind == wanted)
            .map(|(target, _, operand)| (target, operand))
    }

    /// The id of its first function, which is the one under test once it has been cut out.
    pub fn root(&self) -> Word {
        self.functions[0][0].result_id.unwrap_or_default()
    }
}
