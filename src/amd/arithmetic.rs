//! This file decodes an arithmetic instruction: its family, its types, its encoding and its
//! modifiers.

use super::alu::DataType;
use super::chips::Generation;
use super::families::{Family, Flag, Gives, SourceRole, float_family, integer_family};
use super::instruction::{
    AluOperation, BitField, Destination, Isa, Register, Rest, SourceOperand, Storage,
};
use super::integer::extend;
use super::operand::{Bare, place, register, written};
use super::syntax::{Statement, integer};
use crate::float::Format;
use itertools::Itertools;

const HALF: DataType = DataType::Float(Format::F16);
const BFLOAT: DataType = DataType::Float(Format::Bf16);
const SINGLE: DataType = DataType::Float(Format::F32);

/// The families whose result has another type than their operands.
const CONVERTING: [&str; 4] = ["cvt", "frexp_exp", "pack", "dot"];

/// The scalar instructions that hold a 16-bit constant, which their type extends.
const SHORT_CONSTANTS: [&str; 5] = ["movk", "cmovk", "cmpk", "addk", "mulk"];

/// The families that have an f64 form, beside the comparisons.
const IN_DOUBLE: &str = "add mul fma fmac fmaak fmamk min max minimum maximum floor ceil trunc rndne fract frexp_mant \
                         frexp_exp ldexp rcp sqrt rsq trig_preop div_scale div_fixup div_fmas cvt";

/// How an instruction finds the parts of its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Plain,
    /// Each operand selects a byte or a half.
    Sdwa,
    /// The same operation on both halves of a register, or on both registers of a pair.
    Packed,
    /// Each source is an f32 or a half, and an f16 result goes to the high half or the low.
    Mixed {
        high: bool,
    },
}

struct ArithmeticDecoder<'a> {
    statement: &'a Statement<'a>,
    isa: Isa,
    name: String,
    family: Family,
    encoding: Encoding,
    is_scalar: bool,
    from: DataType,
    to: DataType,
}

/// The operations of one statement, or `None` if anything about it is not known.
pub fn decode(statement: &Statement, isa: Isa) -> Option<Vec<AluOperation>> {
    let parts = statement.mnemonic.split('_');
    let (types, words): (Vec<_>, Vec<_>) =
        parts.map(|word| DataType::parse(word).ok_or(word)).partition_result();
    let (&to, &from) = types.first().zip(types.last())?;
    // `v_s_rcp_f32` and its like are the vector unit's functions on scalar registers.
    let is_scalar = words.starts_with(&["s"]) || words.starts_with(&["v", "s"]);
    if !is_scalar && words.first() != Some(&"v") {
        return None;
    }
    let is_selector = |modifier: &&str| modifier.contains("_sel:") && !modifier.starts_with("op_");
    let encoding = match words[..] {
        [.., "sdwa"] => Encoding::Sdwa,
        // An assembler takes a selector to ask for this form.
        _ if statement.modifiers.iter().any(is_selector) => Encoding::Sdwa,
        [_, "pk", ..] if from.bits() == 16 => Encoding::Packed,
        [_, "pk", "add" | "mul" | "fma"] if from == SINGLE => Encoding::Packed,
        [_, "pk", "mov"] if from.bits() == 32 => Encoding::Packed,
        [_, "pk", ..] => return None,
        [.., mix @ ("mix" | "mixlo" | "mixhi")] => Encoding::Mixed { high: mix == "mixhi" },
        _ => Encoding::Plain,
    };
    let name = family_name(&words, encoding, from);
    let family = match to.format().or(from.format()) {
        Some(_) => float_family(&name)?,
        None => integer_family(&name, is_scalar)?,
    };
    let decoder = ArithmeticDecoder { statement, isa, name, family, encoding, is_scalar, from, to };
    let takes_modifiers = statement.modifiers.iter().all(|modifier| decoder.takes(modifier));
    if decoder.exists() && takes_modifiers { decoder.operations() } else { None }
}

/// The words that tell one family from another.
fn family_name<'a>(words: &[&'a str], encoding: Encoding, from: DataType) -> String {
    let word = |&word: &&'a str| match word {
        "v" | "s" | "dual" | "sdwa" | "nc" | "co" | "num" | "saveexec" => None,
        "pk" if encoding == Encoding::Packed => None,
        // On 16 bits it names gfx8's way of writing a register, and no other arithmetic.
        "legacy" if from.bits() == 16 => None,
        "mixlo" | "mixhi" => Some("mix"),
        "cmpx" => Some("cmp"),
        _ if SHORT_CONSTANTS.contains(&word) => word.strip_suffix('k'),
        _ => Some(word),
    };
    words.iter().filter_map(word).join("_")
}

pub(super) fn selected(selector: &str) -> Option<BitField> {
    let (size, index) = selector.split_once('_').unwrap_or((selector, "0"));
    let bits = [("BYTE", 8), ("WORD", 16), ("DWORD", 32)].iter().find(|known| known.0 == size)?.1;
    let shift = bits * u32::from(index.parse::<u8>().ok()?);
    (shift < 32).then_some(BitField { shift, bits })
}

/// One word of a 64-bit operand. What the high word of a constant is has not been published.
fn word_of_pair(text: &str, ty: DataType, high: bool) -> Option<Storage> {
    match (register(text, 64), place(text, ty)) {
        (Some(first), _) => Some(Storage::Register(first.plus(high.into()))),
        (_, Some(constant @ Storage::Constant(bits))) if !high || bits == 0 => Some(constant),
        _ => None,
    }
}

impl ArithmeticDecoder<'_> {
    fn has(&self, word: &str) -> bool {
        self.statement.mnemonic.split('_').any(|part| part == word)
    }

    /// Whether each operand is a pair of registers that holds two values.
    fn is_pair(&self) -> bool {
        self.encoding == Encoding::Packed && self.from.bits() == 32
    }

    /// Whether this form has the modifier, so that none is ignored.
    fn takes(&self, modifier: &str) -> bool {
        let Some((name, value)) = modifier.split_once(':') else { return modifier == "clamp" };
        let is_bits =
            value.trim_matches(['[', ']']).split(',').all(|bit| ["0", "1"].contains(&bit.trim()));
        match name {
            "mul" | "div" => true,
            "bitop3" => self.name.starts_with("bitop"),
            "op_sel" => is_bits && self.isa.generation >= Generation::Gfx9,
            "op_sel_hi" | "neg_lo" | "neg_hi" => {
                is_bits && matches!(self.encoding, Encoding::Packed | Encoding::Mixed { .. })
            }
            "dst_sel" | "dst_unused" | "src0_sel" | "src1_sel" => self.encoding == Encoding::Sdwa,
            _ => false,
        }
    }

    /// Whether the generation has the family in this form and width, as far as floats go.
    fn exists(&self) -> bool {
        use Generation::*;
        let name = &*self.name;
        let generation = self.isa.generation;
        let Some(format) = self.to.format().or(self.from.format()) else { return true };
        let among = |names: &str| names.split(' ').any(|known| known == name);
        let has_width = match format {
            Format::F16 => generation >= Gfx8 || name.starts_with("cvt"),
            Format::F32 => true,
            Format::Bf16 => among("cvt cvt_pk fma_mix"),
            Format::F64 => name.starts_with("cmp") || among(IN_DOUBLE),
        };
        let is_on_scalar_unit = self.statement.mnemonic.starts_with("s_");
        if name == "fma_mix" && self.from == BFLOAT {
            return generation == Gfx12_5;
        } else if (self.from != self.to
            && !CONVERTING.iter().any(|family| name.starts_with(family)))
            || (self.is_scalar && format == Format::F64)
            || (is_on_scalar_unit && self.family.gives == Gives::Approximation)
        {
            return false;
        }
        let generations = match name {
            "cvt_pk"
                if self.from == SINGLE && self.to.format().is_none() && self.to.bits() == 16 =>
            {
                Gfx11..=Gfx12_5
            }
            // These are CDNA's.
            "cvt_pk"
                if self.from != SINGLE || self.to.format().is_none_or(|to| to.width() != 16) =>
            {
                return false;
            }
            "cvt" if format == Format::Bf16 => return false,
            "fmaak" | "fmamk" if format == Format::F64 => Gfx12_5..=Gfx12_5,
            _ if name == "cvt_pk" || self.is_pair() || self.from == BFLOAT => {
                let is_widening = name == "cvt" && self.to == SINGLE;
                return has_width
                    && [Gfx9, Gfx12_5].contains(&generation)
                    && (self.from != BFLOAT || is_widening);
            }
            "minimum3" | "maximum3"
                if generation == Gfx9
                    && (format == Format::F32 || self.encoding == Encoding::Packed) =>
            {
                Gfx9..=Gfx9
            }
            _ if self.has("num") || name.contains("imum") => Gfx12..=Gfx12_5,
            _ if self.is_scalar => Gfx11_5..=Gfx12_5,
            "min3" | "max3" | "med3" if format == Format::F16 => Gfx9..=Gfx12_5,
            "mad" | "mac" | "madak" | "madmk" | "mad_legacy" | "mac_legacy" => Gfx7..=Gfx10,
            "min_legacy" | "max_legacy" => Gfx7..=Gfx7,
            "mad_mix" => Gfx9..=Gfx9,
            _ if self.has("dual") || among("minmax maxmin") => Gfx11..=Gfx12_5,
            _ if self.encoding == Encoding::Sdwa => Gfx8..=Gfx10_3,
            _ if self.encoding != Encoding::Plain => Gfx9..=Gfx12_5,
            _ => Gfx7..=Gfx12_5,
        };
        has_width && generations.contains(&generation)
    }

    fn operations(&self) -> Option<Vec<AluOperation>> {
        if self.has("saveexec") {
            return self.saving_exec();
        }
        if self.is_pair() && self.name == "mov" {
            return self.moving_pair();
        }
        let mut operands = &self.statement.operands[..];
        let wave = self.isa.wave as u32;
        let is_written = |role: &&SourceRole| {
            !matches!(role, SourceRole::Accumulator | SourceRole::Lane | SourceRole::TruthTable)
        };
        let written_sources = self.family.sources.iter().filter(is_written).count();

        if self.family.gives == Gives::Truth {
            let mut destinations = vec![];
            if self.is_scalar {
                destinations.push(Destination::whole(Register::SCC, 32));
            } else if operands.len() > written_sources {
                destinations.push(Destination::mask(written(operands[0], wave)?));
                operands = &operands[1..];
            }
            if self.has("cmpx") {
                destinations.push(Destination::mask(Register::EXEC));
            }
            let test = |&destination| self.flag(operands, destination);
            return if destinations.is_empty() {
                None
            } else {
                destinations.iter().map(test).collect()
            };
        }

        let (&target, mut sources) = operands.split_first()?;
        // `s_addk_i32` and `s_mulk_i32` take their first source from their destination.
        if self.has("addk") || self.has("mulk") {
            sources = operands;
        }
        let flag = match self.family.flag {
            Flag::Computed(kernel) if self.is_scalar && self.from.bits() == 32 => {
                Some((kernel, Destination::whole(Register::SCC, 32)))
            }
            Flag::Computed(kernel) if !self.is_scalar && sources.len() > written_sources => {
                let mask = written(sources[0], wave)?;
                sources = &sources[1..];
                Some((kernel, Destination::mask(mask)))
            }
            _ => None,
        };
        let halves: &[bool] =
            if self.encoding == Encoding::Packed { &[false, true] } else { &[false] };
        let operation = |&high: &bool| {
            self.operation(sources, self.destination(target, high, written_sources)?, high)
        };
        let mut operations: Vec<_> = halves.iter().map(operation).collect::<Option<_>>()?;
        if let Some((kernel, destination)) = flag {
            operations.push(AluOperation { kernel, ..self.flag(sources, destination)? });
        }
        Some(operations)
    }

    /// `v_pk_mov_b32` takes each word from a source of its own, and `op_sel` says which of its two.
    fn moving_pair(&self) -> Option<Vec<AluOperation>> {
        let [target, first, second] = self.statement.operands[..] else { return None };
        let word = |(at, text): (usize, &str)| {
            let place =
                word_of_pair(text, self.from, self.statement.bit("op_sel", at) == Some(true))?;
            let destination = self.destination(target, at == 1, 2)?;
            let sources = vec![SourceOperand::plain(place, self.from)];
            Some(AluOperation { sources, ..self.operation(&[first], destination, false)? })
        };
        [first, second].into_iter().enumerate().map(word).collect()
    }

    /// `s_and_saveexec_b64` and its like copy the exec mask, and combine it with their source.
    fn saving_exec(&self) -> Option<Vec<AluOperation>> {
        let [saved, source] = self.statement.operands[..] else { return None };
        let bits = self.to.bits();
        let exec = if self.to.bits() == 64 { "exec" } else { "exec_lo" };
        let change =
            self.operation(&[source, exec], Destination::whole(Register::EXEC, bits), false)?;
        let save = AluOperation {
            kernel: integer_family("mov", true)?.kernel,
            sources: change.sources.get(1..)?.into(),
            destination: Destination::whole(written(saved, bits)?, bits),
            tests_result: false,
            ..change
        };
        Some(vec![save, change])
    }

    /// Output modifiers apply to an instruction's value, and not to its flag.
    fn flag(&self, operands: &[&str], destination: Destination) -> Option<AluOperation> {
        Some(AluOperation {
            scale: 0,
            clamps: false,
            ..self.operation(operands, destination, false)?
        })
    }

    /// `high` is for the second half of a packed instruction.
    fn operation(
        &self,
        operands: &[&str],
        destination: Destination,
        high: bool,
    ) -> Option<AluOperation> {
        // Only the low bits of its count matter, so that may be named as a half.
        let is_count = |at| at == 2 && self.name.starts_with("align");
        let mut texts = operands
            .iter()
            .enumerate()
            .map(|(at, &text)| text.strip_suffix(".l").filter(|_| is_count(at)).unwrap_or(text));
        let mut sources = vec![];
        for (at, &role) in self.family.sources.iter().enumerate() {
            sources.push(match role {
                SourceRole::Lane => SourceOperand::plain(Storage::LaneNumber, DataType::WORD),
                SourceRole::TruthTable => {
                    let table = self.statement.modifier("bitop3").map_or(Some(0), integer)?;
                    SourceOperand::plain(
                        Storage::Constant(u8::try_from(table).ok()?.into()),
                        DataType::WORD,
                    )
                }
                SourceRole::Accumulator => SourceOperand {
                    field: destination.field,
                    ..SourceOperand::plain(destination.place, self.to)
                },
                SourceRole::Condition if self.is_scalar => {
                    SourceOperand::plain(Storage::Register(Register::SCC), DataType::WORD)
                }
                SourceRole::Condition => {
                    SourceOperand::plain(self.condition(texts.next())?, DataType::WORD)
                }
                _ => self.source(texts.next()?, at, self.type_of(role), high)?,
            });
        }
        let scale = match (self.statement.modifier("mul"), self.statement.modifier("div")) {
            (None, None) => 0,
            (Some("2"), None) => 1,
            (Some("4"), None) => 2,
            (None, Some("2")) => -1,
            _ => return None,
        };
        let clamps = self.statement.modifiers.contains(&"clamp");
        let is_modifiable = self.family.gives != Gives::Pair
            && (self.to.format().is_some() || (scale == 0 && self.to.bits() < 64));
        if texts.next().is_some() || ((clamps || scale != 0) && !is_modifiable) {
            return None;
        }
        Some(AluOperation {
            kernel: self.family.kernel,
            from: self.from,
            to: self.to,
            is_scalar: self.is_scalar,
            is_transcendental: self.family.gives == Gives::Approximation,
            sources,
            destination,
            scale,
            clamps,
            tests_result: self.is_scalar && matches!(self.family.flag, Flag::NonZero),
        })
    }

    fn type_of(&self, role: SourceRole) -> DataType {
        match role {
            SourceRole::First => self.to,
            // A 16-bit instruction's count or mask is a half too.
            SourceRole::Word if !self.is_scalar && self.to.bits() == 16 => DataType::Unsigned(16),
            SourceRole::Word => DataType::WORD,
            SourceRole::Exponent => DataType::Signed(self.from.bits().min(32) as u8),
            _ => self.from,
        }
    }

    /// VCC, unless the text names a mask.
    fn condition(&self, text: Option<&str>) -> Option<Storage> {
        let Some(text) = text else { return Some(Storage::Mask(Register::VCC)) };
        match (register(text, self.isa.wave as u32), integer(text)) {
            (Some(mask), _) => Some(Storage::Mask(mask)),
            (_, Some(all @ (0 | -1))) => Some(Storage::Constant(all.unsigned_abs())),
            _ => (text == "null").then_some(Storage::Constant(0)),
        }
    }

    /// In a short encoding from gfx11 on, the top bit of a 16-bit operand's register number picks
    /// the high half. Older disassemblers print that as a register from 128 up.
    fn named_half(&self, register: Register, bare: &Bare, bits: u32) -> (Register, Option<bool>) {
        let has_halves =
            self.isa.generation >= Generation::Gfx11 && self.statement.is_short && bits == 16;
        match register {
            Register::Vector(number @ 128..) if has_halves && bare.half.is_none() => {
                (Register::Vector(number - 128), Some(true))
            }
            _ => (register, bare.half),
        }
    }

    /// A literal's whole word, which the text may show only a half of.
    fn literal(&self, at: usize) -> Option<Storage> {
        const LITERAL: u32 = 255;
        let [_, sources, literal] = self.statement.words[..] else { return None };
        let is_long_form = !self.is_scalar && !self.has("dual") && at < 3;
        (is_long_form && sources >> (9 * at) & 0x1ff == LITERAL)
            .then_some(Storage::Constant(literal.into()))
    }

    /// A half's bit of `op_sel`, which LLVM 19 leaves out of the text of many instructions. In the
    /// encoding the destination's bit is always the fourth.
    fn selects_high(&self, in_text: usize, in_encoding: usize) -> Option<bool> {
        const LONG_FORM: u32 = 0x35;
        let has_long_form = self.isa.generation >= Generation::Gfx11;
        match self.statement.words[..] {
            [word, _, ..] if has_long_form && word >> 26 == LONG_FORM => {
                Some(word >> (11 + in_encoding) & 1 == 1)
            }
            _ => self.statement.bit("op_sel", in_text),
        }
    }

    fn source(&self, text: &str, at: usize, ty: DataType, high: bool) -> Option<SourceOperand> {
        let bare = Bare::of(text);
        let statement = self.statement;
        let widens = matches!(self.encoding, Encoding::Mixed { .. })
            && statement.bit("op_sel_hi", at) == Some(true);
        let ty = match self.encoding {
            Encoding::Mixed { .. } if widens && self.from == BFLOAT => BFLOAT,
            Encoding::Mixed { .. } if widens => HALF,
            Encoding::Mixed { .. } => SINGLE,
            _ => ty,
        };
        let literal = if ty.bits() < 64 { self.literal(at) } else { None };
        let takes_high = match high {
            true => statement.bit("op_sel_hi", at).unwrap_or(true),
            false => statement.bit("op_sel", at).unwrap_or(false),
        };
        let storage = match self.is_pair() {
            true => word_of_pair(bare.text, ty, takes_high),
            false => literal.or_else(|| place(bare.text, ty)),
        };
        let (place, half) = match storage? {
            Storage::Register(Register::Vector(_)) if self.is_scalar => return None,
            Storage::Register(register) => {
                let (register, half) = self.named_half(register, &bare, ty.bits());
                (Storage::Register(register), half)
            }
            Storage::Constant(bits) if SHORT_CONSTANTS.iter().any(|word| self.has(word)) => {
                (Storage::Constant(extend(bits, 16, ty.is_signed())), None)
            }
            other => (other, None),
        };
        let is_inline_float =
            matches!(place, Storage::Constant(_)) && literal.is_none() && bare.text.contains('.');
        let field = match self.encoding {
            Encoding::Sdwa => {
                selected(statement.modifier(["src0_sel", "src1_sel"].get(at)?).unwrap_or("DWORD"))?
            }
            Encoding::Packed if self.is_pair() => BitField::low(32),
            // From gfx11 on, this one instruction has an inline float in both halves.
            Encoding::Packed
                if self.name == "fmac"
                    && self.isa.generation >= Generation::Gfx11
                    && is_inline_float =>
            {
                BitField::half(false)
            }
            Encoding::Packed if high => BitField::half(takes_high),
            _ if ty.bits() == 16 => {
                BitField::half(half.or(self.selects_high(at, at)).unwrap_or(false))
            }
            _ if half.is_some() || statement.bit("op_sel", at) == Some(true) => return None,
            _ => BitField::low(ty.bits()),
        };
        let negated = statement.bit(if high { "neg_hi" } else { "neg_lo" }, at) == Some(true);
        let abs = bare.abs;
        let neg = bare.neg || negated;
        // Of the integer instructions, only those that move bits take a float's modifiers.
        if (abs || neg) && ty.format().is_none() && !["mov", "cndmask"].contains(&&*self.name) {
            return None;
        }
        Some(SourceOperand { place, field, sign_extends: bare.sign_extends, ty, abs, neg, widens })
    }

    fn destination(&self, text: &str, high: bool, sources: usize) -> Option<Destination> {
        let bare = Bare::of(text);
        let statement = self.statement;
        if self.is_pair() {
            let first = register(text, 64).filter(|first| !first.is_scalar())?;
            return Some(Destination::whole(first.plus(high.into()), 32));
        }
        let bits = if self.family.gives == Gives::Pair { 32 } else { self.to.bits() };
        let (register, half) = self.named_half(written(bare.text, bits)?, &bare, bits);
        if register.is_scalar() != self.is_scalar {
            return None;
        }
        let (field, rest) = match self.encoding {
            Encoding::Sdwa => {
                let field = selected(statement.modifier("dst_sel").unwrap_or("DWORD"))?;
                let rest = match statement.modifier("dst_unused").unwrap_or("UNUSED_PRESERVE") {
                    "UNUSED_PAD" => Rest::Zero,
                    "UNUSED_SEXT" => Rest::Sign,
                    "UNUSED_PRESERVE" => Rest::Kept,
                    _ => return None,
                };
                // A 16-bit result that is written as a whole word has zeros above it.
                if field.bits > bits { (BitField::low(bits), Rest::Zero) } else { (field, rest) }
            }
            Encoding::Packed => (BitField::half(high), Rest::Kept),
            Encoding::Mixed { high } if bits == 16 => (BitField::half(high), Rest::Kept),
            _ if bits == 16 && !self.is_scalar => {
                let selector = if self.family.sources.contains(&SourceRole::Accumulator) {
                    3
                } else {
                    sources
                };
                let high = half.or(self.selects_high(selector, 3)).unwrap_or(false);
                let rest = if high || self.keeps_other_half() { Rest::Kept } else { Rest::Zero };
                (BitField::half(high), rest)
            }
            _ => (BitField::low(bits), Rest::Zero),
        };
        Some(Destination { place: Storage::Register(register), field, rest })
    }

    /// Whether a 16-bit result leaves the rest of its register alone. gfx9 does so only in the
    /// instructions that it gave `op_sel`, and in `v_mac` and its like.
    fn keeps_other_half(&self) -> bool {
        match self.isa.generation {
            Generation::Gfx7 | Generation::Gfx8 => false,
            Generation::Gfx9 => {
                let is_signed_sum = self.to.is_signed() && ["add", "sub"].contains(&&*self.name);
                (self.family.sources.len() == 3 && !self.has("legacy")) || is_signed_sum
            }
            _ => true,
        }
    }
}
