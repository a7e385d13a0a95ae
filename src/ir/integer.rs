//! Defines WGSL's compound integer builtins as formulas of the primitive operations.

use super::Op::*;
use super::scalarise::f;
use super::{Scalariser, ValueId};
use crate::float::Scalar;

/// For a signed integer, the first bit that differs from its sign. -1 if there is none.
pub fn first_leading_bit(b: &mut Scalariser, x: ValueId) -> ValueId {
    let zero = b.integer(x, 0);
    let is_negative = b.apply(IntLt, &[x, zero]);
    let complement = b.apply(Complement, &[x]);
    let bits = b.apply(Select, &[x, complement, is_negative]);
    let zeros = b.apply(LeadingZeros, &[bits]);
    let top = b.integer(x, i64::from(b.result.scalar.width()) - 1);
    b.apply(IntSub, &[top, zeros])
}

pub fn first_trailing_bit(b: &mut Scalariser, x: ValueId) -> ValueId {
    let [zero, none] = [0, -1].map(|value| b.integer(x, value));
    let is_zero = b.apply(IntEq, &[x, zero]);
    let zeros = b.apply(TrailingZeros, &[x]);
    b.apply(Select, &[zeros, none, is_zero])
}

/// A field cut to fit the word: its offset, the bits above it, the bits beside it, and whether it is empty.
fn field(b: &mut Scalariser, offset: ValueId, count: ValueId) -> [ValueId; 4] {
    let [zero, width] = [0, b.result.scalar.width().into()].map(|value| b.word(value));
    let offset = b.apply(IntMin, &[offset, width]);
    let room = b.apply(IntSub, &[width, offset]);
    let count = b.apply(IntMin, &[count, room]);
    [
        offset,
        b.apply(IntSub, &[room, count]),
        b.apply(IntSub, &[width, count]),
        b.apply(IntEq, &[count, zero]),
    ]
}

pub fn extract_bits(b: &mut Scalariser, x: ValueId, offset: ValueId, count: ValueId) -> ValueId {
    let [_, above, beside, is_empty] = field(b, offset, count);
    let lowered = f!(b x; Shr(Shl(x, above), beside));
    let zero = b.integer(x, 0);
    b.apply(Select, &[lowered, zero, is_empty])
}

pub fn insert_bits(
    b: &mut Scalariser,
    [old, new]: [ValueId; 2],
    offset: ValueId,
    count: ValueId,
) -> ValueId {
    let [offset, above, _, is_empty] = field(b, offset, count);
    let ones = b.integer(old, -1);
    let from_offset = b.apply(Shl, &[ones, offset]);
    // Two shifts, since one by the whole width would count as none.
    let [one, top] = [1, u64::from(b.result.scalar.width()) - 1].map(|value| b.word(value));
    let mask = f!(b old; Xor(from_offset, Shl(Shl(ones, IntSub(top, above)), one)));
    f!(b old; Select(Xor(old, And(Xor(old, Shl(new, offset)), mask)), old, is_empty))
}

pub fn dot(b: &mut Scalariser, xs: &[ValueId], ys: &[ValueId]) -> ValueId {
    let products: Vec<_> = xs.iter().zip(ys).map(|(&x, &y)| b.apply(IntMul, &[x, y])).collect();
    b.fold(IntAdd, &products)
}

/// The bytes of a word, extended as the result's type asks.
pub fn unpack(b: &mut Scalariser, word: ValueId) -> Vec<ValueId> {
    let word = b.reinterpret(word, b.result.scalar);
    let byte = |up: u64| {
        let [up, down] = [up, 24].map(|count| b.word(count));
        f!(b word; Shr(Shl(word, up), down))
    };
    [24, 16, 8, 0].map(byte).into()
}

pub fn pack_clamped(b: &mut Scalariser, xs: &[ValueId], limits: [i64; 2]) -> Vec<ValueId> {
    let clamp = |&x: &ValueId| {
        let [low, high] = limits.map(|value| b.integer(x, value));
        b.apply(IntClamp, &[x, low, high])
    };
    let clamped: Vec<_> = xs.iter().map(clamp).collect();
    vec![join(b, &clamped)]
}

/// Joins equal fields into a word, the first lowest.
pub fn join(b: &mut Scalariser, fields: &[ValueId]) -> ValueId {
    let width = 32 / fields.len() as u64;
    let place = |(&field, index): (&ValueId, u64)| {
        let mask = b.word((1 << width) - 1);
        let shift = b.word(index * width);
        let bits = b.reinterpret(field, Scalar::U32);
        f!(b bits; Shl(And(bits, mask), shift))
    };
    let placed: Vec<_> = fields.iter().zip(0..).map(place).collect();
    b.fold(Or, &placed)
}
