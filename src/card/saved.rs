//! Reads the file that the page saves. It comes from a stranger, so nothing in it is trusted.

use super::contents::{
    PageContents, PageShaderId, PartRecord, ProbeRecord, ShaderRecord, runs_fit,
};
use crate::device::browser::{Adapter, Failure};
use crate::error::{Error, Result, bad_input, excerpt};
use crate::files::{limited, text_of};
use crate::words::words;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

/// The version of this file's format that the page writes.
const FORMAT: u32 = 1;
/// Each is several times what a whole page needs.
const MOST_UNPACKED: u64 = 64 << 20;
const MOST_OPERANDS: usize = 32 << 20;

#[derive(Deserialize)]
struct Head {
    format: Option<u32>,
    kind: Option<String>,
}

/// The four long fields are gzip in base64.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedFile {
    #[serde(rename = "format")]
    _format: u32,
    #[serde(rename = "kind")]
    _kind: String,
    /// A line for whoever looks into the file.
    about: String,
    contents: String,
    operands: String,
    log: String,
    results: String,
    /// Of those five, with a line end between each two.
    sha256: String,
}

words! {
    pub enum Ending { Finished, Stopped, Lost, Failed }
}

/// What happened while the page ran.
#[derive(Deserialize)]
pub struct Log {
    pub adapter: Adapter,
    pub ending: Ending,
    /// The shaders that gave results, in order.
    pub ran: Vec<Ran>,
    pub losses: Vec<DeviceLoss>,
}

#[derive(Deserialize)]
pub struct Ran {
    pub shader: PageShaderId,
    pub failures: Vec<Failure>,
    /// For each part and each of two tries, the numbers of the runs that hold its cases' lanes.
    pub results: Vec<[Vec<u32>; 2]>,
}

/// The device was lost while this shader was compiled or run.
#[derive(Deserialize)]
pub struct DeviceLoss {
    pub shader: PageShaderId,
    pub message: String,
}

/// Every number in it that points somewhere has been checked.
pub struct Saved {
    pub contents: PageContents,
    pub operands: Vec<u32>,
    pub log: Log,
    pub results: Vec<u32>,
}

pub fn sha256(bytes: &[u8]) -> String {
    use sha2::Digest;
    sha2::Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn damaged(why: impl ToString) -> Error {
    bad_input!("it is damaged: {}", excerpt(&why.to_string()))
}

fn unpack(text: &str) -> Result<Vec<u8>> {
    let packed = BASE64_STANDARD.decode(text).map_err(damaged)?;
    limited(flate2::read::GzDecoder::new(&packed[..]), "a part of it", MOST_UNPACKED)
}

fn unpack_words(text: &str) -> Result<Vec<u32>> {
    Ok(unpack(text)?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

fn parse(text: &str) -> Result<SavedFile> {
    const FOREIGN: &str = "it is neither a file that the page saved nor an archive of `card`";
    let head: Head = serde_json::from_str(text).map_err(|error| match error.is_eof() {
        true => bad_input!("it is empty or truncated; ask for it again"),
        false => bad_input!("{FOREIGN}"),
    })?;
    match (head.kind.as_deref(), head.format) {
        (Some("page"), Some(FORMAT)) => {}
        (Some("page"), Some(format)) if format > FORMAT => {
            return Err(bad_input!(
                "it has format {format}, which is newer than this foldcheck reads ({FORMAT}); \
                 upgrade foldcheck"
            ));
        }
        _ => return Err(bad_input!("{FOREIGN}")),
    }
    let file: SavedFile = serde_json::from_str(text).map_err(damaged)?;
    let fields = [&*file.about, &file.contents, &file.operands, &file.log, &file.results];
    if sha256(fields.join("\n").as_bytes()) != file.sha256 {
        return Err(bad_input!("it was changed after the page saved it; ask for it again"));
    }
    Ok(file)
}

impl ShaderRecord {
    fn pieces(&self) -> usize {
        self.parts.iter().map(|part| if self.is_by_case { part.cases } else { 1 }).sum()
    }
}

fn check_contents(contents: &PageContents, operands: &[u32]) -> Result<()> {
    let mut total = 0usize;
    for shader in &contents.shaders {
        if ![16, 32].contains(&shader.element) || shader.parts.is_empty() {
            return Err(damaged("a shader is not described"));
        }
        for part in &shader.parts {
            let fits = |probe: &&ProbeRecord| {
                part.fits(probe, operands) && probe.result.scalar.width() <= shader.element
            };
            let probe = contents.probes.get(part.probe).filter(fits);
            let probe = probe.ok_or_else(|| damaged("a shader lacks its probe or operands"))?;
            // A case costs memory even if it has no operand.
            total = total.saturating_add(part.cases.saturating_mul(4 + probe.inputs.len()));
        }
    }
    if total > MOST_OPERANDS || contents.scope.samples > crate::survey::SAMPLES {
        return Err(bad_input!("it names more cases than any page runs"));
    }
    Ok(())
}

pub fn read(bytes: &[u8]) -> Result<Saved> {
    let file = parse(&text_of(bytes))?;
    let contents: PageContents =
        serde_json::from_slice(&unpack(&file.contents)?).map_err(damaged)?;
    let operands = unpack_words(&file.operands)?;
    let log: Log = serde_json::from_slice(&unpack(&file.log)?).map_err(damaged)?;
    let results = unpack_words(&file.results)?;
    check_contents(&contents, &operands)?;

    let has_results = |(part, tries): (&PartRecord, &[Vec<u32>; 2])| {
        let lanes = part.cases * contents.probes[part.probe].result.lanes;
        tries.iter().all(|runs| runs_fit(runs, lanes, &results))
    };
    let is_sound = |ran: &Ran| {
        contents.shaders.get(ran.shader).is_some_and(|shader| {
            let pieces = shader.pieces();
            ran.failures.is_sorted_by(|a, b| a.piece < b.piece)
                && ran.failures.iter().all(|failure| failure.piece < pieces)
                && ran.results.len() == shader.parts.len()
                && shader.parts.iter().zip(&ran.results).all(has_results)
        })
    };
    if !log.ran.is_sorted_by(|a, b| a.shader < b.shader)
        || !log.ran.iter().all(is_sound)
        || !log.losses.iter().all(|loss| loss.shader < contents.shaders.len())
    {
        return Err(damaged("its results do not fit its shaders"));
    }
    Ok(Saved { contents, operands, log, results })
}
