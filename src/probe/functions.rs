//! Users' files by their kind, and the functions of `.ll` files as probes.

use super::{Node, NodeKind, Param, Probe};
use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::files::read_text;
use crate::float::{Format, Type};
use crate::llvm::{Definition, FILE_LIMIT, Function, definitions, lower};
use crate::words::join;
use std::path::Path;

pub const WGSL_FILE_LIMIT: u64 = 1 << 20;

pub fn is_wgsl(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wgsl"))
}

pub fn is_llvm(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ll"))
}

/// `FILE:FUNCTION`, taken apart. Either may hold colons, as `C:\a.ll` and `ns::f` do.
pub fn split_function(text: &str) -> Option<(&str, &str)> {
    let parts = text.match_indices(':').map(|(at, _)| (&text[..at], &text[at + 1..]));
    { parts }.find(|(file, _)| is_llvm(file.as_ref()) || is_wgsl(file.as_ref()))
}

/// Every definition of a file, of which there is at least one.
pub fn read_definitions(path: &Path) -> Result<Vec<Definition>> {
    let text = read_text(path, FILE_LIMIT)?;
    match definitions(&text) {
        _ if text.starts_with("BC\u{fffd}") => {
            Err(bad_input!("{} is LLVM bitcode; turn it into text with llvm-dis", path.display()))
        }
        none if none.is_empty() => Err(bad_input!(
            "{} is not LLVM IR with a function in it: it has no `define`",
            path.display()
        )),
        found => Ok(found),
    }
}

/// A function's name, and which of its results is meant, from 1: `f`, or `f#2`.
pub fn split_part(function: &str) -> (&str, usize) {
    let parted =
        function.rsplit_once('#').and_then(|(name, part)| Some((name, part.parse().ok()?)));
    parted.unwrap_or((function, 1))
}

/// The definition that is named, or else the only one.
pub fn choose(path: &Path, function: Option<&str>) -> Result<Definition> {
    let mut all = read_definitions(path)?;
    let label = path.display();
    let names = || all.iter().map(|definition| &*definition.name);
    let at = match function
        .map(|function| split_part(function).0.trim_start_matches('@').trim_matches('"'))
    {
        Some(name) => names().position(|own| own == name).ok_or_else(|| {
            bad_input!(
                "{label} has no function `{}`.{} It has {}",
                excerpt(name),
                suggestion(name, names()),
                excerpt(&join(names(), ", "))
            )
        })?,
        None if all.len() == 1 => 0,
        None => {
            return Err(bad_input!(
                "{label} has several functions ({}); name one, as in {label}:{}",
                excerpt(&join(names(), ", ")),
                excerpt(&all[0].name)
            ));
        }
    };
    Ok(all.swap_remove(at))
}

/// `FILE:FUNCTION`, without what would break an id or a baseline's line.
pub fn probe_name(file: &str, function: &str, part: usize) -> String {
    let whole = format!("{}:{function}", file.replace(['/', '\\'], "."));
    let mut name = whole.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-:$".contains(c), "_");
    if name != whole {
        name += &format!("-{:04x}", xxhash_rust::xxh3::xxh3_64(whole.as_bytes()) >> 48);
    }
    if part > 1 { format!("{name}+{part}") } else { name }
}

/// A probe for each part of a function's results, or why it cannot be taken.
pub fn function_probes(file: &str, name: &str, text: &str) -> Result<Vec<Probe>, String> {
    let probe = |(part, function): (usize, Function)| {
        let result = function.result();
        let params: Vec<_> = function
            .operands
            .iter()
            .map(|operand| Param { name: operand.name.clone(), ty: operand.ty })
            .collect();
        let format = function
            .steps()
            .find_map(|step| step.from.format().or(step.to.format()))
            .unwrap_or(Format::F32);
        // These only give the result its type.
        let nodes = vec![
            Node::new(Type::new(result.scalar, 1), NodeKind::Constant(0), vec![]),
            Node::new(result, NodeKind::Compose, vec![0; result.lanes]),
        ];
        let probe = Probe::new(&probe_name(file, name, part), Type::new(format, 1), params, nodes);
        Probe { ir: Some(function.into()), ..probe }
    };
    Ok((1..).zip(lower(text)?.parts()).map(probe).collect())
}

/// The probe of one part of a definition, as [`split_part`] names it.
pub fn function_probe(file: &str, function: &str, text: &str) -> Result<Probe> {
    let (name, part) = split_part(function);
    let mut probes = function_probes(file, name, text)
        .map_err(|why| bad_input!("{file}: `{}` cannot be tested, since {why}", excerpt(name)))?;
    match part.checked_sub(1).filter(|&at| at < probes.len()) {
        Some(at) => Ok(probes.swap_remove(at)),
        None => Err(bad_input!(
            "{file}: `{}` has no part {part}; its results make {}",
            excerpt(name),
            probes.len()
        )),
    }
}
