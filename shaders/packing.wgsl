// Packing, unpacking and quantising, which exist in f32 only.

/// @types f32
/// @lanes 1 2 3 4
fn quantize_to_f16_(a: T) -> T { return quantizeToF16(a); }

/// @types f32
/// @lanes 2
fn pack2x16float_(a: T) -> u32 { return pack2x16float(a); }

/// @types f32
/// @lanes 2
fn pack2x16snorm_(a: T) -> u32 { return pack2x16snorm(a); }

/// @types f32
/// @lanes 2
fn pack2x16unorm_(a: T) -> u32 { return pack2x16unorm(a); }

/// @types f32
/// @lanes 4
fn pack4x8snorm_(a: T) -> u32 { return pack4x8snorm(a); }

/// @types f32
/// @lanes 4
fn pack4x8unorm_(a: T) -> u32 { return pack4x8unorm(a); }

/// @types f32
/// @lanes 2
fn unpack2x16float_(a: u32) -> T { return unpack2x16float(a); }

/// @types f32
/// @lanes 2
fn unpack2x16snorm_(a: u32) -> T { return unpack2x16snorm(a); }

/// @types f32
/// @lanes 2
fn unpack2x16unorm_(a: u32) -> T { return unpack2x16unorm(a); }

/// @types f32
/// @lanes 4
fn unpack4x8snorm_(a: u32) -> T { return unpack4x8snorm(a); }

/// @types f32
/// @lanes 4
fn unpack4x8unorm_(a: u32) -> T { return unpack4x8unorm(a); }
