//! Writes what a generated program has in LLVM IR beyond its operations: calls, branches,
//! attributes, and a kernel's loads and store.

use super::lower::lower_step;
use super::marks::Marks;
use super::notation::operand_name;
use super::operators::{TypeRule, Written};
use super::program::{Arg, Program, Step};
use crate::float::{Scalar, Type};
use crate::ir::{Function, Opcode};
use crate::lang::Language;
use crate::lang::llvm::{Writer, mangled, splat, type_name};
use crate::words::join;

const LANGUAGE: Language = Language::Llvm;
const POINTER: &str = "ptr addrspace(1)";

struct BodyWriter<'a> {
    program: &'a Program,
    writer: Writer,
    /// Of each step that has been written.
    names: Vec<Option<String>>,
    /// The block that is being written.
    block: String,
}

fn argument_types(program: &Program, step: &Step) -> Vec<Type> {
    step.args.iter().map(|&arg| program.type_of(arg)).collect()
}

fn library_symbol(name: &str, types: &[Type]) -> String {
    let code = |ty: &Type| match ty.scalar {
        Scalar::F16 => "Dh",
        Scalar::F32 => "f",
        Scalar::F64 => "d",
        _ => "i",
    };
    format!("_Z{}{name}{}", name.len(), join(types.iter().map(code), ""))
}

/// A line for each library function that it calls.
pub fn declarations(program: &Program) -> impl Iterator<Item = String> {
    program.steps.iter().filter_map(|step| {
        let Written::Library(name) = step.operator().written(LANGUAGE) else { return None };
        let types = argument_types(program, step);
        let list = join(types.iter().map(|&ty| type_name(ty)), ", ");
        Some(format!(
            "declare {} @{}({list})\n",
            type_name(step.result),
            library_symbol(name, &types)
        ))
    })
}

/// What follows an intrinsic's name.
fn suffix(step: &Step, types: &[Type]) -> String {
    match step.operator().signature {
        TypeRule::ToInteger | TypeRule::ToHalf => mangled(step.result) + &mangled(types[0]),
        TypeRule::Scale => mangled(types[0]) + &mangled(types[1]),
        _ => mangled(types[0]),
    }
}

impl BodyWriter<'_> {
    /// Whether a step serves only one arm of a branch, and so is computed there.
    fn is_in_arm(&self, at: usize) -> bool {
        let mut uses = self.program.steps.iter().enumerate().flat_map(|(user, step)| {
            let places =
                (0..step.args.len()).filter(move |&place| step.args[place] == Arg::Step(at));
            places.map(move |place| (user, step.marks.contains(Marks::BRANCH) && place > 0))
        });
        matches!((uses.next(), uses.next()), (Some((user, is_arm)), None) if is_arm || self.is_in_arm(user))
    }

    fn value(&mut self, arg: Arg) -> String {
        match arg {
            Arg::Operand(at, _) => format!("%{}", operand_name(at)),
            Arg::Constant(bits, ty) => splat(ty, bits),
            Arg::Step(at) => self.names[at].clone().unwrap_or_else(|| {
                let step = &self.program.steps[at];
                let name = if step.marks.contains(Marks::BRANCH) {
                    self.branch(at)
                } else {
                    self.step(step)
                };
                self.names[at].insert(name).clone()
            }),
        }
    }

    fn start(&mut self, block: String) {
        self.writer.text += &format!("{block}:\n");
        self.block = block;
    }

    fn branch(&mut self, at: usize) -> String {
        let step = &self.program.steps[at];
        let test = self.value(step.args[0]);
        self.writer.text += &format!("  br i1 {test}, label %then{at}, label %else{at}\n");
        let [taken, other] = [("then", step.args[1]), ("else", step.args[2])].map(|(arm, arg)| {
            self.start(format!("{arm}{at}"));
            let value = self.value(arg);
            self.writer.text += &format!("  br label %join{at}\n");
            format!("[ {value}, %{} ]", self.block)
        });
        self.start(format!("join{at}"));
        self.writer.emit(&format!(
            "phi{} {} {taken}, {other}",
            flag_words(step),
            type_name(step.result)
        ))
    }

    fn step(&mut self, step: &Step) -> String {
        let types = argument_types(self.program, step);
        let values: Vec<_> = step.args.iter().map(|&arg| self.value(arg)).collect();
        let list = join(
            types.iter().zip(&values).map(|(&ty, value)| format!("{} {value}", type_name(ty))),
            ", ",
        );
        let call = format!("call{} {} @", flag_words(step), type_name(step.result));
        let suffix = suffix(step, &types);
        let text = match step.operator().written(LANGUAGE) {
            Written::Intrinsic(name @ ("abs" | "ctlz" | "cttz")) => {
                format!("{call}llvm.{name}{suffix}({list}, i1 false)")
            }
            Written::Intrinsic(name) => format!("{call}llvm.{name}{suffix}({list})"),
            Written::Constrained(name) => format!(
                r#"{call}llvm.experimental.constrained.{name}{suffix}({list}, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp"#
            ),
            Written::Library(name) => format!("{call}{}({list})", library_symbol(name, &types)),
            _ if step.operator().signature == TypeRule::Shuffle => {
                let lanes = step.result.lanes;
                let mask =
                    (0..lanes).map(|lane| format!("i32 {}", lane % 2 * lanes + lanes - 1 - lane));
                format!("shufflevector {list}, <{lanes} x i32> <{}>", join(mask, ", "))
            }
            _ => return self.operation(step, &types, &values),
        };
        self.writer.emit(&text)
    }

    fn operation(&mut self, step: &Step, types: &[Type], values: &[String]) -> String {
        let mut function = Function::default();
        let inputs = types
            .iter()
            .enumerate()
            .map(|(at, &ty)| function.push(ty, Opcode::Input(at), &[]))
            .collect();
        let result = lower_step(&mut function, step, inputs, LANGUAGE);
        let mut values = values.iter().cloned();
        self.writer.function(&function, |_, _| values.next().unwrap_or_default())[result].clone()
    }

    /// The address of this work-item's element.
    fn element(&mut self, pointer: &str, ty: Type) -> String {
        self.writer.emit(&format!("getelementptr {}, {POINTER} %{pointer}, i32 %id", type_name(ty)))
    }
}

fn flag_words(step: &Step) -> String {
    join((step.marks & Marks::FAST_MATH).names().map(|flag| format!(" {flag}")), "")
}

/// An operand's type and attributes, which follow from the marks of the steps that read it.
fn parameter_type(program: &Program, operand: Arg) -> String {
    let readers = program.steps.iter().filter(|step| step.args.contains(&operand));
    let marks: Marks = readers.map(|step| step.marks).collect();
    let ty = program.type_of(operand);
    let mut text = type_name(ty);
    if marks.contains(Marks::INREG) && !program.marks().intersects(Marks::KERNELS) {
        text += " inreg";
    }
    if marks.intersects(Marks::promises()) && ty.scalar.format().is_some() {
        let promised = Marks::PROMISES.iter().filter(|promise| marks.contains(promise.0));
        text += &format!(" nofpclass({})", join(promised.map(|promise| promise.1), " "));
    }
    text
}

pub fn definition(program: &Program, name: &str) -> String {
    let marks = program.marks();
    let is_loaded = marks.contains(Marks::LOADED);
    let names = vec![None; program.steps.len()];
    let mut body = BodyWriter { program, writer: Writer::default(), names, block: String::new() };
    if is_loaded {
        body.writer.text += "  %id = call i32 @llvm.amdgcn.workitem.id.x()\n";
    }
    let mut params = vec![];
    for operand in program.operands() {
        let (value, ty) = (body.value(operand), program.type_of(operand));
        if is_loaded && ty.scalar != Scalar::Bool {
            let pointer = format!("{}s", &value[1..]);
            let address = body.element(&pointer, ty);
            body.writer.text +=
                &format!("  {value} = load {}, {POINTER} {address}\n", type_name(ty));
            params.push(format!("{POINTER} %{pointer}"));
        } else {
            params.push(format!("{} {value}", parameter_type(program, operand)));
        }
    }
    let mut result = String::new();
    for at in 0..program.steps.len() {
        if !body.is_in_arm(at) {
            result = body.value(Arg::Step(at));
        }
    }
    let ty = program.steps[program.steps.len() - 1].result;
    let is_strict = program.steps.iter().any(|step| step.operator().is_constrained());
    let (params, returns, strict) =
        (params.join(", "), type_name(ty), if is_strict { " strictfp" } else { "" });
    if !marks.intersects(Marks::KERNELS) {
        return format!(
            "define {returns} @{name}({params}){strict} {{\n{}  ret {returns} {result}\n}}\n",
            body.writer.text
        );
    }
    let address = if is_loaded { body.element("out", ty) } else { "%out".into() };
    format!(
        "define amdgpu_kernel void @{name}({params}, {POINTER} %out){strict} {{\n{}  store {returns} {result}, {POINTER} {address}\n  ret void\n}}\n",
        body.writer.text
    )
}
