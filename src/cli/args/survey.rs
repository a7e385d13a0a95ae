//! The arguments of `profile` and `survey`.

use super::shared::{DeviceArgs, OutputArgs, WayArgs};
use crate::float::Type;
use clap::{Args, value_parser};
use std::path::PathBuf;

#[derive(Args)]
pub struct ProfileArgs {
    /// Only these widths
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    pub types: Vec<Type>,
    #[command(flatten)]
    pub ways: WayArgs,
    /// Fresh cases on which each unfolded operation's model is tested
    #[arg(long, value_name = "N", default_value_t = crate::survey::SAMPLES, value_parser = value_parser!(u32).range(10..=200_000))]
    pub samples: u32,
    /// Of the random operands
    #[arg(long, default_value = "1")]
    pub seed: u64,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}

#[derive(Args)]
pub struct SurveyArgs {
    /// The directory of results
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Run nothing, and only rebuild the index
    #[arg(long)]
    pub index_only: bool,
    /// Run nothing, and add the device of a file that the page or `card` saved
    #[arg(long, value_name = "FILE", conflicts_with_all = ["index_only", "DeviceArgs"])]
    pub from: Option<PathBuf>,
    /// The name of the GPU in a page's file, since a browser tells only its family
    #[arg(long, requires = "from")]
    pub name: Option<String>,
    #[command(flatten)]
    pub device: DeviceArgs,
}
