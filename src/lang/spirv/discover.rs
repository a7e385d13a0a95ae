//! Finds the cells that a function reads and writes.
//!
//! A kernel's addresses hang on its sizes and strides, so its text does not tell. It is run in the
//! reference with its integers set to a few small numbers, and what it touches is noted.

use super::lower::LoweredModule;
use super::prepare::{Prepared, VariableRole};
use super::refusal::Taken;
use super::text::CellPlace;
use crate::float::Scalar;
use crate::ir::{Expansion, Interpreter, Op, Opcode, ValueId};
use crate::softfloat::Policy;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A further setting is left out if it would take the operands or the results past these.
const USUAL_OPERANDS: usize = 64;
const USUAL_RESULTS: usize = 16;
/// An index among no more cells than this is taken to reach them all.
const FEW_CELLS: usize = 16;

/// Values for some integers.
pub type GivenSizes = BTreeMap<CellPlace, u64>;

/// A value for every integer.
#[derive(Clone)]
pub struct IntegerSetting {
    /// Of those that lie outside open arrays, such as sizes, and of those within.
    pub usual: [u64; 2],
    pub own: GivenSizes,
}

impl IntegerSetting {
    pub fn of(&self, place: CellPlace, is_in_open_array: bool) -> u64 {
        self.own.get(&place).copied().unwrap_or(self.usual[usize::from(is_in_open_array)])
    }
}

#[derive(Clone, Default)]
pub struct Touched {
    pub read: BTreeSet<CellPlace>,
    pub written: BTreeSet<CellPlace>,
    /// Those under which the function is defined, ends, and writes something.
    pub settings: Vec<IntegerSetting>,
}

/// One cell of a root.
struct WatchedCell {
    place: CellPlace,
    value: ValueId,
    is_in_open_array: bool,
    /// What it holds at the start, unless it may be an operand.
    fixed: Option<u64>,
}

struct Discovery<'a> {
    lowered: &'a LoweredModule,
    cells: Vec<WatchedCell>,
    /// The function with each cell as an input, scalarised.
    function: crate::ir::Function,
}

impl Prepared {
    /// The open array in which a cell lies, and the number of its element there.
    pub fn element_of(&self, ty: u32, cell: usize) -> Taken<Option<(u32, usize)>> {
        Ok(self.types.path(ty, cell)?.0.into_iter().find(|(ty, _)| self.open_arrays.contains(ty)))
    }
}

/// `count` is a number of elements that the user has given, if any, and `given` has the user's sizes.
pub fn discover(
    prepared: &Prepared,
    lowered: &LoweredModule,
    count: Option<usize>,
    given: &GivenSizes,
) -> Taken<Touched> {
    let mut function = lowered.function.clone();
    let mut cells = vec![];
    for root in &lowered.roots {
        for (offset, &value) in root.cells.iter().enumerate() {
            let leaf = &mut function.instructions[value];
            let fixed = match (prepared.roles.get(&root.id), leaf.opcode) {
                (Some(VariableRole::Specialization(default)), _) => {
                    Some(*default & leaf.to().mask())
                }
                (
                    Some(VariableRole::Initialised | VariableRole::Output | VariableRole::Observed),
                    Opcode::Variable(bits),
                ) => Some(bits),
                _ => None,
            };
            leaf.opcode = Opcode::Input(cells.len());
            let is_in_open_array = prepared.element_of(root.ty, offset)?.is_some();
            cells.push(WatchedCell {
                place: CellPlace { root: root.id, offset },
                value,
                is_in_open_array,
                fixed,
            });
        }
    }
    let discovery =
        Discovery { lowered, cells, function: function.scalarised(Expansion::Reference) };
    let mut touched = Touched::default();
    for number in count.into_iter().chain([1, 2, 3, 4, 0, 32, 256]).map(|number| number as u64) {
        let is_first = touched.settings.is_empty();
        let mut settings = [[number, number], [number, 0]]
            .into_iter()
            .filter(|_| is_first || (1..=4).contains(&number));
        let Some(found) = settings
            .find_map(|usual| discovery.under(IntegerSetting { usual, own: GivenSizes::new() }))
        else {
            continue;
        };
        let more = touched.clone().with(found);
        let fits =
            |new: &BTreeSet<_>, old: &BTreeSet<_>, most: usize| new.len() <= most.max(old.len());
        if is_first
            || (fits(&more.read, &touched.read, USUAL_OPERANDS)
                && fits(&more.written, &touched.written, USUAL_RESULTS))
        {
            touched = more;
        }
    }
    let mut with_given =
        [[1, 0], [0, 0]].into_iter().filter(|_| given.values().any(|&size| size > 4));
    if let Some(found) =
        with_given.find_map(|usual| discovery.under(IntegerSetting { usual, own: given.clone() }))
    {
        touched = found.with(touched);
    }
    Ok(discovery.with_untaken_paths(touched))
}

impl Touched {
    pub fn with(mut self, other: Self) -> Self {
        self.read.extend(other.read);
        self.written.extend(other.written);
        self.settings.extend(other.settings);
        self
    }
}

impl Discovery<'_> {
    /// What is touched with floats of each sign and size. `None` if nothing is written.
    fn under(&self, setting: IntegerSetting) -> Option<Touched> {
        let source = &self.lowered.function;
        let alus: Vec<_> =
            self.function.instructions.iter().map(|step| step.alu(Policy::IEEE)).collect();
        let mut touched = Touched { settings: vec![setting.clone()], ..Touched::default() };
        for float in [1.0, -1.0, 0.25, 100.0] {
            let start = |cell: &WatchedCell| match (cell.fixed, source[cell.value].to()) {
                (Some(bits), _) => bits,
                (_, scalar) if let Some(format) = scalar.format() => format.nearest(float),
                (_, Scalar::Bool) => (float > 0.5).into(),
                (_, scalar) => setting.of(cell.place, cell.is_in_open_array) & scalar.mask(),
            };
            let case: Vec<_> = self.cells.iter().map(start).collect();
            let Some(route) = Interpreter::new(&self.function, &alus, &case, true).route() else {
                continue;
            };
            let line = source.along(&route);
            let written: Vec<_> = self
                .cells
                .iter()
                .filter(|cell| line.last[cell.value] != line.first[cell.value])
                .collect();
            let outputs = written
                .iter()
                .map(|cell| line.last[cell.value])
                .chain(line.choices.iter().copied());
            let is_needed = line.function.sources_of(outputs, |_, _| true);
            touched.read.extend(
                self.cells
                    .iter()
                    .filter(|cell| is_needed[line.first[cell.value]])
                    .map(|cell| cell.place),
            );
            touched.written.extend(written.iter().map(|cell| cell.place));
        }
        (!touched.written.is_empty()).then_some(touched)
    }

    /// Adds what the text loads and stores on ways that no trial took.
    fn with_untaken_paths(&self, mut touched: Touched) -> Touched {
        let function = &self.lowered.function;
        let watched: HashMap<_, _> = self.cells.iter().map(|cell| (cell.value, cell)).collect();
        let is_few = |cells: &[ValueId]| {
            cells.len() <= FEW_CELLS
                && watched.get(&cells[0]).is_none_or(|cell| !cell.is_in_open_array)
        };
        // Of many cells, the first stands for one that no trial has reached.
        let meant = |cells: &[ValueId], known: &BTreeSet<CellPlace>| {
            let places = cells.iter().filter_map(|cell| watched.get(cell)).map(|cell| cell.place);
            match is_few(cells) {
                true => places.collect::<Vec<_>>(),
                false if places.clone().any(|place| known.contains(&place)) => vec![],
                false => places.take(1).collect(),
            }
        };
        let (mut outputs, mut stored) =
            (Vec::from_iter(function.switches().map(|(value, _)| value)), vec![]);
        for step in &function.instructions {
            let cells = match (&step.opcode, step.indexed()) {
                (Opcode::Store(cell), _) => std::slice::from_ref(cell),
                (Opcode::StoreAt, Some((_, cells))) => cells,
                _ => continue,
            };
            if watched.contains_key(&cells[0]) {
                stored.extend(meant(cells, &touched.written));
                outputs.extend(step.args.iter().take(2));
            }
        }
        let is_live = function.sources_of(outputs, |_, _| true);
        let mut loaded = vec![];
        for (_, step) in function.iter().filter(|&(id, _)| is_live[id]) {
            match (step.opcode, step.indexed()) {
                (Opcode::Apply(Op::Copy), _) => {
                    loaded.extend(watched.get(&step.args[0]).map(|cell| cell.place))
                }
                (Opcode::Pick, Some((_, cells))) => loaded.extend(meant(cells, &touched.read)),
                _ => {}
            }
        }
        touched.read.extend(loaded.into_iter().filter(|place| !touched.written.contains(place)));
        touched.written.extend(stored);
        touched
    }
}
