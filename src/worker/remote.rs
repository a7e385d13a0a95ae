//! A remote device is reached through a worker, and is opened again after a crash or a hang.

use super::process::{Launch, Patience, Worker};
use super::protocol::{Task, WorkerRequest, decode, encode};
use super::resets::RESETS;
use crate::device::{
    CompilerInput, Device, DeviceInfo, DeviceKind, Explanation, Fault, Listing, Target,
};
use crate::error::{Result, cannot_run};
use crate::shader::{Batch, BatchResults};
use crate::vocabulary::Outcome;
use serde::de::DeserializeOwned;
use std::time::Duration;

/// Loading a driver is not what `--timeout` is about.
pub static OPENING: Patience = Patience::new(Duration::from_secs(60));

/// How a device was first opened, so that it can be opened again.
pub struct Route {
    pub target: Target,
    pub launch: Launch,
    pub info: DeviceInfo,
    pub patience: Patience,
}

pub fn open_in(target: &Target, launch: &Launch) -> Result<(Worker, DeviceInfo)> {
    let mut worker = Worker::start(launch).map_err(Fault::into_error)?;
    match worker.ask(WorkerRequest::Open(target.clone()), &OPENING, drop) {
        Ok(info) => Ok((worker, info)),
        Err(Fault::Fatal(error)) => Err(target.refusal(error, &worker.last_words())),
        Err(Fault::Batch(_, why)) => Err(target.unavailable(&why)),
    }
}

impl Route {
    /// A card that has dropped off the bus must never be replaced by another device.
    fn new_worker(&self) -> Result<Worker, Fault> {
        // One more try, in case the worker was killed while it started.
        let opened =
            open_in(&self.target, &self.launch).or_else(|_| open_in(&self.target, &self.launch));
        match opened? {
            (worker, info) if info == self.info => Ok(worker),
            (_, info) => Err(Fault::Fatal(cannot_run!(
                "{} has gone, and {} is in its place",
                self.info.name,
                info.name
            ))),
        }
    }
}

/// A session's device. Its worker starts when first needed, and again after a crash or a hang.
pub struct Remote<'a> {
    pub(super) route: &'a Route,
    pub(super) worker: Option<Worker>,
}

impl Remote<'_> {
    fn ask<T: DeserializeOwned>(
        &mut self,
        request: WorkerRequest,
        so_far: impl FnMut(T),
    ) -> Result<T, Fault> {
        use Outcome::{Crash, InternalError, Timeout};
        let exchange = || {
            let mut worker = self.worker.take().map_or_else(|| self.route.new_worker(), Ok)?;
            let reply = worker.ask(request, &self.route.patience, so_far);
            // A lost device cannot be used again, even if its process lives.
            match reply {
                // llc is a process of its own, and leaves nothing behind.
                Err(Fault::Batch(Crash, _)) if self.route.info.kind == DeviceKind::Llc => {
                    self.worker = worker.is_running().then_some(worker)
                }
                Err(Fault::Fatal(_) | Fault::Batch(Crash | Timeout | InternalError, _)) => {}
                _ => self.worker = Some(worker),
            }
            reply
        };
        if self.route.info.is_gpu() { RESETS.guard(exchange) } else { exchange() }
    }

    pub fn execute<T: Task>(
        &mut self,
        task: &T,
        mut so_far: impl FnMut(T::Found),
    ) -> Result<T::Found, Fault> {
        let heard = |found| decode(found).into_iter().for_each(&mut so_far);
        decode(self.ask(WorkerRequest::Task(T::NAME.into(), encode(task)), heard)?)
    }
}

impl Device for Remote<'_> {
    fn info(&self) -> &DeviceInfo {
        &self.route.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        self.ask(WorkerRequest::Run(batch.clone()), drop)
    }

    fn run_spirv(&mut self, batch: &Batch, words: &[u32]) -> Result<BatchResults, Fault> {
        self.ask(WorkerRequest::RunSpirv(batch.clone(), words.into()), drop)
    }

    fn explain(&mut self, batch: &Batch) -> Result<Explanation, Fault> {
        self.ask(WorkerRequest::Explain(batch.clone()), drop)
    }

    fn input(&mut self, batch: &Batch) -> Result<CompilerInput, Fault> {
        self.ask(WorkerRequest::Input(batch.clone()), drop)
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        self.ask(WorkerRequest::Listings(batch.clone()), drop)
    }
}
