//! Adds a `main` to a prepared function, which gives it operands from one buffer and stores its
//! results in another.

use super::assembler::{Assembler, references};
use super::controls::is_replaced_by_modes;
use super::module::{Operands, SpirvModule};
use super::refusal::Taken;
use super::text::{CellPlace, FunctionModule};
use super::types::{TypeKind, TypeTable};
use crate::float::Scalar;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
    StorageClass, Word,
};
use std::collections::{HashMap, HashSet};

/// How one entry of a case reaches the function.
#[derive(Clone, Copy)]
pub enum OperandFeed {
    /// From this word of its row on.
    Loaded(usize),
    Constant(u64),
    Specialized(u64),
    Undefined,
}

/// Each invocation, or each workgroup, has a row of either buffer.
pub struct RowLayout {
    pub workgroup: u32,
    pub is_by_workgroup: bool,
    /// The words from one row's operands to the next's, and the same for results.
    pub strides: [usize; 2],
    /// The word from which on each invocation has two of its own, if [`FunctionModule::needs_scratch`].
    pub scratch: usize,
}

/// A variable that holds operands or results.
#[derive(Clone, Copy)]
struct RootVariable {
    pointer: Word,
    class: StorageClass,
    ty: Word,
    /// What it holds before each call.
    start: Word,
}

struct MainWriter {
    out: Assembler,
    types: TypeTable,
    uint: Word,
    /// By the id of its global, its parameter or its function.
    roots: Vec<(Word, RootVariable)>,
    constants: u32,
}

impl FunctionModule {
    fn module(&self) -> SpirvModule {
        SpirvModule::decode(&self.text).expect("it was encoded from a module")
    }

    /// Whether some conversion has a rounding mode, which Vulkan allows only on its way into a buffer.
    pub fn needs_scratch(&self) -> bool {
        self.module().decorated(Decoration::FPRoundingMode).next().is_some()
    }

    /// Fails if no `main` can be written for it.
    pub(super) fn require_callable(&self) -> Taken<()> {
        let rows = RowLayout { workgroup: 1, is_by_workgroup: false, strides: [0; 2], scratch: 0 };
        MainWriter::write(
            self.module(),
            self,
            &[vec![OperandFeed::Constant(0); self.inputs.len()]],
            &rows,
        )
        .map(drop)
    }

    /// A compute shader that calls the function once for each list of feeds. The results' words follow
    /// each other in a row. Without `keeps_controls` it has no float control, so that a mode's can be added.
    pub fn program(
        &self,
        calls: &[Vec<OperandFeed>],
        rows: &RowLayout,
        keeps_controls: bool,
    ) -> Vec<u32> {
        let mut module = self.module();
        module.head.retain(|stated| keeps_controls || !is_replaced_by_modes(stated));
        MainWriter::write(module, self, calls, rows).expect("the function has been read")
    }
}

impl MainWriter {
    fn write(
        module: SpirvModule,
        function: &FunctionModule,
        calls: &[Vec<OperandFeed>],
        rows: &RowLayout,
    ) -> Taken<Vec<u32>> {
        let (types, callee) = (TypeTable::new(&module)?, module.functions[0].clone());
        let mut out = Assembler::new(module);
        let (uint, void) = (out.scalar(Scalar::U32), out.shared(Op::TypeVoid, None, vec![]));
        let (main, _) = out.begin(void, &[]);
        let mut writer = Self { out, types, uint, roots: vec![], constants: 0 };
        writer.find_roots(&callee)?;
        let buffers = [0, 1].map(|binding| writer.buffer(uint, 4, binding));
        writer.out.decorate(buffers[0], Decoration::NonWritable, None);
        let invocation = writer.built_in(BuiltIn::GlobalInvocationId);
        writer.store_rounded_values(invocation, rows.scratch)?;
        let row =
            if rows.is_by_workgroup { writer.built_in(BuiltIn::WorkgroupId) } else { invocation };
        let row = writer.first_lane(row);
        let starts = rows.strides.map(|stride| {
            let stride = writer.out.word(stride);
            writer.out.emit(Op::IMul, uint, &[row, stride])
        });
        // A row's words are loaded once, for all of the calls.
        let mut loaded = HashMap::new();
        let mut stored = 0;
        for feeds in calls {
            for (_, root) in writer.roots.clone() {
                writer.out.store(root.pointer, root.start);
            }
            for (&place, &feed) in function.inputs.iter().zip(feeds) {
                let (pointer, ty) = writer.cell(place)?;
                let value = match feed {
                    OperandFeed::Loaded(at) if let Some(&value) = loaded.get(&at) => value,
                    OperandFeed::Loaded(at) => {
                        *loaded.entry(at).or_insert(writer.load(ty, (buffers[0], starts[0]), at)?)
                    }
                    OperandFeed::Constant(bits) => writer.constant(ty, bits, false)?,
                    OperandFeed::Specialized(bits) => writer.constant(ty, bits, true)?,
                    OperandFeed::Undefined => writer.out.emit(Op::Undef, ty, &[]),
                };
                writer.out.store(pointer, value);
            }
            writer.call(&callee)?;
            for &place in &function.outputs {
                let (pointer, ty) = writer.cell(place)?;
                let value = writer.out.emit(Op::Load, ty, &[pointer]);
                for word in writer.words_of(value, ty)? {
                    let pointer = writer.element(uint, (buffers[1], starts[1]), stored);
                    writer.out.store(pointer, word);
                    stored += 1;
                }
            }
        }
        writer.out.act(Op::Return, vec![]);
        writer.out.end();
        Ok(writer.finish(main, rows.workgroup))
    }

    fn find_roots(&mut self, callee: &[Instruction]) -> Taken<()> {
        let globals: Vec<_> = self.out.module.all(Op::Variable).cloned().collect();
        let own =
            callee.iter().filter(|made| [Op::Function, Op::FunctionParameter].contains(&made.op()));
        for made in globals.iter().chain(own) {
            let (id, ty) = (made.result_id.unwrap_or_default(), self.types.pointee(made.ty()?)?);
            if self.types.cells(ty)? == 0 {
                continue;
            }
            let (pointer, class) = match (made.op(), self.types.kind(made.ty()?)?) {
                (Op::Variable, _) => (id, StorageClass::Private),
                (_, TypeKind::Pointer(StorageClass::Private, _)) => (
                    self.out.fresh(
                        Op::Variable,
                        made.result_type,
                        vec![StorageClass::Private.into()],
                    ),
                    StorageClass::Private,
                ),
                _ => (self.out.local(ty), StorageClass::Function),
            };
            // A call needs the very type that its callee names.
            if let Some(local) = self
                .out
                .body
                .iter_mut()
                .find(|local| local.result_id == Some(pointer) && made.result_type != Some(ty))
            {
                local.result_type = made.result_type;
            }
            let start = made
                .id(1)
                .ok()
                .filter(|_| made.op() == Op::Variable)
                .unwrap_or_else(|| self.out.null(ty));
            self.roots.push((id, RootVariable { pointer, class, ty, start }));
        }
        Ok(())
    }

    fn root(&self, id: Word) -> Option<RootVariable> {
        self.roots.iter().find(|root| root.0 == id).map(|root| root.1)
    }

    /// A pointer to it, and its type.
    fn cell(&mut self, place: CellPlace) -> Taken<(Word, Word)> {
        let root = self.root(place.root).ok_or("a variable is missing")?;
        let (path, ty) = self.types.path(root.ty, place.offset)?;
        if path.is_empty() {
            return Ok((root.pointer, ty));
        }
        let args: Vec<_> = [root.pointer]
            .into_iter()
            .chain(path.iter().map(|&(_, at)| self.out.word(at)))
            .collect();
        let pointer = self.out.pointer(root.class, ty);
        Ok((self.out.emit(Op::AccessChain, pointer, &args), ty))
    }

    fn call(&mut self, callee: &[Instruction]) -> Taken<()> {
        let id = callee[0].result_id.unwrap_or_default();
        let mut args = vec![id];
        for param in callee.iter().filter(|made| made.op() == Op::FunctionParameter) {
            let root = param
                .result_id
                .and_then(|id| self.root(id))
                .ok_or("a parameter holds no number")?;
            args.push(if param.ty()? == root.ty {
                self.out.emit(Op::Load, root.ty, &[root.pointer])
            } else {
                root.pointer
            });
        }
        let returned = self.out.emit(Op::FunctionCall, callee[0].ty()?, &args);
        self.root(id).into_iter().for_each(|root| self.out.store(root.pointer, returned));
        Ok(())
    }

    fn buffer(&mut self, element: Word, stride: u32, binding: u32) -> Word {
        let array = self.out.fresh(Op::TypeRuntimeArray, None, references(&[element]));
        let block = self.out.fresh(Op::TypeStruct, None, references(&[array]));
        let variable = self.out.global(StorageClass::StorageBuffer, block);
        self.out.decorate(array, Decoration::ArrayStride, Some(stride.into()));
        self.out.decorate(block, Decoration::Block, None);
        self.out.state(
            Op::MemberDecorate,
            vec![Operand::IdRef(block), 0u32.into(), Decoration::Offset.into(), 0u32.into()],
        );
        self.out.decorate(variable, Decoration::DescriptorSet, Some(0u32.into()));
        self.out.decorate(variable, Decoration::Binding, Some(binding.into()));
        variable
    }

    fn built_in(&mut self, which: BuiltIn) -> Word {
        let ty = self.out.vector(self.uint, 3);
        let variable = self.out.global(StorageClass::Input, ty);
        self.out.decorate(variable, Decoration::BuiltIn, Some(which.into()));
        variable
    }

    fn first_lane(&mut self, built_in: Word) -> Word {
        let ty = self.out.vector(self.uint, 3);
        let all = self.out.emit(Op::Load, ty, &[built_in]);
        self.out.extract(self.uint, all, 0)
    }

    /// A pointer to the element that lies so far after a row's start.
    fn element(&mut self, ty: Word, (buffer, start): (Word, Word), at: usize) -> Word {
        let [zero, at] = [0, at].map(|number| self.out.word(number));
        let index = self.out.emit(Op::IAdd, self.uint, &[start, at]);
        let pointer = self.out.pointer(StorageClass::StorageBuffer, ty);
        self.out.emit(Op::AccessChain, pointer, &[buffer, zero, index])
    }

    /// Sends each value that is rounded in a stated direction through a buffer, on its way to its variable.
    fn store_rounded_values(&mut self, invocation: Word, scratch: usize) -> Taken<()> {
        let rounded: HashSet<_> =
            self.out.module.decorated(Decoration::FPRoundingMode).map(|(id, _)| id).collect();
        let (main, mut views, mut types) =
            (std::mem::take(&mut self.out.body), HashMap::new(), HashMap::new());
        for function in std::mem::take(&mut self.out.module.functions) {
            for mut made in function {
                types
                    .extend(made.result_id.filter(|id| rounded.contains(id)).zip(made.result_type));
                if let (Op::Store, Some(&ty)) =
                    (made.op(), made.id(1).ok().and_then(|value| types.get(&value)))
                {
                    let view = *views.entry(ty).or_insert_with(|| self.buffer(ty, 8, 1));
                    let start = self.first_lane(invocation);
                    let slot = self.element(ty, (view, start), scratch / 2);
                    self.out.store(slot, made.id(1)?);
                    made.operands[1] = Operand::IdRef(self.out.emit(Op::Load, ty, &[slot]));
                }
                self.out.body.push(made);
            }
            self.out.module.functions.push(std::mem::take(&mut self.out.body));
        }
        self.out.body = main;
        Ok(())
    }

    fn load(&mut self, ty: Word, row: (Word, Word), at: usize) -> Taken<Word> {
        let (scalar, uint) = (self.types.scalar(ty)?, self.uint);
        let mut word = |at| {
            let pointer = self.element(uint, row, at);
            self.out.emit(Op::Load, uint, &[pointer])
        };
        let words: Vec<_> =
            (at..).take(scalar.width().div_ceil(32) as usize).map(&mut word).collect();
        Ok(match scalar.width() {
            _ if ty == uint => words[0],
            _ if scalar == Scalar::Bool => {
                let zero = self.out.word(0);
                self.out.emit(Op::INotEqual, ty, &[words[0], zero])
            }
            32 => self.out.emit(Op::Bitcast, ty, &words),
            64 => {
                let pair = self.out.vector(uint, 2);
                let both = self.out.emit(Op::CompositeConstruct, pair, &words);
                self.out.emit(Op::Bitcast, ty, &[both])
            }
            // A conversion would quiet a half.
            width => {
                let packed = self.out.vector(ty, 32 / width as usize);
                let lanes = self.out.emit(Op::Bitcast, packed, &words);
                self.out.extract(ty, lanes, 0)
            }
        })
    }

    fn words_of(&mut self, value: Word, ty: Word) -> Taken<Vec<Word>> {
        let (scalar, uint) = (self.types.scalar(ty)?, self.uint);
        Ok(match scalar.width() {
            _ if ty == uint => vec![value],
            _ if scalar == Scalar::Bool => {
                let [zero, one] = [0, 1].map(|number| self.out.word(number));
                vec![self.out.emit(Op::Select, uint, &[value, one, zero])]
            }
            32 => vec![self.out.emit(Op::Bitcast, uint, &[value])],
            64 => {
                let pair = self.out.vector(uint, 2);
                let both = self.out.emit(Op::Bitcast, pair, &[value]);
                [0, 1].map(|at| self.out.extract(uint, both, at)).into()
            }
            width => {
                let mut lanes = vec![self.out.null(ty); 32 / width as usize];
                lanes[0] = value;
                let packed = self.out.vector(ty, lanes.len());
                let filled = self.out.emit(Op::CompositeConstruct, packed, &lanes);
                vec![self.out.emit(Op::Bitcast, uint, &[filled])]
            }
        })
    }

    fn constant(&mut self, ty: Word, bits: u64, is_specialized: bool) -> Taken<Word> {
        let scalar = self.types.scalar(ty)?;
        let is_signed = matches!(self.types.kind(ty)?, TypeKind::Scalar { is_signed: true, .. });
        let (ops, operands) = match scalar {
            Scalar::Bool if bits == 0 => ([Op::ConstantFalse, Op::SpecConstantFalse], vec![]),
            Scalar::Bool => ([Op::ConstantTrue, Op::SpecConstantTrue], vec![]),
            _ if scalar.width() == 64 => ([Op::Constant, Op::SpecConstant], vec![bits.into()]),
            _ => (
                [Op::Constant, Op::SpecConstant],
                vec![(if is_signed { scalar.signed(bits) as u32 } else { bits as u32 }).into()],
            ),
        };
        if !is_specialized {
            return Ok(self.out.shared(ops[0], Some(ty), operands));
        }
        let id = self.out.fresh(ops[1], Some(ty), operands);
        self.out.decorate(id, Decoration::SpecId, Some(self.constants.into()));
        self.constants += 1;
        Ok(id)
    }

    fn finish(mut self, main: Word, workgroup: u32) -> Vec<u32> {
        let module = &mut self.out.module;
        for mode in module
            .head
            .iter_mut()
            .filter(|mode| [Op::ExecutionMode, Op::ExecutionModeId].contains(&mode.op()))
        {
            mode.operands[0] = Operand::IdRef(main);
        }
        // From 1.4 on, an entry point lists every global that it uses.
        let is_listed = |global: &&Instruction| {
            module.minor_version >= 4 || global.operands[0] == StorageClass::Input.into()
        };
        let interface: Vec<_> = module
            .all(Op::Variable)
            .filter(is_listed)
            .filter_map(|global| global.result_id)
            .collect();
        let entry = [ExecutionModel::GLCompute.into(), Operand::IdRef(main), "main".into()];
        self.out.state(Op::EntryPoint, [entry.into(), references(&interface)].concat());
        let size = [workgroup, 1, 1].map(Operand::from);
        self.out.state(
            Op::ExecutionMode,
            [vec![Operand::IdRef(main), ExecutionMode::LocalSize.into()], size.into()].concat(),
        );
        self.out.state(
            Op::MemoryModel,
            vec![AddressingModel::Logical.into(), MemoryModel::GLSL450.into()],
        );
        self.out.declare_needs();
        self.out.module.words()
    }
}
