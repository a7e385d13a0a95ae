// Numbers with no suffix, which naga folds in f64 and then rounds to the type that they meet.
// Each f64 operand is written as such a number, so these run only in the `literal` variant.

/// @abstract
/// @types f16 f32
fn abstract_convert(a: f64) -> T { return T(a); }

/// @abstract
/// @types f32
fn abstract_add(a: f64, b: f64) -> T { return T(a + b); }

/// @abstract
/// @types f32
fn abstract_sub(a: f64, b: f64) -> T { return T(a - b); }

/// @abstract
/// @types f16 f32
fn abstract_mul(a: f64, b: f64) -> T { return T(a * b); }

/// @abstract
/// @types f32
fn abstract_div(a: f64, b: f64) -> T { return T(a / b); }

/// @abstract
/// @types f32
fn abstract_rem(a: f64, b: f64) -> T { return T(a % b); }

/// @abstract
/// @types f32
fn abstract_sqrt(a: f64) -> T { return T(sqrt(a)); }

/// @abstract
/// @types f32
fn abstract_floor(a: f64) -> T { return T(floor(a)); }

/// @abstract
/// @types f32
fn abstract_round(a: f64) -> T { return T(round(a)); }

/// @abstract
/// @types f32
fn abstract_min(a: f64, b: f64) -> T { return T(min(a, b)); }

/// @abstract
/// @types f32
fn abstract_fma(a: f64, b: f64, c: f64) -> T { return T(fma(a, b, c)); }
