//! Defines the scalar and vector types of a probe, and values of them.

use super::Format;
use crate::error::{Error, bad_input, excerpt};
use derive_more::Display;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The type of one lane. Those after `bool` are only in LLVM IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(JsonSchema, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Scalar {
    F16,
    F32,
    F64,
    I32,
    U32,
    U64,
    Bool,
    I8,
    I16,
    I64,
    Bf16,
    /// An integer of any other width, which no operand or result has.
    #[schemars(skip)]
    #[strum(disabled)]
    Int(u8),
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Int(bits) => write!(f, "i{bits}"),
            named => f.pad(named.into()),
        }
    }
}

impl From<Format> for Scalar {
    fn from(format: Format) -> Self {
        match format {
            Format::F16 => Self::F16,
            Format::F32 => Self::F32,
            Format::F64 => Self::F64,
            Format::Bf16 => Self::Bf16,
        }
    }
}

impl Scalar {
    pub const fn format(self) -> Option<Format> {
        match self {
            Self::F16 => Some(Format::F16),
            Self::F32 => Some(Format::F32),
            Self::F64 => Some(Format::F64),
            Self::Bf16 => Some(Format::Bf16),
            _ => None,
        }
    }

    /// The signed integer of 1 to 64 bits. One bit is a bool.
    pub fn with_bits(bits: u32) -> Self {
        let named = [Self::Bool, Self::I8, Self::I16, Self::I32, Self::I64];
        named.into_iter().find(|named| named.free_bits() == bits).unwrap_or(Self::Int(bits as u8))
    }

    pub fn is_in_wgsl(self) -> bool {
        self <= Self::Bool
    }

    pub fn is_nan(self, bits: u64) -> bool {
        self.format().is_some_and(|f| f.is_nan(bits))
    }

    /// Every integer is.
    pub fn is_finite(self, bits: u64) -> bool {
        self.format().is_none_or(|f| f.is_finite(bits))
    }

    /// Bits in memory. A bool travels as a u32.
    pub const fn width(self) -> u32 {
        match self {
            Self::Int(bits) => bits as u32,
            Self::I8 => 8,
            Self::F16 | Self::Bf16 | Self::I16 => 16,
            Self::F64 | Self::U64 | Self::I64 => 64,
            _ => 32,
        }
    }

    /// Bits that can vary.
    pub const fn free_bits(self) -> u32 {
        if matches!(self, Self::Bool) { 1 } else { self.width() }
    }

    /// What it takes in LLVM's memory, where a bool is a byte.
    pub const fn bytes(self) -> usize {
        self.free_bits().div_ceil(8).next_power_of_two() as usize
    }

    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.free_bits())
    }

    /// Its bits as a two's complement number, whatever its type.
    pub const fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.free_bits())) as i64 >> (64 - self.free_bits())
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Int(_))
    }

    /// The mathematical value of an integer or a bool.
    pub const fn integer(self, bits: u64) -> i128 {
        if self.is_signed() { self.signed(bits) as i128 } else { bits as i128 }
    }

    /// The values that an integer's bits can stand for.
    pub fn limits(self, is_signed: bool) -> std::ops::RangeInclusive<i128> {
        let largest = i128::from(self.mask() >> u32::from(is_signed));
        (if is_signed { !largest } else { 0 })..=largest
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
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

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::new(scalar, 1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.lanes {
            1 => self.scalar.fmt(f),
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
        self.bits().iter().zip(other.bits()).map(lane).try_fold(0, |most, ulp| Some(most.max(ulp?)))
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
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, Display,
)]
#[serde(untagged)]
pub enum Hex {
    Scalar(String),
    #[display("{}", _0.join(","))]
    Vector(Vec<String>),
}
