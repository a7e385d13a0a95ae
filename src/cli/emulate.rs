//! `emulate` runs a few lines of AMD assembly on the emulator, and prints the registers.

use super::args::word;
use super::common::{Status, print};
use crate::amd::{Denormals, ModeSettings, Round};
use crate::error::Result;
use crate::files::read_stream;
use crate::report::json;

#[derive(clap::Args)]
pub struct EmulateArgs {
    /// Such as gfx1030 or navi21
    chip: String,
    /// Assembly, one instruction a line. - is standard input
    code: String,
    /// Such as v1=0x7fc00001, s0=7, v2=1.5, v3=snan, v4:f16=1.5 or v[6:7]=0.1. An f64 takes two registers, low word first
    #[arg(value_name = "REGISTER=BITS")]
    registers: Vec<String>,
    /// The rounding mode, for every width
    #[arg(long, default_value = "nearest", value_parser = word::<Round>())]
    round: Round,
    /// What becomes of subnormal operands and results, for every width
    #[arg(long, default_value = "keep", value_parser = word::<Denormals>())]
    denormals: Denormals,
    /// The IEEE bit, which quiets signalling NaNs. RADV runs with 0. gfx12 has no such bit
    #[arg(long, value_name = "0|1", default_value = "1", value_parser = clap::value_parser!(u8).range(0..=1))]
    ieee: u8,
    /// Whether the clamp modifier turns a NaN into 0. gfx12 always does
    #[arg(long, value_name = "0|1", default_value = "1", value_parser = clap::value_parser!(u8).range(0..=1))]
    dx10_clamp: u8,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

const LONGEST_CODE: u64 = 1 << 20;

pub fn emulate(args: &EmulateArgs) -> Result<Status> {
    let mode = ModeSettings {
        round: args.round,
        denormals: args.denormals,
        ieee: args.ieee == 1,
        dx10_clamp: args.dx10_clamp == 1,
    };
    let code = match &*args.code {
        "-" => read_stream(std::io::stdin(), "standard input", LONGEST_CODE)?,
        code => code.into(),
    };
    let emulation = crate::run::emulate(&args.chip, &code, &args.registers, mode)?;
    print(if args.json { json(&emulation) } else { emulation.show().0 })
}
