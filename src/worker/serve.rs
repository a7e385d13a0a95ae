//! This is the main loop of a worker process, which alone loads a driver.

use super::group::ProcessGroup;
use super::protocol::{MARK, Reply, Task, WorkerRequest, decode, encode, misunderstood};
use crate::device::{Checked, Device, Fault, SCRATCH, available};
use crate::error::cannot_run;
use crate::panics::quietly;
use crate::vocabulary::Outcome;
use serde_json::Value;
use std::io::Write;

fn encode_line(reply: Reply<impl serde::Serialize>) -> String {
    serde_json::to_string(&reply).expect("replies have only string keys")
}

fn done(value: impl serde::Serialize) -> String {
    encode_line(Reply::Done(value))
}

fn send(line: String) {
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
            let so_far = |found: &T::Found| send(encode_line(Reply::SoFar(encode(found))));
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
        ProcessGroup::kill_current();
        std::process::exit(0);
    });
    let mut device = None;
    for line in inbox {
        let request = serde_json::from_str(&line).map_err(misunderstood);
        // A driver's own failure is a signal or an error, so a panic is ours.
        let reply =
            quietly(|| request.and_then(|request| reply_to(request, &mut device, handlers)));
        let ours = |panic| Err(Fault::new(Outcome::InternalError, format!("panic: {panic}")));
        send(
            reply
                .unwrap_or_else(ours)
                .unwrap_or_else(|fault| encode_line(Reply::<()>::Failed(fault))),
        );
    }
}

fn reply_to(
    request: WorkerRequest,
    device: &mut Option<Checked>,
    handlers: &[Handler],
) -> Result<String, Fault> {
    Ok(match (request, device) {
        (WorkerRequest::Devices, _) => done(available()),
        (WorkerRequest::Open(target), slot) => done(slot.insert(target.open()?).info()),
        (_, None) => return Err(Fault::Fatal(cannot_run!("the worker has no device open"))),
        (WorkerRequest::Run(batch), Some(device)) => done(device.run(&batch)?),
        (WorkerRequest::Listings(batch), Some(device)) => done(device.listings(&batch)?),
        (WorkerRequest::Explain(batch), Some(device)) => done(device.explain(&batch)?),
        (WorkerRequest::Input(batch), Some(device)) => done(device.input(&batch)?),
        (WorkerRequest::RunSpirv(batch, words), Some(device)) => {
            done(device.run_spirv(&batch, &words)?)
        }
        (WorkerRequest::Task(name, task), Some(device)) => {
            let handler = handlers.iter().find(|handler| handler.name == name);
            done((handler.expect("each task has a handler").execute)(task, device)?)
        }
    })
}
