//! This module recognises the faults that docs/findings.md describes.
//!
//! `known.tsv` lists them. A test holds it to that page and to every report in `results/`.

use crate::device::{DeviceInfo, DeviceKind};
use crate::report::records::Finding;
use crate::vocabulary::Blame;
use itertools::Itertools;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq)]
pub struct KnownFault {
    pub family: &'static str,
    pub name: &'static str,
}

/// One line of the file. Lines with the same family and name are one fault.
struct KnownRow {
    family: &'static str,
    name: &'static str,
    /// Each of these is a list of words.
    rules: &'static str,
    causes: &'static str,
    widths: &'static str,
    probes: &'static str,
}

static ROWS: LazyLock<Vec<KnownRow>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let [family, name, rules, causes, widths, probes] =
            line.split('\t').collect_array().expect("known.tsv is part of the binary");
        KnownRow { family, name, rules, causes, widths, probes }
    };
    include_str!("known.tsv").lines().filter(|line| !line.starts_with('#')).map(row).collect()
});

/// Whose fault a finding can be, whatever the version. A browser's run-time code has two authors.
fn families(finding: &Finding, device: &DeviceInfo) -> &'static [&'static str] {
    match &*device.driver {
        _ if matches!(finding.blame, Some(Blame::NagaFolding | Blame::NagaSpirv)) => &["naga"],
        _ if finding.blame == Some(Blame::TintFolding) => &["Tint"],
        "Chromium" if device.name.contains("swiftshader") => &["Tint", "SwiftShader"],
        "Chromium" => &["Tint"],
        _ if device.kind == DeviceKind::Llc => &["LLVM"],
        "llvmpipe" => &["lavapipe"],
        "radv" => &["RADV"],
        driver if driver.starts_with("SwiftShader") => &["SwiftShader"],
        _ => &[],
    }
}

impl KnownRow {
    fn covers(&self, finding: &Finding, device: &DeviceInfo) -> bool {
        let has = |list: &str, word: &str| list.split(' ').any(|listed| listed == word);
        families(finding, device).contains(&self.family)
            && has(self.probes, &finding.probe)
            && has(self.causes, finding.cause().as_str())
            && has(self.rules, finding.rule.map_or("-", Into::into))
            && has(self.widths, finding.ty.scalar.into())
    }
}

/// The known fault that a violation shows.
pub fn known_fault(finding: &Finding, device: &DeviceInfo) -> Option<KnownFault> {
    let row = ROWS.iter().find(|row| row.covers(finding, device))?;
    Some(KnownFault { family: row.family, name: row.name })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::Catalogue;
    use crate::report::Report;
    use std::path::Path;

    /// Faults of Mesa 22's ACO, of LLVM 19 and of a CPU without AVX-512, of which `results/` holds no report.
    const NOT_STORED: [&str; 4] = [
        "mantissa in the high word",
        "only 16 bits converted",
        "magnitude of a maximum",
        "f64 rounding",
    ];

    fn stored() -> Vec<Report> {
        let folders = Path::new(env!("CARGO_MANIFEST_DIR")).join("results").read_dir().unwrap();
        let files = folders.map(|folder| folder.unwrap().path().join("run.json"));
        files.filter(|file| file.exists()).map(|file| Report::read(file).unwrap()).collect()
    }

    #[test]
    fn the_list_and_the_stored_results_hold_the_same_faults() {
        let reports = stored();
        let violations = || {
            reports
                .iter()
                .flat_map(|report| report.violations().map(|finding| (finding, &report.device)))
        };
        let unknown =
            violations().filter(|(finding, device)| known_fault(finding, device).is_none());
        let unknown: Vec<_> =
            unknown.map(|(finding, device)| (&device.name, &finding.id)).collect();
        assert!(unknown.is_empty(), "add these to known.tsv and docs/findings.md: {unknown:#?}");
        for row in ROWS.iter() {
            let is_stored = violations().any(|(finding, device)| row.covers(finding, device));
            assert_eq!(is_stored, !NOT_STORED.contains(&row.name), "{}", row.name);
        }
    }

    #[test]
    fn each_fault_is_in_its_section_of_the_findings() {
        let page = include_str!("../../../docs/findings.md");
        let catalogue = Catalogue::built_in();
        for row in ROWS.iter() {
            assert!(
                row.probes.split(' ').all(|name| catalogue.get(name).is_some()),
                "{}",
                row.name
            );
            let sections = page.split("\n## ").filter(|section| section.starts_with(row.family));
            let mut words = sections.flat_map(|section| section.split(['`', ' ']));
            let same_fault =
                ROWS.iter().filter(|other| (other.family, other.name) == (row.family, row.name));
            let probes: Vec<_> = same_fault.flat_map(|other| other.probes.split(' ')).collect();
            let is_named = |word: &str| probes.contains(&word);
            assert!(words.any(is_named), "docs/findings.md lacks {}: {}", row.family, row.name);
        }
    }

    #[test]
    fn a_fault_of_another_driver_or_width_is_not_known() {
        let reports = stored();
        let report = reports
            .iter()
            .find(|report| report.device.name.starts_with("llvmpipe (LLVM 15"))
            .unwrap();
        let mut packed =
            report.violations().find(|finding| finding.probe == "pack4x8snorm").unwrap().clone();
        let mut device = report.device.clone();
        assert!(known_fault(&packed, &device).is_some());
        device.driver = "NVIDIA".into();
        assert!(known_fault(&packed, &device).is_none());
        packed.ty = "f64".parse().unwrap();
        assert!(known_fault(&packed, &report.device).is_none());
    }
}
