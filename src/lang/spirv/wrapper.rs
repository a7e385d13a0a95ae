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
    AddressingModel, BuiltIn, Decoration, ExecutionMode, ExecutionModel, LoopControl, MemoryModel,
    MemorySemantics, Op, Scope, SelectionControl, StorageClass, Word,
};
use std::collections::{BTreeSet, HashMap, HashSet};

const LONG_ARRAY: usize = 64;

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
    built_ins: HashMap<BuiltIn, Word>,
}

impl FunctionModule {
    fn module(&self) -> SpirvModule {
        SpirvModule::decode(&self.text).expect("it was encoded from a module")
    }

    /// Whether some conversion has a rounding mode, which Vulkan allows only on its way into a buffer.
    pub fn needs_scratch(&self) -> bool {
        self.module().decorated(Decoration::FPRoundingMode).next().is_some()
    }

    /// A shader that calls it once, or why no `main` can be written for it.
    pub fn trial_program(&self) -> Taken<Vec<u32>> {
        let rows = RowLayout { workgroup: 1, is_by_workgroup: false, strides: [0; 2], scratch: 0 };
        MainWriter::write(
            self.module(),
            self,
            &[(0..self.inputs.len()).map(OperandFeed::Loaded).collect()],
            &rows,
        )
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
        let mut writer =
            Self { out, types, uint, roots: vec![], constants: 0, built_ins: HashMap::new() };
        writer.find_roots(&callee)?;
        let buffers = [0, 1].map(|binding| writer.buffer(uint, 4, binding));
        writer.out.decorate(buffers[0], Decoration::NonWritable, None);
        let invocation = writer.built_in(BuiltIn::GlobalInvocationId);
        writer.adapt_functions(invocation, rows.scratch)?;
        let row =
            if rows.is_by_workgroup { writer.built_in(BuiltIn::WorkgroupId) } else { invocation };
        let row = writer.first_lane(row);
        let starts = rows.strides.map(|stride| {
            let stride = writer.out.word(stride);
            writer.out.emit(Op::IMul, uint, &[row, stride])
        });
        // A row's words are loaded once, for all of the calls.
        let mut loaded = HashMap::new();
        let (mut stored, given) = (0, function.inputs.iter().copied().collect());
        for feeds in calls {
            let identities = function.kernel.as_ref().map(|(kernel, _)| &kernel.identities[..]);
            let is_shared =
                |(_, root): &(Word, RootVariable)| root.class == StorageClass::Workgroup;
            let (shared, own): (Vec<_>, Vec<_>) = writer.roots.iter().copied().partition(is_shared);
            own.iter().try_for_each(|&root| writer.clear(root, &given))?;
            writer.identify(identities.unwrap_or_default())?;
            let joined = identities.map(|_| writer.begin_leader());
            shared.iter().try_for_each(|&root| writer.clear(root, &given))?;
            let entries: Vec<_> =
                function.inputs.iter().copied().zip(feeds.iter().copied()).collect();
            let mut rest = &entries[..];
            while let Some(&(place, feed)) = rest.first() {
                let copied = writer.copy_array(rest, (buffers[0], starts[0]))?;
                rest = &rest[copied.max(1)..];
                if copied > 0 {
                    continue;
                }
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
            writer.end_leader(joined);
            writer.call(&callee)?;
            let joined = identities.map(|_| writer.begin_leader());
            for &place in &function.outputs {
                let (pointer, ty) = writer.cell(place)?;
                let value = writer.out.emit(Op::Load, ty, &[pointer]);
                for word in writer.words_of(value, ty)? {
                    let pointer = writer.element(uint, (buffers[1], starts[1]), stored);
                    writer.out.store(pointer, word);
                    stored += 1;
                }
            }
            writer.end_leader(joined);
        }
        writer.out.act(Op::Return, vec![]);
        writer.out.end();
        let size = function
            .kernel
            .as_ref()
            .map(|(kernel, _)| kernel.workgroup.size.map(|length| length as u32));
        Ok(writer.finish(main, size.unwrap_or([rows.workgroup, 1, 1])))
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
                (Op::Variable, &TypeKind::Pointer(class, _)) => (id, class),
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

    /// Gives a variable its first value, but for a long one whose cells nearly all get operands.
    fn clear(
        &mut self,
        (id, root): (Word, RootVariable),
        given: &BTreeSet<CellPlace>,
    ) -> Taken<()> {
        let places = (0..self.types.cells(root.ty)?).map(|offset| CellPlace { root: id, offset });
        let rest: Vec<_> = places.clone().filter(|place| !given.contains(place)).collect();
        if places.len() < LONG_ARRAY || rest.len() >= LONG_ARRAY {
            self.out.store(root.pointer, root.start);
            return Ok(());
        }
        for place in rest {
            let (pointer, ty) = self.cell(place)?;
            let zero = self.out.null(ty);
            self.out.store(pointer, zero);
        }
        Ok(())
    }

    /// If some entries start with a long array of scalars, loads that in a loop, which compiles far faster. Returns its length.
    fn copy_array(
        &mut self,
        entries: &[(CellPlace, OperandFeed)],
        (buffer, start): (Word, Word),
    ) -> Taken<usize> {
        let (first, OperandFeed::Loaded(word)) = entries[0] else { return Ok(0) };
        let root = self.root(first.root).ok_or("a variable is missing")?;
        let (path, ty) = self.types.path(root.ty, first.offset)?;
        let Some(&(array, from)) = path.last() else { return Ok(0) };
        let words = self.types.scalar(ty)?.width().div_ceil(32) as usize;
        let follows = |&(at, &(place, feed)): &(usize, &(CellPlace, OperandFeed))| {
            place == CellPlace { offset: first.offset + at, ..first }
                && matches!(feed, OperandFeed::Loaded(own) if own == word + at * words)
        };
        let length = entries
            .iter()
            .enumerate()
            .take_while(follows)
            .take(self.types.cells(array)? - from)
            .count();
        if length < LONG_ARRAY || !matches!(self.types.kind(array)?, TypeKind::Array(..)) {
            return Ok(0);
        }
        let (uint, bool, counter) =
            (self.uint, self.out.scalar(Scalar::Bool), self.out.local(self.uint));
        let [zero, one, end, stride, from] =
            [0, 1, length, words, from].map(|number| self.out.word(number));
        let (head, done) = (self.out.id(), self.out.id());
        self.out.store(counter, zero);
        self.out.act(Op::Branch, references(&[head]));
        self.out.label(head);
        let turn = self.out.emit(Op::Load, uint, &[counter]);
        let skipped = self.out.emit(Op::IMul, uint, &[turn, stride]);
        let start = self.out.emit(Op::IAdd, uint, &[start, skipped]);
        let value = self.load(ty, (buffer, start), word)?;
        let mut chain: Vec<_> = [root.pointer]
            .into_iter()
            .chain(path[..path.len() - 1].iter().map(|&(_, at)| self.out.word(at)))
            .collect();
        chain.push(self.out.emit(Op::IAdd, uint, &[from, turn]));
        let pointer = self.out.pointer(root.class, ty);
        let pointer = self.out.emit(Op::AccessChain, pointer, &chain);
        self.out.store(pointer, value);
        let next = self.out.emit(Op::IAdd, uint, &[turn, one]);
        self.out.store(counter, next);
        let goes_on = self.out.emit(Op::ULessThan, bool, &[next, end]);
        self.out.act(
            Op::LoopMerge,
            [references(&[done, head]), vec![LoopControl::DONT_UNROLL.into()]].concat(),
        );
        self.out.act(Op::BranchConditional, references(&[goes_on, head, done]));
        self.out.label(done);
        Ok(length)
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

    fn built_in_type(&mut self, which: BuiltIn) -> Word {
        let has_axes = matches!(
            which,
            BuiltIn::GlobalInvocationId | BuiltIn::LocalInvocationId | BuiltIn::WorkgroupId
        );
        self.out.vector(self.uint, if has_axes { 3 } else { 1 })
    }

    fn built_in(&mut self, which: BuiltIn) -> Word {
        let ty = self.built_in_type(which);
        *self.built_ins.entry(which).or_insert_with(|| {
            let variable = self.out.global(StorageClass::Input, ty);
            self.out.decorate(variable, Decoration::BuiltIn, Some(which.into()));
            variable
        })
    }

    /// Tells each invocation of a whole workgroup which it is.
    fn identify(&mut self, identities: &[(Word, u32)]) -> Taken<()> {
        for &(id, number) in identities {
            let (root, which) =
                self.root(id).zip(BuiltIn::from_u32(number)).ok_or("a variable is missing")?;
            let (ty, variable) = (self.built_in_type(which), self.built_in(which));
            let value = self.out.emit(Op::Load, ty, &[variable]);
            let value =
                if ty == root.ty { value } else { self.out.emit(Op::Bitcast, root.ty, &[value]) };
            self.out.store(root.pointer, value);
        }
        Ok(())
    }

    fn barrier(&mut self) {
        let memory = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let [scope, memory] =
            [Scope::Workgroup as usize, memory.bits() as usize].map(|number| self.out.word(number));
        self.out.act(Op::ControlBarrier, references(&[scope, scope, memory]));
    }

    /// Starts what only the first invocation does, while the others wait. Returns the label at which they join it.
    fn begin_leader(&mut self) -> Word {
        self.barrier();
        let (index, zero, bool) = (
            self.built_in(BuiltIn::LocalInvocationIndex),
            self.out.word(0),
            self.out.scalar(Scalar::Bool),
        );
        let index = self.out.emit(Op::Load, self.uint, &[index]);
        let (is_first, alone, joined) =
            (self.out.emit(Op::IEqual, bool, &[index, zero]), self.out.id(), self.out.id());
        self.out
            .act(Op::SelectionMerge, vec![Operand::IdRef(joined), SelectionControl::NONE.into()]);
        self.out.act(Op::BranchConditional, references(&[is_first, alone, joined]));
        self.out.label(alone);
        joined
    }

    fn end_leader(&mut self, joined: Option<Word>) {
        if let Some(joined) = joined {
            self.out.act(Op::Branch, references(&[joined]));
            self.out.label(joined);
            self.barrier();
        }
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

    /// Sends each value that is rounded in a stated direction through a buffer, on its way to its variable, and adapts the barriers.
    fn adapt_functions(&mut self, invocation: Word, scratch: usize) -> Taken<()> {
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
                // Its buffers are workgroup memory now, so that is what each barrier must order.
                if made.op() == Op::ControlBarrier {
                    self.barrier()
                } else {
                    self.out.body.push(made)
                }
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

    fn finish(mut self, main: Word, size: [u32; 3]) -> Vec<u32> {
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
        let size = size.map(Operand::from);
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
