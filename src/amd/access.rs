//! Decoding a load or a store.

use super::chips::Generation;
use super::instruction::{Access, Addressing, Field, Isa, Place, Register};
use super::operand::{Bare, place, register, registers};
use super::syntax::{Statement, integer};
use super::unit::Ty;

/// These only steer the caches.
const HINTS: [&str; 9] = ["glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "th", "scope"];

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
fn term(text: &str) -> Option<Place> {
    match registers(text) {
        Some((first, 1 | 2)) => Some(Place::Register(first)),
        _ if text == "off" => Some(Place::Constant(0)),
        _ => place(text, Ty::WORD),
    }
}

pub fn decode(statement: &Statement, isa: Isa) -> Option<Access> {
    let (space, is_store, kind) = match statement.mnemonic.split_once("_load_") {
        Some((space, kind)) => (space, false, kind),
        None => {
            statement.mnemonic.split_once("_store_").map(|(space, kind)| (space, true, kind))?
        }
    };
    let is_half = |word: &&str| ["d16", "hi"].contains(word);
    let (halves, sizes): (Vec<_>, Vec<_>) = kind.split('_').partition(is_half);
    let [name] = sizes[..] else { return None };
    let (bytes, is_signed) = size(name).filter(|(bytes, _)| *bytes > 0)?;

    let mut offset = 0;
    for modifier in &statement.modifiers {
        match modifier.split_once(':').unwrap_or((modifier, "")) {
            ("offset", bytes) => offset = integer(bytes)?,
            ("offen" | "addr64", _) => {}
            (hint, _) if HINTS.contains(&hint) => {}
            _ => return None,
        }
    }
    let buffer = |text, is_checked| {
        Some(Addressing::Buffer { descriptor: register(text, 128)?, is_checked })
    };
    // gfx7 counts a scalar load's constant offset in words.
    let scalar_offset = |text| match term(text)? {
        Place::Constant(words) if isa.generation == Generation::Gfx7 => {
            Some(Place::Constant(4 * words))
        }
        other => Some(other),
    };
    let flat = if space == "scratch" { Addressing::Private } else { Addressing::Flat };
    let mut wave_offset = Place::Constant(0);
    let (data, addressing, mut address_parts) = match (space, is_store, &statement.operands[..]) {
        ("buffer", _, &[data, lane, descriptor, wave]) => {
            wave_offset = term(wave)?;
            (data, buffer(descriptor, !statement.modifiers.contains(&"addr64"))?, vec![term(lane)?])
        }
        ("s_buffer", false, &[data, descriptor, at]) => {
            (data, buffer(descriptor, true)?, vec![scalar_offset(at)?])
        }
        ("s", false, &[data, base, at]) => (data, flat, vec![term(base)?, scalar_offset(at)?]),
        ("flat", false, &[data, address]) | ("flat", true, &[address, data]) => {
            (data, flat, vec![term(address)?])
        }
        ("global" | "scratch", false, &[data, lane, base])
        | ("global" | "scratch", true, &[lane, data, base]) => {
            (data, flat, vec![term(lane)?, term(base)?])
        }
        _ => return None,
    };
    address_parts.push(Place::Constant(offset as u64));
    let is_pair = |text: &&str| registers(text).filter(|&(_, count)| count == 2);
    let pairs =
        statement.operands.iter().filter(|text| !std::ptr::eq(**text, data)).filter_map(is_pair);
    let high_parts = pairs.map(|(first, _)| first.plus(1)).collect();

    let bare = Bare::of(data);
    let data = register(bare.text, 8 * bytes as u32)?;
    let field = match halves.is_empty() && bare.half.is_none() {
        true => Field::low(32),
        false => Field::half(halves.contains(&"hi") || bare.half == Some(true)),
    };
    let is_scalar = matches!(data, Register::Scalar(_));
    let is_sound = is_scalar == ["s", "s_buffer"].contains(&space)
        && !(is_scalar
            && address_parts
                .iter()
                .any(|term| matches!(term, Place::Register(Register::Vector(_)))));
    is_sound.then_some(Access {
        is_store,
        data,
        bytes,
        field,
        is_signed,
        addressing,
        address_parts,
        high_parts,
        wave_offset,
    })
}
