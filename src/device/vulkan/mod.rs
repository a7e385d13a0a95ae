//! These files reach Vulkan drivers.
//!
//! `select.rs` chooses an adapter, and `gpu.rs` and `gpu_stream.rs` run shaders on it through wgpu.
//! `raw.rs` and `inspector.rs` call Vulkan itself, and so need `unsafe`: wgpu neither tells a
//! driver's float controls nor shows its machine code.

mod gpu;
mod gpu_stream;
mod inspect;
#[allow(unsafe_code)]
mod inspector;
#[allow(unsafe_code)]
mod raw;
pub mod select;

pub use inspect::{inspect, listing, nir_stages, spirv};
pub use inspector::{DeviceSetup, Inspector, NO_DRIVER, NO_SUCH_DEVICE};
pub use raw::{VALIDATION_LAYER, has_validation_layer};
