//! Running foldcheck in an empty folder, and reading what it says.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub const FOLDCHECK: &str = env!("CARGO_BIN_EXE_foldcheck");

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Runs a lit test's command with this llc.
    pub fn passes_lit(&self, file: &str, llc: &str) -> bool {
        let test = self.read(file);
        let command = test.lines().find_map(|line| line.strip_prefix("; RUN: ")).unwrap();
        let command = command
            .replacen("llc", llc, 1)
            .replace("FileCheck", "FileCheck-19")
            .replace("%s", file);
        let ran = finish(self.program("bash", "-o pipefail -c").arg(command));
        assert!(matches!(ran.code, Some(0 | 1)), "{}", ran.err);
        ran.code == Some(0)
    }

    /// Writes `./llc`: the real one, behind a shell `filter` of the IR. `$ir` holds the whole of it.
    #[cfg(unix)]
    pub fn wrap_llc(&self, filter: &str) -> &Self {
        use std::os::unix::fs::PermissionsExt;
        let real = "$(compgen -c llc- | grep -E '^llc-(19|[2-9][0-9])$' | head -1)";
        let script = format!(
            "#!/bin/bash\n[ $1 = --version ] && exec {real} --version\nir=$(cat)\n{filter}\n\
             exec {real} \"$@\" <<<$ir\n"
        );
        self.write("llc", script);
        std::fs::set_permissions(self.path("llc"), PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    /// Copies a file of the repository here, under its own name.
    pub fn copy(&self, path: &str) -> &Self {
        self.write(path.rsplit('/').next().unwrap(), std::fs::read(in_repository(path)).unwrap())
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(shlex::split(line).unwrap()).current_dir(&self.0).env("FOLDCHECK", FOLDCHECK);
        // The list of compilers that a user has named must not outlive a test.
        command.env("XDG_STATE_HOME", self.path(".state"));
        command
    }

    pub fn command(&self, line: &str) -> Command {
        self.program(FOLDCHECK, line)
    }

    pub fn run(&self, line: &str) -> Ran {
        finish(&mut self.command(line))
    }

    /// What `eval` gives as the reference of a probe with its operands.
    pub fn reference(&self, probe: &str) -> Value {
        self.run(&format!("eval {probe} --device none --json")).json()["cases"][0]["reference"]
            .clone()
    }

    /// `harness/with`, for one of the drivers or compilers that it fetches.
    pub fn with(&self, name: &str, line: &str) -> Command {
        self.program(in_repository("harness/with"), &format!("{name} {line}"))
    }

    /// Naming lavapipe keeps a test the same on a machine that has a GPU too.
    pub fn on_lavapipe(&self, line: &str) -> Ran {
        self.run(&format!("{line} --device lavapipe"))
    }
}

pub fn foldcheck(line: &str) -> Ran {
    Folder::new().run(line)
}

pub fn on_lavapipe(line: &str) -> Ran {
    Folder::new().on_lavapipe(line)
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    Ran::new(output)
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn new(output: Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(!err.contains("panicked at"), "{err}");
        Self { code: output.status.code(), out, err }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.out, self.err);
        self
    }

    /// On standard output, wherever its lines happen to wrap.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(unwrapped(&self.out).contains(words), "no `{words}` in\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn refuses(self, code: i32, words: &str) {
        assert!(unwrapped(&self.err).contains(words), "no `{words}` in\n{}{}", self.out, self.err);
        self.exits(code);
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }
}

pub fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is not a list"))
}

/// The first case's result for a variant, in the JSON of `eval`.
#[track_caller]
pub fn result<'a>(evaluation: &'a Value, variant: &str) -> &'a Value {
    let results = list(&evaluation["cases"][0]["results"]);
    results.iter().find(|result| result["variant"] == variant).unwrap()
}

#[track_caller]
pub fn finding<'a>(report: &'a Value, id: &str) -> &'a Value {
    let found = list(&report["findings"]).iter().find(|finding| finding["id"] == id);
    found.unwrap_or_else(|| panic!("there is no {id}"))
}

pub fn llc_23() -> String {
    in_repository("target/tools/llvm-23/bin/llc").display().to_string()
}
