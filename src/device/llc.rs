//! LLVM's AMDGPU back end, through an installed `llc`.

use super::call::{Calls, FRAME_SIZE};
use super::compiled::{Code, Compiled, Compiler};
use super::convention::Abi;
use super::{
    CompilerInput, DeviceInfo, DeviceKind, Executor, Fault, FloatControls, KillCount, Listing,
    tells_of_no_memory,
};
use crate::amd::{Caller, Chip, Generation, Isa, ModeRegister, Program, Reach, Register};
use crate::error::{Result, bad_input, cannot_run};
use crate::float::{Format, Rounding};
use crate::llvm::{DenormalSyntax, Operation, Step};
use crate::shader::{Batch, Functions};
use crate::vocabulary::{Mode, Outcome, Variant};
use crate::words::{join, words};
use serde::{Deserialize, Serialize};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use strum::VariantArray;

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
    uniform_registers: OnceCell<Vec<Register>>,
    /// The last IR that was assembled, with its outcome. A hunt asks for the code of what it has just run.
    last: RefCell<Option<(String, Assembled)>>,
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

impl Llc {
    pub fn open(cpu: &str, options: &LlcOptions) -> Result<Self> {
        let (llc, found) = match &options.path {
            Some(path) => (
                path.clone(),
                version(path).ok_or_else(|| {
                    bad_input!("{} is not an llc of LLVM {OLDEST} or newer", path.display())
                })?,
            ),
            None => {
                let names = ["llc".into()]
                    .into_iter()
                    .chain((OLDEST..40).rev().map(|major| PathBuf::from(format!("llc-{major}"))));
                names
                    .into_iter()
                    .find_map(|name| version(&name).map(|found| (name, found)))
                    .ok_or_else(|| {
                        cannot_run!(
                            "no llc of LLVM {OLDEST} or newer is on PATH; install one (Debian: \
                             apt install llvm-{OLDEST}) or give --llc PATH"
                        )
                    })?
            }
        };
        let opt = options.opt.then(|| {
            llc.with_file_name(
                llc.file_name().unwrap_or_default().to_string_lossy().replacen("llc", "opt", 1),
            )
        });
        if let Some(opt) = opt.as_ref().filter(|&opt| *opt == llc || version(opt).is_none()) {
            return Err(cannot_run!(
                "--opt needs LLVM's opt beside llc, but {} is not one",
                opt.display()
            ));
        }
        let mut flags = vec![format!("-O{}", options.level.unwrap_or(2))];
        flags.extend((options.isel == Some(Isel::Global)).then(|| "-global-isel".into()));
        let all = Format::VARIANTS.to_vec();
        let info = DeviceInfo {
            compiler: Some(format!(
                "{}llc {}",
                if options.opt { "opt -O2, " } else { "" },
                flags.join(" ")
            )),

            vendor_id: 0x1002,
            chip: Some(Chip::find(cpu).map_or(cpu, |chip| chip.llvm).into()),
            float_controls: FloatControls {
                signed_zero_inf_nan_preserve: all.clone(),
                denorm_preserve: all.clone(),
                denorm_flush_to_zero: all.clone(),
                formats: all,
                ..FloatControls::default()
            },
            ..DeviceInfo::new(&format!("llc:{cpu}"), DeviceKind::Llc, "LLVM", &found)
        };
        let mut this = Self {
            llc,
            opt,
            cpu: cpu.into(),
            flags,
            info,
            uniform_registers: OnceCell::new(),
            last: RefCell::default(),
            denormals: None,
        };

        let mut syntaxes = [DenormalSyntax::Quoted, DenormalSyntax::Fpenv];
        // A build between two releases may have either.
        if major(&found) >= Some(23) {
            syntaxes.reverse();
        }
        let tries = syntaxes.into_iter().map(|syntax| (syntax, this.flushes_with(syntax)));
        let mut failure = None;
        let mut compiles = false;
        let mut denormals = None;
        for (syntax, flushes) in tries {
            match flushes {
                Ok(true) => {
                    (compiles, denormals) = (true, Some(syntax));
                    break;
                }
                Ok(false) => compiles = true,
                Err(Fault::Batch(_, why)) => failure = failure.or(Some(why)),
                Err(Fault::Fatal(error)) => return Err(error),
            }
        }
        this.denormals = denormals;
        if !compiles && let Some(why) = failure {
            return Err(cannot_run!("this llc cannot compile for {cpu}: {why}"));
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
        Ok(["32", "16_64"]
            .iter()
            .all(|widths| code.contains(&format!(".amdhsa_float_denorm_mode_{widths} 0"))))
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
        let lacks = [
            "annot select",
            "unable to legalize",
            "unable to translate",
            "not supported on subtarget",
            "no libcall available",
            "unsupported libcall",
            "unsupported library call",
        ];
        // A diagnostic that names its function is how llc declines one. Any other failure is a
        // crash, whatever its status: a build with a sanitizer exits with 1.
        let declines = |line: &str| {
            let is_its_fault =
                ["ran out of registers", "illegal "].iter().any(|sign| line.contains(sign));
            line.starts_with("error: ") && line.contains(" in function ") && !is_its_fault
        };
        let outcome = if lacks.iter().any(|text| complaints.contains(text))
            || (output.status.code().is_some() && complaints.lines().next().is_some_and(declines))
        {
            Outcome::Unsupported
        } else if complaints
            .lines()
            .any(|line| line.contains("<stdin>:") && line.contains("error: "))
            || complaints.contains("input module cannot be verified")
        {
            // It could not read the IR that we wrote.
            Outcome::InternalError
        } else {
            Outcome::Crash
        };
        // Addresses would make the same failure read differently each time.
        let first = complaints
            .lines()
            .find(|line| line.contains(char::is_alphabetic))
            .unwrap_or_default()
            .split_whitespace()
            .filter(|word| !word.starts_with("0x"));
        Err(Fault::new(outcome, format!("{} [{}]", join(first, " "), output.status)))
    }

    fn assemble(&self, ir: &str, executor: Executor) -> Result<Assembled, Fault> {
        let mut ir = match &self.opt {
            Some(opt) => self.tool(opt, &["-O2".into(), "-S".into()], ir)?,
            None => ir.into(),
        };
        if executor == Executor::Emulator {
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
            Some((
                number.parse().ok()?,
                format!("{}{descriptor}\n{frame}", code.replace(&label, ".LBB0_")),
            ))
        };
        Ok((ir, assembly.split("\nprobe").filter_map(function).collect()))
    }

    /// The same for a batch. That llc refuses a user's function is no fault of its own, or of ours.
    fn assemble_batch(
        &self,
        batch: &Batch,
        ir: &str,
        executor: Executor,
    ) -> Result<Assembled, Fault> {
        // A chip may lack an intrinsic, and there is no f64 library. All else llc must be able to select.
        let may_be_lacking = |step: &Step| match step.operation {
            Operation::Transcendental(_) => true,
            Operation::Convert(rounding) => rounding != Rounding::NearestEven,
            other => other.is_amds(),
        };
        let is_plain =
            batch.is_llvm() && !batch.functions().flat_map(|own| own.steps()).any(may_be_lacking);
        self.assemble(ir, executor).map_err(|fault| match fault {
            Fault::Batch(_, why)
                if is_plain && why.contains("annot select") && !why.contains("intrinsic") =>
            {
                Fault::Batch(Outcome::Crash, why)
            }
            Fault::Batch(outcome, why) if batch.is_llvm() && outcome != Outcome::Crash => {
                Fault::new(Outcome::Unsupported, format!("llc refuses it: {}", refusal(&why)))
            }
            other => other,
        })
    }

    fn isa(&self) -> Isa {
        Isa { generation: self.generation(), wave: self.generation().usual_wave() }
    }

    /// Where this llc puts `inreg` arguments.
    fn uniform_registers(&self) -> Result<Vec<Register>, Fault> {
        const WORDS: usize = 28;
        if let Some(known) = self.uniform_registers.get() {
            return Ok(known.clone());
        }
        let ir = format!(
            "target triple = \"amdgcn-amd-amdhsa\"\n\
             define [{WORDS} x i32] @probe0([{WORDS} x i32] inreg %x) nounwind {{ ret [{WORDS} x i32] %x }}"
        );
        let code = self.assemble(&ir, Executor::Emulator)?.1.remove(&0).unwrap_or_default();
        let found = Program::decode(&code, self.isa(), Reach::Everything).argument_registers(WORDS);
        let found = found.ok_or_else(|| {
            Fault::new(Outcome::Unsupported, "this llc passes scalar arguments in an unknown way")
        })?;
        Ok(self.uniform_registers.get_or_init(|| found).clone())
    }
}

/// llc's complaint without the places and names that would tell one cause from itself.
fn refusal(complaint: &str) -> String {
    // `tool` has added how it ended.
    let cause = complaint.rsplit_once(" [").map_or(complaint, |(cause, _)| cause);
    let cause = cause
        .rsplit_once("rror: ")
        .or(cause.split_once("ERROR: "))
        .map_or(cause, |(_, cause)| cause);
    let cause = cause
        .split_once("in function ")
        .and_then(|(_, rest)| rest.split_once("): "))
        .map_or(cause, |(_, cause)| cause);
    cause.split(" = ").next().unwrap_or(cause).chars().take(100).collect()
}

const UNWRITABLE: &str = "LLVM needs a constant here, or has no form for an integer operation";

impl Compiler for Llc {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// Reading constants needs no more than the nearest generation.
    fn generation(&self) -> Generation {
        let nearest =
            if self.cpu.len() > "gfx600".len() { Generation::Gfx12 } else { Generation::Gfx7 };
        Generation::of(&self.cpu).unwrap_or(nearest)
    }

    fn compile(&self, batch: &Batch, executor: Executor) -> Result<Compiled, Fault> {
        let functions = self.functions(batch)?;
        let assembled = self.assemble_batch(batch, &functions.ir, executor)?;
        let code = assembled.1.clone();
        self.last.replace(Some((functions.ir.clone(), assembled)));
        if batch.is_llvm() {
            let is_scalar = batch.variant == Variant::Uniform
                || batch
                    .functions()
                    .flat_map(|function| &function.arguments)
                    .any(|own| own.is_uniform);
            let uniform = if is_scalar { self.uniform_registers()? } else { vec![] };
            let is_older = major(&self.info.driver_version) <= Some(20);
            let abi = Abi {
                uniform,
                caller: if is_older { Caller::OlderFunction } else { Caller::Function },
            };
            let calls = Calls::new(batch, (&functions.numbers, &code), self.isa(), executor, &abi);
            return Ok(Compiled { mode: ModeRegister::LLVM, code: Code::Calls(calls) });
        }
        let is_whole = |number| code.get(number).is_some_and(|text| Listing::has_end(text));
        if !functions.numbers.iter().flatten().flatten().all(is_whole) {
            return Err(Fault::new(
                Outcome::Crash,
                "llc succeeded, but its output lacks a function's code",
            ));
        }
        let isa = self.isa();
        let decode = |number| Some(Program::decode(code.get(&number)?, isa, executor.reach()));
        let programs: Vec<_> = (0..).map_while(decode).collect();
        let own = |number: &Option<usize>| number.ok_or(UNWRITABLE);
        let numbers = functions.numbers.iter().map(|part| part.iter().map(own).collect()).collect();
        let is_scalar = batch.variant == Variant::Uniform && executor == Executor::Emulator;
        let uniform = is_scalar.then(|| self.uniform_registers()).transpose()?;
        let keeps = batch.mode != Mode::Flush;
        let mode = ModeRegister::LLVM
            .keeping_subnormals(Format::F32, keeps, keeps)
            .keeping_subnormals(Format::F64, keeps, keeps);
        Ok(Compiled { mode, code: Code::Functions { isa, programs, numbers, uniform } })
    }

    fn input(&self, batch: &Batch, _: Executor) -> Result<CompilerInput, Fault> {
        self.functions(batch).map(|functions| CompilerInput::LlvmIr(functions.ir))
    }

    fn listings(&self, batch: &Batch, executor: Executor) -> Result<Vec<Listing>, Fault> {
        let functions = self.functions(batch)?;
        let (ir, code) = match self.last.take() {
            Some((given, assembled)) if given == functions.ir => assembled,
            _ => self.assemble_batch(batch, &functions.ir, executor)?,
        };
        let listing = |numbers: &Vec<Option<usize>>| {
            let text = numbers.first().and_then(|number| code.get(number.as_ref()?));
            let listing = Listing::of_function(
                text.ok_or_else(|| Fault::new(Outcome::Unsupported, UNWRITABLE))?,
            );
            Ok(Listing { ir: (batch.parts.len() == 1).then(|| ir.clone()), ..listing })
        };
        functions.numbers.iter().map(listing).collect()
    }
}
