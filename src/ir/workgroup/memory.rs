//! Holds the variables that a workgroup shares, and notices a race on one.

use super::halt::Halt;
use super::recorder::Known;
use crate::ir::ValueId;

/// A use of a variable since the last barrier.
#[derive(Clone, Copy)]
struct CellUse {
    /// `None` if there were several.
    invocation: Option<usize>,
    line: u32,
    barriers: usize,
}

struct SharedCell {
    variable: ValueId,
    known: Known,
    load: Option<CellUse>,
    store: Option<CellUse>,
    was_read_first: bool,
    is_in_buffer: bool,
}

pub struct SharedMemory {
    cells: Vec<SharedCell>,
    /// How many have ordered workgroup memory, and how many the buffers.
    barriers: [usize; 2],
}

impl SharedMemory {
    pub fn new(starts: impl Iterator<Item = (ValueId, Known, bool)>) -> Self {
        let cell = |(variable, known, is_in_buffer)| SharedCell {
            variable,
            is_in_buffer,
            known,
            load: None,
            store: None,
            was_read_first: false,
        };
        Self { cells: starts.map(cell).collect(), barriers: [0; 2] }
    }

    pub fn pass_barrier(&mut self, orders: [bool; 2]) {
        self.barriers = [0, 1].map(|at| self.barriers[at] + usize::from(orders[at]));
    }

    fn barriers_of(&self, cell: &SharedCell) -> usize {
        self.barriers[usize::from(cell.is_in_buffer)]
    }

    /// The line of a visit, if it is another invocation's and no barrier has come since.
    fn rival(&self, cell: &SharedCell, visit: Option<CellUse>, invocation: usize) -> Option<u32> {
        visit
            .filter(|visit| {
                visit.barriers == self.barriers_of(cell) && visit.invocation != Some(invocation)
            })
            .map(|visit| visit.line)
    }

    fn visit(
        &self,
        cell: &SharedCell,
        earlier: Option<CellUse>,
        invocation: usize,
        line: u32,
    ) -> Option<CellUse> {
        let rival = self.rival(cell, earlier, invocation);
        Some(CellUse {
            invocation: rival.is_none().then_some(invocation),
            line: rival.unwrap_or(line),
            barriers: self.barriers_of(cell),
        })
    }

    pub fn load(&mut self, at: usize, invocation: usize, line: u32) -> Result<Known, Halt> {
        let cell = &self.cells[at];
        if let Some(write) = self.rival(cell, cell.store, invocation) {
            return Err(Halt::Race { is_in_buffer: cell.is_in_buffer, lines: [write, line] });
        }
        let load = self.visit(cell, cell.load, invocation, line);
        let cell = &mut self.cells[at];
        (cell.load, cell.was_read_first) = (load, cell.was_read_first || cell.store.is_none());
        Ok(cell.known)
    }

    /// Several may store one and the same value.
    pub fn store(
        &mut self,
        at: usize,
        known: Known,
        invocation: usize,
        line: u32,
    ) -> Result<(), Halt> {
        let cell = &self.cells[at];
        let writer = self.rival(cell, cell.store, invocation).filter(|_| cell.known != known);
        if let Some(other) = writer.or(self.rival(cell, cell.load, invocation)) {
            return Err(Halt::Race { is_in_buffer: cell.is_in_buffer, lines: [line, other] });
        }
        (self.cells[at].store, self.cells[at].known) =
            (self.visit(cell, cell.store, invocation, line), known);
        Ok(())
    }

    pub fn read(&self) -> impl Iterator<Item = ValueId> {
        self.cells.iter().filter(|cell| cell.was_read_first).map(|cell| cell.variable)
    }

    pub fn written(&self) -> impl Iterator<Item = (ValueId, Known)> {
        self.cells
            .iter()
            .filter(|cell| cell.store.is_some())
            .map(|cell| (cell.variable, cell.known))
    }
}
