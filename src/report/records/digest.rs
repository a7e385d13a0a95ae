//! The digests that a baseline pins are computed here.
//!
//! Users' baselines hold these, and a cell is compared only while its inputs are unchanged. So
//! every byte that is hashed is spelt out here, and none follows from the shape of a Rust type.

use crate::ir::Opcode;
use crate::operands::{FieldSource, Space};
use crate::probe::Probe;
use crate::vocabulary::Outcome;
use crate::words::join;
use xxhash_rust::xxh3::Xxh3;

/// Of what was run: a probe's operations, and the operands of its fixed cases.
pub struct InputDigest(Xxh3);

/// Of what a device gave for those cases.
#[derive(Default)]
pub struct ResultDigest(Xxh3);

/// An operation goes by the name that models' files give it.
fn operations(probe: &Probe) -> String {
    if let Some(text) = probe.source.text() {
        return text.into();
    }
    let nodes = probe.body.instructions.iter().map(|node| {
        let kind = match node.opcode {
            Opcode::Input(input) => format!(r#"{{"Operand":{}}}"#, probe.operand_of(input)),
            Opcode::Constant(bits) => format!(r#"{{"Constant":{bits}}}"#),
            Opcode::Compose => r#""Compose""#.into(),
            Opcode::Lane(lane) => format!(r#"{{"Lane":{lane}}}"#),
            Opcode::Apply(op) => format!(r#"{{"Apply":"{op}"}}"#),
            _ => unreachable!("a probe with no text has no variable or formula"),
        };
        format!(
            r#"{{"ty":"{}","kind":{kind},"args":[{}]}}"#,
            node.ty,
            join(node.args.iter().map(|arg| arg.index()), ",")
        )
    });
    format!("[{}]", join(nodes, ","))
}

fn inputs(space: &Space) -> String {
    let fields = space.fields.iter().map(|field| {
        let source = match field.source {
            FieldSource::Pinned(bits) => format!(r#"{{"Pinned":{bits}}}"#),
            FieldSource::Counted { first, shift, mask } => {
                format!(r#"{{"Counted":{{"first":{first},"shift":{shift},"mask":{mask}}}}}"#)
            }
            FieldSource::Sampled(None) => r#"{"Sampled":null}"#.into(),
            FieldSource::Sampled(Some((first, last))) => {
                format!(r#"{{"Sampled":[{first},{last}]}}"#)
            }
        };
        format!(r#"{{"scalar":"{}","source":{source}}}"#, field.scalar)
    });
    format!("[{}],{}", join(fields, ","), space.count)
}

fn add_words(hasher: &mut Xxh3, words: &[u64]) {
    words.iter().for_each(|word| hasher.update(&word.to_le_bytes()));
}

impl InputDigest {
    pub fn new(probe: &Probe) -> Self {
        let mut hasher = Xxh3::new();
        hasher.update(operations(probe).as_bytes());
        Self(hasher)
    }

    pub fn add_case(&mut self, case: &[u64]) {
        add_words(&mut self.0, case);
    }

    pub fn add_sweep(&mut self, space: &Space, against: Option<&Probe>) {
        let other = against.map_or("null".into(), operations);
        self.0.update(format!("[{},{other}]", inputs(space)).as_bytes());
        add_words(&mut self.0, &[if space.is_sampled() { space.seed } else { 0 }]);
    }

    pub fn ignore_nan_bits(&mut self) {
        self.0.update(b"ignore-nan-bits");
    }

    pub fn finish(&self) -> String {
        format!("{:08x}", self.0.digest() >> 32)
    }
}

impl ResultDigest {
    /// Takes the place of the digest in a cell whose results changed between two tries.
    pub const FLAKY: &str = "flaky";

    /// A value counts as four lanes at least, filled up with zeros.
    pub fn add_value(&mut self, lanes: &[u64]) {
        add_words(&mut self.0, lanes);
        add_words(&mut self.0, &[0; 4][lanes.len().min(4)..]);
    }

    pub fn add_outcome(&mut self, outcome: Outcome) {
        self.0.update(<&str>::from(outcome).as_bytes());
    }

    /// `digest` is that of every result's bits in the sweep.
    pub fn add_sweep(&mut self, digest: u64) {
        add_words(&mut self.0, &[digest]);
    }

    pub fn finish(&self) -> String {
        format!("{:016x}", self.0.digest())
    }
}
