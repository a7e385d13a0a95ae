//! Cuts a run into jobs.
//!
//! Batching changes what a compiler does, so no job or batch depends on the filter, the shard
//! or the number of cores. A selection only leaves out whole jobs and whole batches.

use super::batching::Setup;
use crate::device::{DeviceInfo, DeviceKind, Executor};
use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::float::{Format, Scalar, Type};
use crate::model::Model;
use crate::probe::{Catalogue, Entry, Probe};
use crate::report::{FunctionResult, FunctionStatus, Report, ReportKind, Selection, Settings};
use crate::vocabulary::{CellId, Level, Mode, ProbeId, Variant};
use itertools::Itertools;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use strum::VariantArray;

const ENTRIES_A_JOB: usize = 16;
/// Each job starts llc once for each variant, which would take most of the time of a smaller one.
const FUNCTIONS_A_JOB: usize = 48;
/// Small, so that one shader's functions keep several cores busy.
const WGSL_FUNCTIONS_A_JOB: usize = 3;

pub struct Plan {
    pub catalogue: Catalogue,
    pub model: Model,
    pub settings: Settings,
    pub device: DeviceInfo,
    /// Cells' ids, if the selection is narrowed further by a list.
    pub only: Option<HashSet<CellId>>,
    /// Each entry's probes, by its place in the catalogue.
    probes: Vec<Vec<Arc<Probe>>>,
}

/// A fixed group of probes at one width and mode, with all their variants.
pub struct Job {
    pub subjects: Vec<(usize, Arc<Probe>)>,
    pub mode: Mode,
    /// Every input of one probe.
    pub is_sweep: bool,
}

impl Job {
    /// A rough measure of how much there is to compile.
    pub(super) fn size(&self) -> usize {
        let size = |probe: &Probe| probe.params.len() * (2 + probe.ops().count());
        self.subjects.iter().map(|(_, probe)| size(probe)).sum()
    }
}

fn is_wgsl_function(entry: &Entry) -> bool {
    entry.found.as_ref().is_some_and(|function| !function.probe.traits().compiles_functions_apart)
}

impl Plan {
    pub fn new(
        catalogue: Catalogue,
        model: Model,
        settings: Settings,
        device: DeviceInfo,
    ) -> Result<Self> {
        let instances = |entry: &Entry| {
            let probes =
                entry.types.iter().map(|&ty| Ok(Arc::new(device.taking(entry.probe(ty)?))));
            // Most probes that are written for several widths mean the same in bfloat.
            let bfloats =
                entry.bfloat_types().into_iter().filter(|ty| device.types.contains(&ty.scalar));
            let has_rewrites = |&ty: &Type| {
                entry.rewrites.iter().all(|rewrite| entry.rewritten(rewrite, ty).is_ok())
            };
            let bfloats = bfloats
                .filter(|ty| ty.lanes <= 2)
                .filter(has_rewrites)
                .filter_map(|ty| entry.probe(ty).ok());
            probes
                .chain(bfloats.map(|probe| Ok(probe.into())))
                .filter_ok(|probe| device.offers(probe))
                .collect()
        };
        let probes = catalogue.entries.iter().map(instances).collect::<Result<_>>()?;
        let plan = Self { catalogue, model, settings, device, only: None, probes };
        plan.check_selection()?;
        Ok(plan)
    }

    /// A filter that matches nothing is a mistake, even if the others match.
    fn check_selection(&self) -> Result<()> {
        let selection = &self.settings.selection;
        let all = self.all_jobs();
        let mut cells = vec![];
        for job in &all {
            cells.extend(
                self.variants_of(job).map(|(probe, variant)| probe.id().cell(variant, job.mode)),
            );
        }
        let is_idle =
            |filter: &&String| !cells.iter().any(|cell| Selection::matches(filter, cell.as_str()));
        if let Some(filter) = selection.filters.iter().find(is_idle) {
            let name = filter.trim_start_matches('^').split('/').next().unwrap_or_default();
            let is_offered = cells.iter().any(|cell| cell.as_str().split('/').next() == Some(name));
            let left_out = if is_offered { None } else { self.catalogue.get(name) };
            let hint = match left_out {
                Some(entry) if entry.probe(entry.types[0])?.needs_subgroups() => {
                    " It needs a Vulkan device that has subgroup operations.".into()
                }
                Some(_) => " It needs --device llc:CHIP.".into(),
                None => suggestion(filter, self.catalogue.names()),
            };
            return Err(bad_input!(
                "nothing matches `{}`.{hint} Ids are probe/type/variant/mode, and `foldcheck \
                 list` shows the probes",
                excerpt(filter)
            ));
        }
        if !all.iter().any(|job| self.wants(job)) && !self.catalogue.entries.is_empty() {
            return Err(bad_input!(
                "no probe has that combination of filter, --type, --variant, --mode and --device"
            ));
        }
        Ok(())
    }

    /// Each probe of a job, with each variant that it has there.
    fn variants_of<'a>(&self, job: &'a Job) -> impl Iterator<Item = (&'a Probe, Variant)> {
        job.subjects.iter().flat_map(|(entry, probe)| {
            self.variants(*entry, probe, job.mode).into_iter().map(|variant| (&**probe, variant))
        })
    }

    pub fn empty_report(&self) -> Report {
        Report::new(ReportKind::Run, self.device.clone(), self.settings.clone())
    }

    /// A function runs as its author would have it run, and in another mode only if that is asked
    /// for. Any other probe always gets `strict`, so that a device without it is seen to lack it.
    fn modes(&self, format: Format, are_functions: bool) -> Vec<Mode> {
        let is_offered = |mode| {
            (mode == Mode::Strict && self.device.kind != DeviceKind::None)
                || self.device.float_controls.widths(mode).contains(&format)
        };
        let is_asked =
            |mode| mode == Mode::Default || self.settings.selection.modes.contains(&mode);
        let modes = Mode::VARIANTS.iter().copied();
        modes.filter(|&mode| is_asked(mode) || (!are_functions && is_offered(mode))).collect()
    }

    /// The functions that are no probes. Only the first shard reports them.
    pub fn skipped(&self) -> impl Iterator<Item = FunctionResult> {
        let is_first = self.settings.shard.is_none_or(|shard| shard.index == 1);
        let skipped = self.catalogue.skipped.iter().filter(move |_| is_first);
        skipped.map(|(function, why)| {
            let skipped = FunctionResult::skipped(&function.file, &function.name, why);
            // The question whether a fold is right must not go unanswered in silence.
            match function.is_fold_target {
                true => FunctionResult { status: FunctionStatus::Undecided, ..skipped },
                false => skipped,
            }
        })
    }

    fn all_jobs(&self) -> Vec<Job> {
        let numbered: Vec<_> = self.catalogue.entries.iter().enumerate().collect();
        let groups = numbered.chunk_by(|a, b| a.1.family == b.1.family).flat_map(|family| {
            family.chunks(match family[0].1 {
                entry if is_wgsl_function(entry) => WGSL_FUNCTIONS_A_JOB,
                entry if entry.found.is_some() => FUNCTIONS_A_JOB,
                _ => ENTRIES_A_JOB,
            })
        });
        let alone = |subject: &(usize, Arc<Probe>), mode, is_sweep| Job {
            subjects: vec![subject.clone()],
            mode,
            is_sweep,
        };
        let mut jobs = vec![];
        let mut sweeps = vec![];
        for (group, &format) in groups.cartesian_product(Format::VARIANTS) {
            let probes = group
                .iter()
                .flat_map(|&(at, _)| self.probes[at].iter().map(move |probe| (at, probe.clone())));
            // Functions for llc share a job whatever their widths.
            let are_llvm = group[0].1.found.is_some() && self.device.kind == DeviceKind::Llc;
            let are_functions = are_llvm || is_wgsl_function(group[0].1);
            let is_here = |probe: &Probe| {
                if are_llvm { format == Format::F32 } else { probe.ty.scalar == format.into() }
            };
            let subjects: Vec<_> = probes.filter(|(_, probe)| is_here(probe)).collect();
            let modes = self.modes(format, are_functions);
            // A file that a hunt wrote names the mode in which it failed.
            for subject in &subjects {
                let witness = self.catalogue.entries[subject.0].witness();
                let mode = witness.map(|witness| witness.mode).filter(|mode| !modes.contains(mode));
                jobs.extend(mode.map(|mode| alone(subject, mode, false)));
            }
            if !subjects.is_empty() {
                for mode in modes {
                    jobs.push(Job { subjects: subjects.clone(), mode, is_sweep: false });
                    let swept = subjects.iter().filter(|(_, probe)| {
                        group[0].1.found.is_none() && self.sweeps(probe, mode)
                    });
                    sweeps.extend(swept.map(|subject| alone(subject, mode, true)));
                }
            }
        }
        jobs.extend(sweeps);
        jobs
    }

    fn sweeps(&self, probe: &Probe, mode: Mode) -> bool {
        self.settings.level == Level::Thorough
            && self.device.executor() != Executor::ConstantReader
            && self.device.obstacle(probe, Variant::Runtime, mode).is_none()
            && probe.ty.lanes == 1
            && !probe.needs_subgroups()
            && probe.inputs().map(Scalar::free_bits).sum::<u32>() <= 32
    }

    pub fn jobs(&self) -> Vec<Job> {
        let wanted = self.all_jobs().into_iter().filter(|job| self.wants(job));
        let (skip, step) =
            self.settings.shard.map_or((0, 1), |shard| (shard.index - 1, shard.count));
        wanted.skip(skip.into()).step_by(step.into()).collect()
    }

    fn wants(&self, job: &Job) -> bool {
        match job.is_sweep {
            true => self.selects(&job.subjects[0].1, Variant::Runtime, job.mode),
            false => {
                self.variants_of(job).any(|(probe, variant)| self.selects(probe, variant, job.mode))
            }
        }
    }

    pub fn selects(&self, probe: &Probe, variant: Variant, mode: Mode) -> bool {
        let cell = probe.id().cell(variant, mode);
        self.settings.selection.selects(&cell)
            && self.only.as_ref().is_none_or(|only| only.contains(&cell))
    }

    /// Whether the device has a variant, and it is worth making of this probe.
    fn is_due(&self, entry: &Entry, probe: &Probe, (variant, mode): Setup) -> bool {
        let is_asked_for = self.device.kind == DeviceKind::None
            || self.settings.selection.variants.contains(&variant);
        variant.applies(probe.params.len(), mode)
        && self.device.has_variant(variant)
 && (variant != Variant::Specialized || probe.traits().is_spirv)
        // naga never folds a call, so it gets a user's function only where that is asked for.
        && (!variant.by_front_end() || !is_wgsl_function(entry) || is_asked_for)
    }

    pub fn variants(&self, entry: usize, probe: &Probe, mode: Mode) -> Vec<Variant> {
        let entry = &self.catalogue.entries[entry];
        let all = probe.ty.lanes == 1 || self.settings.level == Level::Thorough;
        // Without a driver, naga's variants are all there is of a probe that has no scalar form.
        let only_naga = self.device.kind == DeviceKind::None
            && entry.types.first().is_some_and(|narrowest| narrowest.lanes == probe.ty.lanes);
        let runs = |&variant: &Variant| {
            self.is_due(entry, probe, (variant, mode))
                && !(variant.by_front_end() && probe.needs_subgroups())
                && probe.lacks_variant(variant).is_none()
                && (all || only_naga || matches!(variant, Variant::Runtime | Variant::Constant))
        };
        Variant::VARIANTS.iter().copied().filter(runs).collect()
    }

    /// The selected variants that cannot be made of a user's function, with the cause.
    pub fn left_out(&self, entry: &Entry, probe: &Probe, mode: Mode) -> BTreeMap<Variant, String> {
        let is_due = |&&variant: &&Variant| {
            self.is_due(entry, probe, (variant, mode))
            && self.selects(probe, variant, mode)
            // A kernel's arguments are uniform in every variant.
            && variant != Variant::Uniform
 && !(variant == Variant::Undef && probe.traits().is_spirv)
        };
        let due = Variant::VARIANTS.iter().filter(is_due);
        due.filter_map(|&variant| Some((variant, probe.lacks_variant(variant)?.into()))).collect()
    }

    /// The `probe/type` and mode of everything selected.
    pub fn tests(&self) -> Vec<(ProbeId, Mode)> {
        let mut tests = vec![];
        for job in self.jobs() {
            let selected = self
                .variants_of(&job)
                .filter(|&(probe, variant)| self.selects(probe, variant, job.mode));
            tests.extend(selected.map(|(probe, _)| (probe.id(), job.mode)).dedup());
        }
        tests
    }
}
