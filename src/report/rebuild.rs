//! A stored probe and its fixed cases, built again from what a report says of them.
//!
//! Each gives `None` where this release cannot build the same thing, and reads no file.

use super::{Cell, InputDigest, ProbeInfo};
use crate::float::{Hex, Value};
use crate::operands::Cases;
use crate::probe::{Case, Catalogue, Origin, Probe, Request};
use crate::shader::written_out;
use crate::vocabulary::{Level, Variant};
use crate::words::join;
use std::sync::LazyLock;

static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(Catalogue::built_in);

impl ProbeInfo {
    pub fn is_built_in(&self) -> bool {
        matches!(&self.origin, Origin::Catalogue(name) if BUILT_IN.get(name).is_some())
    }

    pub fn request(&self) -> Request {
        let typed = self.operands.iter().map(|param| (param.name.clone(), Some(param.ty)));
        Request { origin: self.origin.clone(), ty: Some(self.ty), typed: typed.collect() }
    }

    pub fn rebuilt(&self) -> Option<Probe> {
        let probe = self.request().resolve(&BUILT_IN).ok()?;
        (probe.params == self.operands).then_some(probe)
    }

    /// The operation on these operands, such as `inf * 0`. `name` is the probe's.
    pub fn written_out(&self, name: &str, operands: &[Hex]) -> String {
        let name = match &self.origin {
            Origin::File { function: Some(function), .. } => function,
            _ => name,
        };
        let values = self.operands.iter().zip(operands).map(|(param, bits)| bits.value(param.ty));
        match values.collect::<Result<Vec<Value>, _>>() {
            Ok(values) => written_out(name, self.rebuilt().as_ref(), &values),
            Err(_) => format!("{name}({})", join(operands, ", ")),
        }
    }

    /// Cases that a cell of a built-in probe is sure to have tried. For `runtime` there were more.
    pub(super) fn fixed_cases(
        &self,
        probe: &Probe,
        cell: &Cell,
        level: Level,
    ) -> Option<Vec<Case>> {
        let Origin::Catalogue(name) = &self.origin else { return None };
        let cases = Cases::new(BUILT_IN.get(name)?, probe, cell.id.variant, level, 0).fixed;
        // The digest of `runtime` also covers the other variants' cases, which depend on the device.
        if cell.id.variant == Variant::Runtime {
            return Some(cases);
        }
        let mut digest = InputDigest::new(probe);
        cases.iter().for_each(|case| digest.add_case(case));
        (digest.finish() == cell.input_digest).then_some(cases)
    }
}
