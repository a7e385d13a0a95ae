//! RADV's compilers with no card.

use super::backend::{Backend, Environment};
use super::compiled::{Code, Compiled, Compiler};
use super::inspect::{inspect, listing, spirv};
use super::inspector::{Inspector, Setup};
use super::radv_mode::{ModeFinder, declared_mode};
use super::{CompilerInput, DeviceInfo, DeviceKind, Executor, Fault, Listing, select};
use crate::amd::{Chip, Generation, Isa, ModeRegister, Program};
use crate::error::{Error, Result, cannot_run};
use crate::float::{Format, Scalar};
use crate::shader::{Batch, Shader, Stores};
use crate::vocabulary::Outcome;
use std::cell::OnceCell;
use std::path::Path;

const SHIM: &str = "libamdgpu_noop_drm_shim.so";
const SHIM_CHIP: &str = "AMDGPU_GPU_ID";

pub struct Radv {
    inspector: Inspector,
    info: DeviceInfo,
    generation: Generation,
    finder: OnceCell<Option<ModeFinder>>,
}

/// Mesa's null device, up to version 25, by each name that it may know the chip by. Then the
/// drm-shim that replaced it, if that is installed. Then a real card of that chip, which only compiles.
pub fn environments(chip: &str) -> Vec<Environment> {
    let names: Vec<_> =
        Chip::find(chip).into_iter().flat_map(|chip| [chip.mesa, chip.llvm]).collect();
    let search = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let folders = std::env::split_paths(&search)
        .chain([&*multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib"].map(Into::into));
    let shim = folders
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(SHIM))
        .find(|path| Path::exists(path));
    let null =
        names.iter().map(|&name| vec![("RADV_FORCE_FAMILY", Some(name.into())), (SHIM_CHIP, None)]);
    let shimmed = shim.iter().flat_map(|shim| {
        let preload = ("LD_PRELOAD", Some(shim.display().to_string()));
        names.iter().map(move |&name| {
            vec![preload.clone(), (SHIM_CHIP, Some(name.into())), ("RADV_FORCE_FAMILY", None)]
        })
    });
    null.chain(shimmed)
        .chain([vec![("RADV_FORCE_FAMILY", None)]])
        .map(|route| [route, vec![("NODEVICE_SELECT", Some("1".into()))]].concat())
        .collect()
}

pub const NO_ASSEMBLY: &str = "this RADV prints no assembly for this chip";
/// What Mesa 26 prints when it is asked for the null device.
pub const NO_NULL_DEVICE: &str = "has been removed";
/// What the null device and the drm-shim print for a name that they do not know.
pub const UNKNOWN_CHIP: [&str; 2] = ["Unknown family", "Failed to find amdgpu GPU named"];

pub fn unavailable(chip: &str, why: &str) -> Error {
    let needs = if UNKNOWN_CHIP.iter().any(|sign| why.contains(sign)) {
        "This Mesa does not know the chip".into()
    } else if why.contains("LLVM") || why.contains("that back end") {
        "That needs a RADV with that back end, and for radv-llvm an LLVM that knows the chip".into()
    } else {
        format!(
            "That needs Mesa 25 or older with RADV and a chip that it knows (Debian 12: apt install \
             mesa-vulkan-drivers), or a newer Mesa built with -Dtools=drm-shim and {SHIM} on \
             LD_LIBRARY_PATH"
        )
    };
    cannot_run!(
        "RADV cannot compile for {chip} here ({why}). {needs}. `foldcheck devices` lists what works, \
         and llc:CHIP needs no Mesa"
    )
}

impl Radv {
    pub fn open(chip: &str, backend: Backend, setup: Setup) -> Result<Self> {
        let processor = |chip: Option<&Chip>| chip.map(|chip| chip.llvm);
        let is_wanted = |name: &str, driver: &str| {
            driver == "radv" && processor(Chip::in_device_name(name)) == processor(Chip::find(chip))
        };
        let inspector = Inspector::open(is_wanted, setup).map_err(|why| unavailable(chip, &why))?;
        let [name, driver, version] = &inspector.names;
        let controls = &inspector.controls;
        let compiler = select::compiler(driver, name, version);
        if (compiler.as_deref() == Some("ACO")) != (backend == Backend::Aco) {
            return Err(unavailable(chip, "it was built without that back end"));
        }
        let generation = Generation::emulated(Chip::find(chip).map_or(chip, |chip| chip.llvm))?;
        let optional = controls
            .formats
            .iter()
            .filter(|&&format| format != Format::F32)
            .map(|&format| format.into());
        let info = DeviceInfo {
            compiler,
            note: Some(
                "Mesa's NIR folds constants before ACO or LLVM sees them, so the two mostly agree."
                    .into(),
            ),
            vendor_id: 0x1002,
            chip: Some(chip.into()),
            types: optional.chain([Scalar::U64]).collect(),
            float_controls: controls.clone(),
            ..DeviceInfo::new(&format!("radv-{backend}:{chip}"), DeviceKind::Radv, driver, version)
        };
        Ok(Self { inspector, info, generation, finder: OnceCell::new() })
    }

    fn shader(&self, batch: &Batch, executor: Executor) -> Result<(Shader, Vec<u32>), Fault> {
        let stores = if executor == Executor::Emulator {
            Stores::ByInvocation
        } else {
            Stores::AtFixedOffsets
        };
        let shader = Shader::new(batch, stores);
        spirv(&shader, batch, &self.info.float_controls).map(|words| (shader, words))
    }

    fn compile_words(
        &self,
        batch: &Batch,
        shader: Shader,
        words: &[u32],
        executor: Executor,
    ) -> Result<Compiled, Fault> {
        let shown = inspect(&self.inspector, words)?;
        // Without a disassembler for the chip, ACO shows its own IR or an apology.
        let is_ir = ["p_startpgm", "ACO shader stage"].iter().any(|sign| shown.code.contains(sign));
        if is_ir || !Listing::has_end(&shown.code) {
            return Err(Fault::new(Outcome::Unsupported, NO_ASSEMBLY));
        }
        let isa = Isa { generation: self.generation, wave: if shown.wave == 32 { 32 } else { 64 } };
        let mode = match executor {
            Executor::Emulator => self.starting_mode(batch, words)?,
            _ => ModeRegister::RADV,
        };
        let program = Program::decode(&shown.code, isa, executor.reach());
        Ok(Compiled { mode, code: Code::Shader(program, shader.into()) })
    }

    /// After Mesa 25.0, ACO starts a shader in whatever mode its first instructions need, and shows
    /// that in none of its texts.
    fn starting_mode(&self, batch: &Batch, words: &[u32]) -> Result<ModeRegister, Fault> {
        if self.info.mesa_version().is_some_and(|version| version <= (25, 0)) {
            return declared_mode(&self.info, batch);
        }
        let finder = self.finder.get_or_init(|| ModeFinder::new(&self.inspector, &self.info));
        finder.as_ref().and_then(|finder| finder.find(&self.inspector, words)).ok_or_else(|| {
            Fault::new(Outcome::Unsupported, "the emulator cannot find this Mesa's float mode")
        })
    }
}

impl Compiler for Radv {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn generation(&self) -> Generation {
        self.generation
    }

    fn compile(&self, batch: &Batch, executor: Executor) -> Result<Compiled, Fault> {
        let (shader, words) = self.shader(batch, executor)?;
        self.compile_words(batch, shader, &words, executor)
    }

    fn compile_spirv(&self, batch: &Batch, words: &[u32]) -> Result<Compiled, Fault> {
        let shader = Shader::new(batch, Stores::ByInvocation);
        self.compile_words(batch, shader, words, Executor::Emulator)
    }

    fn input(&self, batch: &Batch, executor: Executor) -> Result<CompilerInput, Fault> {
        self.shader(batch, executor).map(|(_, words)| CompilerInput::Spirv(words))
    }

    fn listings(&self, batch: &Batch, executor: Executor) -> Result<Vec<Listing>, Fault> {
        let of_part = |single| listing(&self.inspector, &self.shader(&single, executor)?.1);
        batch.singly().map(of_part).collect()
    }
}
