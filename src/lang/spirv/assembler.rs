//! Adds types, constants and instructions to a module, and declares what those need.

use super::module::{Operands, SpirvModule};
use crate::float::Scalar;
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass, Word};
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub struct Assembler {
    pub module: SpirvModule,
    /// The function that is being written.
    pub body: Vec<Instruction>,
    /// The types and constants, by their words without their ids.
    known: HashMap<Vec<u32>, Word>,
}

pub fn references(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

fn key(op: Op, ty: Option<Word>, operands: &[Operand]) -> Vec<u32> {
    let mut words = vec![op as u32, ty.unwrap_or(0)];
    operands.iter().for_each(|operand| operand.assemble_into(&mut words));
    words
}

impl Assembler {
    /// One that goes on with a module.
    pub fn new(mut module: SpirvModule) -> Self {
        let head = std::mem::take(&mut module.head);
        let mut assembler = Self { module, ..Self::default() };
        head.into_iter().for_each(|instruction| assembler.keep(instruction));
        assembler
    }

    /// Adds an instruction that has its id already.
    pub fn keep(&mut self, instruction: Instruction) {
        if let Some(id) = instruction.result_id {
            self.known
                .entry(key(instruction.op(), instruction.result_type, &instruction.operands))
                .or_insert(id);
        }
        self.module.head.push(instruction);
    }

    pub fn id(&mut self) -> Word {
        self.module.bound = self.module.bound.max(1) + 1;
        self.module.bound - 1
    }

    /// A type, a constant or a variable that nothing else shares.
    pub fn fresh(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.module.head.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    /// The same, or one like it that the module has.
    pub fn shared(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = key(op, ty, &operands);
        let id = self.known.get(&key).copied().unwrap_or_else(|| self.fresh(op, ty, operands));
        *self.known.entry(key).or_insert(id)
    }

    /// An instruction of the module's head that has no result.
    pub fn state(&mut self, op: Op, operands: Vec<Operand>) {
        self.module.head.push(Instruction::new(op, None, None, operands));
    }

    pub fn decorate(&mut self, target: Word, kind: Decoration, operand: Option<Operand>) {
        self.state(
            Op::Decorate,
            [Operand::IdRef(target), kind.into()].into_iter().chain(operand).collect(),
        );
    }

    pub fn integer_type(&mut self, width: u32, is_signed: bool) -> Word {
        self.shared(Op::TypeInt, None, vec![width.into(), u32::from(is_signed).into()])
    }

    /// An integer type is unsigned, since nearly every instruction takes that.
    pub fn scalar(&mut self, scalar: Scalar) -> Word {
        match scalar {
            Scalar::Bool => self.shared(Op::TypeBool, None, vec![]),
            _ if scalar.format().is_some() => {
                self.shared(Op::TypeFloat, None, vec![scalar.width().into()])
            }
            _ => self.integer_type(scalar.width(), false),
        }
    }

    pub fn vector(&mut self, lane: Word, lanes: usize) -> Word {
        if lanes == 1 {
            lane
        } else {
            self.shared(Op::TypeVector, None, vec![Operand::IdRef(lane), (lanes as u32).into()])
        }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.shared(Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    pub fn global(&mut self, class: StorageClass, pointee: Word) -> Word {
        let ty = self.pointer(class, pointee);
        self.fresh(Op::Variable, Some(ty), vec![class.into()])
    }

    /// A function's variable. It must come first in the body, after the function's parameters and its label.
    pub fn local(&mut self, pointee: Word) -> Word {
        let (ty, id) = (self.pointer(StorageClass::Function, pointee), self.id());
        let at =
            self.body.iter().position(|made| made.op() == Op::Label).map_or(0, |label| label + 1);
        self.body.insert(
            at,
            Instruction::new(Op::Variable, Some(ty), Some(id), vec![StorageClass::Function.into()]),
        );
        id
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Word {
        let ty = self.scalar(scalar);
        match scalar {
            Scalar::Bool if bits == 0 => self.shared(Op::ConstantFalse, Some(ty), vec![]),
            Scalar::Bool => self.shared(Op::ConstantTrue, Some(ty), vec![]),
            _ if scalar.width() == 64 => self.shared(Op::Constant, Some(ty), vec![bits.into()]),
            _ => self.shared(Op::Constant, Some(ty), vec![((bits & scalar.mask()) as u32).into()]),
        }
    }

    pub fn word(&mut self, value: usize) -> Word {
        self.constant(Scalar::U32, value as u64)
    }

    pub fn null(&mut self, ty: Word) -> Word {
        self.shared(Op::ConstantNull, Some(ty), vec![])
    }

    pub fn emit_with(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.body.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    pub fn emit(&mut self, op: Op, ty: Word, args: &[Word]) -> Word {
        self.emit_with(op, ty, references(args))
    }

    pub fn extract(&mut self, ty: Word, whole: Word, at: usize) -> Word {
        self.emit_with(Op::CompositeExtract, ty, vec![Operand::IdRef(whole), (at as u32).into()])
    }

    /// An instruction of the body that has no result.
    pub fn act(&mut self, op: Op, operands: Vec<Operand>) {
        self.body.push(Instruction::new(op, None, None, operands));
    }

    pub fn store(&mut self, pointer: Word, value: Word) {
        self.act(Op::Store, references(&[pointer, value]));
    }

    pub fn label(&mut self, id: Word) {
        self.body.push(Instruction::new(Op::Label, None, Some(id), vec![]));
    }

    /// Starts a function, and returns its id and those of its parameters.
    pub fn begin(&mut self, returns: Word, params: &[Word]) -> (Word, Vec<Word>) {
        let ty = self.shared(Op::TypeFunction, None, references(&[&[returns], params].concat()));
        let control = rspirv::spirv::FunctionControl::NONE;
        let id = self.emit_with(Op::Function, returns, vec![control.into(), Operand::IdRef(ty)]);
        let params =
            params.iter().map(|&param| self.emit(Op::FunctionParameter, param, &[])).collect();
        let start = self.id();
        self.label(start);
        (id, params)
    }

    pub fn end(&mut self) {
        self.act(Op::FunctionEnd, vec![]);
        self.module.functions.push(std::mem::take(&mut self.body));
    }

    /// Declares each capability and extension that its instructions need.
    pub fn declare_needs(&mut self) {
        use Capability::*;
        let needed = |made: &Instruction| match (made.op(), made.number(0), made.operands.get(1)) {
            (Op::TypeFloat, Ok(16), _) => Some(Float16),
            (Op::TypeFloat, Ok(64), _) => Some(Float64),
            (Op::TypeInt, Ok(8), _) => Some(Int8),
            (Op::TypeInt, Ok(16), _) => Some(Int16),
            (Op::TypeInt, Ok(64), _) => Some(Int64),
            (Op::FmaKHR, ..) => Some(FMAKHR),
            _ if made.class.opname.starts_with("GroupNonUniform") => {
                made.class.capabilities.first().copied()
            }
            // A shader may ask about its subgroup, and yet use none of its operations.
            (_, _, Some(Operand::Decoration(Decoration::BuiltIn))) => {
                use BuiltIn::{NumSubgroups, SubgroupId, SubgroupLocalInvocationId, SubgroupSize};
                [NumSubgroups, SubgroupId, SubgroupLocalInvocationId, SubgroupSize]
                    .iter()
                    .any(|&which| made.operands.last() == Some(&Operand::BuiltIn(which)))
                    .then_some(GroupNonUniform)
            }
            (_, _, Some(Operand::Decoration(Decoration::FPFastMathMode))) => Some(FloatControls2),
            (_, _, Some(Operand::Decoration(Decoration::FPRoundingMode))) => {
                Some(StorageBuffer16BitAccess)
            }
            (_, _, Some(Operand::ExecutionMode(ExecutionMode::FPFastMathDefault))) => {
                Some(FloatControls2)
            }
            // Each of the other float controls has a capability of its own name.
            (_, _, Some(Operand::ExecutionMode(mode))) => format!("{mode:?}").parse().ok(),
            _ => None,
        };
        let capabilities: BTreeSet<_> =
            self.module.instructions().filter_map(needed).chain([Shader]).collect();
        let extension = |capability: &Capability| match capability {
            FloatControls2 => Some("SPV_KHR_float_controls2"),
            FMAKHR => Some("SPV_KHR_fma"),
            _ => (DenormPreserve..=RoundingModeRTZ)
                .contains(capability)
                .then_some("SPV_KHR_float_controls"),
        };
        for name in capabilities.iter().filter_map(extension).collect::<BTreeSet<_>>() {
            self.state(Op::Extension, vec![name.into()]);
        }
        capabilities
            .into_iter()
            .for_each(|capability| self.state(Op::Capability, vec![capability.into()]));
    }
}
