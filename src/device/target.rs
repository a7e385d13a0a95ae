//! A target is what `--device` names. This file parses it, and opens it in the environment that it
//! needs.

use super::amd::radv::{self, Radv};
use super::amd::{Llc, LlcOptions};
use super::backend::{Backend, EnvVars};
use super::browser::{self, Browser};
use super::vulkan::{
    DeviceSetup, NO_DRIVER, NO_SUCH_DEVICE, VALIDATION_LAYER, has_validation_layer, select,
};
use super::{Checked, Device, DeviceInfo, DeviceKind, Fault, Optimiser};
use super::{shortage, tells_of_no_memory};
use crate::amd::{Chip, Generation};
use crate::error::{Error, Result, bad_input, cannot_run, printable};
use crate::shader::{Batch, BatchResults};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A cached shader is not compiled, so its compiler is not tested, and a run would fill the user's
/// cache with thousands. AMDVLK's layer would hide RADV.
const DRIVER_SETTINGS: [(&str, &str); 4] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("__GL_SHADER_DISK_CACHE", "0"),
    ("AMD_VK_USE_PIPELINE_CACHE", "false"),
    ("DISABLE_LAYER_AMD_SWITCHABLE_GRAPHICS_1", "1"),
];

/// Names a directory that a worker may fill, and that its parent removes.
pub const SCRATCH: &str = "FOLDCHECK_SCRATCH";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Target {
    /// An index or part of a name, or the best device.
    Vulkan {
        wanted: Option<String>,
        backend: Option<Backend>,
        /// The manifest of the one driver to load.
        manifest: Option<PathBuf>,
        /// Whether `spirv-opt` comes before the driver.
        optimises: bool,
    },
    None,
    /// `none`, with `--opt`.
    Optimiser,
    Chromium {
        /// The browser, if it is not the first that is found.
        program: Option<PathBuf>,
    },
    Radv {
        chip: String,
        backend: Backend,
        emulate: bool,
        manifest: Option<PathBuf>,
        setup: DeviceSetup,
        optimises: bool,
    },
    Llc {
        cpu: String,
        options: LlcOptions,
        emulate: bool,
    },
}

/// `DEVICE` or `DEVICE@PATH`, taken apart.
pub fn split_path(text: &str) -> (&str, Option<&str>) {
    text.split_once('@').map_or((text, None), |(name, path)| (name, Some(path)))
}

/// A flag with its value, or nothing.
fn option(flag: &str, value: Option<impl std::fmt::Display>) -> String {
    value.map(|value| format!("{flag} {value}")).unwrap_or_default()
}

impl Target {
    /// An AMD compiler's code is to be emulated, until [`Self::compile_only`] says otherwise.
    pub fn parse(
        text: Option<&str>,
        backend: Option<Backend>,
        mut options: LlcOptions,
    ) -> Result<Self> {
        let (name, path) = split_path(text.unwrap_or_default());
        if text.is_some() && name.is_empty() {
            return Err(bad_input!("--device is empty; `foldcheck devices` lists the choices"));
        } else if path == Some("") {
            return Err(bad_input!("name a file after the @, as in llc:gfx1030@build/bin/llc"));
        }
        let path = path.map(PathBuf::from);
        let optimises = options.opt;
        let radv = |chip, backend| {
            let chip = Chip::named(chip)?.mesa.into();
            let (manifest, setup) = (path.clone(), DeviceSetup::Plain);
            Ok::<_, Error>(Self::Radv { chip, backend, emulate: true, manifest, setup, optimises })
        };
        let lower = name.to_lowercase();
        let target = match lower.split_once(':').unwrap_or((&lower, "")) {
            ("none", "") if path.is_some() => {
                return Err(bad_input!("--device none has no driver, and so takes no @PATH"));
            }
            ("none", "") if optimises => Self::Optimiser,
            ("none", "") => Self::None,
            ("chromium", "") if optimises => {
                return Err(bad_input!("a browser takes no SPIR-V, so --opt does not apply"));
            }
            ("chromium", "") => Self::Chromium { program: path },
            (kind @ ("radv-aco" | "radv-llvm" | "llc"), "") => {
                return Err(bad_input!("name a chip, as in {kind}:gfx1030"));
            }
            ("radv-aco", chip) => radv(chip, Backend::Aco)?,
            ("radv-llvm", chip) => radv(chip, Backend::Llvm)?,
            ("llc", _) if path.is_some() && options.path.is_some() => {
                return Err(bad_input!("--llc and @PATH both name an llc; give one of them"));
            }
            ("llc", chip) => {
                let cpu = Chip::processor(chip)?.into();
                let options = std::mem::take(&mut options);
                let options = LlcOptions { path: options.path.or(path), ..options };
                Self::Llc { cpu, options, emulate: true }
            }
            _ => Self::Vulkan {
                wanted: text.map(|_| name.into()),
                backend,
                manifest: path,
                optimises,
            },
        };
        if (LlcOptions { opt: false, ..options }) != LlcOptions::default() {
            return Err(bad_input!(
                "--llc, --llc-level, --llc-flag, --isel and --passes apply only to --device llc:CHIP"
            ));
        } else if let Some(manifest) = target.manifest().filter(|path| !path.is_file()) {
            return Err(bad_input!(
                "there is no file {}; after the @ comes a Vulkan driver's manifest, such as \
                 radeon_icd.x86_64.json",
                manifest.display()
            ));
        } else if backend.is_some() && !matches!(target, Self::Vulkan { .. }) {
            return Err(bad_input!(
                "--compiler applies only to a real AMD card; a target with no card names its own, \
                 as in radv-llvm:navi21"
            ));
        }
        Ok(target)
    }

    /// Whether it is one of AMD's compilers, with no card behind it.
    pub fn is_amd_compiler(&self) -> bool {
        matches!(self, Self::Radv { .. } | Self::Llc { .. })
    }

    /// The same target with `--no-emulate`.
    pub fn compile_only(mut self) -> Self {
        if let Self::Radv { emulate, .. } | Self::Llc { emulate, .. } = &mut self {
            *emulate = false;
        }
        self
    }

    /// Refuses a target whose code is to be emulated, and cannot be.
    pub fn check_emulation(&self) -> Result<()> {
        match self {
            Self::Radv { chip, backend: Backend::Aco, emulate: true, .. } => {
                let processor = Chip::named(chip)?.llvm;
                if Generation::of(processor) == Some(Generation::Gfx7) {
                    return Err(bad_input!(
                        "ACO prints no assembly for gfx7, so there is nothing to execute; use \
                         --device llc:{processor}"
                    ));
                }
                Ok(())
            }
            Self::Llc { cpu, emulate: true, .. } => {
                Generation::emulated(cpu).map(drop).map_err(|why| {
                    bad_input!("{why}. With --no-emulate, what llc folds is still tested")
                })
            }
            _ => Ok(()),
        }
    }

    fn manifest(&self) -> Option<&Path> {
        match self {
            Self::Vulkan { manifest, .. } | Self::Radv { manifest, .. } => manifest.as_deref(),
            _ => None,
        }
    }

    /// The llc, the browser or the driver's manifest that the user named, if any.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Llc { options, .. } => options.path.as_deref(),
            Self::Chromium { program } => program.as_deref(),
            _ => self.manifest(),
        }
    }

    /// The same, by a path that holds in any directory. A program's bare name is still looked up on PATH.
    pub fn with_absolute_path(mut self) -> Self {
        let path = match &mut self {
            Self::Vulkan { manifest, .. } | Self::Radv { manifest, .. } => manifest.as_mut(),
            Self::Llc { options: LlcOptions { path: program, .. }, .. }
            | Self::Chromium { program } => {
                program.as_mut().filter(|path| path.components().count() > 1)
            }
            Self::None | Self::Optimiser => None,
        };
        if let Some(path) = path {
            *path = std::path::absolute(&*path).unwrap_or(path.clone());
        }
        self
    }

    /// The environments to try in turn. Drivers read these once, so each needs a process of its own.
    pub fn environments(&self) -> Vec<EnvVars> {
        let flags = |backend: Backend, dropped: &[&str]| {
            let inherited = std::env::var("RADV_DEBUG").unwrap_or_default();
            let is_kept = |flag: &&str| !["", "llvm"].contains(flag) && !dropped.contains(flag);
            let chosen = (backend == Backend::Llvm).then_some("llvm");
            let flags = inherited.split(',').filter(is_kept).chain(chosen);
            ("RADV_DEBUG", Some(crate::words::join(flags, ",")))
        };
        let routes: Vec<EnvVars> = match self {
            Self::Radv { chip, backend, .. } => radv::environments(chip)
                .into_iter()
                // A shader's float mode is read from a pipeline cache, which `nocache` leaves empty.
                .map(|route| [route, vec![flags(*backend, &["nocache"])]].concat())
                .collect(),
            // A forced family would put a null device, which cannot run, in front of the real ones.
            Self::Vulkan { backend, .. } => {
                let flags = backend.map(|backend| flags(backend, &[]));
                vec![[("RADV_FORCE_FAMILY", None)].into_iter().chain(flags).collect()]
            }
            Self::Chromium { .. } => browser::environments(),
            Self::None | Self::Optimiser | Self::Llc { .. } => return vec![vec![]],
        };
        let mut shared = DRIVER_SETTINGS.map(|(name, value)| (name, Some(value.into()))).to_vec();
        if let Some(manifest) = self.clone().with_absolute_path().manifest() {
            // Loaders before 1.3.207 know only the second name.
            let names = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];
            shared.extend(names.map(|name| (name, Some(manifest.display().to_string()))));
        }
        routes.into_iter().map(|route| [route, shared.clone()].concat()).collect()
    }

    /// The arguments that choose this target again, but for a card's name and a path, which hold on
    /// one machine only.
    pub fn arguments(&self) -> Vec<String> {
        let words = match self {
            Self::Vulkan { backend, .. } => option("--compiler", *backend),
            Self::None => "--device none".into(),
            Self::Optimiser => "--device none --opt".into(),
            Self::Chromium { .. } => "--device chromium".into(),
            Self::Radv { chip, backend, .. } => format!("--device radv-{backend}:{chip}"),
            Self::Llc { cpu, options, .. } => {
                let level = option("--llc-level", options.level);
                let isel = option("--isel", options.isel);
                let opt = if options.opt { "--opt" } else { "" };
                let passes = option("--passes", options.passes.as_ref());
                let flags = crate::words::join(
                    options.flags.iter().map(|flag| format!("--llc-flag={flag}")),
                    " ",
                );
                format!("--device llc:{cpu} {level} {isel} {opt} {passes} {flags}")
            }
        };
        let only_compiles =
            matches!(self, Self::Radv { emulate: false, .. } | Self::Llc { emulate: false, .. });
        let flag = only_compiles.then_some("--no-emulate");
        let optimises = matches!(
            self,
            Self::Vulkan { optimises: true, .. } | Self::Radv { optimises: true, .. }
        );
        words
            .split_whitespace()
            .chain(flag)
            .chain(optimises.then_some("--opt"))
            .map(Into::into)
            .collect()
    }

    pub fn open(&self) -> Result<Checked> {
        self.check_emulation()?;
        let layers = std::env::var("VK_INSTANCE_LAYERS").unwrap_or_default();
        if layers.contains(VALIDATION_LAYER)
            && matches!(self, Self::Vulkan { .. } | Self::Radv { .. })
            && !has_validation_layer()
        {
            eprintln!(
                "Khronos's validation layer is not installed (Debian: vulkan-validationlayers)"
            );
        }
        let mut device = Checked::new(match self {
            Self::Vulkan { wanted, backend, optimises, .. } => {
                Box::new(select::open(wanted.as_deref(), *backend, *optimises)?)
            }
            Self::Optimiser => Box::new(Optimiser::open()?),
            Self::None => {
                Box::new(Absent(DeviceInfo::new("none", DeviceKind::None, "no driver", "")))
            }
            Self::Chromium { program } => {
                let home = PathBuf::from(std::env::var_os(SCRATCH).unwrap_or_default());
                let opened = Browser::open(program.as_deref(), &home);
                let explain = |_, why: &str| self.unavailable(why);
                Box::new(opened.map_err(|fault| fault.into_error_with(explain))?)
            }
            Self::Radv { chip, backend, emulate, setup, optimises, .. } => {
                Box::new(Radv::open(chip, *backend, *setup, *emulate, *optimises)?)
            }
            Self::Llc { cpu, options, emulate } => Box::new(Llc::open(cpu, options, *emulate)?),
        });
        // Each llc is a process of its own, and has been tried on opening.
        if !matches!(self, Self::Llc { .. }) {
            device.check_working()?;
        }
        Ok(device)
    }

    /// How little an error on opening says: 2 if its route is absent, 1 if it lacks the chip's name.
    pub fn vagueness(error: &Error) -> u8 {
        let says = |signs: &[&str]| signs.iter().any(|sign| error.to_string().contains(sign));
        if says(&[NO_SUCH_DEVICE, radv::NO_NULL_DEVICE]) || says(&NO_DRIVER) {
            2
        } else {
            says(&radv::UNKNOWN_CHIP).into()
        }
    }

    /// Whether an error on opening says that this Mesa has no such route, and not that one broke.
    pub fn is_lacking(error: &Error) -> bool {
        matches!(error, Error::Input(_))
            || Self::vagueness(error) > 0
            || error.to_string().contains(radv::NO_ASSEMBLY)
    }

    /// Why a worker could not open the device, given what its driver printed last.
    pub fn refusal(&self, error: Error, last_words: &str) -> Error {
        let hides_cause =
            NO_DRIVER.iter().any(|sign| error.to_string().contains(sign)) && !last_words.is_empty();
        match (&error, self) {
            (Error::Input(_), _) => error,
            _ if tells_of_no_memory(&error.to_string()) => Fault::out_of_memory().into_error(),
            (_, Self::Radv { .. }) if hides_cause => {
                shortage().unwrap_or(self.unavailable(&printable(last_words)))
            }
            _ => shortage().unwrap_or(error),
        }
    }

    /// What to say when a worker died before the device was open.
    pub fn unavailable(&self, why: &str) -> Error {
        match self {
            Self::Radv { chip, .. } => radv::unavailable(chip, why),
            Self::Chromium { .. } => {
                cannot_run!("the browser did not start: {why}. --verbose shows what it printed")
            }
            _ => cannot_run!(
                "the driver failed while the device was being opened and tried: {why}. Try another --device"
            ),
        }
    }
}

/// `--device none`. naga folds before any device is reached.
struct Absent(DeviceInfo);

impl Device for Absent {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn run(&mut self, _: &Batch) -> Result<BatchResults, Fault> {
        Err(Fault::unsupported("this variant needs a device"))
    }
}
