//! Finds operands that take each comparison of a function both ways, and onto its boundary.
//!
//! Edges and random operands almost never meet `a == 3 && b == 7`, or tell `c <= 37` from `c < 37`.
//! So this searches the reference. It changes one operand until the two sides of a comparison cross,
//! and halves the interval down to neighbours. Each new combination of outcomes is a start for more.

use super::cases::distinct;
use super::edges::{Breadth, edges};
use super::random::{generator, ordinary_cases};
use super::related::near_constants;
use crate::eval::{Evaluator, ObservedTest};
use crate::float::{Format, Scalar};
use crate::ir::Case;
use crate::probe::Probe;
use crate::search::first_where;
use crate::vocabulary::Level;
use std::cmp::Ordering;
use std::collections::{HashSet, VecDeque};
use std::convert::Infallible;

/// A comparison of the function, as [`Comparison::place`] tells it.
type Site = [usize; 2];

struct BoundarySearch<'a> {
    probe: &'a Probe,
    evaluator: Evaluator,
    scalars: Vec<Scalar>,
    /// How many more cases may be evaluated.
    budget: usize,
    found: Vec<Case>,
    /// The outcomes of all comparisons of each case that has been a start, or is waiting to be.
    seen: HashSet<Vec<(Site, bool)>>,
    starts: VecDeque<Case>,
}

/// `None` for a NaN. The two zeros are equal.
fn order(comparison: &ObservedTest) -> Option<Ordering> {
    let [a, b] = comparison.sides;
    match comparison.scalar.format() {
        Some(format) => format.to_f64(a).partial_cmp(&format.to_f64(b)),
        None => Some(comparison.scalar.rank(a).cmp(&comparison.scalar.rank(b))),
    }
}

fn with(case: &[u64], lane: usize, bits: u64) -> Case {
    [&case[..lane], &[bits], &case[lane + 1..]].concat()
}

/// The value so many places from a rank, or the type's first or last.
fn stepped(scalar: Scalar, rank: i64, step: i64) -> u64 {
    let (lowest, highest) = scalar.ranks();
    scalar.at_rank(rank.saturating_add(step).clamp(lowest, highest))
}

/// A side of a comparison as an operand: by its value, and by its bits.
fn as_operand(comparison: &ObservedTest, side: u64, scalar: Scalar) -> [u64; 2] {
    let compared = comparison.scalar;
    let value =
        compared.format().map_or(compared.signed(side) as f64, |format| format.to_f64(side));
    let by_value = scalar.format().map_or(value as i64 as u64, |format| format.nearest(value));
    [by_value & scalar.mask(), side & scalar.mask()]
}

impl BoundarySearch<'_> {
    /// Only a comparison's first turn counts, so that a loop makes no endless list.
    fn comparisons(&mut self, case: &[u64]) -> Vec<ObservedTest> {
        self.budget = self.budget.saturating_sub(1);
        let mut all = self.evaluator.comparisons(case).unwrap_or_default();
        let mut places = HashSet::new();
        let most_turns = if self.probe.has_open_loop() { 4 } else { usize::MAX };
        all.retain(|test| test.place[1] < most_turns && places.insert(test.place));
        all
    }

    fn at(&mut self, case: &[u64], place: Site) -> Option<ObservedTest> {
        self.comparisons(case).into_iter().find(|test| test.place == place)
    }

    fn order_at(&mut self, case: &[u64], place: Site) -> Option<Ordering> {
        self.at(case, place).as_ref().and_then(order)
    }

    /// For each comparison of a case, the lanes whose change moves one of its sides.
    fn influences(&mut self, case: &[u64]) -> Vec<(Site, Vec<usize>)> {
        let before = self.comparisons(case);
        let mut found: Vec<_> = before.iter().map(|test| (test.place, vec![])).collect();
        for (lane, scalar) in self.scalars.clone().into_iter().enumerate() {
            // A small change keeps the branches above, and a large one gets through a rounding.
            let (small, large) = match scalar.format() {
                Some(format) => {
                    (format.min_normal() >> 4, format.sign_bit() | format.min_normal() << 2 | 1)
                }
                None => (1, scalar.mask()),
            };
            for flipped in [small, large] {
                let after = self.comparisons(&with(case, lane, case[lane] ^ flipped));
                for (old, (_, lanes)) in before.iter().zip(&mut found) {
                    let has_moved =
                        |new: &ObservedTest| new.place == old.place && new.sides != old.sides;
                    if after.iter().any(has_moved) && lanes.last() != Some(&lane) {
                        lanes.push(lane);
                    }
                }
            }
        }
        found
    }

    /// Sums and products wrap around, so halving cannot solve them. But a bit of theirs hangs only on
    /// an operand's bits up to that one, which can be settled from the lowest.
    fn solved_by_bits(&mut self, case: &[u64], lane: usize, place: Site) -> Option<u64> {
        let scalar = Some(self.scalars[lane]).filter(|scalar| scalar.format().is_none())?;
        let mut bits = case[lane];
        for bit in 0..scalar.width() {
            let [a, b] = self.at(&with(case, lane, bits), place)?.sides;
            bits ^= (a ^ b) & 1 << bit;
        }
        Some(bits)
    }

    /// Whether the first of the cases from [`Self::around`] is only beside the boundary.
    fn misses(&mut self, around: &[Case], place: Site) -> bool {
        around.first().is_some_and(|case| self.order_at(case, place) != Some(Ordering::Equal))
    }

    /// Rounding can step over a boundary, which a slightly different other operand then meets.
    fn exactly_around(
        &mut self,
        case: &[u64],
        [lane, other]: [usize; 2],
        place: Site,
    ) -> Vec<Case> {
        let scalar = self.scalars[other];
        for step in (1..=6).flat_map(|step| [step, -step]) {
            let moved = with(case, other, stepped(scalar, scalar.rank(case[other]), step));
            let around = self.around(&moved, lane, place);
            if !self.misses(&around, place) {
                return around;
            }
        }
        vec![]
    }

    /// A rank of one lane at which the sides are equal or, failing that, have just crossed.
    fn crossing(&mut self, case: &[u64], lane: usize, place: Site) -> Option<i64> {
        let scalar = self.scalars[lane];
        let comparison = self.at(case, place)?;
        let start = order(&comparison);
        if start == Some(Ordering::Equal) {
            return Some(scalar.rank(case[lane]));
        }
        let guesses = comparison.sides.map(|side| as_operand(&comparison, side, scalar)).concat();
        let far = edges(scalar, scalar.format().unwrap_or(Format::F32), Breadth::Core);
        let guesses = guesses.into_iter().chain(self.solved_by_bits(case, lane, place));
        let mut beyond = None;
        for bits in guesses.chain(far) {
            match self.order_at(&with(case, lane, bits), place) {
                Some(Ordering::Equal) => return Some(scalar.rank(bits)),
                Some(other) if Some(other) != start => beyond = beyond.or(Some(bits)),
                _ => {}
            }
        }
        let [near, far] = [case[lane], beyond?].map(|bits| scalar.rank(bits));
        let rank =
            |steps: usize| near.wrapping_add((far.cmp(&near) as i64).wrapping_mul(steps as i64));
        let has_crossed = |steps| {
            let moved = with(case, lane, scalar.at_rank(rank(steps)));
            Ok::<_, Infallible>(self.order_at(&moved, place) != start)
        };
        first_where(1..near.abs_diff(far) as usize, has_crossed).ok().map(rank)
    }

    /// The case on the boundary by way of one lane, and then those on either side of it.
    fn around(&mut self, case: &[u64], lane: usize, place: Site) -> Vec<Case> {
        let scalar = self.scalars[lane];
        let Some(rank) = self.crossing(case, lane, place) else { return vec![] };
        // Beside one zero lies the other, which is no step away.
        let is_zero = scalar.format().is_some() && (-1..=0).contains(&rank);
        let steps: &[i64] = if is_zero { &[0, -1, 1, -2, 2] } else { &[0, -1, 1] };
        steps.iter().map(|&step| with(case, lane, stepped(scalar, rank, step))).collect()
    }

    fn keep(&mut self, case: Case) {
        let outcomes =
            self.comparisons(&case).iter().map(|test| (test.place, test.holds)).collect();
        if self.seen.insert(outcomes) {
            self.starts.push_back(case.clone());
        }
        self.found.push(case);
    }

    /// Makes one comparison after another hold, or fail, as a long `&&` or `||` needs. Each takes a
    /// lane that no earlier one has, where it can.
    fn chain(&mut self, mut case: Case, wanted: bool) {
        let mut done = HashSet::new();
        let mut taken = HashSet::new();
        let mut influences = self.influences(&case);
        while self.budget > 0
            && let Some(next) =
                self.comparisons(&case).into_iter().find(|test| done.insert(test.place))
        {
            if influences.iter().all(|(place, _)| *place != next.place) {
                influences = self.influences(&case);
            }
            let known = influences.iter().find(|(place, _)| *place == next.place);
            let mut lanes = known.map(|(_, lanes)| lanes.clone()).unwrap_or_default();
            lanes.sort_by_key(|lane| taken.contains(lane));
            for lane in lanes.into_iter().filter(|_| next.holds != wanted) {
                let mut around = self.around(&case, lane, next.place).into_iter();
                let is_wanted = |case: &Case| {
                    self.at(case, next.place).is_some_and(|test| test.holds == wanted)
                };
                if let Some(solved) = around.find(is_wanted) {
                    case = solved;
                    taken.insert(lane);
                    break;
                }
            }
        }
        self.keep(case);
    }

    /// Puts each comparison of one case on its boundary, with the other operands as they are.
    fn explore(&mut self, case: &[u64]) {
        for (place, lanes) in self.influences(case) {
            let mut solved = 0;
            for &lane in &lanes {
                if solved == 2 || self.budget == 0 {
                    break;
                }
                let mut around = self.around(case, lane, place);
                if self.misses(&around, place)
                    && let Some(&other) = lanes.iter().find(|&&other| other != lane)
                {
                    around.extend(self.exactly_around(case, [lane, other], place));
                }
                solved += usize::from(!around.is_empty());
                around.into_iter().for_each(|case| self.keep(case));
            }
        }
    }
}

/// The same for every seed, and the most telling first.
pub fn boundary_cases(probe: &Probe, level: Level) -> Vec<Case> {
    // Its comparisons are mostly of sizes, which stay as they are.
    if probe.workgroup().is_some() {
        return vec![];
    }
    let evaluator = Evaluator::ieee(probe);
    let ordinary = ordinary_cases(probe, &mut generator(0, "boundaries"), 2);
    let steps = evaluator.function.ops().count();
    // A loop costs many steps, and an open one is unrolled anew for each case.
    let cost = match () {
        _ if probe.has_open_loop() => 100 * steps,
        _ if probe.body.has_loop() => 30 * steps,
        _ => steps,
    };
    let work = level.pick([4_000_000, 8_000_000, 80_000_000]);
    let mut search = BoundarySearch {
        probe,
        evaluator,
        scalars: probe.inputs().collect(),
        budget: work / (cost + 20),
        found: vec![],
        seen: HashSet::new(),
        starts: VecDeque::new(),
    };
    let most = level.pick([1000, 4000, 20_000]);
    for case in &ordinary {
        if !search.comparisons(case).is_empty() {
            search.keep(case.clone());
            search.explore(case);
            [true, false].into_iter().for_each(|wanted| search.chain(case.clone(), wanted));
        }
    }
    while search.budget > 0
        && search.found.len() < most
        && let Some(start) = search.starts.pop_front()
    {
        search.explore(&start);
    }
    // A rewrite matches on a constant whether or not anything compares with it.
    let mut found = search.found;
    for (lane, scalar) in probe.inputs().enumerate() {
        let values =
            near_constants(probe, scalar).into_iter().take((most / search.scalars.len()).max(1));
        found.extend(values.map(|bits| with(&ordinary[0], lane, bits)));
    }
    super::function::without_long_loops(probe, distinct(found))
}
