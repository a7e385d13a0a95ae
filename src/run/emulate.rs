//! Implements `emulate`, which runs a user's assembly on the registers that they give.

use crate::amd::{Chip, Generation, ModeSettings, Snippet};
use crate::error::{Result, bad_input, excerpt};
use crate::float::{Scalar, Type, parse_scalar};
use crate::report::{Emulation, Registers, Tool};
use itertools::Itertools;

/// The type that an assembler would take a number for: only one with a point or a name is a float.
fn type_of(value: &str, is_pair: bool) -> Result<Scalar> {
    let digits = value.strip_prefix('-').unwrap_or(value);
    let is_hex = |text: &str| text.chars().all(|c| c.is_ascii_hexdigit() || c == '_');
    if [8, 16].contains(&value.len()) && is_hex(value) {
        return Err(bad_input!(
            "`{value}` could be hex or decimal; write 0x{value}, or give a type, as in v1:u32=10000000"
        ));
    }
    let is_integer = value != "-0"
        && digits.strip_prefix("0x").map_or_else(|| digits.parse::<u64>().is_ok(), is_hex);
    Ok(match (is_integer, is_pair) {
        (true, false) if digits != value => Scalar::I32,
        (true, false) => Scalar::U32,
        (true, true) => Scalar::U64,
        (false, false) => Scalar::F32,
        (false, true) => Scalar::F64,
    })
}

/// A register's name and its bits, from `v1=0x3f800000` or `v1:f16=1.5`.
fn assignment(word: &str) -> Result<(&str, u64)> {
    let (left, value) = word.split_once('=').ok_or_else(|| {
        bad_input!(
            "`{}` gives no register a value; write v1=BITS, and put the code in quotes",
            excerpt(word)
        )
    })?;
    // A pair's name has a colon of its own.
    let typed = left.rsplit_once(':').filter(|(_, ty)| !ty.ends_with(']'));
    let name = typed.map_or(left, |(name, _)| name);
    let is_pair = Snippet::words_in(name) == Some(2);
    let scalar = match typed {
        Some((_, ty)) => ty.parse::<Type>()?.scalar,
        None => type_of(value, is_pair)?,
    };
    if scalar.width() == 64 && !is_pair {
        return Err(bad_input!("{scalar} takes two registers, as in 'v[2:3]:{scalar}=1'"));
    }
    let bits = parse_scalar(value, scalar).map_err(|why| bad_input!("{}: {why}", excerpt(name)))?;
    Ok((name, bits))
}

pub fn emulate(chip: &str, code: &str, given: &[String], mode: ModeSettings) -> Result<Emulation> {
    let chip = chip.to_lowercase();
    let processor = Chip::processor(&chip)?;
    let generation = Generation::emulated(processor)?;
    let mut snippet =
        Snippet::new(code, crate::amd::Isa::of(processor, generation), mode.register())?;
    for word in given {
        let word = word.to_lowercase();
        let (name, bits) = assignment(&word)?;
        snippet.set(name, bits)?;
    }
    let tries = snippet.run()?;
    let others: Vec<_> =
        tries.pushed.into_iter().unique().filter(|other| *other != tries.first).collect();
    Ok(Emulation {
        format: crate::files::FORMAT,
        tool: Tool::this(),
        chip: processor.into(),
        emulated: true,
        note: generation.caveat(),
        mode,
        code: code.into(),
        given: Registers(snippet.given()),
        registers: Registers(tries.first),
        approximate: !others.is_empty(),
        other_tries: others.into_iter().map(Registers).collect(),
    })
}
