//! This file decodes loads and stores.

use super::alu::DataType;
use super::chips::Generation;
use super::instruction::{Access, Addressing, BitField, Isa, Register, Storage};
use super::operand::{Bare, place, register, registers};
use super::syntax::{Statement, integer};

/// These only steer the caches.
const HINTS: [&str; 10] = ["nv", "glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope"];

/// The bytes that a size's name stands for, and whether it is signed.
fn size(name: &str) -> Option<(usize, bool)> {
    Some(match name {
        "byte" | "ubyte" | "u8" => (1, false),
        "sbyte" | "i8" => (1, true),
        "short" | "ushort" | "u16" => (2, false),
        "sshort" | "i16" => (2, true),
        "dword" => (4, false),
        _ => match name.strip_prefix("dwordx") {
            Some(words) => (4 * usize::from(words.parse::<u8>().ok()?), false),
            None => (usize::from(name.strip_prefix('b')?.parse::<u16>().ok()?) / 8, false),
        },
    })
}

/// The low word of a part of an address. All memory lies within 4 GiB.
fn term(text: &str) -> Option<Storage> {
    match registers(text) {
        Some((first, 1 | 2)) => Some(Storage::Register(first)),
        _ if text == "off" => Some(Storage::Constant(0)),
        _ => place(text, DataType::WORD),
    }
}

pub fn decode(statement: &Statement, isa: Isa) -> Option<Access> {
    let load = statement.mnemonic.split_once("_load_");
    let (space, kind) = load.or(statement.mnemonic.split_once("_store_"))?;
    let is_store = load.is_none();
    let is_half = |word: &&str| ["d16", "hi"].contains(word);
    let (halves, sizes): (Vec<_>, Vec<_>) = kind.split('_').partition(is_half);
    let [name] = sizes[..] else { return None };
    let (bytes, is_signed) = size(name).filter(|(bytes, _)| *bytes > 0)?;

    let mut offset = 0;
    for modifier in &statement.modifiers {
        match modifier.split_once(':').unwrap_or((modifier, "")) {
            ("offset", bytes) => offset = integer(bytes)?,
            ("offen" | "addr64" | "idxen" | "scale_offset", _) => {}
            (hint, _) if HINTS.contains(&hint) => {}
            _ => return None,
        }
    }
    let buffer = |text, is_checked| {
        Some(Addressing::Buffer { descriptor: register(text, 128)?, is_checked })
    };
    // gfx7 counts a scalar load's constant offset in words.
    let scalar_offset = |text| match term(text)? {
        Storage::Constant(words) if isa.generation == Generation::Gfx7 => {
            Some(Storage::Constant(4 * words))
        }
        other => Some(other),
    };
    let flat = if space == "scratch" { Addressing::Private } else { Addressing::Flat };
    let mut wave_offset = Storage::Constant(0);
    let has = |modifier| statement.modifiers.contains(&modifier);
    let mut index = None;
    let (data, addressing, mut address_parts) = match (space, is_store, &statement.operands[..]) {
        ("buffer", _, &[data, lane, descriptor, wave]) => {
            wave_offset = term(wave)?;
            let offset = match term(lane)? {
                // The index comes first, and the offset after it.
                first @ Storage::Register(register) if has("idxen") => {
                    index = Some((first, None));
                    if has("offen") {
                        Storage::Register(register.plus(1))
                    } else {
                        Storage::Constant(0)
                    }
                }
                offset => offset,
            };
            (data, buffer(descriptor, !has("addr64"))?, vec![offset])
        }
        ("global" | "scratch" | "flat" | "s", _, &[first, second, third])
            if has("scale_offset") =>
        {
            let (data, count, base) = match (space, is_store) {
                ("s", _) => (first, third, second),
                (_, true) => (second, first, third),
                _ => (first, second, third),
            };
            index = Some((term(count)?, Some(bytes as u64)));
            (data, flat, vec![term(base)?])
        }
        _ if has("scale_offset") => return None,
        ("s_buffer", false, &[data, descriptor, at]) => {
            (data, buffer(descriptor, true)?, vec![scalar_offset(at)?])
        }
        ("s", false, &[data, base, at]) => (data, flat, vec![term(base)?, scalar_offset(at)?]),
        ("flat", false, &[data, address]) | ("flat", true, &[address, data]) => {
            (data, Addressing::Generic, vec![term(address)?])
        }
        ("global" | "scratch" | "flat", false, &[data, lane, base])
        | ("global" | "scratch" | "flat", true, &[lane, data, base]) => {
            (data, flat, vec![term(lane)?, term(base)?])
        }
        _ => return None,
    };
    address_parts.push(Storage::Constant(offset as u64));
    let is_pair = |text: &&str| registers(text).filter(|&(_, count)| count == 2);
    let pairs =
        statement.operands.iter().filter(|text| !std::ptr::eq(**text, data)).filter_map(is_pair);
    let high_parts = pairs.map(|(first, _)| first.plus(1)).filter(|_| !has("idxen")).collect();

    let bare = Bare::of(data);
    let data = register(bare.text, 8 * bytes as u32)?;
    let field = match halves.is_empty() && bare.half.is_none() {
        true => BitField::low(32),
        false => BitField::half(halves.contains(&"hi") || bare.half == Some(true)),
    };
    let differs_by_lane = |term: &_| matches!(term, Storage::Register(Register::Vector(_)));
    let is_sound = data.is_scalar() == ["s", "s_buffer"].contains(&space)
        && !(data.is_scalar() && address_parts.iter().any(differs_by_lane));
    is_sound.then_some(Access {
        is_store,
        data,
        bytes,
        field,
        is_signed,
        addressing,
        address_parts,
        index,
        high_parts,
        wave_offset,
    })
}
