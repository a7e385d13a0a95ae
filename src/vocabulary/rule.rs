//! Lists the rules that a verdict can name, each with the section of the specification that has it.

use super::terms::Verdict;
use crate::words::words;

macro_rules! rules {
    ($($name:ident: $section:expr, $text:literal;)*) => {
        words! { pub enum Rule { $($name),* } }

        impl Rule {
            pub fn section(self) -> &'static str {
                match self { $(Self::$name => $section),* }
            }

            pub fn text(self) -> &'static str {
                match self { $(Self::$name => $text),* }
            }
        }
    };
}

const DIFFERENCES: &str = "WGSL, Floating Point Evaluation: Differences from IEEE-754";
const ACCURACY: &str = "WGSL, Floating Point Evaluation: Floating Point Accuracy";
const REASSOCIATION: &str = "WGSL, Floating Point Evaluation: Reassociation and Fusion";
const BUILTINS: &str = "WGSL, Built-in Functions";
const VULKAN: &str = "Vulkan, SPIR-V Environment: Precision and Operation of SPIR-V Instructions";
const LLVM: &str = "LLVM Language Reference, Floating-Point Semantics";

rules! {
    FiniteMath: DIFFERENCES, "a NaN, an infinity or an overflow makes the result indeterminate";
    NanBits: VULKAN, "a NaN's sign, payload and quiet bit are not promised";
    ZeroSign: DIFFERENCES, "the sign of a zero may be ignored";
    MayFlush: DIFFERENCES, "a subnormal operand or result of arithmetic may become zero";
    KeepsSubnormals: DIFFERENCES, "copies, constructors and select keep subnormals";
    CorrectResult: ACCURACY, "the operation gives exactly its defined result";
    CorrectlyRounded: ACCURACY, "the result is the exact value or one of its two neighbours";
    ErrorBound: ACCURACY, "the error stays within the operation's ULP or absolute bound";
    Inherited: ACCURACY, "the result is as accurate as the formula that is given for it";
    OutsideDomain: ACCURACY, "no accuracy is promised for these operands";
    Fusion: REASSOCIATION, "a multiplication and an addition may be fused or kept apart";
    FusedConversion: REASSOCIATION,
        "two conversions in a row may be fused into one, which drops the first one's rounding";
    Reassociation: REASSOCIATION, "a compound expression may be rearranged";
    RearrangementBound: REASSOCIATION,
        "the result is one that some reassociation, distribution or fusion can give";
    Untraceable: "foldcheck's limits", "a step has too many permitted values to follow each of them";
    Definition: BUILTINS, "the result is one that the description of the builtin permits";
    ConstError: DIFFERENCES,
        "a const- or override-expression is an error if it overflows, gives NaN or infinity, \
         or breaks a builtin's limits, and not otherwise";
    Undefined: "SPIR-V, OpUndef", "an undefined operand may be any value";
    SpecialsPreserved: VULKAN, "under SignedZeroInfNanPreserve, zero signs, infinities and NaNs are honoured";
    NoContraction: "Vulkan, SPIR-V Environment: Evaluation of Expressions",
        "under NoContraction, operations are neither fused nor rearranged";
    DenormPreserve: VULKAN, "under DenormPreserve, subnormal operands and results survive";
    DenormFlush: VULKAN, "under DenormFlushToZero, results must flush and operands may";
    RoundTowardZero: VULKAN, "under RoundingModeRTZ, correctly rounded results round toward zero";
    DoublePrecision: VULKAN, "f64 need only be as precise as f32";
    ValidSpirv: "GLSL.std.450, FrexpStruct", "the exponent of frexp is a 32-bit integer";
    SpirvNotEqual: "SPIR-V, OpFOrdNotEqual", "naga compiles != as an ordered comparison, false on NaN";
    SpirvPackRounding: "GLSL.std.450, PackSnorm4x8 and Round", "the packing instructions round a tie either way";
    SpirvBounds: "GLSL.std.450, FClamp and SmoothStep", "the instruction is undefined when its bounds are reversed";
    SpirvConvertFlush: VULKAN, "OpFConvert may flush subnormals, though WGSL does not list conversions";
    LlvmIeee: LLVM, "without fast-math flags, an instruction gives its IEEE 754 result";
    LlvmNanBits: "LLVM Language Reference, Behavior of Floating-Point NaN values",
        "a NaN result has either sign, and the preferred payload or an operand's";
    LlvmDenormal: "LLVM Language Reference, denormal-fp-math",
        "under ieee nothing flushes; under preserve-sign, + - * / and canonicalize must flush \
         operands, unless they are identities such as x * 1, and anything else may flush";
    LlvmFastMath: "LLVM Language Reference, Fast-Math Flags",
        "nsz, arcp and contract let zero signs, divisions and fusions change, and nothing else";
    LlvmIntrinsic: "LLVM Language Reference, Standard C/C++ Library Intrinsics",
        "LLVM fixes no accuracy for a transcendental, and no exponent for an infinity or a NaN";
    LlvmUndefined: "LLVM Language Reference, Undefined Values", "an undefined operand may be any value";
    LlvmAnyCanonical: "LLVM Language Reference, llvm.canonicalize", "canonicalize of an undefined operand may give any value that is canonical";
    AmdgpuInstruction: "LLVM's User Guide for the AMDGPU Backend, and AMD's ISA manuals",
        "an llvm.amdgcn intrinsic gives what its instruction gives";
    LlvmPoison: "LLVM Language Reference, Poison Values",
        "these operands make the result poison or the behaviour undefined, so it proves nothing";
    LlvmFlags: "LLVM Language Reference, Fast-Math Flags",
        "an instruction's own flags let it be rewritten as they say, and in no other way";
    LlvmApproximate: "LLVM Language Reference, Fast-Math Flags and llvm.powi",
        "afn and powi permit an approximation with no stated bound";
    LlvmFpmath: "LLVM Language Reference, fpmath Metadata", "the error stays within the stated ULP";
    LlvmMulAdd: "LLVM Language Reference, llvm.fmuladd", "the product is rounded once or not at all";
    OutOfBounds: "WGSL, Out-of-Bounds Access", "an index that is out of bounds may reach any element, or none";
    LlvmInteger: "LLVM Language Reference, Binary Operations", "an integer instruction gives its exact result";
    LlvmKeepsBits: "LLVM Language Reference, Behavior of Floating-Point NaN values",
        "select, fneg, fabs, copysign and copies keep a NaN's payload, and set its sign as they would a number's";
    LlvmQuietNan: "LLVM Language Reference, Behavior of Floating-Point NaN values",
        "a computed NaN signals only if an operand does, and canonicalize makes it quiet";
    LlvmMinMax: "LLVM Language Reference, llvm.minnum",
        "minnum and maxnum may give either of two zeros, and take a signalling NaN for a quiet one";
    LlvmCanonicalize: "LLVM Language Reference, llvm.canonicalize",
        "a canonicalize may be dropped if only float operations use it";
    OrderedZeros: "GLSL.std.450, FMin and FMax", "under float_controls2, min and max put -0 below +0";
    NowhereNear: "foldcheck's limits",
        "no error bound is promised, but an approximation is expected to be near the true value";
    Returns: "LLVM Language Reference, ret Instruction", "a function whose source returns a value must return it";
    OnlyItsStores: "LLVM Language Reference, store Instruction", "a function writes only the memory that its source writes";
    WaitsForLoads: "AMD's instruction set manuals, Data Dependency Resolution", "code waits for a load before it reads what that brings";
    CallingConvention: "LLVM's User Guide for the AMDGPU Backend, Calling Conventions",
        "a function extends its result as it declares, and restores exec, the mode and its caller's registers";
        LlvmRefinement: "LLVM IR Undefined Behavior Manual, Introduction",
        "a fold's target gives only what its source may give, and is no less defined";
    OpenclBound: "OpenCL C, Relative Error as ULPs",
        "LLVM fixes no accuracy for this function, so it is held to OpenCL's bound";
    OpenclFunction: "OpenCL C, Relative Error as ULPs and Edge Case Behavior",
        "a library function gives its special values exactly, and the rest within its bound";
    SpirvUndefined: "SPIR-V, Validity and Defined Behavior", "these operands make the result or the behaviour undefined, so it proves nothing";
    RelaxedRange: "SPIR-V, Relaxed Precision", "a relaxed value is promised only within the range of 16 bits";
    RelaxedPrecision: "SPIR-V, Relaxed Precision", "a relaxed instruction may have as little as a half's precision";
    RoundingMode: VULKAN, "a correctly rounded result is rounded in the direction that is declared";
}

impl Rule {
    /// WGSL has its rules on floats from Vulkan, which is what binds a function in SPIR-V.
    pub fn section_for(self, is_spirv: bool) -> &'static str {
        match self.section() {
            DIFFERENCES | ACCURACY | REASSOCIATION if is_spirv => VULKAN,
            BUILTINS if is_spirv => "GLSL.std.450, Extended Instructions",
            section => section,
        }
    }

    /// The rule and its section, as the reason for a verdict.
    pub fn cited(self, verdict: Verdict, is_spirv: bool) -> String {
        let link = match verdict {
            Verdict::Violation => " of the rule that",
            Verdict::Undecided => ": only a real chip can tell whether it keeps the rule that",
            _ => ":",
        };
        format!("{verdict}{link} {} ({})", self.text(), self.section_for(is_spirv))
    }

    /// Whether the rule is one of an instruction that naga chose, and not one of WGSL's.
    pub fn is_nagas_choice(self) -> bool {
        (Self::SpirvNotEqual..=Self::SpirvConvertFlush).contains(&self)
    }
}
