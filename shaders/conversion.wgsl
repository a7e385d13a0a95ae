// Conversions and bitcasts. The probe's type is the float side, or the source of two floats.

/// @types f32 f64
/// @lanes 1 2 3 4
fn to_f16(a: T) -> T16 { return T16(a); }

/// @types f16 f64
/// @lanes 1 2 3 4
fn to_f32(a: T) -> T32 { return T32(a); }

/// @types f16 f32
/// @lanes 1 2 3 4
fn to_f64(a: T) -> T64 { return T64(a); }

/// @lanes 1 2 3 4
fn to_i32(a: T) -> I { return I(a); }

/// @lanes 1 2 3 4
fn to_u32(a: T) -> U { return U(a); }

/// @lanes 1 2 3 4
fn to_u64(a: T) -> U64 { return U64(a); }

/// @lanes 1 2 3 4
fn to_bool(a: T) -> B { return B(a); }

/// @lanes 1 2 3 4
fn from_i32(a: I) -> T { return T(a); }

/// @lanes 1 2 3 4
fn from_u32(a: U) -> T { return T(a); }

/// @lanes 1 2 3 4
fn from_u64(a: U64) -> T { return T(a); }

/// @lanes 1 2 3 4
fn from_bool(a: B) -> T { return T(a); }

fn bitcast_to_bits(a: T) -> W { return to_bits(a); }

fn bitcast_from_bits(a: W) -> T { return from_bits(a); }

/// @types f32
/// @lanes 1 2 3 4
fn bitcast_to_i32(a: T) -> I { return bitcast<I>(a); }

/// @types f32
/// @lanes 1 2 3 4
fn bitcast_from_i32(a: I) -> T { return bitcast<T>(a); }

/// @types f64
/// @lanes 2 3 4
fn bitcast_to_u64(a: T) -> U64 { return bitcast<U64>(a); }

/// @types f16
/// @lanes 4
fn bitcast_halves(a: T) -> vec2<u32> { return bitcast<vec2<u32>>(a); }
