//! Estimates how far a function's result can move with the bits that the emulator cannot know.

use super::descent::Descent;
use super::steps::{Observed, Steps};
use crate::device::Device;
use crate::error::Result;
use crate::float::{Hex, Lanes, Type, Value};
use crate::ir::{ValueId, Values};
use crate::report::Spread;
use crate::vocabulary::CaseResult;

/// So many of a function's approximate steps are varied, each over at most so many intervals.
const MOST_SOURCES: usize = 64;
const MOST_INTERVALS: i64 = 32;

/// The lowest and the highest of some values, lane by lane.
#[derive(Clone, Copy)]
struct Extent {
    ty: Type,
    ends: [Lanes; 2],
}

impl Extent {
    fn of(ty: Type, first: Lanes, others: impl Iterator<Item = Lanes>) -> Self {
        others.fold(Self { ty, ends: [first; 2] }, Self::with)
    }

    fn with(mut self, value: Lanes) -> Self {
        let rank = |bits: &u64| self.ty.scalar.rank(*bits);
        for (lane, &bits) in value[..self.ty.lanes].iter().enumerate() {
            self.ends[0][lane] = std::cmp::min_by_key(self.ends[0][lane], bits, rank);
            self.ends[1][lane] = std::cmp::max_by_key(self.ends[1][lane], bits, rank);
        }
        self
    }

    fn hex(self) -> [Hex; 2] {
        self.ends.map(|lanes| Value { ty: self.ty, lanes }.hex())
    }

    /// Values from one end to the other, since a function such as `fract` has its extremes anywhere.
    fn samples(self) -> impl Iterator<Item = Lanes> {
        let scalar = self.ty.scalar;
        (0..=MOST_INTERVALS).map(move |at| {
            std::array::from_fn(|lane| {
                let [low, high] = self.ends.map(|end| i128::from(scalar.rank(end[lane])));
                scalar.at_rank(
                    (low + (high - low) * i128::from(at) / i128::from(MOST_INTERVALS)) as i64,
                )
            })
        })
    }
}

/// Each node's value if one step gave another, and every later step were correctly rounded.
fn varied(steps: &Steps, values: &Values<Lanes>, source: ValueId, value: Lanes) -> Values<Lanes> {
    let mut varied = values.clone();
    varied[source] = value;
    for at in values.indices().skip(source.index() + 1) {
        if steps.function[at].args.iter().any(|&arg| varied[arg] != values[arg]) {
            varied[at] = steps.computed(at, &varied);
        }
    }
    varied
}

/// The results that a real chip may give. `None` if the emulator knows every bit on the way.
/// `place` gives a node's number among the steps that are shown.
pub fn spread(
    steps: &Steps,
    apart: &Observed,
    whole: &CaseResult,
    place: impl Fn(ValueId) -> Option<usize>,
    device: &mut dyn Device,
) -> Result<Option<Spread>> {
    let is_taken = steps.taken(&apart.lanes);
    let is_suspect = |&at: &ValueId| is_taken[at] && apart.is_approximate[at];
    let suspects: Vec<_> = steps.ids().filter(is_suspect).collect();
    let Some(got) = whole.bits().filter(|_| whole.is_approximate() || !suspects.is_empty()) else {
        return Ok(None);
    };
    let ty = steps.function[steps.result].ty;
    let stepwise = apart.lanes[steps.result];
    let mut results = Extent::of(ty, got, whole.tries());
    // Of the step whose unknown bits move the result the most.
    let (mut widest, mut source, mut source_range, mut magnified_at) = (0, None, None, None);
    let alone = steps.run_each(&suspects, &apart.lanes, device)?;
    let sources = suspects.into_iter().zip(alone).filter(|(_, actual)| actual.is_approximate());
    for (node, actual) in sources.take(MOST_SOURCES) {
        let extent = Extent::of(steps.function[node].ty, apart.lanes[node], actual.tries());
        let mut samples: Vec<_> = extent.samples().collect();
        samples.dedup();
        for values in samples.into_iter().map(|value| varied(steps, &apart.lanes, node, value)) {
            let result = values[steps.result];
            // What the compiler has rewritten no longer follows these steps.
            if got == stepwise {
                results = results.with(result);
            }
            let distance = steps.distance(steps.result, result, stepwise);
            if distance > widest {
                (widest, source, source_range) = (distance, place(node), Some(extent.hex()));
                let descent = Descent::new(steps, [&apart.lanes, &values]);
                magnified_at = descent.and_then(|descent| place(descent.magnifier?));
            }
        }
    }
    Ok(Some(Spread { range: results.hex(), source, source_range, magnified_at }))
}
