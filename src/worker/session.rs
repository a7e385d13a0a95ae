//! One target, opened in as many workers as there are cores.

use super::guarded::Guarded;
use super::interrupt::{defer_interrupts, interrupted};
use super::process::Worker;
use super::protocol::{Reply, Request};
use super::remote::{OPENING, Remote, Route, open_in};
use crate::device::{DeviceInfo, Target};
use crate::error::{Result, cannot_run};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

pub struct Session {
    route: Route,
    workers: usize,
    /// The worker that first opened the device, until it is put to work.
    first: Mutex<Option<Worker>>,
}

impl Session {
    pub fn open(target: Target, timeout: Duration, workers: usize) -> Result<Self> {
        let mut failure = None;
        for environment in target.environments() {
            match open_in(&target, &environment) {
                Ok((worker, info)) => {
                    let route = Route { target, environment, info, timeout };
                    return Ok(Self { route, workers, first: Some(worker).into() });
                }
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure.unwrap_or_else(|| target.unavailable("there is no way to open it")))
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.route.info
    }

    pub fn target(&self) -> &Target {
        &self.route.target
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

    pub fn device(&self) -> Guarded<Remote<'_>> {
        Guarded::new(Remote {
            route: &self.route,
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
        defer_interrupts();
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
