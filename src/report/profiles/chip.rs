//! `card` records facts about an AMD chip, and how well the emulator matches it.

use crate::device::DeviceInfo;
use crate::float::Hex;
use crate::report::records::Tool;
use crate::vocabulary::CellId;
use serde::Serialize;

/// What AMD's manuals leave open.
#[derive(Serialize)]
pub struct ChipFacts {
    pub format: u32,
    pub tool: Tool,
    pub device: DeviceInfo,
    pub digests: Vec<Digest>,
    pub answers: Vec<Answer>,
}

/// Of one operation's f32 results over a whole range.
#[derive(Serialize)]
pub struct Digest {
    pub expression: &'static str,
    pub inputs: String,
    pub digest: String,
    /// What AMD published for the bare instruction on RDNA3 and RDNA4.
    pub published: String,
}

/// A device's result for a case on which the emulator has to try two readings.
#[derive(Serialize)]
pub struct Answer {
    pub instruction: &'static str,
    pub replay: String,
    pub bits: Option<String>,
    /// The float instructions that computed it, where the driver shows them.
    pub instructions: Option<Vec<String>>,
    /// What follows from the bits, if that instruction is known to have given them.
    pub meaning: Option<&'static str>,
}

/// A device's results beside the emulator's, for the same shaders and operands.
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
#[derive(Clone, Copy, Debug, Default, Serialize, derive_more::AddAssign)]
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
