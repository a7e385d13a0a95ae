// WGSL's subgroup operations. One invocation holds b and gives the result, and the others hold a.
// Two invocations take part in a reduction or a scan.

/// @lanes 1 4
fn subgroup_add_(a: T, b: T) -> T { return subgroup_add(a, b); }

fn subgroup_mul_(a: T, b: T) -> T { return subgroup_mul(a, b); }

/// @lanes 1 4
fn subgroup_min_(a: T, b: T) -> T { return subgroup_min(a, b); }

fn subgroup_max_(a: T, b: T) -> T { return subgroup_max(a, b); }

fn subgroup_inclusive_add_(a: T, b: T) -> T { return subgroup_inclusive_add(a, b); }

fn subgroup_inclusive_mul_(a: T, b: T) -> T { return subgroup_inclusive_mul(a, b); }

fn subgroup_exclusive_add_(a: T, b: T) -> T { return subgroup_exclusive_add(a, b); }

fn subgroup_exclusive_mul_(a: T, b: T) -> T { return subgroup_exclusive_mul(a, b); }

fn subgroup_broadcast_(a: T, b: T) -> T { return subgroup_broadcast(a, b); }

fn subgroup_broadcast_first_(a: T, b: T) -> T { return subgroup_broadcast_first(a, b); }

/// @lanes 1 4
fn subgroup_shuffle_(a: T, b: T) -> T { return subgroup_shuffle(a, b); }

fn subgroup_shuffle_xor_(a: T, b: T) -> T { return subgroup_shuffle_xor(a, b); }

fn subgroup_shuffle_up_(a: T, b: T) -> T { return subgroup_shuffle_up(a, b); }

fn subgroup_shuffle_down_(a: T, b: T) -> T { return subgroup_shuffle_down(a, b); }

fn quad_broadcast_(a: T, b: T) -> T { return quad_broadcast(a, b); }

fn quad_swap_x_(a: T, b: T) -> T { return quad_swap_x(a, b); }

fn quad_swap_y_(a: T, b: T) -> T { return quad_swap_y(a, b); }

fn quad_swap_diagonal_(a: T, b: T) -> T { return quad_swap_diagonal(a, b); }

// Where every invocation holds one value, compilers compute the result from their number.

fn subgroup_add_uniform(a: T) -> T { return subgroup_add(a, a); }

fn subgroup_mul_uniform(a: T) -> T { return subgroup_mul(a, a); }

fn subgroup_min_uniform(a: T) -> T { return subgroup_min(a, a); }

fn subgroup_inclusive_add_uniform(a: T) -> T { return subgroup_inclusive_add(a, a); }

fn subgroup_exclusive_add_uniform(a: T) -> T { return subgroup_exclusive_add(a, a); }
