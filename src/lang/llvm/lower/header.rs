//! Reads a definition up to its body: the calling convention, the arguments and the attributes.

use super::{Attributes, Parser, TypedValue, invalid};
use super::{MOST_INPUTS, within_limit};
use crate::error::excerpt;
use crate::ir::{DenormalMode, Flags, Opcode};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::text::{Address, Argument, Convention, Extension, Location};
use crate::lang::llvm::token::{Token, TokenKind};
use crate::lang::llvm::types::Ty;

/// With these, a function that nothing calls may be dropped.
const LINKAGES: [&str; 7] =
    ["private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"];

fn classes(tokens: &[Token]) -> Parsed<u16> {
    let mask = |token: &Token| {
        let names =
            ["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"];
        let is_meant = |name: &str| token.is("all") || token.is(name) || token.is(&name[1..]);
        let named: u16 =
            names.iter().enumerate().map(|(bit, name)| u16::from(is_meant(name)) << bit).sum();
        Some(named).filter(|&mask| mask != 0).or(token.text.parse().ok())
    };
    let masks: Option<Vec<u16>> = tokens.iter().map(mask).collect();
    masks.map_or_else(
        || invalid("nofpclass names no class"),
        |masks| Ok(masks.iter().fold(0, |all, mask| all | mask)),
    )
}

fn convention(name: &str) -> Option<Parsed<Convention>> {
    Some(Ok(match name {
        "ccc" | "fastcc" | "coldcc" => Convention::Callable,
        "amdgpu_gfx" => Convention::Graphics,
        "amdgpu_kernel" | "spir_kernel" => Convention::Kernel,
        "amdgpu_ps" => Convention::PixelShader,
        "amdgpu_vs" | "amdgpu_gs" | "amdgpu_cs" | "amdgpu_hs" | "amdgpu_es" | "amdgpu_ls" => {
            Convention::OtherShader
        }
        _ if name.starts_with("amdgpu_") || name.ends_with("cc") => {
            return Some(Err(format!("it has the calling convention {}", excerpt(name))));
        }
        _ => return None,
    }))
}

/// The fast-math flags that one of the old attributes stands for.
fn fast_math(attribute: &str) -> Flags {
    match attribute {
        "no-nans-fp-math" => Flags::NNAN,
        "no-infs-fp-math" => Flags::NINF,
        "no-signed-zeros-fp-math" => Flags::NSZ,
        "approx-func-fp-math" => Flags::AFN,
        "unsafe-fp-math" => Flags::FAST - Flags::NNAN - Flags::NINF,
        _ => Flags::empty(),
    }
}

impl Parser<'_> {
    /// Reads one attribute of an argument or a result, if one is next.
    pub(super) fn attribute(&mut self, found: &mut Attributes) -> Parsed<bool> {
        let without_effect = [
            "noalias",
            "nocapture",
            "captures",
            "readonly",
            "writeonly",
            "readnone",
            "nonnull",
            "dereferenceable",
            "dereferenceable_or_null",
            "immarg",
            "returned",
            "nofree",
            "writable",
            "initializes",
            "dead_on_unwind",
            "dead_on_return",
        ];
        let Some(token) = self.cursor.peek().filter(|token| token.kind == TokenKind::Word) else {
            return Ok(false);
        };
        match token.text {
            "noundef" => found.is_noundef = true,
            "inreg" => found.is_uniform = true,
            "zeroext" => found.extension = Extension::Zero,
            "signext" => found.extension = Extension::Sign,
            "align" => self.cursor.at += 1,
            "range" | "byval" | "byref" | "sret" => {
                return Err(format!("it has the attribute `{}`", token.text));
            }
            name if name == "nofpclass" || without_effect.contains(&name) => {}
            _ => return Ok(false),
        }
        self.cursor.take()?;
        let inner = self.cursor.bracketed()?;
        if token.is("nofpclass") {
            found.excluded |= classes(inner)?;
        }
        Ok(true)
    }

    pub(super) fn attributes(&mut self) -> Parsed<Attributes> {
        let mut found = Attributes::default();
        while self.attribute(&mut found)? {}
        Ok(found)
    }

    pub(super) fn header(&mut self) -> Parsed<()> {
        self.cursor.expect("define")?;
        let mut result = Attributes::default();
        while !self.cursor.is_type() {
            if !self.attribute(&mut result)? {
                let token = self.cursor.take()?;
                self.function.convention =
                    convention(token.text).unwrap_or(Ok(self.function.convention))?;
                if LINKAGES.contains(&token.text) {
                    self.function.places.left_out.push(token.span.clone());
                }
            }
        }
        self.function.extension = result.extension;
        if result.is_uniform {
            return Err("it returns in scalar registers".into());
        }
        (self.function.returns, self.promised) = (self.cursor.ty()?, result);
        self.returned = self.variables(&self.function.returns.clone(), Opcode::Undef)?;
        self.function.places.name =
            self.cursor.peek().map(|token| token.span.clone()).unwrap_or_default();
        self.cursor.expect_kind(TokenKind::Global, "the function's name")?;

        // What the function's attributes rule out holds for its arguments too.
        let arguments = self.cursor.at;
        self.cursor.bracketed()?;
        self.function_attributes()?;
        let body = std::mem::replace(&mut self.cursor.at, arguments);
        self.cursor.expect("(")?;
        while self.cursor.has_item(self.function.arguments.is_empty(), ")")? {
            self.argument(body)?;
        }
        self.cursor.at = body;
        Ok(())
    }

    /// Reads up to the body, and its brace.
    fn function_attributes(&mut self) -> Parsed<()> {
        let cursor = &mut self.cursor;
        let environment = &mut self.function.environment;
        (environment.is_ieee, environment.has_dx10_clamp) =
            (!self.function.convention.is_shader(), true);
        let unknown_mode =
            || "it is not valid IR: a denormal mode is not one of LLVM's".to_string();
        loop {
            let token = cursor.take()?;
            let has_value = token.kind == TokenKind::Text && cursor.eat("=");
            let value = if has_value { cursor.take()?.text } else { "" };
            let mode = || DenormalMode::parse(value.split(',')).ok_or_else(unknown_mode);
            match token.text {
                "{" if token.kind == TokenKind::Mark => {
                    self.function.places.body = token.span.start;
                    return Ok(());
                }
                "denormal-fp-math" => environment.general = mode()?,
                "denormal-fp-math-f32" => environment.single = Some(mode()?),
                "denormal_fpenv" => {
                    environment.read_fpenv(cursor.bracketed()?).ok_or_else(unknown_mode)?
                }
                "amdgpu-ieee" => environment.is_ieee = value == "true",
                "amdgpu-dx10-clamp" => environment.has_dx10_clamp = value == "true",
                name if value == "true" && !fast_math(name).is_empty() => {
                    self.inherited |= fast_math(name) | Flags::INHERITED
                }
                _ => {}
            }
            if token.text.starts_with("denormal") || token.text == "InitialPSInputAddr" {
                self.function.places.left_out.push(token.span.start..cursor.end());
            }
        }
    }

    /// `body` is the place of the body's first token.
    fn argument(&mut self, body: usize) -> Parsed<()> {
        let ty = self.cursor.ty()?;
        let type_end = self.cursor.end();
        let attributes @ Attributes { is_uniform, extension, .. } = self.attributes()?;
        let written = self.cursor.eat_kind(TokenKind::Local);
        let name = self.name(written);
        let index = self.function.arguments.len();
        let is_use = |token: &&Token| token.kind == TokenKind::Local && token.text == name;
        let uses: Vec<_> = self.cursor.tokens[body..]
            .iter()
            .filter(is_use)
            .map(|token| token.span.clone())
            .collect();
        within_limit(index + 1, MOST_INPUTS, "arguments")?;
        if matches!(ty, Ty::Pointer(_)) {
            self.pointers.insert(name, Address { argument: index, offset: 0 });
        } else if ty.as_operand().is_ok() || !uses.is_empty() {
            // Anything else is padding, which tests use to move the arguments after it.
            let registers = self.operand(&name, &ty, Location::Passed(index), uses)?;
            let value = self.restricted(TypedValue { ty: ty.clone(), registers }, attributes);
            self.define(name, value)?;
        }
        self.function.arguments.push(Argument { ty, is_uniform, extension, extent: 0, type_end });
        Ok(())
    }
}
