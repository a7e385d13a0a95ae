//! The scalar and vector types of a probe, and values of them.

use super::Format;
use crate::error::{Error, bad_input, excerpt};
use crate::words::words;
use serde::{Deserialize, Serialize};
use std::fmt;

words! {
    /// The last three are only in LLVM IR.
    pub enum Scalar { F16, F32, F64, I32, U32, U64, Bool, I8, I16, I64 }
}

impl From<Format> for Scalar {
    fn from(format: Format) -> Self {
        match format {
            Format::F16 => Self::F16,
            Format::F32 => Self::F32,
            Format::F64 => Self::F64,
        }
    }
}

impl Scalar {
    pub const fn format(self) -> Option<Format> {
        match self {
            Self::F16 => Some(Format::F16),
            Self::F32 => Some(Format::F32),
            Self::F64 => Some(Format::F64),
            _ => None,
        }
    }

    pub fn is_in_wgsl(self) -> bool {
        self <= Self::Bool
    }

    /// Bits in memory. A bool travels as a u32.
    pub const fn width(self) -> u32 {
        match self {
            Self::I8 => 8,
            Self::F16 | Self::I16 => 16,
            Self::F64 | Self::U64 | Self::I64 => 64,
            _ => 32,
        }
    }

    /// Bits that can vary.
    pub const fn free_bits(self) -> u32 {
        if matches!(self, Self::Bool) { 1 } else { self.width() }
    }

    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.free_bits())
    }

    /// The mathematical value of an integer or a bool.
    pub const fn integer(self, bits: u64) -> i128 {
        match self {
            Self::I8 => bits as i8 as i128,
            Self::I16 => bits as i16 as i128,
            Self::I32 => bits as i32 as i128,
            Self::I64 => bits as i64 as i128,
            _ => bits as i128,
        }
    }

    /// The position of `bits` among the type's values, in numeric or IEEE total order.
    pub const fn rank(self, bits: u64) -> i64 {
        match (self.format(), self) {
            (Some(format), _) => format.rank(bits),
            (_, Self::U64) => (bits ^ (1 << 63)) as i64,
            _ => self.integer(bits) as i64,
        }
    }

    pub const fn at_rank(self, rank: i64) -> u64 {
        match (self.format(), self) {
            (Some(format), _) => format.at_rank(rank),
            (_, Self::U64) => rank as u64 ^ (1 << 63),
            _ => rank as u64 & self.mask(),
        }
    }

    /// The ranks of the first and the last value.
    pub const fn ranks(self) -> (i64, i64) {
        match self {
            Self::U32 | Self::Bool => (0, self.mask() as i64),
            _ => (i64::MIN >> (64 - self.width()), i64::MAX >> (64 - self.width())),
        }
    }

    pub fn hex(self, bits: u64) -> String {
        format!("0x{bits:0digits$x}", digits = self.width() as usize / 4)
    }
}

/// A scalar, or a vector of up to [`MOST_LANES`]. Written `f32` or `f32x4`, which needs no shell quoting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[derive(schemars::JsonSchema)]
#[schemars(with = "String")]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl Type {
    pub fn new(scalar: impl Into<Scalar>, lanes: usize) -> Self {
        Self { scalar: scalar.into(), lanes }
    }

    pub fn is_in_wgsl(self) -> bool {
        self.scalar.is_in_wgsl() && self.lanes <= 4
    }

    pub fn wgsl(self) -> String {
        match self.lanes {
            1 => self.scalar.to_string(),
            lanes => format!("vec{lanes}<{}>", self.scalar),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            1 => f.pad(self.scalar.into()),
            lanes => f.pad(&format!("{}x{lanes}", self.scalar)),
        }
    }
}

impl std::str::FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let wgsl =
            text.strip_prefix("vec").and_then(|rest| rest.strip_suffix('>')?.split_once('<'));
        let (scalar, lanes) = match wgsl {
            Some((lanes, scalar)) => (scalar, lanes),
            None => text.split_once('x').unwrap_or((text, "1")),
        };
        match (scalar.parse(), lanes.parse()) {
            (Ok(scalar), Ok(lanes @ 1..=MOST_LANES)) => Ok(Self { scalar, lanes }),
            _ => Err(bad_input!(
                "`{}` is not a type, as f16, i32, bool and f32x4 are",
                excerpt(text)
            )),
        }
    }
}

impl From<Type> for String {
    fn from(ty: Type) -> Self {
        ty.to_string()
    }
}

impl TryFrom<String> for Type {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

/// Of a vector in LLVM IR. WGSL's have at most four.
pub const MOST_LANES: usize = 16;

/// The bits of each lane of a value. Unused lanes are zero.
pub type Lanes = [u64; MOST_LANES];

/// These in the first lanes.
pub fn lanes(bits: &[u64]) -> Lanes {
    std::array::from_fn(|lane| bits.get(lane).copied().unwrap_or(0))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Type,
    pub lanes: Lanes,
}

impl Value {
    pub fn new(ty: Type, bits: &[u64]) -> Self {
        Self { ty, lanes: std::array::from_fn(|lane| if lane < ty.lanes { bits[lane] } else { 0 }) }
    }

    pub fn bits(&self) -> &[u64] {
        &self.lanes[..self.ty.lanes]
    }

    /// How many floats apart the furthest lanes are. `None` for another type, or with a NaN.
    pub fn ulp_distance(&self, other: &Self) -> Option<u64> {
        let format = self.ty.scalar.format()?;
        let lane = |(&a, &b): (&u64, &u64)| {
            (!format.is_nan(a) && !format.is_nan(b)).then(|| format.ulp_distance(a, b))
        };
        self.bits().iter().zip(other.bits()).map(lane).try_fold(0, |most, own| Some(most.max(own?)))
    }

    pub fn hex(&self) -> Hex {
        match self.bits() {
            [bits] => Hex::Scalar(self.ty.scalar.hex(*bits)),
            lanes => Hex::Vector(lanes.iter().map(|bits| self.ty.scalar.hex(*bits)).collect()),
        }
    }
}

/// Bits as JSON holds them: lower-case hex at the type's full width, and an array for a vector.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(untagged)]
pub enum Hex {
    Scalar(String),
    Vector(Vec<String>),
}

impl Hex {
    pub fn value(&self, ty: Type) -> Result<Value, Error> {
        super::parse_value(&self.to_string(), ty)
    }
}

impl fmt::Display for Hex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Scalar(text) => f.pad(text),
            Self::Vector(lanes) => f.pad(&lanes.join(",")),
        }
    }
}
