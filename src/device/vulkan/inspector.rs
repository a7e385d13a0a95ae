//! The inspector is a Vulkan device that only compiles, and shows the code.

use super::raw::{Physical, text};
use crate::device::FloatControls;
use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use std::error::Error;
use std::ffi::CStr;

/// How ash words the loader's errors when every driver has refused to start.
pub const NO_DRIVER: [&str; 2] =
    ["Unable to find a Vulkan driver", "Initialization of an object has failed"];
pub const NO_SUCH_DEVICE: &str = "the driver shows no such device";

/// How a device that only compiles is opened, which changes the code that it makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum DeviceSetup {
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
    _loader: ash::Entry,
}

impl Inspector {
    /// Opens the first device whose name and driver's name are wanted.
    pub fn open(
        is_wanted: impl Fn(&str, &str) -> bool,
        setup: DeviceSetup,
    ) -> Result<Self, Box<dyn Error>> {
        // SAFETY: every create-info is complete and outlives its call, every handle is used with
        // its own parent, and only features and extensions that were just reported are enabled.
        unsafe {
            let _loader = ash::Entry::load().map_err(|_| "the Vulkan loader is not installed")?;
            let is_as_wgpu = setup == DeviceSetup::AsWgpu;
            let version = if is_as_wgpu { vk::API_VERSION_1_3 } else { vk::API_VERSION_1_2 };
            let application = vk::ApplicationInfo::default().api_version(version);
            let create = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = _loader.create_instance(&create, None)?;
            let is_it = |physical: &Physical| {
                physical.version() >= vk::API_VERSION_1_2
                    && matches!(&physical.names(), [name, driver, _] if is_wanted(name, driver))
            };
            let handles = instance.enumerate_physical_devices()?.into_iter();
            let physical = handles.map(|handle| Physical(&instance, handle)).find(is_it);
            let physical = physical.ok_or(NO_SUCH_DEVICE)?;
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
            let device = instance.create_device(physical.1, &create, None)?;
            let bindings = [0, 1].map(|binding| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(binding)
                    .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            });
            let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layout = device.create_descriptor_set_layout(&set, None)?;
            let sets = [set_layout];
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            let layout = device.create_pipeline_layout(&layout, None)?;
            let executables = khr::pipeline_executable_properties::Device::new(&instance, &device);
            Ok(Self { names, controls, device, executables, set_layout, layout, instance, _loader })
        }
    }

    /// The caller destroys the pipeline.
    fn pipeline(
        &self,
        words: &[u32],
        flags: vk::PipelineCreateFlags,
        cache: vk::PipelineCache,
    ) -> VkResult<vk::Pipeline> {
        // SAFETY: the words are valid as for `passthrough`, and match the layout.
        unsafe {
            let code = vk::ShaderModuleCreateInfo::default().code(words);
            let module = self.device.create_shader_module(&code, None)?;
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
    pub fn cached(&self, words: &[u32]) -> VkResult<Vec<u8>> {
        // SAFETY: the cache and the pipeline are made on this device, and destroyed after their
        // last use.
        unsafe {
            let cache = self.device.create_pipeline_cache(&Default::default(), None)?;
            let pipeline = self.pipeline(words, vk::PipelineCreateFlags::empty(), cache);
            let data = pipeline.and_then(|_| self.device.get_pipeline_cache_data(cache));
            if let Ok(pipeline) = pipeline {
                self.device.destroy_pipeline(pipeline, None);
            }
            self.device.destroy_pipeline_cache(cache, None);
            data
        }
    }

    /// The name and text of each form in which the driver shows a pipeline.
    fn texts(&self, pipeline: vk::Pipeline) -> VkResult<Vec<(String, String)>> {
        let executables = &self.executables;
        let first = &vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
        // SAFETY: the caller keeps the pipeline alive. Each text buffer has the size that the
        // driver asked for, and outlives the call that fills it.
        unsafe {
            let mut forms = executables.get_pipeline_executable_internal_representations(first)?;
            let mut buffers: Vec<_> =
                forms.iter().map(|form| vec![0u8; form.data_size + 1]).collect();
            for (form, buffer) in forms.iter_mut().zip(&mut buffers) {
                form.p_data = buffer.as_mut_ptr().cast();
            }
            let fill = executables.fp().get_pipeline_executable_internal_representations_khr;
            let count = &mut (forms.len() as u32);
            fill(self.device.handle(), first, count, forms.as_mut_ptr()).result()?;
            let readable = forms.iter().zip(&buffers).filter(|(form, _)| form.is_text != 0);
            let texts = readable.map(|(form, buffer)| {
                (text(form.name_as_c_str()), text(CStr::from_bytes_until_nul(buffer)))
            });
            Ok(texts.collect())
        }
    }

    /// The same for a shader, with the size of its subgroups.
    pub fn representations(
        &self,
        words: &[u32],
        flags: vk::PipelineCreateFlags,
    ) -> VkResult<(Vec<(String, String)>, u32)> {
        let flags = flags | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        let pipeline = self.pipeline(words, flags, vk::PipelineCache::null())?;
        let info = vk::PipelineInfoKHR::default().pipeline(pipeline);
        // SAFETY: the pipeline was made on this device, and is destroyed after its last use.
        unsafe {
            let about = self.executables.get_pipeline_executable_properties(&info);
            let texts = self.texts(pipeline);
            self.device.destroy_pipeline(pipeline, None);
            Ok((texts?, about?.first().map_or(0, |first| first.subgroup_size)))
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
