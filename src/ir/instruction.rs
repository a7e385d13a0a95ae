//! Defines an instruction: its opcode, its arguments, and what its flags let a compiler assume.

use super::{Alu, Category, Guarantees, Op};
use crate::float::{Format, Scalar, Type};
use crate::softfloat::{Fpu, Policy};
use serde::{Deserialize, Serialize};

index_vec::define_index_type! {
    /// An instruction's place in its function, which also names the value that it defines.
    pub struct ValueId = u32;
}

/// Something for each value of a function.
pub type Values<T> = index_vec::IndexVec<ValueId, T>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Opcode {
    /// The entries of a case from this one on, one for each lane.
    Input(usize),
    Constant(u64),
    /// A variable that holds these bits until something is stored to it.
    Variable(u64),
    Undef,
    Poison,
    /// Overwrites a value that has no argument with this instruction's argument.
    Store(ValueId),
    /// Among the arguments after the first, the one at the place that the first gives.
    Pick,
    /// Overwrites a variable with the first argument: among those after the second, the one at the
    /// place that the second gives.
    StoreAt,
    /// A vector of its arguments' lanes.
    Compose,
    Lane(usize),
    Apply(Op),
    /// Waits for other invocations. It stands only in the function of a [`Workgroup`](super::Workgroup).
    Meet(Meeting),

    // The rest stand only in a function whose formulas were written out for the judge.
    /// Either argument.
    Either,
    /// The first argument, or the second where SPIR-V's wider rule is in force.
    EitherInSpirv,
    /// The first argument, which SPIR-V leaves undefined if the second holds.
    UndefinedInSpirvIf,
    /// The end of an operation's formula, which is the last argument. Before it come the
    /// operation's arguments, if it is a primitive.
    Finish(Op),
}

/// The first argument is what each invocation brings. A second one says from whom it takes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Meeting {
    /// With whether it orders workgroup memory, and whether the buffers.
    Barrier([bool; 2]),
    /// Over the subgroup, with the value that changes nothing.
    Combine(Op, Scan, u64),
    /// Whether it is the first in its subgroup.
    Elect,
    First,
    /// From the lane that this operation makes of its own and the second argument, or else that argument's.
    Shuffle(Option<Op>),
}

/// Whose values an invocation gets combined.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scan {
    All,
    Inclusive,
    Exclusive,
}

/// Each has the name and the meaning that LLVM gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags(u32);

bitflags::bitflags! {
    impl Flags: u32 {
        const NNAN = 1;
        const NINF = 1 << 1;
        const NSZ = 1 << 2;
        const ARCP = 1 << 3;
        const CONTRACT = 1 << 4;
        const AFN = 1 << 5;
        const REASSOC = 1 << 6;
        const FAST = (1 << 7) - 1;
        const NSW = 1 << 7;
        const NUW = 1 << 8;
        const EXACT = 1 << 9;
        const DISJOINT = 1 << 10;
        const NNEG = 1 << 11;
        const SAMESIGN = 1 << 12;
        /// Some of the others come of an attribute of the whole function.
        const INHERITED = 1 << 13;
        /// It is a call of one of OpenCL's functions, whose special values are exact.
        const LIBRARY = 1 << 14;
        const _ = !0;
    }
}

impl Flags {
    /// Those that permit more values, and make none poison.
    pub const RELAXING: Self = Self::FAST.difference(Self::NNAN).difference(Self::NINF);

    /// The result is poison if it is in one of these classes, as `nofpclass` says.
    pub fn excluding(classes: u16) -> Self {
        Self(u32::from(classes) << 16)
    }

    pub fn excluded_classes(self) -> u16 {
        (self.0 >> 16) as u16
    }
}

/// How a worker is sent a type. Its name would not do, since one such as `i24` is never parsed.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Type")]
struct TypeFields {
    scalar: Scalar,
    lanes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instruction {
    #[serde(with = "TypeFields")]
    pub ty: Type,
    pub opcode: Opcode,
    pub args: Vec<ValueId>,
    /// The lane type of the first argument, or of the result if there is none.
    pub from: Scalar,
    #[serde(default, skip_serializing_if = "Flags::is_empty")]
    pub flags: Flags,
    /// What its own module declares of it, in SPIR-V.
    #[serde(default, skip_serializing_if = "Guarantees::is_empty")]
    pub guarantees: Guarantees,
    /// The error that the source permits, in ULP, if it states one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_error: Option<f32>,
    /// In the user's text, or 0 if that is not known.
    #[serde(skip)]
    pub line: u32,
    /// Once it is scalarised, the source's operation that it is a part of.
    #[serde(skip)]
    pub origin: Op,
}

impl Instruction {
    pub fn op(&self) -> Option<Op> {
        if let Opcode::Apply(op) = self.opcode { Some(op) } else { None }
    }

    /// The lane type of its result.
    pub fn to(&self) -> Scalar {
        self.ty.scalar
    }

    /// For [`Opcode::Pick`] and [`Opcode::StoreAt`]: the index, and the values that it chooses among.
    pub fn indexed(&self) -> Option<(ValueId, &[ValueId])> {
        match (self.opcode, &self.args[..]) {
            (Opcode::Pick, [index, values @ ..]) | (Opcode::StoreAt, [_, index, values @ ..]) => {
                Some((*index, values))
            }
            _ => None,
        }
    }

    pub fn has_float(&self) -> bool {
        self.from.format().or(self.to().format()).is_some()
    }

    /// The float type whose rules apply: the operand's, or else the result's.
    pub fn format(&self) -> Format {
        self.from.format().or(self.to().format()).unwrap_or(Format::F32)
    }

    /// The lane type of an argument.
    pub fn argument(&self, at: usize) -> Scalar {
        match self.op().map(|op| op.row().category) {
            Some(Category::Scaling | Category::IntegerPower) if at > 0 => Scalar::I32,
            Some(Category::ClassTest | Category::Shift) if at > 0 => Scalar::U32,
            Some(Category::Choice | Category::Branch) if at == 2 => Scalar::Bool,
            _ => self.from,
        }
    }

    /// Whether it is a conversion that the source has, and no part of a builtin's formula.
    pub fn is_conversion(&self) -> bool {
        self.op() == Some(self.origin) && self.origin.row().category == Category::Conversion
    }

    pub fn alu(&self, policy: Policy) -> Alu {
        Alu { fpu: Fpu { format: self.format(), policy }, from: self.from, to: self.to() }
    }

    /// The bits of its first three arguments. Those that it lacks are zero.
    #[inline]
    pub fn gather(&self, values: impl Fn(ValueId) -> u64) -> [u64; 3] {
        std::array::from_fn(|at| self.args.get(at).map_or(0, |&arg| values(arg)))
    }

    /// A scalar instruction's bits, given those of the values before it.
    #[inline]
    pub fn value(&self, alu: &Alu, case: &[u64], values: impl Fn(ValueId) -> u64) -> u64 {
        let mut args = self.gather(values);
        match self.opcode {
            Opcode::Input(input) => case[input],
            Opcode::Constant(bits) | Opcode::Variable(bits) => bits,
            Opcode::Apply(op) => op.apply(alu, args),
            Opcode::Finish(op) if self.args.len() > 1 => {
                args[self.args.len() - 1..].fill(0);
                op.apply(alu, args)
            }
            _ => args[0],
        }
    }
}
