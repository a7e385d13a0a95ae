// The part of the prelude that is the same for every type. The rest is generated:
//
//   T                    the probe's type, a scalar or a vector; S is its scalar
//   I, U, U64, B         i32, u32, u64 and bool with T's lanes
//   T16, T32, T64        f16, f32 and f64 with T's lanes
//   M                    the square matrix whose columns are T, if that is a vector
//   W                    the integer that holds the bits of an S
//   to_bits, from_bits   between S and W
//   widen, widen_int     from T or I to four lanes; narrow is the way back to T
//   SIGN_MASK, EXPONENT_MASK, FRACTION_MASK, QUIET_BIT     of type W
//   BELOW_ONE, MIN_NORMAL, MAX_POWER, MAX_FINITE           of type S
//   BIAS, FRACTION_BITS                                    of type i32

fn infinity() -> S { return from_bits(EXPONENT_MASK); }

// naga compiles `!=` so that it is false on a NaN, so `x != x` is no test.
fn is_nan(x: T) -> B { return !(x == x); }

// What only the llc targets have. The bodies give naga the types and are never used.
fn llvm_canonicalize(x: T) -> T { return x; }
fn llvm_is_fpclass(x: T, mask: u32) -> B { return B(); }
fn llvm_ldexp(x: T, n: I) -> T { return x; }
fn llvm_amdgcn_fract(x: T) -> T { return x; }
fn llvm_amdgcn_fmed3(x: T, y: T, z: T) -> T { return x; }
fn llvm_undef() -> T { return T(); }
// OpenCL's ldexp, called with its operands in every lane of a vector of `lanes`.
fn library_ldexp(x: T, n: I, lanes: u32) -> T { return x; }

// The subgroup builtins. A subgroup's second invocation holds y and gives the result. The others hold x.
fn subgroup_add(x: T, y: T) -> T { return x; }
fn subgroup_mul(x: T, y: T) -> T { return x; }
fn subgroup_min(x: T, y: T) -> T { return x; }
fn subgroup_max(x: T, y: T) -> T { return x; }
fn subgroup_inclusive_add(x: T, y: T) -> T { return x; }
fn subgroup_inclusive_mul(x: T, y: T) -> T { return x; }
fn subgroup_exclusive_add(x: T, y: T) -> T { return x; }
fn subgroup_exclusive_mul(x: T, y: T) -> T { return x; }
fn subgroup_broadcast(x: T, y: T) -> T { return x; }
fn subgroup_broadcast_first(x: T, y: T) -> T { return x; }
fn subgroup_shuffle(x: T, y: T) -> T { return x; }
fn subgroup_shuffle_xor(x: T, y: T) -> T { return x; }
fn subgroup_shuffle_up(x: T, y: T) -> T { return x; }
fn subgroup_shuffle_down(x: T, y: T) -> T { return x; }
fn quad_broadcast(x: T, y: T) -> T { return x; }
fn quad_swap_x(x: T, y: T) -> T { return x; }
fn quad_swap_y(x: T, y: T) -> T { return x; }
fn quad_swap_diagonal(x: T, y: T) -> T { return x; }
