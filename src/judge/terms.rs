//! Which specification is in force, and what it leaves open for each step.

use crate::float::{Rounding, Scalar};
use crate::probe::{Accuracy, Covers, Op, Spelling, Step};
use crate::terms::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standard {
    /// WGSL alone, for what naga folds.
    Wgsl,
    /// WGSL, tightened by Vulkan's float controls and loosened by the SPIR-V that naga picks.
    Vulkan,
    Llvm,
}

/// Ever more generous readings. A result is named after the first that permits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Latitude {
    Tight,
    /// The SPIR-V instruction permits more than WGSL.
    Spirv,
    /// f64 arithmetic has only f32's precision.
    Double,
    /// An inherited bound spans everything that its formula can give, flushes included.
    Hull,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flush {
    Never,
    May,
    Must,
}

#[derive(Clone, Copy, Debug)]
pub struct Terms {
    pub standard: Standard,
    pub mode: Mode,
    pub latitude: Latitude,
}

impl Terms {
    fn llvm(self) -> bool {
        self.standard == Standard::Llvm
    }

    /// Whether NaNs, infinities and zero signs bind the probe's operation `origin`.
    pub fn honours_specials(self, origin: Op) -> bool {
        self.llvm() || (self.mode != Mode::Default && origin.row().covers.has(Covers::SPECIALS))
    }

    pub fn ignores_zero_sign(self) -> bool {
        self.mode == Mode::Default
    }

    pub fn may_fuse(self, step: &Step) -> bool {
        self.mode == Mode::Default || !matches!(step.origin, Op::Add | Op::Sub)
    }

    pub fn input_flush(self, op: Op, step: &Step) -> Flush {
        let moves_bits = matches!(op.row().accuracy, Accuracy::Bits);
        if self.llvm() {
            let flushes =
                self.mode == Mode::Flush && !moves_bits && !matches!(op, Op::Neg | Op::Abs);
            // LangRef requires operands to flush, but LLVM's own folder does so only for these.
            let required = matches!(op.row().spelling, Spelling::Infix("+" | "-" | "*" | "/"))
                || op == Op::Canonicalize;
            return [Flush::Never, Flush::May, Flush::Must]
                [usize::from(flushes) * (1 + usize::from(required))];
        }
        let covers = step.origin.row().covers;
        let may = match step.origin.row().spelling {
            _ if self.mode == Mode::Preserve && covers.has(Covers::PRESERVE) => false,
            // WGSL lets a bitcast flush, and Vulkan does not.
            Spelling::Bitcast => self.mode == Mode::Default,
            // With conversions it is the other way round.
            Spelling::Convert(Scalar::F16 | Scalar::F32 | Scalar::F64) => {
                self.mode == Mode::Flush
                    || (self.standard == Standard::Vulkan && self.latitude >= Latitude::Spirv)
            }
            _ => !matches!(step.origin.row().accuracy, Accuracy::Bits),
        };
        if may { Flush::May } else { Flush::Never }
    }

    pub fn output_flush(self, op: Op, step: &Step) -> Flush {
        let required = if self.llvm() {
            op == Op::Canonicalize
        } else {
            op == step.origin && op.row().covers.has(Covers::FLUSH)
        };
        match self.input_flush(op, step) {
            Flush::Never => Flush::Never,
            _ if required && self.mode == Mode::Flush => Flush::Must,
            _ => Flush::May,
        }
    }

    /// The directions that give the lowest and the highest permitted result.
    pub fn roundings(self, op: Op, step: &Step) -> [Rounding; 2] {
        if self.llvm() {
            [Rounding::NearestEven; 2]
        } else if self.mode == Mode::Rtz
            && op == step.origin
            && op.row().covers.has(Covers::RTZ)
            && op != Op::Ldexp
        {
            [Rounding::TowardZero; 2]
        } else {
            [Rounding::Down, Rounding::Up]
        }
    }

    pub fn is_only_single(self, op: Op, step: &Step) -> bool {
        let rounds = matches!(op, Op::Add | Op::Sub | Op::Mul) && step.to == Scalar::F64;
        rounds && self.latitude >= Latitude::Double && self.mode != Mode::Rtz && !self.llvm()
    }
}
