//! Some of a function's steps as a function of their own, with the same flags and environment.

use super::environment::DenormalSyntax;
use super::function::{Function, Reg};
use super::operation::{Flags, Integer, Operation, Relations, Step};
use super::types::Kind;
use crate::float::Rounding;
use crate::softfloat::MinMaxNan;
use crate::words::join;

/// How an operation is written.
#[derive(PartialEq)]
enum Form {
    Arithmetic,
    Comparison(&'static str),
    Cast,
    Select,
    Call,
}

const FLOAT_PREDICATES: [&str; 16] = [
    "false", "olt", "oeq", "ole", "ogt", "one", "oge", "ord", "uno", "ult", "ueq", "ule", "ugt",
    "une", "uge", "true",
];

fn integer_predicate(holds: Relations, is_signed: bool) -> &'static str {
    let predicates = match is_signed {
        true => ["slt", "eq", "sle", "sgt", "ne", "sge"],
        false => ["ult", "eq", "ule", "ugt", "ne", "uge"],
    };
    predicates[usize::from(holds.bits()) - 1]
}

impl Step {
    fn spelling(&self) -> (String, Form) {
        use Form::*;
        use Operation::*;
        let lowercase = |name: &dyn std::fmt::Debug| format!("{name:?}").to_lowercase();
        let sign = |is_signed| if is_signed { "s" } else { "u" };
        let is_wider = self.to.bits() > self.from.bits();
        let (name, form) = match self.operation {
            Copy | Freeze | Exclude(_) | Assume | Require | Reinterpret => ("bitcast".into(), Cast),
            Operation::Select => ("select".into(), Form::Select),
            Add | Sub | Mul | Div | Rem | Neg => {
                (format!("f{}", lowercase(&self.operation)), Arithmetic)
            }
            Abs | MulAdd => (format!("f{}", lowercase(&self.operation)), Call),
            Fma | Sqrt | CopySign | Round | Canonicalize | Ldexp | Powi => {
                (lowercase(&self.operation), Call)
            }
            Integral(Rounding::Down) => ("floor".into(), Call),
            Integral(Rounding::Up) => ("ceil".into(), Call),
            Integral(Rounding::TowardZero) => ("trunc".into(), Call),
            Integral(_) => ("roundeven".into(), Call),
            Extreme { is_max, nan } => {
                let ending = match nan {
                    MinMaxNan::Nan => "imum",
                    MinMaxNan::Number => "imumnum",
                    _ => "num",
                };
                (format!("{}{ending}", if is_max { "max" } else { "min" }), Call)
            }
            Significand | Exponent => ("frexp".into(), Call),
            Class => ("is.fpclass".into(), Call),
            Compare(holds) => {
                ("fcmp".into(), Comparison(FLOAT_PREDICATES[usize::from(holds.bits())]))
            }
            IntegerCompare { holds, is_signed } => {
                ("icmp".into(), Comparison(integer_predicate(holds, is_signed)))
            }
            Transcendental(function) => (function.to_string(), Call),
            Convert(_) if is_wider => ("fpext".into(), Cast),
            Convert(Rounding::NearestEven) => ("fptrunc".into(), Cast),
            Convert(Rounding::TowardZero) if (self.from.bits(), self.to.bits()) == (32, 16) => {
                ("amdgcn.cvt.pkrtz".into(), Call)
            }
            Convert(_) => ("fptrunc.round".into(), Call),
            ToInteger { is_signed, saturates: false } => {
                (format!("fpto{}i", sign(is_signed)), Cast)
            }
            ToInteger { is_signed, .. } => (format!("fpto{}i.sat", sign(is_signed)), Call),
            FromInteger { is_signed } => (format!("{}itofp", sign(is_signed)), Cast),
            Resize { is_signed: true } if is_wider => ("sext".into(), Cast),
            Resize { .. } => (if is_wider { "zext" } else { "trunc" }.into(), Cast),
            AmdFract => ("amdgcn.fract".into(), Call),
            AmdMedian => ("amdgcn.fmed3".into(), Call),
            AmdExponent => ("amdgcn.frexp.exp".into(), Call),
            AmdLegacyMul => ("amdgcn.fmul.legacy".into(), Call),
            AmdLegacyFma => ("amdgcn.fma.legacy".into(), Call),
            AmdApproximate(instruction) => (format!("amdgcn.{}", lowercase(&instruction)), Call),
            Integer(operation) => (
                lowercase(&operation),
                if operation <= self::Integer::Xor { Arithmetic } else { Call },
            ),
        };
        (name, form)
    }

    /// Its instruction or intrinsic, without `llvm.`.
    pub fn name(&self) -> String {
        self.spelling().0
    }

    /// Whether the argument at this place must be written as a constant.
    pub fn is_immediate(&self, at: usize) -> bool {
        use Integer::{Abs, Ctlz, Cttz};
        at == 1
            && matches!(self.operation, Operation::Class | Operation::Integer(Abs | Ctlz | Cttz))
    }

    /// The instruction that gives `%v` and its register's number, from these arguments.
    fn print(&self, args: &[(Kind, String)], inherited: Flags) -> String {
        let (name, form) = self.spelling();
        let Self { target, from, to, .. } = self;
        // Only some instructions can take the flags that an attribute gave to all.
        let takes_flags = form != Form::Cast && (to.format().is_some() || form != Form::Call);
        let flags = if takes_flags { self.flags } else { self.flags - inherited };
        let flags =
            join(flags.iter_names().map(|(flag, _)| format!("{} ", flag.to_lowercase())), "");
        let values = join(args.iter().map(|(_, value)| value), ", ");
        let typed = |order: &[usize]| {
            join(order.iter().map(|&at| format!("{} {}", args[at].0, args[at].1)), ", ")
        };
        let all = typed(&[0, 1, 2][..args.len()]);
        let text = match (form, self.operation) {
            (Form::Arithmetic, _) => format!("{name} {flags}{from} {values}"),
            (Form::Comparison(predicate), _) => {
                format!("{name} {flags}{predicate} {from} {values}")
            }
            (Form::Cast, _) => format!("{name} {flags}{all} to {to}"),
            (Form::Select, _) => format!("select {flags}{}", typed(&[2, 0, 1])),
            (_, Operation::Significand | Operation::Exponent) => {
                let is_exponent = self.operation == Operation::Exponent;
                let pair = format!("{{ {from}, {} }}", if is_exponent { *to } else { Kind::WORD });
                return format!(
                    "  %pair{target} = call {pair} @llvm.frexp({all})\n  %v{target} = extractvalue {pair} %pair{target}, {}\n",
                    u8::from(is_exponent)
                );
            }
            (_, Operation::Convert(_)) if name.ends_with("pkrtz") => {
                return format!(
                    "  %pair{target} = call <2 x half> @llvm.{name}({all}, {all})\n  %v{target} = extractelement <2 x half> %pair{target}, i32 0\n"
                );
            }
            (_, Operation::Convert(rounding)) => {
                let way = match rounding {
                    Rounding::Up => "upward",
                    Rounding::Down => "downward",
                    _ => "towardzero",
                };
                format!("call {flags}{to} @llvm.{name}({all}, metadata !\"round.{way}\")")
            }
            (Form::Call, _) => format!("call {flags}{to} @llvm.{name}({all})"),
        };
        let ulps = f64::from(self.ulps).to_bits();
        let accuracy =
            if ulps == 0 { String::new() } else { format!(", !fpmath !{{float 0x{ulps:016X}}}") };
        format!("  %v{target} = {text}{accuracy}\n")
    }
}

impl Function {
    /// The text of a function that returns the last step's value, and the registers that are its
    /// arguments. No register may be written twice. `constant` gives those to write as constants.
    pub fn excerpt(
        &self,
        steps: &[&Step],
        constant: impl Fn(&Step, usize) -> Option<u64>,
    ) -> (String, Vec<Reg>) {
        let mut arguments: Vec<(Reg, Kind)> = vec![];
        let mut body = String::new();
        for step in steps {
            let mut args = vec![];
            for (at, &register) in step.args.iter().enumerate() {
                let is_bool = step.is_immediate(at) && step.operation != Operation::Class;
                let kind = if is_bool { Kind::BOOL } else { step.kind_of(at) };
                let bits = constant(step, at);
                let is_known = steps.iter().any(|own| own.target == register)
                    || arguments.contains(&(register, kind));
                arguments.extend((bits.is_none() && !is_known).then_some((register, kind)));
                args.push((kind, bits.map_or(format!("%v{register}"), |bits| kind.constant(bits))));
            }
            body += &step.print(&args, self.inherited);
        }
        let environment = &self.environment;
        let Step { target, to, .. } = steps[steps.len() - 1];
        let text = format!(
            "define {to} @steps({}){} \"amdgpu-ieee\"=\"{}\" \"amdgpu-dx10-clamp\"=\"{}\" {{\n{body}  ret {to} %v{target}\n}}",
            join(arguments.iter().map(|(register, kind)| format!("{kind} %v{register}")), ", "),
            environment.attributes(DenormalSyntax::Quoted),
            environment.is_ieee,
            environment.has_dx10_clamp,
        );
        (text, arguments.into_iter().map(|(register, _)| register).collect())
    }
}
