//! What a parent and its worker say to each other: one line of JSON each.

use crate::device::{Checked, CompilerInput, DeviceInfo, Fault, Listing, Target};
use crate::error::cannot_run;
use crate::shader::{Batch, BatchResults};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The argument that starts a worker.
pub const WORKER_COMMAND: &str = "internal-worker";
/// Starts each reply, since a driver may print to standard output too.
pub const MARK: &str = "\u{1}foldcheck ";

#[derive(Serialize, Deserialize)]
pub enum Request {
    Devices,
    Open(Target),
    Run(Batch),
    RunSpirv(Batch, Vec<u32>),
    Listings(Batch),
    Input(Batch),
    /// By its name.
    Task(String, Value),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Devices(Vec<DeviceInfo>),
    Opened(Box<DeviceInfo>),
    BatchResults(BatchResults),
    Listings(Vec<Listing>),
    Input(CompilerInput),
    /// All that a task has found so far. More replies follow.
    SoFar(Value),
    Done(Value),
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
