//! Holds naga's module of one function with its floats masked, and names the function's inputs.

use super::types::{Composition, Shape};
use crate::ir::Param;
use crate::lang::wgsl::unit::{PREFIX, unprefixed};
use naga::{Handle, TypeInner};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::OnceLock;

index_vec::define_index_type! {
    /// A variable's place in the memory of a walk.
    pub struct VariableId = u32;
}

/// A function as naga reads it with its floats masked. Each walk starts from this.
#[derive(Debug, Serialize, Deserialize)]
pub struct MaskedModule {
    pub text: String,
    /// The function's name in that text.
    pub entry: String,
    /// Where each of the user's lines starts in the text.
    pub lines: Vec<(usize, u32)>,
    /// The user's functions that have the name of one of the prelude's intrinsics.
    pub namesakes: Vec<String>,
    /// The variables that the function may store to, which the first sketch finds.
    pub written: BTreeSet<VariableId>,
    /// A worker process parses the text again, if it needs to.
    #[serde(skip)]
    pub parsed: OnceLock<naga::Module>,
}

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
    /// Its name in the text that naga gets. A parameter's is that of the wrapper's variable for it.
    pub fn variable(&self) -> String {
        match self.is_parameter {
            true => format!("{PREFIX}0given_{}", self.name),
            false => format!("{PREFIX}{}", self.name.trim_start_matches("module.")),
        }
    }
}

/// The members and indices that lead from `whole` to `part`, such as `.colour[1]`, if any do.
pub fn path_from<'a>(whole: &str, part: &'a str) -> Option<&'a str> {
    part.strip_prefix(whole).filter(|path| path.is_empty() || path.starts_with(['.', '[']))
}

impl MaskedModule {
    pub fn module(&self) -> &naga::Module {
        self.parsed.get_or_init(|| {
            naga::front::wgsl::parse_str(&self.text).expect("it has been parsed before")
        })
    }

    pub fn function(&self, name: &str) -> Option<(Handle<naga::Function>, &naga::Function)> {
        self.module().functions.iter().find(|(_, function)| function.name.as_deref() == Some(name))
    }

    pub fn entry(&self) -> (Handle<naga::Function>, &naga::Function) {
        self.function(&self.entry).expect("the text was made for this function")
    }

    /// The parameters, then the variables, then the overrides.
    pub fn roots(&self) -> Vec<Root> {
        let module = self.module();
        let mut roots = vec![];
        for argument in &self.entry().1.arguments {
            let name = argument.name.clone().unwrap_or_default();
            let (ty, pointer) = match module.types[argument.ty].inner {
                TypeInner::Pointer { base, space } => (base, Some(space)),
                _ => (argument.ty, None),
            };
            roots.push(Root { name, ty, pointer, is_parameter: true });
        }
        let variables = module.global_variables.iter().map(|(_, global)| (&global.name, global.ty));
        let overrides = module.overrides.iter().map(|(_, global)| (&global.name, global.ty));
        for (name, ty) in variables.chain(overrides) {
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
        let leads_there = |(name, _): &(String, Shape)| path_from(name, wanted).is_some();
        let mut roots = self.roots().into_iter().map(|root| (root.name, Shape::Of(root.ty)));
        let (mut name, mut shape) = roots.find(leads_there)?;
        while let (true, Composition::Parts(count)) =
            (name != wanted, shape.composition(module).ok()?)
        {
            (name, shape) = (0..count).map(|at| shape.part(module, &name, at)).find(leads_there)?;
        }
        let mut leaves = vec![];
        shape.leaves(module, &name, &mut leaves).ok().map(|()| leaves)
    }
}
