//! Sweeps the transcendental functions, for the survey's plots of ULP error.

use crate::error::{Result, cannot_run};
use crate::float::{Scalar, Type};
use crate::operands::Space;
use crate::probe::Catalogue;
use crate::render::Progress;
use crate::report::{Report, ReportKind, Settings};
use crate::sweep::SweepJob;
use crate::vocabulary::{Mode, Variant};
use crate::worker::{Session, interrupted};
use itertools::Itertools;

/// Those with one operand, since a plot has one axis for it. The hyperbolic ones are left out,
/// since judging them takes longer than all of these.
const FUNCTIONS: &str = "sqrt inverse_sqrt exp exp2 log log2 sin cos tan asin acos atan";
/// Each width and its samples. f16 has few enough inputs to try them all.
const WIDTHS: [(Scalar, Option<u64>); 2] = [(Scalar::F32, Some(1 << 14)), (Scalar::F16, None)];

/// One report of all the sweeps that the device can run, if there are any.
pub fn sweep_transcendentals(
    session: &Session,
    catalogue: &Catalogue,
    settings: Settings,
) -> Result<Option<Report>> {
    let device = session.info();
    if !device.executes() {
        return Ok(None);
    }
    let seed = settings.seed;
    let empty = Report::new(ReportKind::Sweep, device.clone(), settings);
    let mut whole = empty.clone();
    let entries = FUNCTIONS.split(' ').filter_map(|name| catalogue.get(name));
    let wanted = entries.cartesian_product(WIDTHS).collect_vec();
    let progress = Progress::new("sweeps", wanted.len() as u64);
    for (entry, (scalar, samples)) in wanted {
        let probe = device.taking(entry.probe(Type::new(scalar, 1))?);
        if device.obstacle(&probe, Variant::Runtime, Mode::Default).is_none() {
            let space = Space::new(&probe, &[None], None, samples, seed)?;
            let job = SweepJob::new(probe.into(), space);
            whole.absorb(job.run(session, entry.origin(), empty.clone(), drop)?);
        }
        if interrupted() {
            return Err(cannot_run!("interrupted; a survey's sweeps are written only whole"));
        }
        progress.advance(1);
    }
    whole.sort();
    Ok((!whole.sweeps.is_empty()).then_some(whole))
}
