//! Knows a module's types, each as a row of cells: its scalars, in order.

use super::module::{Operands, SpirvModule};
use super::refusal::{Taken, invalid, require, within_limit};
use super::spelling::operation;
use crate::float::{Format, Scalar};
use crate::ir::Alu;
use crate::softfloat::{Fpu, Policy};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, StorageClass, Word};
use std::collections::HashMap;

/// In one type.
pub const MOST_CELLS: usize = 1 << 16;
const DEEPEST: usize = 32;

#[derive(Clone, Debug)]
pub enum TypeKind {
    /// An integer's `scalar` is the signed one, since it is each instruction that says how to read its bits.
    Scalar {
        scalar: Scalar,
        is_signed: bool,
    },
    Vector(Word, usize),
    /// Or a matrix, of its columns.
    Array(Word, usize),
    Struct(Vec<Word>),
    Pointer(StorageClass, Word),
    /// It holds no value.
    Void,
}

struct KnownType {
    kind: TypeKind,
    cells: usize,
    depth: usize,
}

#[derive(Default)]
pub struct TypeTable {
    types: HashMap<Word, KnownType>,
    /// The constants of which an array's length may be made.
    integers: HashMap<Word, u64>,
}

impl TypeTable {
    pub fn new(module: &SpirvModule) -> Taken<Self> {
        let mut table = Self::default();
        module.head.iter().try_for_each(|instruction| table.add(instruction)).map(|()| table)
    }

    /// Notes an instruction of a module's head, if it is a type or an integer.
    pub fn add(&mut self, made: &Instruction) -> Taken<()> {
        let Some(id) = made.result_id else { return Ok(()) };
        let scalar = |scalar, is_signed| TypeKind::Scalar { scalar, is_signed };
        let kind = match made.op() {
            Op::TypeVoid | Op::TypeFunction => TypeKind::Void,
            Op::TypeBool => scalar(Scalar::Bool, false),
            Op::TypeInt if [8, 16, 32, 64].contains(&made.number(0)?) => {
                scalar(Scalar::with_bits(made.number(0)? as u32), made.number(1)? != 0)
            }
            Op::TypeFloat => {
                let format = Format::OF_SHADERS
                    .iter()
                    .find(|format| made.operands == [format.width().into()]);
                scalar(
                    (*format.ok_or("it has a float type that is not f16, f32 or f64")?).into(),
                    false,
                )
            }
            Op::TypeVector => {
                self.scalar(made.id(0)?)?;
                require((2..=4).contains(&made.number(1)?), "a vector has 2 to 4 lanes")?;
                TypeKind::Vector(made.id(0)?, made.number(1)? as usize)
            }
            Op::TypeMatrix => TypeKind::Array(made.id(0)?, made.number(1)? as usize),
            Op::TypeArray => {
                let length = self.integer(made.id(1)?).ok_or("an array's length is not known")?;
                TypeKind::Array(made.id(0)?, length as usize)
            }
            Op::TypeStruct => TypeKind::Struct(made.ids().collect()),
            Op::TypePointer if let Operand::StorageClass(class) = made.operands[0] => {
                TypeKind::Pointer(class, made.id(1)?)
            }
            _ if made.class.opname.starts_with("Type") => {
                return Err(format!("it has the type Op{}", made.class.opname));
            }
            _ => {
                self.integers.extend(self.evaluate(made).map(|value| (id, value)));
                return Ok(());
            }
        };
        let (members, count) = match &kind {
            TypeKind::Vector(element, count) | TypeKind::Array(element, count) => {
                (std::slice::from_ref(element), *count)
            }
            TypeKind::Struct(members) => (&members[..], 1),
            _ => (&[][..], 1),
        };
        let (mut cells, mut depth) = (usize::from(matches!(kind, TypeKind::Scalar { .. })), 0);
        for &member in members {
            let member = self.known(member)?;
            require(member.cells > 0 && count > 0, "a type has a part that holds no number")?;
            (cells, depth) = (
                cells.saturating_add(member.cells.saturating_mul(count)),
                depth.max(member.depth + 1),
            );
        }
        within_limit(cells, MOST_CELLS, "numbers in one variable")?;
        within_limit(depth, DEEPEST, "types within each other")?;
        require(
            self.types.insert(id, KnownType { kind, cells, depth }).is_none(),
            "an id is defined twice",
        )
    }

    fn evaluate(&self, made: &Instruction) -> Option<u64> {
        let scalar =
            self.scalar(made.result_type?).ok().filter(|scalar| scalar.format().is_none())?;
        match (made.op(), made.operands.first()?) {
            (Op::Constant | Op::SpecConstant, _) => Some(made.number(0).ok()? & scalar.mask()),
            (_, &Operand::LiteralSpecConstantOpInteger(op)) if scalar != Scalar::Bool => {
                let op = operation(op).filter(|op| op.is_integer() && op.is_primitive())?;
                let args: Vec<_> = made.ids().map(|id| self.integer(id)).collect::<Option<_>>()?;
                let alu = Alu {
                    fpu: Fpu { format: Format::F32, policy: Policy::IEEE },
                    from: scalar,
                    to: scalar,
                };
                Some(op.apply(&alu, std::array::from_fn(|at| args.get(at).copied().unwrap_or(0))))
            }
            _ => None,
        }
    }

    pub fn integer(&self, id: Word) -> Option<u64> {
        self.integers.get(&id).copied()
    }

    pub fn has(&self, format: Format) -> bool {
        self.types.keys().any(|&ty| self.scalar(ty) == Ok(format.into()))
    }

    fn known(&self, ty: Word) -> Taken<&KnownType> {
        self.types.get(&ty).map_or_else(|| invalid("a type is not defined"), Ok)
    }

    pub fn kind(&self, ty: Word) -> Taken<&TypeKind> {
        self.known(ty).map(|known| &known.kind)
    }

    pub fn cells(&self, ty: Word) -> Taken<usize> {
        self.known(ty).map(|known| known.cells)
    }

    pub fn scalar(&self, ty: Word) -> Taken<Scalar> {
        if let TypeKind::Scalar { scalar, .. } = *self.kind(ty)? {
            Ok(scalar)
        } else {
            invalid("a scalar is needed")
        }
    }

    /// The type by which an operand or a result of this scalar type is shown.
    pub fn shown(&self, ty: Word) -> Taken<Scalar> {
        Ok(match *self.kind(ty)? {
            TypeKind::Scalar { scalar: Scalar::I32, is_signed: false } => Scalar::U32,
            TypeKind::Scalar { scalar: Scalar::I64, is_signed: false } => Scalar::U64,
            _ => self.scalar(ty)?,
        })
    }

    /// What a pointer points to. Any other type stands for itself.
    pub fn pointee(&self, ty: Word) -> Taken<Word> {
        Ok(if let TypeKind::Pointer(_, pointee) = *self.kind(ty)? { pointee } else { ty })
    }

    /// The type of each cell.
    pub fn scalars(&self, ty: Word) -> Taken<Vec<Scalar>> {
        Ok(match self.kind(ty)? {
            TypeKind::Scalar { scalar, .. } => vec![*scalar],
            TypeKind::Vector(element, count) | TypeKind::Array(element, count) => {
                self.scalars(*element)?.repeat(*count)
            }
            TypeKind::Struct(members) => members
                .iter()
                .map(|&member| self.scalars(member))
                .collect::<Taken<Vec<_>>>()?
                .concat(),
            _ => vec![],
        })
    }

    /// The type of a member or an element, and its first cell.
    pub fn part(&self, ty: Word, at: usize) -> Taken<(Word, usize)> {
        match self.kind(ty)? {
            &(TypeKind::Vector(element, count) | TypeKind::Array(element, count)) if at < count => {
                Ok((element, at * self.cells(element)?))
            }
            TypeKind::Struct(members) if at < members.len() => Ok((
                members[at],
                members[..at].iter().map(|&member| self.cells(member)).sum::<Taken<_>>()?,
            )),
            _ => invalid("an index lies outside its type"),
        }
    }

    /// The way down to a cell: each type that holds it with the index that is taken there, and the cell's own type.
    pub fn path(&self, mut ty: Word, mut cell: usize) -> Taken<(Vec<(Word, usize)>, Word)> {
        let mut path = vec![];
        loop {
            let at = match self.kind(ty)? {
                TypeKind::Vector(element, _) | TypeKind::Array(element, _) => {
                    cell / self.cells(*element)?
                }
                TypeKind::Struct(members) => {
                    let ends = members.iter().scan(0, |end, &member| {
                        *end += self.cells(member).ok()?;
                        Some(*end)
                    });
                    ends.take_while(|&end| end <= cell).count()
                }
                _ => return Ok((path, ty)),
            };
            path.push((ty, at));
            let (part, first) = self.part(ty, at)?;
            (ty, cell) = (part, cell - first);
        }
    }
}
