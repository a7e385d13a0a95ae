//! This file does a linker's work for one function's assembly: it finds the constants that the code
//! names, and gives them addresses.

use crate::lang::llvm::LibraryFunction;
use crate::words::join;
use itertools::Itertools;
use std::collections::HashMap;

/// Starts a comment that gives a constant's name and its bytes.
const CONSTANT: &str = "; constant ";

/// Each symbol that some code takes the address of, with the kind of relocation and what follows that.
fn references(code: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines =
        code.lines().filter(|line| line.contains('@')).filter_map(|line| line.split(';').next());
    lines.filter_map(|line| line.split_whitespace().next_back()?.split_once('@'))
}

/// The first of OpenCL's functions that the code calls.
pub fn library_call(code: &str) -> Option<LibraryFunction<'_>> {
    references(code).find_map(|(symbol, _)| LibraryFunction::of_symbol(symbol))
}

fn bytes_of(directive: &str) -> Option<Vec<u8>> {
    let mut words =
        directive.split(';').next()?.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let (name, text) = (words.next()?, words.next()?);
    let number = match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16).ok()?,
        None => text.parse().ok()?,
    };
    let size = match name {
        ".zero" if words.next().is_none() => {
            return Some(vec![0; usize::try_from(number).ok().filter(|&size| size < 1 << 20)?]);
        }
        ".byte" => 1,
        ".short" => 2,
        ".long" => 4,
        ".quad" => 8,
        _ => return None,
    };
    Some(number.to_le_bytes()[..size].into())
}

/// The data of a module, as the comments that [`with_constants`] adds. What is not plain numbers is left out.
pub fn constants(assembly: &str) -> HashMap<&str, String> {
    fn constant(object: &str) -> Option<(&str, String)> {
        let mut lines =
            object.lines().skip(1).map(str::trim).skip_while(|line| !line.ends_with(':'));
        let name = lines.next()?.strip_suffix(':')?;
        let data: Option<Vec<_>> =
            lines.take_while(|line| !line.starts_with(".size")).map(bytes_of).collect();
        Some((name, format!("\n{CONSTANT}{name} {}", join(data?.concat(), " "))))
    }
    assembly.split(",@object").skip(1).filter_map(constant).collect()
}

/// A function's code, and then the constants that it names.
pub fn with_constants(code: String, constants: &HashMap<&str, String>) -> String {
    let named = references(&code)
        .map(|(symbol, _)| symbol)
        .unique()
        .filter_map(|symbol| constants.get(symbol));
    let named = join(named, "");
    code + &named
}

/// The code with numbers for its constants' addresses, and their bytes, which lie from `base` on.
///
/// The emulator's instructions have no addresses, so the program counter is read as zero.
pub fn relocated(code: &str, base: u32) -> (String, Vec<u8>) {
    let (mut bytes, mut addresses) = (vec![], HashMap::new());
    for mut words in code.lines().filter_map(|line| Some(line.strip_prefix(CONSTANT)?.split(' '))) {
        addresses.insert(words.next().unwrap_or_default(), i64::from(base) + bytes.len() as i64);
        bytes.extend(words.filter_map(|byte| byte.parse::<u8>().ok()));
        // A scalar load may read past what it needs.
        bytes.resize((bytes.len() + 64).next_multiple_of(256), 0);
    }
    // A long branch needs the true counter.
    if addresses.is_empty() || code.contains("post_getpc") {
        return (code.into(), bytes);
    }
    // The bytes from the counter that was read to an instruction's literal.
    let mut distance = 0;
    let line = |line: &str| {
        distance += 4;
        if let Some(pair) =
            ["s_getpc_b64", "s_get_pc_i64"].iter().find_map(|name| line.trim().strip_prefix(name))
        {
            distance = 0;
            return format!("s_mov_b64 {pair}, 0");
        }
        let number = references(line).next().and_then(|(symbol, relocation)| {
            let (kind, addend) =
                relocation.split_at(relocation.find(['+', '-']).unwrap_or(relocation.len()));
            let address = addresses.get(symbol)? + addend.parse().unwrap_or(0);
            let value = match kind {
                "rel32@lo" | "rel64" => address - distance,
                "abs32@lo" | "abs64" => address,
                "rel32@hi" | "abs32@hi" => 0,
                _ => return None,
            };
            Some(line.replace(&format!("{symbol}@{relocation}"), &format!("{value:#x}")))
        });
        number.unwrap_or_else(|| line.into())
    };
    (join(code.lines().map(line), "\n"), bytes)
}
