//! This file lists the reasons why the emulator may give no result, and puts each into words.

use super::instruction::{Executable, Pc, Register};
use super::operand::name_of;
use crate::words::count;

/// The most instructions that one wave may run.
pub const STEP_LIMIT: usize = 1_000_000;

/// Why a program gave no results at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::From)]
pub enum Stop {
    /// Nothing can be said past this instruction, or an address or a branch depends on it.
    #[from]
    Unknown(Pc),
    /// This instruction reached outside the memory that was set up, as a load may do harmlessly.
    Outside(Pc),
    /// This one stored there.
    WildStore(Pc),
    Trap,
    /// This instruction reads a register before its load has been waited for.
    Unwaited(Pc),
    /// A function ended its wave, or jumped to an address that is not its caller's.
    NoReturn,
    /// A function returned without restoring the exec mask, the mode, or a callee-saved register.
    ChangedExec,
    ChangedMode,
    ChangedRegister(Register),
    TooLong,
    /// The code has no end.
    RanOff,
    /// The waves took different ways, and must be run one by one.
    Diverged,
}

impl Executable {
    /// Why the emulator gave no result.
    pub fn explain(&self, stop: Stop) -> String {
        let name = |at| self.mnemonic(at);
        match stop {
            Stop::Unknown(at) => format!("the emulator does not know `{}` in this form", name(at)),
            Stop::Outside(at) => {
                format!("`{}` reaches memory that the emulator does not have", name(at))
            }
            Stop::WildStore(at) => {
                format!("`{}` stores to an address that is no result's", name(at))
            }
            Stop::Unwaited(at) => format!("`{}` does not wait for a load that it needs", name(at)),
            Stop::Trap => "the code traps".into(),
            Stop::NoReturn => "the code does not go back to where it was started from".into(),
            Stop::ChangedExec => "the code returns with another exec mask".into(),
            Stop::ChangedMode => "the code returns with another float mode".into(),
            Stop::ChangedRegister(register) => {
                format!("the code does not restore its caller's {}", name_of(register))
            }
            Stop::TooLong => {
                format!("the code has not ended after {} instructions", count(STEP_LIMIT as u64))
            }
            Stop::RanOff | Stop::Diverged => "the code runs on past its last instruction".into(),
        }
    }
}
