//! This file follows AMDGPU's calling conventions, to plan where a function of LLVM IR finds its
//! operands and leaves its results.

use crate::amd::{Caller, Generation, Isa, ModeRegister, Register};
use crate::float::{Format, Scalar};
use crate::ir::Environment;
use crate::lang::llvm::{Convention, Extension, FunctionText, Location, OutputLane, Ty};
use crate::vocabulary::Variant;
use itertools::Itertools;
use std::ops::Range;

/// What a narrow argument's register holds above it, if nothing is promised there.
const STRAY_BITS: u64 = 0x6c35_9a00;

/// From a kernel's descriptor, which is all that the chip knows of it.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// The first of the two registers that point to its arguments, and the first after all such.
    arguments: Register,
    workgroup_ids: Register,
    /// Whether the chip is asked for that pointer at all.
    has_arguments: bool,
    pub mode: ModeRegister,
    /// Where the chip has two sizes of wave.
    pub wave: Option<usize>,
}

/// How a function is called on one chip, by one version of LLVM.
pub struct Abi {
    pub isa: Isa,
    /// The registers of `inreg` arguments, if any is passed.
    pub uniform: Option<Vec<Register>>,
    pub caller: Caller,
}

pub fn number_after(code: &str, label: &str) -> Option<u32> {
    code.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}

impl Descriptor {
    pub fn read(code: &str) -> Option<Self> {
        let field = |name: &str| number_after(code, &format!(".amdhsa_{name} "));
        let is_on = |name| field(name) != Some(0);
        let used =
            |(name, words)| words * field(&format!("user_sgpr_{name}")).unwrap_or(0) as usize;
        let earlier = [("private_segment_buffer", 4), ("dispatch_ptr", 2), ("queue_ptr", 2)];
        let denormals = [field("float_denorm_mode_32")?, field("float_denorm_mode_16_64")?];
        let rounding = ["float_round_mode_32", "float_round_mode_16_64"];
        let rounding = rounding.map(|name| field(name).unwrap_or(0));
        // With this set, a half that overflows is the largest number. The emulator lacks that mode.
        field("fp16_overflow").is_none_or(|is_set| is_set == 0).then_some(Self {
            arguments: Register::Scalar(earlier.map(used).iter().sum()),
            workgroup_ids: Register::Scalar(field("user_sgpr_count")?.min(32) as usize),
            wave: field("wavefront_size32").map(|is_set| if is_set == 0 { 64 } else { 32 }),
            has_arguments: is_on("user_sgpr_kernarg_segment_ptr"),
            mode: ModeRegister::new(rounding, denormals, is_on("ieee_mode"), is_on("dx10_clamp")),
        })
    }
}

/// What a caller sets for a function with these attributes.
pub fn expected_mode(environment: &Environment) -> ModeRegister {
    let denormals = [Format::F32, Format::F64].map(|format| {
        let mode = environment.denormals(format);
        u32::from(!mode.input.flushes()) | u32::from(!mode.output.flushes()) << 1
    });
    ModeRegister::new([0; 2], denormals, environment.is_ieee, environment.has_dx10_clamp)
}

/// What one register of a call holds.
#[derive(Clone, Debug)]
pub enum Word {
    Zero,
    /// The low word of the address of this place in the call's memory.
    Address(usize),
    /// Some bits of one entry of the case, from its lowest bit there.
    Lane {
        input: usize,
        kind: Scalar,
        shift: u32,
        extension: Extension,
    },
    /// Two entries of 16 bits. The last of an odd vector has only one.
    Pair(usize, Option<usize>),
}

impl Word {
    pub fn value(&self, case: &[u64], frame: u32) -> u32 {
        match *self {
            Self::Zero => 0,
            Self::Address(offset) => frame + offset as u32,
            Self::Lane { input, kind, shift, extension } => match extension {
                Extension::Sign => (kind.signed(case[input]) >> shift) as u32,
                Extension::Any => (case[input] >> shift | STRAY_BITS & !kind.mask()) as u32,
                Extension::Zero => (case[input] >> shift) as u32,
            },
            Self::Pair(low, high) => {
                (case[low] | high.map_or(STRAY_BITS, |high| case[high]) << 16) as u32
            }
        }
    }
}

/// Where one lane of a result is found.
#[derive(Clone, Copy, Debug)]
pub enum ResultLocation {
    /// From this bit of the register with this place among [`CallPlan::results`], and on into the
    /// next.
    Register {
        at: usize,
        shift: u32,
    },
    Memory(usize),
}

/// How one function is called.
#[derive(Debug, Default)]
pub struct CallPlan {
    pub words: Vec<Word>,
    /// The register of each word. Without them, each call is a lane and the words are in order from
    /// v0.
    pub locations: Option<Vec<Register>>,
    /// How many bytes of memory each call has.
    pub frame: usize,
    /// The bytes of it that hold an entry of the case, and that entry.
    pub inputs: Vec<(Range<usize>, usize)>,
    /// Each offset that holds a pointer, and the offset that it points to.
    pub pointers: Vec<(usize, usize)>,
    pub results: Vec<Register>,
    pub lanes: Vec<ResultLocation>,
    /// The bytes of a call's memory that it may write.
    pub stores: Vec<Range<usize>>,
    pub caller: Caller,
}

/// The place of each lane among the words that a scalar or a vector takes, and how many those are.
fn in_words(kind: Scalar, lanes: usize) -> (Vec<(usize, u32)>, usize) {
    match kind.free_bits() {
        16 if lanes > 1 => {
            ((0..lanes).map(|lane| (lane / 2, 16 * (lane % 2) as u32)).collect(), lanes.div_ceil(2))
        }
        33.. => ((0..lanes).map(|lane| (2 * lane, 0)).collect(), 2 * lanes),
        _ => ((0..lanes).map(|lane| (lane, 0)).collect(), lanes),
    }
}

struct Planner<'a> {
    function: &'a FunctionText,
    plan: CallPlan,
    /// Where each argument's memory starts, and its first entry of a case.
    regions: Vec<usize>,
    inputs: Vec<Option<usize>>,
}

impl CallPlan {
    pub fn new(
        function: &FunctionText,
        variant: Variant,
        descriptor: Option<Descriptor>,
        abi: &Abi,
    ) -> Result<Self, &'static str> {
        // A scalar load may read past what it needs.
        let padded = |bytes: usize| (bytes + 64).next_multiple_of(128);
        let offsets = Ty::offsets(function.arguments.iter().map(|argument| &argument.ty));
        let mut planner = Planner {
            function,
            plan: Self::default(),
            regions: vec![],
            inputs: vec![None; function.arguments.len()],
        };
        planner.plan.frame = descriptor.map_or(0, |_| padded(offsets[offsets.len() - 1]));
        for argument in &function.arguments {
            planner.regions.push(planner.plan.frame);
            planner.plan.frame += if argument.extent > 0 { padded(argument.extent) } else { 0 };
        }
        let mut input = 0;
        for operand in &function.operands {
            let start = match operand.location {
                Location::Passed(argument) => {
                    planner.inputs[argument] = Some(input);
                    descriptor.map(|_| offsets[argument])
                }
                Location::Memory(address) => {
                    Some(planner.regions[address.argument] + address.offset)
                }
            };
            let (kind, lanes) = (operand.ty.scalar, operand.ty.lanes);
            if let Some(start) = start {
                if kind == Scalar::Bool && lanes > 1 {
                    return Err("foldcheck cannot pass a vector of i1 to a kernel");
                }
                let at = |lane| start + lane * kind.bytes();
                let stored = (0..lanes).map(|lane| (at(lane)..at(lane + 1), input + lane));
                planner.plan.inputs.extend(stored);
            }
            input += lanes;
        }
        let is_half = |leaf: &Ty| match *leaf {
            Ty::Lanes(kind, lanes) => {
                kind.free_bits() == 16 && (lanes > 1 || kind.format().is_some())
            }
            _ => false,
        };
        let passed = function.arguments.iter().map(|argument| &argument.ty);
        let mut leaves = passed.chain([&function.returns]).flat_map(Ty::leaves);
        match descriptor {
            Some(descriptor) => planner.kernel(descriptor, &offsets),
            // It widens them, in a way that has changed between versions of LLVM.
            None if abi.isa.generation == Generation::Gfx7 && leaves.any(is_half) => {
                return Err("gfx7 passes halves only through memory here");
            }
            None => planner.arguments(variant, abi.uniform.as_deref().unwrap_or_default())?,
        }
        planner.results()?;
        planner.plan.caller = match function.convention {
            Convention::Callable => abi.caller,
            Convention::Graphics => Caller::Graphics,
            _ => Caller::None,
        };
        Ok(planner.plan)
    }
}

impl Planner<'_> {
    fn kernel(&mut self, descriptor: Descriptor, offsets: &[usize]) {
        let arguments = self.function.arguments.iter();
        let pointers = arguments.positions(|argument| matches!(argument.ty, Ty::Pointer(_)));
        self.plan.pointers = pointers.map(|at| (offsets[at], self.regions[at])).collect();
        // After the workgroup's ids comes the wave's offset into private memory.
        let ids = (0..3).map(Register::Vector).chain(descriptor.workgroup_ids.spanning(128));
        let locations: Vec<_> = ids.chain(descriptor.arguments.spanning(64)).collect();
        self.plan.words = vec![Word::Zero; locations.len()];
        if descriptor.has_arguments {
            self.plan.words[locations.len() - 2] = Word::Address(0);
        }
        self.plan.locations = Some(locations);
    }

    fn words_of(&self, at: usize) -> Vec<Word> {
        let argument = &self.function.arguments[at];
        let extension = argument.extension;
        let of_leaf = |leaf: &Ty| match (leaf, self.inputs[at]) {
            (&Ty::Lanes(kind, lanes), None) => vec![Word::Zero; in_words(kind, lanes).1],
            (&Ty::Lanes(kind, lanes), Some(first)) if kind.free_bits() == 16 && lanes > 1 => {
                let end = first + lanes;
                let pair = |low| Word::Pair(low, (low + 1 < end).then_some(low + 1));
                (first..end).step_by(2).map(pair).collect()
            }
            (&Ty::Lanes(kind, lanes), Some(first)) => (first..first + lanes)
                .cartesian_product((0..kind.free_bits()).step_by(32))
                .map(|(input, shift)| Word::Lane { input, kind, shift, extension })
                .collect(),
            _ => vec![Word::Address(self.regions[at]), Word::Zero],
        };
        argument.ty.leaves().into_iter().flat_map(of_leaf).collect()
    }

    fn arguments(&mut self, variant: Variant, uniform: &[Register]) -> Result<(), &'static str> {
        let function = self.function;
        let is_graphics = function.convention == Convention::Graphics;
        let is_shader = function.convention.is_shader();
        let mut leaves = function.arguments.iter().flat_map(|argument| argument.ty.leaves());
        if is_graphics && leaves.any(|leaf| matches!(leaf, Ty::Lanes(Scalar::Bool, _))) {
            return Err("amdgpu_gfx passes an i1 on the stack, which foldcheck cannot do");
        }
        // Each of these attributes frees registers.
        let is_moved =
            function.convention == Convention::Callable && function.text.contains("\"amdgpu-no-");
        let scalars: Vec<_> = match function.convention {
            Convention::Graphics => (4..30).map(Register::Scalar).collect(),
            _ if is_moved => vec![],
            Convention::Callable => {
                uniform.iter().copied().take_while(|at| at.is_scalar()).collect()
            }
            _ => (0..40).map(Register::Scalar).collect(),
        };
        let most_vectors = if is_shader { 128 } else { 31 };
        let mut scalars = scalars.into_iter();
        let mut vectors = (0..most_vectors).map(Register::Vector);
        let mut locations = vec![];
        let mut has_uniform = false;
        for (at, argument) in function.arguments.iter().enumerate() {
            let is_uniform = argument.is_uniform || variant == Variant::Uniform;
            for word in self.words_of(at) {
                locations.push(if is_uniform { scalars.next() } else { vectors.next() });
                self.plan.words.push(word);
            }
            has_uniform |= is_uniform;
        }
        // Only the default convention goes on to the stack after v30.
        if has_uniform || is_shader || (is_graphics && locations.contains(&None)) {
            let why = match is_moved {
                true => "its amdgpu-no attributes move its `inreg` arguments",
                false => "foldcheck cannot pass this many arguments in registers",
            };
            self.plan.locations = Some(locations.into_iter().collect::<Option<_>>().ok_or(why)?);
        }
        Ok(())
    }

    fn results(&mut self) -> Result<(), &'static str> {
        let function = self.function;
        let mut returned = vec![];
        let mut used = [0, 0];
        for leaf in function.returns.leaves() {
            let &Ty::Lanes(kind, lanes) = leaf else { continue };
            // A shader returns in scalar registers whatever is split into integers.
            let is_scalar = function.convention.is_shader()
                && (kind.format().is_none() || kind.free_bits() == 64);
            let (places, words) = in_words(kind, lanes);
            let next = &mut used[usize::from(is_scalar)];
            let first = self.plan.results.len();
            let location =
                |(word, shift): (usize, u32)| ResultLocation::Register { at: first + word, shift };
            returned.extend(places.into_iter().map(location));
            let bank = if is_scalar { Register::Scalar } else { Register::Vector };
            self.plan.results.extend((*next..*next + words).map(bank));
            *next += words;
        }
        if used.iter().any(|&words| words > 32) {
            return Err("foldcheck cannot take this many results from registers");
        }
        let found = |output: &OutputLane| match output.location {
            Location::Passed(lane) => returned[lane],
            Location::Memory(address) => {
                ResultLocation::Memory(self.regions[address.argument] + address.offset)
            }
        };
        self.plan.lanes = function.outputs.iter().map(found).collect();
        for &(address, bytes) in &function.stores {
            let start = self.regions[address.argument] + address.offset;
            self.plan.stores.push(start..start + bytes);
        }
        Ok(())
    }
}
