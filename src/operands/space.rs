//! Numbers the inputs of a sweep from zero, and makes the cases of any block of them.

use super::generator;
use super::random::random_bits;
use crate::error::{Result, bad_input, excerpt};
use crate::eval::{BLOCK, Column};
use crate::float::{Scalar, Value, parse_scalar};
use crate::ir::Case;
use crate::probe::{Bounds, Probe};
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// How one entry of a case follows from its number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FieldSource {
    Pinned(u64),
    /// The value whose rank is `first + (number >> shift & mask)`.
    Counted {
        first: i64,
        shift: u32,
        mask: u32,
    },
    /// Drawn at random, if need be from a range of ranks.
    Sampled(Option<(i64, i64)>),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Field {
    pub scalar: Scalar,
    pub source: FieldSource,
}

impl Field {
    pub fn is_pinned(&self) -> bool {
        matches!(self.source, FieldSource::Pinned(_))
    }
}

/// The case at one place of a block's columns.
pub fn case_at(columns: &[Column], at: usize) -> Case {
    columns.iter().map(|column| column.get(at)).collect()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Space {
    pub fields: Vec<Field>,
    pub count: u64,
    pub seed: u64,
}

const MOST_SAMPLES: u64 = 1 << 40;

impl Space {
    /// Counts through the operands that are not pinned in total order, the last one fastest.
    pub fn new(
        probe: &Probe,
        pins: &[Option<Value>],
        range: Option<&str>,
        samples: Option<u64>,
        seed: u64,
    ) -> Result<Self> {
        let lanes = probe.params.iter().zip(pins).flat_map(|(param, pin)| {
            (0..param.ty.lanes)
                .map(move |lane| pin.map(|pin| param.ty.scalar.rank(pin.lanes[lane])))
        });
        Self::within(probe, &lanes.map(|rank| rank.zip(rank)).collect(), range, samples, seed)
    }

    /// The same where an operand may have a range of its own. That one is then the slowest.
    pub fn within(
        probe: &Probe,
        bounds: &Bounds,
        range: Option<&str>,
        samples: Option<u64>,
        seed: u64,
    ) -> Result<Self> {
        let field = |(scalar, &span): (Scalar, &Option<(i64, i64)>)| match span {
            Some((first, last)) if first == last => {
                Field { scalar, source: FieldSource::Pinned(scalar.at_rank(first)) }
            }
            _ => Field { scalar, source: FieldSource::Sampled(span) },
        };
        let mut fields: Vec<_> = probe.inputs().zip(bounds).map(field).collect();
        let mut free: Vec<_> = fields.iter_mut().filter(|field| !field.is_pinned()).collect();
        let span_of =
            |field: &Field| if let FieldSource::Sampled(span) = field.source { span } else { None };
        free.sort_by_key(|field| span_of(field).is_none());
        let range = match (range, &free[..]) {
            (None, _) => None,
            (Some(_), [only]) if span_of(only).is_some() => {
                return Err(bad_input!("the operand has a range already; leave out --range"));
            }
            (Some(text), [only]) => Some(parse_range(text, only.scalar)?),
            _ => {
                return Err(bad_input!(
                    "--range needs exactly one scalar operand that is not pinned, but there are \
                     {}; pin the others, as in b=2",
                    free.len()
                ));
            }
        };
        if let Some(count) = samples {
            if !(1..=MOST_SAMPLES).contains(&count) {
                return Err(bad_input!("--samples must be from 1 to 2^40"));
            }
            free.iter_mut()
                .for_each(|field| field.source = FieldSource::Sampled(range.or(span_of(field))));
            return Ok(Self { fields, count, seed });
        }
        let mut count = 1u128;
        for field in free.iter_mut().rev() {
            if !count.is_power_of_two() {
                return Err(bad_input!(
                    "ranges of several operands are only sampled; give --samples N"
                ));
            }
            let (first, last) = range.or(span_of(field)).unwrap_or(field.scalar.ranks());
            let size = u128::from(last.abs_diff(first)) + 1;
            let mask = (size.next_power_of_two() - 1) as u32;
            field.source = FieldSource::Counted { first, shift: count.ilog2(), mask };
            count *= size;
            if count > 1 << 32 {
                return Err(bad_input!(
                    "this has more than 2^32 inputs; pin an operand (b=2), limit one with \
                     --range, or give --samples N"
                ));
            }
        }
        Ok(Self { fields, count: count as u64, seed })
    }

    pub fn is_sampled(&self) -> bool {
        self.fields.iter().any(|field| matches!(field.source, FieldSource::Sampled(_)))
    }

    pub fn columns(&self) -> Vec<Column> {
        let column = |field: &Field| {
            let mut column = Column::new(field.scalar.width());
            if let FieldSource::Pinned(bits) = field.source {
                column.fill(bits);
            }
            column
        };
        self.fields.iter().map(column).collect()
    }

    /// Writes one block's cases into columns from [`Self::columns`].
    pub fn fill(&self, block: u64, columns: &mut [Column]) {
        let mut rng = None;
        for (Field { scalar, source }, column) in self.fields.iter().zip(columns) {
            match *source {
                FieldSource::Pinned(_) => {}
                // `count_into` neither fills high words nor cuts off the sign of a narrow integer.
                FieldSource::Counted { first, shift, mask }
                    if scalar.width() == 64 || (scalar.is_signed() && *scalar != Scalar::I32) =>
                {
                    for at in 0..BLOCK {
                        let offset = (block * BLOCK as u64 + at as u64) >> shift & u64::from(mask);
                        column.set(at, scalar.at_rank(first.wrapping_add(offset as i64)));
                    }
                }
                FieldSource::Counted { first, shift, mask } => {
                    let sign = scalar.format().map_or(0, |format| format.sign_bit() as u32);
                    let start = (block * BLOCK as u64) as u32;
                    count_into(&mut column.low, start, [first as u32, shift, mask, sign]);
                }
                FieldSource::Sampled(range) => {
                    let rng = rng.get_or_insert_with(|| generator(self.seed, &block.to_string()));
                    for at in 0..BLOCK {
                        let bits = range
                            .map(|(first, last)| scalar.at_rank(rng.random_range(first..=last)));
                        column.set(at, bits.unwrap_or_else(|| random_bits(rng, *scalar)));
                    }
                }
            }
        }
    }

    pub fn block(&self, block: u64) -> Vec<Column> {
        let mut columns = self.columns();
        self.fill(block, &mut columns);
        columns
    }

    /// The cases of one block, at some places in it. Those past the last case are left out.
    pub fn cases(&self, block: u64, places: impl Iterator<Item = usize>) -> Vec<Case> {
        let columns = self.block(block);
        let inside = places.filter(|&at| block * BLOCK as u64 + (at as u64) < self.count);
        inside.map(|at| case_at(&columns, at)).collect()
    }

    /// At most `count` cases from `start`, both of which are whole blocks.
    pub fn cases_from(&self, start: u64, count: usize) -> Vec<Case> {
        let firsts = (start..self.count.min(start + count as u64)).step_by(BLOCK);
        firsts.flat_map(|first| self.cases(first / BLOCK as u64, 0..BLOCK)).collect()
    }

    pub fn case(&self, number: u64) -> Case {
        let counted = |field: &Field| match field.source {
            FieldSource::Pinned(bits) => Some(bits),
            FieldSource::Counted { first, shift, mask } => {
                let offset = number >> shift & u64::from(mask);
                Some(field.scalar.at_rank(first.wrapping_add(offset as i64)))
            }
            FieldSource::Sampled(_) => None,
        };
        let counted: Option<Case> = self.fields.iter().map(counted).collect();
        counted
            .unwrap_or_else(|| case_at(&self.block(number / BLOCK as u64), number as usize % BLOCK))
    }
}

/// `sign` is zero for an integer, whose rank is its value.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn count_into(out: &mut [u32], start: u32, field: [u32; 4]) {
    let [first, shift, mask, sign] = field;
    for (at, out) in out.iter_mut().enumerate() {
        let rank = first.wrapping_add(start.wrapping_add(at as u32) >> shift & mask);
        *out = if sign != 0 && (rank as i32) < 0 { !rank | sign } else { rank };
    }
}

pub(super) fn parse_range(text: &str, scalar: Scalar) -> Result<(i64, i64)> {
    let shown = excerpt(text);
    let ends = if text.contains("...") { None } else { text.split_once("..") };
    let (low, high) = ends.ok_or_else(|| {
        bad_input!("write the range `{shown}` as LO..HI, such as -1..1 or 0x00000001..0x007fffff")
    })?;
    let low = parse_scalar(low, scalar)?;
    let high = parse_scalar(high.trim_start_matches('='), scalar)?;
    match (scalar.rank(low), scalar.rank(high)) {
        (first, last) if first <= last => Ok((first, last)),
        _ => Err(bad_input!(
            "the range `{shown}` is empty, since ranges run in IEEE total order from -NaN up to \
             +NaN; swap its ends"
        )),
    }
}
