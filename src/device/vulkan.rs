//! Everything that goes beneath wgpu to Vulkan itself, and so all of the crate's `unsafe`.

use super::controls::Independence;
use super::{DeviceInfo, FloatControls};
use crate::float::Format;
use ash::{khr, vk};
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use wgpu::hal::api::Vulkan;

fn text(name: Result<&CStr, std::ffi::FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into()
}

/// A physical device of a live instance.
#[derive(Clone, Copy)]
struct Physical<'a>(&'a ash::Instance, vk::PhysicalDevice);

impl Physical<'_> {
    fn has(self, extension: &CStr) -> bool {
        // SAFETY: the handle came from this instance.
        let offered =
            unsafe { self.0.enumerate_device_extension_properties(self.1) }.unwrap_or_default();
        offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(extension))
    }

    fn version(self) -> u32 {
        // SAFETY: the handle came from this instance.
        unsafe { self.0.get_physical_device_properties(self.1) }.api_version
    }

    /// The device's name, and its driver's name and version. Needs Vulkan 1.2.
    fn names(self) -> [String; 3] {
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

    fn float_controls(self) -> FloatControls {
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
        // SAFETY: each chained structure is core in 1.2 or belongs to an extension that is offered.
        unsafe {
            self.0.get_physical_device_properties2(
                self.1,
                &mut vk::PhysicalDeviceProperties2::default().push_next(&mut p),
            );
            self.0.get_physical_device_features2(self.1, &mut features);
        }
        let double = features.features.shader_float64;
        let widths = |flags: [vk::Bool32; 3]| {
            [Format::F16, Format::F32, Format::F64]
                .into_iter()
                .zip(flags)
                .filter(|(_, flag)| *flag != 0)
                .map(|(format, _)| format)
                .collect()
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
pub struct Facts {
    pub float_controls: FloatControls,
    /// The driver's version as a number, where it follows Vulkan's own form.
    pub driver_version: String,
    pub has_f16_subgroups: bool,
}

pub fn facts(adapter: &wgpu::Adapter) -> Facts {
    // SAFETY: the handles are only queried, while the adapter is alive.
    let Some(hal) = (unsafe { adapter.as_hal::<Vulkan>() }) else { return Facts::default() };
    let physical = Physical(hal.shared_instance().raw_instance(), hal.raw_physical_device());
    let number = hal.physical_device_capabilities().properties().driver_version;
    let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
    Facts {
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
    layers
        .into_iter()
        .flatten()
        .flatten()
        .any(|layer| text(layer.layer_name_as_c_str()) == VALIDATION_LAYER)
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
) -> Result<(wgpu::Device, wgpu::Queue), String> {
    let float_controls2 = info.float_controls.float_controls2;
    let f16_subgroups = info.subgroup_types.contains(&Format::F16);
    let is_usual = !float_controls2 && !f16_subgroups && modules == Modules::Compiled;
    // SAFETY: the adapter outlives the borrow, and nothing of it is destroyed.
    let hal = if is_usual { None } else { unsafe { adapter.as_hal::<Vulkan>() } };
    let Some(hal) = hal else {
        return pollster::block_on(adapter.request_device(descriptor))
            .map_err(|error| error.to_string());
    };
    let wgpu::DeviceDescriptor { required_features, required_limits, memory_hints, .. } =
        descriptor;
    let mut extensions = hal.required_device_extensions(*required_features);
    let mut features = hal.physical_device_features(&extensions, *required_features);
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
        let created = instance.create_device(hal.raw_physical_device(), &create, None);
        let handle = created.map_err(|error| error.to_string())?.handle();
        let function = |name: &CStr| match instance.get_device_proc_addr(handle, name.as_ptr()) {
            _ if modules == Modules::Kept && name == c"vkCreateShaderModule" => {
                keep_module as *const c_void
            }
            found => found.map_or(std::ptr::null(), |function| function as *const c_void),
        };
        let raw = ash::Device::load_with(function, handle);
        let opened = hal.device_from_raw(
            raw,
            None,
            &extensions,
            *required_features,
            required_limits,
            memory_hints,
            0,
            0,
        );
        adapter
            .create_device_from_hal(opened.map_err(|error| error.to_string())?, descriptor)
            .map_err(|error| error.to_string())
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
    // SAFETY: the words are naga's output for a shader that it validated, which indexes only
    // within its buffers, with float controls that the device advertises.
    unsafe { device.create_shader_module_passthrough(descriptor) }
}

/// How ash words the loader's errors when every driver has refused to start.
pub const NO_DRIVER: [&str; 2] =
    ["Unable to find a Vulkan driver", "Initialization of an object has failed"];
pub const NO_SUCH_DEVICE: &str = "the driver shows no such device";

/// A device that compiles shaders and shows their code. It never submits anything, so it works on
/// RADV's null device, which wgpu cannot open.
pub struct Inspector {
    pub names: [String; 3],
    pub controls: FloatControls,
    device: ash::Device,
    executables: khr::pipeline_executable_properties::Device,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    instance: ash::Instance,
    _library: ash::Entry,
}

impl Inspector {
    /// Opens the first device whose name and driver's name are wanted.
    pub fn open(is_wanted: impl Fn(&str, &str) -> bool) -> Result<Self, String> {
        let failed = |error: vk::Result| error.to_string();
        // SAFETY: every create-info is complete and outlives its call, every handle is used with
        // its own parent, and only features and extensions that were just reported are enabled.
        unsafe {
            let library = ash::Entry::load().map_err(|_| "the Vulkan loader is not installed")?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let instance = library
                .create_instance(
                    &vk::InstanceCreateInfo::default().application_info(&application),
                    None,
                )
                .map_err(failed)?;
            let mut all = instance
                .enumerate_physical_devices()
                .map_err(failed)?
                .into_iter()
                .map(|handle| Physical(&instance, handle));
            let physical = all
                .find(|physical| {
                    physical.version() >= vk::API_VERSION_1_2
                        && matches!(&physical.names(), [name, driver, _] if is_wanted(name, driver))
                })
                .ok_or(NO_SUCH_DEVICE)?;
            if !physical.has(khr::pipeline_executable_properties::NAME) {
                return Err("this driver does not offer its machine code".into());
            }
            let names = physical.names();
            let controls = physical.float_controls();
            let mut extensions = vec![khr::pipeline_executable_properties::NAME.as_ptr()];
            let mut one = vk::PhysicalDeviceVulkan11Features::default();
            let mut two = vk::PhysicalDeviceVulkan12Features::default();
            let mut code = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
            let mut second = vk::PhysicalDeviceShaderFloatControls2FeaturesKHR::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut one)
                .push_next(&mut two)
                .push_next(&mut code);
            if controls.float_controls2 {
                extensions.push(khr::shader_float_controls2::NAME.as_ptr());
                features = features.push_next(&mut second);
            }
            instance.get_physical_device_features2(physical.1, &mut features);
            features.features.robust_buffer_access = vk::FALSE;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let create = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(&mut features);
            let device = instance.create_device(physical.1, &create, None).map_err(failed)?;
            let bindings = [0, 1].map(|binding| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(binding)
                    .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            });
            let set_layout = device
                .create_descriptor_set_layout(
                    &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                    None,
                )
                .map_err(failed)?;
            let layout = device
                .create_pipeline_layout(
                    &vk::PipelineLayoutCreateInfo::default().set_layouts(&[set_layout]),
                    None,
                )
                .map_err(failed)?;
            let executables = khr::pipeline_executable_properties::Device::new(&instance, &device);
            Ok(Self {
                names,
                controls,
                device,
                executables,
                set_layout,
                layout,
                instance,
                _library: library,
            })
        }
    }

    /// The caller destroys the pipeline.
    fn pipeline(
        &self,
        words: &[u32],
        flags: vk::PipelineCreateFlags,
        cache: vk::PipelineCache,
    ) -> Result<vk::Pipeline, vk::Result> {
        // SAFETY: the words are valid as for `passthrough`, and match the layout.
        unsafe {
            let module = self
                .device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main");
            let create = vk::ComputePipelineCreateInfo::default()
                .flags(flags)
                .stage(stage)
                .layout(self.layout);
            let created = self.device.create_compute_pipelines(cache, &[create], None);
            self.device.destroy_shader_module(module, None);
            Ok(created.map_err(|(_, error)| error)?[0])
        }
    }

    /// The data of a pipeline cache that holds this shader alone.
    pub fn cached(&self, words: &[u32]) -> Result<Vec<u8>, vk::Result> {
        // SAFETY: the cache and the pipeline are made on this device, and destroyed after their last use.
        unsafe {
            let cache = self.device.create_pipeline_cache(&Default::default(), None)?;
            let data = self.pipeline(words, vk::PipelineCreateFlags::empty(), cache).and_then(
                |pipeline| {
                    let data = self.device.get_pipeline_cache_data(cache);
                    self.device.destroy_pipeline(pipeline, None);
                    data
                },
            );
            self.device.destroy_pipeline_cache(cache, None);
            data
        }
    }

    /// The name and text of each form in which the driver shows the compiled shader, and the size
    /// of its subgroups.
    pub fn representations(
        &self,
        words: &[u32],
    ) -> Result<(Vec<(String, String)>, u32), vk::Result> {
        let flags = vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        let pipeline = self.pipeline(words, flags, vk::PipelineCache::null())?;
        // SAFETY: the pipeline lives until the end. Each text buffer has the size that the driver
        // asked for, and outlives the call that fills it.
        unsafe {
            let about = self.executables.get_pipeline_executable_properties(
                &vk::PipelineInfoKHR::default().pipeline(pipeline),
            );
            let wave = about.map(|all| all.first().map_or(0, |first| first.subgroup_size));
            let executable = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
            let texts = self
                .executables
                .get_pipeline_executable_internal_representations(&executable)
                .and_then(|mut forms| {
                    let mut buffers: Vec<_> =
                        forms.iter().map(|form| vec![0u8; form.data_size + 1]).collect();
                    forms
                        .iter_mut()
                        .zip(&mut buffers)
                        .for_each(|(form, buffer)| form.p_data = buffer.as_mut_ptr().cast());
                    let fill =
                        self.executables.fp().get_pipeline_executable_internal_representations_khr;
                    fill(
                        self.device.handle(),
                        &executable,
                        &mut (forms.len() as u32),
                        forms.as_mut_ptr(),
                    )
                    .result()?;
                    let readable = forms.iter().zip(&buffers).filter(|(form, _)| form.is_text != 0);
                    Ok(readable
                        .map(|(form, buffer)| {
                            (text(form.name_as_c_str()), text(CStr::from_bytes_until_nul(buffer)))
                        })
                        .collect())
                });
            self.device.destroy_pipeline(pipeline, None);
            Ok((texts?, wave?))
        }
    }
}

impl Drop for Inspector {
    fn drop(&mut self) {
        // SAFETY: nothing was submitted, and children are destroyed before their parents.
        unsafe {
            self.device.destroy_pipeline_layout(self.layout, None);
            self.device.destroy_descriptor_set_layout(self.set_layout, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}
