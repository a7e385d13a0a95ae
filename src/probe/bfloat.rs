//! Makes a bfloat probe of a WGSL function that means the same at every width.
//!
//! WGSL has no such type. So the function is read at f64, which rounds its literals least, and each
//! f64 becomes a bfloat. Reading it at f32 as well shows whether it depends on its format.

use super::{Probe, Source};
use crate::error::{Result, bad_input};
use crate::float::{Format, Scalar, Type};
use crate::ir::{Op, Opcode};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The values of a probe's constants, as far as an f32 tells them apart.
fn constants(probe: &Probe) -> BTreeSet<u64> {
    let value = |leaf: &crate::ir::Instruction| match (leaf.opcode, leaf.to().format()) {
        (Opcode::Constant(bits), Some(format)) => Some(Format::F32.nearest(format.to_f64(bits))),
        (Opcode::Constant(bits), None) => Some(bits),
        _ => None,
    };
    probe.body.instructions.iter().filter_map(value).collect()
}

fn narrow(scalar: &mut Scalar) {
    if *scalar == Scalar::F64 {
        *scalar = Scalar::Bf16;
    }
}

impl Probe {
    /// The probe that `read` gives with `T` standing for `ty`, which may be a bfloat or a vector of them.
    pub(super) fn at_type(ty: Type, read: impl Fn(Type) -> Result<Self>) -> Result<Self> {
        if ty.scalar != Scalar::Bf16 {
            return read(ty);
        }
        let single = read(Type::new(Scalar::F32, ty.lanes))?;
        let mut probe = read(Type::new(Scalar::F64, ty.lanes))?;
        let has_bits = probe.body.applied().any(|(op, step)| op == Op::Bitcast && step.has_float());
        if has_bits
            || single.has_open_loop()
            || single.is_abstract()
            || single.needs_subgroups()
            || single.scalars().contains(&Scalar::F64)
            || single.ops().any(|op| op.is_amdgcn() || op == Op::LibraryLdexp)
            || constants(&single) != constants(&probe)
        {
            return Err(bad_input!(
                "`{}` has no type {ty}, since it depends on its format or on WGSL; write it in LLVM IR, with `bfloat`",
                single.name
            ));
        }
        for instruction in &mut Arc::make_mut(&mut probe.body).instructions {
            instruction.opcode = match (instruction.opcode, instruction.to()) {
                (Opcode::Constant(bits), Scalar::F64) => {
                    Opcode::Constant(Format::Bf16.nearest(f64::from_bits(bits)))
                }
                (Opcode::Apply(Op::ToF64), _) => Opcode::Apply(Op::ToBf16),
                (other, _) => other,
            };
            narrow(&mut instruction.from);
            narrow(&mut instruction.ty.scalar);
        }
        probe.params.iter_mut().for_each(|param| narrow(&mut param.ty.scalar));
        Ok(Self { ty, source: Source::Instructions, ..probe })
    }
}
