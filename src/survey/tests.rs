use super::*;
use crate::device::Device;
use crate::device::soft::{Faulty, Soft};
use crate::float::{Format, lanes};
use crate::model::{Model, Override};
use crate::report::{Behaviour, Selection};
use crate::shader::Batch;
use crate::softfloat::{Patch, Policy};
use crate::vocabulary::{CaseResult, Mode, Variant};
use rand::seq::IndexedRandom;
use strum::VariantArray;

fn profile_of(device: &mut dyn Device, variants: &[Variant], modes: &[Mode]) -> Profile {
    let selection =
        Selection { variants: variants.into(), modes: modes.into(), ..Selection::default() };
    let scope = ProfileScope { selection, seed: 1, samples: 2000 };
    let catalogue = Catalogue::built_in();
    let jobs = scope.jobs(device.info());
    let observations =
        jobs.into_iter().flat_map(|job| scope.observe(&catalogue, job, device).unwrap()).collect();
    infer::infer(observations, device.info(), 1)
}

fn unfit(profile: &Profile) -> Vec<String> {
    let name =
        |b: &Behaviour| format!("{}/{}/{}: {:?}", b.id, b.variant, b.mode, b.exceptions[0].example);
    profile
        .behaviours
        .iter()
        .filter(|behaviour| !behaviour.exceptions.is_empty())
        .map(name)
        .collect()
}

#[test]
fn slow_every_built_in_model_is_recovered() {
    for name in Model::names() {
        let modes = if name == "radv-gfx11" { Mode::VARIANTS } else { &[Mode::Default] };
        let profile =
            profile_of(&mut Soft::new(Model::load(name).unwrap()), &[Variant::Runtime], modes);
        assert_eq!(unfit(&profile), [""; 0], "{name}");
        assert!(profile.runtime_predicted.total > 100_000 && profile.nearest.departures.is_empty());
        // Generations that compute alike are named after the older.
        assert_eq!(profile.nearest.model, name.replace("gfx11", "gfx10.3"));
    }
}

#[test]
fn slow_randomly_drawn_models_are_recovered() {
    let mut rng = crate::operands::generator(1, "models");
    for round in 0..4 {
        let mut draw = || {
            Policy::choices()
                .iter()
                .fold(Patch::default(), |all, values| all.and(values.choose(&mut rng).unwrap()))
        };
        let overrides =
            vec![Override { types: vec![Format::F16], set: draw(), ..Override::default() }];
        let model = Model { base: draw(), overrides, ..Model::ieee() };
        let profile =
            profile_of(&mut Soft::new(model.clone()), &[Variant::Runtime], &[Mode::Default]);
        let both = crate::report::json(&[&model, &profile.model]);
        assert_eq!(unfit(&profile), [""; 0], "round {round}, drawn and fitted: {both}");
    }
}

#[test]
fn folding_that_departs_from_the_run_time_gets_its_own_claims() {
    let set = Patch { flush_inputs: Some(true), ..Patch::default() };
    let overrides = vec![Override {
        types: vec![Format::F32],
        folded: Some(false),
        set,
        ..Override::default()
    }];
    let variants = [Variant::Runtime, Variant::Constant];
    let profile = profile_of(
        &mut Soft::new(Model { overrides, ..Model::ieee() }),
        &variants,
        &[Mode::Default],
    );
    let flushes = |format, variant| {
        profile.consensus(format, Mode::Default, variant, "flush_inputs").remove(0).value
    };
    assert_eq!(variants.map(|variant| flushes(Format::F32, variant)), ["flush", "kept"]);
    assert_eq!(flushes(Format::F64, Variant::Runtime), "kept");
    assert_eq!(unfit(&profile), [""; 0]);
}

#[test]
fn what_no_rule_fits_is_said_to_be_so() {
    let tamper = |_: &Batch, case: &[u64], actual: &mut CaseResult| {
        if case == [0x4000_0000, 0x4040_0000] && actual.bits() == Some(lanes(&[0x40c0_0000])) {
            *actual = CaseResult::Bits(lanes(&[0x40e0_0000]));
        }
    };
    let profile = profile_of(
        &mut Faulty { inner: Soft::new(Model::ieee()), tamper },
        &[Variant::Runtime],
        &[Mode::Default],
    );
    assert!(matches!(&unfit(&profile)[..], [only] if only.starts_with("mul/f32/")));
    assert!(profile.show(true).0.contains("foldcheck eval mul a=0x40000000 b=0x40400000"));
}
