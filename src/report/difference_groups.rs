//! The differences from the reference in five broad groups, and the findings that show each.
//!
//! Every difference but `none` is in exactly one group.

use super::{Finding, Report};
use crate::float::Format;
use crate::vocabulary::{Difference, Mode, Variant};

pub const DIFFERENCE_GROUPS: [(&str, &[Difference]); 5] = [
    ("subnormals flush", &[Difference::InputFlush, Difference::OutputFlush]),
    (
        "NaN sign, payload or quieting",
        &[Difference::NanSign, Difference::NanPayload, Difference::NanQuieting],
    ),
    ("sign of zero", &[Difference::ZeroSign]),
    ("rounding or fusion", &[Difference::Rounding, Difference::Contraction]),
    ("another value", &[Difference::Value]),
];

impl Report {
    /// The findings of one width and variant, in the run's first mode, with any of `differences`.
    pub(crate) fn findings_with(
        &self,
        differences: &[Difference],
        format: Format,
        variant: Variant,
    ) -> Vec<&Finding> {
        let shows = |finding: &&Finding| {
            (finding.ty.scalar, finding.variant, finding.mode)
                == (format.into(), variant, self.first_mode())
                && finding.difference.is_some_and(|difference| differences.contains(&difference))
        };
        self.findings.iter().filter(shows).collect()
    }

    pub(crate) fn first_mode(&self) -> Mode {
        self.settings.selection.modes.iter().copied().min().unwrap_or(Mode::Default)
    }

    /// Whether the run has values for a width in a variant, so that no finding means no difference.
    pub(crate) fn covers(&self, format: Format, variant: Variant) -> bool {
        let wanted = (format.into(), variant, self.first_mode());
        let mut cells = self.cells.iter().filter(|cell| cell.values > 0);
        (variant != Variant::Runtime || self.device.executes())
            && cells.any(|cell| (cell.id.ty.scalar, cell.id.variant, cell.id.mode) == wanted)
    }
}
