//! `trace` names the step at which a device departs from the reference, or from another device.

use super::args::{AgainstArgs, DeviceArgs, OutputArgs, ProbeArgs, word};
use super::common::Status;
use super::forms::GivenForms;
use crate::device::Device;
use crate::error::{Result, bad_input, cannot_run};
use crate::eval::Evaluator;
use crate::operands::Assignments;
use crate::run::Tracer;
use crate::vocabulary::{Mode, Variant};
use crate::worker::Session;

#[derive(clap::Args)]
pub struct TraceArgs {
    #[command(flatten)]
    probe: ProbeArgs,
    /// The float controls to declare
    #[arg(long, default_value = "default", value_parser = word::<Mode>())]
    mode: Mode,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn trace(args: &TraceArgs) -> Result<Status> {
    let alone = AgainstArgs::default();
    args.output.reserve()?;
    let given = Assignments::parse(&args.probe.operands)?;
    let GivenForms { probe, origin, .. } = args.probe.forms(
        &alone,
        &args.probe.catalogue.load()?,
        &given,
        None,
        &args.device.frontend(),
    )?;
    let cases = [given.case(&probe)?];
    Evaluator::ieee(&probe).require_end(&probe.name, &cases)?;

    let sessions = args.device.open_each()?;
    for info in sessions.iter().map(Session::info) {
        if !info.executes() {
            return Err(bad_input!(
                "{} executes nothing; name a Vulkan device, or an AMD target without --no-emulate",
                info.name
            ));
        } else if let Some(why) =
            info.obstacle(&info.taking(probe.clone()), Variant::Runtime, args.mode)
        {
            return Err(cannot_run!("unsupported on {}: {why}", info.name));
        }
    }
    let model = args.probe.model.load(sessions[0].info())?;
    let tracer =
        Tracer { probe: &probe.into(), origin, case: &cases[0], mode: args.mode, model: &model };
    let mut devices: Vec<_> = sessions.iter().map(Session::device).collect();
    let mut devices: Vec<_> = devices.iter_mut().map(|device| device as &mut dyn Device).collect();
    let trace = tracer.trace(&mut devices)?;
    args.output.put(&trace, |all| trace.show(all)).map(|()| Status::Passed)
}
