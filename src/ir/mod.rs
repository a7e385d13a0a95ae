//! The intermediate representation: the one form that a program has between a language's reader
//! and its writer.
//!
//! A [`Function`] is a list of [`Instruction`]s in static single assignment form. Each defines one
//! value, and names its arguments by their [`ValueId`]s. Most apply an [`Op`]. What each `Op` computes
//! is stated once, in the table of `table.rs`, and a language maps its own spellings onto that table.
//!
//! # Control flow and memory
//!
//! A function with no [`Block`] runs straight through. That is what the WGSL reader makes, since it
//! inlines calls, unrolls loops and turns branches into [`Op::Branch`]. The other readers keep their
//! blocks. There a variable is a value with no argument that [`Opcode::Store`] overwrites, and
//! [`Opcode::Pick`] and [`Opcode::StoreAt`] reach one of several variables by an index.
//!
//! # Vectors
//!
//! An instruction may work on a vector, and may be a compound builtin such as `dot`. Writers need
//! that, since the compiler under test must see what the user wrote. The evaluator and the judge
//! take scalars and primitive operations only, which [`Function::scalarised`] makes of any function.
//!
//! # What an instruction may give
//!
//! The table gives each operation one value. How far a device may stray from it is for the
//! judge's rulebooks to say, from the instruction's [`Flags`], [`Guarantees`] and error bound, and the function's
//! [`Environment`].

mod accuracy;
mod environment;
mod exceptions;
mod formula;
mod function;
mod guarantees;
mod instruction;
mod integer;
mod interpreter;
mod operation;
mod oracle;
mod poison;
mod properties;
mod route;
mod scalarise;
mod table;
mod workgroup;

pub use accuracy::{Accuracy, Bound, Tolerance};
pub use environment::{DenormalKind, DenormalMode, Environment};
pub use exceptions::FloatException;
pub use function::{Block, BlockId, Case, Exit, Function, Param, Phi};
pub use guarantees::Guarantees;
pub use instruction::{Flags, Instruction, Opcode, ValueId, Values};
pub use instruction::{Meeting, Scan};
pub use interpreter::{
    Definedness, Execution, Interpreter, ObservedTest, STEP_LIMIT, STEPS_AN_OPERAND, TooLong,
    value_of,
};
pub use operation::{Alu, Category, Exchange, ExecutionModes, Reference, Spelling};
pub use oracle::{CaseOracle, Oracle};
pub use route::CaseRoute;
pub use scalarise::{Expansion, Scalariser};
pub use table::Op;
pub use workgroup::{Halt, InvocationId, Workgroup, WorkgroupRun};
