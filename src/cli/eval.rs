//! `eval` runs one probe on the given operands, and prints each variant beside the reference.

use super::args::{AgainstArgs, DeviceArgs, OutputArgs, ProbeArgs, SetupArgs, word};
use super::common::{Status, require_sound};
use super::forms::{GivenForms, inapplicable};
use crate::error::{Result, cannot_run};
use crate::eval::Evaluator;
use crate::operands::{Assignments, Table, TableFormat};
use crate::probe::Probe;
use crate::run::EvalRequest;
use crate::vocabulary::{FailOn, Mode, Variant};
use itertools::iproduct;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use strum::VariantArray;

#[derive(clap::Args)]
pub struct EvalArgs {
    #[command(flatten)]
    probe: ProbeArgs,
    #[command(flatten)]
    against: AgainstArgs,
    #[command(flatten)]
    setups: SetupArgs,
    /// A table with one case a line, under an optional header of operand names. - is standard input
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// With testfloat, each line's expected result is checked too
    #[arg(long, value_name = "FORMAT", default_value = "table", requires = "inputs", value_parser = word::<TableFormat>())]
    inputs_format: TableFormat,
    /// Show each variant's machine code
    #[arg(long)]
    isa: bool,
    /// What makes the exit code 1. split is a folded result that differs from run time [default: nothing]
    #[arg(long, value_parser = word::<FailOn>())]
    fail_on: Option<FailOn>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

fn setups(args: &EvalArgs, probe: &Probe) -> Result<Vec<(Variant, Mode)>> {
    let mut modes = BTreeSet::from_iter(&args.setups.modes);
    if modes.is_empty() {
        modes.insert(&Mode::Default);
    }
    let is_wanted = |variant| match &args.setups.variants[..] {
        [] => probe.lacks_variant(variant).is_none(),
        asked => asked.contains(&variant),
    };
    let setups: Vec<_> = iproduct!(modes, Variant::VARIANTS)
        .map(|(&mode, &variant)| (variant, mode))
        .filter(|&(variant, mode)| is_wanted(variant) && variant.applies(probe.params.len(), mode))
        .collect();
    match args
        .setups
        .variants
        .iter()
        .find(|variant| !setups.iter().any(|setup| setup.0 == **variant))
    {
        Some(&variant) => Err(inapplicable(variant, probe)),
        None => Ok(setups),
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
    let forms = args.probe.forms(
        &args.against,
        &catalogue,
        &given,
        table.as_ref(),
        &args.device.frontend(),
    )?;
    let probe = &forms.probe;
    let (cases, expected) = match &table {
        Some(table) => {
            table.rows(probe, &given.pins(probe)?).map(|rows| (rows.cases, rows.expected))?
        }
        None => (vec![given.case(probe)?], vec![]),
    };
    for form in forms.probes() {
        Evaluator::ieee(form).require_end(&form.name, &cases)?;
    }
    let session = args.device.open()?;
    let (GivenForms { probe, origin, against }, model) = forms.on(session.info(), &args.probe)?;
    let setups = setups(args, &probe)?;
    let request =
        EvalRequest { probe: probe.into(), origin, model, cases, expected, setups, isa: args.isa };
    let mut device = session.device();
    let mut evaluation = request.evaluate(&mut device)?;
    let shows_rewrites = args.isa && session.info().shows_code() && request.probe.ty.lanes == 1;
    let entry = catalogue.get(&args.probe.probe).filter(|entry| entry.found.is_none());
    if shows_rewrites && let Some(entry) = entry {
        request.add_rewrites(entry, &mut device, &mut evaluation)?;
    }
    if let Some(other) = against {
        request.add_against(other, args.against.ignore_nan_bits, &mut device, &mut evaluation)?;
    }
    args.output.put(&evaluation, |_| evaluation.show())?;
    require_sound(&evaluation.summary)?;
    let is_gate = args.fail_on.is_some_and(|rule| rule != FailOn::Never);
    if is_gate && evaluation.summary.is_empty() && evaluation.against.is_none() {
        return Err(cannot_run!("nothing was tested: no variant gave a value on this device"));
    }
    let wrong_expectation = evaluation.expected_mismatches.is_some_and(|count| count > 0)
        && args.fail_on != Some(FailOn::Never);
    let has_failed =
        wrong_expectation || args.fail_on.is_some_and(|rule| evaluation.summary.fails(rule));
    if is_gate && !has_failed && evaluation.is_undecided() {
        return Err(cannot_run!(
            "nothing was proved wrong, but some results could not be judged right"
        ));
    }
    Ok(Status::failed_if(has_failed))
}
