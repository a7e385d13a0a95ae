//! The arguments of `trace`.

use super::parsers::word;
use super::shared::{DeviceArgs, OutputArgs, ProbeArgs};
use crate::vocabulary::Mode;
use clap::Args;

#[derive(Args)]
pub struct TraceArgs {
    #[command(flatten)]
    pub probe: ProbeArgs,
    /// The float controls to declare
    #[arg(long, default_value = "default", value_parser = word::<Mode>())]
    pub mode: Mode,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}
