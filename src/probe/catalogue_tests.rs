use super::*;
use crate::eval::Evaluator;
use crate::float::{Class, Format, Scalar, Type};
use crate::ir::{Op, Spelling};
use crate::operands::{edge_cases, generator, random_cases};
use crate::softfloat::OutputFlush;
use crate::words::join;
use std::collections::BTreeSet;
use strum::VariantArray;

#[test]
fn every_operation_has_a_probe_in_every_type_that_naga_accepts() {
    let catalogue = Catalogue::built_in();
    let probes = catalogue
        .entries
        .iter()
        .flat_map(|entry| entry.types.iter().map(|&ty| entry.probe(ty).unwrap()));
    let covered: BTreeSet<_> = probes.flat_map(|probe| probe.ops().collect::<Vec<_>>()).collect();
    // An undefined operand is a variant of every probe, and WGSL has no bfloat.
    let needs_probe = |op: &&Op| {
        !op.is_integer()
            && op.row().spelling != Spelling::Internal
            && ![Op::Undefined, Op::ToBf16].contains(op)
    };
    let missing: Vec<_> =
        Op::VARIANTS.iter().filter(needs_probe).filter(|op| !covered.contains(op)).collect();
    assert!(missing.is_empty(), "no probe has {missing:?}");

    for &op in Op::VARIANTS.iter().filter(needs_probe) {
        if matches!(op.row().spelling, Spelling::Llvm(_) | Spelling::Subgroup(_)) {
            continue;
        }
        let Some(entry) = catalogue.get(&op.to_string()) else {
            continue;
        };
        for ty in Format::OF_SHADERS
            .iter()
            .flat_map(|&format| (1..=4).map(move |lanes| Type::new(format, lanes)))
        {
            let is_valid = entry.at_any_type(ty).is_ok_and(|probe| probe.ops().eq([op]));
            assert_eq!(entry.types.contains(&ty), is_valid, "{op} at {ty}");
        }
    }
}

/// The classes of each case's float operands, for the cases on which two forms differ: first in
/// value, then in a NaN's bits alone.
fn witnesses(entry: &Entry, rewrite: &Rewrite, flushing: bool) -> [BTreeSet<BTreeSet<Class>>; 2] {
    let mut found = [BTreeSet::new(), BTreeSet::new()];
    for &ty in entry.types.iter().filter(|ty| ty.lanes == 1) {
        let probe = entry.probe(ty).unwrap();
        let forms = [&probe, &entry.rewritten(rewrite, ty).unwrap()].map(|form| {
            Evaluator::ieee(form).adjusted(|policy| {
                policy.flush_inputs = flushing;
                policy.flush_outputs =
                    if flushing { OutputFlush::AfterRounding } else { OutputFlush::Never };
            })
        });
        let mut cases = [
            edge_cases(&probe, 20_000),
            random_cases(&probe, &mut generator(1, "rewrite"), 10_000),
        ]
        .concat();
        if probe.inputs().eq([Scalar::F16]) {
            cases.extend((0..1 << 16).map(|a| vec![a]));
        }
        if entry.every.is_some() {
            cases.extend(
                crate::operands::Cases::new(
                    entry,
                    &probe,
                    crate::Variant::Runtime,
                    crate::vocabulary::Level::Standard,
                    1,
                )
                .fixed,
            );
        }
        for case in cases {
            let [from, to] = forms.each_ref().map(|form| form.evaluate(&case)[0]);
            if from != to {
                let both_nan =
                    probe.result().scalar.format().is_some_and(|f| f.is_nan(from) && f.is_nan(to));
                let classes = probe
                    .inputs()
                    .zip(case)
                    .filter_map(|(scalar, bits)| Some(Class::of(scalar.format()?, bits)));
                found[usize::from(both_nan)].insert(classes.collect());
            }
        }
    }
    found
}

/// A smallest set of classes that every witness meets.
fn smallest(witnesses: &BTreeSet<BTreeSet<Class>>) -> BTreeSet<Class> {
    let subset = |mask: u32| {
        Class::VARIANTS.iter().copied().filter(|&class| mask >> class as u32 & 1 == 1).collect()
    };
    let covering = (0..1 << 10)
        .map(subset)
        .filter(|set: &BTreeSet<_>| witnesses.iter().all(|witness| !witness.is_disjoint(set)));
    covering
        .min_by_key(|set| {
            (
                set.iter().filter(|class| class.kind() == crate::float::Kind::Normal).count(),
                set.len(),
            )
        })
        .unwrap()
}

#[test]
fn each_rewrite_differs_on_the_classes_that_it_declares_and_no_others() {
    let mut wrong = vec![];
    for entry in &Catalogue::built_in().entries {
        for rewrite in &entry.rewrites {
            let [values, nans] = witnesses(entry, rewrite, false);
            let [flushed, _] = witnesses(entry, rewrite, true);
            let flushing = rewrite.flushing.as_ref().unwrap_or(&rewrite.differs);
            for (key, declared, witnesses) in [
                ("differs", &rewrite.differs, values),
                ("nan-bits", &rewrite.nan_bits, nans),
                ("flushing", flushing, flushed),
            ] {
                let covers = |set: &BTreeSet<Class>| {
                    witnesses.iter().all(|witness| !witness.is_disjoint(set))
                };
                let has_spare =
                    declared.iter().any(|class| covers(&(declared - &BTreeSet::from([*class]))));
                if !covers(declared) || has_spare {
                    wrong.push(format!(
                        "{} to {}: {key}={}",
                        entry.name,
                        rewrite.to,
                        join(smallest(&witnesses), ",")
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "the reference gives:\n{}", wrong.join("\n"));
}

#[test]
fn the_class_test_is_right_for_all_masks() {
    for &format in Format::OF_SHADERS {
        let probe = expression("fpclass", format.into());
        let evaluator = Evaluator::ieee(&probe);
        for bits in crate::operands::edges(format.into(), format, crate::operands::Breadth::Wide) {
            for mask in 0..1024 {
                assert_eq!(
                    evaluator.evaluate(&[bits, mask])[0],
                    mask >> Class::of(format, bits) as u32 & 1
                );
            }
        }
    }
    let classes = [
        0x7f80_0001,
        0xffc0_0000,
        0xff80_0000,
        0xbf80_0000,
        0x807f_ffff,
        0x8000_0000,
        0,
        1,
        0x0080_0000,
        0x7f80_0000,
    ];
    assert_eq!(classes.map(|bits| Class::of(Format::F32, bits)), Class::VARIANTS);
}
