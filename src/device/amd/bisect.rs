//! Finds the first of LLVM's passes that brings a result about, with `-opt-bisect-limit`.

use crate::device::{Bisection, Fault};
use crate::vocabulary::CaseResult;

/// More than any pipeline has, so that each pass runs and is named.
const NO_LIMIT: usize = 1_000_000;

/// Only so many of one tool's optional passes run.
#[derive(Clone, Copy)]
pub struct PassLimit {
    pub tool: &'static str,
    pub passes: usize,
}

impl PassLimit {
    pub fn flag_for(self, tool: &str) -> Option<String> {
        (self.tool == tool).then(|| format!("-opt-bisect-limit={}", self.passes))
    }
}

/// From lines such as `BISECT: running pass (3) Early CSE on function (f)`.
fn pass_names(printed: &str) -> Vec<&str> {
    let named = printed
        .lines()
        .filter_map(|line| line.strip_prefix("BISECT: running pass (")?.split_once(") "));
    named.map(|(_, rest)| rest.rsplit_once(" on ").map_or(rest, |(name, _)| name)).collect()
}

/// From what LLVM prints when it crashes: the innermost pass, which the old manager puts in single
/// quotes and the new one in double.
pub fn crashing_pass(printed: &str) -> Option<String> {
    let rest = printed.rsplit_once("Running pass ")?.1;
    rest.split(['\'', '"']).nth(1).map(|name| name.split('<').next().unwrap_or(name).into())
}

/// `run` gives the case's result under a limit, and what the tools printed. `None` if the tool does not name its passes.
pub fn bisect(
    tool: &'static str,
    mut run: impl FnMut(PassLimit) -> Result<(CaseResult, String), Fault>,
) -> Result<Option<Bisection>, Fault> {
    let mut with = |passes| run(PassLimit { tool, passes });
    let (whole, printed) = with(NO_LIMIT)?;
    let names = pass_names(&printed);
    let is_same =
        |result: &CaseResult| (result.outcome(), result.bits()) == (whole.outcome(), whole.bits());
    let mut before = with(0)?.0;
    if names.is_empty() || is_same(&before) {
        return Ok((!names.is_empty()).then(|| Bisection { tool: tool.into(), pass: None }));
    }
    let (mut low, mut high) = (0, names.len());
    while high - low > 1 {
        let middle = low.midpoint(high);
        match with(middle)?.0 {
            result if is_same(&result) => high = middle,
            result => (low, before) = (middle, result),
        }
    }
    Ok(Some(Bisection { tool: tool.into(), pass: Some((high, names[high - 1].into(), before)) }))
}
