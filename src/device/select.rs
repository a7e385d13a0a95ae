//! Finding the Vulkan devices, and choosing one.

use super::{Backend, DeviceInfo, DeviceKind, Gpu, vulkan};
use crate::amd::Chip;
use crate::error::{Result, bad_input, cannot_run, excerpt, suggestion};
use crate::float::Scalar;
use crate::words::join;
use wgpu::Features;

const AMD: u32 = 0x1002;

pub const OPTIONAL_TYPES: [(Scalar, Features); 3] = [
    (Scalar::F16, Features::SHADER_F16),
    (Scalar::F64, Features::SHADER_F64),
    (Scalar::U64, Features::SHADER_INT64),
];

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
    DeviceInfo {
        compiler: compiler(&about.driver, &about.name, &about.driver_info),
        vendor_id: about.vendor,
        device_id: about.device,
        chip: Chip::in_device_name(&about.name).map(|chip| chip.mesa.into()),
        types: types.map(|(scalar, _)| *scalar).collect(),
        float_controls: vulkan::float_controls(adapter),
        ..DeviceInfo::new(&about.name, kind, &about.driver, &about.driver_info)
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

/// The position of the device wanted, or of the best: an AMD GPU, then any GPU, then software.
pub fn choose(devices: &[DeviceInfo], wanted: Option<&str>) -> Result<usize> {
    if devices.is_empty() {
        return Err(cannot_run!(
            "no Vulkan driver was found. Install your GPU's driver, or the Vulkan loader and \
             Mesa's lavapipe (Debian: apt install libvulkan1 mesa-vulkan-drivers). `--device \
             none` needs neither"
        ));
    }
    let needle = wanted.unwrap_or_default().to_lowercase().replace("lavapipe", "llvmpipe");
    let matches = |&(index, info): &(usize, &DeviceInfo)| match needle.parse::<usize>() {
        // A long number is a model, as in 7900.
        Ok(number) if needle.len() < 3 => number == index,
        // What lavapipe adds in brackets, such as "256 bits", must not pass for a missing card.
        _ if info.kind == DeviceKind::Software => {
            format!("{} {}", info.bare_name(), info.driver).to_lowercase().contains(&needle)
                || info.name.to_lowercase() == needle
        }
        _ => format!("{} {}", info.name, info.driver).to_lowercase().contains(&needle),
    };
    let best = devices
        .iter()
        .enumerate()
        .filter(matches)
        .min_by_key(|(_, info)| (info.vendor_id != AMD, info.kind));
    best.map(|(index, _)| index).ok_or_else(|| {
        let names = devices.iter().map(|info| &*info.driver).chain(["lavapipe", "none"]);
        let list = join(
            devices.iter().enumerate().map(|(index, info)| format!("{index}: {}", info.name)),
            "; ",
        );
        cannot_run!(
            "no device matches `{}`.{} This machine has {list}",
            excerpt(wanted.unwrap_or_default()),
            suggestion(&needle, names)
        )
    })
}

pub fn open(wanted: Option<&str>, backend: Option<Backend>) -> Result<Gpu> {
    let (adapters, mut devices): (Vec<_>, Vec<_>) = adapters().into_iter().unzip();
    let index = choose(&devices, wanted)?;
    let info = devices.swap_remove(index);
    match backend {
        Some(_) if info.driver != "radv" => Err(bad_input!(
            "--compiler chooses RADV's back end, but {} is driven by {}",
            info.name,
            info.driver
        )),
        Some(Backend::Llvm) if info.compiler.as_deref() == Some("ACO") => {
            Err(cannot_run!("this RADV was built without LLVM; use --compiler aco"))
        }
        _ => Gpu::open(&adapters[index], info, vulkan::Modules::Compiled),
    }
}
