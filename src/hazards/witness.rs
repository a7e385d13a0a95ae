//! Makes the operands of a hazard as plain as they can be, and finds where it begins.

use super::population::{Interval, Population};
use crate::float::Format;
use crate::ir::Case;
use crate::search::first_where;
use std::convert::Infallible;
use std::ops::Range;

/// Past so many floats, only whole arrays are changed.
const MOST_LANES: usize = 40;
/// A hazard has a threshold if it shows at so many values beyond that.
const CHECKS: u64 = 24;

/// Lower for a number with fewer digits that is nearer to 1.
fn oddness(format: Format, bits: u64) -> f64 {
    let value = format.to_f64(bits);
    let digits =
        (0..17).position(|digits| format.nearest(rounded(value, digits)) == bits).unwrap_or(17);
    if value == 0.0 {
        0.05
    } else {
        digits as f64 + value.abs().log10().abs().min(50.0) + if value < 0.0 { 0.1 } else { 0.0 }
    }
}

/// To so many digits after the first.
fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.digits$e}").parse().unwrap_or(value)
}

pub struct Simplifier<'a, F> {
    pub population: &'a Population<'a>,
    /// Whether a case has the hazard.
    pub shows: F,
}

/// The hazard shows from this magnitude of some entries on, all of which have one value.
pub struct Onset {
    pub entries: Range<usize>,
    pub bits: u64,
}

impl<F: Fn(&[u64]) -> bool> Simplifier<'_, F> {
    /// The entries that may be changed together, whole arrays first.
    fn units(&self) -> Vec<(Range<usize>, Interval, Format)> {
        let Population { groups, domains, .. } = self.population;
        let lanes = groups.iter().filter(|group| group.len() > 1 && domains.len() <= MOST_LANES);
        let lanes = lanes.flat_map(|group| group.clone().map(|at| at..at + 1));
        let unit = |entries: Range<usize>| {
            let domain = domains[entries.start];
            let is_alike = domains[entries.clone()].iter().all(|other| other.span == domain.span);
            Some((entries, domain, domain.scalar.format().filter(|_| is_alike)?))
        };
        groups.iter().cloned().chain(lanes).filter_map(unit).collect()
    }

    fn with(case: &[u64], entries: &Range<usize>, bits: u64) -> Case {
        let mut case = case.to_vec();
        case[entries.clone()].fill(bits);
        case
    }

    pub fn plainest(&self, mut case: Case) -> Case {
        let units = self.units();
        for (entries, domain, format) in units.iter().cycle().take(2 * units.len()) {
            let own = format.to_f64(case[entries.start]);
            let decades = (-8..=8)
                .flat_map(|power| [1.0, 2.0, 3.0, 5.0].map(|digit| digit * 10f64.powi(power)));
            let values =
                [0.0, 1.0, -1.0, 4.0].into_iter().chain((0..8).map(|digits| rounded(own, digits)));
            let values = values.chain(
                decades
                    .filter(|_| case.len() <= MOST_LANES || entries.len() > 1)
                    .map(|value| value.copysign(own)),
            );
            let mut plainer: Vec<_> = values
                .map(|value| domain.nearest(*format, value))
                .map(|bits| (oddness(*format, bits), bits))
                .collect();
            let is_even = case[entries.clone()].iter().all(|&bits| bits == case[entries.start]);
            plainer.retain(|&(odd, _)| !is_even || odd < oddness(*format, case[entries.start]));
            plainer.sort_by(|a, b| a.0.total_cmp(&b.0));
            plainer.dedup();
            let mut tries =
                plainer.into_iter().take(40).map(|(_, bits)| Self::with(&case, entries, bits));
            if let Some(plain) = tries.find(|case| (self.shows)(case)) {
                case = plain;
            }
        }
        case
    }

    /// With the other operands as they are.
    pub fn onset(&self, case: &[u64]) -> Option<Onset> {
        let of_unit = |(entries, domain, format): (Range<usize>, Interval, Format)| {
            let own = case[entries.start];
            let [least, greatest] = domain
                .magnitudes(format)
                .map(|end| domain.nearest(format, end.copysign(format.to_f64(own))));
            let (sign, [least, greatest]) =
                (own & format.sign_bit(), [least, greatest].map(|end| format.magnitude(end)));
            let shows =
                |magnitude: u64| (self.shows)(&Self::with(case, &entries, sign | magnitude));
            let is_even = case[entries.clone()].iter().all(|&bits| bits == own);
            if !is_even || !(least + 1..=greatest).contains(&format.magnitude(own)) || shows(least)
            {
                return None;
            }
            let steps = (format.magnitude(own) - least) as usize;
            let Ok(first) =
                first_where(0..steps, |step| Ok::<_, Infallible>(shows(least + step as u64)));
            let first = least + first as u64;
            let lasts = (1..=CHECKS).all(|turn| shows(first + (greatest - first) / CHECKS * turn));
            lasts.then_some(Onset { entries, bits: sign | first })
        };
        self.units().into_iter().find_map(of_unit)
    }
}
