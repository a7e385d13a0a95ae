//! A driver advertises float controls, which limit what a shader may declare.

use crate::float::Format;
use crate::ir::Guarantees;
use crate::shader::Declared;
use crate::vocabulary::Mode;
use crate::words::words;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

words! {
    /// Which widths can have a control set apart from the others.
    #[derive(Default)]
    pub enum Independence {
        #[default]
        All,
        /// f16 and f64 must agree.
        F32Only,
        None,
    }
}

/// For each control, the widths that have it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct FloatControls {
    pub signed_zero_inf_nan_preserve: Vec<Format>,
    pub denorm_preserve: Vec<Format>,
    pub denorm_flush_to_zero: Vec<Format>,
    pub rounding_mode_rtz: Vec<Format>,
    pub denorm_independence: Independence,
    pub rounding_independence: Independence,
    pub float_controls2: bool,
    /// The widths that the device computes in, and so can tie to another's controls.
    pub formats: Vec<Format>,
}

impl FloatControls {
    /// Every control but `float_controls2`, at these widths.
    pub fn at(formats: &[Format]) -> Self {
        let all = || formats.to_vec();
        Self {
            signed_zero_inf_nan_preserve: all(),
            denorm_preserve: all(),
            denorm_flush_to_zero: all(),
            rounding_mode_rtz: all(),
            formats: all(),
            ..Self::default()
        }
    }

    pub fn widths(&self, mode: Mode) -> &[Format] {
        match mode {
            Mode::Default => &self.formats,
            Mode::Strict => &self.signed_zero_inf_nan_preserve,
            Mode::Preserve => &self.denorm_preserve,
            Mode::Flush => &self.denorm_flush_to_zero,
            Mode::Rtz => &self.rounding_mode_rtz,
        }
    }

    /// What a module may declare of its own at a width. Every device that keeps special values there is taken to round to nearest on request.
    pub fn offered(&self, format: Format) -> Guarantees {
        let controls = [
            (
                self.signed_zero_inf_nan_preserve.contains(&format),
                Guarantees::SPECIALS | Guarantees::NEAREST,
            ),
            (
                self.float_controls2 && self.signed_zero_inf_nan_preserve.contains(&format),
                Guarantees::CONTROLS2,
            ),
            (self.denorm_preserve.contains(&format), Guarantees::PRESERVE),
            (self.denorm_flush_to_zero.contains(&format), Guarantees::FLUSH),
            (self.rounding_mode_rtz.contains(&format), Guarantees::TOWARD_ZERO),
            (true, Guarantees::AS_WRITTEN),
        ];
        controls.into_iter().filter(|pair| pair.0).map(|pair| pair.1).collect()
    }

    /// The same for a module of ours, whose widths may ask for unlike denormal modes.
    pub fn offered_apart(&self, format: Format) -> Guarantees {
        let is_tied = self.denorm_independence == Independence::None;
        self.offered(format) - if is_tied { Guarantees::FLUSH } else { Guarantees::empty() }
    }

    /// Why the device cannot take a module that declares these, if it cannot.
    pub fn lacking(&self, declared: &[(Format, Guarantees)]) -> Option<String> {
        let names = [
            (Guarantees::CONTROLS2, "float_controls2"),
            (Guarantees::SPECIALS, "SignedZeroInfNanPreserve"),
            (Guarantees::PRESERVE, "DenormPreserve"),
            (Guarantees::FLUSH, "DenormFlushToZero"),
            (Guarantees::ROUNDINGS, "that rounding mode"),
        ];
        declared.iter().find_map(|&(format, wanted)| {
            let (_, name) = names.iter().find(|pair| (wanted - self.offered(format)).intersects(pair.0))?;
            Some(format!("the device does not offer {name} for {format}; --mode strict takes the place of the module's own controls"))
        })
    }

    /// Never more than is advertised: lavapipe obeys a control when folding that it ignores at run time.
    pub fn declare(&self, mode: Mode, formats: BTreeSet<Format>) -> Result<Declared, String> {
        let independence = match mode {
            Mode::Default | Mode::Strict => Independence::All,
            Mode::Preserve | Mode::Flush => self.denorm_independence,
            Mode::Rtz => self.rounding_independence,
        };
        let is_tied = |&other: &Format| match independence {
            Independence::All => false,
            Independence::F32Only => {
                other != Format::F32 && formats.iter().any(|&used| used != Format::F32)
            }
            Independence::None => !formats.is_empty(),
        };
        let tied: BTreeSet<_> =
            formats.iter().copied().chain(self.formats.iter().copied().filter(is_tied)).collect();
        let lacking = |mode, widths: &BTreeSet<Format>| {
            widths.iter().copied().find(|format| !self.widths(mode).contains(format))
        };
        let lacked = lacking(Mode::Strict, &formats).or(lacking(mode, &tied));
        match lacked.filter(|_| mode != Mode::Default) {
            Some(_) if self.widths(mode).is_empty() => {
                Err(format!("the device does not offer `{mode}`"))
            }
            Some(format) => Err(format!("the device does not offer `{mode}` for {format}")),
            None => Ok(Declared { mode, formats, tied, float_controls2: self.float_controls2 }),
        }
    }
}
