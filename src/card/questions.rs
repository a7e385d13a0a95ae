//! Lists what the page tells its visitor of NaNs and subnormals: one case each, and its readings.
//!
//! The page only looks the bits up. Whether they are allowed is for `survey --from` to say.

use crate::float::{Format, Scalar, Type};
use crate::ir::Case;
use crate::probe::Catalogue;
use crate::shader::{Batch, plain_number};
use crate::vocabulary::{Mode, Variant};
use serde::Serialize;

/// At run time, and folded by the driver. The browser cannot fold these, since WGSL has no NaN.
const VARIANTS: [Variant; 2] = [Variant::Runtime, Variant::Constant];

#[derive(Serialize)]
pub struct Question {
    format: Format,
    topic: &'static str,
    text: String,
    /// The first that fits is shown.
    answers: Vec<ResultPattern>,
    /// Those of its variants, by their places among the page's shaders.
    pub shaders: Vec<usize>,
    #[serde(skip)]
    probe: &'static str,
    #[serde(skip)]
    case: Case,
}

/// It fits a result that has `bits` wherever `mask` is set.
#[derive(Clone, Serialize)]
struct ResultPattern {
    mask: u64,
    bits: u64,
    words: String,
}

impl Question {
    pub fn batches(&self, catalogue: &Catalogue) -> [Batch; 2] {
        let entry = catalogue.get(self.probe).expect("a test asks each question");
        let probe = entry.probe(Type::new(self.format, 1)).expect("it has every width").into();
        VARIANTS.map(|variant| Batch::of(&probe, variant, Mode::Default, vec![self.case.clone()]))
    }
}

pub fn questions(f: Format) -> Vec<Question> {
    let scalar = Scalar::from(f);
    let number = |bits| plain_number(scalar, bits);
    let masked = |mask, bits, words: &str| ResultPattern { mask, bits, words: words.into() };
    let exactly = |bits, words: &str| masked(scalar.mask(), bits, words);
    let whatever_sign = |bits, words: &str| masked(scalar.mask() ^ f.sign_bit(), bits, words);
    let any_quiet_nan = |words: &str| masked(f.quiet_nan(), f.quiet_nan(), words);
    let zero = whatever_sign(0, "It gives zero, and no NaN.");
    let ask = |topic, text: String, probe, case: [u64; 2], answers| Question {
        format: f,
        topic,
        text,
        answers,
        shaders: vec![],
        probe,
        case: case.into(),
    };
    let [half, two, four] = [0.5, 2.0, 4.0].map(|value| f.nearest(value));
    let subnormal = f.min_normal() / 2;
    let marked = f.quiet_nan() | 0x55;
    let signalling = f.infinity() | 0x55;
    let new_nan =
        |bits| exactly(bits, &format!("It gives {}, {}.", number(bits), scalar.hex(bits)));
    let is_nan = ask(
        "NaNs",
        "Is a NaN unequal to a NaN?".into(),
        "ne",
        [f.quiet_nan(); 2],
        vec![exactly(1, "Yes, as IEEE 754 says."), exactly(0, "No, so `x != x` misses a NaN.")],
    );
    vec![
        ask(
            "Subnormals",
            format!("A subnormal operand: {} * 4", number(subnormal)),
            "mul",
            [subnormal, four],
            vec![
                exactly(2 * f.min_normal(), "It is kept."),
                whatever_sign(0, "It counts as zero."),
            ],
        ),
        ask(
            "Subnormals",
            format!("A subnormal result: {} * 0.5", number(f.min_normal())),
            "mul",
            [f.min_normal(), half],
            vec![exactly(subnormal, "It is kept."), whatever_sign(0, "It becomes zero.")],
        ),
        ask(
            "NaNs",
            "A new NaN: infinity * 0".into(),
            "mul",
            [f.infinity(), 0],
            vec![new_nan(f.quiet_nan()), new_nan(f.quiet_nan() | f.sign_bit()), zero.clone()],
        ),
        ask(
            "NaNs",
            "A NaN with a payload, which is its spare bits, times 2".into(),
            "mul",
            [marked, two],
            vec![
                whatever_sign(marked, "The payload is passed on."),
                any_quiet_nan("The payload is lost."),
                zero.clone(),
            ],
        ),
        ask(
            "NaNs",
            "A signalling NaN times 2".into(),
            "mul",
            [signalling, two],
            vec![
                whatever_sign(signalling, "It stays signalling."),
                any_quiet_nan("It becomes a quiet NaN."),
                zero,
            ],
        ),
        is_nan,
        ask(
            "NaNs",
            "The lesser of a NaN and 2".into(),
            "min",
            [f.quiet_nan(), two],
            vec![exactly(two, "It is 2."), any_quiet_nan("It is a NaN.")],
        ),
    ]
}
