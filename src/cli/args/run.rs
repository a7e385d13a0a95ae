//! The arguments of `run` and `repro`.

use super::shared::{BaselineArgs, CatalogueArgs, DeviceArgs, ModelArgs, OutputArgs, TestArgs};
use crate::float::Type;
use crate::report::Shard;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct PlanArgs {
    /// Part of an id, probe/type/variant/mode. ^ stands for its start
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Only these types. A scalar type includes its vectors
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    pub types: Vec<Type>,
    #[command(flatten)]
    pub test: TestArgs,
    #[command(flatten)]
    pub catalogue: CatalogueArgs,
    #[command(flatten)]
    pub model: ModelArgs,
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub plan: PlanArgs,
    /// Run only part I of N
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    #[command(flatten)]
    pub baseline: BaselineArgs,
    /// Write reproducers of up to 20 findings that are new since the baseline
    #[arg(long, value_name = "DIR", requires = "baseline")]
    pub repros: Option<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}

#[derive(Args)]
pub struct ReproArgs {
    /// A finding's id, or a part of it that no other has
    pub id: String,
    /// The report that holds the finding
    #[arg(long, value_name = "FILE")]
    pub from: PathBuf,
    /// The directory to write
    #[arg(short, long, value_name = "DIR", default_value = "repro")]
    pub output: PathBuf,
    /// The model's file, if the report was made with one
    #[arg(long, value_name = "NAME|FILE")]
    pub model: Option<String>,
    #[command(flatten)]
    pub catalogue: CatalogueArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}
