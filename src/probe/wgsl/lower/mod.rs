//! From naga's IR of a function to a probe's nodes: calls are inlined, loops are unrolled, and
//! every value is split into scalars and vectors.
//!
//! One walk serves all cases unless a loop's length depends on the operands. Then each case has a
//! walk of its own, in which an [`Oracle`] decides the conditions.

mod expressions;
mod graph;
mod matrices;
mod signature;
mod statements;
mod values;

pub use signature::{Output, Root};

use super::assembly::PREFIX;
use crate::float::{Format, Scalar};
use crate::probe::{Node, Param};
use graph::Graph;
use naga::Span;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;
use values::Value;

/// The most expressions and statements that one case may pass through.
pub const STEP_LIMIT: usize = 100_000;

/// A function as naga reads it with its floats hidden.
#[derive(Debug, Serialize, Deserialize)]
pub struct Meaning {
    text: String,
    /// The function's name in that text.
    entry: String,
    /// Where each of the user's lines starts in the text.
    lines: Vec<(usize, u32)>,
    /// The user's functions that have the name of one of the prelude's intrinsics.
    pub(super) namesakes: Vec<String>,
    /// A worker process parses the text again, if it needs to.
    #[serde(skip)]
    module: OnceLock<naga::Module>,
    /// The variables that the function may store to.
    #[serde(skip)]
    written: OnceLock<BTreeSet<usize>>,
}

/// Knows one case's values.
pub trait Oracle {
    /// The value of an integer or a bool, if it can have only one. `nodes` only ever grows.
    fn decide(&mut self, nodes: &[Node], node: usize) -> Option<u64>;
}

/// Which paths through the function a walk takes.
pub enum Coverage<'a> {
    /// Every branch, and one turn of each loop. That finds the operands and the operations, but
    /// its nodes do not give the function's value.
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

type Walked<T> = Result<T, Problem>;

/// The outcome of a walk.
pub struct Unrolled {
    /// Among them are some that nothing needs.
    pub nodes: Vec<Node>,
    /// The node of each part of the results, with the lanes that make it.
    pub results: Vec<(usize, Vec<Output>)>,
    /// The nodes that an oracle was asked about.
    pub decisions: Vec<usize>,
    /// Whether a front end would fold some float operation before any operand is known.
    pub has_constant_expression: bool,
    /// The operands that were read.
    pub params: Vec<Param>,
}

/// The variables on one way through a function.
#[derive(Clone)]
struct Path {
    memory: Vec<Value>,
    /// The node that says whether a case comes this way, unless every case does.
    reached: Option<usize>,
}

/// One call of one function.
struct Frame<'a> {
    function: &'a naga::Function,
    arguments: Vec<Value>,
    /// By expression.
    values: Vec<Option<Value>>,
    /// Where its variables start in memory.
    first_local: usize,
    reached: Option<usize>,
    returns: Vec<Path>,
    /// For each loop or `switch` that is open, the paths that have left it or its turn.
    breaks: Vec<Vec<Path>>,
    continues: Vec<Vec<Path>>,
}

struct Walk<'a> {
    meaning: &'a Meaning,
    module: &'a naga::Module,
    coverage: Coverage<'a>,
    /// `None` until a first sketch has found them.
    params: Option<&'a [Param]>,
    graph: Graph,
    /// The module's variables, then those that the operands point to, then each call's.
    memory: Vec<Value>,
    overrides: Vec<Value>,
    /// The operands that were read, each with its node.
    read: BTreeMap<Vec<usize>, (usize, Param)>,
    written: BTreeSet<usize>,
    decisions: Vec<usize>,
    span: Span,
    steps: usize,
    depth: usize,
}

/// The type and bits of a literal of one of the types that probes have.
pub fn literal_bits(literal: naga::Literal) -> Option<(Scalar, u64)> {
    Some(match literal {
        naga::Literal::F16(value) => (Scalar::F16, value.to_bits().into()),
        naga::Literal::F32(value) => (Scalar::F32, value.to_bits().into()),
        naga::Literal::F64(value) => (Scalar::F64, value.to_bits()),
        naga::Literal::I32(value) => (Scalar::I32, (value as u32).into()),
        naga::Literal::U32(value) => (Scalar::U32, value.into()),
        naga::Literal::U64(value) => (Scalar::U64, value),
        naga::Literal::Bool(value) => (Scalar::Bool, value.into()),
        _ => return None,
    })
}

/// Whether a float is an integer that no other integer rounds to. An f64 is the widest there is.
pub fn is_exact(format: Format, bits: u64) -> bool {
    let value = format.to_f64(bits);
    let is_small = value.abs() < 2f64.powi(format.fraction_bits() as i32 + 1);
    value.fract() == 0.0 && (is_small || format == Format::F64)
}

impl Meaning {
    pub fn new(text: String, entry: &str, lines: Vec<(usize, u32)>, module: naga::Module) -> Self {
        Self {
            text,
            entry: format!("{PREFIX}{entry}"),
            lines,
            namesakes: vec![],
            module: module.into(),
            written: OnceLock::new(),
        }
    }

    pub fn module(&self) -> &naga::Module {
        self.module.get_or_init(|| {
            naga::front::wgsl::parse_str(&self.text).expect("it has been parsed before")
        })
    }

    pub fn function(&self, name: &str) -> Option<(naga::Handle<naga::Function>, &naga::Function)> {
        self.module().functions.iter().find(|(_, function)| function.name.as_deref() == Some(name))
    }

    pub fn entry(&self) -> (naga::Handle<naga::Function>, &naga::Function) {
        self.function(&self.entry).expect("the text was made for this function")
    }

    fn is_intrinsic(&self, name: &str) -> bool {
        !self.namesakes.iter().any(|own| own == name)
    }

    pub fn walk<'a>(
        &'a self,
        params: Option<&'a [Param]>,
        coverage: Coverage<'a>,
    ) -> Walked<Unrolled> {
        Walk::new(self, params, coverage).entry()
    }
}

impl<'a> Frame<'a> {
    fn new(function: &'a naga::Function, arguments: Vec<Value>, first_local: usize) -> Self {
        Self {
            function,
            arguments,
            values: vec![None; function.expressions.len()],
            first_local,
            reached: None,
            returns: vec![],
            breaks: vec![],
            continues: vec![],
        }
    }
}

impl<'a> Walk<'a> {
    fn new(meaning: &'a Meaning, params: Option<&'a [Param]>, coverage: Coverage<'a>) -> Self {
        Self {
            meaning,
            module: meaning.module(),
            coverage,
            params,
            graph: Graph::default(),
            memory: vec![],
            overrides: vec![],
            read: BTreeMap::new(),
            written: BTreeSet::new(),
            decisions: vec![],
            span: Span::UNDEFINED,
            steps: 0,
            depth: 0,
        }
    }

    fn refuse<T>(&self, why: &str) -> Walked<T> {
        Err(Problem::Unavailable(self.span, why.into()))
    }

    fn spend(&mut self, steps: usize) -> Walked<()> {
        self.steps += steps;
        let is_too_long = self.steps.max(self.graph.nodes.len() / 4) > STEP_LIMIT;
        if is_too_long { Err(Problem::TooLong) } else { Ok(()) }
    }

    /// Makes `span` the place that errors and new nodes are about, and returns the last one.
    fn move_to(&mut self, span: Span) -> Span {
        let Some(range) = span.to_range() else { return self.span };
        let lines = &self.meaning.lines;
        let before = lines.partition_point(|&(start, _)| start <= range.start).checked_sub(1);
        // The prelude has no line, so its steps keep that of their call.
        if let Some(&(_, line @ 1..)) = before.map(|at| &lines[at]) {
            self.graph.line = line;
        }
        std::mem::replace(&mut self.span, span)
    }

    fn is_sketch(&self) -> bool {
        matches!(self.coverage, Coverage::Sketch)
    }

    /// The value of a condition, a selector or an index, if this walk can know it.
    fn decide(&mut self, node: usize) -> Option<u64> {
        match (&mut self.coverage, self.graph.known(node)) {
            (Coverage::Sketch, _) => None,
            (Coverage::OneCase(oracle), None) => {
                self.graph.place(node);
                self.decisions.push(node);
                oracle.decide(&self.graph.nodes, node)
            }
            (_, known) => known,
        }
    }
}
