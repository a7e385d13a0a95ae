//! One target, opened in as many workers as there are cores.

use super::guarded::Guarded;
use super::interrupted;
use super::protocol::{Reply, Request};
use super::remote::{Remote, Worker};
use crate::device::{DeviceInfo, Environment, Fault, Target};
use crate::error::{Result, cannot_run};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// Loading a driver is not what `--timeout` is about.
const OPENING: Duration = Duration::from_secs(60);

pub struct Session {
    pub info: DeviceInfo,
    pub target: Target,
    pub(super) timeout: Duration,
    workers: usize,
    environment: Environment,
    /// The worker that first opened the device, until it is put to work.
    first: Mutex<Option<Worker>>,
}

fn open_in(target: &Target, environment: &Environment) -> Result<(Worker, DeviceInfo)> {
    let mut worker = Worker::start(environment).map_err(Fault::into_error)?;
    match worker.ask(Request::Open(target.clone()), OPENING, drop) {
        Ok(Reply::Opened(info)) => Ok((worker, *info)),
        Err(Fault::Fatal(error)) => Err(error),
        Err(Fault::Batch(_, why)) => Err(target.unavailable(&why)),
        Ok(_) => Err(target.unavailable("its worker answered out of turn")),
    }
}

impl Session {
    pub fn open(target: Target, timeout: Duration, workers: usize) -> Result<Self> {
        let mut failure = None;
        for environment in target.environments() {
            match open_in(&target, &environment) {
                Ok((worker, info)) => {
                    return Ok(Self {
                        info,
                        target,
                        timeout,
                        workers,
                        environment,
                        first: Some(worker).into(),
                    });
                }
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure.unwrap_or_else(|| target.unavailable("there is no way to open it")))
    }

    /// The Vulkan devices, asked of a worker so that a broken driver cannot take this process down.
    pub fn devices() -> Result<Vec<DeviceInfo>> {
        let environment = Target::Vulkan { wanted: None, backend: None }.environments().concat();
        match Worker::start(&environment)
            .and_then(|mut worker| worker.ask(Request::Devices, OPENING, drop))
        {
            Ok(Reply::Devices(devices)) => Ok(devices),
            Ok(_) => Err(cannot_run!("the worker answered out of turn")),
            Err(fault) => Err(fault.into_error()),
        }
    }

    /// A card that has dropped off the bus must never be replaced by another device.
    pub(super) fn new_worker(&self) -> Result<Worker, Fault> {
        // One more try, in case the worker was killed while it started.
        let opened = open_in(&self.target, &self.environment)
            .or_else(|_| open_in(&self.target, &self.environment));
        match opened.map_err(Fault::Fatal)? {
            (worker, info) if info == self.info => Ok(worker),
            (_, info) => Err(Fault::Fatal(cannot_run!(
                "{} has gone, and {} is in its place",
                self.info.name,
                info.name
            ))),
        }
    }

    pub fn device(&self) -> Guarded<Remote<'_>> {
        Guarded::new(Remote {
            session: self,
            worker: self.first.lock().ok().and_then(|mut first| first.take()),
        })
    }

    /// Does each job on some worker. After an interrupt, those not finished are dropped.
    pub fn in_parallel<J: Sync, R: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(&mut Guarded<Remote>, &J) -> Result<R> + Sync,
        mut done: impl FnMut(R),
    ) -> Result<()> {
        super::progress::defer_interrupts();
        let (next, (sender, results)) = (AtomicUsize::new(0), std::sync::mpsc::channel());
        std::thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, self.workers.min(jobs.len())) {
                let (next, work) = (&next, &work);
                scope.spawn(move || {
                    let mut device = self.device();
                    while let Some(job) =
                        jobs.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !interrupted())
                    {
                        let result = work(&mut device, job);
                        if result.is_err() {
                            next.store(jobs.len(), Ordering::Relaxed);
                        }
                        let _ = sender.send(result);
                    }
                });
            }
            let failures: Vec<_> =
                results.iter().filter_map(|result| result.map(&mut done).err()).collect();
            failures.into_iter().next().filter(|_| !interrupted()).map_or(Ok(()), Err)
        })
    }
}
