//! A device's results beside the emulator's, for the same shaders and operands.

use super::Tool;
use crate::device::DeviceInfo;
use crate::float::Hex;
use crate::vocabulary::CellId;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub format: u32,
    pub tool: Tool,
    pub device: DeviceInfo,
    pub emulator: DeviceInfo,
    #[serde(flatten)]
    pub counts: Agreement,
    /// Sorted by cell.
    pub mismatches: Vec<Mismatch>,
}

/// Counts of results.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Agreement {
    pub same_bits: u64,
    /// The emulator cannot know the last bits, and the device's lie among those that it allows.
    pub within_error: u64,
    pub different: u64,
    /// One side could not run or execute them.
    pub not_compared: u64,
}

/// The results of one cell on which the two differ, with the simplest of them.
#[derive(Debug, Serialize)]
pub struct Mismatch {
    pub cell: CellId,
    pub count: u64,
    pub operands: Vec<Hex>,
    /// Bits, or `not-written`.
    pub device: String,
    pub emulated: String,
    /// The float instructions that the compiler makes of the example. None, if it folds it.
    pub instructions: Vec<String>,
    /// The commands that show the example on the device, and with its code on the emulator.
    pub replay: [String; 2],
}

impl std::ops::AddAssign for Agreement {
    fn add_assign(&mut self, other: Self) {
        self.same_bits += other.same_bits;
        self.within_error += other.within_error;
        self.different += other.different;
        self.not_compared += other.not_compared;
    }
}
