//! The arguments of `card`.

use super::parsers::word;
use super::shared::DeviceArgs;
use crate::float::Type;
use crate::vocabulary::Level;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct CardArgs {
    /// For a trial: only these parts of the catalogue, as for `run`
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Only these types
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    pub types: Vec<Type>,
    /// How many operands to try
    #[arg(long, default_value = "standard", value_parser = word::<Level>())]
    pub level: Level,
    /// The chip whose model and emulator the device is held to [default: its own]
    #[arg(long)]
    pub chip: Option<String>,
    /// Run nothing, and write a web page that tests the GPU of whoever opens it
    #[arg(long, value_name = "FILE.html", conflicts_with_all = ["chip", "output", "DeviceArgs"])]
    pub page: Option<PathBuf>,
    /// The archive to write [default: foldcheck-DEVICE.tar.gz]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceArgs,
}
