//! From assembly to a [`Program`]. Nothing is refused here: what is not known becomes an
//! instruction that says so, and matters only if it is reached.

use super::chips::Generation;
use super::instruction::{
    Action, Condition, Instruction, Isa, Operation, Place, Program, Register,
};
use super::operand::{Bare, place, register, registers};
use super::recover::recovered;
use super::syntax::{Line, Statement, code_lines, integer, is_bookkeeping, lines};
use super::unit::Ty;
use super::waits::Loads;
use super::{access, arithmetic};
use std::collections::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How much of the code is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Everything,
    /// Only the ways in which compilers put a constant in a register and store it. So a result is
    /// known only if the compiler computed it.
    Constants,
}

impl Program {
    pub fn decode(text: &str, isa: Isa, reach: Reach) -> Self {
        let mut labels = HashMap::new();
        let mut code = vec![];
        let is_recovered = isa.generation >= Generation::Gfx11 && reach == Reach::Everything;
        let text = if is_recovered { &recovered(text) } else { text };
        let mut loads = Loads::default();
        for line in lines(text) {
            let is_early = matches!(&line, Line::Code(halves) if loads.is_too_early(halves));
            match line {
                Line::Label(name) => drop(labels.insert(bare_label(name), code.len())),
                Line::Code(halves)
                    if is_bookkeeping(halves[0].mnemonic) && halves[0].mnemonic != "s_code_end" => {
                }
                Line::Code(halves) => code.push((halves, is_early && reach == Reach::Everything)),
            }
        }
        let decoder = Decoder { isa, reach, labels };
        let digest =
            code_lines(text).fold(0, |seed, (line, _)| xxh3_64_with_seed(line.as_bytes(), seed));
        let instruction = |(halves, is_early): &(Vec<Statement>, bool)| {
            let own = decoder.line(halves)?;
            Some(if *is_early { Instruction { action: Action::Unwaited, ..own } } else { own })
        };
        Self { isa, digest, instructions: code.iter().filter_map(instruction).collect() }
    }
}

/// RADV's LLVM back end leaves the prefix out where a label is defined, and not where it is used.
fn bare_label(name: &str) -> &str {
    name.trim_start_matches(".L")
}

struct Decoder<'a> {
    isa: Isa,
    reach: Reach,
    labels: HashMap<&'a str, usize>,
}

/// Whether an instruction only spells, copies or stores a value, or ends the code.
fn is_plain_move(statement: &Statement) -> bool {
    let Statement { mnemonic, operands, modifiers, .. } = statement;
    let is_exec = operands.first().is_some_and(|first| first.starts_with("exec"));
    let is_whole =
        modifiers.is_empty() && !operands.iter().any(|text| Bare::of(text).half.is_some());
    match *mnemonic {
        "v_mov_b32" | "v_dual_mov_b32" | "s_mov_b32" | "v_mov_b64" | "s_mov_b64" | "s_movk_i32"
        | "v_bfrev_b32" | "s_brev_b32" | "v_not_b32" | "s_not_b32" => is_whole && !is_exec,
        "v_lshrrev_b64" | "v_ashrrev_i64" => is_whole && operands.get(1) == Some(&"0"),
        "s_endpgm" | "s_setpc_b64" | "s_set_pc_i64" => true,
        // Scalar loads fetch descriptors, and never an operand.
        _ => mnemonic.starts_with("buffer_store") || mnemonic.starts_with("s_load"),
    }
}

/// What an instruction that is not run may change.
fn not_run(statement: &Statement) -> Action {
    let Statement { mnemonic, operands, .. } = statement;
    let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
    let is_contained = ["v_", "s_", "buffer_load"]
        .iter()
        .any(|prefix| mnemonic.starts_with(prefix))
        && !has(&[
            "branch", "exec", "cmpx", "pc_", "call", "movrel", "gpr_idx", "store", "atomic", "trap",
        ]);
    if !is_contained || operands.first().is_some_and(|first| first.starts_with("exec")) {
        return Action::Unknown;
    }
    let named = |at: usize| operands.get(at).and_then(|text| registers(Bare::of(text).text));
    let has_flag = has(&["_co_", "v_addc", "v_subb", "div_scale", "mad_u64", "mad_i64", "swap"])
        || (has(&["v_add_u32", "v_add_i32", "v_sub"]) && operands.len() > 3);
    let mut spoilt = vec![Register::SCC];
    let flag = if has_flag { named(1) } else { None };
    for (first, count) in named(0).into_iter().chain(flag) {
        spoilt.extend((0..count).map(|offset| first.plus(offset)));
    }
    Action::Compute { operations: vec![], spoilt }
}

fn computing(operations: Vec<Operation>) -> Action {
    Action::Compute { operations, spoilt: vec![] }
}

/// The offset and size in `hwreg(HW_REG_MODE, 4, 2)`.
fn mode_field(text: &str) -> Option<(u32, u32)> {
    let mut parts = text.strip_prefix("hwreg(")?.strip_suffix(')')?.split(',').map(str::trim);
    if !["HW_REG_MODE", "HW_REG_WAVE_MODE", "1"].contains(&parts.next()?) {
        return None;
    }
    let offset: u32 = parts.next().unwrap_or("0").parse().ok()?;
    let size: u32 = parts.next().unwrap_or("32").parse().ok()?;
    (offset < 32 && size <= 32 - offset).then_some((offset, size))
}

impl Decoder<'_> {
    fn line(&self, halves: &[Statement]) -> Option<Instruction> {
        let mut actions: Vec<_> = halves.iter().map(|half| (half, self.action(half))).collect();
        // A dual instruction is named for a half that is not known, if it has one.
        actions.sort_by_key(
            |(_, action)| matches!(action, Action::Compute { spoilt, .. } if spoilt.is_empty()),
        );
        let mut actions = actions.into_iter();
        let (statement, first) = actions.next()?;
        let action = actions.fold(first, |first, (_, second)| match (first, second) {
            (
                Action::Compute { operations, spoilt },
                Action::Compute { operations: more, spoilt: also },
            ) => Action::Compute {
                operations: [operations, more].concat(),
                spoilt: [spoilt, also].concat(),
            },
            _ => Action::Unknown,
        });
        Some(Instruction { mnemonic: statement.mnemonic.into(), action })
    }

    fn action(&self, statement: &Statement) -> Action {
        if self.reach == Reach::Constants && !is_plain_move(statement) {
            return not_run(statement);
        }
        let known = self
            .control(statement)
            .or_else(|| access::decode(statement, self.isa).map(Action::Access))
            .or_else(|| arithmetic::decode(statement, self.isa).map(computing));
        // One that writes no register may change how the others compute.
        let writes =
            statement.operands.first().is_some_and(|text| registers(Bare::of(text).text).is_some());
        known.unwrap_or_else(|| if writes { not_run(statement) } else { Action::Unknown })
    }

    /// Branches, the mode register, and moves between lanes.
    fn control(&self, statement: &Statement) -> Option<Action> {
        let wave = self.isa.wave as u32;
        let branch = |condition, label| {
            Some(Action::Branch { condition, target: *self.labels.get(bare_label(label))? })
        };
        let zero = |register, bits, is| Condition::Zero { register, bits, is };
        let scalar = |text| register(text, 32).filter(|found| matches!(found, Register::Scalar(_)));
        let vector = |text| register(text, 32).filter(|found| matches!(found, Register::Vector(_)));
        let uniform = |text| if vector(text).is_none() { place(text, Ty::WORD) } else { None };
        let mode = |offset, text| {
            Some(Action::SetMode { offset, size: 4, value: Place::Constant(integer(text)? as u64) })
        };
        match (statement.mnemonic, &statement.operands[..]) {
            ("s_endpgm", _) => Some(Action::End),
            ("s_trap" | "s_sethalt" | "s_sendmsghalt" | "v_illegal" | "s_code_end", _) => {
                Some(Action::Trap)
            }
            ("s_setpc_b64" | "s_set_pc_i64", &[address]) => {
                Some(Action::Return(register(address, 64)?))
            }
            ("s_branch", &[label]) => branch(Condition::Always, label),
            ("s_cbranch_scc0", &[label]) => branch(zero(Register::SCC, 32, true), label),
            ("s_cbranch_scc1", &[label]) => branch(zero(Register::SCC, 32, false), label),
            ("s_cbranch_vccz", &[label]) => branch(zero(Register::VCC, wave, true), label),
            ("s_cbranch_vccnz", &[label]) => branch(zero(Register::VCC, wave, false), label),
            ("s_cbranch_execz", &[label]) => branch(zero(Register::EXEC, wave, true), label),
            ("s_cbranch_execnz", &[label]) => branch(zero(Register::EXEC, wave, false), label),
            ("s_round_mode", &[bits]) => mode(0, bits),
            ("s_denorm_mode", &[bits]) => mode(4, bits),
            ("s_setreg_b32" | "s_setreg_imm32_b32", &[field, value]) => {
                let (offset, size) = mode_field(field)?;
                Some(Action::SetMode { offset, size, value: uniform(value)? })
            }
            ("s_getreg_b32", &[to, field]) => {
                let (offset, size) = mode_field(field)?;
                Some(Action::GetMode { offset, size, to: scalar(to)? })
            }
            ("v_readfirstlane_b32", &[to, from]) => {
                Some(Action::ReadLane { to: scalar(to)?, from: vector(from)?, lane: None })
            }
            ("v_readlane_b32", &[to, from, lane]) => Some(Action::ReadLane {
                to: scalar(to)?,
                from: vector(from)?,
                lane: Some(uniform(lane)?),
            }),
            ("v_writelane_b32", &[to, from, lane]) => Some(Action::WriteLane {
                to: vector(to)?,
                from: uniform(from)?,
                lane: uniform(lane)?,
            }),
            ("v_swap_b32" | "v_swap_b16", &[first, second]) => {
                let mnemonic =
                    if statement.mnemonic == "v_swap_b32" { "v_mov_b32" } else { "v_mov_b16" };
                let copy = |to, from| {
                    let half =
                        Statement { mnemonic, operands: vec![to, from], ..statement.clone() };
                    arithmetic::decode(&half, self.isa)
                };
                Some(computing([copy(first, second)?, copy(second, first)?].concat()))
            }
            _ => None,
        }
    }
}
