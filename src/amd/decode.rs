//! The decoder turns assembly into an [`Executable`]. It refuses nothing: what it does not know
//! becomes an instruction that says so, and matters only if it is reached.

use super::alu::DataType;
use super::chips::Generation;
use super::instruction::{
    Action, Executable, Isa, MachineInstruction, Pc, Reach, Register, Storage, ZeroTest,
};
use super::mode::ModeRegister;
use super::operand::{Bare, named_registers, place, register};
use super::recover::recovered;
use super::syntax::{AsmLine, Statement, code_lines, integer, is_bookkeeping, lines};
use super::waits::Loads;
use super::{access, arithmetic, atomic, dot, float8};
use itertools::Itertools;
use std::collections::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

impl Executable {
    pub fn decode(text: &str, isa: Isa, mode: ModeRegister, reach: Reach) -> Self {
        let mut labels = HashMap::new();
        let mut code = vec![];
        let is_recovered = isa.generation >= Generation::Gfx11 && reach == Reach::Everything;
        let text = if is_recovered { &recovered(text) } else { text };
        let mut loads = Loads::default();
        for line in lines(text) {
            let is_early = matches!(&line, AsmLine::Code(halves) if loads.is_too_early(halves));
            match line {
                AsmLine::Label(name) => drop(labels.insert(bare_label(name), Pc::new(code.len()))),
                AsmLine::Code(halves) if !is_decoded(&halves) => {}
                AsmLine::Code(halves) => {
                    code.push((halves, is_early && reach == Reach::Everything))
                }
            }
        }
        let decoder = ProgramDecoder { isa, reach, labels };
        let digest =
            code_lines(text).fold(0, |seed, (line, _)| xxh3_64_with_seed(line.as_bytes(), seed));
        let instruction = |(halves, is_early): &(Vec<Statement>, bool)| {
            let (mnemonic, action) = decoder.line(halves)?;
            let action = if *is_early { Action::Unwaited } else { action };
            Some(MachineInstruction { mnemonic: mnemonic.into(), action })
        };
        let instructions = code.iter().filter_map(instruction).collect();
        Self { isa, mode, reach, digest, instructions, text: text.into() }
    }

    /// Each instruction as it was written.
    pub fn statements(&self) -> Vec<String> {
        let written = |line| match line {
            AsmLine::Code(halves) if is_decoded(&halves) => Some(halves.iter().join(" :: ")),
            _ => None,
        };
        lines(&self.text).into_iter().filter_map(written).collect()
    }
}

fn is_decoded(halves: &[Statement]) -> bool {
    !is_bookkeeping(halves[0].mnemonic) || halves[0].mnemonic == "s_code_end"
}

/// RADV's LLVM back end leaves the prefix out where a label is defined, and not where it is used.
fn bare_label(name: &str) -> &str {
    name.trim_start_matches(".L")
}

struct ProgramDecoder<'a> {
    isa: Isa,
    reach: Reach,
    labels: HashMap<&'a str, Pc>,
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
    let is_usual = ["v_", "s_", "buffer_load"].iter().any(|prefix| mnemonic.starts_with(prefix));
    let is_contained = is_usual
        && !has(&["branch", "exec", "cmpx", "pc_", "call", "trap"])
        && !has(&["movrel", "gpr_idx", "store", "atomic"]);
    if !is_contained || operands.first().is_some_and(|first| first.starts_with("exec")) {
        return Action::Unknown;
    }
    let has_flag = has(&["_co_", "v_addc", "v_subb", "div_scale", "mad_u64", "mad_i64", "swap"])
        || (has(&["v_add_u32", "v_add_i32", "v_sub"]) && operands.len() > 3);
    let written = operands.iter().take(1 + usize::from(has_flag));
    let clobbers =
        [Register::SCC].into_iter().chain(written.flat_map(|text| named_registers(text)));
    Action::Compute { operations: vec![], clobbers: clobbers.collect() }
}

/// The two halves of a dual instruction as one.
fn merged(mut first: Action, second: Action) -> Action {
    let Action::Compute { operations, clobbers } = &mut first else { return Action::Unknown };
    let Action::Compute { operations: more, clobbers: also } = second else {
        return Action::Unknown;
    };
    operations.extend(more);
    clobbers.extend(also);
    first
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

impl ProgramDecoder<'_> {
    /// A dual instruction is named for a half that is not known, if it has one.
    fn line<'a>(&self, halves: &[Statement<'a>]) -> Option<(&'a str, Action)> {
        let is_known =
            |action: &_| matches!(action, Action::Compute { clobbers, .. } if clobbers.is_empty());
        let decoded = halves.iter().map(|half| (half.mnemonic, self.action(half)));
        let unknown_first = decoded.sorted_by_key(|(_, action)| is_known(action));
        unknown_first.reduce(|(mnemonic, first), (_, second)| (mnemonic, merged(first, second)))
    }

    fn action(&self, statement: &Statement) -> Action {
        if self.reach == Reach::Constants && !is_plain_move(statement) {
            return not_run(statement);
        }
        let known = self
            .control(statement)
            .or_else(|| access::decode(statement, self.isa).map(Action::Access))
            .or_else(|| atomic::decode(statement, self.isa))
            .or_else(|| self.arithmetic(std::slice::from_ref(statement)));
        // One that writes no register may change how the others compute.
        let writes =
            statement.operands.first().is_some_and(|text| named_registers(text).count() > 0);
        known.unwrap_or_else(|| if writes { not_run(statement) } else { Action::Unknown })
    }

    /// Statements that all read before any of them writes.
    fn arithmetic(&self, statements: &[Statement]) -> Option<Action> {
        let decoded = statements.iter().map(|statement| match statement.mnemonic {
            name if name.contains("_dot") => dot::decode(statement, self.isa),
            name if name.contains("_fp8") || name.contains("_bf8") => {
                float8::decode(statement, self.isa)
            }
            _ => arithmetic::decode(statement, self.isa),
        });
        let operations = decoded.collect::<Option<Vec<_>>>()?.concat();
        Some(Action::Compute { operations, clobbers: vec![] })
    }

    /// Branches, the mode register, and moves between lanes.
    fn control(&self, statement: &Statement) -> Option<Action> {
        let wave = self.isa.wave as u32;
        let branch = |condition, label| {
            Some(Action::Branch { condition, target: *self.labels.get(bare_label(label))? })
        };
        let zero = |register, bits, is_zero| Some(ZeroTest { register, bits, is_zero });
        let scalar = |text| register(text, 32).filter(|found| found.is_scalar());
        let vector = |text| register(text, 32).filter(|found| !found.is_scalar());
        let uniform =
            |text| if vector(text).is_none() { place(text, DataType::WORD) } else { None };
        let mode = |offset, text| {
            let value = Storage::Constant(integer(text)? as u64);
            Some(Action::SetMode { offset, size: 4, value })
        };
        match (statement.mnemonic, &statement.operands[..]) {
            ("s_endpgm", _) => Some(Action::End),
            ("s_trap" | "s_sethalt" | "s_sendmsghalt" | "v_illegal" | "s_code_end", _) => {
                Some(Action::Trap)
            }
            ("s_setpc_b64" | "s_set_pc_i64", &[address]) => {
                Some(Action::Return(register(address, 64)?))
            }
            ("s_branch", &[label]) => branch(None, label),
            ("s_cbranch_scc0", &[label]) => branch(zero(Register::SCC, 32, true), label),
            ("s_cbranch_scc1", &[label]) => branch(zero(Register::SCC, 32, false), label),
            ("s_cbranch_vccz", &[label]) => branch(zero(Register::VCC, wave, true), label),
            ("s_cbranch_vccnz", &[label]) => branch(zero(Register::VCC, wave, false), label),
            ("s_cbranch_execz", &[label]) => branch(zero(Register::EXEC, wave, true), label),
            ("s_cbranch_execnz", &[label]) => branch(zero(Register::EXEC, wave, false), label),
            ("s_round_mode", &[bits]) => mode(0, bits),
            ("s_denorm_mode", &[bits]) => mode(4, bits),
            // As `flat_scratch_lo` and `flat_scratch_hi` of older chips.
            ("s_setreg_b32", &["hwreg(HW_REG_FLAT_SCR_LO)" | "hwreg(HW_REG_FLAT_SCR_HI)", _]) => {
                Some(Action::Compute { operations: vec![], clobbers: vec![] })
            }
            // How gfx12.5 replays an access that faults.
            ("s_setreg_imm32_b32", &[field, _])
                if self.isa.generation == Generation::Gfx12_5
                    && mode_field(field) == Some((25, 1)) =>
            {
                Some(Action::Compute { operations: vec![], clobbers: vec![] })
            }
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
            ("v_readlane_b32", &[to, from, lane]) => {
                let lane = Some(uniform(lane)?);
                Some(Action::ReadLane { to: scalar(to)?, from: vector(from)?, lane })
            }
            ("v_writelane_b32", &[to, from, lane]) => {
                let lane = uniform(lane)?;
                Some(Action::WriteLane { to: vector(to)?, from: uniform(from)?, lane })
            }
            ("v_movrels_b32", &[to, from]) => Some(Action::MoveIndexed {
                to: vector(to)?,
                from: Storage::Register(vector(from)?),
                indexes_source: true,
            }),
            ("v_movreld_b32", &[to, from]) => Some(Action::MoveIndexed {
                to: vector(to)?,
                from: place(from, DataType::WORD)?,
                indexes_source: false,
            }),
            ("s_movrels_b32", &[to, from]) => Some(Action::MoveIndexed {
                to: scalar(to)?,
                from: Storage::Register(scalar(from)?),
                indexes_source: true,
            }),
            ("s_movreld_b32", &[to, from]) => Some(Action::MoveIndexed {
                to: scalar(to)?,
                from: uniform(from)?,
                indexes_source: false,
            }),
            (swap @ ("v_swap_b32" | "v_swap_b16"), &[first, second]) => {
                let mnemonic = if swap == "v_swap_b32" { "v_mov_b32" } else { "v_mov_b16" };
                let copy = |operands| Statement { mnemonic, operands, ..statement.clone() };
                self.arithmetic(&[vec![first, second], vec![second, first]].map(copy))
            }
            _ => None,
        }
    }
}
