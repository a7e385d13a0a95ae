//! Declares the groups of flags that several commands take, and the parsers of their values.

use crate::device::{Backend, Isel};
use crate::float::Type;
use crate::vocabulary::{FailOn, Level, Mode, Variant};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use std::path::PathBuf;

#[derive(Args, Clone)]
#[command(next_help_heading = "Device")]
pub struct DeviceArgs {
    /// An index, part of a device's or driver's name, none, chromium, radv-aco:CHIP, radv-llvm:CHIP or llc:CHIP. CHIP may be a product, such as rx7900xtx. DEVICE@PATH takes it from that llc, browser or Vulkan driver's manifest. `trace`, `check` and `hunt` take two
    #[arg(long)]
    pub device: Vec<String>,
    /// Execute the machine code of radv-aco:CHIP, radv-llvm:CHIP or llc:CHIP on foldcheck's emulator [default]
    #[arg(long, overrides_with = "no_emulate")]
    pub emulate: bool,
    /// Execute nothing, and only read the constants in that machine code
    #[arg(long, overrides_with = "emulate")]
    pub no_emulate: bool,
    /// RADV's back end, on a real AMD card
    #[arg(long, value_parser = word::<Backend>())]
    pub compiler: Vec<Backend>,
    /// The llc to use, for llc:CHIP
    #[arg(long, value_name = "PATH")]
    pub llc: Vec<PathBuf>,
    /// llc's optimisation level [default: 2]
    #[arg(long, short = 'O', value_name = "N", value_parser = value_parser!(u8).range(0..=3))]
    pub llc_level: Vec<u8>,
    /// A further flag for llc, such as -mattr=+wavefrontsize64. It may be repeated
    #[arg(long = "llc-flag", value_name = "FLAG", allow_hyphen_values = true, value_parser = llc_flag)]
    pub llc_flags: Vec<String>,
    /// SelectionDAG or GlobalISel [default: dag]
    #[arg(long, value_parser = word::<Isel>())]
    pub isel: Vec<Isel>,
    /// Run `opt -O2` before llc, or `spirv-opt -O` before any other driver. With --device none, the reference evaluates what spirv-opt gives
    #[arg(long)]
    pub opt: bool,
    /// Run this pipeline of `opt` before llc, in place of -O2, such as instcombine,gvn
    #[arg(long, value_name = "PIPELINE", value_parser = pipeline)]
    pub passes: Option<String>,
    #[command(flatten)]
    pub source: SourceArgs,
    /// How long one shader may take before it counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: std::time::Duration,
    /// Worker processes [default: one for each core, up to 4 on a browser, 8 on a GPU and 16 elsewhere]
    #[arg(long, short, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    pub jobs: Option<u16>,
    /// Show what the workers and drivers print, and run under Khronos's validation layer
    #[arg(long, short)]
    pub verbose: bool,
}

#[derive(Args)]
pub struct CatalogueArgs {
    /// Add the probes of every .wgsl and .ll file in a directory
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
pub struct SetupArgs {
    /// Only these variants
    #[arg(long = "variant", value_name = "VARIANT", value_delimiter = ',', value_parser = word::<Variant>())]
    pub variants: Vec<Variant>,
    /// Only these modes
    #[arg(long = "mode", value_name = "MODE", value_delimiter = ',', value_parser = word::<Mode>())]
    pub modes: Vec<Mode>,
}

#[derive(Args)]
pub struct ProbeArgs {
    /// A catalogue name, a file as for `check` (or FILE:FUNCTION), or a WGSL expression over free names
    #[arg(allow_hyphen_values = true)]
    pub probe: String,
    /// Such as a=1.5, a=-0, a=snan, a=0x1.8p-3, a=0x7fc00001, n:i32=-130 or v:f32x2=1,2. `sweep` also takes a range, as in a=0..1
    #[arg(value_name = "NAME=VALUE")]
    pub operands: Vec<String>,
    /// f16, f32, f64 or bf16, or a vector such as f32x4 [default: f32]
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
pub struct TestArgs {
    #[command(flatten)]
    pub setups: SetupArgs,
    /// How many operands to try. thorough includes the catalogue's sweeps
    #[arg(long, default_value = "standard", value_parser = word::<Level>())]
    pub level: Level,
    /// Of the random operands
    #[arg(long, default_value = "1")]
    pub seed: u64,
    /// What makes the exit code 1. split is a folded result that differs from run time. The last three include violation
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

/// Parses one of our words, and lets clap list them and suggest the nearest.
pub fn word<T>() -> impl TypedValueParser<Value = T>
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

pub fn seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    let seconds: Option<f64> = text.trim_end_matches('s').parse().ok();
    let seconds =
        seconds.filter(|&seconds| seconds > 0.0).ok_or("give a number of seconds above zero")?;
    std::time::Duration::try_from_secs_f64(seconds)
        .or(Err("that is too large; the limit is 1e19 seconds"))
}

fn pipeline(text: &str) -> Result<String, String> {
    let passes: String = text.split_whitespace().collect();
    if passes.is_empty() { Err("name at least one pass".into()) } else { Ok(passes) }
}

fn macro_definition(text: &str) -> Result<String, &'static str> {
    let starts_with_name = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if starts_with_name { Ok(text.into()) } else { Err("a macro's name starts with a letter") }
}

fn llc_flag(text: &str) -> Result<String, &'static str> {
    let name = text.trim_start_matches('-').split('=').next().unwrap_or_default();
    let is_among = |names: &str| names.split(' ').any(|known| known == name);
    if !text.starts_with('-') || text.contains(char::is_whitespace) {
        Err("give one flag, as in --llc-flag=-mattr=+wavefrontsize64")
    } else if is_among(
        "o mcpu march mtriple filetype global-isel O O0 O1 O2 O3 stop-after stop-before run-pass",
    ) {
        Err("foldcheck sets that itself; see --device, --llc-level and --isel")
    } else if name.contains("fp-math") || is_among("fp-contract limit-float-precision") {
        Err(
            "that changes what the IR means behind the reference's back; state it in the IR, as a flag or an attribute",
        )
    } else {
        Ok(text.into())
    }
}

#[derive(Args, Clone)]
pub struct SourceArgs {
    /// Define a macro in WGSL, GLSL, HLSL, Slang, C, OpenCL C or HIP
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = macro_definition)]
    pub defines: Vec<String>,
    /// Look for such a file's headers there
    #[arg(short = 'I', value_name = "DIR")]
    pub includes: Vec<PathBuf>,
    /// Bitcode or IR that defines what a function of LLVM IR calls, such as ROCm's ocml.bc
    #[arg(long = "link", value_name = "FILE")]
    pub links: Vec<PathBuf>,
}
