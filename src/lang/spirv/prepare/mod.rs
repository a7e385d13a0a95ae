//! Makes a function that any compute shader can call.
//!
//! Buffers, push constants and stage inputs and outputs become private variables. `outside` does the
//! same for textures and derivatives. No float instruction changes.

mod outside;

use super::assembler::{Assembler, references};
use super::controls::is_float_control;
use super::module::{Operands, SpirvModule};
use super::refusal::{Taken, invalid, require, within_limit};
use super::types::{TypeKind, TypeTable};
use crate::float::Scalar;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, GlslStd450Op, Op, StorageClass, Word};
use std::collections::{HashMap, HashSet};

/// What a variable was before it became private.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableRole {
    /// It may give operands, take results, or both.
    Shared,
    Output,
    /// It takes what a texture or a derivative is asked, or whether the fragment was discarded.
    Observed,
    /// Workgroup memory, with whether it starts as zero.
    Scratch(bool),
    /// In a whole workgroup, it tells an invocation which it is.
    Identity(BuiltIn),
    /// It was private already.
    Private,
    /// It starts with a value that the module gives it.
    Initialised,
    /// A specialization constant, with its default.
    Specialization(u64),
}

pub struct Prepared {
    pub module: SpirvModule,
    pub types: TypeTable,
    pub roles: HashMap<Word, VariableRole>,
    pub names: HashMap<Word, String>,
    /// The arrays whose length the module leaves open, and the long ones that lie only in buffers.
    pub open_arrays: HashSet<Word>,
    /// If its invocations work together. Its buffers are then workgroup memory, and not private.
    pub workgroup_size: Option<[usize; 3]>,
}

struct Preparer<'a> {
    source: &'a SpirvModule,
    out: Assembler,
    prepared: Prepared,
    definitions: HashMap<Word, &'a Instruction>,
    /// How many of the output's head the table of types has seen.
    seen: usize,
    /// How often each function may run.
    turns: HashMap<Word, usize>,
}

/// An array that may be given any length.
pub struct OpenArray {
    pub ty: Word,
    pub cells_of_element: usize,
    /// Its length in the module, if it has one.
    pub stated: Option<usize>,
}

/// An array in a buffer that is longer than this is cut to what is used. Drivers are slow to compile a long private one.
const SHORT_ARRAY: u64 = 16;

/// With `is_whole`, a compute shader is taken as a whole workgroup even if its invocations do not work together.
pub fn prepare(
    source: &SpirvModule,
    is_whole: bool,
    length: &dyn Fn(OpenArray) -> usize,
) -> Taken<Prepared> {
    let names =
        source.all(Op::Name).filter_map(|name| Some((name.id(0).ok()?, name.string(1).into())));
    let prepared = Prepared {
        module: SpirvModule::default(),
        types: TypeTable::default(),
        roles: HashMap::new(),
        names: names.collect(),
        open_arrays: HashSet::new(),
        workgroup_size: workgroup_size(source, is_whole)?,
    };
    // From 1.3 on a module may have storage buffers, and Vulkan 1.2 takes up to 1.5.
    let empty = SpirvModule {
        minor_version: source.minor_version.clamp(3, 5),
        bound: source.bound,
        ..Default::default()
    };
    let definitions =
        source.instructions().filter_map(|made| Some((made.result_id?, made))).collect();
    let mut preparer = Preparer {
        source,
        out: Assembler::new(empty),
        prepared,
        definitions,
        seen: 0,
        turns: HashMap::new(),
    };
    preparer.count_turns();
    preparer.head(length)?;
    source.functions.iter().try_for_each(|function| preparer.function(function))?;
    preparer.learn_types()?;
    Ok(Prepared { module: preparer.out.module, ..preparer.prepared })
}

fn workgroup_size(source: &SpirvModule, is_whole: bool) -> Taken<Option<[usize; 3]>> {
    let is_joint = |made: &Instruction| {
        made.op() == Op::ControlBarrier
            || made.class.opname.starts_with("GroupNonUniform")
            || made.operands.first() == Some(&StorageClass::Workgroup.into())
    };
    if !is_whole && !source.instructions().any(is_joint) {
        return Ok(None);
    }
    let mode = source
        .all(Op::ExecutionMode)
        .find(|mode| mode.operands.get(1) == Some(&ExecutionMode::LocalSize.into()));
    let mode = mode.ok_or("it works with other invocations, and so is tested only as a part of a compute shader's entry point")?;
    let size = [mode.number(2)?, mode.number(3)?, mode.number(4)?].map(|length| length as usize);
    require(!size.contains(&0), "a workgroup is empty")?;
    within_limit(
        size.into_iter().fold(1, usize::saturating_mul),
        1024,
        "invocations in a workgroup",
    )
    .map(|()| Some(size))
}

impl Preparer<'_> {
    fn storage(&self, class: &Operand) -> Taken<Operand> {
        use StorageClass::*;
        match *class {
            Operand::StorageClass(Function) => Ok(Function.into()),
            Operand::StorageClass(Workgroup | Uniform | StorageBuffer | PushConstant)
                if self.prepared.workgroup_size.is_some() =>
            {
                Ok(Workgroup.into())
            }
            Operand::StorageClass(UniformConstant) if self.prepared.workgroup_size.is_some() => {
                Err("a whole workgroup uses a texture".into())
            }
            Operand::StorageClass(
                Private | Input | Output | Uniform | UniformConstant | StorageBuffer | PushConstant,
            ) => Ok(Private.into()),
            _ => Err(format!("it uses the storage class {class}")),
        }
    }

    fn learn_types(&mut self) -> Taken<()> {
        let new =
            &self.out.module.head[std::mem::replace(&mut self.seen, self.out.module.head.len())..];
        new.iter().try_for_each(|made| self.prepared.types.add(made))
    }

    /// The specialization constants that only instructions use. One of which a type or another
    /// constant is made keeps its default.
    fn free_constants(&self) -> HashSet<Word> {
        let is_fixed = |made: &&Instruction| made.result_id.is_some() || is_float_control(made);
        let locals =
            self.source.functions.iter().flatten().filter(|made| made.op() == Op::Variable);
        let fixed: HashSet<_> = self
            .source
            .head
            .iter()
            .filter(is_fixed)
            .chain(locals)
            .flat_map(Operands::ids)
            .collect();
        self.source
            .decorated(Decoration::SpecId)
            .map(|(id, _)| id)
            .filter(|id| !fixed.contains(id) && self.prepared.workgroup_size.is_none())
            .collect()
    }

    /// The types that a value has, or a variable that is no buffer, and the types of their parts.
    fn types_outside_buffers(&self) -> HashSet<Word> {
        use StorageClass::*;
        let outer = |made: &Instruction| match made.operands.first() {
            Some(Operand::StorageClass(Uniform | StorageBuffer | PushConstant)) => None,
            _ if made.op() == Op::TypePointer => made.id(1).ok(),
            _ => made.result_type,
        };
        let mut found: HashSet<_> = self.source.instructions().filter_map(outer).collect();
        for made in self.source.head.iter().rev().filter(|made| made.op() != Op::TypePointer) {
            if made.result_id.is_some_and(|id| found.contains(&id)) {
                found.extend(made.ids());
            }
        }
        found
    }

    fn head(&mut self, length: &dyn Fn(OpenArray) -> usize) -> Taken<()> {
        let outside = self.types_outside_buffers();
        let free = self.free_constants();
        // Scalar types come first, since what is added here may need any of them.
        let is_scalar =
            |made: &&Instruction| [Op::TypeInt, Op::TypeFloat, Op::TypeBool].contains(&made.op());
        let (scalars, others): (Vec<_>, Vec<_>) = self.source.head.iter().partition(is_scalar);
        for original in scalars.into_iter().chain(others) {
            let (mut made, id) = (original.clone(), original.result_id.unwrap_or_default());
            let like = |op, operands| Instruction::new(op, None, Some(id), operands);
            match made.op() {
                Op::Decorate | Op::MemberDecorate => {
                    use Decoration::*;
                    let kinds = [NoContraction, RelaxedPrecision, FPFastMathMode, FPRoundingMode];
                    if !kinds.iter().any(|&kind| made.operands.contains(&kind.into())) {
                        continue;
                    }
                }
                Op::EntryPoint | Op::Name | Op::MemberName => continue,
                Op::ExecutionMode if !is_float_control(&made) => continue,
                Op::ExtInstImport if made.string(0) != "GLSL.std.450" => {
                    return Err(format!(
                        "it has instructions of {}",
                        crate::error::excerpt(made.string(0))
                    ));
                }
                Op::TypePointer => made.operands[0] = self.storage(&made.operands[0])?,
                // Nothing looks into these any more, but they are still passed around.
                Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
                    made = like(Op::TypeStruct, references(&[self.out.scalar(Scalar::U32)]));
                }
                Op::TypeRuntimeArray | Op::TypeArray => {
                    self.learn_types()?;
                    let (element, types) = (made.id(0)?, &self.prepared.types);
                    let stated = made.id(1).ok().map(|count| types.integer(count).unwrap_or(0));
                    if stated.is_none_or(|count| count > SHORT_ARRAY && !outside.contains(&id)) {
                        let stated = stated.map(|count| count as usize);
                        let count = length(OpenArray {
                            ty: id,
                            cells_of_element: types.cells(element)?,
                            stated,
                        });
                        made = like(Op::TypeArray, references(&[element, self.out.word(count)]));
                        self.prepared.open_arrays.insert(id);
                    }
                }
                Op::Variable => self.variable(&mut made)?,
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
                    if free.contains(&id) =>
                {
                    let default =
                        made.number(0).unwrap_or((made.op() == Op::SpecConstantTrue).into());
                    let ty = self.out.pointer(StorageClass::Private, made.ty()?);
                    made = Instruction::new(
                        Op::Variable,
                        Some(ty),
                        Some(id),
                        vec![StorageClass::Private.into()],
                    );
                    self.prepared.roles.insert(id, VariableRole::Specialization(default));
                }
                _ => {}
            }
            self.out.keep(made);
        }
        self.learn_types()
    }

    fn variable(&mut self, made: &mut Instruction) -> Taken<()> {
        use BuiltIn::*;
        self.learn_types()?;
        let (id, ty) =
            (made.result_id.unwrap_or_default(), self.prepared.types.pointee(made.ty()?)?);
        let built_in = self.source.decorated(Decoration::BuiltIn).find(|(target, _)| *target == id);
        let mut identity = None;
        // The case is the only workgroup, or its first invocation.
        let start = match built_in.and_then(|(_, which)| which) {
            Some(&Operand::BuiltIn(
                which @ (GlobalInvocationId
                | LocalInvocationId
                | LocalInvocationIndex
                | SubgroupSize
                | SubgroupId
                | SubgroupLocalInvocationId
                | NumSubgroups),
            )) if self.prepared.workgroup_size.is_some() => {
                identity =
                    Some(if which == GlobalInvocationId { LocalInvocationId } else { which });
                None
            }
            Some(Operand::BuiltIn(
                GlobalInvocationId | LocalInvocationId | LocalInvocationIndex | WorkgroupId,
            )) => Some(self.out.null(ty)),
            Some(Operand::BuiltIn(NumWorkgroups)) => {
                let lane = self.prepared.types.part(ty, 0)?.0;
                let one = self.out.shared(Op::Constant, Some(lane), vec![1u32.into()]);
                Some(self.out.shared(Op::ConstantComposite, Some(ty), references(&[one; 3])))
            }
            Some(Operand::BuiltIn(which)) if format!("{which:?}").contains("Subgroup") => {
                return Err(format!("it reads {which:?}"));
            }
            Some(Operand::BuiltIn(which)) => {
                self.prepared.names.entry(id).or_insert(format!("{which:?}"));
                None
            }
            _ => None,
        };
        if let Some((_, Some(Operand::LiteralBit32(at)))) =
            self.source.decorated(Decoration::Location).find(|(target, _)| *target == id)
        {
            self.prepared.names.entry(id).or_insert(format!("location{at}"));
        }
        made.operands.extend(start.map(Operand::IdRef));
        let role = match made.operands[0] {
            _ if let Some(which) = identity => VariableRole::Identity(which),
            Operand::StorageClass(StorageClass::Workgroup) => {
                // The `main` that is added clears it.
                VariableRole::Scratch(made.operands.drain(1..).len() > 0)
            }
            Operand::StorageClass(StorageClass::Output) => VariableRole::Output,
            _ if made.operands.len() > 1 => VariableRole::Initialised,
            Operand::StorageClass(StorageClass::Private) => VariableRole::Private,
            _ => VariableRole::Shared,
        };
        self.prepared.roles.insert(id, role);
        made.operands[0] = self.storage(&made.operands[0])?;
        require(
            made.operands[0] != StorageClass::Function.into(),
            "a function's variable stands outside it",
        )
    }

    fn type_of(&self, id: Word) -> Taken<Word> {
        self.definitions.get(&id).map_or_else(|| invalid("an id is not defined"), |made| made.ty())
    }

    fn new_variable(&mut self, ty: Word, name: String, role: VariableRole) -> Word {
        let id = self.out.global(StorageClass::Private, ty);
        self.prepared.names.insert(id, name);
        self.prepared.roles.insert(id, role);
        id
    }

    /// What takes an instruction's place.
    fn instruction(&mut self, made: &Instruction) -> Taken<Instruction> {
        let like = |op, args: &[Word]| {
            Instruction::new(op, made.result_type, made.result_id, references(args))
        };
        let interpolations =
            GlslStd450Op::InterpolateAtCentroid as u64..=GlslStd450Op::InterpolateAtOffset as u64;
        Ok(match made.op() {
            // The operands that are dropped are about caches and alignment.
            Op::Load => like(Op::Load, &[made.id(0)?]),
            Op::Store | Op::CopyMemory => like(made.op(), &[made.id(0)?, made.id(1)?]),
            Op::ExtInst if interpolations.contains(&made.number(1)?) => {
                like(Op::Load, &[made.id(2)?])
            }
            Op::SampledImage | Op::Image => like(Op::Undef, &[]),
            Op::ArrayLength => {
                let types = &self.prepared.types;
                let (array, _) = types
                    .part(types.pointee(self.type_of(made.id(0)?)?)?, made.number(1)? as usize)?;
                let TypeKind::Array(_, count) = *types.kind(array)? else {
                    return invalid("an array is needed");
                };
                like(Op::CopyObject, &[self.out.word(count)])
            }
            _ => made.clone(),
        })
    }

    fn function(&mut self, function: &[Instruction]) -> Taken<()> {
        let mut body = vec![];
        let mut loads = vec![];
        let mut loaded = HashMap::new();
        for made in self.without_outside(function)? {
            let mut made = self.instruction(&made)?;
            for id in made.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
                if let Some(VariableRole::Specialization(_)) = self.prepared.roles.get(id) {
                    let ty = self.type_of(*id)?;
                    *id = *loaded.entry(*id).or_insert_with(|| {
                        let value = self.out.id();
                        loads.push(Instruction::new(
                            Op::Load,
                            Some(ty),
                            Some(value),
                            references(&[*id]),
                        ));
                        value
                    });
                }
            }
            body.push(made);
        }
        let label = body.iter().position(|made| made.op() == Op::Label);
        let start = body.iter().rposition(|made| made.op() == Op::Variable).or(label);
        let start = 1 + start.ok_or("it calls a function that has no body")?;
        body.splice(start..start, loads);
        self.out.module.functions.push(body);
        Ok(())
    }
}
