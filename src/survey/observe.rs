//! Runs on a device the cases from which a model is fitted, and others to test it on.

use crate::device::{Device, DeviceInfo};
use crate::error::Result;
use crate::float::{Format, Lanes, Scalar, Type};
use crate::ir::Case;
use crate::operands::{edge_cases, generator, random_cases};
use crate::probe::{Catalogue, Probe};
use crate::report::Selection;
use crate::run::batching::run_parts;
use crate::shader::Part;
use crate::vocabulary::{CaseResult, Mode, Variant};
use foldhash::HashSet;
use itertools::iproduct;
use std::sync::Arc;
use strum::VariantArray;

/// The operations whose every bit a policy can fix. Those that are steps of another come first.
const SIMPLE: [&str; 24] = [
    "mul", "add", "sub", "fma", "min", "max", "neg", "abs", "eq", "ne", "lt", "le", "gt", "ge",
    "floor", "fract", "ldexp", "to_f16", "to_f32", "to_f64", "to_i32", "to_u32", "from_i32",
    "from_u32",
];
pub const COMPOUND: [&str; 6] =
    ["clamp", "mul_add", "quantize_to_f16", "pack2x16float", "pack4x8snorm", "pack4x8unorm"];

pub const VARIANTS: [Variant; 4] =
    [Variant::Runtime, Variant::Uniform, Variant::Constant, Variant::Literal];

/// Enough for over a million fresh cases of arithmetic, comparisons and conversions.
pub const SAMPLES: u32 = 20_000;

pub struct ProfileScope {
    pub selection: Selection,
    pub seed: u64,
    /// Fresh cases for each unfolded operation in `default` mode.
    pub samples: usize,
}

pub type CaseBits = Vec<(Case, Lanes)>;

pub struct Observation {
    pub probe: Arc<Probe>,
    pub format: Format,
    pub variant: Variant,
    pub mode: Mode,
    pub fit: CaseBits,
    pub fresh: CaseBits,
}

/// Products beside the smallest normal, which tell apart the three moments at which to flush.
fn boundary_cases(probe: &Probe, f: Format) -> Vec<Case> {
    let least = f.min_normal();
    let one = f.one();
    let products = [
        [least, one - 1],
        [least + 1, one - 2],
        [least | f.sign_bit(), f.nearest(0.5)],
        [one + 1, one + 1],
    ];
    match &*probe.name {
        "mul" => products.map(Vec::from).into(),
        "fma" | "mul_add" => products
            .into_iter()
            .flat_map(|[a, b]| [vec![a, b, 0], vec![a, b, one | f.sign_bit()]])
            .chain(nan_pairs(f))
            .collect(),
        _ => vec![],
    }
}

/// Two NaNs of opposite sign among three operands. Where payloads are lost, only these show which wins.
fn nan_pairs(f: Format) -> impl Iterator<Item = Case> {
    let nans = [f.quiet_nan() + 1, f.infinity() + 2];
    let pairs = nans.into_iter().flat_map(move |x| nans.map(|y| (x, y | f.sign_bit())));
    pairs.flat_map(move |(x, y)| [vec![x, y, f.one()], vec![x, f.one(), y], vec![f.one(), x, y]])
}

impl ProfileScope {
    pub fn jobs(&self, device: &DeviceInfo) -> Vec<(Format, Mode, Variant)> {
        let is_wanted = |&(format, mode, variant): &(Format, Mode, Variant)| {
            let has_mode =
                mode == Mode::Default || device.float_controls.widths(mode).contains(&format);
            let gives_values =
                device.has_variant(variant) && (variant.is_folded() || device.executes());
            let is_selected = self.selection.admits(Type::new(format, 1), variant, mode);
            has_mode && variant.applies(1, mode) && gives_values && is_selected
        };
        let all = iproduct!(Format::OF_SHADERS, Mode::VARIANTS, VARIANTS);
        all.map(|(&format, &mode, variant)| (format, mode, variant)).filter(is_wanted).collect()
    }

    pub fn observe(
        &self,
        catalogue: &Catalogue,
        (format, mode, variant): (Format, Mode, Variant),
        device: &mut dyn Device,
    ) -> Result<Vec<Observation>> {
        let mut parts = vec![];
        let mut fitted = vec![];
        for entry in SIMPLE.iter().chain(&COMPOUND).filter_map(|name| catalogue.get(name)) {
            let Some(&ty) = entry.types.iter().find(|ty| ty.scalar == format.into()) else {
                continue;
            };
            let probe = Arc::new(entry.probe(ty)?);
            let is_comparison = probe.result().scalar == Scalar::Bool;
            let (edges, random, fresh) = match (variant, mode) {
                (Variant::Runtime, Mode::Default) => (4000, 1000, self.samples),
                (Variant::Runtime, _) => (4000, 1000, self.samples / 10),
                (Variant::Uniform, _) => (1000, 100, 200),
                _ if is_comparison => (36, 0, 8),
                _ => (if probe.params.len() == 1 { 160 } else { 225 }, 8, 24),
            };
            let draw = |purpose: &str, count| {
                let mut rng = generator(self.seed, &format!("{purpose} {}", probe.id()));
                random_cases(&probe, &mut rng, count)
            };
            let mut cases = [edge_cases(&probe, edges), boundary_cases(&probe, format)].concat();
            cases.extend(draw("fit", random));
            fitted.push(cases.len());
            cases.extend(draw("fresh", fresh));
            // A page of another version may have run cases that this one would not.
            if let Some(recorded) = device.recorded_cases(&probe, variant) {
                let planned: HashSet<_> = cases.iter().cloned().collect();
                cases.extend(recorded.into_iter().filter(|case| !planned.contains(case)));
            }
            parts.push(Part { probe, cases });
        }
        let case_results = run_parts(device, (variant, mode), &parts, |_| true)?;
        let observation = |((part, case_results), fitted): ((Part, Vec<CaseResult>), usize)| {
            let Part { probe, cases } = part;
            let pairs = cases.into_iter().zip(case_results);
            let mut results = pairs.map(|(case, actual)| Some((case, actual.exact_bits()?)));
            let fit: CaseBits = results.by_ref().take(fitted).flatten().collect();
            let fresh = results.flatten().collect();
            (!fit.is_empty()).then_some(Observation { probe, format, variant, mode, fit, fresh })
        };
        Ok(parts.into_iter().zip(case_results).zip(fitted).filter_map(observation).collect())
    }
}
