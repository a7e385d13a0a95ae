//! Lowers naga's statements: branches, loops and calls.
//!
//! Where a condition is not known, both ways are walked and their variables are merged with
//! [`Op::Branch`]. A `break`, a `continue` or a `return` sets its variables aside, to be merged
//! where it lands.

use super::builder::IrBuilder;
use super::types::Shape;
use super::walk::{ExprId, Frame, Path, Tree, Walk, Walked};
use crate::float::{Format, Scalar};
use crate::ir::{Op, Opcode, ValueId};
use crate::lang::wgsl::masked::{ABSTRACT, CONCRETE, NUMBER, RESULT, TYPED_CONSTANT, TYPED_NUMBER};
use crate::lang::wgsl::unit::PREFIX;
use naga::{Block, Statement, SwitchCase, SwitchValue};

const DEEPEST_CALL: usize = 32;

/// Whether the statement after this one can be reached.
type GoesOn = Walked<bool>;

fn why_unavailable(statement: &Statement) -> &'static str {
    match statement {
        Statement::SubgroupGather { .. } | Statement::SubgroupCollectiveOperation { .. } => {
            "a probe must say what the other invocations hold; call a function such as \
             subgroup_add(a, b), which `foldcheck list subgroup` shows"
        }
        Statement::Kill => "`discard` leaves no value; return one in its place",
        Statement::ImageStore { .. } | Statement::ImageAtomic { .. } => {
            "a texture has no reference; return the value that is written to it"
        }
        _ => "this depends on other invocations or on hardware, so it has no reference",
    }
}

impl Frame<'_> {
    /// How many paths wait for the end of a loop, of a turn of one, or of a `switch`.
    fn waiting(&self) -> usize {
        self.breaks.iter().chain(&self.continues).map(Vec::len).sum()
    }
}

impl Walk<'_> {
    fn path(&self, frame: &Frame) -> Path {
        Path { memory: self.memory.clone(), reached: frame.reached }
    }

    fn resume(&mut self, frame: &mut Frame, path: Path) {
        self.memory = path.memory;
        frame.reached = path.reached;
    }

    /// The condition `outer`, narrowed to where `test` is `wanted`.
    fn narrowed(&mut self, outer: Option<ValueId>, test: ValueId, wanted: bool) -> Option<ValueId> {
        let [no, yes] = [0, 1].map(|bits| self.ir.constant(Scalar::Bool, bits));
        let inner = if wanted { test } else { self.ir.branch(test, no, yes) };
        Some(outer.map_or(inner, |outer| self.ir.branch(outer, inner, no)))
    }

    /// `yes` where `test` holds, and otherwise `no`.
    fn either(&mut self, test: ValueId, yes: &Path, no: &Path) -> Walked<Path> {
        let pairs = yes.memory.iter().zip(&no.memory);
        let memory = pairs.map(|(yes, no)| self.choose(test, yes, no)).collect::<Walked<_>>()?;
        let [yes, no] =
            [yes, no].map(|path| path.reached.unwrap_or_else(|| self.ir.constant(Scalar::Bool, 1)));
        Ok(Path { memory, reached: Some(self.ir.branch(test, yes, no)) })
    }

    /// Goes on with the first of the paths that is reached. If there is none, nothing goes on.
    fn merge(&mut self, frame: &mut Frame, mut paths: Vec<Path>) -> GoesOn {
        let Some(mut merged) = paths.pop() else { return Ok(false) };
        while let Some(earlier) = paths.pop() {
            merged = match earlier.reached {
                Some(test) => self.either(test, &earlier, &merged)?,
                None => earlier,
            };
        }
        self.resume(frame, merged);
        Ok(true)
    }

    fn block(&mut self, frame: &mut Frame, block: &Block) -> GoesOn {
        for (statement, &span) in block.span_iter() {
            self.move_to(span);
            self.spend(1)?;
            let reached = frame.reached;
            let waiting = frame.waiting();
            if !self.statement(frame, statement)? {
                return Ok(false);
            }
            // Returns are tried in order, so one that was passed needs no mention in the condition.
            if frame.waiting() == waiting {
                frame.reached = reached;
            }
        }
        Ok(true)
    }

    fn statement(&mut self, frame: &mut Frame, statement: &Statement) -> GoesOn {
        match *statement {
            Statement::Emit(ref range) => {
                range.clone().try_for_each(|handle| self.emit(frame, handle).map(drop))?
            }
            Statement::Block(ref inner) => return self.block(frame, inner),
            Statement::If { condition, ref accept, ref reject } => {
                let test = self.scalar_or_vector(frame, condition)?;
                return self.branch(frame, test, [accept, reject]);
            }
            Statement::Switch { selector, ref cases } => {
                let selector = self.scalar_or_vector(frame, selector)?;
                return self.switch(frame, selector, cases);
            }
            Statement::Loop { ref body, ref continuing, break_if } => {
                return self.repeat(frame, [body, continuing], break_if);
            }
            Statement::Break | Statement::Continue => {
                let path = self.path(frame);
                let is_break = matches!(statement, Statement::Break);
                let open = if is_break { &mut frame.breaks } else { &mut frame.continues };
                open.last_mut().expect("naga has validated the function").push(path);
                return Ok(false);
            }
            Statement::Return { value } => return self.leave(frame, value).map(|()| false),
            Statement::Store { pointer, value } => self.store(frame, pointer, value)?,
            Statement::Call { function, ref arguments, result } => {
                let arguments = self.values(frame, arguments)?;
                let Some(value) = self.callee(&self.module.functions[function], arguments)? else {
                    return Ok(false);
                };
                result.into_iter().for_each(|result| self.bind(frame, result, value.clone()));
            }
            _ => return self.refuse(why_unavailable(statement)),
        }
        Ok(true)
    }

    fn store(&mut self, frame: &mut Frame, pointer: ExprId, value: ExprId) -> Walked<()> {
        let Tree::Pointer(variable, path) = self.value(frame, pointer)? else {
            return self.refuse("this is no pointer");
        };
        let new = self.value(frame, value)?;
        self.each_leaf(&new, IrBuilder::materialise);
        if self.is_sketch() {
            // A later turn of a loop may read it, and a sketch has only one turn.
            self.leaves(&new)?;
        }
        self.written.insert(variable);
        self.memory[variable] = self.updated(&self.memory[variable].clone(), &path, &new)?;
        Ok(())
    }

    fn branch(
        &mut self,
        frame: &mut Frame,
        test: ValueId,
        [accept, reject]: [&Block; 2],
    ) -> GoesOn {
        if let Some(holds) = self.decide(test) {
            return self.block(frame, if holds == 1 { accept } else { reject });
        }
        let before = self.path(frame);
        let line = self.ir.line;
        let mut arms = vec![];
        for (block, wanted) in [(accept, true), (reject, false)] {
            self.memory = before.memory.clone();
            frame.reached = self.narrowed(before.reached, test, wanted);
            if self.block(frame, block)? {
                arms.push(self.path(frame));
            }
        }
        self.ir.line = line;
        if let [yes, no] = &arms[..] {
            arms = vec![self.either(test, yes, no)?];
        }
        self.merge(frame, arms)
    }

    fn switch(&mut self, frame: &mut Frame, selector: ValueId, cases: &[SwitchCase]) -> GoesOn {
        let bits = |case: &SwitchCase| match case.value {
            SwitchValue::I32(value) => Some(u64::from(value as u32)),
            SwitchValue::U32(value) => Some(value.into()),
            SwitchValue::Default => None,
        };
        // The values of one clause fall through to its body, and the default clause is tried last.
        let mut clauses: Vec<_> = cases.split_inclusive(|case| !case.fall_through).collect();
        let is_default = |clause: &[SwitchCase]| clause.iter().any(|case| bits(case).is_none());
        clauses.sort_by_key(|clause| is_default(clause));
        if let Some(value) = self.decide(selector) {
            clauses.retain(|clause| {
                is_default(clause) || clause.iter().any(|case| bits(case) == Some(value))
            });
            clauses.truncate(1);
        }
        frame.breaks.push(vec![]);
        let mut rest = self.path(frame);
        for (at, clause) in clauses.iter().enumerate() {
            self.resume(frame, rest.clone());
            if at + 1 < clauses.len() {
                let values = clause.iter().filter_map(bits);
                let tests: Vec<_> = values.map(|value| self.equals(selector, value)).collect();
                let or = |any, &next| self.ir.branch(any, any, next);
                let test = tests[1..].iter().fold(tests[0], or);
                frame.reached = self.narrowed(rest.reached, test, true);
                rest.reached = self.narrowed(rest.reached, test, false);
            }
            if self.block(frame, &clause[clause.len() - 1].body)? {
                self.statement(frame, &Statement::Break)?;
            }
        }
        let exits = frame.breaks.pop().unwrap_or_default();
        self.merge(frame, exits)
    }

    fn repeat(
        &mut self,
        frame: &mut Frame,
        [body, continuing]: [&Block; 2],
        break_if: Option<ExprId>,
    ) -> GoesOn {
        let leave = Block::from_vec(vec![Statement::Break]);
        let stay = Block::new();
        frame.breaks.push(vec![]);
        loop {
            self.spend(1)?;
            frame.continues.push(vec![]);
            if self.block(frame, body)? {
                self.statement(frame, &Statement::Continue)?;
            }
            let turns = frame.continues.pop().unwrap_or_default();
            if !self.merge(frame, turns)? || !self.block(frame, continuing)? {
                break;
            }
            let test = break_if.map(|test| self.scalar_or_vector(frame, test)).transpose()?;
            if let Some(test) = test
                && !self.branch(frame, test, [&leave, &stay])?
            {
                break;
            }
            if self.is_sketch() {
                self.statement(frame, &Statement::Break)?;
                break;
            }
        }
        let exits = frame.breaks.pop().unwrap_or_default();
        self.merge(frame, exits)
    }

    /// The value that is returned takes the place of the function's variables.
    fn leave(&mut self, frame: &mut Frame, value: Option<ExprId>) -> Walked<()> {
        let bound = frame.function.named_expressions.iter().find(|(_, name)| *name == RESULT);
        let value = match value.or(bound.map(|(&handle, _)| handle)) {
            Some(handle) => self.value(frame, handle)?,
            None => Tree::Parts([].into()),
        };
        self.each_leaf(&value, IrBuilder::materialise);
        let mut path = self.path(frame);
        path.memory.truncate(frame.first_local.index());
        path.memory.push(value);
        frame.returns.push(path);
        Ok(())
    }

    /// What a function returns, which has no parts if it returns nothing. `None` if it never returns.
    pub(super) fn call(
        &mut self,
        function: &naga::Function,
        arguments: Vec<Tree>,
    ) -> Walked<Option<Tree>> {
        self.depth += 1;
        if self.depth > DEEPEST_CALL {
            return self
                .refuse(&format!("these calls are over the limit of {DEEPEST_CALL} levels"));
        }
        let mut frame = Frame {
            function,
            arguments,
            values: vec![None; function.expressions.len()],
            first_local: self.memory.next_idx(),
            reached: None,
            returns: vec![],
            breaks: vec![],
            continues: vec![],
        };
        for (handle, local) in function.local_variables.iter() {
            self.move_to(function.local_variables.get_span(handle));
            let value = match local.init {
                Some(init) => self.value(&mut frame, init)?,
                None => self.zero(Shape::Of(local.ty))?,
            };
            self.each_leaf(&value, IrBuilder::seal);
            self.memory.push(value);
        }
        if self.block(&mut frame, &function.body)? && function.result.is_none() {
            self.leave(&mut frame, None)?;
        }
        let returns = std::mem::take(&mut frame.returns);
        self.depth -= 1;
        Ok(if self.merge(&mut frame, returns)? { self.memory.pop() } else { None })
    }

    /// A call may also stand for a masked number, or for an operation that WGSL cannot spell.
    fn callee(&mut self, function: &naga::Function, arguments: Vec<Tree>) -> Walked<Option<Tree>> {
        let name = function.name.as_deref().unwrap_or_default();
        if name.starts_with(CONCRETE) {
            self.each_leaf(&arguments[0], IrBuilder::concretise);
            return Ok(arguments.into_iter().next());
        }
        let Some(declared) = name.strip_prefix(PREFIX) else {
            return self.masked_number(name, &arguments[0]).map(Some);
        };
        arguments.iter().for_each(|argument| self.each_leaf(argument, IrBuilder::materialise));
        let is_users = self.masked.namesakes.iter().any(|namesake| namesake == declared);
        let intrinsic =
            Op::of_prelude(declared).filter(|_| !is_users).zip(function.result.as_ref());
        let Some((op, result)) = intrinsic else { return self.call(function, arguments) };
        let args = self.ids_of(&arguments)?;
        let like = self.zero(Shape::Of(result.ty)).and_then(|zero| self.id_of(&zero))?;
        Ok(Some(Tree::Leaf(self.ir.push(self.ir.ty(like), Opcode::Apply(op), args))))
    }

    fn masked_number(&mut self, name: &str, argument: &Tree) -> Walked<Tree> {
        let (kind, format) = name.split_at(name.len() - "f32".len());
        let format: Format =
            format.parse().or_else(|_| self.refuse("this name is kept for foldcheck"))?;
        let argument = self.id_of(argument)?;
        let exact =
            if kind == ABSTRACT { self.ir.exact(argument) } else { self.ir.known(argument) };
        let Some(exact) = exact else {
            return self.refuse("foldcheck cannot tell this constant's value");
        };
        let id = self.ir.number(format, exact);
        match kind {
            TYPED_NUMBER => self.ir.materialise(id),
            TYPED_CONSTANT => self.ir.concretise(id),
            _ => debug_assert!(kind == NUMBER || kind == ABSTRACT),
        }
        Ok(Tree::Leaf(id))
    }
}
