//! Makes a report and a profile of a file that the page saved.

use super::contents::{PageShaderId, ProbeRecord, Purpose};
use super::replay::Recording;
use super::saved::{Ending, Saved};
use crate::device::{Device, DeviceInfo, Fault, check_transport, copies};
use crate::error::{Result, bad_input, excerpt};
use crate::float::{Format, Scalar};
use crate::report::{Profile, Report, ShaderFailure};
use crate::run::{Job, Plan, run_job};
use crate::survey::{SurveyEntry, profile_of};
use crate::vocabulary::{Level, Mode, Outcome, Variant};
use crate::words::counted;
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashSet};

fn check_copies(saved: &Saved, info: &DeviceInfo, format: Format) -> Result<()> {
    let mut device = &Recording::new(saved, info, Purpose::Transport);
    for variant in [Variant::Runtime, Variant::Literal] {
        let mut batch = copies(format, variant);
        let part = &mut batch.parts[0];
        part.cases = device.recorded_cases(&part.probe, variant).unwrap_or_default();
        if part.cases.is_empty() {
            return Err(bad_input!("the page was stopped before it had any result"));
        }
        check_transport(&mut device, &batch).map_err(Fault::into_error)?;
    }
    Ok(())
}

fn device(saved: &Saved, name: Option<&str>) -> Result<DeviceInfo> {
    let mut adapter = saved.log.adapter.clone();
    adapter.architecture.extend(name.map(|name| format!(" {name}")));
    let mut info = adapter.info();
    check_copies(saved, &info, Format::F32)?;
    let mut note = format!(
        "From a file that a page of foldcheck {} saved, so no result could be tried again alone.",
        excerpt(&saved.contents.foldcheck)
    );
    if info.types.contains(&Scalar::F16) && check_copies(saved, &info, Format::F16).is_err() {
        note += " The browser offers f16, but fails on a shader that only copies one.";
        info.types.clear();
        info.float_controls.formats = vec![Format::F32];
    }
    Ok(DeviceInfo { note: Some(note), ..info })
}

/// Whether each shader that this adapter could run for a purpose did, or lost the device twice.
fn is_whole(saved: &Saved, purpose: Purpose) -> bool {
    let log = &saved.log;
    let failed = losses(saved).into_iter().filter(|(_, messages)| messages.len() > 1);
    let tried: HashSet<_> =
        log.ran.iter().map(|ran| ran.shader).chain(failed.map(|(shader, _)| shader)).collect();
    saved.contents.shaders.iter_enumerated().all(|(id, shader)| {
        let can_run = log.adapter.has_f16 || !shader.needs_f16;
        shader.purpose != purpose || !can_run || tried.contains(&id)
    })
}

fn losses(saved: &Saved) -> BTreeMap<PageShaderId, Vec<&String>> {
    let messages = saved.log.losses.iter().map(|loss| (loss.shader, &loss.message));
    messages.into_group_map().into_iter().collect()
}

/// The page narrows no loss to its probe, since each try resets the GPU.
fn shader_failures(saved: &Saved) -> impl Iterator<Item = ShaderFailure> {
    losses(saved).into_iter().map(|(at, messages)| {
        let shader = &saved.contents.shaders[at];
        let probes = shader.parts.iter().map(|part| &saved.contents.probes[part.probe]);
        ShaderFailure {
            cells: probes.map(|probe| probe.id.cell(shader.variant, Mode::Default)).collect(),
            outcome: Outcome::Crash,
            message: crate::error::printable(messages[0]).chars().take(300).collect(),
            flaky: messages.len() < 2,
        }
    })
}

fn report(saved: &Saved, plan: &mut Plan) -> Result<Report> {
    let info = plan.device.clone();
    let recording = Recording::new(saved, &info, Purpose::Catalogue);
    let jobs = plan.jobs();
    let probes = jobs.iter().flat_map(|job| &job.subjects);
    let known: HashSet<_> = probes.map(|(_, probe)| ProbeRecord::new(probe)).collect();
    let (judged, lost): (Vec<_>, Vec<_>) =
        recording.subjects().partition(|(probe, _)| known.contains(probe));
    let selected = |(probe, variant): &(&ProbeRecord, Variant)| {
        Some(probe.id.cell(*variant, Mode::Default))
            .filter(|cell| plan.settings.selection.selects(cell))
    };
    let lost = lost.iter().filter_map(selected).count() as u64;
    plan.only = Some(judged.iter().filter_map(selected).collect());

    let plan = &*plan;
    let judge = |job: &Job| run_job(plan, job, &mut &recording);
    let mut whole = plan.empty_report();
    for report in plan.jobs().par_iter().map(judge).collect::<Result<Vec<_>>>()? {
        whole.absorb(report);
    }
    shader_failures(saved).for_each(|failure| whole.add_shader_failure(failure));
    whole.complete = saved.log.ending == Ending::Finished && is_whole(saved, Purpose::Catalogue);
    whole.sort();
    if lost > 0 {
        return Err(bad_input!(
            "it has {} of probes that this foldcheck lacks; add it with foldcheck {}",
            counted(lost, "variant"),
            excerpt(&saved.contents.foldcheck)
        ));
    }
    Ok(whole)
}

fn profile(saved: &Saved, plan: &Plan) -> Result<Profile> {
    let scope = saved.contents.scope.of_profile();
    let info = &plan.device;
    let recording = Recording::new(saved, info, Purpose::Profile);
    let observe = |job| scope.observe(&plan.catalogue, job, &mut &recording);
    let observations: Result<Vec<_>> = scope.jobs(info).into_par_iter().map(observe).collect();
    let observations = observations?.into_iter().flatten().collect();
    profile_of(observations, info, &scope, plan.settings.device_arguments.clone())
}

pub fn judge(saved: &Saved, name: Option<&str>) -> Result<SurveyEntry> {
    if saved.contents.scope.level == Level::Thorough {
        return Err(bad_input!("it names more cases than any page runs"));
    }
    let mut plan = saved.contents.scope.plan(&device(saved, name)?)?;
    let report = report(saved, &mut plan)?;
    let profile = is_whole(saved, Purpose::Profile).then(|| profile(saved, &plan)).transpose()?;
    if !report.has_values() && profile.is_none() {
        return Err(bad_input!("the page was stopped before it had results that a survey shows"));
    }
    Ok(SurveyEntry::new(report, profile))
}
