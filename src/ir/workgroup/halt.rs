//! Says why a workgroup gives no result.

use crate::words::count;

/// For all of its invocations together.
pub const MOST_STEPS: usize = 8_000_000;

/// A number is a line, or 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Halt {
    Race {
        is_in_buffer: bool,
        lines: [u32; 2],
    },
    Undefined(u32),
    Divergent(u32),
    TooLong,
    /// The oracle cannot tell which way it goes.
    Undecided,
}

impl Halt {
    /// Whether the code is wrong, whatever it is given. Odd strides or indices can make a buffer's rows overlap.
    pub fn is_defect(self) -> bool {
        matches!(self, Self::Race { is_in_buffer: false, .. } | Self::Divergent(_))
    }
}

impl std::fmt::Display for Halt {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let place = |line: u32| if line > 0 { format!(" on line {line}") } else { String::new() };
        match *self {
            Self::Race { lines: [write, other], .. } => write!(
                f,
                "it has a race: one invocation writes{} what another uses{}, with no barrier for that memory between",
                place(write),
                place(other)
            ),
            Self::Undefined(line) => {
                write!(f, "it leaves an array, or divides by zero{}", place(line))
            }
            Self::Divergent(line) => {
                write!(f, "only some of its invocations get to the barrier{}", place(line))
            }
            Self::TooLong => write!(
                f,
                "its workgroup takes more than the limit of {} steps",
                count(MOST_STEPS as u64)
            ),
            Self::Undecided => write!(f, "its path is not known"),
        }
    }
}
