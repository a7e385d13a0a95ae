//! A driver advertises float controls, which limit what a shader may declare.

use crate::float::Format;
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
