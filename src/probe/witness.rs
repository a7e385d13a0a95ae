//! Reads and writes the comment that says how a function has failed, for `check` to try again.

use super::Probe;
use crate::float::parse_value;
use crate::ir::Case;
use crate::vocabulary::{Mode, Variant};
use std::collections::HashMap;

const OPENING: &str = "It failed with ";

#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    /// Each as `NAME=BITS`, in the order of the function's operands.
    pub operands: Vec<String>,
    pub variant: Variant,
    pub mode: Mode,
}

impl std::fmt::Display for Witness {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { operands, variant, mode } = self;
        write!(f, "{OPENING}{} --variant {variant} --mode {mode}", operands.join(" "))
    }
}

impl Witness {
    fn parse(line: &str) -> Option<Self> {
        let comment = line.strip_prefix("//").or(line.strip_prefix(';'))?.trim();
        let words: Vec<_> = comment.strip_prefix(OPENING)?.split_whitespace().collect();
        let (operands, variant, mode) = match &words[..] {
            [operands @ .., "--variant", variant, "--mode", mode] => (operands, *variant, *mode),
            operands => (operands, "runtime", "default"),
        };
        let operands = operands.iter().map(ToString::to_string).collect();
        Some(Self { operands, variant: variant.parse().ok()?, mode: mode.parse().ok()? })
    }

    /// Each such comment of a file, with the name of the next function.
    pub fn all_in(text: &str) -> HashMap<&str, Self> {
        let mut found = HashMap::new();
        let mut waiting = None;
        for line in text.lines().map(str::trim) {
            waiting = Self::parse(line).or(waiting);
            let in_llvm = || Some(line.strip_prefix("define ")?.split_once('@')?.1);
            let signature = line.strip_prefix("fn ").or_else(in_llvm);
            if let Some((name, _)) = signature.and_then(|rest| rest.split_once('(')) {
                found.extend(waiting.take().map(|witness| (name.trim(), witness)));
            }
        }
        found
    }

    /// `None` if the function has been edited, and takes other operands.
    pub fn case(&self, probe: &Probe) -> Option<Case> {
        let mut case = vec![];
        for param in &probe.params {
            let mut values = self.operands.iter().filter_map(|word| word.strip_prefix(&param.name));
            let value = values.find_map(|rest| rest.strip_prefix('='))?;
            case.extend(parse_value(value, param.ty).ok()?.bits());
        }
        Some(case)
    }
}
