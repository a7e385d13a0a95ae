//! LLVM's AMDGPU back end, through an installed `llc`.

use super::isa::{Machine, Word};
use super::{Chip, Device, DeviceInfo, DeviceKind, Fault, FloatControls, Listing};
use crate::error::{Result, bad_input, cannot_run};
use crate::float::Format;
use crate::shader::{Answers, Batch, Functions};
use crate::terms::{Answer, Outcome};
use crate::words::words;
use serde::{Deserialize, Serialize};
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

pub struct Llc {
    llc: PathBuf,
    opt: Option<PathBuf>,
    cpu: String,
    flags: Vec<String>,
    info: DeviceInfo,
}

/// The version of an LLVM tool that is new enough.
fn version(tool: &Path) -> Option<String> {
    let output = Command::new(tool).arg("--version").output().ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.split_once("LLVM version ")?.1.split_whitespace().next()?;
    (version.split('.').next()?.parse::<u32>().ok()? >= OLDEST).then(|| version.into())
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
            note: Some("Nothing ran on hardware: results were read from machine code.".into()),
            vendor_id: 0x1002,
            chip: Chip::find(cpu).map(|chip| chip.llvm.into()),
            float_controls: FloatControls {
                signed_zero_inf_nan_preserve: all.clone(),
                denorm_preserve: all.clone(),
                denorm_flush_to_zero: all.clone(),
                formats: all,
                ..FloatControls::default()
            },
            ..DeviceInfo::new(&format!("llc:{cpu}"), DeviceKind::Llc, "LLVM", &found)
        };
        let this = Self { llc, opt, cpu: cpu.into(), flags, info };
        match this.tool(&this.llc, &[], "target triple = \"amdgcn-amd-amdhsa\"") {
            Err(Fault::Batch(_, why)) => {
                Err(cannot_run!("this llc cannot compile for {cpu}: {why}"))
            }
            _ => Ok(this),
        }
    }

    fn tool(&self, tool: &Path, flags: &[String], input: &str) -> Result<String, Fault> {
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
        let lacks = [
            "annot select",
            "unable to legalize",
            "unable to translate",
            "not supported on subtarget",
        ];
        let outcome = if lacks.iter().any(|text| complaints.contains(text)) {
            Outcome::Unsupported
        } else {
            Outcome::Crash
        };
        // Addresses would make the same failure read differently each time.
        let first = complaints
            .lines()
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .filter(|word| !word.starts_with("0x"));
        Err(Fault::new(outcome, format!("{} ({})", crate::words::join(first, " "), output.status)))
    }

    /// The IR that llc was given, and the assembly of each function by its number.
    fn compile(&self, functions: &Functions) -> Result<(String, HashMap<usize, String>), Fault> {
        let ir = match &self.opt {
            Some(opt) => self.tool(opt, &["-O2".into(), "-S".into()], &functions.ir)?,
            None => functions.ir.clone(),
        };
        let assembly = self.tool(&self.llc, &self.flags, &ir)?;
        let function = |text: &str| {
            let (number, rest) = text.split_once(':')?;
            Some((number.parse().ok()?, rest.split(".Lfunc_end").next()?.into()))
        };
        Ok((ir, assembly.split("\nprobe").filter_map(function).collect()))
    }
}

const UNWRITABLE: &str = "LLVM needs a constant here, or has no form for an integer operation";

impl Device for Llc {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<Answers, Fault> {
        let functions = Functions::new(batch);
        let machines: HashMap<_, _> = self
            .compile(&functions)?
            .1
            .iter()
            .map(|(number, text)| (*number, Machine::follow(text)))
            .collect();
        let parts = batch.parts.iter().zip(&functions.numbers).map(|(part, numbers)| {
            let (count, lanes) = (Functions::result_words(&part.probe), part.probe.result().lanes);
            let answer = |number: &Option<usize>| {
                let Some(machine) = number.and_then(|number| machines.get(&number)) else {
                    return Answer::missing(Outcome::Unsupported, UNWRITABLE);
                };
                let words: Vec<_> = (0..count).map(|index| machine.returned(index)).collect();
                let lane = |words: &[Word]| {
                    words.iter().rev().fold(0, |bits, word| bits << 32 | word.bits())
                };
                match words.iter().min() {
                    Some(Word::Known(_)) => Answer::Bits(std::array::from_fn(|at| {
                        words.chunks(count / lanes).nth(at).map_or(0, lane)
                    })),
                    _ => Answer::missing(
                        Outcome::NotExecuted,
                        machine.lost.as_deref().unwrap_or_default(),
                    ),
                }
            };
            numbers.iter().map(answer).collect()
        });
        Ok(parts.collect())
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        let functions = Functions::new(batch);
        let (ir, code) = self.compile(&functions)?;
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
