//! Reads barriers and subgroup operations.

use super::{Lowerer, lacking};
use crate::float::Scalar;
use crate::ir::{Meeting, Op, Opcode, Scan, ValueId};
use crate::lang::spirv::module::Operands;
use crate::lang::spirv::refusal::Taken;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GroupOperation, MemorySemantics, Op as Core, Scope};

/// The operation by which an instruction combines values, and the value that it leaves alone.
fn combination(op: Core, scalar: Scalar) -> Option<(Op, u64)> {
    let float = |value: f64| scalar.format().map(|format| format.nearest(value));
    Some(match op {
        Core::GroupNonUniformFAdd => (Op::Add, 0),
        Core::GroupNonUniformFMul => (Op::Mul, float(1.0)?),
        Core::GroupNonUniformFMin => (Op::Min, float(f64::INFINITY)?),
        Core::GroupNonUniformFMax => (Op::Max, float(f64::NEG_INFINITY)?),
        Core::GroupNonUniformIAdd => (Op::IntAdd, 0),
        Core::GroupNonUniformIMul => (Op::IntMul, 1),
        Core::GroupNonUniformSMin => (Op::IntMin, scalar.mask() >> 1),
        Core::GroupNonUniformSMax => (Op::IntMax, scalar.mask() ^ scalar.mask() >> 1),
        Core::GroupNonUniformUMin => (Op::Umin, scalar.mask()),
        Core::GroupNonUniformUMax => (Op::Umax, 0),
        Core::GroupNonUniformBitwiseAnd
        | Core::GroupNonUniformLogicalAnd
        | Core::GroupNonUniformAll => (Op::And, scalar.mask()),
        Core::GroupNonUniformBitwiseOr
        | Core::GroupNonUniformLogicalOr
        | Core::GroupNonUniformAny => (Op::Or, 0),
        Core::GroupNonUniformBitwiseXor | Core::GroupNonUniformLogicalXor => (Op::Xor, 0),
        _ => return None,
    })
}

impl Lowerer<'_> {
    fn meet(&mut self, meeting: Meeting, args: &[ValueId]) -> ValueId {
        self.push(self.kind(args[0]).into(), Opcode::Meet(meeting), args)
    }

    pub(super) fn barrier(&mut self, made: &Instruction) -> Taken<()> {
        if self.types.integer(made.id(0)?) != Some(Scope::Workgroup as u64) {
            return Err("it has a barrier of a subgroup".into());
        }
        let nothing = self.constant(Scalar::Bool, 0);
        // GLSL orders a memory by a barrier of its own, beside the one at which invocations wait.
        let apart = self
            .bodies
            .values()
            .copied()
            .flatten()
            .filter(|other| other.op() == Core::MemoryBarrier);
        let semantics = apart
            .chain([made])
            .filter_map(|barrier| self.types.integer(barrier.ids().last()?))
            .fold(0, |all, bits| all | bits as u32);
        let orders = [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::UNIFORM_MEMORY]
            .map(|memory| semantics & memory.bits() != 0);
        self.meet(Meeting::Barrier(orders), &[nothing]);
        Ok(())
    }

    pub(super) fn subgroup_operation(&mut self, made: &Instruction) -> Taken<Vec<ValueId>> {
        let values = match made.ids().nth(1) {
            Some(value) => self.data(value)?,
            None => vec![self.constant(Scalar::Bool, 0)],
        };
        let scan = match made.operands.get(1) {
            Some(Operand::GroupOperation(GroupOperation::InclusiveScan)) => Scan::Inclusive,
            Some(Operand::GroupOperation(GroupOperation::ExclusiveScan)) => Scan::Exclusive,
            Some(Operand::GroupOperation(other)) if *other != GroupOperation::Reduce => {
                return Err("it reduces over clusters".into());
            }
            _ => Scan::All,
        };
        let meeting = match made.op() {
            Core::GroupNonUniformElect => Meeting::Elect,
            Core::GroupNonUniformBroadcastFirst => Meeting::First,
            Core::GroupNonUniformBroadcast | Core::GroupNonUniformShuffle => Meeting::Shuffle(None),
            Core::GroupNonUniformShuffleXor => Meeting::Shuffle(Some(Op::Xor)),
            Core::GroupNonUniformShuffleUp => Meeting::Shuffle(Some(Op::IntSub)),
            Core::GroupNonUniformShuffleDown => Meeting::Shuffle(Some(Op::IntAdd)),
            op if let Some((op, neutral)) = combination(op, self.kind(values[0])) => {
                Meeting::Combine(op, scan, neutral)
            }
            _ => return lacking(made),
        };
        let from = matches!(meeting, Meeting::Shuffle(_))
            .then(|| self.integer(made.id(2)?))
            .transpose()?;
        Ok(values
            .into_iter()
            .map(|value| self.meet(meeting, &Vec::from_iter([value].into_iter().chain(from))))
            .collect())
    }
}
