//! What one step gives for one lane, and when that is poison or undefined behaviour.

use super::environment::Policies;
use super::operation::{Flags, Instruction, Integer, Operation, Step, Transcendental};
use super::types::Kind;
use crate::float::{Class, Exact, Format, Rounding};
use crate::softfloat::{Elementary, Fpu, OutputFlush, Policy};

macro_rules! pxfm {
    ($single:ident, $double:ident) => {
        Elementary { single: |a, _| pxfm::$single(a), double: |a, _| pxfm::$double(a) }
    };
}

impl Transcendental {
    fn function(self) -> Elementary {
        match self {
            Self::Exp => pxfm!(f_expf, f_exp),
            Self::Exp2 => pxfm!(f_exp2f, f_exp2),
            Self::Exp10 => pxfm!(f_exp10f, f_exp10),
            Self::Log => pxfm!(f_logf, f_log),
            Self::Log2 => pxfm!(f_log2f, f_log2),
            Self::Log10 => pxfm!(f_log10f, f_log10),
            Self::Sin => pxfm!(f_sinf, f_sin),
            Self::Cos => pxfm!(f_cosf, f_cos),
            Self::Tan => pxfm!(f_tanf, f_tan),
            Self::Asin => pxfm!(f_asinf, f_asin),
            Self::Acos => pxfm!(f_acosf, f_acos),
            Self::Atan => pxfm!(f_atanf, f_atan),
            Self::Sinh => pxfm!(f_sinhf, f_sinh),
            Self::Cosh => pxfm!(f_coshf, f_cosh),
            Self::Tanh => pxfm!(f_tanhf, f_tanh),
            Self::Atan2 => Elementary { single: pxfm::f_atan2f, double: pxfm::f_atan2 },
            Self::Pow => Elementary { single: pxfm::f_powf, double: pxfm::f_pow },
        }
    }
}

impl Instruction {
    fn value(self, fpu: Fpu, a: u64) -> u64 {
        let function = match self {
            Self::Rcp => return fpu.div(fpu.format.one(), a),
            Self::Sqrt => return fpu.sqrt(a),
            Self::Rsq => pxfm!(f_rsqrtf, f_rsqrt),
            Self::Log => Transcendental::Log2.function(),
            Self::Exp2 => Transcendental::Exp2.function(),
            Self::Sin => Elementary {
                single: |a, _| pxfm::f_sinpi(2.0 * f64::from(a)) as f32,
                double: |a, _| pxfm::f_sinpi(2.0 * a),
            },
            Self::Cos => Elementary {
                single: |a, _| pxfm::f_cospi(2.0 * f64::from(a)) as f32,
                double: |a, _| pxfm::f_cospi(2.0 * a),
            },
        };
        fpu.elementary(function, a, 0)
    }
}

/// A finite float's whole part, or past every integer's range for any other.
fn whole_part(format: Format, bits: u64) -> i128 {
    let exact = Exact::of(format, bits);
    let is_huge = !format.is_finite(bits) || exact.exponent > 64;
    let whole = if is_huge { i128::MAX } else { exact.in_units(0, Rounding::TowardZero) as i128 };
    if exact.negative { -whole } else { whole }
}

impl Kind {
    fn integer(self, bits: u64, is_signed: bool) -> i128 {
        if is_signed { self.signed(bits).into() } else { bits.into() }
    }

    fn clamp(self, value: i128, is_signed: bool) -> i128 {
        let largest = i128::from(self.mask() >> u32::from(is_signed));
        value.clamp(if is_signed { !largest } else { 0 }, largest)
    }
}

impl Integer {
    /// Without wrapping, for operands read as signed or as unsigned.
    fn unbounded(self, kind: Kind, [a, b]: [u64; 2], is_signed: bool) -> i128 {
        let x = kind.integer(a, is_signed);
        let y = kind.integer(b, is_signed);
        let s = kind.integer(a, true);
        let t = kind.integer(b, true);
        let count = b.min(63) as u32;
        let spare = 64 - kind.bits();
        match self {
            Self::Add => x + y,
            Self::Sub => x - y,
            Self::Mul => x.wrapping_mul(y),
            Self::Shl => x << count,
            Self::Udiv => a.checked_div(b).unwrap_or(0).into(),
            Self::Urem => a.checked_rem(b).unwrap_or(0).into(),
            Self::Sdiv => s.checked_div(t).unwrap_or(0),
            Self::Srem => s.checked_rem(t).unwrap_or(0),
            Self::Lshr => (a >> count).into(),
            Self::Ashr => s >> count,
            Self::And => x & y,
            Self::Or => x | y,
            Self::Xor => x ^ y,
            Self::Smin => s.min(t),
            Self::Smax => s.max(t),
            Self::Umin => a.min(b).into(),
            Self::Umax => a.max(b).into(),
            Self::Abs => s.abs(),
            Self::Ctpop => a.count_ones().into(),
            Self::Ctlz => (a.leading_zeros() - spare).into(),
            Self::Cttz => a.trailing_zeros().min(kind.bits()).into(),
        }
    }

    fn is_poison(self, kind: Kind, [a, b]: [u64; 2], flags: Flags) -> bool {
        let wraps = |flag, is_signed| {
            let value = self.unbounded(kind, [a, b], is_signed);
            flags.contains(flag) && kind.clamp(value, is_signed) != value
        };
        let is_exact = flags.contains(Flags::EXACT);
        match self {
            Self::Shl | Self::Lshr | Self::Ashr if b >= kind.bits().into() => true,
            Self::Add | Self::Sub | Self::Mul | Self::Shl => {
                wraps(Flags::NSW, true) || wraps(Flags::NUW, false)
            }
            Self::Lshr | Self::Ashr => is_exact && a >> b << b != a,
            Self::Udiv => is_exact && Self::Urem.unbounded(kind, [a, b], false) != 0,
            Self::Sdiv => is_exact && Self::Srem.unbounded(kind, [a, b], true) != 0,
            Self::Or => flags.contains(Flags::DISJOINT) && a & b != 0,
            // Their second argument asks for it.
            Self::Abs => b == 1 && a == kind.mask() ^ kind.mask() >> 1,
            Self::Ctlz | Self::Cttz => b == 1 && a == 0,
            _ => false,
        }
    }
}

impl Step {
    /// Its value, poison apart. Arguments that it does not have are zero.
    pub fn value(&self, [a, b, c]: [u64; 3], policies: &Policies) -> u64 {
        use Operation::*;
        let f = self.format();
        let to = self.to;
        let fpu = Fpu { format: f, policy: policies[f as usize] };
        let with = |policy| Fpu { format: f, policy };
        let factors =
            || if f.is_zero(fpu.input(a)) || f.is_zero(fpu.input(b)) { (0, 0) } else { (a, b) };
        let bits = match self.operation {
            Copy | Freeze | Exclude(_) | Assume | Require | Reinterpret => a,
            Select => [b, a][c as usize],
            Add => fpu.add(a, b),
            Sub => fpu.sub(a, b),
            Mul => fpu.mul(a, b),
            Div => fpu.div(a, b),
            Rem => fpu.rem(a, b),
            Fma => fpu.fused(a, b, c),
            MulAdd => fpu.fma(a, b, c),
            Sqrt => fpu.sqrt(a),
            Neg => a ^ f.sign_bit(),
            Abs => f.magnitude(a),
            CopySign => f.magnitude(a) | b & f.sign_bit(),
            Integral(direction) => fpu.integral(a, direction),
            Round if f.is_finite(a) => f.nearest(f.to_f64(a).round()),
            Round | Canonicalize => fpu.canonicalize(a),
            Extreme { is_max: false, nan } => {
                with(Policy { min_max_nan: nan, ..fpu.policy }).min(a, b)
            }
            Extreme { is_max: true, nan } => {
                with(Policy { min_max_nan: nan, ..fpu.policy }).max(a, b)
            }
            Ldexp => fpu.ldexp(a, b as i32),
            Powi if f.is_nan(a) && b != 0 => fpu.canonicalize(a),
            Powi => fpu.output(f.nearest(pxfm::f_pow(f.to_f64(fpu.input(a)), (b as i32).into()))),
            Significand => fpu.frexp(a).0,
            Exponent | AmdExponent => fpu.frexp(a).1 as u64,
            Class => b >> self::Class::of(f, a) as u8 & 1,
            Compare(holds) => holds.hold(fpu.compare(a, b)),
            Transcendental(function) => fpu.elementary(function.function(), a, b),
            Convert(rounding) => {
                let target = to.format().unwrap_or(f);
                let flush_outputs = policies[target as usize].flush_outputs;
                with(Policy { rounding, flush_outputs, ..fpu.policy }).to_format(a, target)
            }
            ToInteger { .. } if f.is_nan(a) => 0,
            ToInteger { is_signed, .. } => to.clamp(whole_part(f, a), is_signed) as u64,
            FromInteger { is_signed } => fpu.round_integer(self.from.integer(a, is_signed)),
            AmdFract => with(Policy { fract_below_one: true, ..fpu.policy }).fract(a),
            AmdMedian => fpu.med3(a, b, c),
            AmdLegacyMul => fpu.mul(factors().0, factors().1),
            AmdLegacyFma => fpu.fused(factors().0, factors().1, c),
            AmdApproximate(instruction) if instruction.flushes(f) => {
                let flushing = Policy {
                    flush_inputs: true,
                    flush_outputs: OutputFlush::AfterRounding,
                    ..fpu.policy
                };
                instruction.value(with(flushing), a)
            }
            AmdApproximate(instruction) => instruction.value(fpu, a),
            Integer(operation) => operation.unbounded(to, [a, b], false) as u64,
            IntegerCompare { holds, is_signed } => holds
                .hold(Some(self.from.integer(a, is_signed).cmp(&self.from.integer(b, is_signed)))),
            Resize { is_signed } => self.from.integer(a, is_signed) as u64,
        };
        bits & to.mask()
    }

    /// Whether `nnan` or `ninf` rules out a value of this type.
    pub fn rules_out(&self, kind: Kind, bits: u64) -> bool {
        kind.format().is_some_and(|format| {
            (self.flags.contains(Flags::NNAN) && format.is_nan(bits))
                || (self.flags.contains(Flags::NINF) && format.is_infinite(bits))
        })
    }

    /// Whether these arguments make it poison, `nnan` and `ninf` apart.
    pub fn is_poison(&self, [a, b, _]: [u64; 3]) -> bool {
        let from = self.from;
        let flags = self.flags;
        let is_negative = |bits| from.signed(bits) < 0;
        let wraps = |flag, is_signed| {
            let value = from.integer(a, is_signed);
            flags.contains(flag) && self.to.clamp(value, is_signed) != value
        };
        match self.operation {
            Operation::Exclude(classes) => classes >> Class::of(self.format(), a) as u8 & 1 == 1,
            Operation::ToInteger { is_signed, saturates: false } => {
                let whole = whole_part(self.format(), a);
                self.to.clamp(whole, is_signed) != whole
            }
            Operation::Integer(operation) => operation.is_poison(from, [a, b], flags),
            Operation::IntegerCompare { .. } => {
                flags.contains(Flags::SAMESIGN) && is_negative(a) != is_negative(b)
            }
            Operation::Resize { .. } | Operation::FromInteger { .. } => {
                (flags.contains(Flags::NNEG) && is_negative(a))
                    || wraps(Flags::NSW, true)
                    || wraps(Flags::NUW, false)
            }
            _ => false,
        }
    }

    /// Whether some arguments can make the whole function's behaviour undefined.
    pub fn can_be_undefined(&self) -> bool {
        use Integer::*;
        matches!(self.operation, Operation::Assume | Operation::Integer(Udiv | Urem | Sdiv | Srem))
    }

    /// Whether these do.
    pub fn is_undefined(&self, [a, b, _]: [u64; 3]) -> bool {
        let overflows =
            || self.from.signed(b) == -1 && a == self.from.mask() ^ self.from.mask() >> 1;
        match self.operation {
            Operation::Assume => a == 0,
            Operation::Integer(Integer::Udiv | Integer::Urem) => b == 0,
            Operation::Integer(Integer::Sdiv | Integer::Srem) => b == 0 || overflows(),
            _ => false,
        }
    }
}
