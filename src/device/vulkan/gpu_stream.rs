//! This file runs a sweep's chunks on Vulkan. Dispatch, readback and checking overlap, through
//! buffers that are reused.

use super::gpu::Gpu;
use crate::device::output::{sentinel, sentinels};
use crate::device::{Checking, Chunk, Fault, Stream};
use std::collections::VecDeque;
use wgpu::BufferUsages;

/// One being checked, one being computed, and one queued so that the device never waits.
const IN_FLIGHT: usize = 3;

impl Gpu {
    pub(super) fn stream_chunks(
        &self,
        &Stream { shader, variant, mode, ref formats, count, is_guarded }: &Stream,
        check: &mut dyn FnMut(Chunk) -> Checking,
    ) -> Result<(), Fault> {
        let pipeline = self.pipeline(&shader.wgsl, &[], (variant, mode), formats.clone())?;
        let bytes = shader.output_bytes();
        let input = self.buffer(4 * shader.input(0).len() as u64, BufferUsages::STORAGE);
        let output = self.buffer(bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let bindings = self.bind(&input, &output);
        let fills = [false, true].map(|second_try| {
            let fill = self.buffer(bytes.min(FILL_BYTES), BufferUsages::COPY_SRC);
            self.queue.write_buffer(&fill, 0, &sentinels(shader.element, second_try, fill.size()));
            fill
        });
        let launch = |start: u64, second_try: bool, readback: &wgpu::Buffer| {
            self.queue.write_buffer(&input, 0, bytemuck::cast_slice(&shader.input(start)));
            let mut encoder = self.device.create_command_encoder(&Default::default());
            if is_guarded {
                let fill = &fills[usize::from(second_try)];
                for offset in (0..bytes).step_by(FILL_BYTES as usize) {
                    let size = FILL_BYTES.min(bytes - offset);
                    encoder.copy_buffer_to_buffer(fill, 0, &output, offset, size);
                }
            }
            Self::dispatch(&mut encoder, &pipeline, &bindings, shader.workgroups());
            encoder.copy_buffer_to_buffer(&output, 0, readback, 0, bytes);
            self.submit(encoder, readback)
        };
        let mut idle: Vec<_> =
            (0..IN_FLIGHT).map(|_| self.buffer(bytes, BufferUsages::MAP_READ)).collect();
        let spare = self.buffer(bytes, BufferUsages::MAP_READ);
        let sentinel = sentinel(shader.element, false);
        let mut starts = (0..count).step_by(shader.chunk);
        let mut queued = VecDeque::new();
        loop {
            for (readback, start) in idle.drain(..).zip(&mut starts) {
                queued.push_back((start, launch(start, false, &readback), readback));
            }
            let Some((start, submission, readback)) = queued.pop_front() else { return Ok(()) };
            self.read(submission, &readback, |output| {
                let chunk = Chunk { start, output, sentinel, retried: None };
                match check(chunk) {
                    Checking::Done => Ok(Checking::Done),
                    Checking::Retry => self.read(launch(start, true, &spare), &spare, |again| {
                        check(Chunk { retried: Some(again), ..chunk })
                    }),
                }
            })??;
            idle.push(readback);
        }
    }
}

/// A source this small stays in the cache while it is copied over and over.
const FILL_BYTES: u64 = 2 << 20;
