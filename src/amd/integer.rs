//! These functions compute the integer and bit instructions that are more than one operator.

use super::alu::{AluState, DataType};

pub fn mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0)
}

/// A field's bits, extended to 64 by their sign or by zeros.
#[inline(always)]
pub fn extend(value: u64, bits: u32, signed: bool) -> u64 {
    let top = value << (64 - bits);
    if signed { (top as i64 >> (64 - bits)) as u64 } else { top >> (64 - bits) }
}

/// Only the low bits of a shift's count matter.
#[inline(always)]
pub fn count(ty: DataType, count: u64) -> u64 {
    count & u64::from(ty.bits() - 1)
}

pub fn is_less(ty: DataType, a: u64, b: u64) -> bool {
    if ty.is_signed() { (a as i64) < (b as i64) } else { a < b }
}

pub fn min(alu: &AluState, a: u64, b: u64) -> u64 {
    if is_less(alu.from, a, b) { a } else { b }
}

pub fn max(alu: &AluState, a: u64, b: u64) -> u64 {
    if is_less(alu.from, a, b) { b } else { a }
}

/// Above its last bit, a source goes on as its sign or as zeros.
pub fn bit_field(ty: DataType, value: u64, offset: u64, width: u64) -> u64 {
    let offset = count(ty, offset);
    let shifted = if ty.is_signed() { (value as i64 >> offset) as u64 } else { value >> offset };
    if width == 0 { 0 } else { extend(shifted, width.min(64) as u32, ty.is_signed()) }
}

pub fn field_mask(ty: DataType, width: u64, offset: u64) -> u64 {
    mask(count(ty, width) as u32) << count(ty, offset)
}

pub fn ones_below(value: u64, bit: u64) -> u64 {
    (value & mask(bit as u32)).count_ones().into()
}

/// How many bits at the top are zero or, for a signed type, equal to the sign. -1 if all are.
pub fn leading(ty: DataType, value: u64) -> u64 {
    let differing = if ty.is_signed() && (value as i64) < 0 { !value } else { value };
    match differing {
        0 => u64::MAX,
        _ => (differing.leading_zeros() + ty.bits() - 64).into(),
    }
}

pub fn trailing(value: u64) -> u64 {
    if value == 0 { u64::MAX } else { value.trailing_zeros().into() }
}

/// Each byte of `selectors` picks a byte of the two words, a spread sign bit, 0x00 or 0xff.
pub fn permute(high: u64, low: u64, selectors: u64) -> u64 {
    let both = high << 32 | low;
    let byte = |selector: u8| match selector {
        0..8 => (both >> (8 * selector)) as u8,
        8..12 => 0xff * (both >> (16 * (selector - 8) + 15) & 1) as u8,
        12 => 0,
        _ => 0xff,
    };
    u32::from_le_bytes((selectors as u32).to_le_bytes().map(byte)).into()
}

/// The flag of a 32-bit sum or difference: the carry, or on the scalar unit a signed overflow.
pub fn carry(alu: &AluState, sign: i64, [a, b, carry_in]: [u64; 3]) -> u64 {
    let signed = alu.is_scalar && alu.from.is_signed();
    let [a, b] = [a, b].map(|value| extend(value, 32, signed) as i64);
    let whole = (a + sign * (b + carry_in as i64)) as u64;
    (extend(whole, 32, signed) != whole).into()
}

/// The flag of a 64-bit multiply-add: bit 64 of the exact sum.
pub fn wide_carry(alu: &AluState, [a, b, c]: [u64; 3]) -> u64 {
    let wide =
        |value: u64| if alu.from.is_signed() { (value as i64).into() } else { i128::from(value) };
    ((wide(a) * wide(b) + wide(c)) >> 64) as u64 & 1
}

/// Any function of three bits, applied to each position. The first source picks the table's half.
pub fn by_truth_table(table: u64, [a, b, c]: [u64; 3]) -> u64 {
    let matching = |bits: u64, wanted: u32| if wanted == 0 { !bits } else { bits };
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |all, row| {
        all | matching(a, row & 4) & matching(b, row & 2) & matching(c, row & 1)
    })
}
