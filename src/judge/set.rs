//! Defines the sets of permitted values that the engine computes with.
//!
//! A set is a few spans of ranks in total order, so the two zeros are distinct members and the NaNs
//! lie beyond the infinities. A flush adds the zeros without adding what lies between.

use super::difference::nearby;
use crate::float::{Format, Scalar};
use crate::vocabulary::Rule;
use smallvec::SmallVec;

/// First and last rank, both included.
pub type Span = (i64, i64);

pub const ZEROS: Span = (-1, 0);

/// Past this many, the closest spans merge, which can only permit more.
const MOST_SPANS: usize = 24;

#[derive(Clone, Debug, Default)]
pub struct Set {
    spans: SmallVec<[Span; 3]>,
}

/// The permitted values, or the rule under which any value is.
pub type Permitted = Result<Set, Rule>;

impl Set {
    pub fn point(rank: i64) -> Self {
        Self::of((rank, rank))
    }

    pub fn of(span: Span) -> Self {
        Self { spans: smallvec::smallvec![span] }
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn insert(&mut self, (mut first, mut last): Span) {
        self.spans.retain(|&mut (low, high)| {
            let touches = low <= last.saturating_add(1) && first <= high.saturating_add(1);
            if touches {
                (first, last) = (first.min(low), last.max(high));
            }
            !touches
        });
        self.spans.insert(self.spans.partition_point(|span| span.0 < first), (first, last));
        if self.spans.len() > MOST_SPANS {
            let gap = |&at: &usize| self.spans[at].0.abs_diff(self.spans[at - 1].1);
            let at = (1..self.spans.len()).min_by_key(gap).unwrap_or(1);
            self.spans[at - 1].1 = self.spans.remove(at).1;
        }
    }

    pub fn union(mut self, other: &Self) -> Self {
        other.spans.iter().for_each(|&span| self.insert(span));
        self
    }

    /// Of a float or a signed integer type.
    pub fn negated(&self, scalar: Scalar) -> Self {
        // The floats have two zeros.
        let opposite = |rank: i64| if scalar.format().is_some() { !rank } else { -rank };
        let spans = self.spans.iter().rev().map(|&(first, last)| (opposite(last), opposite(first)));
        Self { spans: spans.collect() }
    }

    pub fn remove(&mut self, (first, last): Span) {
        let outside = |&(low, high): &Span| {
            let before = first.checked_sub(1).map(|end| (low, high.min(end)));
            before.into_iter().chain(last.checked_add(1).map(|start| (low.max(start), high)))
        };
        let parts = self.spans.iter().flat_map(outside);
        self.spans = parts.filter(|(low, high)| low <= high).collect();
    }

    /// The members that lie in a span.
    pub fn within(&self, (first, last): Span) -> Self {
        let parts = self.spans.iter().map(|&(low, high)| (low.max(first), high.min(last)));
        Self { spans: parts.filter(|(low, high)| low <= high).collect() }
    }

    pub fn meets(&self, (first, last): Span) -> bool {
        self.spans.iter().any(|&(low, high)| low <= last && first <= high)
    }

    pub fn contains(&self, rank: i64) -> bool {
        self.meets((rank, rank))
    }

    pub fn hull(&self) -> Span {
        (self.spans[0].0, self.spans[self.spans.len() - 1].1)
    }

    /// Whether it has numbers, and they span at most an eighth of their size, or of 1 if they are smaller.
    pub fn is_narrow(&self, scalar: Scalar) -> bool {
        let largest = scalar.format().map_or(i64::MAX, |format| format.max_finite() as i64);
        let numbers = self.within((!largest, largest));
        if numbers.spans.is_empty() {
            return false;
        }
        let value = |rank| scalar.format().map_or(rank as f64, |f| f.to_f64(f.at_rank(rank)));
        let (low, high) = (value(numbers.hull().0), value(numbers.hull().1));
        high - low <= low.abs().max(high.abs()).max(1.0) / 8.0
    }

    /// Whether any member's magnitude lies between two bit patterns.
    pub fn has_magnitude(&self, low: u64, high: u64) -> bool {
        self.meets((low as i64, high as i64)) || self.meets((!(high as i64), !(low as i64)))
    }

    pub fn has_subnormal(&self, format: Format) -> bool {
        self.has_magnitude(1, format.min_normal() - 1)
    }

    pub fn has_nan(&self, format: Format) -> bool {
        self.has_magnitude(format.infinity() + 1, format.sign_bit() - 1)
    }

    pub fn is_finite(&self, format: Format) -> bool {
        !self.has_magnitude(format.infinity(), format.sign_bit() - 1)
    }

    /// Whether any member is finite.
    pub fn has_number(&self, format: Format) -> bool {
        self.has_magnitude(0, format.max_finite())
    }

    pub fn has_signalling(&self, format: Format) -> bool {
        self.has_magnitude(format.infinity() + 1, format.quiet_nan() - 1)
    }

    fn add_magnitudes(&mut self, low: u64, high: u64) {
        self.insert((low as i64, high as i64));
        self.insert((!(high as i64), !(low as i64)));
    }

    pub fn add_nans(&mut self, format: Format) {
        self.add_magnitudes(format.infinity() + 1, format.sign_bit() - 1);
    }

    pub fn add_quiet_nans(&mut self, format: Format) {
        self.add_magnitudes(format.quiet_nan(), format.sign_bit() - 1);
    }

    pub fn add_zeros(&mut self) {
        self.insert((-1, 0));
    }

    pub fn ignore_zero_sign(&mut self) {
        if self.meets((-1, 0)) {
            self.add_zeros();
        }
    }

    /// Adds what an approximation with no stated bound may give for each number: the first half of
    /// its digits. Near a root of a wave or a logarithm, only an absolute error can be asked for.
    pub fn add_approximations(&mut self, format: Format, is_absolute: bool) {
        let infinity = format.infinity() as i64;
        let steps = nearby(format) as i64;
        let absolute =
            if is_absolute { 1.0 / (1u64 << (format.fraction_bits() / 2)) as f64 } else { 0.0 };
        for (first, last) in self.within((-infinity, infinity - 1)).spans {
            self.insert(((first - steps).max(!infinity), (last + steps).min(infinity)));
            let [low, high] = [first, last].map(|rank| format.to_f64(format.at_rank(rank)));
            self.insert((
                format.rank(format.nearest(low - absolute)),
                format.rank(format.nearest(high + absolute)),
            ));
        }
    }

    pub fn drop_subnormals(&mut self, format: Format) {
        let last = format.min_normal() as i64 - 1;
        self.remove((1, last));
        self.remove((!last, !1));
    }

    /// Such as `0x3f7fffff to 0x3f800001, or any NaN`.
    pub fn describe(&self, scalar: Scalar) -> String {
        self.describe_as(scalar, |bits| scalar.hex(bits))
    }

    pub fn describe_as(&self, scalar: Scalar, spell: impl Fn(u64) -> String) -> String {
        let mut numbers = self.clone();
        let nans = scalar.format().and_then(|format| {
            let signalling = format.infinity() + 1;
            let quiet = format.quiet_nan();
            let last = format.sign_bit() - 1;
            let holds = |&(low, _): &(u64, &str)| {
                let mut all = Self::default();
                all.add_magnitudes(low, last);
                all.spans
                    .iter()
                    .all(|span| self.spans.iter().any(|held| held.0 <= span.0 && span.1 <= held.1))
            };
            let (low, words) =
                [(signalling, "any NaN"), (quiet, "any quiet NaN")].into_iter().find(holds)?;
            numbers.remove((low as i64, i64::MAX));
            numbers.remove((i64::MIN, !(low as i64)));
            Some(words.to_string())
        });
        let hex = |rank| spell(scalar.at_rank(rank));
        let span = |&(first, last): &Span| match last.abs_diff(first) {
            0 => hex(first),
            1 => format!("{} or {}", hex(first), hex(last)),
            _ => format!("{} to {}", hex(first), hex(last)),
        };
        crate::words::join(numbers.spans.iter().map(span).chain(nans), " or ")
    }

    /// The spans, cut where an operation may stop being monotonic: at zeros, infinities and NaNs,
    /// and where an integer changes its sign.
    /// Those of at most `few` members are cut into single values.
    pub fn pieces(&self, scalar: Scalar, few: u64) -> SmallVec<[Span; 4]> {
        let infinity = scalar.format().map_or(0, |format| format.infinity() as i64);
        let starts = match scalar.format() {
            Some(_) => &[!infinity, -infinity, -1, 0, 1, infinity, infinity + 1][..],
            None => &[scalar.rank(0), scalar.rank(1), scalar.rank(0) + (1 << 31)],
        };
        let mut pieces = SmallVec::new();
        for &(mut first, last) in &self.spans {
            loop {
                let next = starts.iter().find(|&&start| first < start && start <= last);
                let end = next.map_or(last, |start| start - 1);
                if end.abs_diff(first) < few {
                    pieces.extend((first..=end).map(|rank| (rank, rank)));
                } else {
                    pieces.push((first, end));
                }
                let Some(&start) = next else { break };
                first = start;
            }
        }
        pieces
    }
}
