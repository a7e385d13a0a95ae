//! This file runs loads and stores.

use super::instruction::{Access, Addressing, Destination, Pc, Rest, Storage};
use super::integer::extend;
use super::memory::Memory;
use super::registers::RegisterFile;
use super::stop::Stop;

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

/// Whether every lane's generic address is in its private memory.
fn is_in_aperture(access: &Access, registers: &mut RegisterFile) -> Result<bool, Pc> {
    let &[high] = &access.high_parts[..] else { return Ok(false) };
    let mut words = vec![];
    registers.read(Storage::Register(high), 32, false, &mut words)?;
    Ok(words.iter().all(|&word| word == u64::from(Memory::PRIVATE_APERTURE)))
}

impl Addresses {
    /// Adds up the offset of each entry.
    fn find(&mut self, access: &Access, registers: &mut RegisterFile) -> Result<Base, Pc> {
        let is_scalar = access.data.is_scalar();
        self.offsets.clear();
        self.offsets.resize(registers.count(is_scalar), 0);
        let mut add = |registers: &mut RegisterFile, place, shift: u32| -> Result<(), Pc> {
            if place != Storage::Constant(0) {
                registers.read(place, 32, is_scalar, &mut self.term)?;
                for (sum, term) in self.offsets.iter_mut().zip(&self.term) {
                    *sum = sum.wrapping_add(term >> shift);
                }
            }
            Ok(())
        };
        let anywhere = Base::At { address: 0, size: u64::MAX };
        let base = match access.addressing {
            Addressing::Generic if is_in_aperture(access, registers)? => Base::Private,
            Addressing::Flat | Addressing::Generic => anywhere,
            Addressing::Private => Base::Private,
            Addressing::Buffer { descriptor, is_checked } => {
                let addresses = registers.known(descriptor)?;
                let address = addresses[0];
                if address == Memory::PRIVATE {
                    Base::Private
                } else if is_checked && addresses.iter().all(|&other| other == address) {
                    Base::At { address, size: registers.known(descriptor.plus(2))?[0].into() }
                } else {
                    add(registers, Storage::Register(descriptor), 0)?;
                    anywhere
                }
            }
        };
        let shift = if matches!(base, Base::Private) { registers.wave.ilog2() } else { 0 };
        add(registers, access.wave_offset, shift)?;
        access.address_parts.iter().try_for_each(|&term| add(registers, term, 0))?;
        if let Some((index, size)) = access.index {
            let size = match (size, access.addressing) {
                (None, Addressing::Buffer { descriptor, .. }) => {
                    (registers.known(descriptor.plus(1))?[0] >> 16 & 0x3fff).into()
                }
                _ => size.unwrap_or(0),
            };
            registers.read(index, 32, is_scalar, &mut self.term)?;
            self.offsets
                .iter_mut()
                .zip(&self.term)
                .for_each(|(sum, index)| *sum = sum.wrapping_add(index * size));
        }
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
            let stored = bytes.get_mut(offset as u32 as usize..)?.first_chunk_mut()?;
            if access.is_store {
                *stored = (*value as u32).to_le_bytes();
            } else {
                *value = u32::from_le_bytes(*stored).into();
            }
        }
        Some(())
    }

    pub fn transfer(
        &mut self,
        access: &Access,
        pc: Pc,
        registers: &mut RegisterFile,
        memory: &mut Memory,
    ) -> Result<(), Stop> {
        let is_scalar = access.data.is_scalar();
        let data = access.data.spanning(8 * access.bytes as u32);
        let base = match self.find(access, registers) {
            Ok(base) => base,
            Err(culprit) if access.is_store => return Err(Stop::Unknown(culprit)),
            Err(culprit) => {
                data.for_each(|register| registers.clobber(register, culprit));
                return Ok(());
            }
        };
        // The code does not always show in which unit it counts the stack, so such an address proves nothing.
        let is_by_aperture =
            access.addressing == Addressing::Generic && matches!(base, Base::Private);
        let outside = if access.is_store && !is_by_aperture {
            Stop::WildStore(pc)
        } else {
            Stop::Outside(pc)
        };
        for &high in
            access.high_parts.iter().filter(|_| memory.checks_high_words && !is_by_aperture)
        {
            registers.read(Storage::Register(high), 32, is_scalar, &mut self.term)?;
            if self.term.iter().any(|&word| word != 0) {
                return Err(outside);
            }
        }
        registers.read_leftover |= matches!(base, Base::Private) && !access.is_store;
        let size = access.bytes.min(4);
        let lanes = registers.lanes();
        let frame = memory.frame.clone().filter(|_| access.is_store);
        let leaves_frame = |offset| frame.as_ref().is_some_and(|frame| !frame.contains(&offset));
        for (word, register) in data.enumerate() {
            let place = Storage::Register(register);
            let mut culprit = None;
            if access.is_store {
                culprit = registers.read(place, 32, false, &mut self.values).err();
            }
            self.values.resize(self.offsets.len(), 0);
            let is_done =
                culprit.is_none() && self.move_words(access, base, memory, word).is_some();
            let left = if is_done { &[] } else { &self.offsets[..] };
            for (entry, (&offset, value)) in left.iter().zip(&mut self.values).enumerate() {
                let offset = (offset as u32).wrapping_add(4 * word as u32);
                let (buffer, at) = match base {
                    Base::At { size: limit, .. } if u64::from(offset) + size as u64 > limit => {
                        *value = 0;
                        continue;
                    }
                    Base::At { address, .. } => memory.find(address.wrapping_add(offset)),
                    Base::Private if is_scalar || leaves_frame(offset) => None,
                    // Deeper than the emulator's stack. A negative offset is in the caller's frame.
                    Base::Private if offset as i32 >= Memory::PRIVATE_SIZE as i32 => {
                        return Err(Stop::Outside(pc));
                    }
                    Base::Private => memory.find_private(offset, registers.lane(entry), lanes),
                }
                .ok_or(outside)?;
                if access.is_store {
                    let stored = culprit.map_or(Ok((*value >> access.field.shift) as u32), Err);
                    buffer.store(at, size, stored).ok_or(outside)?;
                } else {
                    match buffer.load(at, size).ok_or(outside)? {
                        Ok(bits) => *value = extend(bits.into(), 8 * size as u32, access.is_signed),
                        Err(unknown) => culprit = Some(unknown),
                    }
                }
            }
            match culprit {
                _ if access.is_store => {}
                Some(culprit) => registers.clobber(register, culprit),
                None => {
                    let rest = if access.field.bits < 32 { Rest::Kept } else { Rest::Zero };
                    registers.write(Destination { place, field: access.field, rest }, &self.values);
                }
            }
        }
        Ok(())
    }
}
