//! This file decodes the conversions between f32 and the 8-bit floats.

use super::alu::{AluState, DataType, kernel};
use super::arithmetic::selected;
use super::chips::Generation;
use super::instruction::{AluOperation, BitField, Destination, Isa, Rest, SourceOperand, Storage};
use super::operand::{Bare, place, register};
use super::syntax::{Statement, integer};
use crate::float::{Float8, Format};

const SINGLE: DataType = DataType::Float(Format::F32);

/// What is out of range becomes a special value, or under some modes the largest number.
fn narrowed(alu: &AluState, format: u64, single: u64) -> u64 {
    let format = Float8::numbered(format);
    let largest = format.max_finite() | (single >> 24 & 0x80);
    alu.either(format.narrow(single), format.nearest(single).unwrap_or(largest))
}

/// The first bit of the byte or the pair that is widened, which each generation names in its own way.
fn first_bit(statement: &Statement, source: &Bare, bits: u32) -> Option<u32> {
    let bit = |at| u32::from(statement.bit("op_sel", at) == Some(true));
    let in_half = 16 * u32::from(source.half == Some(true));
    Some(match statement.modifiers.first().and_then(|modifier| modifier.split_once(':')) {
        _ if statement.modifiers.len() > 1 => return None,
        Some(("src0_sel", selector)) => selected(selector)?.shift,
        Some(("byte_sel", byte)) => 8 * u32::try_from(integer(byte)?).ok()?,
        Some(("op_sel", _)) if bits == 16 => 16 * bit(0),
        Some(("op_sel", _)) => 16 * bit(0) + 8 * bit(1),
        _ if statement.modifiers.is_empty() => in_half,
        _ => return None,
    })
    .filter(|first| first + bits <= 32)
}

pub fn decode(statement: &Statement, isa: Isa) -> Option<Vec<AluOperation>> {
    (isa.generation == Generation::Gfx9 || isa.generation >= Generation::Gfx12).then_some(())?;
    let name = statement.mnemonic.trim_end_matches("_sdwa").strip_prefix("v_cvt_")?;
    let format = Float8 { is_wide: name.contains("bf8"), is_fnuz: isa.has_fnuz };
    let format = SourceOperand::plain(Storage::Constant(format.number()), DataType::WORD);
    let vector = |text, bits| register(text, bits).filter(|found| !found.is_scalar());
    match (&*name.replace("bf8", "fp8"), &statement.operands[..]) {
        (name @ ("f32_fp8" | "pk_f32_fp8"), &[target, source]) => {
            let (lanes, source) = (if name == "f32_fp8" { 1 } else { 2 }, Bare::of(source));
            let (first, target) =
                (first_bit(statement, &source, 8 * lanes)?, vector(target, 32 * lanes)?);
            let word = SourceOperand::plain(place(source.text, DataType::WORD)?, DataType::WORD);
            let lane = |lane: u32| {
                let byte =
                    SourceOperand { field: BitField { shift: first + 8 * lane, bits: 8 }, ..word };
                let destination = Destination::whole(target.plus(lane as usize), 32);
                AluOperation::plain(
                    kernel!(|_, byte, format| Float8::numbered(format).widen(byte)),
                    vec![byte, format],
                    SINGLE,
                    destination,
                )
            };
            Some((0..lanes).map(lane).collect())
        }
        ("pk_fp8_f32", &[target, a, b])
            if statement.modifiers.iter().all(|modifier| modifier.starts_with("op_sel:[0,0,")) =>
        {
            let source = |text| {
                let Bare { text, abs, neg, .. } = Bare::of(text);
                Some(SourceOperand {
                    abs,
                    neg,
                    ..SourceOperand::plain(place(text, SINGLE)?, SINGLE)
                })
            };
            let target = Bare::of(target);
            let field = BitField::half(target.half.or(statement.bit("op_sel", 2)) == Some(true));
            let destination = Destination {
                place: Storage::Register(vector(target.text, 32)?),
                field,
                rest: Rest::Kept,
            };
            let kernel: super::alu::Kernel = kernel!(
                |alu, a, b, format| narrowed(alu, format, a) | narrowed(alu, format, b) << 8
            );
            Some(vec![AluOperation::plain(
                kernel,
                vec![source(a)?, source(b)?, format],
                DataType::Unsigned(16),
                destination,
            )])
        }
        _ => None,
    }
}
