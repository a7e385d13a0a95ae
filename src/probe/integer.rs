//! WGSL's compound integer builtins, as formulas of the plain ones.

use super::Op::*;
use super::formula::join;
use super::program::{Builder, Reg};

/// For a signed integer, the first bit that differs from its sign. -1 if there is none.
pub fn first_leading_bit(b: &mut Builder, args: &[Reg]) -> Reg {
    let x = args[0];
    let zero = b.integer(x, 0);
    let is_negative = b.apply(IntLt, &[x, zero]);
    let complement = b.apply(Complement, &[x]);
    let bits = b.apply(Select, &[x, complement, is_negative]);
    let zeros = b.apply(LeadingZeros, &[bits]);
    let top = b.integer(x, i64::from(b.result.scalar.width()) - 1);
    b.apply(IntSub, &[top, zeros])
}

pub fn first_trailing_bit(b: &mut Builder, args: &[Reg]) -> Reg {
    let x = args[0];
    let [zero, none] = [0, -1].map(|value| b.integer(x, value));
    let is_zero = b.apply(IntEq, &[x, zero]);
    let zeros = b.apply(TrailingZeros, &[x]);
    b.apply(Select, &[zeros, none, is_zero])
}

/// A field cut to fit the word: its offset, the bits above it, the bits beside it, and whether it is empty.
fn field(b: &mut Builder, offset: Reg, count: Reg) -> [Reg; 4] {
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

pub fn extract_bits(b: &mut Builder, args: &[Reg]) -> Reg {
    let [_, above, beside, is_empty] = field(b, args[1], args[2]);
    let raised = b.apply(Shl, &[args[0], above]);
    let lowered = b.apply(Shr, &[raised, beside]);
    let zero = b.integer(args[0], 0);
    b.apply(Select, &[lowered, zero, is_empty])
}

pub fn insert_bits(b: &mut Builder, args: &[Reg]) -> Reg {
    let old = args[0];
    let [offset, above, _, is_empty] = field(b, args[2], args[3]);
    let ones = b.integer(old, -1);
    let from_offset = b.apply(Shl, &[ones, offset]);
    // Two shifts, since one by the whole width would count as none.
    let [one, top] = [1, u64::from(b.result.scalar.width()) - 1].map(|value| b.word(value));
    let last = b.apply(IntSub, &[top, above]);
    let from_last = b.apply(Shl, &[ones, last]);
    let past_last = b.apply(Shl, &[from_last, one]);
    let mask = b.apply(Xor, &[from_offset, past_last]);
    let new = b.apply(Shl, &[args[1], offset]);
    let differing = b.apply(Xor, &[old, new]);
    let changes = b.apply(And, &[differing, mask]);
    let inserted = b.apply(Xor, &[old, changes]);
    b.apply(Select, &[inserted, old, is_empty])
}

pub fn dot(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let products: Vec<_> =
        args[0].iter().zip(&args[1]).map(|(&x, &y)| b.apply(IntMul, &[x, y])).collect();
    vec![b.fold(IntAdd, &products)]
}

/// The bytes of a word, extended as the result's type asks.
pub fn unpack(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let word = b.reinterpret(args[0][0], b.result.scalar);
    let byte = |up: u64| {
        let [up, down] = [up, 24].map(|count| b.word(count));
        let raised = b.apply(Shl, &[word, up]);
        b.apply(Shr, &[raised, down])
    };
    [24, 16, 8, 0].map(byte).into()
}

pub fn packed_dot(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let bytes = [unpack(b, &args[..1]), unpack(b, &args[1..])];
    dot(b, &bytes)
}

pub fn pack(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    vec![join(b, &args[0])]
}

pub fn pack_clamped<const LOW: i64, const HIGH: i64>(
    b: &mut Builder,
    args: &[Vec<Reg>],
) -> Vec<Reg> {
    let clamp = |&x: &Reg| {
        let [low, high] = [LOW, HIGH].map(|value| b.integer(x, value));
        b.apply(IntClamp, &[x, low, high])
    };
    let clamped: Vec<_> = args[0].iter().map(clamp).collect();
    vec![join(b, &clamped)]
}
