//! A function's text for the compiler: as it was written, with constants for some of its operands.

use super::environment::DenormalSyntax;
use super::function::{Convention, Function, Home};
use super::types::Kind;
use crate::float::{Scalar, Type};
use crate::vocabulary::{Mode, Variant};
use crate::words::join;

impl Kind {
    /// A constant in a form that every version of LLVM reads, and that rounds nothing.
    pub fn constant(self, bits: u64) -> String {
        match self {
            Self::Float(format) => format!("bitcast (i{} {bits} to {self})", format.width()),
            Self::Integer(_) => bits.to_string(),
        }
    }
}

fn type_name(Type { scalar, lanes }: Type) -> String {
    if lanes == 1 {
        Kind::of(scalar).to_string()
    } else {
        format!("<{lanes} x {}>", Kind::of(scalar))
    }
}

fn constant(scalar: Scalar, lanes: &[u64]) -> String {
    let kind = Kind::of(scalar);
    match lanes {
        [bits] => kind.constant(*bits),
        _ => format!(
            "<{}>",
            join(lanes.iter().map(|&bits| format!("{kind} {}", kind.constant(bits))), ", ")
        ),
    }
}

impl Function {
    /// The operating system decides which calling conventions llc takes.
    pub fn triple(&self) -> &'static str {
        if self.convention.is_shader() || self.convention == Convention::Graphics {
            "amdgcn-amd-amdpal"
        } else {
            "amdgcn-amd-amdhsa"
        }
    }

    /// Why a variant would compile nothing that `runtime` does not, if that is so.
    pub fn lacks_variant(&self, variant: Variant) -> Option<&'static str> {
        let operand = variant.constant_operand().or((variant == Variant::Undef).then_some(0));
        let is_uniform = self.convention == Convention::Kernel
            || self.arguments.iter().all(|argument| argument.is_uniform);
        match operand.and_then(|operand| self.operands.get(operand)) {
            _ if variant.by_front_end() => Some("naga takes no part in LLVM IR"),
            _ if variant == Variant::Uniform && is_uniform => {
                Some("its arguments are uniform already")
            }
            _ if variant == Variant::Undef && self.has_loop() => {
                Some("a loop on an undefined operand may never end")
            }
            Some(operand) if operand.uses.is_empty() => {
                Some("no constant can take this operand's place")
            }
            _ => None,
        }
    }

    /// Its signature stays as it is, so that every variant is called in the same way.
    pub fn print(
        &self,
        name: &str,
        (variant, mode): (Variant, Mode),
        case: &[u64],
        syntax: DenormalSyntax,
    ) -> String {
        let places = &self.places;
        let mut attributes = self.environment.in_mode(mode).attributes(syntax);
        // Otherwise an argument that is not used gives its register to the next.
        if self.convention == Convention::PixelShader {
            attributes += r#" "InitialPSInputAddr"="65535""#;
        }
        let mut edits = vec![(places.name.clone(), format!("@{name}"))];
        edits.extend(places.left_out.iter().map(|span| (span.clone(), String::new())));
        edits.extend(
            (!attributes.is_empty())
                .then(|| (places.body..places.body, format!("{} ", attributes.trim()))),
        );
        let divergent =
            self.arguments.iter().filter(|own| variant == Variant::Uniform && !own.is_uniform);
        edits.extend(
            divergent.map(|argument| (argument.type_end..argument.type_end, " inreg".into())),
        );

        let mut rest = case;
        for (index, operand) in self.operands.iter().enumerate() {
            let lanes;
            (lanes, rest) = rest.split_at(operand.ty.lanes);
            let value = match variant {
                Variant::Undef if index == 0 => "undef".into(),
                _ if variant.all_constant() || variant.constant_operand() == Some(index) => {
                    constant(operand.ty.scalar, lanes)
                }
                _ => continue,
            };
            let ty = type_name(operand.ty);
            let text = match operand.home {
                Home::Passed(_) => value,
                Home::Memory(_) => format!("bitcast {ty} {value} to {ty}"),
            };
            edits.extend(operand.uses.iter().map(|span| (span.clone(), text.clone())));
        }

        edits.sort_by_key(|(span, _)| span.start);
        let mut text = String::new();
        let mut copied = 0;
        for (span, replacement) in edits {
            text.extend([&self.text[copied..span.start], &replacement]);
            copied = span.end;
        }
        text + &self.text[copied..] + "\n"
    }
}
