//! Reads the functions of GLSL.std.450.

use super::Lowerer;
use crate::float::Scalar;
use crate::ir::{Op, ValueId};
use crate::lang::spirv::module::Operands;
use crate::lang::spirv::refusal::{Taken, invalid, require};
use crate::lang::spirv::spelling::glsl_operation;
use rspirv::dr::Instruction;
use rspirv::spirv::GlslStd450Op as Glsl;

impl Lowerer<'_> {
    /// `modf` or `frexp`, whose second result follows the first or is stored through a pointer.
    fn in_two_parts(
        &mut self,
        made: &Instruction,
        to: Scalar,
        ops: [Op; 2],
    ) -> Taken<Vec<ValueId>> {
        let args = [self.data(made.id(2)?)?];
        let first = self.operation(ops[0], to, &args)?;
        let second =
            self.operation(ops[1], if ops[1] == Op::FrexpExp { Scalar::I32 } else { to }, &args)?;
        match made.id(3) {
            Ok(pointer) => self.store(&self.pointer(pointer)?, second).map(|()| first),
            Err(_) => Ok([first, second].concat()),
        }
    }

    fn clamped(
        &mut self,
        [larger, smaller, is_ordered]: [Op; 3],
        to: Scalar,
        args: &[ValueId],
    ) -> Taken<ValueId> {
        let &[value, low, high] = args else { return invalid("a clamp has three operands") };
        let is_defined = self.step(is_ordered, Scalar::Bool, &[low, high])?;
        self.alike(Op::Assume, &[is_defined]);
        let raised = self.step(larger, to, &[value, low])?;
        self.step(smaller, to, &[raised, high])
    }

    pub(super) fn glsl(&mut self, made: &Instruction) -> Taken<Vec<ValueId>> {
        let function = Glsl::from_u32(made.number(1)? as u32);
        let (Some(function), Some(&to)) = (function, self.types.scalars(made.ty()?)?.first())
        else {
            return invalid("GLSL.std.450 has no such function");
        };
        let args = || self.all_data(made, 1);
        match function {
            _ if let Some(op) = glsl_operation(function) => self.operation(op, to, &args()?),
            Glsl::Modf | Glsl::ModfStruct => {
                self.in_two_parts(made, to, [Op::ModfFract, Op::ModfWhole])
            }
            Glsl::Frexp | Glsl::FrexpStruct => {
                self.in_two_parts(made, to, [Op::FrexpFract, Op::FrexpExp])
            }
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => {
                self.bitcast(&self.data(made.id(2)?)?, to)
            }
            Glsl::SClamp => self.each_lane(&args()?, |this, lane| {
                this.clamped([Op::IntMax, Op::IntMin, Op::IntLe], to, lane)
            }),
            Glsl::UClamp => self.each_lane(&args()?, |this, lane| {
                this.clamped([Op::Umax, Op::Umin, Op::UnsignedLe], to, lane)
            }),
            Glsl::FindUMsb => self.each_lane(&args()?, |this, lane| {
                require(this.kind(lane[0]) == Scalar::I32, "FindUMsb takes 32 bits")?;
                let unsigned = this.unsigned(lane[0]);
                let place = this.alike(Op::FirstLeadingBit, &[unsigned]);
                Ok(this.reinterpreted(place, to))
            }),
            _ => Err(format!("it calls GLSL.std.450's {function:?}")),
        }
    }
}
