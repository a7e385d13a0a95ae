//! How far a function's result can move with the bits that the emulator cannot know.

use super::descent::Descent;
use super::steps::{Steps, Values};
use crate::device::Device;
use crate::error::Result;
use crate::float::{Lanes, Type, Value};
use crate::vocabulary::CaseResult;

/// So many of a function's approximate steps are varied, each over at most so many intervals.
const MOST_SOURCES: usize = 64;
const MOST_INTERVALS: i64 = 32;

/// The lowest and the highest of some values, lane by lane.
#[derive(Clone, Copy)]
pub struct Extent {
    ty: Type,
    pub ends: [Lanes; 2],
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

/// The step whose unknown bits move the result the most.
pub struct Source {
    pub node: usize,
    pub extent: Extent,
    pub magnifier: Option<usize>,
}

/// Each node's value if one step gave another, and every later step were correctly rounded.
fn varied(steps: &Steps, values: &[Lanes], source: usize, value: Lanes) -> Vec<Lanes> {
    let mut varied = values.to_vec();
    varied[source] = value;
    for at in source + 1..values.len() {
        if steps.nodes[at].args.iter().any(|&arg| varied[arg] != values[arg]) {
            varied[at] = steps.computed(at, &varied);
        }
    }
    varied
}

/// The results that a real chip may give. `None` if the emulator knows every bit on the way.
pub fn spread(
    steps: &Steps,
    apart: &Values,
    whole: &CaseResult,
    device: &mut dyn Device,
) -> Result<Option<(Extent, Option<Source>)>> {
    let is_taken = steps.taken(&apart.lanes);
    let is_suspect = |&at: &usize| steps.is_step(at) && is_taken[at] && apart.is_approximate[at];
    let suspects: Vec<_> = (0..steps.nodes.len()).filter(is_suspect).collect();
    let Some(got) = whole.bits().filter(|_| whole.is_approximate() || !suspects.is_empty()) else {
        return Ok(None);
    };
    let ty = steps.nodes[steps.result].ty;
    let stepwise = apart.lanes[steps.result];
    let mut results = Extent::of(ty, got, whole.tries());
    let mut widest = (0, None);
    let alone =
        steps.run_each(suspects.iter().map(|&at| (at..at + 1, at)), &apart.lanes, device)?;
    let sources = suspects.into_iter().zip(alone).filter(|(_, actual)| actual.is_approximate());
    for (node, actual) in sources.take(MOST_SOURCES) {
        let extent = Extent::of(steps.nodes[node].ty, apart.lanes[node], actual.tries());
        let mut samples: Vec<_> = extent.samples().collect();
        samples.dedup();
        for values in samples.into_iter().map(|value| varied(steps, &apart.lanes, node, value)) {
            let result = values[steps.result];
            // What the compiler has rewritten no longer follows these steps.
            if got == stepwise {
                results = results.with(result);
            }
            let ulps = Value { ty, lanes: result }.ulp_distance(&Value { ty, lanes: stepwise });
            let distance = ulps.unwrap_or(0).max(u64::from(result != stepwise));
            if distance > widest.0 {
                let magnifier =
                    Descent::new(steps, [&apart.lanes, &values]).and_then(|own| own.magnifier);
                widest = (distance, Some(Source { node, extent, magnifier }));
            }
        }
    }
    Ok(Some((results, widest.1)))
}
