//! Holds what a driver gets of a function in SPIR-V, and where its operands and results lie.

use crate::float::Format;
use crate::ir::{Function, Guarantees, Param};
use crate::lang::{IntegerPins, UserText};
use crate::vocabulary::Variant;
use rspirv::spirv::Word;
use serde::{Deserialize, Serialize};

/// One scalar of a variable, of a parameter, or of what the function with this id returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CellPlace {
    pub root: Word,
    pub offset: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShaderOperand {
    pub param: Param,
    /// With the name of its block.
    pub full_name: String,
    pub is_in_open_array: bool,
    /// What each lane holds if the user gives it nothing.
    pub default: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FunctionModule {
    /// The prepared module, encoded and with no lines.
    pub(super) text: String,
    pub operands: Vec<ShaderOperand>,
    /// One for each entry of a case, and one for each lane of the result.
    pub(super) inputs: Vec<CellPlace>,
    pub(super) outputs: Vec<CellPlace>,
    pub(super) pins: Vec<IntegerPins>,
    pub(super) needs: Vec<(Format, Guarantees)>,
    pub(super) note: Option<String>,
    pub(super) part_count: usize,
}

impl FunctionModule {
    /// The same with no name of its own for anything, as for a function that is known by another language's.
    pub fn unnamed(self) -> Self {
        Self { operands: vec![], note: None, ..self }
    }
}

impl UserText for FunctionModule {
    fn text(&self) -> &str {
        &self.text
    }

    fn part_count(&self) -> usize {
        self.part_count
    }

    fn family(&self) -> Option<&'static str> {
        Some("spirv-functions")
    }

    fn lacks_variant(&self, variant: Variant, body: &Function) -> Option<&'static str> {
        match variant {
            _ if variant.by_front_end() => Some("naga takes no part in SPIR-V"),
            Variant::Undef if body.can_go_astray() => {
                Some("a loop or an index may go astray on an undefined operand")
            }
            _ => None,
        }
    }

    /// An open array has only as many elements as get values, unless one value stands for them all.
    fn leaves_of(&self, name: &str, values: usize) -> Option<Vec<Param>> {
        let leads_to = |whole: &str| {
            whole
                .strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let mut lanes = 0;
        let is_given = |operand: &&ShaderOperand| {
            lanes += operand.param.ty.lanes;
            !operand.is_in_open_array || values == 1 || lanes <= values
        };
        let meant = self
            .operands
            .iter()
            .filter(|operand| leads_to(&operand.param.name) || leads_to(&operand.full_name));
        Some(meant.take_while(is_given).map(|operand| operand.param.clone()).collect())
    }

    fn defaults(&self, _: &dyn Fn(&str) -> Option<u64>) -> Vec<(String, Vec<u64>)> {
        let default = |ShaderOperand { param, default, .. }: &ShaderOperand| {
            Some((param.name.clone(), vec![(*default)?; param.ty.lanes]))
        };
        self.operands.iter().filter_map(default).collect()
    }

    fn integer_pins(&self) -> &[IntegerPins] {
        &self.pins
    }

    fn float_controls(&self) -> &[(Format, Guarantees)] {
        &self.needs
    }

    fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }
}
