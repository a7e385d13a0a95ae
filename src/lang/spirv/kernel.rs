//! Reads an entry point whose invocations work together, and finds sizes under which it does its work.

use super::discover::{GivenSizes, IntegerSetting, Touched};
use super::lower::LoweredModule;
use super::prepare::{Prepared, VariableRole};
use super::refusal::Taken;
use super::text::CellPlace;
use super::unroll::{JointEntry, SUBGROUP_SIZES};
use crate::float::Scalar;
use crate::ir::{
    CaseOracle, Function, Halt, InvocationId, Opcode, ValueId, Workgroup, WorkgroupRun,
};
use crate::softfloat::Policy;
use rspirv::spirv::BuiltIn;
use std::collections::HashMap;

const USUAL_SETTINGS: [[u64; 2]; 8] =
    [[4, 0], [3, 0], [2, 0], [1, 0], [32, 0], [0, 0], [256, 0], [4, 1]];

/// A workgroup, with the place of each variable that is a buffer's.
struct KernelTrial {
    workgroup: Workgroup,
    places: HashMap<ValueId, CellPlace>,
    /// The type of each entry of a case.
    inputs: Vec<Scalar>,
}

fn id_of(which: BuiltIn, lane: usize) -> InvocationId {
    match which {
        BuiltIn::LocalInvocationIndex => InvocationId::Index,
        BuiltIn::SubgroupLocalInvocationId => InvocationId::Lane,
        BuiltIn::SubgroupId => InvocationId::Subgroup,
        BuiltIn::SubgroupSize => InvocationId::SubgroupSize,
        BuiltIn::NumSubgroups => InvocationId::SubgroupCount,
        _ => InvocationId::Local(lane % 3),
    }
}

impl KernelTrial {
    /// `function` is the lowered one, in which some cells of buffers are inputs.
    fn new(prepared: &Prepared, lowered: &LoweredModule, function: Function) -> Taken<Self> {
        let size = prepared.workgroup_size.unwrap_or([1; 3]);
        let mut workgroup =
            Workgroup { function, size, shared: vec![], ids: vec![], sizes: vec![] };
        let (mut places, mut inputs) = (HashMap::new(), vec![]);
        for root in &lowered.roots {
            for (offset, &cell) in root.cells.iter().enumerate() {
                match prepared.roles.get(&root.id) {
                    Some(&VariableRole::Identity(which)) => {
                        workgroup.ids.push((cell, id_of(which, offset)))
                    }
                    Some(&VariableRole::Scratch(is_cleared)) => {
                        workgroup.shared.push((cell, false));
                        workgroup.function.instructions[cell].opcode =
                            if is_cleared { Opcode::Variable(0) } else { Opcode::Undef };
                    }
                    Some(VariableRole::Shared) => {
                        workgroup.shared.push((cell, true));
                        places.insert(cell, CellPlace { root: root.id, offset });
                    }
                    _ => {}
                }
                let leaf = &workgroup.function[cell];
                if let Opcode::Input(at) = leaf.opcode {
                    inputs.resize(inputs.len().max(at + 1), Scalar::Bool);
                    inputs[at] = leaf.to();
                    let is_size = leaf.to().format().is_none()
                        && prepared.element_of(root.ty, offset)?.is_none();
                    workgroup.sizes.extend(is_size.then_some(cell));
                }
            }
        }
        Ok(Self { workgroup, places, inputs })
    }

    fn sizes(&self, setting: &IntegerSetting) -> Vec<u64> {
        let size = |cell: &ValueId| {
            setting.of(self.places[cell], false) & self.workgroup.function[*cell].to().mask()
        };
        self.workgroup.sizes.iter().map(size).collect()
    }

    /// The floats differ from each other, and lie from 1 to 2 times `scale`.
    fn run(
        &self,
        setting: &IntegerSetting,
        scale: f64,
        subgroup: usize,
    ) -> Result<WorkgroupRun, Halt> {
        let entry = |(at, scalar): (usize, &Scalar)| {
            scalar.format().map_or(setting.usual[1] & scalar.mask(), |format| {
                format.nearest(scale * (1.0 + (at * 5 % 16) as f64 / 16.0))
            })
        };
        let case: Vec<_> = self.inputs.iter().enumerate().map(entry).collect();
        self.workgroup.run(
            &self.sizes(setting),
            subgroup,
            &mut CaseOracle::new(&case, |_| Policy::IEEE),
        )
    }

    fn touched(&self, run: &WorkgroupRun) -> Touched {
        let placed = |cells: &mut dyn Iterator<Item = &ValueId>| {
            cells.filter_map(|cell| self.places.get(cell).copied()).collect()
        };
        Touched {
            read: placed(&mut run.read.iter()),
            written: placed(&mut run.written.keys()),
            settings: vec![],
        }
    }

    /// How much a run does: the numbers that it reads and writes, and its steps.
    fn work(&self, run: &WorkgroupRun) -> [usize; 3] {
        let touched = self.touched(run);
        let steps = run.line.applied().filter(|(_, step)| step.has_float()).count();
        [
            touched.read.iter().filter(|place| !self.is_size(**place)).count(),
            touched.written.len(),
            steps,
        ]
    }

    fn is_size(&self, place: CellPlace) -> bool {
        self.workgroup.sizes.iter().any(|cell| self.places[cell] == place)
    }

    /// The first setting of all sizes to one number under which it writes something.
    fn first_setting(&self, given: &GivenSizes) -> Taken<(IntegerSetting, WorkgroupRun)> {
        let mut halts = vec![];
        for usual in USUAL_SETTINGS {
            let setting = IntegerSetting { usual, own: given.clone() };
            match self.run(&setting, 1.0, SUBGROUP_SIZES[0]) {
                Ok(run) if self.work(&run)[1] > 0 => return Ok((setting, run)),
                Ok(_) => {}
                Err(halt) if halt.is_defect() => return Err(halt.to_string()),
                Err(halt) => halts.push(halt),
            }
        }
        let race = halts.iter().find(|halt| matches!(halt, Halt::Race { .. }));
        Err(match (race, halts.first()) {
            // Strides that its host would never give can make a buffer's rows overlap.
            (Some(race), _) => {
                format!("with the sizes that were tried, {race}; give its own sizes")
            }
            (None, Some(halt)) => halt.to_string(),
            (None, None) => "it stores nothing with any of the sizes that were tried".into(),
        })
    }
}

fn with_every_cell(prepared: &Prepared, lowered: &LoweredModule) -> Taken<KernelTrial> {
    let mut function = lowered.function.clone();
    let buffers = lowered
        .roots
        .iter()
        .filter(|root| prepared.roles.get(&root.id) == Some(&VariableRole::Shared));
    for (at, &cell) in buffers.flat_map(|root| root.cells.iter()).enumerate() {
        function.instructions[cell].opcode = Opcode::Input(at);
    }
    KernelTrial::new(prepared, lowered, function)
}

/// The race that it has whatever its sizes are, if it has one.
pub fn sure_race(prepared: &Prepared, lowered: &LoweredModule) -> Option<Halt> {
    let trial = with_every_cell(prepared, lowered).ok()?;
    let race = |usual| {
        trial
            .run(&IntegerSetting { usual, own: GivenSizes::new() }, 1.0, SUBGROUP_SIZES[0])
            .err()
            .filter(|halt| matches!(halt, Halt::Race { .. }))
    };
    // An index from a buffer is the same for all invocations here, and so makes a race that is not the code's.
    let has_indices = trial.inputs.iter().filter(|scalar| scalar.format().is_none()).count()
        > trial.workgroup.sizes.len();
    USUAL_SETTINGS.into_iter().filter(|_| !has_indices).map(race).collect::<Option<Vec<_>>>()?.pop()
}

/// What it touches under one setting, which has the sizes that are `given`.
pub fn discover_workgroup(
    prepared: &Prepared,
    lowered: &LoweredModule,
    given: &GivenSizes,
) -> Taken<Touched> {
    let trial = with_every_cell(prepared, lowered)?;
    let (mut setting, mut run) = trial.first_setting(given)?;
    // Offsets become zero and strides one, since it does as much with those.
    let read = trial.touched(&run).read;
    for &place in read.iter().filter(|place| trial.is_size(**place) && !given.contains_key(place)) {
        for smaller in 0..setting.usual[0].min(2) {
            let mut plainer = setting.clone();
            plainer.own.insert(place, smaller);
            let is_as_busy = |other: &WorkgroupRun| {
                trial.work(other).into_iter().zip(trial.work(&run)).all(|(new, old)| new >= old)
            };
            if let Some(other) = trial.run(&plainer, 1.0, SUBGROUP_SIZES[0]).ok().filter(is_as_busy)
            {
                (setting, run) = (plainer, other);
                break;
            }
        }
    }
    let mut touched = trial.touched(&run);
    for scale in [-1.0, 0.0, 100.0, -100.0].into_iter().filter(|_| !run.is_by_sizes) {
        match trial.run(&setting, scale, SUBGROUP_SIZES[0]) {
            Ok(other) => touched = touched.with(trial.touched(&other)),
            Err(halt) if halt.is_defect() => return Err(halt.to_string()),
            Err(_) => {}
        }
    }
    touched.read.extend(given.keys());
    Ok(Touched { settings: vec![setting], ..touched })
}

/// For a module whose operands have been made inputs.
pub fn kernel(
    prepared: &Prepared,
    lowered: &LoweredModule,
    setting: &IntegerSetting,
) -> Taken<JointEntry> {
    let trial = KernelTrial::new(prepared, lowered, lowered.function.clone())?;
    let subgroups =
        &SUBGROUP_SIZES[..if trial.workgroup.has_subgroups() { SUBGROUP_SIZES.len() } else { 1 }];
    let run = |&subgroup: &usize| {
        let with = if subgroups.len() > 1 {
            format!("with subgroups of {subgroup}, ")
        } else {
            String::new()
        };
        trial.run(setting, 1.0, subgroup).map_err(|halt| format!("{with}{halt}"))
    };
    let identity = |root: &super::lower::RootCells| match prepared.roles.get(&root.id)? {
        &VariableRole::Identity(which) => Some((root.id, which as u32)),
        _ => None,
    };
    Ok(JointEntry {
        usual_runs: subgroups.iter().map(run).collect::<Taken<_>>()?,
        usual_sizes: trial.sizes(setting),
        identities: lowered.roots.iter().filter_map(identity).collect(),
        workgroup: trial.workgroup,
    })
}
