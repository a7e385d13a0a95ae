//! Measures the few results that tell AMD's chips apart, and that settle the emulator's guesses.

use crate::device::{Checked, Checking, Device, Fault, Stream};
use crate::error::Result;
use crate::float::{Scalar, Type};
use crate::operands::Space;
use crate::probe::{Catalogue, Origin, Probe, Request};
use crate::report::{Answer, ChipFacts, Digest, Tool};
use crate::shader::{Batch, SweepShader};
use crate::vocabulary::{Mode, Variant};
use crate::words::{join, shell_word};
use crate::worker::{Session, Task};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// An expression, the range of its operand, and the digest of AMD's instruction there. The authors
/// of AMD's rocjitsu captured these on gfx1100 and gfx1201. An operand named `i` is a u32.
const PUBLISHED: [(&str, &str, u64); 6] = [
    ("1 / a", "0x3f800000..0x3fffffff", 0xd54e_c249_9257_2df9),
    ("inverseSqrt(a)", "0x3f800000..0x407fffff", 0x010b_c79e_b6e4_8caf),
    ("sqrt(a)", "0x3f800000..0x407fffff", 0x514d_49d3_1f12_176b),
    ("log2(a)", "0x3f000000..0x3fffffff", 0xc33a_54ef_bae0_98be),
    ("exp2(f32(i) * 0x1p-24)", "0..0xffffff", 0x6895_9bb6_84f4_2e5f),
    ("exp2(f32(i) * -0x1p-24)", "0..0xffffff", 0x88b7_5684_494d_b8d3),
];

/// A case whose result hangs on one instruction, with what each of its two results would mean.
struct Guess {
    instruction: &'static str,
    expression: &'static str,
    operand: (Scalar, u64),
    mode: Mode,
    readings: [(u64, &'static str); 2],
}

const GUESSES: [Guess; 3] = [
    Guess {
        instruction: "v_cvt_f32_f64",
        expression: "f16(a)",
        operand: (Scalar::F64, 0x47f0_0000_0000_0000),
        mode: Mode::Rtz,
        readings: [
            (0x7bff, "follows f64's rounding mode"),
            (0x7c00, "follows f32's rounding mode"),
        ],
    },
    Guess {
        instruction: "v_fma_mixlo_f16",
        expression: "f16(f32(a) * 1.1f)",
        operand: (Scalar::F16, 0x3c0b),
        mode: Mode::Default,
        readings: [(0x3c73, "rounds once"), (0x3c72, "rounds twice")],
    },
    Guess {
        instruction: "v_rcp_f32",
        expression: "1 / a",
        operand: (Scalar::F32, 0x4040_0000),
        mode: Mode::Default,
        readings: [(0x3eaa_aaaa, "rounds 1/3 down"), (0x3eaa_aaab, "rounds 1/3 up")],
    },
];

/// The FNV-1a hash of a probe's result words, in the order of its inputs.
#[derive(Serialize, Deserialize)]
pub struct DigestJob {
    probe: Probe,
    space: Space,
}

impl Task for DigestJob {
    const NAME: &str = "digest";
    type Found = u64;

    fn execute(&self, device: &mut Checked, mut so_far: impl FnMut(&u64)) -> Result<u64, Fault> {
        let shader = SweepShader::new(&self.probe, None, Variant::Runtime, &self.space);
        let stream = Stream {
            shader: &shader,
            variant: Variant::Runtime,
            mode: Mode::Default,
            formats: self.probe.formats(),
            count: self.space.count,
            is_guarded: true,
        };
        let mut digest = 0xcbf2_9ce4_8422_2325u64;
        device.stream(&stream, &mut |chunk| {
            let words = chunk.output.as_chunks().0.iter().copied().map(u32::from_le_bytes);
            for word in words.take((stream.count - chunk.start) as usize) {
                digest = (digest ^ u64::from(word)).wrapping_mul(0x100_0000_01b3);
            }
            so_far(&digest);
            Checking::Done
        })?;
        Ok(digest)
    }
}

fn probe(expression: &str, scalar: Scalar) -> Result<Probe> {
    let counter = expression.contains("(i)").then(|| ("i".into(), Some(Type::new(Scalar::U32, 1))));
    let request = Request {
        origin: Origin::Expression(expression.into()),
        ty: Some(Type::new(scalar, 1)),
        typed: BTreeMap::from_iter(counter),
    };
    request.resolve(&Catalogue::default())
}

fn digests(session: &Session) -> Result<Vec<Digest>> {
    let mut device = session.device();
    let digest = |(expression, range, published): (_, _, u64)| {
        let probe = probe(expression, Scalar::F32)?;
        let space = Space::new(&probe, &[None], Some(range), None, 0)?;
        let digest = device.inner.execute(&DigestJob { probe, space }, drop);
        let digest = format!("{:016x}", digest.map_err(Fault::into_error)?);
        let published = format!("{published:016x}");
        Ok(Digest { expression, inputs: range.into(), digest, published })
    };
    PUBLISHED.into_iter().map(digest).collect()
}

fn answer(guess: &Guess, device: &mut dyn Device) -> Result<Answer> {
    let Guess { instruction, expression, operand: (scalar, operand), mode, readings } = *guess;
    let probe = probe(expression, scalar)?.into();
    let batch = Batch::of(&probe, Variant::Runtime, mode, vec![vec![operand]]);
    // The emulator's result would only be its guess again.
    let bits =
        device.run(&batch).map_err(Fault::into_error)?[0][0].exact_bits().map(|lanes| lanes[0]);
    let listings = device.listings(&batch).ok();
    let instructions: Option<Vec<_>> =
        listings.map(|all| all.iter().flat_map(|listing| listing.floats()).cloned().collect());
    let is_used = instructions.iter().flatten().any(|line: &String| line.starts_with(instruction));
    let reading = readings.iter().find(|(reading, _)| is_used && Some(*reading) == bits);
    let words = [expression, &format!("a={}", scalar.hex(operand))].map(shell_word);
    Ok(Answer {
        instruction,
        replay: format!("foldcheck eval {} --type {scalar} --mode {mode} --isa", join(words, " ")),
        bits: bits.map(|bits| probe.result().scalar.hex(bits)),
        instructions,
        meaning: reading.map(|&(_, meaning)| meaning),
    })
}

pub fn chip_facts(session: &Session) -> Result<ChipFacts> {
    let answers = session.with_device(|device| {
        GUESSES.iter().map(|guess| answer(guess, device)).collect::<Result<_>>()
    });
    Ok(ChipFacts {
        format: crate::files::FORMAT,
        tool: Tool::this(),
        device: session.info().clone(),
        digests: digests(session)?,
        answers: answers?,
    })
}
