//! These functions find the Vulkan devices, and choose one.

use super::gpu::{Gpu, OPTIONAL_TYPES};
use super::raw;
use crate::amd::Chip;
use crate::device::{Backend, DeviceInfo, DeviceKind};
use crate::error::{Result, bad_input, cannot_run, excerpt, suggestion};
use crate::float::Format;
use crate::words::join;
use wgpu::Features;

const AMD: u32 = 0x1002;

fn adapters() -> Vec<(wgpu::Adapter, DeviceInfo)> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN,
        // Drivers that are still being brought up need this tool most.
        flags: wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let found = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::VULKAN));
    found.into_iter().map(|adapter| (adapter.clone(), describe(&adapter))).collect()
}

fn describe(adapter: &wgpu::Adapter) -> DeviceInfo {
    let about = adapter.get_info();
    let kind = match about.device_type {
        wgpu::DeviceType::DiscreteGpu => DeviceKind::Discrete,
        wgpu::DeviceType::IntegratedGpu => DeviceKind::Integrated,
        wgpu::DeviceType::Cpu => DeviceKind::Software,
        _ => DeviceKind::Virtual,
    };
    let types = OPTIONAL_TYPES.iter().filter(|(_, feature)| adapter.features().contains(*feature));
    let facts = raw::facts(adapter);
    // SwiftShader has only the number.
    let stated = about.driver_info.trim();
    let version = if stated.is_empty() { &facts.driver_version } else { stated };
    let has_subgroups = |&format: &Format| {
        adapter.features().contains(Features::SUBGROUP)
            && (format != Format::F16 || facts.has_f16_subgroups)
    };
    let formats = facts.float_controls.formats.iter().copied();
    DeviceInfo {
        subgroup_types: formats.filter(has_subgroups).collect(),
        compiler: compiler(&about.driver, &about.name, &about.driver_info),
        lacks_narrow_integers: !adapter.features().contains(Features::SHADER_I16),
        vendor_id: about.vendor,
        device_id: about.device,
        chip: Chip::name_in_device_name(&about.name),
        types: types.map(|(scalar, _)| *scalar).collect(),
        float_controls: facts.float_controls.clone(),
        ..DeviceInfo::new(&about.name, kind, &about.driver, version)
    }
}

/// Mesa names LLVM in its version whenever it is in use. Otherwise RADV uses ACO.
pub fn compiler(driver: &str, name: &str, version: &str) -> Option<String> {
    let llvm = [version, name]
        .into_iter()
        .find_map(|text| text[text.find("LLVM ")?..].split([')', ',']).next());
    llvm.or((driver == "radv").then_some("ACO")).map(Into::into)
}

pub fn available() -> Vec<DeviceInfo> {
    adapters().into_iter().map(|(_, info)| info).collect()
}

fn is_radv(info: &DeviceInfo) -> bool {
    info.driver == "radv"
}

/// The positions of the best GPU under each of its drivers, the best first.
pub fn drivers_of_best_gpu(devices: &[DeviceInfo]) -> Vec<usize> {
    let Some(best) = choose(devices, None).ok().filter(|&best| devices[best].is_gpu()) else {
        return vec![];
    };
    let mut found = vec![best];
    for (at, info) in devices.iter().enumerate() {
        let is_new = found.iter().all(|&earlier| devices[earlier].driver != info.driver);
        if is_new && info.pci() == devices[best].pci() {
            found.push(at);
        }
    }
    found
}

/// The position of the device wanted, or of the best: an AMD GPU, then any GPU, then software. Of a
/// card's drivers, RADV comes first, since only it can be held to a model and to the emulator.
pub fn choose(devices: &[DeviceInfo], wanted: Option<&str>) -> Result<usize> {
    if devices.is_empty() {
        return Err(cannot_run!(
            "no Vulkan driver was found. Install your GPU's driver, or the Vulkan loader and \
             Mesa's lavapipe (Debian: apt install libvulkan1 mesa-vulkan-drivers). `--device \
             none` needs neither"
        ));
    }
    let wanted = wanted.unwrap_or_default();
    // A long number is a model, as in 7900.
    let index = if wanted.len() < 3 { wanted.parse::<usize>().ok() } else { None };
    let matches = |&(at, info): &(usize, &DeviceInfo)| {
        index.map_or(is_named(info, wanted), |index| index == at)
    };
    // One card's whole name can be the start of another's.
    let best = devices.iter().enumerate().filter(matches).min_by_key(|(_, info)| {
        (!info.name.eq_ignore_ascii_case(wanted), info.vendor_id != AMD, info.kind, !is_radv(info))
    });
    best.map(|(index, _)| index).ok_or_else(|| {
        let list =
            devices.iter().enumerate().map(|(index, info)| format!("[{index}] {}", info.name));
        cannot_run!(
            "no device matches `{}`.{} The devices here are {}",
            excerpt(wanted),
            why_missing(devices, wanted),
            join(list, "; ")
        )
    })
}

/// Whether `wanted` is part of a device's or its driver's name.
pub fn is_named(info: &DeviceInfo, wanted: &str) -> bool {
    let needle = wanted.to_lowercase().replace("lavapipe", "llvmpipe");
    // What lavapipe adds in brackets, such as "256 bits", must not pass for a missing card.
    let name = if info.kind == DeviceKind::Software { info.bare_name() } else { &info.name };
    format!("{name} {}", info.driver).to_lowercase().contains(&needle)
        || info.name.to_lowercase() == needle
}

/// A sentence with a space before it, or nothing.
fn why_missing(devices: &[DeviceInfo], wanted: &str) -> String {
    let has_lavapipe = devices.iter().any(|info| is_named(info, "lavapipe"));
    let names = devices.iter().map(|info| &*info.driver).chain(["none"]);
    let hint = suggestion(wanted, names.chain(has_lavapipe.then_some("lavapipe")));
    let hint = match Chip::named(wanted) {
        Ok(chip) => format!(" `--device radv-aco:{}` emulates that chip.", chip.mesa),
        Err(_) => hint,
    };
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    match ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].into_iter().find(is_set) {
        _ if !hint.is_empty() => hint,
        Some(variable) => {
            format!(" {variable} is set, and hides every driver that it does not name.")
        }
        None if ["lavapipe", "llvmpipe"].contains(&&*wanted.to_lowercase()) => {
            " lavapipe is not installed (Debian: apt install mesa-vulkan-drivers).".into()
        }
        None => String::new(),
    }
}

/// The `--device` that chooses a recorded device again. Of several like it, `index` says which.
pub fn find_again(
    devices: &[DeviceInfo],
    recorded: &DeviceInfo,
    index: Option<usize>,
) -> Option<String> {
    let alike = (0..devices.len()).filter(|&at| devices[at].is_same_device(recorded));
    let at = alike.min_by_key(|&at| (Some(at) != index, devices[at].name != recorded.name))?;
    // A name holds on other machines too.
    let name = &devices[at].name;
    Some(if choose(devices, Some(name)).ok() == Some(at) { name.clone() } else { at.to_string() })
}

pub fn open(wanted: Option<&str>, backend: Option<Backend>, optimises: bool) -> Result<Gpu> {
    let (adapters, mut devices): (Vec<_>, Vec<_>) = adapters().into_iter().unzip();
    let index = choose(&devices, wanted)?;
    let info = devices.swap_remove(index).with_optimiser(optimises)?;
    match backend {
        Some(_) if !is_radv(&info) => Err(bad_input!(
            "--compiler chooses RADV's back end, but {} is driven by {}",
            info.name,
            info.driver
        )),
        Some(Backend::Llvm) if info.compiler.as_deref() == Some("ACO") => {
            Err(cannot_run!("this RADV was built without LLVM; use --compiler aco"))
        }
        _ => Gpu::open(&adapters[index], info, raw::Modules::Compiled),
    }
}
