//! Reads a module's execution modes and decorations as guarantees, and writes guarantees as those.

use super::assembler::{Assembler, references};
use super::module::{Operands, SpirvModule};
use super::types::TypeTable;
use crate::float::Format;
use crate::ir::Guarantees;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, ExecutionMode, FPFastMathMode, FPRoundingMode, Op, Word};
use std::collections::{BTreeMap, HashMap};

const MODES: [(ExecutionMode, Guarantees); 5] = [
    (ExecutionMode::SignedZeroInfNanPreserve, Guarantees::SPECIALS),
    (ExecutionMode::DenormPreserve, Guarantees::PRESERVE),
    (ExecutionMode::DenormFlushToZero, Guarantees::FLUSH),
    (ExecutionMode::RoundingModeRTE, Guarantees::NEAREST),
    (ExecutionMode::RoundingModeRTZ, Guarantees::TOWARD_ZERO),
];

/// Each flag takes one guarantee away.
const FREEDOMS: [(FPFastMathMode, Guarantees); 6] = [
    (FPFastMathMode::NOT_NAN, Guarantees::NANS),
    (FPFastMathMode::NOT_INF, Guarantees::INFINITIES),
    (FPFastMathMode::NSZ, Guarantees::ZERO_SIGN),
    (FPFastMathMode::ALLOW_RECIP, Guarantees::NO_RECIPROCAL),
    (FPFastMathMode::ALLOW_CONTRACT, Guarantees::NO_FUSION),
    (FPFastMathMode::ALLOW_REASSOC, Guarantees::NO_REASSOCIATION),
];

const ROUNDINGS: [(FPRoundingMode, Guarantees); 4] = [
    (FPRoundingMode::RTE, Guarantees::NEAREST),
    (FPRoundingMode::RTZ, Guarantees::TOWARD_ZERO),
    (FPRoundingMode::RTP, Guarantees::UP),
    (FPRoundingMode::RTN, Guarantees::DOWN),
];

fn mode_of(instruction: &Instruction) -> Option<ExecutionMode> {
    if let Some(&Operand::ExecutionMode(mode)) = instruction.operands.get(1) {
        Some(mode)
    } else {
        None
    }
}

pub fn is_float_control(instruction: &Instruction) -> bool {
    mode_of(instruction).is_some_and(|mode| {
        mode == ExecutionMode::FPFastMathDefault || MODES.iter().any(|row| row.0 == mode)
    })
}

/// Whether a mode of ours takes its place.
pub fn is_replaced_by_modes(instruction: &Instruction) -> bool {
    let kind = instruction.decoration().map(|(_, kind, _)| kind);
    is_float_control(instruction)
        || matches!(kind, Some(Decoration::NoContraction | Decoration::FPFastMathMode))
}

fn left_by(flags: FPFastMathMode) -> Guarantees {
    let kept = FREEDOMS.iter().filter(|row| !flags.intersects(row.0 | FPFastMathMode::FAST));
    kept.map(|row| row.1).collect::<Guarantees>() | Guarantees::CONTROLS2
}

#[derive(Clone, Default)]
pub struct DeclaredControls {
    by_width: BTreeMap<Format, Guarantees>,
    /// What each id's decorations give.
    by_id: HashMap<Word, Guarantees>,
}

impl DeclaredControls {
    pub fn new(module: &SpirvModule, types: &TypeTable) -> Self {
        let mut controls = Self::default();
        let mut defaults = BTreeMap::new();
        for stated in module.head.iter().filter(|stated| is_float_control(stated)) {
            if let Some(&(_, given)) = MODES.iter().find(|row| Some(row.0) == mode_of(stated)) {
                let format = Format::OF_SHADERS
                    .iter()
                    .find(|format| stated.number(2) == Ok(format.width().into()));
                format
                    .into_iter()
                    .for_each(|&format| *controls.by_width.entry(format).or_default() |= given);
            } else if let (Ok(ty), Ok(flags)) = (stated.id(2), stated.id(3)) {
                let flags = FPFastMathMode::from_bits_truncate(
                    types.integer(flags).unwrap_or(u64::MAX) as u32,
                );
                defaults.extend(
                    types
                        .scalar(ty)
                        .ok()
                        .and_then(|scalar| scalar.format())
                        .map(|format| (format, flags)),
                );
            }
        }
        // Once one type has a default, those without one have no flag.
        for &format in
            Format::OF_SHADERS.iter().filter(|&&format| !defaults.is_empty() && types.has(format))
        {
            let flags = defaults.get(&format).copied().unwrap_or(FPFastMathMode::NONE);
            *controls.by_width.entry(format).or_default() |= left_by(flags);
        }
        for (target, kind, operand) in module.head.iter().filter_map(Operands::decoration) {
            let rounding = ROUNDINGS.iter().find(|row| operand == Some(&row.0.into()));
            *controls.by_id.entry(target).or_default() |= match (kind, operand, rounding) {
                (Decoration::NoContraction, ..) => Guarantees::AS_WRITTEN,
                (Decoration::RelaxedPrecision, ..) => Guarantees::RELAXED,
                (_, Some(&Operand::FPFastMathMode(flags)), _) => left_by(flags),
                (_, _, Some(row)) => row.1 | Guarantees::OWN_ROUNDING,
                _ => continue,
            };
        }
        controls
    }

    /// What a device must offer at each width.
    pub fn needs(&self) -> Vec<(Format, Guarantees)> {
        let is_stated = self.by_id.values().any(|own| own.contains(Guarantees::CONTROLS2));
        let stated = is_stated.then_some((Format::F32, Guarantees::CONTROLS2));
        self.by_width.clone().into_iter().chain(stated).collect()
    }

    pub fn is_relaxed(&self, id: Word) -> bool {
        self.by_id.get(&id).is_some_and(|own| own.contains(Guarantees::RELAXED))
    }

    /// For a step from one type to another, in the instruction that has this result.
    pub fn guarantees(
        &self,
        id: Option<Word>,
        from: Option<Format>,
        to: Option<Format>,
    ) -> Guarantees {
        let own = id.and_then(|id| self.by_id.get(&id)).copied().unwrap_or_default();
        let Some((from, to)) = from.or(to).zip(to.or(from)) else {
            return own & Guarantees::RELAXED;
        };
        let [from, to] =
            [from, to].map(|format| self.by_width.get(&format).copied().unwrap_or_default());
        let mut general = (from & to) | (to & (Guarantees::FLUSH | Guarantees::ROUNDINGS));
        if own.contains(Guarantees::CONTROLS2) {
            general -= Guarantees::STRICT;
        }
        if own.contains(Guarantees::OWN_ROUNDING) {
            general -= Guarantees::ROUNDINGS;
        }
        general | own
    }
}

impl Assembler {
    /// Declares the execution modes of one width.
    pub fn declare_modes(&mut self, entry: Word, format: Format, wanted: Guarantees) {
        let is_default = wanted.contains(Guarantees::CONTROLS2);
        if is_default {
            let ids = [self.scalar(format.into()), self.word(0)];
            let start = [Operand::IdRef(entry), ExecutionMode::FPFastMathDefault.into()];
            self.state(Op::ExecutionModeId, [start.into(), references(&ids)].concat());
        }
        for &(mode, _) in MODES[is_default.into()..].iter().filter(|row| wanted.intersects(row.1)) {
            self.state(
                Op::ExecutionMode,
                vec![Operand::IdRef(entry), mode.into(), format.width().into()],
            );
        }
    }

    /// Decorates one instruction. Under float_controls2 its width's default is to have no flag.
    pub fn declare_guarantees(&mut self, id: Word, wanted: Guarantees, has_controls2: bool) {
        let flags: FPFastMathMode =
            FREEDOMS.iter().filter(|row| !wanted.contains(row.1)).map(|row| row.0).collect();
        if has_controls2 && !flags.is_empty() {
            self.decorate(id, Decoration::FPFastMathMode, Some(flags.into()));
        } else if !has_controls2
            && wanted.contains(Guarantees::NO_FUSION | Guarantees::NO_REASSOCIATION)
        {
            self.decorate(id, Decoration::NoContraction, None);
        }
        if wanted.contains(Guarantees::RELAXED) {
            self.decorate(id, Decoration::RelaxedPrecision, None);
        }
        if let Some(row) =
            ROUNDINGS.iter().find(|row| wanted.contains(row.1 | Guarantees::OWN_ROUNDING))
        {
            self.decorate(id, Decoration::FPRoundingMode, Some(row.0.into()));
        }
    }
}
