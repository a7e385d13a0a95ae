//! These tests hold the emulator to what others have published of real chips.

use super::transcendental::Transcendental;
use super::{Denormals, Generation, ModeSettings, Round, Snippet};
use crate::eval::Evaluator;
use crate::float::Rounding;
use crate::model::Model;
use crate::probe::expression;
use crate::vocabulary::{Mode, Variant};

#[derive(Debug, serde::Deserialize)]
struct Row {
    instruction: String,
    modifier: String,
    chips: String,
    round: String,
    denormals: String,
    ieee: String,
    dx10_clamp: String,
    operands: String,
    result: String,
    evidence: String,
}

fn rows() -> Vec<Row> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .comment(Some(b'#'))
        .from_reader(&include_bytes!("hardware.tsv")[..]);
    reader.deserialize().map(Result::unwrap).collect()
}

fn hex(digits: &str) -> u64 {
    u64::from_str_radix(digits, 16).unwrap()
}

impl Row {
    fn generations(&self) -> Vec<Generation> {
        let of = |chip| match chip {
            "gfx8" => vec![Generation::Gfx8],
            "gfx9" => vec![Generation::Gfx9],
            "gfx12" => vec![Generation::Gfx12],
            "any" => vec![Generation::Gfx9, Generation::Gfx10_3, Generation::Gfx11],
            chip => vec![Generation::of(chip).unwrap()],
        };
        self.chips.split(' ').flat_map(of).collect()
    }

    /// Where the source does not say, those that `foldcheck emulate` starts with.
    fn mode(&self) -> ModeSettings {
        ModeSettings {
            round: self.round.parse().unwrap_or(Round::Nearest),
            denormals: self.denormals.parse().unwrap_or(Denormals::Keep),
            ieee: self.ieee != "0",
            dx10_clamp: self.dx10_clamp != "0",
        }
    }

    fn function(&self) -> Option<Transcendental> {
        Some(match self.instruction.split('_').nth(1)? {
            "rcp" => Transcendental::Reciprocal,
            "sqrt" => Transcendental::Root,
            "rsq" => Transcendental::InverseRoot,
            "exp" => Transcendental::Exp2,
            "log" => Transcendental::Log2,
            "sin" => Transcendental::Sine,
            "cos" => Transcendental::Cosine,
            _ => return None,
        })
    }

    /// The values that the row gives, and whether any is approximate.
    fn emulate(&self, generation: Generation) -> Vec<Vec<u64>> {
        let register = |first: usize, hex: &str| match hex.len() {
            16 => format!("v[{first}:{}]", first + 1),
            _ => format!("v{first}"),
        };
        let (operands, results): (Vec<_>, Vec<_>) =
            (self.operands.split(' ').collect(), self.result.split(' ').collect());
        let sources: Vec<_> =
            operands.iter().zip(1..).map(|(hex, at)| register(2 * at, hex)).collect();
        let is_comparison = self.instruction.starts_with("v_cmp");
        let mut names = vec![if is_comparison { "vcc".into() } else { register(0, results[0]) }];
        names.extend(self.instruction.contains("div_scale").then(|| "vcc".into()));
        names.extend(sources.clone());
        let halves = operands.iter().map(|hex| u8::from(hex.len() == 4));
        let modifier = match &*self.modifier {
            "-" if self.instruction.contains("mix") => {
                format!("op_sel_hi:[{}]", crate::words::join(halves, ","))
            }
            "-" => String::new(),
            modifier => modifier.into(),
        };
        let code = format!("{} {} {modifier}", self.instruction, names.join(", "));
        let mut snippet = Snippet::new(&code, super::Isa::new(generation), self.mode().register())
            .unwrap_or_else(|error| panic!("{code}: {error}"));
        for (name, digits) in sources.iter().zip(operands) {
            snippet.set(name, hex(digits)).unwrap();
        }
        let tries = snippet.run().unwrap();
        let results_of = |written: &super::RegisterValues| {
            let word = |name: &str| {
                written
                    .iter()
                    .find(|(register, _)| register == name)
                    .map_or(0, |&(_, bits)| u64::from(bits))
            };
            let values = [word("v1") << 32 | word("v0"), word("vcc_lo")];
            let values = values.into_iter().skip(is_comparison.into()).take(results.len());
            values.collect()
        };
        [&tries.first].into_iter().chain(&tries.pushed).map(results_of).collect()
    }

    /// What the generation's model gives, if the row is one WGSL operation in a mode that RADV has.
    fn modelled(&self, generation: Generation) -> Option<u64> {
        let (name, ty) = self.instruction.strip_prefix("v_")?.rsplit_once('_')?;
        let probe = match name {
            "add" | "sub" | "mul" | "fma" | "min" | "max" | "floor" | "ceil" | "trunc"
            | "fract" | "ldexp" => name.into(),
            "min_num" | "max_num" => name.replace("_num", ""),
            "rndne" => "round".into(),
            "cvt_f16" | "cvt_f32" | "cvt_f64" if ty.starts_with('f') => name.replace("cvt", "to"),
            _ => return None,
        };
        let rounding = match self.mode().round {
            Round::Nearest => Rounding::NearestEven,
            Round::Zero => Rounding::TowardZero,
            Round::Up | Round::Down => return None,
        };
        let is_radvs = self.ieee != "1" || generation == Generation::Gfx12;
        (is_radvs && self.modifier == "-").then_some(())?;
        let mode = if self.denormals == "flush" { Mode::Flush } else { Mode::Preserve };
        let model = Model::built_in(generation.model()?)?;
        let evaluator = Evaluator::new(&expression(&probe, ty), &model, Variant::Runtime, mode)
            .adjusted(|policy| policy.rounding = rounding);
        let operands: Vec<_> = self.operands.split(' ').map(hex).collect();
        Some(evaluator.evaluate(&operands)[0])
    }

    fn holds(&self, generation: Generation) -> Result<(), String> {
        let wanted: Vec<_> = self.result.split(' ').map(hex).collect();
        let got = self.emulate(generation);
        let firsts = || got.iter().map(|values| values[0]);
        let is_within_error =
            firsts().min() <= Some(wanted[0]) && Some(wanted[0]) <= firsts().max();
        match got[0] == wanted || (self.function().is_some() && is_within_error) {
            true => Ok(()),
            false => Err(format!("{generation} gives {got:x?} for {self:?}")),
        }
    }
}

#[test]
fn every_published_result_holds_bit_for_bit_or_within_the_instructions_error() {
    let rows = rows();
    assert_eq!(rows.iter().filter(|row| row.evidence == "measured").count(), 281);
    let each = rows.iter().flat_map(|row| row.generations().into_iter().map(|on| row.holds(on)));
    let failures: Vec<_> = each.filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_generations_model_gives_the_published_results() {
    let mut compared = 0;
    let mut failures = vec![];
    for row in rows() {
        for generation in row.generations() {
            let Some(got) = row.modelled(generation) else { continue };
            compared += 1;
            if got != hex(&row.result) {
                failures.push(format!("{generation} gives {got:x} for {row:?}"));
            }
        }
    }
    assert!(compared > 100 && failures.is_empty(), "{compared} rows\n{}", failures.join("\n"));
}
