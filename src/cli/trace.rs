//! `trace`: names the step of a function at which a device departs from the reference or another
//! device.

use super::args::{AgainstArgs, TraceArgs};
use super::common::Status;
use super::forms::Forms;
use crate::device::Device;
use crate::error::{Result, bad_input, cannot_run};
use crate::model::Evaluator;
use crate::operands::Assignments;
use crate::run::Tracer;
use crate::vocabulary::Variant;
use crate::worker::Session;

pub fn trace(args: &TraceArgs) -> Result<Status> {
    let alone = AgainstArgs::default();
    args.output.reserve()?;
    let given = Assignments::parse(&args.probe.operands)?;
    let Forms { probe, origin, .. } =
        args.probe.forms(&alone, &args.probe.catalogue.load()?, &given, None)?;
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
    let trace = tracer.trace(
        &mut devices.iter_mut().map(|device| device as &mut dyn Device).collect::<Vec<_>>(),
    )?;
    args.output.put(&trace, |all| trace.show(all)).map(|()| Status::Passed)
}
