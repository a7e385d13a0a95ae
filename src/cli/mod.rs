//! The command line parses the arguments, runs one command and prints the result. The exit code is
//! 0 for a pass, 1 for a failure, 2 for bad input and 3 if the command could not run.
//!
//! `commands.rs` lists the commands, and most have a file with their arguments and their steps. The
//! flags that several take are declared in `args.rs`, and acted on in `common.rs`, `devices.rs` and
//! `forms.rs`. A doc comment on an argument is its text in `--help`.

mod args;
mod card;
mod card_steps;
mod check;
mod commands;
mod common;
mod deqp;
mod devices;
mod emulate;
mod eval;
mod forms;
mod hazards;
mod hunt;
mod inventory;
mod reports;
mod repro;
mod run;
mod survey;
mod sweep;
mod trace;
mod trusted;

use crate::error::{Error, Result};
use crate::worker::{Handler, serve};
use clap::Parser;
use commands::{Cli, dispatch};
use common::Status;
use std::io::Write;
use std::process::ExitCode;

/// The `foldcheck` program.
pub fn main() -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|word| word == crate::worker::WORKER_COMMAND) {
        serve(&[Handler::of::<crate::sweep::SweepJob>(), Handler::of::<crate::card::DigestJob>()]);
        return ExitCode::SUCCESS;
    }
    #[cfg(windows)]
    if words.len() == 1 && crate::device::windows::has_console_to_itself() {
        return after_double_click();
    }
    let finished = if words.iter().any(|word| word.to_string_lossy().starts_with("--deqp-")) {
        deqp::serve(words)
    } else {
        dispatch(Cli::parse_from(words).command)
    };
    exit_code(finished)
}

/// Whoever starts it so owns a GPU and has typed nothing, and the window closes when it ends.
#[cfg(windows)]
fn after_double_click() -> ExitCode {
    let code = exit_code(dispatch(Cli::parse_from(["foldcheck", "card"]).command));
    eprintln!("\nPress Enter to close this window.");
    let _ = std::io::stdin().read_line(&mut String::new());
    code
}

fn exit_code(finished: Result<Status>) -> ExitCode {
    crate::render::end_signs_of_life();
    ExitCode::from(match finished {
        Ok(Status::Passed) => 0,
        Ok(Status::Failed) => 1,
        Err(error) => {
            let message = error.to_string();
            let (first, rest) = message.split_at(message.find('\n').unwrap_or(message.len()));
            let mut text = crate::render::Text::default();
            text.wrapped(0, &format!("error: {first}"));
            rest.lines().skip(1).for_each(|line| text.line(line));
            let _ = std::io::stderr().write_all(text.0.as_bytes());
            if matches!(error, Error::Input(_)) { 2 } else { 3 }
        }
    })
}
