//! This file holds what a report says about a device, and decides what that device can be asked.

use super::FloatControls;
use super::identity::{Identity, bare, chip_in};
use crate::amd::Chip;
use crate::float::{Format, Scalar};
use crate::ir::Op;
use crate::judge::Standard;
use crate::probe::Probe;
use crate::vocabulary::{FrontEnd, Mode, Variant};
use crate::words::words;
use serde::{Deserialize, Serialize};

words! {
    /// In the order of preference for a run that names no device.
    pub enum DeviceKind {
        Discrete,
        Integrated,
        Virtual,
        /// A browser does not tell of which kind.
        Gpu,
        Software,
        Radv,
        Llc,
 /// `spirv-opt`, whose output the reference evaluates.
 Optimiser,
 None, }
}

/// What turns the compiler's code into results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Executor {
    /// The device that the driver compiled for.
    Device,
    /// Our emulator of AMD's machine code.
    Emulator,
    /// Only the constants in AMD's machine code are read. The rest is left to a prediction.
    ConstantReader,
    /// There is only what naga folds.
    None,
}

/// A device, its driver and its shader compiler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The GPU's name, or a target as `--device` takes it, after `emulated` if it is.
    pub name: String,
    pub(crate) kind: DeviceKind,
    /// The driver's name.
    pub driver: String,
    /// The driver's version, as it states it.
    pub driver_version: String,
    /// The shader compiler, where it can be told.
    pub compiler: Option<String>,
    /// True if the compiler had no device behind it, so that nothing ran on hardware.
    pub compile_only: bool,
    /// True if foldcheck's emulator executed the compiler's machine code.
    #[serde(default)]
    pub emulated: bool,
    /// True if it was reached through a browser. The driver is then that browser.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) webgpu: bool,
    /// What a reader must know before trusting the results.
    pub note: Option<String>,
    pub(crate) vendor_id: u32,
    pub(crate) device_id: u32,
    /// An AMD chip's name, where it is known.
    pub(crate) chip: Option<String>,
    /// The optional types that it has.
    pub(crate) types: Vec<Scalar>,
    /// The widths at which it has subgroup operations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) subgroup_types: Vec<Format>,
    /// True if it has no integers of 8 and 16 bits, which only SPIR-V can ask for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) lacks_narrow_integers: bool,
    /// The version of the `spirv-opt` that each shader went through, if any did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) optimiser: Option<String>,
    /// What the driver advertises.
    pub(crate) float_controls: FloatControls,
}

impl DeviceInfo {
    pub(crate) fn new(name: &str, kind: DeviceKind, driver: &str, driver_version: &str) -> Self {
        Self {
            name: name.into(),
            kind,
            driver: driver.into(),
            driver_version: driver_version.into(),
            compiler: None,
            compile_only: matches!(kind, DeviceKind::Radv | DeviceKind::Llc),
            emulated: false,
            webgpu: false,
            note: None,
            vendor_id: 0,
            device_id: 0,
            chip: None,
            types: vec![Scalar::F16, Scalar::F64, Scalar::U64],
            subgroup_types: vec![],
            lacks_narrow_integers: false,
            optimiser: None,
            float_controls: FloatControls::default(),
        }
    }

    pub(crate) fn executor(&self) -> Executor {
        match self.kind {
            DeviceKind::None => Executor::None,
            _ if self.emulated => Executor::Emulator,
            DeviceKind::Radv | DeviceKind::Llc => Executor::ConstantReader,
            _ => Executor::Device,
        }
    }

    /// Whether unfolded code gives values.
    pub(crate) fn executes(&self) -> bool {
        matches!(self.executor(), Executor::Device | Executor::Emulator)
    }

    /// Whether its compiler's output is AMD's machine code, and is there to be compared.
    pub(crate) fn shows_code(&self) -> bool {
        matches!(self.kind, DeviceKind::Radv | DeviceKind::Llc)
    }

    pub(crate) fn takes_shaders(&self) -> bool {
        !matches!(self.kind, DeviceKind::Llc | DeviceKind::None)
    }

    pub(crate) fn front_end(&self) -> FrontEnd {
        match self.compiler.as_deref() {
            _ if !self.webgpu => FrontEnd::Naga,
            Some("Tint") => FrontEnd::Tint,
            _ => FrontEnd::Browser,
        }
    }

    pub(crate) fn is_gpu(&self) -> bool {
        self.kind < DeviceKind::Software
    }

    pub(crate) fn is_amd_card(&self) -> bool {
        self.is_gpu() && self.vendor_id == 0x1002
    }

    pub(crate) fn is_radv_with_llvm(&self) -> bool {
        self.driver == "radv" && self.compiler.as_deref() != Some("ACO")
    }

    /// Whether a probe is part of its catalogue at all.
    pub(crate) fn offers(&self, probe: &Probe) -> bool {
        let has_subgroups =
            || probe.formats().iter().all(|format| self.subgroup_types.contains(format));
        (self.kind == DeviceKind::Llc || !probe.needs_llvm())
            && (!probe.needs_subgroups() || has_subgroups())
    }

    /// A probe in a language that this device takes, or why it has no such form.
    fn translated(&self, probe: &Probe) -> Result<Probe, String> {
        match self.kind {
            DeviceKind::Llc if probe.traits().is_spirv => {
                Err("llc takes no SPIR-V; use --device radv-llvm:CHIP".into())
            }
            DeviceKind::None => Ok(probe.clone()),
            DeviceKind::Llc => Ok(probe.clone().for_llc()),
            _ if self.webgpu => probe.for_browser(),
            _ => probe.for_vulkan(&|format| self.float_controls.offered_apart(format)),
        }
    }

    /// The same, or the probe as it is, of which [`Self::obstacle`] then tells.
    pub(crate) fn taking(&self, probe: Probe) -> Probe {
        self.translated(&probe).unwrap_or(probe)
    }

    /// What a function in SPIR-V may need beyond any other.
    fn spirv_obstacle(&self, probe: &Probe, mode: Mode) -> Option<String> {
        let mut values = probe.body.instructions.iter();
        if self.lacks_narrow_integers
            && values.any(|value| [Scalar::I8, Scalar::I16].contains(&value.to()))
        {
            return Some("the device has no integers of 8 or 16 bits".into());
        } else if self.kind != DeviceKind::Optimiser && probe.ops().any(|op| op == Op::FusedFma) {
            return Some(
                "foldcheck opens no device with VK_KHR_shader_fma; use --device none --opt".into(),
            );
        }
        self.float_controls
            .lacking(probe.source.user_text().filter(|_| mode == Mode::Default)?.float_controls())
    }

    /// The variant that stands for folding.
    pub(crate) fn folded_variant(&self) -> Variant {
        if self.has_variant(Variant::Constant) { Variant::Constant } else { Variant::Literal }
    }

    pub(crate) fn standard(&self) -> Standard {
        match self.kind {
            DeviceKind::Llc => Standard::Llvm,
            _ if self.webgpu => Standard::Wgsl,
            _ if self.float_controls.float_controls2 => Standard::VulkanControls2,
            _ => Standard::Vulkan,
        }
    }

    pub(crate) fn amd_chip(&self) -> Option<&'static Chip> {
        Chip::find(self.chip.as_deref()?)
    }

    pub(crate) fn has_variant(&self, variant: Variant) -> bool {
        match self.kind {
            DeviceKind::None => variant.by_front_end(),
            DeviceKind::Llc => !variant.by_front_end(),
            _ => !self.webgpu || variant != Variant::Undef,
        }
    }

    pub(crate) fn has_mode(&self, mode: Mode) -> bool {
        mode == Mode::Default || !self.float_controls.widths(mode).is_empty()
    }

    /// Why the device cannot run a probe in this way, if it cannot.
    pub(crate) fn obstacle(&self, probe: &Probe, variant: Variant, mode: Mode) -> Option<String> {
        let (traits, has_driver) = (probe.traits(), self.kind != DeviceKind::None);
        if (traits.is_spirv || (self.takes_shaders() && traits.states_arithmetic))
            && let Err(why) = self.translated(probe)
        {
            return Some(why);
        } else if let Some(why) = probe.lacks_variant(variant) {
            return Some(why.into());
        } else if let Some(why) =
            (traits.is_spirv && has_driver).then(|| self.spirv_obstacle(probe, mode)).flatten()
        {
            return Some(why);
        }
        let mut needed = probe.scalars();
        // naga takes an abstract number for an f64, and a browser has them without that type.
        needed.retain(|&scalar| !(self.webgpu && probe.is_abstract() && scalar == Scalar::F64));
        // An f64's bits travel as a u64.
        needed.extend(
            (needed.contains(&Scalar::F64) || needed.contains(&Scalar::I64)).then_some(Scalar::U64),
        );
        let is_lacking = |scalar: &Scalar| needed.contains(scalar) && !self.types.contains(scalar);
        if let Some(lacking) =
            [Scalar::F16, Scalar::F64, Scalar::U64, Scalar::Bf16].into_iter().find(is_lacking)
        {
            return Some(format!("the device has no {lacking}; choose another --type or --device"));
        }
        if let Some(why) =
            probe.workgroup().and_then(|group| self.obstacle_to_workgroup(group, probe, mode))
        {
            return Some(why.into());
        }
        let is_llc = self.kind == DeviceKind::Llc;
        let why = match self.kind {
            DeviceKind::None if !variant.by_front_end() => "this variant needs a device",
            DeviceKind::Llc if variant.by_front_end() => "naga takes no part in an llc target",
            DeviceKind::Llc if probe.keeps_a_loop() => {
                "llc gets WGSL only with its loops unrolled; use --device radv-llvm:CHIP"
            }
            _ if probe.params.len() > 1024
                && self.kind != DeviceKind::None
                && !probe.traits().is_spirv =>
            {
                "over 1,024 numbers reach a device only through the buffers of an entry point"
            }
            _ if self.webgpu && probe.traits().is_spirv && variant != Variant::Runtime => {
                "a browser gets an entry point only with its operands loaded"
            }
            _ if !self.has_variant(variant) => "WGSL has no undefined value",
            _ if probe.needs_llvm() && !is_llc => "WGSL cannot spell this; use --device llc:CHIP",
            _ if probe.needs_subgroups() && variant.by_front_end() => {
                "a subgroup operation is never folded"
            }
            _ if !self.offers(probe) => {
                "this needs a Vulkan device that has subgroup operations at this width"
            }
            _ => {
                // What holds for every probe comes before what holds for this one.
                return self.float_controls.declare(mode, probe.formats()).err().or_else(|| {
                    let op = crate::lang::llvm::lacking(&probe.body).filter(|_| is_llc)?;
                    Some(format!("LLVM's AMDGPU back end has no {op}"))
                });
            }
        };
        Some(why.into())
    }

    fn obstacle_to_workgroup(
        &self,
        group: &crate::ir::Workgroup,
        probe: &Probe,
        mode: Mode,
    ) -> Option<&'static str> {
        let bytes: usize =
            group.shared.iter().map(|&(cell, _)| group.function[cell].to().bytes()).sum();
        let has_subgroups =
            probe.formats().iter().all(|format| self.subgroup_types.contains(format));
        match self.kind {
            DeviceKind::None => None,
            DeviceKind::Llc | DeviceKind::Radv | DeviceKind::Optimiser => {
                Some("a whole workgroup runs only on a Vulkan device")
            }
            _ if bytes > 32 << 10 => {
                Some("its buffers and its workgroup memory take more than 32 KiB together")
            }
            _ if group.has_subgroups() && mode != Mode::Default => {
                Some("no mode binds the order in which a subgroup adds")
            }
            _ if group.has_subgroups() && !has_subgroups => {
                Some("the device has no subgroup operations at this width")
            }
            _ => None,
        }
    }

    /// One line that says plainly what kind of device this is.
    pub(crate) fn headline(&self) -> String {
        let kind = match self.kind {
            DeviceKind::Software => "a software device, not a GPU".into(),
            _ if self.emulated => "nothing ran on hardware".into(),
            DeviceKind::Radv | DeviceKind::Llc => "compile-only: nothing ran on hardware".into(),
            DeviceKind::None => "naga and the reference only".into(),
            DeviceKind::Optimiser => "no driver: the reference evaluates what it gives".into(),
            DeviceKind::Gpu => "a GPU, as the browser says".into(),
            kind => format!("{kind} GPU"),
        };
        crate::error::printable(&format!("{} ({kind})", self.name))
    }

    pub(crate) fn versions(&self) -> String {
        let compiler =
            self.compiler.as_ref().filter(|compiler| !self.driver_version.contains(*compiler));
        let compiler = compiler.map_or(String::new(), |compiler| format!(", {compiler}"));
        let before = self.optimiser.as_ref().filter(|_| self.kind != DeviceKind::Optimiser);
        let before = before.map_or(String::new(), |version| format!(", after spirv-opt {version}"));
        crate::error::printable(
            format!("{} {}{compiler}{before}", self.driver, self.driver_version).trim(),
        )
    }

    /// The first two numbers of a Mesa driver's version.
    pub(crate) fn mesa_version(&self) -> Option<(u32, u32)> {
        let mut numbers = self.driver_version.strip_prefix("Mesa ")?.split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    }

    pub(crate) fn bare_name(&self) -> &str {
        bare(&self.name)
    }

    /// `VENDOR:DEVICE` of a GPU.
    pub(crate) fn pci(&self) -> Option<String> {
        (self.is_gpu() && !self.webgpu)
            .then(|| format!("{:04x}:{:04x}", self.vendor_id, self.device_id))
    }

    /// Whether a record is of this device, under any version of its driver.
    pub(crate) fn is(&self, other: Identity) -> bool {
        let [name, driver] = [&self.name, &self.driver].map(|text| crate::error::printable(text));
        other.is(Identity { name: name.trim(), driver: driver.trim(), pci: self.pci().as_deref() })
    }

    pub(crate) fn is_same_device(&self, other: &Self) -> bool {
        self.is(Identity { name: &other.name, driver: &other.driver, pci: other.pci().as_deref() })
    }

    /// A folder name for the device and its driver, which is harmless whatever their names are.
    pub(crate) fn slug(&self) -> String {
        let is_radv_card = self.driver == "radv" && self.executor() == Executor::Device;
        let backend = if is_radv_card { self.compiler.as_deref().unwrap_or("") } else { "" };
        let chip = Some(chip_in(&self.name)).filter(|chip| !chip.is_empty()).or(self.pci());
        let name = bare(&self.name);
        let browser = if self.webgpu { &*self.driver } else { "" };
        let version = bare(&self.driver_version);
        let text = format!("{name} {} {browser} {version} {backend}", chip.unwrap_or_default());
        let text = text.to_lowercase();
        let words = text
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '.')
            .map(|word| word.trim_matches('.'));
        crate::files::file_name(&crate::words::join(words.filter(|word| !word.is_empty()), "-"))
    }
}
