//! This device is LLVM's AMDGPU back end, through an installed `llc`.

use super::bisect::{PassLimit, bisect, crashing_pass};
use super::block::BlockCode;
use super::call::FRAME_SIZE;
use super::complaints::{failure, named_function, refusal};
use super::convention::{Abi, Descriptor, NarrowPassing};
use super::functions::{CompiledFunctions, UNWRITABLE};
use super::symbols::{constants, with_constants};
use crate::amd::{
    Caller, Chip, Executable, Generation, Isa, Listing, Machine, ModeRegister, Reach, Register,
};
use crate::device::{
    CompilerInput, Device, DeviceInfo, DeviceKind, Explanation, Fault, FloatControls, KillCount,
    tells_of_no_memory,
};
use crate::error::{Result, bad_input, cannot_run};
use crate::float::{Format, Scalar};
use crate::ir::Op;
use crate::lang::llvm::tools::{beside, find_llc, major, needed_flag, version};
use crate::lang::llvm::{DenormalSyntax, Frontend, LibraryFunction, with_library_bodies};
use crate::shader::{Batch, BatchResults, Functions};
use crate::vocabulary::{CaseResult, Mode, Outcome, Variant};
use crate::words::{join, words};
use serde::{Deserialize, Serialize};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use strum::VariantArray;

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
    /// What `opt` runs in place of `-O2`.
    pub passes: Option<String>,
    /// Further ones for llc.
    pub flags: Vec<String>,
    /// The files that define the library functions which are left after `opt`.
    pub links: Vec<PathBuf>,
}

/// The linked files as one module, whose functions are all inlined.
struct Library {
    bitcode: tempfile::NamedTempFile,
    defined: HashSet<String>,
}

/// The IR that llc was given, and the assembly of each function by its number.
type Assembled = (String, HashMap<usize, String>);

pub struct Llc {
    llc: PathBuf,
    /// With the flag that says what it runs.
    opt: Option<(PathBuf, String)>,
    cpu: String,
    flags: Vec<String>,
    info: DeviceInfo,
    isa: Isa,
    /// By the attributes of the function that was asked.
    uniform_registers: HashMap<String, Vec<Register>>,
    /// The last IR that was assembled, with its outcome. A hunt asks for the code of what it has
    /// just run.
    last: Option<(String, Assembled)>,
    /// `None` if it obeys neither.
    denormals: Option<DenormalSyntax>,
    links: Vec<PathBuf>,
    /// Made when it is first needed.
    library: OnceCell<Library>,
    narrow: NarrowPassing,
    limit: Option<PassLimit>,
    /// What the tools have printed under that limit.
    printed: RefCell<String>,
    /// The number of the function that a tool last failed on, if it said.
    culprit: Cell<Option<usize>>,
}

/// Whether some IR declares one of OpenCL's functions.
fn calls_library(ir: &str) -> bool {
    let mut symbols = ir
        .lines()
        .filter_map(|line| line.strip_prefix("declare ")?.split_once('@')?.1.split('(').next());
    symbols.any(|symbol| LibraryFunction::of_symbol(symbol).is_some())
}

/// For each function by its number, the attributes by which `opt` says that it does without some
/// implicit argument. Its own arguments then take those registers.
fn unneeded_inputs(ir: &str) -> HashMap<usize, String> {
    let groups: HashMap<_, _> =
        ir.lines().filter_map(|line| line.strip_prefix("attributes ")?.split_once(" = ")).collect();
    let of_function = |line: &str| {
        let (number, rest) =
            line.strip_prefix("define ")?.split_once("@probe")?.1.split_once('(')?;
        let words = rest.split(' ').flat_map(|word| groups.get(word).unwrap_or(&word).split(' '));
        Some((
            number.parse().ok()?,
            join(words.filter(|word| word.starts_with("\"amdgpu-no-")), " "),
        ))
    };
    ir.lines().filter_map(of_function).collect()
}

fn opt_beside(llc: &Path) -> Result<PathBuf> {
    let opt = beside(llc, "opt");
    if opt == llc || version(&opt).is_none() {
        let opt = opt.display();
        return Err(cannot_run!("--opt needs LLVM's opt beside llc, but {opt} is not one"));
    }
    Ok(opt)
}

impl Llc {
    pub fn open(cpu: &str, options: &LlcOptions, emulate: bool) -> Result<Self> {
        let (llc, found) = find_llc(options.path.as_deref())?;
        let pipeline = options.passes.as_ref().map(|passes| format!("-passes={passes}"));
        let pipeline = pipeline.or(options.opt.then(|| "-O2".into()));
        let before = pipeline.as_ref().map_or(String::new(), |flag| format!("opt {flag}, "));
        let opt = pipeline.map(|flag| opt_beside(&llc).map(|opt| (opt, flag))).transpose()?;
        let mut flags = vec![format!("-O{}", options.level.unwrap_or(2))];
        flags.extend((options.isel == Some(Isel::Global)).then(|| "-global-isel".into()));
        flags.extend(options.flags.iter().cloned());
        let mut info = DeviceInfo {
            compiler: Some(format!("{before}llc {}", flags.join(" "))),
            vendor_id: 0x1002,
            chip: Some(Chip::find(cpu).map_or(cpu, |chip| chip.llvm).into()),
            float_controls: FloatControls {
                rounding_mode_rtz: vec![],
                ..FloatControls::at(Format::VARIANTS)
            },
            ..DeviceInfo::new(&format!("llc:{cpu}"), DeviceKind::Llc, "LLVM", &found)
        };
        info.types.push(Scalar::Bf16);
        // Reading constants needs no more than the nearest generation.
        let nearest = if cpu.len() > "gfx600".len() { Generation::Gfx12 } else { Generation::Gfx7 };
        let generation = Generation::of(cpu).unwrap_or(nearest);
        let mut this = Self {
            llc,
            opt,
            cpu: cpu.into(),
            flags,
            info: info.offline(generation, emulate),
            isa: Isa::of(cpu, generation),
            links: options.links.clone(),
            library: OnceCell::new(),
            narrow: NarrowPassing::default(),
            uniform_registers: HashMap::new(),
            last: None,
            limit: None,
            printed: RefCell::default(),
            culprit: Cell::default(),
            denormals: None,
        };

        // A mistake in the pipeline would otherwise look like a crash on every function.
        if let (Some((opt, pipeline)), Some(_)) = (&this.opt, &options.passes) {
            let empty = "target triple = \"amdgcn-amd-amdhsa\"";
            let explain = |_, why: &str| bad_input!("opt does not take these --passes: {why}");
            this.tool(opt, &[pipeline.clone(), "-S".into()], empty)
                .map_err(|fault| fault.into_error_with(explain))?;
        }

        if !options.flags.is_empty() {
            let kernel = "target triple = \"amdgcn-amd-amdhsa\"\ndefine amdgpu_kernel void @k() { ret void }";
            let explain = |_, why: &str| bad_input!("llc does not take this --llc-flag: {why}");
            let code = this
                .tool(&this.llc, &this.flags, kernel)
                .map_err(|fault| fault.into_error_with(explain))?;
            let descriptor = Descriptor::read(&code).ok_or_else(|| {
                bad_input!("with this --llc-flag, llc prints no code that can be run")
            })?;
            this.isa.wave = descriptor.wave.unwrap_or(this.isa.wave);
        }
        if generation == Generation::Gfx7 {
            this.narrow = this.narrow_passing().unwrap_or_default();
        }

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

    /// Asks llc, since it has changed. A function that returns its argument's bits shows where they were.
    fn narrow_passing(&self) -> Result<NarrowPassing, Fault> {
        let bits_of = |number, ty| {
            format!(
                "define i32 @probe{number}({ty} %x) {{\n%b = bitcast {ty} %x to i16\n%w = zext i16 %b to i32\nret i32 %w\n}}\n"
            )
        };
        let ir = format!(
            "target triple = \"amdgcn-amd-amdhsa\"\n{}{}define i32 @probe2(<2 x i16> %x, i32 %y) {{ ret i32 %y }}",
            bits_of(0, "half"),
            bits_of(1, "bfloat")
        );
        let (_, code) = self.assemble(&ir, Reach::Everything)?;
        let has = |number, words: &[&str]| {
            code.get(&number).is_some_and(|code| words.iter().any(|word| code.contains(word)))
        };
        Ok(NarrowPassing {
            widens: [has(0, &["v_cvt_f16_f32"]), has(1, &["v_lshr", "v_bfe"])],
            splits_vectors: has(2, &["v0, v2"]),
        })
    }

    fn library(&self) -> Result<&Library, Fault> {
        if let Some(library) = self.library.get() {
            return Ok(library);
        }
        let (llc, chip) = (Some(self.llc.clone()), Some(self.cpu.clone()));
        let ir = Frontend { llc, chip, links: self.links.clone(), ..Frontend::default() }
            .library()
            .map_err(Fault::Fatal)?;
        let names = ir
            .lines()
            .filter_map(|line| line.strip_prefix("define ")?.split_once('@')?.1.split('(').next());
        let bitcode = tempfile::NamedTempFile::new()
            .map_err(|error| Fault::Fatal(cannot_run!("cannot make a temporary file: {error}")))?;
        // What its control constants rule out may not compile for this chip.
        let flags = [
            "-passes=forceattrs,function(instsimplify,simplifycfg)".into(),
            "-force-attribute=alwaysinline".into(),
            "-force-remove-attribute=noinline".into(),
            format!("-o={}", bitcode.path().display()),
        ];
        self.tool(
            &opt_beside(&self.llc).map_err(Fault::Fatal)?,
            &flags,
            &ir.replace("define weak", "define linkonce"),
        )?;
        Ok(self
            .library
            .get_or_init(|| Library { bitcode, defined: names.map(Into::into).collect() }))
    }

    /// Gives library functions their bodies. That comes after `opt`, which must see the calls to rewrite them.
    fn linked(&self, ir: &str) -> Result<String, Fault> {
        if self.links.is_empty() {
            return Ok(with_library_bodies(ir, &HashSet::new()));
        }
        let Library { bitcode, defined } = self.library()?;
        let flags =
            ["-S", "--only-needed", "--internalize", "-", &bitcode.path().to_string_lossy()]
                .map(String::from);
        self.run_tool(
            &mut Command::new(beside(&self.llc, "llvm-link")),
            &flags,
            &with_library_bodies(ir, defined),
        )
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
        self.run_tool(Command::new(tool).arg(format!("-mcpu={}", self.cpu)), flags, input)
    }

    fn run_tool(&self, tool: &mut Command, flags: &[String], input: &str) -> Result<String, Fault> {
        let kills = KillCount::now();
        let output = (|| {
            let mut file = tempfile::tempfile()?;
            file.write_all(input.as_bytes())?;
            file.rewind()?;
            // Naming the frames of a crash takes far longer than compiling.
            tool.args(flags).env("LLVM_DISABLE_SYMBOLIZATION", "1").stdin(file).output()
        })();
        let output = output.map_err(|error| {
            Fault::Fatal(cannot_run!("cannot run {}: {error}", tool.get_program().display()))
        })?;
        let complaints = String::from_utf8_lossy(&output.stderr);
        if self.limit.is_some() {
            *self.printed.borrow_mut() += &complaints;
        }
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
        self.culprit.set(named_function(&complaints));
        Err(failure(&complaints, output.status))
    }

    fn assemble(&self, ir: &str, reach: Reach) -> Result<Assembled, Fault> {
        let flag = needed_flag(ir);
        let mut ir = match &self.opt {
            Some((opt, pipeline)) => {
                // With this, a rewrite may call any library function, and not only those that are defined.
                let prelink = calls_library(ir).then(|| "-amdgpu-prelink".into());
                self.tool(
                    opt,
                    &[pipeline.clone(), "-S".into()]
                        .into_iter()
                        .chain(prelink)
                        .chain(self.limit_for("opt"))
                        .collect::<Vec<_>>(),
                    ir,
                )?
            }
            None => ir.into(),
        };
        if reach == Reach::Everything && calls_library(&ir) {
            ir = self.linked(&ir)?;
        }
        self.lower(ir, flag)
    }

    /// The part of a batch on which a tool has just failed, if it named a function.
    fn failing_part(&self, batch: &Batch) -> Option<usize> {
        let number = Some(self.culprit.take()?);
        self.functions(batch).ok()?.numbers.iter().position(|numbers| numbers.contains(&number))
    }

    /// For a batch that has just failed: its results, if each failure is that of a function which the
    /// tool names and which fails alone too. Halving the batch would start llc far more often.
    fn around_culprits(&mut self, batch: &Batch) -> Result<Option<BatchResults>, Fault> {
        let mut failed = HashMap::new();
        let of = |places: &[usize]| Batch {
            parts: places.iter().map(|&at| batch.parts[at].clone()).collect(),
            ..*batch
        };
        let mut rest: Vec<_> = (0..batch.parts.len()).collect();
        // The tools go through a module in order, so what comes before a culprit need not be tried again.
        let mut start = 0;
        let results = loop {
            let Some(at) = self.failing_part(&of(&rest[start..])) else { return Ok(None) };
            start += at;
            let culprit = rest.remove(start);
            match self.compile(&of(&[culprit])).map(drop) {
                Err(Fault::Batch(outcome, why)) => {
                    failed.insert(culprit, CaseResult::Missing(outcome, why))
                }
                other => return other.map(|()| None),
            };
            if start > 0 && start < rest.len() && self.compile(&of(&rest[start..])).is_err() {
                continue;
            }
            start = 0;
            match self.compile(&of(&rest)) {
                Err(Fault::Batch(..)) => {}
                compiled => break compiled?.execute(),
            }
        };
        let mut results = results.into_iter();
        let of_part = |(at, part): (usize, &crate::shader::Part)| match failed.get(&at) {
            Some(failure) => vec![failure.clone(); part.cases.len()],
            None => results.next().unwrap_or_default(),
        };
        Ok(Some(batch.parts.iter().enumerate().map(of_part).collect()))
    }

    fn limit_for(&self, tool: &str) -> Option<String> {
        self.limit?.flag_for(tool)
    }

    /// The result of a batch's one case under a limit, and what the tools printed.
    fn run_limited(
        &mut self,
        batch: &Batch,
        limit: PassLimit,
    ) -> Result<(CaseResult, String), Fault> {
        self.limit = Some(limit);
        let results = self.run(batch);
        (self.limit, self.last) = (None, None);
        match results {
            Err(Fault::Batch(outcome, why)) => {
                Ok((CaseResult::Missing(outcome, why), self.printed.take()))
            }
            other => Ok((other?.concat().remove(0), self.printed.take())),
        }
    }

    /// Runs llc alone, with one more flag.
    fn lower(&self, ir: String, flag: Option<&str>) -> Result<Assembled, Fault> {
        let flags: Vec<_> = self
            .flags
            .iter()
            .cloned()
            .chain(flag.map(Into::into))
            .chain(self.limit_for("llc"))
            .collect();
        let assembly = self.tool(&self.llc, &flags, &ir)?;
        // A `dso_local` function has a second label, which starts no new function.
        let assembly = join(assembly.lines().filter(|line| !line.contains("$local")), "\n");
        let constants = constants(&assembly);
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
            Some((
                number.parse().ok()?,
                with_constants(format!("{code}{descriptor}\n{frame}"), &constants),
            ))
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

    /// Where this llc puts the `inreg` arguments of a function with these attributes.
    fn uniform_registers(&mut self, attributes: &str) -> Result<Vec<Register>, Fault> {
        const WORDS: usize = 28;
        if let Some(known) = self.uniform_registers.get(attributes) {
            return Ok(known.clone());
        }
        let ir = format!(
            "target triple = \"amdgcn-amd-amdhsa\"\n\
             define [{WORDS} x i32] @probe0([{WORDS} x i32] inreg %x) {attributes} {{ ret [{WORDS} x i32] %x }}"
        );
        let code = self.lower(ir, None)?.1.remove(&0).unwrap_or_default();
        let program = Executable::decode(&code, self.isa, ModeRegister::LLVM, Reach::Everything);
        let unknown = || Fault::unsupported("this llc passes scalar arguments in an unknown way");
        let registers = program.argument_registers(WORDS).ok_or_else(unknown)?;
        Ok(self.uniform_registers.entry(attributes.into()).or_insert(registers).clone())
    }

    fn compile<'a>(&mut self, batch: &'a Batch) -> Result<CompiledFunctions<'a>, Fault> {
        let Functions { ir, numbers } = self.functions(batch)?;
        let assembled = self.assemble_batch(batch, &ir)?;
        let (code, unneeded) = (assembled.1.clone(), unneeded_inputs(&assembled.0));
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
        let mut uniform = HashMap::new();
        for &number in code.keys().filter(|_| has_uniform) {
            let attributes = unneeded.get(&number).map_or("", String::as_str);
            uniform.insert(number, self.uniform_registers(attributes)?);
        }
        let is_older = major(&self.info.driver_version) <= Some(20);
        let caller = if is_older { Caller::OlderFunction } else { Caller::Function };
        let abi = Abi { isa: self.isa, caller, narrow: self.narrow, uniform: None };
        Ok(CompiledFunctions { batch, numbers, code, uniform, abi, reach: self.info.reach() })
    }
}

impl Device for Llc {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        self.culprit.set(None);
        match self.compile(batch) {
            Err(fault @ Fault::Batch(..)) if batch.parts.len() > 1 => {
                self.around_culprits(batch)?.ok_or(fault)
            }
            compiled => Ok(compiled?.execute()),
        }
    }

    fn block_code(&mut self, batch: &Batch) -> Result<BlockCode, Fault> {
        let compiled = self.compile(batch)?;
        if batch.compiles_functions_apart() {
            return Err(Fault::unsupported("LLVM IR is not run a block at a time"));
        }
        let number = compiled.numbers[0][0].ok_or_else(|| Fault::unsupported(UNWRITABLE))?;
        Ok(BlockCode::new(compiled.decode_generated(&compiled.code[&number]), None, batch))
    }

    fn explain(&mut self, batch: &Batch) -> Result<Explanation, Fault> {
        let compiled = match self.compile(batch) {
            Err(Fault::Batch(..)) => {
                let (_, printed) = self.run_limited(batch, PassLimit { tool: "", passes: 0 })?;
                return Ok(Explanation {
                    crashed_in: crashing_pass(&printed),
                    ..Explanation::default()
                });
            }
            compiled => compiled?,
        };
        let walk = self
            .info
            .emulated
            .then(|| Machine::walk(self.isa, |machine| compiled.execute_on(machine)));
        let optimised = self.last.take().filter(|_| self.opt.is_some()).map(|(_, (ir, _))| ir);
        let mut bisection = None;
        for tool in optimised.iter().map(|_| "opt").chain(["llc"]) {
            bisection = bisect(tool, |limit| self.run_limited(batch, limit))?;
            if bisection.as_ref().is_some_and(|found| found.pass.is_some()) {
                break;
            }
        }
        let function = |ir: String| {
            let start = ir.find("\ndefine ")? + 1;
            Some(("The IR after opt".into(), ir[start..][..ir[start..].find("\n}")? + 2].into()))
        };
        Ok(Explanation {
            walk,
            bisection,
            crashed_in: None,
            stages: optimised.and_then(function).into_iter().collect(),
        })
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
