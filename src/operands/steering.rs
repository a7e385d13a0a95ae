//! Gives a shader's cases sizes and strides under which it does its work.

use super::cases::distinct;
use crate::eval::Evaluator;
use crate::ir::Case;
use crate::lang::IntegerPins;
use crate::probe::Probe;
use std::ops::Range;

/// A case may always take so many steps.
const SHORT: usize = 2000;

/// Nearly every integer makes a kernel return at once, loop for ever or leave its buffers. Such a case gets as
/// few of the pins as it needs, so that its floats are tested. The entries in `constant` stay as they are.
pub fn steered(probe: &Probe, constant: Range<usize>, cases: Vec<Case>) -> Vec<Case> {
    let pins = probe.source.user_text().map_or(&[][..], |text| text.integer_pins());
    if pins.is_empty() {
        return cases;
    }
    let evaluator = Evaluator::ieee(probe);
    let run = |case: &Case| evaluator.evaluation(case).ok().filter(|ran| !ran.is_open());
    let pinned = |case: &Case, pins: &[Option<u64>], spared: usize| -> Case {
        let entry = |(at, &bits): (usize, &u64)| {
            pins[at].filter(|_| at != spared && !constant.contains(&at)).unwrap_or(bits)
        };
        case.iter().enumerate().map(entry).collect()
    };
    let usual = cases
        .iter()
        .take(8)
        .filter_map(|case| run(&pinned(case, &pins[0].all, usize::MAX)))
        .map(|ran| ran.steps)
        .max();
    let most = SHORT.max(4 * usual.unwrap_or(0));
    let repaired = |(turn, case): (usize, Case)| {
        let IntegerPins { sizes, all } = &pins[turn % pins.len()];
        let spared = turn / pins.len() % case.len().max(1);
        let tries = [
            case.clone(),
            pinned(&case, sizes, spared),
            pinned(&case, sizes, usize::MAX),
            pinned(&case, all, usize::MAX),
        ];
        // A case that shows a race is kept, so that the function does not pass.
        let sized = probe.confined(tries[2].clone());
        if probe.workgroup().is_some() && run(&sized).is_none() && probe.defect(&sized).is_some() {
            return Some(sized);
        }
        // A whole workgroup is read for one set of sizes.
        let mut ending = tries
            .into_iter()
            .skip(if probe.workgroup().is_some() { 2 } else { 0 })
            .map(|case| probe.confined(case))
            .filter_map(|case| Some((run(&case).filter(|ran| ran.steps <= most)?, case)))
            .peekable();
        let idle = ending.peek().map(|(_, case)| case.clone());
        // A result that is all zeros may be one that was never written. A few of those are kept.
        let busy =
            ending.find(|(ran, _)| turn % 16 == 15 || ran.lanes.iter().any(|&bits| bits != 0));
        busy.map(|(_, case)| case).or(idle)
    };
    distinct(cases.into_iter().enumerate().filter_map(repaired).collect())
}
