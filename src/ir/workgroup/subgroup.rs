//! Carries out the operations in which the lanes of a subgroup exchange values.

use super::recorder::Known;
use super::{Group, Halt, Invocation};
use crate::ir::{Instruction, Meeting, Opcode, Scan, ValueId};
use crate::softfloat::Policy;
use smallvec::smallvec;

impl Group<'_> {
    /// In the order of the lanes. The judge permits any other, as it does for every sum.
    fn combined(
        &mut self,
        id: ValueId,
        step: &Instruction,
        (scan, neutral): (Scan, u64),
        values: &[Known],
    ) -> Result<Vec<Known>, Halt> {
        let mut running = vec![Known::Bits(neutral), values[0]];
        for &value in &values[1..] {
            running.push(self.recorder.computed(
                id,
                step,
                smallvec![running[running.len() - 1], value],
            )?);
        }
        Ok(match scan {
            Scan::All => vec![running[values.len()]; values.len()],
            Scan::Inclusive => running[1..].into(),
            Scan::Exclusive => running,
        })
    }

    /// Carries out the earliest one at which some lanes wait, for those lanes. Says whether there was one.
    pub(super) fn exchange(&mut self, lanes: &mut [Invocation]) -> Result<bool, Halt> {
        let function = self.function;
        let waits = lanes.iter().filter_map(Invocation::waits_at);
        let Some(id) = waits
            .filter(|&id| !matches!(function[id].opcode, Opcode::Meet(Meeting::Barrier(_))))
            .min()
        else {
            return Ok(false);
        };
        let step = &function[id];
        let active: Vec<_> =
            (0..lanes.len()).filter(|&lane| lanes[lane].waits_at() == Some(id)).collect();
        let values = active
            .iter()
            .map(|&lane| self.get(&lanes[lane], step.args[0], step.line))
            .collect::<Result<Vec<_>, _>>()?;
        let results = match step.opcode {
            Opcode::Meet(Meeting::Combine(op, scan, neutral)) => {
                let pairwise = Instruction {
                    opcode: Opcode::Apply(op),
                    args: vec![step.args[0]; 2],
                    ..step.clone()
                };
                self.combined(id, &pairwise, (scan, neutral), &values)?
            }
            Opcode::Meet(Meeting::Shuffle(op)) => {
                let mut taken = |lane: usize| {
                    let given = self.decided(&lanes[lane], step.args[1])?;
                    let from = op.map_or(given, |op| {
                        op.apply(&function[step.args[1]].alu(Policy::IEEE), [lane as u64, given, 0])
                    });
                    let place = active.iter().position(|&lane| lane as u64 == from);
                    Ok(place
                        .map_or_else(|| self.recorder.undefined(step.to()), |place| values[place]))
                };
                active.iter().map(|&lane| taken(lane)).collect::<Result<_, _>>()?
            }
            Opcode::Meet(Meeting::Elect) => {
                (0..active.len()).map(|place| Known::Bits((place == 0).into())).collect()
            }
            _ => vec![values[0]; active.len()],
        };
        for (&lane, known) in active.iter().zip(results) {
            self.set(&mut lanes[lane], id, known, step.line)?;
            lanes[lane].next += 1;
        }
        Ok(true)
    }
}
