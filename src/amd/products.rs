//! This table gives the names under which AMD's chips are sold, and finds a chip by one of them.

use itertools::Itertools;

/// Mesa's name for a chip, its architecture, and some of its products, the best known first.
/// An architecture's name stands for its first chip here.
pub const PRODUCTS: &[(&str, &str, &[&str])] = &[
    ("hawaii", "GCN2", &["R9 290X", "R9 290", "R9 390X", "R9 390"]),
    ("bonaire", "GCN2", &["HD 7790", "R7 260X"]),
    ("kaveri", "GCN2", &[]),
    ("kabini", "GCN2", &[]),
    ("fiji", "GCN3", &["R9 Fury X", "R9 Fury", "R9 Nano"]),
    ("tonga", "GCN3", &["R9 380", "R9 380X", "R9 285"]),
    ("iceland", "GCN3", &[]),
    ("carrizo", "GCN3", &[]),
    ("stoney", "GCN3", &[]),
    ("polaris10", "GCN4", &["RX 580", "RX 590", "RX 570", "RX 480", "RX 470"]),
    ("polaris11", "GCN4", &["RX 560", "RX 460"]),
    ("polaris12", "GCN4", &["RX 550"]),
    ("vegam", "GCN4", &[]),
    ("vega10", "GCN5", &["RX Vega 64", "RX Vega 56", "MI25"]),
    ("vega20", "GCN5", &["Radeon VII", "MI50", "MI60"]),
    ("vega12", "GCN5", &[]),
    ("raven", "GCN5", &["Ryzen 5 2400G", "Ryzen 3 2200G"]),
    ("raven2", "GCN5", &[]),
    ("renoir", "GCN5", &["Ryzen 7 4700G"]),
    ("arcturus", "CDNA1", &["MI100"]),
    ("aldebaran", "CDNA2", &["MI250X", "MI250", "MI210"]),
    ("gfx942", "CDNA3", &["MI300X", "MI300A", "MI325X"]),
    ("gfx950", "CDNA4", &["MI355X", "MI350X"]),
    ("navi10", "RDNA1", &["RX 5700 XT", "RX 5700", "RX 5600 XT"]),
    ("navi12", "RDNA1", &["PRO V520"]),
    ("navi14", "RDNA1", &["RX 5500 XT", "RX 5500"]),
    ("gfx1013", "RDNA1", &[]),
    ("navi21", "RDNA2", &["RX 6800 XT", "RX 6800", "RX 6900 XT", "RX 6950 XT", "PRO W6800"]),
    ("navi22", "RDNA2", &["RX 6700 XT", "RX 6750 XT"]),
    ("navi23", "RDNA2", &["RX 6600", "RX 6600 XT", "RX 6650 XT"]),
    ("navi24", "RDNA2", &["RX 6500 XT", "RX 6400"]),
    ("vangogh", "RDNA2", &["Steam Deck"]),
    ("rembrandt", "RDNA2", &["Radeon 680M", "Radeon 660M"]),
    ("raphael_mendocino", "RDNA2", &["Radeon 610M"]),
    ("navi31", "RDNA3", &["RX 7900 XTX", "RX 7900 XT", "RX 7900 GRE", "PRO W7900", "PRO W7800"]),
    ("navi32", "RDNA3", &["RX 7800 XT", "RX 7700 XT"]),
    ("navi33", "RDNA3", &["RX 7600", "RX 7600 XT"]),
    ("phoenix", "RDNA3", &["Radeon 780M", "Radeon 760M"]),
    ("phoenix2", "RDNA3", &[]),
    ("strix1", "RDNA3.5", &["Radeon 890M", "Radeon 880M"]),
    ("strix_halo", "RDNA3.5", &["Radeon 8060S", "Radeon 8050S"]),
    ("krackan1", "RDNA3.5", &["Radeon 860M"]),
    ("gfx1153", "RDNA3.5", &[]),
    ("navi48", "RDNA4", &["RX 9070 XT", "RX 9070", "RX 9070 GRE"]),
    ("navi44", "RDNA4", &["RX 9060 XT", "RX 9060"]),
];

/// A name without its case, its spaces and its brand: `AMD Radeon RX 7600` is `rx7600`.
pub fn key(name: &str) -> String {
    let letters = name.to_lowercase().replace([' ', '-', '_'], "");
    let brands = ["amd", "radeon", "instinct"];
    brands.iter().fold(&*letters, |rest, brand| rest.strip_prefix(brand).unwrap_or(rest)).into()
}

/// Mesa's name for the chip of a product or an architecture.
pub fn chip_of(name: &str) -> Option<&'static str> {
    let typed = key(name);
    // What a product's name has after the typed text, with or without its `RX`.
    let rest = |product: &str| {
        let own = key(product);
        let rest =
            own.strip_prefix(&typed).or_else(|| own.strip_prefix("rx")?.strip_prefix(&typed));
        rest.map(String::from)
    };
    let chips_where = |fits: &dyn Fn(&str) -> bool| {
        let has =
            |products: &[&str]| products.iter().filter_map(|own| rest(own)).any(|own| fits(&own));
        let chips = PRODUCTS.iter().filter(|(_, _, products)| has(products));
        chips.map(|(chip, ..)| *chip).exactly_one().ok()
    };
    // `MI300` is the MI300X and the MI300A, but `RX 57` is nothing.
    let is_series = |rest: &str| {
        typed.ends_with(|c: char| c.is_ascii_digit()) && rest.chars().all(char::is_alphabetic)
    };
    let architecture = PRODUCTS.iter().find(|(_, architecture, _)| key(architecture) == typed);
    architecture
        .map(|(chip, ..)| *chip)
        .or_else(|| chips_where(&str::is_empty))
        .or_else(|| chips_where(&is_series))
}
