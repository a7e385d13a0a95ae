//! The reference: one case, along its own path through a function.

use super::environment::Policies;
use super::function::{Exit, Function, Initial, UNWRITTEN};
use super::operation::{Operation, Step};
use super::types::Kind;
use crate::float::{Lanes, MOST_LANES};
use smallvec::SmallVec;

/// The most steps that one case may take. A vector's instruction is a step for each lane.
pub const STEP_LIMIT: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definedness {
    Defined,
    /// One value, but not a known one.
    Frozen,
    /// `undef`.
    Arbitrary,
    Poison,
}

#[derive(Clone, Copy, Debug)]
pub struct TooLong;

impl std::fmt::Display for TooLong {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            f,
            "a loop does not end within the limit of {} steps",
            crate::words::count(STEP_LIMIT as u64)
        )
    }
}

#[derive(Clone, Debug)]
pub struct Evaluation {
    /// Where only some lanes are not defined, those are zero.
    pub lanes: Lanes,
    pub definedness: SmallVec<[Definedness; MOST_LANES]>,
    /// Whether the behaviour of the whole function is undefined, which makes every lane poison.
    pub is_undefined: bool,
    pub steps: usize,
}

impl Evaluation {
    /// Whether no lane is promised a value.
    pub fn is_open(&self) -> bool {
        !self.definedness.contains(&Definedness::Defined)
    }

    /// With zero in each lane that is promised no value.
    pub fn defined_part(&self, mut lanes: Lanes) -> Lanes {
        for (bits, &definedness) in lanes.iter_mut().zip(&self.definedness) {
            *bits = if definedness == Definedness::Defined { *bits } else { 0 };
        }
        lanes
    }
}

/// One comparison that a case makes: a test, a choice of the lesser, or one case of a `switch`.
pub struct Comparison {
    /// The register that it writes or switches on, and which case of the `switch` it is.
    pub place: [usize; 2],
    pub kind: Kind,
    pub sides: [u64; 2],
    pub holds: bool,
}

type Register = (u64, Definedness);

impl Initial {
    /// `None` for `undef` and poison.
    pub fn bits(self, kind: Kind, case: &[u64]) -> Option<u64> {
        match self {
            Self::Input(input) => Some(case[input]),
            Self::Constant(bits) => Some(bits),
            Self::Unwritten => Some(u64::from_le_bytes([UNWRITTEN; 8]) & kind.mask()),
            Self::Undef | Self::Poison => None,
        }
    }
}

/// `None` if behaviour is undefined.
fn execute(step: &Step, registers: &[Register], policies: &Policies) -> Option<Register> {
    use Definedness::*;
    let own: [Register; 3] =
        std::array::from_fn(|at| step.args.get(at).map_or((0, Defined), |&reg| registers[reg]));
    let args = own.map(|(bits, _)| bits);
    let mut definedness = match step.operation {
        Operation::Select => own[2].1.max(own[usize::from(args[2] == 0)].1),
        Operation::Freeze => own[0].1.min(Frozen),
        _ => own[0].1.max(own[1].1).max(own[2].1),
    };
    let is_unmet = step.operation == Operation::Require && definedness > Frozen;
    if is_unmet || (step.can_be_undefined() && (definedness != Defined || step.is_undefined(args)))
    {
        return None;
    }
    let bits = step.value(args, policies);
    let is_ruled_out = |at: usize| step.rules_out(step.kind_of(at), args[at]);
    if step.is_poison(args)
        || step.rules_out(step.to, bits)
        || (0..step.args.len()).any(is_ruled_out)
    {
        definedness = Poison;
    } else if step.operation == Operation::Exponent && !step.format().is_finite(args[0]) {
        definedness = definedness.max(Frozen);
    }
    Some((bits, definedness))
}

impl Function {
    /// Returns how many steps it took, or `None` if its behaviour is undefined.
    fn walk(
        &self,
        registers: &mut [Register],
        policies: &Policies,
        observe: &mut impl FnMut(Comparison),
    ) -> Result<Option<usize>, TooLong> {
        let mut at = 0;
        let mut steps = 0;
        while steps <= STEP_LIMIT {
            let block = &self.blocks[at];
            steps += block.steps.len() + block.phis.len() + 1;
            for step in &block.steps {
                let Some(result) = execute(step, registers, policies) else { return Ok(None) };
                if step.operation.compares() {
                    let sides = [0, 1].map(|at| registers[step.args[at]].0);
                    observe(Comparison {
                        place: [step.target, 0],
                        kind: step.from,
                        sides,
                        holds: result.0 == if step.to == Kind::BOOL { 1 } else { sides[0] },
                    });
                }
                registers[step.target] = result;
            }
            let next = match &block.exit {
                Exit::Return => return Ok(Some(steps)),
                Exit::Jump(target) => *target,
                Exit::Switch(value, cases, otherwise)
                    if registers[*value].1 == Definedness::Defined =>
                {
                    let kind = self.registers[*value].0;
                    for (number, case) in (1..).zip(cases).filter(|_| kind != Kind::BOOL) {
                        let sides = [registers[*value].0, case.0];
                        observe(Comparison {
                            place: [*value, number],
                            kind,
                            sides,
                            holds: sides[0] == sides[1],
                        });
                    }
                    cases
                        .iter()
                        .find(|case| case.0 == registers[*value].0)
                        .map_or(*otherwise, |case| case.1)
                }
                Exit::Switch(..) | Exit::Unreachable => return Ok(None),
            };
            let moved: SmallVec<[_; 8]> = self.blocks[next]
                .moves(at)
                .map(|(source, target)| (target, registers[source]))
                .collect();
            moved.into_iter().for_each(|(target, value)| registers[target] = value);
            at = next;
        }
        Err(TooLong)
    }

    pub fn evaluate(&self, case: &[u64], policies: &Policies) -> Result<Evaluation, TooLong> {
        self.observe(case, policies, drop)
    }

    /// The same, and gives `observe` each comparison that is made on the way.
    pub fn observe(
        &self,
        case: &[u64],
        policies: &Policies,
        mut observe: impl FnMut(Comparison),
    ) -> Result<Evaluation, TooLong> {
        let start = |&(kind, initial): &(Kind, Initial)| match initial.bits(kind, case) {
            Some(bits) => (bits, Definedness::Defined),
            None if initial == Initial::Undef => (0, Definedness::Arbitrary),
            None => (0, Definedness::Poison),
        };
        let mut registers: SmallVec<[Register; 32]> = self.registers.iter().map(start).collect();
        let steps = self.walk(&mut registers, policies, &mut observe)?;
        let is_undefined = steps.is_none();
        let mut evaluation = Evaluation {
            lanes: [0; MOST_LANES],
            definedness: SmallVec::new(),
            is_undefined,
            steps: steps.unwrap_or(0),
        };
        for (output, lane) in self.outputs.iter().zip(&mut evaluation.lanes) {
            let (bits, definedness) = registers[output.register];
            *lane = bits;
            evaluation.definedness.push(if is_undefined {
                Definedness::Poison
            } else {
                definedness
            });
        }
        if !evaluation.is_open() {
            evaluation.lanes = evaluation.defined_part(evaluation.lanes);
        }
        Ok(evaluation)
    }
}
