//! Reads the core instructions that compute.

use super::{Lowerer, lacking};
use crate::float::{Scalar, Type};
use crate::ir::{Op, Opcode, Reference, ValueId};
use crate::lang::spirv::module::Operands;
use crate::lang::spirv::refusal::{Taken, invalid, require};
use crate::lang::spirv::spelling::operation;
use itertools::{Itertools, iproduct};
use rspirv::dr::Instruction;
use rspirv::spirv::Op as Core;

const WRONG_TYPES: &str = "an instruction has operands of the wrong types";

/// How many operands an operation that mixes lanes has, and how many lanes the first must have if that is fixed.
fn shape(op: Op) -> (usize, Option<usize>) {
    use Op::*;
    match op {
        Cross => (2, Some(3)),
        Dot | Distance | Reflect => (2, None),
        FaceForward | Refract => (3, None),
        Pack4x8snorm | Pack4x8unorm => (1, Some(4)),
        Pack2x16snorm | Pack2x16unorm | Pack2x16float => (1, Some(2)),
        _ => (1, None),
    }
}

impl Lowerer<'_> {
    /// An integer at another width.
    pub(super) fn resized(&mut self, value: ValueId, extension: Op, to: Scalar) -> ValueId {
        match self.kind(value).width().cmp(&to.width()) {
            std::cmp::Ordering::Less => self.apply(extension, to, &[value]),
            std::cmp::Ordering::Equal => self.reinterpreted(value, to),
            std::cmp::Ordering::Greater => self.apply(Op::IntTrunc, to, &[value]),
        }
    }

    pub(super) fn reinterpreted(&mut self, value: ValueId, to: Scalar) -> ValueId {
        if self.kind(value) == to { value } else { self.apply(Op::Reinterpret, to, &[value]) }
    }

    /// The same integer as a type that operations take to be unsigned.
    pub(super) fn unsigned(&mut self, value: ValueId) -> ValueId {
        self.reinterpreted(
            value,
            if self.kind(value).width() > 32 { Scalar::U64 } else { Scalar::U32 },
        )
    }

    /// One lane of an operation, once its operands are seen to have the types that it needs.
    pub(super) fn step(&mut self, op: Op, to: Scalar, args: &[ValueId]) -> Taken<ValueId> {
        let mut args = args.to_vec();
        let from = self.kind(args[0]);
        if let (Op::LlvmShl | Op::Lshr | Op::Ashr | Op::Ldexp, [_, count]) = (op, &mut args[..]) {
            require(self.kind(*count).format().is_none(), WRONG_TYPES)?;
            let wanted = if op == Op::Ldexp { Scalar::I32 } else { from };
            if op != Op::Ldexp && self.kind(*count).width() > wanted.width() {
                let most = self.constant(self.kind(*count), 64);
                *count = self.alike(Op::Umin, &[*count, most]);
            }
            *count = self.resized(*count, Op::Sext, wanted);
        }
        let id = self.apply(op, to, &args);
        let fits = |at: usize| self.kind(args[at]) == self.out.function[id].argument(at);
        let is_float = from.format().is_some();
        require(
            args.len() <= 3 && (0..args.len()).all(fits) && op.is_integer() != is_float,
            WRONG_TYPES,
        )
        .map(|()| id)
    }

    /// A scalar beside a vector stands in every lane.
    pub(super) fn each_lane(
        &mut self,
        args: &[Vec<ValueId>],
        mut lane: impl FnMut(&mut Self, &[ValueId]) -> Taken<ValueId>,
    ) -> Taken<Vec<ValueId>> {
        let count = args.iter().map(Vec::len).max().unwrap_or(0);
        (0..count)
            .map(|at| lane(self, &args.iter().map(|arg| arg[at % arg.len()]).collect_vec()))
            .collect()
    }

    fn mixing(&mut self, op: Op, args: &[Vec<ValueId>]) -> Taken<Vec<ValueId>> {
        let (count, lanes) = shape(op);
        require(
            args.len() == count
                && args[0].len() <= 4
                && lanes.is_none_or(|lanes| lanes == args[0].len()),
            WRONG_TYPES,
        )?;
        let vectors = &args[..count - usize::from(op == Op::Refract)];
        let scalar = self.kind(args[0][0]);
        let is_float = !op.is_integer() && !op.to_string().starts_with("unpack");
        let is_alike = args.iter().flatten().all(|&lane| self.kind(lane) == scalar);
        require(
            is_alike
                && vectors.iter().map(Vec::len).all_equal()
                && scalar.format().is_some() == is_float,
            WRONG_TYPES,
        )?;
        let types = args.iter().map(|arg| Type::new(scalar, arg.len())).collect_vec();
        let composed = args.iter().map(|arg| self.out.function.compose(arg)).collect_vec();
        let ty = op.result(&types);
        let whole = self.push(ty, Opcode::Apply(op), &composed);
        Ok(match ty.lanes {
            1 if ty.scalar == Scalar::U32 => vec![self.reinterpreted(whole, Scalar::I32)],
            1 => vec![whole],
            lanes => (0..lanes)
                .map(|lane| self.push(ty.scalar.into(), Opcode::Lane(lane), &[whole]))
                .collect(),
        })
    }

    pub(super) fn operation(
        &mut self,
        op: Op,
        to: Scalar,
        args: &[Vec<ValueId>],
    ) -> Taken<Vec<ValueId>> {
        match op.row().reference {
            Reference::Whole => self.mixing(op, args),
            _ => self.each_lane(args, |this, lane| this.step(op, to, lane)),
        }
    }

    /// The same bits as other scalars, the first lowest.
    pub(super) fn bitcast(&mut self, lanes: &[ValueId], to: Scalar) -> Taken<Vec<ValueId>> {
        let from = self.kind(lanes[0]);
        require(
            lanes.iter().all(|&lane| self.kind(lane) == from)
                && ![from, to].contains(&Scalar::Bool),
            WRONG_TYPES,
        )?;
        if from.width() == to.width() {
            return Ok(lanes.iter().map(|&lane| self.reinterpreted(lane, to)).collect());
        }
        let [source, target] = [from, to].map(|scalar| Scalar::with_bits(scalar.width()));
        let bits = lanes.iter().map(|&lane| self.reinterpreted(lane, source)).collect_vec();
        let mut regrouped = vec![];
        if from.width() > to.width() {
            for (whole, shift) in iproduct!(bits, (0..from.width()).step_by(to.width() as usize)) {
                let shift = self.constant(source, shift.into());
                let lowered = self.alike(Op::Lshr, &[whole, shift]);
                regrouped.push(self.resized(lowered, Op::Zext, target));
            }
        } else {
            for parts in bits.chunks((to.width() / from.width()) as usize) {
                let mut whole = self.resized(parts[0], Op::Zext, target);
                for (&part, at) in parts[1..].iter().zip(1..) {
                    let args = [
                        self.resized(part, Op::Zext, target),
                        self.constant(target, at * u64::from(from.width())),
                    ];
                    let raised = self.alike(Op::LlvmShl, &args);
                    whole = self.alike(Op::Or, &[whole, raised]);
                }
                regrouped.push(whole);
            }
        }
        Ok(regrouped.into_iter().map(|lane| self.reinterpreted(lane, to)).collect())
    }

    fn products(
        &mut self,
        rows: Vec<Vec<ValueId>>,
        columns: Vec<Vec<ValueId>>,
    ) -> Taken<Vec<ValueId>> {
        iproduct!(columns, rows)
            .map(|(column, row)| self.mixing(Op::Dot, &[row, column]))
            .flatten_ok()
            .collect()
    }

    /// One lane of an instruction on integers that is no single operation.
    fn of_integers(&mut self, op: Core, to: Scalar, args: &[ValueId]) -> Taken<ValueId> {
        require(args.iter().all(|&arg| self.kind(arg).is_signed()), WRONG_TYPES)?;
        Ok(match (op, args) {
            (Core::SConvert, &[a]) => self.resized(a, Op::Sext, to),
            (Core::UConvert, &[a]) => self.resized(a, Op::Zext, to),
            (Core::ConvertSToF, _) if to.format().is_some() => {
                self.apply(Op::conversion_to(to), to, &args[..1])
            }
            (Core::ConvertUToF, &[a]) if to.format().is_some() => {
                let unsigned = self.unsigned(a);
                self.apply(Op::conversion_to(to), to, &[unsigned])
            }
            // Vulkan leaves these undefined for a negative operand, and they differ in nothing else.
            (Core::SRem | Core::SMod, &[a, b]) => {
                [a, b].into_iter().for_each(|arg| self.assume(Op::IntGe, arg, 0));
                self.step(Op::Srem, to, args)?
            }
            (
                Core::BitFieldSExtract | Core::BitFieldUExtract,
                &[ref values @ .., offset, count],
            )
            | (Core::BitFieldInsert, &[ref values @ .., offset, count])
                if values.len() == 1 + usize::from(op == Core::BitFieldInsert)
                    && values.iter().all(|&value| self.kind(value) == Scalar::I32) =>
            {
                let field =
                    [offset, count].map(|number| self.resized(number, Op::Zext, Scalar::I32));
                let end = self.alike(Op::IntAdd, &field);
                field
                    .into_iter()
                    .chain([end])
                    .for_each(|number| self.assume(Op::UnsignedLe, number, 32));
                let base = if op == Core::BitFieldUExtract {
                    vec![self.unsigned(values[0])]
                } else {
                    values.into()
                };
                let args = [base, field.map(|number| self.unsigned(number)).into()].concat();
                let value = self.alike(
                    if op == Core::BitFieldInsert { Op::InsertBits } else { Op::ExtractBits },
                    &args,
                );
                self.reinterpreted(value, to)
            }
            _ => return invalid(WRONG_TYPES),
        })
    }

    /// The low halves of a sum, a difference or a product, and then the high ones.
    fn extended(&mut self, op: Core, to: Scalar, args: &[Vec<ValueId>]) -> Taken<Vec<ValueId>> {
        if to.width() == 64 {
            return Err(format!("it has Op{op:?} of 64 bits"));
        }
        let (wide_op, extension) = match op {
            Core::IAddCarry => (Op::IntAdd, Op::Zext),
            Core::ISubBorrow => (Op::IntSub, Op::Zext),
            Core::UMulExtended => (Op::IntMul, Op::Zext),
            _ => (Op::IntMul, Op::Sext),
        };
        let wide = self.each_lane(args, |this, lane| {
            require(
                lane.len() == 2 && lane.iter().all(|&arg| this.kind(arg).is_signed()),
                WRONG_TYPES,
            )?;
            let args = [lane[0], lane[1]].map(|arg| this.resized(arg, extension, Scalar::I64));
            Ok(this.alike(wide_op, &args))
        })?;
        let high = if op == Core::ISubBorrow { 63 } else { to.width().into() };
        let half = |(shift, value): (u64, ValueId)| {
            let shift = self.constant(Scalar::I64, shift);
            let lowered = self.alike(Op::Lshr, &[value, shift]);
            self.resized(lowered, Op::Zext, to)
        };
        Ok(iproduct!([0, high], wide).map(half).collect())
    }

    pub(super) fn arithmetic(&mut self, made: &Instruction) -> Taken<Vec<ValueId>> {
        use Core::*;
        let Some(&to) = self.types.scalars(made.ty()?)?.first() else { return lacking(made) };
        let args = || self.all_data(made, 0);
        match made.op() {
            op if let Some(op) = operation(op) => self.operation(op, to, &args()?),
            Bitcast => self.bitcast(&self.data(made.id(0)?)?, to),
            FConvert if to.format().is_some() => {
                self.operation(Op::conversion_to(to), to, &[self.data(made.id(0)?)?])
            }
            VectorTimesMatrix => {
                self.products(self.columns(made.id(0)?)?, self.columns(made.id(1)?)?)
            }
            MatrixTimesVector | MatrixTimesMatrix => {
                self.products(self.rows(made.id(0)?)?, self.columns(made.id(1)?)?)
            }
            op @ (IAddCarry | ISubBorrow | UMulExtended | SMulExtended) => {
                self.extended(op, to, &args()?)
            }
            op @ (SConvert | UConvert | ConvertSToF | ConvertUToF | SRem | SMod
            | BitFieldSExtract | BitFieldUExtract | BitFieldInsert) => {
                self.each_lane(&args()?, |this, lane| this.of_integers(op, to, lane))
            }
            _ => lacking(made),
        }
    }
}
