//! Writes the shader of a sweep, which makes its operands from a case's number.

use super::print::{self, Body};
use crate::eval::BLOCK;
use crate::float::{Format, Scalar};
use crate::operands::{Field, FieldSource, Space};
use crate::probe::Probe;
use crate::vocabulary::Variant;
use crate::words::join;
use rayon::prelude::*;

const WORKGROUP: u32 = 256;
/// Pinned operands are loaded from this many copies in turn, so that they are not uniform.
const PIN_COPIES: usize = 64;
/// The first case's number, twice: a compiler that saw two forms share an operand would merge them.
const HEADER: usize = 2;
/// Small enough for a desktop's watchdog and for every device's largest buffer.
const CHUNK_BYTES: usize = 16 << 20;

pub struct SweepShader {
    pub wgsl: String,
    space: Space,
    /// The width in bits of an output element, and how many planes of them a chunk has.
    pub element: u32,
    pub planes: usize,
    /// Cases for each dispatch.
    pub chunk: usize,
    /// Cases for each element: a comparison of two forms returns one bit for each.
    pub density: usize,
    /// Words of the input buffer for each case, or for each copy of the pins.
    stride: usize,
}

impl SweepShader {
    /// With `against`, whose operands must be the probe's, the results are bits that mark disagreement.
    /// Beside it stands the results' format if any two NaNs are to count as equal.
    pub fn new(
        probe: &Probe,
        against: Option<(&Probe, Option<Format>)>,
        variant: Variant,
        space: &Space,
    ) -> Self {
        let forms = 1 + usize::from(against.is_some() || variant.is_folded());
        let loaded = space.fields.iter().filter(|field| is_loaded(field));
        let stride = forms * loaded.map(|field| print::word_count(field.scalar)).sum::<usize>();
        let result = probe.result();
        let (element, planes, density) = match against {
            Some(_) => (32, 1, 32),
            None => (result.scalar.width(), forms * result.lanes, 1),
        };
        let input_bits = if space.is_sampled() { 32 * stride } else { 0 };
        let bits_a_case = input_bits.max(element as usize * planes / density);
        let chunk = (1usize << (8 * CHUNK_BYTES / bits_a_case).ilog2())
            .min(1 << 25)
            .min((space.count as usize).next_power_of_two())
            .max(BLOCK * 8);
        let space = space.clone();
        let sweep = Self { wgsl: String::new(), space, element, planes, chunk, density, stride };
        let lanes = |value: &String| print::lanes(result, value);
        let mut body = Body::default();
        body.line("let start0 = operands[0]; let start1 = operands[1];");
        match against {
            None => {
                body.line("let index = id.x;");
                // A folded variant is followed by the unfolded one, so that the two can be compared.
                let variants = [variant, Variant::Runtime];
                let form = |form: usize| sweep.form(&mut body, probe, variants[form], form);
                let values: Vec<_> = (0..forms).map(form).collect();
                for (plane, lane) in values.iter().flat_map(lanes).enumerate() {
                    let value = print::as_element(result.scalar, &lane);
                    body.line(&format!("results[{}u + index] = {value};", plane * chunk));
                }
            }
            Some((other, equal_nans)) => {
                body.line("var marks = 0u;");
                body.line("for (var bit = 0u; bit < 32u; bit++) {");
                body.line("let index = id.x * 32u + bit;");
                let left = lanes(&sweep.form(&mut body, probe, variant, 0));
                let right = lanes(&sweep.form(&mut body, other, variant, 1));
                let words = |lane: &String| print::as_words(result.scalar, lane);
                let lane = |(left, right)| differs(&words(left), &words(right), equal_nans);
                let differs = join(left.iter().zip(&right).map(lane), " | ");
                body.line(&format!("marks |= u32({differs}) << bit;"));
                body.line("}");
                body.line("results[id.x] = marks;");
            }
        }
        let head = print::directives([probe].into_iter().chain(against.map(|(other, _)| other)));
        Self { wgsl: body.into_shader(&head, print::element(element), WORKGROUP), ..sweep }
    }

    /// Writes one form with its operands, and returns the name of its result.
    fn form(&self, body: &mut Body, probe: &Probe, variant: Variant, form: usize) -> String {
        let number = body.bind("number", &format!("start{form} + index"));
        let row =
            if self.space.is_sampled() { "index".into() } else { format!("index % {PIN_COPIES}u") };
        let start = HEADER + form * self.stride / 2;
        let source = body.bind("source", &format!("{start}u + ({row}) * {}u", self.stride));
        let mut offset = 0;
        let mut operands = vec![];
        for (operand, param) in probe.params.iter().enumerate() {
            let mut lanes = vec![];
            for field @ &Field { scalar, .. } in &self.space.fields[probe.lanes_of(operand)] {
                lanes.push(match field.source {
                    FieldSource::Counted { first, shift, mask } => {
                        let steps = format!("(({number} >> {shift}u) & {mask:#x}u)");
                        counted(body, scalar, first, &steps)
                    }
                    FieldSource::Pinned(bits) if variant.constant_operand() == Some(operand) => {
                        body.constant(scalar, bits)
                    }
                    _ => print::load(scalar, &source, offset),
                });
                offset += if is_loaded(field) { print::word_count(scalar) } else { 0 };
            }
            operands.push(body.bind("operand", &print::vector(param.ty, lanes)));
        }
        body.probe(probe, &operands)
    }

    pub fn workgroups(&self) -> u32 {
        (self.chunk / self.density) as u32 / WORKGROUP
    }

    pub fn output_bytes(&self) -> u64 {
        (self.planes * self.chunk / self.density * self.element as usize / 8) as u64
    }

    /// The input buffer for the chunk whose first case is `start`.
    pub fn input(&self, start: u64) -> Vec<u32> {
        let rows = if self.space.is_sampled() { self.chunk } else { PIN_COPIES };
        let mut words = vec![start as u32; HEADER + rows * self.stride];
        let blocks = words[HEADER..].par_chunks_mut(BLOCK * self.stride.max(1)).enumerate();
        blocks.for_each(|(block, words)| {
            let mut columns = self.space.columns();
            self.space.fill(start / BLOCK as u64 + block as u64, &mut columns);
            let loaded =
                self.space.fields.iter().zip(&columns).filter(|(field, _)| is_loaded(field));
            for (at, row) in words.chunks_mut(self.stride).enumerate() {
                let values = loaded
                    .clone()
                    .flat_map(|(field, column)| print::words(field.scalar, column.get(at)));
                row.iter_mut().zip(values.cycle()).for_each(|(word, value)| *word = value);
            }
        });
        words
    }
}

fn is_loaded(field: &Field) -> bool {
    !matches!(field.source, FieldSource::Counted { .. })
}

/// Whether two lanes, as words with the lowest first, have other bits.
fn differs(left: &[String], right: &[String], equal_nans: Option<Format>) -> String {
    let words =
        join(left.iter().zip(right).map(|(left, right)| format!("({left} != {right})")), " | ");
    let Some(format) = equal_nans else { return words };
    let is_nan = |words: &[String]| {
        let shift = format.width().saturating_sub(32);
        let high = &words[words.len() - 1];
        let low = if shift > 0 { format!(" | u32({} != 0u)", words[0]) } else { String::new() };
        let (magnitude, infinity) = ((format.sign_bit() - 1) >> shift, format.infinity() >> shift);
        format!("((({high} & {magnitude:#x}u){low}) > {infinity:#x}u)")
    };
    format!("(({words}) & !({} & {}))", is_nan(left), is_nan(right))
}

/// The value `steps` places after rank `first`.
fn counted(body: &mut Body, scalar: Scalar, first: i64, steps: &str) -> String {
    let word = print::bits_type(scalar);
    let literal = |bits: u64| print::literal(word, bits & word.mask());
    let first = if scalar == Scalar::U64 { scalar.at_rank(first) } else { first as u64 };
    let rank = body.bind("rank", &format!("{} + {word}({steps})", literal(first)));
    let bits = scalar.format().map_or(rank.clone(), |format| {
        let (sign, most) = (literal(format.sign_bit()), literal(word.mask() >> 1));
        format!("select({rank}, ~{rank} | {sign}, {rank} > {most})")
    });
    print::from_bits(scalar, &bits)
}
