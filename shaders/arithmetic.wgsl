// The operators and comparisons.

/// @lanes 1 2 3 4
fn add(a: T, b: T) -> T { return a + b; }

/// @lanes 1 2 3 4
fn sub(a: T, b: T) -> T { return a - b; }

/// @lanes 1 2 3 4
fn mul(a: T, b: T) -> T { return a * b; }

/// @lanes 1 2 3 4
fn div(a: T, b: T) -> T { return a / b; }

/// @lanes 1 2 3 4
fn rem(a: T, b: T) -> T { return a % b; }

/// @lanes 1 2 3 4
fn neg(a: T) -> T { return -a; }

/// A vector times a scalar, which has its own SPIR-V instruction.
/// @lanes 2 3 4
fn mul_scalar(a: T, b: S) -> T { return a * b; }

/// @lanes 1 2 3 4
fn eq(a: T, b: T) -> B { return a == b; }

/// @lanes 1 2 3 4
fn ne(a: T, b: T) -> B { return a != b; }

/// @lanes 1 2 3 4
fn lt(a: T, b: T) -> B { return a < b; }

/// @lanes 1 2 3 4
fn le(a: T, b: T) -> B { return a <= b; }

/// @lanes 1 2 3 4
fn gt(a: T, b: T) -> B { return a > b; }

/// @lanes 1 2 3 4
fn ge(a: T, b: T) -> B { return a >= b; }
