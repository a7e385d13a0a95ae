//! This device is WebGPU in a local Chromium, Chrome or Edge. Tint compiles each shader here, so
//! naga takes no part.
//!
//! `launch.rs` starts the browser, and `devtools.rs` drives a tab of it. The tab runs the script of
//! the page that `card` writes, whose messages are in `script.rs` and `adapter.rs`.

mod adapter;
mod devtools;
mod launch;
mod script;

pub use adapter::Adapter;
pub use launch::{environments, find};
pub use script::{Failure, WebShader, fills};

use super::output::{decode, sentinel};
use super::stream::{Checking, Chunk, Stream};
use super::{Device, DeviceInfo, Fault, tells_of_no_memory};
use crate::error::cannot_run;
use crate::shader::{Batch, BatchResults, Shader};
use crate::vocabulary::Outcome;
use base64::prelude::{BASE64_STANDARD, Engine};
use devtools::Tab;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::Path;

const PAGE: &str = concat!(
    "<!doctype html><meta charset=utf-8><script>'use strict';",
    include_str!("../../../templates/card/webgpu.js"),
    include_str!("../../../templates/card/remote.js"),
    "</script>"
);

pub struct Browser {
    tab: Tab,
    info: DeviceInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum ScriptReply<T> {
    Value(T),
    Error { kind: String, message: String },
}

/// Calls a function of `remote.js`.
fn ask<T: DeserializeOwned>(tab: &mut Tab, name: &str, with: impl Serialize) -> Result<T, Fault> {
    let answer = tab.evaluate(&format!("remote.{name}({})", serde_json::json!(with)))?;
    let ours = |why: String| Fault::new(Outcome::InternalError, why);
    match serde_json::from_value(answer).map_err(|error| ours(error.to_string()))? {
        ScriptReply::Value(value) => Ok(value),
        ScriptReply::Error { kind, message } => Err(match &*kind {
            "unavailable" => Fault::Fatal(cannot_run!("{message}; chrome://gpu there says why")),
            "mistake" if !tells_of_no_memory(&message) => ours(message),
            _ => Fault::crash(message),
        }),
    }
}

impl Browser {
    /// The browser's profile goes into `home`.
    pub fn open(program: Option<&Path>, home: &Path) -> Result<Self, Fault> {
        let mut tab = Tab::open(&find(program)?, home, PAGE, "'remote' in globalThis")?;
        let adapter: Adapter = ask(&mut tab, "open", ())?;
        Ok(Self { tab, info: adapter.info() })
    }

    /// Runs what was compiled last, once for each fill.
    fn dispatch<const N: usize>(
        &mut self,
        input: &[u32],
        fills: [u32; N],
    ) -> Result<[Vec<u8>; N], Fault> {
        let input = BASE64_STANDARD.encode(bytemuck::cast_slice(input));
        let outputs: Vec<String> = ask(&mut self.tab, "dispatch", (input, &fills[..]))?;
        let outputs = outputs.iter().filter_map(|text| BASE64_STANDARD.decode(text).ok());
        <[_; N]>::try_from(outputs.collect::<Vec<_>>())
            .map_err(|_| Fault::new(Outcome::InternalError, "the page's outputs cannot be read"))
    }
}

impl Device for Browser {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn run(&mut self, batch: &Batch) -> Result<BatchResults, Fault> {
        let shader = Shader::for_browser(batch);
        let failed: Vec<Failure> = ask(&mut self.tab, "compile", WebShader::new(batch, &shader))?;
        let outputs = self.dispatch(&shader.input, fills(shader.element))?;
        let mut results = decode(batch, &shader, &outputs);
        for failure in failed {
            let piece = &shader.pieces[failure.piece];
            let places = &shader.places[piece.part];
            let missing = failure.result(batch.variant)?;
            for (actual, place) in results[piece.part].iter_mut().zip(places) {
                // Cases that are equal share a piece, and so a place.
                if piece.case.is_none_or(|case| places[case] == *place) {
                    *actual = missing.clone();
                }
            }
        }
        Ok(results)
    }

    fn stream(
        &mut self,
        &Stream { shader, variant, count, .. }: &Stream,
        check: &mut dyn FnMut(Chunk) -> Checking,
    ) -> Result<(), Fault> {
        let failed: Vec<Failure> = ask(&mut self.tab, "compile", WebShader::of_sweep(shader))?;
        if let Some(failure) = failed.first() {
            return Err(failure.fault(variant));
        }
        let [first, second] = fills(shader.element);
        let sentinel = sentinel(shader.element, false);
        for start in (0..count).step_by(shader.chunk) {
            let input = shader.input(start);
            let [output] = self.dispatch(&input, [first])?;
            let chunk = Chunk { start, output: &output, sentinel, retried: None };
            if check(chunk) == Checking::Retry {
                let [again] = self.dispatch(&input, [second])?;
                check(Chunk { retried: Some(&again), ..chunk });
            }
        }
        Ok(())
    }
}
