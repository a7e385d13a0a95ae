//! The arguments of `eval`.

use super::parsers::word;
use super::shared::{AgainstArgs, DeviceArgs, OutputArgs, ProbeArgs, WayArgs};
use crate::operands::TableFormat;
use crate::vocabulary::FailOn;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct EvalArgs {
    #[command(flatten)]
    pub probe: ProbeArgs,
    #[command(flatten)]
    pub against: AgainstArgs,
    #[command(flatten)]
    pub ways: WayArgs,
    /// A table with one case a line, under an optional header of operand names. - is standard input
    #[arg(long, value_name = "FILE")]
    pub inputs: Option<PathBuf>,
    /// With testfloat, each line's expected result is checked too
    #[arg(long, value_name = "FORMAT", default_value = "table", requires = "inputs", value_parser = word::<TableFormat>())]
    pub inputs_format: TableFormat,
    /// Show each variant's machine code
    #[arg(long)]
    pub isa: bool,
    /// What makes the exit code 1. split is a folded result that differs from run time [default: nothing]
    #[arg(long, value_parser = word::<FailOn>())]
    pub fail_on: Option<FailOn>,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}
