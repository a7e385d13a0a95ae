//! The command line: it parses the arguments, runs one command and prints the result.
//!
//! The exit code is 0 for a pass, 1 for a failure, 2 for bad input and 3 if the command could not
//! run.

mod args;
mod card;
mod card_steps;
mod check;
mod common;
mod deqp;
mod devices;
mod emulate;
mod eval;
mod forms;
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
use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use common::{Status, print};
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

fn dispatch(command: Command) -> Result<Status> {
    crate::worker::catch_interrupts();
    match command {
        Command::Devices { json } => inventory::devices(json),
        Command::List { filter, catalogue, json } => {
            inventory::list(filter.as_deref(), &catalogue.load()?, json)
        }
        Command::Eval(args) => eval::eval(&args),
        Command::Run(args) => run::run(&args),
        Command::Sweep(args) => sweep::sweep(&args),
        Command::Trace(args) => trace::trace(&args),
        Command::Hunt(args) => hunt::hunt(&args),
        Command::Check(args) => check::check(&args),
        Command::Emulate(args) => emulate::emulate(&args),
        Command::Profile(args) => survey::profile(&args),
        Command::Survey(args) => survey::survey(&args),
        Command::Card(args) => card::card(&args),
        Command::Diff(args) => reports::diff(&args),
        Command::Merge(args) => reports::merge(&args),
        Command::Report(args) => reports::report(&args),
        Command::Repro(args) => repro::repro(&args),
        Command::Schema { profile } => {
            let schema = if profile {
                schemars::schema_for!(crate::report::Profile)
            } else {
                schemars::schema_for!(crate::report::Report)
            };
            print(format!("{:#}\n", schema.as_value()))
        }
        Command::Completions { shell } => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Cli::command(), "foldcheck", &mut script);
            print(script)
        }
        Command::Man { output } => manual(output.as_deref()),
    }
}

fn manual(folder: Option<&std::path::Path>) -> Result<Status> {
    let failed = |error| crate::error::cannot_run!("cannot write the manual: {error}");
    let Some(folder) = folder else {
        let mut page = vec![];
        clap_mangen::Man::new(Cli::command()).render(&mut page).map_err(failed)?;
        return print(page);
    };
    crate::files::create_folder(folder)?;
    clap_mangen::generate_to(Cli::command(), folder).map(|()| Status::Passed).map_err(failed)
}
