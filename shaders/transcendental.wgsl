// The approximate builtins. SPIR-V has only the roots in f64.

/// @lanes 1 2 3 4
fn sqrt_(a: T) -> T { return sqrt(a); }

/// @lanes 1 2 3 4
fn inverse_sqrt_(a: T) -> T { return inverseSqrt(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn exp_(a: T) -> T { return exp(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn exp2_(a: T) -> T { return exp2(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn log_(a: T) -> T { return log(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn log2_(a: T) -> T { return log2(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn sin_(a: T) -> T { return sin(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn cos_(a: T) -> T { return cos(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn tan_(a: T) -> T { return tan(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn asin_(a: T) -> T { return asin(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn acos_(a: T) -> T { return acos(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn atan_(a: T) -> T { return atan(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn sinh_(a: T) -> T { return sinh(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn cosh_(a: T) -> T { return cosh(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn tanh_(a: T) -> T { return tanh(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn asinh_(a: T) -> T { return asinh(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn acosh_(a: T) -> T { return acosh(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn atanh_(a: T) -> T { return atanh(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn degrees_(a: T) -> T { return degrees(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn radians_(a: T) -> T { return radians(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn pow_(a: T, b: T) -> T { return pow(a, b); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn atan2_(a: T, b: T) -> T { return atan2(a, b); }
