//! Lowers a generated program to the IR, from which a language's writer spells it.
//!
//! A program is run from this text, so the file of a fault is exactly what failed.

use super::notation::operand_name;
use super::operators::TypeRule;
use super::program::{Arg, Program};
use crate::error::Result;
use crate::float::{Scalar, Type};
use crate::ir::{Flags, Function, Op, Opcode, Param, ValueId};
use crate::lang::Language;
use crate::probe::{Catalogue, Origin, Probe, Request};

const FUNCTION: &str = "fault";

impl Program {
    /// It must be valid in that language.
    fn lowered(&self, language: Language) -> (Vec<Param>, Function) {
        let operands = self.operands();
        let name = |arg: &Arg| {
            if let Arg::Operand(at, _) = *arg { operand_name(at).into() } else { String::new() }
        };
        let params: Vec<_> =
            operands.iter().map(|arg| Param { name: name(arg), ty: self.type_of(*arg) }).collect();
        let mut function = Function::default();
        let mut values: Vec<ValueId> = vec![];
        for step in &self.steps {
            let value = |&arg: &Arg| match arg {
                Arg::Step(at) => values[at],
                Arg::Constant(bits, ty) => function.push(ty, Opcode::Constant(bits), &[]),
                Arg::Operand(_, ty) => {
                    let operand = operands.iter().take_while(|&&earlier| earlier != arg).count();
                    function.push(ty, Opcode::Input(Param::first_input(&params, operand)), &[])
                }
            };
            let mut args: Vec<_> = step.args.iter().map(value).collect();
            let (operator, result) = (step.operator(), step.result);
            let op =
                operator.op(language, function[args[0]].to(), result.scalar).unwrap_or_default();
            let unsigned = Type::new(Scalar::U32, result.lanes);
            // A program's integers are all signed, and WGSL converts by the type.
            let mut by_way_of_unsigned = |first, second| {
                args = vec![function.push(unsigned, Opcode::Apply(first), &args)];
                Opcode::Apply(second)
            };
            let opcode = match (operator.signature, op) {
                (TypeRule::ToInteger, Op::ToU32) => by_way_of_unsigned(op, Op::Bitcast),
                (TypeRule::FromInteger, Op::ToU32) => {
                    by_way_of_unsigned(Op::Bitcast, Op::conversion_to(result.scalar))
                }
                (TypeRule::Lane, _) => Opcode::Lane(1),
                (TypeRule::Pair, _) => Opcode::Compose,
                _ => Opcode::Apply(op),
            };
            if operator.signature == TypeRule::Choose {
                args.reverse();
            }
            let value = function.push(result, opcode, &args);
            let flag = step.flag.and_then(|flag| Flags::from_name(&flag.to_uppercase()));
            function.instructions[value].flags = flag.unwrap_or_default();
            values.push(value);
        }
        function.results.extend(values.last());
        (params, function)
    }

    pub fn function(&self, language: Language, name: &str) -> String {
        let (params, function) = self.lowered(language);
        language.definition(name, &params, &function)
    }

    /// A whole file.
    pub fn text(&self, language: Language) -> String {
        language.file(&self.function(language, FUNCTION))
    }

    pub fn probe(&self, language: Language) -> Result<Probe> {
        probe_of(origin(language, "program", self.text(language)))
    }
}

/// `stem` is the file's name without its extension, and its folder's name.
pub fn origin(language: Language, stem: &str, text: String) -> Origin {
    let name = format!("{stem}.{}", language.traits().extensions[0]);
    Origin::File {
        path: Some(format!("{stem}/{name}")),
        name,
        text,
        function: Some(FUNCTION.into()),
    }
}

pub fn probe_of(origin: Origin) -> Result<Probe> {
    Request { origin, ty: None, typed: Default::default() }.resolve(&Catalogue::default())
}
