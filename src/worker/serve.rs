//! The worker process, which alone loads a driver.

use super::group::Group;
use super::protocol::{MARK, Reply, Request, Task, decode, encode, misunderstood};
use crate::device::{Checked, Device, Fault, SCRATCH, available};
use crate::error::cannot_run;
use crate::panics::quietly;
use crate::vocabulary::Outcome;
use serde_json::Value;
use std::io::Write;

fn send(reply: &Reply) {
    let line = serde_json::to_string(reply).expect("replies have only string keys");
    // If the parent is gone, the reading thread is about to end this process.
    let _ = writeln!(std::io::stdout().lock(), "\n{MARK}{line}");
}

/// A kind of task that a worker can do.
pub struct Handler {
    name: &'static str,
    execute: fn(Value, &mut Checked) -> Result<Value, Fault>,
}

impl Handler {
    pub fn of<T: Task>() -> Self {
        let execute = |task, device: &mut Checked| {
            let so_far = |found: &T::Found| send(&Reply::SoFar(encode(found)));
            Ok(encode(&decode::<T>(task)?.execute(device, so_far)?))
        };
        Self { name: T::NAME, execute }
    }
}

pub fn serve(handlers: &[Handler]) {
    // The usual message holds the path of the sources, which no report may.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("panic: {}", panic.payload_as_str().unwrap_or_default())
    }));
    let (requests, inbox) = std::sync::mpsc::channel();
    // Standard input closes when the parent dies, however it dies and whatever the driver is doing.
    std::thread::spawn(move || {
        std::io::stdin().lines().map_while(Result::ok).for_each(|line| drop(requests.send(line)));
        // The parent would have removed this.
        std::env::var_os(SCRATCH).map(std::fs::remove_dir_all);
        Group::kill_own();
        std::process::exit(0);
    });
    let mut device = None;
    for line in inbox {
        let request = serde_json::from_str(&line).map_err(misunderstood);
        // A driver's own failure is a signal or an error, so a panic is ours.
        let reply =
            quietly(|| request.and_then(|request| reply_to(request, &mut device, handlers)));
        let ours = |panic| Err(Fault::new(Outcome::InternalError, format!("panic: {panic}")));
        send(&reply.unwrap_or_else(ours).unwrap_or_else(Reply::Failed));
    }
}

fn reply_to(
    request: Request,
    device: &mut Option<Checked>,
    handlers: &[Handler],
) -> Result<Reply, Fault> {
    Ok(match (request, device) {
        (Request::Devices, _) => Reply::Devices(available()),
        (Request::Open(target), slot) => {
            Reply::Opened(slot.insert(target.open().map_err(Fault::Fatal)?).info().clone().into())
        }
        (_, None) => return Err(Fault::Fatal(cannot_run!("the worker has no device open"))),
        (Request::Run(batch), Some(device)) => Reply::BatchResults(device.run(&batch)?),
        (Request::Listings(batch), Some(device)) => Reply::Listings(device.listings(&batch)?),
        (Request::Input(batch), Some(device)) => Reply::Input(device.input(&batch)?),
        (Request::RunSpirv(batch, words), Some(device)) => {
            Reply::BatchResults(device.run_spirv(&batch, &words)?)
        }
        (Request::Task(name, task), Some(device)) => {
            let handler = handlers.iter().find(|handler| handler.name == name);
            Reply::Done((handler.expect("each task has a handler").execute)(task, device)?)
        }
    })
}
