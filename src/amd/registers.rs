//! The register file holds the registers of some waves that run in step. They are read and written
//! a column at a time, with one entry for each active lane or for each wave.

use super::instruction::{Destination, Isa, Pc, Register, Rest, Storage};
use super::integer::{extend, mask};

/// A lane, counted through all the waves.
#[derive(Clone, Copy, Debug)]
pub struct LaneId(pub usize);

impl LaneId {
    /// The number of its wave, and its number in that wave.
    fn split(self, wave: usize) -> (usize, usize) {
        (self.0 >> wave.trailing_zeros(), self.0 & (wave - 1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Untouched,
    /// Some of its bits are still whatever was there before the code began.
    Leftover,
    Written,
    Unknown(Pc),
}

#[derive(Clone)]
struct RegisterContents {
    /// One for each lane of each wave or, in a scalar register, one for each wave.
    words: Vec<u32>,
    state: State,
    /// Whether an instruction has written it.
    is_changed: bool,
}

#[derive(Default)]
pub struct RegisterFile {
    /// Lanes in a wave.
    pub wave: usize,
    waves: usize,
    contents: Vec<RegisterContents>,
    /// The lanes whose exec bit is set. Empty too if that is all of them.
    active: Vec<LaneId>,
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

impl RegisterFile {
    pub fn new(isa: Isa) -> Self {
        let empty = RegisterContents { words: vec![], state: State::Untouched, is_changed: false };
        let contents = vec![empty; Register::SCALARS + Register::VECTORS];
        Self { wave: isa.wave, contents, ..Self::default() }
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
        self.waves * self.wave
    }

    /// The length of a column: the waves, or the active lanes.
    pub fn count(&self, is_scalar: bool) -> usize {
        match (is_scalar, self.is_full) {
            (true, _) => self.waves,
            (false, true) => self.lanes(),
            (false, false) => self.active.len(),
        }
    }

    /// The lane of each entry of a vector column.
    pub fn lane(&self, entry: usize) -> LaneId {
        if self.is_full { LaneId(entry) } else { self.active[entry] }
    }

    /// A register's words. Until it is written, they are leftovers.
    pub fn words(&mut self, register: Register) -> &mut [u32] {
        let length = if register.is_scalar() { self.waves } else { self.lanes() };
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
        let scalars = (0..Register::SCALARS).map(Register::Scalar);
        let all = (0..Register::VECTORS).map(Register::Vector).chain(scalars);
        all.filter(|&register| self.contents[slot(register)].is_changed).collect()
    }

    /// Whether an instruction has left something else than `before` in a launched lane of a register.
    pub fn differs_from(&self, register: Register, before: u32) -> bool {
        let RegisterContents { words, state, is_changed } = &self.contents[slot(register)];
        if !is_changed || matches!(state, State::Unknown(_)) {
            return false;
        }
        match register {
            Register::Scalar(_) => words.iter().any(|&word| word != before),
            Register::Vector(_) => {
                (0..self.count(false)).any(|entry| words[self.lane(entry).0] != before)
            }
        }
    }

    pub fn clobber(&mut self, register: Register, culprit: Pc) {
        self.words(register);
        self.contents[slot(register)].state = State::Unknown(culprit);
    }

    /// The words of a register that is read.
    pub fn known(&mut self, register: Register) -> Result<&[u32], Pc> {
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
        place: Storage,
        bits: u32,
        is_scalar: bool,
        column: &mut Vec<u64>,
    ) -> Result<(), Pc> {
        column.resize(self.count(is_scalar), 0);
        let wave = self.wave;
        match place {
            Storage::Constant(value) => column.fill(value),
            Storage::LaneNumber => self.spread(column, |lane| lane.split(wave).1 as u64),
            Storage::Register(first @ Register::Vector(_)) => {
                for (register, shift) in first.spanning(bits).zip([0, 32]) {
                    self.known(register)?;
                    let words = &self.contents[slot(register)].words;
                    if self.is_full {
                        widen(words, shift, column);
                    } else {
                        let gathered: Vec<_> =
                            self.active.iter().map(|lane| words[lane.0]).collect();
                        widen(&gathered, shift, column);
                    }
                }
            }
            Storage::Register(first) if is_scalar => {
                for (register, shift) in first.spanning(bits).zip([0, 32]) {
                    widen(self.known(register)?, shift, column);
                }
            }
            Storage::Register(first) => {
                let values = self.scalars(first, bits)?;
                if self.is_full {
                    for (lanes, value) in column.chunks_mut(wave).zip(values) {
                        lanes.fill(value);
                    }
                } else {
                    self.spread(column, |lane| values[lane.split(wave).0]);
                }
            }
            Storage::Mask(first) => {
                let masks = self.scalars(first, wave as u32)?;
                self.spread(column, |lane| masks[lane.split(wave).0] >> lane.split(wave).1 & 1);
            }
        }
        Ok(())
    }

    /// Each wave's value of a constant, or in scalar registers.
    pub fn uniforms(&mut self, place: Storage, bits: u32) -> Result<Vec<u64>, Pc> {
        let mut values = vec![];
        self.read(place, bits, true, &mut values).map(|()| values)
    }

    pub fn scalars(&mut self, first: Register, bits: u32) -> Result<Vec<u64>, Pc> {
        self.uniforms(Storage::Register(first), bits)
    }

    /// Each wave's exec mask.
    pub fn exec(&mut self) -> Result<Vec<u64>, Pc> {
        self.scalars(Register::EXEC, self.wave as u32)
    }

    fn spread(&self, column: &mut [u64], of_lane: impl Fn(LaneId) -> u64) {
        column.iter_mut().enumerate().for_each(|(entry, value)| *value = of_lane(self.lane(entry)));
    }

    /// The registers that a destination takes up.
    pub fn span(&self, destination: Destination) -> impl Iterator<Item = Register> + use<> {
        match destination.place {
            Storage::Mask(first) => first.spanning(self.wave as u32),
            Storage::Register(first) => first.spanning(destination.field.bits),
            Storage::Constant(_) | Storage::LaneNumber => Register::DISCARD.spanning(32),
        }
    }

    pub fn write(&mut self, destination: Destination, column: &[u64]) {
        let wave = self.wave;
        if let Storage::Mask(first) = destination.place {
            // An inactive lane's bit is cleared.
            let mut masks = vec![0; self.waves];
            for (entry, &truth) in column.iter().enumerate() {
                let (number, bit) = self.lane(entry).split(wave);
                masks[number] |= (truth & 1) << bit;
            }
            return self.write(Destination::whole(first, wave as u32), &masks);
        }
        let Destination { field, rest, .. } = destination;
        let bits = field.bits.min(32);
        let kept = if rest == Rest::Kept { !(mask(bits) << field.shift) as u32 } else { 0 };
        let mut changes_exec = false;
        for (register, from) in self.span(destination).zip([0, 32]) {
            let is_scalar = register.is_scalar();
            let is_dense = is_scalar || self.is_full;
            let merge = |old: u32, value: u64| {
                old & kept | (extend(value >> from, bits, rest == Rest::Sign) as u32) << field.shift
            };
            self.words(register);
            let contents = &mut self.contents[slot(register)];
            if is_dense && bits == 32 {
                narrow(column, from, &mut contents.words);
            } else if is_dense {
                for (word, &value) in contents.words.iter_mut().zip(column) {
                    *word = merge(*word, value);
                }
            } else {
                for (&lane, &value) in self.active.iter().zip(column) {
                    contents.words[lane.0] = merge(contents.words[lane.0], value);
                }
            }
            if kept == 0 && (is_scalar || column.len() >= self.launched) {
                contents.state = State::Written;
            }
            contents.is_changed = true;
            changes_exec |= register.is_exec();
        }
        if changes_exec {
            self.find_active();
        }
    }

    fn find_active(&mut self) {
        let wave = self.wave;
        let masks = self.exec().unwrap_or_default();
        self.is_full = masks.iter().all(|&exec| exec == mask(wave as u32));
        self.active.clear();
        if !self.is_full {
            for (first, mut exec) in (0..).step_by(wave).zip(masks) {
                while exec != 0 {
                    self.active.push(LaneId(first + exec.trailing_zeros() as usize));
                    exec &= exec - 1;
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
