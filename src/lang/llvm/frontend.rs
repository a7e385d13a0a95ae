//! Turns bitcode, C, OpenCL C and HIP into the text of LLVM IR, with the tools beside `llc`.
//!
//! No pass of LLVM runs here. The reference is computed from this text, so an optimiser that touched
//! it would be judged against its own work.

use super::builtins::with_built_ins;
use super::hip;
use super::library::LibraryFunction;
use super::linking::with_controls;
use super::module::{Definition, FILE_LIMIT, definitions};
use super::tools::{beside, find_llc};
use crate::error::{Result, bad_input, cannot_run};
use crate::files::{
    as_argument, create_folder, limited, note_input, read_bytes, read_text, temporary_folder,
    text_of, write,
};
use crate::float::Float8;
use crate::words::join;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Of the files that are not the text of LLVM IR, but give it.
pub const SOURCE_EXTENSIONS: [&str; 4] = ["bc", "c", "cl", "hip"];

/// For a device that names none.
const USUAL_CHIP: &str = "gfx1030";

/// How users' files are compiled and linked.
#[derive(Clone, Debug, Default)]
pub struct Frontend {
    /// Without it, the one that `llc:CHIP` would take.
    pub llc: Option<PathBuf>,
    pub chip: Option<String>,
    /// What clang is told that the optimisation level will be.
    pub level: Option<u8>,
    pub defines: Vec<String>,
    pub includes: Vec<PathBuf>,
    pub links: Vec<PathBuf>,
    /// The operands that the user names, and the sizes that they give, from which a buffer has its length.
    pub operands: Vec<String>,
}

impl Frontend {
    pub fn wanted(&self) -> Vec<&str> {
        self.operands.iter().map(String::as_str).collect()
    }
}

/// Runs a tool on the user's `file`, and gives what it prints. Its errors are shown as they are.
fn output_of(command: &mut Command, file: &Path) -> Result<String> {
    let tool = command.get_program().to_string_lossy().into_owned();
    let file = file.display();
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        cannot_run!(
            "{file} needs {tool}, from the same LLVM as llc, and that cannot be run: {error}"
        )
    })?;
    if !output.status.success() {
        return Err(bad_input!("{tool} does not take {file}\n\n{}", text_of(&output.stderr)));
    }
    Ok(text_of(&limited(&output.stdout[..], &format!("the IR of {file}"), FILE_LIMIT)?))
}

/// The linker drops a `linkonce` function that nothing calls, and each of ROCm's is one.
fn kept_whole(text: &str) -> String {
    text.replace("define linkonce", "define weak")
}

fn symbol_of(line: &str) -> Option<&str> {
    line.split_once('@')?.1.split('(').next()
}

impl Frontend {
    /// Every definition of a file, each with what it calls there and in the linked files.
    pub fn definitions(&self, path: &Path) -> Result<Vec<Definition>> {
        let chip = self.chip.as_deref().unwrap_or(USUAL_CHIP);
        let text = self.text(path)?;
        let completed = |text: &str| {
            // A table in constant memory is taken to hold what the file gives it.
            let fixed = |text: String, kind| {
                text.replace(
                    &format!("addrspace(4) externally_initialized {kind}"),
                    "addrspace(4) constant",
                )
            };
            let text = ["global", "constant"].into_iter().fold(with_controls(text, chip), fixed);
            definitions(&with_built_ins(&text))
        };
        let mut all = completed(&text);
        let declared: HashSet<_> = text
            .lines()
            .filter(|line| line.starts_with("declare "))
            .filter_map(symbol_of)
            .collect();
        all.retain(|definition| {
            !declared.contains(&*definition.name) || !definition.text.starts_with("define internal")
        });
        if !self.links.is_empty() && !all.is_empty() {
            let linked = completed(&self.linked(path, &text)?).into_iter();
            let mut linked: HashMap<_, _> =
                linked.map(|definition| (definition.name.clone(), definition)).collect();
            // The linker drops an `internal` function that nothing calls.
            all =
                all.into_iter().map(|alone| linked.remove(&alone.name).unwrap_or(alone)).collect();
        }
        for definition in all.iter_mut().filter(|_| Float8::is_fnuz_on(chip)) {
            definition.mark_fnuz();
        }
        Ok(all)
    }

    /// Every function of the linked files, as one module.
    pub fn library(&self) -> Result<String> {
        let folder = temporary_folder()?;
        let mut linker = self.tool("llvm-link")?;
        for (number, link) in self.links.iter().enumerate() {
            let module = folder.path().join(format!("{number}.ll"));
            write(&module, kept_whole(&self.text(link)?))?;
            linker.arg(module);
        }
        let linked =
            output_of(linker.arg("-S"), self.links.first().map_or("".as_ref(), |first| first))?;
        Ok(with_controls(&linked, self.chip.as_deref().unwrap_or(USUAL_CHIP)))
    }

    fn tool(&self, name: &str) -> Result<Command> {
        Ok(Command::new(beside(&find_llc(self.llc.as_deref())?.0, name)))
    }

    fn text(&self, path: &Path) -> Result<String> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        if !SOURCE_EXTENSIONS.contains(&&*extension) {
            let text = read_text(path, FILE_LIMIT)?;
            return match text.starts_with("BC\u{fffd}") {
                true => Err(bad_input!("{} is LLVM bitcode; name it .bc", path.display())),
                false => Ok(text),
            };
        }
        // A file that is missing or too large gets the usual message, before any tool is looked for.
        read_bytes(path, FILE_LIMIT)?;
        note_input(path)?;
        match &*extension {
            "bc" => {
                output_of(self.tool("llvm-dis")?.arg(as_argument(path)).args(["-o", "-"]), path)
            }
            language => self.compiled(path, language),
        }
    }

    fn compiled(&self, path: &Path, language: &str) -> Result<String> {
        let chip = self.chip.as_deref().unwrap_or(USUAL_CHIP);
        let mut clang = self.tool("clang")?;
        clang.args(["-x", language, "-S", "-emit-llvm", "-o", "-", "-nogpulib"]);
        clang.args(["-fno-discard-value-names", "-Xclang", "-disable-llvm-passes"]);
        clang.arg(format!("-O{}", self.level.unwrap_or(2)));
        match language {
            "hip" => {
                clang.args(["--cuda-device-only", "-nogpuinc", &format!("--offload-arch={chip}")])
            }
            _ => clang.args(["--target=amdgcn-amd-amdhsa", &format!("-mcpu={chip}")]),
        };
        // The host's C library is not the device's. A function that nothing calls is tested too.
        clang.args(["-nostdlibinc", "-femit-all-decls"]);
        clang.args(self.defines.iter().map(|define| format!("-D{define}")));
        let headers = temporary_folder()?;
        if language == "hip" {
            let [runtime, others @ ..] = hip::HEADERS.map(|name| headers.path().join(name));
            create_folder(&headers.path().join("hip"))?;
            write(&runtime, hip::header())?;
            others.iter().try_for_each(|other| write(other, ""))?;
            clang.arg("-isystem").arg(headers.path()).arg("-include").arg(runtime);
        }
        for folder in &self.includes {
            clang.arg("-I").arg(as_argument(folder));
        }
        output_of(clang.arg(as_argument(path)), path)
    }

    /// The text of the file at `path`, with what it needs of the linked files.
    fn linked(&self, path: &Path, text: &str) -> Result<String> {
        const HIDDEN: &str = "@foldcheck.declared.";
        let folder = temporary_folder()?;
        let module = folder.path().join("module.ll");
        // A library function has its own meaning, and only the compiler gets its body.
        let declared =
            text.lines().filter(|line| line.starts_with("declare ")).filter_map(symbol_of);
        let hide = |text: String, symbol| {
            text.replace(&format!("@{symbol}("), &format!("{HIDDEN}{symbol}("))
        };
        let of_library = declared.filter(|symbol| LibraryFunction::of_symbol(symbol).is_some());
        write(&module, of_library.fold(kept_whole(text), hide))?;
        self.links.iter().try_for_each(|link| note_input(link))?;
        let together = format!(
            "{} with {}",
            path.display(),
            join(self.links.iter().map(|link| link.display()), " and ")
        );
        // It takes from each file what is missing by then, and they may call each other in any order.
        let links = self.links.iter().flat_map(|_| &self.links).map(|link| as_argument(link));
        let linked = output_of(
            self.tool("llvm-link")?.args(["-S", "--only-needed"]).arg(module).args(links),
            together.as_ref(),
        )?;
        Ok(linked.replace(HIDDEN, "@"))
    }
}
