//! The arguments of `check`.

use super::shared::{BaselineArgs, DeviceArgs, OutputArgs, TestArgs};
use crate::report::Shard;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct CheckArgs {
    /// A .wgsl or .ll file (or FILE:FUNCTION), or a directory that holds some at any depth
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub test: TestArgs,
    /// Run only part I of N
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub baseline: BaselineArgs,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}
