//! Code is run again with whatever the emulator cannot know set the other way, to see what changes.
//!
//! There are two such things: the last bits of the approximate instructions, and what a register
//! holds before it is written.

use itertools::Itertools;

/// One way of settling both, for one run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Perturbation {
    /// Which way approximations are pushed: -1, 0 or 1.
    push: i64,
    /// Those whose number has this bit set are pushed the other way.
    opposed: usize,
    /// Whether leftovers have their other value.
    pub is_second: bool,
    is_zeroed: bool,
}

/// What one run met.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// How many instructions gave an approximate value.
    pub approximations: usize,
    pub read_leftover: bool,
}

/// What one lane's results hang on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unknowns {
    #[default]
    None,
    /// One instruction's value for one operand, by a number that stands for the two.
    One(u64),
    Several,
}

impl Unknowns {
    pub fn and(self, other: Self) -> Self {
        if self == Self::None || self == other { other } else { Self::Several }
    }
}

/// The output of each run that could make a difference.
#[derive(Clone, Debug)]
pub struct Runs<T> {
    /// With correctly rounded values.
    pub first: T,
    /// The same with other leftovers.
    pub second: Option<T>,
    /// With each instruction's error one way and the other.
    pub pushed: Vec<T>,
}

impl Perturbation {
    pub const NONE: Self = Self { push: 0, opposed: 0, is_second: false, is_zeroed: false };

    pub const LEFTOVERS: Self = Self { is_second: true, ..Self::NONE };

    pub fn push(self, approximation: usize) -> i64 {
        if approximation & self.opposed == 0 { self.push } else { -self.push }
    }

    /// Every bit differs between the two. As floats of any width both are ordinary numbers, which
    /// `min` and its like cannot hide as they would a NaN.
    pub fn leftover(self) -> u32 {
        const FIRST: u32 = 0x4ca5_4ca5;
        match (self.is_zeroed, self.is_second) {
            (true, _) => 0,
            (_, true) => !FIRST,
            _ => FIRST,
        }
    }

    pub fn with_zero_leftovers(self) -> Self {
        Self { is_zeroed: true, ..self }
    }
}

impl Usage {
    pub fn and(self, other: Self) -> Self {
        Self {
            approximations: self.approximations.max(other.approximations),
            read_leftover: self.read_leftover || other.read_leftover,
        }
    }
}

impl<T> Runs<T> {
    pub fn of<E>(mut run: impl FnMut(Perturbation) -> Result<(T, Usage), E>) -> Result<Self, E> {
        let (first, usage) = run(Perturbation::NONE)?;
        let mut output = |perturbation| run(perturbation).map(|(output, _)| output);
        let second = usage.read_leftover.then(|| output(Perturbation::LEFTOVERS));
        // Two errors that are pushed the same way can cancel. Any two numbers differ in some bit, so
        // with a run for each bit, every pair is opposed too.
        let bits =
            (0..usize::BITS).map(|bit| 1 << bit).take_while(|&bit| bit < usage.approximations);
        let patterns = (usage.approximations > 0).then_some(0).into_iter().chain(bits);
        let ways = patterns.cartesian_product([1, -1]);
        let pushed = ways
            .map(|(opposed, push)| output(Perturbation { push, opposed, ..Perturbation::NONE }));
        Ok(Self { first, pushed: pushed.try_collect()?, second: second.transpose()? })
    }
}
