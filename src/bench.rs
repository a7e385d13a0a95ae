//! The internals that `benches/ratios.rs` times. No part of the supported API.

use crate::device::{Fault, LlcOptions, Target};
use crate::error::Result;
use crate::eval::{BLOCK, BlockEvaluator, Column, Evaluator};
use crate::operands::Space;
use crate::probe::{Catalogue, Origin, Probe, Request};
use crate::sweep::{SweepJob, execute, floor};
use std::time::{Duration, Instant};

fn probe(text: &str) -> Result<Probe> {
    let catalogue = Catalogue::built_in();
    Request {
        origin: Origin::find(text, &catalogue, &Default::default())?,
        ty: None,
        typed: Default::default(),
    }
    .resolve(&catalogue)
}

/// The time that the batch reference takes, on one core, for `rounds` passes over some f32 operands.
pub fn batch_reference(text: &str, operands: &[Vec<u32>], rounds: usize) -> Result<Duration> {
    let mut evaluator = BlockEvaluator::new(Evaluator::ieee(&probe(text)?));
    let column = |block: usize, bits: &Vec<u32>| Column {
        low: bits[block * BLOCK..][..BLOCK].into(),
        high: vec![],
    };
    let blocks: Vec<Vec<_>> = (0..operands[0].len() / BLOCK)
        .map(|block| operands.iter().map(|bits| column(block, bits)).collect())
        .collect();
    let start = Instant::now();
    for inputs in std::iter::repeat_n(&blocks, rounds).flatten() {
        evaluator.run(inputs, BLOCK);
        std::hint::black_box(evaluator.result(0, inputs));
    }
    Ok(start.elapsed())
}

/// The device's name, and the times of the floor and of a whole checked sweep of an f32 probe.
pub fn sweep(text: &str, device: Option<&str>) -> Result<(String, Duration, Duration)> {
    let probe = probe(text)?;
    let mut device = Target::parse(device, None, LlcOptions::default())?.open()?;
    let space = Space::new(&probe, &[None], None, None, 0)?;
    let job = SweepJob::new(probe.into(), space);
    let start = Instant::now();
    floor(&job, &mut device).map_err(Fault::into_error)?;
    let unchecked = start.elapsed();
    execute(&job, &mut device, |_| ()).map_err(Fault::into_error)?;
    let info = crate::device::Device::info(&device);
    Ok((format!("{}, {}", info.name, info.versions()), unchecked, start.elapsed() - unchecked))
}

/// So many of a hunt's random programs, of those that this llc compiles for gfx1030.
pub fn sample_module(count: usize, llc: &str) -> Result<String> {
    let options = LlcOptions { path: Some(llc.into()), ..LlcOptions::default() };
    let device = Target::parse(Some("llc:gfx1030"), None, options)?.open()?;
    crate::hunt::sample_module(count, &mut crate::worker::FaultIsolator::new(device))
}
pub use crate::judge::standin::{Score, corruptions, legal_choices};
pub use crate::lang::Language;
