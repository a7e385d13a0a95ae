//! Gives the range that Vulkan permits of every step, and goes on past a step of which it promises nothing.

use super::contract::{WgslNotes, WgslTransfer};
use super::semantics::Semantics;
use crate::ir::{Expansion, Function, Guarantees, Op, Scalariser, ValueId, Values};
use crate::judge::engine::{Fact, Transfer, ValueFacts};
use crate::judge::rules::Standard;
use crate::judge::set::Set;
use crate::vocabulary::{Mode, Rule};

/// What one step may give.
#[derive(Clone, Copy, Default)]
pub struct Prospect {
    /// For a float, its least and its greatest value.
    pub range: [f64; 2],
    /// Whether nothing is promised of it. The range is then the reference's value alone.
    pub is_open: bool,
}

/// For a scalarised function with no block.
pub struct Outlook {
    expanded: Function,
    /// For each of its values, the source's whose formula ends there.
    sources: Values<Option<ValueId>>,
    semantics: Semantics,
}

struct Forgiving<'a> {
    contract: WgslTransfer<'a>,
    outlook: &'a Outlook,
    reference: &'a [u64],
    prospects: Vec<Prospect>,
}

impl Transfer for Forgiving<'_> {
    type Notes = WgslNotes;

    fn fact(
        &mut self,
        function: &Function,
        id: ValueId,
        facts: &ValueFacts<WgslNotes>,
    ) -> Result<Fact<WgslNotes>, Rule> {
        let unknown = |rule| Fact { permitted: Err(rule), notes: WgslNotes::default() };
        let mut fact = self.contract.fact(function, id, facts).unwrap_or_else(unknown);
        let (step, Some(source)) = (&function[id], self.outlook.sources[id]) else {
            return Ok(fact);
        };
        let prospect = &mut self.prospects[source.index()];
        prospect.is_open = fact.permitted.is_err();
        let mut set = fact
            .permitted
            .unwrap_or_else(|_| Set::point(step.to().rank(self.reference[source.index()])));
        // The bound on an exponential grows with its operand, and so is of no use once that underflows.
        let reference = self.reference[source.index()];
        if matches!(step.op(), Some(Op::Exp | Op::Exp2)) && reference < step.format().min_normal() {
            set = Set::of((0, step.to().rank(reference)));
        }
        // Ranges forget that both factors are one value.
        if step.op() == Some(Op::Mul) && step.args[0] == step.args[1] && set.hull().1 >= 0 {
            set = set.within((-1, i64::MAX));
        }
        if let Some(format) = step.to().format() {
            prospect.range =
                <[_; 2]>::from(set.hull()).map(|rank| format.to_f64(format.at_rank(rank)));
        }
        fact.permitted = Ok(set);
        Ok(fact)
    }
}

impl Outlook {
    pub fn new(function: &Function) -> Self {
        let mut scalariser = Scalariser::new(Expansion::Permitted);
        let expanded = scalariser.extend(function).clone();
        let mut sources = index_vec::index_vec![None; expanded.instructions.len()];
        function.instructions.indices().for_each(|id| sources[scalariser.lanes(id)[0]] = Some(id));
        let has_relaxed =
            function.instructions.iter().any(|step| step.guarantees.contains(Guarantees::RELAXED));
        let semantics = Semantics {
            is_spirv: function.is_spirv,
            has_relaxed,
            ..Semantics::new(Standard::Vulkan, Mode::Default)
        };
        Self { expanded, sources, semantics }
    }

    /// One for each value of the function, of which `reference` has the bits. The steps keep their order.
    pub fn prospects(&self, case: &[u64], reference: &[u64]) -> Vec<Prospect> {
        let contract = WgslTransfer { case, semantics: self.semantics };
        let mut rules = Forgiving {
            contract,
            outlook: self,
            reference,
            prospects: vec![Prospect::default(); reference.len()],
        };
        ValueFacts::new().extend(&self.expanded, &mut rules).expect("no step is refused");
        rules.prospects
    }
}
