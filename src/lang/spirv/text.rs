//! Holds what a driver gets of a function in SPIR-V, and where its operands and results lie.

use super::unroll::{JointEntry, SUBGROUP_SIZES};
use crate::float::Format;
use crate::float::Scalar;
use crate::ir::{Function, Guarantees, Halt, Oracle, Param, ValueId, Workgroup};
use crate::lang::{IntegerPins, UserText};
use crate::vocabulary::Variant;
use rspirv::spirv::Word;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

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

/// The cell and the type of each lane of a result.
type ResultCells = Vec<(ValueId, Scalar)>;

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
    /// Whether naga compiled it.
    pub is_of_wgsl: bool,
    pub(super) kernel: Option<(Arc<JointEntry>, ResultCells)>,
}

impl FunctionModule {
    /// The same with no name of its own for anything, as for a function that is known by another language's.
    pub fn unnamed(self) -> Self {
        Self { operands: vec![], note: None, ..self }
    }

    /// For the parts of one kernel's results: one that has them all, and so can only be unrolled.
    pub fn joined(parts: &[&Self]) -> Option<Self> {
        let cells = parts
            .iter()
            .flat_map(|part| &part.kernel)
            .flat_map(|(_, cells)| cells.clone())
            .collect();
        Some(Self {
            kernel: Some((parts.first()?.kernel.as_ref()?.0.clone(), cells)),
            ..parts[0].clone()
        })
    }

    fn unrolled(&self, subgroup_sizes: usize, oracle: &mut dyn Oracle) -> Option<Function> {
        let (kernel, cells) = self.kernel.as_ref()?;
        let (mut function, results) = kernel.unrolled(cells, subgroup_sizes, oracle)?;
        let is_one_value = results.len() <= crate::float::MOST_LANES
            && cells.iter().all(|cell| cell.1 == cells[0].1);
        function.results = if is_one_value { vec![function.compose(&results)] } else { results };
        Some(function)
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
            _ if self.kernel.is_some() && variant != Variant::Runtime => {
                Some("a whole workgroup reads its operands from memory")
            }
            _ if self.inputs.len() > 1024 && variant != Variant::Runtime => {
                Some("so many constants would take long to compile")
            }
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

    fn workgroup(&self) -> Option<&Workgroup> {
        self.kernel.as_ref().map(|(kernel, _)| &kernel.workgroup)
    }

    fn halt(&self, case: &[u64]) -> Option<Halt> {
        self.kernel.as_ref()?.0.halt(case)
    }

    fn has_open_loop(&self) -> bool {
        self.kernel.is_some()
    }

    fn unroll(&self, _: &[Param], oracle: &mut dyn Oracle) -> Option<Function> {
        self.unrolled(1, oracle)
    }

    fn unroll_for_any_device(&self, _: &[Param], oracle: &mut dyn Oracle) -> Option<Function> {
        self.unrolled(SUBGROUP_SIZES.len(), oracle)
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
