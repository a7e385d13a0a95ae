//! The registers of some waves that run in step, read and written a column at a time.

use super::instruction::{Destination, Isa, Place, Register, Rest};
use super::integer::{extend, mask};

/// Why a value is not known: the place in the program of an instruction that was not run.
pub type Culprit = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Untouched,
    /// Some of its bits are still whatever was there before the code began.
    Leftover,
    Written,
    Unknown(Culprit),
}

#[derive(Clone)]
struct Contents {
    /// One for each lane of each wave or, in a scalar register, one for each wave.
    words: Vec<u32>,
    state: State,
    /// Whether an instruction has written it.
    is_changed: bool,
}

pub struct Registers {
    isa: Isa,
    waves: usize,
    contents: Vec<Contents>,
    /// The lanes whose exec bit is set. Empty too if that is all of them.
    active: Vec<u32>,
    is_full: bool,
    /// How many lanes were active at the start.
    launched: usize,
    /// What a register holds before it is written, and whether that may have been used.
    leftover: u32,
    pub read_leftover: bool,
    /// The first register that was read before any of it was written.
    pub read_unset: Option<Register>,
}

fn slot(register: Register) -> usize {
    match register {
        Register::Scalar(number) => number,
        Register::Vector(number) => Register::SCALARS + number,
    }
}

impl Registers {
    pub fn new(isa: Isa) -> Self {
        let empty = Contents { words: vec![], state: State::Untouched, is_changed: false };
        Self {
            isa,
            waves: 0,
            contents: vec![empty; Register::SCALARS + Register::VECTORS],
            active: vec![],
            is_full: false,
            launched: 0,
            leftover: 0,
            read_leftover: false,
            read_unset: None,
        }
    }

    /// Starts afresh, with one wave for each exec mask.
    pub fn reset(&mut self, exec: &[u64], leftover: u32) {
        for contents in &mut self.contents {
            (contents.state, contents.is_changed) = (State::Untouched, false);
        }
        self.read_unset = None;
        (self.waves, self.leftover, self.read_leftover) = (exec.len(), leftover, false);
        self.write(Destination::whole(Register::EXEC, 64), exec);
        self.launched = self.count(false);
        Register::EXEC.spanning(64).for_each(|half| self.contents[slot(half)].is_changed = false);
    }

    pub fn lanes(&self) -> usize {
        self.waves * self.isa.wave
    }

    /// The length of a column: the waves, or the active lanes.
    pub fn count(&self, is_scalar: bool) -> usize {
        match (is_scalar, self.is_full) {
            (true, _) => self.waves,
            (false, true) => self.lanes(),
            (false, false) => self.active.len(),
        }
    }

    /// The lane, counted through all waves, of each entry of a vector column.
    pub fn lane(&self, entry: usize) -> usize {
        if self.is_full { entry } else { self.active[entry] as usize }
    }

    /// A register's words. Until it is written, they are leftovers.
    pub fn words(&mut self, register: Register) -> &mut [u32] {
        let length =
            if matches!(register, Register::Scalar(_)) { self.waves } else { self.lanes() };
        let contents = &mut self.contents[slot(register)];
        if contents.state == State::Untouched {
            contents.words.clear();
            contents.words.resize(length, self.leftover);
            contents.state = State::Leftover;
        }
        &mut contents.words
    }

    /// Lends the words of a register that gets a value in every lane.
    pub fn set(&mut self, register: Register) -> &mut [u32] {
        self.words(register);
        let contents = &mut self.contents[slot(register)];
        contents.state = State::Written;
        &mut contents.words
    }

    pub fn changed(&self) -> Vec<Register> {
        let all = (0..Register::VECTORS)
            .map(Register::Vector)
            .chain((0..Register::SCALARS).map(Register::Scalar));
        all.filter(|&register| self.contents[slot(register)].is_changed).collect()
    }

    /// Whether an instruction has left something else than `before` in a launched lane of a register.
    pub fn differs_from(&self, register: Register, before: u32) -> bool {
        let Contents { words, state, is_changed } = &self.contents[slot(register)];
        if !is_changed || matches!(state, State::Unknown(_)) {
            return false;
        }
        match register {
            Register::Scalar(_) => words.iter().any(|&word| word != before),
            Register::Vector(_) => {
                (0..self.count(false)).any(|entry| words[self.lane(entry)] != before)
            }
        }
    }

    pub fn spoil(&mut self, register: Register, culprit: Culprit) {
        self.words(register);
        self.contents[slot(register)].state = State::Unknown(culprit);
    }

    /// The words of a register that is read.
    pub fn known(&mut self, register: Register) -> Result<&[u32], Culprit> {
        if self.contents[slot(register)].state == State::Untouched {
            self.read_unset.get_or_insert(register);
        }
        self.words(register);
        let contents = &self.contents[slot(register)];
        match contents.state {
            State::Unknown(culprit) => return Err(culprit),
            State::Leftover => self.read_leftover = true,
            _ => {}
        }
        Ok(&contents.words)
    }

    /// Fills `column` with the low `bits` of a place, 32 or 64.
    pub fn read(
        &mut self,
        place: Place,
        bits: u32,
        is_scalar: bool,
        column: &mut Vec<u64>,
    ) -> Result<(), Culprit> {
        column.resize(self.count(is_scalar), 0);
        let wave = self.isa.wave;
        match place {
            Place::Constant(value) => column.fill(value),
            Place::LaneNumber => self.spread(column, |lane| (lane & (wave - 1)) as u64),
            Place::Register(first @ Register::Vector(_)) => {
                for (register, shift) in first.spanning(bits).zip([0, 32]) {
                    self.known(register)?;
                    let words = &self.contents[slot(register)].words;
                    if self.is_full {
                        widen(words, shift, column);
                    } else {
                        let gathered: Vec<_> =
                            self.active.iter().map(|&lane| words[lane as usize]).collect();
                        widen(&gathered, shift, column);
                    }
                }
            }
            Place::Register(first) if is_scalar => {
                for (register, shift) in first.spanning(bits).zip([0, 32]) {
                    widen(self.known(register)?, shift, column);
                }
            }
            Place::Register(first) => {
                let values = self.scalars(first, bits)?;
                if self.is_full {
                    column
                        .chunks_mut(wave)
                        .zip(values)
                        .for_each(|(lanes, value)| lanes.fill(value));
                } else {
                    self.spread(column, |lane| values[lane / wave]);
                }
            }
            Place::Mask(first) => {
                let masks = self.scalars(first, wave as u32)?;
                let shift = wave.ilog2();
                self.spread(column, |lane| masks[lane >> shift] >> (lane & (wave - 1)) & 1);
            }
        }
        Ok(())
    }

    /// Each wave's value in scalar registers.
    pub fn scalars(&mut self, first: Register, bits: u32) -> Result<Vec<u64>, Culprit> {
        let mut values = vec![];
        self.read(Place::Register(first), bits, true, &mut values).map(|()| values)
    }

    fn spread(&self, column: &mut [u64], of_lane: impl Fn(usize) -> u64) {
        column.iter_mut().enumerate().for_each(|(entry, value)| *value = of_lane(self.lane(entry)));
    }

    /// The registers that a destination takes up.
    pub fn span(&self, destination: Destination) -> impl Iterator<Item = Register> + use<> {
        match destination.place {
            Place::Mask(first) => first.spanning(self.isa.wave as u32),
            Place::Register(first) => first.spanning(destination.field.bits),
            Place::Constant(_) | Place::LaneNumber => Register::DISCARD.spanning(32),
        }
    }

    pub fn write(&mut self, destination: Destination, column: &[u64]) {
        let wave = self.isa.wave;
        if let Place::Mask(first) = destination.place {
            // An inactive lane's bit is cleared.
            let mut masks = vec![0; self.waves];
            for (entry, &truth) in column.iter().enumerate() {
                let lane = self.lane(entry);
                masks[lane >> wave.ilog2()] |= (truth & 1) << (lane & (wave - 1));
            }
            return self.write(Destination::whole(first, wave as u32), &masks);
        }
        let Destination { field, rest, .. } = destination;
        let bits = field.bits.min(32);
        let kept = if rest == Rest::Kept { !(mask(bits) << field.shift) as u32 } else { 0 };
        let mut changes_exec = false;
        for (register, from) in self.span(destination).zip([0, 32]) {
            let is_scalar = matches!(register, Register::Scalar(_));
            let is_dense = is_scalar || self.is_full;
            let merge = |old: u32, value: u64| {
                old & kept | (extend(value >> from, bits, rest == Rest::Sign) as u32) << field.shift
            };
            self.words(register);
            let contents = &mut self.contents[slot(register)];
            if is_dense && bits == 32 {
                narrow(column, from, &mut contents.words);
            } else if is_dense {
                contents
                    .words
                    .iter_mut()
                    .zip(column)
                    .for_each(|(word, &value)| *word = merge(*word, value));
            } else {
                for (&lane, &value) in self.active.iter().zip(column) {
                    contents.words[lane as usize] = merge(contents.words[lane as usize], value);
                }
            }
            if kept == 0 && (is_scalar || column.len() >= self.launched) {
                contents.state = State::Written;
            }
            contents.is_changed = true;
            changes_exec |= [Register::EXEC, Register::EXEC.plus(1)].contains(&register);
        }
        if changes_exec {
            self.find_active();
        }
    }

    fn find_active(&mut self) {
        let wave = self.isa.wave;
        let masks = self.scalars(Register::EXEC, wave as u32).unwrap_or_default();
        self.is_full = masks.iter().all(|&own| own == mask(wave as u32));
        self.active.clear();
        if !self.is_full {
            for (first, mut own) in (0..).step_by(wave).zip(masks) {
                while own != 0 {
                    self.active.push(first + own.trailing_zeros());
                    own &= own - 1;
                }
            }
        }
    }
}

/// Puts words into a column's low halves, or with a shift of 32 adds them as its high ones.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn widen(words: &[u32], shift: u32, column: &mut [u64]) {
    if shift == 0 {
        column.iter_mut().zip(words).for_each(|(value, &word)| *value = word.into());
    } else {
        column.iter_mut().zip(words).for_each(|(value, &word)| *value |= u64::from(word) << 32);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn narrow(column: &[u64], shift: u32, words: &mut [u32]) {
    words.iter_mut().zip(column).for_each(|(word, &value)| *word = (value >> shift) as u32);
}
