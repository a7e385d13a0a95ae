//! Makes each variant's text: the function as it was written, with constants for some operands.

use super::denormals::DenormalSyntax;
use super::text::{Convention, FunctionText, Location, Operand};
use super::types::type_name;
use super::write::{exact_constant, vector};
use crate::ir::{Function, Param};
use crate::lang::UserText;
use crate::vocabulary::{Mode, Variant};
use itertools::Itertools;

impl FunctionText {
    /// The operating system decides which calling conventions llc takes.
    pub fn triple(&self) -> &'static str {
        if self.convention.is_shader() || self.convention == Convention::Graphics {
            "amdgcn-amd-amdpal"
        } else {
            "amdgcn-amd-amdhsa"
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
        let denormals = self.environment.in_mode(mode).attributes(syntax);
        let mut edits = vec![(places.name.clone(), format!("@{name}"))];
        edits.extend(places.left_out.iter().map(|span| (span.clone(), String::new())));
        // The emulator runs one function, so each copy gets callees of its own that llc must inline.
        edits.extend(places.callee_starts.iter().map(|&at| (at..at, " internal".into())));
        for (span, number) in &places.callees {
            edits.push((span.clone(), format!("@callee{number}.{name}")));
        }
        for &body in &places.bodies {
            let more = match self.convention {
                _ if body != places.bodies[0] => " alwaysinline",
                // Otherwise an argument that is not used gives its register to the next.
                Convention::PixelShader => r#" "InitialPSInputAddr"="65535""#,
                _ => "",
            };
            let attributes = denormals.clone() + more;
            if !attributes.is_empty() {
                edits.push((body..body, format!("{} ", attributes.trim())));
            }
        }
        let divergent = self
            .arguments
            .iter()
            .filter(|argument| variant == Variant::Uniform && !argument.is_uniform);
        edits.extend(
            divergent.map(|argument| (argument.type_end..argument.type_end, " inreg".into())),
        );

        let mut rest = case;
        for (index, operand) in self.operands.iter().enumerate() {
            let lanes;
            (lanes, rest) = rest.split_at(operand.ty.lanes);
            let value = match variant {
                Variant::Undef if index == 0 => "undef".into(),
                _ if variant.all_constant() || variant.constant_operand() == Some(index) => vector(
                    operand.ty,
                    lanes.iter().map(|&bits| exact_constant(operand.ty.scalar, bits)),
                ),
                _ => continue,
            };
            let ty = type_name(operand.ty);
            let text = match operand.location {
                Location::Passed(_) => value,
                Location::Memory(_) => format!("bitcast {ty} {value} to {ty}"),
            };
            edits.extend(operand.uses.iter().map(|span| (span.clone(), text.clone())));
        }

        // A callee is read once for each call.
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        edits.dedup();
        let mut text = String::new();
        let mut copied = 0;
        for (span, replacement) in edits {
            text.extend([&self.text[copied..span.start], &replacement]);
            copied = span.end;
        }
        text + self.text[copied..places.declarations].trim_end() + "\n"
    }

    /// The lines that a module needs once, however many copies it has: each with the name that it defines.
    pub fn declarations(&self) -> impl Iterator<Item = (&str, &str)> {
        let lines = self.text[self.places.declarations..].lines();
        lines.filter_map(|line| Some((line.split_once('@')?.1.split(['(', ' ']).next()?, line)))
    }
}

impl UserText for FunctionText {
    fn text(&self) -> &str {
        &self.text
    }

    fn part_count(&self) -> usize {
        self.part_count
    }

    /// Shaders need another triple than the rest.
    fn family(&self) -> Option<&'static str> {
        Some(if self.triple().ends_with("pal") { "llvm-shaders" } else { "llvm-functions" })
    }

    /// A pointer stands for the operand that is loaded through it, if just one is.
    fn leaves_of(&self, pointer: &str, _: usize) -> Option<Vec<Param>> {
        let index = self.arguments.iter().position(|argument| argument.name == pointer)?;
        let is_loaded = |operand: &&Operand| matches!(operand.location, Location::Memory(at) if at.argument == index);
        let only = self.operands.iter().filter(is_loaded).exactly_one().ok()?;
        Some(vec![Param { name: only.name.clone(), ty: only.ty }])
    }

    fn uses_operand(&self, operand: usize) -> bool {
        let operand = &self.operands[operand];
        let is_plain = |argument: usize| self.arguments[argument].ty.members().is_none();
        !operand.uses.is_empty()
            || !matches!(operand.location, Location::Passed(at) if is_plain(at))
    }

    fn lacks_variant(&self, variant: Variant, body: &Function) -> Option<&'static str> {
        let operand = variant.constant_operand().or((variant == Variant::Undef).then_some(0));
        let is_uniform = self.convention == Convention::Kernel
            || self.arguments.iter().all(|argument| argument.is_uniform);
        match operand.and_then(|operand| self.operands.get(operand)) {
            _ if variant.by_front_end() => Some("naga takes no part in LLVM IR"),
            _ if variant == Variant::Uniform && is_uniform => {
                Some("its arguments are uniform already")
            }
            _ if variant == Variant::Undef && body.has_loop() => {
                Some("a loop on an undefined operand may never end")
            }
            _ if variant == Variant::Undef && self.has_computed_address => {
                Some("an undefined address may be any")
            }
            Some(operand) if operand.uses.is_empty() => {
                Some("no constant can take this operand's place")
            }
            _ => None,
        }
    }
}
