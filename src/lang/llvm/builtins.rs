//! Gives a body to those of OpenCL's built-in functions that are a few instructions, such as `clamp`
//! and `vload4`, so that an ordinary kernel needs no library.
//!
//! The reference and the compiler get the same body, as they do that of any callee.

use super::library::source_name;
use super::linking::Prototype;
use super::types::type_name;
use super::write::mangled;
use crate::float::{Scalar, Type};
use crate::words::join;

/// In a body, `%a`, `%b` and `%c` are the arguments as the widest one's type `$T`, and `%r` is the result.
/// `$S` is its lanes' type, and `$B` that of their comparison. `$min(x, y)` is a call of that intrinsic.
const OF_FLOATS: [(&str, &str); 12] = [
    ("min", "%r = $minnum(%a, %b)"),
    ("max", "%r = $maxnum(%a, %b)"),
    ("clamp", "%m = $maxnum(%a, %b); %r = $minnum(%m, %c)"),
    ("mix", "%d = fsub $T %b, %a; %r = $fmuladd(%d, %c, %a)"),
    ("step", "%t = fcmp uge $T %b, %a; %r = uitofp $B %t to $T"),
    ("dot", "%v = fmul $T %a, %b; %r = $sum"),
    ("length", "%v = fmul $T %a, %a; %s = $sum; %r = $root"),
    ("distance", "%d = fsub $T %a, %b; %v = fmul $T %d, %d; %s = $sum; %r = $root"),
    ("normalize", "%v = fmul $T %a, %a; %s = $sum; %l = $root; $splat(l, w); %r = fdiv $T %a, %w"),
    ("isnan", "%t = fcmp uno $T %a, %a; %r = $truth"),
    ("isinf", "%t = $class(516); %r = $truth"),
    ("isfinite", "%t = $class(504); %r = $truth"),
];

/// `$U` is `s` or `u`, by the type's sign.
const OF_INTEGERS: [(&str, &str); 3] = [
    ("min", "%r = $$Umin(%a, %b)"),
    ("max", "%r = $$Umax(%a, %b)"),
    ("clamp", "%m = $$Umax(%a, %b); %r = $$Umin(%m, %c)"),
];

fn splat(from: &str, to: &str, ty: Type) -> String {
    let (whole, lane, lanes) = (type_name(ty), type_name(ty.scalar), ty.lanes);
    match lanes {
        1 => format!("%{to} = bitcast {lane} %{from} to {lane}"),
        _ => format!(
            "%{to}.0 = insertelement {whole} poison, {lane} %{from}, i32 0\n\
             %{to} = shufflevector {whole} %{to}.0, {whole} poison, <{lanes} x i32> zeroinitializer"
        ),
    }
}

/// Spells out the calls in one line of a template.
fn expanded(line: &str, ty: Type, returns: Type) -> String {
    let (suffix, of_lane) = (mangled(ty), mangled(ty.scalar.into()));
    let Some((before, call)) =
        line.split_once('$').filter(|(_, call)| call.starts_with(char::is_lowercase))
    else {
        return line.into();
    };
    let (name, args) = call.trim_end_matches(')').split_once('(').unwrap_or((call, ""));
    let args: Vec<_> = args.split(", ").collect();
    let value = match name {
        "splat" => splat(args[0], args[1], ty),
        "sum" if ty.lanes == 1 => "bitcast $S %v to $S".into(),
        "sum" => format!("call $S @llvm.vector.reduce.fadd{suffix}($S -0.0, $T %v)"),
        "root" => format!("call $S @llvm.sqrt{of_lane}($S %s)"),
        "class" => format!("call $B @llvm.is.fpclass{suffix}($T %a, i32 {})", args[0]),
        // A vector's lane is true with all of its bits set.
        "truth" => format!(
            "{} $B %t to {}",
            if ty.lanes == 1 { "zext" } else { "sext" },
            type_name(returns)
        ),
        _ => format!(
            "call $T @llvm.{name}{suffix}({})",
            join(args.iter().map(|arg| format!("$T {arg}")), ", ")
        ),
    };
    format!("{before}{value}")
}

impl Prototype<'_> {
    /// Whether its last argument's type is an unsigned integer, which only the mangled name says.
    fn is_unsigned(&self, name: &str) -> bool {
        let types = self.symbol.split_once(name).map_or("", |(_, types)| types);
        types.replace("Dh", "").contains(['h', 't', 'j', 'm'])
    }

    fn by_template(&self, name: &str) -> Option<String> {
        let ty = *self.args.iter().max_by_key(|arg| arg.lanes)?;
        let all = if ty.scalar.format().is_some() { &OF_FLOATS[..] } else { &OF_INTEGERS };
        let template = all.iter().find(|row| row.0 == name.trim_start_matches("fast_"))?.1;
        let template = template.replace("$U", if self.is_unsigned(name) { "u" } else { "s" });
        let widened = self.args.iter().zip(["a", "b", "c"]).enumerate().map(|(at, (arg, name))| {
            match arg.lanes {
                1 => splat(&format!("a{at}"), name, ty),
                _ => format!("%{name} = bitcast $T %a{at} to $T"),
            }
        });
        let lines = template.split("; ").map(|line| expanded(line, ty, self.returns.unwrap_or(ty)));
        let body = join(widened.chain(lines), "\n").replace("$T", &type_name(ty));
        Some(
            body.replace("$S", &type_name(ty.scalar))
                .replace("$B", &type_name(Type::new(Scalar::Bool, ty.lanes))),
        )
    }

    /// `vload4`, `vstore_half` and their like.
    fn access(&self, name: &str) -> Option<String> {
        let rest = name.strip_prefix("vload").or(name.strip_prefix("vstore"))?;
        let count = rest.strip_prefix("_half").unwrap_or(rest);
        let (pointer, ty) = (self.pointer?, self.returns.or(self.args.first().copied())?);
        (count.is_empty() || count.parse() == Ok(ty.lanes)).then_some(())?;
        let held = if count == rest { ty } else { Type::new(Scalar::F16, ty.lanes) };
        let [widen, narrow] = if held == ty { ["bitcast"; 2] } else { ["fpext", "fptrunc"] };
        let (lane, lanes, alignment) = (type_name(held.scalar), ty.lanes, held.scalar.bytes());
        let (ty, held, index) = (type_name(ty), type_name(held), self.args.len().checked_sub(1)?);
        let address =
            format!("%at = getelementptr [{lanes} x {lane}], {pointer} %p, i64 %a{index}\n");
        Some(
            address
                + &match self.returns {
                    Some(_) => format!(
                        "%v = load {held}, {pointer} %at, align {alignment}\n%r = {widen} {held} %v to {ty}"
                    ),
                    None => format!(
                        "%v = {narrow} {ty} %a0 to {held}\nstore {held} %v, {pointer} %at, align {alignment}"
                    ),
                },
        )
    }

    /// `convert_uchar4_sat_rte` and its like, unless it rounds a float's result in a stated direction.
    fn conversion(&self, name: &str) -> Option<String> {
        let (target, &[from], to) = (name.strip_prefix("convert_")?, &self.args[..], self.returns?)
        else {
            return None;
        };
        let options: Vec<_> = target.split('_').skip(1).collect();
        let [source, result] = [from, to].map(type_name);
        let [sign, own_sign] =
            [self.is_unsigned(name), target.starts_with('u')].map(|is| if is { 'u' } else { 's' });
        let cast =
            match (from.scalar.format().is_some(), to.scalar.format().is_some(), &options[..]) {
                (true, false, _) => {
                    let roundings = [("rte", "roundeven"), ("rtp", "ceil"), ("rtn", "floor")];
                    let rounding = roundings
                        .iter()
                        .find(|pair| options.contains(&pair.0))
                        .map_or("trunc", |pair| pair.1);
                    let whole = format!(
                        "%w = call {source} @llvm.{rounding}{}({source} %a0)\n",
                        mangled(from)
                    );
                    return Some(
                        whole
                            + &match options.contains(&"sat") {
                                true => format!(
                                    "%r = call {result} @llvm.fpto{own_sign}i.sat{}{}({source} %w)",
                                    mangled(to),
                                    mangled(from)
                                ),
                                false => format!("%r = fpto{own_sign}i {source} %w to {result}"),
                            },
                    );
                }
                (false, true, [] | ["rte"]) => format!("{sign}itofp"),
                (true, true, [] | ["rte"]) | (false, false, []) => {
                    let is_float = from.scalar.format().is_some();
                    String::from(match from.scalar.width().cmp(&to.scalar.width()) {
                        std::cmp::Ordering::Equal => "bitcast",
                        std::cmp::Ordering::Greater if is_float => "fptrunc",
                        std::cmp::Ordering::Greater => "trunc",
                        std::cmp::Ordering::Less if is_float => "fpext",
                        std::cmp::Ordering::Less if sign == 'u' => "zext",
                        std::cmp::Ordering::Less => "sext",
                    })
                }
                _ => return None,
            };
        Some(format!("%r = {cast} {source} %a0 to {result}"))
    }

    fn built_in(&self) -> Option<String> {
        let name = source_name(&self.symbol[1..])?;
        let body = match name {
            // There is only one work-item.
            "barrier" | "work_group_barrier" | "mem_fence" => String::new(),
            _ => self
                .by_template(name)
                .or_else(|| self.access(name))
                .or_else(|| self.conversion(name))?,
        };
        let returned = self.returns.map_or("void".into(), |ty| format!("{} %r", type_name(ty)));
        Some(self.definition(&format!("{body}\nret {returned}")))
    }
}

/// The IR with a definition in place of each such function's declaration.
pub fn with_built_ins(ir: &str) -> String {
    let defined = |line| Prototype::parse(line).and_then(|declared| declared.built_in());
    join(ir.lines().map(|line| defined(line).unwrap_or_else(|| line.into())), "\n")
}
