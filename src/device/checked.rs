//! The checks that stand before every device: support, transport, and naga's folding.

use super::{
    BlockCode, CompilerInput, Device, DeviceInfo, DeviceKind, Executor, Fault, Gpu, Listing,
    uniformly,
};
use crate::error::{Result, cannot_run};
use crate::float::{Format, Type, Value, describe, lanes};
use crate::judge::ends;
use crate::model::too_many_steps;
use crate::operands::{Breadth, edges};
use crate::probe::{Case, Probe};
use crate::shader::{Batch, BatchResults, ConstEvaluator, Part};
use crate::vocabulary::{CaseResult, Mode, Outcome, Variant};
use std::collections::BTreeSet;

pub struct Checked {
    inner: Box<dyn Device>,
    /// The formats whose operands are known to reach the device and come back unchanged.
    carried: BTreeSet<Format>,
}

impl Checked {
    pub fn new(inner: Box<dyn Device>) -> Self {
        Self { inner, carried: BTreeSet::new() }
    }

    /// A device on which the plainest shader fails is a broken set-up, and has no findings to give.
    pub fn check_working(&mut self) -> Result<()> {
        let batch = Batch::of(
            &Probe::copy(Type::new(Format::F32, 1)).into(),
            Variant::Runtime,
            Mode::Default,
            vec![vec![0]],
        );
        let works = match self.info().executor() {
            Executor::None => return Ok(()),
            Executor::ConstantReader => self.run_accepted(&batch).map(drop),
            // A user's function is called as it is, and needs none of this shader's loads and stores.
            Executor::Emulator if self.info().kind == DeviceKind::Llc => {
                self.run_accepted(&batch).map(drop)
            }
            Executor::Device | Executor::Emulator => self.check_transport(batch.formats()),
        };
        works.map_err(|fault| match fault {
            Fault::Batch(_, why) => cannot_run!(
                "{} fails on a shader that only copies a number: {why}",
                self.info().name
            ),
            Fault::Fatal(error) => error,
        })
    }

    pub fn check_transport(&mut self, formats: BTreeSet<Format>) -> Result<(), Fault> {
        let executes = self.info().executes();
        for format in formats
            .into_iter()
            .filter(|format| executes && !self.carried.contains(format))
            .collect::<Vec<_>>()
        {
            let ty = Type::new(format, 1);
            let probe = Probe::copy(ty).into();
            let sent = edges(ty.scalar, format, Breadth::All);
            let batch = Batch::of(
                &probe,
                Variant::Runtime,
                Mode::Default,
                sent.iter().map(|&bits| vec![bits]).collect(),
            );
            let results = self.inner.run(&batch)?.concat();
            if results.iter().all(|actual| {
                actual.outcome() == Outcome::NotWritten || *actual == CaseResult::Bits(lanes(&[]))
            }) {
                return Err(Fault::Fatal(cannot_run!(
                    "{} executes nothing: a shader that copies {format} numbers gave none of them \
                     back. If this is RADV over drm-shim, use --device radv-aco:CHIP",
                    self.info().name
                )));
            }
            // Bad code is the compiler's own fault, which each probe that has it will show.
            let is_changed = |(bits, actual): &(&u64, CaseResult)| {
                *actual != CaseResult::Bits(lanes(&[**bits]))
                    && actual.outcome() != Outcome::BadCode
            };
            if let Some((bits, actual)) = sent.iter().zip(results).find(is_changed) {
                let missing = crate::words::join(
                    [actual.outcome().to_string()].into_iter().chain(actual.note()),
                    ": ",
                );
                let back = actual.bits().map_or(missing, |lanes| describe(&Value { ty, lanes }));
                return Err(Fault::Fatal(cannot_run!(
                    "{format} operands do not survive a plain copy on this device: {} came back \
                     as {back}. No {format} result could be trusted; test the other widths with \
                     --type",
                    describe(&Value::new(ty, &[*bits]))
                )));
            }
            self.carried.insert(format);
        }
        Ok(())
    }

    /// Halves a refused batch until each refusal stands alone.
    fn run_accepted(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let (outcome, why) = match self.inner.run(batch) {
            Err(Fault::Batch(outcome @ (Outcome::Refused | Outcome::Unsupported), why)) => {
                (outcome, why)
            }
            other => return other,
        };
        match &batch.parts[..] {
            [only] if outcome == Outcome::Refused && only.copies(batch.variant) > 1 => {
                let half =
                    |cases: &[_]| Batch::of(&only.probe, batch.variant, batch.mode, cases.into());
                let (first, second) = only.cases.split_at(only.cases.len() / 2);
                Ok(vec![
                    [self.run_accepted(&half(first))?, self.run_accepted(&half(second))?]
                        .concat()
                        .concat(),
                ])
            }
            [_] => Ok(uniformly(batch, &CaseResult::Missing(outcome, why))),
            // Starting llc costs more than compiling a function does.
            parts if batch.is_llvm() => {
                let half = |parts: &[Part]| Batch { parts: parts.into(), ..*batch };
                let (first, second) = parts.split_at(parts.len() / 2);
                Ok([self.run_accepted(&half(first))?, self.run_accepted(&half(second))?].concat())
            }
            _ => batch.singly().map(|single| Ok(self.run_accepted(&single)?.concat())).collect(),
        }
    }

    /// What is known of each case without the device, which is then asked for the rest.
    fn screen(&self, batch: &Batch, part: &Part) -> Vec<Option<CaseResult>> {
        if let Some(why) = self.info().obstacle(&part.probe, batch.variant, batch.mode) {
            return vec![Some(CaseResult::Missing(Outcome::Unsupported, why)); part.cases.len()];
        } else if let Some(function) =
            part.probe.ir.as_ref().filter(|function| function.blocks.len() > 1)
        {
            // One case that never returns would stop those that run in step with it.
            let policies = function.environment.in_mode(batch.mode).policies();
            let why = |case: &Case| match function.evaluate(case, &policies) {
                Err(too_long) => Some(too_long.to_string()),
                Ok(evaluation) => {
                    evaluation.is_undefined.then(|| "its behaviour is undefined".into())
                }
            };
            return part
                .cases
                .iter()
                .map(|case| Some(CaseResult::Missing(Outcome::NotExecuted, why(case)?)))
                .collect();
        } else if part.probe.follows_each_case() {
            let endless =
                |case: &Case| !ends(&part.probe, case, self.info().standard(), batch.mode);
            let missing = || CaseResult::Missing(Outcome::NotExecuted, too_many_steps());
            return part.cases.iter().map(|case| endless(case).then(missing)).collect();
        } else if !batch.variant.by_naga() {
            return vec![None; part.cases.len()];
        }
        let evaluator = ConstEvaluator::new(&part.probe, batch.variant);
        let is_final =
            |actual: &CaseResult| actual.bits().is_none() || self.info().kind == DeviceKind::None;
        part.cases.iter().map(|case| Some(evaluator.fold(case)).filter(is_final)).collect()
    }
}

impl Device for Checked {
    fn info(&self) -> &DeviceInfo {
        self.inner.info()
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let known: Vec<_> = batch.parts.iter().map(|part| self.screen(batch, part)).collect();
        let open = |(part, known): (&Part, &Vec<Option<CaseResult>>)| {
            let cases = part
                .cases
                .iter()
                .zip(known)
                .filter(|(_, known)| known.is_none())
                .map(|(case, _)| case.clone());
            Some(Part { probe: part.probe.clone(), cases: cases.collect() })
                .filter(|part| !part.cases.is_empty())
        };
        let rest =
            Batch { parts: batch.parts.iter().zip(&known).filter_map(open).collect(), ..*batch };
        if !rest.is_llvm() {
            self.check_transport(rest.formats())?;
        }
        let mut asked = if rest.parts.is_empty() { vec![] } else { self.run_accepted(&rest)? }
            .into_iter()
            .flatten();
        let mut merge = |known: Vec<Option<CaseResult>>| {
            known.into_iter().filter_map(|known| known.or_else(|| asked.next())).collect()
        };
        Ok(known.into_iter().map(&mut merge).collect())
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        let mut known = batch.parts.iter().flat_map(|part| self.screen(batch, part)).flatten();
        match known
            .find(|actual| actual.bits().is_none() && actual.outcome() != Outcome::NotExecuted)
        {
            Some(actual) => Err(Fault::new(actual.outcome(), actual.note().unwrap_or_default())),
            None => self.inner.listings(batch),
        }
    }

    fn input(&mut self, batch: &Batch) -> Result<CompilerInput, Fault> {
        self.inner.input(batch)
    }

    fn block_code(&mut self, batch: &Batch) -> Result<BlockCode, Fault> {
        self.check_transport(batch.formats())?;
        self.inner.block_code(batch)
    }

    fn gpu(&mut self) -> Option<&mut Gpu> {
        self.inner.gpu()
    }
}
