//! `emulate` gives the registers that a few lines of assembly leave.

use crate::amd::{ModeSettings, RegisterValues};
use crate::report::records::Tool;
use serde::{Serialize, Serializer};

#[derive(Debug, Serialize)]
pub struct Emulation {
    pub format: u32,
    pub tool: Tool,
    pub chip: String,
    pub emulated: bool,
    /// What backs the emulator on this chip.
    pub note: &'static str,
    pub mode: ModeSettings,
    pub code: String,
    pub given: Registers,
    /// Those that the code wrote.
    pub registers: Registers,
    /// True if the emulator cannot know the last bits of some of them.
    pub approximate: bool,
    /// The same registers when the approximate instructions are off by their whole error.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_tries: Vec<Registers>,
}

#[derive(Debug)]
pub struct Registers(pub RegisterValues);

impl Serialize for Registers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, bits)| (name, format!("{bits:#010x}"))))
    }
}
