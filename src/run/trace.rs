//! `trace`: the step of a function at which devices part, or the steps that a compiler rewrote.

use super::descent::Descent;
use super::experiment::{ControlRuns, examine_alone};
use super::spread::{Extent, spread};
use super::steps::{Rewritten, Steps, Values};
use super::window::is_step;
use crate::device::{Device, DeviceInfo};
use crate::error::{Result, bad_input};
use crate::float::{Lanes, Type, Value};
use crate::judge::{Judge, Judgement, Standard};
use crate::model::Model;
use crate::probe::{Nature, NodeKind, Op, Origin, Probe, Spelling};
use crate::report::{
    DeviceResult, Finding, ProbeInfo, RewriteKind, Rewriting, Spread, Tool, Trace, TraceStep,
    WholeResult,
};
use crate::vocabulary::{Blame, CaseResult, Difference, Mode, Rule, Variant, Verdict};
use std::sync::Arc;

pub struct Tracer<'a> {
    pub probe: &'a Arc<Probe>,
    pub origin: Origin,
    pub case: &'a [u64],
    pub mode: Mode,
    pub model: &'a Model,
}

/// An operation as the user wrote it.
fn spelling(op: Op) -> String {
    match op.row().spelling {
        Spelling::Infix(text) | Spelling::Prefix(text) | Spelling::Call(text) => text.into(),
        Spelling::Member(name, member, _) => format!("{name}.{member}"),
        Spelling::Convert(to) => to.to_string(),
        _ => op.to_string(),
    }
}

fn device_result(
    device: &DeviceInfo,
    ty: Type,
    actual: &CaseResult,
    judgement: Judgement,
) -> DeviceResult {
    DeviceResult {
        device: device.name.clone(),
        bits: actual.bits().map(|lanes| Value { ty, lanes }.hex()),
        approximate: actual.is_approximate(),
        difference: judgement.difference,
        verdict: judgement.verdict,
        rule: judgement.rule,
        note: actual
            .bits()
            .is_none()
            .then(|| actual.note().unwrap_or(actual.outcome().to_string())),
    }
}

impl Tracer<'_> {
    pub fn trace(&self, devices: &mut [&mut dyn Device]) -> Result<Trace> {
        // Only llc takes a function's flags and attributes. Other devices get its meaning as WGSL.
        let is_ir = devices.iter().any(|device| device.info().standard() == Standard::Llvm);
        let probe = match is_ir {
            true => (**self.probe).clone(),
            false => self.probe.in_wgsl().map_err(|why| bad_input!("{why}"))?,
        };
        let steps = Steps::new(&probe, self.case, self.mode)?;
        let reference = steps.reference(self.model);
        let values =
            devices.iter_mut().map(|device| steps.apart(*device)).collect::<Result<Vec<_>>>()?;
        let series: Vec<_> =
            values.iter().map(|own| &own.lanes[..]).chain([&reference[..]]).collect();
        let taken: Vec<_> = series.iter().map(|lanes| steps.taken(lanes)).collect();
        let is_shown = |&node: &usize| steps.is_step(node) && taken.iter().any(|own| own[node]);
        let shown: Vec<_> = (0..steps.nodes.len()).filter(is_shown).collect();

        // Two devices are held to each other first, and only then to the reference.
        let disagreement =
            |[a, b]: [&[Lanes]; 2]| shown.iter().position(|&node| a[node] != b[node]);
        let pair = series
            .windows(2)
            .map(|pair| [pair[0], pair[1]])
            .find(|&pair| disagreement(pair).is_some());
        let descent = pair.and_then(|pair| Descent::new(&steps, pair));
        let place = |node: usize| shown.binary_search(&node).ok();
        let whole =
            |(device, apart): (&mut &mut dyn Device, _)| self.whole(&steps, apart, place, *device);
        let whole = devices.iter_mut().zip(&values).map(whole).collect::<Result<_>>()?;
        let infos: Vec<_> = devices.iter().map(|device| device.info().clone()).collect();
        Ok(Trace {
            format: crate::files::FORMAT,
            kind: "trace",
            tool: Tool::this(),
            probe: ProbeInfo::new(self.probe, self.origin.clone()),
            mode: self.mode,
            operands: self.probe.operands(self.case).iter().map(Value::hex).collect(),
            reference: Value { ty: self.probe.result(), lanes: reference[steps.result] }.hex(),
            steps: shown
                .iter()
                .filter_map(|&node| self.step(&steps, node, &reference, &values, &infos))
                .collect(),
            first_difference: pair.and_then(disagreement),
            main_difference: descent.as_ref().and_then(|own| place(own.source)),
            magnified_at: descent.as_ref().and_then(|own| place(own.magnifier?)),
            parts: self.probe.written.as_ref().map_or(1, |own| own.part_count),
            devices: infos,
            whole,
        })
    }

    fn judge(
        &self,
        probe: &Probe,
        case: &[u64],
        actual: &CaseResult,
        device: &DeviceInfo,
    ) -> Judgement {
        Judge::new(
            &device.taking(probe.clone()),
            self.model,
            Variant::Runtime,
            self.mode,
            device.standard(),
        )
        .judge(case, actual)
    }

    fn step(
        &self,
        steps: &Steps,
        at: usize,
        reference: &[Lanes],
        values: &[Values],
        devices: &[DeviceInfo],
    ) -> Option<TraceStep> {
        let node = &steps.nodes[at];
        let (op, spelling) = match (steps.instruction(at), &node.kind) {
            (Some(instruction), _) => (instruction.name(), instruction.name()),
            (_, &NodeKind::Apply(op)) => (op.to_string(), spelling(op)),
            _ => return None,
        };
        let result = |(values, device): (&Values, &DeviceInfo)| {
            let (probe, case) = steps.part(at..at + 1, at, &values.lanes);
            let actual = CaseResult::Bits(values.lanes[at]);
            let result =
                device_result(device, node.ty, &actual, self.judge(&probe, &case, &actual, device));
            DeviceResult { approximate: values.is_approximate[at], ..result }
        };
        let mut users = steps.nodes[at..].iter().filter(|user| user.args.contains(&at));
        Some(TraceStep {
            line: (node.line > 0).then_some(node.line),
            op,
            spelling,
            ty: node.ty,
            is_condition: at != steps.result
                && users.all(|user| user.kind == NodeKind::Apply(Op::Branch) && user.args[2] == at),
            reference: Value { ty: node.ty, lanes: reference[at] }.hex(),
            results: values.iter().zip(devices).map(result).collect(),
        })
    }

    fn as_written(&self, mode: Mode, device: &mut dyn Device) -> Result<(CaseResult, Judgement)> {
        let probe = device.info().taking((**self.probe).clone()).into();
        let way = (Variant::Runtime, mode);
        let examined =
            examine_alone(&probe, way, self.model, &[self.case.into()], ControlRuns::None, device)?
                .remove(0);
        Ok((examined.actual, examined.judgement))
    }

    /// `place` gives a node's number among the steps that are shown.
    fn whole(
        &self,
        steps: &Steps,
        apart: &Values,
        place: impl Fn(usize) -> Option<usize>,
        device: &mut dyn Device,
    ) -> Result<WholeResult> {
        let ty = self.probe.result();
        let (actual, mut judgement) = self.as_written(self.mode, device)?;
        let stepwise = apart.lanes[steps.result];
        let mut rewrite = None;
        if actual.bits().is_some_and(|bits| bits != stepwise) {
            let found = steps.rewritten(apart, device)?;
            let nodes = found.as_ref().map_or(&steps.nodes, |found| &found.probe.nodes);
            let lines =
                || nodes.iter().filter(|node| is_step(node) && node.line > 0).map(|node| node.line);
            let mut is_kept_in_strict = None;
            // No mode changes the flags of a user's IR.
            let keeps_flags = self.probe.ir.is_some() && device.info().standard() == Standard::Llvm;
            if self.mode == Mode::Default && !keeps_flags {
                is_kept_in_strict =
                    self.as_written(Mode::Strict, device)?.0.bits().map(|bits| bits == stepwise);
            }
            let kind = found
                .as_ref()
                .map_or(RewriteKind::Other, |found| self.kind_of(found, device.info()));
            // The contract's intervals forget that one rounded value is used twice, and so may put
            // down to rounding what the steps show to be a rewrite.
            if is_kept_in_strict == Some(true)
                && (judgement.verdict, judgement.rule)
                    == (Some(Verdict::Allowed), Some(Rule::CorrectlyRounded))
            {
                judgement.rule = Some(if kind == RewriteKind::Fused {
                    Rule::Fusion
                } else {
                    Rule::Reassociation
                });
            }
            rewrite = Some(Rewriting {
                kind,
                lines: lines().min().zip(lines().max()).map(Into::into),
                is_kept_in_strict,
            });
        }
        let result = device_result(device.info(), ty, &actual, judgement);
        let range = |extent: Extent, ty| extent.ends.map(|lanes| Value { ty, lanes }.hex());
        let spread = spread(steps, apart, &actual, device)?.map(|(results, source)| Spread {
            range: range(results, ty),
            source: source.as_ref().and_then(|own| place(own.node)),
            source_range: source.as_ref().map(|own| range(own.extent, steps.nodes[own.node].ty)),
            magnified_at: source.and_then(|own| place(own.magnifier?)),
        });
        Ok(WholeResult { result, stepwise: Value { ty, lanes: stepwise }.hex(), rewrite, spread })
    }

    fn kind_of(&self, found: &Rewritten, device: &DeviceInfo) -> RewriteKind {
        let judgement =
            self.judge(&found.probe, &found.case, &CaseResult::Bits(found.value), device);
        let has = |nature| found.probe.ops().any(|op| op.row().nature == nature);
        let is_exact = (judgement.verdict, judgement.rule)
            == (Some(Verdict::Allowed), Some(Rule::Reassociation));
        match judgement.difference {
            Some(Difference::Contraction) => RewriteKind::Fused,
            // The value is the one that the sums have with no rounding at all.
            _ if is_exact && (has(Nature::Difference) || has(Nature::Negation)) => {
                RewriteKind::Cancelled
            }
            _ => RewriteKind::Other,
        }
    }

    /// Says in a finding of the `runtime` variant which step gives it, or which steps were rewritten.
    pub fn blame(&self, finding: &mut Finding, device: &mut dyn Device) -> Result<()> {
        let trace = self.trace(&mut [device])?;
        // A result that needs the company of other probes is not the one that was traced.
        if trace.whole[0].result.bits != finding.example.bits {
            return Ok(());
        }
        if !finding.rule.is_some_and(Rule::is_nagas_choice) {
            finding.blame = Some(if trace.whole[0].rewrite.is_some() {
                Blame::DriverRewrite
            } else {
                Blame::Runtime
            });
        }
        finding.example.note.get_or_insert(trace.conclusions().join(" "));
        Ok(())
    }
}
