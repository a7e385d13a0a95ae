//! Resolves the one or two forms of a function that `eval`, `sweep` and `trace` are given.

use super::args::{AgainstArgs, ProbeArgs};
use crate::device::DeviceInfo;
use crate::error::{Error, Result, bad_input, excerpt, suggestion};
use crate::ir::Param;
use crate::lang::llvm::Frontend;
use crate::model::Model;
use crate::operands::{Assignments, Table, array_of};
use crate::probe::{Catalogue, FoundFunctions, Origin, Probe, Request, find_functions};
use crate::render::listed;
use crate::vocabulary::Variant;
use itertools::Itertools;
use std::collections::BTreeSet;
use std::path::PathBuf;

pub struct GivenForms {
    pub probe: Probe,
    pub origin: Origin,
    /// Over the same operands.
    pub against: Option<(Probe, Origin)>,
}

/// What to say of a function with several results, if what was typed names none of them.
fn unnamed_parts(typed: &str, probe: &Probe) -> Option<String> {
    let count = probe.source.part_count();
    let name = &probe.name;
    (count > 1 && !typed.contains('#')).then(|| {
        format!("the results of {name} make {count} parts; name one, as in FUNCTION#{count}")
    })
}

impl ProbeArgs {
    pub fn forms(
        &self,
        against: &AgainstArgs,
        catalogue: &Catalogue,
        given: &Assignments,
        table: Option<&Table>,
        frontend: &Frontend,
    ) -> Result<GivenForms> {
        let elements = given.extents().map(|name| (name, None));
        let typed = elements
            .chain(table.map(Table::types).into_iter().flatten())
            .chain(given.types())
            .collect();
        let request =
            Request { origin: Origin::find(&self.probe, catalogue, frontend)?, ty: self.ty, typed };
        let probe = request.resolve(catalogue)?;
        let origin = request.origin;
        if let Some(parts) = unnamed_parts(&self.probe, &probe) {
            match against.form {
                Some(_) => return Err(bad_input!("{parts}, and compare each in turn")),
                None => eprintln!("note: {parts}. This is the first."),
            }
        }
        let Some(text) = &against.form else {
            return Ok(GivenForms { probe, origin, against: None });
        };
        let of_first = probe.params.iter().map(|param| (param.name.clone(), Some(param.ty)));
        let mut request = Request {
            origin: Origin::find(text, catalogue, frontend)?,
            ty: Some(probe.ty),
            typed: of_first.chain(given.types()).collect(),
        };
        if request.origin.language().traits().has_fixed_signatures {
            (request.ty, request.typed) = Default::default();
        }
        let other = request.resolve(catalogue)?;
        if let Some(parts) = unnamed_parts(text, &other) {
            return Err(bad_input!("{parts}, and compare each in turn"));
        }
        let (probe, other) = align(&probe, &other)?;
        Ok(GivenForms { probe, origin, against: Some((other, request.origin)) })
    }
}

impl GivenForms {
    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        [&self.probe].into_iter().chain(self.against.as_ref().map(|(other, _)| other))
    }

    /// LLVM IR as WGSL, if every form can be. One shader can then make its operands, which is many times faster.
    pub fn streamable(self) -> Self {
        if !self.probes().any(|form| form.traits().states_arithmetic)
            || self.probes().any(|form| form.as_wgsl().is_err())
        {
            return self;
        }
        eprintln!("note: so many inputs run as WGSL, which has none of LLVM's flags.");
        let written = |probe: Probe| probe.as_wgsl().unwrap_or(probe);
        Self {
            probe: written(self.probe),
            against: self.against.map(|(other, origin)| (written(other), origin)),
            ..self
        }
    }

    /// As the device takes them, with the model that they are held to.
    pub fn on(self, device: &DeviceInfo, args: &ProbeArgs) -> Result<(Self, Model)> {
        let model = args.model.load(device)?;
        let probe = device.taking(self.probe);
        let against = self.against.map(|(other, origin)| (device.taking(other), origin));
        let forms = Self { probe, against, ..self };
        if !model.is_ieee() && forms.probes().any(|form| form.traits().states_arithmetic) {
            return Err(bad_input!(
                "a function in LLVM IR is held to its own attributes; leave out --model"
            ));
        }
        Ok((forms, model))
    }
}

pub fn inapplicable(variant: Variant, probe: &Probe) -> Error {
    match variant.by_front_end() {
        true => bad_input!(
            "`{variant}` runs in `default` mode only, since it is folded before any mode applies"
        ),
        false => bad_input!(
            "`{variant}` does not apply to a probe with {} operands; try `constant`",
            probe.params.len()
        ),
    }
}

/// Both forms over one list of operands, which are matched by name, or in LLVM IR by place.
fn align(probe: &Probe, other: &Probe) -> Result<(Probe, Probe)> {
    let (result, other_result) = (probe.result(), other.result());
    if result != other_result {
        return Err(bad_input!(
            "one form gives {result} and the other {other_result}; convert one of them"
        ));
    }
    let [is_fixed, is_other_fixed] = [probe, other].map(|form| form.traits().has_fixed_signatures);
    if is_fixed && is_other_fixed {
        let other = other.over_operands_of(probe).ok_or_else(|| {
            bad_input!("the two functions must take the same arguments and store to the same places, and the second may load only what the first does")
        })?;
        return Ok((probe.clone(), other));
    } else if is_other_fixed {
        let [types, others] = [probe, other]
            .map(|form| crate::words::join(form.params.iter().map(|param| param.ty), ", "));
        if types != others {
            return Err(bad_input!(
                "one form takes ({types}) and the other ({others}); give them the same operands"
            ));
        }
        return Ok((probe.clone(), Probe { params: probe.params.clone(), ..other.clone() }));
    }
    let mut params = probe.params.clone();
    for param @ Param { name, ty, .. } in &other.params {
        match params.iter().find(|known| known.name == *name).map(|known| known.ty) {
            Some(known) if known != *ty => {
                return Err(bad_input!(
                    "operand `{name}` is {known} in one form and {ty} in the other"
                ));
            }
            Some(_) => {}
            None => params.push(param.clone()),
        }
    }
    let most = if is_fixed { 0 } else { other.params.len() };
    if params.len() > probe.params.len().max(most) {
        return Err(bad_input!("the two forms name different operands; give them the same names"));
    }
    Ok((probe.over(&params), other.over(&params)))
}

/// The functions of the paths among some words, with the ranges among them as their bounds. Each range is of some function's operand.
pub fn functions_within_ranges(words: &[PathBuf], frontend: Frontend) -> Result<FoundFunctions> {
    let is_range = |word: &&PathBuf| {
        let name = word.to_str().and_then(|word| Some(word.split_once('=')?.0));
        name.is_some_and(|name| !name.contains(['/', '\\'])) && !word.exists()
    };
    let (ranges, paths): (Vec<_>, Vec<_>) = words.iter().partition(is_range);
    let ranges =
        Assignments::parse(&ranges.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>())?;
    let operands = ranges.extents().chain(ranges.types().map(|(name, _)| name)).collect();
    let mut found = find_functions(&paths, &Frontend { operands, ..frontend });
    let mut unused: BTreeSet<_> = ranges.types().map(|(name, _)| name).collect();
    for function in &mut found.probes {
        let own = ranges.of(&function.probe);
        let bounds = own.bounds(&function.probe)?;
        if bounds.iter().any(Option::is_some) {
            std::sync::Arc::make_mut(&mut function.probe).bounds = bounds;
        }
        unused.retain(|name| own.types().all(|(used, _)| used != *name));
    }
    if let Some(name) = unused.first().filter(|_| !found.probes.is_empty()) {
        let names = || {
            found
                .probes
                .iter()
                .flat_map(|function| &function.probe.params)
                .map(|param| array_of(&param.name))
                .unique()
        };
        let hint = suggestion(name, names());
        return Err(bad_input!(
            "no function has an operand `{}`.{hint} They have {}",
            excerpt(name),
            listed(names(), 40)
        ));
    }
    Ok(found)
}
