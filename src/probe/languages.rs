//! Chooses the reader of a language.

use super::readers::{LlvmReader, Reader, WgslReader};
use super::spirv_reader::SpirvReader;
use crate::lang::Language;

pub const KINDS_OF_FILE: &str =
    ".wgsl, .spv, .spvasm, .comp, .frag, .vert, .glsl, .hlsl, .slang, .ll, .bc, .c, .cl or .hip";

pub fn reader(language: Language) -> &'static dyn Reader {
    [&WgslReader as &dyn Reader, &LlvmReader, &SpirvReader][language as usize]
}
