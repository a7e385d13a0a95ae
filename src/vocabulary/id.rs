//! Reports and baselines know things by an id: `probe/type/variant/mode/cause`, or its beginning.
//!
//! Their text is stored in users' files, so it never changes. Ids sort as their text does.

use super::terms::{Difference, Mode, Outcome, Variant};
use crate::error::{Error, bad_input, excerpt};
use crate::float::Type;
use derive_more::Display;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;
use strum::IntoEnumIterator;

/// `probe/type`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[display("{text}")]
pub struct ProbeId {
    text: String,
    ty: Type,
}

/// `probe/type/variant/mode`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[display("{text}")]
pub struct CellId {
    text: String,
    pub ty: Type,
    pub variant: Variant,
    pub mode: Mode,
}

/// What the results of one finding have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    #[strum(disabled)]
    Difference(Difference),
    /// Any but [`Outcome::Value`].
    #[strum(disabled)]
    Outcome(Outcome),
    /// The folded result is the reference's, and the unfolded one is not.
    Split,
    /// The first try gives the reference, and only the chip could tell whether that is right.
    Undecided,
    Flaky,
    NotRefused,
    /// A crash or a hang of several probes together.
    #[strum(serialize = "incident")]
    ShaderFailure,
    /// The probe compiles to the code of another form, which it may not.
    Rewrite,
    /// naga's SPIR-V for the probe is invalid.
    InvalidSpirv,
    /// A user's `tgt` may give what its `src` may not. No compiler has a part in this.
    NotRefined,
}

/// `probe/type/variant/mode/cause`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
#[display("{cell}/{cause}")]
pub struct FindingId {
    pub cell: CellId,
    pub cause: Cause,
}

fn name_in(text: &str) -> &str {
    text.split('/').next().unwrap_or_default()
}

impl ProbeId {
    pub fn new(name: &str, ty: Type) -> Self {
        Self { text: format!("{name}/{ty}"), ty }
    }

    pub fn name(&self) -> &str {
        name_in(&self.text)
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn cell(&self, variant: Variant, mode: Mode) -> CellId {
        CellId { text: format!("{self}/{variant}/{mode}"), ty: self.ty, variant, mode }
    }
}

impl CellId {
    pub fn name(&self) -> &str {
        name_in(&self.text)
    }

    pub fn probe(&self) -> ProbeId {
        ProbeId::new(self.name(), self.ty)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn finding(&self, cause: Cause) -> FindingId {
        FindingId { cell: self.clone(), cause }
    }
}

impl Cause {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Difference(difference) => difference.into(),
            Self::Outcome(outcome) => outcome.into(),
            other => other.into(),
        }
    }

    /// The cause with which an id, or a part of one, ends.
    pub fn ending(text: &str) -> Option<Self> {
        cause(text.rsplit_once('/')?.1)
    }

    /// Whether a compiler or a driver died or hung.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::Outcome(Outcome::Crash | Outcome::Timeout) | Self::ShaderFailure)
    }
}

impl Ord for Cause {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Cause {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

fn probe_id(text: &str) -> Option<ProbeId> {
    let (_, ty) = text.split_once('/')?;
    Some(ProbeId { text: text.into(), ty: ty.parse().ok()? })
}

fn cell_id(text: &str) -> Option<CellId> {
    let mut parts = text.splitn(4, '/').skip(1);
    Some(CellId {
        text: text.into(),
        ty: parts.next()?.parse().ok()?,
        variant: parts.next()?.parse().ok()?,
        mode: parts.next()?.parse().ok()?,
    })
}

fn cause(text: &str) -> Option<Cause> {
    let difference = text.parse().ok().map(Cause::Difference);
    let outcome = text.parse().ok().map(Cause::Outcome);
    difference.or(outcome).or(Cause::iter().find(|cause| cause.as_str() == text))
}

fn finding_id(text: &str) -> Option<FindingId> {
    let (cell, last) = text.rsplit_once('/')?;
    Some(FindingId { cell: cell_id(cell)?, cause: cause(last)? })
}

/// Each is a string in JSON.
macro_rules! stored_as_text {
    ($($ty:ident: $parse:ident, $form:literal;)*) => {$(
        impl FromStr for $ty {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                $parse(text).ok_or_else(|| bad_input!("`{}` is not {}", excerpt(text), $form))
            }
        }

        impl serde::Serialize for $ty {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $ty {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $ty {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                String::schema_name()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }
    )*};
}

stored_as_text! {
    ProbeId: probe_id, "probe/type";
    CellId: cell_id, "probe/type/variant/mode";
    Cause: cause, "the cause of a finding";
    FindingId: finding_id, "probe/type/variant/mode/cause";
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words::join;
    use strum::VariantArray;

    #[test]
    fn the_words_of_an_id_are_those_that_releases_have_stored() {
        assert_eq!(
            join(Variant::VARIANTS, " "),
            "runtime uniform literal override constant constant-a constant-b constant-c \
             constant-d constant-e constant-f constant-g constant-h undef specialized"
        );
        assert_eq!(join(Mode::VARIANTS, " "), "default strict preserve flush rtz");
        let causes = "none nan-sign nan-quieting nan-payload zero-sign input-flush output-flush \
                      contraction rounding value not-folded refused unsupported not-executed \
                      not-written crash timeout split flaky not-refused incident rewrite internal-error \
                      invalid-spirv";
        for cause in causes.split_whitespace() {
            let text = format!("mul+sweep/f16x3/constant-b/rtz/{cause}");
            assert_eq!(text.parse::<FindingId>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn ids_sort_as_their_text_does() {
        let texts = [
            "mul+sweep/f32/runtime/default/value",
            "mul/f32/constant-a/default/crash",
            "mul/f32/constant/default/nan-sign",
            "mul/f32/constant/default/split",
            "mul/f32/constant/default/value",
            "mul/f32x2/constant/default/value",
            "mul_add/f16/constant/default/value",
        ];
        assert!(texts.is_sorted() && texts.map(|text| finding_id(text).unwrap()).is_sorted());
    }
}
