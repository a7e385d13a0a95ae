//! A function of LLVM IR as steps that `trace` can run by themselves, each as the IR that it is.

use crate::error::{Result, bad_input};
use crate::float::{Lanes, Type};
use crate::llvm::{Exit, Function, Initial, Operation, Reg, Step};
use crate::probe::{Case, Node, NodeKind, Probe, function_probe};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

pub struct Instructions {
    function: Arc<Function>,
    /// By node, with nodes in the place of registers. Such a node only says what it reads.
    pub steps: BTreeMap<usize, Step>,
}

struct Builder<'a> {
    probe: &'a Probe,
    function: &'a Function,
    nodes: Vec<Node>,
    /// The node whose value each register holds.
    held: HashMap<Reg, usize>,
}

impl Builder<'_> {
    fn push(&mut self, ty: Type, kind: NodeKind, args: Vec<usize>) -> usize {
        self.nodes.push(Node::new(ty, kind, args));
        self.nodes.len() - 1
    }

    fn ty(&self, register: Reg) -> Result<Type> {
        let kind = self.function.registers[register].0;
        let scalar =
            kind.scalar().map_err(|_| bad_input!("`trace` cannot show a step of type {kind}"))?;
        Ok(Type::new(scalar, 1))
    }

    fn node(&mut self, register: Reg) -> Result<usize> {
        let (kind, initial) = self.function.registers[register];
        let ty = self.ty(register)?;
        let node = match initial {
            _ if let Some(&node) = self.held.get(&register) => node,
            Initial::Input(input) => {
                let (operand, lane) = self.probe.operand_of(input);
                let whole =
                    self.push(self.probe.params[operand].ty, NodeKind::Operand(operand), vec![]);
                self.push(ty, NodeKind::Lane(lane), vec![whole])
            }
            _ if let Some(bits) = initial.bits(kind, &[]) => {
                self.push(ty, NodeKind::Constant(bits), vec![])
            }
            _ => return Err(bad_input!("`trace` cannot show a step on undef or poison")),
        };
        self.held.insert(register, node);
        Ok(node)
    }
}

impl Instructions {
    /// With the nodes, of which the last is the result.
    pub fn new(probe: &Probe, function: &Arc<Function>) -> Result<(Self, Vec<Node>)> {
        use Operation::{Assume, Copy, Exclude, Freeze, Require};
        if function.blocks[0].exit != Exit::Return {
            return Err(bad_input!(
                "`trace` takes LLVM IR only if it has no branches; `eval` takes any"
            ));
        }
        let is_needed =
            function.sources_of(function.outputs.iter().map(|output| output.register), |_| true);
        let mut builder = Builder { probe, function, nodes: vec![], held: HashMap::new() };
        let mut steps = BTreeMap::new();
        for step in function.blocks[0].steps.iter().filter(|step| is_needed[step.target]) {
            let args =
                step.args.iter().map(|&arg| builder.node(arg)).collect::<Result<Vec<_>>>()?;
            let mut node = args[0];
            if !matches!(step.operation, Copy | Freeze | Exclude(_) | Assume | Require) {
                node = builder.push(builder.ty(step.target)?, NodeKind::Compose, args.clone());
                steps.insert(node, Step { args, target: node, ..step.clone() });
            }
            builder.held.insert(step.target, node);
        }
        let lanes = function
            .outputs
            .iter()
            .map(|output| builder.node(output.register))
            .collect::<Result<_>>()?;
        builder.push(probe.result(), NodeKind::Compose, lanes);
        Ok((Self { function: function.clone(), steps }, builder.nodes))
    }

    /// The steps of a range that `result` needs, as a probe, with the case that these values make.
    /// One step by itself has even its constants hidden from the compiler.
    pub fn part(
        &self,
        nodes: &[Node],
        range: Range<usize>,
        result: usize,
        values: &[Lanes],
    ) -> (Probe, Case) {
        let mut needed = BTreeSet::from([result]);
        let mut steps = vec![];
        for (node, step) in self.steps.range(range.start.min(result)..=result).rev() {
            if needed.contains(node) {
                needed.extend(&step.args);
                steps.push(step);
            }
        }
        steps.reverse();
        let constant = |step: &Step, at: usize| match nodes[step.args[at]].kind {
            NodeKind::Constant(bits) if range.len() > 1 || step.is_immediate(at) => Some(bits),
            _ => None,
        };
        let (text, arguments) = self.function.excerpt(&steps, constant);
        let probe = function_probe("steps", "steps", &text)
            .expect("a function's own steps can be read again");
        (probe, arguments.into_iter().map(|node| values[node][0]).collect())
    }
}
