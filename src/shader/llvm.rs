//! A batch as LLVM IR: one function for each copy of a probe, which returns its result as words.

use super::{Batch, Part, is_constant, loaded_words};
use crate::float::{Exact, Format, Rounding, Scalar};
use crate::llvm::DenormalSyntax;
use crate::probe::{Op, Probe, Program, Purpose, Reference, Step, StepKind};
use crate::vocabulary::{Mode, Variant};
use crate::words::join;
use std::collections::BTreeSet;

pub struct Functions {
    pub ir: String,
    /// By part and case: the number in its function's name, or `None` if it cannot be written.
    pub numbers: Vec<Vec<Option<usize>>>,
}

impl DenormalSyntax {
    /// With a space before it.
    pub fn attribute(self, mode: Mode) -> &'static str {
        match (self, mode) {
            (Self::Quoted, Mode::Flush) => r#" "denormal-fp-math"="preserve-sign,preserve-sign""#,
            (Self::Quoted, Mode::Preserve) => r#" "denormal-fp-math"="ieee,ieee""#,
            (Self::Fpenv, Mode::Flush) => " denormal_fpenv(preservesign)",
            (Self::Fpenv, Mode::Preserve) => " denormal_fpenv(ieee)",
            _ => "",
        }
    }
}

/// AMDGPU has no lowering for the other transcendentals.
pub fn has_llvm_form(op: Op) -> bool {
    use Op::*;
    !matches!(op.row().reference, Reference::Transcendental(_))
        || matches!(op, InverseSqrt | Exp | Exp2 | Log | Log2 | Pow | Sin | Cos)
}

fn type_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::F16 => "half".into(),
        Scalar::F32 => "float".into(),
        Scalar::F64 => "double".into(),
        _ => integer_name(scalar),
    }
}

fn integer_name(scalar: Scalar) -> String {
    format!("i{}", scalar.free_bits())
}

fn constant(scalar: Scalar, bits: u64) -> String {
    match scalar.format() {
        Some(_) => format!("bitcast ({} {bits} to {})", integer_name(scalar), type_name(scalar)),
        None => bits.to_string(),
    }
}

/// The predicate and the operand of `x == x` or `!(x == x)`.
fn nan_test(program: &Program, step: &Step) -> Option<(&'static str, usize)> {
    match (step.kind, &step.args[..]) {
        (StepKind::Apply(Op::Eq), &[x, y]) if x == y => Some(("ord", x)),
        (StepKind::Apply(Op::Not), &[inner]) => nan_test(program, &program.steps[inner])
            .filter(|(test, _)| *test == "ord")
            .map(|(_, x)| ("uno", x)),
        _ => None,
    }
}

impl Functions {
    pub fn new(batch: &Batch, denormals: DenormalSyntax) -> Self {
        // nnan and ninf are left out of `default`: they would make every special operand poison.
        let flags = if batch.mode == Mode::Default { " nsz arcp contract" } else { "" };
        let mut writer =
            Writer { flags, text: String::new(), declarations: BTreeSet::new(), values: 0 };
        let mut functions = vec![];
        let mut numbers = vec![];
        for part in &batch.parts {
            let found = part.instances(batch.variant);
            let program = Program::new(&part.probe, Purpose::Reference);
            let mut copy = |&case: &usize| {
                let number = functions.len();
                let way = (batch.variant, batch.mode);
                functions.push(match &part.probe.ir {
                    Some(own) => {
                        own.print(&format!("probe{number}"), way, &part.cases[case], denormals)
                    }
                    None => writer.function(number, part, &program, case, batch.variant)?,
                });
                Some(functions.len() - 1)
            };
            let copies: Vec<_> = found.copies.iter().map(&mut copy).collect();
            numbers.push(found.places.iter().map(|&(copy, _)| copies[copy]).collect());
        }
        if let Some(function) = batch.functions().next() {
            let ir =
                format!("target triple = \"{}\"\n\n{}", function.triple(), functions.join("\n"));
            return Self { ir, numbers };
        }
        let denormals = denormals.attribute(batch.mode);
        let functions = functions.join("\n");
        let declarations = join(writer.declarations, "\n");
        let ir = format!(
            "target triple = \"amdgcn-amd-amdhsa\"\n\n\
             {functions}\n\
             {declarations}\n\n\
             attributes #0 = {{ nounwind{denormals} }}\n"
        );
        Self { ir, numbers }
    }

    /// The IR with a body for each of OpenCL's `ldexp` functions that it still declares. That is the
    /// intrinsic, inlined, as it is when AMD's device library is linked in.
    pub fn linked(ir: &str) -> String {
        let define = |line: &str| {
            let (head, rest) = line.strip_prefix("declare ")?.split_once(" @_Z5ldexp")?;
            let (name, params) = rest.split_once('(')?;
            let (value, exponent) = params.split_once(')')?.0.split_once(", ")?;
            let mangled = |ty: &str| {
                let (lanes, scalar) = ty
                    .trim_matches(['<', '>'])
                    .split_once(" x ")
                    .map_or((String::new(), ty), |(lanes, scalar)| (format!("v{lanes}"), scalar));
                let names = [("half", "f16"), ("float", "f32"), ("double", "f64")];
                lanes + names.iter().find(|name| name.0 == scalar).map_or(scalar, |name| name.1)
            };
            Some(format!(
                "define internal {head} @_Z5ldexp{name}({value} %x, {exponent} %n) alwaysinline #0 {{\n  \
                 %r = call {value} @llvm.ldexp.{}.{}({value} %x, {exponent} %n)\n  ret {value} %r\n}}",
                mangled(value),
                mangled(exponent)
            ))
        };
        join(ir.lines().map(|line| define(line).unwrap_or_else(|| line.into())), "\n")
    }

    pub fn result_words(probe: &Probe) -> usize {
        probe.result().lanes * probe.result().scalar.width().div_ceil(32) as usize
    }
}

struct Writer {
    flags: &'static str,
    text: String,
    declarations: BTreeSet<String>,
    values: usize,
}

impl Writer {
    fn emit(&mut self, instruction: String) -> String {
        self.values += 1;
        self.text += &format!("  %v{} = {instruction}\n", self.values);
        format!("%v{}", self.values)
    }

    fn call(&mut self, result: &str, name: &str, args: &[(&str, &str)]) -> String {
        self.declarations.insert(format!(
            "declare {result} @{name}({})",
            join(args.iter().map(|arg| arg.0), ", ")
        ));
        let flags = if ["half", "float", "double"].contains(&result) { self.flags } else { "" };
        self.emit(format!(
            "call{flags} {result} @{name}({})",
            join(args.iter().map(|(ty, value)| format!("{ty} {value}")), ", ")
        ))
    }

    fn cast(&mut self, how: &str, from: &str, value: &str, to: &str) -> String {
        if from == to { value.into() } else { self.emit(format!("{how} {from} {value} to {to}")) }
    }

    fn reinterpret(&mut self, from: Scalar, value: &str, to: Scalar) -> String {
        let bits = self.cast("bitcast", &type_name(from), value, &integer_name(from));
        let how = if from.free_bits() < to.free_bits() { "zext" } else { "trunc" };
        let resized = self.cast(how, &integer_name(from), &bits, &integer_name(to));
        self.cast("bitcast", &integer_name(to), &resized, &type_name(to))
    }

    fn function(
        &mut self,
        number: usize,
        part: &Part,
        program: &Program,
        case: usize,
        variant: Variant,
    ) -> Option<String> {
        (self.text, self.values) = (String::new(), 0);
        let probe = &part.probe;
        let scalar_unit = if variant == Variant::Uniform { " inreg" } else { "" };
        let inputs: Vec<_> = probe.inputs().collect();
        let params: Vec<_> = loaded_words(probe, variant)
            .filter(|&(_, shift)| shift == 0)
            .map(|(input, _)| format!("{}{scalar_unit} %in{input}", integer_name(inputs[input])))
            .collect();
        let operands: Vec<_> = (0..probe.params.len())
            .flat_map(|operand| probe.lanes_of(operand).map(move |_| operand))
            .collect();
        let mut values: Vec<String> = vec![];
        for step in &program.steps {
            let value = match step.kind {
                StepKind::Input(input) if variant == Variant::Undef && operands[input] == 0 => {
                    "undef".into()
                }
                StepKind::Input(input) if is_constant(variant, operands[input]) => {
                    constant(step.to, part.cases[case][input])
                }
                // As an integer, since older chips' calling convention would widen a half.
                StepKind::Input(input) => self.cast(
                    "bitcast",
                    &integer_name(step.to),
                    &format!("%in{input}"),
                    &type_name(step.to),
                ),
                StepKind::Constant(bits) => constant(step.to, bits),
                // The back end's patterns know a NaN test only in the form that `opt` gives it.
                StepKind::Apply(_) if let Some((test, x)) = nan_test(program, step) => {
                    let ty = type_name(program.steps[x].to);
                    self.emit(format!("fcmp {test} {ty} {}, 0.0", values[x]))
                }
                StepKind::Apply(op) => self.apply(
                    op,
                    step,
                    std::array::from_fn(|at| step.args.get(at).map_or("", |&reg| &*values[reg])),
                )?,
                _ => return None,
            };
            values.push(value);
        }
        let scalar = probe.result().scalar;
        let mut words = vec![];
        for &reg in &program.results {
            words.push(self.reinterpret(scalar, &values[reg], Scalar::U32));
            if scalar.width() == 64 {
                let bits = self.reinterpret(scalar, &values[reg], Scalar::U64);
                let high = self.emit(format!("lshr i64 {bits}, 32"));
                words.push(self.cast("trunc", "i64", &high, "i32"));
            }
        }
        let ty = format!("[{} x i32]", words.len());
        let mut result = "poison".to_string();
        for (index, word) in words.iter().enumerate() {
            result = self.emit(format!("insertvalue {ty} {result}, i32 {word}, {index}"));
        }
        Some(format!(
            "; {}\ndefine {ty} @probe{number}({}) #0 {{\n{}  ret {ty} {result}\n}}\n",
            probe.id(),
            params.join(", "),
            self.text
        ))
    }

    fn select(&mut self, test: String, scalar: Scalar, yes: &str, no: &str) -> String {
        let test = self.emit(test);
        let ty = type_name(scalar);
        self.emit(format!("select i1 {test}, {ty} {yes}, {ty} {no}"))
    }

    fn apply(&mut self, op: Op, step: &Step, [a, b, c]: [&str; 3]) -> Option<String> {
        use Op::*;
        let t = &*type_name(step.from);
        let from = step.from;
        let flags = self.flags;
        let format = step.format();
        let number = |value| constant(from, format.nearest(value));
        let intrinsic = |this: &mut Self, name: &str, args: &[&str]| {
            this.call(
                t,
                &format!("llvm.{name}.{from}"),
                &args.iter().map(|&arg| (t, arg)).collect::<Vec<_>>(),
            )
        };
        let args = &[a, b, c][..step.args.len()];
        let name = op.to_string();
        Some(match op {
            Add | Sub | Mul | Div | Rem => self.emit(format!("f{name}{flags} {t} {a}, {b}")),
            UnpackScale => self.emit(format!("fdiv{flags} {t} {a}, {b}")),
            Neg => self.emit(format!("fneg{flags} {t} {a}")),
            Eq | Lt | Le | Gt | Ge => self.emit(format!("fcmp o{name} {t} {a}, {b}")),
            Ne => self.emit(format!("fcmp une {t} {a}, {b}")),
            Floor | Ceil | Trunc | Sqrt | Fma | Exp | Exp2 | Log | Log2 | Pow | Sin | Cos
            | Canonicalize => intrinsic(self, &name, args),
            Min | Max => intrinsic(self, &format!("{name}num"), args),
            Abs => intrinsic(self, "fabs", args),
            Round => intrinsic(self, "roundeven", args),
            ModfWhole => intrinsic(self, "trunc", args),
            AmdgcnFract | AmdgcnFmed3 => intrinsic(self, &name.replace('_', "."), args),
            Fract => {
                let floor = intrinsic(self, "floor", args);
                self.emit(format!("fsub{flags} {t} {a}, {floor}"))
            }
            PackRound => {
                let raised = self.emit(format!("fadd {t} {}, {a}", number(0.5)));
                intrinsic(self, "floor", &[&raised])
            }
            InverseSqrt => {
                let root = intrinsic(self, "sqrt", args);
                self.emit(format!("fdiv{flags} {t} {}, {root}", number(1.0)))
            }
            Sign => {
                let unit = intrinsic(self, "copysign", &[&number(1.0), a]);
                let ordered = self.select(format!("fcmp one {t} {a}, 0.0"), from, &unit, "0.0");
                self.select(format!("fcmp uno {t} {a}, 0.0"), from, a, &ordered)
            }
            FrexpFract | FrexpExp => {
                let pair = format!("{{ {t}, i32 }}");
                let both = self.call(&pair, &format!("llvm.frexp.{from}.i32"), &[(t, a)]);
                self.emit(format!("extractvalue {pair} {both}, {}", u8::from(op == FrexpExp)))
            }
            Ldexp | LlvmLdexp => {
                self.call(t, &format!("llvm.ldexp.{from}.i32"), &[(t, a), ("i32", b)])
            }
            LibraryLdexp => self.library_ldexp(format, a, b, c.parse().ok()?)?,
            IsFpclass => {
                let mask = (b.parse::<u32>().ok()? & 0x3ff).to_string();
                self.call("i1", &format!("llvm.is.fpclass.{from}"), &[(t, a), ("i32", &mask)])
            }
            Undefined => "undef".into(),
            Unbounded | OutOfBounds => a.into(),
            Select | Branch => self.emit(format!("select i1 {c}, {t} {b}, {t} {a}")),
            Reinterpret => self.reinterpret(from, a, step.to),
            ToF16 | ToF32 | ToF64 | ToI32 | ToU32 | ToU64 | ToBool => {
                self.convert(from, a, step.to)
            }
            _ => return self.integer(op, from, a, b),
        })
    }

    fn library_ldexp(&mut self, format: Format, x: &str, n: &str, lanes: usize) -> Option<String> {
        let t = type_name(format.into());
        let code = ["Dh", "f", "d"][format as usize];
        if lanes == 1 {
            return Some(self.call(&t, &format!("_Z5ldexp{code}i"), &[(&t, x), ("i32", n)]));
        }
        [2, 3, 4, 8, 16].contains(&lanes).then_some(())?;
        let [(floats, xs), (integers, ns)] = [(&*t, x), ("i32", n)].map(|(ty, value)| {
            let vector = format!("<{lanes} x {ty}>");
            let first = self.emit(format!("insertelement {vector} poison, {ty} {value}, i32 0"));
            let all = self.emit(format!(
                "shufflevector {vector} {first}, {vector} poison, <{lanes} x i32> zeroinitializer"
            ));
            (vector, all)
        });
        let scaled = self.call(
            &floats,
            &format!("_Z5ldexpDv{lanes}_{code}Dv{lanes}_i"),
            &[(&floats, &xs), (&integers, &ns)],
        );
        Some(self.emit(format!("extractelement {floats} {scaled}, i32 {}", lanes - 1)))
    }

    fn convert(&mut self, from: Scalar, a: &str, to: Scalar) -> String {
        let t = type_name(from);
        let target = type_name(to);
        let sign = |scalar| if scalar == Scalar::I32 { 's' } else { 'u' };
        let widens = from.free_bits() < to.free_bits();
        match (from.format(), to.format()) {
            (Some(_), Some(_)) => {
                self.cast(if widens { "fpext" } else { "fptrunc" }, &t, a, &target)
            }
            (None, Some(_)) => self.cast(&format!("{}itofp", sign(from)), &t, a, &target),
            (Some(_), None) if to == Scalar::Bool => self.emit(format!("fcmp une {t} {a}, 0.0")),
            (None, None) if to == Scalar::Bool => self.emit(format!("icmp ne {t} {a}, 0")),
            (None, None) => self.cast(
                if !widens {
                    "trunc"
                } else if from == Scalar::I32 {
                    "sext"
                } else {
                    "zext"
                },
                &t,
                a,
                &target,
            ),
            // WGSL stops at the last value that both types hold.
            (Some(format), None) => {
                let limit = |rank| {
                    constant(
                        from,
                        Exact::integer(to.integer(to.at_rank(rank)))
                            .round(format, Rounding::TowardZero),
                    )
                };
                let low = limit(to.ranks().0);
                let high = limit(to.ranks().1);
                let raised = self.select(format!("fcmp olt {t} {a}, {low}"), from, &low, a);
                let inside =
                    self.select(format!("fcmp ogt {t} {raised}, {high}"), from, &high, &raised);
                self.call(
                    &target,
                    &format!("llvm.fpto{}i.sat.{target}.{from}", sign(to)),
                    &[(&t, &inside)],
                )
            }
        }
    }

    fn integer(&mut self, op: Op, scalar: Scalar, a: &str, b: &str) -> Option<String> {
        use Op::*;
        let t = &*type_name(scalar);
        let sign = if scalar == Scalar::I32 { 's' } else { 'u' };
        let name = op.to_string().replace("int_", "");
        Some(match op {
            IntAdd | IntSub | IntMul | And | Or | Xor => self.emit(format!("{name} {t} {a}, {b}")),
            IntEq | IntNe => self.emit(format!("icmp {name} {t} {a}, {b}")),
            IntLt | IntLe | IntGt | IntGe => self.emit(format!("icmp {sign}{name} {t} {a}, {b}")),
            IntMin | IntMax => self.call(t, &format!("llvm.{sign}{name}.{t}"), &[(t, a), (t, b)]),
            IntNeg => self.emit(format!("sub {t} 0, {a}")),
            Not | Complement => self.emit(format!("xor {t} {a}, {}", scalar.mask())),
            IntAbs if sign == 'u' => a.into(),
            IntAbs => self.call(t, &format!("llvm.abs.{t}"), &[(t, a), ("i1", "false")]),
            LeadingZeros => self.call(t, &format!("llvm.ctlz.{t}"), &[(t, a), ("i1", "false")]),
            TrailingZeros => self.call(t, &format!("llvm.cttz.{t}"), &[(t, a), ("i1", "false")]),
            OneBits => self.call(t, &format!("llvm.ctpop.{t}"), &[(t, a)]),
            ReverseBits => self.call(t, &format!("llvm.bitreverse.{t}"), &[(t, a)]),
            Shl | Shr => {
                let count = self.emit(format!("and i32 {b}, {}", scalar.width() - 1));
                let count = self.cast("zext", "i32", &count, t);
                let name = if op == Shl {
                    "shl"
                } else if sign == 's' {
                    "ashr"
                } else {
                    "lshr"
                };
                self.emit(format!("{name} {t} {a}, {count}"))
            }
            _ => return None,
        })
    }
}
