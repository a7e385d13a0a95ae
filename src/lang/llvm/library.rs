//! Lists OpenCL's functions with their error bounds, and knows them by their symbols.
//!
//! AMD's math library has the same functions, as `__ocml_NAME_TYPE`.

use crate::float::Format;
use crate::ir::Op::{self, *};

/// The bound of each `half_` function.
pub const HALF_FUNCTION_ULPS: f32 = 8192.0;

/// With the ULP that OpenCL's full profile permits in half, and in float and double.
const FUNCTIONS: &[(&str, Op, [u8; 2])] = &[
    ("acos", Acos, [2, 4]),
    ("acosh", Acosh, [2, 4]),
    ("acospi", Acospi, [2, 5]),
    ("asin", Asin, [2, 4]),
    ("asinh", Asinh, [2, 4]),
    ("asinpi", Asinpi, [2, 5]),
    ("atan", Atan, [2, 5]),
    ("atan2", Atan2, [2, 6]),
    ("atan2pi", Atan2pi, [2, 6]),
    ("atanh", Atanh, [2, 5]),
    ("atanpi", Atanpi, [2, 5]),
    ("cbrt", Cbrt, [2, 2]),
    ("ceil", Ceil, [0, 0]),
    ("copysign", CopySign, [0, 0]),
    ("cos", Cos, [2, 4]),
    ("cosh", Cosh, [2, 4]),
    ("cospi", Cospi, [2, 4]),
    ("divide", Div, [0, 0]),
    ("erf", Erf, [4, 16]),
    ("erfc", Erfc, [4, 16]),
    ("exp", Exp, [2, 3]),
    ("exp10", Exp10, [2, 3]),
    ("exp2", Exp2, [2, 3]),
    ("expm1", Expm1, [2, 3]),
    ("fabs", Abs, [0, 0]),
    ("floor", Floor, [0, 0]),
    ("fma", Fma, [0, 0]),
    ("fmax", MaxNum, [0, 0]),
    ("fmin", MinNum, [0, 0]),
    ("fmod", Rem, [0, 0]),
    ("hypot", Hypot, [2, 4]),
    ("ldexp", Ldexp, [0, 0]),
    ("lgamma", Lgamma, [0, 0]),
    ("log", Log, [2, 3]),
    ("log10", Log10, [2, 3]),
    ("log1p", Log1p, [2, 2]),
    ("log2", Log2, [2, 3]),
    ("logb", Logb, [0, 0]),
    ("mad", MulAdd, [0, 0]),
    ("nextafter", NextAfter, [0, 0]),
    ("pow", Pow, [4, 16]),
    ("pown", Powi, [4, 16]),
    ("powr", Powr, [4, 16]),
    ("remainder", Remainder, [0, 0]),
    ("rint", Round, [0, 0]),
    ("rootn", Rootn, [4, 16]),
    ("round", RoundAway, [0, 0]),
    ("rsqrt", InverseSqrt, [1, 2]),
    ("sin", Sin, [2, 4]),
    ("sinh", Sinh, [2, 4]),
    ("sinpi", Sinpi, [2, 4]),
    ("sqrt", Sqrt, [1, 3]),
    ("tan", Tan, [2, 5]),
    ("tanh", Tanh, [2, 5]),
    ("tanpi", Tanpi, [2, 6]),
    ("tgamma", Tgamma, [4, 16]),
    ("trunc", Trunc, [0, 0]),
];

/// Those that are several operations. The last four store a second result through a pointer.
const COMPOUND: [&str; 6] = ["recip", "fdim", "sincos", "fract", "modf", "frexp"];

/// What a work-item may ask of its launch, with the answer for the only one.
const QUERIES: [(&str, u64); 8] = [
    ("get_global_id", 0),
    ("get_local_id", 0),
    ("get_group_id", 0),
    ("get_global_offset", 0),
    ("get_global_size", 1),
    ("get_local_size", 1),
    ("get_num_groups", 1),
    ("get_work_dim", 1),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grade {
    Full,
    /// `half_`.
    Half,
    /// `native_`, which promises nothing.
    Native,
}

#[derive(Clone, Copy, Debug)]
pub struct LibraryFunction<'a> {
    /// As OpenCL C spells it.
    pub name: &'a str,
    /// The same without its grade.
    pub plain_name: &'a str,
    pub grade: Grade,
}

/// The operation of a function that is only one.
pub fn operation(plain_name: &str) -> Option<Op> {
    FUNCTIONS.iter().find(|row| row.0 == plain_name).map(|row| row.1)
}

/// The name that a mangled symbol's function has in its source.
pub fn source_name(symbol: &str) -> Option<&str> {
    let mangled = symbol.strip_prefix("_Z")?;
    let rest = mangled.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.get(..mangled[..mangled.len() - rest.len()].parse().ok()?)
}

impl<'a> LibraryFunction<'a> {
    pub fn of_symbol(symbol: &'a str) -> Option<Self> {
        let name = if symbol.starts_with("_Z") {
            source_name(symbol)?
        } else if let Some(query) = symbol.strip_prefix("__ockl_") {
            query
        } else {
            let (name, ty) = symbol.strip_prefix("__ocml_")?.rsplit_once('_')?;
            ["f16", "2f16", "f32", "f64"].contains(&ty).then_some(name)?
        };
        let (grade, plain_name) = match name.split_once('_') {
            Some(("half", rest)) => (Grade::Half, rest),
            Some(("native", rest)) => (Grade::Native, rest),
            _ => (Grade::Full, name),
        };
        let function = Self { name, plain_name, grade };
        let is_only_graded = ["divide", "recip"].contains(&plain_name);
        let is_known = operation(plain_name).is_some()
            || COMPOUND.contains(&plain_name)
            || function.answer().is_some();
        (is_known && !(is_only_graded && grade == Grade::Full)).then_some(function)
    }

    /// Why code that calls it cannot be run.
    pub fn why_lacking(self) -> String {
        format!("its code calls `{}`; give AMD's math library with --link ocml.bc", self.name)
    }

    /// If it asks about the launch.
    pub fn answer(self) -> Option<u64> {
        QUERIES.iter().find(|query| query.0 == self.name).map(|query| query.1)
    }

    /// The error that one of its operations may have. `None` if that is exact, or has no bound.
    pub fn max_error(self, op: Op, format: Format) -> Option<f32> {
        let [half, wider] = FUNCTIONS.iter().find(|row| row.1 == op)?.2;
        let ulps = match (self.grade, format) {
            (Grade::Native, _) => 0,
            (Grade::Half, _) => return Some(HALF_FUNCTION_ULPS),
            (_, Format::F64) if op == Sqrt => 0,
            (_, Format::F16) => half,
            _ => wider,
        };
        (ulps > 0).then_some(ulps.into())
    }
}
