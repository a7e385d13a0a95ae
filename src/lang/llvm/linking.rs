//! Writes the IR that a runtime would link in: OpenCL's functions as calls of AMD's math library,
//! and the constants that steer that library.

use super::cursor::Cursor;
use super::library::{Grade, LibraryFunction, operation};
use super::spelling::spelling;
use super::token::{TokenKind, tokenize};
use super::types::{Ty, type_name};
use super::write::mangled;
use crate::float::{Scalar, Type};
use crate::ir::Op;
use crate::words::join;
use std::collections::{BTreeSet, HashSet};

/// Gives a value to each of ROCm's control constants that the IR leaves open: IEEE arithmetic on `chip`.
pub fn with_controls(ir: &str, chip: &str) -> String {
    let digits = chip.trim_start_matches("gfx");
    let (major, rest) = digits.split_at_checked(digits.len().saturating_sub(2)).unwrap_or_default();
    let major: u32 = major.parse().unwrap_or(0);
    let rest = u32::from_str_radix(rest, 16).unwrap_or(0);
    let defined = |line: &str| {
        let (name, declaration) = line.strip_prefix("@__oclc_")?.split_once(" = external ")?;
        let value = match name {
            "finite_only_opt" | "unsafe_math_opt" | "daz_opt" => 0,
            "correctly_rounded_sqrt32" => 1,
            "ISA_version" => 1000 * major + 100 * (rest >> 4) + (rest & 15),
            "ABI_version" => 500,
            "wavefrontsize64" => (major < 10).into(),
            _ => return None,
        };
        let ty = declaration.split(',').next()?;
        Some(format!("@__oclc_{name} = linkonce_odr {ty} {value}"))
    };
    join(ir.lines().map(|line| defined(line).unwrap_or_else(|| line.into())), "\n")
}

/// One `declare` of a function that takes numbers, and perhaps a pointer after them.
pub(super) struct Prototype<'a> {
    pub symbol: &'a str,
    /// `None` for `void`.
    pub returns: Option<Type>,
    pub args: Vec<Type>,
    /// That pointer's type, as it is written.
    pub pointer: Option<&'a str>,
}

impl<'a> Prototype<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let tokens = tokenize(line.starts_with("declare ").then_some(line)?);
        let name = tokens.iter().position(|token| token.kind == TokenKind::Global)?;
        let mut cursor = Cursor { tokens: &tokens, at: 0 };
        // Attributes stand around the types.
        let next_type = |cursor: &mut Cursor| {
            while !cursor.is_type() || cursor.peek()?.kind == TokenKind::Local {
                cursor.take().ok().filter(|token| !token.is(")"))?;
                cursor.bracketed().ok()?;
            }
            let start = cursor.peek()?.span.start;
            Some((cursor.ty().ok()?, &line[start..cursor.end()]))
        };
        let returns = match next_type(&mut cursor)?.0 {
            Ty::Void => None,
            ty => Some(ty.as_operand().ok()?),
        };
        let (mut args, mut pointer) = (vec![], None);
        cursor.at = name + 2;
        while let Some((ty, written)) = next_type(&mut cursor) {
            match ty {
                _ if pointer.is_some() => return None,
                Ty::Pointer(_) => pointer = Some(written),
                _ => args.push(ty.as_operand().ok()?),
            }
        }
        Some(Self { symbol: &line[tokens[name].span.clone()], returns, args, pointer })
    }

    /// In `body` the numbers are `%a0`, `%a1` and so on, and the pointer is `%p`.
    pub fn definition(&self, body: &str) -> String {
        let params =
            self.args.iter().enumerate().map(|(at, &ty)| format!("{} %a{at}", type_name(ty)));
        let params = join(params.chain(self.pointer.map(|ty| format!("{ty} %p"))), ", ");
        let returns = self.returns.map_or("void".into(), type_name);
        format!("define internal {returns} {}({params}) alwaysinline {{\n{body}\n}}", self.symbol)
    }
}

/// That of a library function. Its pointer takes a second result.
#[derive(derive_more::Deref)]
struct LibraryDeclaration<'a> {
    #[deref]
    prototype: Prototype<'a>,
    function: LibraryFunction<'a>,
    returns: Type,
}

impl<'a> LibraryDeclaration<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let prototype = Prototype::parse(line)?;
        let function = LibraryFunction::of_symbol(&prototype.symbol[1..])?;
        Some(Self { function, returns: prototype.returns?, prototype })
    }

    /// The intrinsic that gives exactly what this function must.
    fn intrinsic(&self) -> Option<String> {
        let op =
            operation(self.function.plain_name).filter(|_| self.function.grade == Grade::Full)?;
        let (name, _) = spelling(op).filter(|(name, _)| name.starts_with("llvm."))?;
        let exponent = if op == Op::Ldexp { ".i32" } else { "" };
        (!op.is_transcendental() && op != Op::Powi)
            .then(|| format!("{name}{}{exponent}", mangled(self.returns.scalar.into())))
    }

    /// A body that asks `callee` for each lane.
    fn lane_by_lane(&self, callee: &str) -> String {
        let Type { scalar, lanes } = self.returns;
        let second = if self.function.plain_name == "frexp" { Scalar::I32 } else { scalar };
        let (whole, lane_type, second) =
            (type_name(self.returns), type_name(scalar), type_name(second));
        let mut text = format!("%slot = alloca {second}, addrspace(5)\n");
        let mut result = "poison".to_string();
        for lane in 0..lanes {
            let mut passed = vec![];
            for (at, &ty) in self.args.iter().enumerate() {
                let name = if ty.lanes == 1 { format!("%a{at}") } else { format!("%a{at}.{lane}") };
                if ty.lanes > 1 {
                    text +=
                        &format!("{name} = extractelement {} %a{at}, i32 {lane}\n", type_name(ty));
                }
                passed.push(format!("{} {name}", type_name(ty.scalar)));
            }
            passed.extend(self.pointer.map(|_| "ptr addrspace(5) %slot".into()));
            text += &format!("%r{lane} = call {lane_type} @{callee}({})\n", passed.join(", "));
            if let Some(pointer) = self.pointer {
                text += &format!(
                    "%s{lane} = load {second}, ptr addrspace(5) %slot\n\
                     %p{lane} = getelementptr {second}, {pointer} %p, i32 {lane}\n\
                     store {second} %s{lane}, {pointer} %p{lane}\n"
                );
            }
            if lanes > 1 {
                text += &format!(
                    "%v{lane} = insertelement {whole} {result}, {lane_type} %r{lane}, i32 {lane}\n"
                );
            }
            result = format!("%{}{lane}", if lanes > 1 { 'v' } else { 'r' });
        }
        text + &format!("ret {whole} {result}")
    }

    /// Its body, and the declaration of what that calls in the library.
    fn body(&self, defined: &HashSet<String>) -> Option<(String, Option<String>)> {
        let returns = type_name(self.returns);
        let in_library = format!("__ocml_{}_{}", self.function.name, self.returns.scalar);
        if self.function.name.ends_with("al_id") && returns == "i64" {
            // It is 0 too, but a compiler must take it to differ between work-items.
            let text = "%id = call i32 @llvm.amdgcn.workitem.id.x()\n%wide = zext i32 %id to i64\nret i64 %wide";
            Some((text.into(), None))
        } else if let Some(answer) = self.function.answer() {
            Some((format!("ret {returns} {answer}"), None))
        } else if defined.contains(&in_library) {
            let args = self.args.iter().map(|ty| type_name(ty.scalar));
            let args = join(args.chain(self.pointer.map(|_| "ptr addrspace(5)".into())), ", ");
            let declared =
                format!("declare {} @{in_library}({args})", type_name(self.returns.scalar));
            Some((self.lane_by_lane(&in_library), Some(declared)))
        } else {
            Some((self.lane_by_lane(&self.intrinsic()?), None))
        }
    }
}

/// The first function that some IR declares, and that only a library can give a body.
pub fn needed_from_library(ir: &str) -> Option<LibraryFunction<'_>> {
    let mut declarations = ir.lines().filter_map(LibraryDeclaration::parse);
    declarations
        .find(|declared| declared.body(&HashSet::new()).is_none())
        .map(|declared| declared.function)
}

/// The IR with a body for each library function that it declares, and that can be made of
/// intrinsics or of the `defined` functions. Those themselves are left to the linker.
pub fn with_library_bodies(ir: &str, defined: &HashSet<String>) -> String {
    let mut needed = BTreeSet::new();
    let mut define = |line: &str| {
        // A library would ask of the launch what only a runtime sets.
        let is_ours = |declared: &LibraryDeclaration| {
            declared.function.answer().is_some() || !defined.contains(&declared.symbol[1..])
        };
        let declared = LibraryDeclaration::parse(line).filter(is_ours)?;
        let (body, callee) = declared.body(defined)?;
        needed.extend(callee);
        Some(declared.definition(&body))
    };
    let text = join(ir.lines().map(|line| define(line).unwrap_or_else(|| line.into())), "\n");
    let is_declared = |new: &String| {
        let name = new
            .find('@')
            .and_then(|start| new[start..].split_inclusive('(').next())
            .unwrap_or_default();
        ir.contains(name)
    };
    text + "\n" + &join(needed.into_iter().filter(|new| !is_declared(new)), "\n")
}
