//! Names the scalars and vectors in a function's variables as its source does.

use super::lower::RootCells;
use super::module::{Operands, SpirvModule};
use super::prepare::Prepared;
use super::refusal::Taken;
use super::text::CellPlace;
use super::types::TypeKind;
use crate::float::Type;
use itertools::Itertools;
use rspirv::spirv::{Op, Word};
use std::collections::{HashMap, HashSet};

/// A scalar or a vector in a variable.
#[derive(Clone)]
pub struct NamedPart {
    pub first: CellPlace,
    pub ty: Type,
    /// A block's member goes without its block, if no other has its name.
    pub name: String,
    pub full_name: String,
    /// The number of its element, if it lies in an open array.
    pub element: Option<usize>,
}

/// What would break `NAME=VALUE` is replaced.
fn plain(name: &str) -> String {
    // That is glslang's name for what an entry point in HLSL returns.
    name.replace("@entryPointOutput", "output")
        .replace(|c: char| !c.is_alphanumeric() && c != '_' && c != '.', "_")
}

/// What a name starts with, before any member or index.
pub fn stem(name: &str) -> &str {
    name.split(['.', '[']).next().unwrap_or(name)
}

/// The parts that hold these cells, in their order. `source` is the module before it was prepared.
pub fn named_parts(
    (source, prepared): (&SpirvModule, &Prepared),
    roots: &[RootCells],
    cells: impl IntoIterator<Item = CellPlace>,
) -> Taken<Vec<NamedPart>> {
    let members: HashMap<_, _> = source
        .all(Op::MemberName)
        .filter_map(|name| Some(((name.id(0).ok()?, name.number(1).ok()?), name.string(2))))
        .collect();
    let types: HashMap<Word, Word> = roots.iter().map(|root| (root.id, root.ty)).collect();
    let mut parts: Vec<NamedPart> = vec![];
    for CellPlace { root, offset } in cells {
        let (path, scalar) = prepared.types.path(types[&root], offset)?;
        let (mut rest, mut lane, mut lanes) = (String::new(), 0, 1);
        for &(ty, at) in &path {
            // Compilers make up a name for the one member of a buffer that has no structure in its source.
            let member =
                members.get(&(ty, at as u64)).filter(|name| name.starts_with(char::is_alphabetic));
            match (prepared.types.kind(ty)?, member) {
                (TypeKind::Vector(_, count), _) => (lane, lanes) = (at, *count),
                (TypeKind::Struct(_), Some(member)) => rest += &format!(".{}", plain(member)),
                (TypeKind::Struct(all), None) if all.len() == 1 => {}
                (TypeKind::Struct(_), None) => rest += &format!(".member{at}"),
                _ => rest += &format!("[{at}]"),
            }
        }
        let first = CellPlace { root, offset: offset - lane };
        let member = rest.strip_prefix('.').filter(|_| prepared.roles.contains_key(&root));
        let own = prepared.names.get(&root).filter(|name| !name.is_empty()).map(|name| plain(name));
        let full_name = own.unwrap_or(format!("variable{root}")) + &rest;
        if parts.last().is_none_or(|last| last.first != first) {
            let (ty, name) = (
                Type::new(prepared.types.shown(scalar)?, lanes),
                member.unwrap_or(&full_name).into(),
            );
            let element = prepared.element_of(types[&root], offset)?.map(|(_, at)| at);
            parts.push(NamedPart { first, ty, name, full_name, element });
        }
    }
    let owners = parts
        .iter()
        .map(|part| (stem(&part.name).to_string(), part.first.root))
        .unique()
        .counts_by(|owner| owner.0);
    let mut taken = HashSet::new();
    for part in &mut parts {
        let name = if owners[stem(&part.name)] > 1 { &part.full_name } else { &part.name };
        let mut numbered =
            [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
        part.name = numbered.find(|name| taken.insert(name.clone())).unwrap_or_default();
    }
    Ok(parts)
}
