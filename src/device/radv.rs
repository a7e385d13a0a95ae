//! RADV's compilers with no card: a shader is compiled, and its constants are read from the code.

use super::backend::Environment;
use super::inspect::{listing, spirv};
use super::isa::{Machine, Word};
use super::vulkan::Inspector;
use super::{Backend, Chip, Device, DeviceInfo, DeviceKind, Fault, Listing, select};
use crate::error::{Error, Result, cannot_run};
use crate::float::{Format, Scalar};
use crate::shader::{Answers, Batch, Shader, Stores};
use crate::terms::{Answer, Outcome};
use std::path::Path;

const SHIM: &str = "libamdgpu_noop_drm_shim.so";
const SHIM_CHIP: &str = "AMDGPU_GPU_ID";

pub struct Radv {
    inspector: Inspector,
    info: DeviceInfo,
}

/// Mesa's null device, up to version 25, by each name that it may know the chip by. Then the
/// drm-shim that replaced it, if that is installed.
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
        .map(|route| [route, vec![("NODEVICE_SELECT", Some("1".into()))]].concat())
        .collect()
}

pub fn unavailable(chip: &str, why: &str) -> Error {
    cannot_run!(
        "RADV cannot compile for {chip} here ({why}). That needs Mesa 25 or older with RADV and a \
         chip that it knows (Debian 12: apt install mesa-vulkan-drivers), or a newer Mesa built \
         with -Dtools=drm-shim and {SHIM} on LD_LIBRARY_PATH. `foldcheck devices` lists what \
         works, and llc:CHIP needs neither"
    )
}

impl Radv {
    pub fn open(chip: &str, backend: Backend) -> Result<Self> {
        let shimmed = std::env::var_os(SHIM_CHIP).is_some();
        let is_wanted = |name: &str, driver: &str| {
            driver == "radv" && (shimmed || name.starts_with("Null hardware"))
        };
        let inspector = Inspector::open(is_wanted).map_err(|why| unavailable(chip, &why))?;
        let ([name, driver, version], controls) = (&inspector.names, &inspector.controls);
        let compiler = select::compiler(driver, name, version);
        if Chip::in_device_name(name).map(|found| found.llvm)
            != Chip::find(chip).map(|chip| chip.llvm)
        {
            return Err(unavailable(chip, &format!("it offers {name}")));
        } else if (compiler.as_deref() == Some("ACO")) != (backend == Backend::Aco) {
            return Err(unavailable(chip, "it was built without that back end"));
        }
        let route = if shimmed {
            " This went through Mesa's drm-shim, a route that is untested."
        } else {
            ""
        };
        let optional = controls
            .formats
            .iter()
            .filter(|&&format| format != Format::F32)
            .map(|&format| format.into());
        let info = DeviceInfo {
            compiler,
            note: Some(format!(
                "Nothing ran on hardware: results were read from machine code. Mesa's NIR folds \
                 constants before ACO or LLVM sees them, so the two mostly agree.{route}"
            )),
            vendor_id: 0x1002,
            chip: Some(chip.into()),
            types: optional.chain([Scalar::U64]).collect(),
            float_controls: controls.clone(),
            ..DeviceInfo::new(&format!("radv-{backend}:{chip}"), DeviceKind::Radv, driver, version)
        };
        Ok(Self { inspector, info })
    }

    fn compile(&self, batch: &Batch) -> Result<(Shader, Listing), Fault> {
        let shader = Shader::new(batch, Stores::AtFixedOffsets);
        let listing = listing(&self.inspector, &spirv(&shader, batch, &self.info.float_controls)?)?;
        Ok((shader, listing))
    }
}

impl Device for Radv {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<Answers, Fault> {
        let (shader, listing) = self.compile(batch)?;
        let machine = Machine::follow(&listing.text);
        let parts = batch.parts.iter().zip(&shader.places).map(|(part, places)| {
            let ty = part.probe.result();
            let answers = places.iter().map(|place| {
                match place.elements(ty).map(|at| machine.stored(at)).min() {
                    Some(Word::Known(_)) => {
                        Answer::Bits(place.read(ty, |at| machine.stored(at).bits()))
                    }
                    Some(Word::Absent) => Answer::missing(Outcome::NotWritten, ""),
                    _ => Answer::missing(
                        Outcome::NotExecuted,
                        machine.lost.as_deref().unwrap_or_default(),
                    ),
                }
            });
            answers.collect()
        });
        Ok(parts.collect())
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        batch.singly().map(|single| Ok(self.compile(&single)?.1)).collect()
    }
}
