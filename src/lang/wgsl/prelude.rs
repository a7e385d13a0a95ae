//! Defines the names that every probe can use, such as `T`. They stand in for generics.

use super::source::SourceFile;
use crate::float::{Format, Scalar, Type, hex_float};
use std::sync::OnceLock;

pub fn prelude(ty: Type) -> &'static SourceFile {
    static PRELUDES: [OnceLock<SourceFile>; 12] = [const { OnceLock::new() }; 12];
    let format = ty.scalar.format().unwrap_or(Format::F32);
    PRELUDES[format as usize * 4 + ty.lanes - 1].get_or_init(|| {
        let text = definitions(format, ty.lanes) + include_str!("../../../shaders/prelude.wgsl");
        let mut source =
            SourceFile::new("prelude", &text).expect("the prelude is part of the binary");
        // An error or a step is shown in the user's text, and never in this one.
        for token in source.items.iter_mut().flat_map(|item| &mut item.tokens) {
            (token.span, token.line) = (0..0, 0);
        }
        source
    })
}

fn definitions(format: Format, lanes: usize) -> String {
    let word = if format == Format::F64 { "u64" } else { "u32" };
    let mut text =
        format!("alias S = {format}; alias W = {word}; const BIAS: i32 = {};", format.bias());
    let shaped =
        [("T", format.into()), ("I", Scalar::I32), ("U", Scalar::U32), ("B", Scalar::Bool)];
    let others =
        [("T16", Scalar::F16), ("T32", Scalar::F32), ("T64", Scalar::F64), ("U64", Scalar::U64)];
    for (name, scalar) in shaped.into_iter().chain(others) {
        text += &format!("alias {name} = {};", Type::new(scalar, lanes).wgsl());
    }
    if lanes > 1 {
        text += &format!("alias M = mat{lanes}x{lanes}<{format}>;");
    }
    for (name, mask) in [
        ("SIGN_MASK", format.sign_bit()),
        ("EXPONENT_MASK", format.infinity()),
        ("FRACTION_MASK", format.min_normal() - 1),
        ("QUIET_BIT", format.quiet_bit()),
    ] {
        text += &format!("const {name} = {mask:#x}{};", if word == "u64" { "lu" } else { "u" });
    }
    let largest_power = format.infinity() - format.min_normal();
    for (name, bits) in [
        ("BELOW_ONE", format.one() - 1),
        ("MIN_NORMAL", format.min_normal()),
        ("MAX_FINITE", format.max_finite()),
        ("MAX_POWER", largest_power),
    ] {
        text += &format!("const {name}: S = {};", hex_float(format, bits));
    }
    text += &format!("const FRACTION_BITS: i32 = {};", format.fraction_bits());
    let padding = ", 0".repeat(4 - lanes);
    text += &format!(
        "fn widen(x: T) -> vec4<S> {{ return vec4<S>(x{padding}); }}
         fn widen_int(x: I) -> vec4<i32> {{ return vec4<i32>(x{padding}); }}
         fn narrow(x: vec4<S>) -> T {{ return x.{}; }}",
        &"xyzw"[..lanes]
    );
    let (to_word, from_word) = match format {
        Format::F16 => ("bitcast<u32>(vec2<f16>(x, 0h))", "bitcast<vec2<f16>>(w).x"),
        _ => ("bitcast<W>(x)", "bitcast<S>(w)"),
    };
    text + &format!(
        "fn to_bits(x: S) -> W {{ return {to_word}; }} fn from_bits(w: W) -> S {{ return \
         {from_word}; }}"
    )
}
