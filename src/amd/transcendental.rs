//! These functions compute the approximate instructions, such as `v_rcp_f32` and `v_sin_f32`.
//!
//! A chip's last bits come from fitted tables that are not public. So the value here is the
//! correctly rounded one, which a run may push by the instruction's whole error. Special operands,
//! flushes and results that only move an exponent are exact.

use super::alu::AluState;
use super::chips::Generation;
use super::float::flushing;
use crate::float::{Format, Rounding};
use crate::softfloat::{Elementary, Fpu, OutputFlush, Policy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transcendental {
    Reciprocal,
    Root,
    InverseRoot,
    Exp2,
    Log2,
    /// Of an angle in turns, as is the cosine.
    Sine,
    Cosine,
}

use Transcendental::*;

impl Transcendental {
    /// In ULP of the true value, by AMD's manuals. They give none for the sine and the cosine,
    /// whose worst measured error is 6. CDNA's gives 1 for a half, where the others give 0.51.
    pub fn error(self, format: Format, generation: Generation) -> f64 {
        match (self, format) {
            (_, Format::F64) => f64::from(1 << 29),
            (Sine | Cosine, Format::F32) => 8.5,
            (Sine | Cosine, _) => 1.5,
            (_, Format::F16) if generation > Generation::Gfx9 => 0.51,
            _ => 1.0,
        }
    }

    /// The steps from a rounded result to the lowest and the highest value within the error.
    fn reach(self, alu: &AluState, a: u64, result: u64) -> [i64; 2] {
        let f = alu.fpu.format;
        let error = self.error(f, alu.generation);
        if f == Format::F64 || matches!(self, Sine | Cosine) {
            return [-error as i64, error as i64];
        }
        let wide = Fpu { format: Format::F64, policy: Policy::IEEE };
        let ideal = f64::from_bits(self.rounded(&wide, f.to_f64(a).to_bits()));
        let rounded = f.to_f64(result);
        [-1, 1].map(|step| {
            let neighbour = f.to_f64(f.at_rank(f.rank(result) + step));
            let is_near = (neighbour - ideal).abs() <= error * (neighbour - rounded).abs();
            let is_ruled_out =
                (self, f) == (Reciprocal, Format::F32) && fails_to_divide(a, neighbour);
            step * i64::from(is_near && !is_ruled_out)
        })
    }

    /// Rounded to nearest, under the FPU's rules for NaNs.
    fn rounded(self, fpu: &Fpu, a: u64) -> u64 {
        let of = |single, double| fpu.elementary(Elementary { single, double }, a, 0);
        match self {
            Reciprocal => fpu.div(fpu.format.one(), a),
            Root => fpu.sqrt(a),
            InverseRoot => of(|x, _| pxfm::f_rsqrtf(x), |x, _| pxfm::f_rsqrt(x)),
            Exp2 => of(|x, _| pxfm::f_exp2f(x), |x, _| pxfm::f_exp2(x)),
            Log2 => of(|x, _| pxfm::f_log2f(x), |x, _| pxfm::f_log2(x)),
            Sine => of(|x, _| sine(x.into()) as f32, |x, _| sine(x)),
            Cosine => of(|x, _| cosine(x.into()) as f32, |x, _| cosine(x)),
        }
    }

    /// Whether a finite operand, with a finite result other than zero, needs no table.
    fn is_exact(self, f: Format, a: u64, result: u64) -> bool {
        let x = f.to_f64(a);
        let y = f.to_f64(result);
        let is_power_of_two = Format::F64.fraction(x.to_bits()) == 0;
        match self {
            _ if f == Format::F64 => false,
            Reciprocal | Log2 => is_power_of_two,
            Root | InverseRoot => is_power_of_two && Format::F64.fraction(y.to_bits()) == 0,
            Exp2 => x.fract() == 0.0,
            Sine | Cosine => (4.0 * x).fract() == 0.0,
        }
    }

    /// Whether a chip is known to round this result correctly. docs/amd.md gives the evidence.
    fn is_correctly_rounded(self, alu: &AluState, a: u64, result: u64) -> bool {
        match (self, alu.fpu.format) {
            (Reciprocal | Root, Format::F16) => alu.fpu.policy.rounding == Rounding::NearestEven,
            // With a fraction of all ones, the manuals' division is right with no other value.
            (Reciprocal, f) => f.fraction(!a) == 0 && !f.is_subnormal(a) && !f.is_subnormal(result),
            _ => false,
        }
    }

    pub fn of(self, alu: &AluState, a: u64) -> u64 {
        let f = alu.fpu.format;
        let turns = matches!(self, Sine | Cosine);
        let fpu = if f == Format::F32 && !turns { flushing(alu.fpu) } else { alu.fpu };
        let mut a = fpu.input(a);
        // Before gfx9 an angle beyond 256 turns counts as zero.
        let is_far = || f.is_finite(a) && f.to_f64(a).abs() > 256.0;
        if turns && alu.generation < Generation::Gfx9 && is_far() {
            a = 0;
        }
        let policy = Policy {
            rounding: Rounding::NearestEven,
            flush_outputs: OutputFlush::Never,
            ..fpu.policy
        };
        let result = self.rounded(&Fpu { format: f, policy }, a);
        let is_special = |bits| f.is_zero(bits) || !f.is_finite(bits);
        let is_known = self.is_exact(f, a, result) || self.is_correctly_rounded(alu, a, result);
        if is_special(a) || is_special(result) || is_known {
            return fpu.output(result);
        }
        alu.approximated.set(true);
        alu.tabulated.set((f != Format::F64 && !turns).then_some(self as u8));
        if alu.push == 0 {
            return fpu.output(result);
        }
        // The error takes no result past zero or infinity, nor a sine past 1.
        let largest = if turns { f.one() } else { f.max_finite() };
        let away = self.reach(alu, a, result)[usize::from(alu.push > 0)]
            * if f.is_negative(result) { -1 } else { 1 };
        let magnitude = (f.magnitude(result) as i64 + away).clamp(1, largest as i64);
        fpu.output(result & f.sign_bit() | magnitude as u64)
    }
}

/// LLVM divides integers of up to 22 bits as `(a + 1 ULP) * rcp(b)`, and its authors tried every pair
/// on a chip. So no chip has a reciprocal by which such a number, divided by itself, is under 1.
fn fails_to_divide(divisor: u64, reciprocal: f64) -> bool {
    divisor.is_multiple_of(4) && f32::from_bits(divisor as u32 + 1) * (reciprocal as f32) < 1.0
}

/// A whole or half turn gives +0, unless it is a zero itself.
fn sine(turns: f64) -> f64 {
    if turns == 0.0 { turns } else { pxfm::f_sinpi(2.0 * turns) + 0.0 }
}

fn cosine(turns: f64) -> f64 {
    pxfm::f_cospi(2.0 * turns) + 0.0
}
