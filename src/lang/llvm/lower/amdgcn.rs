//! Reads AMDGPU's intrinsics that are more than one operation: those that tell of the launch, reach
//! buffers, convert 8-bit floats or form dot products.

use super::memory::LoadName;
use super::objects::Pointer;
use super::{Call, Parser, Produced, TypedValue, invalid};
use crate::float::{Float8, Scalar};
use crate::ir::{Flags, Op, ValueId};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::launch::{BUFFER_STRIDE, dispatch_packet, hidden_arguments};
use crate::lang::llvm::text::Convention;
use crate::lang::llvm::types::Ty;

/// Without `llvm.amdgcn.` and the suffixes of their types.
const NAMES: &str = "workitem.id.x workitem.id.y workitem.id.z workgroup.id.x workgroup.id.y workgroup.id.z \
    implicitarg.ptr dispatch.ptr readfirstlane \
    raw.buffer.load raw.ptr.buffer.load struct.buffer.load struct.ptr.buffer.load s.buffer.load \
    raw.buffer.store raw.ptr.buffer.store struct.buffer.store struct.ptr.buffer.store \
    cvt.fp8 cvt.bf8 cvt.pk.fp8 cvt.pk.bf8 fdot2 sdot2 udot2";

pub fn is_known(name: &str) -> bool {
    name.strip_prefix("amdgcn.")
        .is_some_and(|name| NAMES.split_whitespace().any(|known| known == name))
}

fn wrong_arguments<T>() -> Parsed<T> {
    invalid("an intrinsic has the wrong arguments")
}

impl Parser<'_> {
    pub(super) fn amdgcn(&mut self, call: &Call) -> Parsed<Produced> {
        let name = call.name.trim_start_matches("amdgcn.");
        let is_of_launch = name.starts_with("workgroup") || name.ends_with(".ptr");
        if is_of_launch && self.function.convention != Convention::Kernel {
            return Err(format!("it calls llvm.{} outside a kernel", call.name));
        }
        self.function.reads_launch |= name.ends_with(".ptr");
        Ok(Produced::Value(match (name, &call.args[..], &call.pointers[..]) {
            ("implicitarg.ptr", ..) => {
                return Ok(Produced::Pointer(self.constant_memory(&call.name, hidden_arguments())));
            }
            ("dispatch.ptr", ..) => {
                return Ok(Produced::Pointer(self.constant_memory(&call.name, dispatch_packet())));
            }
            (_, [], []) if name.starts_with("work") => self.scalar_constant(Scalar::I32, 0),
            // Each case of any other function is a lane beside others.
            ("readfirstlane", [value], []) if self.function.convention == Convention::Kernel => {
                value.clone()
            }
            ("readfirstlane", ..) => {
                return Err("it calls llvm.amdgcn.readfirstlane outside a kernel".into());
            }
            (_, [value, place @ .., _policy], &[buffer]) if name.ends_with("store") => {
                let pointer = self.in_buffer(name, buffer, place)?;
                return self.store_to(pointer, value).map(|()| Produced::Nothing);
            }
            (_, [place @ .., _policy], &[buffer]) if name.ends_with("load") => {
                let pointer = self.in_buffer(name, buffer, place)?;
                let name = LoadName { name: call.result_name.clone(), text: None };
                self.load_from(pointer, &call.returns, Some(name))?
            }
            (_, args, []) if name.starts_with("cvt") => self.float8(name, args, &call.returns)?,
            (_, [a, b, sum, clamp @ ..], []) if name.ends_with("dot2") && a.ty == b.ty => {
                if clamp.iter().any(|clamp| self.known.get(&clamp.registers[0]) != Some(&0)) {
                    return Err(format!("it calls llvm.{} with a clamp", call.name));
                }
                self.dot(name, call.flags, [a, b], sum)?
            }
            _ => return wrong_arguments(),
        }))
    }

    /// `place` is a structured access's index, and then offsets in bytes.
    fn in_buffer(
        &mut self,
        name: &str,
        mut pointer: Pointer,
        place: &[TypedValue],
    ) -> Parsed<Pointer> {
        for (at, part) in place.iter().enumerate() {
            part.integer()?;
            let size = if at == 0 && name.starts_with("struct") { BUFFER_STRIDE } else { 1 };
            let count = self.resize(part.registers[0], Op::Zext, Scalar::I64);
            pointer = self.advanced(pointer, count, size);
        }
        Ok(pointer)
    }

    /// The names of both directions are alike once their types are left out.
    fn float8(&mut self, name: &str, args: &[TypedValue], returns: &Ty) -> Parsed<TypedValue> {
        let format = Float8 { is_wide: name.ends_with("bf8"), is_fnuz: self.function.has_fnuz };
        let format = self.constant(Scalar::I32, format.number());
        let scalars: Vec<_> = args.iter().map(|arg| arg.ty.lanes()).collect::<Parsed<_>>()?;
        let part = args.last().and_then(|part| self.known.get(&part.registers[0]));
        let (Some(&part), Ok((kind, lanes))) = (part, returns.lanes()) else {
            return wrong_arguments();
        };
        let first = |at: usize| args[at].registers[0];
        let registers =
            match (kind, &scalars[..]) {
                (Scalar::F32, [(Scalar::I32, 1), _]) if lanes * (part as usize + 1) <= 4 => {
                    let widen = |lane: usize| {
                        let byte = self.part_of(first(0), lanes * part as usize + lane, Scalar::I8);
                        self.plain(Op::AmdgcnFromFloat8, &[byte, format], kind)
                    };
                    (0..lanes).map(widen).collect()
                }
                (
                    Scalar::I32,
                    [(Scalar::F32, 1), (Scalar::F32, 1), (Scalar::I32, 1), (Scalar::Bool, 1)],
                ) => {
                    let [low, high] = [0, 1]
                        .map(|at| self.plain(Op::AmdgcnToFloat8, &[first(at), format], Scalar::I8));
                    let kept = self.part_of(first(2), if part == 0 { 2 } else { 0 }, Scalar::I16);
                    vec![self.joined(
                        &if part == 0 { [low, high, kept] } else { [kept, low, high] },
                        kind,
                    )]
                }
                _ => return wrong_arguments(),
            };
        Ok(TypedValue::of(kind, registers))
    }

    /// AMD has not published in which order a float's terms are added, or where they are rounded.
    fn dot(
        &mut self,
        name: &str,
        flags: Flags,
        factors: [&TypedValue; 2],
        sum: &TypedValue,
    ) -> Parsed<TypedValue> {
        let (widen, wide) = match name {
            "fdot2" => (Op::Fpext, Scalar::F32),
            "sdot2" => (Op::Sext, Scalar::I32),
            _ => (Op::Zext, Scalar::I32),
        };
        let taken_by = if name == "fdot2" { Op::Fma } else { Op::IntAdd };
        let (kind, _) = (sum.taken_by(taken_by)?, factors[0].taken_by(taken_by)?);
        let flags = flags | Flags::REASSOC | Flags::CONTRACT | Flags::NSZ;
        let widened = |this: &mut Self, value: ValueId| {
            if this.kind(value) == wide { value } else { this.plain(widen, &[value], wide) }
        };
        let mut total = widened(self, sum.registers[0]);
        for (&a, &b) in factors[0].registers.iter().zip(&factors[1].registers) {
            let [a, b] = [a, b].map(|factor| widened(self, factor));
            total = if name == "fdot2" {
                self.emit(Op::Fma, flags, &[a, b, total], wide)
            } else {
                let product = self.plain(Op::IntMul, &[a, b], wide);
                self.plain(Op::IntAdd, &[product, total], wide)
            };
        }
        let total = if kind == wide { total } else { self.plain(Op::Fptrunc, &[total], kind) };
        Ok(TypedValue::of(kind, vec![total]))
    }
}
