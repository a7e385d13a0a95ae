//! What `card` finds out about a chip that AMD's manuals leave open.

use super::Tool;
use crate::device::DeviceInfo;
use serde::Serialize;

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
