//! Reads a definition up to its body: the calling convention, the arguments and the attributes.

use super::objects::{Allocation, FURTHEST_OFFSET, Pointer};
use super::values::integer;
use super::{Attributes, Parser, TypedValue, invalid};
use super::{MOST_INPUTS, within_limit};
use crate::error::excerpt;
use crate::float::Scalar;
use crate::ir::{DenormalMode, Environment, Flags, Opcode};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::cursor::Cursor;
use crate::lang::llvm::text::{Argument, Convention, Extension, FNUZ_ATTRIBUTE, Location};
use crate::lang::llvm::token::{Token, TokenKind};
use crate::lang::llvm::types::Ty;

/// With these, a function that nothing calls may be dropped.
const LINKAGES: [&str; 7] =
    ["private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"];

/// An `internal` function may have none of these.
const VISIBILITIES: [&str; 4] = ["external", "hidden", "protected", "dllexport"];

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

/// Whether the name at this place is the descriptor that a buffer's intrinsic is given.
fn is_descriptor(tokens: &[Token], at: usize) -> bool {
    let mut line = tokens[..at].iter().rev().take_while(|token| !token.starts_line);
    line.any(|token| token.kind == TokenKind::Global && token.text.contains(".buffer."))
        && tokens.get(at + 2).is_some_and(|next| next.is("i32"))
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
            "sret",
            "nest",
            "noext",
            "alignstack",
            "elementtype",
            "allocalign",
            "allocptr",
            "nofreeobj",
        ];
        let Some(token) = self.cursor.peek().filter(|token| token.kind == TokenKind::Word) else {
            return Ok(false);
        };
        match token.text {
            "noundef" => found.is_noundef = true,
            "inreg" => found.is_uniform = true,
            "zeroext" => found.extension = Extension::Zero,
            "signext" => found.extension = Extension::Sign,
            "align" => {}
            "byval" | "byref" => {}
            name if ["nofpclass", "range"].contains(&name) || without_effect.contains(&name) => {}
            _ => return Ok(false),
        }
        self.cursor.take()?;
        let inner = self.cursor.bracketed()?;
        let pointee = || Cursor { tokens: inner, at: 0 }.ty_in_memory();
        if token.is("align") && inner.is_empty() {
            let alignment = self.cursor.number()?;
            found.by_reference = found.by_reference.map(|[size, _]| [size, alignment]);
        } else if token.is("byval") {
            found.by_value = Some(pointee()?.size());
        } else if token.is("byref") {
            found.by_reference = Some([pointee()?.size(), pointee()?.alignment()]);
        } else if token.is("nofpclass") {
            found.excluded |= classes(inner)?;
        } else if token.is("range") {
            let [_, first, _, end] = inner else { return invalid("a range has no two ends") };
            let Some(ends) = integer(first.text).zip(integer(end.text)) else {
                return invalid("a range's end is no integer");
            };
            found.range = Some(ends.into());
        }
        Ok(true)
    }

    pub(super) fn attributes(&mut self) -> Parsed<Attributes> {
        let mut found = Attributes::default();
        while self.attribute(&mut found)? {}
        Ok(found)
    }

    /// Reads a definition up to its parameters. Gives its convention, and the attributes of its result.
    pub(super) fn signature(&mut self) -> Parsed<(Convention, Attributes)> {
        self.cursor.expect("define")?;
        let (mut stated, mut result) = (Convention::Callable, Attributes::default());
        // A callee is inlined, and then dropped.
        let is_callee = self.stack.len() > 1;
        if is_callee {
            self.function.places.callee_starts.push(self.cursor.end());
        }
        while !self.cursor.is_type() {
            if !self.attribute(&mut result)? {
                let token = self.cursor.take()?;
                stated = convention(token.text).unwrap_or(Ok(stated))?;
                if LINKAGES.contains(&token.text)
                    || (is_callee && VISIBILITIES.contains(&token.text))
                {
                    self.function.places.left_out.push(token.span.clone());
                }
            }
        }
        (self.frame.returns, self.frame.promised) = (self.cursor.ty()?, result);
        if !is_callee || !matches!(self.frame.returns, Ty::Pointer(_)) {
            self.frame.returned = self.variables(&self.frame.returns.clone(), Opcode::Undef)?;
        }
        self.cursor.expect_kind(TokenKind::Global, "the function's name")?;
        Ok((stated, result))
    }

    /// Reads the function that is under test up to its body.
    pub(super) fn header(&mut self) -> Parsed<()> {
        let (convention, result) = self.signature()?;
        if result.is_uniform {
            return Err("it returns in scalar registers".into());
        }
        self.function.convention = convention;
        self.function.extension = result.extension;
        self.function.returns = self.frame.returns.clone();
        self.function.places.name = self.cursor.tokens[self.cursor.at - 1].span.clone();

        // What the function's attributes rule out holds for its arguments too.
        let arguments = self.cursor.at;
        self.cursor.bracketed()?;
        self.function.environment = self.function_attributes(convention)?;
        let body = std::mem::replace(&mut self.cursor.at, arguments);
        self.cursor.expect("(")?;
        while self.cursor.has_item(self.function.arguments.is_empty(), ")")? {
            self.argument(body)?;
        }
        self.cursor.at = body;
        Ok(())
    }

    /// Reads up to the body, and its brace.
    pub(super) fn function_attributes(&mut self, convention: Convention) -> Parsed<Environment> {
        let cursor = &mut self.cursor;
        let mut environment =
            Environment { is_ieee: !convention.is_shader(), ..Environment::USUAL };
        let unknown_mode =
            || "it is not valid IR: a denormal mode is not one of LLVM's".to_string();
        loop {
            let token = cursor.take()?;
            let has_value = token.kind == TokenKind::Text && cursor.eat("=");
            let value = if has_value { cursor.take()?.text } else { "" };
            let mode = || DenormalMode::parse(value.split(',')).ok_or_else(unknown_mode);
            match token.text {
                "{" if token.kind == TokenKind::Mark => {
                    self.function.places.bodies.push(token.span.start);
                    return Ok(environment);
                }
                "denormal-fp-math" => environment.general = mode()?,
                "denormal-fp-math-f32" => environment.single = Some(mode()?),
                "denormal_fpenv" => {
                    environment.read_fpenv(cursor.bracketed()?).ok_or_else(unknown_mode)?
                }
                FNUZ_ATTRIBUTE => self.function.has_fnuz = true,
                "amdgpu-ieee" => environment.is_ieee = value == "true",
                "amdgpu-dx10-clamp" => environment.has_dx10_clamp = value == "true",
                name if value == "true" && !fast_math(name).is_empty() => {
                    self.frame.inherited |= fast_math(name) | Flags::INHERITED
                }
                _ => {}
            }
            let is_of_inlining =
                ["noinline", "optnone", "alwaysinline"].iter().any(|word| token.is(word));
            if token.text.starts_with("denormal")
                || token.text == "InitialPSInputAddr"
                || (is_of_inlining && self.stack.len() > 1)
            {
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
        let argument_name = name.clone();
        let index = self.function.arguments.len();
        let rest = &self.cursor.tokens[body..];
        let rest = &rest[..rest.iter().position(|token| token.is("define")).unwrap_or(rest.len())];
        let places: Vec<_> = (0..rest.len())
            .filter(|&at| rest[at].kind == TokenKind::Local && rest[at].text == name)
            .collect();
        let uses: Vec<_> = places.iter().map(|&at| rest[at].span.clone()).collect();
        let is_words = ty == Ty::Lanes(Scalar::I32, 4);
        let ty = if is_words && places.iter().any(|&at| is_descriptor(rest, at)) {
            Ty::RESOURCE
        } else {
            ty
        };
        let is_kernel = self.function.convention == Convention::Kernel;
        if attributes.by_value.is_some() {
            return Err("it takes an argument `byval`".into());
        } else if ty == Ty::PRIVATE_POINTER && (is_kernel || self.function.convention.is_shader()) {
            return Err("it takes a private pointer, and has no caller".into());
        }
        within_limit(index + 1, MOST_INPUTS, "arguments")?;
        self.argument_names.push(name.clone());
        let is_padding = ty.as_operand().is_err() && uses.is_empty();
        if matches!(ty, Ty::Pointer(_)) {
            self.frame.pointers.insert(name, Pointer::to(Allocation::Argument(index)));
        } else if is_padding {
            // Tests use such an argument to move those after it.
        } else {
            let registers = match ty.members() {
                None => self.operand(&name, &ty, Location::Passed(index), uses)?,
                Some(_) => {
                    let operand = |(at, leaf)| {
                        self.operand(&format!("{name}.{at}"), leaf, Location::Passed(index), vec![])
                    };
                    ty.leaves()
                        .into_iter()
                        .enumerate()
                        .map(operand)
                        .collect::<Parsed<Vec<_>>>()?
                        .concat()
                }
            };
            let value = self.restricted(TypedValue { ty: ty.clone(), registers }, attributes);
            self.define(name, value)?;
        }
        let by_reference = attributes.by_reference.filter(|_| is_kernel);
        within_limit(
            by_reference.map_or(0, |[size, alignment]| size.max(alignment)),
            FURTHEST_OFFSET,
            "bytes in one argument",
        )?;
        self.function.arguments.push(Argument {
            name: argument_name,
            ty,
            is_uniform,
            extension,
            extent: 0,
            by_reference,
            type_end,
        });
        Ok(())
    }
}
