//! Spells one operation of any language as SPIR-V's instructions.

use super::{FunctionWriter, Written};
use crate::float::{Format, Rounding, Scalar, Type};
use crate::ir::{
    Accuracy, Expansion, Function, Guarantees, Instruction, Op, Opcode, Reference, Spelling,
};
use crate::lang::spirv::assembler::references;
use crate::lang::spirv::spelling::{glsl_function, instruction};
use rspirv::dr::Operand;
use rspirv::spirv::{GlslStd450Op as Glsl, Op as Core, Word};

/// The operation that SPIR-V has for one that only another language has.
fn counterpart(op: Op, from: Scalar) -> Op {
    use Op::*;
    let unsigned = [
        (IntLt, UnsignedLt),
        (IntLe, UnsignedLe),
        (IntGt, UnsignedGt),
        (IntGe, UnsignedGe),
        (IntMin, Umin),
        (IntMax, Umax),
    ];
    match op {
        _ if let Some(pair) = unsigned.iter().find(|pair| pair.0 == op && !from.is_signed()) => {
            pair.1
        }
        Ne => UnorderedNe,
        MulAdd => Fma,
        MinNum => MinimumNum,
        MaxNum => MaximumNum,
        LlvmLdexp => Ldexp,
        ModfWhole => Trunc,
        AmdgcnFrexpMant => FrexpFract,
        LlvmFrexpExp => FrexpExp,
        Branch => Select,
        Not if from != Scalar::Bool => Complement,
        _ => op,
    }
}

fn lacks<T>(op: Op, from: Scalar) -> Written<T> {
    Err(format!("{} on {from}", crate::lang::llvm::name_of(op)))
}

impl FunctionWriter<'_> {
    fn core(&mut self, op: Core, to: Scalar, args: &[Word]) -> Word {
        let ty = self.out.scalar(to);
        self.out.emit(op, ty, args)
    }

    fn glsl(&mut self, function: Glsl, ty: Word, args: &[Word]) -> Word {
        let set = self.out.shared(Core::ExtInstImport, None, vec!["GLSL.std.450".into()]);
        let start = vec![Operand::IdRef(set), Operand::LiteralExtInstInteger(function as u32)];
        self.out.emit_with(Core::ExtInst, ty, [start, references(args)].concat())
    }

    /// The one instruction that an operation is, if there is one.
    fn direct(&mut self, op: Op, from: Scalar, ty: Word, args: &[Word]) -> Option<Word> {
        let needs_sign =
            matches!(op, Op::IntAbs | Op::IntSign | Op::FirstLeadingBit) && !from.is_signed();
        let needs_word = matches!(
            op,
            Op::OneBits | Op::ReverseBits | Op::FirstLeadingBit | Op::FirstTrailingBit
        ) && from.width() != 32;
        if needs_sign
            || needs_word
            || (op.is_transcendental() && op != Op::InverseSqrt && from == Scalar::F64)
        {
            return None;
        }
        // LLVM's second operand only says whether the least integer is poison.
        let args = if op == Op::IntAbs { &args[..1] } else { args };
        match instruction(op, from == Scalar::Bool) {
            Some(core) => Some(self.out.emit(core, ty, args)),
            None => glsl_function(op)
                .filter(|_| from != Scalar::Bool)
                .map(|function| self.glsl(function, ty, args)),
        }
    }

    fn packed(&mut self, ty: Type, lanes: &[Word]) -> Word {
        let lane = self.out.scalar(ty.scalar);
        let whole = self.out.vector(lane, ty.lanes);
        if let [only] = lanes {
            *only
        } else {
            self.out.emit(Core::CompositeConstruct, whole, lanes)
        }
    }

    /// The lanes of an operation's result.
    pub(super) fn operation(
        &mut self,
        op: Op,
        (step, wanted): (&Instruction, Guarantees),
        types: &[Type],
        args: &[Vec<Word>],
    ) -> Written<Vec<Word>> {
        let (op, first, Type { scalar, lanes }) =
            (counterpart(op, step.from), self.out.body.len(), step.ty);
        let lane_type = self.out.scalar(scalar);
        let is_spelt = instruction(op, false).is_some() || glsl_function(op).is_some();
        let is_regrouping = op == Op::Bitcast && types[0].lanes != lanes;
        let mut wanted = wanted;
        let values = match op.row().reference {
            Reference::Whole
                if is_regrouping
                    || (is_spelt && (types[0].lanes > 1 || !matches!(op, Op::All | Op::Any))) =>
            {
                let args: Vec<_> =
                    types.iter().zip(args).map(|(&ty, lanes)| self.packed(ty, lanes)).collect();
                let ty = self.out.vector(lane_type, lanes);
                let whole = self
                    .direct(op, step.from, ty, &args)
                    .unwrap_or_else(|| self.out.emit(Core::Bitcast, ty, &args));
                if lanes == 1 {
                    vec![whole]
                } else {
                    (0..lanes).map(|at| self.out.extract(lane_type, whole, at)).collect()
                }
            }
            Reference::Whole | Reference::Lanewise
                if op != Op::Bitcast && !(is_spelt && step.has_float()) =>
            {
                return self.by_formula(op, (step, wanted), types, args);
            }
            _ => {
                let lane = |at: usize| {
                    let args: Vec<_> = args.iter().map(|arg| arg[at % arg.len()]).collect();
                    self.lane(op, step, &args, &mut wanted)
                };
                (0..lanes).map(lane).collect::<Written<_>>()?
            }
        };
        if step.has_float() && !matches!(op.row().accuracy, Accuracy::Bits) {
            let computes = |made: &&rspirv::dr::Instruction| {
                let name = made.class.opname;
                (name.starts_with('F')
                    || name.starts_with("Is")
                    || ["Dot", "ExtInst"].contains(&name))
                    && made.result_id.is_some()
            };
            let ids: Vec<_> = self.out.body[first..]
                .iter()
                .filter(computes)
                .filter_map(|made| made.result_id)
                .collect();
            ids.into_iter()
                .for_each(|id| self.out.declare_guarantees(id, wanted, self.has_controls2));
        }
        Ok(values)
    }

    /// Writes the primitive operations that define a compound one.
    fn by_formula(
        &mut self,
        op: Op,
        (step, wanted): (&Instruction, Guarantees),
        types: &[Type],
        args: &[Vec<Word>],
    ) -> Written<Vec<Word>> {
        if op.is_subgroup() {
            return Err("a subgroup operation".into());
        }
        let (mut alone, mut first) = (Function::default(), 0);
        let input = |&ty: &Type| {
            first += ty.lanes;
            alone.push(ty, Opcode::Input(first - ty.lanes), &[])
        };
        let inputs: Vec<_> = types.iter().map(input).collect();
        alone.results = vec![alone.push(step.ty, Opcode::Apply(op), &inputs)];
        let (formula, given) = (alone.scalarised(Expansion::Reference), args.concat());
        let mut values = crate::ir::Values::<Word>::new();
        for part in &formula.instructions {
            let types: Vec<_> = part.args.iter().map(|&arg| formula[arg].ty).collect();
            let args: Vec<_> = part.args.iter().map(|&arg| vec![values[arg]]).collect();
            values.push(match part.opcode {
                Opcode::Input(at) => given[at],
                Opcode::Constant(bits) => self.out.constant(part.to(), bits),
                _ => {
                    self.operation(part.op().unwrap_or_default(), (part, wanted), &types, &args)?[0]
                }
            });
        }
        Ok(formula.results.iter().map(|&result| values[result]).collect())
    }

    fn choose(&mut self, to: Scalar, test: Word, [no, yes]: [Word; 2]) -> Word {
        self.core(Core::Select, to, &[test, yes, no])
    }

    /// An integer or a bool as another.
    fn resized(&mut self, value: Word, from: Scalar, to: Scalar, is_signed: bool) -> Word {
        match (from, to) {
            _ if from.free_bits() == to.free_bits() => value,
            (Scalar::Bool, _) => {
                let values = [0, if is_signed { to.mask() } else { 1 }]
                    .map(|bits| self.out.constant(to, bits));
                self.choose(to, value, values)
            }
            (_, Scalar::Bool) => {
                let one = self.out.constant(from, 1);
                let lowest = self.core(Core::BitwiseAnd, from, &[value, one]);
                self.equals(lowest, from, 1)
            }
            _ => self.core(if is_signed { Core::SConvert } else { Core::UConvert }, to, &[value]),
        }
    }

    /// The same bits, cut short or filled with zeros. A half travels in a pair, which needs no 16-bit integer.
    fn reinterpreted(&mut self, value: Word, from: Scalar, to: Scalar) -> Word {
        let half = Scalar::F16;
        let carrier = |scalar: Scalar| {
            if scalar == half { Scalar::U32 } else { Scalar::with_bits(scalar.free_bits()) }
        };
        let bits = match from {
            _ if from == to => return value,
            Scalar::F16 => {
                let zero = self.out.constant(half, 0);
                let pair = self.packed(Type::new(half, 2), &[value, zero]);
                self.core(Core::Bitcast, Scalar::U32, &[pair])
            }
            _ if from.format().is_some() => self.core(Core::Bitcast, carrier(from), &[value]),
            _ => value,
        };
        let bits = self.resized(bits, carrier(from), carrier(to), false);
        match to {
            Scalar::F16 => {
                let lane = self.out.scalar(half);
                let pair = self.out.vector(lane, 2);
                let both = self.out.emit(Core::Bitcast, pair, &[bits]);
                self.out.extract(lane, both, 0)
            }
            _ if to.format().is_some() => self.core(Core::Bitcast, to, &[bits]),
            _ => bits,
        }
    }

    /// A float's whole part, or the nearest integer to it. WGSL stops at the last one that is also a float.
    fn saturated(
        &mut self,
        value: Word,
        format: Format,
        to: Scalar,
        (is_signed, is_wgsl): (bool, bool),
    ) -> Word {
        let (least, most) = to.limits(is_signed).into_inner();
        let (from, convert) =
            (format.into(), if is_signed { Core::ConvertFToS } else { Core::ConvertFToU });
        let low = format.round_f64(least as f64, Rounding::TowardZero);
        let past = format.round_f64((most + 1) as f64, Rounding::Up);
        let mut result = self.core(convert, to, &[value]);
        let limit = |bits: u64, exact: i128| if is_wgsl { format.to_f64(bits) as i128 } else { exact } as u64;
        let limits = [
            (Core::FOrdLessThan, low, limit(low, least)),
            (Core::FOrdGreaterThanEqual, past, limit(past - 1, most)),
        ];
        for (test, bound, limit) in limits {
            let args = [value, self.out.constant(from, bound)];
            let (is_past, limit) =
                (self.core(test, Scalar::Bool, &args), self.out.constant(to, limit));
            result = self.choose(to, is_past, [result, limit]);
        }
        let (is_nan, zero) =
            (self.core(Core::IsNan, Scalar::Bool, &[value]), self.out.constant(to, 0));
        self.choose(to, is_nan, [result, zero])
    }

    fn converted(&mut self, op: Op, value: Word, from: Scalar, to: Scalar) -> Word {
        let is_signed = match op {
            Op::Sitofp | Op::Sext | Op::FptosiSat => true,
            Op::Uitofp | Op::Zext | Op::IntTrunc | Op::FptouiSat => false,
            _ => if from.format().is_some() { to } else { from }.is_signed(),
        };
        let is_wgsl = matches!(op.row().spelling, Spelling::Convert(_));
        match (from.format(), to.format()) {
            _ if from == to => value,
            (from_format, None) if to == Scalar::Bool && is_wgsl => {
                let zero = self.out.constant(from, 0);
                self.core(
                    if from_format.is_some() { Core::FUnordNotEqual } else { Core::INotEqual },
                    to,
                    &[value, zero],
                )
            }
            (Some(_), Some(_)) => self.core(Core::FConvert, to, &[value]),
            (Some(format), None) => self.saturated(value, format, to, (is_signed, is_wgsl)),
            (None, Some(format)) if from == Scalar::Bool => {
                let values = [0.0, if is_signed { -1.0 } else { 1.0 }]
                    .map(|number| self.out.constant(to, format.nearest(number)));
                self.choose(to, value, values)
            }
            (None, Some(_)) => self.core(
                if is_signed { Core::ConvertSToF } else { Core::ConvertUToF },
                to,
                &[value],
            ),
            (None, None) => self.resized(value, from, to, is_signed),
        }
    }

    /// WGSL's, which takes a divisor of zero, or one that overflows, for one.
    fn safe_divisor(&mut self, [a, b]: [Word; 2], ty: Scalar) -> Word {
        let mut is_unsafe = self.equals(b, ty, 0);
        if ty.is_signed() {
            let tests = [self.equals(a, ty, 1 << (ty.width() - 1)), self.equals(b, ty, ty.mask())];
            let overflows = self.core(Core::LogicalAnd, Scalar::Bool, &tests);
            is_unsafe = self.core(Core::LogicalOr, Scalar::Bool, &[is_unsafe, overflows]);
        }
        let one = self.out.constant(ty, 1);
        self.choose(ty, is_unsafe, [b, one])
    }

    fn lane(
        &mut self,
        op: Op,
        step: &Instruction,
        args: &[Word],
        wanted: &mut Guarantees,
    ) -> Written<Word> {
        use Op::*;
        let (from, to) = (step.from, step.to());
        let (ty, a, b) = (self.out.scalar(to), args[0], args[args.len().min(2) - 1]);
        if let Some(value) = self.direct(op, from, ty, args) {
            return Ok(value);
        }
        let roundings = [
            (FptruncUp, Guarantees::UP),
            (FptruncDown, Guarantees::DOWN),
            (FptruncTowardZero, Guarantees::TOWARD_ZERO),
        ];
        *wanted |= roundings
            .iter()
            .find(|pair| pair.0 == op)
            .map_or(Guarantees::empty(), |pair| pair.1 | Guarantees::OWN_ROUNDING);
        Ok(match op {
            Select => self.choose(to, args[2], [a, b]),
            Bitcast | Reinterpret => self.reinterpreted(a, from, to),
            // Vulkan has no other direction, and takes these only on a value that is stored.
            _ if wanted.contains(Guarantees::OWN_ROUNDING) => {
                if to != Scalar::F16 || wanted.intersects(Guarantees::UP | Guarantees::DOWN) {
                    return lacks(op, from);
                }
                let (variable, narrowed) =
                    (self.out.local(ty), self.out.emit(Core::FConvert, ty, &[a]));
                self.out.store(variable, narrowed);
                self.out.emit(Core::Load, ty, &[variable])
            }
            _ if op.row().category == crate::ir::Category::Conversion => {
                self.converted(op, a, from, to)
            }
            Never | Always => self.out.constant(to, (op == Always).into()),
            Ordered | Unordered => {
                let nans = [a, b].map(|arg| self.core(Core::IsNan, to, &[arg]));
                let either = self.core(Core::LogicalOr, to, &nans);
                if op == Unordered { either } else { self.core(Core::LogicalNot, to, &[either]) }
            }
            CopySign => {
                let (bits, sign) = (
                    if to == Scalar::F64 { Scalar::U64 } else { Scalar::U32 },
                    step.format().sign_bit(),
                );
                let parts = [(a, sign - 1), (b, sign)].map(|(arg, mask)| {
                    let args = [self.reinterpreted(arg, to, bits), self.out.constant(bits, mask)];
                    self.core(Core::BitwiseAnd, bits, &args)
                });
                let joined = self.core(Core::BitwiseOr, bits, &parts);
                self.reinterpreted(joined, bits, to)
            }
            FrexpFract | FrexpExp => {
                let members = [self.out.scalar(from), self.out.integer_type(32, true)];
                let both = self.out.shared(Core::TypeStruct, None, references(&members));
                let (parts, at) =
                    (self.glsl(Glsl::FrexpStruct, both, &[a]), usize::from(op == FrexpExp));
                let part = self.out.extract(members[at], parts, at);
                if op == FrexpFract {
                    return Ok(part);
                }
                let exponent = self.across(part, Scalar::I32, false);
                self.resized(exponent, Scalar::I32, to, true)
            }
            _ if from == Scalar::Bool => return lacks(op, from),
            IntAbs => a,
            IntDiv | IntRem | Srem => {
                let b = if op == Srem { b } else { self.safe_divisor([a, b], to) };
                let quotient =
                    self.core(if to.is_signed() { Core::SDiv } else { Core::UDiv }, to, &[a, b]);
                if op == IntDiv {
                    return Ok(quotient);
                }
                let product = self.core(Core::IMul, to, &[quotient, b]);
                self.core(Core::ISub, to, &[a, product])
            }
            Shl | Shr => {
                let most = self.out.word(to.width() as usize - 1);
                let count = self.core(Core::BitwiseAnd, Scalar::U32, &[b, most]);
                let right = if to.is_signed() {
                    Core::ShiftRightArithmetic
                } else {
                    Core::ShiftRightLogical
                };
                self.core(if op == Shl { Core::ShiftLeftLogical } else { right }, to, &[a, count])
            }
            LeadingZeros if to.width() == 32 => {
                let args = [self.out.word(31), self.glsl(Glsl::FindUMsb, ty, &[a])];
                self.core(Core::ISub, to, &args)
            }
            TrailingZeros if to.width() == 32 => {
                let args = [self.glsl(Glsl::FindILsb, ty, &[a]), self.out.word(32)];
                self.glsl(Glsl::UMin, ty, &args)
            }
            _ => return lacks(op, from),
        })
    }
}
