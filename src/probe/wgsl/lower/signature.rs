//! What goes into a function and what comes out of it.
//!
//! Its inputs are its parameters and the module's variables and overrides. Its results are what it
//! returns and what its pointers point to or, if it has neither, the variables that it writes.

use super::values::{Input, Layout, Shape, Value};
use super::{Coverage, Meaning, Problem, Unrolled, Walk, Walked};
use crate::float::{MOST_LANES, Scalar};
use crate::probe::Param;
use crate::probe::wgsl::assembly::{PREFIX, unprefixed};
use crate::probe::wgsl::shadow::INITIAL;
use naga::{Handle, TypeInner};
use std::collections::BTreeSet;

/// A parameter, a variable or an override.
pub struct Root {
    /// As the user knows it.
    pub name: String,
    pub ty: Handle<naga::Type>,
    /// The address space, if it is a parameter that points into one.
    pub pointer: Option<naga::AddressSpace>,
    pub is_parameter: bool,
}

impl Root {
    /// The name of a variable or an override in the text that naga gets.
    pub fn declared(&self) -> String {
        format!("{PREFIX}{}", self.name.trim_start_matches("module."))
    }
}

/// One lane of the results.
#[derive(Clone)]
pub struct Output {
    /// The place among the roots of what holds it, or `None` for the value that is returned.
    pub root: Option<usize>,
    /// Such as `.colour[1]`.
    pub path: String,
}

impl Meaning {
    fn written_variables(&self) -> &BTreeSet<usize> {
        if self.written.get().is_none() {
            drop(self.walk(None, Coverage::Sketch));
        }
        self.written.get_or_init(BTreeSet::new)
    }

    /// The parameters, then the variables, then the overrides.
    pub fn roots(&self) -> Vec<Root> {
        let module = self.module();
        let mut roots = vec![];
        for argument in &self.entry().1.arguments {
            let (ty, pointer) = match module.types[argument.ty].inner {
                TypeInner::Pointer { base, space } => (base, Some(space)),
                _ => (argument.ty, None),
            };
            roots.push(Root {
                name: argument.name.clone().unwrap_or_default(),
                ty,
                pointer,
                is_parameter: true,
            });
        }
        let variables = module.global_variables.iter().map(|(_, own)| (&own.name, own.ty));
        for (name, ty) in
            variables.chain(module.overrides.iter().map(|(_, own)| (&own.name, own.ty)))
        {
            let mut name = unprefixed(name.as_deref().unwrap_or_default());
            if roots.iter().any(|root| root.name == name) {
                name = format!("module.{name}");
            }
            roots.push(Root { name, ty, pointer: None, is_parameter: false });
        }
        roots
    }

    /// The scalars and vectors of the input, or the part of one, that has this name.
    pub fn leaves_of(&self, wanted: &str) -> Option<Vec<Param>> {
        let module = self.module();
        let leads_there = |name: &str| {
            wanted
                .strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let root = self.roots().into_iter().find(|root| leads_there(&root.name))?;
        let mut name = root.name;
        let mut shape = Shape::Of(root.ty);
        while let (true, Layout::Parts(count)) = (name != wanted, shape.layout(module).ok()?) {
            let parts = (0..count).map(|at| shape.part(module, at));
            let mut parts = parts.map(|(suffix, part)| (format!("{name}{suffix}"), part));
            (name, shape) = parts.find(|(name, _)| leads_there(name))?;
        }
        let mut leaves = vec![];
        shape.leaves(module, &name, &mut leaves).ok().map(|()| leaves)
    }

    /// The bits that the module gives each part of an override or a private variable, where that is constant.
    /// `given` has the bits of each override that the user has set, from which another may follow.
    pub fn initial_values(&self, given: impl Fn(&str) -> Option<u64>) -> Vec<(String, Vec<u64>)> {
        let variables = self.module().global_variables.iter();
        let private = variables.filter(|(_, own)| own.space == naga::AddressSpace::Private);
        let private: Vec<_> = private.filter_map(|(_, own)| own.name.as_deref()).collect();
        let of_root = |root: &Root| {
            let declared = root.declared();
            let mut walk = Walk::new(self, Some(&[]), Coverage::AllCases);
            walk.declare(&self.roots());
            walk.start_overrides(&given);
            let value = match self.function(&format!("{INITIAL}{declared}")) {
                Some((_, function)) => walk.call(function, vec![]).ok()??,
                None if private.contains(&&*declared) => walk.zero(Shape::Of(root.ty)).ok()?,
                None => return None,
            };
            let nodes = walk.leaves(&value).ok()?;
            if !walk.read.is_empty() {
                return None;
            }
            let names = self.leaves_of(&root.name)?.into_iter().map(|leaf| leaf.name);
            Some(names.zip(walk.graph.values(&nodes)).collect::<Vec<_>>())
        };
        self.roots()
            .iter()
            .filter(|root| !root.is_parameter)
            .filter_map(of_root)
            .flatten()
            .collect()
    }
}

impl Walk<'_> {
    /// Sets up memory, and returns the value or the pointer of each root.
    fn declare(&mut self, roots: &[Root]) -> Vec<Value> {
        let unread = |(at, root): (usize, &Root)| {
            Value::Unread(
                Input { name: root.name.clone(), place: vec![at], shape: Shape::Of(root.ty) }
                    .into(),
            )
        };
        let mut values: Vec<_> = roots.iter().enumerate().map(unread).collect();
        let parameters = roots.iter().filter(|root| root.is_parameter).count();
        let variables = parameters..parameters + self.module.global_variables.len();
        self.overrides = values[variables.end..].into();
        for at in variables.chain((0..parameters).filter(|&at| roots[at].pointer.is_some())) {
            let pointer = Value::Pointer(self.memory.len(), [].into());
            self.memory.push(std::mem::replace(&mut values[at], pointer));
        }
        values
    }

    /// Gives each override the value that it was given, or else one that follows from those before it.
    fn start_overrides(&mut self, given: impl Fn(&str) -> Option<u64>) {
        let roots = self.meaning.roots();
        for (at, root) in roots[roots.len() - self.overrides.len()..].iter().enumerate() {
            let name = format!("{INITIAL}{}", root.declared());
            if let Some(bits) = given(&root.name)
                && let Some(leaves) = self.meaning.leaves_of(&root.name)
            {
                self.overrides[at] = Value::Node(self.graph.constant(leaves[0].ty.scalar, bits));
            } else if let Some((_, function)) = self.meaning.function(&name)
                && let Ok(Some(value)) = self.call(function, vec![])
                && self.leaves(&value).is_ok()
                && self.read.is_empty()
            {
                self.overrides[at] = value;
            }
            self.read.clear();
        }
    }

    pub(super) fn entry(mut self) -> Walked<Unrolled> {
        let (handle, function) = self.meaning.entry();
        let span = self.module.functions.get_span(handle);
        self.move_to(span);
        let roots = self.meaning.roots();
        let values = self.declare(&roots);
        // A plain parameter is an operand even if nothing reads it.
        let argument = |value: &Value| Ok(self.leaf(value)?.map_or(value.clone(), Value::Node));
        let arguments =
            values[..function.arguments.len()].iter().map(argument).collect::<Walked<_>>()?;
        let returned = self.call(function, arguments)?.ok_or(Problem::TooLong)?;
        self.span = span;

        let mut results = vec![(None, returned)];
        let pointers = values.iter().enumerate().filter_map(|(at, value)| match value {
            Value::Pointer(variable, _) => Some((at, *variable)),
            _ => None,
        });
        let is_void = function.result.is_none() && roots.iter().all(|root| root.pointer.is_none());
        // One case's walk may pass a store by, so the variables are those that the sketch found.
        if self.is_sketch() {
            self.meaning.written.get_or_init(|| self.written.clone());
        }
        for (at, variable) in pointers {
            if roots[at].is_parameter
                || (is_void && self.meaning.written_variables().contains(&variable))
            {
                results.push((Some(at), self.memory[variable].clone()));
            }
        }
        let mut leaves = vec![];
        for (root, value) in results {
            let nodes = self.leaves(&value)?;
            let mut names = vec![];
            match root.map(|at| roots[at].ty).or(function.result.as_ref().map(|result| result.ty)) {
                Some(ty) => Shape::Of(ty)
                    .leaves(self.module, "", &mut names)
                    .or_else(|why| self.refuse(why))?,
                None => {
                    names = nodes
                        .iter()
                        .enumerate()
                        .map(|(at, &node)| Param {
                            name: bare_part(at, nodes.len()),
                            ty: self.graph.ty(node),
                        })
                        .collect()
                }
            }
            leaves.extend(
                nodes
                    .into_iter()
                    .zip(names)
                    .map(|(node, leaf)| (node, Output { root, path: leaf.name })),
            );
        }
        if leaves.is_empty() {
            return self.refuse("this function gives no value");
        }
        let results = self.in_parts(leaves);
        results.iter().for_each(|&(node, _)| self.graph.place(node));
        let has_constant_expression = self.graph.has_constant_expression;
        let (nodes, places) = self.graph.in_order();
        Ok(Unrolled {
            has_constant_expression,
            nodes,
            results: results.into_iter().map(|(node, outputs)| (places[node], outputs)).collect(),
            decisions: self.decisions.iter().map(|&node| places[node]).collect(),
            params: self.read.into_values().map(|(_, param)| param).collect(),
        })
    }

    /// Gathers scalars and vectors into values of one type each, with no more lanes than a value has.
    fn in_parts(&mut self, leaves: Vec<(usize, Output)>) -> Vec<(usize, Vec<Output>)> {
        let mut parts: Vec<(Scalar, Vec<usize>, Vec<Output>)> = vec![];
        for (node, Output { root, path }) in leaves {
            let ty = self.graph.ty(node);
            let lane = |lane| Output {
                root,
                path: if ty.lanes == 1 { path.clone() } else { format!("{path}[{lane}]") },
            };
            let lanes = (0..ty.lanes).map(lane);
            match parts
                .iter_mut()
                .find(|(scalar, _, own)| *scalar == ty.scalar && own.len() + ty.lanes <= MOST_LANES)
            {
                Some((_, nodes, outputs)) => {
                    nodes.push(node);
                    outputs.extend(lanes);
                }
                None => parts.push((ty.scalar, vec![node], lanes.collect())),
            }
        }
        parts.into_iter().map(|(_, nodes, outputs)| (self.graph.compose(nodes), outputs)).collect()
    }
}

/// An expression's type is not declared. If it has parts, it is a matrix or an array.
fn bare_part(at: usize, count: usize) -> String {
    if count == 1 { String::new() } else { format!("[{at}]") }
}
