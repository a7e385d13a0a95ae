//! Reads naga's types and literals in terms of our scalars and vectors.

use crate::float::{Format, Scalar, Type};
use crate::ir::Param;
use naga::common::wgsl::TryToWgsl;
use naga::{ArraySize, Handle, TypeInner};

pub const UNKNOWN_SCALAR: &str = "a probe's numbers are f16, f32, f64, i32, u32, u64 and bool";
pub const MOST_ELEMENTS: usize = 4096;

/// A type, or a matrix's column, for which naga's module may have none.
#[derive(Clone, Copy)]
pub enum Shape {
    Of(Handle<naga::Type>),
    Column(naga::Scalar, usize),
}

pub enum Composition {
    Leaf(Type),
    /// A structure, an array or a matrix of so many parts.
    Parts(usize),
}

pub fn scalar_of(scalar: naga::Scalar) -> Result<Scalar, &'static str> {
    let named = scalar.try_to_wgsl().and_then(|name| name.parse::<Scalar>().ok());
    named.filter(|named| named.is_in_wgsl()).ok_or(UNKNOWN_SCALAR)
}

impl Shape {
    /// Fails with what cannot be had.
    pub fn composition(self, module: &naga::Module) -> Result<Composition, &'static str> {
        let leaf = |scalar, lanes| Ok(Composition::Leaf(Type::new(scalar_of(scalar)?, lanes)));
        let ty = match self {
            Self::Column(scalar, rows) => return leaf(scalar, rows),
            Self::Of(ty) => ty,
        };
        match module.types[ty].inner {
            TypeInner::Scalar(scalar) => leaf(scalar, 1),
            TypeInner::Vector { size, scalar } => leaf(scalar, size as usize),
            TypeInner::Matrix { columns, .. } => Ok(Composition::Parts(columns as usize)),
            TypeInner::Struct { ref members, .. } => Ok(Composition::Parts(members.len())),
            TypeInner::Array { size: ArraySize::Constant(size), .. } => {
                Ok(Composition::Parts(size.get() as usize))
            }
            TypeInner::Array { .. } => Err(
                "a buffer of unknown length cannot be an operand; pass the elements that are needed",
            ),
            TypeInner::Atomic(_) => {
                Err("an atomic depends on other invocations, so it has no reference")
            }
            _ => Err(
                "a texture or a sampler cannot be an operand; pass the value that is read from it",
            ),
        }
    }

    /// One of its parts, with the expression that selects it from `name`.
    pub fn part(self, module: &naga::Module, name: &str, at: usize) -> (String, Self) {
        let Self::Of(ty) = self else { return (name.into(), self) };
        match module.types[ty].inner {
            TypeInner::Matrix { rows, scalar, .. } => {
                (format!("{name}[{at}]"), Self::Column(scalar, rows as usize))
            }
            TypeInner::Array { base, .. } => (format!("{name}[{at}]"), Self::Of(base)),
            TypeInner::Struct { ref members, .. } => {
                let member = members[at].name.as_deref().unwrap_or_default();
                (format!("{name}.{member}"), Self::Of(members[at].ty))
            }
            _ => (name.into(), self),
        }
    }

    /// Each scalar or vector in it, named from `name`, up to a limit.
    pub fn leaves(
        self,
        module: &naga::Module,
        name: &str,
        all: &mut Vec<Param>,
    ) -> Result<(), &'static str> {
        match self.composition(module)? {
            _ if all.len() > MOST_ELEMENTS => {
                return Err("this is over the limit of 4096 scalars and vectors");
            }
            Composition::Leaf(ty) => all.push(Param { name: name.into(), ty }),
            Composition::Parts(count) => {
                for at in 0..count {
                    let (name, part) = self.part(module, name, at);
                    part.leaves(module, &name, all)?;
                }
            }
        }
        Ok(())
    }
}

/// The type and bits of a literal of one of the types that probes have.
pub fn literal_bits(literal: naga::Literal) -> Option<(Scalar, u64)> {
    Some(match literal {
        naga::Literal::F16(value) => (Scalar::F16, value.to_bits().into()),
        naga::Literal::F32(value) => (Scalar::F32, value.to_bits().into()),
        naga::Literal::F64(value) => (Scalar::F64, value.to_bits()),
        naga::Literal::I32(value) => (Scalar::I32, (value as u32).into()),
        naga::Literal::U32(value) => (Scalar::U32, value.into()),
        naga::Literal::U64(value) => (Scalar::U64, value),
        naga::Literal::Bool(value) => (Scalar::Bool, value.into()),
        _ => return None,
    })
}

/// Whether a float is an integer that no other integer rounds to. An f64 is the widest there is.
pub fn is_exact(format: Format, bits: u64) -> bool {
    let value = format.to_f64(bits);
    let is_small = value.abs() < 2f64.powi(format.fraction_bits() as i32 + 1);
    value.fract() == 0.0 && (is_small || format == Format::F64)
}
