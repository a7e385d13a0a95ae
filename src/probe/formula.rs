//! WGSL's formulas: the reference of the compound builtins, and the accuracy that others inherit.

use super::Op::{self, *};
use super::program::{Builder, Reg};
use crate::float::Scalar;

/// Writes a formula as nested calls, with numbers in the type of `$like`.
macro_rules! f {
    ($b:ident $like:ident; $op:ident($($arg:tt $(($($inner:tt)*))?),*)) => {{
        let args = [$(f!($b $like; $arg $(($($inner)*))?)),*];
        $b.apply($op, &args)
    }};
    ($b:ident $like:ident; $number:literal) => { $b.number($like, $number) };
    ($b:ident $like:ident; $reg:ident) => { $reg };
}

/// Declares formulas of one lane.
macro_rules! lanewise {
    ($($name:ident($first:ident $(, $rest:ident)*) = $op:ident $args:tt;)*) => {$(
        pub fn $name(b: &mut Builder, args: &[Reg]) -> Reg {
            let [$first $(, $rest)*] = std::array::from_fn(|index| args[index]);
            f!(b $first; $op $args)
        }
    )*};
}

lanewise! {
    rem(x, y) = Sub(x, Mul(y, Trunc(Div(x, y))));
    fract(x) = Sub(x, Floor(x));
    modf_fract(x) = Sub(x, Trunc(x));
    fma(x, y, z) = Add(Mul(x, y), z);
    sqrt(x) = Div(1.0, InverseSqrt(x));
    pow(x, y) = Exp2(Mul(y, Log2(x)));
    tan(x) = Div(Sin(x), Cos(x));
    asin(x) = Atan2(x, Sqrt(Sub(1.0, Mul(x, x))));
    acos(x) = Atan2(Sqrt(Sub(1.0, Mul(x, x))), x);
    sinh(x) = Mul(Sub(Exp(x), Exp(Neg(x))), 0.5);
    cosh(x) = Mul(Add(Exp(x), Exp(Neg(x))), 0.5);
    tanh(x) = Div(Sinh(x), Cosh(x));
    asinh(x) = Log(Add(x, Sqrt(Add(Mul(x, x), 1.0))));
    acosh(x) = Log(Add(x, Sqrt(Sub(Mul(x, x), 1.0))));
    atanh(x) = Mul(Log(Div(Add(1.0, x), Sub(1.0, x))), 0.5);
    degrees(x) = Mul(x, 57.295_779_513_082_32);
    radians(x) = Mul(x, 0.017_453_292_519_943_295);
    saturate(x) = Min(Max(x, 0.0), 1.0);
    quantize(x) = ToF32(ToF16(x));
    pair_add(x, y) = Add(x, y);
    pair_mul(x, y) = Mul(x, y);
    pair_min(x, y) = Min(x, y);
    pair_max(x, y) = Max(x, y);
    sum_of_one(x) = Add(0.0, x);
    product_of_one(x) = Mul(1.0, x);
    integer_clamp(x, low, high) = IntMin(IntMax(x, low), high);
}

/// A choice, since Vulkan's float controls do not bind what is moved between invocations either.
pub fn moved(b: &mut Builder, args: &[Reg]) -> Reg {
    let never = b.word(0);
    b.apply(Select, &[args[0], args[1], never])
}

pub fn step(b: &mut Builder, args: &[Reg]) -> Reg {
    let edge = args[0];
    let x = args[1];
    let written = f!(b edge; Select(0.0, 1.0, Le(edge, x)));
    // GLSL's own test is the opposite one, which shows on a NaN.
    b.or(written, |b| f!(b edge; Select(1.0, 0.0, Lt(x, edge))))
}

pub fn clamp(b: &mut Builder, args: &[Reg]) -> Reg {
    let x = args[0];
    let low = args[1];
    let high = args[2];
    let chained = f!(b x; Min(Max(x, low), high));
    let either = b.or(chained, |b| f!(b x; Max(Min(x, low), chained)));
    b.undefined_in_spirv_if(either, |b| f!(b x; Gt(low, high)))
}

pub fn mix(b: &mut Builder, args: &[Reg]) -> Reg {
    let x = args[0];
    let y = args[1];
    let t = args[2];
    let written = f!(b x; Add(Mul(x, Sub(1.0, t)), Mul(y, t)));
    let factored = b.or(written, |b| f!(b x; Add(x, Mul(Sub(y, x), t))));
    b.or(factored, |b| f!(b x; Add(Sub(x, Mul(x, t)), Mul(y, t))))
}

pub fn smoothstep(b: &mut Builder, args: &[Reg]) -> Reg {
    let low = args[0];
    let high = args[1];
    let x = args[2];
    let t = f!(b x; Saturate(Div(Sub(x, low), Sub(high, low))));
    let written = f!(b x; Mul(Mul(t, t), Sub(3.0, Mul(2.0, t))));
    let either = b.or(written, |b| f!(b x; Mul(t, Mul(t, Sub(3.0, Mul(2.0, t))))));
    b.undefined_in_spirv_if(either, |b| f!(b x; Ge(low, high)))
}

fn each(b: &mut Builder, op: Op, xs: &[Reg], ys: &[Reg]) -> Vec<Reg> {
    xs.iter().zip(ys.iter().cycle()).map(|(&x, &y)| b.apply(op, &[x, y])).collect()
}

/// Left to right. The contract also takes the orders that compilers use: reversed, and by pairs.
fn inner(b: &mut Builder, xs: &[Reg], ys: &[Reg]) -> Reg {
    let terms = each(b, Mul, xs, ys);
    let written = b.fold(Add, &terms);
    match terms[..] {
        [x, y, z] => b.or(written, |b| f!(b x; Add(Add(z, y), x))),
        [x, y, z, w] => {
            let reversed = b.or(written, |b| f!(b x; Add(Add(Add(w, z), y), x)));
            b.or(reversed, |b| f!(b x; Add(Add(x, y), Add(z, w))))
        }
        _ => written,
    }
}

pub fn dot(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    vec![inner(b, &args[0], &args[1])]
}

pub fn cross(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let lane = |(i, j): (usize, usize)| {
        let xi = args[0][i];
        let xj = args[0][j];
        let yi = args[1][i];
        let yj = args[1][j];
        f!(b xi; Sub(Mul(xi, yj), Mul(xj, yi)))
    };
    [(1, 2), (2, 0), (0, 1)].map(lane).into()
}

pub fn length(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let square = inner(b, &args[0], &args[0]);
    let root = b.apply(Sqrt, &[square]);
    // WGSL defines the length of a scalar as its absolute value.
    vec![if let [x] = args[0][..] { b.or(root, |b| f!(b x; Abs(x))) } else { root }]
}

pub fn distance(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let difference = each(b, Sub, &args[0], &args[1]);
    length(b, &[difference])
}

pub fn normalize(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let square = inner(b, &args[0], &args[0]);
    let root = b.apply(Sqrt, &[square]);
    let lane = |&x: &Reg| {
        let divided = b.apply(Div, &[x, root]);
        b.or(divided, |b| f!(b x; Mul(x, InverseSqrt(square))))
    };
    args[0].iter().map(lane).collect()
}

pub fn face_forward(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let d = inner(b, &args[2], &args[1]);
    // Negated twice, since the result must flush where a bare choice would not.
    args[0].iter().map(|&x| f!(b x; Select(Neg(x), Neg(Neg(x)), Lt(d, 0.0)))).collect()
}

pub fn reflect(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let d = inner(b, &args[0], &args[1]);
    args[0].iter().zip(&args[1]).map(|(&x, &y)| f!(b x; Sub(x, Mul(Mul(2.0, d), y)))).collect()
}

pub fn refract(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let d = inner(b, &args[1], &args[0]);
    let z = args[2][0];
    let k = f!(b z; Sub(1.0, Mul(Mul(z, z), Sub(1.0, Mul(d, d)))));
    let reflected = f!(b z; Lt(k, 0.0));
    // A negative k must give exactly zero, so the root that is then unused must not be a NaN.
    let scale = f!(b z; Add(Mul(z, d), Sqrt(Select(k, 1.0, reflected))));
    let lane =
        |(&x, &y): (&Reg, &Reg)| f!(b x; Select(Sub(Mul(z, x), Mul(scale, y)), 0.0, reflected));
    args[0].iter().zip(&args[1]).map(lane).collect()
}

/// Joins equal fields into a word, the first lowest.
pub fn join(b: &mut Builder, fields: &[Reg]) -> Reg {
    let width = 32 / fields.len() as u64;
    let place = |(&field, index): (&Reg, u64)| {
        let mask = b.word((1 << width) - 1);
        let shift = b.word(index * width);
        let bits = b.reinterpret(field, Scalar::U32);
        f!(b bits; Shl(And(bits, mask), shift))
    };
    let placed: Vec<_> = fields.iter().zip(0..).map(place).collect();
    b.fold(Or, &placed)
}

fn halves(b: &mut Builder, word: Reg) -> [Reg; 2] {
    let word = b.reinterpret(word, Scalar::U32);
    let sixteen = b.word(16);
    [word, b.apply(Shr, &[word, sixteen])].map(|half| b.reinterpret(half, Scalar::F16))
}

pub fn bitcast(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let lanes = &args[0];
    let to = b.result;
    let regrouped: Vec<Reg> = match lanes.len().cmp(&to.lanes) {
        std::cmp::Ordering::Equal => lanes.clone(),
        std::cmp::Ordering::Greater => lanes.chunks(2).map(|pair| join(b, pair)).collect(),
        std::cmp::Ordering::Less => lanes.iter().flat_map(|&word| halves(b, word)).collect(),
    };
    regrouped.into_iter().map(|lane| b.reinterpret(lane, to.scalar)).collect()
}

pub fn pack_half(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let narrowed: Vec<_> = args[0].iter().map(|&x| b.apply(ToF16, &[x])).collect();
    vec![join(b, &narrowed)]
}

pub fn unpack_half(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    halves(b, args[0][0]).map(|half| b.apply(ToF32, &[half])).into()
}

fn largest_field(lanes: usize, signed: bool) -> f64 {
    f64::from((1 << (32 / lanes - usize::from(signed))) - 1)
}

pub fn pack<const SIGNED: bool>(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let field = |&x: &Reg| {
        let low = b.number(x, if SIGNED { -1.0 } else { 0.0 });
        let scale = b.number(x, largest_field(args[0].len(), SIGNED));
        f!(b x; ToI32(PackRound(Mul(scale, Min(Max(x, low), 1.0)))))
    };
    let fields: Vec<_> = args[0].iter().map(field).collect();
    vec![join(b, &fields)]
}

pub fn pack_round(b: &mut Builder, args: &[Reg]) -> Reg {
    let x = args[0];
    let up = f!(b x; Floor(Add(0.5, x)));
    let down = f!(b x; Ceil(Sub(x, 0.5)));
    b.or_in_spirv(up, down)
}

pub fn unpack<const SIGNED: bool>(b: &mut Builder, args: &[Vec<Reg>]) -> Vec<Reg> {
    let lanes = b.result.lanes;
    let width = 32 / lanes as u64;
    let word = b.reinterpret(args[0][0], if SIGNED { Scalar::I32 } else { Scalar::U32 });
    let lane = |index: u64| {
        let up = b.word(32 - width * (index + 1));
        let down = b.word(32 - width);
        let x = f!(b word; ToF32(Shr(Shl(word, up), down)));
        let scale = b.number(x, largest_field(lanes, SIGNED));
        let low = b.number(x, -1.0);
        f!(b x; Max(UnpackScale(x, scale), low))
    };
    (0..lanes as u64).map(lane).collect()
}
