//! Reads `atomicrmw` and `cmpxchg`. For one work-item each is a load, an operation and a store.

use super::{Parser, Produced, TypedValue};
use crate::error::excerpt;
use crate::float::Scalar;
use crate::ir::{Flags, Op};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::spelling::named;
use crate::lang::llvm::types::Ty;

impl Parser<'_> {
    pub(super) fn read_modify_write(&mut self) -> Parsed<Produced> {
        self.skip_access_details()?;
        let operation = self.cursor.take()?.text;
        let pointer = self.pointer()?;
        let value = self.next_typed()?;
        self.skip_access_details()?;
        let old = self.load_from(pointer, &value.ty, None)?;
        let new = self.modified(operation, &old, &value)?;
        self.store_to(pointer, &new).map(|()| Produced::Value(old))
    }

    fn modified(
        &mut self,
        operation: &str,
        old: &TypedValue,
        value: &TypedValue,
    ) -> Parsed<TypedValue> {
        use Op::*;
        let (kind, _) = old.ty.lanes()?;
        let [zero, one, ones] =
            [0, 1, u64::MAX].map(|bits| move |this: &mut Self| this.scalar_constant(kind, bits));
        let spelt = match operation {
            "xchg" => return Ok(value.clone()),
            "nand" => {
                let (both, ones) = (self.binary(And, old, value)?, ones(self));
                return self.binary(Xor, &both, &ones);
            }
            "uinc_wrap" => {
                let (zero, one) = (zero(self), one(self));
                let (next, wraps) =
                    (self.binary(IntAdd, old, &one)?, self.binary(UnsignedGe, old, value)?);
                return self.lanewise(Select, Flags::empty(), &[&next, &zero, &wraps], kind);
            }
            // Zero wraps to the largest number, which the bound then cuts.
            "udec_wrap" => {
                let one = one(self);
                let next = self.binary(IntSub, old, &one)?;
                return self.binary(Umin, &next, value);
            }
            "max" | "min" => format!("llvm.s{operation}"),
            "fmax" | "fmin" => format!("llvm.{}num", &operation[1..]),
            "umax" | "umin" | "fmaximum" | "fminimum" => {
                format!("llvm.{}", operation.trim_start_matches('f'))
            }
            "add" | "sub" | "and" | "or" | "xor" | "fadd" | "fsub" => operation.into(),
            _ => String::new(),
        };
        let (op, _) =
            named(&spelt).ok_or_else(|| format!("it has `atomicrmw {}`", excerpt(operation)))?;
        self.binary(op, old, value)
    }

    pub(super) fn compare_exchange(&mut self) -> Parsed<Produced> {
        self.skip_access_details()?;
        let pointer = self.pointer()?;
        let (expected, value) = (self.next_typed()?, self.next_typed()?);
        self.skip_access_details()?;
        let old = self.load_from(pointer, &value.ty, None)?;
        let is_equal = self.binary(Op::IntEq, &old, &expected)?;
        let new =
            self.lanewise(Op::Select, Flags::empty(), &[&old, &value, &is_equal], old.integer()?)?;
        self.store_to(pointer, &new)?;
        let ty = Ty::Aggregate(vec![value.ty, Ty::Lanes(Scalar::Bool, 1)]);
        Ok(Produced::Value(TypedValue {
            ty,
            registers: [old.registers, is_equal.registers].concat(),
        }))
    }
}
