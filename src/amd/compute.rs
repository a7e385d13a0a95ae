//! This file runs an arithmetic operation: it fetches the sources, and applies the kernel and the
//! modifiers.

use super::alu::AluState;
use super::float;
use super::instruction::{AluOperation, Pc, SourceOperand};
use super::integer::extend;
use super::registers::RegisterFile;
use crate::float::Format;

/// The sources of one operation, kept so that their memory is used again.
#[derive(Default)]
pub struct Sources([Vec<u64>; 4]);

fn fetch(
    source: &SourceOperand,
    alu: &AluState,
    registers: &mut RegisterFile,
    column: &mut Vec<u64>,
) -> Result<(), Pc> {
    let SourceOperand { place, field, ty, .. } = *source;
    registers.read(place, ty.bits().max(32), alu.is_scalar, column)?;
    let is_whole = field.bits >= 32 && ty.bits() >= 32 && (ty.bits() == 64 || !ty.is_signed());
    if !is_whole {
        for value in column.iter_mut() {
            let part = extend(*value >> field.shift, field.bits, source.sign_extends);
            *value = extend(part, ty.bits(), ty.is_signed());
        }
    }
    if source.abs || source.neg {
        let sign = 1 << (ty.bits() - 1);
        let cleared = sign * u64::from(source.abs);
        let flipped = sign * u64::from(source.neg);
        column.iter_mut().for_each(|value| *value = *value & !cleared ^ flipped);
    }
    if source.widens {
        for value in column {
            *value = match ty.format() {
                Some(Format::Bf16) => *value << 16,
                _ => float::convert_float(alu, Format::F16, Format::F32, *value),
            };
        }
    }
    Ok(())
}

impl Sources {
    /// The first source of the operation that was computed last.
    pub fn first(&self) -> &[u64] {
        &self.0[0]
    }

    /// Puts the operation's value for each active lane, or for each wave, in `out`.
    pub fn compute(
        &mut self,
        operation: &AluOperation,
        alu: &AluState,
        registers: &mut RegisterFile,
        out: &mut Vec<u64>,
    ) -> Result<(), Pc> {
        for (source, column) in operation.sources.iter().zip(&mut self.0) {
            fetch(source, alu, registers, column)?;
        }
        out.resize(registers.count(operation.is_scalar), 0);
        let columns = std::array::from_fn(|at| &self.0[at.min(operation.sources.len() - 1)][..]);
        (operation.kernel)(alu, columns, out);

        let &AluOperation { to, scale, clamps, is_transcendental, .. } = operation;
        if let Some(format) = to.format() {
            if scale != 0 && float::scales_output(alu, format, is_transcendental) {
                let fpu = alu.fpu_of(format);
                out.iter_mut().for_each(|value| *value = float::scale_output(fpu, scale, *value));
            }
            if clamps {
                out.iter_mut().for_each(|value| *value = float::clamp(alu, format, *value));
            }
        } else if clamps {
            out.iter_mut().for_each(|value| *value = to.saturate(*value as i64));
        }
        Ok(())
    }
}
