//! Defines and parses LLVM's types, with their sizes in AMDGPU's data layout.

use super::Parsed;
use super::cursor::Cursor;
use super::token::{Token, TokenKind};
use crate::error::excerpt;
use crate::float::{Format, MOST_LANES, Scalar, Type};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

const FLOAT_NAMES: [&str; 4] = ["half", "float", "double", "bfloat"];
/// Of a value. A type that only describes memory may have more.
const MOST_MEMBERS: usize = 4096;
const LARGEST_TYPE: usize = 1 << 40;
const DEEPEST_AGGREGATE: usize = 8;

/// As LLVM writes it.
pub fn type_name(ty: impl Into<Type>) -> String {
    let Type { scalar, lanes } = ty.into();
    let lane = match scalar.format() {
        Some(format) => FLOAT_NAMES[format as usize].into(),
        None => format!("i{}", scalar.free_bits()),
    };
    if lanes == 1 { lane } else { format!("<{lanes} x {lane}>") }
}

fn scalar_named(name: &str) -> Option<Scalar> {
    let float = FLOAT_NAMES.iter().zip(Format::VARIANTS).find(|(known, _)| **known == name);
    let bits = || name.strip_prefix('i')?.parse().ok().filter(|bits| (1..=64).contains(bits));
    float.map(|(_, &format)| format.into()).or_else(|| bits().map(Scalar::with_bits))
}

/// Fails for a type that no operand or result can have.
pub fn passable(scalar: Scalar) -> Parsed<Scalar> {
    match scalar {
        Scalar::Int(_) => Err(format!("it has an operand or a result of type {scalar}")),
        _ => Ok(scalar),
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ty {
    #[default]
    Void,
    /// A scalar if it has one lane.
    Lanes(Scalar, usize),
    /// With its size in bytes.
    Pointer(usize),
    /// A structure.
    Aggregate(Vec<Ty>),
    Array(Box<Ty>, usize),
}

impl Ty {
    pub const PRIVATE_POINTER: Self = Self::Pointer(4);
    /// A buffer's descriptor.
    pub const RESOURCE: Self = Self::Pointer(16);

    /// `space` is what stands in the brackets of `addrspace`.
    fn pointer_into(space: &[Token]) -> Parsed<Self> {
        match space.first().map_or("0", |space| space.text) {
            "0" | "1" | "4" => Ok(Self::Pointer(8)),
            "5" => Ok(Self::PRIVATE_POINTER),
            "8" => Ok(Self::RESOURCE),
            other => Err(format!("it uses address space {}", excerpt(other))),
        }
    }

    /// Those of a structure or an array.
    pub fn members(&self) -> Option<Vec<Self>> {
        match self {
            Self::Aggregate(members) => Some(members.clone()),
            Self::Array(element, length) => {
                Some(vec![(**element).clone(); MOST_MEMBERS.min(*length)])
            }
            _ => None,
        }
    }

    /// The scalars, vectors and pointers that it is made of, with their offsets.
    pub fn placed_leaves(&self) -> Vec<(usize, &Self)> {
        let placed: Vec<_> = match self {
            Self::Void => vec![],
            Self::Aggregate(members) => Self::offsets(members).into_iter().zip(members).collect(),
            Self::Array(element, length) => {
                let size = element.size();
                (0..*length).map(|at| (at * size, &**element)).collect()
            }
            leaf => return vec![(0, leaf)],
        };
        let within = placed.into_iter().map(|(start, member)| (start, member.placed_leaves()));
        within
            .flat_map(|(start, leaves)| {
                leaves.into_iter().map(move |(at, leaf)| (start + at, leaf))
            })
            .collect()
    }

    pub fn leaves(&self) -> Vec<&Self> {
        self.placed_leaves().into_iter().map(|(_, leaf)| leaf).collect()
    }

    /// Fails if it has too many leaves to list.
    pub fn of_value(self) -> Parsed<Self> {
        match self.weight() <= MOST_MEMBERS {
            true => Ok(self),
            false => Err(format!("a value is over the limit of {MOST_MEMBERS} members")),
        }
    }

    /// Of each lane of each leaf.
    pub fn kinds(&self) -> Parsed<Vec<Scalar>> {
        let of_leaf = |leaf: &Self| match *leaf {
            Self::Lanes(kind, lanes) => Ok(vec![kind; lanes]),
            _ => Err("it uses a pointer as a value".to_string()),
        };
        Ok(self.leaves().into_iter().map(of_leaf).collect::<Parsed<Vec<_>>>()?.concat())
    }

    pub fn lanes(&self) -> Parsed<(Scalar, usize)> {
        match *self {
            Self::Lanes(kind, lanes) => Ok((kind, lanes)),
            Self::Pointer(_) => Err("it uses a pointer as a value".into()),
            _ => {
                Err("it is not valid IR: a structure or an array stands in place of a number"
                    .into())
            }
        }
    }

    pub fn as_operand(&self) -> Parsed<Type> {
        let (kind, lanes) = self.lanes()?;
        Ok(Type::new(passable(kind)?, lanes))
    }

    /// How many members it has, at every level.
    fn weight(&self) -> usize {
        match self {
            Self::Aggregate(members) => members
                .iter()
                .fold(0, |sum, member| sum.saturating_add(member.weight().saturating_add(1))),
            Self::Array(element, length) => {
                element.weight().saturating_add(1).saturating_mul(*length)
            }
            _ => 0,
        }
    }

    /// By AMDGPU's data layout.
    pub fn alignment(&self) -> usize {
        match self {
            Self::Void => 1,
            Self::Lanes(kind, lanes) => (kind.bytes() * lanes).next_power_of_two(),
            Self::Pointer(bytes) => *bytes,
            Self::Array(element, _) => element.alignment(),
            Self::Aggregate(members) => members.iter().map(Self::alignment).max().unwrap_or(1),
        }
    }

    /// With its padding.
    pub fn size(&self) -> usize {
        match self {
            Self::Aggregate(members) => {
                Self::offsets(members)[members.len()].next_multiple_of(self.alignment())
            }
            Self::Array(element, length) => element.size() * length,
            _ => self.alignment(),
        }
    }

    /// Where each member starts, and then where the last one ends.
    pub fn offsets<'a>(members: impl IntoIterator<Item = &'a Self>) -> Vec<usize> {
        let mut offsets = vec![];
        let mut end = 0usize;
        for member in members {
            let start = end.next_multiple_of(member.alignment());
            offsets.push(start);
            end = start + member.size();
        }
        offsets.push(end);
        offsets
    }
}

impl Cursor<'_> {
    pub fn is_type(&self) -> bool {
        let names =
            ["void", "ptr", "fp128", "x86_fp80", "metadata", "label", "token", "<", "[", "{"];
        self.peek().is_some_and(|token| {
            let is_integer =
                token.text.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok());
            token.kind == TokenKind::Local
                || names.iter().any(|name| token.is(name))
                || (token.kind == TokenKind::Word
                    && (is_integer || scalar_named(token.text).is_some()))
        })
    }

    pub fn is_pointer_type(&self) -> bool {
        matches!(Self { ..*self }.ty(), Ok(Ty::Pointer(_)))
    }

    /// That of a value.
    pub fn ty(&mut self) -> Parsed<Ty> {
        self.ty_in_memory()?.of_value()
    }

    pub fn ty_in_memory(&mut self) -> Parsed<Ty> {
        self.ty_within(0)
    }

    fn ty_within(&mut self, depth: usize) -> Parsed<Ty> {
        if !self.is_type() {
            return self.unexpected("a type");
        } else if depth > DEEPEST_AGGREGATE {
            return Err(format!("a type is over the limit of {DEEPEST_AGGREGATE} levels"));
        }
        let token = self.take()?;
        let mut ty = match (token.kind, token.text) {
            (TokenKind::Local, _) => return Err("it uses a named type".into()),
            (_, "void") if depth == 0 => Ty::Void,
            (_, "ptr") => {
                let space = if self.eat("addrspace") { self.bracketed()? } else { &[] };
                Ty::pointer_into(space)?
            }
            (_, "<") if self.is("{") => {
                let packed = self.ty_within(depth + 1)?;
                let members = packed.members().unwrap_or_default();
                if members.iter().map(Ty::size).sum::<usize>() != packed.size()
                    || !members.iter().map(Ty::alignment).all_equal()
                {
                    return Err("it uses a packed structure".into());
                }
                self.expect(">").map(|()| packed)?
            }
            (_, "<" | "[") => {
                let count = self.number()?;
                self.expect("x")?;
                let member = self.ty_within(depth + 1)?;
                self.expect(if token.is("<") { ">" } else { "]" })?;
                match member {
                    _ if count.saturating_mul(member.size()) > LARGEST_TYPE => {
                        return Err("a type is over the limit of 2^40 bytes".into());
                    }
                    _ if token.is("[") => Ty::Array(member.into(), count),
                    Ty::Lanes(kind, 1) if (2..=MOST_LANES).contains(&count) => {
                        Ty::Lanes(kind, count)
                    }
                    Ty::Lanes(..) => {
                        return Err(format!(
                            "a vector is outside the limit of 2 to {MOST_LANES} lanes"
                        ));
                    }
                    _ => return Err("it uses a vector of pointers".into()),
                }
            }
            (_, "{") => {
                let mut members = vec![];
                while self.has_item(members.is_empty(), "}")? {
                    members.push(self.ty_within(depth + 1)?);
                }
                Ty::Aggregate(members)
            }
            (_, name) => Ty::Lanes(
                scalar_named(name).ok_or(format!("it uses the type {}", excerpt(name)))?,
                1,
            ),
        };
        // LLVM takes a typed pointer, such as `float addrspace(1)*`, for an opaque one.
        while self.is("*") || self.is("addrspace") {
            let space = if self.eat("addrspace") { self.bracketed()? } else { &[] };
            self.expect("*")?;
            ty = Ty::pointer_into(space)?;
        }
        Ok(ty)
    }
}
