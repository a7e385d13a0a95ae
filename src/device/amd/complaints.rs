//! Reads what llc and opt print when they fail.

use crate::device::Fault;
use crate::vocabulary::Outcome;
use crate::words::join;
use std::process::ExitStatus;

/// The number of the function that a diagnostic or a stack dump names.
pub fn named_function(complaints: &str) -> Option<usize> {
    let before =
        ["in function: probe", "in function probe", "on function '@probe", "on function \"probe"];
    let rest = before.iter().find_map(|words| complaints.split_once(words))?.1;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// What it means that llc or opt failed with these words.
pub fn failure(complaints: &str, status: ExitStatus) -> Fault {
    let lacks = [
        "annot select",
        "unable to legalize",
        "unable to translate",
        "not supported on subtarget",
        "no libcall available",
        "unsupported libcall",
        "nsupported library call",
    ];
    // A diagnostic that names its function is how llc declines one. Any other failure is a crash,
    // whatever its status: a build with a sanitizer exits with 1.
    let declines = |line: &str| {
        let is_its_fault = line.contains("ran out of registers") || line.contains("illegal ");
        line.starts_with("error: ") && line.contains(" in function ") && !is_its_fault
    };
    let is_declined = status.code().is_some() && complaints.lines().next().is_some_and(declines);
    let blames_input = |line: &str| line.contains("<stdin>:") && line.contains("error: ");
    let outcome = if is_declined || lacks.iter().any(|text| complaints.contains(text)) {
        Outcome::Unsupported
    } else if complaints.lines().any(blames_input)
        || complaints.contains("input module cannot be verified")
    {
        // It could not read the IR that we wrote.
        Outcome::InternalError
    } else {
        Outcome::Crash
    };
    let first = complaints.lines().find(|line| line.contains(char::is_alphabetic));
    // Addresses would make the same failure read differently each time.
    let words = first.unwrap_or_default().split_whitespace().filter(|word| !word.starts_with("0x"));
    Fault::new(outcome, format!("{} [{status}]", join(words, " ")))
}

/// llc's complaint without the places and names that would tell one cause from itself.
pub fn refusal(complaint: &str) -> String {
    // `failure` has added how it ended.
    let cause = complaint.rsplit_once(" [").map_or(complaint, |(cause, _)| cause);
    let labelled = cause.rsplit_once("rror: ").or(cause.split_once("ERROR: "));
    let cause = labelled.map_or(cause, |(_, cause)| cause);
    let located = cause.split_once("in function ").and_then(|(_, rest)| rest.split_once("): "));
    let cause = located.map_or(cause, |(_, cause)| cause);
    cause.split(" = ").next().unwrap_or(cause).chars().take(100).collect()
}
