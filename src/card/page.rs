//! Writes the page that tests the GPU of whoever opens it, as one file.

use super::contents::{
    OperandRuns, PageContents, PageScope, PartRecord, ProbeRecord, Purpose, ShaderRecord,
};
use super::questions::{Question, questions};
use super::recorder::{Noted, Recorder};
use crate::device::browser::{Adapter, WebShader, fills};
use crate::device::{Device, DeviceInfo, Fault, copies};
use crate::error::{Result, bad_input};
use crate::float::Format;
use crate::ir::Param;
use crate::render::{pack, pack_bytes};
use crate::run::{Job, run_job};
use crate::shader::{Shader, loaded_words, with_names};
use crate::vocabulary::{Level, Variant};
use askama::Template;
use foldhash::HashMap;
use index_vec::IndexVec;
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;
use strum::VariantArray;

const FORMATS: [Format; 2] = [Format::F32, Format::F16];

#[derive(Template)]
#[template(path = "card/card.html")]
struct CardPage {
    version: &'static str,
    /// Where a saved file is sent, if the project has an address.
    address: Option<String>,
    contents: String,
    operands: String,
    script_data: String,
}

/// What the script needs beside the contents, and does not save.
#[derive(Serialize)]
struct ScriptData<'a> {
    shaders: Vec<Runnable>,
    probes: Vec<Wording<'a>>,
    questions: Vec<Question>,
    /// How each folded variant is told to the visitor.
    folded: BTreeMap<Variant, &'static str>,
}

#[derive(Serialize)]
struct Runnable {
    #[serde(flatten)]
    shader: WebShader,
    fills: [u32; 2],
    /// The words of its input.
    words: usize,
    parts: Vec<PartLayout>,
}

/// Where a part's operands and results lie. Each list of positions holds the steps from one to the
/// next, since those repeat and so pack well.
#[derive(Serialize)]
struct PartLayout {
    /// The columns that are loaded, and the case that each row takes them from.
    loads: Vec<usize>,
    rows: Vec<i64>,
    /// Each case's first element of the output.
    places: Vec<i64>,
}

#[derive(Serialize)]
struct Wording<'a> {
    expression: String,
    operands: &'a [Param],
}

fn steps(positions: impl Iterator<Item = usize>) -> Vec<i64> {
    let step =
        |last: &mut i64, next: usize| Some(next as i64 - std::mem::replace(last, next as i64));
    positions.scan(0, step).collect()
}

fn runnable(Noted { batch, .. }: &Noted) -> (Runnable, u32) {
    let shader = Shader::for_browser(batch);
    let layout = |at: usize| {
        let probe = &batch.parts[at].probe;
        let columns: Vec<_> = ProbeRecord::new(probe).columns().collect();
        let column = |word| columns.iter().position(|column| *column == word);
        PartLayout {
            loads: loaded_words(probe, batch.variant).filter_map(column).collect(),
            rows: steps(shader.loaded_cases[at].iter().copied()),
            places: steps(shader.places[at].iter().map(|place| place.first)),
        }
    };
    let runnable = Runnable {
        shader: WebShader::new(batch, &shader),
        fills: fills(shader.element),
        words: shader.input.len(),
        parts: (0..batch.parts.len()).map(layout).collect(),
    };
    (runnable, shader.element)
}

fn when_folded(variant: Variant) -> &'static str {
    match variant {
        Variant::Literal => "when the browser folds it",
        Variant::Override => "when the browser folds it from overrides",
        Variant::Constant => "when the driver gets it with constants",
        _ => "when one operand is a constant",
    }
}

/// Every shader that a run and a profile would give a browser that has f16, and the questions'.
fn note_shaders(scope: &PageScope, device: &DeviceInfo) -> Result<(Vec<Noted>, Vec<Question>)> {
    let plan = scope.plan(device)?;
    let mut noted = vec![];
    let mut note = |purpose, batches: [_; 2]| {
        let mut recorder = Recorder::new(device, purpose, vec![]);
        for batch in &batches {
            recorder.run(batch).map_err(Fault::into_error)?;
        }
        noted.extend(recorder.noted);
        Ok((noted.len() - batches.len()..noted.len()).collect())
    };
    for format in FORMATS {
        let variants = [Variant::Runtime, Variant::Literal];
        note(Purpose::Transport, variants.map(|variant| copies(format, variant)))?;
    }
    let mut questions: Vec<_> = FORMATS.into_iter().flat_map(questions).collect();
    for question in &mut questions {
        question.shaders = note(Purpose::Question, question.batches(&plan.catalogue))?;
    }

    let profile = scope.of_profile();
    let of_profile = |job| {
        let mut recorder = Recorder::new(device, Purpose::Profile, vec![]);
        profile.observe(&plan.catalogue, job, &mut recorder).map(|_| recorder.noted)
    };
    let of_catalogue = |job: Job| {
        let subjects = job.subjects.iter().map(|(_, probe)| probe.clone()).collect();
        let mut recorder = Recorder::new(device, Purpose::Catalogue, subjects);
        run_job(&plan, &job, &mut recorder).map(|_| recorder.noted)
    };
    let mut jobs = plan.jobs();
    jobs.retain(|job| job.subjects[0].1.ty.scalar != Format::F64.into());
    let groups = (profile.jobs(device).into_par_iter().map(of_profile))
        .chain(jobs.into_par_iter().map(of_catalogue));
    noted.extend(groups.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    if noted.iter().all(|shader| shader.purpose != Purpose::Catalogue) {
        return Err(bad_input!("a browser can run none of these probes: it has only f32 and f16"));
    }
    Ok((noted, questions))
}

pub fn page(scope: PageScope) -> Result<String> {
    if scope.level == Level::Thorough {
        return Err(bad_input!(
            "a page cannot hold --level thorough; use `run --level thorough --device chromium`"
        ));
    }
    let (noted, questions) =
        note_shaders(&scope, &Adapter { has_f16: true, ..Adapter::default() }.info())?;
    let (runnables, elements): (Vec<_>, Vec<_>) = noted.par_iter().map(runnable).unzip();
    let mut numbers = HashMap::default();
    let mut records = IndexVec::new();
    let mut wordings = vec![];
    let mut operands = OperandRuns::default();
    let mut shaders = IndexVec::new();
    for (Noted { purpose, batch, controls }, element) in noted.iter().zip(elements) {
        let mut parts = vec![];
        for (part, &is_control) in batch.parts.iter().zip(controls) {
            let record = ProbeRecord::new(&part.probe);
            let columns = operands.add(&record, &part.cases);
            let probe = *numbers.entry(record.clone()).or_insert_with(|| {
                wordings.push(Wording {
                    expression: with_names(&part.probe),
                    operands: &part.probe.params,
                });
                records.push(record)
            });
            parts.push(PartRecord { probe, is_control, cases: part.cases.len(), columns });
        }
        shaders.push(ShaderRecord {
            purpose: *purpose,
            variant: batch.variant,
            element,
            needs_f16: batch.formats().contains(&Format::F16),
            is_by_case: batch.variant.by_front_end(),
            parts,
        });
    }

    let folded = Variant::VARIANTS
        .iter()
        .filter(|&&variant| variant.is_folded() && variant != Variant::Specialized);
    let data = ScriptData {
        shaders: runnables,
        probes: wordings,
        questions,
        folded: folded.map(|&variant| (variant, when_folded(variant))).collect(),
    };
    let version = env!("CARGO_PKG_VERSION");
    let contents = PageContents { foldcheck: version.into(), scope, probes: records, shaders };
    let (script_data, (contents, operands)) = rayon::join(
        || pack(&data),
        || (pack(&contents), pack_bytes(bytemuck::cast_slice(&operands.words))),
    );
    let address = crate::render::address_for_results();
    let page = CardPage { version, address, contents, operands, script_data };
    Ok(page.render().expect("rendering to a string cannot fail"))
}
