// The builtins that are exact or correctly rounded, or are short formulas of such.
// A function would shadow the builtin that it tests, so its name ends in an underscore, which is
// not part of the probe's name.

/// @lanes 1 2 3 4
fn abs_(a: T) -> T { return abs(a); }

/// @lanes 1 2 3 4
fn sign_(a: T) -> T { return sign(a); }

/// @lanes 1 2 3 4
fn floor_(a: T) -> T { return floor(a); }

/// @lanes 1 2 3 4
fn ceil_(a: T) -> T { return ceil(a); }

/// @lanes 1 2 3 4
fn trunc_(a: T) -> T { return trunc(a); }

/// @lanes 1 2 3 4
fn round_(a: T) -> T { return round(a); }

/// @lanes 1 2 3 4
fn saturate_(a: T) -> T { return saturate(a); }

/// @lanes 1 2 3 4
fn min_(a: T, b: T) -> T { return min(a, b); }

/// @lanes 1 2 3 4
fn max_(a: T, b: T) -> T { return max(a, b); }

/// @lanes 1 2 3 4
fn step_(a: T, b: T) -> T { return step(a, b); }

/// @lanes 1 2 3 4
fn clamp_(a: T, b: T, c: T) -> T { return clamp(a, b, c); }

/// @lanes 1 2 3 4
fn fma_(a: T, b: T, c: T) -> T { return fma(a, b, c); }

/// @lanes 1 2 3 4
fn mix_(a: T, b: T, c: T) -> T { return mix(a, b, c); }

/// @lanes 1 2 3 4
fn smoothstep_(a: T, b: T, c: T) -> T { return smoothstep(a, b, c); }

/// @lanes 2 3 4
fn mix_scalar(a: T, b: T, c: S) -> T { return mix(a, b, c); }

/// @lanes 1 2 3 4
fn select_(a: T, b: T, c: B) -> T { return select(a, b, c); }

/// @lanes 1 2 3 4
fn modf_fract(a: T) -> T { return modf(a).fract; }

/// @lanes 1 2 3 4
fn modf_whole(a: T) -> T { return modf(a).whole; }

/// @lanes 1 2 3 4
fn frexp_fract(a: T) -> T { return frexp(a).fract; }

/// @lanes 1 2 3 4
fn frexp_exp(a: T) -> I { return I(frexp(a).exp); }
