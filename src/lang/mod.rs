//! The languages that users write.
//!
//! Each has a reader, which lowers its text to the [IR](crate::ir), and a writer, which spells the IR
//! in it. The judge has a rulebook for each. Code between those three does not ask which language a
//! probe came from. Where it must know something of the language, it asks for one of its [`Traits`].

pub mod llvm;
pub mod spirv;
mod user_text;
pub mod wgsl;

pub use user_text::{IntegerPins, UserText};

use crate::ir::{Function, Param};
use std::path::Path;

/// One that has a reader, a writer and a rulebook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum Language {
    /// The shading language of WebGPU.
    Wgsl,
    /// LLVM IR.
    Llvm,
    /// SPIR-V for Vulkan.
    Spirv,
}

pub(crate) struct Traits {
    /// Of the files that are looked for in a folder. One that foldcheck writes gets the first.
    pub extensions: &'static [&'static str],
    /// Of further files that a tool turns into it.
    pub source_extensions: &'static [&'static str],
    /// What starts a comment that runs to the end of its line.
    pub comment: &'static str,
    /// Whether its text says how its arithmetic is done, so that no model applies, `strict` changes
    /// nothing, and NaNs and infinities have their results in every mode.
    pub states_arithmetic: bool,
    /// Whether its functions declare their operands' types, and are matched by place and not by name.
    pub has_fixed_signatures: bool,
    /// Whether each function of a batch is compiled by itself, and so has machine code of its own.
    pub compiles_functions_apart: bool,
    pub has_bfloat: bool,
    /// Whether a driver gets it as SPIR-V with no WGSL before it, so that Vulkan's rules alone bind it.
    pub is_spirv: bool,
}

impl Language {
    pub(crate) fn traits(self) -> &'static Traits {
        match self {
            Self::Wgsl => &Traits {
                extensions: &["wgsl"],
                source_extensions: &[],
                comment: "//",
                states_arithmetic: false,
                has_fixed_signatures: false,
                compiles_functions_apart: false,
                has_bfloat: false,
                is_spirv: false,
            },
            Self::Llvm => &Traits {
                extensions: &["ll"],
                source_extensions: &llvm::SOURCE_EXTENSIONS,
                comment: ";",
                states_arithmetic: true,
                has_fixed_signatures: true,
                compiles_functions_apart: true,
                has_bfloat: true,
                is_spirv: false,
            },
            Self::Spirv => &Traits {
                extensions: &["spvasm", "spv", "comp", "frag", "vert"],
                source_extensions: &spirv::SOURCE_EXTENSIONS,
                comment: ";",
                states_arithmetic: false,
                has_fixed_signatures: true,
                compiles_functions_apart: false,
                has_bfloat: false,
                is_spirv: true,
            },
        }
    }

    /// By a file's extension.
    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let mut all = <Self as strum::VariantArray>::VARIANTS.iter().copied();
        all.find(|language| {
            language.traits().extensions.iter().any(|own| extension.eq_ignore_ascii_case(own))
        })
    }

    /// The same for a file that the user names, which may need a tool. A folder holds much else of
    /// that kind, such as a host's C.
    pub(crate) fn of_named_file(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        let mut all = <Self as strum::VariantArray>::VARIANTS.iter().copied();
        Self::of_file(path).or_else(|| {
            all.find(|language| language.traits().source_extensions.contains(&&*extension))
        })
    }

    pub(crate) fn comment(self, text: &str) -> String {
        format!("{} {text}\n", self.traits().comment)
    }

    /// An operation's name in reports, and the way that it is written.
    pub(crate) fn names_of(self, op: crate::ir::Op) -> (String, String) {
        match self {
            Self::Wgsl => (op.to_string(), wgsl::name_of(op)),
            Self::Llvm => (llvm::name_of(op), llvm::name_of(op)),
            Self::Spirv => (op.to_string(), spirv::name_of(op)),
        }
    }

    /// A function with no block as a person would write it. This language must have each of its
    /// operations. Nobody writes SPIR-V, so WGSL stands for it.
    pub(crate) fn definition(self, name: &str, params: &[Param], function: &Function) -> String {
        match self {
            Self::Wgsl | Self::Spirv => wgsl::definition(name, params, function),
            Self::Llvm => llvm::definition(name, params, function),
        }
    }

    /// A file of such definitions, with the directives that they need.
    pub(crate) fn file(self, definitions: &str) -> String {
        match self {
            Self::Wgsl | Self::Spirv => {
                wgsl::directives(|scalar| definitions.contains(&scalar.to_string())) + definitions
            }
            Self::Llvm => definitions.into(),
        }
    }
}
