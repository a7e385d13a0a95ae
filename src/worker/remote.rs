//! A device that is reached through a worker, and is opened again after a crash or a hang.

use super::process::{Launch, Patience, Worker};
use super::protocol::{Reply, Request, Task, decode, encode};
use super::resets::RESETS;
use crate::device::{CompilerInput, Device, DeviceInfo, Fault, Listing, Target};
use crate::error::{Result, cannot_run};
use crate::shader::{Batch, BatchResults};
use crate::vocabulary::Outcome;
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
    match worker.ask(Request::Open(target.clone()), &OPENING, drop) {
        Ok(Reply::Opened(info)) => Ok((worker, *info)),
        Err(Fault::Fatal(error)) => Err(target.refusal(error, &worker.last_words())),
        Err(Fault::Batch(_, why)) => Err(target.unavailable(&why)),
        Ok(_) => Err(target.unavailable("its worker replied out of turn")),
    }
}

impl Route {
    /// A card that has dropped off the bus must never be replaced by another device.
    fn new_worker(&self) -> Result<Worker, Fault> {
        // One more try, in case the worker was killed while it started.
        let opened =
            open_in(&self.target, &self.launch).or_else(|_| open_in(&self.target, &self.launch));
        match opened.map_err(Fault::Fatal)? {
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

fn out_of_turn() -> Fault {
    Fault::Fatal(cannot_run!("the worker replied out of turn"))
}

impl Remote<'_> {
    fn ask(
        &mut self,
        request: Request,
        so_far: impl FnMut(serde_json::Value),
    ) -> Result<Reply, Fault> {
        match self.route.info.is_gpu() {
            true => RESETS.guard(|| self.ask_worker(request, so_far)),
            false => self.ask_worker(request, so_far),
        }
    }

    fn ask_worker(
        &mut self,
        request: Request,
        so_far: impl FnMut(serde_json::Value),
    ) -> Result<Reply, Fault> {
        let mut worker = self.worker.take().map_or_else(|| self.route.new_worker(), Ok)?;
        let reply = worker.ask(request, &self.route.patience, so_far);
        // A lost device cannot be used again, even if its process lives.
        if !matches!(
            reply,
            Err(Fault::Fatal(_)
                | Fault::Batch(Outcome::Crash | Outcome::Timeout | Outcome::InternalError, _))
        ) {
            self.worker = Some(worker);
        }
        reply
    }

    pub fn execute<T: Task>(
        &mut self,
        task: &T,
        mut so_far: impl FnMut(T::Found),
    ) -> Result<T::Found, Fault> {
        let heard = |found| decode(found).into_iter().for_each(&mut so_far);
        match self.ask(Request::Task(T::NAME.into(), encode(task)), heard)? {
            Reply::Done(found) => decode(found),
            _ => Err(out_of_turn()),
        }
    }
}

impl Device for Remote<'_> {
    fn info(&self) -> &DeviceInfo {
        &self.route.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        match self.ask(Request::Run(batch.clone()), drop)? {
            Reply::BatchResults(results) => Ok(results),
            _ => Err(out_of_turn()),
        }
    }

    fn run_spirv(&mut self, batch: &Batch, words: &[u32]) -> Result<BatchResults, Fault> {
        match self.ask(Request::RunSpirv(batch.clone(), words.into()), drop)? {
            Reply::BatchResults(results) => Ok(results),
            _ => Err(out_of_turn()),
        }
    }

    fn input(&mut self, batch: &Batch) -> Result<CompilerInput, Fault> {
        match self.ask(Request::Input(batch.clone()), drop)? {
            Reply::Input(input) => Ok(input),
            _ => Err(out_of_turn()),
        }
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        match self.ask(Request::Listings(batch.clone()), drop)? {
            Reply::Listings(listings) => Ok(listings),
            _ => Err(out_of_turn()),
        }
    }
}
