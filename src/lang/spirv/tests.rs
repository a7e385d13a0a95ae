//! The writer and the reader against each other, and the reader against damaged modules.

use super::{ModuleFunctions, ShaderFile, SpirvModule, read};
use crate::device::FloatControls;
use crate::eval::Evaluator;
use crate::float::Format;
use crate::judge::{Judge, Standard};
use crate::model::Model;
use crate::operands::{edge_cases, generator, random_cases};
use crate::probe::{Catalogue, Probe};
use crate::shader::{Batch, Shader, Stores};
use crate::vocabulary::{CaseResult, Mode, Variant};
use rand::RngExt;
use rayon::prelude::*;

fn objection(words: &[u32]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytemuck::cast_slice(words)).unwrap();
    let output = std::process::Command::new("spirv-val")
        .args(["--target-env", "vulkan1.2"])
        .arg(file.path())
        .output()
        .unwrap();
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
fn external_the_catalogue_written_as_spirv_is_valid_and_reads_back_with_the_same_reference() {
    let (catalogue, controls) = (Catalogue::built_in(), FloatControls::at(Format::OF_SHADERS));
    let probes = catalogue
        .entries
        .iter()
        .flat_map(|entry| entry.types.iter().map(|&ty| entry.probe(ty).unwrap()));
    let probes: Vec<_> = probes
        .filter(|probe| !probe.needs_llvm() && !probe.needs_subgroups() && !probe.has_open_loop())
        .collect();
    assert!(probes.len() > 1000);
    let fault = |(at, probe): (usize, &Probe)| {
        let again = match probe.as_spirv(&|format| controls.offered(format)) {
            Ok(again) => again,
            Err(why) => return Some(format!("{}: {why}", probe.id())),
        };
        let cases =
            [edge_cases(probe, 300), random_cases(probe, &mut generator(1, "again"), 100)].concat();
        let [before, after] = [probe, &again].map(Evaluator::ieee);
        if let Some(case) = cases
            .iter()
            .find(|case| before.evaluate(case) != after.evaluate(case) || after.is_open(case))
        {
            return Some(format!("{}: {case:x?}", probe.id()));
        }
        let variant =
            [Variant::Runtime, Variant::Uniform, Variant::Constant, Variant::Specialized][at % 4];
        let batch =
            Batch::of(&again.into(), variant, Mode::Default, cases[..2.min(cases.len())].into());
        let said = (probe.ty.lanes <= 2)
            .then(|| objection(&Shader::new(&batch, Stores::ByInvocation).spirv.unwrap()));
        said.filter(|said| !said.is_empty()).map(|said| format!("{}: {said}", probe.id()))
    };
    let faults: Vec<_> = probes.par_iter().enumerate().filter_map(fault).collect();
    assert!(faults.is_empty(), "{} faults: {:#?}", faults.len(), &faults[..faults.len().min(20)]);
}

/// Whether the module was taken. One that is must also be evaluated, judged and wrapped.
fn is_taken(words: &[u32]) -> bool {
    let Ok(module) = SpirvModule::parse(words) else { return false };
    let Ok(all) = ModuleFunctions::new(&module, None) else { return false };
    let Some(Ok(alone)) = all.names.first().map(|&(_, id)| all.extract(id)) else { return false };
    let Ok(mut parts) = read(&alone, &[]) else { return false };
    let (text, body) = parts.swap_remove(0);
    let params = text.operands.iter().map(|operand| operand.param.clone()).collect();
    let probe = Probe {
        source: crate::probe::Source::Spirv(text.into()),
        ..Probe::new("f", crate::float::Scalar::F32.into(), params, body)
    };
    let cases = random_cases(&probe, &mut generator(1, "damaged"), 3);
    let judge =
        Judge::new(&probe, &Model::ieee(), Variant::Runtime, Mode::Default, Standard::Vulkan);
    for case in &cases {
        judge.judge(case, &CaseResult::Bits(Default::default()));
    }
    Shader::new(
        &Batch::of(&probe.into(), Variant::Runtime, Mode::Default, cases),
        Stores::ByInvocation,
    )
    .spirv
    .is_some()
}

#[test]
fn external_no_damage_to_a_module_makes_the_reader_panic_or_hang() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut modules = vec![];
    for file in ["tests/cli/everything.comp", "docs/examples/terrain.frag"] {
        let (module, _) =
            ShaderFile { path: &root.join(file), function: None, defines: &[], includes: &[] }
                .load()
                .unwrap();
        let all = ModuleFunctions::new(&module, None).unwrap();
        modules.extend(all.names.iter().map(|&(_, id)| all.extract(id).unwrap().words()));
    }
    assert!(modules.iter().all(|words| is_taken(words)));
    let damaged = |seed: u64| {
        let mut rng = generator(seed, "damage");
        let mut words = modules[seed as usize % modules.len()].clone();
        for _ in 0..rng.random_range(1..3) {
            let [at, other] = [(); 2].map(|()| rng.random_range(0..words.len() as u32) as usize);
            words[at] = match rng.random_range(0..5) {
                0 => words[other],
                1 => words[at] ^ 1 << rng.random_range(0..32),
                2 => words[at].wrapping_add(1),
                _ if words[at] < 1 << 16 => rng.random_range(0..words[3].clamp(1, 200)),
                _ => words[at] & !0xffff | rng.random_range(0..256),
            };
        }
        words
    };
    let taken = (0..20_000).into_par_iter().filter(|&seed| is_taken(&damaged(seed))).count();
    assert!((1000..19_000).contains(&taken), "{taken}");
}
