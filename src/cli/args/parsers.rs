//! Parsers for the values of flags, whose errors say what may be given.

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// Parses one of our words, and lets clap list them and suggest the nearest.
pub fn word<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantArray
        + std::str::FromStr<Err = strum::ParseError>
        + Copy
        + Into<&'static str>
        + Send
        + Sync,
{
    PossibleValuesParser::new(T::VARIANTS.iter().map(|&word| word.into()))
        .try_map(|text| text.parse::<T>())
}

pub fn seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    let seconds: Option<f64> = text.trim_end_matches('s').parse().ok();
    let seconds =
        seconds.filter(|&seconds| seconds > 0.0).ok_or("give a number of seconds above zero")?;
    std::time::Duration::try_from_secs_f64(seconds)
        .or(Err("that is too large; the limit is 1e19 seconds"))
}
