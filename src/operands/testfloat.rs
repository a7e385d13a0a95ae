//! Reads the lines of Berkeley TestFloat's `testfloat_gen`. Each has operands in bare hex and then,
//! optionally, the result and its exception flags.

use crate::error::{Error, Result, bad_input, excerpt};
use crate::float::{Lanes, Scalar, lanes};
use crate::ir::{Case, Op};
use crate::probe::Probe;

const INVALID: u8 = 0x10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Expected {
    pub lanes: Lanes,
    /// Why WGSL's result is not meant to be this one.
    pub exception: Option<&'static str>,
}

fn exception(probe: &Probe, flags: &str) -> Option<&'static str> {
    let is_invalid = u8::from_str_radix(flags, 16).is_ok_and(|flags| flags & INVALID != 0);
    if probe.ops().any(|op| op == Op::Rem) {
        Some(
            "TestFloat's rem is another operation, so its results were not compared: it rounds the \
             quotient to nearest, and WGSL's % truncates it.",
        )
    } else if is_invalid && matches!(probe.result().scalar, Scalar::I32 | Scalar::U32 | Scalar::U64)
    {
        Some(
            "Conversions that are out of range were not compared: TestFloat gives whatever its \
             host does, and WGSL saturates.",
        )
    } else {
        None
    }
}

fn line(text: &str, probe: &Probe) -> Result<(Case, Option<Expected>)> {
    let fields = text.split_whitespace().collect::<Vec<_>>();
    let operands = probe.inputs().count();
    if ![operands, operands + 2].contains(&fields.len()) || probe.result().lanes > 1 {
        return Err(bad_input!(
            "found {} fields, but every line needs the {operands} operands of a scalar probe, \
             alone or followed by a result and flags",
            fields.len()
        ));
    }
    let field = |(scalar, text): (Scalar, &&str)| {
        let digits = scalar.free_bits().div_ceil(4) as usize;
        let bits = u64::from_str_radix(text, 16)
            .ok()
            .filter(|&bits| text.len() == digits && bits <= scalar.mask());
        bits.ok_or_else(|| {
            bad_input!(
                "`{}` is not the {digits} hex digits of {scalar}; check --type",
                excerpt(text)
            )
        })
    };
    let types = probe.inputs().chain([probe.result().scalar]);
    let mut case = types.zip(&fields).map(field).collect::<Result<Case>>()?;
    let expected = |bits| Expected {
        lanes: lanes(&[bits]),
        exception: exception(probe, fields[operands + 1]),
    };
    let expected = case.drain(operands..).next().map(expected);
    Ok((case, expected))
}

/// An error comes with its line's number.
pub fn read<'a>(
    lines: impl Iterator<Item = (usize, &'a str)>,
    probe: &Probe,
) -> Result<(Vec<Case>, Vec<Expected>), (usize, Error)> {
    let mut cases = vec![];
    let mut results = vec![];
    let mut lines = lines.peekable();
    // `testfloat_gen -prefix` writes a line of text first.
    let is_field = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit()) || u64::from_str_radix(word, 16).is_ok()
    };
    lines.next_if(|(_, first)| !first.split_whitespace().any(is_field));
    for (number, text) in lines {
        let (case, expected) = line(text, probe).map_err(|why| (number, why))?;
        cases.push(case);
        results.extend(expected);
        if !results.is_empty() && results.len() != cases.len() {
            return Err((number, bad_input!("some lines have a result, and others have none")));
        }
    }
    Ok((cases, results))
}
