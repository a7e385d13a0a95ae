use super::*;
use crate::device::{Device, soft::Soft};
use crate::float::lanes;
use crate::model::Model;
use crate::operands::edge_cases;
use crate::probe::{Catalogue, Origin, Request, expression};
use crate::vocabulary::{CaseResult, Mode, Outcome, Variant};
use std::process::Command;
use strum::VariantArray;

fn words(batch: &Batch, float_controls2: bool) -> Vec<u32> {
    let controls = Soft::new(Model::ieee()).info().float_controls.clone();
    let declared =
        Declared { float_controls2, ..controls.declare(batch.mode, batch.formats()).unwrap() };
    let shader = Shader::new(batch, Stores::ByInvocation);
    to_spirv(&compile(&shader.wgsl).unwrap(), &shader.overrides, &declared).unwrap()
}

fn validate(words: &[u32]) -> Result<(), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytemuck::cast_slice(words)).unwrap();
    let output = Command::new("spirv-val")
        .args(["--target-env", "vulkan1.2"])
        .arg(file.path())
        .output()
        .expect("harness/test installs spirv-val");
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

/// Each variant of each probe with a case that it can spell, by the width of its result.
fn catalogue_batches(variant: Variant, mode: Mode) -> Vec<Batch> {
    let mut shelves = std::collections::BTreeMap::<_, Vec<_>>::new();
    for entry in &Catalogue::built_in().entries {
        for probe in entry.types.iter().map(|&ty| entry.probe(ty).unwrap()) {
            let cases = edge_cases(&probe, 1);
            let is_spelt = !variant.by_front_end()
                || (!probe.needs_subgroups()
                    && ConstEvaluator::new(&probe, variant).fold(&cases[0]).bits().is_some());
            if !probe.needs_llvm() && variant.applies(probe.params.len(), mode) && is_spelt {
                let shelf =
                    (probe.formats(), probe.result().scalar.width(), probe.needs_subgroups());
                shelves.entry(shelf).or_default().push(Part { cases, probe: probe.into() });
            }
        }
    }
    shelves.into_values().map(|parts| Batch { variant, mode, parts }).collect()
}

#[test]
fn external_the_whole_catalogue_is_valid_spirv_in_every_mode_and_by_both_routes() {
    for (&variant, &mode) in Variant::VARIANTS
        .iter()
        .flat_map(|variant| Mode::VARIANTS.iter().map(move |mode| (variant, mode)))
    {
        for batch in catalogue_batches(variant, mode) {
            for float_controls2 in
                [false, true].into_iter().take(1 + usize::from(mode != Mode::Default))
            {
                let words = words(&batch, float_controls2);
                assert_eq!(validate(&words), Ok(()), "{variant} {mode} {float_controls2}");
                assert!(!disassemble(&words).contains("StorageInputOutput16"));
            }
        }
    }
}

#[test]
fn external_nagas_own_frexp_is_invalid_just_where_we_say_so() {
    for ty in ["f16", "f32", "f64", "f16x3", "f32x2", "f64x4"] {
        let probe = expression("frexp_fract", ty);
        let batch = Batch::of(&probe, Variant::Runtime, Mode::Default, edge_cases(&probe, 1));
        let module =
            naga::front::wgsl::parse_str(&Shader::new(&batch, Stores::ByInvocation).wgsl).unwrap();
        let mut validator =
            naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all());
        let info = validator.validate(&module).unwrap();
        let unmended =
            naga::back::spv::write_vec(&module, &info, &Default::default(), None).unwrap();
        assert_eq!(
            validate(&unmended).is_err_and(|why| why.contains("Frexp")),
            has_invalid_spirv(&probe),
            "{ty}"
        );
    }
}

#[test]
fn each_mode_declares_its_controls() {
    let batch =
        |variant, mode| Batch::of(&expression("mul_add", "f32"), variant, mode, vec![vec![0; 3]]);
    let text = |variant, mode, second| disassemble(&words(&batch(variant, mode), second));
    assert!(!text(Variant::Runtime, Mode::Default, true).contains("float_controls"));
    assert!(text(Variant::Undef, Mode::Default, false).contains("OpUndef"));
    for (mode, control) in [
        (Mode::Strict, "SignedZeroInfNanPreserve 32"),
        (Mode::Preserve, "DenormPreserve 32"),
        (Mode::Flush, "DenormFlushToZero 32"),
        (Mode::Rtz, "RoundingModeRTZ 32"),
    ] {
        let first = text(Variant::Runtime, mode, false);
        let second = text(Variant::Runtime, mode, true);
        assert!(first.contains(control) && first.matches("NoContraction").count() == 2, "{first}");
        assert!(
            second.contains("FPFastMathDefault")
                && !second.contains("NoContraction")
                && !second.contains("SignedZero"),
            "{second}"
        );
    }
}

#[test]
fn folding_is_read_from_nagas_ir() {
    let fold = |name, ty, variant, case: &[u64]| {
        ConstEvaluator::new(&expression(name, ty), variant).fold(case)
    };
    for variant in [Variant::Literal, Variant::Override] {
        assert_eq!(fold("mul", "f32", variant, &[1, 0x4000_0000]), CaseResult::Bits(lanes(&[2])));
        assert_eq!(fold("mul", "f64", variant, &[1, 1]).outcome(), Outcome::NotFolded);
        assert_eq!(fold("div", "f32", variant, &[1, 0]).outcome(), Outcome::Refused);
        assert_eq!(fold("mul", "f32", variant, &[1, 0x7f80_0000]).outcome(), Outcome::Unsupported);
    }
    assert_eq!(
        fold("i32(f16(a))", "f32", Variant::Literal, &[0x4800_0000]).outcome(),
        Outcome::Crash
    );
    let folded = compile("@compute @workgroup_size(1) fn main() { let op1 = 1f * 2f; }");
    assert!(folded.unwrap_err().contains("meant for the driver"));
}

#[test]
fn a_printed_probe_parses_back_to_the_same_function() {
    let catalogue = Catalogue::built_in();
    // A subgroup operation is printed with what the other invocations hold.
    for entry in catalogue.entries.iter().filter(|entry| entry.family != "subgroup") {
        let probe = entry.probe(entry.types[entry.types.len() - 1]).unwrap();
        let names: Vec<_> = (0..probe.params.len()).map(|at| format!("operand{at}")).collect();
        let mut body = print::Body::default();
        let result = body.probe(&probe, &names);
        let params = crate::words::join(
            names
                .iter()
                .zip(&probe.params)
                .map(|(name, param)| format!("{name}: {}", param.ty.wgsl())),
            ", ",
        );
        let returned = match probe.result() {
            ty if ty.lanes > 4 => format!("array<{}, {}>", ty.scalar, ty.lanes),
            ty => ty.wgsl(),
        };
        let text = format!(
            "{}fn p({params}) -> {} {{ {} return {result}; }}",
            probe.source.text().unwrap_or_default(),
            returned,
            body.text
        );
        let origin =
            Origin::File { path: None, name: entry.name.clone(), text, function: Some("p".into()) };
        let again = Request { origin, ty: Some(probe.ty), typed: Default::default() }
            .resolve(&catalogue)
            .unwrap();
        let [first, second] = [&probe, &again].map(crate::eval::Evaluator::ieee);
        for case in edge_cases(&probe, 200) {
            assert_eq!(
                first.evaluate(&case),
                second.evaluate(&case),
                "{} at {case:x?}",
                probe.id()
            );
        }
    }
}

/// What a compiler makes of a probe can hang on the text around it, so a change to that must be meant.
#[test]
fn the_text_that_compilers_get_is_pinned() {
    let probe = expression("select(fma(a, b, 1), f32(f16(a)), a < b)", "f32");
    let case = vec![0x3f80_0000, 0x4000_0000];
    for variant in [Variant::Runtime, Variant::ConstantB, Variant::Literal] {
        let batch = Batch::of(&probe, variant, Mode::Default, vec![case.clone()]);
        let wgsl = Shader::new(&batch, Stores::ByInvocation).wgsl;
        insta::assert_snapshot!(format!("{variant}.wgsl"), wgsl);
        if !variant.by_front_end() {
            let ir = Functions::new(&batch, crate::lang::llvm::DenormalSyntax::Quoted).ir;
            insta::assert_snapshot!(format!("{variant}.ll"), ir);
        }
    }
}
