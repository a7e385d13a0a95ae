//! These functions parse one operand: a register or a constant, and the modifiers around it.

use super::alu::DataType;
use super::instruction::{Register, Storage};
use super::memory::Memory;
use super::syntax::integer;
use crate::float::Format;

/// The special registers by name, with how many words each has.
const SPECIAL: [(&str, Register, usize); 9] = [
    ("vcc", Register::VCC, 2),
    ("vcc_lo", Register::VCC, 1),
    ("vcc_hi", Register::VCC.plus(1), 1),
    ("exec", Register::EXEC, 2),
    ("exec_lo", Register::EXEC, 1),
    ("exec_hi", Register::EXEC.plus(1), 1),
    ("m0", Register::M0, 1),
    ("scc", Register::SCC, 1),
    ("src_scc", Register::SCC, 1),
];

/// A run of registers, such as `v3`, `s[4:7]` or `vcc`, and how many it has.
pub fn registers(text: &str) -> Option<(Register, usize)> {
    if let Some(&(_, first, count)) = SPECIAL.iter().find(|(name, ..)| *name == text) {
        return Some((first, count));
    } else if matches!(text, "flat_scratch_lo" | "flat_scratch_hi") {
        // A kernel's prologue sets these to where private memory lies, which here is in one place.
        return Some((Register::DISCARD, 1));
    }
    let (bank, numbers) = text.split_at_checked(text.find(|c: char| !c.is_ascii_alphabetic())?)?;
    let (first, last) = match numbers.strip_prefix('[') {
        Some(range) => range.strip_suffix(']')?.split_once(':')?,
        None => (numbers, numbers),
    };
    let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
    let (start, size) = match bank {
        "v" => (Register::Vector(0), Register::GENERAL_VECTORS),
        "a" => (Register::Vector(Register::GENERAL_VECTORS), Register::GENERAL_VECTORS),
        "s" => (Register::Scalar(0), Register::GENERAL_SCALARS),
        "ttmp" => (Register::Scalar(Register::FIRST_TRAP_TEMPORARY), 16),
        _ => return None,
    };
    (first <= last && last < size).then(|| (start.plus(first), last - first + 1))
}

/// Each register that an operand names, whatever its modifiers are.
pub fn named_registers(operand: &str) -> impl Iterator<Item = Register> + use<> {
    let named = registers(Bare::of(operand).text);
    named.into_iter().flat_map(|(first, count)| first.spanning(32 * count as u32))
}

pub fn name_of(register: Register) -> String {
    let special = SPECIAL.into_iter().find(|&(_, first, count)| (first, count) == (register, 1));
    match (special, register) {
        (Some((name, ..)), _) => name.into(),
        (_, Register::Vector(number)) => match number.checked_sub(Register::GENERAL_VECTORS) {
            Some(number) => format!("a{number}"),
            None => format!("v{number}"),
        },
        (_, Register::Scalar(number)) => match number.checked_sub(Register::FIRST_TRAP_TEMPORARY) {
            Some(number) => format!("ttmp{number}"),
            None => format!("s{number}"),
        },
    }
}

/// The first of the registers that hold `bits`, if the text names exactly so many.
pub fn register(text: &str, bits: u32) -> Option<Register> {
    let (first, count) = registers(text)?;
    (count == bits.div_ceil(32) as usize).then_some(first)
}

/// A destination, which may be `null`.
pub fn written(text: &str, bits: u32) -> Option<Register> {
    if text == "null" { Some(Register::DISCARD) } else { register(text, bits) }
}

/// A constant as an operand of type `ty` sees it.
fn constant(text: &str, ty: DataType) -> Option<u64> {
    if text == "null" {
        return Some(0);
    } else if text == "src_private_base" {
        return (ty.bits() == 64).then_some(u64::from(Memory::PRIVATE_APERTURE) << 32);
    } else if text == "src_shared_base" {
        // No address of ours lies in a workgroup's memory.
        return (ty.bits() == 64).then_some(u64::from(2 * Memory::PRIVATE_APERTURE) << 32);
    } else if let Some(literal) = text.strip_prefix("lit64(") {
        return integer(literal.strip_suffix(')')?)
            .map(|bits| bits as u64)
            .filter(|_| ty.bits() == 64);
    } else if text.contains('.') || (text.contains('e') && !text.contains("0x")) {
        // A 16-bit integer gets the low half of the f32.
        let format = ty.format().unwrap_or(if ty.bits() == 64 { Format::F64 } else { Format::F32 });
        let value: f64 = text.parse().ok()?;
        // The chips' 1/(2 pi) is not the nearest f64.
        let is_turn = format == Format::F64 && text.starts_with("0.15915494");
        return match format.nearest(value) {
            _ if is_turn => Some(0x3fc4_5f30_6dc9_c882),
            // A literal holds only the top word of an f64.
            bits if format == Format::F64 => Some(bits & !0xffff_ffff),
            bits => Some(bits),
        };
    }
    let value = integer(text)?;
    let is_inline = (-16..=64).contains(&value) && !text.starts_with("0x");
    let fits_word = i32::try_from(value).is_ok() || u32::try_from(value).is_ok();
    match ty {
        _ if ty.bits() < 64 => fits_word.then_some((value as u32).into()),
        _ if is_inline => Some(value as u64),
        // A literal has 32 bits, which are the top of an f64.
        DataType::Float(_) if fits_word => Some((value as u64) << 32),
        // gfx12.5 has literals of 64 bits too.
        _ if !fits_word => Some(value as u64),
        DataType::Signed(_) => Some(value as i32 as u64),
        _ => u32::try_from(value).ok().map(Into::into),
    }
}

pub fn place(text: &str, ty: DataType) -> Option<Storage> {
    match register(text, ty.bits()) {
        Some(register) => Some(Storage::Register(register)),
        None => constant(text, ty).map(Storage::Constant),
    }
}

/// An operand without what is written around it.
#[derive(Debug, Default)]
pub struct Bare<'a> {
    pub text: &'a str,
    pub neg: bool,
    pub abs: bool,
    pub sign_extends: bool,
    /// From `.l` or `.h`: whether it is the high half.
    pub half: Option<bool>,
}

impl<'a> Bare<'a> {
    pub fn of(mut text: &'a str) -> Self {
        let mut unwrap = |open: &str, close: &str| {
            let inner = text.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
            // A number's own sign is no modifier.
            let inner =
                inner.filter(|rest| open != "-" || !rest.starts_with(|c: char| c.is_ascii_digit()));
            text = inner.unwrap_or(text);
            inner.is_some()
        };
        let neg = unwrap("-", "") || unwrap("neg(", ")");
        let abs = unwrap("|", "|") || unwrap("abs(", ")");
        let sign_extends = unwrap("sext(", ")");
        let half = if unwrap("", ".h") { Some(true) } else { unwrap("", ".l").then_some(false) };
        Self { text, neg, abs, sign_extends, half }
    }
}
