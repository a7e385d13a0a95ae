//! Runs one case through a scalarised function, and keeps track of poison on the way.

use super::{Alu, BlockId, CaseRoute, Exit, Function, Instruction, Op, Opcode, ValueId};
use crate::float::{Lanes, MOST_LANES, Scalar};
use smallvec::{SmallVec, smallvec};

/// The most instructions that one case may run in a function with blocks.
pub const STEP_LIMIT: usize = 20_000;
/// A function of long arrays may take more.
pub const STEPS_AN_OPERAND: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definedness {
    Defined,
    /// One value, but not a known one.
    Frozen,
    /// `undef`.
    Arbitrary,
    Poison,
}

/// A case has gone past this limit.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("a loop does not end within the limit of {} steps", crate::words::count(*.0 as u64))]
pub struct TooLong(pub usize);

#[derive(Clone, Debug)]
pub struct Execution {
    /// Where only some lanes are not defined, those are zero.
    pub lanes: Lanes,
    pub definedness: SmallVec<[Definedness; MOST_LANES]>,
    /// Whether the behaviour of the whole function is undefined, which makes every lane poison.
    pub is_undefined: bool,
    /// How many instructions it ran in blocks.
    pub steps: usize,
}

impl Execution {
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
pub struct ObservedTest {
    /// Tells it from the function's other comparisons, in any case.
    pub place: [usize; 2],
    pub scalar: Scalar,
    pub sides: [u64; 2],
    pub holds: bool,
}

/// An instruction's bits. Under a policy that contracts, a sum takes a product before it is rounded.
#[inline]
pub fn value_of(
    function: &Function,
    id: ValueId,
    alu: &Alu,
    case: &[u64],
    values: impl Fn(ValueId) -> u64,
) -> u64 {
    let instruction = &function[id];
    if let (Opcode::Apply(op @ (Op::Add | Op::Sub)), true) =
        (instruction.opcode, alu.fpu.policy.contract)
    {
        let factors = |side: usize| {
            let product = &function[instruction.args[side]];
            (product.op() == Some(Op::Mul)).then(|| product.gather(&values))
        };
        let signed = |bits| if op == Op::Sub { alu.fpu.subtrahend(bits) } else { bits };
        let [a, b, _] = instruction.gather(&values);
        match (factors(0), factors(1)) {
            (Some([x, y, _]), _) => return alu.fpu.fused(x, y, signed(b)),
            (_, Some([x, y, _])) => return alu.fpu.fused(signed(x), y, a),
            _ => {}
        }
    }
    instruction.value(alu, case, values)
}

/// The function's behaviour is undefined.
struct Undefined;

pub struct Interpreter<'a> {
    function: &'a Function,
    alus: &'a [Alu],
    case: &'a [u64],
    pub values: SmallVec<[u64; 16]>,
    /// Empty if every value is sure to be defined.
    definedness: SmallVec<[Definedness; 16]>,
    /// Kept only if it is asked for.
    route: Option<CaseRoute>,
    most_steps: usize,
}

impl<'a> Interpreter<'a> {
    /// `is_partial` says whether some value can be poison, or the case undefined.
    #[inline]
    pub fn new(function: &'a Function, alus: &'a [Alu], case: &'a [u64], is_partial: bool) -> Self {
        let definedness = smallvec![Definedness::Defined; if is_partial { alus.len() } else { 0 }];
        Self {
            function,
            alus,
            case,
            values: smallvec![0; alus.len()],
            definedness,
            route: None,
            most_steps: STEP_LIMIT.max(STEPS_AN_OPERAND * case.len()),
        }
    }

    /// The way that the case takes, if it is defined and ends.
    pub fn route(mut self) -> Option<CaseRoute> {
        self.route = Some(CaseRoute::default());
        self.walk(&mut None).ok().filter(|&steps| steps <= self.most_steps).and(self.route)
    }

    /// Each result of a shader that holds so many cases, or why there are none.
    pub fn all_results(mut self, cases: usize) -> Result<Vec<(u64, Definedness)>, String> {
        self.most_steps = STEP_LIMIT * cases.max(1) + self.alus.len();
        match self.walk(&mut None) {
            Err(Undefined) => Err("its behaviour is undefined".into()),
            Ok(steps) if steps > self.most_steps => Err(TooLong(STEP_LIMIT).to_string()),
            Ok(_) => Ok(self
                .function
                .results
                .iter()
                .map(|&id| (self.bits(id), self.definedness_of(id)))
                .collect()),
        }
    }

    fn bits(&self, id: ValueId) -> u64 {
        self.values[id.index()]
    }

    fn definedness_of(&self, id: ValueId) -> Definedness {
        self.definedness.get(id.index()).copied().unwrap_or(Definedness::Defined)
    }

    fn set(&mut self, id: ValueId, bits: u64, definedness: Definedness) {
        self.values[id.index()] = bits;
        if let Some(known) = self.definedness.get_mut(id.index()) {
            *known = definedness;
        }
    }

    /// That of an instruction which gives `bits`.
    fn definedness_after(
        &self,
        instruction: &Instruction,
        bits: u64,
    ) -> Result<Definedness, Undefined> {
        use Definedness::*;
        let args = instruction.gather(|arg| self.bits(arg));
        let of =
            |at: usize| instruction.args.get(at).map_or(Defined, |&arg| self.definedness_of(arg));
        let inherited = match instruction.opcode {
            Opcode::Undef => Arbitrary,
            Opcode::Poison => Poison,
            Opcode::Apply(Op::Select) => of(2).max(of(args[2] as usize)),
            Opcode::Apply(Op::Freeze) => of(0).min(Frozen),
            Opcode::Apply(Op::Require) if of(0) > Frozen => return Err(Undefined),
            Opcode::Apply(Op::LlvmFrexpExp) if !instruction.format().is_finite(args[0]) => {
                of(0).max(Frozen)
            }
            _ => of(0).max(of(1)).max(of(2)),
        };
        if instruction.can_be_undefined()
            && (inherited != Defined || instruction.is_undefined(args))
        {
            return Err(Undefined);
        }
        let is_ruled_out = |at: usize| instruction.rules_out(instruction.argument(at), args[at]);
        let is_poison = instruction.is_poison(args)
            || instruction.rules_out(instruction.to(), bits)
            || (0..instruction.args.len()).any(is_ruled_out);
        Ok(if is_poison { Poison } else { inherited })
    }

    #[inline]
    fn execute(&mut self, id: ValueId, observe: &mut Observer) -> Result<(), Undefined> {
        let instruction = &self.function[id];
        if let Some((index, values)) = instruction.indexed() {
            let place = self.bits(index) as usize;
            self.route.iter_mut().for_each(|route| route.places.push(place));
            let chosen = values.get(place);
            let &chosen = chosen
                .filter(|_| self.definedness_of(index) == Definedness::Defined)
                .ok_or(Undefined)?;
            let (target, source) = if instruction.opcode == Opcode::Pick {
                (id, chosen)
            } else {
                (chosen, instruction.args[0])
            };
            self.set(target, self.bits(source), self.definedness_of(source));
            return Ok(());
        }
        let bits =
            value_of(self.function, id, &self.alus[id.index()], self.case, |arg| self.bits(arg));
        let definedness = match self.definedness.is_empty() {
            true => Definedness::Defined,
            false => self.definedness_after(instruction, bits)?,
        };
        if let (Some(observe), Some(op)) = (observe, instruction.op())
            && (op.is_comparison() || op.is_extreme())
        {
            let [a, b, _] = instruction.gather(|arg| self.bits(arg));
            let holds = bits == if op.is_extreme() { a } else { 1 };
            observe(ObservedTest {
                place: [id.index(), 0],
                scalar: instruction.from,
                sides: [a, b],
                holds,
            });
        }
        let target = if let Opcode::Store(variable) = instruction.opcode { variable } else { id };
        self.set(target, bits, definedness);
        Ok(())
    }

    /// The block that comes after one, or `None` if it returns.
    fn next(&self, exit: &Exit, observe: &mut Observer) -> Result<Option<BlockId>, Undefined> {
        match *exit {
            Exit::Return => Ok(None),
            Exit::Jump(target) => Ok(Some(target)),
            Exit::Switch(value, ref cases, otherwise)
                if self.definedness_of(value) == Definedness::Defined =>
            {
                let (scalar, bits) = (self.function[value].to(), self.bits(value));
                if let Some(observe) = observe.as_mut().filter(|_| scalar != Scalar::Bool) {
                    for (number, &(case, _)) in (1..).zip(cases) {
                        let place = [value.index(), number];
                        observe(ObservedTest {
                            place,
                            scalar,
                            sides: [bits, case],
                            holds: bits == case,
                        });
                    }
                }
                Ok(Some(cases.iter().find(|case| case.0 == bits).map_or(otherwise, |case| case.1)))
            }
            Exit::Switch(..) | Exit::Unreachable => Err(Undefined),
        }
    }

    /// How many steps it takes, or more than the limit.
    fn walk(&mut self, observe: &mut Observer) -> Result<usize, Undefined> {
        let function = self.function;
        for (id, instruction) in function.iter() {
            if function.blocks.is_empty() || instruction.args.is_empty() {
                self.execute(id, observe)?;
            }
        }
        let mut at = BlockId::new(0);
        let mut steps = 0;
        while let Some(block) = function.blocks.get(at).filter(|_| steps <= self.most_steps) {
            steps += block.phis.len() + 1;
            self.route.iter_mut().for_each(|route| route.blocks.push(at));
            for (id, _) in function.steps_of(block) {
                steps += 1;
                self.execute(id, observe)?;
            }
            let Some(next) = self.next(&block.exit, observe)? else { break };
            let moves: SmallVec<[_; 8]> = (function.blocks[next].phis_from(at))
                .map(|phi| (phi.target, self.bits(phi.source), self.definedness_of(phi.source)))
                .collect();
            moves
                .into_iter()
                .for_each(|(target, bits, definedness)| self.set(target, bits, definedness));
            at = next;
        }
        Ok(steps)
    }

    pub fn run(&mut self, mut observe: Observer) -> Result<Execution, TooLong> {
        let walked = self.walk(&mut observe);
        let (is_undefined, steps) = (walked.is_err(), walked.unwrap_or(0));
        if steps > self.most_steps {
            return Err(TooLong(self.most_steps));
        }
        let mut evaluation =
            Execution { lanes: [0; MOST_LANES], definedness: smallvec![], is_undefined, steps };
        for (&result, lane) in self.function.results.iter().zip(&mut evaluation.lanes) {
            *lane = self.bits(result);
            let definedness =
                if is_undefined { Definedness::Poison } else { self.definedness_of(result) };
            evaluation.definedness.push(definedness);
        }
        if !self.definedness.is_empty() && !evaluation.is_open() {
            evaluation.lanes = evaluation.defined_part(evaluation.lanes);
        }
        Ok(evaluation)
    }
}

/// Is given each comparison that is made on the way.
pub type Observer<'a> = Option<&'a mut dyn FnMut(ObservedTest)>;
