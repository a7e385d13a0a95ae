//! Gathers what WGSL's rules need to know of a whole function, once for all of its cases.

use super::contract::{is_followed, permitted};
use super::semantics::{Leniency, Order, Semantics};
use crate::float::{Format, Type};
use crate::ir::{Accuracy, Category, Expansion, Function, Guarantees, Op};
use crate::judge::engine::PermittedLanes;
use crate::judge::rules::Standard;
use crate::probe::Probe;
use crate::vocabulary::Mode;

pub struct WgslRules {
    /// With every formula and alternative written out.
    function: Function,
    pub(super) semantics: Semantics,
    pub(super) result: Type,
    /// Those that do more than move bits.
    pub(super) ops: Vec<Op>,
    pub(super) uses_f64: bool,
    /// Whether some operation has no error bound for any operand.
    pub(super) has_unbounded: bool,
    /// Whether it converts what it has just converted.
    pub(super) has_round_trip: bool,
    /// Whether a compiler that may rearrange could reach values that the strictest reading does not hold.
    pub(super) rearrangeable: bool,
}

impl WgslRules {
    /// `reference` is the probe's body, scalarised.
    pub fn new(probe: &Probe, reference: &Function, standard: Standard, mode: Mode) -> Self {
        let ops: Vec<_> =
            probe.ops().filter(|op| !matches!(op.row().accuracy, Accuracy::Bits)).collect();
        let rounds = |op: &Op| !matches!(op.row().accuracy, Accuracy::Correct | Accuracy::Defined);
        let is_compound = (ops.len() > 1 || probe.body.has_loop()) && ops.iter().any(rounds);
        let has_relaxed = probe
            .body
            .instructions
            .iter()
            .any(|step| step.guarantees.contains(Guarantees::RELAXED));
        let in_formulas = reference.applied().filter(|(op, step)| {
            rounds(op) && matches!(step.origin.row().accuracy, Accuracy::Formula)
        });
        let conversions = reference.applied().filter(|(_, step)| step.is_conversion());
        Self {
            function: probe.body.scalarised(Expansion::Permitted),
            semantics: Semantics {
                is_spirv: probe.traits().is_spirv,
                has_relaxed,
                ..Semantics::new(standard, mode)
            },
            result: probe.result(),
            uses_f64: probe.formats().contains(&Format::F64),
            has_unbounded: probe.ops().any(|op| op.row().category == Category::Unbounded),
            has_round_trip: conversions.count() > 1,
            rearrangeable: in_formulas.count() > probe.result().lanes
                || (mode == Mode::Default && is_compound),
            ops,
        }
    }

    pub(super) fn under(&self, case: &[u64], semantics: Semantics) -> PermittedLanes {
        permitted(&self.function, case, semantics)
    }

    /// Whether a case is defined and ends, whichever way a permitted error takes it.
    pub fn follows(&self, case: &[u64]) -> bool {
        is_followed(&self.function, case, self.rearranged())
    }

    /// The most generous reading.
    pub(super) fn rearranged(&self) -> Semantics {
        Semantics { order: Order::Any, ..self.semantics.with(Leniency::Hull) }
    }
}
