//! One case's steps on one device: each by itself, and some of them together.

use super::batching::run_parts;
use super::instructions::Instructions;
use super::window::{Operands, Window, is_step};
use crate::device::Device;
use crate::error::{Result, bad_input, cannot_run};
use crate::float::{Lanes, Type, lanes};
use crate::judge::{Standard, every_way};
use crate::llvm::Step;
use crate::model::{CaseEvaluator, Evaluator, Model, too_many_steps};
use crate::probe::{Case, Node, NodeKind, Op, Param, Probe};
use crate::shader::Part;
use crate::vocabulary::{CaseResult, Mode, Variant};
use std::ops::Range;

/// Compiling grows faster than a shader does, so a long function runs in pieces.
const NODES_A_SHADER: usize = 512;

pub struct Steps<'a> {
    probe: &'a Probe,
    case: &'a [u64],
    mode: Mode,
    /// With every way that a permitted error could take.
    pub nodes: Vec<Node>,
    pub result: usize,
    /// If the steps are LLVM IR.
    instructions: Option<Instructions>,
}

/// The value of each node on a device.
pub struct Values {
    pub lanes: Vec<Lanes>,
    pub is_approximate: Vec<bool>,
}

impl<'a> Steps<'a> {
    pub fn new(probe: &'a Probe, case: &'a [u64], mode: Mode) -> Result<Self> {
        if let Some(function) = &probe.ir {
            let (instructions, nodes) = Instructions::new(probe, function)?;
            let result = nodes.len() - 1;
            return Ok(Self { probe, case, mode, nodes, result, instructions: Some(instructions) });
        }
        let unrolled = probe.with_conditions(&mut every_way(probe, case, Standard::Vulkan, mode));
        let ieee = || {
            probe.with_conditions(&mut CaseEvaluator::new(probe, case, |_| {
                crate::softfloat::Policy::IEEE
            }))
        };
        let (nodes, result) = unrolled
            .or_else(ieee)
            .ok_or_else(|| bad_input!("{}: {}", probe.name, too_many_steps()))?;
        Ok(Self { probe, case, mode, nodes, result, instructions: None })
    }

    pub fn instruction(&self, at: usize) -> Option<&Step> {
        self.instructions.as_ref()?.steps.get(&at)
    }

    /// Whether a node computes something, and does not only move values.
    pub fn is_step(&self, at: usize) -> bool {
        is_step(&self.nodes[at]) || self.instruction(at).is_some()
    }

    pub fn reference(&self, model: &Model) -> Vec<Lanes> {
        if self.instructions.is_some() {
            let mut values = vec![Lanes::default(); self.nodes.len()];
            (0..values.len()).for_each(|at| values[at] = self.computed_by(model, at, &values));
            return values;
        }
        let mut case_evaluator = CaseEvaluator::new(self.probe, self.case, |step| {
            model.policy(step, Variant::Runtime, self.mode)
        });
        (0..self.nodes.len()).map(|node| case_evaluator.value(&self.nodes, node)).collect()
    }

    /// Whether each node lies on the way that these values take.
    pub fn taken(&self, values: &[Lanes]) -> Vec<bool> {
        let mut is_taken = vec![false; self.nodes.len()];
        is_taken[self.result] = true;
        let mut is_needed = is_taken.clone();
        for (at, node) in self.nodes.iter().enumerate().rev() {
            let is_branch = node.kind == NodeKind::Apply(Op::Branch);
            for (position, &arg) in node.args.iter().enumerate() {
                let is_passed = is_branch && position == usize::from(values[node.args[2]][0] == 0);
                is_taken[arg] |= is_taken[at] && !is_passed;
                is_needed[arg] |= is_needed[at];
            }
        }
        // No way needs such a step as a condition that is sure. It ran if its operands were computed.
        for (at, node) in self.nodes.iter().enumerate() {
            if !is_needed[at] || node.args.is_empty() {
                is_taken[at] = node.args.iter().all(|&arg| is_taken[arg]);
            }
        }
        is_taken
    }

    /// What IEEE 754 makes of a node's operands, as these values have them.
    pub fn computed(&self, at: usize, values: &[Lanes]) -> Lanes {
        self.computed_by(&Model::ieee(), at, values)
    }

    fn computed_by(&self, model: &Model, at: usize, values: &[Lanes]) -> Lanes {
        if !self.is_step(at) {
            return self.moved(at, values);
        }
        let (probe, case) = self.part(at..at + 1, at, values);
        Evaluator::new(&probe, model, Variant::Runtime, self.mode).evaluate(&case)
    }

    /// The value of a node that only moves values.
    fn moved(&self, at: usize, values: &[Lanes]) -> Lanes {
        let Node { kind, args, .. } = &self.nodes[at];
        match *kind {
            NodeKind::Operand(index) => lanes(&self.case[self.probe.lanes_of(index)]),
            NodeKind::Constant(bits) => lanes(&[bits]),
            NodeKind::Lane(lane) => lanes(&[values[args[0]][lane]]),
            NodeKind::Compose => lanes(
                &args
                    .iter()
                    .map(|&arg| &values[arg][..self.nodes[arg].ty.lanes])
                    .collect::<Vec<_>>()
                    .concat(),
            ),
            NodeKind::Apply(Op::Branch) => values[args[values[args[2]][0] as usize]],
            NodeKind::Apply(_) => values[args[0]],
        }
    }

    /// Writes what the device gives for a window into `values`.
    fn run(&self, window: Window, values: &mut Values, device: &mut dyn Device) -> Result<()> {
        let part = Part { cases: window.cases(), probe: window.probe.into() };
        let results = run_parts(device, (Variant::Runtime, self.mode), &[part], |_| true)?.concat();
        window.words.iter().for_each(|&(node, ..)| values.lanes[node] = Lanes::default());
        for (&(node, lane, shift), actual) in window.words.iter().zip(results) {
            values.lanes[node][lane] |= bits_of(&actual, device)?[0] << shift;
            values.is_approximate[node] |= actual.is_approximate();
        }
        Ok(())
    }

    /// What the device gives for each of these nodes, from the steps of its range in a probe of their own.
    pub fn run_each(
        &self,
        wanted: impl Iterator<Item = (Range<usize>, usize)>,
        values: &[Lanes],
        device: &mut dyn Device,
    ) -> Result<Vec<CaseResult>> {
        let part = |(range, node)| {
            let (probe, case) = self.part(range, node, values);
            Part { probe: device.info().taking(probe).into(), cases: vec![case] }
        };
        let parts: Vec<_> = wanted.map(part).collect();
        Ok(run_parts(device, (Variant::Runtime, self.mode), &parts, |_| true)?.concat())
    }

    /// All instructions run at once on the reference's values, and then again those whose operands changed.
    fn instructions_apart(&self, device: &mut dyn Device) -> Result<Values> {
        let count = self.nodes.len();
        let mut values =
            Values { lanes: self.reference(&Model::ieee()), is_approximate: vec![false; count] };
        let mut stale: Vec<_> = (0..count).filter(|&at| self.is_step(at)).collect();
        while !stale.is_empty() {
            let before = values.lanes.clone();
            let results =
                self.run_each(stale.iter().map(|&at| (at..at + 1, at)), &before, device)?;
            for (&at, actual) in stale.iter().zip(results) {
                values.lanes[at] = bits_of(&actual, device)?;
                values.is_approximate[at] = actual.is_approximate();
            }
            let has_changed = |&arg: &usize| values.lanes[arg] != before[arg];
            stale = (0..count)
                .filter(|&at| self.is_step(at) && self.nodes[at].args.iter().any(has_changed))
                .collect();
        }
        values.lanes[self.result] = self.moved(self.result, &values.lanes);
        for (at, node) in self.nodes.iter().enumerate() {
            values.is_approximate[at] |= node.args.iter().any(|&arg| values.is_approximate[arg]);
        }
        Ok(values)
    }

    /// Each step with its operands hidden from the compiler.
    pub fn apart(&self, device: &mut dyn Device) -> Result<Values> {
        if self.instructions.is_some() {
            return self.instructions_apart(device);
        }
        let count = self.nodes.len();
        let mut values =
            Values { lanes: vec![Lanes::default(); count], is_approximate: vec![false; count] };
        for start in (0..count).step_by(NODES_A_SHADER) {
            let range = start..count.min(start + NODES_A_SHADER);
            let (steps, moves): (Vec<_>, Vec<_>) =
                range.clone().partition(|&node| is_step(&self.nodes[node]));
            for &node in moves.iter().filter(|&&node| self.nodes[node].args.is_empty()) {
                values.lanes[node] = self.moved(node, &values.lanes);
            }
            let window = Window::new(&self.nodes, &values.lanes, range, Operands::Hidden, &steps);
            self.run(window, &mut values, device)?;
            for node in moves {
                values.lanes[node] = self.moved(node, &values.lanes);
                values.is_approximate[node] =
                    self.nodes[node].args.iter().any(|&arg| values.is_approximate[arg]);
            }
        }
        Ok(values)
    }

    /// The nodes of a range whose values are used after it.
    fn leaving(&self, range: Range<usize>) -> Vec<usize> {
        let later = self.nodes[range.end..].iter().flat_map(|node| node.args.iter().copied());
        let own: std::collections::BTreeSet<_> =
            later.chain([self.result]).filter(|node| range.contains(node)).collect();
        own.into_iter()
            .filter(|&node| !self.nodes[node].args.is_empty() && self.nodes[node].ty.lanes <= 4)
            .collect()
    }

    /// A node that changes when the compiler sees a range together, with its new value.
    fn changed(
        &self,
        range: Range<usize>,
        apart: &Values,
        device: &mut dyn Device,
    ) -> Result<Option<(usize, Lanes)>> {
        let mut wanted = self.leaving(range.clone());
        if self.instructions.is_some() {
            wanted.retain(|&node| self.is_step(node));
            let results = self.run_each(
                wanted.iter().map(|&node| (range.clone(), node)),
                &apart.lanes,
                device,
            )?;
            let mut values =
                wanted.into_iter().zip(results).filter_map(|(node, own)| Some((node, own.bits()?)));
            return Ok(values.find(|&(node, value)| value != apart.lanes[node]));
        }
        // A result of more than four lanes has no type of its own, so its parts stand for it.
        if self.nodes[self.result].ty.lanes > 4 {
            wanted.extend(self.nodes[self.result].args.iter().filter(|arg| range.contains(arg)));
        }
        let mut together =
            Values { lanes: apart.lanes.clone(), is_approximate: apart.is_approximate.clone() };
        self.run(
            Window::new(&self.nodes, &apart.lanes, range, Operands::Visible, &wanted),
            &mut together,
            device,
        )?;
        Ok(wanted
            .into_iter()
            .find(|&node| together.lanes[node] != apart.lanes[node])
            .map(|node| (node, together.lanes[node])))
    }

    /// A short range of nodes that gives another value when compiled together, if there is one.
    pub fn rewritten(&self, apart: &Values, device: &mut dyn Device) -> Result<Option<Rewritten>> {
        let steps: Vec<_> = (0..self.nodes.len()).filter(|&node| self.is_step(node)).collect();
        let range = |first: usize, last: usize| steps[first]..steps[last] + 1;
        let mut found = None;
        // The earliest end that shows a change, by strides that grow and then by halves. Then the latest start.
        let mut low = 0;
        let mut last = 0;
        while found.is_none() && low < steps.len() {
            last = (4 * low + 3).min(steps.len() - 1);
            found = self.changed(range(0, last), apart, device)?;
            low = if found.is_some() { low } else { last + 1 };
        }
        let Some((mut node, mut value)) = found else { return Ok(None) };
        last = steps.partition_point(|&step| step <= node).clamp(1, last + 1) - 1;
        while low < last {
            let middle = (low + last) / 2;
            match self.changed(range(0, middle), apart, device)? {
                Some(change) => (last, (node, value)) = (middle, change),
                None => low = middle + 1,
            }
        }
        let mut first = 0;
        let mut high = last;
        while first < high {
            let middle = (first + high).div_ceil(2);
            match self.changed(range(middle, last), apart, device)? {
                Some(change) => (first, (node, value)) = (middle, change),
                None => high = middle - 1,
            }
        }
        let (probe, case) = self.part(range(first, last), node, &apart.lanes);
        Ok(Some(Rewritten { probe, case, value }))
    }

    /// The nodes of a range that `result` needs, as a probe, with the case that these values make.
    pub fn part(&self, range: Range<usize>, result: usize, values: &[Lanes]) -> (Probe, Case) {
        if let Some(instructions) = &self.instructions {
            return instructions.part(&self.nodes, range, result, values);
        }
        let mut probe = Probe::new("step", self.probe.ty, vec![], vec![]);
        let mut case = vec![];
        let mut places = std::collections::HashMap::new();
        let mut load = |probe: &mut Probe, ty: Type, value: &Lanes| {
            probe.nodes.push(Node::new(ty, NodeKind::Operand(probe.params.len()), vec![]));
            probe.params.push(Param { name: format!("p{}", probe.params.len()), ty });
            case.extend(&value[..ty.lanes]);
            probe.nodes.len() - 1
        };
        for at in (range.start.min(result)..=result)
            .filter(|&at| !matches!(self.nodes[at].kind, NodeKind::Operand(_)))
        {
            let mut place = |&arg: &usize| {
                *places
                    .entry(arg)
                    .or_insert_with(|| load(&mut probe, self.nodes[arg].ty, &values[arg]))
            };
            let args = self.nodes[at].args.iter().map(&mut place).collect();
            places.insert(at, probe.nodes.len());
            probe.nodes.push(Node { args, ..self.nodes[at].clone() });
        }
        probe.nodes = crate::probe::needed(&probe.nodes, &[probe.nodes.len() - 1]).0;
        (probe, case)
    }
}

fn bits_of(actual: &CaseResult, device: &dyn Device) -> Result<Lanes> {
    actual.bits().ok_or_else(|| {
        let why = actual.note().unwrap_or(actual.outcome().to_string());
        cannot_run!("{} cannot run the steps: {why}", device.info().name)
    })
}

/// Steps that a compiler rewrites, and what it makes of them.
pub struct Rewritten {
    pub probe: Probe,
    pub case: Case,
    pub value: Lanes,
}
