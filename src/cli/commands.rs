//! Lists the commands, each with its line of help and an example, and runs the one that was typed.

use super::args::CatalogueArgs;
use super::card_steps::CardArgs;
use super::common::{Status, print};
use super::{
    card, check, emulate, eval, hazards, hunt, inventory, reports, repro, run, survey, sweep, trace,
};
use crate::error::Result;
use clap::{CommandFactory, Parser, Subcommand};
use std::path::PathBuf;

/// Finds float miscompiles: compares a device's results, constant-folded and at run time, bit for
/// bit with a CPU softfloat.
#[derive(Parser)]
#[command(name = "foldcheck", version, max_term_width = 80, args_override_self = true)]
#[command(help_template = help_by_job())]
#[command(after_help = "Examples:\n  \
    foldcheck run\n  \
    foldcheck eval 'a * b' a=0x7f800001 b=1\n\n\
    Exit codes: 0 passed; 1 something failed; 2 bad arguments or input;\n\
    3 could not run, tested nothing, left something undecided, or was interrupted.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

/// Every command is in one of these.
const JOBS: [(&str, &str); 5] = [
    ("Test a GPU", "run card devices profile survey"),
    ("Test a shader or a function", "hazards check eval trace sweep"),
    ("Find and report a compiler's faults", "hunt repro emulate list"),
    ("Compare and convert results", "diff merge report schema"),
    ("Set up", "completions man help"),
];

/// clap lists commands under one heading only.
fn help_by_job() -> String {
    let mut all = Command::augment_subcommands(clap::Command::new("foldcheck"));
    all.build();
    let mut text = crate::render::Text::default();
    for (job, names) in JOBS {
        text.line(format!("{job}:"));
        for command in names.split(' ').filter_map(|name| all.find_subcommand(name)) {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            text.labelled(&format!("  {:13}", command.get_name()), &about);
        }
        text.blank();
    }
    format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{}Options:\n{{options}}{{after-help}}",
        text.0
    )
}

#[derive(Subcommand)]
pub enum Command {
    /// List the devices and AMD compilers that work here
    #[command(after_help = "Example:\n  foldcheck devices")]
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the catalogue's probes
    #[command(after_help = "Example:\n  foldcheck list fract")]
    List {
        /// Part of a probe's name, family or id
        filter: Option<String>,
        #[command(flatten)]
        catalogue: CatalogueArgs,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run one probe on given operands, through every variant
    #[command(after_help = "Examples:\n  \
        foldcheck eval 'a * b' a=0x7f800001 b=1\n  \
        foldcheck eval 'ldexp(x, n)' x=1 n:i32=-130 --mode strict\n  \
        foldcheck eval fma --inputs cases.csv --json")]
    Eval(eval::EvalArgs),
    /// Test every float operation on a device, and list its faults
    #[command(after_help = "Examples:\n  \
        foldcheck run\n  \
        foldcheck run ldexp fract/f32 --all\n  \
        foldcheck run --device radv --baseline navi21.txt -o tonight.json")]
    Run(run::RunArgs),
    /// Name the step of a function at which a device parts from the reference, or from another
    #[command(after_help = "Examples:\n  \
        foldcheck trace 'fract(sin(x) * 32768)' x=13500\n  \
        foldcheck trace noise.wgsl:hash p=100,200 --device 0 --device radv-aco:navi31")]
    Trace(trace::TraceArgs),
    /// Test every function of your shaders or LLVM IR on a device
    #[command(after_help = "Examples:\n  \
        foldcheck check shader.wgsl --device 0 --device 1\n  \
        foldcheck check fold.ll --device llc:gfx1030\n  \
        foldcheck check tests/ --device llc:gfx1100@bin/llc -o new.json")]
    Check(check::CheckArgs),
    /// Find where a function overflows, makes a NaN or depends on the device. It needs no device
    #[command(after_help = "Examples:\n  \
        foldcheck hazards layers.wgsl\n  \
        foldcheck hazards softmax.comp:main scores=-inf..20 count=256\n  \
        foldcheck hazards shaders/ --known accepted.txt")]
    Hazards(hazards::HazardsArgs),
    /// Search small programs for miscompiles, and write a bug report for each cause
    #[command(after_help = "Examples:\n  \
        foldcheck hunt --device llc:gfx1030 --time 600 -o found\n  \
        foldcheck hunt mine.wgsl --programs 20000 --known known.txt -o tonight")]
    Hunt(hunt::HuntArgs),
    /// Check every input of a probe, or find where two forms disagree
    #[command(after_help = "Examples:\n  \
        foldcheck sweep sin --range -3.14..3.14\n  \
        foldcheck sweep 'a * b' b=2 --variant constant-b\n  \
        foldcheck sweep fract_sub --against fract_clamped --device none")]
    Sweep(sweep::SweepArgs),
    /// Run a few lines of AMD assembly on foldcheck's emulator
    #[command(after_help = "Examples:\n  \
        foldcheck emulate gfx1030 'v_med3_f32 v0, v1, 0, 1.0' v1=0x7f800001\n  \
        foldcheck emulate navi31 'v_mul_f32 v0, 0.5, v1' v1=1e-38 --denormals flush\n  \
        foldcheck emulate gfx900 - 'v[0:1]=-0.0' < lines.s")]
    Emulate(emulate::EmulateArgs),
    /// Infer what a device does, as a model that predicts its bits
    #[command(after_help = "Example:\n  \
        foldcheck profile -o mine.json\n  \
        foldcheck run '^mul/' --model mine.json")]
    Profile(survey::ProfileArgs),
    /// Add a device to a directory of results, and rebuild its index
    #[command(after_help = "Examples:\n  \
        foldcheck survey results\n  \
        foldcheck survey results --from foldcheck-amd-rdna-3.json")]
    Survey(survey::SurveyArgs),
    /// Test this machine's GPU in every way, and pack the results for the survey
    #[command(after_help = "Examples:\n  \
        foldcheck card\n  \
        foldcheck card --page test-my-gpu.html\n  \
        foldcheck card ^mul/ --level quick --device lavapipe --chip navi21")]
    Card(CardArgs),
    /// Show what changed between two reports, two profiles or two files of `eval`
    #[command(after_help = "Example:\n  foldcheck diff monday.json tuesday.json")]
    Diff(reports::DiffArgs),
    /// Join the reports of every shard of one run, check or hunt
    #[command(after_help = "Example:\n  foldcheck merge shard-1.json shard-2.json -o whole.json")]
    Merge(reports::MergeArgs),
    /// Turn reports and profiles into a page, a table or JUnit
    #[command(
        after_help = "Example:\n  foldcheck report results/*/*.json --format html -o survey.html"
    )]
    Report(reports::ReportArgs),
    /// Shrink a finding and write the files for a bug report
    #[command(after_help = "Example:\n  \
        foldcheck repro div/f32/constant-b/strict/not-written --from run.json -o bug")]
    Repro(repro::ReproArgs),
    /// Print the JSON Schema of a report
    #[command(after_help = "Example:\n  foldcheck schema > report.schema.json")]
    Schema {
        /// That of a profile
        #[arg(long)]
        profile: bool,
    },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  \
        foldcheck completions bash > ~/.local/share/bash-completion/completions/foldcheck")]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  foldcheck man -o ~/.local/share/man/man1")]
    Man {
        /// Write a page for every command into this directory
        #[arg(short, long, value_name = "DIR")]
        output: Option<PathBuf>,
    },
}

pub fn dispatch(command: Command) -> Result<Status> {
    crate::worker::catch_interrupts();
    crate::render::show_signs_of_life();
    match command {
        Command::Devices { json } => inventory::devices(json),
        Command::List { filter, catalogue, json } => {
            inventory::list(filter.as_deref(), &catalogue.load()?, json)
        }
        Command::Eval(args) => eval::eval(&args),
        Command::Run(args) => run::run(&args),
        Command::Sweep(args) => sweep::sweep(&args),
        Command::Trace(args) => trace::trace(&args),
        Command::Hazards(args) => hazards::hazards(&args),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_help_has_every_command_under_a_job() {
        let help = Cli::command().render_help().to_string();
        for command in Cli::command().get_subcommands() {
            assert!(help.contains(&format!("\n  {:13}", command.get_name())), "{help}");
        }
    }
}
