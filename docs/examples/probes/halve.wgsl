/// @types f16 f32
/// @rewrite _halve differs=none
fn halve(a: T) -> T { return a / 2; }
fn _halve(a: T) -> T { return a * 0.5; }
