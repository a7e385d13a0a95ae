//! `eval`: runs one probe on the given operands, and prints each variant beside the reference.

use super::args::EvalArgs;
use super::common::{Status, require_sound};
use super::forms::{Forms, inapplicable};
use crate::error::{Result, cannot_run};
use crate::model::Evaluator;
use crate::operands::{Assignments, Table};
use crate::probe::Probe;
use crate::run::EvalRequest;
use crate::vocabulary::{Mode, Variant};
use std::collections::BTreeSet;
use std::path::Path;
use strum::VariantArray;

fn ways(args: &EvalArgs, probe: &Probe) -> Result<Vec<(Variant, Mode)>> {
    let modes = if args.ways.modes.is_empty() {
        [Mode::Default].into()
    } else {
        BTreeSet::from_iter(args.ways.modes.clone())
    };
    let wanted = |variant: &&Variant| match &args.ways.variants[..] {
        [] => probe.lacks_variant(**variant).is_none(),
        asked => asked.contains(variant),
    };
    let all = modes.into_iter().flat_map(|mode| {
        Variant::VARIANTS.iter().filter(wanted).map(move |&variant| (variant, mode))
    });
    let ways: Vec<_> =
        all.filter(|(variant, mode)| variant.applies(probe.params.len(), *mode)).collect();
    match args.ways.variants.iter().find(|variant| !ways.iter().any(|way| way.0 == **variant)) {
        Some(&variant) => Err(inapplicable(variant, probe)),
        None => Ok(ways),
    }
}

pub fn eval(args: &EvalArgs) -> Result<Status> {
    args.output.reserve()?;
    if args.inputs.as_deref().is_some_and(|path| path == "-") {
        // Standard input can be a file too.
        crate::files::note_input(Path::new("/dev/stdin"))?;
    }
    let catalogue = args.probe.catalogue.load()?;
    let given = Assignments::parse(&args.probe.operands)?;
    let table =
        args.inputs.as_deref().map(|path| Table::read(path, args.inputs_format)).transpose()?;
    let forms = args.probe.forms(&args.against, &catalogue, &given, table.as_ref())?;
    let probe = &forms.probe;
    let (cases, expected) = match &table {
        Some(table) => {
            table.rows(probe, &given.pins(probe)?).map(|rows| (rows.cases, rows.expected))?
        }
        None => (vec![given.case(probe)?], vec![]),
    };
    for form in [probe].into_iter().chain(forms.against.as_ref().map(|(other, _)| other)) {
        Evaluator::ieee(form).require_end(&form.name, &cases)?;
    }
    let session = args.device.open()?;
    let (Forms { probe, origin, against }, model) = forms.on(session.info(), &args.probe)?;
    let ways = ways(args, &probe)?;
    let request =
        EvalRequest { probe: probe.into(), origin, model, cases, expected, ways, isa: args.isa };
    let mut device = session.device();
    let mut evaluation = request.evaluate(&mut device)?;
    if let Some(entry) = catalogue.get(&args.probe.probe).filter(|entry| {
        entry.found.is_none()
            && args.isa
            && session.info().shows_code()
            && request.probe.ty.lanes == 1
    }) {
        request.add_rewrites(entry, &mut device, &mut evaluation)?;
    }
    if let Some(other) = against {
        request.add_against(other, args.against.ignore_nan_bits, &mut device, &mut evaluation)?;
    }
    args.output.put(&evaluation, |_| evaluation.show())?;
    require_sound(&evaluation.summary)?;
    if args.fail_on.is_some_and(|rule| rule != crate::vocabulary::FailOn::Never)
        && evaluation.summary.is_empty()
        && evaluation.against.is_none()
    {
        return Err(cannot_run!("nothing was tested: no variant gave a value on this device"));
    }
    let wrong_expectation = evaluation.expected_mismatches.is_some_and(|count| count > 0)
        && args.fail_on != Some(crate::vocabulary::FailOn::Never);
    let has_failed =
        wrong_expectation || args.fail_on.is_some_and(|rule| evaluation.summary.fails(rule));
    let is_gate = args.fail_on.is_some_and(|rule| rule != crate::vocabulary::FailOn::Never);
    if is_gate && !has_failed && evaluation.is_undecided() {
        return Err(cannot_run!(
            "nothing was proved wrong, but some results could not be judged right"
        ));
    }
    Ok(Status::failed_if(has_failed))
}
