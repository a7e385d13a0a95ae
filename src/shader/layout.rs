//! Writes a batch as one compute shader, and records where its operands and results lie.

use super::batch::{Batch, Instances, Part, is_constant};
use super::print::{self, Body};
use crate::float::{Lanes, Scalar, Type};
use crate::probe::Probe;
use crate::vocabulary::Variant;
use std::collections::BTreeSet;
use std::ops::Range;

/// Even for one case, so that AMD's compilers cannot move an operand to the scalar unit.
pub const WORKGROUP: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stores {
    /// For running: each invocation stores its results apart.
    ByInvocation,
    /// For reading the machine code: one store for each word, at a fixed offset.
    AtFixedOffsets,
}

/// The first output element of a result, and how many elements make one lane of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub first: usize,
    per_lane: usize,
}

#[derive(Debug, Default)]
pub struct Shader {
    pub wgsl: String,
    /// In its place for a function in SPIR-V, without the controls of the batch's mode.
    pub spirv: Option<Vec<u32>>,
    pub overrides: Vec<(String, f64)>,
    pub input: Vec<u32>,
    /// How many of those words one row has.
    pub row_words: usize,
    pub workgroups: u32,
    /// The width of an output element in bits.
    pub element: u32,
    pub elements: usize,
    /// By part and case.
    pub places: Vec<Vec<Place>>,
    pub rows: Vec<Vec<usize>>,
    /// They follow each other in `wgsl`.
    pub pieces: Vec<Piece>,
    /// By part, the case whose operands each row of `input` holds. They repeat until the rows are
    /// full, and in a row the parts' words follow each other.
    pub loaded_cases: Vec<Vec<usize>>,
}

/// Statements that can be left out of a shader, with no change to what the rest write.
#[derive(Debug)]
pub struct Piece {
    pub text: Range<usize>,
    pub part: usize,
    /// Where a front end folds, and so may refuse one case, each case is a piece.
    pub case: Option<usize>,
}

impl Place {
    /// Of a result among others of its type, each in whole words.
    pub fn packed(index: usize, ty: Type) -> Self {
        let per_lane = print::word_count(ty.scalar);
        Self { first: index * ty.lanes * per_lane, per_lane }
    }

    pub fn after(self, elements: usize) -> Self {
        Self { first: self.first + elements, ..self }
    }

    pub fn elements(self, ty: Type) -> Range<usize> {
        self.first..self.first + ty.lanes * self.per_lane
    }

    pub fn lane(self, lane: usize) -> Range<usize> {
        let first = self.first + lane * self.per_lane;
        first..first + self.per_lane
    }

    pub fn read(self, ty: Type, element: impl Fn(usize) -> u64) -> Lanes {
        let lane = |lane: usize| {
            self.lane(lane).zip([0, 32]).map(|(at, shift)| element(at) << shift).sum()
        };
        std::array::from_fn(|index| if index < ty.lanes { lane(index) } else { 0 })
    }
}

struct ShaderWriter {
    variant: Variant,
    stores: Stores,
    is_for_browser: bool,
    /// Whether results are stored as words, and not as elements of their width.
    in_words: bool,
    is_by_workgroup: bool,
    /// Then no invocation may leave early.
    has_subgroups: bool,
    shader: Shader,
    body: Body,
    head: String,
    undefined: BTreeSet<Type>,
    /// Each invocation's operands.
    rows: Vec<Vec<u32>>,
    /// Output elements for each row.
    outputs: usize,
}

impl Shader {
    /// The size of a buffer that holds its output.
    pub fn output_bytes(&self) -> u64 {
        (self.elements as u64 * u64::from(self.element) / 8).next_multiple_of(8)
    }

    pub(super) fn write(batch: &Batch, stores: Stores, is_for_browser: bool) -> Self {
        let variant = batch.variant;
        let instances: Vec<_> = batch.parts.iter().map(|part| part.instances(variant)).collect();
        let rows = instances.iter().map(|found| found.rows.len()).max().unwrap_or(1);
        let is_by_workgroup = batch.is_by_workgroup();
        let rows = if is_by_workgroup { rows } else { rows.next_multiple_of(WORKGROUP as usize) };
        let in_words = variant.all_constant() || stores == Stores::AtFixedOffsets;
        let element = match batch.parts.first() {
            Some(part) if !in_words => part.probe.result().scalar.width(),
            _ => 32,
        };
        let mut writer = ShaderWriter {
            variant,
            stores,
            is_for_browser,
            in_words,
            is_by_workgroup,
            has_subgroups: batch.has_subgroups(),
            shader: Self { element, ..Self::default() },
            body: Body::default(),
            head: print::directives(batch.parts.iter().map(|part| &*part.probe)),
            undefined: BTreeSet::new(),
            rows: vec![vec![]; rows],
            outputs: 0,
        };
        if is_for_browser {
            let not_standard = crate::lang::wgsl::directives(|scalar| scalar == Scalar::F64);
            writer.head = writer.head.replace(&not_standard, "");
        }
        let mut firsts = vec![];
        for (at, (part, found)) in batch.parts.iter().zip(&instances).enumerate() {
            writer.body.line(&format!("// {}", part.probe.id()));
            let loaded = writer.load(part, &found.rows);
            let mut copies = vec![];
            for &case in &found.copies {
                // Copies that repeat each other's names take a third of the room in the page.
                let block = is_for_browser.then(|| writer.body.open_block());
                copies.push(writer.copy(part, case, &loaded));
                block.into_iter().for_each(|block| writer.body.close_block(block));
                if variant.by_front_end() {
                    writer.end_piece(at, Some(case));
                }
            }
            if !variant.by_front_end() {
                writer.end_piece(at, None);
            }
            firsts.push(copies);
        }
        let stride = if in_words { 0 } else { writer.outputs };
        let place = |(copies, found): (&Vec<Place>, &Instances)| {
            found.places.iter().map(|&(copy, row)| copies[copy].after(row * stride)).collect()
        };
        writer.shader.places = firsts.iter().zip(&instances).map(place).collect();
        writer.shader.rows = instances
            .iter()
            .map(|found| found.places.iter().map(|place| place.1).collect())
            .collect();
        writer.shader.loaded_cases = instances.into_iter().map(|found| found.rows).collect();
        writer.finish()
    }
}

impl ShaderWriter {
    fn end_piece(&mut self, part: usize, case: Option<usize>) {
        let start = self.shader.pieces.last().map_or(0, |last| last.text.end);
        self.shader.pieces.push(Piece { text: start..self.body.text.len(), part, case });
    }

    /// Loads the operands that are not constant, once for all of the part's copies.
    fn load(&mut self, part: &Part, cases: &[usize]) -> Vec<String> {
        let mut loaded = vec![String::new(); part.probe.params.len()];
        for (operand, param) in part.probe.params.iter().enumerate() {
            let ty = param.ty;
            let mut lanes = vec![];
            if self.variant == Variant::Undef && operand == 0 {
                self.undefined.insert(ty);
                loaded[0] = self.body.bind("operand", &format!("undefined_{ty}()"));
            } else if !is_constant(self.variant, operand) {
                for input in part.probe.lanes_of(operand) {
                    lanes.push(print::load(ty.scalar, "source", self.rows[0].len()));
                    for (row, &case) in self.rows.iter_mut().zip(cases.iter().cycle()) {
                        row.extend(print::words(ty.scalar, part.cases[case][input]));
                    }
                }
                loaded[operand] = self.body.bind("operand", &print::vector(ty, lanes));
            }
        }
        loaded
    }

    fn constant(&mut self, probe: &Probe, scalar: Scalar, bits: u64) -> String {
        match self.variant {
            Variant::Literal => print::literal_in(probe, scalar, bits),
            Variant::Override => {
                let name = format!("setting{}", self.shader.overrides.len());
                self.head += &format!("override {name}: {scalar};\n");
                self.shader.overrides.push((name.clone(), override_value(scalar, bits)));
                name
            }
            _ => self.body.constant(scalar, bits),
        }
    }

    fn copy(&mut self, part: &Part, case: usize, loaded: &[String]) -> Place {
        let mut operands = loaded.to_vec();
        for (index, value) in part.probe.operands(&part.cases[case]).iter().enumerate() {
            if is_constant(self.variant, index) {
                let lane = |&bits| self.constant(&part.probe, value.ty.scalar, bits);
                operands[index] = print::vector(value.ty, value.bits().iter().map(lane));
            }
        }
        let inlined = self.variant.by_front_end().then(|| print::inlined(&part.probe, &operands));
        let mut result = match inlined.flatten() {
            // What a `let` holds is computed on by the driver, which may flush it.
            Some(expression) if self.is_for_browser => match self.variant {
                Variant::Literal => self.body.declare("const", "folded", &expression),
                _ => expression,
            },
            Some(expression) => self.body.bind("folded", &expression),
            None => self.body.probe(&part.probe, &operands),
        };
        let ty = part.probe.result();
        let first = self.outputs;
        // When naga folds the choice of an override's lane, it loses track of the expressions beside it.
        if self.variant == Variant::Override && ty.lanes > 1 && !self.is_for_browser {
            self.body.line(&format!("var held{first} = {result};"));
            result = format!("held{first}");
        }
        for lane in print::lanes(ty, &result) {
            match self.in_words {
                true => print::as_words(ty.scalar, &lane).iter().for_each(|word| self.store(word)),
                false => self.store(&print::as_element(ty.scalar, &lane)),
            }
        }
        let place = Place { first, per_lane: (self.outputs - first) / ty.lanes };
        // Mesa merges neighbouring stores, which would turn one that it drops into a zero.
        if self.variant.constant_operand().is_some() && self.stores == Stores::ByInvocation {
            self.outputs += 1;
        }
        place
    }

    fn store(&mut self, value: &str) {
        let at = self.outputs;
        self.body.line(&match self.stores {
            Stores::AtFixedOffsets => format!("results[{at}] = {value};"),
            // One store of a chosen constant compiles in half the time of a store for each.
            _ if self.in_words => format!("chosen = select(chosen, {value}, row == {at}u);"),
            _ if self.has_subgroups => {
                format!("if id.x % {WORKGROUP}u == 0u {{ results[sink + {at}u] = {value}; }}")
            }
            // Here a select could be hoisted above the operation and hide its constant.
            _ => format!("results[sink + {at}u] = {value};"),
        });
        self.outputs += 1;
    }

    fn finish(mut self) -> Shader {
        let mut body = self.body;
        // What comes before the statements depends on how many outputs they have.
        let statements = std::mem::take(&mut body.text);
        let uniform = self.is_by_workgroup;
        let chooses = self.variant.all_constant() && self.stores == Stores::ByInvocation;
        body.line(if uniform { "let row = group.x;" } else { "let row = id.x;" });
        if chooses {
            body.line("var chosen = results[row];");
        } else {
            body.line(&format!("let source = row * {}u;", self.rows[0].len()));
            body.line(&format!("let sink = row * {}u;", self.outputs));
        }
        if uniform && !self.has_subgroups && self.stores == Stores::ByInvocation {
            body.line(&format!("if id.x % {WORKGROUP}u != 0u {{ return; }}"));
        }
        let preamble = body.text.len();
        body.text += &statements;
        if chooses {
            body.line("results[row] = chosen;");
        }
        let after_preamble = body.text.len() - preamble;
        for ty in self.undefined {
            self.head += &format!(
                "// Each call becomes OpUndef in the SPIR-V.\n\
                 fn undefined_{ty}() -> {0} {{ return {0}(); }}\n",
                ty.wgsl()
            );
        }
        let rows = match chooses {
            true => self.outputs.next_multiple_of(WORKGROUP as usize),
            false => self.rows.len(),
        };
        let wgsl = body.into_shader(&self.head, print::element(self.shader.element), WORKGROUP);
        let start = wgsl.len() - print::END.len() - after_preamble;
        for Piece { text, .. } in &mut self.shader.pieces {
            *text = start + text.start..start + text.end;
        }
        Shader {
            wgsl,
            input: self.rows.concat(),
            row_words: self.rows[0].len(),
            workgroups: rows as u32 / if uniform { 1 } else { WORKGROUP },
            elements: if chooses { rows } else { rows * self.outputs },
            ..self.shader
        }
    }
}

/// Pipeline constants are doubles, which hold every finite value but the largest u64s.
pub fn override_value(scalar: Scalar, bits: u64) -> f64 {
    scalar.format().map_or(scalar.integer(bits) as f64, |format| format.to_f64(bits))
}
