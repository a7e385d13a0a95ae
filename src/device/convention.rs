//! AMDGPU's calling conventions: where a function of LLVM IR finds its operands and leaves its results.

use crate::amd::{Caller, Generation, ModeRegister, Register};
use crate::float::Format;
use crate::llvm::{Convention, Environment, Extension, Function, Home, Kind, Ty};
use crate::vocabulary::Variant;
use std::ops::Range;

/// What a narrow argument's register holds above it, if nothing is promised there.
const STRAY_BITS: u64 = 0x6c35_9a00;

/// From a kernel's descriptor, which is all that the chip knows of it.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// The first of the two registers that point to its arguments, and the first after all such.
    arguments: usize,
    workgroup_ids: usize,
    /// Whether the chip is asked for that pointer at all.
    has_arguments: bool,
    pub mode: ModeRegister,
    /// Where the chip has two sizes of wave.
    pub wave: Option<usize>,
}

/// What differs between versions of LLVM in how a function is called.
pub struct Abi {
    /// The registers of `inreg` arguments.
    pub uniform: Vec<Register>,
    pub caller: Caller,
}

fn mode_register([single, other]: [u32; 2], is_ieee: bool, has_dx10_clamp: bool) -> ModeRegister {
    let register = ModeRegister::LLVM.with_field(4, 2, single).with_field(6, 2, other);
    register.with_field(8, 1, has_dx10_clamp.into()).with_field(9, 1, is_ieee.into())
}

impl Descriptor {
    pub fn read(code: &str) -> Option<Self> {
        let field = |name: &str| {
            let value =
                code.split_once(&format!(".amdhsa_{name} "))?.1.split_whitespace().next()?;
            value.parse::<u32>().ok()
        };
        let earlier = [("private_segment_buffer", 4), ("dispatch_ptr", 2), ("queue_ptr", 2)];
        let arguments = earlier
            .iter()
            .map(|(name, words)| words * field(&format!("user_sgpr_{name}")).unwrap_or(0) as usize);
        let denormals = [field("float_denorm_mode_32")?, field("float_denorm_mode_16_64")?];
        let mode =
            mode_register(denormals, field("ieee_mode") != Some(0), field("dx10_clamp") != Some(0));
        let rounding = |widths: &str| field(&format!("float_round_mode_{widths}")).unwrap_or(0);
        // With this set, a half that overflows is the largest number. The emulator lacks that mode.
        field("fp16_overflow").is_none_or(|is_set| is_set == 0).then_some(Self {
            arguments: arguments.sum(),
            workgroup_ids: field("user_sgpr_count")?.min(32) as usize,
            wave: field("wavefront_size32").map(|is_set| if is_set == 0 { 64 } else { 32 }),
            has_arguments: field("user_sgpr_kernarg_segment_ptr") != Some(0),
            mode: mode.with_field(0, 2, rounding("32")).with_field(2, 2, rounding("16_64")),
        })
    }
}

/// What a caller sets for a function with these attributes.
pub fn expected_mode(environment: &Environment) -> ModeRegister {
    let keeps = |format| {
        let mode = environment.denormals(format);
        u32::from(!mode.input.flushes()) | u32::from(!mode.output.flushes()) << 1
    };
    mode_register(
        [keeps(Format::F32), keeps(Format::F64)],
        environment.is_ieee,
        environment.has_dx10_clamp,
    )
}

/// What one register of a call holds.
#[derive(Clone, Debug)]
pub enum Word {
    Zero,
    /// The low word of the address of this place in the call's own memory.
    Address(usize),
    /// Some bits of one entry of the case, from its lowest bit there.
    Lane {
        input: usize,
        kind: Kind,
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
pub enum Found {
    /// From this bit of the register with this place among [`Plan::results`], and on into the next.
    Register {
        at: usize,
        shift: u32,
    },
    Memory(usize),
}

/// How one function is called.
#[derive(Debug, Default)]
pub struct Plan {
    pub words: Vec<Word>,
    /// The register of each word. Without them, each call is a lane and the words are in order from v0.
    pub homes: Option<Vec<Register>>,
    /// How many bytes of memory each call has, and what is put there: an offset, a length and a value.
    pub frame: usize,
    pub inputs: Vec<(usize, usize, usize)>,
    pub pointers: Vec<(usize, usize)>,
    pub results: Vec<Register>,
    pub lanes: Vec<Found>,
    /// The bytes of a call's memory that it may write.
    pub stores: Vec<Range<usize>>,
    pub caller: Caller,
}

/// The place of each lane among the words that a scalar or a vector takes, and how many those are.
fn in_words(kind: Kind, lanes: usize) -> (Vec<(usize, u32)>, usize) {
    match kind.bits() {
        16 if lanes > 1 => {
            ((0..lanes).map(|lane| (lane / 2, 16 * (lane % 2) as u32)).collect(), lanes.div_ceil(2))
        }
        33.. => ((0..lanes).map(|lane| (2 * lane, 0)).collect(), 2 * lanes),
        _ => ((0..lanes).map(|lane| (lane, 0)).collect(), lanes),
    }
}

struct Planner<'a> {
    function: &'a Function,
    plan: Plan,
    /// Where each argument's memory starts, and its first entry of a case.
    regions: Vec<usize>,
    inputs: Vec<Option<usize>>,
}

impl Plan {
    pub fn new(
        function: &Function,
        variant: Variant,
        generation: Generation,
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
            let start = match operand.home {
                Home::Passed(argument) => {
                    planner.inputs[argument] = Some(input);
                    descriptor.map(|_| offsets[argument])
                }
                Home::Memory(address) => Some(planner.regions[address.argument] + address.offset),
            };
            let kind = Kind::of(operand.ty.scalar);
            let lanes = operand.ty.lanes;
            if start.is_some() && kind == Kind::BOOL && lanes > 1 {
                return Err("foldcheck cannot pass a vector of i1 to a kernel");
            }
            let stored = start.into_iter().flat_map(|start| {
                (0..lanes)
                    .map(move |lane| (start + lane * kind.bytes(), kind.bytes(), input + lane))
            });
            planner.plan.inputs.extend(stored);
            input += lanes;
        }
        let has_half = |ty: &Ty| {
            ty.leaves().iter().any(|leaf| matches!(leaf, Ty::Lanes(kind, lanes) if kind.bits() == 16 && (*lanes > 1 || kind.format().is_some())))
        };
        let mut passed =
            function.arguments.iter().map(|argument| &argument.ty).chain([&function.returns]);
        match descriptor {
            Some(descriptor) => planner.kernel(descriptor, &offsets),

            // It widens them, in a way that has changed between versions of LLVM.
            None if generation == Generation::Gfx7 && passed.any(has_half) => {
                return Err("gfx7 passes halves only through memory here");
            }
            None => planner.arguments(variant, &abi.uniform)?,
        }
        planner.results()?;
        if planner.plan.caller == Caller::Function {
            planner.plan.caller = abi.caller;
        }
        Ok(planner.plan)
    }
}

impl Planner<'_> {
    fn kernel(&mut self, descriptor: Descriptor, offsets: &[usize]) {
        let pointers = self
            .function
            .arguments
            .iter()
            .enumerate()
            .filter(|(_, own)| matches!(own.ty, Ty::Pointer(_)));
        self.plan.pointers = pointers.map(|(at, _)| (offsets[at], self.regions[at])).collect();
        // After the workgroup's ids comes the wave's offset into private memory.
        let scalars = (0..4).map(|at| Register::Scalar(descriptor.workgroup_ids + at));
        let ids = (0..3).map(Register::Vector).chain(scalars);
        let homes: Vec<_> =
            ids.chain(Register::Scalar(descriptor.arguments).spanning(64)).collect();
        self.plan.words = vec![Word::Zero; homes.len()];
        if descriptor.has_arguments {
            self.plan.words[homes.len() - 2] = Word::Address(0);
        }
        self.plan.homes = Some(homes);
    }

    fn words_of(&self, at: usize) -> Vec<Word> {
        let argument = &self.function.arguments[at];
        let of_leaf = |leaf: &Ty| match (leaf, self.inputs[at]) {
            (&Ty::Lanes(kind, lanes), None) => vec![Word::Zero; in_words(kind, lanes).1],
            (&Ty::Lanes(kind, lanes), Some(first)) if kind.bits() == 16 && lanes > 1 => (0..lanes)
                .step_by(2)
                .map(|lane| {
                    Word::Pair(first + lane, (lane + 1 < lanes).then_some(first + lane + 1))
                })
                .collect(),
            (&Ty::Lanes(kind, lanes), Some(first)) => {
                let words = |input| {
                    (0..kind.bits()).step_by(32).map(move |shift| Word::Lane {
                        input,
                        kind,
                        shift,
                        extension: argument.extension,
                    })
                };
                (first..first + lanes).flat_map(words).collect()
            }
            _ => vec![Word::Address(self.regions[at]), Word::Zero],
        };
        argument.ty.leaves().into_iter().flat_map(of_leaf).collect()
    }

    fn arguments(&mut self, variant: Variant, uniform: &[Register]) -> Result<(), &'static str> {
        let function = self.function;
        let is_bit = |ty: &&Ty| matches!(ty, Ty::Lanes(Kind::BOOL, _));
        if function.convention == Convention::Graphics
            && function.arguments.iter().any(|own| own.ty.leaves().iter().any(is_bit))
        {
            return Err("amdgpu_gfx passes an i1 on the stack, which foldcheck cannot do");
        }
        // Each of these attributes frees registers.
        let is_moved =
            function.convention == Convention::Callable && function.text.contains("\"amdgpu-no-");
        let scalars: Vec<_> = match function.convention {
            Convention::Graphics => (4..30).map(Register::Scalar).collect(),
            _ if is_moved => vec![],
            Convention::Callable => uniform
                .iter()
                .copied()
                .take_while(|home| matches!(home, Register::Scalar(_)))
                .collect(),
            _ => (0..40).map(Register::Scalar).collect(),
        };
        let most_vectors = if function.convention.is_shader() { 128 } else { 31 };
        let mut scalars = scalars.into_iter();
        let mut vectors = (0..most_vectors).map(Register::Vector);
        let mut homes = vec![];
        let mut has_uniform = false;
        for (at, argument) in function.arguments.iter().enumerate() {
            let is_uniform = argument.is_uniform || variant == Variant::Uniform;
            for word in self.words_of(at) {
                homes.push(if is_uniform { scalars.next() } else { vectors.next() });
                self.plan.words.push(word);
            }
            has_uniform |= is_uniform;
        }
        // Only the default convention goes on to the stack after v30.
        if has_uniform
            || function.convention.is_shader()
            || (function.convention == Convention::Graphics && homes.contains(&None))
        {
            self.plan.homes =
                Some(homes.into_iter().collect::<Option<_>>().ok_or(if is_moved {
                    "its amdgpu-no attributes move its `inreg` arguments"
                } else {
                    "foldcheck cannot pass this many arguments in registers"
                })?);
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
            let is_scalar =
                function.convention.is_shader() && (kind.format().is_none() || kind.bits() == 64);
            let (places, words) = in_words(kind, lanes);
            let next = &mut used[usize::from(is_scalar)];
            let first = self.plan.results.len();
            returned.extend(
                places.into_iter().map(|(word, shift)| Found::Register { at: first + word, shift }),
            );
            self.plan.results.extend((*next..*next + words).map(if is_scalar {
                Register::Scalar
            } else {
                Register::Vector
            }));
            *next += words;
        }
        if used.iter().any(|&words| words > 32) {
            return Err("foldcheck cannot take this many results from registers");
        }
        let found = |output: &crate::llvm::Output| match output.home {
            Home::Passed(lane) => returned[lane],
            Home::Memory(address) => Found::Memory(self.regions[address.argument] + address.offset),
        };
        self.plan.lanes = function.outputs.iter().map(found).collect();
        for &(address, bytes) in &function.stores {
            let start = self.regions[address.argument] + address.offset;
            self.plan.stores.push(start..start + bytes);
        }
        self.plan.caller = match function.convention {
            Convention::Callable => Caller::Function,
            Convention::Graphics => Caller::Graphics,
            _ => Caller::None,
        };
        Ok(())
    }
}
