//! A Vulkan device that only compiles, and shows the code. With `vulkan.rs`, this is where the crate
//! goes beneath wgpu.

use super::FloatControls;
use super::vulkan::{Physical, text};
use ash::{ext, khr, vk};
use std::ffi::CStr;

/// How ash words the loader's errors when every driver has refused to start.
pub const NO_DRIVER: [&str; 2] =
    ["Unable to find a Vulkan driver", "Initialization of an object has failed"];
pub const NO_SUCH_DEVICE: &str = "the driver shows no such device";

/// How a device that only compiles is opened, which changes the code that it makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Setup {
    /// With no robust buffer access, which gives the plainest code.
    Plain,
    /// With all the robustness that it has, and for SPIR-V 1.6, as wgpu opens a device that runs.
    AsWgpu,
}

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
    pub fn open(is_wanted: impl Fn(&str, &str) -> bool, setup: Setup) -> Result<Self, String> {
        let failed = |error: vk::Result| error.to_string();
        // SAFETY: every create-info is complete and outlives its call, every handle is used with
        // its own parent, and only features and extensions that were just reported are enabled.
        unsafe {
            let library = ash::Entry::load().map_err(|_| "the Vulkan loader is not installed")?;
            let is_as_wgpu = setup == Setup::AsWgpu;
            let version = if is_as_wgpu { vk::API_VERSION_1_3 } else { vk::API_VERSION_1_2 };
            let application = vk::ApplicationInfo::default().api_version(version);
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
            let mut three = vk::PhysicalDeviceVulkan13Features::default();
            let mut robust = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut one)
                .push_next(&mut two)
                .push_next(&mut code);
            if controls.float_controls2 {
                extensions.push(khr::shader_float_controls2::NAME.as_ptr());
                features = features.push_next(&mut second);
            }
            if is_as_wgpu && physical.version() >= vk::API_VERSION_1_3 {
                features = features.push_next(&mut three);
            }
            if is_as_wgpu && physical.has(ext::robustness2::NAME) {
                extensions.push(ext::robustness2::NAME.as_ptr());
                features = features.push_next(&mut robust);
            }
            instance.get_physical_device_features2(physical.1, &mut features);
            features.features.robust_buffer_access &= vk::Bool32::from(is_as_wgpu);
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
