//! Traces one case on some devices, and compares its steps with the function as a whole.

use super::descent::Descent;
use super::spread::spread;
use super::steps::{Excerpt, Observed, Steps};
use super::window::is_step;
use crate::device::{Device, DeviceInfo};
use crate::error::{Result, bad_input};
use crate::eval::Evaluator;
use crate::float::{Lanes, Type, Value};
use crate::ir::{Category, Op, Opcode, ValueId, Values};
use crate::judge::{Judge, Judgement, Standard};
use crate::model::Model;
use crate::probe::{Origin, Probe};
use crate::report::RaisedException;
use crate::report::{
    DeviceResult, Finding, ProbeInfo, RewriteKind, Rewriting, Tool, Trace, TraceStep, WholeResult,
};
use crate::run::experiment::{ControlRuns, examine_alone};
use crate::vocabulary::{Blame, CaseResult, Difference, Mode, Rule, Variant, Verdict};
use itertools::Itertools;
use std::sync::Arc;

pub struct Tracer<'a> {
    pub probe: &'a Arc<Probe>,
    pub origin: Origin,
    pub case: &'a [u64],
    pub mode: Mode,
    pub model: &'a Model,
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
        note: actual.bits().is_none().then(|| actual.why_no_value()),
    }
}

impl Tracer<'_> {
    pub fn trace(&self, devices: &mut [&mut dyn Device]) -> Result<Trace> {
        // A browser takes none of a function's flags, and gets its meaning as WGSL.
        let probe = match devices.iter().all(|device| device.info().webgpu) {
            true => self.probe.as_wgsl().map_err(|why| bad_input!("{why}"))?,
            false => (**self.probe).clone(),
        };
        let steps = Steps::new(&probe, self.case, self.mode)?;
        let reference = steps.reference(self.model);
        let values =
            devices.iter_mut().map(|device| steps.apart(*device)).collect::<Result<Vec<_>>>()?;
        let series: Vec<_> =
            values.iter().map(|observed| &observed.lanes).chain([&reference]).collect();
        let taken: Vec<_> = series.iter().map(|lanes| steps.taken(lanes)).collect();
        let is_shown = |&node: &ValueId| taken.iter().any(|is_taken| is_taken[node]);
        let shown: Vec<_> = steps.ids().filter(is_shown).collect();

        // Two devices are held to each other first, and only then to the reference.
        let disagreement =
            |[a, b]: [&Values<Lanes>; 2]| shown.iter().position(|&node| a[node] != b[node]);
        let mut pairs = series.iter().copied().tuple_windows().map(|(a, b)| [a, b]);
        let pair = pairs.find(|&pair| disagreement(pair).is_some());
        let descent = pair.and_then(|pair| Descent::new(&steps, pair));
        let place = |node: ValueId| shown.binary_search(&node).ok();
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
            operands: self.probe.hex_operands(self.case),
            reference: self.probe.hex_result(reference[steps.result]),
            steps: shown
                .iter()
                .filter_map(|&node| self.step(&steps, node, &reference, &values, &infos))
                .collect(),
            first_difference: pair.and_then(disagreement),
            main_difference: descent.as_ref().and_then(|descent| place(descent.source)),
            magnified_at: descent.as_ref().and_then(|descent| place(descent.magnifier?)),
            exceptions: self.exceptions(&steps),
            parts: self.probe.source.part_count(),
            devices: infos,
            whole,
        })
    }

    fn exceptions(&self, steps: &Steps) -> Vec<RaisedException> {
        let evaluator = Evaluator::of(&steps.function, self.mode, |step| {
            self.model.policy(step, Variant::Runtime, self.mode)
        });
        let (function, bits) = (&evaluator.function, evaluator.values(self.case));
        let raised = |(kind, id): (_, ValueId)| {
            let step = &function[id];
            RaisedException {
                kind,
                line: (step.line > 0).then_some(step.line),
                op: steps.probe.language().names_of(step.origin).1,
            }
        };
        function
            .first_exceptions(&function.bearing_on(&function.results, &bits), &bits)
            .into_iter()
            .map(raised)
            .collect()
    }

    fn judge(&self, Excerpt { probe, case, value }: &Excerpt, device: &DeviceInfo) -> Judgement {
        let probe = device.taking(probe.clone());
        Judge::new(&probe, self.model, Variant::Runtime, self.mode, device.standard())
            .judge(case, &CaseResult::Bits(*value))
    }

    fn step(
        &self,
        steps: &Steps,
        at: ValueId,
        reference: &Values<Lanes>,
        values: &[Observed],
        devices: &[DeviceInfo],
    ) -> Option<TraceStep> {
        let node = &steps.function[at];
        let (op, spelling) = steps.probe.language().names_of(node.op()?);
        let result = |(values, device): (&Observed, &DeviceInfo)| {
            let judgement = self.judge(&steps.part(at..at + 1, at, &values.lanes), device);
            let result =
                device_result(device, node.ty, &CaseResult::Bits(values.lanes[at]), judgement);
            DeviceResult { approximate: values.is_approximate[at], ..result }
        };
        let mut users =
            steps.function.instructions[at..].iter().filter(|user| user.args.contains(&at));
        Some(TraceStep {
            line: (node.line > 0).then_some(node.line),
            op,
            spelling,
            ty: node.ty,
            is_condition: at != steps.result
                && users.all(|user| user.opcode == Opcode::Apply(Op::Branch) && user.args[2] == at),
            reference: Value { ty: node.ty, lanes: reference[at] }.hex(),
            results: values.iter().zip(devices).map(result).collect(),
        })
    }

    fn as_written(&self, mode: Mode, device: &mut dyn Device) -> Result<(CaseResult, Judgement)> {
        let probe = device.info().taking((**self.probe).clone()).into();
        let (setup, cases) = ((Variant::Runtime, mode), &[self.case.into()]);
        let examined =
            examine_alone(&probe, setup, self.model, cases, ControlRuns::None, device)?.remove(0);
        Ok((examined.actual, examined.judgement))
    }

    /// `place` gives a node's number among the steps that are shown.
    fn whole(
        &self,
        steps: &Steps,
        apart: &Observed,
        place: impl Fn(ValueId) -> Option<usize>,
        device: &mut dyn Device,
    ) -> Result<WholeResult> {
        let ty = self.probe.result();
        let (actual, mut judgement) = self.as_written(self.mode, device)?;
        let stepwise = apart.lanes[steps.result];
        let mut rewrite = None;
        if actual.bits().is_some_and(|bits| bits != stepwise) {
            let found = steps.rewritten(apart, device)?;
            let nodes = found
                .as_ref()
                .map_or(&steps.function.instructions, |found| &found.probe.body.instructions);
            let lines =
                || nodes.iter().filter(|node| is_step(node) && node.line > 0).map(|node| node.line);
            let mut is_kept_in_strict = None;
            // No mode changes the flags of a user's IR.
            let keeps_flags =
                self.probe.traits().states_arithmetic && device.info().standard() == Standard::Llvm;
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
                let is_fused = kind == RewriteKind::Fused;
                judgement.rule = Some(if is_fused { Rule::Fusion } else { Rule::Reassociation });
            }
            rewrite = Some(Rewriting {
                kind,
                lines: lines().min().zip(lines().max()).map(Into::into),
                is_kept_in_strict,
            });
        }
        let result = device_result(device.info(), ty, &actual, judgement);
        let spread = spread(steps, apart, &actual, place, device)?;
        Ok(WholeResult { result, stepwise: Value { ty, lanes: stepwise }.hex(), rewrite, spread })
    }

    fn kind_of(&self, found: &Excerpt, device: &DeviceInfo) -> RewriteKind {
        let judgement = self.judge(found, device);
        let has = |category| found.probe.ops().any(|op| op.row().category == category);
        let is_exact = (judgement.verdict, judgement.rule)
            == (Some(Verdict::Allowed), Some(Rule::Reassociation));
        match judgement.difference {
            Some(Difference::Contraction) => RewriteKind::Fused,
            // The value is the one that the sums have with no rounding at all.
            _ if is_exact && (has(Category::Difference) || has(Category::Negation)) => {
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
        if !finding.rule.is_some_and(Rule::is_nagas_choice)
            && finding.blame != Some(Blame::SpirvOpt)
        {
            let is_rewritten = trace.whole[0].rewrite.is_some();
            finding.blame = Some(if is_rewritten { Blame::DriverRewrite } else { Blame::Runtime });
        }
        finding.example.note.get_or_insert(trace.conclusions().join(" "));
        Ok(())
    }
}
