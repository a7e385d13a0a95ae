//! Generates random expressions, and the forms that a compiler may give them in `default` mode.

use crate::float::{Format, Type};
use crate::probe::{Catalogue, Origin, Probe, Request};
use rand::{Rng, RngExt, seq::IndexedRandom};

#[derive(Clone, Debug)]
pub enum Expression {
    Leaf(&'static str),
    Infix(char, Box<Expression>, Box<Expression>),
    Call(&'static str, Vec<Expression>),
}

use Expression::*;

const LEAVES: [&str; 9] = ["a", "b", "c", "d", "a", "b", "T(2)", "T(0.1)", "T(-1)"];
/// With how many operands each takes.
const CALLS: [(&str, usize); 12] = [
    ("-", 1),
    ("abs", 1),
    ("floor", 1),
    ("fract", 1),
    ("sqrt", 1),
    ("exp2", 1),
    ("log2", 1),
    ("sin", 1),
    ("min", 2),
    ("max", 2),
    ("fma", 3),
    ("mix", 3),
];

fn infix(operator: char, left: &Expression, right: &Expression) -> Expression {
    Infix(operator, left.clone().into(), right.clone().into())
}

impl Expression {
    /// With `size` operations, most of them arithmetic.
    pub fn random(rng: &mut impl Rng, size: usize) -> Self {
        let Some(mut left) = size.checked_sub(1) else {
            return Leaf(LEAVES[rng.random_range(0..LEAVES.len())]);
        };
        let call = CALLS.choose(rng);
        let call = if rng.random_bool(0.3) { call } else { None };
        let arity = call.map_or(2, |call| call.1);
        let operand = |at: usize| {
            let size = if at + 1 == arity { left } else { rng.random_range(0..=left) };
            left -= size;
            Self::random(rng, size)
        };
        let operands: Vec<_> = (0..arity).map(operand).collect();
        match call {
            Some((name, _)) => Call(name, operands),
            None => infix(
                ['+', '+', '-', '*', '*', '/'][rng.random_range(0..6)],
                &operands[0],
                &operands[1],
            ),
        }
    }

    /// `None` if WGSL does not have it at this width.
    pub fn probe(&self, format: Format) -> Option<Probe> {
        let origin = Origin::Expression(self.to_string());
        let ty = Some(Type::new(format, 1));
        Request { origin, ty, typed: Default::default() }.resolve(&Catalogue::default()).ok()
    }

    /// The same value in exact arithmetic.
    pub fn rearranged(&self, rng: &mut impl Rng) -> Self {
        (0..3).fold(self.clone(), |tree, _| tree.rewritten(rng))
    }

    /// One law, or none, applied at each operation.
    fn rewritten(&self, rng: &mut impl Rng) -> Self {
        let (operator, x, y) = match self {
            Leaf(_) => return self.clone(),
            Call("fma", parts) if rng.random() => {
                return infix('+', &infix('*', &parts[0], &parts[1]), &parts[2]);
            }
            Call(name, parts) => {
                return Call(name, parts.iter().map(|part| part.rewritten(rng)).collect());
            }
            Infix(operator, x, y) => (*operator, x.rewritten(rng), y.rewritten(rng)),
        };
        match (rng.random_range(0..4), operator, &x) {
            (0, '+' | '*', _) => infix(operator, &y, &x),
            (0, '-', _) => infix('+', &Call("-", vec![y]), &x),
            (0, '/', _) => infix('*', &x, &infix('/', &Leaf("T(1)"), &y)),
            (1 | 2, '+' | '-', Infix(inner @ ('+' | '-'), p, q)) => {
                infix(*inner, &infix(operator, p, &y), q)
            }
            (1 | 2, '*' | '/', Infix(inner @ ('*' | '/'), p, q)) => {
                infix(*inner, &infix(operator, p, &y), q)
            }
            (1 | 2, '*' | '/', Infix(inner, p, q)) => {
                infix(*inner, &infix(operator, p, &y), &infix(operator, q, &y))
            }
            _ => infix(operator, &x, &y),
        }
    }
}

impl std::fmt::Display for Expression {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Leaf(text) => f.write_str(text),
            Infix(operator, left, right) => write!(f, "({left} {operator} {right})"),
            Call(name, operands) => write!(f, "{name}({})", crate::words::join(operands, ", ")),
        }
    }
}
