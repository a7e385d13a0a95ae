//! Compiles a shader to SPIR-V, and adds the float controls that naga cannot emit.

use super::fold::{ValidModule, with_overrides};
use crate::float::Format;
use crate::vocabulary::Mode;
use itertools::Itertools;
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use rspirv::binary::{Assemble, Consumer, Disassemble, ParseAction};
use rspirv::dr::{Builder, Instruction, Loader, Module, ModuleHeader, Operand};
use rspirv::spirv::{Capability, Decoration, ExecutionMode, Op};
use std::collections::BTreeSet;

/// The controls that one shader declares. The device layer makes sure that each is advertised.
#[derive(Clone, Debug)]
pub struct Declared {
    pub mode: Mode,
    /// The widths that the shader computes in.
    pub formats: BTreeSet<Format>,
    /// The widths that get the mode's denormal or rounding control: those, and any tied to them.
    pub tied: BTreeSet<Format>,
    pub float_controls2: bool,
}

pub fn to_spirv(
    compiled: &ValidModule,
    overrides: &[(String, f64)],
    declared: &Declared,
) -> Result<Vec<u32>, String> {
    let (module, info) = with_overrides(compiled, overrides)?;
    // OpExecutionModeId needs 1.2, and 1.3 is what every Vulkan 1.1 driver takes.
    let options = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        // Few devices have it, and a compute shader has no use for it.
        use_storage_input_output_16: false,
        // As under wgpu, an index into a user's array cannot leave it.
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            ..Default::default()
        },
        ..Default::default()
    };
    let words =
        spv::write_vec(&module, &info, &options, None).map_err(|error| error.to_string())?;
    let mut module = rspirv::dr::load_words(words).map_err(|error| error.to_string())?;
    // The entry point calls only the stand-ins for undefined operands without arguments.
    let entry = module.entry_points[0].operands[1].id_ref_any();
    let main = module.functions.iter_mut().filter(|function| function.def_id() == entry);
    let steps =
        main.flat_map(|function| &mut function.blocks).flat_map(|block| &mut block.instructions);
    for call in steps.filter(|it| it.class.opcode == Op::FunctionCall && it.operands.len() == 1) {
        *call = Instruction::new(Op::Undef, call.result_type, call.result_id, vec![]);
    }
    Ok(if declared.mode == Mode::Default { module } else { declare(module, declared) }.assemble())
}

/// A module that has no float control of its own, with those of a mode.
pub fn with_controls(words: &[u32], declared: &Declared) -> Result<Vec<u32>, String> {
    match declared.mode {
        Mode::Default => Ok(words.into()),
        _ => {
            Ok(declare(rspirv::dr::load_words(words).map_err(|error| error.to_string())?, declared)
                .assemble())
        }
    }
}

fn declare(module: Module, declared: &Declared) -> Module {
    let entry = module.entry_points[0].operands[1].unwrap_id_ref();
    let widths = || declared.formats.iter().map(|format| format.width());
    let is_computed_in = |ty: &&Instruction| {
        ty.class.opcode == Op::TypeFloat
            && widths().contains(&ty.operands[0].unwrap_literal_bit32())
    };
    let floats = module.types_global_values.iter().filter(is_computed_in);
    let floats: Vec<_> = floats.filter_map(|ty| ty.result_id).collect();
    let arithmetic = [
        Op::FAdd,
        Op::FSub,
        Op::FMul,
        Op::FDiv,
        Op::FRem,
        Op::FMod,
        Op::OuterProduct,
        Op::FNegate,
        Op::Dot,
        Op::VectorTimesScalar,
        Op::MatrixTimesScalar,
        Op::VectorTimesMatrix,
        Op::MatrixTimesVector,
        Op::MatrixTimesMatrix,
    ];
    let exact = module.all_inst_iter().filter(|it| arithmetic.contains(&it.class.opcode));
    let exact: Vec<_> = exact.filter_map(|it| it.result_id).collect();
    let mut builder = Builder::new_from_module(module);
    builder.extension("SPV_KHR_float_controls");
    if declared.float_controls2 {
        builder.extension("SPV_KHR_float_controls2");
        builder.capability(Capability::FloatControls2);
        let word = builder.type_int(32, 0);
        let no_flags = builder.constant_bit32(word, 0);
        for ty in floats {
            let [entry, ty, no_flags] = [entry, ty, no_flags].map(Operand::IdRef);
            let operands = vec![entry, ExecutionMode::FPFastMathDefault.into(), ty, no_flags];
            let mode = Instruction::new(Op::ExecutionModeId, None, None, operands);
            builder.module_mut().execution_modes.push(mode);
        }
    } else {
        builder.capability(Capability::SignedZeroInfNanPreserve);
        for width in widths() {
            builder.execution_mode(entry, ExecutionMode::SignedZeroInfNanPreserve, [width]);
        }
        exact.into_iter().for_each(|id| builder.decorate(id, Decoration::NoContraction, []));
    }
    let control = match declared.mode {
        Mode::Preserve => Some((Capability::DenormPreserve, ExecutionMode::DenormPreserve)),
        Mode::Flush => Some((Capability::DenormFlushToZero, ExecutionMode::DenormFlushToZero)),
        Mode::Rtz => Some((Capability::RoundingModeRTZ, ExecutionMode::RoundingModeRTZ)),
        Mode::Default | Mode::Strict => None,
    };
    if let Some((capability, mode)) = control {
        builder.capability(capability);
        for format in &declared.tied {
            builder.execution_mode(entry, mode, [format.width()]);
        }
    }
    builder.module()
}

/// rspirv's loader refuses OpExecutionModeId, so those instructions go around it.
#[derive(Default)]
struct ModeLoader {
    loader: Loader,
    modes: Vec<Instruction>,
}

impl Consumer for ModeLoader {
    fn initialize(&mut self) -> ParseAction {
        self.loader.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.loader.finalize()
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.loader.consume_header(header)
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        if instruction.class.opcode != Op::ExecutionModeId {
            return self.loader.consume_instruction(instruction);
        }
        self.modes.push(instruction);
        ParseAction::Continue
    }
}

pub fn disassemble(words: &[u32]) -> String {
    let mut consumer = ModeLoader::default();
    if let Err(error) = rspirv::binary::parse_words(words, &mut consumer) {
        return error.to_string();
    }
    let mut module = consumer.loader.module();
    module.execution_modes.extend(consumer.modes);
    module.disassemble() + "\n"
}
