//! This check finds code that reads a register before it has waited for the load that fills it.
//!
//! The emulator's loads arrive at once, so running the code cannot show this. The code is read in
//! order instead, along the way on which no branch is taken.

use super::instruction::Register;
use super::operand::named_registers;
use super::syntax::{Statement, integer};
use std::collections::VecDeque;

/// The registers that loads have yet to fill.
#[derive(Default)]
pub struct Loads {
    /// Vector accesses end in their order. Stores have a place here too, since older chips count them.
    vector: VecDeque<Vec<Register>>,
    /// Scalar ones end in any order.
    scalar: Vec<Register>,
}

impl Loads {
    fn wait(&mut self, statement: &Statement) {
        let words = || statement.operands.iter().chain(&statement.modifiers);
        let number = words().next_back().and_then(|word| integer(word));
        let counter = |name: &str| {
            words().find_map(|word| integer(word.strip_prefix(name)?.trim_matches(['(', ')'])))
        };
        let (vector, scalar) = match statement.mnemonic {
            "s_waitcnt" if number.is_none() => (counter("vmcnt"), counter("lgkmcnt")),
            // Each generation packs the counters in its own way, so such a wait is taken to be for all.
            "s_waitcnt" | "s_wait_idle" | "s_wait_loadcnt_dscnt" => (Some(0), Some(0)),
            "s_wait_loadcnt" | "s_waitcnt_vmcnt" => (number, None),
            "s_wait_kmcnt" | "s_waitcnt_lgkmcnt" => (None, number),
            _ => (None, None),
        };
        let left = vector.map_or(usize::MAX, |left| left as usize);
        self.vector.drain(..self.vector.len().saturating_sub(left));
        if scalar.is_some() {
            self.scalar.clear();
        }
    }

    fn is_read_early(&mut self, statement: &Statement) -> bool {
        let Statement { mnemonic, operands, .. } = statement;
        let is_store = mnemonic.contains("_store_");
        let pending = || self.vector.iter().flatten().chain(&self.scalar);
        let is_pending = |register| pending().any(|&filled| filled == register);
        let has_loads = pending().next().is_some();
        let sources = operands.iter().skip(usize::from(!is_store));
        // A caller reads the results at once.
        let is_early = has_loads
            && (sources.flat_map(|text| named_registers(text)).any(is_pending)
                || (mnemonic.starts_with("s_setpc") && is_pending(Register::Vector(0))));
        let spaces = ["buffer_", "global_", "scratch_", "flat_"];
        let is_vector_access = spaces.iter().any(|space| mnemonic.starts_with(space));
        // A load of half a register leaves the other half to be used.
        let is_load = mnemonic.contains("_load_") && !mnemonic.contains("d16");
        let filled = operands.iter().take(is_load.into()).flat_map(|text| named_registers(text));
        match *mnemonic {
            "s_branch" | "s_endpgm" | "s_setpc_b64" | "s_set_pc_i64" => *self = Self::default(),
            _ if mnemonic.starts_with("s_wait") => self.wait(statement),
            _ if is_vector_access && (has_loads || is_load) => {
                self.vector.push_back(filled.collect())
            }
            _ => self.scalar.extend(filled),
        }
        is_early
    }

    /// Takes in the next line of code, and says whether it reads what has not been waited for.
    pub fn is_too_early(&mut self, halves: &[Statement]) -> bool {
        halves.iter().any(|half| self.is_read_early(half))
    }
}
