//! Defines the terms in which a test is asked for and its results are judged.

use crate::words::words;

words! {
   /// How the operands reach a probe, and so who can fold it.
   #[non_exhaustive]
   pub enum Variant {
       /// Loaded from a buffer by invocation index: the unfolded form.
       Runtime,
       /// Loaded, and the same across the subgroup.
       Uniform,
       /// Typed literals, folded by the WGSL front end: naga, or a browser's.
       Literal,
       /// Pipeline overrides, folded by that front end at pipeline creation.
       Override,
       /// Integer constants behind a bitcast, left for the driver to fold.
       Constant,
       /// The first operand constant and the others loaded.
       ConstantA,
       /// The second operand constant and the others loaded.
       ConstantB,
       /// The third operand constant and the others loaded.
       ConstantC,
       /// The fourth operand constant and the others loaded.
       ConstantD,
       /// The fifth operand constant and the others loaded.
       ConstantE,
       /// The sixth operand constant and the others loaded.
       ConstantF,
       /// The seventh operand constant and the others loaded.
       ConstantG,
       /// The eighth operand constant and the others loaded.
       ConstantH,
       /// The first operand undefined and the others loaded.
       Undef,
/// SPIR-V's specialization constants, left for the driver to fold.
Specialized,
} }

impl Variant {
    /// The operand that alone is constant.
    pub(crate) fn constant_operand(self) -> Option<usize> {
        (Self::ConstantA..=Self::ConstantH)
            .contains(&self)
            .then(|| self as usize - Self::ConstantA as usize)
    }

    pub(crate) fn all_constant(self) -> bool {
        self.by_front_end() || matches!(self, Self::Constant | Self::Specialized)
    }

    pub(crate) fn by_front_end(self) -> bool {
        matches!(self, Self::Literal | Self::Override)
    }

    /// Whether a compiler knows an operand's value, so that the result can differ from `runtime`'s.
    pub(crate) fn is_folded(self) -> bool {
        self.all_constant() || self.constant_operand().is_some()
    }

    pub(crate) fn applies(self, operands: usize, mode: Mode) -> bool {
        match self.constant_operand() {
            Some(index) => operands > 1 && index < operands,
            None if self == Self::Undef => operands > 0,
            None => mode == Mode::Default || !self.by_front_end(),
        }
    }
}

words! {
    /// The Vulkan float controls that a shader declares.
    #[non_exhaustive]
    pub enum Mode {
        /// Nothing: what every wgpu application gets.
        Default,
        /// Signed zero, infinity and NaN preserved, and no contraction.
        Strict,
        /// `strict` with DenormPreserve.
        Preserve,
        /// `strict` with DenormFlushToZero.
        Flush,
        /// `strict` with RoundingModeRTZ.
        Rtz,
    }
}

words! {
    /// What came of asking for one result.
    #[non_exhaustive]
    pub enum Outcome {
        /// There are bits to compare.
        Value,
        /// The WGSL front end left the expression for run time.
        NotFolded,
        /// The WGSL front end rejected the shader.
        Refused,
        /// The device or the variant cannot express the case.
        Unsupported,
        /// The result is left to an instruction that nothing here executes.
        NotExecuted,
        /// The output kept its sentinel.
        NotWritten,
        /// The machine code does not come back, stores where it should not, or breaks its calling convention.
        BadCode,
        /// The compiler or the driver died, or the device was lost.
        Crash,
        /// The compiler or the driver did not finish in time.
        Timeout,
        /// foldcheck itself went wrong, which says nothing about the device.
        InternalError,
    }
}

words! {
    /// How a value's bits differ from the reference, from the least to the most serious.
    #[non_exhaustive]
    pub enum Difference {
        /// The same bits.
        None,
        /// Two NaNs that differ only in sign.
        NanSign,
        /// Two NaNs with one payload, of which one is signalling.
        NanQuieting,
        /// Two NaNs with different payloads.
        NanPayload,
        /// Zeros of opposite sign.
        ZeroSign,
        /// One side took a subnormal operand for zero.
        InputFlush,
        /// One side turned a subnormal result into zero.
        OutputFlush,
        /// One side fused a multiplication and an addition.
        Contraction,
        /// A nearby value.
        Rounding,
        /// Anything else.
        Value,
    }
}

impl Difference {
    pub(crate) fn is_of_nan_bits(self) -> bool {
        matches!(self, Self::NanSign | Self::NanQuieting | Self::NanPayload)
    }
}

words! {
    /// What the contract says of a result, from the least to the most serious.
    #[non_exhaustive]
    pub enum Verdict {
        /// The reference's bits.
        Exact,
        /// Nothing is promised.
        Unspecified,
        /// A named rule permits it.
        Allowed,
        /// It hangs on something that the emulator cannot know, so only the chip could tell.
        Undecided,
        /// No known rule gives it, but it cannot be proved wrong.
        Unexplained,
        /// It breaks a named rule.
        Violation,
    }
}

words! {
    /// The stage that the variants point to.
    pub enum Blame {
        #[serde(rename = "naga-folder")]
        #[strum(serialize = "naga-folder")]
        NagaFolding,
        NagaSpirv,
        #[serde(rename = "tint-folder")]
        #[strum(serialize = "tint-folder")]
        TintFolding,
        #[serde(rename = "browser-folder")]
        #[strum(serialize = "browser-folder")]
        BrowserFolding,
        #[serde(rename = "driver-folder")]
        #[strum(serialize = "driver-folder")]
        DriverFolding,
        DriverRewrite,
 Runtime,
 SpirvOpt,
 }
}

/// The compiler that reads WGSL, and folds its const- and override-expressions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum FrontEnd {
    /// The one that foldcheck is built with.
    #[strum(to_string = "naga")]
    Naga,
    /// Chromium's.
    Tint,
    /// Any other browser's.
    #[strum(to_string = "the browser")]
    Browser,
}

impl FrontEnd {
    pub fn blame(self) -> Blame {
        match self {
            Self::Naga => Blame::NagaFolding,
            Self::Tint => Blame::TintFolding,
            Self::Browser => Blame::BrowserFolding,
        }
    }
}

impl Blame {
    /// Whether it is a WGSL front end's folding, in which no device takes part.
    pub fn is_front_end_folding(self) -> bool {
        matches!(self, Self::NagaFolding | Self::TintFolding | Self::BrowserFolding)
    }

    pub fn phrase(self) -> &'static str {
        match self {
            Self::NagaFolding => "naga's constant folding",
            Self::NagaSpirv => "naga's SPIR-V",
            Self::TintFolding => "Tint's constant folding",
            Self::BrowserFolding => "the browser's constant folding",
            Self::DriverFolding => "the driver's constant folding",
            Self::DriverRewrite => "a compiler rewrite",
            Self::Runtime => "the run-time instructions",
            Self::SpirvOpt => "spirv-opt",
        }
    }
}

words! {
    /// How many operands a run tries.
    pub enum Level { Quick, Standard, Thorough }
}

impl Level {
    /// This level's value, of those for `quick`, `standard` and `thorough`.
    pub fn pick<T: Copy>(self, values: [T; 3]) -> T {
        values[self as usize]
    }
}

words! {
    /// What makes a command exit with 1. The last three each include `violation`.
    pub enum FailOn { Never, Violation, Unexplained, Split, Difference }
}

impl FailOn {
    pub fn fails(self, violations: u64, splits: u64, is_unexplained: bool, differs: bool) -> bool {
        match self {
            Self::Never => false,
            Self::Violation => violations > 0,
            Self::Unexplained => violations > 0 || is_unexplained,
            Self::Split => violations > 0 || splits > 0,
            Self::Difference => violations > 0 || differs,
        }
    }
}
