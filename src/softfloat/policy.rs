//! Lists everything about one arithmetic step that differs between devices.

use crate::float::Rounding;
use crate::words::words;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

words! {
    /// When a tiny result becomes zero. `after-unbounded-rounding` rounds to full precision as if
    /// the exponent had no limit, and flushes what is still below the smallest normal.
    pub enum OutputFlush { Never, AfterRounding, AfterUnboundedRounding, BeforeRounding }
}
words! {
    pub enum FlushedZero { KeepsSign, Positive }
}
words! {
    /// In f32: 0x7fc00000, 0xffc00000 and 0x7fffffff.
    pub enum GeneratedNan { Positive, Negative, AllOnes }
}
words! {
    /// The order in which operands are searched for the NaN to pass on.
    pub enum NanOrder { Abc, Bac, Cab, Cba, Acb, Bca }
}
words! {
    /// What min and max give for a NaN and a number.
    pub enum MinMaxNan { Number, NumberUnlessSignalling, Nan, First, Second }
}
words! {
    /// What min and max give for zeros of opposite sign.
    pub enum MinMaxZero { Ordered, First, Second }
}
words! {
    /// Where a float that is out of range stops: at the last value that both types hold, at the
    /// integer's own limit, or at the smallest integer whatever its sign.
    pub enum IntegerOverflow { LastCommon, Saturate, Smallest }
}
words! {
    /// The integer that a NaN converts to.
    pub enum IntegerNan { Zero, Smallest, Largest }
}
words! {
    /// Where normalised packing sends a tie. `up` is WGSL's `floor(0.5 + x)`.
    pub enum PackTies { Up, Even, Away }
}

impl NanOrder {
    pub fn indices(self) -> [usize; 3] {
        match self {
            Self::Abc => [0, 1, 2],
            Self::Bac => [1, 0, 2],
            Self::Cab => [2, 0, 1],
            Self::Cba => [2, 1, 0],
            Self::Acb => [0, 2, 1],
            Self::Bca => [1, 2, 0],
        }
    }
}

macro_rules! policy {
    (@values bool) => { &[false, true] };
    (@values $ty:ident) => { $ty::VARIANTS };
    ($($(#[$doc:meta])* $field:ident: $ty:ident = $ieee:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Policy { $($(#[$doc])* pub $field: $ty,)* }

        /// Some fields of a policy.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct Patch {
            $($(#[$doc])* #[serde(default, skip_serializing_if = "Option::is_none")] pub $field: Option<$ty>,)*
        }

        impl Policy {
            pub const IEEE: Self = Self { $($field: $ieee,)* };

            pub fn with(self, patch: &Patch) -> Self {
                Self { $($field: patch.$field.unwrap_or(self.$field),)* }
            }

            /// For each field, a patch for each of its values.
            pub fn choices() -> Vec<Vec<Patch>> {
                vec![$(
                    policy!(@values $ty)
                        .iter()
                        .map(|value| Patch { $field: Some(*value), ..Patch::default() })
                        .collect(),
                )*]
            }
        }

        impl Patch {
            /// Both patches, the later one winning.
            pub fn and(&self, later: &Self) -> Self {
                Self { $($field: later.$field.or(self.$field),)* }
            }

            /// The name and value of each field that is set.
            pub fn settings(&self) -> Vec<(&'static str, String)> {
                [$(self.$field.map(|value| (stringify!($field), value.to_string())),)*]
                    .into_iter()
                    .flatten()
                    .collect()
            }
        }
    };
}

policy! {
    rounding: Rounding = Rounding::NearestEven,
    flush_inputs: bool = false,
    flush_outputs: OutputFlush = OutputFlush::Never,
    flushed_zero: FlushedZero = FlushedZero::KeepsSign,
    generated_nan: GeneratedNan = GeneratedNan::Positive,
    /// Whether a NaN operand is passed on, or replaced by the generated NaN.
    keep_payload: bool = true,
    /// Whether a NaN operand that is replaced still gives its sign.
    keep_nan_sign: bool = false,
    /// Whether a signalling NaN that is passed on gets its quiet bit set.
    quiet: bool = true,
    nan_order: NanOrder = NanOrder::Abc,
    /// Whether a signalling NaN is preferred to an earlier quiet one.
    signalling_wins: bool = false,
    /// Whether `a - NaN` flips that NaN's sign.
    sub_flips_nan: bool = false,
    /// Whether `fma(0, inf, NaN)` gives the generated NaN and not the addend.
    invalid_product_wins: bool = false,
    /// Whether negation and `abs` treat a NaN as arithmetic does, and not as bits.
    arithmetic_sign: bool = false,
    /// Where they do: whether negation flips a NaN's sign, which a multiplication by -1 does not.
    neg_flips_nan: bool = true,
    min_max_nan: MinMaxNan = MinMaxNan::Number,
    min_max_zero: MinMaxZero = MinMaxZero::Ordered,
    /// Whether `fma` rounds once.
    fused_fma: bool = true,
    /// Whether `a * b + c` rounds once.
    contract: bool = false,
    /// Whether `fract` stops at the largest value below 1.
    fract_below_one: bool = false,
    /// Whether `!=` is false on a NaN.
    ordered_not_equal: bool = false,
    /// Whether an f64 narrows to f16 by way of f32, and so is rounded twice.
    narrows_twice: bool = false,
    integer_overflow: IntegerOverflow = IntegerOverflow::LastCommon,
    integer_nan: IntegerNan = IntegerNan::Zero,
    pack_ties: PackTies = PackTies::Up,
}
