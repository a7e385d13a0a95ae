//! Describes the launch that each case stands for: a grid of one work-item.

/// The bytes from one element to the next, in the descriptor of a buffer that is an argument.
pub const BUFFER_STRIDE: usize = 16;

fn with_ones(size: usize, offsets: &[usize]) -> Vec<u8> {
    (0..size).map(|at| offsets.contains(&at).into()).collect()
}

/// What follows a kernel's own arguments: the number of workgroups, their size, and the grid's dimensions.
pub fn hidden_arguments() -> Vec<u8> {
    with_ones(66, &[0, 4, 8, 12, 14, 16, 64])
}

/// HSA's packet, as far as the dimensions, the workgroup's size and the grid's.
pub fn dispatch_packet() -> Vec<u8> {
    with_ones(24, &[2, 4, 6, 8, 12, 16, 20])
}
