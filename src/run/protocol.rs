//! What a parent and its worker say to each other: one line of JSON each.

use super::sweep::{SweepJob, SweepTally};
use crate::device::{DeviceInfo, Fault, Listing, Target};
use crate::shader::{Answers, Batch};
use serde::{Deserialize, Serialize};

/// Starts each reply, since a driver may print to standard output too.
pub const MARK: &str = "\u{1}foldcheck ";

#[derive(Serialize, Deserialize)]
pub enum Request {
    Devices,
    Open(Target),
    Run(Batch),
    Listings(Batch),
    Sweep(Box<SweepJob>),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Devices(Vec<DeviceInfo>),
    Opened(Box<DeviceInfo>),
    Answers(Answers),
    Listings(Vec<Listing>),
    /// All that a sweep has found so far. More replies follow.
    SoFar(Box<SweepTally>),
    Swept(Box<SweepTally>),
    Failed(Fault),
}
