//! Holds WGSL's formulas, which define the compound builtins and give others their accuracy.

use super::Op::{self, *};
use super::integer::{self, join};
use super::scalarise::f;
use super::{Scalariser, ValueId};
use crate::float::Scalar;

impl Scalariser {
    /// The formula of an operation that works on each lane by itself.
    pub(super) fn lane_formula(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let b = self;
        let [x, y, z] = std::array::from_fn(|at| *args.get(at).unwrap_or(&args[0]));
        match op {
            Rem => f!(b x; Sub(x, Mul(y, Trunc(Div(x, y))))),
            FloorMod => f!(b x; Sub(x, Mul(y, Floor(Div(x, y))))),
            Fract => f!(b x; Sub(x, Floor(x))),
            ModfFract => f!(b x; Sub(x, Trunc(x))),
            Fma => f!(b x; Add(Mul(x, y), z)),
            Sqrt => f!(b x; Div(1.0, InverseSqrt(x))),
            Pow => f!(b x; Exp2(Mul(y, Log2(x)))),
            Tan => f!(b x; Div(Sin(x), Cos(x))),
            Asin => f!(b x; Atan2(x, Sqrt(Sub(1.0, Mul(x, x))))),
            Acos => f!(b x; Atan2(Sqrt(Sub(1.0, Mul(x, x))), x)),
            Sinh => f!(b x; Mul(Sub(Exp(x), Exp(Neg(x))), 0.5)),
            Cosh => f!(b x; Mul(Add(Exp(x), Exp(Neg(x))), 0.5)),
            Tanh => f!(b x; Div(Sinh(x), Cosh(x))),
            Asinh => f!(b x; Log(Add(x, Sqrt(Add(Mul(x, x), 1.0))))),
            Acosh => f!(b x; Log(Add(x, Sqrt(Sub(Mul(x, x), 1.0))))),
            Atanh => f!(b x; Mul(Log(Div(Add(1.0, x), Sub(1.0, x))), 0.5)),
            Degrees => f!(b x; Mul(x, 57.295_779_513_082_32)),
            Radians => f!(b x; Mul(x, 0.017_453_292_519_943_295)),
            Saturate => f!(b x; Min(Max(x, 0.0), 1.0)),
            QuantizeToF16 => f!(b x; ToF32(ToF16(x))),
            FlushingQuantize => {
                let half = f!(b x; ToF32(ToF16(x)));
                f!(b x; Select(half, Mul(half, 0.0), Lt(Abs(half), 0.000_061_035_156_25)))
            }
            RoundEither => {
                let even = f!(b x; Round(x));
                let either = b.or(even, |b| f!(b x; Select(Floor(x), Ceil(x), Lt(even, x))));
                f!(b x; Select(even, either, Eq(Abs(Sub(x, even)), 0.5)))
            }
            NumberClamp => {
                let chained = f!(b x; MinimumNum(MaximumNum(x, y), z));
                b.undefined_in_spirv_if(chained, |b| f!(b x; Gt(y, z)))
            }
            Step => step(b, x, y),
            Clamp => clamp(b, x, y, z),
            Mix => mix(b, x, y, z),
            Smoothstep => smoothstep(b, x, y, z),
            PackRound => pack_round(b, x),
            SubgroupAdd | SubgroupInclusiveAdd => f!(b x; Add(x, y)),
            SubgroupMul | SubgroupInclusiveMul => f!(b x; Mul(x, y)),
            SubgroupMin => f!(b x; Min(x, y)),
            SubgroupMax => f!(b x; Max(x, y)),
            SubgroupExclusiveAdd => f!(b x; Add(0.0, x)),
            SubgroupExclusiveMul => f!(b x; Mul(1.0, x)),
            // A choice, since Vulkan's float controls do not bind what is moved between invocations either.
            _ if op.is_subgroup() => {
                let never = b.word(0);
                f!(b x; Select(x, y, never))
            }
            IntClamp => f!(b x; IntMin(IntMax(x, y), z)),
            FirstLeadingBit => integer::first_leading_bit(b, x),
            FirstTrailingBit => integer::first_trailing_bit(b, x),
            ExtractBits => integer::extract_bits(b, x, y, z),
            InsertBits => integer::insert_bits(b, [x, y], z, args[3]),
            _ => unreachable!("{op} has no formula for one lane"),
        }
    }

    /// The formula of an operation that mixes lanes.
    pub(super) fn whole_formula(&mut self, op: Op, args: &[Vec<ValueId>]) -> Vec<ValueId> {
        let b = self;
        let [xs, ys, zs] = std::array::from_fn(|at| args.get(at).map_or(&[][..], Vec::as_slice));
        match op {
            Bitcast => bitcast(b, xs),
            Dot => vec![inner(b, xs, ys)],
            Cross => cross(b, xs, ys),
            Length => vec![length(b, xs)],
            Distance => {
                let difference = each(b, Sub, xs, ys);
                vec![length(b, &difference)]
            }
            Normalize => normalize(b, xs),
            FaceForward => face_forward(b, xs, ys, zs),
            Reflect => reflect(b, xs, ys),
            Refract => refract(b, xs, ys, zs[0]),
            Pack2x16float => pack_half(b, xs),
            Pack2x16snorm | Pack4x8snorm => pack(b, xs, true),
            Pack2x16unorm | Pack4x8unorm => pack(b, xs, false),
            Unpack2x16float => halves(b, xs[0]).map(|half| b.apply(ToF32, &[half])).into(),
            Unpack2x16snorm | Unpack4x8snorm => unpack(b, xs[0], true),
            Unpack2x16unorm | Unpack4x8unorm => unpack(b, xs[0], false),
            IntDot => vec![integer::dot(b, xs, ys)],
            Dot4I8Packed | Dot4U8Packed => {
                let [xs, ys] = [xs[0], ys[0]].map(|word| integer::unpack(b, word));
                vec![integer::dot(b, &xs, &ys)]
            }
            Pack4xI8 | Pack4xU8 => vec![join(b, xs)],
            Pack4xI8Clamp => integer::pack_clamped(b, xs, [-128, 127]),
            Pack4xU8Clamp => integer::pack_clamped(b, xs, [0, 255]),
            Unpack4xI8 | Unpack4xU8 => integer::unpack(b, xs[0]),
            All => vec![b.fold(And, xs)],
            Any => vec![b.fold(Or, xs)],
            _ => unreachable!("{op} has no formula that mixes lanes"),
        }
    }
}

fn step(b: &mut Scalariser, edge: ValueId, x: ValueId) -> ValueId {
    let written = f!(b edge; Select(0.0, 1.0, Le(edge, x)));
    // GLSL's own test is the opposite one, which shows on a NaN.
    b.or(written, |b| f!(b edge; Select(1.0, 0.0, Lt(x, edge))))
}

fn clamp(b: &mut Scalariser, x: ValueId, low: ValueId, high: ValueId) -> ValueId {
    let chained = f!(b x; Min(Max(x, low), high));
    let either = b.or(chained, |b| f!(b x; Max(Min(x, low), chained)));
    b.undefined_in_spirv_if(either, |b| f!(b x; Gt(low, high)))
}

fn mix(b: &mut Scalariser, x: ValueId, y: ValueId, t: ValueId) -> ValueId {
    let written = f!(b x; Add(Mul(x, Sub(1.0, t)), Mul(y, t)));
    let factored = b.or(written, |b| f!(b x; Add(x, Mul(Sub(y, x), t))));
    b.or(factored, |b| f!(b x; Add(Sub(x, Mul(x, t)), Mul(y, t))))
}

fn smoothstep(b: &mut Scalariser, low: ValueId, high: ValueId, x: ValueId) -> ValueId {
    let t = f!(b x; Saturate(Div(Sub(x, low), Sub(high, low))));
    let written = f!(b x; Mul(Mul(t, t), Sub(3.0, Mul(2.0, t))));
    let either = b.or(written, |b| f!(b x; Mul(t, Mul(t, Sub(3.0, Mul(2.0, t))))));
    b.undefined_in_spirv_if(either, |b| f!(b x; Ge(low, high)))
}

fn each(b: &mut Scalariser, op: Op, xs: &[ValueId], ys: &[ValueId]) -> Vec<ValueId> {
    xs.iter().zip(ys.iter().cycle()).map(|(&x, &y)| b.apply(op, &[x, y])).collect()
}

/// Left to right. The contract also takes the orders that compilers use: reversed, and by pairs.
fn inner(b: &mut Scalariser, xs: &[ValueId], ys: &[ValueId]) -> ValueId {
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

fn cross(b: &mut Scalariser, xs: &[ValueId], ys: &[ValueId]) -> Vec<ValueId> {
    let lane = |(i, j): (usize, usize)| {
        let [xi, xj, yi, yj] = [xs[i], xs[j], ys[i], ys[j]];
        f!(b xi; Sub(Mul(xi, yj), Mul(xj, yi)))
    };
    [(1, 2), (2, 0), (0, 1)].map(lane).into()
}

fn length(b: &mut Scalariser, xs: &[ValueId]) -> ValueId {
    let square = inner(b, xs, xs);
    let root = b.apply(Sqrt, &[square]);
    // WGSL defines the length of a scalar as its absolute value.
    if let [x] = xs[..] { b.or(root, |b| f!(b x; Abs(x))) } else { root }
}

fn normalize(b: &mut Scalariser, xs: &[ValueId]) -> Vec<ValueId> {
    let square = inner(b, xs, xs);
    let root = b.apply(Sqrt, &[square]);
    let lane = |&x: &ValueId| {
        let divided = b.apply(Div, &[x, root]);
        b.or(divided, |b| f!(b x; Mul(x, InverseSqrt(square))))
    };
    xs.iter().map(lane).collect()
}

fn face_forward(
    b: &mut Scalariser,
    xs: &[ValueId],
    ys: &[ValueId],
    zs: &[ValueId],
) -> Vec<ValueId> {
    let d = inner(b, zs, ys);
    // Negated twice, since the result must flush where a bare choice would not.
    xs.iter().map(|&x| f!(b x; Select(Neg(x), Neg(Neg(x)), Lt(d, 0.0)))).collect()
}

fn reflect(b: &mut Scalariser, xs: &[ValueId], ys: &[ValueId]) -> Vec<ValueId> {
    let d = inner(b, xs, ys);
    xs.iter().zip(ys).map(|(&x, &y)| f!(b x; Sub(x, Mul(Mul(2.0, d), y)))).collect()
}

fn refract(b: &mut Scalariser, xs: &[ValueId], ys: &[ValueId], z: ValueId) -> Vec<ValueId> {
    let d = inner(b, ys, xs);
    let k = f!(b z; Sub(1.0, Mul(Mul(z, z), Sub(1.0, Mul(d, d)))));
    let reflected = f!(b z; Lt(k, 0.0));
    // A negative k must give exactly zero, so the root that is then unused must not be a NaN.
    let scale = f!(b z; Add(Mul(z, d), Sqrt(Select(k, 1.0, reflected))));
    let lane = |(&x, &y): (&ValueId, &ValueId)| f!(b x; Select(Sub(Mul(z, x), Mul(scale, y)), 0.0, reflected));
    xs.iter().zip(ys).map(lane).collect()
}

fn halves(b: &mut Scalariser, word: ValueId) -> [ValueId; 2] {
    let word = b.reinterpret(word, Scalar::U32);
    let sixteen = b.word(16);
    [word, b.apply(Shr, &[word, sixteen])].map(|half| b.reinterpret(half, Scalar::F16))
}

fn bitcast(b: &mut Scalariser, lanes: &[ValueId]) -> Vec<ValueId> {
    let to = b.result;
    let regrouped: Vec<ValueId> = match lanes.len().cmp(&to.lanes) {
        std::cmp::Ordering::Equal => lanes.into(),
        std::cmp::Ordering::Greater => lanes.chunks(2).map(|pair| join(b, pair)).collect(),
        std::cmp::Ordering::Less => lanes.iter().flat_map(|&word| halves(b, word)).collect(),
    };
    regrouped.into_iter().map(|lane| b.reinterpret(lane, to.scalar)).collect()
}

fn pack_half(b: &mut Scalariser, xs: &[ValueId]) -> Vec<ValueId> {
    let narrowed: Vec<_> = xs.iter().map(|&x| b.apply(ToF16, &[x])).collect();
    vec![join(b, &narrowed)]
}

fn largest_field(lanes: usize, signed: bool) -> f64 {
    f64::from((1 << (32 / lanes - usize::from(signed))) - 1)
}

fn pack(b: &mut Scalariser, xs: &[ValueId], is_signed: bool) -> Vec<ValueId> {
    let field = |&x: &ValueId| {
        let low = b.number(x, if is_signed { -1.0 } else { 0.0 });
        let scale = b.number(x, largest_field(xs.len(), is_signed));
        f!(b x; ToI32(PackRound(Mul(scale, Min(Max(x, low), 1.0)))))
    };
    let fields: Vec<_> = xs.iter().map(field).collect();
    vec![join(b, &fields)]
}

fn pack_round(b: &mut Scalariser, x: ValueId) -> ValueId {
    let up = f!(b x; Floor(Add(0.5, x)));
    let down = f!(b x; Ceil(Sub(x, 0.5)));
    b.or_in_spirv(up, down)
}

fn unpack(b: &mut Scalariser, word: ValueId, is_signed: bool) -> Vec<ValueId> {
    let lanes = b.result.lanes;
    let width = 32 / lanes as u64;
    let word = b.reinterpret(word, if is_signed { Scalar::I32 } else { Scalar::U32 });
    let lane = |index: u64| {
        let up = b.word(32 - width * (index + 1));
        let down = b.word(32 - width);
        let x = f!(b word; ToF32(Shr(Shl(word, up), down)));
        let scale = b.number(x, largest_field(lanes, is_signed));
        let low = b.number(x, -1.0);
        f!(b x; Max(UnpackScale(x, scale), low))
    };
    (0..lanes as u64).map(lane).collect()
}
