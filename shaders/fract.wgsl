// The forms of fract. AMD's instruction stops below 1, and gives NaN for NaN and for infinity.

/// @lanes 1 2 3 4
/// @rewrite fract_instruction differs=-normal,-subnormal flushing=-normal
fn fract_(a: T) -> T { return fract(a); }

/// @rewrite fract_
/// @rewrite fract_instruction differs=-normal,-subnormal flushing=-normal
fn fract_sub(a: T) -> T { return a - floor(a); }

/// @rewrite fract_instruction differs=inf,nan
fn fract_clamped(a: T) -> T { return min(a - floor(a), BELOW_ONE); }

/// @rewrite fract_instruction differs=inf nan-bits=snan
/// @rewrite fract_llvm differs=inf nan-bits=snan
fn fract_nan_guarded(a: T) -> T { return select(fract_clamped(a), a, is_nan(a)); }

fn _zero_at_infinity(a: T, fraction: T) -> T { return select(fraction, T(0), abs(a) == infinity()); }

/// The library's form, guarded against NaN and infinity.
/// @rewrite fract_instruction_guarded nan-bits=snan
fn fract_inf_guarded(a: T) -> T { return _zero_at_infinity(a, fract_nan_guarded(a)); }

/// What AMD's v_fract computes, spelt in WGSL.
fn fract_instruction(a: T) -> T {
    let fraction = a - floor(a);
    return select(fraction, BELOW_ONE, fraction >= BELOW_ONE);
}

/// The instruction inside the library's infinity guard.
fn fract_instruction_guarded(a: T) -> T { return _zero_at_infinity(a, fract_instruction(a)); }

/// LLVM's intrinsic for the instruction.
fn fract_llvm(a: T) -> T { return llvm.amdgcn.fract(a); }
