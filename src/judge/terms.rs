//! Bounds what any reassociation, distribution or fusion can give, by a running error analysis.
//!
//! However sums and products are rearranged, they add up the terms of one multiplied-out form. So
//! the error is at most that form's roundings times the sum of its terms' magnitudes, and what
//! underflow can lose. Any other operation's result is a factor of its own, known within a radius.

use super::bounds::outward;
use super::set::{Set, Span};
use crate::float::Format;

#[derive(Clone, Copy, Debug)]
pub struct Terms {
    /// The exact value, and how far the factors' own errors can move it.
    centre: f64,
    radius: f64,
    /// The sum of the terms' magnitudes.
    magnitude: f64,
    terms: f64,
    /// The most roundings within one term.
    depth: f64,
    /// No partial result is larger, and no partial product but zero is smaller. Neither passes 1.
    largest: f64,
    smallest: f64,
}

/// What one rounding can lose.
#[derive(Clone, Copy, Debug)]
pub struct RoundingError {
    pub relative: f64,
    pub underflow: f64,
}

/// A reciprocal is within 2.5 ULP.
const RECIPROCAL_ROUNDINGS: f64 = 3.0;

impl Terms {
    /// Any value between a set's ends. `None` unless they are finite.
    pub fn factor(set: &Set, format: Format) -> Option<Self> {
        let (first, last) = set.is_finite(format).then(|| set.hull())?;
        let [low, high] = [first, last].map(|rank| format.to_f64(format.at_rank(rank)));
        Some(Self::between(low, high))
    }

    fn between(low: f64, high: f64) -> Self {
        let magnitude = low.abs().max(high.abs());
        let radius = high / 2.0 - low / 2.0;
        Self {
            centre: low + radius,
            radius,
            magnitude,
            terms: 1.0,
            depth: 0.0,
            largest: magnitude.max(1.0),
            smallest: if magnitude == 0.0 { 1.0 } else { magnitude.min(1.0) },
        }
    }

    /// The same after one more rounding.
    pub fn rounded(self) -> Self {
        Self { depth: self.depth + 1.0, ..self }
    }

    pub fn negated(self) -> Self {
        Self { centre: -self.centre, ..self }
    }

    pub fn absolute(self) -> Self {
        Self { centre: self.centre.abs(), ..self }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            centre: self.centre + other.centre,
            radius: self.radius + other.radius,
            magnitude: self.magnitude + other.magnitude,
            terms: self.terms + other.terms,
            depth: self.depth.max(other.depth),
            largest: self.largest + other.largest,
            smallest: self.smallest.min(other.smallest),
        }
    }

    pub fn times(self, other: Self) -> Self {
        Self {
            centre: self.centre * other.centre,
            // Once it is distributed, each copy of a factor may be off in its own way.
            radius: self.magnitude * other.radius + other.magnitude * self.radius,
            magnitude: self.magnitude * other.magnitude,
            terms: self.terms * other.terms,
            depth: self.depth + other.depth + 1.0,
            largest: self.largest * other.largest,
            smallest: self.smallest * other.smallest,
        }
    }

    /// Allows for a partial result that is scaled up or down by `scale`, and scaled back later.
    pub fn with_hidden_scale(self, scale: f64) -> Self {
        Self { largest: self.largest * scale, ..self }
    }

    /// `None` if it could be a division by zero, or by a value for which nothing is promised.
    pub fn reciprocal(self, format: Format, loss: RoundingError) -> Option<Self> {
        let error = self.error(loss);
        let least = format.to_f64(format.min_normal());
        let is_safe =
            self.centre.abs() > error && self.smallest >= least && self.largest <= 1.0 / least;
        let inverse = Self::between(1.0 / (self.centre + error), 1.0 / (self.centre - error));
        is_safe.then(|| Self {
            depth: RECIPROCAL_ROUNDINGS,
            largest: inverse.largest.max(1.0 / self.smallest),
            smallest: inverse.smallest.min(1.0 / self.largest),
            ..inverse
        })
    }

    /// One that covers both.
    pub fn or(self, other: Self) -> Self {
        Self {
            centre: self.centre,
            radius: self.radius.max(other.radius + (other.centre - self.centre).abs()),
            magnitude: self.magnitude.max(other.magnitude),
            terms: self.terms.max(other.terms),
            depth: self.depth.max(other.depth),
            largest: self.largest.max(other.largest),
            smallest: self.smallest.min(other.smallest),
        }
    }

    fn error(self, loss: RoundingError) -> f64 {
        // One more than a term can meet, for a constant that a compiler folds on the way.
        let roundings = self.terms + self.depth;
        if roundings == 1.0 {
            return self.radius;
        }
        // This analysis is itself rounded, in f64.
        let growth = (roundings * (loss.relative + f64::EPSILON)).exp_m1();
        self.radius + growth * self.magnitude + roundings * loss.underflow * self.largest
    }

    /// The values within the error. `None` if some order overflows, so that there is no bound.
    pub fn span(self, format: Format, loss: RoundingError) -> Option<Span> {
        let error = self.error(loss);
        let is_bounded = self.largest + error <= format.to_f64(format.max_finite());
        is_bounded.then(|| outward(format, self.centre - error, self.centre + error))
    }
}
