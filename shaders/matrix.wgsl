// Matrices, which reach the driver as such. M is the square matrix whose columns are T.

/// @lanes 2 3 4
fn matrix_vector(m: M, v: T) -> T { return m * v; }

/// @lanes 2 3 4
fn vector_matrix(v: T, m: M) -> T { return v * m; }

/// @lanes 2 3
fn matrix_product(a: M, b: M) -> M { return a * b; }

/// @lanes 2
fn matrix_oblong(a: mat3x2<S>, b: mat2x3<S>) -> M { return a * b; }

/// @lanes 2
fn matrix_scalar(m: M, s: S) -> M { return m * s; }

/// @lanes 2
fn matrix_difference(a: M, b: M) -> M { return a - b; }

/// @lanes 2 3 4
fn transpose_(m: M) -> M { return transpose(m); }

/// Neither WGSL nor Vulkan bounds its error, so a run shows only how it differs.
/// @lanes 2 3 4
fn determinant_(m: M) -> S { return determinant(m); }
