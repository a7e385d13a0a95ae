//! The typed expression that both the shader printer and the reference use.

use super::wgsl::{Oracle, Written};
use super::{Op, Spelling};
use crate::float::{Format, Kind, Scalar, Type, Value};
use crate::llvm::Function;
use crate::vocabulary::{ProbeId, Variant};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The bits of every lane of every operand, in parameter order.
pub type Case = Vec<u64>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Param {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeKind {
    Operand(usize),
    Constant(u64),
    /// A vector of its arguments' lanes.
    Compose,
    Lane(usize),
    Apply(Op),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub ty: Type,
    pub kind: NodeKind,
    /// Indices of earlier nodes.
    pub args: Vec<usize>,
    /// In the user's text, or 0 if that is not known.
    #[serde(skip)]
    pub line: u32,
}

impl Node {
    pub fn new(ty: Type, kind: NodeKind, args: Vec<usize>) -> Self {
        Self { ty, kind, args, line: 0 }
    }
}

/// The nodes that some of `roots` depend on, with the new place of each old node.
pub fn needed(nodes: &[Node], roots: &[usize]) -> (Vec<Node>, Vec<usize>) {
    let mut is_needed = vec![false; nodes.len()];
    roots.iter().for_each(|&root| is_needed[root] = true);
    for index in (0..nodes.len()).rev() {
        for &arg in &nodes[index].args {
            is_needed[arg] |= is_needed[index];
        }
    }
    let mut kept = vec![];
    let mut places = vec![];
    for (node, is_needed) in nodes.iter().zip(is_needed) {
        places.push(kept.len());
        if is_needed {
            kept.push(Node {
                args: node.args.iter().map(|&arg| places[arg]).collect(),
                ..node.clone()
            });
        }
    }
    (kept, places)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    pub name: String,
    /// The type that `T` stood for.
    pub ty: Type,
    pub params: Vec<Param>,
    /// Every node feeds the last one, which is the result.
    pub nodes: Vec<Node>,
    /// A function in LLVM IR, which then has the meaning. The nodes give only its result's type.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ir: Option<Arc<Function>>,
    /// A function in WGSL that reaches the compiler as it was written, and not as its nodes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Arc<Written>>,
    /// For a browser, in place of the nodes: those would hide its constant expressions from the front end.
    #[serde(skip)]
    pub verbatim: Option<Arc<Written>>,
    /// Whether its f64 operands stand for abstract numbers, which only naga's constant folding has.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_abstract: bool,
}

impl Probe {
    pub fn new(name: &str, ty: Type, params: Vec<Param>, nodes: Vec<Node>) -> Self {
        Self {
            name: name.into(),
            ty,
            params,
            nodes,
            ir: None,
            written: None,
            verbatim: None,
            is_abstract: false,
        }
    }

    /// Whether a loop's length depends on the operands. The nodes then only list what it computes,
    /// and [`Self::for_one_case`] gives its value.
    pub fn follows_each_case(&self) -> bool {
        self.written.as_ref().is_some_and(|written| !written.is_unrolled)
    }

    /// The probe with its loops unrolled for the one case that the oracle knows. `None` if that is
    /// over the step limit.
    pub fn for_one_case(&self, oracle: &mut dyn Oracle) -> Option<Self> {
        let written = self.written.as_ref()?;
        let unrolled = written.unroll(&self.params, oracle)?;
        let (nodes, _) = needed(&unrolled.nodes, &[unrolled.results[written.part].0]);
        Some(Self::new(&self.name, self.ty, self.params.clone(), nodes))
    }

    /// Its nodes for one case together with the conditions that were decided on the way, and the
    /// place of its result. `None` if that is over the step limit.
    pub fn with_conditions(&self, oracle: &mut dyn Oracle) -> Option<(Vec<Node>, usize)> {
        let Some(written) = &self.written else {
            return Some((self.nodes.clone(), self.nodes.len() - 1));
        };
        let unrolled = written.unroll(&self.params, oracle)?;
        let result = unrolled.results[written.part].0;
        let (nodes, places) =
            needed(&unrolled.nodes, &[&unrolled.decisions[..], &[result]].concat());
        Some((nodes, places[result]))
    }

    /// Into how many probes its function's results are split.
    pub fn part_count(&self) -> usize {
        let in_ir = self.ir.as_ref().map(|function| function.part_count);
        in_ir.or(self.written.as_ref().map(|written| written.part_count)).unwrap_or(1)
    }

    /// Why a variant would compile nothing new of it, or could not be run, if that is so.
    pub fn lacks_variant(&self, variant: Variant) -> Option<&'static str> {
        match (&self.ir, &self.written) {
            (Some(function), _) => function.lacks_variant(variant),
            _ if self.is_abstract && variant != Variant::Literal => {
                Some("only a literal can be an abstract number")
            }
            (_, Some(written)) if !written.is_expression && variant.by_front_end() => {
                Some("naga folds no variable, loop or call")
            }
            (_, Some(written)) if !written.is_expression && variant == Variant::Undef => {
                Some("a loop or an index may go astray on an undefined operand")
            }
            _ => None,
        }
    }

    /// The probe that gives its one operand back.
    pub fn copy(ty: Type) -> Self {
        let params = vec![Param { name: "a".into(), ty }];
        Self::new("transport", ty, params, vec![Node::new(ty, NodeKind::Operand(0), vec![])])
    }

    pub fn id(&self) -> ProbeId {
        ProbeId::new(&self.name, self.ty)
    }

    pub fn result(&self) -> Type {
        self.nodes[self.nodes.len() - 1].ty
    }

    /// The type of each entry of a [`Case`].
    pub fn inputs(&self) -> impl Iterator<Item = Scalar> + '_ {
        self.params.iter().flat_map(|param| std::iter::repeat_n(param.ty.scalar, param.ty.lanes))
    }

    /// Where an operand's lanes lie in a [`Case`].
    pub fn lanes_of(&self, operand: usize) -> std::ops::Range<usize> {
        let start = self.params[..operand].iter().map(|param| param.ty.lanes).sum();
        start..start + self.params[operand].ty.lanes
    }

    /// The operand that an entry of a [`Case`] belongs to, and which lane of it that is.
    pub fn operand_of(&self, input: usize) -> (usize, usize) {
        let operand =
            (0..self.params.len()).find(|&at| self.lanes_of(at).contains(&input)).unwrap_or(0);
        (operand, input - self.lanes_of(operand).start)
    }

    pub fn operands(&self, case: &[u64]) -> Vec<Value> {
        let value =
            |(index, param): (usize, &Param)| Value::new(param.ty, &case[self.lanes_of(index)]);
        self.params.iter().enumerate().map(value).collect()
    }

    /// The most special kind of float among a case's operands.
    pub fn kind_of(&self, case: &[u64]) -> Kind {
        let kinds =
            self.inputs().zip(case).filter_map(|(ty, &bits)| Some(Kind::of(ty.format()?, bits)));
        kinds.max().unwrap_or(Kind::Normal)
    }

    pub fn scalars(&self) -> BTreeSet<Scalar> {
        let in_text = self.written.iter().flat_map(|written| written.scalars.iter().copied());
        self.inputs().chain(self.nodes.iter().map(|node| node.ty.scalar)).chain(in_text).collect()
    }

    pub fn formats(&self) -> BTreeSet<Format> {
        self.scalars().into_iter().filter_map(Scalar::format).collect()
    }

    pub fn ops(&self) -> impl Iterator<Item = Op> + '_ {
        self.nodes.iter().filter_map(|node| match node.kind {
            NodeKind::Apply(op) => Some(op),
            _ => None,
        })
    }

    /// The same probe over `params`, which must include its own.
    pub fn over(&self, params: &[Param]) -> Self {
        let mut moved = Self { params: params.into(), ..self.clone() };
        for node in &mut moved.nodes {
            if let NodeKind::Operand(index) = &mut node.kind {
                *index =
                    params.iter().position(|param| *param == self.params[*index]).unwrap_or(*index);
            }
        }
        moved
    }

    pub fn needs_llvm(&self) -> bool {
        self.ops().any(|op| matches!(op.row().spelling, Spelling::Llvm(_)))
    }

    pub fn needs_subgroups(&self) -> bool {
        self.ops().any(Op::is_subgroup)
    }

    /// The same arithmetic with nothing for a compiler to match: each float constant and each use
    /// of an operand is loaded apart. `None` if that changes nothing.
    pub fn opaque_twin(&self) -> Option<Twin> {
        if self.ir.is_some()
            || self.follows_each_case()
            || self.result().lanes > 4
            || self.is_abstract
        {
            return None;
        }
        let mut twin =
            Twin { probe: Self::new(&self.name, self.ty, vec![], vec![]), feeds: vec![] };
        let mut placed = vec![0; self.nodes.len()];
        let feed = |node: &Node| match node.kind {
            NodeKind::Operand(index) => Some(self.lanes_of(index).map(Feed::Input).collect()),
            NodeKind::Constant(bits) if node.ty.scalar.format().is_some() => {
                Some(vec![Feed::Fixed(bits)])
            }
            _ => None,
        };
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| feed(node).is_none())
        {
            let place = |&arg: &usize| match feed(&self.nodes[arg]) {
                Some(feeds) => twin.load(self.nodes[arg].ty, feeds),
                None => placed[arg],
            };
            let args = node.args.iter().map(place).collect();
            placed[index] = twin.probe.nodes.len();
            twin.probe.nodes.push(Node { args, ..node.clone() });
        }
        let distinct: BTreeSet<_> =
            twin.feeds.iter().filter(|feed| matches!(feed, Feed::Input(_))).collect();
        (distinct.len() < twin.feeds.len()).then_some(twin)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Feed {
    Input(usize),
    Fixed(u64),
}

/// The control that tells a compiler's rewrite from what the instructions do.
pub struct Twin {
    pub probe: Probe,
    feeds: Vec<Feed>,
}

impl Twin {
    fn load(&mut self, ty: Type, feeds: Vec<Feed>) -> usize {
        let Probe { params, nodes, .. } = &mut self.probe;
        self.feeds.extend(feeds);
        nodes.push(Node::new(ty, NodeKind::Operand(params.len()), vec![]));
        params.push(Param { name: format!("p{}", params.len()), ty });
        nodes.len() - 1
    }

    /// The twin's operands for one of the original's cases.
    pub fn case(&self, original: &[u64]) -> Case {
        let bits = |feed: &Feed| match *feed {
            Feed::Input(index) => original[index],
            Feed::Fixed(bits) => bits,
        };
        self.feeds.iter().map(bits).collect()
    }
}
