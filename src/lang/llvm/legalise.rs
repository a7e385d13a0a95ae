//! Rewrites any function in the operations that LLVM has.
//!
//! llc gets the result, and the judge holds llc to that same result. So a function is judged alike
//! whether a user wrote it in WGSL or in LLVM IR.

use super::spelling::{Signature, spelling};
use crate::float::{Exact, Rounding, Scalar};
use crate::ir::{
    Environment, Expansion, Flags, Function, Instruction, Op, Opcode, ValueId, Values,
};
use crate::vocabulary::Mode;

/// An operation of WGSL's for which AMDGPU has no lowering, if the function has one.
pub fn lacking(function: &Function) -> Option<Op> {
    use Op::*;
    let is_lowered =
        |op: &Op| matches!(op, InverseSqrt | Exp | Exp2 | Log | Log2 | Pow | Sin | Cos);
    let mut ops = function.ops().filter(|_| function.environment.is_none());
    ops.find(|op| op.is_transcendental() && !is_lowered(op))
}

/// Scalarised, and with an environment. `None` if some operation has no form there.
pub fn legalise(source: &Function, mode: Mode) -> Option<Function> {
    let source = source.scalarised(Expansion::Reference);
    if !source.blocks.is_empty() {
        return Some(source);
    }
    // nnan and ninf are left out of `default`: they would make every special operand poison.
    let relaxations = match (source.environment, mode) {
        (None, Mode::Default) => Flags::NSZ | Flags::ARCP | Flags::CONTRACT,
        _ => Flags::empty(),
    };
    let environment = source.environment.or(Some(Environment::USUAL));
    let mut legal =
        Legaliser { function: Function { environment, ..Function::default() }, relaxations };
    let mut values = Values::new();
    for instruction in &source.instructions {
        let args: Vec<_> = instruction.args.iter().map(|&arg| values[arg]).collect();
        values.push(match instruction.op() {
            Some(op) => legal.operation(op, instruction, args)?,
            None => legal.function.push_like(instruction, args),
        });
    }
    // LLVM's integers have no sign, and its reader takes them all for signed ones.
    let signless =
        |scalar: Scalar| scalar.format().map_or(Scalar::with_bits(scalar.free_bits()), Into::into);
    for instruction in &mut legal.function.instructions {
        (instruction.from, instruction.ty.scalar) =
            (signless(instruction.from), signless(instruction.to()));
    }
    legal.function.results = source.results.iter().map(|&lane| values[lane]).collect();
    Some(legal.function)
}

/// A legal function that returns the bits of its result, in 32-bit words.
pub fn as_words(function: Function) -> Function {
    let mut legal = Legaliser { function, relaxations: Flags::empty() };
    let mut words = vec![];
    for lane in std::mem::take(&mut legal.function.results) {
        words.push(legal.reinterpret(lane, Scalar::U32));
        if legal.function[lane].to().width() == 64 {
            let bits = legal.reinterpret(lane, Scalar::U64);
            let count = legal.function.constant(Scalar::U64, 32);
            let high = legal.plain(Op::Lshr, &[bits, count]);
            words.push(legal.reinterpret(high, Scalar::U32));
        }
    }
    Function { results: words, ..legal.function }
}

struct Legaliser {
    function: Function,
    /// What each float operation is given.
    relaxations: Flags,
}

impl Legaliser {
    /// An operation that gives its first argument's type, or a bool if it compares.
    fn plain(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let to = if op.is_comparison() { Scalar::Bool } else { self.function[args[0]].to() };
        self.function.apply(op, to, args)
    }

    fn relaxed(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let value = self.plain(op, args);
        self.function.instructions[value].flags = self.relaxations;
        value
    }

    /// A number of the type of `like`.
    fn number(&mut self, like: ValueId, number: f64) -> ValueId {
        let scalar = self.function[like].to();
        let bits = scalar
            .format()
            .map_or(number as i64 as u64 & scalar.mask(), |format| format.nearest(number));
        self.function.constant(scalar, bits)
    }

    fn against_zero(&mut self, test: Op, value: ValueId) -> ValueId {
        let zero = self.number(value, 0.0);
        self.plain(test, &[value, zero])
    }

    /// A cast, unless LLVM has one type for both.
    fn cast(&mut self, op: Op, value: ValueId, to: Scalar) -> ValueId {
        let from = self.function[value].to();
        match (from.format(), from.free_bits()) == (to.format(), to.free_bits()) {
            true => value,
            false => self.function.apply(op, to, &[value]),
        }
    }

    fn resize(&mut self, value: ValueId, extend: Op, to: Scalar) -> ValueId {
        let widens = self.function[value].to().free_bits() < to.free_bits();
        self.cast(if widens { extend } else { Op::IntTrunc }, value, to)
    }

    /// The same bits, cut short or filled with zeros.
    fn reinterpret(&mut self, value: ValueId, to: Scalar) -> ValueId {
        let integer = |scalar: Scalar| Scalar::with_bits(scalar.free_bits());
        let bits = self.cast(Op::Reinterpret, value, integer(self.function[value].to()));
        let resized = self.resize(bits, Op::Zext, integer(to));
        self.cast(Op::Reinterpret, resized, to)
    }

    /// WGSL's conversions.
    fn convert(&mut self, value: ValueId, from: Scalar, to: Scalar) -> ValueId {
        use Op::*;
        let by_sign =
            |scalar: Scalar, signed, unsigned| if scalar.is_signed() { signed } else { unsigned };
        match (from.format(), to.format()) {
            // No instruction goes between half and bfloat, and f32 holds both exactly.
            (Some(_), Some(_)) if from != to && from.width() == to.width() => {
                let single = self.cast(Fpext, value, Scalar::F32);
                self.cast(Fptrunc, single, to)
            }
            (Some(_), Some(_)) => {
                self.cast(if from.width() < to.width() { Fpext } else { Fptrunc }, value, to)
            }
            (None, Some(_)) => self.cast(by_sign(from, Sitofp, Uitofp), value, to),
            (Some(_), None) if to == Scalar::Bool => self.against_zero(UnorderedNe, value),
            (None, None) if to == Scalar::Bool => self.against_zero(IntNe, value),
            (None, None) => self.resize(value, by_sign(from, Sext, Zext), to),
            // WGSL stops at the last value that both types hold.
            (Some(format), None) => {
                let (least, most) = to.limits(to.is_signed()).into_inner();
                let inside =
                    [(Lt, least), (Gt, most)].into_iter().fold(value, |value, (is_past, limit)| {
                        let limit = Exact::integer(limit).round(format, Rounding::TowardZero);
                        let limit = self.function.constant(from, limit);
                        let is_past = self.plain(is_past, &[value, limit]);
                        self.plain(Select, &[value, limit, is_past])
                    });
                self.cast(by_sign(to, FptosiSat, FptouiSat), inside, to)
            }
        }
    }

    fn constant_of(&self, value: ValueId) -> Option<u64> {
        if let Opcode::Constant(bits) = self.function[value].opcode { Some(bits) } else { None }
    }

    fn operation(&mut self, op: Op, like: &Instruction, mut args: Vec<ValueId>) -> Option<ValueId> {
        use Op::*;
        let a = args.first().copied().unwrap_or(ValueId::new(0));
        let is_unsigned = matches!(like.from, Scalar::U32 | Scalar::U64);
        let renamed = match op {
            _ if like.flags.contains(Flags::LIBRARY) => return None,
            Unbounded | OutOfBounds => return Some(a),
            IntAbs if is_unsigned => return Some(a),
            Reinterpret => return Some(self.reinterpret(a, like.to())),
            ToF16 | ToBf16 | ToF32 | ToF64 | ToI32 | ToU32 | ToU64 | ToBool => {
                return Some(self.convert(a, like.from, like.to()));
            }
            // The back end's patterns know a NaN test only in the form that `opt` gives it.
            Eq if a == args[1] && like.flags.is_empty() => {
                return Some(self.against_zero(Ordered, a));
            }
            Not if self.function[a].op() == Some(Ordered) => {
                return Some(self.plain(Unordered, &self.function[a].args.clone()));
            }
            Sign => {
                let [zero, one] = [0.0, 1.0].map(|number| self.number(a, number));
                let unit = self.relaxed(CopySign, &[one, a]);
                let is_number = self.plain(OrderedNe, &[a, zero]);
                let ordered = self.plain(Select, &[zero, unit, is_number]);
                let is_nan = self.plain(Unordered, &[a, zero]);
                return Some(self.plain(Select, &[ordered, a, is_nan]));
            }
            Fract => {
                args.push(self.relaxed(Floor, &[a]));
                Sub
            }
            PackRound => {
                let half = self.number(a, 0.5);
                args = vec![self.plain(Add, &[half, a])];
                Floor
            }
            InverseSqrt => {
                args = vec![self.number(a, 1.0), self.relaxed(Sqrt, &[a])];
                Div
            }
            IntNeg => {
                args.insert(0, self.number(a, 0.0));
                IntSub
            }
            Not | Complement => {
                args.push(self.number(a, -1.0));
                Xor
            }
            IntAbs | LeadingZeros | TrailingZeros if args.len() == 1 => {
                args.push(self.function.constant(Scalar::Bool, 0));
                op
            }
            Shl | Shr => {
                let mask = self.number(args[1], (like.from.width() - 1).into());
                let count = self.plain(And, &[args[1], mask]);
                args[1] = self.resize(count, Zext, like.from);
                if op == Shl {
                    LlvmShl
                } else if is_unsigned {
                    Lshr
                } else {
                    Ashr
                }
            }
            IsFpclass if let Some(mask) = self.constant_of(args[1]) => {
                args[1] = self.function.constant(Scalar::U32, mask & 0x3ff);
                op
            }
            LibraryLdexp if like.from == Scalar::Bf16 => return None,
            LibraryLdexp if ![1, 2, 3, 4, 8, 16].contains(&self.constant_of(args[2])?) => {
                return None;
            }
            UnpackScale => Div,
            Ne => UnorderedNe,
            Min => MinNum,
            Max => MaxNum,
            ModfWhole => Trunc,
            LlvmLdexp => Ldexp,
            FrexpExp => LlvmFrexpExp,
            Branch => Select,
            IntLt if is_unsigned => UnsignedLt,
            IntLe if is_unsigned => UnsignedLe,
            IntGt if is_unsigned => UnsignedGt,
            IntGe if is_unsigned => UnsignedGe,
            IntMin if is_unsigned => Umin,
            IntMax if is_unsigned => Umax,
            _ => op,
        };
        let is_relaxed = match renamed {
            LibraryLdexp => true,
            Undefined => false,
            _ => matches!(spelling(renamed)?.1, Signature::Floats(_) | Signature::Scale),
        };
        let flags = if is_relaxed { like.flags | self.relaxations } else { like.flags };
        Some(self.function.instructions.push(Instruction {
            opcode: Opcode::Apply(renamed),
            args,
            flags,
            ..like.clone()
        }))
    }
}
