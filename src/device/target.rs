//! What `--device` names, and the environment in which a worker opens it.

use super::backend::{Backend, Environment};
use super::llc::Llc;
use super::offline::Offline;
use super::radv::{self, Radv};
use super::vulkan::{NO_DRIVER, NO_SUCH_DEVICE, VALIDATION_LAYER, has_validation_layer};
use super::{Checked, Device, DeviceInfo, DeviceKind, Fault, LlcOptions, select};
use super::{shortage, tells_of_no_memory};
use crate::amd::{Chip, Generation};
use crate::error::{Error, printable};
use crate::error::{Result, bad_input};
use crate::shader::{Batch, BatchResults};
use crate::vocabulary::Outcome;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Target {
    /// An index or part of a name, or the best device.
    Vulkan {
        wanted: Option<String>,
        backend: Option<Backend>,
    },
    None,
    Radv {
        chip: String,
        backend: Backend,
        emulate: bool,
    },
    Llc {
        cpu: String,
        options: LlcOptions,
        emulate: bool,
    },
}

impl Target {
    pub fn parse(
        text: Option<&str>,
        backend: Option<Backend>,
        options: LlcOptions,
    ) -> Result<Self> {
        let lower = text.unwrap_or_default().to_lowercase();
        let target = match lower.split_once(':').unwrap_or((&lower, "")) {
            ("none", "") => Self::None,
            (kind @ ("radv-aco" | "radv-llvm" | "llc"), "") => {
                return Err(bad_input!("name a chip, as in {kind}:gfx1030"));
            }
            ("radv-aco", chip) => Self::Radv {
                chip: Chip::named(chip)?.mesa.into(),
                backend: Backend::Aco,
                emulate: false,
            },
            ("radv-llvm", chip) => Self::Radv {
                chip: Chip::named(chip)?.mesa.into(),
                backend: Backend::Llvm,
                emulate: false,
            },
            ("llc", chip) => {
                let cpu = Chip::processor(chip)?.into();
                return Self::Llc { cpu, options, emulate: false }.without(backend);
            }
            _ if text == Some("") => {
                return Err(bad_input!("--device is empty; `foldcheck devices` lists the choices"));
            }
            _ => Self::Vulkan { wanted: text.map(Into::into), backend },
        };
        if options != LlcOptions::default() {
            return Err(bad_input!(
                "--llc, --llc-level, --isel and --opt apply only to --device llc:CHIP"
            ));
        }
        if matches!(target, Self::Vulkan { .. }) { Ok(target) } else { target.without(backend) }
    }

    /// The same target with `--emulate`.
    pub fn emulated(self) -> Result<Self> {
        match self {
            Self::Radv { chip, backend, .. } => {
                let processor = Chip::named(&chip)?.llvm;
                if backend == Backend::Aco && Generation::of(processor) == Some(Generation::Gfx7) {
                    return Err(bad_input!(
                        "ACO prints no assembly for gfx7, so there is nothing to execute; use \
                         --device llc:{processor}"
                    ));
                }
                Ok(Self::Radv { chip, backend, emulate: true })
            }
            Self::Llc { cpu, options, .. } => {
                Generation::emulated(&cpu).map(|_| Self::Llc { cpu, options, emulate: true })
            }
            Self::Vulkan { .. } | Self::None => Err(bad_input!(
                "--emulate executes AMD's machine code, so it needs --device radv-aco:CHIP, \
                 radv-llvm:CHIP or llc:CHIP"
            )),
        }
    }

    fn without(self, backend: Option<Backend>) -> Result<Self> {
        match backend {
            Some(_) => Err(bad_input!(
                "--compiler applies only to a real AMD card; a compile-only target names its own, \
                 as in radv-llvm:navi21"
            )),
            None => Ok(self),
        }
    }

    /// The environments to try in turn. Drivers read these once, so each needs a process of its own.
    pub fn environments(&self) -> Vec<Environment> {
        let flags = |backend: Backend| {
            let inherited = std::env::var("RADV_DEBUG").unwrap_or_default();
            let others = inherited.split(',').filter(|flag| !["", "llvm"].contains(flag));
            (
                "RADV_DEBUG",
                Some(crate::words::join(
                    others.chain((backend == Backend::Llvm).then_some("llvm")),
                    ",",
                )),
            )
        };
        match self {
            Self::Radv { chip, backend, .. } => radv::environments(chip)
                .into_iter()
                .map(|route| [route, vec![flags(*backend)]].concat())
                .collect(),
            // A forced family would put a null device, which cannot run, in front of the real ones.
            Self::Vulkan { backend, .. } => {
                vec![[("RADV_FORCE_FAMILY", None)].into_iter().chain(backend.map(flags)).collect()]
            }
            Self::None | Self::Llc { .. } => vec![vec![]],
        }
    }

    /// The arguments that choose this target again. A card's are left out, since they hold for one machine.
    pub fn arguments(&self) -> Vec<String> {
        let words = match self {
            Self::Vulkan { backend, .. } => {
                backend.map(|backend| format!("--compiler {backend}")).unwrap_or_default()
            }
            Self::None => "--device none".into(),
            Self::Radv { chip, backend, .. } => format!("--device radv-{backend}:{chip}"),
            Self::Llc { cpu, options, .. } => {
                let level =
                    options.level.map(|level| format!("--llc-level {level}")).unwrap_or_default();
                let isel = options.isel.map(|isel| format!("--isel {isel}")).unwrap_or_default();
                format!(
                    "--device llc:{cpu} {level} {isel} {}",
                    if options.opt { "--opt" } else { "" }
                )
            }
        };
        let emulate =
            matches!(self, Self::Radv { emulate: true, .. } | Self::Llc { emulate: true, .. });
        words.split_whitespace().chain(emulate.then_some("--emulate")).map(Into::into).collect()
    }

    pub fn open(&self) -> Result<Checked> {
        let layers = std::env::var("VK_INSTANCE_LAYERS").unwrap_or_default();
        if layers.contains(VALIDATION_LAYER)
            && !matches!(self, Self::None | Self::Llc { .. })
            && !has_validation_layer()
        {
            eprintln!(
                "Khronos's validation layer is not installed (Debian: vulkan-validationlayers)"
            );
        }
        let mut device = Checked::new(match self {
            Self::Vulkan { wanted, backend } => {
                Box::new(select::open(wanted.as_deref(), *backend)?)
            }
            Self::None => {
                Box::new(Absent(DeviceInfo::new("none", DeviceKind::None, "no driver", "")))
            }
            Self::Radv { chip, backend, emulate } => {
                Box::new(Offline::new(Radv::open(chip, *backend)?, *emulate))
            }
            Self::Llc { cpu, options, emulate } => {
                Box::new(Offline::new(Llc::open(cpu, options)?, *emulate))
            }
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
            _ => crate::error::cannot_run!(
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
        Err(Fault::new(Outcome::Unsupported, "this variant needs a device"))
    }
}
