//! This file decodes and computes the dot products, whose sources are words of narrow lanes.

use super::alu::{AluState, DataType, kernel};
use super::chips::Generation;
use super::instruction::{AluOperation, BitField, Destination, Isa, Rest, SourceOperand, Storage};
use super::integer::extend;
use super::operand::{Bare, place, register};
use super::syntax::Statement;
use crate::float::{Format, Rounding};
use crate::softfloat::{Fpu, Policy};

/// AMD has published neither where this rounds nor what it flushes. So beside the sum that is rounded
/// once, it is tried toward zero, and term by term with every subnormal flushed.
fn float_dot(alu: &AluState, [a, b, sum]: [u64; 3], narrow: Format) -> u64 {
    let to = alu.to.format().unwrap_or(Format::F32);
    let unit = |format, rounding| Fpu { format, policy: Policy { rounding, ..Policy::IEEE } };
    let total = |wide: Format, adjust: &dyn Fn(Fpu) -> Fpu, rounding| {
        let widen = |format, bits| adjust(unit(format, rounding)).to_format(bits, wide);
        let add = |total, shift: u32| {
            let [x, y] = [a, b].map(|pair| widen(narrow, pair >> shift & 0xffff));
            adjust(unit(wide, rounding)).fused(x, y, total)
        };
        adjust(unit(wide, rounding)).to_format([16, 0].into_iter().fold(widen(to, sum), add), to)
    };
    let [nearest, truncated] = [Rounding::NearestEven, Rounding::TowardZero]
        .map(|rounding| total(Format::F64, &|fpu| fpu, rounding));
    alu.among(
        nearest,
        [truncated, total(Format::F32, &super::float::flushing, Rounding::NearestEven)],
    )
}

/// The sources with the halves that bits 16 to 19 of `shape` choose for each factor's two lanes.
fn chosen([a, b, sum]: [u64; 3], shape: u64) -> [u64; 3] {
    let half = |word: u64, bit: u32| word >> (16 * (shape >> bit & 1)) & 0xffff;
    [half(a, 16) | half(a, 17) << 16, half(b, 18) | half(b, 19) << 16, sum]
}

/// `shape` is the bits of a lane, and above them whether it is signed.
fn integer_dot([a, b, sum]: [u64; 3], shape: u64) -> u64 {
    let bits = shape as u8;
    let product = |shift: u32| {
        [a, b]
            .map(|word| extend(word >> shift, bits.into(), shape >> 8 & 1 != 0))
            .into_iter()
            .fold(1, u64::wrapping_mul)
    };
    (0..32).step_by(bits.into()).map(product).fold(sum, u64::wrapping_add)
}

pub fn decode(statement: &Statement, isa: Isa) -> Option<Vec<AluOperation>> {
    let words: Vec<_> = statement.mnemonic.split('_').filter(|word| *word != "dual").collect();
    let ["v", name, to, from] = words[..] else { return None };
    let to = DataType::parse(to).filter(|_| isa.generation >= Generation::Gfx9)?;
    let (target, a, b, sum) = match statement.operands[..] {
        [target, a, b] if name.ends_with('c') => (target, a, b, target),
        [target, a, b, sum] => (target, a, b, sum),
        _ => return None,
    };
    let source = |text: &str, ty: DataType| {
        let bare = Bare::of(text);
        let field = if ty.bits() == 16 {
            BitField::half(bare.half == Some(true))
        } else {
            BitField::low(32)
        };
        (!bare.neg && !bare.abs)
            .then_some(SourceOperand { field, ..SourceOperand::plain(place(bare.text, ty)?, ty) })
    };
    // What an inline float gives the second lane of a short form differs by generation.
    let factor = |text: &str| match place(text, DataType::parse(from).unwrap_or(DataType::WORD)) {
        _ if text.contains('.') && (name.ends_with('c') || to.bits() == 16 || from == "bf16") => {
            None
        }
        Some(constant @ Storage::Constant(_)) => {
            Some(SourceOperand::plain(constant, DataType::WORD))
        }
        _ => source(text, DataType::WORD),
    };
    let selectors = [("op_sel", 0), ("op_sel_hi", 0), ("op_sel", 1), ("op_sel_hi", 1)];
    let takes_high =
        selectors.map(|(name, at)| statement.bit(name, at).unwrap_or(name == "op_sel_hi"));
    let halves = takes_high.iter().rev().fold(0, |bits, &is_high| bits << 1 | u64::from(is_high));
    let (kernel, shape): (super::alu::Kernel, u64) = match from {
        "f16" => (
            kernel!(|alu, a, b, sum, shape| float_dot(
                alu,
                chosen([a, b, sum], shape),
                Format::F16
            )),
            0,
        ),
        "bf16" => (
            kernel!(|alu, a, b, sum, shape| float_dot(
                alu,
                chosen([a, b, sum], shape),
                Format::Bf16
            )),
            0,
        ),
        "i16" | "i8" | "i4" | "u16" | "u8" | "u4" => (
            kernel!(|_, a, b, sum, shape| integer_dot(chosen([a, b, sum], shape), shape)),
            from[1..].parse::<u64>().ok()? | u64::from(from.starts_with('i')) << 8,
        ),
        _ => return None,
    };
    let shape = SourceOperand::plain(Storage::Constant(shape | halves << 16), DataType::WORD);
    let sources = vec![factor(a)?, factor(b)?, source(sum, to)?, shape];
    let bare = Bare::of(target);
    let mut destination =
        Destination::whole(register(bare.text, 32).filter(|found| !found.is_scalar())?, 32);
    if to.bits() == 16 {
        (destination.field, destination.rest) =
            (BitField::half(bare.half == Some(true)), Rest::Kept);
    }
    let selects_lanes =
        |modifier: &&str| modifier.starts_with("op_sel") && to.bits() == 32 && from.ends_with("16");
    statement
        .modifiers
        .iter()
        .all(selects_lanes)
        .then(|| vec![AluOperation::plain(kernel, sources, to, destination)])
}
