//! Reads the table of known faults, and recognises them in a run of the catalogue.
//!
//! `harness/findings` runs each row, and writes docs/findings.md from the same table.

use crate::device::{DeviceInfo, DeviceKind};
use crate::report::records::Finding;
use crate::vocabulary::{Blame, Cause};
use itertools::Itertools;
use std::sync::LazyLock;

/// One row of `findings.tsv`, whose head describes the columns.
#[derive(Debug, PartialEq)]
pub struct KnownFault {
    pub family: &'static str,
    pub name: &'static str,
    standing: &'static str,
    pub versions: &'static str,
    command: &'static str,
    pub cause: &'static str,
    upstream: &'static str,
    symptoms: &'static str,
    rules: &'static str,
    widths: &'static str,
    pub probes: &'static str,
    forms: &'static str,
}

pub static KNOWN_FAULTS: LazyLock<Vec<KnownFault>> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let [
            family,
            name,
            standing,
            versions,
            command,
            _,
            _,
            cause,
            _,
            upstream,
            symptoms,
            rules,
            widths,
            probes,
            forms,
        ] = line.split('\t').collect_array().expect("findings.tsv is part of the binary");
        KnownFault {
            family,
            name,
            standing,
            versions,
            command,
            cause,
            upstream,
            symptoms,
            rules,
            widths,
            probes,
            forms,
        }
    };
    include_str!("findings.tsv").lines().filter(|line| !line.starts_with('#')).map(row).collect()
});

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn first_number(version: &str) -> Option<u32> {
    version.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}

/// Whose fault a finding can be, whatever the version. A browser's run-time code has two authors.
fn families(blame: Option<Blame>, device: &DeviceInfo) -> &'static [&'static str] {
    match &*device.driver {
        _ if matches!(blame, Some(Blame::NagaFolding | Blame::NagaSpirv)) => &["naga"],
        _ if blame == Some(Blame::TintFolding) => &["Tint"],
        _ if blame == Some(Blame::SpirvOpt) || device.kind == DeviceKind::Optimiser => {
            &["spirv-opt"]
        }
        _ if device.kind == DeviceKind::None => &["naga"],
        "Chromium" if device.name.contains("swiftshader") => &["Tint", "SwiftShader"],
        "Chromium" => &["Tint"],
        _ if device.kind == DeviceKind::Llc => &["LLVM"],
        "llvmpipe" => &["lavapipe"],
        "radv" => &["RADV"],
        driver if driver.starts_with("SwiftShader") => &["SwiftShader"],
        _ => &[],
    }
}

impl KnownFault {
    /// Why it is arguable, if it is.
    pub fn doubt(&self) -> Option<&str> {
        self.standing.strip_prefix("arguable: ")
    }

    pub fn links(&self) -> impl Iterator<Item = String> {
        self.upstream
            .split(' ')
            .filter(|&path| path != "-")
            .map(|path| format!("https://github.com/{path}"))
    }

    /// Whether it needs no infinity, NaN or subnormal to give a wrong number.
    pub fn takes_ordinary_operands(&self) -> bool {
        has(self.symptoms, "ordinary")
    }

    /// The programs that a hunt has shrunk it to, in a hunt's notation.
    pub fn forms(&self) -> impl Iterator<Item = &'static str> {
        self.forms.split("; ").filter(|&form| form != "-" && !form.starts_with("says "))
    }

    /// Whether these are its words as it crashes. A `*` stands for any others.
    pub fn says(&self, note: &str) -> bool {
        let mut wanted = self.forms.split("; ").filter_map(|form| form.strip_prefix("says "));
        wanted.any(|words| {
            words.split('*').try_fold(note, |rest, part| Some(rest.split_once(part)?.1)).is_some()
        })
    }

    fn majors(&self) -> impl Iterator<Item = u32> {
        self.versions.split(' ').filter_map(first_number)
    }

    /// A version that is newer than all that were tried is taken to be like the newest of them.
    fn is_in_version(&self, device: &DeviceInfo) -> bool {
        let version = device.optimiser.as_ref().filter(|_| self.family == "spirv-opt");
        let family = KNOWN_FAULTS.iter().filter(|other| other.family == self.family);
        let newest = family.flat_map(Self::majors).max();
        let major = first_number(version.unwrap_or(&device.driver_version)).min(newest);
        let range = self.majors().minmax().into_option();
        ["naga", "Tint", "SwiftShader"].contains(&self.family)
            || range
                .zip(major)
                .is_some_and(|((first, last), major)| (first..=last).contains(&major))
    }

    /// Whether this device may have it, and it goes wrong in this way.
    pub fn may_explain(&self, cause: Cause, blame: Option<Blame>, device: &DeviceInfo) -> bool {
        let tools = device.compiler.as_deref().unwrap_or_default();
        let needs = [("--isel global", "-global-isel"), ("--opt", "opt ")];
        families(blame, device).contains(&self.family)
            && has(self.symptoms, cause.as_str())
            && self.is_in_version(device)
            && (self.family != "LLVM"
                || needs
                    .iter()
                    .all(|(flag, sign)| !self.command.contains(flag) || tools.contains(sign)))
    }

    fn covers(&self, finding: &Finding, device: &DeviceInfo) -> bool {
        families(finding.blame, device).contains(&self.family)
            && has(self.probes, &finding.probe)
            && has(self.symptoms, finding.cause().as_str())
            && has(self.rules, finding.rule.map_or("-", Into::into))
            && has(self.widths, finding.ty.scalar.into())
    }
}

/// The known fault that a violation of one of the catalogue's probes shows.
pub fn known_fault(finding: &Finding, device: &DeviceInfo) -> Option<&'static KnownFault> {
    KNOWN_FAULTS.iter().find(|row| row.covers(finding, device))
}

/// The one that a finding has been marked with.
pub fn listed_fault(finding: &Finding, device: &DeviceInfo) -> Option<&'static KnownFault> {
    let (name, families) = (finding.listed.as_deref()?, families(finding.blame, device));
    KNOWN_FAULTS.iter().find(|row| row.name == name && families.contains(&row.family))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::Catalogue;
    use crate::report::Report;
    use std::path::Path;

    fn stored() -> Vec<Report> {
        let folders = Path::new(env!("CARGO_MANIFEST_DIR")).join("results").read_dir().unwrap();
        let files = folders.map(|folder| folder.unwrap().path().join("run.json"));
        files.filter(|file| file.exists()).map(|file| Report::read(file).unwrap()).collect()
    }

    #[test]
    fn the_table_has_every_violation_of_the_stored_results() {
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
        assert!(unknown.is_empty(), "add these to findings.tsv: {unknown:#?}");
    }

    #[test]
    fn each_row_has_a_name_of_its_own_a_standing_and_real_probes() {
        let catalogue = Catalogue::built_in();
        assert!(KNOWN_FAULTS.iter().map(|row| (row.family, row.name)).all_unique());
        for row in KNOWN_FAULTS.iter() {
            let is_probe = |name| name == "-" || catalogue.get(name).is_some();
            assert!(row.probes.split(' ').all(is_probe), "{row:?}");
            assert!(row.standing == "real" || row.doubt().is_some(), "{row:?}");
            assert!(
                row.symptoms
                    .split(' ')
                    .all(|word| word == "ordinary" || Cause::ending(&format!("/{word}")).is_some()),
                "{row:?}"
            );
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
