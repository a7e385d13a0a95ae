//! Runs one case's steps on one device: each by itself, and some of them together.

use super::window::{Visibility, Window, is_step};
use crate::device::Device;
use crate::error::{Result, bad_input, cannot_run};
use crate::eval::{CaseOracle, Evaluator, TooLong};
use crate::float::{Lanes, Scalar, Value, lanes};
use crate::ir::{Case, Function, Instruction, Op, Opcode, Param, ValueId, Values};
use crate::judge::{Standard, every_path};
use crate::model::Model;
use crate::probe::Probe;
use crate::run::batching::{run_cases, run_parts};
use crate::search::first_where;
use crate::shader::Part;
use crate::softfloat::Policy;
use crate::vocabulary::{CaseResult, Mode, Variant};
use index_vec::index_vec;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

/// Compiling grows faster than a shader does, so a long function runs in pieces.
const NODES_A_SHADER: usize = 512;

pub struct Steps<'a> {
    pub probe: &'a Probe,
    case: &'a [u64],
    mode: Mode,
    /// With no block, and with every path that a permitted error could take.
    pub function: Function,
    pub result: ValueId,
}

/// What a device gives for each instruction.
#[derive(Clone)]
pub struct Observed {
    pub lanes: Values<Lanes>,
    pub is_approximate: Values<bool>,
}

fn straight_line(probe: &Probe, case: &[u64], mode: Mode) -> Result<Function> {
    if probe.source.text().is_some() && probe.body.blocks.is_empty() {
        let unrolled = probe.unrolled(&mut every_path(case, Standard::Vulkan, mode));
        let unrolled =
            unrolled.or_else(|| probe.unrolled(&mut CaseOracle::new(case, |_| Policy::IEEE)));
        return unrolled.ok_or_else(|| bad_input!("{}: {}", probe.name, TooLong::UNROLLING));
    }
    if probe.body.blocks.is_empty() {
        return Ok(probe.body.returning(&probe.body.results));
    }
    let route = Evaluator::new(probe, &Model::ieee(), Variant::Runtime, mode).route(case);
    let line = probe.body.steps_along(&route.ok_or_else(|| {
        bad_input!("{}: with these operands, its behaviour is undefined", probe.name)
    })?);
    for instruction in &line.instructions {
        if let odd @ Scalar::Int(_) = instruction.to() {
            return Err(bad_input!("`trace` cannot show a step of type {odd}"));
        } else if matches!(instruction.opcode, Opcode::Undef | Opcode::Poison) {
            return Err(bad_input!("`trace` cannot show a step on undef or poison"));
        }
    }
    Ok(line)
}

impl<'a> Steps<'a> {
    pub fn new(probe: &'a Probe, case: &'a [u64], mode: Mode) -> Result<Self> {
        let function = straight_line(probe, case, mode)?;
        Ok(Self { probe, case, mode, result: function.results[0], function })
    }

    pub fn is_step(&self, at: ValueId) -> bool {
        is_step(&self.function[at])
    }

    /// The instructions that compute something, in order.
    pub fn ids(&self) -> impl Iterator<Item = ValueId> {
        self.function.instructions.indices().filter(|&at| self.is_step(at))
    }

    pub fn reference(&self, model: &Model) -> Values<Lanes> {
        let stated = self.function.environment.map(|stated| stated.in_mode(self.mode));
        let mut oracle = CaseOracle::new(self.case, |step| match stated {
            Some(stated) => stated.policy(step),
            None => model.policy(step, Variant::Runtime, self.mode),
        });
        self.function.instructions.indices().map(|at| oracle.value(&self.function, at)).collect()
    }

    /// How far apart two values of an instruction are, in ULP. At least 1 if their bits differ.
    pub fn distance(&self, at: ValueId, a: Lanes, b: Lanes) -> u64 {
        let [a, b] = [a, b].map(|lanes| Value { ty: self.function[at].ty, lanes });
        a.ulp_distance(&b).unwrap_or(0).max(u64::from(a.lanes != b.lanes))
    }

    /// Whether each instruction lies on the way that these values take.
    pub fn taken(&self, values: &Values<Lanes>) -> Values<bool> {
        let is_needed = self.function.sources_of([self.result], |_, _| true);
        let mut is_taken = self.function.sources_of([self.result], |node, at| {
            node.op() != Some(Op::Branch) || at != usize::from(values[node.args[2]][0] == 0)
        });
        // No way needs such a step as a condition that is sure. It ran if its operands were computed.
        for (at, node) in self.function.iter() {
            if !is_needed[at] || node.args.is_empty() {
                is_taken[at] = node.args.iter().all(|&arg| is_taken[arg]);
            }
        }
        is_taken
    }

    /// What IEEE 754 makes of an instruction's operands, as these values have them.
    pub fn computed(&self, at: ValueId, values: &Values<Lanes>) -> Lanes {
        if !self.is_step(at) {
            return self.moved(at, values);
        }
        let Excerpt { probe, case, .. } = self.part(at..at + 1, at, values);
        Evaluator::new(&probe, &Model::ieee(), Variant::Runtime, self.mode).evaluate(&case)
    }

    /// The value of an instruction that only moves values.
    fn moved(&self, at: ValueId, values: &Values<Lanes>) -> Lanes {
        let Instruction { ty, opcode, args, .. } = &self.function[at];
        match *opcode {
            Opcode::Input(first) => lanes(&self.case[first..first + ty.lanes]),
            Opcode::Constant(bits) | Opcode::Variable(bits) => lanes(&[bits]),
            Opcode::Lane(lane) => lanes(&[values[args[0]][lane]]),
            Opcode::Compose => {
                let parts =
                    args.iter().flat_map(|&arg| &values[arg][..self.function[arg].ty.lanes]);
                lanes(&parts.copied().collect::<Vec<_>>())
            }
            Opcode::Apply(Op::Branch) => values[args[values[args[2]][0] as usize]],
            _ => args.first().map_or(Lanes::default(), |&first| values[first]),
        }
    }

    /// Writes what the device gives for a window into `values`.
    fn run(&self, window: Window, values: &mut Observed, device: &mut dyn Device) -> Result<()> {
        let cases = window.cases();
        let probe = device.info().taking(window.probe);
        let results = run_cases(device, (Variant::Runtime, self.mode), probe, cases)?;
        window.words.iter().for_each(|&(node, ..)| values.lanes[node] = Lanes::default());
        for (&(node, lane, shift), actual) in window.words.iter().zip(results) {
            values.lanes[node][lane] |= bits_of(&actual, device)?[0] << shift;
            values.is_approximate[node] |= actual.is_approximate();
        }
        Ok(())
    }

    /// What the device gives for each of these steps, in a probe of its own.
    pub fn run_each(
        &self,
        wanted: &[ValueId],
        values: &Values<Lanes>,
        device: &mut dyn Device,
    ) -> Result<Vec<CaseResult>> {
        let part = |&at: &ValueId| {
            let Excerpt { probe, case, .. } = self.part(at..at + 1, at, values);
            Part { probe: device.info().taking(probe).into(), cases: vec![case] }
        };
        let parts: Vec<_> = wanted.iter().map(part).collect();
        Ok(run_parts(device, (Variant::Runtime, self.mode), &parts, |_| true)?.concat())
    }

    /// Each step with its operands hidden from the compiler.
    pub fn apart(&self, device: &mut dyn Device) -> Result<Observed> {
        let ids: Vec<_> = self.function.instructions.indices().collect();
        let mut values = Observed {
            lanes: index_vec![Lanes::default(); ids.len()],
            is_approximate: index_vec![false; ids.len()],
        };
        for ids in ids.chunks(NODES_A_SHADER) {
            let (steps, moves): (Vec<_>, Vec<_>) =
                ids.iter().partition(|&&node| self.is_step(node));
            for &node in moves.iter().filter(|&&node| self.function[node].args.is_empty()) {
                values.lanes[node] = self.moved(node, &values.lanes);
            }
            let range = ids[0]..ids[0] + ids.len();
            let window =
                Window::new(&self.function, &values.lanes, range, Visibility::Hidden, &steps);
            self.run(window, &mut values, device)?;
            for node in moves {
                values.lanes[node] = self.moved(node, &values.lanes);
                values.is_approximate[node] =
                    self.function[node].args.iter().any(|&arg| values.is_approximate[arg]);
            }
        }
        Ok(values)
    }

    /// The values of a range that are used after it. A result of more than four lanes has no type, so
    /// its parts stand for it.
    fn leaving(&self, range: Range<ValueId>) -> Vec<ValueId> {
        let result = &self.function[self.result];
        let later = self.function.instructions[range.end..].iter().flat_map(|node| &node.args);
        let parts = result.args.iter().filter(|_| result.ty.lanes > 4);
        let used: BTreeSet<_> = later.chain([&self.result]).chain(parts).copied().collect();
        let is_shown = |node: &Instruction| !node.args.is_empty() && node.ty.lanes <= 4;
        used.into_iter()
            .filter(|node| range.contains(node) && is_shown(&self.function[*node]))
            .collect()
    }

    /// A value that changes when the compiler sees a range together, with its new bits.
    fn changed(
        &self,
        range: Range<ValueId>,
        apart: &Observed,
        device: &mut dyn Device,
    ) -> Result<Option<(ValueId, Lanes)>> {
        let wanted = self.leaving(range.clone());
        let mut together = apart.clone();
        let window = Window::new(&self.function, &apart.lanes, range, Visibility::Visible, &wanted);
        self.run(window, &mut together, device)?;
        let changed = wanted.into_iter().find(|&node| together.lanes[node] != apart.lanes[node]);
        Ok(changed.map(|node| (node, together.lanes[node])))
    }

    /// A short range of steps that gives another value when compiled together, if there is one.
    pub fn rewritten(&self, apart: &Observed, device: &mut dyn Device) -> Result<Option<Excerpt>> {
        let steps: Vec<_> = self.ids().collect();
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
        let Some(mut change) = found else { return Ok(None) };
        last = steps.partition_point(|&step| step <= change.0).clamp(1, last + 1) - 1;
        let mut shows = |first, last| -> Result<bool> {
            let found = self.changed(range(first, last), apart, device)?;
            Ok(found.map(|found| change = found).is_some())
        };
        let last = first_where(low..last, |end| shows(0, end))?;
        let first = first_where(1..last + 1, |start| shows(start, last).map(|shows| !shows))? - 1;
        Ok(Some(Excerpt {
            value: change.1,
            ..self.part(range(first, last), change.0, &apart.lanes)
        }))
    }

    /// The instructions of a range that `result` needs, on these values.
    pub fn part(&self, range: Range<ValueId>, result: ValueId, values: &Values<Lanes>) -> Excerpt {
        let mut body = self.function.empty_like();
        let (mut params, mut case) = (vec![], vec![]);
        let mut places = HashMap::new();
        for at in (range.start.min(result).index()..=result.index()).map(ValueId::new) {
            let node = &self.function[at];
            let place = |(position, &arg): (usize, &ValueId)| {
                let Instruction { ty, opcode, .. } = self.function[arg];
                if matches!(opcode, Opcode::Constant(_))
                    && node.op().is_some_and(|op| op.is_immediate(position))
                {
                    return body.push(ty, opcode, &[]);
                }
                *places.entry(arg).or_insert_with(|| {
                    params.push(Param { name: format!("p{}", params.len()), ty });
                    let loaded = body.push(ty, Opcode::Input(case.len()), &[]);
                    case.extend(&values[arg][..ty.lanes]);
                    loaded
                })
            };
            let args = node.args.iter().enumerate().map(place).collect();
            if !matches!(node.opcode, Opcode::Input(_)) {
                places.insert(at, body.push_like(node, args));
            }
        }
        let probe = Probe::new("step", self.probe.ty, params, body.returning(&[places[&result]]));
        Excerpt { probe, case, value: values[result] }
    }
}

fn bits_of(actual: &CaseResult, device: &dyn Device) -> Result<Lanes> {
    actual.bits().ok_or_else(|| {
        let why = actual.why_no_value();
        cannot_run!("{} cannot run the steps: {why}", device.info().name)
    })
}

/// Some steps as a probe, with their operands and the value that they gave.
pub struct Excerpt {
    pub probe: Probe,
    pub case: Case,
    pub value: Lanes,
}
