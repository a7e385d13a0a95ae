//! Sets up the inputs of a walk, and gathers its results.
//!
//! A function's inputs are its parameters and the module's variables and overrides. Its results are
//! what it returns and what its pointers point to or, with neither, the variables that it writes.

use super::module::{MaskedModule, Root, VariableId};
use super::types::Shape;
use super::walk::{Coverage, Input, Problem, Tree, Walk, Walked};
use crate::float::{MOST_LANES, Scalar};
use crate::ir::{Function, Param, ValueId};
use crate::lang::wgsl::masked::INITIAL;
use std::collections::BTreeSet;

/// The wrapper's name for the value that the function returns.
pub const RETURNED: &str = "result";

/// The outcome of a walk.
pub struct Unrolled {
    /// It has no results, and some instructions that nothing needs.
    pub function: Function,
    /// Each part of the results, with the expression by which the wrapper reads each of its lanes.
    pub results: Vec<(ValueId, Vec<String>)>,
    /// The values that an oracle was asked about.
    pub decisions: Vec<ValueId>,
    /// Whether a front end would fold some float operation before any operand is known.
    pub has_constant_expression: bool,
    /// The operands that were read, and the variables that were stored to.
    pub params: Vec<Param>,
    pub written: BTreeSet<VariableId>,
}

impl MaskedModule {
    /// `params` is empty for the first sketch, which finds them.
    pub fn walk<'a>(&'a self, params: &'a [Param], coverage: Coverage<'a>) -> Walked<Unrolled> {
        Walk::new(self, params, coverage).entry()
    }

    /// The bits that the module gives each part of an override or a private variable, where that is constant.
    /// `given` has the bits of each override that the user has set, from which another may follow.
    pub fn initial_values(&self, given: impl Fn(&str) -> Option<u64>) -> Vec<(String, Vec<u64>)> {
        let roots = self.roots();
        let is_private = |root: &Root| {
            let mut variables = self.module().global_variables.iter().map(|(_, global)| global);
            variables.any(|global| {
                global.space == naga::AddressSpace::Private && global.name == Some(root.variable())
            })
        };
        let of_root = |root: &Root| {
            let mut walk = Walk::new(self, &[], Coverage::AllCases);
            walk.declare(&roots);
            walk.start_overrides(&roots, &given);
            let value = match self.initialiser(root) {
                Some(function) => walk.call(function, vec![]).ok()??,
                None if is_private(root) => walk.zero(Shape::Of(root.ty)).ok()?,
                None => return None,
            };
            let ids = walk.leaves(&value).ok()?;
            if !walk.read.is_empty() {
                return None;
            }
            let names = self.leaves_of(&root.name)?.into_iter().map(|leaf| leaf.name);
            Some(names.zip(walk.ir.values(&ids)).collect::<Vec<_>>())
        };
        roots.iter().filter(|root| !root.is_parameter).filter_map(of_root).flatten().collect()
    }

    fn initialiser(&self, root: &Root) -> Option<&naga::Function> {
        Some(self.function(&format!("{INITIAL}{}", root.variable()))?.1)
    }
}

impl Walk<'_> {
    /// Sets up memory, and returns the value or the pointer of each root.
    fn declare(&mut self, roots: &[Root]) -> Vec<Tree> {
        let unread = |(at, root): (usize, &Root)| {
            let input =
                Input { name: root.name.clone(), place: vec![at], shape: Shape::Of(root.ty) };
            Tree::Unread(input.into())
        };
        let mut values: Vec<_> = roots.iter().enumerate().map(unread).collect();
        let parameters = roots.iter().filter(|root| root.is_parameter).count();
        let variables = parameters..parameters + self.module.global_variables.len();
        self.overrides = values[variables.end..].into();
        for at in variables.chain((0..parameters).filter(|&at| roots[at].pointer.is_some())) {
            values[at] = Tree::Pointer(self.memory.push(values[at].clone()), [].into());
        }
        values
    }

    /// Gives each override the value that it was given, or else one that follows from those before it.
    fn start_overrides(&mut self, roots: &[Root], given: impl Fn(&str) -> Option<u64>) {
        for (at, root) in roots[roots.len() - self.overrides.len()..].iter().enumerate() {
            if let Some(bits) = given(&root.name)
                && let Some(leaves) = self.masked.leaves_of(&root.name)
            {
                self.overrides[at] = Tree::Leaf(self.ir.constant(leaves[0].ty.scalar, bits));
            } else if let Some(function) = self.masked.initialiser(root)
                && let Ok(Some(value)) = self.call(function, vec![])
                && self.leaves(&value).is_ok()
                && self.read.is_empty()
            {
                self.overrides[at] = value;
            }
            self.read.clear();
        }
    }

    fn entry(mut self) -> Walked<Unrolled> {
        let (handle, function) = self.masked.entry();
        let span = self.module.functions.get_span(handle);
        self.move_to(span);
        let roots = self.masked.roots();
        let values = self.declare(&roots);
        // A plain parameter is an operand even if nothing reads it.
        let argument = |value: &Tree| Ok(self.leaf(value)?.map_or(value.clone(), Tree::Leaf));
        let arguments =
            values[..function.arguments.len()].iter().map(argument).collect::<Walked<_>>()?;
        let returned = self.call(function, arguments)?.ok_or(Problem::TooLong)?;
        self.span = span;

        let return_type = function.result.as_ref().map(|result| result.ty);
        let mut results = vec![(RETURNED.into(), return_type, returned)];
        let is_void = return_type.is_none() && roots.iter().all(|root| root.pointer.is_none());
        // One case's walk may pass a store by, so the variables are those that the sketch found.
        let written = if self.is_sketch() { &self.written } else { &self.masked.written };
        for (root, value) in roots.iter().zip(&values) {
            if let Tree::Pointer(variable, _) = value
                && (root.is_parameter || (is_void && written.contains(variable)))
            {
                results.push((root.variable(), Some(root.ty), self.memory[*variable].clone()));
            }
        }
        let mut leaves = vec![];
        for (name, ty, value) in results {
            let ids = self.leaves(&value)?;
            let names = self.leaf_names(name, ty.map(Shape::Of), ids.len())?;
            leaves.extend(ids.into_iter().zip(names));
        }
        if leaves.is_empty() {
            return self.refuse("this function gives no value");
        }
        let results = self.in_parts(leaves);
        results.iter().for_each(|&(id, _)| self.ir.place(id));
        let has_constant_expression = self.ir.has_constant_expression;
        let (function, places) = self.ir.in_order();
        Ok(Unrolled {
            has_constant_expression,
            function,
            results: results.into_iter().map(|(id, lanes)| (places[id], lanes)).collect(),
            decisions: self.decisions.iter().map(|&id| places[id]).collect(),
            params: self.read.into_values().map(|(_, param)| param).collect(),
            written: self.written,
        })
    }

    /// How WGSL reads each of the `count` scalars and vectors in what has this name.
    fn leaf_names(&self, name: String, shape: Option<Shape>, count: usize) -> Walked<Vec<String>> {
        // An expression's type is not declared. If it has parts, it is a matrix or an array.
        let Some(shape) = shape else { return Ok(indexed(name, count)) };
        let mut leaves = vec![];
        shape.leaves(self.module, &name, &mut leaves).or_else(|why| self.refuse(why))?;
        Ok(leaves.into_iter().map(|leaf| leaf.name).collect())
    }

    /// Gathers scalars and vectors into values of one type each, with no more lanes than a value has.
    fn in_parts(&mut self, leaves: Vec<(ValueId, String)>) -> Vec<(ValueId, Vec<String>)> {
        let mut parts: Vec<(Scalar, Vec<ValueId>, Vec<String>)> = vec![];
        for (id, name) in leaves {
            let ty = self.ir.ty(id);
            let mut of_type = parts.iter_mut().filter(|(scalar, ..)| *scalar == ty.scalar);
            match of_type.find(|(.., lanes)| lanes.len() + ty.lanes <= MOST_LANES) {
                Some((_, ids, lanes)) => {
                    ids.push(id);
                    lanes.extend(indexed(name, ty.lanes));
                }
                None => parts.push((ty.scalar, vec![id], indexed(name, ty.lanes))),
            }
        }
        parts.into_iter().map(|(_, ids, lanes)| (self.ir.compose(ids), lanes)).collect()
    }
}

/// The name with each index after it, or alone if there is only one.
fn indexed(name: String, count: usize) -> Vec<String> {
    if count == 1 { vec![name] } else { (0..count).map(|at| format!("{name}[{at}]")).collect() }
}
