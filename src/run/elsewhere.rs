//! Asks the other compilers, chips and instruction selectors here for one case, so that a bug report
//! can say which are right.

use super::examine::Examiner;
use super::experiment::{ControlRuns, examine_alone};
use crate::amd::Chip;
use crate::device::{Backend, CompilerInput, Device, Isel, LlcOptions, Target};
use crate::float::{Scalar, lanes};
use crate::ir::Case;
use crate::lang::llvm::tools::{find_llc, usual_llcs, version};
use crate::lang::llvm::{Convention, Ty, interpret, type_name};
use crate::model::Model;
use crate::render::Opinion;
use crate::shader::{Batch, Functions};
use crate::vocabulary::{CaseResult, Variant};
use crate::worker::{Session, WorkerOptions};
use itertools::{Itertools, iproduct};
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::OnceLock;

/// One of each recent generation.
const LLVM_CHIPS: [&str; 5] = ["gfx900", "gfx950", "gfx1030", "gfx1100", "gfx1201"];
const RADV_CHIPS: [&str; 4] = ["gfx900", "gfx1030", "gfx1100", "gfx1201"];

/// The devices that differ from one in a single way. Each is opened when it is first asked.
pub struct Elsewhere {
    own: Target,
    options: WorkerOptions,
    /// Builds of llc that are not on PATH.
    builds: Vec<PathBuf>,
    sessions: OnceLock<Vec<Session>>,
}

fn has_opt(target: &Target) -> bool {
    matches!(target, Target::Llc { options, .. } if options.opt || options.passes.is_some())
}

/// Such as "LLVM 23.1.4, gfx1030, GlobalISel".
fn place(session: &Session, own: &Target) -> String {
    let info = session.info();
    let chip = info.chip.as_deref().unwrap_or_default();
    match session.target() {
        Target::Llc { options, .. } => {
            let selector =
                if options.isel == Some(Isel::Global) { "GlobalISel" } else { "SelectionDAG" };
            let is_bare = has_opt(own) && !has_opt(session.target());
            format!(
                "LLVM {}, {chip}, {selector}{}",
                info.driver_version,
                if is_bare { ", without opt" } else { "" }
            )
        }
        _ => format!("{}, {chip}", info.versions()),
    }
}

impl Elsewhere {
    pub fn new(session: &Session, options: WorkerOptions, builds: Vec<PathBuf>) -> Self {
        let options = WorkerOptions { workers: Some(1), is_verbose: false, ..options };
        Self { own: session.target().clone(), options, builds, sessions: OnceLock::new() }
    }

    fn targets(&self) -> Vec<Target> {
        let mut all = vec![];
        match &self.own {
            Target::Llc { cpu, options, emulate } => {
                let llc = |cpu: &str, options| Target::Llc {
                    cpu: cpu.into(),
                    options,
                    emulate: *emulate,
                };
                let own = find_llc(options.path.as_deref()).ok();
                let others = usual_llcs()
                    .chain(self.builds.clone())
                    .filter_map(|path| version(&path).map(|found| (path, found)));
                let builds = own
                    .into_iter()
                    .chain(others)
                    .unique_by(|(_, version)| version.clone())
                    .collect_vec();
                let selector = options.isel.unwrap_or(Isel::Dag);
                for ((at, (path, _)), isel) in
                    iproduct!(builds.iter().enumerate(), [Isel::Dag, Isel::Global])
                {
                    let options = LlcOptions {
                        path: Some(path.clone()),
                        isel: Some(isel),
                        ..options.clone()
                    };
                    all.extend(((at, isel) != (0, selector)).then(|| llc(cpu, options)));
                }
                all.extend(
                    has_opt(&self.own).then(|| {
                        llc(cpu, LlcOptions { opt: false, passes: None, ..options.clone() })
                    }),
                );
                all.extend(
                    LLVM_CHIPS
                        .iter()
                        .filter(|chip| *chip != cpu)
                        .map(|chip| llc(chip, options.clone())),
                );
            }
            Target::Radv { chip: own_chip, backend: own_backend, .. } => {
                let chips = RADV_CHIPS
                    .iter()
                    .filter_map(|chip| Some((Chip::find(chip)?.mesa, *own_backend)));
                for wanted in chips.chain(
                    [Backend::Aco, Backend::Llvm].map(|backend| (own_chip.as_str(), backend)),
                ) {
                    let mut other = self.own.clone();
                    if let Target::Radv { chip, backend, .. } = &mut other
                        && wanted != (own_chip, *own_backend)
                    {
                        (*chip, *backend) = (wanted.0.into(), wanted.1);
                        all.push(other);
                    }
                }
            }
            _ => {}
        }
        all
    }

    /// What `lli` makes of the text that llc got, with the operands written in.
    fn interpreted(
        &self,
        examiner: &Examiner,
        case: &Case,
        device: &mut dyn Device,
    ) -> Option<CaseResult> {
        let (probe, Target::Llc { options, .. }) = (&examiner.probe, &self.own) else {
            return None;
        };
        let batch = Batch::of(probe, Variant::Constant, examiner.mode, vec![case.clone()]);
        let CompilerInput::LlvmIr(ir) = device.input(&batch).ok()? else { return None };
        let ty = probe.result();
        let (returns, stride) = match batch.parts[0].function() {
            None => {
                let words = Functions::result_words(probe);
                (format!("[{words} x i32]"), 4 * words / ty.lanes)
            }
            Some(function) => {
                let is_plain = |ty: &Ty| matches!(*ty, Ty::Lanes(scalar, lanes) if lanes == 1 || scalar != Scalar::Bool);
                let takes_values =
                    function.arguments.iter().all(|argument| matches!(argument.ty, Ty::Lanes(..)));
                let is_called =
                    function.convention != Convention::Kernel && function.part_count == 1;
                (is_plain(&function.returns) && takes_values && is_called)
                    .then(|| (type_name(ty), ty.scalar.bytes()))?
            }
        };
        let bytes = interpret(&find_llc(options.path.as_deref()).ok()?.0, &ir, &returns)?;
        let lane = |bytes: &[u8]| {
            bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)) & ty.scalar.mask()
        };
        Some(CaseResult::Bits(lanes(&bytes.chunks(stride).take(ty.lanes).map(lane).collect_vec())))
    }

    /// Those that cannot be opened, or whose code cannot be judged, are left out.
    pub fn opinions(
        &self,
        examiner: &Examiner,
        model: &Model,
        case: &Case,
        device: &mut dyn Device,
    ) -> Vec<Opinion> {
        let open = |target| Session::open(target, self.options).ok();
        let sessions =
            self.sessions.get_or_init(|| self.targets().into_par_iter().filter_map(open).collect());
        let ask = |session: &Session| {
            let cases = std::slice::from_ref(case);
            let examined = session.with_device(|device| {
                examine_alone(
                    &examiner.probe,
                    examiner.setup(),
                    model,
                    cases,
                    ControlRuns::None,
                    device,
                )
            });
            let examined = examined.ok()?.pop()?;
            Opinion::new(place(session, &self.own), &examined.actual, &examined.judgement)
        };
        let mut all: Vec<_> = sessions.par_iter().filter_map(ask).collect();
        let on_cpu = self.interpreted(examiner, case, device);
        all.extend(on_cpu.and_then(|actual| {
            Opinion::new(
                format!("lli -O0, on {}", std::env::consts::ARCH),
                &actual,
                &examiner.judge.judge(case, &actual),
            )
        }));
        all
    }
}
