//! These types hold decoded instructions, in the form in which the machine runs them.

use super::alu::{DataType, Kernel};
use super::chips::Generation;
use super::mode::ModeRegister;
use crate::float::Float8;
use index_vec::IndexVec;

index_vec::define_index_type! {
    /// A value of the program counter. As an error, it is the instruction that was not run, and so
    /// left a value unknown.
    pub struct Pc = u32;
}

impl Pc {
    /// Stands for an instruction where a value is unknown because an operand is.
    pub const OPERAND: Self = Self::from_raw_unchecked(u32::MAX);
}

/// What decoding and running need to know of a chip and a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa {
    pub generation: Generation,
    /// Lanes in a wave: 32 or 64.
    pub wave: usize,
    /// Whether its 8-bit floats are gfx942's.
    pub has_fnuz: bool,
}

impl Isa {
    /// With the wave of LLVM's functions.
    pub fn new(generation: Generation) -> Self {
        Self { generation, wave: generation.usual_wave(), has_fnuz: false }
    }

    /// That of a processor, as LLVM names it.
    pub fn of(processor: &str, generation: Generation) -> Self {
        Self { has_fnuz: Float8::is_fnuz_on(processor), ..Self::new(generation) }
    }
}

/// The first of as many registers as a value needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Register {
    Vector(usize),
    /// The special registers have their hardware numbers.
    Scalar(usize),
}

impl Register {
    pub const GENERAL_SCALARS: usize = 106;
    pub const VCC: Self = Self::Scalar(106);
    pub const FIRST_TRAP_TEMPORARY: usize = 108;
    pub const M0: Self = Self::Scalar(124);
    pub const EXEC: Self = Self::Scalar(126);
    /// Past the hardware's numbers.
    pub const SCC: Self = Self::Scalar(128);
    /// Takes what is written to `null`.
    pub const DISCARD: Self = Self::Scalar(130);
    pub const SCALARS: usize = 132;
    /// CDNA's accumulation registers are numbered after the general ones.
    pub const GENERAL_VECTORS: usize = 256;
    /// Two pairs that no code can name, which hold an atomic's values.
    pub const ATOMIC: [Self; 2] =
        [Self::Vector(2 * Self::GENERAL_VECTORS), Self::Vector(2 * Self::GENERAL_VECTORS + 2)];
    pub const VECTORS: usize = 2 * Self::GENERAL_VECTORS + 4;

    pub const fn plus(self, offset: usize) -> Self {
        match self {
            Self::Vector(number) => Self::Vector(number + offset),
            Self::Scalar(number) => Self::Scalar(number + offset),
        }
    }

    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    pub fn is_exec(self) -> bool {
        self == Self::EXEC || self == Self::EXEC.plus(1)
    }

    /// This register and those after it that `bits` fill.
    pub fn spanning(self, bits: u32) -> impl Iterator<Item = Self> {
        (0..bits.div_ceil(32) as usize).map(move |offset| self.plus(offset))
    }
}

/// Where the bits of an operand are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Register(Register),
    /// Each lane's bit of a mask in scalar registers.
    Mask(Register),
    Constant(u64),
    LaneNumber,
}

/// Some bits of a register, or of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    pub shift: u32,
    pub bits: u32,
}

impl BitField {
    pub const fn low(bits: u32) -> Self {
        Self { shift: 0, bits }
    }

    pub const fn half(high: bool) -> Self {
        Self { shift: if high { 16 } else { 0 }, bits: 16 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SourceOperand {
    pub place: Storage,
    pub field: BitField,
    /// Whether a field that is narrower than the type is extended by its sign.
    pub sign_extends: bool,
    pub ty: DataType,
    pub abs: bool,
    pub neg: bool,
    /// An f16 that a mixed instruction takes as an f32.
    pub widens: bool,
}

impl SourceOperand {
    pub fn plain(place: Storage, ty: DataType) -> Self {
        let field = BitField::low(ty.bits());
        Self { place, field, sign_extends: false, ty, abs: false, neg: false, widens: false }
    }
}

/// What becomes of a register's bits outside the field that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    Zero,
    Kept,
    Sign,
}

#[derive(Clone, Copy, Debug)]
pub struct Destination {
    /// A register or a mask.
    pub place: Storage,
    pub field: BitField,
    pub rest: Rest,
}

impl Destination {
    pub fn whole(register: Register, bits: u32) -> Self {
        Self { place: Storage::Register(register), field: BitField::low(bits), rest: Rest::Zero }
    }

    pub fn mask(register: Register) -> Self {
        Self { place: Storage::Mask(register), field: BitField::low(32), rest: Rest::Zero }
    }
}

/// One value that an arithmetic instruction computes.
#[derive(Clone)]
pub struct AluOperation {
    pub kernel: Kernel,
    pub from: DataType,
    pub to: DataType,
    /// Once for each wave, and not for each active lane.
    pub is_scalar: bool,
    pub is_transcendental: bool,
    pub sources: Vec<SourceOperand>,
    pub destination: Destination,
    /// The output modifier, as a power of two.
    pub scale: i32,
    pub clamps: bool,
    /// Whether SCC is set to whether the result is not zero.
    pub tests_result: bool,
}

impl AluOperation {
    /// On the vector unit, with no modifier.
    pub fn plain(
        kernel: Kernel,
        sources: Vec<SourceOperand>,
        to: DataType,
        destination: Destination,
    ) -> Self {
        let from = sources[0].ty;
        Self {
            kernel,
            from,
            to,
            is_scalar: false,
            is_transcendental: false,
            sources,
            destination,
            scale: 0,
            clamps: false,
            tests_result: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// The parts add up to the address.
    Flat,
    /// The same, but its high word may say that it is in private memory.
    Generic,
    /// They are an offset into the buffer that the descriptor in these registers describes.
    Buffer { descriptor: Register, is_checked: bool },
    /// They are an offset into the lane's private memory.
    Private,
}

/// A load or a store.
#[derive(Clone, Debug)]
pub struct Access {
    pub is_store: bool,
    pub data: Register,
    pub bytes: usize,
    /// For less than a word: the part of the register that is used, and whether a load is signed.
    pub field: BitField,
    pub is_signed: bool,
    pub addressing: Addressing,
    pub address_parts: Vec<Storage>,
    /// A further part that counts elements, and their size. Without one, that is the stride of the buffer.
    pub index: Option<(Storage, Option<u64>)>,
    /// The high words of those that have 64 bits.
    pub high_parts: Vec<Register>,
    /// A buffer instruction's scalar offset, which for private memory counts a whole wave's bytes.
    pub wave_offset: Storage,
}

/// A branch's condition: that these bits are all zero, or that they are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ZeroTest {
    pub register: Register,
    pub bits: u32,
    pub is_zero: bool,
}

#[derive(Clone)]
pub enum Action {
    /// All operations read before any writes. `clobbers` is whatever may be changed by an
    /// instruction, or by a half of a dual one, that is not known.
    Compute {
        operations: Vec<AluOperation>,
        clobbers: Vec<Register>,
    },
    Access(Access),
    /// A load, a computation and a store, and then what gives the old value back.
    Atomic(Box<[Action; 4]>),
    /// From one lane, or from the first active one, to a scalar register.
    ReadLane {
        to: Register,
        from: Register,
        lane: Option<Storage>,
    },
    WriteLane {
        to: Register,
        from: Storage,
        lane: Storage,
    },
    /// A move in which M0 is added to the number of the source, or of the destination.
    MoveIndexed {
        to: Register,
        from: Storage,
        indexes_source: bool,
    },
    SetMode {
        offset: u32,
        size: u32,
        value: Storage,
    },
    GetMode {
        offset: u32,
        size: u32,
        to: Register,
    },
    Branch {
        condition: Option<ZeroTest>,
        target: Pc,
    },
    /// To the address in these registers.
    Return(Register),
    End,
    Trap,
    /// It reads what a load may not have brought yet.
    Unwaited,
    /// Not known, and nothing after it can be.
    Unknown,
}

#[derive(Clone)]
pub struct MachineInstruction {
    pub mnemonic: Box<str>,
    pub action: Action,
}

/// How much of the code is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Everything,
    /// Only the ways in which compilers put a constant in a register and store it. So a result is
    /// known only if the compiler computed it.
    Constants,
}

#[derive(Clone)]
pub struct Executable {
    pub isa: Isa,
    /// What the mode register holds at the start.
    pub mode: ModeRegister,
    pub reach: Reach,
    pub instructions: IndexVec<Pc, MachineInstruction>,
    /// Of its text, without comments and directives.
    pub digest: u64,
    pub(super) text: Box<str>,
}

impl Executable {
    pub fn indexes_registers(&self) -> bool {
        self.instructions
            .iter()
            .any(|instruction| matches!(instruction.action, Action::MoveIndexed { .. }))
    }

    /// Empty if there is no such instruction.
    pub fn mnemonic(&self, at: Pc) -> &str {
        self.instructions.get(at).map_or("", |instruction| &instruction.mnemonic)
    }
}
