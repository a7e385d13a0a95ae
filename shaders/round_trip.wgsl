// There and back again through another type. Compilers drop such pairs, and their rounding too.

/// @types f32 f64
/// @lanes 1 4
/// @rewrite _same differs=normal,subnormal nan-bits=nan
fn round_trip_f16(a: T) -> T { return T(T16(a)); }

/// @types f16 f64
/// @lanes 1 4
/// @rewrite _same differs=normal,subnormal nan-bits=nan
fn round_trip_f32(a: T) -> T { return T(T32(a)); }

/// @types f16 f32
/// @rewrite _same nan-bits=snan flushing=subnormal
fn round_trip_f64(a: T) -> T { return T(T64(a)); }

fn _same(a: T) -> T { return a; }

fn round_trip_i32(a: T) -> T { return T(I(a)); }

fn round_trip_u32(a: T) -> T { return T(U(a)); }

fn round_trip_from_i32(a: I) -> I { return I(T(a)); }

fn round_trip_from_u32(a: U) -> U { return U(T(a)); }

/// @types f64
fn narrow_by_way_of_f32(a: T) -> T16 { return T16(T32(a)); }

/// @types f32
/// @lanes 2
fn round_trip_2x16float(a: T) -> T { return unpack2x16float(pack2x16float(a)); }

/// @types f32
fn round_trip_from_2x16float(a: u32) -> u32 { return pack2x16float(unpack2x16float(a)); }

/// @types f32
/// @lanes 4
fn round_trip_4x8unorm(a: T) -> T { return unpack4x8unorm(pack4x8unorm(a)); }
