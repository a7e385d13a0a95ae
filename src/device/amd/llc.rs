//! This device is LLVM's AMDGPU back end, through an installed `llc`.

use super::block::BlockCode;
use super::call::FRAME_SIZE;
use super::convention::Abi;
use super::functions::{CompiledFunctions, UNWRITABLE};
use crate::amd::{
    Caller, Chip, Executable, Generation, Isa, Listing, ModeRegister, Reach, Register,
};
use crate::device::{
    CompilerInput, Device, DeviceInfo, DeviceKind, Fault, FloatControls, KillCount,
    tells_of_no_memory,
};
use crate::error::{Result, bad_input, cannot_run};
use crate::ir::Op;
use crate::lang::llvm::DenormalSyntax;
use crate::shader::{Batch, BatchResults, Functions};
use crate::vocabulary::{Mode, Outcome, Variant};
use crate::words::{join, words};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

const OLDEST: u32 = 19;

words! {
    /// SelectionDAG or GlobalISel.
    pub enum Isel { Dag, Global }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LlcOptions {
    pub path: Option<PathBuf>,
    pub level: Option<u8>,
    pub isel: Option<Isel>,
    pub opt: bool,
}

/// The IR that llc was given, and the assembly of each function by its number.
type Assembled = (String, HashMap<usize, String>);

pub struct Llc {
    llc: PathBuf,
    opt: Option<PathBuf>,
    cpu: String,
    flags: Vec<String>,
    info: DeviceInfo,
    isa: Isa,
    uniform_registers: Option<Vec<Register>>,
    /// The last IR that was assembled, with its outcome. A hunt asks for the code of what it has
    /// just run.
    last: Option<(String, Assembled)>,
    /// `None` if it obeys neither.
    denormals: Option<DenormalSyntax>,
}

/// The version of an LLVM tool that is new enough.
fn version(tool: &Path) -> Option<String> {
    let output = Command::new(tool).arg("--version").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.split_once("LLVM version ")?.1.split_whitespace().next()?;
    (major(version)? >= OLDEST).then(|| version.into())
}

fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

/// The llc that is wanted, or the first on PATH that is new enough, and its version.
fn find(wanted: Option<&Path>) -> Result<(PathBuf, String)> {
    let with_version = |path: PathBuf| version(&path).map(|version| (path, version));
    if let Some(path) = wanted {
        return with_version(path.into()).ok_or_else(|| {
            bad_input!("{} is not an llc of LLVM {OLDEST} or newer", path.display())
        });
    }
    let numbered = (OLDEST..40).rev().map(|major| format!("llc-{major}").into());
    ["llc".into()].into_iter().chain(numbered).find_map(with_version).ok_or_else(|| {
        cannot_run!(
            "no llc of LLVM {OLDEST} or newer is on PATH; install one (Debian: apt install \
             llvm-{OLDEST}) or give --llc PATH"
        )
    })
}

fn opt_beside(llc: &Path) -> Result<PathBuf> {
    let name = llc.file_name().unwrap_or_default().to_string_lossy().replacen("llc", "opt", 1);
    let opt = llc.with_file_name(name);
    if opt == llc || version(&opt).is_none() {
        let opt = opt.display();
        return Err(cannot_run!("--opt needs LLVM's opt beside llc, but {opt} is not one"));
    }
    Ok(opt)
}

impl Llc {
    pub fn open(cpu: &str, options: &LlcOptions, emulate: bool) -> Result<Self> {
        let (llc, found) = find(options.path.as_deref())?;
        let opt = options.opt.then(|| opt_beside(&llc)).transpose()?;
        let mut flags = vec![format!("-O{}", options.level.unwrap_or(2))];
        flags.extend((options.isel == Some(Isel::Global)).then(|| "-global-isel".into()));
        let before = if options.opt { "opt -O2, " } else { "" };
        let info = DeviceInfo {
            compiler: Some(format!("{before}llc {}", flags.join(" "))),
            vendor_id: 0x1002,
            chip: Some(Chip::find(cpu).map_or(cpu, |chip| chip.llvm).into()),
            float_controls: FloatControls { rounding_mode_rtz: vec![], ..FloatControls::all() },
            ..DeviceInfo::new(&format!("llc:{cpu}"), DeviceKind::Llc, "LLVM", &found)
        };
        // Reading constants needs no more than the nearest generation.
        let nearest = if cpu.len() > "gfx600".len() { Generation::Gfx12 } else { Generation::Gfx7 };
        let generation = Generation::of(cpu).unwrap_or(nearest);
        let this = Self {
            llc,
            opt,
            cpu: cpu.into(),
            flags,
            info: info.offline(generation, emulate),
            isa: Isa { generation, wave: generation.usual_wave() },
            uniform_registers: None,
            last: None,
            denormals: None,
        };

        let mut syntaxes = [DenormalSyntax::Quoted, DenormalSyntax::Fpenv];
        // A build between two releases may have either.
        if major(&found) >= Some(23) {
            syntaxes.reverse();
        }
        let mut failures = vec![];
        for syntax in syntaxes {
            match this.flushes_with(syntax) {
                Ok(true) => return Ok(Self { denormals: Some(syntax), ..this }),
                Ok(false) => {}
                Err(Fault::Batch(_, why)) => failures.push(why),
                Err(Fault::Fatal(error)) => return Err(error),
            }
        }
        if failures.len() == syntaxes.len() {
            return Err(cannot_run!("this llc cannot compile for {cpu}: {}", failures[0]));
        }
        Ok(this)
    }

    /// Whether an empty kernel that asks to flush is set up to do so. That rests on no fold.
    fn flushes_with(&self, syntax: DenormalSyntax) -> Result<bool, Fault> {
        let ir = format!(
            "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @mode(){} {{ ret void }}",
            syntax.attribute(Mode::Flush)
        );
        let code = self.tool(&self.llc, &[], &ir)?;
        let flushes = |widths| code.contains(&format!(".amdhsa_float_denorm_mode_{widths} 0"));
        Ok(flushes("32") && flushes("16_64"))
    }

    fn functions(&self, batch: &Batch) -> Result<Functions, Fault> {
        let asks = batch
            .functions()
            .any(|function| !function.environment.in_mode(batch.mode).is_ieee_on_subnormals());
        match self.denormals {
            None if batch.mode == Mode::Flush || asks => Err(Fault::Fatal(cannot_run!(
                "this llc ignores both ways of asking for subnormals to be flushed, so no `flush` \
                 result could be trusted; test the other modes with --mode"
            ))),
            syntax => Ok(Functions::new(batch, syntax.unwrap_or(DenormalSyntax::Quoted))),
        }
    }

    fn tool(&self, tool: &Path, flags: &[String], input: &str) -> Result<String, Fault> {
        let kills = KillCount::now();
        let output = (|| {
            let mut file = tempfile::tempfile()?;
            file.write_all(input.as_bytes())?;
            file.rewind()?;
            Command::new(tool).arg(format!("-mcpu={}", self.cpu)).args(flags).stdin(file).output()
        })();
        let output = output
            .map_err(|error| Fault::Fatal(cannot_run!("cannot run {}: {error}", tool.display())))?;
        let complaints = String::from_utf8_lossy(&output.stderr);
        // llc only warns of a chip that it does not know.
        if output.status.success() && !complaints.contains("not a recognized processor") {
            return Ok(String::from_utf8_lossy(&output.stdout).into());
        }
        if tells_of_no_memory(complaints.lines().next().unwrap_or_default())
            || complaints.contains("bad_alloc")
            || kills.explains(output.status)
        {
            return Err(Fault::out_of_memory());
        }
        Err(failure(&complaints, output.status))
    }

    fn assemble(&self, ir: &str, reach: Reach) -> Result<Assembled, Fault> {
        let mut ir = match &self.opt {
            Some(opt) => self.tool(opt, &["-O2".into(), "-S".into()], ir)?,
            None => ir.into(),
        };
        if reach == Reach::Everything {
            ir = Functions::linked(&ir);
        }
        // A `dso_local` function has a second label, which starts no new function.
        let assembly = self.tool(&self.llc, &self.flags, &ir)?;
        let assembly = join(assembly.lines().filter(|line| !line.contains("$local")), "\n");
        let function = |text: &str| {
            let (number, rest) = text.split_once(':')?;
            let (code, end) = rest.split_once(".Lfunc_end")?;
            // Labels hold their function's place in the file, which would make equal code differ.
            let label = format!(".LBB{}_", end.split_once(':')?.0);
            // From LLVM 23 on, a kernel's descriptor comes after its end.
            let descriptor = end.split_once(".end_amdhsa_kernel").map_or("", |(head, _)| {
                head.find(".amdhsa_kernel").map_or("", |start| &head[start..])
            });
            let frame = end.lines().find(|line| line.starts_with(FRAME_SIZE)).unwrap_or_default();
            let code = code.replace(&label, ".LBB0_");
            Some((number.parse().ok()?, format!("{code}{descriptor}\n{frame}")))
        };
        Ok((ir, assembly.split("\nprobe").filter_map(function).collect()))
    }

    /// The same for a batch. If llc refuses a user's function, neither llc nor foldcheck is at
    /// fault.
    fn assemble_batch(&self, batch: &Batch, ir: &str) -> Result<Assembled, Fault> {
        // A chip may lack an intrinsic, and there is no f64 library. All else llc must be able to
        // select.
        let may_be_lacking = |op: Op| {
            op.is_transcendental()
                || op.is_amdgcn()
                || matches!(op, Op::FptruncUp | Op::FptruncDown | Op::FptruncTowardZero)
        };
        let mut ops = batch.parts.iter().flat_map(|part| part.probe.ops());
        let is_plain = !ops.any(may_be_lacking);
        let cannot_select = |why: &str| why.contains("annot select") && !why.contains("intrinsic");
        self.assemble(ir, self.info.reach()).map_err(|fault| match fault {
            _ if !batch.compiles_functions_apart() => fault,
            Fault::Batch(_, why) if is_plain && cannot_select(&why) => {
                Fault::Batch(Outcome::Crash, why)
            }
            Fault::Batch(outcome, why) if outcome != Outcome::Crash => {
                Fault::unsupported(format!("llc refuses it: {}", refusal(&why)))
            }
            other => other,
        })
    }

    /// Where this llc puts `inreg` arguments.
    fn uniform_registers(&mut self) -> Result<Vec<Register>, Fault> {
        const WORDS: usize = 28;
        if let Some(known) = &self.uniform_registers {
            return Ok(known.clone());
        }
        let ir = format!(
            "target triple = \"amdgcn-amd-amdhsa\"\n\
             define [{WORDS} x i32] @probe0([{WORDS} x i32] inreg %x) nounwind {{ ret [{WORDS} x i32] %x }}"
        );
        let code = self.assemble(&ir, Reach::Everything)?.1.remove(&0).unwrap_or_default();
        let program = Executable::decode(&code, self.isa, ModeRegister::LLVM, Reach::Everything);
        self.uniform_registers = program.argument_registers(WORDS);
        let unknown = || Fault::unsupported("this llc passes scalar arguments in an unknown way");
        self.uniform_registers.clone().ok_or_else(unknown)
    }

    fn compile<'a>(&mut self, batch: &'a Batch) -> Result<CompiledFunctions<'a>, Fault> {
        let Functions { ir, numbers } = self.functions(batch)?;
        let assembled = self.assemble_batch(batch, &ir)?;
        let code = assembled.1.clone();
        self.last = Some((ir, assembled));
        let is_users = batch.compiles_functions_apart();
        let is_whole = |number| code.get(number).is_some_and(|text| Listing::has_end(text));
        if !is_users && !numbers.iter().flatten().flatten().all(is_whole) {
            let why = "llc succeeded, but its output lacks a function's code";
            return Err(Fault::new(Outcome::Crash, why));
        }
        let mut arguments = batch.functions().flat_map(|function| &function.arguments);
        let has_uniform = (batch.variant == Variant::Uniform && (is_users || self.info.emulated))
            || (is_users && arguments.any(|argument| argument.is_uniform));
        let uniform = has_uniform.then(|| self.uniform_registers()).transpose()?;
        let is_older = major(&self.info.driver_version) <= Some(20);
        let caller = if is_older { Caller::OlderFunction } else { Caller::Function };
        let abi = Abi { isa: self.isa, uniform, caller };
        Ok(CompiledFunctions { batch, numbers, code, abi, reach: self.info.reach() })
    }
}

/// What it means that llc or opt failed with these words.
fn failure(complaints: &str, status: ExitStatus) -> Fault {
    let lacks = [
        "annot select",
        "unable to legalize",
        "unable to translate",
        "not supported on subtarget",
        "no libcall available",
        "unsupported libcall",
        "unsupported library call",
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
fn refusal(complaint: &str) -> String {
    // `failure` has added how it ended.
    let cause = complaint.rsplit_once(" [").map_or(complaint, |(cause, _)| cause);
    let labelled = cause.rsplit_once("rror: ").or(cause.split_once("ERROR: "));
    let cause = labelled.map_or(cause, |(_, cause)| cause);
    let located = cause.split_once("in function ").and_then(|(_, rest)| rest.split_once("): "));
    let cause = located.map_or(cause, |(_, cause)| cause);
    cause.split(" = ").next().unwrap_or(cause).chars().take(100).collect()
}

impl Device for Llc {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        Ok(self.compile(batch)?.execute())
    }

    fn block_code(&mut self, batch: &Batch) -> Result<BlockCode, Fault> {
        let compiled = self.compile(batch)?;
        if batch.compiles_functions_apart() {
            return Err(Fault::unsupported("LLVM IR is not run a block at a time"));
        }
        let number = compiled.numbers[0][0].ok_or_else(|| Fault::unsupported(UNWRITABLE))?;
        Ok(BlockCode::new(compiled.decode_generated(&compiled.code[&number]), None, batch))
    }

    fn input(&mut self, batch: &Batch) -> Result<CompilerInput, Fault> {
        self.functions(batch).map(|functions| CompilerInput::LlvmIr(functions.ir))
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        let functions = self.functions(batch)?;
        let (ir, code) = match self.last.take() {
            Some((given, assembled)) if given == functions.ir => assembled,
            _ => self.assemble_batch(batch, &functions.ir)?,
        };
        let listing = |numbers: &Vec<Option<usize>>| {
            let text = numbers.first().and_then(|number| code.get(number.as_ref()?));
            let listing = Listing::of_function(text.ok_or_else(|| Fault::unsupported(UNWRITABLE))?);
            Ok(Listing { ir: (batch.parts.len() == 1).then(|| ir.clone()), ..listing })
        };
        functions.numbers.iter().map(listing).collect()
    }
}
