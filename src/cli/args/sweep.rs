//! The arguments of `sweep`.

use super::parsers::word;
use super::shared::{AgainstArgs, DeviceArgs, OutputArgs, ProbeArgs};
use crate::vocabulary::{FailOn, Mode, Variant};
use clap::Args;

#[derive(Args)]
pub struct SweepArgs {
    #[command(flatten)]
    pub probe: ProbeArgs,
    #[command(flatten)]
    pub against: AgainstArgs,
    /// Limit the one operand that is not pinned, in IEEE total order, both ends included
    #[arg(long, value_name = "LO..HI", allow_hyphen_values = true)]
    pub range: Option<String>,
    /// Try this many seeded inputs and not all of them
    #[arg(long, value_name = "N")]
    pub samples: Option<u64>,
    /// Of the samples
    #[arg(long, default_value = "1")]
    pub seed: u64,
    /// constant-b and its like need that operand pinned. The other folded ones take up to 65,536 inputs
    #[arg(long, default_value = "runtime", value_parser = word::<Variant>())]
    pub variant: Variant,
    /// The float controls to declare
    #[arg(long, default_value = "default", value_parser = word::<Mode>())]
    pub mode: Mode,
    /// What makes the exit code 1. split is a folded result that differs from run time. With --against, difference fails on any disagreement
    #[arg(long, default_value = "violation", value_parser = word::<FailOn>())]
    pub fail_on: FailOn,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}
