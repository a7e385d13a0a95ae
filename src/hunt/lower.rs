//! Lowers a generated program's steps to the IR, from which a language's writer spells them.

use super::notation::operand_name;
use super::operators::TypeRule;
use super::program::{Arg, Program, Step};
use crate::float::{Scalar, Type};
use crate::ir::{Function, Op, Opcode, Param, ValueId};
use crate::lang::Language;

/// Adds a step that the language writes as an operation, on these values.
pub fn lower_step(
    function: &mut Function,
    step: &Step,
    mut args: Vec<ValueId>,
    language: Language,
) -> ValueId {
    let (operator, result, from) = (step.operator(), step.result, function[args[0]].ty);
    let op = operator.op(language, from.scalar, result.scalar).unwrap_or_default();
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
        (TypeRule::Lane, _) => Opcode::Lane(from.lanes - 1),
        (TypeRule::Pair, _) => {
            args = args.into_iter().cycle().take(result.lanes).collect();
            Opcode::Compose
        }
        _ => Opcode::Apply(op),
    };
    if operator.signature.chooses() {
        args.reverse();
    }
    let value = function.push(result, opcode, &args);
    function.instructions[value].flags = step.marks.flags();
    value
}

pub fn params(program: &Program) -> Vec<Param> {
    let param = |arg| match arg {
        Arg::Operand(at, ty) => Some(Param { name: operand_name(at).into(), ty }),
        _ => None,
    };
    program.operands().into_iter().filter_map(param).collect()
}

pub fn lowered(program: &Program, language: Language) -> (Vec<Param>, Function) {
    let (operands, params) = (program.operands(), params(program));
    let mut function = Function::default();
    let mut values: Vec<ValueId> = vec![];
    for step in &program.steps {
        let value = |&arg: &Arg| match arg {
            Arg::Step(at) => values[at],
            Arg::Constant(bits, ty) => function.push(ty, Opcode::Constant(bits), &[]),
            Arg::Operand(_, ty) => {
                let operand = operands.iter().take_while(|&&earlier| earlier != arg).count();
                function.push(ty, Opcode::Input(Param::first_input(&params, operand)), &[])
            }
        };
        let args = step.args.iter().map(value).collect();
        values.push(lower_step(&mut function, step, args, language));
    }
    function.results.extend(values.last());
    (params, function)
}
