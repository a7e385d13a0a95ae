//! The manual and the stored results, held to the program.
//!
//! Each page's `sh` and `console` blocks run in order, in a fresh copy of `docs/examples`. A command
//! must exit with 0, or with N if its comment starts with `exits N`. The lines that a `console`
//! block shows must be printed in that order, but for those with a digit if the comment says
//! `digits vary`.

use crate::support::*;
use std::path::{Path, PathBuf};

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn pages() -> Vec<PathBuf> {
    let paths = in_repository("docs").read_dir().unwrap().flatten().map(|entry| entry.path());
    let pages = paths.filter(|path| path.extension().is_some_and(|end| end == "md"));
    pages.chain(["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(in_repository)).collect()
}

/// The language and the text of each fenced block.
fn blocks(page: &str) -> Vec<(&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect()
}

struct Example {
    command: String,
    code: i32,
    digits_vary: bool,
    shown: Vec<String>,
}

impl Example {
    fn new(line: &str) -> Self {
        let (command, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let code = comment.strip_prefix("exits ").map_or(0, |rest| rest[..1].parse().unwrap());
        let digits_vary = comment.contains("digits vary");
        Self { command: unwrapped(command), code, digits_vary, shown: vec![] }
    }
}

fn examples(page: &str) -> Vec<Example> {
    let mut all: Vec<Example> = vec![];
    for (language, text) in blocks(page) {
        let mut lines = text.lines().filter(|line| !line.is_empty());
        while let Some(line) = lines.next() {
            let command = match language {
                "sh" => Some(line),
                "console" => line.strip_prefix("$ "),
                _ => break,
            };
            let Some(mut command) = command.map(String::from) else {
                all.last_mut().unwrap().shown.push(unwrapped(line));
                continue;
            };
            while command.ends_with('\\') {
                command.pop();
                command += lines.next().unwrap();
            }
            all.push(Example::new(&command));
        }
    }
    // These build or install. Other tests run the scripts.
    all.retain(|own| !own.command.starts_with("harness/") && !own.command.starts_with("cargo "));
    all
}

/// What takes minutes is cut down to a part that exits in the same way.
fn narrowed(command: &str) -> String {
    let has = |word: &str| command.contains(word);
    let more = match command.strip_prefix("foldcheck ").and_then(|rest| rest.split(' ').next()) {
        Some("run") if has("--device none") && !has("^") => "^to_f16/f32/",
        Some("run") if !has("^") => "^to_f16/f32/ ^div/f32/constant-b/",
        Some("sweep") if !has("--samples") && !has("f16") => "--samples 10000",
        Some("profile") => "--type f32 --mode default --variant runtime --samples 100",
        Some("survey") if !has("--from") => "--device none",
        Some("hunt") => return command.replace("--time 600", "--programs 300"),
        _ => "",
    };
    format!("{command} {more}")
}

/// `...` stands for lines that were left out, such as those that name a version.
fn is_compared(line: &str, digits_vary: bool) -> bool {
    let varies = digits_vary && line.contains(|c: char| c.is_ascii_digit());
    line != "..." && !varies
}

fn run_page(page: &str) {
    let folder = Folder::new();
    finish(folder.program("cp", "-R").arg(in_repository("docs/examples/.")).arg(".")).exits(0);
    let binaries = Path::new(FOLDCHECK).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut exports = String::new();
    let examples = examples(&read(page));
    assert!(!examples.is_empty(), "{page} has no command");
    for Example { command, code, digits_vary, shown } in examples {
        if command.starts_with("export ") {
            // The loader adds no driver to a list that the environment already gives.
            exports += &format!("unset VK_DRIVER_FILES VK_ICD_FILENAMES; {command}\n");
            continue;
        }
        let script = format!("{exports}{}", narrowed(&command));
        let ran = finish(folder.program("bash", "-c").arg(&script).env("PATH", &path));
        let output = format!("{}{}", ran.out, ran.err);
        assert_eq!(ran.code, Some(code), "{page}: {script}\n{output}");
        let mut printed = output.lines().map(unwrapped);
        for line in shown.iter().filter(|line| is_compared(line, digits_vary)) {
            assert!(printed.any(|own| own == *line), "{page}: no `{line}` in\n{output}");
        }
    }
}

macro_rules! page_tests {
    ($($test:ident: $page:literal,)*) => {
        const TESTED: &[&str] = &[$($page),*];
        $(
            #[test]
            #[cfg_attr(not(unix), ignore)]
            fn $test() {
                run_page($page);
            }
        )*
    };
}

page_tests! {
    radv_commands_of_the_readme_run: "README.md",
    radv_commands_of_the_amd_page_run: "docs/amd.md",
    commands_of_the_ci_page_run: "docs/ci.md",
    commands_of_the_commands_page_run: "docs/commands.md",
        commands_of_the_gpus_page_run: "docs/gpus.md",
    commands_of_the_hazards_page_run: "docs/hazards.md",
    commands_of_the_hunt_page_run: "docs/hunt.md",
    commands_of_the_inputs_page_run: "docs/inputs.md",
    commands_of_the_llvm_page_run: "docs/llvm.md",
    commands_of_the_probes_page_run: "docs/probes.md",
    debian_commands_of_the_shaders_page_run: "docs/shaders.md",
    radv_commands_of_the_spirv_page_run: "docs/spirv.md",
    commands_of_the_survey_page_run: "docs/survey.md",
    commands_of_the_sweeps_page_run: "docs/sweeps.md",
    commands_of_the_verdicts_page_run: "docs/verdicts.md",
}

#[test]
fn every_page_with_a_command_has_its_test() {
    for page in pages() {
        let is_tested = TESTED.iter().any(|tested| page.ends_with(tested));
        let has_commands = !examples(&std::fs::read_to_string(&page).unwrap()).is_empty();
        assert!(is_tested || !has_commands, "add {} to `page_tests!`", page.display());
    }
}

#[test]
fn the_source_that_the_manual_shows_is_that_of_its_examples() {
    let files = ["probes/halve.wgsl", "model.json"];
    let sources = files.map(|name| read(&format!("docs/examples/{name}"))).concat();
    for page in TESTED {
        let text = read(page);
        for (language, source) in blocks(&text) {
            if ["wgsl", "json"].contains(&language) {
                assert!(sources.contains(source), "{page}: {source}");
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn the_run_script_passes_its_arguments_on() {
    let folder = Folder::new();
    let mut script = folder.program(in_repository("harness/run"), "eval 'a + a' a=1");
    finish(&mut script).exits(0).says("reference 0x40000000");
}

#[test]
fn the_documented_schema_is_the_programs() {
    let hint = "run `foldcheck schema > docs/report.schema.json`";
    assert!(foldcheck("schema").out == read("docs/report.schema.json"), "{hint}");
}

#[test]
fn every_stored_result_opens_whole_and_the_index_is_made_from_them() {
    let folder = Folder::new();
    for device in in_repository("results").read_dir().unwrap().flatten() {
        for name in ["run.json", "profile.json", "sweeps.json"] {
            let Ok(text) = std::fs::read_to_string(device.path().join(name)) else { continue };
            let copy = format!("results/{}/{name}", device.file_name().display());
            folder.write(&copy, &text);
            if name != "profile.json" {
                let report = foldcheck::Report::read(folder.path(&copy)).unwrap();
                assert!(report.complete);
                assert!(serde_json::to_value(report).unwrap() == folder.json(&copy), "{copy}");
            } else {
                folder.run(&format!("eval neg a=1 --device none --model {copy}")).exits(0);
            }
        }
    }
    folder.run("survey results --index-only").exits(0);
    let hint = "run `foldcheck survey results --index-only`";
    let index = folder.read("results/index.md");
    assert!(index == read("results/index.md"), "{hint}");
    assert!(index.contains("](index.html)") && index.lines().all(|line| line.len() < 300));
    for link in index.split("](").filter_map(|rest| rest.split_once("/)")) {
        assert!(folder.path(&format!("results/{}", link.0)).is_dir(), "{link:?}");
    }
}

#[test]
fn the_manuals_links_lead_somewhere() {
    for page in pages() {
        for link in std::fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = link.split(')').next().unwrap();
            if link.starts_with("https://") {
                continue;
            }
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            if !section.is_empty() {
                let text = std::fs::read_to_string(&target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|own| anchor(own) == section), "{}: {link}", page.display());
            }
        }
    }
}

/// The name that GitHub gives a heading in a link.
fn anchor(heading: &str) -> String {
    let title = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    title.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
}
