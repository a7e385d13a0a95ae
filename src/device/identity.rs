//! Two descriptions are of the same device if they have its chip and its driver, whatever their
//! versions.

use crate::amd::Chip;
use crate::words::join;

/// Without anything that a driver adds in brackets.
pub fn bare(text: &str) -> &str {
    text.split(" (").next().unwrap_or_default()
}

/// The chip that a driver adds to a device's name, if it adds one. Several chips are all sold as
/// "AMD Radeon Graphics", and the brackets may also hold a compiler or a version.
pub fn chip_in(name: &str) -> String {
    if let Some(chip) = Chip::name_in_device_name(name) {
        return chip;
    }
    let is_software =
        |group: &&str| ["LLVM", "ACO", "DRM", "Subzero"].iter().any(|word| group.contains(word));
    let groups = name.split(" (").skip(1).filter_map(|rest| rest.split(')').next());
    join(groups.filter(|group| !is_software(group)), " ").to_lowercase()
}

/// A device as a report or a baseline records it.
#[derive(Clone, Copy)]
pub struct Identity<'a> {
    pub name: &'a str,
    /// The driver's name, which its version may follow.
    pub driver: &'a str,
    /// `VENDOR:DEVICE`. Older baselines lack it.
    pub pci: Option<&'a str>,
}

impl Identity<'_> {
    pub fn is(self, other: Self) -> bool {
        let chip = chip_in(self.name);
        // RADV takes the rest of the name from a list that updates change.
        let is_named_alike = bare(self.name) == bare(other.name) || self.name.contains("RADV ");
        let is_same_part =
            !chip.is_empty() || self.pci.zip(other.pci).is_none_or(|(ours, theirs)| ours == theirs);
        let is_same_driver =
            self.driver.starts_with(other.driver) || other.driver.starts_with(self.driver);
        chip == chip_in(other.name) && is_named_alike && is_same_part && is_same_driver
    }
}
