//! Every family of arithmetic instructions, declared once for all widths and for both units.
//!
//! A mnemonic is a unit's prefix, a family's name and type suffixes: `v_add_f16`, `v_pk_add_f16`,
//! `v_dual_add_f32` and `s_add_f32` are all `add` on floats. Names that generations spell
//! differently share a row.

use super::division::{self, Scaling};
use super::float::{self, chooser, on_host, strict_chooser};
use super::integer::{self, bit_field, carry, count, is_less};
use super::transcendental::Function;
use super::unit::{Columns, Kernel, Unit, kernel, map_lanes, map_lanes_fast};
use crate::float::{Class, Rounding};
use std::cmp::Ordering;

/// Where a source comes from, and its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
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
    pub sources: &'static [Role],
    pub kernel: Kernel,
    pub flag: Flag,
    pub gives: Gives,
}

use Role::*;

const ONE: &[Role] = &[Last];
const TWO: &[Role] = &[Last, Last];
const THREE: &[Role] = &[Last, Last, Last];
const ONTO: &[Role] = &[Last, Last, Accumulator];
const CARRYING: &[Role] = &[Last, Last, Condition];

fn row(sources: &'static [Role], kernel: Kernel) -> Family {
    Family { sources, kernel, flag: Flag::None, gives: Gives::Value }
}

impl Family {
    fn giving(self, gives: Gives) -> Self {
        Self { gives, ..self }
    }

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
        row($sources, |unit, columns, out| {
            on_host::<{ $sources.len() }>(unit, (columns, out), $zero_is_exact, $host, $soft)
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
        row(ONE, kernel!(|u, a| Function::$function.of(u, a))).giving(Gives::Approximation)
    };
}

/// One or two steps of `min` and `max`, on the unit that `$chooser` gives.
macro_rules! choose {
    ($chooser:ident, $only:ident) => {
        row(TWO, kernel!(|u, a, b| $chooser(u).$only(a, b)))
    };
    ($chooser:ident, $first:ident, $second:ident) => {
        row(THREE, kernel!(|u, a, b, c| $chooser(u).$second($chooser(u).$first(a, b), c)))
    };
}

/// The families that have a float among their types.
pub fn float_family(name: &str) -> Option<Family> {
    let fma: Kernel = kernel!(|u, a, b, c| u.fpu.fused(a, b, c));
    let mad: Kernel = kernel!(|u, a, b, c| float::mad(u.fpu, a, b, c));
    let legacy_fma: Kernel = kernel!(|u, a, b, c| {
        let fpu = float::flushing(u.fpu);
        let [a, b] = float::legacy_factors(&fpu, a, b);
        fpu.fused(a, b, c)
    });
    let legacy_mad: Kernel = kernel!(|u, a, b, c| {
        let [a, b] = float::legacy_factors(&float::flushing(u.fpu), a, b);
        float::mad(u.fpu, a, b, c)
    });
    let pair = |sources, kernel| row(sources, kernel).giving(Gives::Pair);
    Some(match name {
        "add" => hosted!(TWO, true, |a, b| a + b, |fpu, a, b| fpu.add(a, b)),
        "sub" => hosted!(TWO, true, |a, b| a - b, |fpu, a, b| fpu.sub(a, b)),
        "subrev" => hosted!(TWO, true, |a, b| b - a, |fpu, a, b| fpu.sub(b, a)),
        "mul" => hosted!(TWO, false, |a, b| a * b, |fpu, a, b| fpu.mul(a, b)),
        "mul_legacy" | "mul_dx9_zero" => row(
            TWO,
            kernel!(|u, a, b| {
                let [a, b] = float::legacy_factors(&u.fpu, a, b);
                u.fpu.mul(a, b)
            }),
        ),
        "fma" | "fmaak" | "fmamk" => row(THREE, fma),
        "fmac" => row(ONTO, fma),
        "mad" | "madak" | "madmk" => row(THREE, mad),
        "mac" => row(ONTO, mad),
        "fma_legacy" | "fma_dx9_zero" => row(THREE, legacy_fma),
        "fmac_legacy" | "fmac_dx9_zero" => row(ONTO, legacy_fma),
        "mad_legacy" => row(THREE, legacy_mad),
        "mac_legacy" => row(ONTO, legacy_mad),
        "fma_mix" => row(THREE, kernel!(|u, a, b, c| float::mixed(u, true, [a, b, c]))),
        "mad_mix" => row(THREE, kernel!(|u, a, b, c| float::mixed(u, false, [a, b, c]))),

        "min" => choose!(chooser, min),
        "max" => choose!(chooser, max),
        "min_legacy" => row(TWO, kernel!(|u, a, b| float::legacy_choice(u, Ordering::Less, a, b))),
        "max_legacy" => {
            row(TWO, kernel!(|u, a, b| float::legacy_choice(u, Ordering::Greater, a, b)))
        }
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
        "med3" => row(THREE, kernel!(|u, a, b, c| chooser(u).med3(a, b, c))),

        "floor" => integral!(floor, Down),
        "ceil" => integral!(ceil, Up),
        "trunc" => integral!(trunc, TowardZero),
        "rndne" => integral!(round_ties_even, NearestEven),
        "fract" => row(ONE, kernel!(|u, a| float::fract(&u.fpu, a))),
        "frexp_mant" => row(ONE, kernel!(|u, a| u.fpu.frexp(a).0)),
        "frexp_exp" => row(ONE, kernel!(|u, a| u.fpu.frexp(a).1 as u64)),
        "ldexp" => row(&[Last, Exponent], kernel!(|u, a, n| u.fpu.ldexp(a, n as i32))),

        "rcp" | "rcp_iflag" => approximate!(Reciprocal),
        "sqrt" => approximate!(Root),
        "rsq" => approximate!(InverseRoot),
        "exp" => approximate!(Exp2),
        "log" => approximate!(Log2),
        "sin" => approximate!(Sine),
        "cos" => approximate!(Cosine),

        "div_scale" => row(THREE, kernel!(|u, a, b, c| division::scale(&u.fpu, [a, b, c])))
            .flagging(kernel!(|u, _, b, c| Scaling::of(u.fpu.format, b, c)
                .changes_quotient()
                .into())),
        "div_fixup" => row(THREE, kernel!(|u, a, b, c| division::fix_up(&u.fpu, [a, b, c]))),
        "div_fmas" => row(
            &[Last, Last, Last, Condition],
            kernel!(|u, a, b, c, scaled| match scaled {
                0 => division::keeping_inputs(&u.fpu).fused(a, b, c),
                _ => division::scaled_fma(&u.fpu, [a, b, c]),
            }),
        ),

        "cvt" => row(ONE, kernel!(|u, a| float::convert(u, a))),
        "cvt_hi" => row(&[Word], kernel!(|u, a| float::convert(u, a >> 16))),
        "cvt_flr" | "cvt_floor" => row(ONE, kernel!(|u, a| float::convert_down(u, a))),
        "cvt_ubyte0" => row(&[Word], kernel!(|u, a| u.fpu.round_integer((a as u8).into()))),
        "cvt_ubyte1" => row(&[Word], kernel!(|u, a| u.fpu.round_integer(((a >> 8) as u8).into()))),
        "cvt_ubyte2" => row(&[Word], kernel!(|u, a| u.fpu.round_integer(((a >> 16) as u8).into()))),
        "cvt_ubyte3" => row(&[Word], kernel!(|u, a| u.fpu.round_integer((a >> 24).into()))),
        "cvt_pkrtz" | "cvt_pk_rtz" => pair(
            TWO,
            kernel!(|u, a, b| {
                float::to_half_toward_zero(u, a) | float::to_half_toward_zero(u, b) << 16
            }),
        ),
        "cvt_pknorm" | "cvt_pk_norm" => pair(
            TWO,
            kernel!(|u, a, b| { float::to_normalised(u, a) | float::to_normalised(u, b) << 16 }),
        ),
        "pack" => pair(TWO, kernel!(|u, a, b| u.fpu.canonicalize(a) | u.fpu.canonicalize(b) << 16)),

        "cmp_class" => row(
            &[Last, Word],
            kernel!(|u, a, classes| { classes >> Class::of(u.fpu.format, a) as u8 & 1 }),
        )
        .giving(Gives::Truth),
        _ => return float_comparison(name.strip_prefix("cmp_")?),
    })
}

/// A predicate is a set of these.
const LESS: u64 = 1;
const EQUAL: u64 = 2;
const GREATER: u64 = 4;
const UNORDERED: u64 = 8;

fn relation(order: Option<Ordering>) -> u64 {
    match order {
        Some(Ordering::Less) => LESS,
        Some(Ordering::Equal) => EQUAL,
        Some(Ordering::Greater) => GREATER,
        None => UNORDERED,
    }
}

macro_rules! predicates {
    ($name:expr, $compare:expr; $($names:pat => $holds:expr,)*) => {
        match $name {
            $($names => Some(row(TWO, |unit, columns, out| $compare(unit, columns, out, $holds))),)*
            _ => None,
        }
        .map(|family| family.giving(Gives::Truth))
    };
}

fn float_comparison(predicate: &str) -> Option<Family> {
    fn compare(unit: &Unit, columns: Columns, out: &mut [u64], holds: u64) {
        map_lanes(columns, out, |[a, b, ..]| {
            (relation(unit.fpu.compare(a, b)) & holds != 0).into()
        });
    }
    predicates! { predicate, compare;
        "f" => 0,
        "lt" => LESS,
        "eq" => EQUAL,
        "le" => LESS | EQUAL,
        "gt" => GREATER,
        "lg" => LESS | GREATER,
        "ge" => GREATER | EQUAL,
        "o" => !UNORDERED,
        "u" => UNORDERED,
        "nge" => !(GREATER | EQUAL),
        "nlg" => !(LESS | GREATER),
        "ngt" => !GREATER,
        "nle" => !(LESS | EQUAL),
        "neq" => !EQUAL,
        "nlt" => !LESS,
        "t" | "tru" => !0,
    }
}

fn integer_comparison(predicate: &str) -> Option<Family> {
    fn compare(unit: &Unit, columns: Columns, out: &mut [u64], holds: u64) {
        // With the sign flipped, signed numbers sort as unsigned ones do.
        let flip = u64::from(unit.from.is_signed()) << 63;
        map_lanes_fast(columns, out, |[a, b, ..]| {
            (relation(Some((a ^ flip).cmp(&(b ^ flip)))) & holds != 0).into()
        });
    }
    predicates! { predicate, compare;
        "f" => 0,
        "lt" => LESS,
        "eq" => EQUAL,
        "le" => LESS | EQUAL,
        "gt" => GREATER,
        "ne" | "lg" => LESS | GREATER,
        "ge" => GREATER | EQUAL,
        "t" => !0,
    }
}

/// The families on integers and bits. A result is cut to its width afterwards.
pub fn integer_family(name: &str, is_scalar: bool) -> Option<Family> {
    const SHIFT: &[Role] = &[Last, Word];
    const REVERSED: &[Role] = &[Word, Last];
    let logic = |kernel| row(TWO, kernel).testing();
    let pair = |kernel| row(&[Word, Word], kernel).giving(Gives::Pair);
    Some(match name {
        "mov" | "cvt" | "sext" => row(ONE, kernel!(fast | _, a | a)),
        "not" => row(ONE, kernel!(fast | _, a | !a)).testing(),
        "bfrev" | "brev" => row(ONE, kernel!(|u, a| a.reverse_bits() >> (64 - u.from.bits()))),
        "cndmask" => {
            row(CARRYING, kernel!(fast | _, no, yes, test | if test != 0 { yes } else { no }))
        }
        "cselect" => row(CARRYING, kernel!(|_, yes, no, test| if test != 0 { yes } else { no })),
        "cmov" => row(
            &[Last, Accumulator, Condition],
            kernel!(|_, yes, no, test| if test != 0 { yes } else { no }),
        ),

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
        "bfi" => row(THREE, kernel!(|_, mask, a, b| mask & a | !mask & b)),
        "bfm" => row(
            &[Word, Word],
            kernel!(|u, width, offset| {
                integer::mask(count(u.to, width) as u32) << count(u.to, offset)
            }),
        ),
        "bfe" if is_scalar => {
            row(SHIFT, kernel!(|u, a, field| bit_field(u.from, a, field, field >> 16 & 0x7f)))
                .testing()
        }
        "bfe" => row(
            &[Last, Word, Word],
            kernel!(|u, a, offset, width| bit_field(u.from, a, offset, width & 31)),
        ),
        "bitset0" => row(&[Word, Accumulator], kernel!(|u, bit, a| a & !(1 << count(u.to, bit)))),
        "bitset1" => row(&[Word, Accumulator], kernel!(|u, bit, a| a | 1 << count(u.to, bit))),
        "bitcmp0" => {
            row(SHIFT, kernel!(|u, a, bit| !a >> count(u.from, bit) & 1)).giving(Gives::Truth)
        }
        "bitcmp1" => {
            row(SHIFT, kernel!(|u, a, bit| a >> count(u.from, bit) & 1)).giving(Gives::Truth)
        }

        "lshl" => row(SHIFT, kernel!(|u, a, n| a << count(u.from, n))).testing(),
        "lshr" => row(SHIFT, kernel!(|u, a, n| a >> count(u.from, n))).testing(),
        "ashr" => row(SHIFT, kernel!(|u, a, n| (a as i64 >> count(u.from, n)) as u64)).testing(),
        "lshlrev" => row(REVERSED, kernel!(fast | &Unit { from, .. }, n, a | a << count(from, n))),
        "lshrrev" => row(REVERSED, kernel!(fast | &Unit { from, .. }, n, a | a >> count(from, n))),
        "ashrrev" => row(REVERSED, kernel!(|u, n, a| (a as i64 >> count(u.from, n)) as u64)),
        "lshl_or" => row(THREE, kernel!(fast | _, a, n, c | a << (n & 31) | c)),
        "lshl_add" => {
            row(&[Last, Word, Last], kernel!(fast | _, a, n, c | (a << (n & 31)).wrapping_add(c)))
        }
        "add_lshl" => row(THREE, kernel!(fast | _, a, b, n | (a + b) << (n & 31))),
        "alignbit" => row(THREE, kernel!(|_, high, low, n| (high << 32 | low) >> (n & 31))),
        "alignbyte" => row(THREE, kernel!(|_, high, low, n| (high << 32 | low) >> (8 * (n & 3)))),
        "perm" => row(THREE, kernel!(|_, high, low, bytes| integer::permute(high, low, bytes))),
        "pack_ll" => pair(kernel!(|_, a, b| a & 0xffff | b << 16)),
        "pack_lh" => pair(kernel!(|_, a, b| a & 0xffff | b >> 16 << 16)),
        "pack_hl" => pair(kernel!(|_, a, b| a >> 16 | b << 16)),
        "pack_hh" => pair(kernel!(|_, a, b| a >> 16 | b >> 16 << 16)),
        "cvt_pk" => row(
            TWO,
            kernel!(|u, a, b| { u.to.saturate(a as i64) & 0xffff | u.to.saturate(b as i64) << 16 }),
        )
        .giving(Gives::Pair),

        "add" => row(TWO, kernel!(fast | _, a, b | a.wrapping_add(b)))
            .flagging(kernel!(|u, a, b| carry(u, 1, [a, b, 0]))),
        "sub" => row(TWO, kernel!(fast | _, a, b | a.wrapping_sub(b)))
            .flagging(kernel!(|u, a, b| carry(u, -1, [a, b, 0]))),
        "subrev" => row(TWO, kernel!(|_, a, b| b.wrapping_sub(a)))
            .flagging(kernel!(|u, a, b| carry(u, -1, [b, a, 0]))),
        "addc" | "add_ci" => row(CARRYING, kernel!(|_, a, b, c| a.wrapping_add(b).wrapping_add(c)))
            .flagging(kernel!(|u, a, b, c| carry(u, 1, [a, b, c]))),
        "subb" | "sub_ci" => row(CARRYING, kernel!(|_, a, b, c| a.wrapping_sub(b).wrapping_sub(c)))
            .flagging(kernel!(|u, a, b, c| carry(u, -1, [a, b, c]))),
        "subbrev" | "subrev_ci" => {
            row(CARRYING, kernel!(|_, a, b, c| b.wrapping_sub(a).wrapping_sub(c)))
                .flagging(kernel!(|u, a, b, c| carry(u, -1, [b, a, c])))
        }
        "add3" => row(THREE, kernel!(|_, a, b, c| a + b + c)),
        "xad" => row(THREE, kernel!(|_, a, b, c| (a ^ b) + c)),
        "lshl1_add" => {
            row(TWO, kernel!(|_, a, b| (a << 1) + b))
                .flagging(kernel!(|_, a, b| ((a << 1) + b > 0xffff_ffff).into()))
        }
        "lshl2_add" => {
            row(TWO, kernel!(|_, a, b| (a << 2) + b))
                .flagging(kernel!(|_, a, b| ((a << 2) + b > 0xffff_ffff).into()))
        }
        "lshl3_add" => {
            row(TWO, kernel!(|_, a, b| (a << 3) + b))
                .flagging(kernel!(|_, a, b| ((a << 3) + b > 0xffff_ffff).into()))
        }
        "lshl4_add" => {
            row(TWO, kernel!(|_, a, b| (a << 4) + b))
                .flagging(kernel!(|_, a, b| ((a << 4) + b > 0xffff_ffff).into()))
        }
        "mul" | "mul_lo" => row(TWO, kernel!(fast | _, a, b | a.wrapping_mul(b))),
        "mul_hi" => row(TWO, kernel!(|_, a, b| a.wrapping_mul(b) >> 32)),
        "mad" => row(&[Last, Last, First], kernel!(|_, a, b, c| a.wrapping_mul(b).wrapping_add(c)))
            .flagging(kernel!(|u, a, b, c| integer::wide_carry(u, [a, b, c]))),
        "absdiff" => {
            row(TWO, kernel!(|_, a, b| (a.wrapping_sub(b) as i32).unsigned_abs().into())).testing()
        }
        "abs" => row(ONE, kernel!(|_, a| (a as i64).unsigned_abs())).testing(),

        "min" => row(TWO, kernel!(|u, a, b| integer::min(u, a, b)))
            .flagging(kernel!(|u, a, b| is_less(u.from, a, b).into())),
        "max" => row(TWO, kernel!(|u, a, b| integer::max(u, a, b)))
            .flagging(kernel!(|u, a, b| is_less(u.from, b, a).into())),
        "min3" => row(THREE, kernel!(|u, a, b, c| integer::min(u, integer::min(u, a, b), c))),
        "max3" => row(THREE, kernel!(|u, a, b, c| integer::max(u, integer::max(u, a, b), c))),
        "minmax" => row(THREE, kernel!(|u, a, b, c| integer::max(u, integer::min(u, a, b), c))),
        "maxmin" => row(THREE, kernel!(|u, a, b, c| integer::min(u, integer::max(u, a, b), c))),
        "med3" => row(
            THREE,
            kernel!(|u, a, b, c| {
                integer::max(u, integer::min(u, a, b), integer::min(u, integer::max(u, a, b), c))
            }),
        ),

        "ffbh" | "clz" | "cls" | "flbit" => row(ONE, kernel!(|u, a| integer::leading(u.from, a))),
        "ffbl" | "ctz" | "ff1" => row(ONE, kernel!(|_, a| integer::trailing(a))),
        "bcnt" => row(TWO, kernel!(|_, a, b| u64::from(a.count_ones()) + b)),
        "bcnt1" => row(ONE, kernel!(|_, a| a.count_ones().into())).testing(),
        "mbcnt_lo" => row(
            &[Last, Last, Lane],
            kernel!(|_, a, b, lane| {
                u64::from((a & integer::mask(lane as u32)).count_ones()) + b
            }),
        ),
        "mbcnt_hi" => row(
            &[Last, Last, Lane],
            kernel!(|_, a, b, lane| {
                u64::from((a << 32 & integer::mask(lane as u32)).count_ones()) + b
            }),
        ),
        _ => return integer_comparison(name.strip_prefix("cmp_")?),
    })
}
