//! This file describes a device from what a browser tells of itself and its WebGPU adapter.

use crate::device::{DeviceInfo, DeviceKind, FloatControls};
use crate::error::printable;
use crate::float::{Format, Scalar};
use crate::words::join;
use serde::{Deserialize, Serialize};

/// The page writes this into its saved file, so a field is only ever added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Adapter {
    /// Browsers leave some of these empty, so that a page cannot tell users apart.
    pub vendor: String,
    pub architecture: String,
    pub description: String,
    pub driver: String,
    pub is_software: bool,
    pub has_f16: bool,
    pub browser: String,
    pub version: String,
    pub system: String,
}

/// The texts that are there, each short and on one line. Brackets would be taken for a driver's.
fn phrase(texts: &[&String], separator: &str) -> String {
    let tidy = |text: &&String| {
        let text = printable(text).replace(['(', ')'], " ");
        join(text.split_whitespace(), " ").chars().take(60).collect::<String>()
    };
    join(texts.iter().map(tidy).filter(|text| !text.is_empty()), separator)
}

impl Adapter {
    pub fn info(&self) -> DeviceInfo {
        let chip = Some(phrase(&[&self.vendor, &self.architecture], " "))
            .filter(|chip| !chip.is_empty())
            .unwrap_or("an unnamed adapter".into());
        let name = format!("WebGPU on {}", join([chip, phrase(&[&self.system], "")], ", "));
        let kind = if self.is_software { DeviceKind::Software } else { DeviceKind::Gpu };
        let mut version = phrase(&[&self.version], "");
        let details = phrase(&[&self.description, &self.driver], "; ");
        if !details.is_empty() {
            version += &format!(" ({details})");
        }
        let half = self.has_f16.then_some(Format::F16);
        let browser = phrase(&[&self.browser], "");
        DeviceInfo {
            webgpu: true,
            compiler: (browser == "Chromium").then(|| "Tint".into()),
            types: half.map(Scalar::from).into_iter().collect(),
            float_controls: FloatControls {
                formats: half.into_iter().chain([Format::F32]).collect(),
                ..FloatControls::default()
            },
            ..DeviceInfo::new(name.trim_end_matches(", "), kind, &browser, &version)
        }
    }
}
