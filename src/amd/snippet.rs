//! A snippet is a few lines of the user's own assembly, which are run on one lane.

use super::instruction::{Action, Executable, Isa, Reach, Register};
use super::machine::Machine;
use super::mode::ModeRegister;
use super::operand::{name_of, registers};
use super::perturbation::{Perturbation, Runs, Usage};
use crate::error::{Error, Result, bad_input, cannot_run, excerpt};
use std::collections::BTreeMap;

pub struct Snippet {
    program: Executable,
    given: BTreeMap<Register, u32>,
}

/// Registers by their names, in order, with their bits.
pub type RegisterValues = Vec<(String, u32)>;

impl Snippet {
    pub fn new(code: &str, isa: Isa, mode: ModeRegister) -> Result<Self> {
        let generation = isa.generation;
        let is_data = |word: &&str| [".byte", ".short", ".word", ".long", ".quad"].contains(word);
        let mut first_words = code.lines().filter_map(|line| line.split_whitespace().next());
        if let Some(word) = first_words.find(is_data) {
            return Err(bad_input!(
                "the emulator reads no encodings; write `{word}` as an instruction"
            ));
        }
        // AMD's manuals write mnemonics in capitals.
        let spelt = |word: &str| match word.starts_with("V_") || word.starts_with("S_") {
            true => word.to_lowercase(),
            false => word.replace("//", ";"),
        };
        let text =
            code.split_inclusive(char::is_whitespace).map(spelt).collect::<String>() + "\ns_endpgm";
        let unknown = |program: &Executable| {
            program.instructions.position(|instruction| match &instruction.action {
                Action::Compute { clobbers, .. } => !clobbers.is_empty(),
                action => matches!(action, Action::Unknown),
            })
        };
        // The size of the masks that the code names says which size of wave it is for.
        let decode = |wave| Executable::decode(&text, Isa { wave, ..isa }, mode, Reach::Everything);
        let [usual, wide] = [generation.usual_wave(), 64].map(decode);
        let is_wide =
            unknown(&usual).is_some_and(|at| unknown(&wide).is_none_or(|later| later > at));
        let program = if is_wide { wide } else { usual };
        if let Some(at) = unknown(&program) {
            let name = excerpt(program.mnemonic(at));
            return Err(cannot_run!(
                "not executed: the emulator knows no `{name}` with these operands and modifiers on \
                 {generation}"
            ));
        } else if program.instructions.len() == 1 {
            return Err(bad_input!(
                "there is no instruction to run; write one, as in 'v_add_f32 v0, v1, v2'"
            ));
        }
        Ok(Self { program, given: BTreeMap::new() })
    }

    /// How many words a name such as `v1`, `s[4:5]` or `vcc` stands for.
    pub fn words_in(name: &str) -> Option<usize> {
        registers(name).map(|(_, count)| count)
    }

    /// Gives a value to one register, or to a pair, low word first.
    pub fn set(&mut self, name: &str, bits: u64) -> Result<()> {
        let Some((first, count @ (1 | 2))) = registers(name) else {
            return Err(bad_input!(
                "`{}` is not a register, as v1, s4, v[2:3] and vcc are",
                excerpt(name)
            ));
        };
        for (register, shift) in first.spanning(32 * count as u32).zip([0, 32]) {
            if self.given.insert(register, (bits >> shift) as u32).is_some() {
                return Err(bad_input!("{} is given twice", name_of(register)));
            }
        }
        Ok(())
    }

    pub fn given(&self) -> RegisterValues {
        self.given.iter().map(|(&register, &bits)| (name_of(register), bits)).collect()
    }

    fn run_once(
        &self,
        machine: &mut Machine,
        perturbation: Perturbation,
    ) -> Result<(RegisterValues, Usage)> {
        let exec = self.given.get(&Register::EXEC).map_or(1, |&mask| mask & 1);
        machine.start(&[exec.into()], self.program.mode, perturbation);
        let given = self.given.iter().filter(|(register, _)| **register != Register::EXEC);
        given.for_each(|(&register, &bits)| machine.registers.set(register).fill(bits));
        let ran = machine.run(&self.program);
        if let Some(name) = machine.registers.read_unset.map(name_of) {
            return Err(bad_input!("the code reads {name}, which has no value; add {name}=BITS"));
        }
        ran.map_err(|stop| cannot_run!("not executed: {}", self.program.explain(stop)))?;
        let changed = machine.registers.changed().into_iter();
        let changed = changed.filter(|&register| register < Register::DISCARD);
        let written =
            changed.map(|register| (name_of(register), machine.registers.words(register)[0]));
        Ok((written.collect(), Usage { read_leftover: false, ..machine.usage() }))
    }

    /// The part of a register that the code does not write is zero, unless it was given.
    pub fn run(&self) -> Result<Runs<RegisterValues>> {
        let mut machine = Machine::new(self.program.isa);
        // While the lane is off, an instruction leaves its destination as it found it.
        let mut with = |perturbation: Perturbation| {
            let (written, _) = self.run_once(&mut machine, perturbation)?;
            let kept = written.into_iter().filter(|(_, bits)| *bits == perturbation.leftover());
            Ok::<Vec<_>, Error>(kept.map(|(name, _)| name).collect())
        };
        let once = with(Perturbation::NONE)?;
        let again = with(Perturbation::LEFTOVERS)?;
        Runs::of(|perturbation| {
            let (mut written, usage) =
                self.run_once(&mut machine, perturbation.with_zero_leftovers())?;
            written.retain(|(name, _)| !(once.contains(name) && again.contains(name)));
            Ok((written, usage))
        })
    }
}
