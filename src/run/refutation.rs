//! Proves code wrong even though the emulator cannot know an approximate instruction's last bit.
//!
//! A chip gives one value for one operand. If each value that it may give makes some case with that
//! operand wrong, then the code is wrong on every chip.

use super::batching::run_parts;
use super::examine::Examiner;
use crate::device::Device;
use crate::error::Result;
use crate::float::Format;
use crate::ir::Case;
use crate::operands::{Breadth, complexity, edges, generator, ordinary_cases};
use crate::shader::Part;
use crate::vocabulary::{CaseResult, Verdict};
use std::collections::{BTreeMap, BTreeSet};

/// A bit for each try: the correctly rounded value, the highest and the lowest.
const EVERY_TRY: u8 = 0b111;
const FIRST_TRY: u8 = 0b001;
/// For so many unknowns, more cases are sought.
const MOST_FOLLOWED: usize = 8;
const MOST_VARIED_LANES: usize = 8;

fn wrong_tries(examiner: &Examiner, case: &[u64], actual: &CaseResult) -> u8 {
    let judge = &examiner.judge;
    let is_wrong = |bits| {
        let actual = judge.settled(case, CaseResult::Bits(bits));
        judge.judge(case, &actual).verdict == Some(Verdict::Violation)
    };
    actual.tries().enumerate().map(|(at, bits)| u8::from(is_wrong(bits)) << at).sum()
}

/// The case with one loaded lane changed at a time, so that some keep its unknown. They follow from
/// the case alone, so a replay of it comes to the same verdict.
fn companions(examiner: &Examiner, case: &Case) -> Vec<Case> {
    let probe = &examiner.probe;
    let constant = examiner.variant.constant_operand().map_or(0..0, |at| probe.lanes_of(at));
    let ordinary = ordinary_cases(probe, &mut generator(0, "companions"), 48);
    let loaded = probe.inputs().enumerate().filter(|(lane, _)| !constant.contains(lane));
    let mut found = vec![];
    for (lane, scalar) in loaded.take(MOST_VARIED_LANES) {
        let values = edges(scalar, scalar.format().unwrap_or(Format::F32), Breadth::Wide);
        for bits in values.into_iter().chain(ordinary.iter().map(|other| other[lane])) {
            found.push([&case[..lane], &[bits], &case[lane + 1..]].concat());
        }
    }
    found
}

/// Marks each result whose unknown has no value that is right for all cases.
pub fn refute<'a>(
    examiner: &Examiner,
    cases: impl Iterator<Item = &'a Case>,
    results: &mut [CaseResult],
    device: &mut dyn Device,
) -> Result<()> {
    let mut wrong = BTreeMap::<u64, u8>::new();
    let mut suspects = BTreeSet::new();
    for (case, actual) in cases.zip(&*results) {
        let Some(unknown) = actual.unknown() else { continue };
        let tries = wrong_tries(examiner, case, actual);
        *wrong.entry(unknown).or_default() |= tries;
        if tries & FIRST_TRY != 0 {
            suspects.insert((complexity(&examiner.probe, case), case, unknown));
        }
    }
    if suspects.is_empty() {
        return Ok(());
    }
    let mut followed = BTreeSet::new();
    let open = suspects.into_iter().filter(|&(_, _, unknown)| {
        !examiner.variant.all_constant() && wrong[&unknown] != EVERY_TRY && followed.insert(unknown)
    });
    let part =
        |(_, case, _)| Part { probe: examiner.probe.clone(), cases: companions(examiner, case) };
    let parts: Vec<_> = open.take(MOST_FOLLOWED).map(part).collect();
    let more = run_parts(device, (examiner.variant, examiner.mode), &parts, |_| true)?;
    for (case, actual) in parts.iter().flat_map(|part| &part.cases).zip(more.iter().flatten()) {
        if let Some(tries) = actual.unknown().and_then(|unknown| wrong.get_mut(&unknown)) {
            *tries |= wrong_tries(examiner, case, actual);
        }
    }
    for actual in results {
        if let CaseResult::Approximate(_, approximation) = actual {
            approximation.is_refuted =
                approximation.unknown.is_some_and(|unknown| wrong[&unknown] == EVERY_TRY);
        }
    }
    Ok(())
}
