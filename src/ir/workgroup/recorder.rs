//! Writes down the steps whose values are not known yet. What several invocations compute alike is written once.

use super::halt::Halt;
use crate::float::Scalar;
use crate::ir::{Function, Guarantees, Instruction, Op, Opcode, Oracle, ValueId};
use crate::softfloat::Policy;
use foldhash::HashMap;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Known {
    Bits(u64),
    /// A value of the function that is being written.
    Made(ValueId),
}

pub type KnownArguments = SmallVec<[Known; 4]>;

pub struct StepRecorder<'a> {
    source: &'a Function,
    oracle: &'a mut dyn Oracle,
    pub line: Function,
    pub has_asked: bool,
    /// By the source's instruction and its arguments.
    steps: HashMap<(ValueId, KnownArguments), ValueId>,
    /// A constant, or else the undefined value.
    leaves: HashMap<(Scalar, Option<u64>), ValueId>,
}

impl<'a> StepRecorder<'a> {
    pub fn new(source: &'a Function, oracle: &'a mut dyn Oracle) -> Self {
        Self {
            source,
            oracle,
            line: source.empty_like(),
            has_asked: false,
            steps: HashMap::default(),
            leaves: HashMap::default(),
        }
    }

    /// What a value of the source holds before anything runs.
    pub fn start(&mut self, id: ValueId) -> Known {
        let step = &self.source[id];
        match step.opcode {
            Opcode::Input(_) => Known::Made(self.line.push_like(step, vec![])),
            Opcode::Constant(bits) | Opcode::Variable(bits) => Known::Bits(bits),
            Opcode::Undef => self.undefined(step.to()),
            _ => Known::Bits(0),
        }
    }

    fn leaf(&mut self, scalar: Scalar, bits: Option<u64>) -> ValueId {
        *self.leaves.entry((scalar, bits)).or_insert_with(|| {
            self.line.push(scalar.into(), bits.map_or(Opcode::Undef, Opcode::Constant), &[])
        })
    }

    pub fn undefined(&mut self, scalar: Scalar) -> Known {
        Known::Made(self.leaf(scalar, None))
    }

    pub fn made(&mut self, known: Known, scalar: Scalar) -> ValueId {
        match known {
            Known::Bits(bits) => self.leaf(scalar, Some(bits)),
            Known::Made(id) => id,
        }
    }

    pub fn decided(&mut self, known: Known) -> Result<u64, Halt> {
        match known {
            Known::Bits(bits) => Ok(bits),
            Known::Made(id) => {
                self.has_asked = true;
                self.oracle.decide(&self.line, id).ok_or(Halt::Undecided)
            }
        }
    }

    /// The value of `step`, which is the source's instruction `id` or stands for it.
    pub fn computed(
        &mut self,
        id: ValueId,
        step: &Instruction,
        args: KnownArguments,
    ) -> Result<Known, Halt> {
        let bits = |at: usize| match args.get(at) {
            Some(Known::Made(_)) => None,
            Some(&Known::Bits(bits)) => Some(bits),
            None => Some(0),
        };
        match (
            step.op().filter(|_| !step.guarantees.contains(Guarantees::RELAXED)),
            [0, 1, 2].map(bits),
        ) {
            (Some(Op::Copy), _) => return Ok(args[0]),
            (Some(Op::Select), [_, _, Some(test)]) if !step.has_float() => {
                return Ok(args[usize::from(test != 0)]);
            }
            (Some(op), [Some(a), Some(b), Some(c)])
                if op.is_primitive() && !step.has_float() && !step.is_poison([a, b, c]) =>
            {
                return match step.can_be_undefined() && step.is_undefined([a, b, c]) {
                    true => Err(Halt::Undefined(step.line)),
                    false => Ok(Known::Bits(op.apply(&step.alu(Policy::IEEE), [a, b, c]))),
                };
            }
            _ => {}
        }
        let key = (id, args);
        if let Some(&made) = self.steps.get(&key) {
            return Ok(Known::Made(made));
        }
        let args = key
            .1
            .iter()
            .zip(&step.args)
            .map(|(&known, &arg)| self.made(known, self.source[arg].to()))
            .collect();
        let made = self.line.push_like(step, args);
        self.steps.insert(key, made);
        Ok(Known::Made(made))
    }
}
