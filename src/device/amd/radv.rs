//! This device is one of RADV's two compilers, with no card.

use super::block::BlockCode;
use super::outputs::{Outputs, stopped};
use super::radv_mode::{ModeFinder, declared_mode};
use crate::amd::{Chip, Executable, Generation, Isa, Listing, Machine, ModeRegister, Reach};
use crate::device::output::read_results;
use crate::device::vulkan::{DeviceSetup, Inspector, inspect, listing, nir_stages, select, spirv};
use crate::device::{
    Backend, CompilerInput, Device, DeviceInfo, DeviceKind, EnvVars, Explanation, Fault, uniformly,
};
use crate::error::{Error, Result, cannot_run};
use crate::float::{Format, Scalar};
use crate::shader::{Batch, BatchResults, Shader, Stores};
use std::cell::OnceCell;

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
pub fn environments(chip: &str) -> Vec<EnvVars> {
    let names: Vec<_> =
        Chip::find(chip).into_iter().flat_map(|chip| [chip.mesa, chip.llvm]).collect();
    let search = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let usual = [&*multiarch, "/usr/lib64", "/usr/lib", "/usr/local/lib"].map(Into::into);
    let folders = std::env::split_paths(&search).chain(usual).filter(|path| path.is_absolute());
    let shim = folders.map(|folder| folder.join(SHIM)).find(|path| path.exists());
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
    pub fn open(
        chip: &str,
        backend: Backend,
        setup: DeviceSetup,
        emulate: bool,
        optimises: bool,
    ) -> Result<Self> {
        let processor = |chip: Option<&Chip>| chip.map(|chip| chip.llvm);
        let is_wanted = |name: &str, driver: &str| {
            driver == "radv" && processor(Chip::in_device_name(name)) == processor(Chip::find(chip))
        };
        let inspector =
            Inspector::open(is_wanted, setup).map_err(|why| unavailable(chip, &why.to_string()))?;
        let [name, driver, version] = &inspector.names;
        let controls = &inspector.controls;
        let compiler = select::compiler(driver, name, version);
        if (compiler.as_deref() == Some("ACO")) != (backend == Backend::Aco) {
            return Err(unavailable(chip, "it was built without that back end"));
        }
        let generation = Generation::emulated(Chip::find(chip).map_or(chip, |chip| chip.llvm))?;
        let optional = controls.formats.iter().filter(|&&format| format != Format::F32);
        let note =
            "Mesa's NIR folds constants before ACO or LLVM sees them, so the two mostly agree.";
        let info = DeviceInfo {
            compiler,
            note: Some(note.into()),
            vendor_id: 0x1002,
            chip: Some(chip.into()),
            types: optional.map(|&format| format.into()).chain([Scalar::U64]).collect(),
            float_controls: controls.clone(),
            ..DeviceInfo::new(&format!("radv-{backend}:{chip}"), DeviceKind::Radv, driver, version)
        };
        let info = info.offline(generation, emulate).with_optimiser(optimises)?;
        Ok(Self { inspector, info, generation, finder: OnceCell::new() })
    }

    /// The constant reader needs stores at fixed offsets.
    fn shader(&self, batch: &Batch) -> Result<(Shader, Vec<u32>), Fault> {
        let stores = if self.info.emulated { Stores::ByInvocation } else { Stores::AtFixedOffsets };
        let shader = Shader::new(batch, stores);
        spirv(&shader, batch, &self.info).map(|words| (shader, words))
    }

    fn compile(&self, batch: &Batch, words: &[u32], reach: Reach) -> Result<Executable, Fault> {
        let shown = inspect(&self.inspector, words)?;
        // Without a disassembler for the chip, ACO shows its own IR or an apology.
        let is_ir = ["p_startpgm", "ACO shader stage"].iter().any(|sign| shown.code.contains(sign));
        if is_ir || !Listing::has_end(&shown.code) {
            return Err(Fault::unsupported(NO_ASSEMBLY));
        }
        let isa = Isa { wave: if shown.wave == 32 { 32 } else { 64 }, ..Isa::new(self.generation) };
        let mode = match reach {
            Reach::Everything => self.starting_mode(batch, words)?,
            Reach::Constants => ModeRegister::RADV,
        };
        Ok(Executable::decode(&shown.code, isa, mode, reach))
    }

    /// After Mesa 25.0, ACO starts a shader in whatever mode its first instructions need, and shows
    /// that in none of its texts.
    fn starting_mode(&self, batch: &Batch, words: &[u32]) -> Result<ModeRegister, Fault> {
        if self.info.mesa_version().is_some_and(|version| version <= (25, 0)) {
            return declared_mode(&self.info, batch);
        }
        let finder = self.finder.get_or_init(|| ModeFinder::new(&self.inspector, &self.info));
        let mode = finder.as_ref().and_then(|finder| finder.find(&self.inspector, words));
        mode.ok_or_else(|| Fault::unsupported("the emulator cannot find this Mesa's float mode"))
    }
}

fn execute(program: &Executable, shader: &Shader, batch: &Batch) -> BatchResults {
    execute_on(&mut Machine::new(program.isa), program, shader, batch)
}

fn execute_on(
    machine: &mut Machine,
    program: &Executable,
    shader: &Shader,
    batch: &Batch,
) -> BatchResults {
    let input = (shader.workgroups as usize, &shader.input[..]);
    let size = (shader.element, shader.elements);
    match Outputs::of_shader(machine, program, input, size) {
        Ok(outputs) => read_results(batch, shader, |place, ty| outputs.case_result(place, ty)),
        Err(stop) => uniformly(batch, &stopped(program, stop)),
    }
}

impl Device for Radv {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let (shader, words) = self.shader(batch)?;
        Ok(execute(&self.compile(batch, &words, self.info.reach())?, &shader, batch))
    }

    fn run_spirv(&mut self, batch: &Batch, words: &[u32]) -> Result<BatchResults, Fault> {
        let shader = Shader::new(batch, Stores::ByInvocation);
        Ok(execute(&self.compile(batch, words, Reach::Everything)?, &shader, batch))
    }

    fn block_code(&mut self, batch: &Batch) -> Result<BlockCode, Fault> {
        let (shader, words) = self.shader(batch)?;
        Ok(BlockCode::new(self.compile(batch, &words, self.info.reach())?, Some(shader), batch))
    }

    fn explain(&mut self, batch: &Batch) -> Result<Explanation, Fault> {
        let (shader, words) = self.shader(batch)?;
        let program = self.compile(batch, &words, self.info.reach())?;
        let walk =
            || Machine::walk(program.isa, |machine| execute_on(machine, &program, &shader, batch));
        Ok(Explanation {
            walk: self.info.emulated.then(walk),
            stages: nir_stages(&self.inspector, &words),
            ..Explanation::default()
        })
    }

    fn input(&mut self, batch: &Batch) -> Result<CompilerInput, Fault> {
        self.shader(batch).map(|(_, words)| CompilerInput::Spirv(words))
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        batch.singly().map(|single| listing(&self.inspector, &self.shader(&single)?.1)).collect()
    }
}
