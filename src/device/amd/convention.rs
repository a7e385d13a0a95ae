//! This file follows AMDGPU's calling conventions, to plan where a function of LLVM IR finds its
//! operands and leaves its results.

use crate::amd::Lent;
use crate::amd::{Caller, Isa, ModeRegister, Register};
use crate::float::{Format, Scalar};
use crate::ir::Environment;
use crate::lang::llvm::launch::{BUFFER_STRIDE, dispatch_packet, hidden_arguments};
use crate::lang::llvm::{Convention, Extension, FunctionText, Location, OutputLane, Ty};
use crate::softfloat::{Fpu, Policy};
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
    /// Where the pointer to its dispatch packet is, if it asks for one.
    dispatch: Option<Register>,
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
    pub narrow: NarrowPassing,
}

/// How 16-bit values are passed. On gfx7 that has changed between versions of LLVM.
#[derive(Clone, Copy, Debug, Default)]
pub struct NarrowPassing {
    /// Whether a half, and a bfloat, travel as the f32 of the same value.
    pub widens: [bool; 2],
    /// Whether each lane of a vector has a register of its own.
    pub splits_vectors: bool,
}

impl NarrowPassing {
    pub fn widens(self, kind: Scalar) -> bool {
        (kind == Scalar::F16 && self.widens[0]) || (kind == Scalar::Bf16 && self.widens[1])
    }

    fn pairs(self, kind: Scalar, lanes: usize) -> bool {
        kind.free_bits() == 16 && lanes > 1 && !self.splits_vectors
    }
}

/// Between a 16-bit float and the f32 that carries it. A signalling NaN stays one.
pub fn carried(bits: u64, from: Format, to: Format) -> u64 {
    match (from, to) {
        (Format::Bf16, _) => bits << 16,
        (_, Format::Bf16) => bits >> 16,
        _ => Fpu { format: from, policy: Policy { quiet: false, ..Policy::IEEE } }
            .to_format(bits, to),
    }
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
            dispatch: (used(earlier[1]) > 0).then(|| Register::Scalar(used(earlier[0]))),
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
    Constant(u32),
    /// An entry of 16 bits, as an f32.
    Widened(usize, Format),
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
            Self::Constant(word) => word,
            Self::Widened(input, format) => carried(case[input], format, Format::F32) as u32,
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
    /// Other bytes that it holds from some offset on.
    pub fixed: Vec<(usize, Vec<u8>)>,
    /// The part of it that private pointers lead into.
    pub lent: Lent,
    pub narrow: NarrowPassing,
    pub results: Vec<Register>,
    pub lanes: Vec<ResultLocation>,
    /// The bytes of a call's memory that it may write.
    pub stores: Vec<Range<usize>>,
    pub caller: Caller,
}

/// The place of each lane among the words that a scalar or a vector takes, and how many those are.
fn in_words(kind: Scalar, lanes: usize, narrow: NarrowPassing) -> (Vec<(usize, u32)>, usize) {
    match kind.free_bits() {
        _ if narrow.pairs(kind, lanes) => {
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

/// A scalar load may read past what it needs.
fn padded(bytes: usize) -> usize {
    (bytes + 64).next_multiple_of(128)
}

/// Where each argument of a kernel lies in its memory, and where the last one ends.
fn kernel_offsets(function: &FunctionText) -> (Vec<usize>, usize) {
    let mut end = 0usize;
    let place = |argument: &crate::lang::llvm::Argument| {
        let [size, alignment] =
            argument.by_reference.unwrap_or([argument.ty.size(), argument.ty.alignment()]);
        let start = end.next_multiple_of(alignment.max(1));
        end = start + size;
        start
    };
    (function.arguments.iter().map(place).collect(), end)
}

/// The words of a buffer's descriptor after its address: its stride, and a size that nothing exceeds.
const REST_OF_DESCRIPTOR: [u32; 3] = [(BUFFER_STRIDE as u32) << 16, 1 << 26, 0];

impl CallPlan {
    pub fn new(
        function: &FunctionText,
        variant: Variant,
        descriptor: Option<Descriptor>,
        abi: &Abi,
    ) -> Result<Self, &'static str> {
        let (offsets, end) = kernel_offsets(function);
        let mut planner = Planner {
            function,
            plan: Self { narrow: abi.narrow, ..Self::default() },
            regions: offsets.clone(),
            inputs: vec![None; function.arguments.len()],
        };
        let launch = if function.reads_launch { 512 } else { 0 };
        planner.plan.frame = descriptor.map_or(0, |_| padded(end + launch));
        planner.place_regions(false);
        let start = planner.plan.frame;
        planner.place_regions(true);
        let stride = planner.plan.frame;
        planner.plan.lent = Lent { start, stride, bytes: stride - start };
        let mut members = vec![0; function.arguments.len()];
        let mut input = 0;
        for operand in &function.operands {
            let start = match operand.location {
                Location::Passed(argument) => {
                    planner.inputs[argument].get_or_insert(input);
                    let (within, _) =
                        function.arguments[argument].ty.placed_leaves()[members[argument]];
                    members[argument] += 1;
                    descriptor.map(|_| offsets[argument] + within)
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
        match descriptor {
            Some(descriptor) => planner.kernel(descriptor, &offsets, end),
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
    /// Gives memory to the private pointers, or to the others.
    fn place_regions(&mut self, are_private: bool) {
        for (region, argument) in self.regions.iter_mut().zip(&self.function.arguments) {
            if (argument.ty == Ty::PRIVATE_POINTER) == are_private
                && argument.by_reference.is_none()
            {
                *region = self.plan.frame;
                self.plan.frame += if argument.extent > 0 { padded(argument.extent) } else { 0 };
            }
        }
    }

    /// `end` is where its own arguments do.
    fn kernel(&mut self, descriptor: Descriptor, offsets: &[usize], end: usize) {
        for (at, argument) in self.function.arguments.iter().enumerate() {
            if matches!(argument.ty, Ty::Pointer(_)) && argument.by_reference.is_none() {
                self.plan.pointers.push((offsets[at], self.regions[at]));
            }
            if argument.ty == Ty::RESOURCE {
                self.plan
                    .fixed
                    .push((offsets[at] + 4, bytemuck::cast_slice(&REST_OF_DESCRIPTOR).into()));
            }
        }
        let hidden = end.next_multiple_of(8);
        let packet = hidden + 256;
        if self.function.reads_launch {
            self.plan.fixed.extend([(hidden, hidden_arguments()), (packet, dispatch_packet())]);
        }
        // After the workgroup's ids comes the wave's offset into private memory.
        let ids = (0..3).map(Register::Vector).chain(descriptor.workgroup_ids.spanning(128));
        // From gfx12 on, those ids are in ttmp7 and ttmp9.
        let ids = ids
            .chain([7, 9].map(|number| Register::Scalar(Register::FIRST_TRAP_TEMPORARY + number)));
        let mut locations: Vec<_> = ids.chain(descriptor.arguments.spanning(64)).collect();
        self.plan.words = vec![Word::Constant(0); locations.len()];
        if descriptor.has_arguments {
            self.plan.words[locations.len() - 2] = Word::Address(0);
        }
        if let Some(dispatch) = descriptor.dispatch {
            locations.extend(dispatch.spanning(64));
            self.plan.words.extend([Word::Address(packet), Word::Constant(0)]);
        }
        self.plan.locations = Some(locations);
    }

    fn words_of(&self, at: usize) -> Vec<Word> {
        let argument = &self.function.arguments[at];
        let (extension, narrow) = (argument.extension, self.plan.narrow);
        let (address, mut next) = (Word::Address(self.regions[at]), self.inputs[at]);
        let of_leaf = |leaf: &Ty| {
            let &Ty::Lanes(kind, lanes) = leaf else {
                return match *leaf {
                    Ty::PRIVATE_POINTER => vec![Word::Constant(
                        Lent::ADDRESS
                            + self.regions[at].saturating_sub(self.plan.lent.start) as u32,
                    )],
                    Ty::RESOURCE => [address.clone()]
                        .into_iter()
                        .chain(REST_OF_DESCRIPTOR.map(Word::Constant))
                        .collect(),
                    _ => vec![address.clone(), Word::Constant(0)],
                };
            };
            let Some(first) = next else {
                return vec![Word::Constant(0); in_words(kind, lanes, narrow).1];
            };
            let end = *next.insert(first + lanes);
            match kind.format() {
                Some(format) if narrow.widens(kind) => {
                    (first..end).map(|input| Word::Widened(input, format)).collect()
                }
                _ if narrow.pairs(kind, lanes) => {
                    let pair = |low| Word::Pair(low, (low + 1 < end).then_some(low + 1));
                    (first..end).step_by(2).map(pair).collect()
                }
                _ => (first..end)
                    .cartesian_product((0..kind.free_bits()).step_by(32))
                    .map(|(input, shift)| Word::Lane { input, kind, shift, extension })
                    .collect(),
            }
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
            let (places, words) = in_words(kind, lanes, self.plan.narrow);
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
