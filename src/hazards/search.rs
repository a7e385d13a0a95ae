//! Searches one function, and describes each of its hazards once.

use super::diagnosis::{Ailment, Diagnosis, Symptom};
use super::path::Paths;
use super::population::{COUNTS, MODERATE, Population, least_magnitude};
use super::witness::{Onset, Simplifier};
use crate::eval::{CaseOracle, Evaluator, real_values};
use crate::float::{Format, Scalar, decimal};
use crate::ir::{Expansion, Meeting, Opcode};
use crate::ir::{FloatException, Instruction, Op};
use crate::model::Model;
use crate::operands::{array_of, as_typed};
use crate::probe::{FunctionProbe, Origin, Probe};
use crate::report::{FunctionHazards, Hazard, HazardKind, ModelResult, WorstError};
use crate::softfloat::Policy;
use crate::vocabulary::{Level, Mode, Variant};
use crate::words::{and_list, join};
use itertools::Itertools;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashSet};

/// Past so many, a hazard's operands are not written out in its text.
const MOST_SHOWN: usize = 12;

pub struct HazardSearch<'a> {
    /// The parts of one function's results.
    pub parts: &'a [FunctionProbe],
    pub level: Level,
    pub seed: u64,
    /// The flags without which its file does not read the same.
    pub arguments: &'a [String],
}

/// A hazard's kind and line, and its operation if it has no line.
type HazardSite = (HazardKind, u32, Option<Op>);

fn site(diagnosis: &Diagnosis, symptom: &Symptom) -> HazardSite {
    let step = &diagnosis.function[symptom.step];
    (symptom.cause.kind(), step.line, (step.line == 0).then_some(step.origin))
}

/// The search of some parts that are evaluated as one.
struct PartSearch<'a> {
    search: &'a HazardSearch<'a>,
    parts: &'a [FunctionProbe],
    probe: &'a Probe,
    paths: Paths<'a>,
    population: Population<'a>,
}

/// What one case has shown.
#[derive(Default)]
struct CaseOutcome {
    symptom: Option<(HazardSite, Symptom)>,
    error: Option<u64>,
}

fn number(value: f64) -> String {
    decimal(Scalar::F64, format!("{value:.5e}").parse().unwrap_or(value).to_bits())
}

impl HazardSearch<'_> {
    pub fn run(&self) -> FunctionHazards {
        let of = &self.parts[0].of;
        let mut found = FunctionHazards {
            file: of.file.clone(),
            name: of.name.clone(),
            ..FunctionHazards::default()
        };
        let joined = Probe::joined(&self.parts.iter().map(|part| &*part.probe).collect_vec());
        for parts in self.parts.chunks(if joined.is_some() { self.parts.len() } else { 1 }) {
            let probe = joined.as_ref().unwrap_or(&parts[0].probe);
            let population = Population::new(probe, self.seed);
            PartSearch {
                search: self,
                parts,
                probe,
                paths: Paths::new(probe, &population.case(0)),
                population,
            }
            .add_to(&mut found);
        }
        found.hazards.sort_by(|a, b| b.rank.total_cmp(&a.rank));
        found.hazards = std::mem::take(&mut found.hazards)
            .into_iter()
            .unique_by(|hazard| hazard.id.clone())
            .collect();
        if found.cases == 0 {
            found
                .skipped
                .get_or_insert("every case that was tried is undefined, or does not end".into());
        }
        found
    }
}

impl PartSearch<'_> {
    fn diagnose<T>(&self, case: &[u64], look: impl FnOnce(&Diagnosis) -> Option<T>) -> Option<T> {
        let has_ranges = self
            .population
            .domains
            .iter()
            .all(|domain| domain.is_given || domain.scalar.format().is_none());
        look(&Diagnosis::new(&*self.paths.of(case)?, case, has_ranges)?)
    }

    /// So many that each function takes about as long.
    fn case_count(&self) -> usize {
        let paths = (0..16).filter_map(|number| self.paths.of(&self.population.case(number)));
        let steps =
            paths.map(|path| path.evaluator.function.instructions.len()).max().unwrap_or(1000);
        let cost = (steps + self.population.domains.len() + 20)
            * if self.paths.is_usual(&self.population.case(0)) { 1 } else { 3 };
        let scale = self.search.level.pick([1, 5, 100]);
        if self.population.domains.is_empty() {
            1
        } else {
            scale
                * (500_000 / cost / self.search.parts.len().div_ceil(self.parts.len()))
                    .clamp(40, 2000)
        }
    }

    fn add_to(&self, found: &mut FunctionHazards) {
        let look = |diagnosis: &Diagnosis| {
            let symptom = diagnosis.symptom().map(|symptom| (site(diagnosis, &symptom), symptom));
            Some(CaseOutcome { symptom, error: diagnosis.worst_error().map(|(ulp, _)| ulp) })
        };
        let count = self.case_count();
        let tried = (0..count)
            .into_par_iter()
            .map(|number| Some((number, self.diagnose(&self.population.case(number), look)?)));
        let tried: Vec<_> = tried.flatten().collect();
        let mut sites = BTreeMap::<_, Vec<_>>::new();
        for (number, (site, symptom)) in
            tried.iter().filter_map(|(number, seen)| Some((*number, seen.symptom?)))
        {
            sites.entry(site).or_default().push((number, symptom));
        }
        found.hazards.par_extend(
            sites.par_iter().filter_map(|(&site, seen)| self.hazard(site, seen, tried.len())),
        );
        let errors = tried.iter().filter_map(|(number, seen)| Some((seen.error?, *number)));
        let worst =
            errors.max().and_then(|(_, number)| self.worst_error(&self.population.case(number)));
        found.worst_error =
            [found.worst_error.take(), worst].into_iter().flatten().max_by_key(|worst| worst.ulp);
        found.cases += tried.len() as u64;
        found.left_out += (count - tried.len()) as u64;
        let left_out = (0..count)
            .filter(|number| tried.binary_search_by_key(number, |(number, _)| *number).is_err());
        let defect =
            left_out.take(200).find_map(|number| self.probe.defect(&self.population.case(number)));
        found.skipped = found.skipped.take().or(defect);
        found.hazards.extend(self.subgroup_hazard());
        found.note = self
            .probe
            .source
            .user_text()
            .and_then(|text| Some(text.note()?.split_inclusive(". ").next()?.trim().into()));
        found.ranges = self.ranges();
    }

    /// Where the operands were drawn from, in words.
    fn ranges(&self) -> String {
        let (domains, has_pins) = (
            &self.population.domains,
            self.probe.source.user_text().is_some_and(|text| !text.integer_pins().is_empty()),
        );
        let usual =
            domains.iter().filter(|domain| !domain.is_given && domain.scalar != Scalar::Bool);
        let words = |format: Option<Format>| match format {
            Some(format) => format!(
                "{format} from -{MODERATE} to {MODERATE} (zero, or at least {} in size)",
                number(least_magnitude(format))
            ),
            None if has_pins => "small sizes".into(),
            None => format!("integers from {} to {}", COUNTS.0, COUNTS.1),
        };
        let given = domains.iter().any(|domain| domain.is_given).then(|| "the given ranges".into());
        join(
            given.into_iter().chain(usual.map(|domain| domain.scalar.format()).unique().map(words)),
            "; ",
        )
    }

    /// The part that has a result, and the result's place in it.
    fn part_of(&self, mut lane: usize) -> (&FunctionProbe, usize) {
        for part in self.parts {
            match lane.checked_sub(part.probe.result().lanes) {
                Some(rest) => lane = rest,
                None => return (part, lane),
            }
        }
        (&self.parts[0], 0)
    }

    fn command(&self, name: &str, lane: usize, case: &[u64], more: &[&str]) -> Vec<String> {
        let start = [name.into(), self.part_of(lane).0.origin.argument()];
        let flags =
            self.search.arguments.iter().cloned().chain(more.iter().map(|word| word.to_string()));
        start.into_iter().chain(as_typed(self.probe, case)).chain(flags).collect()
    }

    fn worst_error(&self, case: &[u64]) -> Option<WorstError> {
        self.diagnose(case, |diagnosis| {
            let (ulp, lane) = diagnosis.worst_error()?;
            let id = diagnosis.function.results[lane];
            Some(WorstError {
                ulp,
                operands: shown_operands(self.probe, case),
                reference: decimal(diagnosis.function[id].to(), diagnosis.bits[id.index()]),
                real: number(diagnosis.real[id.index()]),
                replay: self.command("eval", lane, case, &["--device", "none"]),
            })
        })
    }

    fn name(&self, step: &Instruction) -> String {
        format!("`{}`", self.parts[0].origin.language().names_of(step.origin).1)
    }

    fn sentence(
        &self,
        diagnosis: &Diagnosis,
        Symptom { cause, step, lane, .. }: Symptom,
    ) -> String {
        let function = diagnosis.function;
        let shown = |id: crate::ir::ValueId| decimal(function[id].to(), diagnosis.bits[id.index()]);
        let (name, result) = (self.name(&function[step]), function.results[lane]);
        let args = and_list(&function[step].args.iter().map(|&arg| shown(arg)).collect_vec());
        let is_whole = function[step].op() == Some(function[step].origin);
        let act = if is_whole { format!("{name} of {args}") } else { name.clone() };
        let (got, real) = (shown(result), diagnosis.real[result.index()]);
        let against = format!("The result is {got}, where real arithmetic gives {}.", number(real));
        match cause {
            Ailment::Nan(earlier) => {
                let after = earlier.map_or(String::new(), |(exception, id)| {
                    let what = if exception == FloatException::Overflow {
                        "overflows"
                    } else {
                        "gives an infinity"
                    };
                    let place = if function[id].line > 0 {
                        format!(" on line {}", function[id].line)
                    } else {
                        String::new()
                    };
                    format!(", after {}{place} {what}", self.name(&function[id]))
                });
                let right = if real.is_finite() {
                    format!(" Real arithmetic gives {}.", number(real))
                } else {
                    String::new()
                };
                format!("{act} makes a NaN{after}.{right}")
            }
            Ailment::DroppedNan => format!(
                "{act} makes a NaN. A later step drops it in the reference, but no device need do so."
            ),
            Ailment::NanTest => format!(
                "{name} tests for a NaN or an infinity. A compiler may assume that there is none, and drop the test."
            ),
            Ailment::Overflow => format!("{act} overflows {}. {against}", function[step].to()),
            Ailment::Pole => format!("{act} is infinite, and nothing is promised of what follows."),
            Ailment::LostDigits => format!("{act} loses the digits. {against}"),
            Ailment::Underflow => format!("{act} underflows {}. {against}", function[step].to()),
            Ailment::Domain(words, false) => {
                format!("{act} may give anything, since nothing is promised for {words}.")
            }
            Ailment::Domain(words, true) => {
                format!("{act} may give anything: a permitted error before it can lead to {words}.")
            }
            Ailment::Tanh => format!(
                "{act} is a NaN on a device that computes it from `exp(2 * x)`, which overflows. WGSL's own formula overflows only at twice the size."
            ),
            Ailment::TooLarge => format!(
                "{act} overflows {}, which cannot hold the true result. Nothing is promised of what a device then gives.",
                function[step].to()
            ),
            Ailment::Unwritten => {
                format!("{name} takes a value that was never written, and so may be anything.")
            }
            Ailment::Poison => format!("{act} is poison, so the result may be anything."),
            Ailment::Spread([low, high]) => format!(
                "{name} magnifies the errors that are permitted, so that one device may give {} and another {}.",
                number(low),
                number(high)
            ),
            Ailment::Flush(bits) => format!(
                "{act} meets a subnormal. The result is {got} if that is kept, and {} if the device flushes it.",
                decimal(function[result].to(), bits)
            ),
        }
    }

    fn threshold(&self, Onset { entries, bits }: Onset) -> Option<String> {
        let (operand, lane) = crate::ir::Param::of_input(&self.probe.params, entries.start);
        let param = &self.probe.params[operand];
        let name = match entries.len() {
            1 if param.ty.lanes > 1 => format!("{}[{lane}]", param.name),
            1 => param.name.clone(),
            _ => array_of(&param.name).into(),
        };
        let way = if param.ty.scalar.format()?.is_negative(bits) { "down" } else { "up" };
        Some(format!("from {name} = {} {way}", decimal(param.ty.scalar, bits)))
    }

    /// What the models of surveyed devices give, if one of them parts from the reference.
    fn models(&self, case: &[u64], lane: usize) -> Vec<ModelResult> {
        let (FunctionProbe { probe, .. }, lane) = self.part_of(lane);
        let result = |model: &Model| {
            decimal(
                probe.result().scalar,
                Evaluator::new(probe, model, Variant::Runtime, Mode::Default).evaluate(case)[lane],
            )
        };
        let reference = result(&Model::ieee());
        let chips = Model::names()
            .filter(|name| name.starts_with("radv") && !probe.traits().states_arithmetic)
            .filter_map(Model::built_in);
        let all = chips.map(|model| ModelResult { result: result(&model), model: model.name });
        let all = all.collect_vec();
        let is_same = |result: &String| {
            *result == reference || (result.contains("nan") && reference.contains("nan"))
        };
        if all.iter().all(|found| is_same(&found.result)) { vec![] } else { all }
    }

    /// `seen` has the number and the symptom of each case that showed it, of so many `tried`.
    fn hazard(
        &self,
        wanted: HazardSite,
        seen: &[(usize, Symptom)],
        tried: usize,
    ) -> Option<Hazard> {
        let symptom_of = |diagnosis: &Diagnosis| {
            diagnosis.symptom().filter(|symptom| site(diagnosis, symptom) == wanted)
        };
        let varieties = seen.iter().counts_by(|(_, symptom)| symptom.cause.variety());
        let commonest = seen
            .iter()
            .map(|(_, symptom)| symptom.cause.variety())
            .max_by_key(|variety| varieties[variety])?;
        let alike = || seen.iter().filter(|(_, symptom)| symptom.cause.variety() == commonest);
        let worst = alike().map(|(_, symptom)| symptom.harm).fold(0.0, f64::max);
        let is_typical =
            |symptom: &Symptom| symptom.cause.variety() == commonest && symptom.harm >= worst / 2.0;
        let &(first, _) = alike().find(|(_, symptom)| is_typical(symptom))?;
        let shows = |case: &[u64]| self.diagnose(case, symptom_of).as_ref().is_some_and(is_typical);
        let case = Simplifier { population: &self.population, shows }
            .plainest(self.population.case(first));
        // Far beyond a threshold even f64 overflows, and then nothing is known of the true result.
        let is_unknown = |diagnosis: &Diagnosis| {
            Some(
                diagnosis.function.results.iter().any(|id| !diagnosis.real[id.index()].is_finite()),
            )
        };
        let may_show = |case: &[u64]| {
            shows(case)
                || (wanted.0 == HazardKind::Overflow
                    && self.diagnose(case, is_unknown) == Some(true))
        };
        let witness = Simplifier { population: &self.population, shows: may_show };
        let (kind, line, _) = wanted;
        self.diagnose(&case, |diagnosis| {
            let symptom = symptom_of(diagnosis)?;
            let op = self.name(&diagnosis.function[symptom.step]);
            Some(Hazard {
                message: self.sentence(diagnosis, symptom),
                threshold: witness.onset(&case).and_then(|onset| self.threshold(onset)),
                share: seen.len() as f64 / tried as f64,
                rank: seen.iter().map(|(_, symptom)| symptom.harm).sum::<f64>() / tried as f64,
                models: self.models(&case, symptom.lane),
                ..self.placed((kind, line, &op), symptom.lane, &case)?
            })
        })
    }

    /// A hazard at a step, of which nothing more is said yet.
    fn placed(
        &self,
        (kind, line, op): (HazardKind, u32, &str),
        lane: usize,
        case: &[u64],
    ) -> Option<Hazard> {
        let Origin::File { text, name: file, .. } = &self.parts[0].origin else { return None };
        let source = text
            .lines()
            .nth((line as usize).wrapping_sub(1))
            .filter(|line| !line.starts_with("// SPIR-V"));
        let source = source.map(|line| {
            crate::error::printable(&join(
                line.split("//").take(1).flat_map(str::split_whitespace),
                " ",
            ))
        });
        // With the step's text and not its line, an edit elsewhere leaves it the same.
        let step =
            source.clone().filter(|source| !source.is_empty()).unwrap_or(format!("{op} {line}"));
        Some(Hazard {
            id: join(
                format!("{kind} {file}:{} {step}", self.parts[0].of.name)
                    .replace('#', "")
                    .split_whitespace(),
                " ",
            ),
            kind,
            line: (line > 0).then_some(line),
            source,
            op: op.trim_matches('`').into(),
            message: String::new(),
            operands: shown_operands(self.probe, case),
            threshold: None,
            share: 0.0,
            rank: 0.0,
            models: vec![],
            replay: self.command("eval", lane, case, &["--device", "none"]),
            trace: self.command("trace", lane, case, &[]),
            known: false,
        })
    }

    /// Whether a workgroup's results hang on the size of its subgroups, even in real arithmetic.
    fn subgroup_hazard(&self) -> Option<Hazard> {
        const TRIES: usize = 32;
        let group = self.probe.workgroup().filter(|group| group.has_subgroups())?;
        let apart = |number: usize| {
            let case = self.population.case(number);
            let all = self.probe.source.user_text()?.unroll_for_any_device(
                &self.probe.params,
                &mut CaseOracle::new(&case, |_| Policy::IEEE),
            )?;
            let all = all.scalarised(Expansion::Reference);
            let real = real_values(&all, &case, |_| 1.0);
            let choices = all
                .instructions
                .iter()
                .filter(|step| step.opcode == Opcode::Either && step.has_float());
            let is_apart = |[usual, other]: &[f64; 2]| {
                usual.is_finite()
                    && (other.is_nan() || (usual - other).abs() > 0.01 * usual.abs().max(1.0))
            };
            Some((
                choices.map(|step| [0, 1].map(|at| real[step.args[at].index()])).find(is_apart)?,
                case,
            ))
        };
        let found = (0..TRIES).filter_map(apart).collect_vec();
        let ([usual, other], case) = found.first()?;
        let is_exchange = |step: &&Instruction| matches!(step.opcode, Opcode::Meet(meeting) if !matches!(meeting, Meeting::Barrier(_)));
        let line = group.function.instructions.iter().find(is_exchange).map_or(0, |step| step.line);
        let share = found.len() as f64 / TRIES as f64;
        let message = format!(
            "A result is {} with subgroups of 32, and {} with another size that a device may have.",
            number(*usual),
            number(*other)
        );
        Some(Hazard {
            message,
            share,
            rank: share,
            ..self.placed((HazardKind::Unbounded, line, "subgroup"), 0, case)?
        })
    }
}

/// Without the sizes that were chosen for a kernel, and with long arrays cut short.
fn shown_operands(probe: &Probe, case: &[u64]) -> Vec<String> {
    let pins = probe.source.user_text().and_then(|text| text.integer_pins().first());
    let is_chosen = |at: usize| {
        pins.is_some_and(|pins| pins.sizes[at].is_some())
            && probe.bounds.get(at).is_none_or(Option::is_none)
    };
    let sizes: HashSet<_> = probe
        .params
        .iter()
        .flat_map(|param| std::iter::repeat_n(&*param.name, param.ty.lanes))
        .enumerate()
        .filter(|&(at, _)| is_chosen(at))
        .map(|(_, name)| name)
        .collect();
    let clipped = |word: String| match word.match_indices(',').nth(MOST_SHOWN) {
        Some((at, _)) => format!("{},...", &word[..at]),
        None => word,
    };
    let words = as_typed(probe, case)
        .into_iter()
        .filter(|word| word.split('=').next().is_some_and(|name| !sizes.contains(name)));
    words.map(clipped).collect()
}
