//! The typed expression that both the shader printer and the reference use.

use super::{Op, Spelling};
use crate::float::{Format, Kind, Scalar, Type, Value};
use crate::llvm::Function;
use crate::terms::ProbeId;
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
}

impl Probe {
    /// The probe that gives its one operand back.
    pub fn copy(ty: Type) -> Self {
        let params = vec![Param { name: "a".into(), ty }];
        let nodes = vec![Node { ty, kind: NodeKind::Operand(0), args: vec![] }];
        Self { name: "transport".into(), ty, params, nodes, ir: None }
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
        self.inputs().chain(self.nodes.iter().map(|node| node.ty.scalar)).collect()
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
        if self.ir.is_some() {
            return None;
        }
        let mut twin =
            Twin { probe: Self { params: vec![], nodes: vec![], ..self.clone() }, feeds: vec![] };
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
        nodes.push(Node { ty, kind: NodeKind::Operand(params.len()), args: vec![] });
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
