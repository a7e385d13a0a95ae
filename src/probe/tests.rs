use super::*;
use crate::error::Result;
use crate::eval::Evaluator;
use crate::float::Format;
use crate::ir::Op;
use crate::operands::generator;
use rand::{RngExt, seq::IndexedRandom};

fn resolve(origin: Origin) -> Result<Probe> {
    Request { origin, ty: None, typed: Default::default() }.resolve(&Catalogue::default())
}

fn file(text: &str) -> Result<Probe> {
    resolve(Origin::File { name: "p.wgsl".into(), path: None, text: text.into(), function: None })
}

fn at(probe: &Probe, operands: &[f64]) -> f64 {
    let case: Vec<_> = operands.iter().map(|&value| Format::F32.nearest(value)).collect();
    Format::F32.to_f64(Evaluator::ieee(probe).evaluate(&case)[0])
}

#[test]
fn branches_calls_and_members_are_lowered() {
    let probe = file(
        "fn twice(x: T) -> T { return x + x; }
         fn p(a: T, b: T) -> T {
             let parts = modf(a);
             if a < 0 && b < 0 { return -1; } else if a > 10 || b > 10 {
                 if a > b { return parts.whole; }
             } else { return twice(parts.fract); }
             return T(frexp(b).exp) + vec3(a, b, 0).zy.y;
         }",
    )
    .unwrap();
    let cases = [[-1.0, -2.0], [12.5, 1.0], [1.25, -1.0], [1.0, 16.0]];
    assert_eq!(cases.map(|case| at(&probe, &case)), [-1.0, 12.0, 0.5, 21.0]);
}

fn reference(probe: &Probe, case: &[u64]) -> u64 {
    Evaluator::ieee(probe).evaluate(case)[0]
}

#[test]
fn concrete_constants_stay_operations_and_nothing_that_naga_folds_reaches_the_reference() {
    for text in ["a + 1e10f % 3f", "a + f32(1e10) % 3.0", "a + T(10000000000) % T(3u)"] {
        let probe = expression(text, "f32");
        assert_eq!(probe.ops().collect::<Vec<_>>(), [Op::Rem, Op::Add], "{text}");
        assert_eq!(at(&probe, &[0.0]), 1.0);
    }
    // naga's local atanh is far off here, and an integer result must not hide that.
    for body in [
        "T(i32(atanh(f32(-16777215) / f32(16777216)) * 1000))",
        "T(i32(atanh(vec2f(-16777215) / 16777216).x * 1000))",
        "T(i32(atanh(near) * 1000))",
    ] {
        let text =
            format!("const near: f32 = -16777215.0 / 16777216; fn p() -> T {{ return {body}; }}");
        assert_eq!(at(&file(&text).unwrap(), &[]), -8664.0, "{body}");
    }
    // naga rounds this twice, to 0x3c00.
    assert_eq!(reference(&expression("a * 1.00048828125001h", "f16"), &[0x3c00]), 0x3c01);
    let third = file("const third = 1f / 3f;\nfn p(a: T) -> T { return a * third; }").unwrap();
    assert_eq!(at(&third, &[1.0]), f64::from(1f32 / 3f32));
}

#[test]
fn abstract_numbers_are_computed_in_f64_and_rounded_once() {
    for (text, exact) in [
        ("(1.0 - 999.0 / 1000.0)", 1.0 - 999.0 / 1000.0),
        ("(1.0 / 2.2)", 1.0 / 2.2),
        ("((1.0 - 0.9999) * 3)", (1.0 - 0.9999) * 3.0),
        ("(1e10 % 3.0)", 1.0),
        ("(7 / 2)", 3.0),
        ("(0.5 * (7 / 2))", 1.5),
        ("(16777217 - 16777216.0)", 1.0),
        ("(sqrt(3) - 1.7320507)", 3f64.sqrt() - 1.7320507),
        ("(16777217 - floor(16777216.5))", 1.0),
        ("(exp2(-200.0) * 0x1p190)", 1.0 / 1024.0),
        ("(vec2(1.0, 0.9999) - 1).y", 0.9999 - 1.0),
        ("T(1.0 - 0.9999)", 1.0 - 0.9999),
        ("vec2<f32>(1, 1.0 - 0.9999).y", 1.0 - 0.9999),
        ("T(i32(8388609.6))", 8388609.0),
        ("T(f16(1.0000001))", 1.0),
        ("select(2.0, 3.0, 0.1 + 1e-12 > 0.1)", 3.0),
        ("T(0xffffffffu) / T(1u << 31)", 2.0),
        ("(16777217 * 1.0 - (1 << 24))", 1.0),
        (
            "(length(vec2(3, 4) * 1.0) * (length(vec2(1, 1)) - 1.41425))",
            5.0 * (2f64.sqrt() - 1.41425),
        ),
        ("(mat2x2(1.0, 0.0, 0.0, 0.9999) * vec2(1.0, 1.0) - 1).y", 0.9999 - 1.0),
        ("(array(1.0, 0.9999)[1] - 1)", 0.9999 - 1.0),
        ("(whole - 6.499999)", 2.0 * 3.25 - 6.499999),
    ] {
        let source = format!(
            "const half = 3.25; const whole = 2.0 * half; fn p(a: T) -> T {{ return a * {text}; }}"
        );
        let probe = file(&source).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(at(&probe, &[1.0]), f64::from(exact as f32), "{text}");
    }
}

#[test]
fn a_constant_is_rounded_where_it_gets_a_type_and_no_sooner() {
    let rounded = f64::from(0.9999f32 - 1.0);
    for (body, wanted) in [
        ("return NEAR - 1;", f64::from((0.9999 - 1.0) as f32)),
        ("const local = NEAR; return local - 1;", f64::from((0.9999 - 1.0) as f32)),
        ("let local = NEAR; return local - 1;", rounded),
        ("const local: f32 = NEAR; return local - 1;", rounded),
        ("return vec2f(NEAR).y - 1;", rounded),
        ("return f32(1h * NEAR) + f32(1lf * NEAR - 1);", f64::from(1f32 + (0.9999 - 1.0) as f32)),
        ("let NEAR = 2.0; return TWICE - NEAR;", f64::from(1.9998f32 - 2.0)),
        ("for (var NEAR = 0; NEAR < 1; NEAR++) {} return NEAR;", f64::from(0.9999f32)),
    ] {
        let text =
            format!("const NEAR = 0.9999; const TWICE = 2 * NEAR; fn p() -> f32 {{ {body} }}");
        assert_eq!(
            at(&file(&text).unwrap_or_else(|error| panic!("{error}")), &[]),
            wanted,
            "{body}"
        );
    }
    assert_eq!(
        reference(&expression("a * log(2.0)", "f64"), &[1f64.to_bits()]),
        2f64.ln().to_bits()
    );
}

/// Each way out of a loop, against the same function in Rust, with the loop's length fixed and not.
#[test]
fn the_reference_has_open_loop_through_loops_switches_and_pointers() {
    let in_rust = |a: f32, b: f32| {
        let mut sums = [0f32; 3];
        for turn in 0..6 {
            match (turn + b as i32) % 4 {
                0 => continue,
                1 | 3 if a > turn as f32 => sums[turn as usize % 3] += a,
                1 | 3 => {}
                _ if sums[0] > 4.0 => return -sums[1],
                _ => sums[b as usize % 3] -= 1.0,
            }
            if sums[2] > 3.0 {
                break;
            }
        }
        sums[0] + 10.0 * sums[1] + 100.0 * sums[2]
    };
    for (turns, is_fixed) in [("6", true), ("6 + i32(b / 100)", false)] {
        let probe = file(&format!(
            "fn _add(to: ptr<function, array<f32, 3>>, at: i32, x: f32) {{ (*to)[at] += x; }}
             fn p(a: f32, b: f32) -> f32 {{
                var sums: array<f32, 3>;
                for (var turn = 0; turn < {turns}; turn++) {{
                    switch (turn + i32(b)) % 4 {{
                        case 0: {{ continue; }}
                        default: {{ if sums[0] > 4 {{ return -sums[1]; }} _add(&sums, i32(b) % 3, -1); }}
                        case 1, 3: {{ if a <= f32(turn) {{ break; }} _add(&sums, turn % 3, a); }}
                    }}
                    if sums[2] > 3 {{ break; }}
                }}
                return sums[0] + 10 * sums[1] + 100 * sums[2];
             }}"
        ))
        .unwrap();
        assert_eq!(probe.has_open_loop(), !is_fixed);
        for (a, b) in (0..14).flat_map(|a| (0..12).map(move |b| (a as f32 / 2.0, b as f32))) {
            assert_eq!(
                at(&probe, &[a.into(), b.into()]),
                f64::from(in_rust(a, b)),
                "{a} {b} {turns}"
            );
        }
    }
}

#[test]
fn only_what_a_function_reads_is_an_operand_and_nothing_else_in_its_file_matters() {
    let probe = file(
        "#import far::{away,\n gone}
         struct View { unused: array<mat4x4f, 900>, to_clip: mat2x2f, gain: f32 }
         @group(#{GROUP}) @binding(0) var<uniform> view: View;
         @group(0) @binding(1) var picture: texture_2d<f32>;
         override bias = 0.5;
         fn _broken(x: nowhere::Type) -> f32 { return ((x; }
         fn _broken() {}
         #ifdef FLAG
         fn p(v: vec2f) -> f32 { return away(v); }
         #else
         fn p(v: vec2f) -> f32 { let picture = view.to_clip[1]; return dot(picture, v) + bias; }
         #endif",
    )
    .unwrap();
    let names: Vec<_> = probe.params.iter().map(|param| &*param.name).collect();
    assert_eq!(names, ["v", "view.to_clip[1]", "bias"]);
    for given in [
        &["v=1,2", "view.to_clip=0,0,3,4"][..],
        &["v.x=1", "v[1]=2", "view.to_clip[1]=3,4", "view.gain=9", "bias=0.5"],
        &["v=1,2", "view.to_clip=mat2x2(vec2(0, 0), vec2(3, 0))", "view.to_clip[1][1]=4"],
    ] {
        let case = crate::operands::Assignments::parse(given).unwrap().case(&probe).unwrap();
        assert_eq!(reference(&probe, &case), Format::F32.nearest(11.5), "{given:?}");
    }
}

#[test]
fn a_users_function_is_never_taken_for_one_of_ours() {
    let probe = file(
        "fn library_ldexp(x: T, n: i32, lanes: u32) -> T { return -x; }
         fn p(a: T) -> T { return library_ldexp(a, 3, 1); }",
    );
    assert_eq!(at(&probe.unwrap(), &[2.0]), -2.0);
}

#[test]
fn what_cannot_be_had_gets_an_error_at_its_source() {
    for (body, wanted) in [
        ("return dpdx(a);", "derivative"),
        ("discard;  return a;", "`discard`"),
        ("return other::gain * a;", "another file"),
        ("return a * #{GAIN};", "preprocessor"),
        ("workgroupBarrier(); return a;", "other invocations"),
        ("return a + c;", "`c`"),
        ("return T(u64(i32(a)));", "through u32"),
        ("return a +;", "expected expression"),
        ("return (a;", "bracket"),
    ] {
        let message =
            file(&format!("// first\nfn p(a: T) -> T {{\n{body}\n}}")).unwrap_err().to_string();
        assert!(
            (message.starts_with("p.wgsl:3:")
                || wanted == "bracket"
                || wanted.contains("expected"))
                && message.contains(wanted)
                && message.contains('^'),
            "{message}"
        );
    }
}

#[test]
fn operands_are_alphabetical_in_an_expression_and_in_order_in_a_file() {
    let names =
        |probe: &Probe| probe.params.iter().map(|param| param.name.clone()).collect::<String>();
    assert_eq!(names(&expression("z * vec2<f32>(y, 1).x + a", "f32")), "ayz");
    assert_eq!(names(&file("fn p(z: T, a: T) -> T { return z; }").unwrap()), "za");
}

#[test]
fn each_limit_is_a_clear_refusal() {
    let nested = |depth| format!("{}a{}", "abs(".repeat(depth), ")".repeat(depth));
    assert!(resolve(Origin::Expression(nested(60))).is_ok());
    assert!(resolve(Origin::Expression(format!("a{}", "+a".repeat(900)))).is_ok());
    for text in [
        nested(100_000),
        format!("a{}", "+a".repeat(100_000)),
        format!("{}a", "- ".repeat(100_000)),
        "a+b+c+d+e+f+g+h+i".into(),
    ] {
        assert!(resolve(Origin::Expression(text)).unwrap_err().to_string().contains("limit"));
    }
    let doubling: String = (1..30)
        .map(|n| format!("fn f{n}(a: T) -> T {{ return f{0}(a) + f{0}(a); }}", n - 1))
        .collect();
    let lets: String = (1..5000).map(|n| format!("let x{n} = x{} * a;", n - 1)).collect();
    let arrays: String =
        (1..25).map(|n| format!("const c{n} = array(c{0}, c{0});", n - 1)).collect();
    for text in [
        format!("const c0 = 1.0; {arrays} fn p(a: T) -> T {{ let all = c24; return a; }}"),
        format!("fn p(a: T) -> T {{ const c0 = 1.0; {arrays} return a; }}"),
        format!("fn p(a: T) -> T {{ return a * 1.{}; }}", "0".repeat(2100)),
        format!("fn f0(a: T) -> T {{ return a; }}{doubling}"),
        format!("fn p(a: T) -> T {{ let x0 = a; {lets} return x4999; }}"),
        "fn p(a: T) -> T { var big: array<array<f32, 4000>, 4000>; return big[0][i32(a)]; }".into(),
    ] {
        assert!(file(&text).unwrap_err().to_string().contains("limit"));
    }
}

#[test]
fn garbage_is_refused_or_can_be_evaluated() {
    let words: Vec<_> = "a b 1 2f 0x1p-3 1e 1.5h + - * / ( ) ( ) , . x < > ! && abs min vec2 f16 \
                         T bitcast modf fract é /* // ; { } fn \n llvm.undef"
        .split(' ')
        .collect();
    let mut rng = generator(1, "garbage");
    let mut accepted = 0;
    for _ in 0..20_000 {
        let text: String =
            (0..rng.random_range(0..8)).map(|_| *words.choose(&mut rng).unwrap()).collect();
        for probe in [
            resolve(Origin::Expression(text.clone())),
            file(&format!("fn p(a: T) -> T {{ return {text}; }}")),
        ]
        .into_iter()
        .flatten()
        {
            let bits = Evaluator::ieee(&probe).evaluate(&vec![1; probe.inputs().count()]);
            assert!(bits[0] <= probe.result().scalar.mask(), "{text}");
            accepted += 1;
        }
    }
    assert!(accepted > 200);
}

#[test]
fn a_function_is_read_as_some_build_of_its_file_has_it() {
    let choice = |test: &str| {
        format!(
            "#define LEVEL 2\nfn p(a: f32) -> f32 {{\n#if {test}\nreturn a * #{{LEVEL}};\n#else\nreturn -a;\n#endif\n}}"
        )
    };
    let flagged = "#ifdef FAST\nconst K = 2.0;\n#else\nconst K = 3.0;\n#endif
        #ifdef FAST\nfn p(a: f32) -> f32 {\n#ifndef FAST\nreturn -a;\n#endif\nreturn a * K; }\n#endif";
    for (source, wanted) in [
        (choice("LEVEL == 2"), 2.0),
        (choice("LEVEL>=1"), 2.0),
        (choice("LEVEL < 2"), -1.0),
        (choice("OTHER != 2"), -1.0),
        (flagged.into(), 2.0),
    ] {
        assert_eq!(at(&file(&source).unwrap(), &[1.0]), wanted, "{source}");
    }
    let imported = file("#import maths::{saturate}\nfn p(a: f32) -> f32 { return saturate(a); }");
    assert!(imported.unwrap_err().to_string().contains("from another file"));
}

#[test]
fn an_override_may_follow_from_another_and_a_buffers_other_members_do_not_matter() {
    let probe = file(
        "override gain = 2.0; override triple = gain * 3.0;
         struct Buffer { counts: array<atomic<u32>, 2>, scale: f32, items: array<f32> }
         @group(0) @binding(0) var<storage, read_write> buffer: Buffer;
         fn p(a: f32) -> f32 { return a * triple * buffer.scale; }",
    )
    .unwrap();
    for (more, wanted) in [(None, 30.0), (Some("gain=5"), 75.0), (Some("triple=1"), 5.0)] {
        let words: Vec<_> = ["a=1", "buffer.scale=5"].into_iter().chain(more).collect();
        let case = crate::operands::Assignments::parse(&words).unwrap().case(&probe).unwrap();
        assert_eq!(reference(&probe, &case), Format::F32.nearest(wanted), "{more:?}");
    }
}
