//! Every command and flag.

use crate::amd::{Denormals, Round};
use crate::device::{Backend, Isel};
use crate::float::Type;
use crate::operands::TableFormat;
use crate::report::Shard;
use crate::vocabulary::{FailOn, Level, Mode, Variant};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use std::path::PathBuf;

/// Parses one of our words, and lets clap list them and suggest the nearest.
fn word<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantArray
        + std::str::FromStr<Err = strum::ParseError>
        + Copy
        + Into<&'static str>
        + Send
        + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(|&word| word.into()))
        .try_map(|text| text.parse::<T>())
}

/// Compares a GPU's folded and unfolded float results, bit for bit, with softfloat.
#[derive(Parser)]
#[command(name = "foldcheck", version, max_term_width = 80, args_override_self = true)]
#[command(after_help = "Example:\n  \
    foldcheck eval 'a * b' a=0x7f800001 b=1\n\n\
    Exit codes: 0 passed; 1 something failed; 2 bad arguments or input;\n\
    3 could not run, tested nothing, or interrupted.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the devices and compile-only targets that work here
    #[command(after_help = "Example:\n  foldcheck devices")]
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the catalogue's probes
    #[command(after_help = "Example:\n  foldcheck list fract")]
    List {
        /// Part of a probe's name, family or id
        filter: Option<String>,
        #[command(flatten)]
        catalogue: CatalogueArgs,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run one probe on given operands, through every variant
    #[command(after_help = "Examples:\n  \
        foldcheck eval 'a * b' a=0x7f800001 b=1\n  \
        foldcheck eval 'ldexp(x, n)' x=1 n:i32=-130 --mode strict\n  \
        foldcheck eval fma --inputs cases.csv --json")]
    Eval(EvalArgs),
    /// Run the catalogue and group the findings
    #[command(after_help = "Examples:\n  \
        foldcheck run\n  \
        foldcheck run ldexp fract/f32 --all\n  \
        foldcheck run --device radv --baseline navi21.txt -o tonight.json")]
    Run(RunArgs),
    /// Name the step of a function at which a device parts from the reference, or from another
    #[command(after_help = "Examples:\n  \
        foldcheck trace 'fract(sin(x) * 32768)' x=13500\n  \
        foldcheck trace noise.wgsl:hash p=100,200 --device 0 --device radv-aco:navi31 --emulate")]
    Trace(TraceArgs),
    /// Test every function of some WGSL and LLVM IR files or folders
    #[command(after_help = "Examples:\n  \
        foldcheck check shader.wgsl --device 0 --device 1\n  \
        foldcheck check fold.ll --device llc:gfx1030 --emulate\n  \
        foldcheck check tests/ --device llc:gfx1100 --emulate --llc bin/llc -o new.json")]
    Check(CheckArgs),
    /// Search small programs for miscompiles, and write a bug report for each cause
    #[command(after_help = "Examples:\n  \
        foldcheck hunt --device llc:gfx1030 --emulate --time 600 -o found\n  \
        foldcheck hunt mine.wgsl --programs 20000 --known known.txt -o tonight")]
    Hunt(HuntArgs),
    /// Check every input of a probe, or find where two forms disagree
    #[command(after_help = "Examples:\n  \
        foldcheck sweep sin --range -3.14..3.14\n  \
        foldcheck sweep 'a * b' b=2 --variant constant-b\n  \
        foldcheck sweep fract_sub --against fract_clamped --device none")]
    Sweep(SweepArgs),
    /// Run a few lines of AMD assembly on foldcheck's emulator
    #[command(after_help = "Examples:\n  \
        foldcheck emulate gfx1030 'v_med3_f32 v0, v1, 0, 1.0' v1=0x7f800001\n  \
        foldcheck emulate navi31 'v_mul_f32 v0, 0.5, v1' v1=1e-38 --denormals flush\n  \
        foldcheck emulate gfx900 - 'v[0:1]=-0.0' < lines.s")]
    Emulate(EmulateArgs),
    /// Infer what a device does, as a model that predicts its bits
    #[command(after_help = "Example:\n  \
        foldcheck profile -o mine.json\n  \
        foldcheck run '^mul/' --model mine.json")]
    Profile(ProfileArgs),
    /// Add a device to a folder of results, and rebuild its index
    #[command(after_help = "Example:\n  foldcheck survey results")]
    Survey(SurveyArgs),
    /// Test an AMD card in every way, say what it does, and pack the results to send in
    #[command(after_help = "Examples:\n  \
        foldcheck card\n  \
        foldcheck card ^mul/ --level quick --device lavapipe --chip navi21")]
    Card(CardArgs),
    /// Show what changed between two reports
    #[command(after_help = "Example:\n  foldcheck diff monday.json tuesday.json")]
    Diff(DiffArgs),
    /// Join the reports of every shard of one run
    #[command(after_help = "Example:\n  foldcheck merge shard-1.json shard-2.json -o whole.json")]
    Merge(MergeArgs),
    /// Turn reports and profiles into a page, a table or JUnit
    #[command(
        after_help = "Example:\n  foldcheck report results/*/*.json --format html -o survey.html"
    )]
    Report(ReportArgs),
    /// Shrink a finding and write the files for a bug report
    #[command(after_help = "Example:\n  \
        foldcheck repro div/f32/constant-b/strict/not-written --from run.json -o bug")]
    Repro(ReproArgs),
    /// Print the JSON Schema of a report
    #[command(after_help = "Example:\n  foldcheck schema > report.schema.json")]
    Schema {
        /// That of a profile
        #[arg(long)]
        profile: bool,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  \
        foldcheck completions bash > ~/.local/share/bash-completion/completions/foldcheck")]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  foldcheck man -o ~/.local/share/man/man1")]
    Man {
        /// Write a page for every command into this folder
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
    },
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// An index, part of a device's or driver's name, none, radv-aco:CHIP, radv-llvm:CHIP or llc:CHIP. `trace` and `check` take two
    #[arg(long)]
    pub device: Vec<String>,
    /// Execute the machine code of radv-aco:CHIP, radv-llvm:CHIP or llc:CHIP on foldcheck's emulator
    #[arg(long)]
    pub emulate: bool,
    /// RADV's back end, on a real AMD card
    #[arg(long, value_parser = word::<Backend>())]
    pub compiler: Option<Backend>,
    /// The llc to use, for llc:CHIP
    #[arg(long, value_name = "PATH")]
    pub llc: Option<PathBuf>,
    /// llc's optimisation level [default: 2]
    #[arg(long, short = 'O', value_name = "N", value_parser = value_parser!(u8).range(0..=3))]
    pub llc_level: Option<u8>,
    /// SelectionDAG or GlobalISel [default: dag]
    #[arg(long, value_parser = word::<Isel>())]
    pub isel: Option<Isel>,
    /// Run `opt -O2` before llc
    #[arg(long)]
    pub opt: bool,
    /// How long one shader may take before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: std::time::Duration,
    /// Worker processes [default: one for each core, up to 8 on a GPU and 16 elsewhere]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
    /// Show what the workers and drivers print, and run under Khronos's validation layer
    #[arg(long, short)]
    pub verbose: bool,
}

fn seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    let seconds: Option<f64> = text.trim_end_matches('s').parse().ok();
    let seconds =
        seconds.filter(|&seconds| seconds > 0.0).ok_or("give a number of seconds above zero")?;
    std::time::Duration::try_from_secs_f64(seconds)
        .or(Err("that is too large; the limit is 1e19 seconds"))
}

#[derive(Args)]
pub struct CatalogueArgs {
    /// Add the probes of every .wgsl and .ll file in a folder
    #[arg(long = "catalogue", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
}

#[derive(Args)]
pub struct ModelArgs {
    /// The reference: ieee, canonical, radv-gfx8 to radv-gfx12, auto (an AMD chip's own), or a file
    #[arg(long, value_name = "NAME|FILE", default_value = "ieee")]
    pub model: String,
}

#[derive(Args)]
pub struct OutputArgs {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Write the JSON to a file
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    /// Show everything, and not only a summary
    #[arg(long)]
    pub all: bool,
}

#[derive(Args)]
pub struct WayArgs {
    /// Only these variants
    #[arg(long = "variant", value_name = "VARIANT", value_delimiter = ',', value_parser = word::<Variant>())]
    pub variants: Vec<Variant>,
    /// Only these modes
    #[arg(long = "mode", value_name = "MODE", value_delimiter = ',', value_parser = word::<Mode>())]
    pub modes: Vec<Mode>,
}

#[derive(Args)]
pub struct ProbeArgs {
    /// A catalogue name, a .wgsl or .ll file (or FILE:FUNCTION), or a WGSL expression over free names
    #[arg(allow_hyphen_values = true)]
    pub probe: String,
    /// Such as a=1.5, a=-0, a=snan, a=0x1.8p-3, a=0x7fc00001, n:i32=-130 or v:f32x2=1,2
    #[arg(value_name = "NAME=VALUE")]
    pub operands: Vec<String>,
    /// f16, f32 or f64, or a vector such as f32x4 [default: f32]
    #[arg(long = "type", value_name = "TYPE")]
    pub ty: Option<Type>,
    #[command(flatten)]
    pub catalogue: CatalogueArgs,
    #[command(flatten)]
    pub model: ModelArgs,
}

#[derive(Args, Default)]
pub struct AgainstArgs {
    /// Compare with another form of the same operands
    #[arg(long = "against", id = "against", value_name = "PROBE", allow_hyphen_values = true)]
    pub form: Option<String>,
    /// Take any two NaNs for equal in that comparison
    #[arg(long, requires = "against")]
    pub ignore_nan_bits: bool,
}

#[derive(Args)]
pub struct CheckArgs {
    /// A .wgsl or .ll file (or FILE:FUNCTION), or a folder that holds some at any depth
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub ways: WayArgs,
    /// How many operands to try
    #[arg(long, default_value = "standard", value_parser = word::<Level>())]
    pub level: Level,
    /// Of the random operands
    #[arg(long, default_value = "1")]
    pub seed: u64,
    /// What makes the exit code 1. unexplained, split and difference include violation
    #[arg(long, default_value = "violation", value_parser = word::<FailOn>())]
    pub fail_on: FailOn,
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

#[derive(Args)]
pub struct HuntArgs {
    /// .wgsl and .ll files or folders of your own, whose functions are mutated too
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
    /// The folder for the faults and the report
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
    /// What makes the exit code 1 [default: nothing]
    #[arg(long, value_parser = word::<FailOn>())]
    pub fail_on: Option<FailOn>,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}

#[derive(Args)]
pub struct PlanArgs {
    /// Part of an id, probe/type/variant/mode. ^ stands for its start
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Only these types. A scalar type includes its vectors
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    pub types: Vec<Type>,
    #[command(flatten)]
    pub ways: WayArgs,
    /// How many operands to try. thorough includes the sweeps
    #[arg(long, default_value = "standard", value_parser = word::<Level>())]
    pub level: Level,
    /// Of the random operands
    #[arg(long, default_value = "1")]
    pub seed: u64,
    #[command(flatten)]
    pub catalogue: CatalogueArgs,
    #[command(flatten)]
    pub model: ModelArgs,
    /// What makes the exit code 1. unexplained, split and difference include violation
    #[arg(long, default_value = "violation", value_parser = word::<FailOn>())]
    pub fail_on: FailOn,
}

#[derive(Args)]
pub struct BaselineArgs {
    /// Fail only on what is new or changed since this baseline
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Write a baseline, or update one and keep its reasons
    #[arg(long, value_name = "FILE")]
    pub save_baseline: Option<PathBuf>,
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
    /// What makes the exit code 1. With --against, difference fails on any disagreement
    #[arg(long, default_value = "violation", value_parser = word::<FailOn>())]
    pub fail_on: FailOn,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}

#[derive(Args)]
pub struct EmulateArgs {
    /// Such as gfx1030 or navi21
    pub chip: String,
    /// Assembly, one instruction a line. - is standard input
    pub code: String,
    /// Such as v1=0x7fc00001, s0=7, v2=1.5, v3=snan, v4:f16=1.5 or v[6:7]=0.1. An f64 takes two registers, low word first
    #[arg(value_name = "REGISTER=BITS")]
    pub registers: Vec<String>,
    /// The rounding mode, for every width
    #[arg(long, default_value = "nearest", value_parser = word::<Round>())]
    pub round: Round,
    /// What becomes of subnormal operands and results, for every width
    #[arg(long, default_value = "keep", value_parser = word::<Denormals>())]
    pub denormals: Denormals,
    /// The IEEE bit, which quiets signalling NaNs. RADV runs with 0. gfx12 has no such bit
    #[arg(long, value_name = "0|1", default_value = "1", value_parser = value_parser!(u8).range(0..=1))]
    pub ieee: u8,
    /// Whether the clamp modifier turns a NaN into 0. gfx12 always does
    #[arg(long, value_name = "0|1", default_value = "1", value_parser = value_parser!(u8).range(0..=1))]
    pub dx10_clamp: u8,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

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
    /// The folder of results
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Run nothing, and only rebuild the index
    #[arg(long)]
    pub index_only: bool,
    #[command(flatten)]
    pub device: DeviceArgs,
}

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
    /// The archive to write [default: foldcheck-DEVICE.tar.gz]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceArgs,
}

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

#[derive(Args)]
pub struct ReproArgs {
    /// A finding's id, or a part of it that no other has
    pub id: String,
    /// The report that holds the finding
    #[arg(long, value_name = "FILE")]
    pub from: PathBuf,
    /// The folder to write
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
