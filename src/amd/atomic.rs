//! This file decodes an atomic instruction as a load, a computation and a store. That is all it is
//! where no two lanes share an address, as in every call that the emulator is given.

use super::access;
use super::alu::{AluState, DataType, Kernel, kernel};
use super::families::integer_family;
use super::instruction::{
    Access, Action, AluOperation, BitField, Destination, Isa, Register, Rest, SourceOperand,
    Storage,
};
use super::operand::register;
use super::syntax::Statement;
use crate::float::Format;
use crate::softfloat::{Fpu, MinMaxNan, Policy};
use itertools::Itertools;

/// The memory's own adders ignore the mode, and which of them flush differs by chip and by address.
fn in_memory(alu: &AluState, compute: impl Fn(Fpu) -> u64) -> u64 {
    let keeping =
        Fpu { policy: Policy { min_max_nan: MinMaxNan::Number, ..Policy::IEEE }, ..alu.fpu };
    alu.either(compute(keeping), compute(super::float::flushing(keeping)))
}

/// What becomes of the old value and the data, and their type.
fn operation(name: &str) -> Option<(Kernel, DataType)> {
    let (types, words): (Vec<_>, Vec<_>) =
        name.split('_').map(|word| DataType::parse(word).ok_or(word)).partition_result();
    let bits = if words.contains(&"x2") { 64 } else { 32 };
    let word = words.iter().find(|word| **word != "pk")?;
    // Older chips have the type in the name.
    let (ty, word) = match (types.first(), *word) {
        (Some(&ty), _) => (ty, *word),
        (_, "fmin" | "fmax") => {
            (DataType::Float(if bits == 64 { Format::F64 } else { Format::F32 }), &word[1..])
        }
        (_, "smin" | "smax") => (DataType::Signed(bits), &word[1..]),
        (_, "umin" | "umax") => (DataType::Unsigned(bits), &word[1..]),
        _ => (DataType::Unsigned(bits), *word),
    };
    let kernel: Kernel = match (word, ty.format()) {
        _ if words.iter().any(|word| ["cond", "clamp"].contains(word)) => return None,
        ("add", Some(_)) => kernel!(|alu, old, data| in_memory(alu, |fpu| fpu.add(old, data))),
        ("min", Some(_)) => kernel!(|alu, old, data| in_memory(alu, |fpu| fpu.min(old, data))),
        ("max", Some(_)) => kernel!(|alu, old, data| in_memory(alu, |fpu| fpu.max(old, data))),
        (_, Some(_)) => return None,
        ("swap", _) => kernel!(|_, _, data| data),
        ("cmpswap", _) => {
            kernel!(|_, old, data, expected| if old == expected { data } else { old })
        }
        ("inc", _) => kernel!(|_, old, bound| if old >= bound { 0 } else { old + 1 }),
        ("dec", _) => kernel!(|_, old, bound| old.wrapping_sub(1).min(bound)),
        ("add" | "sub" | "min" | "max" | "and" | "or" | "xor", _) => {
            integer_family(word, false)?.kernel
        }
        _ => return None,
    };
    Some((kernel, ty))
}

pub fn decode(statement: &Statement, isa: Isa) -> Option<Action> {
    let (space, name) = statement.mnemonic.split_once("_atomic_")?;
    let (kernel, ty) = operation(name)?;
    let bits = ty.bits().max(32);
    let asks_for_old =
        |modifier: &&str| ["glc", "sc0"].contains(modifier) || modifier.contains("RETURN");
    let returns = statement.modifiers.iter().any(asks_for_old);
    let (returned, data, address) = match (space, &statement.operands[..]) {
        ("buffer", [data, address @ ..]) => (None, *data, address.to_vec()),
        (_, [returned, lane, data, base @ ..]) if returns => {
            (Some(register(returned, bits)?), *data, [&[*lane], base].concat())
        }
        (_, [lane, data, base @ ..]) => (None, *data, [&[*lane], base].concat()),
        _ => return None,
    };
    let values = if name.starts_with("cmpswap") { 2 } else { 1 };
    let data = register(data, values * bits)?;
    let [old, new] = Register::ATOMIC;

    let mnemonic = format!("{space}_load_b{bits}");
    let operands = [&[if bits == 64 { "v[0:1]" } else { "v0" }], &address[..]].concat();
    let load =
        access::decode(&Statement { mnemonic: &mnemonic, operands, ..statement.clone() }, isa)?;
    let fields = if ty.bits() == 16 {
        vec![BitField::half(false), BitField::half(true)]
    } else {
        vec![BitField::low(bits)]
    };
    let of_field = |field: BitField| {
        let places =
            [old].into_iter().chain((0..values).map(|at| data.plus((at * bits / 32) as usize)));
        let sources = places.map(|place| SourceOperand {
            field,
            ..SourceOperand::plain(Storage::Register(place), ty)
        });
        let rest = if field.shift > 0 { Rest::Kept } else { Rest::Zero };
        AluOperation::plain(
            kernel,
            sources.collect(),
            ty,
            Destination { place: Storage::Register(new), field, rest },
        )
    };
    let whole = DataType::Unsigned(bits as u8);
    let give_back = returns.then(|| {
        let source = SourceOperand::plain(Storage::Register(old), whole);
        AluOperation::plain(
            kernel!(|_, old| old),
            vec![source],
            whole,
            Destination::whole(returned.unwrap_or(data), bits),
        )
    });
    let compute = |operations| Action::Compute { operations, clobbers: vec![] };
    Some(Action::Atomic(Box::new([
        Action::Access(Access { data: old, ..load.clone() }),
        compute(fields.into_iter().map(of_field).collect()),
        Action::Access(Access { data: new, is_store: true, ..load }),
        compute(give_back.into_iter().collect()),
    ])))
}
