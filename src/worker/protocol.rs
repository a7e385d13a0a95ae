//! A parent and its worker exchange these messages, each as one line of JSON.

use crate::device::{Checked, Fault, Target};
use crate::error::cannot_run;
use crate::shader::Batch;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The argument that starts a worker.
pub const WORKER_COMMAND: &str = "internal-worker";
/// Starts each reply, since a driver may print to standard output too.
pub const MARK: &str = "\u{1}foldcheck ";

#[derive(Serialize, Deserialize)]
pub enum WorkerRequest {
    Devices,
    Open(Target),
    Run(Batch),
    RunSpirv(Batch, Vec<u32>),
    Listings(Batch),
    Input(Batch),
    Explain(Batch),
    /// By its name.
    Task(String, Value),
}

/// `T` is what the request's method of the device returns.
#[derive(Serialize, Deserialize)]
pub enum Reply<T> {
    /// All that a task has found so far. More replies follow.
    SoFar(T),
    Done(T),
    Failed(Fault),
}

/// Work with too many results to send, which is therefore done beside the device.
pub trait Task: Serialize + DeserializeOwned {
    const NAME: &str;
    type Found: Serialize + DeserializeOwned;

    /// `so_far` must be called a few times a second, or the worker counts as hung.
    fn execute(
        &self,
        device: &mut Checked,
        so_far: impl FnMut(&Self::Found),
    ) -> Result<Self::Found, Fault>;
}

pub fn encode(message: &impl Serialize) -> Value {
    serde_json::to_value(message).expect("a map's keys can be written as strings")
}

pub fn decode<T: DeserializeOwned>(message: Value) -> Result<T, Fault> {
    serde_json::from_value(message).map_err(misunderstood)
}

pub fn misunderstood(error: serde_json::Error) -> Fault {
    Fault::Fatal(cannot_run!("a worker and its parent did not understand each other: {error}"))
}
