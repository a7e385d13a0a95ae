//! Reads folded constants from AMD machine code.
//!
//! This tracks constants and is no emulator. It knows the few ways in which compilers put a
//! constant in a register. Any other instruction makes what it may write unknown, and anything
//! that could change the flow of control or hide a store makes everything unknown.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Word {
    /// Never stored.
    Absent,
    Unknown,
    Known(u32),
}

impl Word {
    pub fn bits(self) -> u64 {
        if let Self::Known(bits) = self { bits.into() } else { 0 }
    }
}

/// `v` or `s`, and a number.
type Register = (u8, u32);

struct Instruction<'a> {
    /// Without its encoding's suffix.
    mnemonic: &'a str,
    operands: Vec<&'a str>,
    modifiers: Vec<&'a str>,
}

/// The lines that hold instructions or labels, without comments, encodings and directives.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().map(|line| line.split(';').next().unwrap_or_default().trim());
    code.filter(|line| !line.is_empty() && (!line.starts_with('.') || line.starts_with(".LBB")))
}

fn decode(line: &str) -> Instruction<'_> {
    let (name, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    let mut operands: Vec<_> =
        rest.split(',').map(str::trim).filter(|operand| !operand.is_empty()).collect();
    let mut tail = operands.pop().unwrap_or_default().split_whitespace();
    operands.extend(tail.next());
    Instruction {
        mnemonic: name.trim_end_matches("_e32").trim_end_matches("_e64"),
        operands,
        modifiers: tail.collect(),
    }
}

/// The registers of `v3`, `s[4:7]` or `v0.l`.
fn registers(operand: &str) -> Option<Vec<Register>> {
    let (&bank, _) = operand.as_bytes().split_first().filter(|(bank, _)| b"vs".contains(bank))?;
    let numbers = operand[1..].split('.').next()?.trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    Some(
        (first.parse().ok()?..=last.parse::<u32>().ok()?.min(1023))
            .map(|number| (bank, number))
            .collect(),
    )
}

fn immediate(operand: &str, wide: bool) -> Option<u64> {
    if let Some(hex) = operand.strip_prefix("0x") {
        // Whether a 32-bit literal is extended by its sign depends on the instruction.
        return u64::from_str_radix(hex, 16)
            .ok()
            .filter(|&bits| bits < 1 << if wide { 31 } else { 32 });
    }
    let float = match operand {
        "0.15915494" if !wide => return Some(0x3e22_f983),
        "0.15915494309189532" if wide => return Some(0x3fc4_5f30_6dc9_c882),
        "0.5" | "-0.5" | "1.0" | "-1.0" | "2.0" | "-2.0" | "4.0" | "-4.0" => {
            operand.parse::<f64>().ok()?
        }
        _ => {
            return operand
                .parse::<i32>()
                .ok()
                .map(|integer| if wide { integer as u64 } else { (integer as u32).into() });
        }
    };
    Some(if wide { float.to_bits() } else { (float as f32).to_bits().into() })
}

fn is_bookkeeping(mnemonic: &str) -> bool {
    [
        "s_wait",
        "s_nop",
        "s_clause",
        "s_delay_alu",
        "s_sendmsg",
        "s_setprio",
        "s_code_end",
        "s_inst_prefetch",
        "s_set_inst_prefetch",
    ]
    .iter()
    .any(|prefix| mnemonic.starts_with(prefix))
}

fn is_end(mnemonic: &str) -> bool {
    matches!(mnemonic, "s_endpgm" | "s_setpc_b64" | "s_set_pc_i64")
}

#[derive(Debug, Default)]
pub struct Machine {
    known: HashMap<Register, u32>,
    /// By word offset in the output buffer.
    stores: BTreeMap<usize, Word>,
    /// Spills go through another descriptor than results do.
    descriptor: Option<String>,
    /// Why nothing can be said, if the code was not understood.
    pub lost: Option<String>,
}

impl Machine {
    pub fn follow(text: &str) -> Self {
        let mut machine = Self::default();
        for line in lines(text).filter(|line| !line.ends_with(':')) {
            let pair: Vec<_> = line.split("::").map(|half| decode(half.trim())).collect();
            if is_end(pair[0].mnemonic) {
                return machine;
            }
            // Both halves of a dual instruction read before either writes.
            let values: Vec<_> =
                pair.iter().map(|instruction| machine.value(instruction)).collect();
            if pair
                .iter()
                .zip(values)
                .any(|(instruction, value)| machine.execute(instruction, value).is_none())
            {
                return Self {
                    lost: Some(format!("the reader does not follow `{}`", pair[0].mnemonic)),
                    ..machine
                };
            }
        }
        Self { lost: Some("the driver shows no complete machine code".into()), ..machine }
    }

    pub fn stored(&self, word: usize) -> Word {
        if self.lost.is_some() {
            Word::Unknown
        } else {
            self.stores.get(&word).copied().unwrap_or(Word::Absent)
        }
    }

    /// A word of a function's result, which the calling convention leaves in the first registers.
    pub fn returned(&self, word: usize) -> Word {
        self.known
            .get(&(b'v', word as u32))
            .filter(|_| self.lost.is_none())
            .map_or(Word::Unknown, |&bits| Word::Known(bits))
    }

    fn read(&self, operand: &str, wide: bool) -> Option<u64> {
        let Some(registers) = registers(operand) else { return immediate(operand, wide) };
        let whole = registers.len() == 1 + usize::from(wide) && !operand.contains('.');
        registers
            .iter()
            .rev()
            .try_fold(0, |bits, register| Some(bits << 32 | u64::from(*self.known.get(register)?)))
            .filter(|_| whole)
    }

    /// What an instruction puts in its destination, if that is a constant.
    fn value(&self, instruction: &Instruction) -> Option<u64> {
        let source = |at: usize, wide| self.read(instruction.operands.get(at)?, wide);
        let word = |at| source(at, false).map(|bits| bits as u32);
        let literal = |at: usize| immediate(instruction.operands.get(at)?, false);
        if !instruction.modifiers.is_empty() {
            return None;
        }
        Some(match instruction.mnemonic {
            "v_mov_b32" | "v_dual_mov_b32" | "s_mov_b32" => word(1)?.into(),
            "v_mov_b64" | "s_mov_b64" => source(1, true)?,
            "s_movk_i32" => (word(1)? as i16 as u32).into(),
            "v_bfrev_b32" | "s_brev_b32" => word(1)?.reverse_bits().into(),
            "v_not_b32" | "s_not_b32" => (!word(1)?).into(),
            // A literal has 32 bits, and the instruction's type says how it is extended.
            "v_lshrrev_b64" if word(1)? == 0 => source(2, true).or_else(|| literal(2))?,
            "v_ashrrev_i64" if word(1)? == 0 => {
                source(2, true).or_else(|| Some(literal(2)? as i32 as u64))?
            }
            _ => return None,
        })
    }

    /// `None` if the instruction cannot be followed at all.
    fn execute(&mut self, instruction: &Instruction, value: Option<u64>) -> Option<()> {
        let Instruction { mnemonic, operands, .. } = instruction;
        let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
        if is_bookkeeping(mnemonic) {
            return Some(());
        } else if mnemonic.starts_with("buffer_store") {
            return self.store(instruction);
        }
        let is_known_kind =
            ["v_", "s_", "buffer_load"].iter().any(|prefix| mnemonic.starts_with(prefix));
        let diverts = has(&[
            "branch", "exec", "cmpx", "swappc", "swap_pc", "call", "movrel", "gpr_idx", "store",
            "atomic", "trap",
        ]);
        if !is_known_kind
            || diverts
            || operands.first().is_some_and(|first| first.starts_with("exec"))
        {
            return None;
        }
        // These write their second operand too.
        let written = 1 + usize::from(
            has(&["_co_", "v_addc", "v_subb", "div_scale", "mad_u64", "mad_i64", "swap"])
                || operands.get(1).is_some_and(|second| second.starts_with("s["))
                    && has(&["v_add_u32", "v_sub"]),
        );
        for (index, register) in operands
            .iter()
            .take(written)
            .filter_map(|operand| registers(operand))
            .flatten()
            .enumerate()
        {
            match value.filter(|_| index < 2 && !operands[0].contains('.')) {
                Some(bits) => self.known.insert(register, (bits >> (32 * index)) as u32),
                None => self.known.remove(&register),
            };
        }
        Some(())
    }

    fn store(&mut self, Instruction { mnemonic, operands, modifiers }: &Instruction) -> Option<()> {
        let [data, address, descriptor, base] = operands[..] else { return None };
        let kind = mnemonic.strip_prefix("buffer_store_")?;
        let whole_words =
            ["dword", "b32", "b64", "b96", "b128"].iter().any(|size| kind.starts_with(size));
        if !whole_words || self.descriptor.get_or_insert_with(|| descriptor.into()) != descriptor {
            return None;
        }
        let mut offset = if base == "null" { 0 } else { self.read(base, false)? };
        for modifier in modifiers {
            offset += match *modifier {
                "offen" => self.read(address, false)?,
                "glc" | "slc" | "dlc" => 0,
                other => immediate(other.strip_prefix("offset:")?, false)?,
            };
        }
        for (index, register) in registers(data).filter(|_| offset % 4 == 0)?.iter().enumerate() {
            self.stores.insert(
                offset as usize / 4 + index,
                self.known.get(register).map_or(Word::Unknown, |&bits| Word::Known(bits)),
            );
        }
        Some(())
    }
}

/// One variant's machine code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Listing {
    pub text: String,
    /// The instructions that compute the result, or `None` for an ISA other than AMD's. In a
    /// shader, where addresses are computed too, only the float instructions are counted.
    pub instructions: Option<Vec<String>>,
    /// Whether the code holds no float instruction and calls nothing.
    pub folded_away: Option<bool>,
    /// The LLVM IR that llc was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ir: Option<String>,
}

fn is_float(mnemonic: &str) -> bool {
    ["_f16", "_f32", "_f64", "swappc", "swap_pc"].iter().any(|part| mnemonic.contains(part))
}

impl Listing {
    pub fn of_shader(text: &str) -> Self {
        if text.contains("s_endpgm") {
            Self::of_amd(text, is_float)
        } else {
            Self { text: text.into(), ..Self::default() }
        }
    }

    pub fn of_function(text: &str) -> Self {
        Self::of_amd(text, |mnemonic| !is_bookkeeping(mnemonic) && !is_end(mnemonic))
    }

    fn of_amd(text: &str, counts: impl Fn(&str) -> bool) -> Self {
        let code: Vec<_> = lines(text).filter(|line| !line.starts_with("s_code_end")).collect();
        let halves =
            code.iter().filter(|line| !line.ends_with(':')).flat_map(|line| line.split("::"));
        let instructions: Vec<String> = halves
            .map(|half| decode(half.trim()).mnemonic)
            .filter(|mnemonic| counts(mnemonic))
            .map(Into::into)
            .collect();
        let folded_away = Some(!instructions.iter().any(|mnemonic| is_float(mnemonic)));
        Self { text: code.join("\n"), instructions: Some(instructions), folded_away, ir: None }
    }

    pub fn floats(&self) -> impl Iterator<Item = &String> {
        self.instructions.iter().flatten().filter(|mnemonic| mnemonic.contains("_f"))
    }

    /// Each literal that is an infinity of `format`, or the high word of one.
    pub fn infinities(&self, format: crate::float::Format) -> Vec<String> {
        let top = |bits: u64| bits >> format.width().saturating_sub(32);
        // The exponent's mask has the same bits, and is no infinity.
        let literals = self
            .text
            .lines()
            .filter(|line| !line.contains("_and_"))
            .flat_map(|line| line.split([' ', ',']))
            .filter_map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
        let name = |bits: u64| match if format.width() == 16 && bits >> 16 == 0xffff {
            bits & 0xffff
        } else {
            bits
        } {
            bits if bits == top(format.infinity()) => Some("+inf".into()),
            bits if bits == top(format.infinity() | format.sign_bit()) => Some("-inf".into()),
            _ => None,
        };
        literals.filter_map(name).collect()
    }
}
