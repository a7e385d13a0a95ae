//! Reads a call of a function of the same module, by reading that function's body in its place.

use super::{CallFrame, Parser, Produced, TypedValue, invalid, require, within_limit};
use crate::error::excerpt;
use crate::float::Format;
use crate::ir::{DenormalKind, Flags};
use crate::lang::llvm::Parsed;
use crate::lang::llvm::text::Convention;
use crate::lang::llvm::token::{Token, TokenKind};
use crate::lang::llvm::types::Ty;
use itertools::Itertools;

const DEEPEST_CALL: usize = 64;
const MOST_CALLS: usize = 10_000;

impl<'a> Parser<'a> {
    /// Notes where each definition starts, and each place where a callee's name stands.
    pub(super) fn find_definitions(&mut self) {
        let tokens = self.cursor.tokens;
        let globals = || tokens.iter().filter(|token| token.kind == TokenKind::Global);
        for start in tokens.iter().positions(|token| token.is("define")) {
            let name = tokens[start..].iter().find(|token| token.kind == TokenKind::Global);
            let name = name.map_or("", |name| name.text);
            self.definitions.entry(name).or_insert(start);
            self.stack.extend((start == 0).then_some(name));
        }
        let is_declaration = |pair: &[Token]| {
            pair[0].is("declare") || (pair[0].kind == TokenKind::Global && pair[1].is("="))
        };
        let first = tokens.windows(2).find(|pair| is_declaration(pair));
        self.function.places.declarations =
            first.map_or(self.function.text.len(), |pair| pair[0].span.start);
        for token in globals() {
            if let Some(&start @ 1..) = self.definitions.get(token.text) {
                self.function.places.callees.push((token.span.clone(), start));
            }
        }
    }

    /// Reads from the callee's name on. `flags` are the call's, and `returns` is the type that it expects.
    pub(super) fn inline(&mut self, name: &'a str, flags: Flags, returns: Ty) -> Parsed<Produced> {
        if self.stack.contains(&name) {
            return Err(format!("it calls `{}` recursively", excerpt(name)));
        }
        self.calls += 1;
        within_limit(self.stack.len(), DEEPEST_CALL, "calls within each other")?;
        within_limit(self.calls, MOST_CALLS, "calls")?;
        self.cursor.expect_kind(TokenKind::Global, "the callee's name")?;
        let args = self.passed_arguments(flags)?;
        self.skip_call_attributes()?;

        let resume = std::mem::replace(&mut self.cursor.at, self.definitions[name]);
        // A compiler may hold the callee to its own flags or to its caller's.
        let frame = CallFrame { inherited: self.frame.inherited, ..CallFrame::default() };
        let caller = std::mem::replace(&mut self.frame, frame);
        self.stack.push(name);
        self.enter(name, args)?;
        require(self.frame.returns == returns, "a call has another type than its callee")?;
        self.body()?;
        self.stack.pop();
        let callee = std::mem::replace(&mut self.frame, caller);
        self.cursor.at = resume;
        let result = TypedValue { ty: returns, registers: callee.returned };
        Ok(match callee.returned_pointer {
            Some(pointer) => Produced::Pointer(pointer),
            None if result.ty == Ty::Void => Produced::Nothing,
            None if matches!(result.ty, Ty::Pointer(_)) => {
                return invalid("a callee never returns its pointer");
            }
            None => Produced::Value(self.flagged(result, flags)),
        })
    }

    fn passed_arguments(&mut self, flags: Flags) -> Parsed<Vec<Produced>> {
        let mut args = vec![];
        self.cursor.expect("(")?;
        while self.cursor.has_item(args.is_empty(), ")")? {
            let ty = self.cursor.ty()?;
            let attributes = self.attributes()?;
            args.push(match ty {
                Ty::Pointer(_) => Produced::Pointer(self.named_pointer()?),
                _ => {
                    let value = self.value(&ty)?;
                    let value = self.restricted(value, attributes);
                    Produced::Value(self.flagged(value, flags))
                }
            });
        }
        Ok(args)
    }

    /// Reads a callee's header, and gives its parameters these values.
    fn enter(&mut self, name: &str, args: Vec<Produced>) -> Parsed<()> {
        let (convention, _) = self.signature()?;
        if !matches!(convention, Convention::Callable | Convention::Graphics) {
            return invalid("it calls a kernel or a shader");
        }
        let parameters = self.cursor.at;
        self.cursor.bracketed()?;
        let (stated, ours) = (self.function_attributes(convention)?, self.function.environment);
        let fits =
            |callee: DenormalKind, caller| callee == caller || callee == DenormalKind::Dynamic;
        let is_alike = |format| {
            let (callee, caller) = (stated.denormals(format), ours.denormals(format));
            fits(callee.input, caller.input) && fits(callee.output, caller.output)
        };
        if ![Format::F32, Format::F64].into_iter().all(is_alike) {
            return Err(format!("it calls `{}`, which has another denormal mode", excerpt(name)));
        }
        let body = std::mem::replace(&mut self.cursor.at, parameters);
        self.cursor.expect("(")?;
        for (at, given) in args.into_iter().enumerate() {
            require(self.cursor.has_item(at == 0, ")")?, "a call has too many arguments")?;
            let ty = self.cursor.ty()?;
            let attributes = self.attributes()?;
            let written = self.cursor.eat_kind(TokenKind::Local);
            let parameter = self.name(written);
            let given = match given {
                Produced::Value(value) if value.ty == ty => {
                    Produced::Value(self.restricted(value, attributes))
                }
                Produced::Pointer(original) if let Some(size) = attributes.by_value => {
                    let copy = self.local(size)?;
                    self.copy_bytes(copy, original, size)?;
                    Produced::Pointer(copy)
                }
                Produced::Pointer(_) if matches!(ty, Ty::Pointer(_)) => given,
                _ => return invalid("an argument has another type than its parameter"),
            };
            self.bind(parameter, given)?;
        }
        require(self.cursor.eat(")"), "a call has too few arguments")?;
        self.cursor.at = body;
        Ok(())
    }
}
