//! AMD's chips, by the names that Mesa and LLVM give them.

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
    tonga gfx802, iceland gfx802, carrizo gfx801, polaris10 gfx803, polaris11 gfx803, polaris12 gfx803,
    fiji gfx803, vegam gfx803, stoney gfx810,
    vega10 gfx900, vega12 gfx904, vega20 gfx906, raven gfx902, raven2 gfx909, renoir gfx90c,
    arcturus gfx908, aldebaran gfx90a, gfx942 gfx942, gfx950 gfx950,
    navi10 gfx1010, navi12 gfx1011, navi14 gfx1012,
    navi21 gfx1030, navi22 gfx1031, navi23 gfx1032, vangogh gfx1033, navi24 gfx1034, rembrandt gfx1035,
    raphael_mendocino gfx1036,
    navi31 gfx1100, navi32 gfx1101, navi33 gfx1102, phoenix gfx1103, phoenix2 gfx1103, strix1 gfx1150,
    strix_halo gfx1151, krackan1 gfx1152,
    navi44 gfx1200, navi48 gfx1201
];

impl Chip {
    pub fn find(name: &str) -> Option<&'static Self> {
        CHIPS.iter().find(|chip| {
            chip.mesa.eq_ignore_ascii_case(name) || chip.llvm.eq_ignore_ascii_case(name)
        })
    }

    /// The chip in a name such as `AMD Radeon RX 6800 (RADV NAVI21)`.
    pub fn in_device_name(name: &str) -> Option<&'static Self> {
        name.split_once("RADV ")?
            .1
            .split([')', ',', ' '])
            .next()
            // Mesa 23 names the revisions of Phoenix `GFX1103_R1` and `GFX1103_R2`.
            .and_then(|name| Self::find(name).or_else(|| Self::find(name.rsplit_once("_R")?.0)))
    }

    /// The built-in model of its generation.
    pub fn model(&self) -> &'static str {
        match self.llvm.as_bytes()[3..] {
            [b'8', ..] => "radv-gfx8",
            [b'9', ..] => "radv-gfx9",
            [b'1', b'0', b'1', _] => "radv-gfx10",
            [b'1', b'0', ..] => "radv-gfx10.3",
            [b'1', b'1', ..] => "radv-gfx11",
            _ => "radv-gfx12",
        }
    }
}
