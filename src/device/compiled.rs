//! What one of AMD's compilers makes of a batch, when there is no card behind it.

use super::{CompilerInput, DeviceInfo, Executor, Fault};
use crate::amd::{Generation, Isa, Listing, ModeRegister, Program, Reach, Register};
use crate::shader::{Batch, Shader};

/// A compiler's code may depend on its executor: the constant reader needs stores at fixed offsets.
pub trait Compiler {
    fn info(&self) -> &DeviceInfo;

    fn generation(&self) -> Generation;

    fn compile(&self, batch: &Batch, executor: Executor) -> Result<Compiled, Fault>;

    /// For the emulator, from another device's SPIR-V for the batch if it takes that.
    fn compile_spirv(&self, batch: &Batch, _: &[u32]) -> Result<Compiled, Fault> {
        self.compile(batch, Executor::Emulator)
    }

    fn input(&self, batch: &Batch, executor: Executor) -> Result<CompilerInput, Fault>;

    /// The machine code of each part.
    fn listings(&self, batch: &Batch, executor: Executor) -> Result<Vec<Listing>, Fault>;
}

pub struct Compiled {
    /// What the mode register holds at the start.
    pub mode: ModeRegister,
    pub code: Code,
}

pub enum Code {
    /// One compute shader for the whole batch, with where its operands and results lie.
    Shader(Program, Box<Shader>),
    /// A function for each copy of a probe.
    Functions {
        isa: Isa,
        programs: Vec<Program>,
        /// By part and case, the function that computes it, or why there is none.
        numbers: Vec<Vec<Result<usize, &'static str>>>,
        /// The register of each word of the arguments, if they are `inreg`.
        uniform: Option<Vec<Register>>,
    },
    /// Users' own functions, each with its own calling convention and mode.
    Calls(super::call::Calls),
}

impl Executor {
    pub(super) fn reach(self) -> Reach {
        if self == Self::ConstantReader { Reach::Constants } else { Reach::Everything }
    }
}
