//! A [`Recorder`] is a device that runs nothing, and notes each shader that a browser would get.

use super::contents::Purpose;
use crate::device::{Device, DeviceInfo, Fault, Screened, uniformly};
use crate::probe::Probe;
use crate::shader::{Batch, BatchResults};
use crate::vocabulary::{CaseResult, Outcome};
use foldhash::HashSet;
use std::sync::Arc;

pub struct Noted {
    pub purpose: Purpose,
    /// No part has a case twice.
    pub batch: Batch,
    /// For each part, whether it is a control.
    pub controls: Vec<bool>,
}

pub struct Recorder<'a> {
    info: &'a DeviceInfo,
    purpose: Purpose,
    /// The probes under test. With none, every probe is.
    subjects: Vec<Arc<Probe>>,
    pub noted: Vec<Noted>,
}

impl<'a> Recorder<'a> {
    pub fn new(info: &'a DeviceInfo, purpose: Purpose, subjects: Vec<Arc<Probe>>) -> Self {
        Self { info, purpose, subjects, noted: vec![] }
    }
}

impl Device for Recorder<'_> {
    fn info(&self) -> &DeviceInfo {
        self.info
    }

    /// With no results there is no fault, so nothing is asked twice.
    fn run(&mut self, asked: &Batch) -> Result<BatchResults, Fault> {
        let mut batch = Screened::new(self.info, asked).rest;
        let mut controls = vec![];
        for part in &mut batch.parts {
            let mut seen = HashSet::default();
            part.cases.retain(|case| seen.insert(case.clone()));
            let is_subject = self.subjects.iter().any(|subject| Arc::ptr_eq(subject, &part.probe));
            controls.push(!self.subjects.is_empty() && !is_subject);
        }
        if !batch.parts.is_empty() {
            self.noted.push(Noted { purpose: self.purpose, batch, controls });
        }
        Ok(uniformly(asked, &CaseResult::missing(Outcome::NotExecuted, "")))
    }
}
