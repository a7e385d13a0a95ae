//! Turns observations into a model, with its claims, their evidence and its exceptions.

use super::fit::{fit, misses, patched};
use super::observe::{COMPOUND, CaseBits, Observation, VARIANTS};
use crate::device::DeviceInfo;
use crate::eval::Evaluator;
use crate::float::Lanes;
use crate::ir::Case;
use crate::judge::{Judge, Standard};
use crate::model::{Model, Override};
use crate::operands::complexity;
use crate::probe::{Origin, Probe};
use crate::report::{
    Behaviour, Claim, Evidence, Example, Exception, NO_RULE, Nearest, ProbeInfo, Profile, Tool,
};
use crate::softfloat::{NanOrder, Patch, Policy};
use crate::vocabulary::{CaseResult, Difference, Mode, Variant};
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use strum::VariantArray;

impl Observation {
    fn under(&self, model: &Model) -> Evaluator {
        Evaluator::new(&self.probe, model, self.variant, self.mode)
    }

    fn example(&self, (case, bits): &(Case, Lanes), reference: Lanes) -> Example {
        let hex = |lanes| self.probe.hex_result(lanes);
        Example {
            operands: self.probe.hex_operands(case),
            reference: hex(reference),
            bits: Some(hex(*bits)),
            runtime: None,
            approximate: false,
            permitted: None,
            note: None,
        }
    }

    /// An override for just this. What is found first, unfolded and with no mode, holds for the rest too.
    fn narrowly(&self, set: Patch) -> Override {
        let steps = Evaluator::ieee(&self.probe).function;
        let floats = steps.applied().filter(|(_, step)| step.has_float());
        Override {
            types: floats.map(|(_, step)| step.format()).sorted().dedup().collect(),
            // Of a product and a sum, only the sum can contract.
            operations: self.probe.ops().last().into_iter().collect(),
            modes: [self.mode].into_iter().filter(|&mode| mode != Mode::Default).collect(),
            variants: match self.variant {
                Variant::Uniform => vec![Variant::Uniform],
                Variant::Literal => vec![Variant::Literal, Variant::Override],
                _ => vec![],
            },
            folded: (self.variant.is_folded() || self.mode != Mode::Default)
                .then_some(self.variant.is_folded()),
            set,
            ..Override::default()
        }
    }
}

fn evidence(evaluator: &Evaluator, results: &CaseBits) -> Evidence {
    Evidence {
        matching: (results.len() - misses(evaluator, results).count()) as u64,
        total: results.len() as u64,
    }
}

fn total(each: impl IntoIterator<Item = Evidence>) -> Evidence {
    let mut total = Evidence::default();
    each.into_iter().for_each(|more| total += more);
    total
}

/// The override of `a * b + c` also binds the plain sum, so it holds only what a fused sum can
/// show, and is scored on both.
fn contraction(seen: &Observation, all: &[Observation], model: &Model) -> Patch {
    let setup = |each: &Observation| (each.format, each.variant, each.mode);
    let sum = all.iter().find(|other| other.probe.name == "add" && setup(other) == setup(seen));
    // Only numbers can tell whether it fuses. NaNs then settle the rest.
    let wrong = |set: &Patch| {
        let mut model = model.clone();
        model.overrides.push(seen.narrowly(*set));
        let mut numbers = 0;
        let mut all = 0;
        for each in [seen].into_iter().chain(sum) {
            for (_, bits) in misses(&each.under(&model), &each.fit) {
                (numbers, all) = (numbers + usize::from(!seen.format.is_nan(bits[0])), all + 1);
            }
        }
        (numbers, all)
    };
    let switch = [None, Some(true), Some(false)];
    let orders = [None].into_iter().chain(NanOrder::VARIANTS.iter().copied().map(Some));
    let fused = orders.flat_map(|nan_order| {
        switch.map(|invalid_product_wins| Patch {
            contract: Some(true),
            nan_order,
            invalid_product_wins,
            ..Patch::default()
        })
    });
    let plain = [None, Some(false)].map(|contract| Patch { contract, ..Patch::default() });
    let choices: Vec<_> = plain.into_iter().chain(fused).collect();
    choices.into_par_iter().min_by_key(wrong).unwrap_or_default()
}

/// Fits each observation in turn, as a departure from the model so far.
fn model_of(observations: &[Observation], name: String) -> Model {
    let mut model =
        Model { name, description: "Fitted by foldcheck profile.".into(), ..Model::ieee() };
    for seen in observations {
        let set = match &*seen.probe.name {
            "mul_add" => contraction(seen, observations, &model),
            _ => fit(&seen.under(&model), &seen.fit),
        };
        let mut new = seen.narrowly(set);
        // Multiplication shows the most, and stands for the operations that are not profiled.
        if seen.probe.name == "mul" {
            new.operations.clear();
        }
        let same_but_operation = |last: &&mut Override| {
            !last.operations.is_empty()
                && Override { operations: new.operations.clone(), ..(**last).clone() } == new
        };
        match model.overrides.last_mut().filter(same_but_operation) {
            _ if set == Patch::default() => {}
            Some(last) if !new.operations.is_empty() => last.operations.extend(new.operations),
            _ => model.overrides.push(new),
        }
    }
    model
}

/// A claim for each setting that some case can tell from another value of it.
fn claims(seen: &Observation, evaluator: &Evaluator, model: &Model) -> Vec<Claim> {
    let last = evaluator.function.applied().last();
    let policy = last.map_or(Policy::IEEE, |(_, step)| model.policy(step, seen.variant, seen.mode));
    let predicted: Vec<_> = seen.fit.iter().map(|(case, _)| evaluator.evaluate(case)).collect();
    let claim = |values: Vec<Patch>| {
        let rivals: Vec<_> = values.iter().map(|&value| patched(evaluator, &[value])).collect();
        let mut evidence = Evidence::default();
        let mut departures = vec![0; values.len()];
        let mut simplest = None;
        for (result, &expected) in seen.fit.iter().zip(&predicted) {
            let others: smallvec::SmallVec<[_; 6]> =
                rivals.iter().map(|rival| rival.evaluate(&result.0)).collect();
            for (count, other) in departures.iter_mut().zip(&others) {
                *count += usize::from(*other != expected);
            }
            let Some(&other) = others.iter().find(|&&other| other != expected) else { continue };
            evidence += Evidence { matching: u64::from(result.1 == expected), total: 1 };
            let example = (result.1 != expected, complexity(&seen.probe, &result.0), result, other);
            simplest = simplest.into_iter().chain([example]).min();
        }
        // Of the values that give the same bits here, the model's is named.
        let rank =
            |(value, departures): &(&Patch, usize)| (*departures, policy.with(value) != policy);
        let (setting, value) =
            values.iter().zip(departures).min_by_key(rank)?.0.settings().remove(0);
        let value = if 2 * evidence.matching > evidence.total { value } else { NO_RULE.into() };
        let simplest = simplest.filter(|_| seen.variant != Variant::Uniform);
        let example = simplest.map(|(_, _, result, other)| seen.example(result, other));
        (evidence.total > 0).then_some(Claim { setting: setting.into(), value, evidence, example })
    };
    Policy::choices().into_iter().filter_map(claim).collect()
}

fn behaviour(seen: &Observation, model: &Model) -> Behaviour {
    let evaluator = seen.under(model);
    let mut exceptions = BTreeMap::<Difference, Vec<_>>::new();
    let judge = Judge::new(&seen.probe, model, seen.variant, seen.mode, Standard::Vulkan);
    for result in misses(&evaluator, &seen.fit).chain(misses(&evaluator, &seen.fresh)) {
        let difference = judge.judge(&result.0, &CaseResult::Bits(result.1)).difference;
        exceptions.entry(difference.unwrap_or(Difference::Value)).or_default().push(result);
    }
    let exception = |(difference, results): (Difference, Vec<&(Case, Lanes)>)| {
        let simplest = results.iter().min_by_key(|(case, _)| complexity(&seen.probe, case))?;
        Some(Exception {
            difference,
            count: results.len() as u64,
            example: seen.example(simplest, evaluator.evaluate(&simplest.0)),
        })
    };
    Behaviour {
        probe: seen.probe.name.clone(),
        format: seen.format,
        id: seen.probe.id(),
        mode: seen.mode,
        variant: seen.variant,
        fitted: evidence(&evaluator, &seen.fit),
        fresh: evidence(&evaluator, &seen.fresh),
        claims: claims(seen, &evaluator, model),
        exceptions: exceptions.into_iter().filter_map(exception).collect(),
    }
}

/// Judged on the least folded variant that was measured, since the built-in models are of hardware.
fn nearest(observations: &[Observation]) -> Nearest {
    let compared: Vec<_> =
        observations.iter().filter(|seen| seen.variant == observations[0].variant).collect();
    let scored = Model::names().filter_map(Model::built_in).map(|model| {
        let each = compared.par_iter().map(|seen| evidence(&seen.under(&model), &seen.fit));
        let predicted = total(each.collect::<Vec<_>>());
        (model, predicted)
    });
    let Some((model, predicted)) =
        scored.min_by_key(|(_, predicted)| predicted.total - predicted.matching)
    else {
        return Nearest::default();
    };
    let mut departures = BTreeMap::<_, Vec<_>>::new();
    for seen in compared.iter().filter(|seen| seen.mode == compared[0].mode) {
        for (setting, value) in fit(&seen.under(&model), &seen.fit).settings() {
            departures.entry(format!("{setting}={value}")).or_default().push(seen.probe.id());
        }
    }
    Nearest { model: model.name, predicted, departures }
}

pub fn infer(mut observations: Vec<Observation>, device: &DeviceInfo, seed: u64) -> Profile {
    // The sort is stable, and within a job the operations are already in order.
    observations.sort_by_key(|seen| {
        let variant = VARIANTS.iter().position(|&variant| variant == seen.variant);
        (seen.mode, variant, COMPOUND.contains(&&*seen.probe.name), seen.format)
    });
    let model = model_of(&observations, device.slug());
    let mut behaviours: Vec<_> =
        observations.par_iter().map(|seen| behaviour(seen, &model)).collect();
    // One example of each value is enough, and keeps the file small.
    let mut shown = BTreeSet::new();
    for Behaviour { format, mode, variant, claims, .. } in &mut behaviours {
        for claim in claims {
            if !shown.insert((*format, *mode, *variant, claim.setting.clone(), claim.value.clone()))
            {
                claim.example = None;
            }
        }
    }
    let predicted = |is_folded: bool| {
        let alike = behaviours.iter().filter(|each| each.variant.is_folded() == is_folded);
        total(alike.map(|each| each.fresh))
    };
    let info = |probe: &Probe| ProbeInfo::new(probe, Origin::Catalogue(probe.name.clone()));
    Profile {
        format: crate::files::FORMAT,
        kind: "profile".into(),
        tool: Tool::this(),
        device: device.clone(),
        device_arguments: vec![],
        seed,
        runtime_predicted: predicted(false),
        folded_predicted: predicted(true),
        nearest: nearest(&observations),
        behaviours,
        probes: observations.iter().map(|seen| (seen.probe.id(), info(&seen.probe))).collect(),
        model,
    }
}
