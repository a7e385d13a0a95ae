//! The reference against `lli`, on random functions with no flags.

use super::{FunctionText, exact_constant, lower, type_name};
use crate::eval::{Definedness, Evaluator};
use crate::float::{Format, Scalar, Type};
use crate::operands::{Breadth, edges};
use crate::softfloat::Policy;
use crate::vocabulary::Mode;
use crate::words::join;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const FLOATS: [Scalar; 3] = [Scalar::F16, Scalar::F32, Scalar::F64];
const INTEGERS: [Scalar; 4] = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];

/// Writes one function, all of whose values have the same number of lanes.
struct Writer<'a> {
    rng: &'a mut ChaCha8Rng,
    lanes: usize,
    body: String,
    names: usize,
    arguments: Vec<Scalar>,
}

fn some_bits(rng: &mut ChaCha8Rng, kind: Scalar) -> u64 {
    match (rng.random_range(0..3), kind.format()) {
        (0, _) => *edges(kind, Format::F32, Breadth::All).choose(rng).unwrap(),
        (1, Some(format)) => format.nearest(rng.random_range(-100.0..100.0)),
        (1, None) => rng.random_range(0..8) & kind.mask(),
        _ => rng.random::<u64>() & kind.mask(),
    }
}

fn type_of(kind: Scalar, lanes: usize) -> String {
    type_name(Type::new(kind, lanes))
}

fn constant(kind: Scalar, bits: &[u64]) -> String {
    super::write::vector(
        Type::new(kind, bits.len()),
        bits.iter().map(|&lane| exact_constant(kind, lane)),
    )
}

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        *all.choose(self.rng).unwrap()
    }

    fn word(&mut self, all: &'static str) -> &'static str {
        self.pick(&all.split(' ').collect::<Vec<_>>())
    }

    fn ty(&self, kind: Scalar) -> String {
        type_of(kind, self.lanes)
    }

    fn splat(&self, kind: Scalar, bits: u64) -> String {
        constant(kind, &vec![bits; self.lanes])
    }

    fn emit(&mut self, instruction: String) -> String {
        self.names += 1;
        self.body += &format!("  %v{} = {instruction}\n", self.names);
        format!("%v{}", self.names)
    }

    /// LLVM finds an intrinsic's suffixes from its types.
    fn call(&mut self, kind: Scalar, name: &str, args: &[String]) -> String {
        self.emit(format!("call {} @llvm.{name}({})", self.ty(kind), args.join(", ")))
    }

    fn typed(&mut self, kind: Scalar, depth: u32) -> String {
        format!("{} {}", self.ty(kind), self.value(kind, depth))
    }

    /// A float that is no NaN, for what would show a NaN's bits.
    fn number(&mut self, kind: Scalar, depth: u32) -> String {
        let value = self.value(kind, depth);
        let ty = self.ty(kind);
        let test = self.emit(format!("fcmp ord {ty} {value}, {value}"));
        let number = self.emit(format!(
            "select {} {test}, {ty} {value}, {ty} zeroinitializer",
            self.ty(Scalar::Bool)
        ));
        format!("{ty} {number}")
    }

    fn value(&mut self, kind: Scalar, depth: u32) -> String {
        let ty = self.ty(kind);
        let Some(depth) = depth.checked_sub(1) else {
            if self.rng.random_ratio(1, 4) || self.arguments.len() == 6 || kind == Scalar::Bool {
                let bits: Vec<_> = (0..self.lanes).map(|_| some_bits(self.rng, kind)).collect();
                return constant(kind, &bits);
            }
            self.arguments.push(kind);
            return format!("%a{}", self.arguments.len());
        };
        match (self.rng.random_range(0..12), kind) {
            (0, _) => {
                let [test, yes, no] = [Scalar::Bool, kind, kind].map(|ty| self.typed(ty, depth));
                self.emit(format!("select {test}, {yes}, {no}"))
            }
            (1, _) if self.lanes == 1 => self.branches(kind, depth),
            (1, _) => {
                let [a, b] = [kind; 2].map(|ty| self.typed(ty, depth));
                let lanes = self.lanes as u64;
                let mask: Vec<_> =
                    (0..lanes).map(|_| self.rng.random_range(0..2 * lanes)).collect();
                let mixed = self.emit(format!(
                    "shufflevector {a}, {b}, {} {}",
                    self.ty(Scalar::I32),
                    constant(Scalar::I32, &mask)
                ));
                let lane = self.emit(format!("extractelement {b}, i32 {}", mask[0] / 2));
                self.emit(format!(
                    "insertelement {ty} {mixed}, {} {lane}, i32 {}",
                    type_name(kind),
                    mask[1] / 2
                ))
            }
            (_, Scalar::Bool) => self.test(depth),
            _ if kind.format().is_some() => self.float(kind, depth),
            _ => self.integer(kind, depth),
        }
    }

    fn branches(&mut self, kind: Scalar, depth: u32) -> String {
        let is_switch = self.rng.random();
        let test = self.typed(if is_switch { INTEGERS[0] } else { Scalar::Bool }, depth);
        let at = self.names + 1;
        self.names = at;
        self.body += &match is_switch {
            true => format!(
                "  switch {test}, label %b{at}.0 [ i8 1, label %b{at}.1\n i8 0, label %b{at}.1 ]\n"
            ),
            false => format!("  br {test}, label %b{at}.0, label %b{at}.1\n"),
        };
        let arms = [0, 1].map(|arm| {
            self.body += &format!("b{at}.{arm}:\n");
            let value = self.value(kind, depth);
            self.body += &format!("  br label %e{at}.{arm}\ne{at}.{arm}:\n  br label %j{at}\n");
            format!("[ {value}, %e{at}.{arm} ]")
        });
        self.body += &format!("j{at}:\n");
        self.emit(format!("phi {} {}", type_name(kind), arms.join(", ")))
    }

    fn binary(&mut self, names: &'static str, kind: Scalar, depth: u32) -> String {
        let name = self.word(names);
        let a = self.typed(kind, depth);
        let b = self.value(kind, depth);
        self.emit(format!("{name} {a}, {b}"))
    }

    fn test(&mut self, depth: u32) -> String {
        let float = self.pick(&FLOATS);
        let integer = self.pick(&INTEGERS);
        let (name, kind) = match self.rng.random_range(0..4) {
            0 => {
                let args =
                    [self.number(float, depth), format!("i32 {}", self.rng.random_range(0..1024))];
                return self.call(Scalar::Bool, "is.fpclass", &args);
            }
            1 => (format!("icmp {}", self.word("eq ne slt sle sgt sge ult ule ugt uge")), integer),
            _ => (
                format!(
                    "fcmp {}",
                    self.word("oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge")
                ),
                float,
            ),
        };
        let a = self.typed(kind, depth);
        let b = self.value(kind, depth);
        self.emit(format!("{name} {a}, {b}"))
    }

    fn float(&mut self, kind: Scalar, depth: u32) -> String {
        let ty = self.ty(kind);
        let other = self.pick(&FLOATS);
        let integer = self.pick(&INTEGERS);
        let (name, args) = match self.rng.random_range(0..12) {
            0 => (
                self.word("fabs sqrt floor ceil trunc rint round roundeven nearbyint"),
                vec![self.typed(kind, depth)],
            ),
            1 => ("copysign", vec![self.typed(kind, depth), self.number(kind, depth)]),
            // x86 rounds a half's fma twice.
            2 if kind != FLOATS[0] => ("fma", [kind; 3].map(|ty| self.typed(ty, depth)).into()),
            3 if kind != FLOATS[0] => {
                (self.word("minimum maximum"), [kind; 2].map(|ty| self.typed(ty, depth)).into())
            }
            4 if kind != FLOATS[0] && self.lanes == 1 => {
                ("ldexp", [kind, Scalar::I32].map(|ty| self.typed(ty, depth)).into())
            }
            choice @ 5..9 => {
                let (name, from) = match choice {
                    5 if other != kind => (
                        if other.free_bits() < kind.free_bits() { "fpext" } else { "fptrunc" },
                        other,
                    ),
                    // It also rounds twice from an i64 to a vector's floats.
                    6 if self.lanes == 1 || integer.free_bits() < 64 => {
                        (self.word("sitofp uitofp"), integer)
                    }
                    7 => ("bitcast", Scalar::with_bits(kind.free_bits())),
                    _ => ("fneg", kind),
                };
                let value = self.typed(from, depth);
                let to = if from == kind { String::new() } else { format!(" to {ty}") };
                return self.emit(format!("{name} {value}{to}"));
            }
            _ => return self.binary("fadd fsub fmul fdiv frem", kind, depth),
        };
        self.call(kind, name, &args)
    }

    fn integer(&mut self, kind: Scalar, depth: u32) -> String {
        let ty = self.ty(kind);
        let float = self.pick(&FLOATS);
        let other = self.pick(&INTEGERS);
        let (name, value) = match self.rng.random_range(0..8) {
            0 => (self.word("fptosi fptoui"), self.typed(float, depth)),
            1 if float.free_bits() == kind.free_bits() => ("bitcast", self.number(float, depth)),
            2 if other != kind => (
                if other.free_bits() > kind.free_bits() { "trunc" } else { self.word("sext zext") },
                self.typed(other, depth),
            ),
            3 => {
                let name = self.word("smin smax umin umax");
                let args = [kind; 2].map(|ty| self.typed(ty, depth));
                return self.call(kind, name, &args);
            }
            4 => {
                let name = self.word("fptosi.sat fptoui.sat");
                let value = self.typed(float, depth);
                return self.call(kind, name, &[value]);
            }
            5 => {
                let name = self.word("shl lshr ashr udiv urem sdiv srem");
                let a = self.typed(kind, depth);
                let count = self.rng.random_range(1..8);
                return self.emit(format!("{name} {a}, {}", self.splat(kind, count)));
            }
            _ => return self.binary("add sub mul and or xor", kind, depth),
        };
        self.emit(format!("{name} {value} to {ty}"))
    }
}

/// A function, and the kind and the lanes of its result.
pub fn random_function(rng: &mut ChaCha8Rng, name: &str) -> (String, Scalar, usize) {
    let lanes = *[1, 1, 1, 2, 3, 4].choose(rng).unwrap();
    let mut writer = Writer { rng, lanes, body: String::new(), names: 0, arguments: vec![] };
    let kind = writer.pick(&[FLOATS[0], FLOATS[1], FLOATS[1], FLOATS[2], Scalar::I32]);
    let result = writer.typed(kind, 3);
    let arguments =
        (1..).zip(&writer.arguments).map(|(at, &kind)| format!("{} %a{at}", writer.ty(kind)));
    (
        format!(
            "define {} @{name}({}) {{\n{}  ret {result}\n}}\n",
            writer.ty(kind),
            join(arguments, ", "),
            writer.body
        ),
        kind,
        lanes,
    )
}

/// Statements that call a function and print each lane of its result.
fn printed_call(function: &FunctionText, name: &str, case: &[u64], id: usize) -> String {
    let result = function.result();
    let mut rest = case;
    let arguments = function.operands.iter().map(|operand| {
        let kind = operand.ty.scalar;
        let lanes = rest.split_off(..operand.ty.lanes).unwrap();
        format!("{} {}", type_of(kind, lanes.len()), constant(kind, lanes))
    });
    let kind = result.scalar;
    let lanes = result.lanes;
    let ty = type_of(kind, lanes);
    let bits = format!("<{lanes} x i{}>", kind.free_bits());
    let words = format!("<{lanes} x i64>");
    let widen = if kind.free_bits() < 64 { "zext" } else { "bitcast" };
    let print = |lane| {
        format!(
            "%l{id}.{lane} = extractelement {words} %w{id}, i32 {lane}\ncall i32 (ptr, ...) @printf(ptr @format, i64 %l{id}.{lane})\n"
        )
    };
    format!(
        "%r{id} = call {ty} @{name}({})\n%b{id} = bitcast {ty} %r{id} to {bits}\n%w{id} = {widen} {bits} %b{id} to {words}\n{}",
        join(arguments, ", "),
        join((0..lanes).map(print), "")
    )
}

#[test]
fn external_a_thousand_random_functions_give_what_lli_gives() {
    let mut rng = ChaCha8Rng::seed_from_u64(14);
    let mut module =
        "@format = constant [6 x i8] c\"%llx\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n"
            .to_string();
    let mut main = String::new();
    let mut expected = vec![];
    for number in 0..1000 {
        let name = format!("f{number}");
        let mut calls = String::new();
        let (text, kind, lanes) = random_function(&mut rng, &name);
        let (function, body) =
            lower(&text).unwrap_or_else(|why| panic!("{why}:\n{text}")).remove(0);
        let evaluator = Evaluator::of(&body, Mode::Default, |_| Policy::IEEE);
        for id in 0..6 {
            let inputs = function
                .operands
                .iter()
                .flat_map(|operand| vec![operand.ty.scalar; operand.ty.lanes]);
            let case: Vec<_> = inputs.map(|kind| some_bits(&mut rng, kind)).collect();
            let ours = evaluator.evaluation(&case).unwrap();
            if !ours.is_undefined {
                calls += &printed_call(&function, &name, &case, id);
                let lane = |lane: usize| {
                    (ours.definedness[lane] == Definedness::Defined).then_some(ours.lanes[lane])
                };
                expected
                    .extend((0..lanes).map(|at| (lane(at), kind, format!("{case:x?} in\n{text}"))));
            }
        }
        module += &format!("{text}define void @print{number}() {{\n{calls}ret void\n}}\n");
        main += &format!("call void @print{number}()\n");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{module}define i32 @main() {{\n{main}ret i32 0\n}}\n")).unwrap();
    let ran = std::process::Command::new("lli-19")
        .args(["--jit-kind=mcjit", "-O0"])
        .arg(file.path())
        .output()
        .expect("lli-19 is installed");
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    let printed = String::from_utf8(ran.stdout).unwrap();
    assert_eq!(printed.lines().count(), expected.len());
    let mut compared = 0;
    for (line, (ours, kind, source)) in printed.lines().zip(expected) {
        let theirs = u64::from_str_radix(line, 16).unwrap();
        let Some(ours) = ours else { continue };
        let are_nans =
            kind.format().is_some_and(|format| format.is_nan(ours) && format.is_nan(theirs));
        assert!(ours == theirs || are_nans, "{ours:#x}, and lli has {theirs:#x}, for {source}");
        compared += 1;
    }
    assert!(compared > 10_000, "{compared}");
}
