//! These types carry what a sweep asks of a device, and what it gets back.

use crate::float::Format;
use crate::shader::SweepShader;
use crate::vocabulary::{Mode, Variant};
use std::collections::BTreeSet;

pub struct Stream<'a> {
    pub shader: &'a SweepShader,
    pub variant: Variant,
    pub mode: Mode,
    pub formats: BTreeSet<Format>,
    /// Of the cases.
    pub count: u64,
    /// Without this, outputs need no sentinel: that is the floor against which sweeps are timed.
    pub is_guarded: bool,
}

/// One dispatch's results.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    /// The number of its first case.
    pub start: u64,
    pub output: &'a [u8],
    /// What each element held before the dispatch.
    pub sentinel: u64,
    /// The output of a second try over the sentinel's complement, once the checker has asked.
    pub retried: Option<&'a [u8]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checking {
    Done,
    /// A result equals the sentinel, and only a second try can tell if it was written.
    Retry,
}
