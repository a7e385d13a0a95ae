//! An example's operands and results, in words.

use crate::float::{Hex, Type, describe};
use crate::report::{Example, ProbeInfo};

/// Bits, value and class or, from a damaged file, the text as it stands.
pub fn shown(hex: &Hex, ty: Type) -> String {
    hex.value(ty).map_or_else(|_| hex.to_string(), |value| describe(&value))
}

impl ProbeInfo {
    /// A label and a described value for each operand and each result of an example.
    pub fn lines(&self, example: &Example) -> Vec<(String, String)> {
        let operands = self
            .operands
            .iter()
            .zip(&example.operands)
            .map(|(param, bits)| (param.name.clone(), shown(bits, param.ty)));
        let results = [
            ("reference", Some(&example.reference)),
            (if example.approximate { "got about" } else { "got" }, example.bits.as_ref()),
            ("unfolded", example.runtime.as_ref()),
        ];
        let results = results
            .into_iter()
            .filter_map(|(label, bits)| Some((label.into(), shown(bits?, self.result))));
        operands
            .chain(results)
            .chain(example.permitted.clone().map(|set| ("permitted".into(), set)))
            .chain(example.note.clone().map(|note| ("note".into(), note)))
            .collect()
    }
}
