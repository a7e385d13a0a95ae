//! Draws operands within their ranges, as programs meet them: spread out, of one size, nearly equal, or round.

use crate::float::{Format, Scalar};
use crate::ir::Case;
use crate::operands::{array_of, generator};
use crate::probe::Probe;
use itertools::Itertools;
use rand::{RngExt, rngs::ChaCha8Rng};
use std::ops::Range;

/// The largest magnitude of a float that has no range.
pub const MODERATE: f64 = 1000.0;
/// The range of such an integer.
pub const COUNTS: (u64, u64) = (1, 8);

/// The least magnitude but zero that is tried in a moderate range. A half's square is then still normal.
pub fn least_magnitude(format: Format) -> f64 {
    if format == Format::F16 { 1.0 / 128.0 } else { 1e-8 }
}

/// The values that one entry of a case may have.
#[derive(Clone, Copy)]
pub struct Interval {
    pub scalar: Scalar,
    /// As ranks.
    pub span: (i64, i64),
    pub is_given: bool,
}

impl Interval {
    fn new(scalar: Scalar, given: Option<(i64, i64)>) -> Self {
        let usual = match scalar.format() {
            Some(format) => [-MODERATE, MODERATE].map(|end| format.nearest(end)),
            None if scalar == Scalar::Bool => [0, 1],
            None => COUNTS.into(),
        };
        Self {
            scalar,
            span: given.unwrap_or(usual.map(|bits| scalar.rank(bits)).into()),
            is_given: given.is_some(),
        }
    }

    pub fn ends(self, format: Format) -> [f64; 2] {
        [self.span.0, self.span.1].map(|rank| format.to_f64(format.at_rank(rank)))
    }

    /// The same without an infinity.
    fn finite_ends(self, format: Format) -> [f64; 2] {
        let largest = format.to_f64(format.max_finite());
        self.ends(format).map(|end| end.clamp(-largest, largest))
    }

    /// The least and the greatest that are tried, apart from zero and infinity.
    pub fn magnitudes(self, format: Format) -> [f64; 2] {
        let [low, high] = self.finite_ends(format);
        let greatest = low.abs().max(high.abs());
        let least = if low > 0.0 || high < 0.0 {
            low.abs().min(high.abs())
        } else {
            least_magnitude(format) * greatest.min(1.0)
        };
        [least, greatest]
    }

    /// The nearest value that it has.
    pub fn nearest(self, format: Format, value: f64) -> u64 {
        let ([low, high], least) = (self.ends(format), self.magnitudes(format)[0]);
        let value = if (low..=high).contains(&value) || !(low..=high).contains(&-value) {
            value
        } else {
            -value
        };
        let value = if value != 0.0 && value.abs() < least { least.copysign(value) } else { value };
        format.at_rank(format.rank(format.nearest(value)).clamp(self.span.0, self.span.1))
    }
}

/// How the floats of one operand, or of one array, are drawn. Its numbers are from 0 to 1.
#[derive(Clone, Copy)]
enum Draw {
    Uniform,
    AnySize,
    OneSize(f64),
    /// Around a centre, with so many equal digits. Past 1 they are all equal.
    Cluster(f64, f64),
    Round,
    OneRound(f64),
}

impl Draw {
    fn any(rng: &mut ChaCha8Rng) -> Self {
        match rng.random_range(0..10u32) {
            0 | 1 => Self::Uniform,
            2 | 3 => Self::AnySize,
            4 | 5 => Self::OneSize(rng.random()),
            6 | 7 => Self::Cluster(rng.random(), 1.25 * rng.random::<f64>()),
            8 => Self::Round,
            _ => Self::OneRound(rng.random()),
        }
    }

    fn value(self, domain: Interval, format: Format, rng: &mut ChaCha8Rng) -> f64 {
        let ([least, greatest], [low, high]) =
            (domain.magnitudes(format), domain.finite_ends(format));
        // Half of the sizes are from 1/4 up, whatever the range.
        let size = |share: f64| {
            let middle = 0.25f64.clamp(least, greatest);
            let (from, to) = if share < 0.5 { (least, middle) } else { (middle, greatest) };
            from * (to / from.max(f64::MIN_POSITIVE)).powf((2.0 * share).fract())
        };
        let round = |share: f64| {
            let [low, high] = domain.ends(format);
            [0.0, 0.0, 1.0, -1.0, 0.5, 2.0, 3.0, low, low, high][(share * 10.0) as usize]
        };
        let (share, signed) = (rng.random::<f64>(), 2.0 * rng.random::<f64>() - 1.0);
        match self {
            Self::Uniform => low * (1.0 - share) + high * share,
            Self::AnySize => size(share).copysign(signed),
            Self::OneSize(own) => size(own) * signed,
            Self::Cluster(centre, digits) => {
                let spread = if digits > 1.0 {
                    0.0
                } else {
                    0.5f64.powf(2.0 + digits * f64::from(format.fraction_bits() - 2))
                };
                size((4.0 * centre).fract())
                    * (1.0 + spread * signed)
                    * if centre < 0.25 { -1.0 } else { 1.0 }
            }
            Self::Round => round(share),
            Self::OneRound(own) => round(own),
        }
    }
}

pub struct Population<'a> {
    probe: &'a Probe,
    pub domains: Vec<Interval>,
    /// The entries of each operand, of which an array's elements make one.
    pub groups: Vec<Range<usize>>,
    seed: u64,
}

impl<'a> Population<'a> {
    pub fn new(probe: &'a Probe, seed: u64) -> Self {
        let (mut groups, mut end) = (vec![], 0);
        for (_, params) in &probe.params.iter().chunk_by(|param| (array_of(&param.name), param.ty))
        {
            let start = end;
            end += params.map(|param| param.ty.lanes).sum::<usize>();
            groups.push(start..end);
        }
        let domains = probe
            .inputs()
            .enumerate()
            .map(|(at, scalar)| Interval::new(scalar, probe.bounds.get(at).copied().flatten()))
            .collect();
        Self { probe, domains, groups, seed }
    }

    /// The same for one number and seed, on any number of cores.
    pub fn case(&self, number: usize) -> Case {
        let rng = &mut generator(self.seed, &format!("hazard {number}"));
        let shared = rng.random_ratio(1, 2).then(|| Draw::any(rng));
        // A kernel's sizes are those under which it is known to do its work.
        let all_pins = self.probe.source.user_text().map_or(&[][..], |text| text.integer_pins());
        let pins = all_pins.get(number % all_pins.len().max(1));
        let mut case: Case = vec![];
        for group in &self.groups {
            let style = shared.unwrap_or_else(|| Draw::any(rng));
            let repeats = group.start >= group.len() && rng.random_ratio(1, 8);
            for at in group.clone() {
                let domain = self.domains[at];
                let pin = pins.filter(|_| !domain.is_given).and_then(|pins| pins.all[at]);
                let earlier = repeats
                    .then(|| at - group.len())
                    .filter(|&at| self.domains[at].scalar == domain.scalar);
                case.push(match (domain.scalar.format(), earlier) {
                    (Some(format), Some(earlier)) => {
                        domain.nearest(format, format.to_f64(case[earlier]))
                    }
                    (Some(format), _) => domain.nearest(format, style.value(domain, format, rng)),
                    _ => pin.unwrap_or_else(|| {
                        domain.scalar.at_rank(rng.random_range(domain.span.0..=domain.span.1))
                    }),
                });
            }
        }
        case
    }
}
