//! Says what WGSL or Vulkan leaves open for an instruction in each mode, such as flushing.

use crate::float::{Rounding, Scalar};
use crate::ir::{Accuracy, Category, ExecutionModes, Guarantees, Instruction, Op, Spelling};
use crate::judge::rules::Standard;
use crate::vocabulary::Mode;

/// Ever more generous readings. A result is named after the first that permits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leniency {
    /// Each operation is rounded by itself.
    Stepwise,
    /// A product may be fused with a sum.
    Fused,
    /// The SPIR-V instruction permits more than WGSL.
    Spirv,
    /// f64 arithmetic has only f32's precision.
    Double,
    /// An inherited bound spans everything that its formula can give, flushes included.
    Hull,
}

/// How far sums, products and quotients are taken to have been rearranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    AsWritten,
    /// So that their roundings cancel, and only the exact value is left.
    Exact,
    /// In any way.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flush {
    Never,
    May,
    Must,
}

#[derive(Clone, Copy, Debug)]
pub struct Semantics {
    pub standard: Standard,
    pub mode: Mode,
    pub leniency: Leniency,
    pub order: Order,
    /// Whether an operation with no error bound is still taken to be near its true value.
    pub expects_near: bool,
    /// Whether the source is SPIR-V itself, and whether some step of it has RelaxedPrecision.
    pub is_spirv: bool,
    pub has_relaxed: bool,
    /// What the step at hand declares itself, and what is left out of account to see which guarantee was broken.
    pub own: Guarantees,
    pub ignored: Guarantees,
}

impl Semantics {
    pub fn new(standard: Standard, mode: Mode) -> Self {
        Self {
            standard,
            mode,
            leniency: Leniency::Fused,
            order: Order::AsWritten,
            expects_near: false,
            is_spirv: false,
            has_relaxed: false,
            own: Guarantees::empty(),
            ignored: Guarantees::empty(),
        }
    }

    pub fn with(self, leniency: Leniency) -> Self {
        Self { leniency, ..self }
    }

    #[inline]
    pub fn at(self, step: &Instruction) -> Self {
        Self { own: step.guarantees, ..self }
    }

    #[inline]
    fn given(self) -> Guarantees {
        let mut given = self.own.in_mode(self.mode);
        given.set(
            Guarantees::CONTROLS2,
            given.contains(Guarantees::CONTROLS2)
                || (self.standard == Standard::VulkanControls2 && self.mode != Mode::Default),
        );
        given - self.ignored
    }

    #[inline]
    pub fn has(self, wanted: Guarantees) -> bool {
        self.given().contains(wanted)
    }

    pub fn is_vulkan(self) -> bool {
        matches!(self.standard, Standard::Vulkan | Standard::VulkanControls2)
    }

    /// Whether the SPIR-V instruction's own rule is in force.
    pub fn in_spirv(self) -> bool {
        self.is_spirv || (self.is_vulkan() && self.leniency >= Leniency::Spirv)
    }

    /// Whether NaNs, infinities and zero signs bind the probe's operation `origin`.
    pub fn honours_specials(self, origin: Op) -> bool {
        let modes = origin.row().modes;
        let is_covered = modes.contains(ExecutionModes::SPECIALS)
            || (self.has(Guarantees::CONTROLS2)
                && modes.contains(ExecutionModes::SPECIALS_WITH_CONTROLS2));
        self.has(Guarantees::NANS | Guarantees::INFINITIES) && is_covered
    }

    /// Whether `min` and `max` within the operation `origin` must put -0 below +0. GLSL.std.450
    /// says so, and float_controls2 is what makes a zero's sign bind its functions.
    pub fn orders_zeros(self, origin: Op) -> bool {
        self.has(Guarantees::CONTROLS2) && self.honours_specials(origin)
    }

    pub fn ignores_zero_sign(self) -> bool {
        !self.has(Guarantees::ZERO_SIGN)
    }

    /// Whether a sum may take an operand before that is rounded.
    pub fn may_fuse(self, op: Op, step: &Instruction, is_product: bool) -> bool {
        let is_in_formula = op != step.origin;
        is_in_formula
            || (!self.has(Guarantees::NO_FUSION) && self.leniency >= Leniency::Fused && is_product)
    }

    /// Whether a conversion may take its operand from before another conversion. NoContraction
    /// cannot forbid that, since it decorates only arithmetic. FPFastMathDefault does.
    pub fn may_fuse_conversions(self) -> bool {
        !self.has(Guarantees::CONTROLS2 | Guarantees::AS_WRITTEN)
            && self.leniency >= Leniency::Fused
    }

    /// Whether a step may trade places with its neighbours. Inside a builtin's formula it always may.
    pub fn may_rearrange(self, step: &Instruction) -> bool {
        let is_in_formula = matches!(step.origin.row().accuracy, Accuracy::Formula);
        self.order != Order::AsWritten && (!self.has(Guarantees::AS_WRITTEN) || is_in_formula)
    }

    pub fn input_flush(self, step: &Instruction) -> Flush {
        let origin = step.origin.row();
        let may = match origin.spelling {
            _ if self.has(Guarantees::PRESERVE)
                && origin.modes.contains(ExecutionModes::PRESERVE) =>
            {
                false
            }
            // WGSL lets a bitcast flush, and Vulkan does not.
            Spelling::Bitcast => self.mode == Mode::Default,
            // With conversions it is the other way round.
            Spelling::Convert(to) if to.format().is_some() => {
                self.has(Guarantees::FLUSH) || self.in_spirv()
            }
            _ => !matches!(origin.accuracy, Accuracy::Bits),
        };
        if may { Flush::May } else { Flush::Never }
    }

    pub fn output_flush(self, op: Op, step: &Instruction) -> Flush {
        let required = op == step.origin && op.row().modes.contains(ExecutionModes::FLUSH);
        match self.input_flush(step) {
            Flush::Never => Flush::Never,
            _ if required && self.has(Guarantees::FLUSH) => Flush::Must,
            _ => Flush::May,
        }
    }

    /// The directions that give the lowest and the highest permitted result.
    pub fn roundings(self, step: &Instruction) -> [Rounding; 2] {
        let origin = step.origin.row();
        // The mode binds what is correctly rounded, and not what only inherits an accuracy.
        let is_bound = origin.modes.contains(ExecutionModes::RTZ)
            && matches!(origin.accuracy, Accuracy::Rounded | Accuracy::Spelled);
        self.given()
            .rounding()
            .filter(|_| is_bound)
            .map_or([Rounding::Down, Rounding::Up], |rounding| [rounding; 2])
    }

    /// Whether an f64 result need only be as precise as an f32.
    pub fn is_only_single(self, op: Op, step: &Instruction) -> bool {
        let category = op.row().category;
        let is_from_integer = category == Category::Conversion && step.from.format().is_none();
        let rounds = category.is_arithmetic() || category == Category::Integral || is_from_integer;
        rounds
            && step.to() == Scalar::F64
            && self.leniency >= Leniency::Double
            && (self.given().rounding().is_none()
                || !step.origin.row().modes.contains(ExecutionModes::RTZ))
    }
}
