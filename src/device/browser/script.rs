//! These types carry a shader to the page's script, and bring back the pieces of it that fail.

use crate::device::Fault;
use crate::device::output::sentinels;
use crate::eval::Evaluator;
use crate::judge::may_be_refused;
use crate::shader::{Batch, Piece, Shader, SweepShader};
use crate::vocabulary::{CaseResult, Outcome, Variant};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Its text is `head`, any of the pieces, and `tail`.
#[derive(Serialize)]
pub struct WebShader {
    head: String,
    pieces: Vec<String>,
    tail: String,
    /// The pieces that are likely to be refused. Trying those alone saves searching for them.
    doubtful: Vec<usize>,
    overrides: BTreeMap<String, f64>,
    workgroups: u32,
    /// Of the output.
    bytes: u64,
}

impl WebShader {
    pub fn new(batch: &Batch, shader: &Shader) -> Self {
        let text = |piece: &Piece| shader.wgsl[piece.text.clone()].to_string();
        let start = shader.pieces.first().map_or(0, |first| first.text.start);
        let end = shader.pieces.last().map_or(0, |last| last.text.end);
        let evaluators: Vec<_> = (batch.parts.iter())
            .map(|part| batch.variant.by_front_end().then(|| Evaluator::ieee(&part.probe)))
            .collect();
        let is_doubtful = |&Piece { part, case, .. }: &Piece| {
            let both = evaluators[part].as_ref().zip(case);
            both.is_some_and(|(ieee, case)| may_be_refused(ieee, &batch.parts[part].cases[case]))
        };
        Self {
            head: shader.wgsl[..start].into(),
            pieces: shader.pieces.iter().map(text).collect(),
            tail: shader.wgsl[end..].into(),
            doubtful: shader.pieces.iter().positions(is_doubtful).collect(),
            overrides: shader.overrides.iter().cloned().collect(),
            workgroups: shader.workgroups,
            bytes: shader.output_bytes(),
        }
    }

    pub fn of_sweep(shader: &SweepShader) -> Self {
        Self {
            head: shader.wgsl.clone(),
            pieces: vec![String::new()],
            tail: String::new(),
            doubtful: vec![],
            overrides: BTreeMap::new(),
            workgroups: shader.workgroups(),
            bytes: shader.output_bytes(),
        }
    }
}

/// The word that an output of such elements is filled with, on the first try and on the second.
pub fn fills(element: u32) -> [u32; 2] {
    [false, true].map(|second_try| bytemuck::pod_read_unaligned(&sentinels(element, second_try, 4)))
}

/// Why the browser made no pipeline of a piece.
#[derive(Clone, Debug, Deserialize)]
pub struct Failure {
    pub piece: usize,
    outcome: Outcome,
    message: String,
}

impl Failure {
    pub fn fault(&self, variant: Variant) -> Fault {
        let message = &self.message;
        match self.outcome {
            Outcome::Crash => Fault::crash(message),
            Outcome::Refused if variant.by_front_end() => Fault::new(Outcome::Refused, message),
            // With its operands hidden, only a construct can be refused, and no value.
            _ => Fault::unsupported(format!("the browser refuses it: {message}")),
        }
    }

    pub fn result(&self, variant: Variant) -> Result<CaseResult, Fault> {
        match self.fault(variant) {
            Fault::Batch(outcome, why) => Ok(CaseResult::Missing(outcome, why)),
            fatal => Err(fatal),
        }
    }
}
