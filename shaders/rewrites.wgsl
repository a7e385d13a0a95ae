// Algebraic rewrites of Mesa's NIR and LLVM's AMDGPU back end that hinge on special values. Each
// probe is the form that a compiler looks for, and the helper after it is what that becomes.

// AMD's v_med3: the median, or with any NaN the minimum.
fn _median(a: T, b: T, c: T) -> T {
    let any_nan = is_nan(a) | is_nan(b) | is_nan(c);
    return select(max(min(a, b), min(max(a, b), c)), min(min(a, b), c), any_nan);
}

// AMD's v_mul_legacy: +0 if either factor is zero, even against infinity or NaN.
fn _dx9_mul(a: T, b: T) -> T { return select(a * b, T(0), (a == 0) | (b == 0)); }

// AMD's v_mad and v_rcp flush in every mode, and keep the sign.
fn _flush(a: T) -> T { return select(a, from_bits(to_bits(a) & SIGN_MASK), abs(a) < MIN_NORMAL); }

// AMD's output modifier turns subnormals and -0 into +0.
fn _flush_positive(a: T) -> T { return select(a, T(0), abs(a) < MIN_NORMAL); }

/// @rewrite _add_zero differs=-zero nan-bits=snan flushing=subnormal,-zero
fn add_zero(a: T) -> T { return a + 0; }
fn _add_zero(a: T) -> T { return a; }

/// @rewrite _mul_minus_one nan-bits=nan
fn mul_minus_one(a: T) -> T { return a * -1; }
fn _mul_minus_one(a: T) -> T { return -a; }

/// @rewrite _mul_zero differs=nan,inf,-normal,-subnormal,-zero
fn mul_zero(a: T) -> T { return a * 0; }
fn _mul_zero(a: T) -> T { return T(0); }

/// @rewrite _sub_self differs=nan,inf
fn sub_self(a: T) -> T { return a - a; }
fn _sub_self(a: T) -> T { return T(0); }

/// @rewrite _cancel_add differs=nan,inf,normal,-zero nan-bits=nan flushing=inf,normal,subnormal,zero
fn cancel_add(a: T, b: T) -> T { return -a + (a + b); }
fn _cancel_add(a: T, b: T) -> T { return b; }

/// @rewrite _factor differs=-inf,normal,-subnormal,zero nan-bits=nan flushing=normal,subnormal,zero
fn factor(a: T, b: T, c: T) -> T { return a * b + a * c; }
fn _factor(a: T, b: T, c: T) -> T { return a * (b + c); }

/// @rewrite _fma_zero_addend differs=zero flushing=subnormal,zero
fn fma_zero_addend(a: T, b: T) -> T { return fma(a, b, 0); }
fn _fma_zero_addend(a: T, b: T) -> T { return a * b; }

/// @rewrite _fma_zero_factor differs=nan,inf,-zero nan-bits=nan flushing=nan,inf,subnormal,-zero
fn fma_zero_factor(a: T, b: T) -> T { return fma(0, a, b); }
fn _fma_zero_factor(a: T, b: T) -> T { return b; }

/// @rewrite _mix_zero differs=nan,inf,-zero nan-bits=snan flushing=nan,inf,subnormal,-zero
fn mix_zero(a: T, b: T) -> T { return mix(a, b, 0); }
fn _mix_zero(a: T, b: T) -> T { return a; }

/// @rewrite _select_min differs=nan,-zero nan-bits=snan flushing=nan,subnormal,-zero
fn select_min(a: T, b: T) -> T { return select(a, b, b < a); }
fn _select_min(a: T, b: T) -> T { return min(a, b); }

/// @rewrite _not_less differs=nan
fn not_less(a: T, b: T) -> bool { return !(a < b); }
fn _not_less(a: T, b: T) -> bool { return a >= b; }

/// @rewrite _sum_equals differs=nan,inf,normal
fn sum_equals(a: T, b: T) -> bool { return (a + b) == a; }
fn _sum_equals(a: T, b: T) -> bool { return b == 0; }

/// @rewrite _max_abs_zero differs=nan
fn max_abs_zero(a: T) -> T { return max(abs(a), 0); }
fn _max_abs_zero(a: T) -> T { return abs(a); }

/// @rewrite _min_max_unit
fn min_max_unit(a: T) -> T { return min(max(a, 0), 1); }
fn _min_max_unit(a: T) -> T { return saturate(a); }

/// @rewrite _max_min_unit differs=nan
fn max_min_unit(a: T) -> T { return max(min(a, 1), 0); }
fn _max_min_unit(a: T) -> T { return saturate(a); }

/// @rewrite _min_max_negative differs=nan,+zero,+subnormal,+normal,+inf
fn min_max_negative(a: T) -> T { return min(max(a, -1), 0); }
fn _min_max_negative(a: T) -> T { return -saturate(-a); }

/// @rewrite _one_minus_saturate differs=nan
fn one_minus_saturate(a: T) -> T { return 1 - saturate(a); }
fn _one_minus_saturate(a: T) -> T { return saturate(1 - a); }

/// @rewrite _sub_fract differs=inf
fn sub_fract(a: T) -> T { return a - fract(a); }
fn _sub_fract(a: T) -> T { return floor(a); }

/// @rewrite _reciprocal_twice differs=normal,subnormal nan-bits=snan
fn reciprocal_twice(a: T) -> T { return 1 / (1 / a); }
fn _reciprocal_twice(a: T) -> T { return a; }

/// @rewrite _div_by_reciprocal differs=normal,subnormal flushing=normal
fn div_by_reciprocal(a: T, b: T) -> T { return a / b; }
fn _div_by_reciprocal(a: T, b: T) -> T { return a * (1 / b); }

/// @rewrite _sqrt_squared differs=-inf,normal,-subnormal nan-bits=nan flushing=-inf,normal
fn sqrt_squared(a: T) -> T { return sqrt(a) * sqrt(a); }
fn _sqrt_squared(a: T) -> T { return abs(a); }

/// @types f16 f32
/// @rewrite _exp2_log2 differs=-inf,normal,subnormal,-zero nan-bits=snan
fn exp2_log2(a: T) -> T { return exp2(log2(a)); }
fn _exp2_log2(a: T) -> T { return a; }

/// @types f16 f32
/// @rewrite _log2_exp2 differs=normal,subnormal,-zero nan-bits=snan
fn log2_exp2(a: T) -> T { return log2(exp2(a)); }
fn _log2_exp2(a: T) -> T { return a; }

/// @rewrite _guarded_sqrt differs=nan,-zero flushing=nan,-subnormal,-zero
fn guarded_sqrt(a: T) -> T { return select(sqrt(a), 0, a < 0); }
fn _guarded_sqrt(a: T) -> T { return sqrt(max(a, 0)); }

/// @types f16 f32
/// @rewrite _pow_by_logarithm differs=snan,-inf,normal,-subnormal nan-bits=nan flushing=snan,-inf,normal
fn pow_by_logarithm(a: T, b: T) -> T { return pow(a, b); }
fn _pow_by_logarithm(a: T, b: T) -> T { return exp2(_dx9_mul(b, log2(a))); }

/// @rewrite _mul_ldexp differs=inf,normal,subnormal,zero
fn mul_ldexp(a: T, b: I) -> T { return a * ldexp(T(1), b); }
fn _mul_ldexp(a: T, b: I) -> T { return ldexp(a, b); }

/// @rewrite _ldexp_zero nan-bits=snan flushing=subnormal
fn ldexp_zero(a: T) -> T { return ldexp(a, 0); }
fn _ldexp_zero(a: T) -> T { return a; }

/// @rewrite _clamp_to_median
fn clamp_to_median(a: T) -> T { return min(max(a, 2), 4); }
fn _clamp_to_median(a: T) -> T { return _median(a, 2, 4); }

/// @rewrite _median_nan
fn median_nan(a: T, b: T) -> T { return _median(a, b, from_bits(EXPONENT_MASK | QUIET_BIT)); }
fn _median_nan(a: T, b: T) -> T { return min(a, b); }

/// @rewrite _median_neg_inf differs=nan
fn median_neg_inf(a: T, b: T) -> T { return _median(a, b, -infinity()); }
fn _median_neg_inf(a: T, b: T) -> T { return min(a, b); }

/// @rewrite _neg_median differs=nan
fn neg_median(a: T, b: T, c: T) -> T { return -_median(a, b, c); }
fn _neg_median(a: T, b: T, c: T) -> T { return _median(-a, -b, -c); }

/// @rewrite _neg_add differs=-normal,-subnormal,-zero nan-bits=-inf
fn neg_add(a: T, b: T) -> T { return -(a + b); }
fn _neg_add(a: T, b: T) -> T { return (-a) + (-b); }

/// @rewrite _neg_fma differs=-normal,-subnormal,-zero nan-bits=nan,inf
fn neg_fma(a: T, b: T, c: T) -> T { return -fma(a, b, c); }
fn _neg_fma(a: T, b: T, c: T) -> T { return fma(a, -b, -c); }

/// @rewrite _neg_mul nan-bits=nan,zero
fn neg_mul(a: T, b: T) -> T { return -(a * b); }
fn _neg_mul(a: T, b: T) -> T { return a * (-b); }

/// @rewrite _output_modifier differs=-normal,subnormal,-zero flushing=-normal,-subnormal,-zero
fn output_modifier(a: T, b: T) -> T { return (a + b) * 2; }
fn _output_modifier(a: T, b: T) -> T { return _flush_positive(a + b) * 2; }

/// @rewrite _mul_add differs=normal,-subnormal nan-bits=nan flushing=normal
fn mul_add(a: T, b: T, c: T) -> T { return a * b + c; }
fn _mul_add(a: T, b: T, c: T) -> T { return fma(a, b, c); }

/// @rewrite _mul_add_to_mad differs=normal,subnormal flushing=none
fn mul_add_to_mad(a: T, b: T, c: T) -> T { return c + a * b; }
fn _mul_add_to_mad(a: T, b: T, c: T) -> T { return _flush(_flush(c) + _flush(_flush(a) * _flush(b))); }

/// @rewrite _legacy_mul differs=zero flushing=subnormal,zero
fn legacy_mul(a: T, b: T) -> T { return _dx9_mul(a, b); }
fn _legacy_mul(a: T, b: T) -> T { return a * b; }

/// @rewrite _reciprocal differs=normal,subnormal flushing=none
fn reciprocal(a: T) -> T { return 1 / a; }
fn _reciprocal(a: T) -> T { return _flush(1 / _flush(a)); }

/// @types f16 f32
/// @rewrite _pow_half differs=-inf,-zero flushing=-inf,-subnormal,-zero
fn pow_half(a: T) -> T { return pow(a, 0.5); }
fn _pow_half(a: T) -> T { return sqrt(a); }

/// LLVM's intrinsic for v_med3.
/// @types f16 f32
fn median_llvm(a: T, b: T, c: T) -> T { return llvm.amdgcn.fmed3(a, b, c); }
