// pow(a, b) for an infinite b, spelt four ways. They agree, though only under the guard that b is
// infinite. Elsewhere these probes give 2, which pow of an infinite exponent never does.
//
// The helpers hold no infinity, so that the machine code shows which spellings need a constant one.

fn _pow_of_infinity(a: T, b: T, is_infinite: bool, is_negative: bool) -> T {
    let magnitude = abs(a);
    let limit = select(abs(b), T(0), (magnitude < 1) != is_negative);
    return select(T(2), select(limit, T(1), magnitude == 1), is_infinite);
}

// Adding one to the exponent wraps the magnitude of an infinity, and of nothing else, to zero.
fn _is_infinite(b: T) -> bool { return ((to_bits(b) + FRACTION_MASK + 1) & (EXPONENT_MASK | FRACTION_MASK)) == 0; }

/// The sign as `b != abs(b)`.
/// @rewrite isinf_eq_neg_inf
/// @rewrite isinf_ne_inf
/// @rewrite isinf_compare
fn isinf_ne_abs(a: T, b: T) -> T { return _pow_of_infinity(a, b, _is_infinite(b), b != abs(b)); }

/// The sign as `b == -inf`.
fn isinf_eq_neg_inf(a: T, b: T) -> T { return _pow_of_infinity(a, b, _is_infinite(b), b == -infinity()); }

/// The sign as `b != inf`.
fn isinf_ne_inf(a: T, b: T) -> T { return _pow_of_infinity(a, b, _is_infinite(b), b != infinity()); }

/// A comparison in place of the class test.
fn isinf_compare(a: T, b: T) -> T { return _pow_of_infinity(a, b, abs(b) == infinity(), b != abs(b)); }

/// The sign test without its guard.
/// @rewrite _eq_neg_inf differs=-normal,-subnormal,nan flushing=-normal,nan
/// @rewrite _ne_inf differs=zero,+subnormal,+normal flushing=zero,subnormal,+normal
fn isinf_unguarded(b: T) -> bool { return !(b == abs(b)); }

fn _eq_neg_inf(b: T) -> bool { return b == -infinity(); }
fn _ne_inf(b: T) -> bool { return !(b == infinity()); }
