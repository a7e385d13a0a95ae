use super::candidates::respelt;
use super::causes::Causes;
use super::enumerate::{larger_programs, single_steps};
use super::forms::{BASES, Overload, forms};
use super::near_misses::near_misses;
use super::operators::OPERATORS;
use super::pattern::{Likeness, Pattern};
use super::program::Program;
use super::random::Generator;
use super::seeds::seeds;
use super::shrink::Shrunk;
use super::suspect::Suspect;
use crate::device::{Device, LlcOptions, Target};
use crate::eval::Evaluator;
use crate::float::{Type, lanes};
use crate::ir::Param;
use crate::judge::{Judge, Standard};
use crate::lang::Language;
use crate::model::Model;
use crate::operands::{edge_cases, generator};
use crate::probe::{Probe, expression};
use crate::shader::{Batch, Part};
use crate::vocabulary::{CaseResult, Difference, Mode, Variant, Verdict};
use itertools::Itertools;
use rayon::prelude::*;

fn some_programs(language: Language) -> Vec<Program> {
    let all: Vec<_> = forms(language).iter().collect();
    let mut generator = Generator { forms: &all, language, rng: generator(1, "test") };
    let mut programs: Vec<_> = single_steps(&all, language).collect();
    for _ in 0..600 {
        programs.extend(generator.program());
        programs.extend(generator.mutation(&programs[programs.len() - 1]));
    }
    programs
}

#[test]
fn every_program_is_valid_in_its_language_and_reads_back_from_its_notation() {
    for language in [Language::Wgsl, Language::Llvm] {
        let programs = some_programs(language);
        for program in &programs {
            program
                .probe(language)
                .unwrap_or_else(|error| panic!("{error}\n{}", program.text(language)));
            assert_eq!(Program::parse(&program.to_string()).as_ref(), Some(program));
        }
        let is_used = |at: usize| {
            programs.iter().flat_map(|program| &program.steps).any(|step| step.operator == at)
        };
        assert!(
            (0..OPERATORS.len())
                .all(|at| is_used(at) == forms(language).iter().any(|form| form.operator == at))
        );
    }
}

#[test]
fn the_list_has_chains_and_trees_with_their_operands_in_order() {
    let is_wanted = |form: &&Overload| form.operator < 2 && form.base == BASES[0].0;
    let few: Vec<_> = forms(Language::Llvm).iter().filter(is_wanted).collect();
    let listed: Vec<_> = larger_programs(&few, Language::Llvm).take(20_000).collect();
    for wanted in [
        "f32=mul(f32:a,f32:b) f32=add(f32:c,0) f32=mul(1,f32:a)",
        "f32=mul(f32:a,f32:b) f32=mul(f32:c,f32:d) f32=add(0,1)",
    ] {
        assert!(listed.iter().any(|program| program.to_string() == wanted), "{wanted}");
    }
}

#[test]
fn a_program_means_the_same_in_both_languages() {
    let same = [
        "mul", "add", "sub", "neg", "abs", "convert", "select", "compare", "div", "round", "fma",
        "from-int", "lanes", "logic",
    ];
    let is_alike = |program: &&Program| {
        program.is_valid(Language::Llvm)
            && program.steps.iter().all(|step| same.contains(&step.operator().family))
    };
    let programs = some_programs(Language::Wgsl);
    assert!(programs.iter().filter(is_alike).count() > 300);
    for program in programs.iter().filter(is_alike) {
        let probes =
            [Language::Wgsl, Language::Llvm].map(|language| program.probe(language).unwrap());
        let evaluators = probes.each_ref().map(Evaluator::ieee);
        let is_nan = |bits| probes[0].result().scalar.is_nan(bits);
        for case in edge_cases(&probes[0], 40) {
            let [first, other] = evaluators.each_ref().map(|evaluator| evaluator.evaluate(&case));
            assert!(
                first.iter().zip(other).all(|(&a, b)| a == b || (is_nan(a) && is_nan(b))),
                "{program} on {case:x?}"
            );
        }
    }
}

#[test]
fn a_pattern_is_found_only_where_its_operands_and_constants_agree() {
    let setup = (Variant::Runtime, Mode::Default);
    let pattern = Pattern {
        program: Program::parse("bool=lt(f32:a,f32:0) f32=select(0,f32:a,f32:0)").unwrap(),
        setup,
    };
    assert_eq!(pattern.cause(), "compare-select-zero");
    for (program, wanted) in [
        ("f32=neg(f32:a) bool=lt(0,f32:0) f32=select(1,0,f32:0) f32=abs(2)", [true, true]),
        ("bool=ge(f16:-0,f16:a) f16=select(0,f16:0,f16:a)", [false, true]),
        ("bool=lt(f32:a,f32:0) f32=select(0,f32:b,f32:0)", [false, false]),
        ("bool=lt(f32:a,f32:1) f32=select(0,f32:a,f32:1)", [false, false]),
    ] {
        let program = Program::parse(program).unwrap();
        assert_eq!(
            [Likeness::Exact, Likeness::Loose]
                .map(|likeness| pattern.is_in(&program, setup, likeness)),
            wanted,
            "{program}"
        );
    }
}

/// A shrunk program, how it ran, its witness, its result and how that is wrong.
type Failure<'a> = (&'a str, Variant, &'a [u64], u64, Difference);

fn are_one_cause(failures: [Failure; 2]) -> bool {
    let mut causes = Causes::default();
    for (program, variant, witness, actual, difference) in failures {
        let program = Program::parse(program).unwrap();
        let plainest = Suspect {
            pattern: Pattern { program, setup: (variant, Mode::Flush) },
            language: Language::Llvm,
            witness: witness.into(),
            has_crashed: false,
            last_words: None,
            difference: Some(difference),
            rule: None,
            actual: Some(lanes(&[actual])),
        };
        let new = causes.count(Shrunk { patterns: vec![plainest.pattern.clone()], plainest });
        causes.0.extend(new);
    }
    causes.0.len() == 1
}

#[test]
fn a_folded_fault_is_a_known_one_only_if_its_operands_are_that_ones_constants() {
    use {Difference::*, Variant::*};
    let known: Failure = ("f32=add(f32:a,f32:0)", Runtime, &[0x8000_0000], 0x8000_0000, ZeroSign);
    let sum = "f32=add(f32:a,f32:b)";
    assert!(are_one_cause([known, (sum, Constant, &[0x8000_0000, 0], 0x8000_0000, ZeroSign)]));
    assert!(!are_one_cause([known, (sum, Constant, &[0x3f80_0000, 0x3f80_0000], 0, Value)]));
}

#[test]
fn a_lost_step_is_one_cause_whatever_it_had_to_do() {
    use {Difference::*, Variant::*};
    let half = "f16=neg(f16:a) f16=canonicalize(0)";
    let single = "f32=neg(f32:a) f32=canonicalize(0)";
    let unquieted: Failure = (half, Runtime, &[0x7c01], 0xfc01, NanQuieting);
    assert!(are_one_cause([unquieted, (single, Runtime, &[1], 0x8000_0001, InputFlush)]));
    assert!(!are_one_cause([unquieted, (single, Runtime, &[1], 0x3f80_0000, Value)]));
}

#[test]
fn seeds_are_cut_from_functions_in_either_language() {
    let program =
        Program::parse("f32=floor(f32:a) bool=lt(0,f32:inf) f32=select(1,f32:a,0)").unwrap();
    for from in [Language::Wgsl, Language::Llvm] {
        assert_eq!(seeds([program.probe(from).unwrap()], Language::Llvm)[0], program, "{from:?}");
    }
    let long = expression("abs(a * a * a * a * a * a * a * a + length(vec2(a, b)))", "f32");
    assert!(seeds([(*long).clone()], Language::Wgsl).iter().any(|seed| seed.steps.len() == 6));
}

#[test]
fn a_near_miss_has_another_constant_a_flag_less_or_a_second_use() {
    let all: Vec<_> = forms(Language::Llvm).iter().collect();
    let program = Program::parse("f32=mul.nsz(f32:a,f32:2) f32=neg(0)").unwrap();
    let found = near_misses(&program, &all, Language::Llvm);
    for wanted in [
        "f32=mul(f32:a,f32:2) f32=neg(0)",
        "f32=mul.nsz(f32:a,f32:-2) f32=neg(0)",
        "f32=mul.nsz(f32:a,f32:0x3fffffff) f32=neg(0)",
        "f32=mul.nsz(f32:a,f32:2) f32=neg(0) f32x2=pair(1,0)",
    ] {
        assert!(found.contains(&Program::parse(wanted).unwrap()), "{wanted}");
    }
}

#[test]
fn a_branch_a_kernel_and_a_uniform_operand_change_no_value() {
    let spelt = |marks: &str| {
        let text =
            format!("bool=ieq(i32:a,i32:0) i32=udiv(i32:b,i32:a) i32=iselect{marks}(0,i32:b,1)");
        Program::parse(&text).unwrap().probe(Language::Llvm).unwrap()
    };
    for marks in ["", ".branch", ".kernel", ".loaded", ".inreg", ".branch.loaded"] {
        assert_eq!(Evaluator::ieee(&spelt(marks)).evaluate(&[3, 12])[0], 4, "{marks}");
    }
    // Only a branch keeps the division from running.
    let is_undefined =
        |marks| Evaluator::ieee(&spelt(marks)).evaluation(&[0, 12]).unwrap().is_undefined;
    assert_eq!([is_undefined(""), is_undefined(".branch")], [true, false]);
}

#[test]
fn a_step_is_respelt_only_as_what_it_means() {
    let all: Vec<_> = forms(Language::Llvm).iter().collect();
    for (program, wanted) in [
        ("f32=sub(f32:-0,f32:a)", Some("f32=neg(f32:a)")),
        ("f32=neg(f32:a) f32=add(f32:0,0)", Some("f32=sub(f32:0,f32:a)")),
        ("f32=div(f32:a,f32:0.25)", Some("f32=mul(f32:a,f32:4)")),
        ("f32=sub(f32:0,f32:a)", None),
    ] {
        let others = respelt(&Program::parse(program).unwrap(), &all, Language::Llvm);
        let first = others.first().map(Program::tidy);
        assert_eq!(first, wanted.and_then(Program::parse), "{program}");
    }
}

/// The function that llc gets of a WGSL probe, as a user would give it: with a parameter for each lane.
fn as_llvm_text(probe: &Probe, mode: Mode) -> Option<Probe> {
    let mut legal = crate::lang::llvm::legalise(&probe.body, mode)?;
    legal.results = vec![legal.compose(&legal.results.clone())];
    let param = |(at, scalar)| Param { name: format!("in{at}"), ty: Type::new(scalar, 1) };
    let params: Vec<_> = probe.inputs().enumerate().map(param).collect();
    let text = Language::Llvm.definition("fault", &params, &legal);
    Some(super::print::probe_of(super::print::origin(Language::Llvm, "program", text)).unwrap())
}

#[test]
fn external_on_llc_a_program_gets_the_same_verdicts_in_wgsl_as_in_the_ir_that_llc_got() {
    let all: Vec<_> = forms(Language::Wgsl).iter().collect();
    let mut generator =
        Generator { forms: &all, language: Language::Wgsl, rng: generator(1, "both") };
    let is_lowered = |program: &Program| {
        program.steps.iter().all(|step| !["tanh", "atan"].contains(&step.operator().name))
    };
    let programs: Vec<_> = std::iter::repeat_with(|| generator.program())
        .flatten()
        .filter(is_lowered)
        .take(10_000)
        .collect();
    let compare = |(number, programs): (usize, &[Program])| {
        let mode = [Mode::Default, Mode::Strict, Mode::Default, Mode::Flush][number % 4];
        let part = |program: &Program| {
            let probe = program.probe(Language::Wgsl).unwrap();
            Part { cases: edge_cases(&probe, 8), probe: probe.into() }
        };
        let batch =
            Batch { variant: Variant::Runtime, mode, parts: programs.iter().map(part).collect() };
        let mut llc = Target::parse(Some("llc:gfx1030"), None, LlcOptions::default())
            .unwrap()
            .open()
            .unwrap();
        let mut verdicts = vec![];
        for ((program, part), results) in
            programs.iter().zip(&batch.parts).zip(llc.run(&batch).unwrap())
        {
            let forms = [&*part.probe, &as_llvm_text(&part.probe, mode).unwrap()];
            let judges = forms.map(|form| {
                Judge::new(form, &Model::ieee(), Variant::Runtime, mode, Standard::Llvm)
            });
            let scalar = part.probe.result().scalar;
            for (case, actual) in part.cases.iter().zip(results) {
                // What llc gives, a neighbour of that, and its opposite.
                let flipped =
                    |flip: u64| Some(CaseResult::Bits(actual.bits()?.map(|bits| bits ^ flip)));
                for result in [flipped(1), flipped(scalar.mask() ^ scalar.mask() >> 1)]
                    .into_iter()
                    .flatten()
                    .chain([actual.clone()])
                {
                    let [wgsl, llvm] = judges.each_ref().map(|judge| judge.judge(case, &result));
                    let [mut in_wgsl, in_llvm] = [wgsl.verdict, llvm.verdict];
                    // `exact` only names the reference's bits, and in a few cases the two texts have other references.
                    let is_excused = |verdict| {
                        matches!(
                            verdict,
                            Some(Verdict::Exact | Verdict::Allowed | Verdict::Unspecified)
                        )
                    };
                    let is_same_reference =
                        wgsl.reference == llvm.reference && !judges[1].evaluator().is_open(case);
                    if !is_same_reference
                        && [in_wgsl, in_llvm].contains(&Some(Verdict::Exact))
                        && is_excused(in_wgsl)
                        && is_excused(in_llvm)
                    {
                        in_wgsl = in_llvm;
                    }
                    assert_eq!(in_wgsl, in_llvm, "{program} in {mode} on {case:x?}: {result:x?}");
                    verdicts.extend(in_wgsl);
                }
            }
        }
        verdicts
    };
    let verdicts = programs
        .par_chunks(250)
        .enumerate()
        .flat_map_iter(compare)
        .collect::<Vec<_>>()
        .into_iter()
        .counts();
    for verdict in [Verdict::Exact, Verdict::Allowed, Verdict::Violation] {
        assert!(verdicts[&verdict] > 5000, "{verdicts:?}");
    }
}

#[test]
fn each_form_in_the_findings_is_a_program() {
    for form in crate::report::KNOWN_FAULTS.iter().flat_map(|row| row.forms()) {
        let is_valid = |program: Program| {
            [Language::Llvm, Language::Wgsl].iter().any(|&language| program.is_valid(language))
        };
        assert!(Program::parse(form).is_some_and(is_valid), "{form}");
    }
}
