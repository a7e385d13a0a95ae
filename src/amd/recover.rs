//! This file recovers the instructions that a disassembler gave up on, from the words printed
//! beside them.
//!
//! From gfx11 on, a short 16-bit instruction names a register's high half as a register from 128
//! up. LLVM 19, with which Mesa may be built, prints such a source with a comment, and such a
//! destination as `(invalid instruction)`.

const INVALID: &str = "(invalid instruction)";
const LITERAL: u32 = 255;

/// The opcodes of the 16-bit instructions with one source, from this one on.
const FIRST_UNARY: u32 = 0x50;
const UNARY: &str = "cvt_f16_u16 cvt_f16_i16 cvt_u16_f16 cvt_i16_f16 rcp_f16 sqrt_f16 rsq_f16 log_f16 \
                     exp_f16 frexp_mant_f16 frexp_exp_i16_f16 floor_f16 ceil_f16 trunc_f16 rndne_f16 \
                     fract_f16 sin_f16 cos_f16";
const FIRST_BINARY: u32 = 0x30;
const BINARY: &str = "min_num_f16 max_num_f16 add_f16 sub_f16 subrev_f16 mul_f16 fmac_f16 fmamk_f16 \
                      fmaak_f16 max_f16 min_f16 ldexp_f16";

fn source(code: u32, literal: &mut impl FnMut() -> Option<u32>) -> Option<String> {
    const FLOATS: [&str; 9] =
        ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
    Some(match code {
        0..106 => format!("s{code}"),
        106 => "vcc_lo".into(),
        107 => "vcc_hi".into(),
        128..=192 => (code - 128).to_string(),
        193..=208 => format!("-{}", code - 192),
        240..=248 => FLOATS[code as usize - 240].into(),
        LITERAL => format!("{:#x}", literal()?),
        256.. => format!("v{}", code - 256),
        _ => return None,
    })
}

/// The text of a short instruction. `next` gives the word after it, if it has a literal.
fn text_of(word: u32, mut next: impl FnMut() -> Option<u32>) -> Option<String> {
    let field = |low: u32, bits: u32| word >> low & ((1 << bits) - 1);
    let named = |names: &'static str, at: Option<u32>| names.split(' ').nth(at? as usize);
    let to = field(17, 8);
    let second = field(9, 8);
    let name = match (field(25, 7), second) {
        (0x3f, 0x0a) => "cvt_f16_f32",
        (0x3f, 0x1c) => "mov_b16",
        (0x3f, opcode) => named(UNARY, opcode.checked_sub(FIRST_UNARY))?,
        (opcode, _) => named(BINARY, opcode.checked_sub(FIRST_BINARY))?,
    };
    let mut held = None;
    let mut literal = || {
        held = held.or_else(&mut next);
        held
    };
    let first = source(field(0, 9), &mut literal)?;
    let rest = match name {
        _ if field(25, 7) == 0x3f => String::new(),
        "fmamk_f16" => format!(", {:#x}, v{second}", literal()?),
        "fmaak_f16" => format!(", v{second}, {:#x}", literal()?),
        _ => format!(", v{second}"),
    };
    Some(format!("v_{name}_e32 v{to}, {first}{rest}"))
}

/// The word beside a line that has exactly one.
fn only_word(line: &str) -> Option<u32> {
    u32::from_str_radix(line.split_once(';')?.1.trim(), 16).ok()
}

pub fn recovered(text: &str) -> String {
    let mut lines = text.lines();
    let mut whole = String::with_capacity(text.len());
    while let Some(line) = lines.next() {
        let word = if line.trim_start().starts_with(INVALID) { only_word(line) } else { None };
        let read = word.and_then(|word| text_of(word, || only_word(lines.next()?)));
        let mut parts = read.as_deref().unwrap_or(line).split("/*");
        whole.extend(parts.next());
        whole.extend(parts.map(|part| part.split_once("*/").map_or(part, |(_, after)| after)));
        whole.push('\n');
    }
    whole
}
