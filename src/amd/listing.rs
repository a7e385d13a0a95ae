//! A listing is machine code as it is shown, with what can be said of it without running it.

use super::syntax::{AsmLine, code_lines, is_bookkeeping, lines};
use serde::{Deserialize, Serialize};

fn is_end(mnemonic: &str) -> bool {
    matches!(mnemonic, "s_endpgm" | "s_setpc_b64" | "s_set_pc_i64")
}

/// One variant's machine code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Listing {
    pub text: String,
    /// The instructions that compute the result, or `None` for an ISA other than AMD's. In a
    /// shader, where addresses are computed too, only the float instructions are counted.
    pub instructions: Option<Vec<String>>,
    /// Whether the code holds no float instruction and calls nothing.
    pub folded_away: Option<bool>,
    /// The LLVM IR that llc was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ir: Option<String>,
}

fn is_float(mnemonic: &str) -> bool {
    ["_f16", "_bf16", "_f32", "_f64"].iter().any(|suffix| mnemonic.contains(suffix))
}

fn is_float_or_call(mnemonic: &str) -> bool {
    is_float(mnemonic) || ["s_swappc_b64", "s_swap_pc_i64"].contains(&mnemonic)
}

impl Listing {
    pub fn of_shader(text: &str) -> Self {
        if text.contains("s_endpgm") {
            Self::of_amd(text, is_float_or_call)
        } else {
            Self { text: text.into(), ..Self::default() }
        }
    }

    pub fn of_function(text: &str) -> Self {
        Self::of_amd(text, |mnemonic| !is_bookkeeping(mnemonic) && !is_end(mnemonic))
    }

    fn of_amd(text: &str, counts: impl Fn(&str) -> bool) -> Self {
        let code = code_lines(text).map(|(code, _)| code);
        let code: Vec<_> = code.filter(|line| !line.starts_with("s_code_end")).collect();
        let mut instructions = vec![];
        for line in lines(text) {
            if let AsmLine::Code(halves) = line {
                let mnemonics = halves.iter().map(|half| half.mnemonic);
                instructions.extend(mnemonics.filter(|name| counts(name)).map(String::from));
            }
        }
        let folded_away = Some(!instructions.iter().any(|mnemonic| is_float_or_call(mnemonic)));
        Self { text: code.join("\n"), instructions: Some(instructions), folded_away, ir: None }
    }

    /// Whether some text holds the instruction that ends a shader or a function.
    pub fn has_end(text: &str) -> bool {
        text.split_ascii_whitespace().rev().any(is_end)
    }

    pub fn floats(&self) -> impl Iterator<Item = &String> {
        self.instructions.iter().flatten().filter(|mnemonic| is_float(mnemonic))
    }

    /// Each literal that is an infinity of `format`, or the high word of one.
    pub fn infinities(&self, format: crate::float::Format) -> Vec<String> {
        let top = |bits: u64| bits >> format.width().saturating_sub(32);
        // The exponent's mask has the same bits, and is no infinity.
        let lines = self.text.lines().filter(|line| !line.contains("_and_"));
        let name = |word: &str| {
            let bits = u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()?;
            let is_sign_extended = format.width() == 16 && bits >> 16 == 0xffff;
            match if is_sign_extended { bits & 0xffff } else { bits } {
                bits if bits == top(format.infinity()) => Some("+inf".into()),
                bits if bits == top(format.infinity() | format.sign_bit()) => Some("-inf".into()),
                _ => None,
            }
        };
        lines.flat_map(|line| line.split([' ', ','])).filter_map(name).collect()
    }
}
