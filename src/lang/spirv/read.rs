//! Reads a function that has been cut out of its module as operands, results and the IR between them.

use super::discover::{GivenSizes, IntegerSetting, Touched, discover};
use super::extract::ModuleFunctions;
use super::kernel::{discover_workgroup, kernel, sure_race};
use super::lower::{LoweredModule, lower};
use super::module::{Operands, SpirvModule};
use super::naming::{NamedPart, named_parts, stem};
use super::prepare::{OpenArray, Prepared, VariableRole, prepare};
use super::refusal::{Taken, invalid, within_limit};
use super::text::{CellPlace, FunctionModule, ShaderOperand};
use crate::float::{MOST_LANES, Scalar};
use crate::ir::{Function, Opcode, Param, ValueId};
use crate::lang::IntegerPins;
use crate::words::join;
use itertools::Itertools;
use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, ExecutionModel, Op, Word};
use std::collections::{BTreeSet, HashMap};

const MOST_OPERANDS: usize = 16_384;
const MOST_RESULTS: usize = 4096;
/// The cells of an open array while it is not known how many are needed.
const TRIAL_CELLS: usize = 1024;
/// The length of open arrays in a function that asks for one.
const USUAL_LENGTH: usize = 4;

struct ReadModule<'a> {
    source: &'a SpirvModule,
    prepared: Prepared,
    lowered: LoweredModule,
}

/// Its first function once for each part of its results that makes one value. `wanted` has the names that
/// the user gives values, and each element of an open array among those becomes an operand. It has `NAME=VALUE` for a whole number.
pub fn read(source: &SpirvModule, wanted: &[&str]) -> Taken<Vec<(FunctionModule, Function)>> {
    let asks_length = source.instructions().any(|made| made.op() == Op::ArrayLength);
    let largest = wanted
        .iter()
        .filter_map(|word| word.split_once('=')?.1.parse().ok())
        .filter(|&size| size <= MOST_OPERANDS)
        .max();
    let trial = |count: Option<usize>| {
        ReadModule::new(source, &|array| match array.stated {
            Some(stated) => stated.min(MOST_OPERANDS.div_ceil(array.cells_of_element)),
            None if asks_length => count.unwrap_or(USUAL_LENGTH),
            None => {
                let cells = TRIAL_CELLS.max(2 * largest.unwrap_or(0));
                (cells / array.cells_of_element.max(1)).max(2).max(count.unwrap_or(0))
            }
        })
    };
    let mut read = trial(None)?;
    if read.prepared.workgroup_size.is_none()
        && read.stage() == Some(ExecutionModel::GLCompute)
        && let Ok(whole) = prepare(source, true, &|array| array.stated.unwrap_or(TRIAL_CELLS))
        && let Some(race) = lower(&whole).ok().and_then(|lowered| sure_race(&whole, &lowered))
    {
        return Err(race.to_string());
    }
    // An array may be too short yet for a whole workgroup.
    let first = read.touched(None, wanted);
    let arrays = read.lacking_elements(first.as_ref().unwrap_or(&Touched::default()), wanted)?;
    let mut touched = if arrays.is_empty() { first? } else { Touched::default() };
    if let Some(&count) = arrays.values().max() {
        within_limit(count, MOST_OPERANDS, "numbers that are read")?;
        read = trial(Some(count))?;
        touched = read.touched(Some(count), wanted)?;
        for part in read.all_parts()? {
            if part.element.is_some_and(|at| {
                [&part.name, &part.full_name]
                    .iter()
                    .any(|name| arrays.get(stem(name)).is_some_and(|&count| at < count))
            }) {
                touched.read.insert(part.first);
            }
        }
    }
    if !asks_length && !read.prepared.open_arrays.is_empty() {
        read = read.shortened(&mut touched)?;
    }
    read.parts(&touched)
}

impl<'a> ReadModule<'a> {
    fn new(source: &'a SpirvModule, length: &dyn Fn(OpenArray) -> usize) -> Taken<Self> {
        let prepared = prepare(source, false, length)?;
        Ok(Self { source, lowered: lower(&prepared)?, prepared })
    }

    /// The same with each open array no longer than it need be. That moves the cells which follow one.
    fn shortened(&self, touched: &mut Touched) -> Taken<Self> {
        let path = |place: &CellPlace| {
            Ok::<_, String>(self.prepared.types.path(self.type_of(place.root), place.offset)?.0)
        };
        let mut lengths = HashMap::new();
        for place in touched.read.iter().chain(&touched.written) {
            for (array, at) in path(place)? {
                let length = lengths.entry(array).or_insert(1);
                *length = (at + 1).max(*length);
            }
        }
        let short = Self::new(self.source, &|array| lengths.get(&array.ty).copied().unwrap_or(1))?;
        let moved = |place: &CellPlace| {
            let first = |(ty, at)| Ok(short.prepared.types.part(ty, at)?.1);
            Ok::<_, String>(CellPlace {
                offset: path(place)?.into_iter().map(first).sum::<Taken<_>>()?,
                ..*place
            })
        };
        touched.read = touched.read.iter().map(moved).try_collect()?;
        touched.written = touched.written.iter().map(moved).try_collect()?;
        for setting in &mut touched.settings {
            setting.own = setting
                .own
                .iter()
                .filter_map(|(place, &size)| Some((moved(place).ok()?, size)))
                .collect();
        }
        Ok(short)
    }

    fn type_of(&self, root: Word) -> Word {
        self.lowered.roots.iter().find(|known| known.id == root).map_or(0, |known| known.ty)
    }

    fn cell(&self, place: CellPlace) -> Taken<ValueId> {
        let root = self.lowered.roots.iter().find(|known| known.id == place.root);
        root.and_then(|root| root.cells.get(place.offset).copied())
            .map_or_else(|| invalid("a variable is missing"), Ok)
    }

    fn named(&self, cells: impl IntoIterator<Item = CellPlace>) -> Taken<Vec<NamedPart>> {
        named_parts((self.source, &self.prepared), &self.lowered.roots, cells)
    }

    fn all_parts(&self) -> Taken<Vec<NamedPart>> {
        let roots = self.lowered.roots.iter();
        self.named(roots.flat_map(|root| {
            (0..root.cells.len()).map(|offset| CellPlace { root: root.id, offset })
        }))
    }

    /// The integers outside open arrays to which the user gives values.
    fn given_sizes(&self, wanted: &[&str]) -> Taken<GivenSizes> {
        let values: HashMap<_, u64> = wanted
            .iter()
            .filter_map(|word| word.split_once('='))
            .filter_map(|(name, value)| Some((name, value.parse().ok()?)))
            .collect();
        let given = |part: NamedPart| {
            let is_size =
                part.ty.lanes == 1 && part.ty.scalar.format().is_none() && part.element.is_none();
            Some((
                part.first,
                *values.get(&*part.name).or(values.get(&*part.full_name)).filter(|_| is_size)?,
            ))
        };
        Ok(if values.is_empty() {
            GivenSizes::new()
        } else {
            self.all_parts()?.into_iter().filter_map(given).collect()
        })
    }

    /// Those that may be operands, and those that may be results.
    fn touched(&self, count: Option<usize>, wanted: &[&str]) -> Taken<Touched> {
        let mut given = self.given_sizes(wanted)?;
        if self.prepared.workgroup_size.is_some() {
            given.retain(|place, _| {
                self.prepared.roles.get(&place.root) == Some(&VariableRole::Shared)
            });
            return discover_workgroup(&self.prepared, &self.lowered, &given);
        }
        let Touched { mut read, mut written, settings } =
            discover(&self.prepared, &self.lowered, count, &given)?;
        let role = |place: &CellPlace| self.prepared.roles.get(&place.root);
        read.retain(|place| {
            !matches!(
                role(place),
                Some(VariableRole::Initialised | VariableRole::Output | VariableRole::Observed)
            )
        });
        let is_private = |place: &CellPlace| {
            matches!(role(place), Some(VariableRole::Initialised | VariableRole::Private))
        };
        if !written.iter().all(is_private) {
            written.retain(|place| !is_private(place));
        }
        // A plain parameter is an operand even if nothing reads it.
        for param in
            self.source.functions[0].iter().filter(|made| made.op() == Op::FunctionParameter)
        {
            let (root, ty) =
                (param.result_id.unwrap_or_default(), self.prepared.types.pointee(param.ty()?)?);
            let cells = self.prepared.types.cells(ty)?;
            let is_result = written.iter().any(|place| place.root == root);
            if !is_result
                && matches!(self.prepared.types.path(ty, 0)?.0[..], [] | [_] if cells <= 4)
                && !self.is_opaque(ty)
            {
                read.extend((0..cells).map(|offset| CellPlace { root, offset }));
            }
        }
        Ok(Touched { read, written, settings })
    }

    fn is_opaque(&self, ty: Word) -> bool {
        let kinds = [Op::TypeImage, Op::TypeSampler, Op::TypeSampledImage];
        self.source.head.iter().any(|made| made.result_id == Some(ty) && kinds.contains(&made.op()))
    }

    /// For each open array of which the user names an element that is no operand, how many it needs.
    fn lacking_elements(
        &self,
        touched: &Touched,
        wanted: &[&str],
    ) -> Taken<HashMap<String, usize>> {
        let mut arrays = HashMap::new();
        if self.prepared.open_arrays.is_empty() || !wanted.iter().any(|name| name.contains('[')) {
            return Ok(arrays);
        }
        let elements = |parts: Vec<NamedPart>| {
            let names = parts.into_iter().flat_map(|part| {
                [part.name, part.full_name]
                    .map(|name| Some((name.split_once('[')?.0.to_string(), part.element?)))
            });
            names.flatten().collect::<BTreeSet<_>>()
        };
        let (all, known) =
            (elements(self.all_parts()?), elements(self.named(touched.read.iter().copied())?));
        let element = |name: &&str| {
            let (array, rest) = name.split_once('[')?;
            Some((array.to_string(), rest.split(']').next()?.parse::<usize>().ok()?))
        };
        for (array, at) in wanted.iter().filter_map(element) {
            if all.contains(&(array.clone(), 0)) && !known.contains(&(array.clone(), at)) {
                let count = arrays.entry(stem(&array).to_string()).or_insert(0);
                *count = at.saturating_add(1).max(*count);
            }
        }
        Ok(arrays)
    }

    /// Parameters come first, and then floats, since only the first few operands get variants of their own.
    fn operands(&self, touched: &Touched) -> Taken<Vec<NamedPart>> {
        let order: HashMap<_, _> = self
            .prepared
            .module
            .instructions()
            .filter_map(|made| made.result_id)
            .zip(0..)
            .collect();
        let mut parts = self.named(
            touched.read.iter().copied().sorted_by_key(|place| order.get(&place.root).copied()),
        )?;
        parts.sort_by_key(|part| {
            self.prepared.roles.get(&part.first.root).map(|_| part.ty.scalar.format().is_none())
        });
        within_limit(
            parts.iter().map(|part| part.ty.lanes).sum(),
            MOST_OPERANDS,
            "numbers that are read",
        )
        .map(|()| parts)
    }

    fn default(&self, part: &NamedPart) -> Option<u64> {
        match self.prepared.roles.get(&part.first.root) {
            Some(VariableRole::Specialization(default)) => Some(default & part.ty.scalar.mask()),
            _ => part.element.filter(|&at| at > 0).map(|_| 0),
        }
    }

    fn pins(&self, operands: &[NamedPart], touched: &Touched) -> Vec<IntegerPins> {
        let lanes =
            || operands.iter().flat_map(|part| (0..part.ty.lanes).map(move |lane| (part, lane)));
        let pins = |setting: &IntegerSetting| {
            let pin = |(part, lane): (&NamedPart, usize)| {
                let place = CellPlace { offset: part.first.offset + lane, ..part.first };
                let number = setting.of(place, part.element.is_some()) & part.ty.scalar.mask();
                let default = self.default(part).filter(|_| part.element.is_none());
                let is_integer =
                    part.ty.scalar.format().is_none() && part.ty.scalar != Scalar::Bool;
                is_integer.then_some(default.unwrap_or(number))
            };
            let sizes =
                lanes().map(|lane| pin(lane).filter(|_| lane.0.element.is_none())).collect();
            IntegerPins { sizes, all: lanes().map(pin).collect() }
        };
        let is_steered = self.stage().is_some() || self.lowered.function.can_go_astray();
        touched.settings.iter().filter(|_| is_steered).map(pins).collect()
    }

    fn stage(&self) -> Option<ExecutionModel> {
        if let Operand::ExecutionModel(stage) = self.source.all(Op::EntryPoint).next()?.operands[0]
        {
            Some(stage)
        } else {
            None
        }
    }

    /// Says how an entry point ran, and what a result is that is not only the returned value.
    fn note(&self, outputs: &[CellPlace]) -> Taken<Option<String>> {
        let returned = self.source.root();
        let name = |part: NamedPart| {
            if part.first.root == returned {
                "what it returns".into()
            } else {
                format!("`{}`", part.name)
            }
        };
        let names =
            self.named(outputs.iter().copied())?.into_iter().map(name).dedup().collect_vec();
        let names = match &names[..] {
            [first, second, _, _, .., last] => format!("{first}, {second} and so on, up to {last}"),
            few => join(few, ", "),
        };
        Ok(match self.stage() {
            _ if let Some(size) = self.prepared.workgroup_size => Some(format!(
                "It ran as one workgroup of {}. The result is {names}.",
                size.iter().product::<usize>()
            )),
            Some(ExecutionModel::GLCompute) => {
                Some(format!("It ran as the first invocation. The result is {names}."))
            }
            Some(stage) => {
                let stage = format!("{stage:?}").to_lowercase();
                Some(format!("This {stage} shader ran as a compute shader. The result is {names}."))
            }
            None => outputs
                .iter()
                .any(|place| place.root != returned)
                .then(|| format!("The result is {names}.")),
        })
    }

    fn parts(mut self, touched: &Touched) -> Taken<Vec<(FunctionModule, Function)>> {
        let operands = self.operands(touched)?;
        let lanes = |part: &NamedPart| {
            (part.first.offset..)
                .take(part.ty.lanes)
                .map(|offset| CellPlace { offset, ..part.first })
                .collect_vec()
        };
        let inputs = operands.iter().flat_map(lanes).collect_vec();
        for (at, &place) in inputs.iter().enumerate() {
            let cell = self.cell(place)?;
            self.lowered.function.instructions[cell].opcode = Opcode::Input(at);
        }
        within_limit(touched.written.len(), MOST_RESULTS, "numbers that are written")?;
        // What a texture is asked comes after the function's own results, and apart from them.
        let is_observed = |place: &CellPlace| {
            self.prepared.roles.get(&place.root) == Some(&VariableRole::Observed)
        };
        let mut groups: Vec<(Scalar, Vec<CellPlace>)> = vec![];
        for &place in touched
            .written
            .iter()
            .sorted_by_key(|place| (is_observed(place), place.root != self.source.root()))
        {
            let shown = self
                .prepared
                .types
                .shown(self.prepared.types.path(self.type_of(place.root), place.offset)?.1)?;
            match groups.iter_mut().find(|(scalar, places)| {
                *scalar == shown
                    && places.len() < MOST_LANES
                    && is_observed(&places[0]) == is_observed(&place)
            }) {
                Some((_, places)) => places.push(place),
                None => groups.push((shown, vec![place])),
            }
        }
        if groups.is_empty() {
            return Err("it neither returns nor stores anything".into());
        }
        let mut module = self.prepared.module.clone();
        module.head.retain(|made| made.op() != Op::String);
        module
            .functions
            .iter_mut()
            .for_each(|body| body.retain(|made| ![Op::Line, Op::NoLine].contains(&made.op())));
        let setting = touched.settings.first().filter(|_| self.prepared.workgroup_size.is_some());
        let kernel = setting
            .map(|setting| kernel(&self.prepared, &self.lowered, setting))
            .transpose()?
            .map(std::sync::Arc::new);
        let size = |part: &NamedPart| {
            let is_size =
                part.ty.lanes == 1 && part.ty.scalar.format().is_none() && part.element.is_none();
            Some(setting.filter(|_| is_size)?.of(part.first, false) & part.ty.scalar.mask())
        };
        let operand = |part: &NamedPart| ShaderOperand {
            param: Param { name: part.name.clone(), ty: part.ty },
            full_name: part.full_name.clone(),
            is_in_open_array: part.element.is_some(),
            default: size(part).or(self.default(part)),
        };
        let whole = FunctionModule {
            text: module.encoded(),
            operands: operands.iter().map(operand).collect(),
            inputs,
            pins: self.pins(&operands, touched),
            needs: self.lowered.controls.needs(),
            part_count: groups.len(),
            kernel: kernel.clone().map(|kernel| (kernel, vec![])),
            ..FunctionModule::default()
        };
        FunctionModule { outputs: touched.written.iter().copied().collect(), ..whole.clone() }
            .trial_program()?;
        let part = |(shown, outputs): (Scalar, Vec<CellPlace>)| {
            let cells: Vec<_> = outputs.iter().map(|&place| self.cell(place)).try_collect()?;
            let mut text = FunctionModule { note: self.note(&outputs)?, outputs, ..whole.clone() };
            let Some((kernel, own)) = &mut text.kernel else {
                return Ok((text, self.lowered.giving(&cells, shown)));
            };
            *own = cells.into_iter().map(|cell| (cell, shown)).collect();
            let sketch = kernel.sketch(own);
            Ok((text, sketch))
        };
        groups.into_iter().map(part).collect()
    }
}

/// One of our own compute shaders, as a function from so many words of its first buffer to so many of its second.
/// A word that is never written is undefined. There may be more of them than a value has lanes.
pub fn read_program(words: &[u32], [inputs, outputs]: [usize; 2]) -> Taken<Function> {
    let module = SpirvModule::parse(words)?;
    let Some(entry) = module.all(Op::EntryPoint).next() else {
        return invalid("it has no entry point");
    };
    let source = ModuleFunctions::new(&module, None)?.extract(entry.id(1)?)?;
    let ReadModule { mut lowered, prepared, .. } =
        ReadModule::new(&source, &|_| inputs.max(outputs).max(1))?;
    for root in &lowered.roots {
        if let Some(VariableRole::Specialization(default)) = prepared.roles.get(&root.id) {
            let cell = &mut lowered.function.instructions[root.cells[0]];
            cell.opcode = Opcode::Variable(default & cell.to().mask());
        }
    }
    let buffer = |binding: u32| {
        let is_bound = |id| {
            source.decorated(Decoration::Binding).any(|bound| bound == (id, Some(&binding.into())))
        };
        let mut roots = lowered.roots.iter().filter(|root| is_bound(root.id));
        roots
            .find(|root| lowered.function[root.cells[0]].to() == Scalar::I32)
            .map(|root| root.cells.to_vec())
    };
    let [operands, results] = [0, 1].map(buffer);
    for (at, &cell) in operands.iter().flatten().take(inputs).enumerate() {
        lowered.function.instructions[cell].opcode = Opcode::Input(at);
    }
    let mut results =
        results.unwrap_or_else(|| vec![lowered.function.constant(Scalar::I32, 0); outputs]);
    results.truncate(outputs);
    results.iter().for_each(|&cell| lowered.function.instructions[cell].opcode = Opcode::Undef);
    Ok(lowered.giving(&results, Scalar::I32))
}
