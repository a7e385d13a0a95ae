// Scaling by a power of two: the builtin, against what a library does without the instruction.

/// @lanes 1 2 3 4
fn ldexp_(a: T, b: I) -> T { return ldexp(a, b); }

// 2^n, for the exponent of a normal number.
fn _power(n: i32) -> S { return from_bits(W(u32(n + BIAS)) << u32(FRACTION_BITS)); }

// Whole steps come last when scaling down, so that only one step can round: after an inexact
// result, any further whole step gives zero.
fn _scale(x: S, exponent: i32) -> S {
    let n = clamp(exponent, 3 - 3 * BIAS, 3 * BIAS);
    let last = clamp(n, 1 - BIAS, BIAS);
    let middle = clamp(n - last, 1 - BIAS, BIAS);
    return x * _power(n - last - middle) * _power(middle) * _power(last);
}

/// Library-style: three multiplications by powers of two.
/// @lanes 1 2 3 4
/// @rewrite ldexp_
fn ldexp_steps(a: T, b: I) -> T {
    let x = widen(a);
    let n = widen_int(b);
    return narrow(vec4(_scale(x.x, n.x), _scale(x.y, n.y), _scale(x.z, n.z), _scale(x.w, n.w)));
}

/// LLVM's intrinsic.
/// @lanes 1 2 3 4
fn ldexp_llvm(a: T, b: I) -> T { return llvm.ldexp(a, b); }

/// OpenCL's library call, which `opt` replaces with the intrinsic.
/// @rewrite ldexp_llvm
fn ldexp_library(a: T, b: I) -> T { return library_ldexp(a, b, 1u); }

/// The library call on 2 lanes.
fn ldexp_library_v2(a: T, b: I) -> T { return library_ldexp(a, b, 2u); }

/// The library call on 3 lanes.
fn ldexp_library_v3(a: T, b: I) -> T { return library_ldexp(a, b, 3u); }

/// The library call on 4 lanes.
fn ldexp_library_v4(a: T, b: I) -> T { return library_ldexp(a, b, 4u); }

/// The library call on 8 lanes.
fn ldexp_library_v8(a: T, b: I) -> T { return library_ldexp(a, b, 8u); }

/// The library call on 16 lanes.
fn ldexp_library_v16(a: T, b: I) -> T { return library_ldexp(a, b, 16u); }
