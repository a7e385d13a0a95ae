//! The arguments of `emulate`.

use super::parsers::word;
use crate::amd::{Denormals, Round};
use clap::{Args, value_parser};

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
