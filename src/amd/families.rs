//! This table declares each family of arithmetic instructions once, for all widths and for both the
//! scalar and the vector unit.
//!
//! A mnemonic is a unit's prefix, a family's name and type suffixes: `v_add_f16`, `v_pk_add_f16`,
//! `v_dual_add_f32` and `s_add_f32` are all `add` on floats. Names that generations spell
//! differently share a row.

use super::alu::{AluState, Columns, Kernel, kernel, map_lanes, map_lanes_fast};
use super::division;
use super::float::{self, chooser, on_host, strict_chooser};
use super::integer::{self, bit_field, carry, count, is_less, max, min, ones_below};
use super::transcendental::Transcendental::*;
use crate::float::{Class, Rounding};
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// Where a source comes from, and its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceRole {
    /// Of the mnemonic's last type.
    Last,
    /// Of its first type, which is the result's.
    First,
    /// An unsigned word.
    Word,
    /// A signed word, or for f16 a signed half.
    Exponent,
    /// The lane's bit of a mask. The scalar unit has SCC in its place.
    Condition,
    /// What the destination held. It is not written in the text.
    Accumulator,
    /// The lane's number. It is not written in the text.
    Lane,
    /// The truth table that the `bitop3` modifier holds.
    TruthTable,
}

/// What an instruction writes beside its result: SCC, or a lane mask.
#[derive(Clone, Copy)]
pub enum Flag {
    None,
    /// On the scalar unit, whether the result is not zero.
    NonZero,
    Computed(Kernel),
}

/// What an instruction's result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    /// A value of the mnemonic's first type.
    Value,
    /// The same, from the transcendental unit.
    Approximation,
    /// Two halves in a word.
    Pair,
    /// A bit of a lane mask, or SCC.
    Truth,
}

#[derive(Clone, Copy)]
pub struct Family {
    pub sources: &'static [SourceRole],
    pub kernel: Kernel,
    pub flag: Flag,
    pub gives: Gives,
}

use SourceRole::*;

const ONE: &[SourceRole] = &[Last];
const TWO: &[SourceRole] = &[Last, Last];
const THREE: &[SourceRole] = &[Last, Last, Last];
const ONTO: &[SourceRole] = &[Last, Last, Accumulator];
const CARRYING: &[SourceRole] = &[Last, Last, Condition];

fn row(sources: &'static [SourceRole], kernel: Kernel) -> Family {
    Family { sources, kernel, flag: Flag::None, gives: Gives::Value }
}

fn pair(sources: &'static [SourceRole], kernel: Kernel) -> Family {
    Family { gives: Gives::Pair, ..row(sources, kernel) }
}

fn test(sources: &'static [SourceRole], kernel: Kernel) -> Family {
    Family { gives: Gives::Truth, ..row(sources, kernel) }
}

impl Family {
    fn flagging(self, kernel: Kernel) -> Self {
        Self { flag: Flag::Computed(kernel), ..self }
    }

    fn testing(self) -> Self {
        Self { flag: Flag::NonZero, ..self }
    }
}

/// An operation that the host can do on ordinary f32 numbers. See [`on_host`].
macro_rules! hosted {
    ($sources:expr, $zero_is_exact:expr, $host:expr, $soft:expr) => {
        row($sources, |alu, columns, out| {
            on_host::<{ $sources.len() }>(alu, (columns, out), $zero_is_exact, $host, $soft)
        })
    };
}

macro_rules! integral {
    ($host:ident, $direction:ident) => {
        hosted!(ONE, true, |a, _| a.$host(), |fpu, a, _| fpu.integral(a, Rounding::$direction))
    };
}

macro_rules! approximate {
    ($function:ident) => {
        Family { gives: Gives::Approximation, ..row(ONE, kernel!(|alu, a| $function.of(alu, a))) }
    };
}

/// One or two steps of `min` and `max`, on the unit that `$chooser` gives.
macro_rules! choose {
    ($chooser:ident, $only:ident) => {
        row(TWO, kernel!(|alu, a, b| $chooser(alu).$only(a, b)))
    };
    ($chooser:ident, $first:ident, $second:ident) => {
        row(THREE, kernel!(|alu, a, b, c| $chooser(alu).$second($chooser(alu).$first(a, b), c)))
    };
}

/// Two sources, each converted to a half of the result.
macro_rules! packing {
    ($convert:expr) => {
        pair(TWO, kernel!(|alu, a, b| $convert(alu, a) | $convert(alu, b) << 16))
    };
}

/// The families that have a float among their types.
pub fn float_family(name: &str) -> Option<Family> {
    let fma: Kernel = kernel!(|alu, a, b, c| alu.fpu.fused(a, b, c));
    let mad: Kernel = kernel!(|alu, a, b, c| float::mad(alu.fpu, a, b, c));
    let legacy_fma: Kernel = kernel!(|alu, a, b, c| {
        let fpu = float::flushing(alu.fpu);
        let [a, b] = float::legacy_factors(&fpu, a, b);
        fpu.fused(a, b, c)
    });
    let legacy_mad: Kernel = kernel!(|alu, a, b, c| {
        let [a, b] = float::legacy_factors(&float::flushing(alu.fpu), a, b);
        float::mad(alu.fpu, a, b, c)
    });
    let legacy_mul: Kernel = kernel!(|alu, a, b| {
        let [a, b] = float::legacy_factors(&alu.fpu, a, b);
        alu.fpu.mul(a, b)
    });
    Some(match name {
        "add" => hosted!(TWO, true, |a, b| a + b, |fpu, a, b| fpu.add(a, b)),
        "sub" => hosted!(TWO, true, |a, b| a - b, |fpu, a, b| fpu.sub(a, b)),
        "subrev" => hosted!(TWO, true, |a, b| b - a, |fpu, a, b| fpu.sub(b, a)),
        "mul" => hosted!(TWO, false, |a, b| a * b, |fpu, a, b| fpu.mul(a, b)),
        "mul_legacy" | "mul_dx9_zero" => row(TWO, legacy_mul),
        "fma" | "fmaak" | "fmamk" => row(THREE, fma),
        "fmac" => row(ONTO, fma),
        "mad" | "madak" | "madmk" => row(THREE, mad),
        "mac" => row(ONTO, mad),
        "fma_legacy" | "fma_dx9_zero" => row(THREE, legacy_fma),
        "fmac_legacy" | "fmac_dx9_zero" => row(ONTO, legacy_fma),
        "mad_legacy" => row(THREE, legacy_mad),
        "mac_legacy" => row(ONTO, legacy_mad),
        "fma_mix" => row(THREE, kernel!(|alu, a, b, c| float::mixed(alu, true, [a, b, c]))),
        "mad_mix" => row(THREE, kernel!(|alu, a, b, c| float::mixed(alu, false, [a, b, c]))),

        "min" => choose!(chooser, min),
        "max" => choose!(chooser, max),
        "min_legacy" => row(TWO, kernel!(|alu, a, b| float::legacy_choice(alu, Less, a, b))),
        "max_legacy" => row(TWO, kernel!(|alu, a, b| float::legacy_choice(alu, Greater, a, b))),
        "min3" => choose!(chooser, min, min),
        "max3" => choose!(chooser, max, max),
        "minmax" => choose!(chooser, min, max),
        "maxmin" => choose!(chooser, max, min),
        "minimum" => choose!(strict_chooser, min),
        "maximum" => choose!(strict_chooser, max),
        "minimum3" => choose!(strict_chooser, min, min),
        "maximum3" => choose!(strict_chooser, max, max),
        "minimummaximum" => choose!(strict_chooser, min, max),
        "maximumminimum" => choose!(strict_chooser, max, min),
        "med3" => row(THREE, kernel!(|alu, a, b, c| chooser(alu).med3(a, b, c))),

        "floor" => integral!(floor, Down),
        "ceil" => integral!(ceil, Up),
        "trunc" => integral!(trunc, TowardZero),
        "rndne" => integral!(round_ties_even, NearestEven),
        "fract" => row(ONE, kernel!(|alu, a| float::fract(&alu.fpu, a))),
        "frexp_mant" => row(ONE, kernel!(|alu, a| alu.fpu.frexp(a).0)),
        "frexp_exp" => row(ONE, kernel!(|alu, a| alu.fpu.frexp(a).1 as u64)),
        "ldexp" => row(&[Last, Exponent], kernel!(|alu, a, n| alu.fpu.ldexp(a, n as i32))),

        "rcp" | "rcp_iflag" => approximate!(Reciprocal),
        "sqrt" => approximate!(Root),
        "rsq" => approximate!(InverseRoot),
        "exp" => approximate!(Exp2),
        "log" => approximate!(Log2),
        "sin" => approximate!(Sine),
        "cos" => approximate!(Cosine),

        "div_scale" => row(THREE, kernel!(|alu, a, b, c| division::scale(&alu.fpu, [a, b, c])))
            .flagging(kernel!(|alu, _, b, c| division::scales_quotient(&alu.fpu, b, c).into())),
        "trig_preop" => {
            row(&[Last, Word], kernel!(|_, a, segment| crate::softfloat::two_over_pi(a, segment)))
        }
        "div_fixup" => row(THREE, kernel!(|alu, a, b, c| division::fix_up(&alu.fpu, [a, b, c]))),
        "div_fmas" => row(
            &[Last, Last, Last, Condition],
            kernel!(|alu, a, b, c, scaled| division::scaled_fma(&alu.fpu, [a, b, c], scaled != 0)),
        ),

        "cvt" => row(ONE, kernel!(|alu, a| float::convert(alu, a))),
        "cvt_hi" => row(&[Word], kernel!(|alu, a| float::convert(alu, a >> 16))),
        "cvt_flr" | "cvt_floor" => row(ONE, kernel!(|alu, a| float::convert_down(alu, a))),
        "cvt_ubyte0" => row(&[Word], kernel!(|alu, a| float::from_byte(alu, a))),
        "cvt_ubyte1" => row(&[Word], kernel!(|alu, a| float::from_byte(alu, a >> 8))),
        "cvt_ubyte2" => row(&[Word], kernel!(|alu, a| float::from_byte(alu, a >> 16))),
        "cvt_ubyte3" => row(&[Word], kernel!(|alu, a| float::from_byte(alu, a >> 24))),
        "cvt_pk" => packing!(float::to_half_of_pair),
        "cvt_pkrtz" | "cvt_pk_rtz" => packing!(float::to_half_toward_zero),
        "cvt_pknorm" | "cvt_pk_norm" => packing!(float::to_normalised),
        "pack" => packing!(|alu: &AluState, a| alu.fpu.canonicalize(a)),

        "cmp_class" => test(
            &[Last, Word],
            kernel!(|alu, a, set| set >> Class::of(alu.fpu.format, a) as u8 & 1),
        ),
        _ => return comparison(name.strip_prefix("cmp_")?, true),
    })
}

/// A predicate is a set of these.
const LESS: u64 = 1;
const EQUAL: u64 = 2;
const GREATER: u64 = 4;
const UNORDERED: u64 = 8;

fn relation(order: Option<Ordering>) -> u64 {
    match order {
        Some(Less) => LESS,
        Some(Equal) => EQUAL,
        Some(Greater) => GREATER,
        None => UNORDERED,
    }
}

fn compare<const PREDICATE: u64>(alu: &AluState, columns: Columns, out: &mut [u64]) {
    let holds = |order| (relation(order) & PREDICATE != 0).into();
    if alu.from.format().is_some() {
        return map_lanes(columns, out, |[a, b, ..]| holds(alu.fpu.compare(a, b)));
    }
    // With the sign flipped, signed numbers sort as unsigned ones do.
    let flip = u64::from(alu.from.is_signed()) << 63;
    map_lanes_fast(columns, out, |[a, b, ..]| holds(Some((a ^ flip).cmp(&(b ^ flip)))));
}

fn comparison(predicate: &str, is_float: bool) -> Option<Family> {
    let kernel: Kernel = match (predicate, is_float) {
        ("f", _) => compare::<0>,
        ("lt", _) => compare::<LESS>,
        ("eq", _) => compare::<EQUAL>,
        ("le", _) => compare::<{ LESS | EQUAL }>,
        ("gt", _) => compare::<GREATER>,
        ("lg", _) | ("ne", false) => compare::<{ LESS | GREATER }>,
        ("ge", _) => compare::<{ GREATER | EQUAL }>,
        ("o", true) => compare::<{ !UNORDERED }>,
        ("u", true) => compare::<UNORDERED>,
        ("nge", true) => compare::<{ !(GREATER | EQUAL) }>,
        ("nlg", true) => compare::<{ !(LESS | GREATER) }>,
        ("ngt", true) => compare::<{ !GREATER }>,
        ("nle", true) => compare::<{ !(LESS | EQUAL) }>,
        ("neq", true) => compare::<{ !EQUAL }>,
        ("nlt", true) => compare::<{ !LESS }>,
        ("t", _) | ("tru", true) => compare::<{ !0 }>,
        _ => return None,
    };
    Some(test(TWO, kernel))
}

fn shift_and_add<const SHIFT: u32>() -> Family {
    row(TWO, kernel!(|_, a, b| (a << SHIFT) + b))
        .flagging(kernel!(|_, a, b| ((a << SHIFT) + b > 0xffff_ffff).into()))
}

/// The families on integers and bits. A result is cut to its width afterwards.
pub fn integer_family(name: &str, is_scalar: bool) -> Option<Family> {
    const SHIFT: &[SourceRole] = &[Last, Word];
    const REVERSED: &[SourceRole] = &[Word, Last];
    const WORDS: &[SourceRole] = &[Word, Word];
    let logic = |kernel| row(TWO, kernel).testing();
    let select: Kernel = kernel!(|_, yes, no, test| if test != 0 { yes } else { no });
    Some(match name {
        "mov" | "cvt" | "sext" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => {
            row(ONE, kernel!(fast | _, a | a))
        }
        "not" => row(ONE, kernel!(fast | _, a | !a)).testing(),
        "bfrev" | "brev" => row(ONE, kernel!(|alu, a| a.reverse_bits() >> (64 - alu.from.bits()))),
        "cndmask" => {
            row(CARRYING, kernel!(fast | _, no, yes, test | if test != 0 { yes } else { no }))
        }
        "cselect" => row(CARRYING, select),
        "cmov" => row(&[Last, Accumulator, Condition], select),

        "and" => logic(kernel!(fast | _, a, b | a & b)),
        "or" => logic(kernel!(fast | _, a, b | a | b)),
        "xor" => logic(kernel!(fast | _, a, b | a ^ b)),
        "nand" => logic(kernel!(|_, a, b| !(a & b))),
        "nor" => logic(kernel!(|_, a, b| !(a | b))),
        "xnor" => logic(kernel!(|_, a, b| !(a ^ b))),
        "andn2" | "and_not1" => logic(kernel!(|_, a, b| a & !b)),
        "andn1" | "and_not0" => logic(kernel!(|_, a, b| !a & b)),
        "orn2" | "or_not1" => logic(kernel!(|_, a, b| a | !b)),
        "orn1" | "or_not0" => logic(kernel!(|_, a, b| !a | b)),
        "and_or" => row(THREE, kernel!(|_, a, b, c| a & b | c)),
        "or3" => row(THREE, kernel!(|_, a, b, c| a | b | c)),
        "xor3" => row(THREE, kernel!(|_, a, b, c| a ^ b ^ c)),
        "bitop3" => row(
            &[Last, Last, Last, TruthTable],
            kernel!(|_, a, b, c, table| integer::by_truth_table(table, [a, b, c])),
        ),
        "bitop2" => row(
            &[Last, Last, TruthTable],
            kernel!(|_, a, b, table| integer::by_truth_table(table, [a, b, 0])),
        ),
        "bfi" => row(THREE, kernel!(|_, mask, a, b| mask & a | !mask & b)),
        "bfm" => row(WORDS, kernel!(|alu, width, at| integer::field_mask(alu.to, width, at))),
        "bfe" if is_scalar => {
            row(SHIFT, kernel!(|alu, a, field| bit_field(alu.from, a, field, field >> 16 & 0x7f)))
                .testing()
        }
        "bfe" => row(
            &[Last, Word, Word],
            kernel!(|alu, a, offset, width| bit_field(alu.from, a, offset, width & 31)),
        ),
        "bitset0" => {
            row(&[Word, Accumulator], kernel!(|alu, bit, a| a & !(1 << count(alu.to, bit))))
        }
        "bitset1" => row(&[Word, Accumulator], kernel!(|alu, bit, a| a | 1 << count(alu.to, bit))),
        "bitcmp0" => test(SHIFT, kernel!(|alu, a, bit| !a >> count(alu.from, bit) & 1)),
        "bitcmp1" => test(SHIFT, kernel!(|alu, a, bit| a >> count(alu.from, bit) & 1)),

        "lshl" => row(SHIFT, kernel!(|alu, a, n| a << count(alu.from, n))).testing(),
        "lshr" => row(SHIFT, kernel!(|alu, a, n| a >> count(alu.from, n))).testing(),
        "ashr" => {
            row(SHIFT, kernel!(|alu, a, n| (a as i64 >> count(alu.from, n)) as u64)).testing()
        }
        "lshlrev" => {
            row(REVERSED, kernel!(fast | &AluState { from, .. }, n, a | a << count(from, n)))
        }
        "lshrrev" => {
            row(REVERSED, kernel!(fast | &AluState { from, .. }, n, a | a >> count(from, n)))
        }
        "ashrrev" => row(REVERSED, kernel!(|alu, n, a| (a as i64 >> count(alu.from, n)) as u64)),
        "lshl_or" => row(THREE, kernel!(fast | _, a, n, c | a << (n & 31) | c)),
        "lshl_add" => {
            row(&[Last, Word, Last], kernel!(fast | _, a, n, c | (a << (n & 31)).wrapping_add(c)))
        }
        "add_lshl" => row(THREE, kernel!(fast | _, a, b, n | (a + b) << (n & 31))),
        "alignbit" => row(THREE, kernel!(|_, high, low, n| (high << 32 | low) >> (n & 31))),
        "alignbyte" => row(THREE, kernel!(|_, high, low, n| (high << 32 | low) >> (8 * (n & 3)))),
        "perm" => row(THREE, kernel!(|_, high, low, bytes| integer::permute(high, low, bytes))),
        "pack_ll" => pair(WORDS, kernel!(|_, a, b| a & 0xffff | b << 16)),
        "pack_lh" => pair(WORDS, kernel!(|_, a, b| a & 0xffff | b >> 16 << 16)),
        "pack_hl" => pair(WORDS, kernel!(|_, a, b| a >> 16 | b << 16)),
        "pack_hh" => pair(WORDS, kernel!(|_, a, b| a >> 16 | b >> 16 << 16)),
        "cvt_pk" => packing!(|alu: &AluState, a| alu.to.saturate(a as i64) & 0xffff),

        "add" => row(TWO, kernel!(fast | _, a, b | a.wrapping_add(b)))
            .flagging(kernel!(|alu, a, b| carry(alu, 1, [a, b, 0]))),
        "sub" => row(TWO, kernel!(fast | _, a, b | a.wrapping_sub(b)))
            .flagging(kernel!(|alu, a, b| carry(alu, -1, [a, b, 0]))),
        "subrev" => row(TWO, kernel!(|_, a, b| b.wrapping_sub(a)))
            .flagging(kernel!(|alu, a, b| carry(alu, -1, [b, a, 0]))),
        "addc" | "add_ci" => row(CARRYING, kernel!(|_, a, b, c| a.wrapping_add(b).wrapping_add(c)))
            .flagging(kernel!(|alu, a, b, c| carry(alu, 1, [a, b, c]))),
        "subb" | "sub_ci" => row(CARRYING, kernel!(|_, a, b, c| a.wrapping_sub(b).wrapping_sub(c)))
            .flagging(kernel!(|alu, a, b, c| carry(alu, -1, [a, b, c]))),
        "subbrev" | "subrev_ci" => {
            row(CARRYING, kernel!(|_, a, b, c| b.wrapping_sub(a).wrapping_sub(c)))
                .flagging(kernel!(|alu, a, b, c| carry(alu, -1, [b, a, c])))
        }
        "sad" => row(THREE, kernel!(|_, a, b, c| a.abs_diff(b) + c)),
        "add3" => row(THREE, kernel!(|_, a, b, c| a + b + c)),
        "xad" => row(THREE, kernel!(|_, a, b, c| (a ^ b) + c)),
        "lshl1_add" => shift_and_add::<1>(),
        "lshl2_add" => shift_and_add::<2>(),
        "lshl3_add" => shift_and_add::<3>(),
        "lshl4_add" => shift_and_add::<4>(),
        "mul" | "mul_lo" => row(TWO, kernel!(fast | _, a, b | a.wrapping_mul(b))),
        "mul_hi" => row(TWO, kernel!(|_, a, b| a.wrapping_mul(b) >> 32)),
        "mad" => row(&[Last, Last, First], kernel!(|_, a, b, c| a.wrapping_mul(b).wrapping_add(c)))
            .flagging(kernel!(|alu, a, b, c| integer::wide_carry(alu, [a, b, c]))),
        "absdiff" => {
            row(TWO, kernel!(|_, a, b| (a.wrapping_sub(b) as i32).unsigned_abs().into())).testing()
        }
        "abs" => row(ONE, kernel!(|_, a| (a as i64).unsigned_abs())).testing(),

        "min" => row(TWO, kernel!(|alu, a, b| min(alu, a, b)))
            .flagging(kernel!(|alu, a, b| is_less(alu.from, a, b).into())),
        "max" => row(TWO, kernel!(|alu, a, b| max(alu, a, b)))
            .flagging(kernel!(|alu, a, b| is_less(alu.from, b, a).into())),
        "min3" => row(THREE, kernel!(|alu, a, b, c| min(alu, min(alu, a, b), c))),
        "max3" => row(THREE, kernel!(|alu, a, b, c| max(alu, max(alu, a, b), c))),
        "minmax" => row(THREE, kernel!(|alu, a, b, c| max(alu, min(alu, a, b), c))),
        "maxmin" => row(THREE, kernel!(|alu, a, b, c| min(alu, max(alu, a, b), c))),
        "med3" => row(
            THREE,
            kernel!(|alu, a, b, c| max(alu, min(alu, a, b), min(alu, max(alu, a, b), c))),
        ),

        "ffbh" | "clz" | "cls" | "flbit" => {
            row(ONE, kernel!(|alu, a| integer::leading(alu.from, a)))
        }
        "ffbl" | "ctz" | "ff1" => row(ONE, kernel!(|_, a| integer::trailing(a))),
        "bcnt" => row(TWO, kernel!(|_, a, b| u64::from(a.count_ones()) + b)),
        "bcnt1" => row(ONE, kernel!(|_, a| a.count_ones().into())).testing(),
        "mbcnt_lo" => row(&[Last, Last, Lane], kernel!(|_, a, b, n| ones_below(a, n) + b)),
        "mbcnt_hi" => row(&[Last, Last, Lane], kernel!(|_, a, b, n| ones_below(a << 32, n) + b)),
        _ => return comparison(name.strip_prefix("cmp_")?, false),
    })
}
