//! Instructions as the machine runs them, with everything about their text settled.

use super::chips::Generation;
use super::unit::{Kernel, Ty};

/// What decoding and running need to know of a chip and a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa {
    pub generation: Generation,
    /// Lanes in a wave: 32 or 64.
    pub wave: usize,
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
    pub const VECTORS: usize = 256;

    pub fn plus(self, offset: usize) -> Self {
        match self {
            Self::Vector(number) => Self::Vector(number + offset),
            Self::Scalar(number) => Self::Scalar(number + offset),
        }
    }

    /// This register and those after it that `bits` fill.
    pub fn spanning(self, bits: u32) -> impl Iterator<Item = Self> {
        (0..bits.div_ceil(32) as usize).map(move |offset| self.plus(offset))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    /// Each lane's own bit of a mask in scalar registers.
    Mask(Register),
    Constant(u64),
    LaneNumber,
}

/// Some bits of a register, or of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub shift: u32,
    pub bits: u32,
}

impl Field {
    pub const fn low(bits: u32) -> Self {
        Self { shift: 0, bits }
    }

    pub const fn half(high: bool) -> Self {
        Self { shift: if high { 16 } else { 0 }, bits: 16 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub place: Place,
    pub field: Field,
    /// Whether a field that is narrower than the type is extended by its sign.
    pub sign_extends: bool,
    pub ty: Ty,
    pub abs: bool,
    pub neg: bool,
    /// An f16 that a mixed instruction takes as an f32.
    pub widens: bool,
}

impl Source {
    pub fn plain(place: Place, ty: Ty) -> Self {
        let field = Field::low(ty.bits());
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
    pub place: Place,
    pub field: Field,
    pub rest: Rest,
}

impl Destination {
    pub fn whole(register: Register, bits: u32) -> Self {
        Self { place: Place::Register(register), field: Field::low(bits), rest: Rest::Zero }
    }

    pub fn mask(register: Register) -> Self {
        Self { place: Place::Mask(register), field: Field::low(32), rest: Rest::Zero }
    }
}

/// One value that an arithmetic instruction computes.
#[derive(Clone)]
pub struct Operation {
    pub kernel: Kernel,
    pub from: Ty,
    pub to: Ty,
    /// Once for each wave, and not for each active lane.
    pub is_scalar: bool,
    pub is_transcendental: bool,
    pub sources: Vec<Source>,
    pub destination: Destination,
    /// The output modifier, as a power of two.
    pub scale: i32,
    pub clamps: bool,
    /// Whether SCC is set to whether the result is not zero.
    pub tests_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// The parts add up to the address.
    Flat,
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
    pub field: Field,
    pub is_signed: bool,
    pub addressing: Addressing,
    pub address_parts: Vec<Place>,
    /// The high words of those that have 64 bits.
    pub high_parts: Vec<Register>,
    /// A buffer instruction's scalar offset, which for private memory counts a whole wave's bytes.
    pub wave_offset: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Always,
    /// Whether these bits are all zero, or are not.
    Zero {
        register: Register,
        bits: u32,
        is: bool,
    },
}

#[derive(Clone)]
pub enum Action {
    /// All operations read before any writes. `spoilt` is whatever may be changed by an
    /// instruction, or by a half of a dual one, that is not known.
    Compute {
        operations: Vec<Operation>,
        spoilt: Vec<Register>,
    },
    Access(Access),
    /// From one lane, or from the first active one, to a scalar register.
    ReadLane {
        to: Register,
        from: Register,
        lane: Option<Place>,
    },
    WriteLane {
        to: Register,
        from: Place,
        lane: Place,
    },
    SetMode {
        offset: u32,
        size: u32,
        value: Place,
    },
    GetMode {
        offset: u32,
        size: u32,
        to: Register,
    },
    Branch {
        condition: Condition,
        target: usize,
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
pub struct Instruction {
    pub mnemonic: Box<str>,
    pub action: Action,
}

#[derive(Clone)]
pub struct Program {
    pub isa: Isa,
    pub instructions: Vec<Instruction>,
    /// Of its text, without comments and directives.
    pub digest: u64,
}
