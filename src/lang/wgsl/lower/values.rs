//! Takes values of any type apart, chooses between them and updates them, leaf by leaf.

use super::builder::IrBuilder;
use super::types::{Composition, MOST_ELEMENTS, Shape};
use super::walk::{Index, Input, Tree, Walk, Walked};
use crate::float::{Scalar, Type};
use crate::ir::{Op, Opcode, Param, Spelling, ValueId};
use std::rc::Rc;

impl Walk<'_> {
    pub(super) fn composition(&self, shape: Shape) -> Walked<Composition> {
        shape.composition(self.module).or_else(|why| self.refuse(why))
    }

    pub(super) fn zero(&mut self, shape: Shape) -> Walked<Tree> {
        self.spend(1)?;
        Ok(match self.composition(shape)? {
            Composition::Leaf(ty) => {
                let zero = self.ir.constant(ty.scalar, 0);
                Tree::Leaf(self.ir.compose(vec![zero; ty.lanes]))
            }
            Composition::Parts(count) => {
                let parts = (0..count).map(|at| self.zero(shape.part(self.module, "", at).1));
                Tree::Parts(parts.collect::<Walked<_>>()?)
            }
        })
    }

    /// The IR's value for a scalar or a vector, or `None` for an aggregate.
    pub(super) fn leaf(&mut self, value: &Tree) -> Walked<Option<ValueId>> {
        match value {
            Tree::Leaf(id) => Ok(Some(*id)),
            Tree::Unread(input) if let Composition::Leaf(ty) = self.composition(input.shape)? => {
                Ok(Some(self.operand(input, ty)))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn id_of(&mut self, value: &Tree) -> Walked<ValueId> {
        self.leaf(value)?
            .map_or_else(|| self.refuse("foldcheck has no reference for this operation"), Ok)
    }

    pub(super) fn ids_of(&mut self, values: &[Tree]) -> Walked<Vec<ValueId>> {
        values.iter().map(|value| self.id_of(value)).collect()
    }

    fn operand(&mut self, input: &Input, ty: Type) -> ValueId {
        if let Some(&(id, _)) = self.read.get(&input.place) {
            return id;
        }
        let first = self.first_inputs.get(&*input.name).copied().unwrap_or(0);
        let id = self.ir.push(ty, Opcode::Input(first), vec![]);
        self.read.insert(input.place.clone(), (id, Param { name: input.name.clone(), ty }));
        id
    }

    fn count(&mut self, value: &Tree) -> Walked<usize> {
        Ok(match value {
            Tree::Leaf(id) => self.ir.ty(*id).lanes,
            Tree::Parts(parts) => parts.len(),
            Tree::Unread(input) => match self.composition(input.shape)? {
                Composition::Leaf(ty) => ty.lanes,
                Composition::Parts(count) => count,
            },
            Tree::Members(..) | Tree::Pointer(..) => 2,
        })
    }

    /// A member, an element, a column or a lane.
    fn part(&mut self, value: &Tree, at: usize) -> Walked<Tree> {
        if let Some(vector) = self.leaf(value)? {
            return Ok(Tree::Leaf(self.ir.lane(vector, at)));
        }
        Ok(match value {
            Tree::Parts(parts) => parts[at].clone(),
            Tree::Unread(input) => {
                let (name, shape) = input.shape.part(self.module, &input.name, at);
                let place = [&input.place[..], &[at]].concat();
                Tree::Unread(Input { name, place, shape }.into())
            }
            &Tree::Members(builtin, arg) => {
                let is_member = |known| matches!(known, Spelling::Member(name, _, member) if name == builtin && member as usize == at);
                let op = Op::find(is_member, Scalar::F32)
                    .map_or_else(|| self.refuse("there is no such member"), Ok)?;
                Tree::Leaf(self.ir.apply(op, vec![arg]))
            }
            Tree::Leaf(_) | Tree::Pointer(..) => return self.refuse("this has no parts"),
        })
    }

    pub(super) fn parts(&mut self, value: &Tree) -> Walked<Vec<Tree>> {
        let count = self.count(value)?;
        if count > MOST_ELEMENTS {
            return self
                .refuse(&format!("this array is over the limit of {MOST_ELEMENTS} elements"));
        }
        self.spend(count)?;
        (0..count).map(|at| self.part(value, at)).collect()
    }

    /// The IR's value for each scalar or vector in it, in order.
    pub(super) fn leaves(&mut self, value: &Tree) -> Walked<Vec<ValueId>> {
        if let Some(id) = self.leaf(value)? {
            return Ok(vec![id]);
        }
        let parts = self.parts(value)?;
        Ok(parts.iter().map(|part| self.leaves(part)).collect::<Walked<Vec<_>>>()?.concat())
    }

    /// Visits the leaves that have been made so far.
    pub(super) fn each_leaf(&mut self, value: &Tree, visit: fn(&mut IrBuilder, ValueId)) {
        match value {
            Tree::Leaf(id) | Tree::Members(_, id) => visit(&mut self.ir, *id),
            Tree::Parts(parts) => parts.iter().for_each(|part| self.each_leaf(part, visit)),
            Tree::Unread(_) | Tree::Pointer(..) => {}
        }
    }

    /// `yes` where `test` holds, and otherwise `no`.
    pub(super) fn choose(&mut self, test: ValueId, yes: &Tree, no: &Tree) -> Walked<Tree> {
        match (yes, no) {
            (Tree::Parts(a), Tree::Parts(b)) if Rc::ptr_eq(a, b) => return Ok(yes.clone()),
            (Tree::Unread(a), Tree::Unread(b)) if a.place == b.place => return Ok(yes.clone()),
            _ => {}
        }
        if let (Some(yes), Some(no)) = (self.leaf(yes)?, self.leaf(no)?) {
            return Ok(Tree::Leaf(self.ir.branch(test, yes, no)));
        }
        let pairs = self.parts(yes)?.into_iter().zip(self.parts(no)?);
        pairs.map(|(yes, no)| self.choose(test, &yes, &no)).collect::<Walked<_>>().map(Tree::Parts)
    }

    /// A value of the same shape, with each scalar or vector changed.
    pub(super) fn map_leaves(
        &mut self,
        value: &Tree,
        change: &impl Fn(&mut Self, ValueId) -> Walked<ValueId>,
    ) -> Walked<Tree> {
        if let Some(id) = self.leaf(value)? {
            return change(self, id).map(Tree::Leaf);
        }
        let parts = self.parts(value)?;
        parts
            .iter()
            .map(|part| self.map_leaves(part, change))
            .collect::<Walked<_>>()
            .map(Tree::Parts)
    }

    /// The same value, as one for which WGSL promises nothing.
    fn out_of_bounds(&mut self, value: &Tree) -> Walked<Tree> {
        self.map_leaves(value, &|walk, id| Ok(walk.ir.apply(Op::OutOfBounds, vec![id])))
    }

    /// The test that an index has a value.
    pub(super) fn equals(&mut self, id: ValueId, value: u64) -> ValueId {
        let constant = self.ir.constant(self.ir.ty(id).scalar, value);
        self.ir.apply(Op::IntEq, vec![id, constant])
    }

    /// An index that is out of bounds gives the last element, as it does under wgpu.
    pub(super) fn index(&mut self, value: &Tree, index: Index) -> Walked<Tree> {
        let last = self.count(value)? - 1;
        let id = match index {
            Index::Fixed(at) if at <= last => return self.part(value, at),
            Index::Fixed(_) => {
                return self.part(value, last).and_then(|part| self.out_of_bounds(&part));
            }
            Index::Computed(id) => id,
        };
        let parts = self.parts(value)?;
        let mut chosen = self.out_of_bounds(&parts[last])?;
        for (at, part) in parts.iter().enumerate().rev() {
            let test = self.equals(id, at as u64);
            chosen = self.choose(test, part, &chosen)?;
        }
        Ok(chosen)
    }

    /// `whole`, with `new` at the end of `path`.
    pub(super) fn updated(&mut self, whole: &Tree, path: &[Index], new: &Tree) -> Walked<Tree> {
        let Some((&index, rest)) = path.split_first() else { return Ok(new.clone()) };
        if let (Tree::Parts(old), Index::Fixed(at)) = (whole, index)
            && at < old.len()
        {
            // Copying the other elements is far less than a step for each.
            self.spend(1 + old.len() / 256)?;
            let mut parts = old.to_vec();
            parts[at] = self.updated(&old[at], rest, new)?;
            return Ok(Tree::Parts(parts.into()));
        }
        let old = self.parts(whole)?;
        let mut parts = old.clone();
        let last = parts.len() - 1;
        match index {
            Index::Fixed(at) => {
                parts[at.min(last)] = self.updated(&old[at.min(last)], rest, new)?
            }
            Index::Computed(id) => {
                for at in 0..=last {
                    let changed = self.updated(&old[at], rest, new)?;
                    let test = self.equals(id, at as u64);
                    parts[at] = self.choose(test, &changed, &old[at])?;
                }
            }
        }
        let updated = self.reassembled(whole, parts.clone())?;
        let id = match index {
            Index::Fixed(at) if at <= last => return Ok(updated),
            Index::Fixed(_) => return self.out_of_bounds(&updated),
            Index::Computed(id) => id,
        };
        parts[last] = self.updated(&old[last], rest, new)?;
        let stray = self.reassembled(whole, parts)?;
        let stray = self.out_of_bounds(&stray)?;
        let unsigned = match self.ir.ty(id).scalar {
            Scalar::U32 => id,
            _ => self.ir.apply(Op::ToU32, vec![id]),
        };
        let limit = self.ir.constant(Scalar::U32, last as u64);
        let is_inside = self.ir.apply(Op::IntLe, vec![unsigned, limit]);
        self.choose(is_inside, &updated, &stray)
    }

    /// A value of the same type as `like`.
    fn reassembled(&mut self, like: &Tree, parts: Vec<Tree>) -> Walked<Tree> {
        if self.leaf(like)?.is_none() {
            return Ok(Tree::Parts(parts.into()));
        }
        let lanes = self.ids_of(&parts)?;
        Ok(Tree::Leaf(self.ir.compose(lanes)))
    }
}
