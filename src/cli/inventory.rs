//! `devices` and `list` show what can be tested here, and with which probes.

use super::common::{Status, print};
use crate::amd::{CHIPS, Chip};
use crate::device::{DeviceInfo, LlcOptions, Target};
use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::files::FORMAT;
use crate::float::{Format, Scalar, Type};
use crate::probe::{Catalogue, Entry, Rewrite};
use crate::render::Text;
use crate::report::{Selection, json};
use crate::vocabulary::{Mode, ProbeId};
use crate::words::join;
use crate::worker::{Session, WorkerOptions};
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::json;
use std::collections::BTreeSet;
use strum::VariantArray;

fn open(name: String) -> Result<DeviceInfo> {
    let worker_options =
        WorkerOptions { timeout: std::time::Duration::MAX, workers: Some(1), is_verbose: false };
    let target = Target::parse(Some(&name), None, LlcOptions::default())?.compile_only();
    Ok(Session::open(target, worker_options)?.info().clone())
}

fn show(devices: &[DeviceInfo]) -> Text {
    let mut text = Text::default();
    if devices.is_empty() {
        text.wrapped(
            0,
            "No Vulkan driver was found. Install your GPU's driver, or the Vulkan loader and \
             Mesa's lavapipe (Debian: apt install libvulkan1 mesa-vulkan-drivers).",
        );
    }
    for (index, device) in devices.iter().enumerate() {
        let with_widths = |&mode: &Mode| match device.float_controls.widths(mode) {
            widths if mode == Mode::Default || widths.starts_with(Format::OF_SHADERS) => {
                mode.to_string()
            }
            widths => format!("{mode} ({})", join(widths, " ")),
        };
        let modes = Mode::VARIANTS.iter().filter(|&&mode| device.has_mode(mode)).map(with_widths);
        let types = join([Scalar::F32].iter().chain(&device.types), ", ");
        text.labelled(&format!("{index:<3}"), &device.headline());
        text.labelled("   ", &device.versions());
        text.labelled("   ", &format!("types: {types}; modes: {}", join(modes, ", ")));
    }
    text
}

fn show_products(text: &mut Text) {
    text.line("CHIP may be a product or an architecture, as in llc:mi300 or llc:rdna3");
    let sold = CHIPS.iter().filter(|chip| !chip.products().is_empty());
    for chip in sold.sorted_by_key(|chip| chip.architecture()) {
        let label = format!("  {:<8}{:<8}{:<18}", chip.architecture(), chip.llvm, chip.mesa);
        text.labelled(&label, &chip.products().join(", "));
    }
}

pub fn devices(as_json: bool) -> Result<Status> {
    let devices = Session::devices()?;
    if !as_json {
        // Trying each chip takes some seconds, and most people came for this part.
        print(show(&devices).0)?;
    }
    // Whether a back end exists is asked once, and whether Mesa knows a chip once for each.
    let kinds =
        ["radv-aco", "radv-llvm", "llc"].map(|kind| (kind, open(format!("{kind}:polaris10"))));
    let radv = kinds[..2].iter().find(|(_, opened)| opened.is_ok()).map(|(kind, _)| kind);
    let known = CHIPS
        .par_iter()
        .filter(|chip| radv.is_some_and(|kind| open(format!("{kind}:{}", chip.mesa)).is_ok()));
    let known: Vec<_> = known.map(|chip| chip.mesa).collect();
    let chips = |kind: &str| {
        if kind == "llc" {
            vec!["gfx700", "gfx803", "gfx900", "gfx1030", "gfx1100", "gfx1200"]
        } else {
            known.clone()
        }
    };
    let browser = crate::device::browser::find(None);
    if as_json {
        let working = kinds.iter().filter(|(_, opened)| opened.is_ok());
        let targets: Vec<_> = working
            .flat_map(|(kind, _)| chips(kind).into_iter().map(move |chip| format!("{kind}:{chip}")))
            .chain(browser.is_ok().then(|| "chromium".into()))
            .collect();
        let chips: Vec<_> = CHIPS.iter().map(Chip::names).collect();
        return print(json(
            &json!({ "format": FORMAT, "devices": devices, "targets": targets, "chips": chips }),
        ));
    }
    let mut text = Text::default();
    text.blank();
    text.line("Without hardware");
    text.labelled("  none            ", "naga's constant folding and the reference");
    for (kind, opened) in &kinds {
        let about = match opened {
            Ok(info) if *kind == "llc" => format!(
                "{} {}: any chip that it knows, such as {}",
                info.driver,
                info.driver_version,
                chips(kind).join(" ")
            ),
            Ok(info) if Some(kind) != radv => format!("{}: the same chips", info.versions()),
            Ok(info) => format!("{}: {}", info.versions(), chips(kind).join(" ")),
            Err(why) => format!("not available: {why}"),
        };
        text.labelled(&format!("  {:<16}", format!("{kind}:CHIP")), &about);
    }
    text.line("The code of an AMD compiler runs on foldcheck's emulator.");
    text.blank();
    show_products(&mut text);
    text.blank();
    text.line("Through a browser's WebGPU");
    let about = match &browser {
        Ok(path) => path.display().to_string(),
        Err(why) => format!("not available: {why}"),
    };
    text.labelled("  chromium        ", &about);
    print(text.0)
}

#[derive(serde::Serialize)]
struct Listed<'a> {
    name: &'a str,
    family: &'a str,
    summary: &'a str,
    operands: Vec<String>,
    types: &'a [Type],
    llc_only: bool,
    rewrites: &'a [Rewrite],
}

pub fn list(filter: Option<&str>, catalogue: &Catalogue, as_json: bool) -> Result<Status> {
    let wanted = filter.unwrap_or_default();
    let matches = |entry: &&Entry| {
        let is_named = |&ty| Selection::matches(wanted, ProbeId::new(&entry.name, ty).as_str());
        entry.family.contains(wanted) || entry.types.iter().any(is_named)
    };
    let entries: Vec<_> = catalogue.entries.iter().filter(matches).collect();
    if entries.is_empty() {
        let hint = suggestion(wanted, catalogue.names());
        return Err(bad_input!("no probe matches `{}`.{hint}", excerpt(wanted)));
    }
    let mut text = Text::default();
    let mut listed = vec![];
    for family in entries.chunk_by(|a, b| a.family == b.family) {
        text.line(&family[0].family);
        for entry in family {
            let probe = entry.probe(entry.types[0])?;
            let operands: Vec<_> = probe.params.iter().map(|param| &param.name).collect();
            let (widths, lanes): (BTreeSet<_>, BTreeSet<_>) =
                entry.types.iter().map(|ty| (ty.scalar, ty.lanes)).unzip();
            let shape = if lanes.iter().eq(&[1]) {
                String::new()
            } else {
                format!("; lanes {}", join(lanes, " "))
            };
            let only = if probe.needs_llvm() { "; llc only" } else { "" };
            let label = format!("{}({})", entry.name, join(&operands, ", "));
            text.labelled(
                &format!("  {label:<29} "),
                &format!("{}  [{}{shape}{only}]", entry.summary, join(widths, " ")),
            );
            listed.push(Listed {
                name: &entry.name,
                family: &entry.family,
                summary: &entry.summary,
                operands: operands.into_iter().cloned().collect(),
                types: &entry.types,
                llc_only: probe.needs_llvm(),
                rewrites: &entry.rewrites,
            });
        }
    }
    print(if as_json { json(&json!({ "format": FORMAT, "probes": listed })) } else { text.0 })
}
