//! This device is `spirv-opt` with no driver behind it. The reference evaluates the module that it gives.

use super::spirv_opt::{TOOL, version};
use super::transport::plainest_batch;
use super::vulkan::spirv;
use super::{CompilerInput, Device, DeviceInfo, DeviceKind, Fault, FloatControls};
use crate::error::Result;
use crate::float::{Format, Type};
use crate::ir::{Definedness, Expansion, Interpreter};
use crate::lang::spirv::read_program;
use crate::model::Model;
use crate::shader::{Batch, BatchResults, Place, Shader, Stores};
use crate::vocabulary::{CaseResult, Mode, Outcome, Variant};
use std::collections::HashMap;

/// `--device none --opt`.
pub struct Optimiser(DeviceInfo);

impl Optimiser {
    pub fn open() -> Result<Self> {
        let float_controls =
            FloatControls { float_controls2: true, ..FloatControls::at(Format::OF_SHADERS) };
        let info = DeviceInfo::new(TOOL, DeviceKind::Optimiser, TOOL, &version()?);
        let mut this = Self(DeviceInfo {
            float_controls,
            optimiser: Some(info.driver_version.clone()),
            ..info
        });
        this.0.float_controls.float_controls2 = this.input(&plainest_batch(Mode::Strict)).is_ok();
        Ok(this)
    }

    /// The module of a batch as `spirv-opt` gets it.
    pub fn given(device: &DeviceInfo, batch: &Batch) -> Result<Vec<u32>, Fault> {
        spirv(
            &Shader::new(batch, Stores::AtFixedOffsets),
            batch,
            &DeviceInfo { optimiser: None, ..device.clone() },
        )
    }

    /// One that is given just what another device's optimiser was.
    pub fn like(device: &DeviceInfo) -> Self {
        Self(device.clone())
    }
}

/// Each word that one invocation stores, or why there are none.
type StoredWords = Result<Vec<(u64, Definedness)>, String>;

fn result_at(stored: &StoredWords, place: Place, ty: Type) -> CaseResult {
    let stored = match stored {
        Ok(stored) => stored,
        Err(why) => return CaseResult::missing(Outcome::NotExecuted, why),
    };
    let lanes = place.read(ty, |at| stored[at].0);
    let definedness = |lane: usize| place.lane(lane).map(|at| stored[at].1).max();
    let is_written = |lane: usize| definedness(lane) == Some(Definedness::Defined);
    match (0..ty.lanes).filter_map(definedness).max() {
        Some(Definedness::Defined) => CaseResult::Bits(lanes),
        Some(Definedness::Poison) => {
            CaseResult::missing(Outcome::NotExecuted, "SPIR-V leaves the result undefined")
        }
        _ if ty.lanes > 1 => CaseResult::Partial(
            (0..ty.lanes).map(|lane| is_written(lane).then_some(lanes[lane])).collect(),
        ),
        _ => {
            CaseResult::missing(Outcome::NotWritten, "the optimised module stores no defined value")
        }
    }
}

impl Device for Optimiser {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let shader = Shader::new(batch, Stores::AtFixedOffsets);
        let function =
            read_program(&spirv(&shader, batch, &self.0)?, [shader.row_words, shader.elements]);
        let function = function.map_err(|why| {
            Fault::unsupported(format!("the optimised module is not read, since {why}"))
        })?;
        let (function, model) = (function.scalarised(Expansion::Reference), Model::ieee());
        let alus: Vec<_> = function
            .instructions
            .iter()
            .map(|step| step.alu(model.policy(step, Variant::Runtime, Mode::Default)))
            .collect();
        let copies = batch
            .parts
            .iter()
            .map(|part| if batch.variant.is_folded() { part.cases.len() } else { 1 })
            .sum();
        let run = |row: usize| {
            let case: Vec<_> = shader.input[row * shader.row_words..][..shader.row_words]
                .iter()
                .map(|&word| word.into())
                .collect();
            Interpreter::new(&function, &alus, &case, true).all_results(copies)
        };
        let mut rows = HashMap::new();
        let mut results = vec![];
        for ((part, places), numbers) in batch.parts.iter().zip(&shader.places).zip(&shader.rows) {
            let result = |(&place, &row): (&Place, &usize)| {
                result_at(rows.entry(row).or_insert_with(|| run(row)), place, part.probe.result())
            };
            results.push(places.iter().zip(numbers).map(result).collect());
        }
        Ok(results)
    }

    fn input(&mut self, batch: &Batch) -> Result<CompilerInput, Fault> {
        spirv(&Shader::new(batch, Stores::AtFixedOffsets), batch, &self.0).map(CompilerInput::Spirv)
    }
}
