//! A [`ProbeInfo`] stores enough of a probe to build it again and to replay a case.

use super::{Cell, Example, InputDigest};
use crate::float::{Hex, Type, Value};
use crate::ir::{Case, Param};
use crate::operands::Cases;
use crate::probe::{Catalogue, Origin, Probe, Request};
use crate::shader::written_out;
use crate::vocabulary::{Level, Mode, Variant};
use crate::words::{join, shell_words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

static BUILT_IN: LazyLock<Catalogue> = LazyLock::new(Catalogue::built_in);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProbeInfo {
    pub origin: Origin,
    #[serde(rename = "type")]
    pub ty: Type,
    pub operands: Vec<Param>,
    pub result: Type,
    /// True if the driver got it as SPIR-V, with no WGSL before that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_spirv: bool,
    /// How an entry point ran, and what the lanes of its result are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl ProbeInfo {
    pub fn new(probe: &Probe, origin: Origin) -> Self {
        let note = probe.source.user_text().and_then(|text| text.note()).map(Into::into);
        Self {
            origin,
            ty: probe.ty,
            operands: probe.params.clone(),
            result: probe.result(),
            is_spirv: probe.traits().is_spirv,
            note,
        }
    }

    /// An example's operands as a case.
    pub fn case(&self, example: &Example) -> crate::error::Result<Case> {
        let mut case = vec![];
        for (param, bits) in self.operands.iter().zip(&example.operands) {
            case.extend(bits.value(param.ty)?.bits());
        }
        Ok(case)
    }

    /// The arguments that name the probe and give it these operands.
    pub fn arguments(&self, operands: &[Hex], mode: Mode) -> Vec<String> {
        let operand = |(param, bits): (&Param, &Hex)| match self.origin {
            Origin::Expression(_) if param.ty != self.ty => {
                format!("{}:{}={bits}", param.name, param.ty)
            }
            _ => format!("{}={bits}", param.name),
        };
        let mut words = vec![self.origin.argument()];
        words.extend(self.operands.iter().zip(operands).map(operand));
        if self.ty.to_string() != "f32" {
            words.extend(["--type".into(), self.ty.to_string()]);
        }
        if mode != Mode::Default {
            words.extend(["--mode".into(), mode.to_string()]);
        }
        words
    }

    pub fn replay(
        &self,
        variant: Variant,
        mode: Mode,
        example: &Example,
        device: &[String],
    ) -> String {
        let mut words = self.arguments(&example.operands, Mode::Default);
        words.extend(["--variant".into(), variant.to_string()]);
        if mode != Mode::Default {
            words.extend(["--mode".into(), mode.to_string()]);
        }
        format!("foldcheck eval {}", shell_words(words.iter().chain(device)))
    }

    pub fn is_built_in(&self) -> bool {
        matches!(&self.origin, Origin::Catalogue(name) if BUILT_IN.get(name).is_some())
    }

    pub fn request(&self) -> Request {
        let typed = self.operands.iter().map(|param| (param.name.clone(), Some(param.ty)));
        Request { origin: self.origin.clone(), ty: Some(self.ty), typed: typed.collect() }
    }

    /// `None` where this release cannot build the same probe. No file is read.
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
    pub fn fixed_cases(&self, probe: &Probe, cell: &Cell, level: Level) -> Option<Vec<Case>> {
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
