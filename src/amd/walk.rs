//! Notes what each instruction leaves in the first lane, so that a reader can check a result by eye.

use super::instruction::{Action, AluOperation, Executable, Pc, Register, Storage};
use super::mode::ModeRegister;
use super::registers::RegisterFile;
use crate::float::{Format, decimal};
use crate::words::join;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Nobody follows a longer one by eye.
const MOST_STEPS: usize = 120;

/// The instructions that one case ran.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Walkthrough {
    /// The registers that were read before anything wrote them, with their values.
    pub on_entry: Vec<String>,
    /// Each instruction, and the registers that it wrote.
    pub steps: Vec<(String, String)>,
    /// Whether more were run than these.
    pub is_cut: bool,
}

#[derive(Default)]
pub struct Journal {
    pub walk: Walkthrough,
    statements: Vec<String>,
    seen: BTreeSet<Register>,
    /// The code is run again with other leftovers, and only the first run is noted.
    pub is_closed: bool,
}

fn name(register: Register) -> String {
    match register {
        Register::VCC => "vcc_lo".into(),
        Register::EXEC => "exec_lo".into(),
        Register::SCC => "scc".into(),
        Register::M0 => "m0".into(),
        _ if register == Register::VCC.plus(1) => "vcc_hi".into(),
        _ if register.is_exec() => "exec_hi".into(),
        Register::Vector(number @ Register::GENERAL_VECTORS..) => {
            format!("a{}", number - Register::GENERAL_VECTORS)
        }
        Register::Vector(number) => format!("v{number}"),
        Register::Scalar(number) => format!("s{number}"),
    }
}

fn first_lane(registers: &mut RegisterFile, register: Register) -> u64 {
    registers.words(register)[0].into()
}

fn with_value(registers: &mut RegisterFile, register: Register) -> String {
    format!("{} = {:#010x}", name(register), first_lane(registers, register))
}

/// The number that a float operation has just written.
fn number(registers: &mut RegisterFile, operation: &AluOperation) -> Option<String> {
    let (Storage::Register(first), format) = (operation.destination.place, operation.to.format()?)
    else {
        return None;
    };
    let high = if format == Format::F64 { first_lane(registers, first.plus(1)) << 32 } else { 0 };
    let bits = (first_lane(registers, first) | high) >> operation.destination.field.shift;
    let half = match (format.width(), operation.destination.field.shift) {
        (16, 0) => "low half ",
        (16, _) => "high half ",
        _ => "",
    };
    Some(format!(
        "{half}{}",
        decimal(format.into(), bits & (format.sign_bit() << 1).wrapping_sub(1))
    ))
}

impl Journal {
    pub fn before(&mut self, action: &Action, registers: &mut RegisterFile) {
        let Action::Compute { operations, .. } = action else { return };
        for source in operations.iter().flat_map(|operation| &operation.sources) {
            let Storage::Register(first) = source.place else { continue };
            for register in first.spanning(source.field.bits) {
                if self.seen.insert(register) {
                    self.walk.on_entry.push(with_value(registers, register));
                }
            }
        }
    }

    pub fn after(
        &mut self,
        program: &Executable,
        at: Pc,
        registers: &mut RegisterFile,
        mode: ModeRegister,
    ) {
        if self.statements.is_empty() {
            self.statements = program.statements();
        }
        let mut numbers = vec![];
        let mut written: BTreeSet<_> = match &program.instructions[at].action {
            Action::Compute { operations, .. } => {
                numbers
                    .extend(operations.iter().filter_map(|operation| number(registers, operation)));
                let flag = operations
                    .iter()
                    .any(|operation| operation.tests_result)
                    .then_some(Register::SCC);
                operations
                    .iter()
                    .flat_map(|operation| registers.span(operation.destination))
                    .chain(flag)
                    .collect()
            }
            Action::Access(access) if !access.is_store => {
                access.data.spanning(8 * access.bytes as u32).collect()
            }
            Action::ReadLane { to, .. }
            | Action::WriteLane { to, .. }
            | Action::GetMode { to, .. } => [*to].into(),
            _ => BTreeSet::new(),
        };
        written.retain(|&register| {
            register != Register::DISCARD && register != Register::DISCARD.plus(1)
        });
        self.seen.extend(&written);
        let mut effect =
            join(written.into_iter().map(|register| with_value(registers, register)), ", ");
        if matches!(program.instructions[at].action, Action::SetMode { .. }) {
            effect = format!("MODE = {:#x}, and was {:#x} on entry", mode.0, program.mode.0);
        } else if !numbers.is_empty() {
            effect += &format!(" ({})", numbers.join(", "));
        }
        self.walk
            .steps
            .push((self.statements.get(at.index()).cloned().unwrap_or_default(), effect));
        self.walk.is_cut = self.walk.steps.len() == MOST_STEPS;
        self.is_closed = self.walk.is_cut;
    }
}
