// Canonicalisation quiets a signalling NaN, and flushes a subnormal where arithmetic does.
// Compilers drop these forms as identities. The `undef` variant shows what each makes of an
// undefined operand.

/// The operand itself.
/// @lanes 1 2 3 4
fn copy(a: T) -> T { return a; }

/// @rewrite copy nan-bits=snan flushing=subnormal
fn canonicalize_mul(a: T) -> T { return a * 1; }

/// @rewrite copy nan-bits=snan flushing=subnormal
fn canonicalize_max(a: T) -> T { return max(a, a); }

/// @rewrite copy nan-bits=snan flushing=subnormal
fn canonicalize_min(a: T) -> T { return min(a, a); }

/// @rewrite copy nan-bits=snan flushing=subnormal
fn canonicalize_add(a: T) -> T { return a + T(-0.0); }

fn _neg(a: T) -> T { return -a; }

/// @rewrite _neg nan-bits=snan
fn canonicalize_neg_mul(a: T) -> T { return canonicalize_mul(-a); }

/// @rewrite _neg nan-bits=snan
fn canonicalize_neg_max(a: T) -> T { return canonicalize_max(-a); }

/// @rewrite _neg nan-bits=snan
fn canonicalize_neg_min(a: T) -> T { return canonicalize_min(-a); }

/// @rewrite _neg nan-bits=snan
fn canonicalize_neg_add(a: T) -> T { return canonicalize_add(-a); }

fn _abs(a: T) -> T { return abs(a); }

/// @rewrite _abs nan-bits=snan
fn canonicalize_abs_mul(a: T) -> T { return canonicalize_mul(abs(a)); }

/// @rewrite _abs nan-bits=snan
fn canonicalize_abs_max(a: T) -> T { return canonicalize_max(abs(a)); }

/// @rewrite _abs nan-bits=snan
fn canonicalize_abs_min(a: T) -> T { return canonicalize_min(abs(a)); }

/// @rewrite _abs nan-bits=snan
fn canonicalize_abs_add(a: T) -> T { return canonicalize_add(abs(a)); }

/// LLVM's intrinsic.
/// @rewrite copy nan-bits=snan flushing=subnormal
fn canonicalize(a: T) -> T { return llvm.canonicalize(a); }
