//! Lists a module's functions, and cuts each out with all that it needs.

use super::controls::is_float_control;
use super::module::{Operands, SpirvModule};
use super::refusal::{Taken, invalid};
use itertools::Itertools;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, Word};
use std::collections::{BTreeSet, HashMap, HashSet};

pub struct ModuleFunctions<'a> {
    module: &'a SpirvModule,
    /// Each function's name and id. A second one of the same name is `NAME~2`.
    pub names: Vec<(String, Word)>,
    bodies: HashMap<Word, &'a [Instruction]>,
    /// For each id, the places in the head of its definition, its names and its decorations.
    about: HashMap<Word, Vec<usize>>,
    /// Each entry point, with the functions that it reaches.
    entries: Vec<(&'a Instruction, HashSet<Word>)>,
    /// The ids of the name of the file whose lines are kept.
    file: Vec<Word>,
}

fn callees(body: &[Instruction]) -> impl Iterator<Item = Word> {
    body.iter().filter(|call| call.op() == Op::FunctionCall).filter_map(|call| call.id(0).ok())
}

impl<'a> ModuleFunctions<'a> {
    /// `source` is the file that the module was compiled from, as the compiler was told it.
    pub fn new(module: &'a SpirvModule, source: Option<&str>) -> Taken<Self> {
        if module.all(Op::Capability).any(|stated| stated.operands == [Capability::Kernel.into()]) {
            return Err("it is SPIR-V for OpenCL, and not for Vulkan".into());
        } else if module.all(Op::DecorationGroup).next().is_some() {
            return Err(
                "it has groups of decorations; `spirv-opt --flatten-decorations` undoes those"
                    .into(),
            );
        }
        let mut about = HashMap::<_, Vec<_>>::new();
        for (at, instruction) in module.head.iter().enumerate() {
            let annotates = [Op::Name, Op::MemberName, Op::Decorate, Op::MemberDecorate]
                .contains(&instruction.op());
            if let Some(id) = if annotates { instruction.id(0).ok() } else { instruction.result_id }
            {
                about.entry(id).or_default().push(at);
            }
        }
        let with_ids =
            module.functions.iter().filter_map(|body| Some((body[0].result_id?, &body[..])));
        let bodies: HashMap<_, _> = with_ids.clone().collect();
        let reach = |entry: &'a Instruction| {
            let (mut reached, mut waiting) = (HashSet::new(), Vec::from_iter(entry.id(1)));
            while let Some(id) = waiting.pop() {
                waiting.extend(
                    bodies
                        .get(&id)
                        .filter(|_| reached.insert(id))
                        .into_iter()
                        .flat_map(|body| callees(body)),
                );
            }
            (entry, reached)
        };
        let entries: Vec<_> = module.all(Op::EntryPoint).map(reach).collect();
        let mut turns = HashMap::<_, usize>::new();
        let mut names = vec![];
        for (id, _) in with_ids {
            let annotations = about.get(&id).into_iter().flatten().map(|&at| &module.head[at]);
            let written =
                { annotations }.find(|name| name.op() == Op::Name).map(|name| name.string(1));
            let entry = entries
                .iter()
                .find(|(entry, _)| entry.id(1) == Ok(id))
                .map(|(entry, _)| entry.string(2));
            // glslang adds the types of the parameters.
            let name = entry
                .or(written)
                .and_then(|name| name.split('(').next())
                .filter(|name| !name.is_empty());
            let name = name.map_or(format!("function{id}"), crate::error::printable);
            let turn = *turns.entry(name.clone()).and_modify(|turn| *turn += 1).or_insert(1);
            // That is how glslang names the body of an entry point in HLSL, which another function calls.
            if !name.starts_with('@') {
                names.push((if turn == 1 { name } else { format!("{name}~{turn}") }, id));
            }
        }
        let is_source =
            |text: &&Instruction| source.is_some_and(|source| text.string(0).ends_with(source));
        let first_line = entries
            .iter()
            .filter_map(|(entry, _)| bodies.get(&entry.id(1).ok()?))
            .find_map(|body| body.iter().find(|line| line.op() == Op::Line)?.id(0).ok());
        let of_entry = module.all(Op::String).find(|text| text.result_id == first_line);
        let named =
            module.all(Op::String).find(is_source).or(of_entry).or(module.all(Op::String).next());
        let is_same = |text: &&Instruction| {
            named.is_some_and(|named| named.operands == text.operands || is_source(text))
        };
        let file =
            module.all(Op::String).filter(is_same).filter_map(|text| text.result_id).collect();
        Ok(Self { module, names, bodies, about, entries, file })
    }

    pub fn is_entry(&self, id: Word) -> bool {
        self.entries.iter().any(|(entry, _)| entry.id(1) == Ok(id))
    }

    /// Of the three ways to state it, a constant that is marked as the size comes first.
    fn workgroup_size(&self, entry: Word) -> Option<Vec<u32>> {
        let defined = |id: Word| {
            self.about
                .get(&id)?
                .iter()
                .map(|&at| &self.module.head[at])
                .find(|made| made.result_id.is_some())
        };
        let marked = self
            .module
            .decorated(Decoration::BuiltIn)
            .find(|(_, which)| *which == Some(&BuiltIn::WorkgroupSize.into()));
        let is_size = |mode: &&Instruction| {
            mode.id(0) == Ok(entry)
                && matches!(
                    mode.operands.get(1),
                    Some(Operand::ExecutionMode(
                        ExecutionMode::LocalSize | ExecutionMode::LocalSizeId
                    ))
                )
        };
        let operands = match marked.and_then(|(id, _)| defined(id)) {
            Some(constant) => &constant.operands[..],
            None => &self.module.head.iter().find(is_size)?.operands[2..],
        };
        let number = |operand: &Operand| match *operand {
            Operand::LiteralBit32(number) => Some(number),
            _ => Some(defined(operand.id_ref_any()?)?.number(0).ok()? as u32),
        };
        operands.iter().map(number).collect()
    }

    /// The float controls of the entry point that leads to a function, as that function's own.
    fn controls(&self, root: Word) -> Vec<Instruction> {
        let entry = self
            .entries
            .iter()
            .min_by_key(|(entry, reached)| (entry.id(1) != Ok(root), !reached.contains(&root)));
        let Some((entry, _)) = entry else { return vec![] };
        let modes = self
            .module
            .head
            .iter()
            .take_while(|mode| mode.result_id.is_none() || mode.op() == Op::ExtInstImport);
        let modes = modes.filter(|mode| is_float_control(mode) && mode.id(0) == entry.id(1));
        let mut kept = modes.cloned().collect_vec();
        kept.iter_mut().for_each(|mode| mode.operands[0] = Operand::IdRef(root));
        if entry.id(1) == Ok(root) {
            kept.push(Instruction::new(Op::EntryPoint, None, None, entry.operands[..3].into()));
            if let Some(size) = self.workgroup_size(root) {
                let operands = [Operand::IdRef(root), ExecutionMode::LocalSize.into()]
                    .into_iter()
                    .chain(size.into_iter().map(Operand::from));
                kept.push(Instruction::new(Op::ExecutionMode, None, None, operands.collect()));
            }
        }
        kept
    }

    /// The function comes first. Ids are given anew, so that an edit elsewhere leaves it the same.
    pub fn extract(&self, root: Word) -> Taken<SpirvModule> {
        let controls = self.controls(root);
        let mut needed = [root]
            .into_iter()
            .chain(controls.iter().flat_map(Operands::ids))
            .unique()
            .collect_vec();
        let mut numbers: HashMap<Word, Word> = needed.iter().copied().zip(1..).collect();
        let (mut places, mut functions) = (BTreeSet::new(), vec![]);
        for next in 0.. {
            let Some(&id) = needed.get(next) else { break };
            let own = self.about.get(&id).map_or(&[][..], Vec::as_slice);
            places.extend(own);
            let mut body = self.bodies.get(&id).map_or(vec![], |body| body.to_vec());
            for line in body.iter_mut().filter(|line| {
                line.op() == Op::Line && !line.id(0).is_ok_and(|file| self.file.contains(&file))
            }) {
                *line = Instruction::new(Op::NoLine, None, None, vec![]);
            }
            for made in own.iter().map(|&at| &self.module.head[at]).chain(&body) {
                for used in made.result_type.into_iter().chain(made.result_id).chain(made.ids()) {
                    numbers.entry(used).or_insert_with(|| {
                        needed.push(used);
                        needed.len() as Word
                    });
                }
            }
            functions.extend((!body.is_empty()).then_some(body));
        }
        let mut head = controls
            .into_iter()
            .chain(places.into_iter().map(|at: usize| self.module.head[at].clone()))
            .collect_vec();
        for made in head.iter_mut().chain(functions.iter_mut().flatten()) {
            // A file's name would tie a baseline to one machine.
            if made.op() == Op::String {
                made.operands = vec!["source".into()];
            }
            let own = made.result_type.iter_mut().chain(&mut made.result_id);
            own.chain(made.operands.iter_mut().filter_map(Operand::id_ref_any_mut))
                .for_each(|id| *id = numbers[id]);
        }
        if functions.is_empty() {
            return invalid("a function is missing");
        }
        Ok(SpirvModule { bound: needed.len() as Word + 1, head, functions, ..*self.module })
    }
}
