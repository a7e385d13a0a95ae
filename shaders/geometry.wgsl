// The builtins that mix the lanes of a vector.

/// @lanes 2 3 4
fn dot_(a: T, b: T) -> S { return dot(a, b); }

/// @lanes 3
fn cross_(a: T, b: T) -> T { return cross(a, b); }

/// @lanes 1 2 3 4
fn length_(a: T) -> S { return length(a); }

/// @lanes 1 2 3 4
fn distance_(a: T, b: T) -> S { return distance(a, b); }

/// @lanes 2 3 4
fn normalize_(a: T) -> T { return normalize(a); }

/// @lanes 2 3 4
fn face_forward_(a: T, b: T, c: T) -> T { return faceForward(a, b, c); }

/// @lanes 2 3 4
fn reflect_(a: T, b: T) -> T { return reflect(a, b); }

/// @lanes 2 3 4
fn refract_(a: T, b: T, c: S) -> T { return refract(a, b, c); }
