//! A session opens one target in as many workers as there are cores, and shares jobs among them.

use super::interrupt::{defer_interrupts, interrupted};
use super::isolate::FaultIsolator;
use super::process::{Launch, Patience, Worker};
use super::protocol::WorkerRequest;
use super::remote::{OPENING, Remote, Route, open_in};
use crate::device::{DeviceInfo, Fault, Target, VALIDATION_LAYER};
use crate::error::Result;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

pub struct Session {
    route: Route,
    workers: usize,
    /// Workers that have the device open, and no work.
    idle: Mutex<Vec<Worker>>,
}

/// How a session's workers are run.
#[derive(Clone, Copy)]
pub struct WorkerOptions {
    pub timeout: Duration,
    /// Without it, one for each core, within a limit.
    pub workers: Option<usize>,
    /// Shows what the workers print, and runs them under Khronos's validation layer.
    pub is_verbose: bool,
}

/// Each worker on a GPU takes video memory and a queue, of which a card that drives a display has few to spare.
/// One on a browser takes a whole browser.
fn usual_workers(cores: usize, device: &DeviceInfo) -> usize {
    let most = if device.is_gpu() { 8 } else { 16 };
    cores.min(if device.webgpu { 4 } else { most })
}

impl Session {
    pub fn open(
        target: Target,
        WorkerOptions { timeout, workers, is_verbose }: WorkerOptions,
    ) -> Result<Self> {
        target.check_emulation()?;
        let mut failures = vec![];
        for mut environment in target.environments() {
            if is_verbose {
                let others = std::env::var_os("VK_INSTANCE_LAYERS").unwrap_or_default();
                let layers = std::env::split_paths(&others).chain([VALIDATION_LAYER.into()]);
                let layers =
                    std::env::join_paths(layers.filter(|layer| layer != "")).unwrap_or_default();
                environment.push(("VK_INSTANCE_LAYERS", Some(layers.to_string_lossy().into())));
            }
            let has_scratch = matches!(target, Target::Chromium { .. });
            let launch = Launch { environment, is_verbose, has_scratch };
            match open_in(&target, &launch) {
                Ok((worker, info)) => {
                    let cores = std::thread::available_parallelism().map_or(1, Into::into);
                    let workers = workers.unwrap_or(usual_workers(cores, &info));
                    let route = Route { target, launch, info, patience: Patience::new(timeout) };
                    return Ok(Self { route, workers, idle: vec![worker].into() });
                }
                Err(error) => failures.push(error),
            }
        }
        // That a route is absent says less than why one that is there fails.
        let telling = failures.into_iter().min_by_key(Target::vagueness);
        Err(telling.unwrap_or_else(|| target.unavailable("there is no way to open it")))
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.route.info
    }

    /// From then on, a compiler that hangs is not waited for.
    pub fn stop_waiting_at(&self, deadline: Instant) {
        let _ = self.route.patience.deadline.set(deadline);
    }

    /// Whether some request has been given up for that reason.
    pub fn was_cut_off(&self) -> bool {
        self.route.patience.was_cut_off.load(Ordering::Relaxed)
    }

    pub fn target(&self) -> &Target {
        &self.route.target
    }

    /// The Vulkan devices, asked of a worker so that a broken driver cannot take this process down.
    pub fn devices() -> Result<Vec<DeviceInfo>> {
        let any = Target::Vulkan { wanted: None, backend: None, manifest: None, optimises: false };
        let launch = Launch { environment: any.environments().concat(), ..Launch::default() };
        let mut worker = Worker::start(&launch).map_err(Fault::into_error)?;
        worker.ask(WorkerRequest::Devices, &OPENING, drop).map_err(Fault::into_error)
    }

    pub fn device(&self) -> FaultIsolator<Remote<'_>> {
        let worker = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        FaultIsolator::new(Remote { route: &self.route, worker })
    }

    /// Lends the device, and keeps its worker for later work.
    pub fn with_device<R>(&self, work: impl FnOnce(&mut FaultIsolator<Remote>) -> R) -> R {
        let mut device = self.device();
        let result = work(&mut device);
        if let Ok(mut idle) = self.idle.lock() {
            idle.extend(device.inner.worker);
        }
        result
    }

    /// Does each job on some worker. After an interrupt, those not finished are dropped.
    pub fn in_parallel<J: Sync, R: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(&mut FaultIsolator<Remote>, &J) -> Result<R> + Sync,
        mut done: impl FnMut(R),
    ) -> Result<()> {
        defer_interrupts();
        let next = AtomicUsize::new(0);
        let (sender, results) = std::sync::mpsc::channel();
        std::thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, self.workers.min(jobs.len())) {
                let next = &next;
                let work = &work;
                scope.spawn(move || {
                    self.with_device(|device| {
                        while !interrupted()
                            && let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed))
                        {
                            let result = work(device, job);
                            if result.is_err() {
                                next.store(jobs.len(), Ordering::Relaxed);
                            }
                            let _ = sender.send(result);
                        }
                    })
                });
            }
            let failures: Vec<_> =
                results.iter().filter_map(|result| result.map(&mut done).err()).collect();
            if interrupted() { Ok(()) } else { failures.into_iter().next().map_or(Ok(()), Err) }
        })
    }
}
