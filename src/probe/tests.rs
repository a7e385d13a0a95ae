use super::*;
use crate::error::Result;
use crate::float::Format;
use crate::model::Evaluator;
use crate::operands::generator;
use rand::{RngExt, seq::IndexedRandom};

fn resolve(origin: Origin) -> Result<Probe> {
    Request { origin, ty: None, typed: Default::default() }.resolve(&Catalogue::default())
}

fn file(text: &str) -> Result<Probe> {
    resolve(Origin::File { name: "p.wgsl".into(), text: text.into(), function: None })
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

#[test]
fn nothing_that_naga_folds_reaches_the_reference() {
    for text in ["a + 1e10f % 3f", "a + 1e10 % 3.0"] {
        let probe = expression(text, "f32");
        assert_eq!(probe.ops().collect::<Vec<_>>(), [Op::Rem, Op::Add], "{text}");
        assert_eq!(at(&probe, &[0.0]), 1.0);
    }
    for (text, op) in
        [("a * sqrt(2)", Op::Sqrt), ("a + exp2(-200.0)", Op::Exp2), ("a + log(1)", Op::Log)]
    {
        assert!(expression(text, "f32").ops().any(|own| own == op), "{text}");
    }
    for text in ["a * (1.0 - 0.9999)", "a + T(i32(8388609.6))", "a + T(f16(1.0000001))"] {
        let refused = resolve(Origin::Expression(text.into())).unwrap_err().to_string();
        assert!(refused.contains("abstract float"), "{refused}");
    }
    // naga rounds this twice, to 0x3c00.
    assert_eq!(
        Evaluator::ieee(&expression("a * 1.00048828125001h", "f16")).evaluate(&[0x3c00])[0],
        0x3c01
    );
    let refused =
        file("const third = 1f / 3f;\nfn p(a: T) -> T { return a * third; }").unwrap_err();
    assert!(refused.to_string().contains("naga would fold"), "{refused}");
}

#[test]
fn what_is_not_straight_line_gets_an_error_at_its_source() {
    for (body, wanted) in [
        ("var x = a; return x;", "`var`"),
        ("loop { break; } return a;", "straight-line"),
        ("let m = mat2x2(a, a, a, a); return m[0].x;", "only scalars and vectors"),
        ("return a + c;", "`c`"),
        ("return T(u64(i32(a)));", "through u32"),
        ("return a +;", "expected expression"),
        ("return (a;", "bracket"),
    ] {
        let message =
            file(&format!("// first\nfn p(a: T) -> T {{\n{body}\n}}")).unwrap_err().to_string();
        assert!(
            message.starts_with("p.wgsl:") && message.contains(wanted) && message.contains('^'),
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
    for text in [
        format!("fn f0(a: T) -> T {{ return a; }}{doubling}"),
        format!("fn p(a: T) -> T {{ let x0 = a; {lets} return x4999; }}"),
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
    let (mut rng, mut accepted) = (generator(1, "garbage"), 0);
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
