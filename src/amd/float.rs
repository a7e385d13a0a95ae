//! These functions compute the exact float instructions that are more than IEEE arithmetic under
//! the mode.

use super::alu::{AluState, Columns, DataType, map_lanes, map_lanes_fast};
use super::chips::Generation;
use crate::float::{Format, Rounding, Scalar};
use crate::softfloat::{Fpu, IntegerOverflow, MinMaxNan, NanOrder, OutputFlush, Policy};
use std::cmp::Ordering;

/// An operation on `N` sources. For ordinary f32 numbers the host computes it, since IEEE 754 fixes
/// the result. Every lane that holds anything else goes to `soft`.
///
/// `zero_is_exact` says that a zero cannot be an underflow's.
#[inline(always)]
pub fn on_host<const N: usize>(
    alu: &AluState,
    (columns, out): (Columns, &mut [u64]),
    zero_is_exact: bool,
    host: impl Fn(f32, f32) -> f32,
    soft: impl Fn(&Fpu, u64, u64) -> u64,
) {
    const SPECIAL: u64 = 1 << 32;
    const LEAST: u32 = Format::F32.min_normal() as u32;
    const SPAN: u32 = Format::F32.infinity() as u32 - LEAST;
    let fpu = &alu.fpu;
    if fpu.format != Format::F32 || fpu.policy.rounding != Rounding::NearestEven {
        return map_lanes(columns, out, |[a, b, ..]| soft(fpu, a, b));
    }
    let is_plain = |bits: u32, zero_too: bool| {
        let magnitude = bits << 1 >> 1;
        (magnitude.wrapping_sub(LEAST + 1) < SPAN - 1) | (zero_too & (magnitude == 0))
    };
    map_lanes_fast(columns, out, |[a, b, ..]| {
        let a = a as u32;
        let b = if N > 1 { b as u32 } else { 0 };
        let result = host(f32::from_bits(a), f32::from_bits(b)).to_bits();
        let plain = is_plain(a, true) & is_plain(b, true) & is_plain(result, zero_is_exact);
        if plain { result.into() } else { SPECIAL }
    });
    if out.iter().fold(0, |all, bits| all | bits) & SPECIAL != 0 {
        for (at, bits) in out.iter_mut().enumerate() {
            if *bits == SPECIAL {
                *bits = soft(fpu, columns[0][at], columns[1][at]);
            }
        }
    }
}

fn with(fpu: Fpu, change: impl FnOnce(&mut Policy)) -> Fpu {
    let mut changed = fpu;
    change(&mut changed.policy);
    changed
}

/// For the instructions that flush in every mode.
pub fn flushing(fpu: Fpu) -> Fpu {
    with(fpu, |policy| {
        policy.flush_inputs = true;
        policy.flush_outputs = OutputFlush::AfterUnboundedRounding;
    })
}

/// Two roundings, and no subnormal anywhere.
pub fn mad(fpu: Fpu, a: u64, b: u64, c: u64) -> u64 {
    let fpu = flushing(fpu);
    fpu.add(fpu.mul(a, b), c)
}

/// Direct3D 9's factors: if either is zero, the product is +0 even against an infinity or a NaN.
pub fn legacy_factors(fpu: &Fpu, a: u64, b: u64) -> [u64; 2] {
    let is_zero = |bits| fpu.format.is_zero(fpu.input(bits));
    if is_zero(a) || is_zero(b) { [0, 0] } else { [a, b] }
}

/// The FPU as `min`, `max` and `med3` use it.
pub fn chooser(alu: &AluState) -> Fpu {
    with(alu.fpu, |policy| {
        policy.signalling_wins = policy.min_max_nan == MinMaxNan::NumberUnlessSignalling;
        // Of two quiet NaNs, the manuals up to gfx9 give the second.
        if alu.generation <= Generation::Gfx9 && !policy.signalling_wins {
            policy.nan_order = NanOrder::Bac;
        }
        if alu.generation <= Generation::Gfx8 {
            (policy.flush_inputs, policy.flush_outputs) = (false, OutputFlush::Never);
        }
    })
}

/// gfx7's comparison and choice in one, which gives the second operand if either is a NaN. Of two
/// zeros, `min` gives the second and `max` the first: so the manual says, and LLVM agrees
/// since its pull request 220519.
pub fn legacy_choice(alu: &AluState, wanted: Ordering, a: u64, b: u64) -> u64 {
    let order = chooser(alu).compare(a, b);
    let wins_tie = wanted == Ordering::Greater && order == Some(Ordering::Equal);
    if order == Some(wanted) || wins_tie { a } else { b }
}

/// The FPU as `minimum` and `maximum` use it: any NaN wins.
pub fn strict_chooser(alu: &AluState) -> Fpu {
    with(alu.fpu, |policy| (policy.min_max_nan, policy.quiet) = (MinMaxNan::Nan, true))
}

/// An integer gives +0 in every rounding direction, and the result never rounds up to 1.
pub fn fract(fpu: &Fpu, a: u64) -> u64 {
    let fraction = fpu.fract(a);
    if fpu.format.is_zero(fraction) { 0 } else { fraction }
}

/// A conversion reads under its source's mode, and rounds and flushes under its result's.
fn converter(alu: &AluState, from: Format, to: Format) -> Fpu {
    let policy =
        Policy { flush_inputs: alu.fpu_of(from).policy.flush_inputs, ..alu.fpu_of(to).policy };
    let narrows_to_half = to == Format::F16;
    Fpu { format: from, policy: Policy { quiet: policy.quiet || narrows_to_half, ..policy } }
}

pub fn convert_float(alu: &AluState, from: Format, to: Format, a: u64) -> u64 {
    let fpu = converter(alu, from, to);
    let result = fpu.to_format(a, to);
    if (from, to) != (Format::F64, Format::F32) {
        return result;
    }
    // LLVM sets f64's rounding mode for this, and ACO f32's. Nobody has published which is right.
    let rounding = alu.fpu_of(from).policy.rounding;
    alu.either(result, with(fpu, |policy| policy.rounding = rounding).to_format(a, to))
}

/// Truncates and saturates. A NaN gives 0.
fn to_integer(fpu: Fpu, to: DataType, a: u64) -> u64 {
    let fpu = with(fpu, |policy| policy.integer_overflow = IntegerOverflow::Saturate);
    let word = if to.is_signed() { Scalar::I32 } else { Scalar::U32 };
    to.saturate(word.integer(fpu.to_integer(a, word)) as i64)
}

pub fn convert(alu: &AluState, a: u64) -> u64 {
    match (alu.from.format(), alu.to.format()) {
        // Whether it only shifts, or flushes and quiets as well, has not been published.
        (Some(Format::Bf16), Some(to)) => alu.either(a << 16, alu.fpu_of(to).canonicalize(a << 16)),
        (Some(from), Some(to)) => convert_float(alu, from, to, a),
        (Some(_), None) => to_integer(alu.fpu, alu.to, a),
        (None, Some(_)) => alu.fpu.round_integer((a as i64).into()),
        (None, None) => a,
    }
}

pub fn convert_down(alu: &AluState, a: u64) -> u64 {
    to_integer(alu.fpu, alu.to, alu.fpu.integral(a, Rounding::Down))
}

pub fn from_byte(alu: &AluState, a: u64) -> u64 {
    alu.fpu.round_integer((a as u8).into())
}

/// LLVM takes gfx950's packed conversion to round to nearest. Nobody has published whether the
/// rounding mode changes that.
pub fn to_half_of_pair(alu: &AluState, a: u64) -> u64 {
    let Some(to) = alu.to.format() else { return to_integer(alu.fpu, alu.to, a) & 0xffff };
    let fpu = converter(alu, Format::F32, to);
    let nearest = with(fpu, |policy| policy.rounding = Rounding::NearestEven);
    // Nor whether the denormal modes apply to a bfloat.
    let likely = if to == Format::Bf16 {
        Fpu { format: Format::F32, policy: Policy::IEEE }
    } else {
        nearest
    };
    alu.either(likely.to_format(a, to), fpu.to_format(a, to))
}

pub fn to_half_toward_zero(alu: &AluState, a: u64) -> u64 {
    let fpu = converter(alu, Format::F32, Format::F16);
    with(fpu, |policy| policy.rounding = Rounding::TowardZero).to_format(a, Format::F16)
}

/// A 16-bit normalised integer, rounded to nearest. A NaN gives 0.
pub fn to_normalised(alu: &AluState, a: u64) -> u64 {
    let (low, scale) = if alu.to.is_signed() { (-1.0, 32767.0) } else { (0.0, 65535.0) };
    (alu.fpu.format.to_f64(a).clamp(low, 1.0) * scale).round_ties_even() as i64 as u64 & 0xffff
}

/// A mixed multiply-add, whose sources are f32 by now.
///
/// RDNA2 and RDNA3 are measured to round an f16 result once. LLVM takes it to be the f32 one,
/// rounded again, and of other generations nobody knows.
pub fn mixed(alu: &AluState, fused: bool, [a, b, c]: [u64; 3]) -> u64 {
    let single = alu.fpu_of(Format::F32);
    let sum = if fused { single.fused(a, b, c) } else { mad(single, a, b, c) };
    if alu.to == DataType::Float(Format::Bf16) {
        // Nothing is published of this form.
        let narrow = |fpu: Fpu, bits| fpu.to_format(bits, Format::Bf16);
        let [down, up] = [Rounding::Down, Rounding::Up]
            .map(|rounding| with(single, |policy| policy.rounding = rounding).fused(a, b, c));
        let odd = [down, up].into_iter().find(|bits| bits & 1 == 1).unwrap_or(sum);
        return alu
            .among(narrow(single, sum), [narrow(single, odd), narrow(flushing(single), sum)]);
    } else if alu.to != DataType::Float(Format::F16) {
        return sum;
    } else if !fused {
        return flushing(converter(alu, Format::F32, Format::F16)).to_format(sum, Format::F16);
    }
    let twice = convert_float(alu, Format::F32, Format::F16, sum);
    if !Format::F32.is_normal(sum) {
        return twice;
    }
    let [a, b, c] = [a, b, c].map(|bits| Format::F32.to_f64(single.input(bits)).to_bits());
    let wide = Fpu { format: Format::F64, policy: alu.fpu_of(Format::F16).policy };
    // Of an inexact sum's two neighbours, the odd one is no tie of a half, and rounds as the sum would.
    let [down, up] = [Rounding::Down, Rounding::Up]
        .map(|rounding| with(wide, |policy| policy.rounding = rounding).fused(a, b, c));
    let once = wide.to_format(if down & 1 == 1 { down } else { up }, Format::F16);
    match alu.generation {
        Generation::Gfx10_3 | Generation::Gfx11 => once,
        _ => alu.either(twice, once),
    }
}

/// Whether an output modifier acts. Before gfx12 that needs IEEE mode off and results that flush,
/// which those of the f32 transcendentals always do.
pub fn scales_output(alu: &AluState, format: Format, is_transcendental: bool) -> bool {
    let flushes = alu.fpu_of(format).policy.flush_outputs != OutputFlush::Never
        || (is_transcendental && format == Format::F32);
    alu.generation >= Generation::Gfx12 || (flushes && !alu.mode.is_ieee())
}

/// The output modifier, on a result that is already rounded.
pub fn scale_output(fpu: Fpu, exponent: i32, result: u64) -> u64 {
    match fpu.format.magnitude(result) {
        magnitude if magnitude < fpu.format.min_normal() => 0,
        magnitude if magnitude >= fpu.format.infinity() => result,
        _ => flushing(fpu).ldexp(result, exponent),
    }
}

/// The clamp modifier.
pub fn clamp(alu: &AluState, format: Format, result: u64) -> u64 {
    if format.is_nan(result) {
        if alu.mode.clamps_nan_to_zero(alu.generation) { 0 } else { result }
    } else if format.is_negative(result) {
        0
    } else {
        result.min(format.one())
    }
}
