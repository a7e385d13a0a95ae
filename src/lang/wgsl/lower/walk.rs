//! Holds the state of one walk through a function: its variables, its calls and its step count.

use super::builder::IrBuilder;
use super::module::{MaskedModule, VariableId};
use super::types::Shape;
use crate::ir::Oracle;
use crate::ir::{Param, ValueId};
use index_vec::IndexVec;
use naga::Span;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The most expressions and statements that one case may pass through.
pub const STEP_LIMIT: usize = 100_000;

/// Which paths through the function a walk takes.
pub enum Coverage<'a> {
    /// Every branch, and one turn of each loop. That finds the operands and the operations, but
    /// its instructions do not give the function's value.
    Sketch,
    /// Every way that some case can take.
    AllCases,
    OneCase(&'a mut dyn Oracle),
}

#[derive(Debug)]
pub enum Problem {
    Unavailable(Span, String),
    TooLong,
}

pub type ExprId = naga::Handle<naga::Expression>;
pub type Walked<T> = Result<T, Problem>;

/// A value of any type. Its leaves are the IR's scalars and vectors.
#[derive(Clone)]
pub enum Tree {
    Leaf(ValueId),
    Parts(Rc<[Tree]>),
    /// An input, or a part of one, which becomes operands only as far as it is read.
    Unread(Rc<Input>),
    /// What `modf` or `frexp` gives for a value. Only the member that is taken is computed.
    Members(&'static str, ValueId),
    /// A variable, and the indices that lead into it.
    Pointer(VariableId, Rc<[Index]>),
}

pub struct Input {
    /// As the user writes it, such as `light.colour` or `m[2]`.
    pub name: String,
    /// Operands are sorted by this.
    pub place: Vec<usize>,
    pub shape: Shape,
}

#[derive(Clone, Copy)]
pub enum Index {
    Fixed(usize),
    Computed(ValueId),
}

/// The variables on one way through a function.
#[derive(Clone)]
pub struct Path {
    pub memory: IndexVec<VariableId, Tree>,
    /// The bool that says whether a case comes this way, unless every case does.
    pub reached: Option<ValueId>,
}

/// One call of one function.
pub struct Frame<'a> {
    pub function: &'a naga::Function,
    pub arguments: Vec<Tree>,
    /// By expression.
    pub values: Vec<Option<Tree>>,
    /// Where its variables start in memory.
    pub first_local: VariableId,
    pub reached: Option<ValueId>,
    pub returns: Vec<Path>,
    /// For each loop or `switch` that is open, the paths that have left it or its turn.
    pub breaks: Vec<Vec<Path>>,
    pub continues: Vec<Vec<Path>>,
}

pub struct Walk<'a> {
    pub masked: &'a MaskedModule,
    pub module: &'a naga::Module,
    pub coverage: Coverage<'a>,
    /// Empty until a first sketch has found them.
    /// For each operand's name, its first entry in a case.
    pub first_inputs: std::collections::HashMap<&'a str, usize>,
    pub ir: IrBuilder,
    /// The module's variables, then those that the operands point to, then each call's.
    pub memory: IndexVec<VariableId, Tree>,
    pub overrides: Vec<Tree>,
    /// The operands that were read, each with its value.
    pub read: BTreeMap<Vec<usize>, (ValueId, Param)>,
    pub written: BTreeSet<VariableId>,
    pub decisions: Vec<ValueId>,
    pub span: Span,
    pub steps: usize,
    pub depth: usize,
}

impl<'a> Walk<'a> {
    pub fn new(masked: &'a MaskedModule, params: &'a [Param], coverage: Coverage<'a>) -> Self {
        Self {
            masked,
            module: masked.module(),
            coverage,
            first_inputs: params
                .iter()
                .scan(0, |next, param| {
                    Some((&*param.name, std::mem::replace(next, *next + param.ty.lanes)))
                })
                .collect(),
            ir: IrBuilder::default(),
            memory: IndexVec::new(),
            overrides: vec![],
            read: BTreeMap::new(),
            written: BTreeSet::new(),
            decisions: vec![],
            span: Span::UNDEFINED,
            steps: 0,
            depth: 0,
        }
    }

    pub fn refuse<T>(&self, why: &str) -> Walked<T> {
        Err(Problem::Unavailable(self.span, why.into()))
    }

    pub fn spend(&mut self, steps: usize) -> Walked<()> {
        self.steps += steps;
        let is_too_long = self.steps.max(self.ir.function.instructions.len() / 4) > STEP_LIMIT;
        if is_too_long { Err(Problem::TooLong) } else { Ok(()) }
    }

    /// Makes `span` the place that errors and new instructions are about, and returns the last one.
    pub fn move_to(&mut self, span: Span) -> Span {
        let Some(range) = span.to_range() else { return self.span };
        let lines = &self.masked.lines;
        let before = lines.partition_point(|&(start, _)| start <= range.start).checked_sub(1);
        // The prelude has no line, so its steps keep that of their call.
        if let Some(&(_, line @ 1..)) = before.map(|at| &lines[at]) {
            self.ir.line = line;
        }
        std::mem::replace(&mut self.span, span)
    }

    pub fn is_sketch(&self) -> bool {
        matches!(self.coverage, Coverage::Sketch)
    }

    /// The value of a condition, a selector or an index, if this walk can know it.
    pub fn decide(&mut self, id: ValueId) -> Option<u64> {
        match (&mut self.coverage, self.ir.known(id)) {
            (Coverage::Sketch, _) => None,
            (Coverage::OneCase(oracle), None) => {
                self.ir.place(id);
                self.decisions.push(id);
                oracle.decide(&self.ir.function, id)
            }
            (_, known) => known,
        }
    }
}
