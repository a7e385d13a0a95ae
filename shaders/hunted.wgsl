// Programs that `hunt` has seen miscompiled, each shrunk. docs/findings.md says where and how.

/// @types f32
fn abs_sqrt(a: T) -> T { return abs(sqrt(a)); }

/// @types f32
fn abs_log2(a: T) -> T { return abs(log2(a)); }

/// @types f32
fn min_abs_zero(a: T) -> T { return min(abs(max(-T(0), a)), -T(0)); }

/// @types f32
fn clamp_square(a: T) -> T { return clamp(a * a, a * a, 1); }

/// @types f32
fn double_add(a: T, b: T) -> T { return a * 2 + b; }

/// @types f32
fn fract_cancel(a: T, b: T) -> T { return (a - fract(b)) + b; }

/// @types f32
fn neg_twice(a: T) -> T { return -(-a); }

/// @types f32
fn select_zero_one(c: B) -> T { return select(-T(0), T(1), c); }

/// @types f16
fn widened_mul_one(a: T) -> T { return T(T32(a) * 1); }

/// @types f16
fn widened_exp2(a: T) -> T32 { return exp2(T32(a)); }

/// @types f32
fn from_negated_bits(a: T) -> T { return T(bitcast<I>(-a)); }

/// @types f32
fn neg_clamp(a: T) -> T { return -min(max(a, -1), 0); }

/// @types f32
fn saturated_floor(a: T) -> T { return min(max(floor(a), 0), 1); }

/// @types f32
fn abs_of_max(a: T) -> T { return abs(max(abs(a), -1)); }

/// @types f32
fn selected_constant(a: T, b: T) -> T { return select(b, T(3), !((a < 3) | (a > 3))); }

/// @types f32
fn min_of_select(a: T, b: T) -> T { return min(b, select(a, T(1), !(a <= 1))); }

/// @types f32
fn scaled_twice(a: T) -> T { return ldexp(ldexp(a, I(-1)), I(-2147483648)); }

/// @types f32
fn scaled_far_down(a: T) -> T { return ldexp(a, I(-149)); }

/// @types f32
fn median_with_zero(a: T, b: T) -> T { return llvm.amdgcn.fmed3(a, T(0), b); }

/// @types f32
fn zero_times_step(a: T, b: T) -> T { return -T(0) * step(a, b); }

/// @types f32
fn between_zeros(a: T, b: T) -> T { return min(max(0, min(-T(0), a) * b), -T(0)); }

/// @types f64
fn least_of_three(a: T, b: T, c: T) -> T { return min(min(a, b), c); }

/// @types f32
fn saturate_neg_mul(a: T, b: T) -> T { return saturate(-(a * b)); }

/// @types f32
fn condition_less_one(c: B) -> T { return T(-1) + T(c); }
