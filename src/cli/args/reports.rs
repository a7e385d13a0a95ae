//! The arguments of `diff`, `merge` and `report`.

use super::shared::{BaselineArgs, OutputArgs};
use clap::{Args, ValueEnum};
use std::path::PathBuf;

#[derive(Args)]
pub struct DiffArgs {
    /// The earlier report
    pub old: PathBuf,
    /// The later report
    pub new: PathBuf,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct MergeArgs {
    /// The report of each shard
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub baseline: BaselineArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ReportFormat {
    Html,
    Markdown,
    Junit,
    Csv,
    Text,
}

#[derive(Args)]
pub struct ReportArgs {
    /// Reports and profiles
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// text is what the command that made the file printed
    #[arg(long, default_value = "text")]
    pub format: ReportFormat,
    /// For junit: fail only what is new or changed since this baseline
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// For text: show everything, and not only a summary
    #[arg(long)]
    pub all: bool,
    /// Write to a file
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
}
