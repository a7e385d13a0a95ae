//! These functions take from Vulkan itself what wgpu does not offer of a device.

use crate::device::controls::Independence;
use crate::device::{DeviceInfo, FloatControls};
use crate::float::Format;
use ash::{khr, vk};
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use wgpu::hal::api::Vulkan;

pub fn text(name: Result<&CStr, std::ffi::FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into()
}

/// A physical device of a live instance.
#[derive(Clone, Copy)]
pub struct Physical<'a>(pub &'a ash::Instance, pub vk::PhysicalDevice);

impl Physical<'_> {
    pub fn has(self, extension: &CStr) -> bool {
        // SAFETY: the handle came from this instance.
        let offered =
            unsafe { self.0.enumerate_device_extension_properties(self.1) }.unwrap_or_default();
        offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(extension))
    }

    pub fn version(self) -> u32 {
        // SAFETY: the handle came from this instance.
        unsafe { self.0.get_physical_device_properties(self.1) }.api_version
    }

    /// The device's name, and its driver's name and version. Needs Vulkan 1.2.
    pub fn names(self) -> [String; 3] {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
        // SAFETY: callers have checked the version that has this structure.
        unsafe { self.0.get_physical_device_properties2(self.1, &mut properties) };
        [
            text(properties.properties.device_name_as_c_str()),
            text(driver.driver_name_as_c_str()),
            text(driver.driver_info_as_c_str()),
        ]
    }

    fn has_f16_subgroups(self) -> bool {
        let mut types = vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures::default();
        if self.version() >= vk::API_VERSION_1_2 {
            let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut types);
            // SAFETY: the chained structure is core in 1.2.
            unsafe { self.0.get_physical_device_features2(self.1, &mut features) };
        }
        types.shader_subgroup_extended_types != 0
    }

    pub fn float_controls(self) -> FloatControls {
        if self.version() < vk::API_VERSION_1_2 {
            return FloatControls::default();
        }
        let mut p = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut half = vk::PhysicalDeviceShaderFloat16Int8Features::default();
        let mut second = vk::PhysicalDeviceShaderFloatControls2FeaturesKHR::default();
        let mut features = vk::PhysicalDeviceFeatures2::default().push_next(&mut half);
        if self.has(khr::shader_float_controls2::NAME) {
            features = features.push_next(&mut second);
        }
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut p);
        // SAFETY: each chained structure is core in 1.2 or belongs to an extension that is offered.
        unsafe {
            self.0.get_physical_device_properties2(self.1, &mut properties);
            self.0.get_physical_device_features2(self.1, &mut features);
        }
        let double = features.features.shader_float64;
        let widths = |flags: [vk::Bool32; 3]| {
            let all = [Format::F16, Format::F32, Format::F64].into_iter().zip(flags);
            all.filter_map(|(format, flag)| (flag != 0).then_some(format)).collect()
        };
        let independence = |level| match level {
            vk::ShaderFloatControlsIndependence::ALL => Independence::All,
            vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => Independence::F32Only,
            _ => Independence::None,
        };
        FloatControls {
            signed_zero_inf_nan_preserve: widths([
                p.shader_signed_zero_inf_nan_preserve_float16,
                p.shader_signed_zero_inf_nan_preserve_float32,
                p.shader_signed_zero_inf_nan_preserve_float64,
            ]),
            denorm_preserve: widths([
                p.shader_denorm_preserve_float16,
                p.shader_denorm_preserve_float32,
                p.shader_denorm_preserve_float64,
            ]),
            denorm_flush_to_zero: widths([
                p.shader_denorm_flush_to_zero_float16,
                p.shader_denorm_flush_to_zero_float32,
                p.shader_denorm_flush_to_zero_float64,
            ]),
            rounding_mode_rtz: widths([
                p.shader_rounding_mode_rtz_float16,
                p.shader_rounding_mode_rtz_float32,
                p.shader_rounding_mode_rtz_float64,
            ]),
            denorm_independence: independence(p.denorm_behavior_independence),
            rounding_independence: independence(p.rounding_mode_independence),
            float_controls2: second.shader_float_controls2 != 0,
            formats: widths([half.shader_float16, vk::TRUE, double]),
        }
    }
}

/// What wgpu does not tell of an adapter.
#[derive(Default)]
pub struct AdapterFacts {
    pub float_controls: FloatControls,
    /// The driver's version as a number, where it follows Vulkan's own form.
    pub driver_version: String,
    pub has_f16_subgroups: bool,
}

pub fn facts(adapter: &wgpu::Adapter) -> AdapterFacts {
    // SAFETY: the handles are only queried, while the adapter is alive.
    let Some(hal) = (unsafe { adapter.as_hal::<Vulkan>() }) else { return AdapterFacts::default() };
    let physical = Physical(hal.shared_instance().raw_instance(), hal.raw_physical_device());
    let number = hal.physical_device_capabilities().properties().driver_version;
    let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
    AdapterFacts {
        float_controls: physical.float_controls(),
        driver_version: crate::words::join(parts.map(|part| part(number)), "."),
        has_f16_subgroups: physical.has_f16_subgroups(),
    }
}

pub const VALIDATION_LAYER: &str = "VK_LAYER_KHRONOS_validation";

pub fn has_validation_layer() -> bool {
    // SAFETY: the loader is only asked for a list.
    let layers =
        unsafe { ash::Entry::load().map(|loader| loader.enumerate_instance_layer_properties()) };
    let mut layers = layers.into_iter().flatten().flatten();
    layers.any(|layer| text(layer.layer_name_as_c_str()) == VALIDATION_LAYER)
}

/// What becomes of the shader modules that wgpu makes on a device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Modules {
    Compiled,
    /// For [`kept_module`]. The driver never sees them, and the device is good for nothing else.
    Kept,
}

thread_local!(static KEPT: Cell<Option<Vec<u32>>> = const { Cell::new(None) });

pub fn kept_module() -> Option<Vec<u32>> {
    KEPT.take()
}

/// Takes the place of `vkCreateShaderModule`.
unsafe extern "system" fn keep_module(
    _: vk::Device,
    about: *const vk::ShaderModuleCreateInfo,
    _: *const vk::AllocationCallbacks,
    _: *mut vk::ShaderModule,
) -> vk::Result {
    // SAFETY: Vulkan requires the caller to pass a valid structure, with that many bytes of code.
    let words = unsafe { std::slice::from_raw_parts((*about).p_code, (*about).code_size / 4) };
    KEPT.set(Some(words.into()));
    vk::Result::ERROR_OUT_OF_HOST_MEMORY
}

/// Opens an adapter as wgpu would, and with what wgpu has no feature for: float_controls2, and
/// subgroup operations on f16.
pub fn open(
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor,
    info: &DeviceInfo,
    modules: Modules,
) -> Result<(wgpu::Device, wgpu::Queue), Box<dyn std::error::Error>> {
    let float_controls2 = info.float_controls.float_controls2;
    let f16_subgroups = info.subgroup_types.contains(&Format::F16);
    let is_usual = !float_controls2 && !f16_subgroups && modules == Modules::Compiled;
    // SAFETY: the adapter outlives the borrow, and nothing of it is destroyed.
    let hal = if is_usual { None } else { unsafe { adapter.as_hal::<Vulkan>() } };
    let Some(hal) = hal else {
        return Ok(pollster::block_on(adapter.request_device(descriptor))?);
    };
    let wanted = descriptor.required_features;
    let mut extensions = hal.required_device_extensions(wanted);
    let mut features = hal.physical_device_features(&extensions, wanted);
    let mut second =
        vk::PhysicalDeviceShaderFloatControls2FeaturesKHR::default().shader_float_controls2(true);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let mut create =
        features.add_to_device_create(vk::DeviceCreateInfo::default().queue_create_infos(&queues));
    if float_controls2 {
        extensions.push(khr::shader_float_controls2::NAME);
        create = create.push_next(&mut second);
    }
    let mut types = vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures::default()
        .shader_subgroup_extended_types(true);
    if f16_subgroups {
        create = create.push_next(&mut types);
    }
    let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
    let instance = hal.shared_instance().raw_instance();
    let create = create.enabled_extension_names(&names);
    // SAFETY: the extensions and features are wgpu's own for this adapter, and others that are offered.
    // The function that is replaced has the same signature. wgpu takes over the device, and destroys it.
    unsafe {
        let handle = instance.create_device(hal.raw_physical_device(), &create, None)?.handle();
        let function = |name: &CStr| match instance.get_device_proc_addr(handle, name.as_ptr()) {
            _ if modules == Modules::Kept && name == c"vkCreateShaderModule" => {
                keep_module as *const c_void
            }
            found => found.map_or(std::ptr::null(), |function| function as *const c_void),
        };
        let raw = ash::Device::load_with(function, handle);
        let (limits, hints) = (&descriptor.required_limits, &descriptor.memory_hints);
        let opened = hal.device_from_raw(raw, None, &extensions, wanted, limits, hints, 0, 0)?;
        Ok(adapter.create_device_from_hal(opened, descriptor)?)
    }
}

pub fn passthrough(device: &wgpu::Device, words: &[u32]) -> wgpu::ShaderModule {
    // The workgroup size is read only by the back ends that do not take it from the shader.
    let entry =
        wgpu::PassthroughShaderEntryPoint { name: "main".into(), workgroup_size: (0, 0, 0) };
    let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
        entry_points: vec![entry].into(),
        spirv: Some(words.into()),
        ..Default::default()
    };
    // SAFETY: the words are naga's output for a shader that it validated, or our wrapper of a validated module.
    // They index only within their buffers, with float controls that the device advertises.
    unsafe { device.create_shader_module_passthrough(descriptor) }
}
