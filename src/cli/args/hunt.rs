//! The arguments of `hunt`.

use super::parsers::seconds;
use super::shared::DeviceArgs;
use crate::report::Shard;
use clap::{Args, value_parser};
use std::path::PathBuf;

#[derive(Args)]
pub struct HuntArgs {
    /// .wgsl and .ll files or directories of your own, whose functions are mutated too
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How long to search [default: 60]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "programs")]
    pub time: Option<std::time::Duration>,
    /// Try this many programs, which gives the same result on any number of cores
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub programs: Option<u64>,
    /// Of the random programs
    #[arg(long, default_value = "1")]
    pub seed: u64,
    /// Leave out the mutations of the built-in catalogue
    #[arg(long)]
    pub no_catalogue: bool,
    /// Fail only on causes that this file lacks. Each hunt writes one, as known.txt
    #[arg(long, value_name = "FILE")]
    pub known: Option<PathBuf>,
    /// Do part I of N of the search. --time and --programs are for this part
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// The directory for the faults and the report
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Show the known faults too
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub device: DeviceArgs,
}
