//! SPIR-V with the float controls that naga cannot emit.

use super::fold::{Compiled, with_overrides};
use crate::float::Format;
use crate::vocabulary::Mode;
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
    compiled: &Compiled,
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

fn instructions(module: &mut Module) -> impl Iterator<Item = &mut Instruction> {
    module
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.blocks)
        .flat_map(|block| &mut block.instructions)
}

fn declare(mut module: Module, declared: &Declared) -> Module {
    let entry = module.entry_points[0].operands[1].unwrap_id_ref();
    let types = module.types_global_values.iter().filter(|it| it.class.opcode == Op::TypeFloat);
    let floats: Vec<_> = types
        .filter_map(|it| Some((it.result_id?, it.operands[0].unwrap_literal_bit32())))
        .collect();
    let arithmetic = [
        Op::FAdd,
        Op::FSub,
        Op::FMul,
        Op::FDiv,
        Op::FRem,
        Op::FNegate,
        Op::Dot,
        Op::VectorTimesScalar,
        Op::MatrixTimesScalar,
        Op::VectorTimesMatrix,
        Op::MatrixTimesVector,
        Op::MatrixTimesMatrix,
    ];
    let exact: Vec<_> = instructions(&mut module)
        .filter(|it| arithmetic.contains(&it.class.opcode))
        .filter_map(|it| it.result_id)
        .collect();
    let mut builder = Builder::new_from_module(module);
    builder.extension("SPV_KHR_float_controls");
    if declared.float_controls2 {
        builder.extension("SPV_KHR_float_controls2");
        builder.capability(Capability::FloatControls2);
        let word = builder.type_int(32, 0);
        let no_flags = builder.constant_bit32(word, 0);
        for (ty, _) in floats
            .iter()
            .filter(|(_, width)| declared.formats.iter().any(|format| format.width() == *width))
        {
            let operands = vec![
                Operand::IdRef(entry),
                ExecutionMode::FPFastMathDefault.into(),
                Operand::IdRef(*ty),
                Operand::IdRef(no_flags),
            ];
            builder.module_mut().execution_modes.push(Instruction::new(
                Op::ExecutionModeId,
                None,
                None,
                operands,
            ));
        }
    } else {
        builder.capability(Capability::SignedZeroInfNanPreserve);
        for format in &declared.formats {
            builder.execution_mode(
                entry,
                ExecutionMode::SignedZeroInfNanPreserve,
                [format.width()],
            );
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
        declared
            .tied
            .iter()
            .for_each(|format| builder.execution_mode(entry, mode, [format.width()]));
    }
    builder.module()
}

/// rspirv's loader refuses OpExecutionModeId, so those instructions go around it.
#[derive(Default)]
struct Reader {
    loader: Loader,
    modes: Vec<Instruction>,
}

impl Consumer for Reader {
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
    let mut reader = Reader::default();
    if let Err(error) = rspirv::binary::parse_words(words, &mut reader) {
        return error.to_string();
    }
    let mut module = reader.loader.module();
    module.execution_modes.extend(reader.modes);
    module.disassemble() + "\n"
}
