//! The shader of a sweep, which makes its own operands from a case's number.

use super::print::{self, Body};
use crate::float::{Format, Scalar};
use crate::model::BLOCK;
use crate::operands::{Field, Source, Space};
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
        let is_loaded = |field: &&Field| !matches!(field.source, Source::Counted { .. });
        let stride = forms
            * space
                .fields
                .iter()
                .filter(is_loaded)
                .map(|field| field.scalar.width().div_ceil(32) as usize)
                .sum::<usize>();
        let result = probe.result();
        let (element, planes, density) = if against.is_some() {
            (32, 1, 32)
        } else {
            (result.scalar.width(), forms * result.lanes, 1)
        };
        let bits_a_case = (element as usize * planes / density).max(if space.is_sampled() {
            32 * stride
        } else {
            0
        });
        let chunk = (1usize << (8 * CHUNK_BYTES / bits_a_case).ilog2())
            .min(1 << 25)
            .min((space.count as usize).next_power_of_two())
            .max(BLOCK * 8);
        let mut sweep = Self {
            wgsl: String::new(),
            space: space.clone(),
            element,
            planes,
            chunk,
            density,
            stride,
        };
        let mut body = Body::default();
        body.line("let start0 = operands[0]; let start1 = operands[1];");
        match against {
            None => {
                body.line("let index = id.x;");
                // A folded variant is followed by the unfolded one, so that the two can be compared.
                let variants = [variant, Variant::Runtime].into_iter().take(forms).enumerate();
                let lanes = variants.flat_map(|(form, variant)| {
                    print::lanes(result, &sweep.form(&mut body, probe, variant, form))
                });
                for (plane, lane) in lanes.collect::<Vec<_>>().iter().enumerate() {
                    body.line(&format!(
                        "results[{}u + index] = {};",
                        plane * chunk,
                        print::as_element(result.scalar, lane)
                    ));
                }
            }
            Some((other, equal_nans)) => {
                body.line("var marks = 0u;");
                body.line("for (var bit = 0u; bit < 32u; bit++) {");
                body.line("let index = id.x * 32u + bit;");
                let [left, right] = [(probe, 0), (other, 1)].map(|(probe, form)| {
                    let value = sweep.form(&mut body, probe, variant, form);
                    print::lanes(result, &value)
                        .iter()
                        .map(|lane| print::as_words(result.scalar, lane))
                        .collect::<Vec<_>>()
                });
                let differs = join(
                    left.iter().zip(&right).map(|(left, right)| differs(left, right, equal_nans)),
                    " | ",
                );
                body.line(&format!("marks |= u32({differs}) << bit;"));
                body.line("}");
                body.line("results[id.x] = marks;");
            }
        }
        sweep.wgsl = body.into_shader(
            &print::directives([probe].into_iter().chain(against.map(|(other, _)| other))),
            print::element(element),
            WORKGROUP,
        );
        sweep
    }

    fn form(&self, body: &mut Body, probe: &Probe, variant: Variant, form: usize) -> String {
        let number = body.bind("number", &format!("start{form} + index"));
        let row =
            if self.space.is_sampled() { "index".into() } else { format!("index % {PIN_COPIES}u") };
        let source = body.bind(
            "source",
            &format!("{}u + ({row}) * {}u", HEADER + form * self.stride / 2, self.stride),
        );
        let mut offset = 0;
        let mut operands = vec![];
        for (operand, param) in probe.params.iter().enumerate() {
            let mut lanes = vec![];
            for &Field { scalar, source: from } in &self.space.fields[probe.lanes_of(operand)] {
                let loaded = print::load(scalar, &source, offset);
                lanes.push(match from {
                    Source::Counted { first, shift, mask } => counted(
                        body,
                        scalar,
                        first,
                        &format!("(({number} >> {shift}u) & {mask:#x}u)"),
                    ),
                    Source::Pinned(bits) if variant.constant_operand() == Some(operand) => {
                        body.constant(scalar, bits)
                    }
                    _ => loaded,
                });
                offset += if matches!(from, Source::Counted { .. }) {
                    0
                } else {
                    scalar.width().div_ceil(32) as usize
                };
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
            let loaded = self
                .space
                .fields
                .iter()
                .zip(&columns)
                .filter(|(field, _)| !matches!(field.source, Source::Counted { .. }));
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

/// Whether two lanes, as words with the lowest first, have other bits.
fn differs(left: &[String], right: &[String], equal_nans: Option<Format>) -> String {
    let words =
        join(left.iter().zip(right).map(|(left, right)| format!("({left} != {right})")), " | ");
    let Some(format) = equal_nans else { return words };
    let is_nan = |words: &[String]| {
        let shift = format.width().saturating_sub(32);
        let high = &words[words.len() - 1];
        let low = if shift > 0 { format!(" | u32({} != 0u)", words[0]) } else { String::new() };
        format!(
            "((({high} & {:#x}u){low}) > {:#x}u)",
            (format.sign_bit() - 1) >> shift,
            format.infinity() >> shift
        )
    };
    format!("(({words}) & !({} & {}))", is_nan(left), is_nan(right))
}

/// The value `steps` places after rank `first`.
fn counted(body: &mut Body, scalar: Scalar, first: i64, steps: &str) -> String {
    let word = if scalar.width() == 64 { Scalar::U64 } else { Scalar::U32 };
    let literal = |bits: u64| print::literal(word, bits & word.mask());
    let first = if scalar == Scalar::U64 { scalar.at_rank(first) } else { first as u64 };
    let rank = body.bind("rank", &format!("{} + {word}({steps})", literal(first)));
    let bits = scalar.format().map_or(rank.clone(), |format| {
        format!(
            "select({rank}, ~{rank} | {}, {rank} > {})",
            literal(format.sign_bit()),
            literal(word.mask() >> 1)
        )
    });
    print::from_bits(scalar, &bits)
}
