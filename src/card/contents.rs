//! Describes what a page runs, in the form in which its saved file says so.
//!
//! This is a stored format. It names each probe and holds every operand, so that a later version
//! can judge the file whatever it would run itself.

use crate::device::DeviceInfo;
use crate::error::Result;
use crate::float::{Scalar, Type};
use crate::ir::Case;
use crate::model::Model;
use crate::probe::{Catalogue, Probe};
use crate::report::{InputDigest, Selection, Settings};
use crate::run::Plan;
use crate::survey::ProfileScope;
use crate::vocabulary::{Level, Mode, ProbeId, Variant};
use crate::words::words;
use foldhash::HashMap;
use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

/// Operands and results are stored in runs of this many words. Many probes share most of their runs.
pub const RUN: usize = 64;

index_vec::define_index_type! { pub struct PageProbeId = usize; }
index_vec::define_index_type! { pub struct PageShaderId = usize; }

#[derive(Serialize, Deserialize)]
pub struct PageContents {
    /// The version that wrote the page.
    pub foldcheck: String,
    pub scope: PageScope,
    pub probes: IndexVec<PageProbeId, ProbeRecord>,
    pub shaders: IndexVec<PageShaderId, ShaderRecord>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PageScope {
    pub level: Level,
    pub seed: u64,
    pub selection: Selection,
    /// A profile's fresh cases for each operation.
    pub samples: u32,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProbeRecord {
    pub id: ProbeId,
    /// Of its operations, as in a baseline.
    pub digest: String,
    /// The type of each entry of a case.
    pub inputs: Vec<Scalar>,
    pub result: Type,
}

words! {
    /// What a shader is run for. A page runs them in this order.
    pub enum Purpose { Transport, Question, Profile, Catalogue }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShaderRecord {
    pub purpose: Purpose,
    pub variant: Variant,
    /// The bits in each lane of its results: 16 or 32.
    pub element: u32,
    pub needs_f16: bool,
    /// Whether each case is a piece that can fail by itself. Otherwise each part is.
    pub is_by_case: bool,
    pub parts: Vec<PartRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PartRecord {
    pub probe: PageProbeId,
    /// Whether it only shows whom to blame for another probe's results.
    pub is_control: bool,
    pub cases: usize,
    /// For each 32-bit word of a case, lowest first, the numbers of the runs that hold it.
    pub columns: Vec<Vec<u32>>,
}

impl PageScope {
    pub fn new(level: Level, filters: Vec<String>, types: Vec<Type>) -> Self {
        // WebGPU has no other mode.
        let selection = Selection { filters, types, variants: vec![], modes: vec![Mode::Default] };
        Self { level, seed: 1, selection, samples: if level == Level::Quick { 100 } else { 500 } }
    }

    pub fn plan(&self, device: &DeviceInfo) -> Result<Plan> {
        let catalogue = Catalogue::built_in();
        let model = Model::ieee();
        let settings = Settings {
            level: self.level,
            seed: self.seed,
            model: model.name.clone(),
            selection: self.selection.clone(),
            shard: None,
            catalogue: catalogue.digest(),
            device_arguments: ["--device", "chromium"].map(Into::into).into(),
            replay_arguments: vec![],
        };
        Plan::new(catalogue, model, settings, device.clone())
    }

    pub fn of_profile(&self) -> ProfileScope {
        let selection = Selection { filters: vec![], ..self.selection.clone() };
        ProfileScope { selection, seed: self.seed, samples: self.samples as usize }
    }
}

impl ProbeRecord {
    pub fn new(probe: &Probe) -> Self {
        Self {
            id: probe.id(),
            digest: InputDigest::new(probe).finish(),
            inputs: probe.inputs().collect(),
            result: probe.result(),
        }
    }

    /// For each column, its entry of a case and its lowest bit there.
    pub fn columns(&self) -> impl Iterator<Item = (usize, u32)> {
        let shifts = |scalar: &Scalar| (0..scalar.width()).step_by(32);
        let inputs = self.inputs.iter().enumerate();
        inputs.flat_map(move |(input, scalar)| shifts(scalar).map(move |shift| (input, shift)))
    }
}

/// Every distinct run of operands, one after the other.
#[derive(Default)]
pub struct OperandRuns {
    pub words: Vec<u32>,
    numbers: HashMap<[u32; RUN], u32>,
}

impl OperandRuns {
    pub fn add(&mut self, probe: &ProbeRecord, cases: &[Case]) -> Vec<Vec<u32>> {
        let mut column = |(input, shift): (usize, u32)| {
            let mut number = |cases: &[Case]| {
                let word =
                    |at| cases.get(at).map_or(0, |case: &Case| (case[input] >> shift) as u32);
                let run = std::array::from_fn(word);
                *self.numbers.entry(run).or_insert_with(|| {
                    self.words.extend(run);
                    (self.words.len() / RUN - 1) as u32
                })
            };
            cases.chunks(RUN).map(&mut number).collect()
        };
        probe.columns().map(&mut column).collect()
    }
}

/// Whether some runs' numbers stand for `count` words of `words`, as [`read_runs`] needs.
pub fn runs_fit(runs: &[u32], count: usize, words: &[u32]) -> bool {
    runs.len() == count.div_ceil(RUN) && runs.iter().all(|&run| (run as usize) < words.len() / RUN)
}

/// Their words, and then the zeros that fill the last run.
pub fn read_runs<'a>(runs: &'a [u32], words: &'a [u32]) -> impl Iterator<Item = u32> + 'a {
    runs.iter().flat_map(|&run| &words[run as usize * RUN..][..RUN]).copied()
}

impl PartRecord {
    pub fn fits(&self, probe: &ProbeRecord, words: &[u32]) -> bool {
        self.columns.len() == probe.columns().count()
            && self.columns.iter().all(|runs| runs_fit(runs, self.cases, words))
    }

    pub fn cases(&self, probe: &ProbeRecord, words: &[u32]) -> Vec<Case> {
        let mut cases = vec![vec![0; probe.inputs.len()]; self.cases];
        for ((input, shift), runs) in probe.columns().zip(&self.columns) {
            for (case, word) in cases.iter_mut().zip(read_runs(runs, words)) {
                case[input] |= u64::from(word) << shift & probe.inputs[input].mask();
            }
        }
        cases
    }
}
