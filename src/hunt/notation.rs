//! Prints and parses a program on one line, as the file of known faults holds it:
//! `f32=sub(f32:0x00000000,f32:a) f32=mul(0,f32:b)`.
//!
//! An argument is an earlier step's number, or a type with an operand's letter or a constant's bits.

use super::marks::Marks;
use super::operators::OPERATORS;
use super::program::{Arg, MOST_OPERANDS, Program, Step};
use crate::float::{Type, parse_scalar};
use crate::words::join;
use std::fmt;

pub fn operand_name(at: usize) -> char {
    char::from(b'a' + at as u8)
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let arg = |arg: &Arg| match *arg {
            Arg::Step(at) => at.to_string(),
            Arg::Operand(at, ty) => format!("{ty}:{}", operand_name(at)),
            Arg::Constant(bits, ty) => format!("{ty}:{}", ty.scalar.hex(bits)),
        };
        let step = |step: &Step| {
            let marks = join(step.marks.names().map(|mark| format!(".{mark}")), "");
            let args = join(step.args.iter().map(arg), ",");
            format!("{}={}{marks}({args})", step.result, step.operator().name)
        };
        f.write_str(&join(self.steps.iter().map(step), " "))
    }
}

fn parse_arg(text: &str, steps: usize) -> Option<Arg> {
    let Some((ty, value)) = text.split_once(':') else {
        return text.parse().ok().filter(|&at| at < steps).map(Arg::Step);
    };
    let ty: Type = ty.parse().ok()?;
    match (0..MOST_OPERANDS).find(|&at| value == operand_name(at).to_string()) {
        Some(at) => Some(Arg::Operand(at, ty)),
        None => Some(Arg::Constant(parse_scalar(value, ty.scalar).ok()?, ty)),
    }
}

impl Program {
    pub fn parse(text: &str) -> Option<Self> {
        let mut program = Self::default();
        for word in text.split_whitespace() {
            let (result, call) = word.split_once('=')?;
            let (name, args) = call.strip_suffix(')')?.split_once('(')?;
            let mut words = name.split('.');
            let name = words.next()?;
            let marks = words.map(Marks::named).collect::<Option<_>>()?;
            let earlier = program.steps.len();
            let args = args.split(',').map(|arg| parse_arg(arg, earlier)).collect::<Option<_>>()?;
            let operator = OPERATORS.iter().position(|operator| operator.name == name)?.into();
            program.push(Step { operator, args, result: result.parse().ok()?, marks });
        }
        (!program.steps.is_empty()).then(|| program.tidy())
    }
}
