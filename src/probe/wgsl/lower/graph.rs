//! The nodes that a walk makes, with what is known of those that are constant.

use crate::float::{Format, Scalar, Type};
use crate::probe::{Builder, Node, NodeKind, Op, Purpose, Spelling};

/// How far a node is still part of a constant expression.
#[derive(Clone, Copy, PartialEq)]
enum Constancy {
    /// It is computed, or a `let` has made it a value like any other.
    No,
    Concrete,
    /// An abstract float, with its value as an f64. The node holds that rounded to its own type.
    Abstract(u64),
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// The line of the nodes that are made next.
    pub line: u32,
    pub has_constant_expression: bool,
    constancy: Vec<Constancy>,
    /// The value of each scalar integer or bool that follows from constants alone.
    known: Vec<Option<u64>>,
    /// Baselines hold digests of this order, in which a plain constant stands just before its first use.
    order: Vec<usize>,
    is_placed: Vec<bool>,
    /// Whether it follows from some operand.
    has_operand: Vec<bool>,
}

/// The lanes of one operation on constants, by our own softfloat.
fn evaluate(op: Op, ty: Type, args: &[(Scalar, Vec<u64>)]) -> Vec<u64> {
    let mut graph = Graph::default();
    let mut vector = |(scalar, lanes): &(Scalar, Vec<u64>)| {
        let lanes = lanes.iter().map(|&bits| graph.constant(*scalar, bits)).collect();
        graph.compose(lanes)
    };
    let args = args.iter().map(&mut vector).collect();
    graph.nodes.push(Node::new(ty, NodeKind::Apply(op), args));
    graph.values(&[graph.nodes.len() - 1]).concat()
}

impl Graph {
    pub fn ty(&self, node: usize) -> Type {
        self.nodes[node].ty
    }

    /// The lanes of some nodes, if no node is an operand.
    pub fn values(&self, nodes: &[usize]) -> Vec<Vec<u64>> {
        let mut expansion = Builder::new(&[], Purpose::Reference);
        let mut values = vec![];
        for step in expansion.extend(&self.nodes) {
            values.push(step.nominal(&[], |reg| values[reg]));
        }
        nodes
            .iter()
            .map(|&node| expansion.lanes(node).iter().map(|&reg| values[reg]).collect())
            .collect()
    }

    pub fn known(&self, node: usize) -> Option<u64> {
        self.known[node]
    }

    fn add(&mut self, ty: Type, kind: NodeKind, args: Vec<usize>) -> usize {
        let is_operand = matches!(kind, NodeKind::Operand(_));
        self.has_operand.push(is_operand || args.iter().any(|&arg| self.has_operand[arg]));
        self.nodes.push(Node { line: self.line, ..Node::new(ty, kind, args) });
        self.constancy.push(Constancy::No);
        self.known.push(None);
        self.is_placed.push(false);
        self.nodes.len() - 1
    }

    pub fn place(&mut self, node: usize) {
        if !std::mem::replace(&mut self.is_placed[node], true) {
            self.order.push(node);
        }
    }

    pub fn push(&mut self, ty: Type, kind: NodeKind, args: Vec<usize>) -> usize {
        args.iter().for_each(|&arg| self.place(arg));
        let node = self.add(ty, kind, args);
        self.place(node);
        node
    }

    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> usize {
        let node = self.add(Type::new(scalar, 1), NodeKind::Constant(bits), vec![]);
        self.constancy[node] = Constancy::Concrete;
        self.known[node] = scalar.format().is_none().then_some(bits);
        node
    }

    /// An abstract float that naga takes to be of `format`. `exact` is its value as an f64.
    pub fn number(&mut self, format: Format, exact: u64) -> usize {
        let node = self.constant(format.into(), format.nearest(f64::from_bits(exact)));
        self.constancy[node] = Constancy::Abstract(exact);
        node
    }

    /// The node's scalars, if it is one or a constructor of some.
    fn scalars(&self, node: usize) -> Vec<usize> {
        match self.nodes[node].kind {
            NodeKind::Compose => {
                self.nodes[node].args.iter().flat_map(|&arg| self.scalars(arg)).collect()
            }
            _ => vec![node],
        }
    }

    /// Rounds what is abstract in a node to its type, once and for all.
    pub fn concretise(&mut self, node: usize) {
        for scalar in self.scalars(node) {
            if let Constancy::Abstract(_) = self.constancy[scalar] {
                self.constancy[scalar] = Constancy::Concrete;
            }
        }
    }

    /// Makes it a value like any other, as `let` does.
    pub fn seal(&mut self, node: usize) {
        self.scalars(node).into_iter().for_each(|scalar| self.constancy[scalar] = Constancy::No);
    }

    /// The value of an abstract scalar.
    pub fn exact(&self, node: usize) -> Option<u64> {
        if let Constancy::Abstract(exact) = self.constancy[node] { Some(exact) } else { None }
    }

    pub fn compose(&mut self, parts: Vec<usize>) -> usize {
        let lanes = parts.iter().map(|&part| self.ty(part).lanes).sum();
        match parts[..] {
            [only] => only,
            _ => self.push(Type::new(self.ty(parts[0]).scalar, lanes), NodeKind::Compose, parts),
        }
    }

    /// Looks through a constructor, so that the lanes which are not taken fall away.
    pub fn lane(&mut self, vector: usize, lane: usize) -> usize {
        let Node { ty, kind, args, .. } = &self.nodes[vector];
        let mut lanes =
            args.iter().flat_map(|&part| (0..self.ty(part).lanes).map(move |at| (part, at)));
        match lanes.nth(lane) {
            _ if ty.lanes == 1 => vector,
            Some((part, at)) if *kind == NodeKind::Compose => self.lane(part, at),
            _ => self.push(Type::new(ty.scalar, 1), NodeKind::Lane(lane), vec![vector]),
        }
    }

    pub fn apply(&mut self, op: Op, args: Vec<usize>) -> usize {
        let types: Vec<_> = args.iter().map(|&arg| self.ty(arg)).collect();
        let ty = op.result(&types);
        let is_constant = args.iter().all(|&arg| !self.has_operand[arg]);
        let only_spells = op == Op::Neg || matches!(op.row().spelling, Spelling::Convert(_));
        self.has_constant_expression |=
            is_constant && !only_spells && types[0].scalar.format().is_some();
        if let Some(folded) =
            self.fold_abstract(op, ty, &args).or_else(|| self.negate_constant(op, args[0]))
        {
            return folded;
        }
        let known = |&arg: &usize| Some((self.ty(arg).scalar, vec![self.known[arg]?]));
        let is_exact = ty.lanes == 1 && ty.scalar.format().is_none();
        let known: Option<Vec<_>> = args.iter().map(known).collect();
        let node = self.push(ty, NodeKind::Apply(op), args);
        if is_exact && let Some(known) = known {
            self.known[node] = Some(evaluate(op, ty, &known)[0]);
        }
        node
    }

    /// `yes` or `no`, as the function's own branch decides.
    pub fn branch(&mut self, test: usize, yes: usize, no: usize) -> usize {
        if yes == no {
            return yes;
        }
        let node = self.push(self.ty(no), NodeKind::Apply(Op::Branch), vec![no, yes, test]);
        self.known[node] = if self.known[yes] == self.known[no] { self.known[no] } else { None };
        node
    }

    /// A minus sign is part of the constant that it stands before.
    fn negate_constant(&mut self, op: Op, arg: usize) -> Option<usize> {
        let scalars = self.scalars(arg);
        if op != Op::Neg
            || scalars.iter().any(|&scalar| self.constancy[scalar] != Constancy::Concrete)
        {
            return None;
        }
        let format = self.ty(arg).scalar.format()?;
        let mut negated = std::collections::BTreeMap::new();
        for &scalar in &scalars {
            let NodeKind::Constant(bits) = self.nodes[scalar].kind else { return None };
            negated
                .entry(scalar)
                .or_insert_with(|| self.constant(format.into(), bits ^ format.sign_bit()));
        }
        Some(self.compose(scalars.iter().map(|scalar| negated[scalar]).collect()))
    }

    /// An operation on abstract floats is done in f64, and leaves no step behind.
    fn fold_abstract(&mut self, op: Op, ty: Type, args: &[usize]) -> Option<usize> {
        let spelling = op.row().spelling;
        let takes_f32 = matches!(spelling, Spelling::Call(name) if name.contains("pack") || name.starts_with("quantize"));
        if takes_f32 || args.iter().all(|&arg| self.ty(arg).scalar.format().is_none()) {
            return None;
        }
        let mut values = vec![];
        for &arg in args {
            let scalar = self.ty(arg).scalar;
            let lane = |node: usize| match self.constancy[node] {
                Constancy::Abstract(exact) => Some(exact),
                Constancy::Concrete => self.known[node],
                Constancy::No => None,
            };
            let lanes = self.scalars(arg).into_iter().map(lane).collect::<Option<_>>()?;
            values.push((if scalar.format().is_some() { Scalar::F64 } else { scalar }, lanes));
        }
        let is_conversion = matches!(spelling, Spelling::Convert(_));
        let format = ty.scalar.format();
        let computed_as =
            if format.is_none() || is_conversion { ty } else { Type::new(Scalar::F64, ty.lanes) };
        let mut lanes = vec![];
        for bits in evaluate(op, computed_as, &values) {
            let lane = match (format, computed_as.scalar.format()) {
                (Some(format), Some(computed)) => {
                    self.number(format, computed.to_f64(bits).to_bits())
                }
                _ => self.constant(ty.scalar, bits),
            };
            if op != Op::Neg && !is_conversion {
                self.place(lane);
            }
            lanes.push(lane);
        }
        Some(self.compose(lanes))
    }

    /// The nodes in their stored order, with the new place of each.
    pub fn in_order(self) -> (Vec<Node>, Vec<usize>) {
        let mut places = vec![0; self.nodes.len()];
        self.order.iter().enumerate().for_each(|(place, &node)| places[node] = place);
        let moved = |&node: &usize| {
            let node = &self.nodes[node];
            Node { args: node.args.iter().map(|&arg| places[arg]).collect(), ..node.clone() }
        };
        (self.order.iter().map(moved).collect(), places)
    }
}
