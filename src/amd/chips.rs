//! This table lists AMD's chips by the names that Mesa and LLVM give them, and their generations.

use super::products::{PRODUCTS, chip_of, key};
use crate::error::{Result, bad_input, excerpt, suggestion};

/// One chip.
#[derive(Debug)]
pub struct Chip {
    pub mesa: &'static str,
    pub llvm: &'static str,
}

macro_rules! chips {
    ($($mesa:ident $llvm:ident),*) => { &[$(Chip { mesa: stringify!($mesa), llvm: stringify!($llvm) }),*] };
}

pub const CHIPS: &[Chip] = chips![
    kaveri gfx700, hawaii gfx701, kabini gfx703, bonaire gfx704,
    tonga gfx802, iceland gfx802, carrizo gfx801, polaris10 gfx803, polaris11 gfx803, polaris12 gfx803,
    fiji gfx803, vegam gfx803, stoney gfx810,
    vega10 gfx900, vega12 gfx904, vega20 gfx906, raven gfx902, raven2 gfx909, renoir gfx90c,
    arcturus gfx908, aldebaran gfx90a, gfx942 gfx942, gfx950 gfx950,
    navi10 gfx1010, navi12 gfx1011, navi14 gfx1012, gfx1013 gfx1013,
    navi21 gfx1030, navi22 gfx1031, navi23 gfx1032, vangogh gfx1033, navi24 gfx1034, rembrandt gfx1035,
    raphael_mendocino gfx1036,
    navi31 gfx1100, navi32 gfx1101, navi33 gfx1102, phoenix gfx1103, phoenix2 gfx1103, strix1 gfx1150,
    strix_halo gfx1151, krackan1 gfx1152, gfx1153 gfx1153,
    navi44 gfx1200, navi48 gfx1201
];

/// What other versions of Mesa call some of them.
const ALIASES: [(&str, &str); 11] = [
    ("mi100", "arcturus"),
    ("mi200", "aldebaran"),
    ("cyan_skillfish", "gfx1013"),
    ("sienna_cichlid", "navi21"),
    ("navy_flounder", "navi22"),
    ("dimgrey_cavefish", "navi23"),
    ("beige_goby", "navi24"),
    ("yellow_carp", "rembrandt"),
    ("gfx1103_r1", "phoenix"),
    ("gfx1103_r2", "phoenix2"),
    ("mullins", "kabini"),
];

/// The only chips that RADV drives and that are older than [`CHIPS`].
const GFX6: [&str; 5] = ["tahiti", "pitcairn", "verde", "oland", "hainan"];

/// A chip with all its names, as `devices --json` and the survey's page give it.
#[derive(serde::Serialize)]
pub struct ChipNames {
    mesa: &'static str,
    llvm: &'static str,
    architecture: &'static str,
    generation: Option<String>,
    products: &'static [&'static str],
}

impl Chip {
    pub fn names(&self) -> ChipNames {
        ChipNames {
            mesa: self.mesa,
            llvm: self.llvm,
            architecture: self.architecture(),
            generation: Generation::of(self.llvm).map(|generation| generation.to_string()),
            products: self.products(),
        }
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        CHIPS.iter().find(|chip| {
            chip.mesa.eq_ignore_ascii_case(name) || chip.llvm.eq_ignore_ascii_case(name)
        })
    }

    /// The same for what a user typed, which may be a product or an architecture. The error
    /// suggests the nearest name.
    pub fn named(name: &str) -> Result<&'static Self> {
        Self::find(name).or_else(|| Self::find(chip_of(name)?)).ok_or_else(|| {
            let products = CHIPS.iter().flat_map(Self::products).map(|product| key(product));
            let products: Vec<_> = products.collect();
            let codes = CHIPS.iter().flat_map(|chip| [chip.mesa, chip.llvm]);
            bad_input!(
                "`{}` is not a chip that foldcheck knows.{} `foldcheck devices` lists the targets",
                excerpt(name),
                suggestion(name, codes.chain(products.iter().map(String::as_str)))
            )
        })
    }

    /// Such as `RDNA3`.
    pub fn architecture(&self) -> &'static str {
        PRODUCTS.iter().find(|(chip, ..)| *chip == self.mesa).map_or("", |(_, name, _)| name)
    }

    /// Some of the products that have it, the best known first.
    pub fn products(&self) -> &'static [&'static str] {
        PRODUCTS.iter().find(|(chip, ..)| *chip == self.mesa).map_or(&[], |(.., names)| names)
    }

    /// LLVM's name for a chip. An engineer's own llc may know processors that we do not.
    pub fn processor(name: &str) -> Result<&str> {
        let is_llvms =
            name.starts_with("gfx") && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if is_llvms { Ok(name) } else { Self::named(name).map(|chip| chip.llvm) }
    }

    /// The chip in a name such as `AMD Radeon RX 6800 (RADV NAVI21)`: by our name for it, if we have one.
    pub fn name_in_device_name(name: &str) -> Option<String> {
        let given = name.split_once("RADV ")?.1.split([')', ',', ' ']).next()?.to_lowercase();
        let alias = ALIASES.iter().find(|(alias, _)| *alias == given).map(|(_, chip)| *chip);
        Some(Self::find(alias.unwrap_or(&given)).map_or(given, |chip| chip.mesa.into()))
    }

    pub fn in_device_name(name: &str) -> Option<&'static Self> {
        Self::find(&Self::name_in_device_name(name)?)
    }
}

/// The instruction sets that the emulator knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Generation {
    Gfx7,
    Gfx8,
    /// Vega and CDNA.
    Gfx9,
    /// RDNA1.
    Gfx10,
    #[strum(serialize = "gfx10.3")]
    Gfx10_3,
    Gfx11,
    #[strum(serialize = "gfx11.5")]
    Gfx11_5,
    Gfx12,
    #[strum(serialize = "gfx12.5")]
    Gfx12_5,
}

impl Generation {
    /// Of a processor as LLVM names it, such as `gfx1030` or `gfx10-3-generic`.
    pub fn of(processor: &str) -> Option<Self> {
        let version = processor.strip_prefix("gfx")?;
        let (major, minor) = match version.strip_suffix("-generic") {
            Some(version) => version.split_once('-').unwrap_or((version, "0")),
            None if !version.chars().all(|c| c.is_ascii_hexdigit()) => return None,
            None => {
                let (major, rest) = version.split_at_checked(version.len().checked_sub(2)?)?;
                (major, rest.get(..1)?)
            }
        };
        Some(match (major, minor) {
            ("7", _) => Self::Gfx7,
            ("8", _) => Self::Gfx8,
            ("9", _) => Self::Gfx9,
            ("10", "1") => Self::Gfx10,
            ("10", "3") => Self::Gfx10_3,
            ("11", "0") => Self::Gfx11,
            ("11", "5") => Self::Gfx11_5,
            ("12", "0") => Self::Gfx12,
            ("12", "5") => Self::Gfx12_5,
            _ => return None,
        })
    }

    /// Of a chip that is not in our table: the generation that its name tells, or else the newest.
    pub fn nearest(chip: &str) -> Option<Self> {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| chip.starts_with(prefix));
        Some(match Self::of(chip) {
            Some(generation) => generation,
            None if GFX6.contains(&chip) || starts(&["gfx6"]) => return None,
            None if starts(&["navi1"]) => Self::Gfx10,
            None if starts(&["navi2", "gfx10"]) => Self::Gfx10_3,
            None if starts(&["navi3", "phoenix"]) => Self::Gfx11,
            None if starts(&["gfx11", "strix", "krackan"]) => Self::Gfx11_5,
            None => Self::Gfx12,
        })
    }

    /// As [`Self::of`], or an error that says what the emulator has.
    pub fn emulated(processor: &str) -> Result<Self> {
        Self::of(processor).ok_or_else(|| {
            bad_input!(
                "the emulator does not know {}; it has gfx7 to gfx11.5, gfx1200, gfx1201 and gfx1250",
                excerpt(processor)
            )
        })
    }

    /// Its built-in model.
    pub fn model(self) -> Option<&'static str> {
        Some(match self {
            Self::Gfx7 | Self::Gfx12_5 => return None,
            Self::Gfx8 => "radv-gfx8",
            Self::Gfx9 => "radv-gfx9",
            Self::Gfx10 => "radv-gfx10",
            Self::Gfx10_3 => "radv-gfx10.3",
            Self::Gfx11 | Self::Gfx11_5 => "radv-gfx11",
            Self::Gfx12 => "radv-gfx12",
        })
    }

    /// The lanes in a wave of LLVM's functions.
    pub fn usual_wave(self) -> usize {
        if self >= Self::Gfx10 { 32 } else { 64 }
    }

    /// What a reader of emulated results must know about the chip.
    pub fn caveat(self) -> &'static str {
        if (Self::Gfx10_3..=Self::Gfx12).contains(&self) {
            "The emulator follows AMD's manuals and measurements that others have published."
        } else if self == Self::Gfx12_5 {
            "No measurement backs this chip: the emulator follows LLVM's account of it, and RDNA4."
        } else {
            "No measurement backs this chip: the emulator follows AMD's manuals and later chips."
        }
    }
}
