//! Repairs naga's `frexp`. Its exponent has the float's width, and SPIR-V wants an i32.

use super::{Batch, Shader, Stores};
use crate::ir::Category;
use crate::probe::Probe;
use crate::vocabulary::{Mode, Variant};
use naga::{Handle, Module, PredeclaredType, Scalar, Type, TypeInner};
use std::sync::Arc;

/// The result types of `frexp` whose exponent is no i32.
fn invalid_results(module: &Module) -> Vec<Handle<Type>> {
    let is_invalid = |(kind, &result): (&PredeclaredType, &Handle<Type>)| {
        let TypeInner::Struct { members, .. } = &module.types[result].inner else { return None };
        let is_frexp = matches!(kind, PredeclaredType::FrexpResult { .. });
        (is_frexp && module.types[members[1].ty].inner.scalar() != Some(Scalar::I32))
            .then_some(result)
    };
    module.special_types.predeclared_types.iter().filter_map(is_invalid).collect()
}

/// Makes each exponent an i32, so that the driver gets a valid module and is still tested.
pub fn mend(module: &mut Module) {
    for result in invalid_results(module) {
        let mut whole = module.types[result].clone();
        let TypeInner::Struct { members, span } = &mut whole.inner else { continue };
        let exponent = members[1].ty;
        let inner = match module.types[exponent].inner {
            TypeInner::Vector { size, .. } => TypeInner::Vector { size, scalar: Scalar::I32 },
            _ => TypeInner::Scalar(Scalar::I32),
        };
        // Room for the widest member, which is four f64.
        (members[1].offset, *span) = (32, 64);
        // New names keep them apart from equal types, which the arena would refuse.
        let name = Some(format!("exponent{}", exponent.index()));
        whole.name = Some(format!("parts{}", result.index()));
        module.types.replace(exponent, Type { name, inner });
        module.types.replace(result, whole);
    }
}

/// Whether naga, left to itself, writes invalid SPIR-V for a probe.
pub fn has_invalid_spirv(probe: &Arc<Probe>) -> bool {
    if probe.traits().is_spirv {
        return false;
    }
    let splits =
        |op: crate::ir::Op| matches!(op.row().category, Category::Significand | Category::Exponent);
    probe.ops().any(splits) && {
        let cases = vec![vec![0; probe.inputs().count()]];
        let batch = Batch::of(probe, Variant::Runtime, Mode::Default, cases);
        naga::front::wgsl::parse_str(&Shader::new(&batch, Stores::ByInvocation).wgsl)
            .is_ok_and(|module| !invalid_results(&module).is_empty())
    }
}
