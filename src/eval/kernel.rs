//! Holds vectorised forms of the common f16 and f32 operations, picked for the CPU at run time.
//!
//! The host's unit computes only numbers, which IEEE 754 fixes. Flushes and NaNs, on which hosts
//! differ, are put right with masks. Tests hold every kernel to the scalar softfloat.

use crate::float::{Format, Rounding};
use crate::ir::{Alu, Op, Reference};
use crate::softfloat::{FlushedZero, MinMaxNan, MinMaxZero, NanOrder, OutputFlush};
use multiversion::multiversion;

/// A format that can be computed in f32.
trait Width {
    const FORMAT: Format;
    const SIGN: u32 = Self::FORMAT.sign_bit() as u32;
    const INFINITY: u32 = Self::FORMAT.infinity() as u32;
    fn widen(bits: u32) -> f32;
    /// Any NaN may give any NaN.
    fn narrow(value: f32) -> u32;

    #[inline(always)]
    fn is_nan(bits: u32) -> bool {
        (bits & !Self::SIGN) as i32 > Self::INFINITY as i32
    }
}

struct Single;

impl Width for Single {
    const FORMAT: Format = Format::F32;

    #[inline(always)]
    fn widen(bits: u32) -> f32 {
        f32::from_bits(bits)
    }

    #[inline(always)]
    fn narrow(value: f32) -> u32 {
        value.to_bits()
    }
}

/// f32 has more than twice the precision, so rounding one basic operation twice is harmless.
struct Half;

impl Width for Half {
    const FORMAT: Format = Format::F16;

    #[inline(always)]
    fn widen(bits: u32) -> f32 {
        let magnitude = bits & 0x7fff;
        let subnormal = (magnitude as i32 as f32 / 16_777_216.0).to_bits();
        let rebiased = (magnitude << 13) + if magnitude >= 0x7c00 { 224 << 23 } else { 112 << 23 };
        f32::from_bits((bits & 0x8000) << 16 | if magnitude < 0x400 { subnormal } else { rebiased })
    }

    #[inline(always)]
    fn narrow(value: f32) -> u32 {
        let magnitude = value.abs().to_bits();
        // Adding a half leaves units of 2^-24, the f16 subnormals, in the low bits.
        let subnormal = (value.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
        let normal =
            (magnitude.wrapping_sub(112 << 23).wrapping_add(0xfff + (magnitude >> 13 & 1)) >> 13)
                .min(0x7c00);
        let number = if magnitude < 113 << 23 { subnormal } else { normal };
        (value.to_bits() >> 16 & 0x8000) | if value.is_nan() { 0x7e00 } else { number }
    }
}

/// A policy as masks, so that one loop without branches serves them all.
#[derive(Clone, Copy)]
struct Masks {
    /// What is kept of a subnormal.
    input: u32,
    output: u32,
    generated: u32,
    /// A NaN operand becomes `bits & keep | set`.
    keep: u32,
    set: u32,
}

impl Masks {
    #[inline(always)]
    fn flush<W: Width>(bits: u32, kept: u32) -> u32 {
        if bits & W::INFINITY == 0 { bits & kept } else { bits }
    }

    #[inline(always)]
    fn operand<W: Width>(self, bits: u32) -> f32 {
        W::widen(Self::flush::<W>(bits, self.input))
    }

    /// An operation that passes NaN operands on and generates a NaN when it is invalid.
    #[inline(always)]
    fn arithmetic<W: Width, const N: usize>(
        self,
        args: [u32; 3],
        compute: impl Fn([f32; 3]) -> f32,
    ) -> u32 {
        let widen = |index: usize| self.operand::<W>(args[index]);
        let number = W::narrow(compute([widen(0), widen(1), widen(2)]));
        let mut result =
            if W::is_nan(number) { self.generated } else { Self::flush::<W>(number, self.output) };
        for &arg in args[..N].iter().rev() {
            result = if W::is_nan(arg) { arg & self.keep | self.set } else { result };
        }
        result
    }

    #[inline(always)]
    fn extreme<W: Width>(self, a: u32, b: u32, wants_less: bool) -> u32 {
        let x = Self::flush::<W>(a, self.input);
        let y = Self::flush::<W>(b, self.input);
        let rank =
            |bits: u32| if bits & W::SIGN == 0 { bits as i32 } else { !(bits & !W::SIGN) as i32 };
        let second = W::is_nan(a) | (!W::is_nan(b) & ((rank(y) < rank(x)) == wants_less));
        let number = Self::flush::<W>(if second { y } else { x }, self.output);
        if W::is_nan(a) & W::is_nan(b) { a & self.keep | self.set } else { number }
    }
}

#[inline(always)]
fn map([a, b, c]: [&[u32]; 3], out: &mut [u32], each: impl Fn([u32; 3]) -> u32) {
    for (((out, &a), &b), &c) in out.iter_mut().zip(a).zip(b).zip(c) {
        *out = each([a, b, c]);
    }
}

/// The host's results as they are. False if one is a NaN, as it is for any operand that is one.
#[inline(always)]
fn plainly<W: Width>(
    [a, b, c]: [&[u32]; 3],
    out: &mut [u32],
    compute: impl Fn([f32; 3]) -> f32,
) -> bool {
    let mut largest = 0;
    for (((out, &a), &b), &c) in out.iter_mut().zip(a).zip(b).zip(c) {
        *out = W::narrow(compute([W::widen(a), W::widen(b), W::widen(c)]));
        largest = largest.max(*out & !W::SIGN);
    }
    largest <= W::INFINITY
}

#[inline(always)]
fn floats<W: Width>(op: Op, alu: &Alu, masks: Masks, args: [&[u32]; 3], out: &mut [u32]) -> bool {
    let policy = alu.fpu.policy;
    let is_plain = W::FORMAT == Format::F32 && masks.input & masks.output == !0;
    // A closure that is not inlined is compiled without the CPU's features, and is not vectorised.
    macro_rules! inlined {
        (|$args:pat_param| $result:expr) => {
            map(
                args,
                out,
                #[inline(always)]
                |$args| $result,
            )
        };
    }
    macro_rules! arithmetic {
        ($count:literal, $compute:expr) => {
            if !(is_plain && plainly::<W>(args, out, $compute)) {
                inlined!(|args| masks.arithmetic::<W, $count>(args, $compute))
            }
        };
    }
    macro_rules! compare {
        ($operator:tt) => { inlined!(|[a, b, _]| (masks.operand::<W>(a) $operator masks.operand::<W>(b)).into()) };
    }
    let plain_order =
        policy.min_max_nan == MinMaxNan::Number && policy.min_max_zero == MinMaxZero::Ordered;
    let single = W::FORMAT == Format::F32;
    let kept = masks.input & masks.output;
    match op {
        Op::Add if !policy.contract => arithmetic!(2, |[a, b, _]| a + b),
        Op::Sub if !policy.contract && !policy.sub_flips_nan => arithmetic!(2, |[a, b, _]| a - b),
        Op::Mul => arithmetic!(2, |[a, b, _]| a * b),
        Op::Div => arithmetic!(2, |[a, b, _]| a / b),
        Op::Sqrt => arithmetic!(1, |[a, ..]| a.sqrt()),
        Op::Fma if single && policy.fused_fma && !policy.invalid_product_wins && has_fma() => {
            arithmetic!(3, |[a, b, c]| a.mul_add(b, c));
        }
        Op::Floor => arithmetic!(1, |[a, ..]| a.floor()),
        Op::Ceil => arithmetic!(1, |[a, ..]| a.ceil()),
        Op::Trunc | Op::ModfWhole => arithmetic!(1, |[a, ..]| a.trunc()),
        Op::Round => arithmetic!(1, |[a, ..]| a.round_ties_even()),
        Op::Fract if !policy.fract_below_one => arithmetic!(1, |[a, ..]| a - a.floor()),
        Op::Min if plain_order => inlined!(|[a, b, _]| masks.extreme::<W>(a, b, true)),
        Op::Max if plain_order => inlined!(|[a, b, _]| masks.extreme::<W>(a, b, false)),
        Op::Neg if !policy.arithmetic_sign => {
            map(args, out, |[a, ..]| Masks::flush::<W>(a ^ W::SIGN, kept))
        }
        Op::Abs if !policy.arithmetic_sign => {
            map(args, out, |[a, ..]| Masks::flush::<W>(a & !W::SIGN, kept))
        }
        Op::Eq => compare!(==),
        Op::Ne if !policy.ordered_not_equal => compare!(!=),
        Op::Lt => compare!(<),
        Op::Le => compare!(<=),
        Op::Gt => compare!(>),
        Op::Ge => compare!(>=),
        Op::ToF16 if single && kept == !0 && policy.keep_payload => inlined!(|[a, ..]| {
            let nan = (a >> 16 & 0x8000) | 0x7e00 | (a >> 13 & 0x3ff);
            if W::is_nan(a) { nan } else { Half::narrow(W::widen(a)) }
        }),
        _ if single && super::progression::run(op, alu, args[0], out) => {}
        _ if single && let Reference::Transcendental(function) = op.row().reference => {
            inlined!(|[a, b, _]| {
                let b = if matches!(op, Op::Pow | Op::Atan2) { b } else { 0 };
                match (function.single)(masks.operand::<W>(a), masks.operand::<W>(b)).to_bits() {
                    nan if W::is_nan(nan) | W::is_nan(a) | W::is_nan(b) => {
                        op.apply(alu, [a.into(), b.into(), 0]) as u32
                    }
                    number => Masks::flush::<W>(number, masks.output),
                }
            })
        }
        _ => return false,
    }
    true
}

/// Without the instruction, `mul_add` falls to a C library, and some of those round wrongly.
fn has_fma() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(target_arch = "aarch64")
}

/// Computes one step for a block, or returns false if there is no kernel for it.
#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+fma",
    "x86_64+avx2+fma",
    "x86_64+sse4.2"
))]
pub fn run(op: Op, alu: &Alu, args: [&[u32]; 3], out: &mut [u32]) -> bool {
    if alu.from.width() == 64 || alu.to.width() == 64 {
        return false;
    }
    let mask = alu.to.mask() as u32;
    match op {
        Op::Select => map(args, out, |[no, yes, test]| if test != 0 { yes } else { no }),
        Op::Reinterpret => map(args, out, |[a, ..]| a & mask),
        Op::Not | Op::Complement => map(args, out, |[a, ..]| !a & mask),
        Op::And => map(args, out, |[a, b, _]| a & b),
        Op::Or => map(args, out, |[a, b, _]| a | b),
        Op::IntEq => map(args, out, |[a, b, _]| (a == b).into()),
        Op::IntNe => map(args, out, |[a, b, _]| (a != b).into()),
        _ => return run_float(op, alu, args, out),
    }
    true
}

/// The same for a step on floats.
#[inline(always)]
fn run_float(op: Op, alu: &Alu, args: [&[u32]; 3], out: &mut [u32]) -> bool {
    let policy = alu.fpu.policy;
    let Some(format) = alu.from.format() else { return false };
    let flushes = policy.flush_outputs != OutputFlush::Never;
    let kept = |flushes| if flushes { format.sign_bit() as u32 } else { !0 };
    let generated = alu.fpu.generated_nan() as u32;
    let quiet = if policy.quiet { format.quiet_bit() as u32 } else { 0 };
    let (keep, set) = if policy.keep_payload { (!0, quiet) } else { (0, generated) };
    let masks =
        Masks { input: kept(policy.flush_inputs), output: kept(flushes), generated, keep, set };
    let usual = policy.rounding == Rounding::NearestEven
        && policy.flushed_zero == FlushedZero::KeepsSign
        && (!policy.keep_payload || (policy.nan_order == NanOrder::Abc && !policy.signalling_wins))
        && (policy.keep_payload || !policy.keep_nan_sign)
        && (policy.quiet || op != Op::ToF16);
    let done = match format {
        _ if !usual => false,
        Format::Bf16 => false,
        Format::F16 => floats::<Half>(op, alu, masks, args, out),
        _ => floats::<Single>(op, alu, masks, args, out),
    };
    let flushes_sooner = policy.flush_outputs > OutputFlush::AfterRounding;
    if done && flushes_sooner && matches!(op, Op::Mul | Op::Div | Op::Fma) {
        // Only a result that rounded up to the smallest normal can tell the rules apart.
        for at in 0..out.len() {
            if format.magnitude(out[at].into()) == format.min_normal() {
                out[at] = op.apply(alu, args.map(|arg| arg[at].into())) as u32;
            }
        }
    }
    done
}
