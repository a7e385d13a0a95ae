// The class test. From its lowest bit, a mask has: sNaN, qNaN, -inf, -normal, -subnormal, -0, +0,
// +subnormal, +normal, +inf.

fn _any(mask: u32, classes: u32) -> bool { return (mask & classes) != 0u; }
fn _all(mask: u32, classes: u32) -> bool { return (mask & classes) == classes; }
fn _exponent(a: T) -> W { return to_bits(a) & EXPONENT_MASK; }
fn _magnitude(a: T) -> W { return to_bits(a) & (EXPONENT_MASK | FRACTION_MASK); }

fn _class(a: T) -> u32 {
    let negative = (to_bits(a) & SIGN_MASK) != 0;
    let magnitude = _magnitude(a);
    if magnitude > EXPONENT_MASK { return select(0x001u, 0x002u, (magnitude & QUIET_BIT) != 0); }
    if magnitude == EXPONENT_MASK { return select(0x200u, 0x004u, negative); }
    if magnitude > FRACTION_MASK { return select(0x100u, 0x008u, negative); }
    if magnitude != 0 { return select(0x080u, 0x010u, negative); }
    return select(0x040u, 0x020u, negative);
}

/// Class by class.
/// @every mask 0 1023
/// @rewrite fpclass_merged
/// @rewrite fpclass_inverted
/// @rewrite fpclass_compare flushing=subnormal
/// @flatten
fn fpclass(a: T, mask: u32) -> bool { return _any(mask, _class(a)); }

/// With zero-or-subnormal merged into one test of the exponent bits.
/// @every mask 0 1023
/// @flatten
fn fpclass_merged(a: T, mask: u32) -> bool {
    if _all(mask, 0x0f0u) { return (_exponent(a) == 0) | fpclass(a, mask & 0x30fu); }
    return fpclass(a, mask);
}

/// As the negated test of the inverted mask.
/// @every mask 0 1023
/// @flatten
fn fpclass_inverted(a: T, mask: u32) -> bool { return !fpclass_merged(a, ~mask & 0x3ffu); }

/// With a float comparison for the masks of zero, infinity and NaN.
/// @every mask 0 1023
/// @flatten
fn fpclass_compare(a: T, mask: u32) -> bool {
    if mask == 0x060u { return a == 0; }
    if mask == 0x204u { return abs(a) == infinity(); }
    if mask == 0x003u { return is_nan(a); }
    return fpclass(a, mask);
}

/// Zero or subnormal, class by class.
/// @rewrite fpclass_exponent_bits
/// @rewrite fpclass_equals_zero differs=subnormal flushing=none
/// @flatten
fn fpclass_zero_or_subnormal(a: T) -> bool { return fpclass(a, 0x0f0u); }

fn fpclass_exponent_bits(a: T) -> bool { return _exponent(a) == 0; }

fn fpclass_equals_zero(a: T) -> bool { return a == 0; }

/// LLVM's intrinsic, whose mask must be a constant.
/// @every mask 0 1023
fn fpclass_llvm(a: T, mask: u32) -> bool { return llvm.is.fpclass(a, mask); }

/// @rewrite fpclass_exponent_bits
fn fpclass_llvm_zero_or_subnormal(a: T) -> bool { return llvm.is.fpclass(a, 0x0f0u); }
