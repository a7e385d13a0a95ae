// The five core folds, written with branches and loops, which reach the compiler as such.

/// `max(x, x)` as libraries write it.
fn branch_canonicalize(a: T) -> T {
    if is_nan(a) { return a + a; }
    return a * 1;
}

/// The class of a float, as the bit that the class test has for it, without the sign.
fn branch_fpclass(a: T) -> u32 {
    if is_nan(a) { return 0x002u; }
    if abs(a) == infinity() { return 0x200u; }
    if a == 0 { return 0x040u; }
    if abs(a) < MIN_NORMAL { return 0x080u; }
    return 0x100u;
}

/// Scaling by up to seven halvings or doublings.
fn branch_ldexp(a: T, n: i32) -> T {
    var scaled = a;
    for (var turn = 0; turn < 7; turn++) {
        if turn >= abs(n % 8) { break; }
        if n < 0 { scaled *= 0.5; } else { scaled *= 2; }
    }
    return scaled;
}

/// The library's fract, guarded against NaN and infinity.
fn branch_fract(a: T) -> T {
    if is_nan(a) { return a; }
    if abs(a) == infinity() { return 0; }
    return min(a - floor(a), BELOW_ONE);
}

/// pow(a, b) for an infinite b, and 2 for any other.
fn branch_isinf(a: T, b: T) -> T {
    if !(abs(b) == infinity()) { return 2; }
    if abs(a) == 1 { return 1; }
    if (abs(a) < 1) == (b < 0) { return abs(b); }
    return 0;
}

/// The smaller operand, which a compiler may turn into a select and then into `min`.
fn branch_min(a: T, b: T) -> T {
    if a < b { return a; }
    return b;
}
