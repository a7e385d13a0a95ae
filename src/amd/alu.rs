//! An instruction computes on its types, the mode, and a column of values for each source. This
//! file declares those, and the kernels that take them.

use super::chips::Generation;
use super::mode::ModeRegister;
use crate::float::Format;
use crate::softfloat::Fpu;
use std::cell::Cell;

/// The type that a mnemonic's suffix names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataType {
    Float(Format),
    /// In a column, it is extended to 64 bits by its sign.
    Signed(u8),
    Unsigned(u8),
}

impl DataType {
    pub const WORD: Self = Self::Unsigned(32);

    pub fn parse(suffix: &str) -> Option<Self> {
        if suffix == "bf16" {
            return Some(Self::Float(Format::Bf16));
        }
        let bits =
            suffix.get(1..)?.parse().ok().filter(|bits| [8, 16, 24, 32, 64].contains(bits))?;
        match suffix.as_bytes()[0] {
            b'f' => suffix.parse().ok().map(Self::Float),
            b'i' => Some(Self::Signed(bits)),
            b'u' | b'b' => Some(Self::Unsigned(bits)),
            _ => None,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Float(format) => format.width(),
            Self::Signed(bits) | Self::Unsigned(bits) => bits.into(),
        }
    }

    pub fn format(self) -> Option<Format> {
        if let Self::Float(format) = self { Some(format) } else { None }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    /// An integer of at most 32 bits, brought within the type's limits.
    pub fn saturate(self, value: i64) -> u64 {
        let top = 1 << (self.bits().min(32) - u32::from(self.is_signed()));
        value.clamp(if self.is_signed() { -top } else { 0 }, top - 1) as u64
    }
}

/// What the ALU knows while it runs one operation.
pub struct AluState {
    pub generation: Generation,
    pub mode: ModeRegister,
    /// The mnemonic's last suffix and its first.
    pub from: DataType,
    pub to: DataType,
    /// For the float type among them, `from` first.
    pub fpu: Fpu,
    pub is_scalar: bool,
    /// Which way an approximate result is pushed by its whole error: -1, 0 or 1.
    pub push: i64,
    /// Set by an instruction that gave a value whose last bits are not known.
    pub approximated: Cell<bool>,
    /// Set by one that has at most three values for an operand, to the number of its function.
    pub tabulated: Cell<Option<u8>>,
}

impl AluState {
    /// Where nobody knows which of two results a chip gives, each run takes one.
    pub fn either(&self, likely: u64, other: u64) -> u64 {
        self.among(likely, [other; 2])
    }

    /// The same for three.
    pub fn among(&self, likely: u64, others: [u64; 2]) -> u64 {
        if others != [likely; 2] {
            self.approximated.set(true);
        }
        if self.push == 0 { likely } else { others[usize::from(self.push > 0)] }
    }

    pub fn fpu_of(&self, format: Format) -> Fpu {
        self.mode.fpu(format, self.generation)
    }
}

/// One column for each source. Those that an instruction lacks hold anything.
pub type Columns<'a> = [&'a [u64]; 4];

/// An instruction's meaning, for a column of lanes at once.
pub type Kernel = fn(&AluState, Columns, &mut [u64]);

#[inline(always)]
pub fn map_lanes(columns: Columns, out: &mut [u64], each: impl Fn([u64; 4]) -> u64) {
    let [a, b, c, d] = columns;
    for ((((out, &a), &b), &c), &d) in out.iter_mut().zip(a).zip(b).zip(c).zip(d) {
        *out = each([a, b, c, d]);
    }
}

/// The same, with vector instructions chosen at run time.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn map_lanes_fast<F: Fn([u64; 4]) -> u64>(columns: Columns<'_>, out: &mut [u64], each: F) {
    map_lanes(columns, out, each);
}

/// A [`Kernel`] from what one lane does. `fast` is for those that can be vectorised and that
/// sweeps spend their time in.
macro_rules! kernel {
    (fast |$alu:pat_param, $($source:pat_param),*| $value:expr) => {
        |alu, columns, out| {
            let $alu = alu;
            $crate::amd::alu::map_lanes_fast(columns, out, #[inline(always)] |[$($source,)* ..]| $value)
        }
    };
    (|$alu:pat_param, $($source:pat_param),*| $value:expr) => {
        |alu, columns, out| {
            let $alu = alu;
            $crate::amd::alu::map_lanes(columns, out, |[$($source,)* ..]| $value)
        }
    };
}
pub(super) use kernel;
