//! `emulate`: runs a few lines of AMD assembly on the emulator, and prints the registers.

use super::args::EmulateArgs;
use super::common::{Status, print};
use crate::amd::ModeSettings;
use crate::error::Result;
use crate::files::read_stream;
use crate::report::json;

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
