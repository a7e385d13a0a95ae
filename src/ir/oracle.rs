//! An oracle tells whoever unrolls a function which way one case goes.

use super::{Expansion, Function, Instruction, Scalariser, ValueId, Values, value_of};
use crate::float::Lanes;
use crate::softfloat::Policy;

/// Knows one case's values.
pub trait Oracle {
    /// The value of an integer or a bool, if it can have only one. The function only ever grows.
    fn decide(&mut self, function: &Function, value: ValueId) -> Option<u64>;
}

/// Computes one case's values while a function grows, and so knows which way its loops go.
pub struct CaseOracle<'a, P> {
    case: &'a [u64],
    policy: P,
    scalariser: Scalariser,
    values: Values<u64>,
    /// Whether every value so far was a number.
    pub is_finite: bool,
}

impl<'a, P: Fn(&Instruction) -> Policy> CaseOracle<'a, P> {
    pub fn new(case: &'a [u64], policy: P) -> Self {
        let scalariser = Scalariser::new(Expansion::Reference);
        Self { case, policy, scalariser, values: Values::new(), is_finite: true }
    }

    pub fn value(&mut self, source: &Function, value: ValueId) -> Lanes {
        let function = self.scalariser.extend(source);
        for instruction in &function.instructions[self.values.next_idx()..] {
            let alu = instruction.alu((self.policy)(instruction));
            let bits =
                value_of(function, self.values.next_idx(), &alu, self.case, |arg| self.values[arg]);
            self.is_finite &= instruction.to().is_finite(bits);
            self.values.push(bits);
        }
        let lanes = self.scalariser.lanes(value);
        std::array::from_fn(|lane| lanes.get(lane).map_or(0, |&lane| self.values[lane]))
    }
}

impl<P: Fn(&Instruction) -> Policy> Oracle for CaseOracle<'_, P> {
    fn decide(&mut self, function: &Function, value: ValueId) -> Option<u64> {
        Some(self.value(function, value)[0])
    }
}
