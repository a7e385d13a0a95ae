//! Screening finds what is known of a case before a device is asked: that it cannot run, or what
//! naga makes of it.

use super::{DeviceInfo, DeviceKind};
use crate::eval::{Evaluator, TooLong};
use crate::ir::Case;
use crate::judge::{ends, stays_in_bounds};
use crate::shader::{Batch, BatchResults, ConstEvaluator, Part, too_big_to_fold, unspellable};
use crate::softfloat::Policy;
use crate::vocabulary::{CaseResult, Outcome};

/// For each case of a part, its result if the device need not be asked.
pub fn screen(info: &DeviceInfo, batch: &Batch, part: &Part) -> Vec<Option<CaseResult>> {
    let probe = &part.probe;
    let each = |known: &dyn Fn(&Case) -> Option<CaseResult>| part.cases.iter().map(known).collect();
    if let Some(why) = info.obstacle(probe, batch.variant, batch.mode) {
        each(&|_| Some(CaseResult::missing(Outcome::Unsupported, &why)))
    } else if probe.workgroup().is_some() {
        let missing = |case| {
            CaseResult::Missing(
                Outcome::NotExecuted,
                probe.defect(case).unwrap_or(CaseResult::ASTRAY.into()),
            )
        };
        part.cases
            .iter()
            .map(|case| (!ends(probe, case, info.standard(), batch.mode)).then(|| missing(case)))
            .collect()
    } else if probe.body.blocks.len() > 1 || (probe.traits().is_spirv && probe.body.can_go_astray())
    {
        // One case that never returns would stop those that run in step with it.
        let evaluator = Evaluator::of(&probe.body, batch.mode, |_| Policy::IEEE);
        let is_safe =
            probe.traits().is_spirv.then(|| stays_in_bounds(probe, info.standard(), batch.mode));
        let why = |case: &Case| match evaluator.evaluation(case) {
            Err(too_long) => Some(too_long.to_string()),
            Ok(evaluation) if evaluation.is_undefined => Some("its behaviour is undefined".into()),
            Ok(_) => is_safe
                .as_ref()
                .is_some_and(|is_safe| !is_safe(case))
                .then(|| CaseResult::ASTRAY.into()),
        };
        each(&|case| Some(CaseResult::Missing(Outcome::NotExecuted, why(case)?)))
    } else if probe.has_open_loop() {
        let missing = || CaseResult::missing(Outcome::NotExecuted, TooLong::UNROLLING.to_string());
        each(&|case| (!ends(probe, case, info.standard(), batch.mode)).then(missing))
    } else if !batch.variant.by_front_end() {
        vec![None; part.cases.len()]
    } else if info.webgpu {
        let too_big = too_big_to_fold(probe);
        let why = |case: &Case| unspellable(probe, case).or(too_big);
        each(&|case| Some(CaseResult::missing(Outcome::Unsupported, why(case)?)))
    } else {
        let evaluator = ConstEvaluator::new(probe, batch.variant);
        let is_final =
            |actual: &CaseResult| actual.bits().is_none() || info.kind == DeviceKind::None;
        each(&|case| Some(evaluator.fold(case)).filter(is_final))
    }
}

/// A batch, split into what is known and the rest, for which a device is asked.
pub struct Screened {
    known: Vec<Vec<Option<CaseResult>>>,
    /// It may have no part.
    pub rest: Batch,
}

impl Screened {
    pub fn new(info: &DeviceInfo, batch: &Batch) -> Self {
        let known: Vec<_> = batch.parts.iter().map(|part| screen(info, batch, part)).collect();
        let open = |(part, known): (&Part, &Vec<Option<CaseResult>>)| {
            let cases = part.cases.iter().zip(known).filter(|(_, known)| known.is_none());
            let cases = cases.map(|(case, _)| case.clone()).collect();
            Some(Part { probe: part.probe.clone(), cases }).filter(|part| !part.cases.is_empty())
        };
        let parts = batch.parts.iter().zip(&known).filter_map(open).collect();
        Self { known, rest: Batch { parts, ..*batch } }
    }

    /// The whole batch's results, given those of the rest.
    pub fn with(self, rest: BatchResults) -> BatchResults {
        let mut asked = rest.into_iter().flatten();
        let mut merge = |known: Vec<Option<CaseResult>>| {
            known.into_iter().filter_map(|known| known.or_else(|| asked.next())).collect()
        };
        self.known.into_iter().map(&mut merge).collect()
    }
}
