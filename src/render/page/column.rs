//! A column holds one device of the survey: its files, their provenance, and what it never ran.
//!
//! Every file is in exactly one column, and columns are ordered with hardware first.

use crate::amd::{CHIPS, Chip};
use crate::device::{DeviceInfo, Executor};
use crate::float::{Format, Scalar};
use crate::report::{Profile, Report, ReportKind, Stored};
use crate::vocabulary::{Mode, Variant};
use crate::words::{count, counted, join, words};
use strum::VariantArray;

words! {
    /// What computed a device's results.
    pub enum Provenance { Hardware, Software, Emulated, CompileOnly }
}

/// Why there is no value.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Absence {
    pub label: &'static str,
    pub reason: String,
}

impl Absence {
    pub fn not_run(reason: impl Into<String>) -> Self {
        Self { label: "not run", reason: reason.into() }
    }

    pub fn no_data(reason: &str) -> Self {
        Self { label: "no data", reason: reason.into() }
    }

    pub fn not_applicable(reason: &str) -> Self {
        Self { label: "does not apply", reason: reason.into() }
    }
}

pub struct DeviceColumn<'a> {
    pub device: &'a DeviceInfo,
    pub run: Option<&'a Report>,
    pub profile: Option<&'a Profile>,
    pub sweeps: Vec<&'a Report>,
}

pub fn columns(files: &[Stored]) -> Vec<DeviceColumn<'_>> {
    let mut columns: Vec<DeviceColumn> = vec![];
    for file in files {
        let at = columns.iter().position(|column| column.takes(file)).unwrap_or_else(|| {
            columns.push(DeviceColumn {
                device: file.device(),
                run: None,
                profile: None,
                sweeps: vec![],
            });
            columns.len() - 1
        });
        let column = &mut columns[at];
        match file {
            Stored::Profile(profile) => column.profile = Some(profile),
            Stored::Report(report) if report.kind == ReportKind::Sweep => {
                column.sweeps.push(report)
            }
            Stored::Report(report) => column.run = Some(report),
        }
    }
    columns.sort_by_key(|column| (column.source(), column.device.kind));
    columns
}

/// Such as "3 software drivers, 7 emulated targets. Nothing here ran on a GPU."
pub fn scope(columns: &[DeviceColumn]) -> String {
    let mut parts = vec![];
    for &source in Provenance::VARIANTS {
        let noun = match source {
            Provenance::Hardware => "GPU",
            Provenance::Software => "software driver",
            Provenance::Emulated => "emulated target",
            Provenance::CompileOnly => "compile-only target",
        };
        let count = columns.iter().filter(|column| column.source() == source).count();
        if count > 0 {
            parts.push(counted(count as u64, noun));
        }
    }
    let has_gpu = columns.iter().any(|column| column.source() == Provenance::Hardware);
    format!("{}.{}", join(parts, ", "), if has_gpu { "" } else { " Nothing here ran on a GPU." })
}

impl<'a> DeviceColumn<'a> {
    /// A second run or profile of one device gets a column of its own.
    fn takes(&self, file: &Stored) -> bool {
        let has_room = match file {
            Stored::Profile(_) => self.profile.is_none(),
            Stored::Report(report) => report.kind == ReportKind::Sweep || self.run.is_none(),
        };
        has_room && self.device == file.device()
    }

    pub fn source(&self) -> Provenance {
        match self.device.executor() {
            Executor::Device if self.device.is_gpu() => Provenance::Hardware,
            Executor::Device => Provenance::Software,
            Executor::Emulator => Provenance::Emulated,
            Executor::ConstantReader | Executor::None => Provenance::CompileOnly,
        }
    }

    pub fn title(&self) -> String {
        let mark =
            if self.device.executor() == Executor::ConstantReader { " [compile-only]" } else { "" };
        format!("{}, {}{mark}", self.device.name, self.device.versions())
    }

    /// The AMD chips that it stands for. LLVM has one name for several.
    pub fn chips(&self) -> Vec<&'static Chip> {
        let name = self.device.chip.as_deref();
        CHIPS.iter().filter(|chip| name == Some(chip.mesa) || name == Some(chip.llvm)).collect()
    }

    /// Such as "RDNA3, as in RX 7900 XTX", with at most so many products. Empty if it is no AMD chip.
    pub fn sold_as(&self, most: usize) -> String {
        let chips = self.chips();
        let architecture = chips.first().map_or("", |chip| chip.architecture());
        let products = join(chips.iter().flat_map(|chip| chip.products()).take(most), ", ");
        // A real card has its own name, and another beside it would pass for the one that ran.
        if products.is_empty() || self.source() == Provenance::Hardware {
            architecture.into()
        } else {
            format!("{architecture}, as in {products}")
        }
    }

    /// The title, with the best known product.
    pub fn title_with_product(&self) -> String {
        match self.sold_as(1) {
            sold_as if sold_as.is_empty() => self.title(),
            sold_as => format!("{} ({sold_as})", self.title()),
        }
    }

    pub fn reports(&self) -> impl Iterator<Item = &'a Report> {
        self.run.into_iter().chain(self.sweeps.iter().copied())
    }

    /// The variant that stands for run time, or for folding.
    pub fn variant(&self, folded: bool) -> Variant {
        if folded { self.device.folded_variant() } else { Variant::Runtime }
    }

    /// Why the device cannot have run anything at this width, in this mode and variant.
    pub fn cannot_run(&self, format: Format, mode: Mode, variant: Variant) -> Option<Absence> {
        let device = self.device;
        if format != Format::F32 && !device.types.contains(&Scalar::from(format)) {
            Some(Absence::not_run(format!("the device has no {format}")))
        } else if mode != Mode::Default && !device.float_controls.widths(mode).contains(&format) {
            Some(Absence::not_run(format!("the device has no {mode} mode")))
        } else if !variant.is_folded() && !device.executes() {
            Some(Absence::not_run("no code was executed"))
        } else if !device.has_variant(variant) {
            Some(Absence::not_run(format!("the device has no {variant} variant")))
        } else {
            None
        }
    }

    /// The totals of all its reports, in sentences. Empty if it has only a profile.
    pub fn totals(&self) -> String {
        if self.reports().next().is_none() {
            return String::new();
        }
        let sum = |part: fn(&Report) -> u64| self.reports().map(part).fold(0, u64::saturating_add);
        let noun = if self.device.emulated { "emulated result" } else { "result" };
        let mut text = format!(
            "{}, with {}.",
            counted(sum(|report| report.summary.results), noun),
            counted(sum(|report| report.summary.violations), "violation")
        );
        let changed = sum(|report| report.summary.splits);
        if changed > 0 {
            let predicted = if self.device.executes() { "" } else { "predicted " };
            text += &format!(
                " Constant folding changes {} from the {predicted}run-time result.",
                count(changed)
            );
        }
        let approximate = sum(|report| report.summary.approximate);
        if approximate > 0 {
            text += &format!(" The emulator cannot know the last bits of {}.", count(approximate));
        }
        text
    }

    /// What a reader must know before trusting the column.
    pub fn caveats(&self) -> String {
        join(self.device.note.as_deref().into_iter().chain(self.omissions()), " ")
    }

    /// What its runs left out, in sentences.
    pub fn omissions(&self) -> Vec<&'static str> {
        let mut caveats = vec![];
        if self.reports().any(|report| !report.complete) {
            caveats.push("Incomplete: a run was cut short.");
        }
        if let Some(run) = self.run
            && (run.settings.shard.is_some() || run.settings.selection != Default::default())
        {
            caveats.push("The run covers only part of the catalogue.");
        }
        caveats
    }
}
