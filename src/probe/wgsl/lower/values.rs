//! Values of every type as trees of scalars and vectors, and the variables that hold them.

use super::{Walk, Walked};
use crate::float::{Scalar, Type};
use crate::probe::{NodeKind, Op, Param, Spelling};
use naga::common::wgsl::TryToWgsl;
use naga::{ArraySize, Handle, TypeInner};
use std::rc::Rc;

const MOST_ELEMENTS: usize = 4096;

/// A type, or a matrix's column, for which naga's module may have none.
#[derive(Clone, Copy)]
pub enum Shape {
    Of(Handle<naga::Type>),
    Column(naga::Scalar, usize),
}

pub enum Layout {
    Leaf(Type),
    /// A structure, an array or a matrix of so many parts.
    Parts(usize),
}

#[derive(Clone)]
pub enum Value {
    Node(usize),
    Parts(Rc<[Value]>),
    /// An input, or a part of one, which becomes operands only as far as it is read.
    Unread(Rc<Input>),
    /// What `modf` or `frexp` gives for a node. Only the member that is taken is computed.
    Members(&'static str, usize),
    /// A variable, and the indices that lead into it.
    Pointer(usize, Rc<[Index]>),
}

pub struct Input {
    /// As the user writes it, such as `light.colour` or `m[2]`.
    pub name: String,
    /// Operands are sorted by this.
    pub place: Vec<usize>,
    pub shape: Shape,
}

#[derive(Clone, Copy)]
pub enum Index {
    Fixed(usize),
    /// By the value of this node.
    Computed(usize),
}

pub fn scalar_of(scalar: naga::Scalar) -> Result<Scalar, &'static str> {
    let own = scalar.try_to_wgsl().and_then(|name| name.parse().ok());
    own.filter(|own: &Scalar| own.is_in_wgsl())
        .ok_or("a probe's numbers are f16, f32, f64, i32, u32, u64 and bool")
}

impl Shape {
    /// Fails with what cannot be had.
    pub fn layout(self, module: &naga::Module) -> Result<Layout, &'static str> {
        let leaf = |scalar, lanes| Ok(Layout::Leaf(Type::new(scalar_of(scalar)?, lanes)));
        let ty = match self {
            Self::Column(scalar, rows) => return leaf(scalar, rows),
            Self::Of(ty) => ty,
        };
        match module.types[ty].inner {
            TypeInner::Scalar(scalar) => leaf(scalar, 1),
            TypeInner::Vector { size, scalar } => leaf(scalar, size as usize),
            TypeInner::Matrix { columns, .. } => Ok(Layout::Parts(columns as usize)),
            TypeInner::Struct { ref members, .. } => Ok(Layout::Parts(members.len())),
            TypeInner::Array { size: ArraySize::Constant(size), .. } => {
                Ok(Layout::Parts(size.get() as usize))
            }
            TypeInner::Array { .. } => Err(
                "a buffer of unknown length cannot be an operand; pass the elements that are needed",
            ),
            TypeInner::Atomic(_) => {
                Err("an atomic depends on other invocations, so it has no reference")
            }
            _ => Err(
                "a texture or a sampler cannot be an operand; pass the value that is read from it",
            ),
        }
    }

    /// One of its parts, with what follows a name to select it.
    pub fn part(self, module: &naga::Module, at: usize) -> (String, Self) {
        let Self::Of(ty) = self else { return (String::new(), self) };
        match module.types[ty].inner {
            TypeInner::Matrix { rows, scalar, .. } => {
                (format!("[{at}]"), Self::Column(scalar, rows as usize))
            }
            TypeInner::Array { base, .. } => (format!("[{at}]"), Self::Of(base)),
            TypeInner::Struct { ref members, .. } => (
                format!(".{}", members[at].name.as_deref().unwrap_or_default()),
                Self::Of(members[at].ty),
            ),
            _ => (String::new(), self),
        }
    }

    /// Each scalar or vector in it, named from `name`, up to a limit.
    pub fn leaves(
        self,
        module: &naga::Module,
        name: &str,
        all: &mut Vec<Param>,
    ) -> Result<(), &'static str> {
        match self.layout(module)? {
            _ if all.len() > MOST_ELEMENTS => {
                return Err("this is over the limit of 4096 scalars and vectors");
            }
            Layout::Leaf(ty) => all.push(Param { name: name.into(), ty }),
            Layout::Parts(count) => {
                for at in 0..count {
                    let (suffix, part) = self.part(module, at);
                    part.leaves(module, &format!("{name}{suffix}"), all)?;
                }
            }
        }
        Ok(())
    }
}

impl Walk<'_> {
    pub(super) fn layout(&self, shape: Shape) -> Walked<Layout> {
        shape.layout(self.module).or_else(|why| self.refuse(why))
    }

    pub(super) fn zero(&mut self, shape: Shape) -> Walked<Value> {
        self.spend(1)?;
        Ok(match self.layout(shape)? {
            Layout::Leaf(ty) => {
                let zero = self.graph.constant(ty.scalar, 0);
                Value::Node(self.graph.compose(vec![zero; ty.lanes]))
            }
            Layout::Parts(count) => {
                let parts = (0..count).map(|at| self.zero(shape.part(self.module, at).1));
                Value::Parts(parts.collect::<Walked<_>>()?)
            }
        })
    }

    /// The node of a scalar or a vector, or `None` for an aggregate.
    pub(super) fn leaf(&mut self, value: &Value) -> Walked<Option<usize>> {
        match value {
            Value::Node(node) => Ok(Some(*node)),
            Value::Unread(input) if let Layout::Leaf(ty) = self.layout(input.shape)? => {
                Ok(Some(self.operand(input, ty)))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn node(&mut self, value: &Value) -> Walked<usize> {
        self.leaf(value)?
            .map_or_else(|| self.refuse("foldcheck has no reference for this operation"), Ok)
    }

    fn operand(&mut self, input: &Input, ty: Type) -> usize {
        if let Some(&(node, _)) = self.read.get(&input.place) {
            return node;
        }
        let index =
            self.params.map(|params| params.iter().position(|param| param.name == input.name));
        let node = self.graph.push(ty, NodeKind::Operand(index.flatten().unwrap_or(0)), vec![]);
        self.read.insert(input.place.clone(), (node, Param { name: input.name.clone(), ty }));
        node
    }

    fn count(&mut self, value: &Value) -> Walked<usize> {
        Ok(match value {
            Value::Node(node) => self.graph.ty(*node).lanes,
            Value::Parts(parts) => parts.len(),
            Value::Unread(input) => match self.layout(input.shape)? {
                Layout::Leaf(ty) => ty.lanes,
                Layout::Parts(count) => count,
            },
            Value::Members(..) | Value::Pointer(..) => 2,
        })
    }

    /// A member, an element, a column or a lane.
    fn part(&mut self, value: &Value, at: usize) -> Walked<Value> {
        if let Some(vector) = self.leaf(value)? {
            return Ok(Value::Node(self.graph.lane(vector, at)));
        }
        Ok(match value {
            Value::Parts(parts) => parts[at].clone(),
            Value::Unread(input) => {
                let (suffix, shape) = input.shape.part(self.module, at);
                let place = [&input.place[..], &[at]].concat();
                Value::Unread(
                    Input { name: format!("{}{suffix}", input.name), place, shape }.into(),
                )
            }
            &Value::Members(builtin, arg) => {
                let is_member = |known| matches!(known, Spelling::Member(name, _, own) if name == builtin && own as usize == at);
                let op = Op::find(is_member, Scalar::F32)
                    .map_or_else(|| self.refuse("there is no such member"), Ok)?;
                Value::Node(self.graph.apply(op, vec![arg]))
            }
            Value::Node(_) | Value::Pointer(..) => return self.refuse("this has no parts"),
        })
    }

    pub(super) fn parts(&mut self, value: &Value) -> Walked<Vec<Value>> {
        let count = self.count(value)?;
        if count > MOST_ELEMENTS {
            return self
                .refuse(&format!("this array is over the limit of {MOST_ELEMENTS} elements"));
        }
        self.spend(count)?;
        (0..count).map(|at| self.part(value, at)).collect()
    }

    /// The node of each scalar or vector in it, in order.
    pub(super) fn leaves(&mut self, value: &Value) -> Walked<Vec<usize>> {
        if let Some(node) = self.leaf(value)? {
            return Ok(vec![node]);
        }
        let parts = self.parts(value)?;
        Ok(parts.iter().map(|part| self.leaves(part)).collect::<Walked<Vec<_>>>()?.concat())
    }

    /// Visits the nodes that it holds so far.
    pub(super) fn each_node(&mut self, value: &Value, visit: fn(&mut super::Graph, usize)) {
        match value {
            Value::Node(node) | Value::Members(_, node) => visit(&mut self.graph, *node),
            Value::Parts(parts) => parts.iter().for_each(|part| self.each_node(part, visit)),
            Value::Unread(_) | Value::Pointer(..) => {}
        }
    }

    /// `yes` where `test` holds, and otherwise `no`.
    pub(super) fn choose(&mut self, test: usize, yes: &Value, no: &Value) -> Walked<Value> {
        match (yes, no) {
            (Value::Parts(a), Value::Parts(b)) if Rc::ptr_eq(a, b) => return Ok(yes.clone()),
            (Value::Unread(a), Value::Unread(b)) if a.place == b.place => return Ok(yes.clone()),
            _ => {}
        }
        if let (Some(yes), Some(no)) = (self.leaf(yes)?, self.leaf(no)?) {
            return Ok(Value::Node(self.graph.branch(test, yes, no)));
        }
        let pairs = self.parts(yes)?.into_iter().zip(self.parts(no)?);
        pairs.map(|(yes, no)| self.choose(test, &yes, &no)).collect::<Walked<_>>().map(Value::Parts)
    }

    /// The same value, as one for which WGSL promises nothing.
    fn out_of_bounds(&mut self, value: &Value) -> Walked<Value> {
        if let Some(node) = self.leaf(value)? {
            return Ok(Value::Node(self.graph.apply(Op::OutOfBounds, vec![node])));
        }
        let parts = self.parts(value)?;
        parts.iter().map(|part| self.out_of_bounds(part)).collect::<Walked<_>>().map(Value::Parts)
    }

    /// The test that an index has a value.
    pub(super) fn equals(&mut self, node: usize, value: u64) -> usize {
        let constant = self.graph.constant(self.graph.ty(node).scalar, value);
        self.graph.apply(Op::IntEq, vec![node, constant])
    }

    /// An index that is out of bounds gives the last element, as it does under wgpu.
    pub(super) fn index(&mut self, value: &Value, index: Index) -> Walked<Value> {
        let last = self.count(value)? - 1;
        let node = match index {
            Index::Fixed(at) if at <= last => return self.part(value, at),
            Index::Fixed(_) => {
                return self.part(value, last).and_then(|part| self.out_of_bounds(&part));
            }
            Index::Computed(node) => node,
        };
        let parts = self.parts(value)?;
        let mut chosen = self.out_of_bounds(&parts[last])?;
        for (at, part) in parts.iter().enumerate().rev() {
            let test = self.equals(node, at as u64);
            chosen = self.choose(test, part, &chosen)?;
        }
        Ok(chosen)
    }

    /// `whole`, with `new` at the end of `path`.
    pub(super) fn updated(&mut self, whole: &Value, path: &[Index], new: &Value) -> Walked<Value> {
        let Some((&index, rest)) = path.split_first() else { return Ok(new.clone()) };
        let old = self.parts(whole)?;
        let mut parts = old.clone();
        let last = parts.len() - 1;
        match index {
            Index::Fixed(at) => {
                parts[at.min(last)] = self.updated(&old[at.min(last)], rest, new)?
            }
            Index::Computed(node) => {
                for at in 0..=last {
                    let changed = self.updated(&old[at], rest, new)?;
                    let test = self.equals(node, at as u64);
                    parts[at] = self.choose(test, &changed, &old[at])?;
                }
            }
        }
        let updated = self.reassembled(whole, parts.clone())?;
        let node = match index {
            Index::Fixed(at) if at <= last => return Ok(updated),
            Index::Fixed(_) => return self.out_of_bounds(&updated),
            Index::Computed(node) => node,
        };
        parts[last] = self.updated(&old[last], rest, new)?;
        let stray = self.reassembled(whole, parts)?;
        let stray = self.out_of_bounds(&stray)?;
        let unsigned = match self.graph.ty(node).scalar {
            Scalar::U32 => node,
            _ => self.graph.apply(Op::ToU32, vec![node]),
        };
        let limit = self.graph.constant(Scalar::U32, last as u64);
        let is_inside = self.graph.apply(Op::IntLe, vec![unsigned, limit]);
        self.choose(is_inside, &updated, &stray)
    }

    /// A value of the same type as `like`.
    fn reassembled(&mut self, like: &Value, parts: Vec<Value>) -> Walked<Value> {
        if self.leaf(like)?.is_none() {
            return Ok(Value::Parts(parts.into()));
        }
        let lanes = parts.iter().map(|part| self.node(part)).collect::<Walked<_>>()?;
        Ok(Value::Node(self.graph.compose(lanes)))
    }
}
