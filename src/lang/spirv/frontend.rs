//! Turns a user's file into a module: a binary as it is, and assembly, GLSL, HLSL and Slang by the
//! tools on PATH. No optimiser runs here, since the reference is computed from this module.

use super::module::SpirvModule;
use super::unfold::unfolded;
use crate::error::{Result, bad_input, cannot_run};
use crate::files::{
    as_argument, portable, read_bytes, read_own_bytes, read_text, temporary_folder, text_of, write,
};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Of the files that are taken only if they are named, since they are often just parts of a shader.
pub const SOURCE_EXTENSIONS: [&str; 3] = ["glsl", "hlsl", "slang"];

const BINARY_LIMIT: u64 = 8 << 20;
const TEXT_LIMIT: u64 = 32 << 20;
const GLSLANG: [&str; 2] = ["glslang", "glslangValidator"];

/// A file, and how it is to be compiled.
pub struct ShaderFile<'a> {
    pub path: &'a Path,
    /// The function that the user has named, which in HLSL may be the entry point.
    pub function: Option<&'a str>,
    pub defines: &'a [String],
    pub includes: &'a [PathBuf],
}

fn find(names: &[&'static str]) -> Option<&'static str> {
    names.iter().copied().find(|name| which::which(name).is_ok())
}

/// What a tool printed, if it succeeded, or else all that it said.
fn run(command: &mut Command) -> Result<Result<String, String>> {
    let output = command.stdin(Stdio::null()).output();
    let output = output
        .map_err(|error| cannot_run!("cannot run {}: {error}", command.get_program().display()))?;
    let printed = text_of(&output.stdout);
    Ok(if output.status.success() { Ok(printed) } else { Err(printed + &text_of(&output.stderr)) })
}

/// What spirv-val has against a module. One that is too old to know some word of it has no say.
fn objection(words: &[u32], module: &SpirvModule) -> Result<Option<String>> {
    let Some(validator) = find(&["spirv-val"]) else {
        return Err(cannot_run!(
            "SPIR-V is validated before a driver gets it, and spirv-val is not on PATH; install it (Debian: apt install spirv-tools)"
        ));
    };
    let folder = temporary_folder()?;
    let file = folder.path().join("module.spv");
    write(&file, bytemuck::cast_slice(words))?;
    let signs = ["Invalid capability operand", "Invalid opcode", "Invalid SPIR-V binary version"];
    // A library of functions is no shader yet, and so Vulkan would not take it.
    let environment = match module.all(rspirv::spirv::Op::EntryPoint).next() {
        Some(_) => "vulkan1.3".into(),
        None => format!("spv1.{}", module.minor_version),
    };
    let flags = ["--scalar-block-layout", "--allow-localsizeid", "--target-env", &environment];
    let said = run(Command::new(validator).args(flags).arg(file))?.err();
    Ok(said.filter(|said| !signs.iter().any(|sign| said.contains(sign))))
}

impl ShaderFile<'_> {
    fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// As its compiler is told it.
    pub fn name(&self) -> String {
        portable(self.path).replace('"', "'")
    }

    fn tool(&self, names: &[&'static str], package: &str) -> Result<&'static str> {
        find(names).ok_or_else(|| {
            cannot_run!("{} needs {} on PATH ({package})", self.name(), names.join(" or "))
        })
    }

    fn parsed(&self, bytes: &[u8]) -> Result<(Vec<u32>, SpirvModule)> {
        let parsed =
            SpirvModule::words_of(bytes).and_then(|words| Ok((SpirvModule::parse(&words)?, words)));
        parsed
            .map(|(module, words)| (words, module))
            .map_err(|why| bad_input!("{} cannot be read, since {why}", self.name()))
    }

    /// Runs a tool that writes a module to the path which is added to its arguments. Its errors are shown as they are.
    fn made_by(&self, command: &mut Command) -> Result<(Vec<u32>, SpirvModule)> {
        let folder = temporary_folder()?;
        let file = folder.path().join("module.spv");
        let tool = command.get_program().display().to_string();
        run(command.arg(&file))?.map_err(|said| {
            bad_input!("{tool} does not take {}\n\n{}", self.name(), said.trim_end())
        })?;
        self.parsed(&read_own_bytes(&file, BINARY_LIMIT)?)
    }

    fn validated(&self, (words, module): (Vec<u32>, SpirvModule)) -> Result<SpirvModule> {
        objection(&words, &module)?.map_or(Ok(module), |said| {
            Err(bad_input!("spirv-val does not take {}\n\n{}", self.name(), said.trim_end()))
        })
    }

    /// The module, and the text of the source that its lines are of, if that is at hand.
    pub fn load(&self) -> Result<(SpirvModule, String)> {
        if self.extension() == "spv" {
            return Ok((
                self.validated(self.parsed(&read_bytes(self.path, BINARY_LIMIT)?)?)?,
                String::new(),
            ));
        }
        let text = read_text(self.path, TEXT_LIMIT)?;
        let module = match &*self.extension() {
            "spvasm" => return Ok((self.assembled(&text)?, String::new())),
            "hlsl" => self.hlsl(&text)?,
            "slang" => {
                let mut slangc =
                    self.compiler(self.tool(&["slangc"], "it comes with the Vulkan SDK")?);
                self.made_by(slangc.arg(as_argument(self.path)).args([
                    "-target",
                    "spirv",
                    "-O0",
                    "-g1",
                    "-fvk-use-entrypoint-name",
                    "-o",
                ]))?
                .1
            }
            _ => self.compiled(&self.completed(&text))?,
        };
        Ok((module, text))
    }

    /// For GLSL, the module that it gives if the constants in its functions are left unfolded.
    pub fn load_unfolded(&self, text: &str) -> Option<SpirvModule> {
        let is_glsl = ["comp", "frag", "vert", "glsl"].contains(&&*self.extension());
        let plain = self.glsl(&self.completed(is_glsl.then_some(text)?), |command, tool| {
            // glslang takes no target beside -E, and so does not define this itself.
            run(command.args(if tool == "glslc" { &["-E"][..] } else { &["-E", "-DVULKAN=100"] }))
        });
        // Its macros have been expanded, and must not be again.
        Self { defines: &[], ..*self }.compiled(&unfolded(&plain.ok()?.ok()?)).ok()
    }

    fn compiled(&self, glsl: &str) -> Result<SpirvModule> {
        self.glsl(glsl, |command, tool| {
            let flags = match tool {
                "glslc" => {
                    "--target-env=vulkan1.2 -O0 -g -fauto-bind-uniforms -fauto-map-locations -o"
                }
                _ => "--target-env vulkan1.2 --quiet -Od -g --keep-uncalled --amb --aml -o",
            };
            Ok(self.made_by(command.args(flags.split(' ')))?.1)
        })
    }

    /// Assembly need not state its version, and the rules differ. The first under which it is valid is taken.
    fn assembled(&self, text: &str) -> Result<SpirvModule> {
        let assembler = self.tool(&["spirv-as"], "Debian: apt install spirv-tools")?;
        let folder = temporary_folder()?;
        let file = folder.path().join("module.spvasm");
        write(&file, text)?;
        let stated = text.lines().take(4).find_map(|line| line.strip_prefix("; Version: "));
        let attempt = |version: &str| {
            let environment = format!("spv{}", version.trim());
            self.validated(self.made_by(
                Command::new(assembler).args(["--target-env", &environment]).arg(&file).arg("-o"),
            )?)
        };
        attempt(stated.unwrap_or("1.5")).or_else(|error| {
            ["1.3", "1.6"].into_iter().find_map(|version| attempt(version).ok()).ok_or(error)
        })
    }

    fn compiler(&self, tool: &str) -> Command {
        let mut command = Command::new(tool);
        let own = self.path.parent().map(|folder| Path::new(".").join(folder));
        command
            .args(own.iter().chain(self.includes).map(|folder| format!("-I{}", folder.display())));
        command.args(self.defines.iter().map(|define| format!("-D{define}")));
        command
    }

    /// Lets glslang take `#include` as glslc does, and a file of functions as a shader.
    fn completed(&self, text: &str) -> String {
        let lines: Vec<_> = text.lines().collect();
        let after = lines
            .iter()
            .position(|line| line.trim_start().starts_with("#version"))
            .map_or(0, |at| at + 1);
        let version = if after == 0 { "#version 460".into() } else { lines[..after].join("\n") };
        let main = if self.extension() == "glsl"
            && !names_before_brackets(text).any(|name| name == "main")
        {
            "\nvoid main() {}"
        } else {
            ""
        };
        let start = format!(
            "#extension GL_GOOGLE_include_directive : enable\n#line {} \"{}\"",
            after + 1,
            self.name()
        );
        format!("{version}\n{start}\n{}{main}\n", lines[after..].join("\n"))
    }

    /// Gives `finish` a command that hands some GLSL to its compiler, and that compiler's name.
    fn glsl<T>(&self, text: &str, finish: impl Fn(&mut Command, &str) -> Result<T>) -> Result<T> {
        let tool =
            self.tool(&[GLSLANG[0], GLSLANG[1], "glslc"], "Debian: apt install glslang-tools")?;
        let name = self.name().to_lowercase();
        let stages = [("frag", "fragment"), ("vert", "vertex")];
        let is_meant = |(short, long): &&(&str, &str)| {
            name.trim_end_matches(".glsl").ends_with(&format!(".{short}"))
                || text.contains(&format!("shader_stage({long})"))
        };
        let folder = temporary_folder()?;
        let file = folder.path().join(format!(
            "shader.{}",
            stages.iter().find(is_meant).map_or("comp", |stage| stage.0)
        ));
        write(&file, text)?;
        finish(self.compiler(tool).arg(file), tool)
    }

    fn hlsl(&self, text: &str) -> Result<SpirvModule> {
        let tool =
            self.tool(&["dxc", GLSLANG[0], GLSLANG[1]], "Debian: apt install glslang-tools")?;
        let lower = text.to_lowercase();
        let entry = self
            .function
            .filter(|name| is_like_main(name))
            .or(hlsl_entry(text))
            .or(self.function)
            .unwrap_or("main");
        let (stage, profile) = match () {
            _ if lower.contains("numthreads") => ("comp", "cs_6_2"),
            _ if lower.contains("sv_target") && !entry.to_lowercase().contains("vs") => {
                ("frag", "ps_6_2")
            }
            _ => ("vert", "vs_6_2"),
        };
        let mut command = self.compiler(tool);
        match tool {
            "dxc" => {
                command.args(["-spirv", "-O0", "-fspv-debug=line", "-T", profile, "-E", entry])
            }
            _ => command
                .args("-D -V --quiet -Od -g --keep-uncalled --amb --aml".split(' '))
                .args(["-S", stage, "-e", entry]),
        };
        Ok(self
            .made_by(command.arg(as_argument(self.path)).arg(if tool == "dxc" {
                "-Fo"
            } else {
                "-o"
            }))?
            .1)
    }
}

fn last_word(text: &str) -> &str {
    text.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

fn names_before_brackets(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('(').map(|(at, _)| last_word(&text[..at]))
}

/// Such as `main`, `PSMain` or `main_vs`.
fn is_like_main(name: &str) -> bool {
    name.contains("Main") || name.split('_').any(|part| part == "main")
}

/// The function that has `numthreads` before it, or `SV_Target` or `SV_Position` after its parameters, or is named like one.
fn hlsl_entry(text: &str) -> Option<&str> {
    let lower = text.to_ascii_lowercase();
    let after_threads = lower
        .find("numthreads")
        .and_then(|at| names_before_brackets(&text[at + text[at..].find(']')?..]).next());
    let before = |semantic| {
        lower.match_indices(semantic).find_map(|(at, _)| {
            names_before_brackets(text[..at].trim_end_matches([' ', ':']).strip_suffix(')')?).last()
        })
    };
    after_threads
        .or_else(|| before("sv_target"))
        .or_else(|| names_before_brackets(text).filter(|name| is_like_main(name)).last())
        .or_else(|| before("sv_position"))
}
