//! Running code again with whatever the emulator cannot know set the other way.
//!
//! There are two such things: the last bits of the approximate instructions, and what a register
//! holds before it is written.

/// One way of settling both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Try {
    /// Which way the first approximation is pushed, and the second; and so on in turn.
    pushes: [i64; 2],
    /// Whether leftovers have their other value.
    pub is_second: bool,
    is_zeroed: bool,
}

/// What one try met.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// How many instructions gave an approximate value.
    pub approximations: usize,
    pub read_leftover: bool,
}

/// The output of each try that could make a difference.
#[derive(Clone, Debug)]
pub struct Tries<T> {
    /// With correctly rounded values.
    pub first: T,
    /// The same with other leftovers.
    pub second: Option<T>,
    /// With each instruction's error one way and the other.
    pub pushed: Vec<T>,
}

impl Try {
    pub const FIRST: Self = Self { pushes: [0, 0], is_second: false, is_zeroed: false };

    pub fn push(self, approximation: usize) -> i64 {
        self.pushes[approximation % 2]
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

impl<T> Tries<T> {
    pub fn of<E>(mut run: impl FnMut(Try) -> Result<(T, Usage), E>) -> Result<Self, E> {
        let (first, usage) = run(Try::FIRST)?;
        let mut output = |attempt| run(attempt).map(|(output, _)| output);
        let second = usage.read_leftover.then(|| output(Try { is_second: true, ..Try::FIRST }));
        // Two errors that are pushed the same way can cancel, so they are opposed too.
        let ways =
            [[1, 1], [-1, -1], [1, -1], [-1, 1]].into_iter().take(2 * usage.approximations.min(2));
        let pushed = ways.map(|pushes| output(Try { pushes, ..Try::FIRST }));
        let pushed = pushed.collect::<Result<_, _>>()?;
        Ok(Self { first, second: second.transpose()?, pushed })
    }
}
