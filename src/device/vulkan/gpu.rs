//! This device runs a batch on a Vulkan driver, through wgpu.

use super::inspect::{listing, refusable, spirv};
use super::inspector::{DeviceSetup, Inspector};
use super::raw::{self, Modules};
use crate::device::output::{decode, sentinels};
use crate::device::{Checking, Chunk, CompilerInput, Device, DeviceInfo, Fault, Listing, Stream};
use crate::error::{Result, cannot_run};
use crate::float::{Format, Scalar};
use crate::panics::quietly;
use crate::shader::{Batch, BatchResults, Shader, Stores, compile, to_spirv};
use crate::vocabulary::{Mode, Outcome, Variant};
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use wgpu::{BufferUsages, Features};

pub const OPTIONAL_TYPES: [(Scalar, Features); 3] = [
    (Scalar::F16, Features::SHADER_F16),
    (Scalar::F64, Features::SHADER_F64),
    (Scalar::U64, Features::SHADER_INT64),
];

pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    layout: wgpu::BindGroupLayout,
    info: DeviceInfo,
    /// wgpu reports a lost device, and its own errors, only to callbacks.
    loss: Arc<OnceLock<Fault>>,
    failure: Arc<OnceLock<Fault>>,
    adapter: wgpu::Adapter,
    inspector: Option<Inspector>,
}

/// Only wgpu's internal errors come from the driver. A failed validation is our own mistake.
fn fault_of(error: &wgpu::Error) -> Fault {
    match error {
        wgpu::Error::Internal { description, .. } => Fault::crash(description),
        wgpu::Error::Validation { .. } => Fault::new(Outcome::InternalError, error),
        wgpu::Error::OutOfMemory { .. } => Fault::out_of_memory(),
    }
}

impl Gpu {
    pub fn open(adapter: &wgpu::Adapter, info: DeviceInfo, modules: Modules) -> Result<Self> {
        let wanted = OPTIONAL_TYPES
            .iter()
            .fold(Features::PASSTHROUGH_SHADERS, |all, (_, feature)| all | *feature);
        let required_features =
            adapter.features() & (wanted | Features::SUBGROUP | Features::SHADER_I16);
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            required_limits: adapter.limits(),
            // By default each worker would reserve 128 MiB of video memory.
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = raw::open(adapter, &descriptor, &info, modules)
            .map_err(|why| cannot_run!("cannot open {}: {why}. Try another --device", info.name))?;
        let [loss, failure] = [(); 2].map(|()| Arc::new(OnceLock::new()));
        let (on_loss, on_error) = (loss.clone(), failure.clone());
        device.set_device_lost_callback(move |_, why| {
            drop(on_loss.set(Fault::crash(format!("the device was lost: {why}"))))
        });
        device.on_uncaptured_error(Arc::new(move |error| drop(on_error.set(fault_of(&error)))));
        let entries = [0, 1].map(|binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage { read_only: binding == 0 },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        });
        let layout = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        let layout = device.create_bind_group_layout(&layout);
        let adapter = adapter.clone();
        Ok(Self { device, queue, layout, info, loss, failure, adapter, inspector: None })
    }

    fn health(&self) -> Result<(), Fault> {
        if self.failure.get().is_some() {
            // Every call on a lost device fails validation, and the loss is told only on a poll.
            drop(self.device.poll(wgpu::PollType::Poll));
        }
        self.loss.get().or(self.failure.get()).map_or(Ok(()), |why| Err(why.clone()))
    }

    /// `default` mode takes wgpu's own path, as an application's shader would. The rest is patched.
    pub fn pipeline(
        &self,
        wgsl: &str,
        overrides: &[(String, f64)],
        (variant, mode): (Variant, Mode),
        formats: BTreeSet<Format>,
    ) -> Result<wgpu::ComputePipeline, Fault> {
        let compiled = refusable(|| compile(wgsl))?;
        let module = if mode == Mode::Default
            && variant != Variant::Undef
            && self.info.optimiser.is_none()
        {
            let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(compiled.0));
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
        } else {
            let declared = self.info.float_controls.declare(mode, formats);
            let declared = declared.map_err(Fault::unsupported)?;
            let words =
                self.info.optimised(refusable(|| to_spirv(&compiled, overrides, &declared))?)?;
            return self.pipeline_of(&raw::passthrough(&self.device, &words), &[]);
        };
        self.pipeline_of(&module, overrides)
    }

    fn pipeline_of(
        &self,
        module: &wgpu::ShaderModule,
        overrides: &[(String, f64)],
    ) -> Result<wgpu::ComputePipeline, Fault> {
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&self.layout)],
            ..Default::default()
        });
        let constants: Vec<_> = overrides.iter().map(|(name, value)| (&**name, *value)).collect();
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &constants,
                ..Default::default()
            },
            cache: None,
        });
        self.health().map(|()| pipeline)
    }

    fn batch_pipeline(
        &self,
        shader: &Shader,
        batch: &Batch,
    ) -> Result<wgpu::ComputePipeline, Fault> {
        if shader.spirv.is_some() {
            return self.pipeline_of(
                &raw::passthrough(&self.device, &spirv(shader, batch, &self.info)?),
                &[],
            );
        }
        self.pipeline(&shader.wgsl, &shader.overrides, (batch.variant, batch.mode), batch.formats())
    }

    pub fn buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let (size, usage) = (size.max(8), usage | BufferUsages::COPY_DST);
        let buffer = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&buffer)
    }

    pub fn bind(&self, input: &wgpu::Buffer, output: &wgpu::Buffer) -> wgpu::BindGroup {
        let entries = &[(0, input), (1, output)].map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        });
        let layout = &self.layout;
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }

    pub fn dispatch(
        encoder: &mut wgpu::CommandEncoder,
        pipeline: &wgpu::ComputePipeline,
        bindings: &wgpu::BindGroup,
        workgroups: u32,
    ) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, bindings, &[]);
        pass.dispatch_workgroups(workgroups, 1, 1);
    }

    /// Submits work that ends by filling `readback`, and asks for that to be mapped.
    pub fn submit(
        &self,
        encoder: wgpu::CommandEncoder,
        readback: &wgpu::Buffer,
    ) -> Option<wgpu::SubmissionIndex> {
        let submission = self.queue.submit([encoder.finish()]);
        readback.map_async(wgpu::MapMode::Read, .., drop);
        submission
    }

    /// Waits for a submission, and lends its results in place.
    pub fn read<T>(
        &self,
        submission: Option<wgpu::SubmissionIndex>,
        readback: &wgpu::Buffer,
        look: impl FnOnce(&[u8]) -> T,
    ) -> Result<T, Fault> {
        let waited =
            self.device.poll(wgpu::PollType::Wait { submission_index: submission, timeout: None });
        self.health()?;
        waited.map_err(Fault::crash)?;
        let seen = look(&readback.get_mapped_range(..).map_err(Fault::crash)?);
        readback.unmap();
        Ok(seen)
    }

    /// wgpu does not show what it sends the driver. So the pipeline is made again, on a device that
    /// keeps the module and never compiles it, which also holds for one that crashes the driver.
    fn spirv(&self, batch: &Batch) -> Result<Vec<u32>, Fault> {
        // Keeping a module loses that device, so each needs a new one.
        let spy = Self::open(&self.adapter, self.info.clone(), Modules::Kept)?;
        let shader = Shader::new(batch, Stores::ByInvocation);
        drop(quietly(|| spy.batch_pipeline(&shader, batch)));
        raw::kept_module()
            .ok_or_else(|| Fault::new(Outcome::Refused, "no SPIR-V reached the driver"))
    }

    /// Runs a shader twice, which costs little beside compiling it, and returns both outputs.
    fn twice(&self, shader: &Shader, batch: &Batch) -> Result<[Vec<u8>; 2], Fault> {
        let pipeline = self.batch_pipeline(shader, batch)?;
        let bytes = shader.output_bytes();
        let input = self.buffer(4 * shader.input.len() as u64, BufferUsages::STORAGE);
        let readback = self.buffer(2 * bytes, BufferUsages::MAP_READ);
        self.queue.write_buffer(&input, 0, bytemuck::cast_slice(&shader.input));
        let mut encoder = self.device.create_command_encoder(&Default::default());
        for second_try in [false, true] {
            let output = self.buffer(bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
            self.queue.write_buffer(&output, 0, &sentinels(shader.element, second_try, bytes));
            Self::dispatch(&mut encoder, &pipeline, &self.bind(&input, &output), shader.workgroups);
            let offset = u64::from(second_try) * bytes;
            encoder.copy_buffer_to_buffer(&output, 0, &readback, offset, bytes);
        }

        self.read(self.submit(encoder, &readback), &readback, |both| {
            <[_; 2]>::from(both.split_at(bytes as usize)).map(Vec::from)
        })
    }
}

impl Device for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let shader = Shader::new(batch, Stores::ByInvocation);
        let outputs = quietly(|| self.twice(&shader, batch));
        let outputs = outputs.unwrap_or_else(|panic| {
            self.health()
                .and(Err(Fault::new(Outcome::InternalError, format!("wgpu panicked: {panic}"))))
        })?;
        Ok(decode(batch, &shader, &outputs))
    }

    fn listings(&mut self, batch: &Batch) -> Result<Vec<Listing>, Fault> {
        let all = batch.singly().map(|single| self.spirv(&single));
        let all = all.collect::<Result<Vec<_>, _>>()?;
        let DeviceInfo { name, driver, .. } = &self.info;
        let is_same = |found: &str, found_driver: &str| found == name && found_driver == driver;
        let open = || Inspector::open(is_same, DeviceSetup::AsWgpu);
        let inspector = match &mut self.inspector {
            Some(inspector) => inspector,
            empty => empty.insert(open().map_err(Fault::unsupported)?),
        };
        all.iter().map(|words| listing(inspector, words)).collect()
    }

    fn input(&mut self, batch: &Batch) -> Result<CompilerInput, Fault> {
        self.spirv(batch).map(CompilerInput::Spirv)
    }

    fn stream(
        &mut self,
        stream: &Stream,
        check: &mut dyn FnMut(Chunk) -> Checking,
    ) -> Result<(), Fault> {
        self.stream_chunks(stream, check)
    }
}
