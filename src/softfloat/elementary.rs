//! Gives the transcendental functions pxfm's correctly rounded values, under the rest of a policy.

use super::Fpu;
use crate::float::Format;

/// One function in both of pxfm's precisions. A unary one ignores its second argument.
#[derive(Clone, Copy)]
pub struct Elementary {
    pub single: fn(f32, f32) -> f32,
    pub double: fn(f64, f64) -> f64,
}

impl Fpu {
    /// Always rounds to nearest, since no specification ties these functions to a rounding mode.
    #[inline]
    pub fn elementary(&self, function: Elementary, a: u64, b: u64) -> u64 {
        let f = self.format;
        let a = self.input(a);
        let b = self.input(b);
        if f.is_signalling(a) || f.is_signalling(b) {
            return self.propagate(&[a, b]).unwrap_or(a);
        }
        let result = match f {
            // Rounding the double to f32 would round twice. For f16 that is harmless, as the
            // tests show for every input.
            Format::F32 => (function.single)(f32::from_bits(a as u32), f32::from_bits(b as u32))
                .to_bits()
                .into(),
            _ => f.nearest((function.double)(f.to_f64(a), f.to_f64(b))),
        };
        // A quiet NaN is looked at only now because pow(1, NaN) and pow(NaN, 0) are 1.
        if f.is_nan(result) {
            self.propagate(&[a, b]).unwrap_or_else(|| self.generated_nan())
        } else {
            self.output(result)
        }
    }
}
