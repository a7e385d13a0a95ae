//! Running a load or a store.

use super::instruction::{Access, Addressing, Destination, Place, Register, Rest};
use super::integer::extend;
use super::memory::Memory;
use super::registers::{Culprit, Registers};

pub enum Failure {
    /// The address is not known.
    Address(Culprit),
    Outside,
    /// The code needs more private memory than the emulator has.
    StackTooDeep,
}

/// Where each entry of a column goes.
#[derive(Default)]
pub struct Addresses {
    offsets: Vec<u64>,
    term: Vec<u64>,
    values: Vec<u64>,
}

/// What the offsets count from.
#[derive(Clone, Copy)]
enum Base {
    Private,
    /// Past `size` bytes, a load gives zero and a store is dropped.
    At {
        address: u32,
        size: u64,
    },
}

impl Addresses {
    fn add(
        &mut self,
        registers: &mut Registers,
        place: Place,
        is_scalar: bool,
        shift: u32,
    ) -> Result<(), Culprit> {
        if place != Place::Constant(0) {
            registers.read(place, 32, is_scalar, &mut self.term)?;
            self.offsets
                .iter_mut()
                .zip(&self.term)
                .for_each(|(sum, term)| *sum = sum.wrapping_add(term >> shift));
        }
        Ok(())
    }

    fn find(
        &mut self,
        access: &Access,
        registers: &mut Registers,
        wave: usize,
    ) -> Result<Base, Culprit> {
        let is_scalar = matches!(access.data, Register::Scalar(_));
        self.offsets.clear();
        self.offsets.resize(registers.count(is_scalar), 0);
        let anywhere = Base::At { address: 0, size: u64::MAX };
        let base = match access.addressing {
            Addressing::Flat => anywhere,
            Addressing::Private => Base::Private,
            Addressing::Buffer { descriptor, is_checked } => {
                let addresses = registers.known(descriptor)?;
                let address = addresses[0];
                if address == Memory::PRIVATE {
                    Base::Private
                } else if is_checked && addresses.iter().all(|&own| own == address) {
                    Base::At { address, size: registers.known(descriptor.plus(2))?[0].into() }
                } else {
                    self.add(registers, Place::Register(descriptor), is_scalar, 0)?;
                    anywhere
                }
            }
        };
        let shift = if matches!(base, Base::Private) { wave.ilog2() } else { 0 };
        self.add(registers, access.wave_offset, is_scalar, shift)?;
        access
            .address_parts
            .iter()
            .try_for_each(|&term| self.add(registers, term, is_scalar, 0))?;
        Ok(base)
    }

    /// The usual case, on which sweeps spend their time: whole words, all known, inside one buffer.
    fn move_words(
        &mut self,
        access: &Access,
        base: Base,
        memory: &mut Memory,
        word: usize,
    ) -> Option<()> {
        let Base::At { address, size } = base else { return None };
        let (buffer, start) = memory.find(address)?;
        if access.bytes < 4 || !buffer.unknown.is_empty() {
            return None;
        }
        let end = buffer.bytes.len().min(start.saturating_add(size as usize));
        let bytes = buffer.bytes.get_mut(start + 4 * word..end)?;
        for (&offset, value) in self.offsets.iter().zip(&mut self.values) {
            let own = bytes.get_mut(offset as u32 as usize..)?.first_chunk_mut()?;
            if access.is_store {
                *own = (*value as u32).to_le_bytes();
            } else {
                *value = u32::from_le_bytes(*own).into();
            }
        }
        Some(())
    }

    pub fn transfer(
        &mut self,
        access: &Access,
        registers: &mut Registers,
        memory: &mut Memory,
        wave: usize,
    ) -> Result<(), Failure> {
        let base = match self.find(access, registers, wave) {
            Ok(base) => base,
            Err(culprit) if access.is_store => return Err(Failure::Address(culprit)),
            Err(culprit) => {
                let data = access.data.spanning(8 * access.bytes as u32);
                data.for_each(|register| registers.spoil(register, culprit));
                return Ok(());
            }
        };
        for &high in access.high_parts.iter().filter(|_| memory.checks_high_words) {
            let is_scalar = matches!(access.data, Register::Scalar(_));
            let read = registers.read(Place::Register(high), 32, is_scalar, &mut self.term);
            read.map_err(Failure::Address)?;
            if self.term.iter().any(|&word| word != 0) {
                return Err(Failure::Outside);
            }
        }
        registers.read_leftover |= matches!(base, Base::Private) && !access.is_store;
        let size = access.bytes.min(4);
        let lanes = registers.lanes();
        let is_scalar = matches!(access.data, Register::Scalar(_));
        for (word, register) in access.data.spanning(8 * access.bytes as u32).enumerate() {
            let mut culprit = None;
            if access.is_store {
                culprit =
                    registers.read(Place::Register(register), 32, false, &mut self.values).err();
            }
            self.values.resize(self.offsets.len(), 0);
            let is_done =
                culprit.is_none() && self.move_words(access, base, memory, word).is_some();
            let left = self.offsets.iter().zip(&mut self.values).take(if is_done {
                0
            } else {
                usize::MAX
            });
            for (entry, (&offset, value)) in left.enumerate() {
                let offset = (offset as u32).wrapping_add(4 * word as u32);
                let (buffer, at) = match base {
                    Base::At { size: limit, .. } if u64::from(offset) + size as u64 > limit => {
                        *value = 0;
                        continue;
                    }
                    Base::At { address, .. } => memory.find(address.wrapping_add(offset)),
                    Base::Private if is_scalar => None,
                    Base::Private
                        if access.is_store
                            && memory.frame.as_ref().is_some_and(|own| !own.contains(&offset)) =>
                    {
                        None
                    }
                    // A negative offset is in the caller's frame.
                    Base::Private if offset as i32 >= Memory::PRIVATE_SIZE as i32 => {
                        return Err(Failure::StackTooDeep);
                    }
                    Base::Private => memory.find_private(offset, registers.lane(entry), lanes),
                }
                .ok_or(Failure::Outside)?;
                if access.is_store {
                    let stored = culprit.map_or(Ok((*value >> access.field.shift) as u32), Err);
                    buffer.store(at, size, stored).ok_or(Failure::Outside)?;
                } else {
                    match buffer.load(at, size).ok_or(Failure::Outside)? {
                        Ok(loaded) => {
                            *value = extend(loaded.into(), 8 * size as u32, access.is_signed)
                        }
                        Err(unknown) => culprit = Some(unknown),
                    }
                }
            }
            match culprit {
                _ if access.is_store => {}
                Some(culprit) => registers.spoil(register, culprit),
                None => {
                    let rest = if access.field.bits < 32 { Rest::Kept } else { Rest::Zero };
                    let place = Place::Register(register);
                    registers.write(Destination { place, field: access.field, rest }, &self.values);
                }
            }
        }
        Ok(())
    }
}
