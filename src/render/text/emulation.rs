//! This module shows the registers that `emulate` leaves, with the floats that each could be.

use super::layout::Text;
use crate::amd::ModeSettings;
use crate::float::{Scalar, Type, Value, describe};
use crate::render::wording::listed;
use crate::report::{Emulation, Registers};
use crate::words::join;

/// A register's bits, and the floats that they could be. Only the code knows which they are.
fn readings(code: &str, Registers(all): &Registers, at: usize) -> String {
    let (name, bits) = &all[at];
    let read = |scalar: Scalar, bits: u64| {
        let described = describe(&Value::new(Type::new(scalar, 1), &[bits]));
        format!("{scalar}{}", described.trim_start_matches(|c| c != ' '))
    };
    let number = |name: &str| name.get(1..)?.parse::<u32>().ok();
    let mut readings = vec![];
    if name != "m0"
        && let Some(high) = number(name)
    {
        readings.push(read(Scalar::F32, (*bits).into()));
        readings.extend((1..=0xffff).contains(bits).then(|| read(Scalar::F16, (*bits).into())));
        let is_paired = |(other, _): &&(String, u32)| {
            number(other).is_some_and(|low| code.contains(&format!("{}[{low}:{high}]", &name[..1])))
        };
        let below = at.checked_sub(1).map(|below| &all[below]);
        if let Some((other, low)) = below.filter(is_paired) {
            let pair = u64::from(*bits) << 32 | u64::from(*low);
            readings.push(format!("with {other}, {}", read(Scalar::F64, pair)));
        }
    }
    format!("{bits:#010x}  {}", join(readings, "; "))
}

impl Emulation {
    pub fn show(&self) -> Text {
        let mut text = Text::default();
        let ModeSettings { round, denormals, ieee, dx10_clamp, .. } = self.mode;
        text.paragraph(format!("emulated {} (nothing ran on hardware). {}", self.chip, self.note));
        let [ieee, clamp] = [ieee, dx10_clamp].map(u8::from);
        text.line(format!(
            "--round {round} --denormals {denormals} --ieee {ieee} --dx10-clamp {clamp}"
        ));
        for (title, registers) in [("Given", &self.given), ("Written", &self.registers)] {
            if !registers.0.is_empty() {
                text.blank();
                text.line(title);
            }
            for (at, (name, _)) in registers.0.iter().enumerate() {
                text.labelled(&format!("  {name:<8}"), &readings(&self.code, registers, at));
            }
        }
        for (name, bits) in &self.registers.0 {
            let tries = self.other_tries.iter().flat_map(|other| &other.0);
            let others = tries.filter(|other| other.0 == *name && other.1 != *bits);
            let others = listed(others.map(|other| format!("{:#010x}", other.1)), 4);
            if !others.is_empty() {
                text.paragraph(format!(
                    "{name} is approximate: the instructions' errors can make it {others}."
                ));
            }
        }
        text
    }
}
