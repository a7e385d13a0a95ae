//! The softfloat against three implementations that share no code with it.

use super::*;
use crate::eval::Evaluator;
use crate::float::{Format, Rounding, Scalar};
use crate::operands::{Breadth, edges, generator, random_cases};
use crate::probe::expression;
use rand::RngExt;
use rustc_apfloat::{Float, FloatConvert, Round, ieee};
use strum::VariantArray;

fn random(text: &str, format: Format, count: usize) -> Vec<Vec<u64>> {
    random_cases(&expression(text, format.into()), &mut generator(1, text), count)
}

/// Every f16, or the edges and a seeded sample.
fn singles(format: Format) -> Vec<u64> {
    match format {
        Format::F16 => (0..1 << 16).collect(),
        _ => [edges(format.into(), format, Breadth::All), random("-a", format, 50_000).concat()]
            .concat(),
    }
}

fn triples(format: Format) -> Vec<[u64; 3]> {
    let [all, wide] =
        [Breadth::All, Breadth::Wide].map(|breadth| edges(format.into(), format, breadth));
    let mut cases = vec![];
    for &a in &all {
        cases.extend(all.iter().map(|&b| [a, b, 0]));
    }
    for (&a, &b) in wide.iter().flat_map(|a| wide.iter().map(move |b| (a, b))) {
        cases.extend(wide.iter().map(|&c| [a, b, c]));
    }
    let fpu = Fpu { format, policy: Policy::IEEE };
    for case in random("fma(a, b, c)", format, 40_000) {
        let a = case[0];
        let b = case[1];
        let c = case[2];
        // The last two cancel almost exactly, in a fused product and in a sum.
        cases.extend([[a, b, c], [a, b, fpu.neg(fpu.mul(a, b))], [a, fpu.neg(a) ^ (c & 7), c]]);
    }
    cases
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod berkeley {
    use super::*;
    use softfloat_wrapper::{F16, F32, F64, Float, RoundingMode};

    /// Berkeley's build for SSE, whose NaNs are compared bit for bit too.
    fn units(format: Format) -> impl Iterator<Item = (Fpu, RoundingMode)> {
        let sse = Policy {
            generated_nan: GeneratedNan::Negative,
            invalid_product_wins: true,
            ..Policy::IEEE
        };
        let modes = [
            RoundingMode::TiesToEven,
            RoundingMode::TowardZero,
            RoundingMode::TowardPositive,
            RoundingMode::TowardNegative,
        ];
        Rounding::VARIANTS
            .iter()
            .map(move |&rounding| Fpu { format, policy: Policy { rounding, ..sse } })
            .zip(modes)
    }

    fn agree<T: Float<Payload: Into<u64>>>(format: Format, of: fn(u64) -> T) {
        let bits = |value: T| value.to_bits().into();
        let singles = singles(format);
        let triples = triples(format);
        for (fpu, mode) in units(format) {
            for &[a, b, c] in &triples {
                let x = of(a);
                let y = of(b);
                let theirs = [
                    x.add(&y, mode),
                    x.sub(&y, mode),
                    x.mul(&y, mode),
                    x.div(&y, mode),
                    x.fused_mul_add(&y, &of(c), mode),
                ];
                let ours =
                    [fpu.add(a, b), fpu.sub(a, b), fpu.mul(a, b), fpu.div(a, b), fpu.fma(a, b, c)];
                assert_eq!(ours, theirs.map(bits), "{format} {mode:?} {a:#x} {b:#x} {c:#x}");
                assert_eq!(fpu.compare(a, b), x.compare(&y), "{format} {a:#x} {b:#x}");
            }
            for &a in &singles {
                let x = of(a);
                let ours = [fpu.sqrt(a), fpu.integral(a, fpu.policy.rounding)];
                assert_eq!(
                    ours,
                    [x.sqrt(mode), x.round_to_integral(mode)].map(bits),
                    "{format} {mode:?} {a:#x}"
                );
                let converted = [
                    x.to_f16(mode).to_bits().into(),
                    x.to_f32(mode).to_bits().into(),
                    x.to_f64(mode).to_bits(),
                ];
                for (&to, theirs) in
                    Format::VARIANTS.iter().zip(converted).filter(|(to, _)| **to != format)
                {
                    assert_eq!(fpu.to_format(a, to), theirs, "{format} to {to} {mode:?} {a:#x}");
                }
                // Out of range, Berkeley follows x86 and WGSL does not.
                let value = format.to_f64(a);
                let truncate = RoundingMode::TowardZero;
                if value.abs() < 2f64.powi(31) {
                    assert_eq!(fpu.to_integer(a, Scalar::I32) as i32, x.to_i32(truncate, false));
                }
                if (0.0..2f64.powi(64)).contains(&value) {
                    assert_eq!(fpu.to_integer(a, Scalar::U64), x.to_u64(truncate, false));
                }
            }
            for n in [
                edges(Scalar::U64, format, Breadth::All),
                random("from_u64", format, 20_000).concat(),
            ]
            .concat()
            {
                assert_eq!(fpu.round_integer(n.into()), bits(T::from_u64(n, mode)), "{n}");
                assert_eq!(
                    fpu.round_integer((n as i32).into()),
                    bits(T::from_i32(n as i32, mode)),
                    "{n}"
                );
            }
        }
    }

    #[test]
    fn every_format_and_rounding_mode() {
        agree(Format::F16, |bits| F16::from_bits(bits as u16));
        agree(Format::F32, |bits| F32::from_bits(bits as u32));
        agree(Format::F64, F64::from_bits);
    }
}

fn same_number(format: Format, a: u64, b: u64) -> bool {
    a == b || (format.is_nan(a) && format.is_nan(b))
}

fn agree_with_apfloat<T: Float + FloatConvert<ieee::Half>>(format: Format) {
    let rounds =
        [Round::NearestTiesToEven, Round::TowardZero, Round::TowardPositive, Round::TowardNegative];
    let of = |bits: u64| T::from_bits(bits.into());
    let exponents = edges(Scalar::I32, format, Breadth::All);
    for (&rounding, round) in Rounding::VARIANTS.iter().zip(rounds) {
        let fpu = Fpu { format, policy: Policy { rounding, ..Policy::IEEE } };
        let check = |name: &str, case: &[u64], ours: u64, theirs: T| {
            let theirs = theirs.to_bits() as u64;
            assert!(
                same_number(format, ours, theirs),
                "{name} {format} {rounding} {case:x?}: {ours:#x}, not {theirs:#x}"
            );
        };
        for (at, case @ [a, b, c]) in triples(format).into_iter().enumerate().step_by(3) {
            let x = of(a);
            let y = of(b);
            check("add", &case, fpu.add(a, b), x.add_r(y, round).value);
            check("mul", &case, fpu.mul(a, b), x.mul_r(y, round).value);
            check("div", &case, fpu.div(a, b), x.div_r(y, round).value);
            check("fma", &case, fpu.fma(a, b, c), x.mul_add_r(y, of(c), round).value);
            if at % 8 == 0 {
                check("rem", &case, fpu.rem(a, b), x.c_fmod(y).value);
            }
            if !x.is_nan() && !y.is_nan() {
                check("min", &case, fpu.min(a, b), x.minimum(y));
                check("max", &case, fpu.max(a, b), x.maximum(y));
            }
        }
        for (a, &n) in singles(format).into_iter().zip(exponents.iter().cycle()) {
            check("ldexp", &[a, n], fpu.ldexp(a, n as i32), of(a).scalbn_r(n as i32, round));
            let floor = of(a).round_to_integral(Round::TowardNegative).value;
            check("fract", &[a], fpu.fract(a), of(a).sub_r(floor, round).value);
            let half: ieee::Half = of(a).convert_r(round, &mut false).value;
            assert!(same_number(Format::F16, fpu.to_format(a, Format::F16), half.to_bits() as u64));
            let mut exponent = 0;
            check("frexp", &[a], fpu.frexp(a).0, of(a).frexp_r(&mut exponent, round));
            assert!(!format.is_finite(a) || fpu.frexp(a).1 == exponent);
        }
    }
}

#[test]
fn apfloat_in_every_format_and_rounding_mode() {
    agree_with_apfloat::<ieee::Half>(Format::F16);
    agree_with_apfloat::<ieee::Single>(Format::F32);
    agree_with_apfloat::<ieee::Double>(Format::F64);
}

/// The f16 nearest to a true value of which `double` is the nearest double. Fails if that could
/// be in doubt, which it is only when the double is a tie and the true value is not.
fn half_of(double: f64, may_be_exact: bool) -> u64 {
    let round = |value: f64| {
        let half: ieee::Half =
            ieee::Double::from_bits(value.to_bits().into()).convert(&mut false).value;
        half.to_bits() as u64
    };
    let is_tie = double.is_normal() && round(double.next_down()) != round(double.next_up());
    assert!(may_be_exact || !is_tie, "{double:e} is a tie");
    round(double)
}

#[test]
fn core_math_for_the_transcendentals() {
    type Oracle = (&'static str, fn(f32, f32) -> f32, fn(f64, f64) -> f64);
    macro_rules! unary {
        ($($name:literal $single:ident $double:ident),*) => {
            [$(($name, |a, _| core_math::$single(a), |a, _| core_math::$double(a))),*]
        };
    }
    let unary: [Oracle; 17] = unary![
        "exp" expf exp, "exp2" exp2f exp2, "log" logf log, "log2" log2f log2, "sin" sinf sin,
        "cos" cosf cos, "tan" tanf tan, "asin" asinf asin, "acos" acosf acos, "atan" atanf atan,
        "sinh" sinhf sinh, "cosh" coshf cosh, "tanh" tanhf tanh, "asinh" asinhf asinh,
        "acosh" acoshf acosh, "atanh" atanhf atanh, "inverse_sqrt" rsqrtf rsqrt
    ];
    let binary: [Oracle; 2] =
        [("pow", core_math::powf, core_math::pow), ("atan2", core_math::atan2f, core_math::atan2)];
    for format in [Format::F16, Format::F32] {
        let ones: Vec<_> = singles(format).into_iter().map(|a| [a, 0, 0]).collect();
        for (oracles, cases) in [(&unary[..], ones), (&binary, triples(format))] {
            for &(name, single, double) in oracles {
                let ours = Evaluator::ieee(&expression(name, format.into()));
                // A host conversion would quiet a signalling NaN, and so change pow(1, sNaN).
                for case in
                    cases.iter().filter(|case| !case.iter().any(|&bits| format.is_signalling(bits)))
                {
                    let a = format.to_f64(case[0]);
                    let b = format.to_f64(case[1]);
                    let theirs = match format {
                        // Powers can be exact ties. So can atan2's double, far below the normals.
                        Format::F16
                            if name == "atan2" && half_of(double(a, b), true) & 0x7c00 == 0 =>
                        {
                            let inward = double(a, b).to_bits().saturating_sub(1);
                            half_of(
                                if double(a, b) == 0.0 {
                                    double(a, b)
                                } else {
                                    f64::from_bits(inward)
                                },
                                true,
                            )
                        }
                        Format::F16 => half_of(double(a, b), matches!(name, "pow" | "exp2")),
                        _ => single(a as f32, b as f32).to_bits().into(),
                    };
                    let ours = ours.evaluate(case)[0];
                    assert!(
                        same_number(format, ours, theirs),
                        "{name} {format} {case:x?}: {ours:#x}, not {theirs:#x}"
                    );
                }
            }
        }
    }
    let root = Evaluator::ieee(&expression("inverse_sqrt", "f64"));
    for a in singles(Format::F64) {
        let theirs = core_math::rsqrt(f64::from_bits(a)).to_bits();
        assert!(same_number(Format::F64, root.evaluate(&[a])[0], theirs), "{a:#x}");
    }
}

#[test]
fn the_three_moments_of_flushing() {
    let product = |flush_outputs, [a, b]: [u64; 2]| {
        Fpu { format: Format::F32, policy: Policy { flush_outputs, ..Policy::IEEE } }.mul(a, b)
    };
    let moments = [
        OutputFlush::AfterRounding,
        OutputFlush::AfterUnboundedRounding,
        OutputFlush::BeforeRounding,
    ];
    assert_eq!(
        moments.map(|moment| product(moment, [0x0080_0000, 0x3f7f_ffff])),
        [0x0080_0000, 0, 0]
    );
    assert_eq!(
        moments.map(|moment| product(moment, [0x0080_0001, 0x3f7f_fffe])),
        [0x0080_0000, 0x0080_0000, 0]
    );
    assert_eq!(moments.map(|moment| product(moment, [0x8080_0000, 0x3f00_0000])), [0x8000_0000; 3]);
}

#[test]
fn opencls_functions_agree_with_core_math_on_edges_and_random_numbers() {
    type Oracle = (crate::ir::Op, fn(f32, f32) -> f32, fn(f64, f64) -> f64);
    macro_rules! unary {
            ($($op:ident $single:ident $double:ident),*) => {
                [$((crate::ir::Op::$op, |a, _| core_math::$single(a), |a, _| core_math::$double(a))),*]
            };
        }
    let unary: [Oracle; 13] = unary![
        Cbrt cbrtf cbrt, Erf erff erf, Erfc erfcf erfc, Expm1 expm1f expm1, Log1p log1pf log1p,
        Sinpi sinpif sinpi, Cospi cospif cospi, Tanpi tanpif tanpi, Asinpi asinpif asinpi,
        Acospi acospif acospi, Atanpi atanpif atanpi, Tgamma tgammaf tgamma, Lgamma lgammaf lgamma
    ];
    let binary: [Oracle; 2] = [
        (crate::ir::Op::Hypot, core_math::hypotf, core_math::hypot),
        (crate::ir::Op::Atan2pi, core_math::atan2pif, core_math::atan2pi),
    ];
    let mut rng = generator(1, "special");
    let edges = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.0,
        2.5,
        3.0,
        8_388_609.0,
        1e-45,
        3.4e38,
        5e-324,
        f64::INFINITY,
        f64::NAN,
    ];
    let edges = edges.into_iter().flat_map(|edge| [edge, -edge]);
    let mut pairs: Vec<_> = itertools::iproduct!(edges.clone(), edges).collect();
    let mut number = || rng.random_range(-1.0..1.0) * 2f64.powi(rng.random_range(-30..12));
    pairs.extend((0..2000).map(|_| (number(), number())));
    for ((op, single, double), &(x, y)) in
        itertools::iproduct!(unary.into_iter().chain(binary), &pairs)
    {
        let crate::ir::Reference::Transcendental(ours) = op.row().reference else { panic!("{op}") };
        let (a, b) = (x as f32, y as f32);
        let results = [
            [(ours.single)(a, b), single(a, b)].map(f64::from),
            [(ours.double)(x, y), double(x, y)],
        ];
        for [ours, theirs] in results {
            assert!(
                ours.to_bits() == theirs.to_bits() || (ours.is_nan() && theirs.is_nan()),
                "{op}({x:e}, {y:e})"
            );
        }
    }
}
