//! Makes probes of the functions in SPIR-V, and in the languages that are compiled to it.

use super::Probe;
use super::origin::{split_part, with_part};
use super::readers::{FileFunction, Reader, choose, probe_name, typed_part};
use crate::error::{Result, bad_input};
use crate::float::Type;
use crate::lang::llvm::Frontend;
use crate::lang::spirv::{ModuleFunctions, ShaderFile, SpirvModule};
use rayon::prelude::*;
use std::path::Path;

/// An origin's text is the source, whose lines `trace` shows, and then this with the encoded module.
const MODULE: &str = "\n// SPIR-V: ";

pub struct SpirvReader;

fn shader_file<'a>(
    path: &'a Path,
    function: Option<&'a str>,
    frontend: &'a Frontend,
) -> ShaderFile<'a> {
    let function = function.map(|function| split_part(function).0);
    ShaderFile { path, function, defines: &frontend.defines, includes: &frontend.includes }
}

fn functions_of<'a>(module: &'a SpirvModule, file: &ShaderFile) -> Result<ModuleFunctions<'a>> {
    ModuleFunctions::new(module, Some(&file.name()))
        .map_err(|why| bad_input!("{} cannot be read, since {why}", file.name()))
}

/// The place of the function that is named, or else of the only entry point or the only function.
fn chosen(all: &ModuleFunctions, file: &ShaderFile) -> Result<usize> {
    let names: Vec<_> = all.names.iter().map(|(name, _)| &**name).collect();
    let entry =
        itertools::Itertools::exactly_one(all.names.iter().filter(|&&(_, id)| all.is_entry(id)))
            .ok();
    choose(&names, file.path, file.function.or(entry.map(|(name, _)| &**name)))
}

impl Reader for SpirvReader {
    fn extract(
        &self,
        path: &Path,
        function: Option<&str>,
        frontend: &Frontend,
    ) -> Result<(String, Option<String>)> {
        let file = shader_file(path, function, frontend);
        let (module, source) = file.load()?;
        let all = functions_of(&module, &file)?;
        let (name, id) = &all.names[chosen(&all, &file)?];
        let alone = all.extract(*id).map_err(|why| bad_input!("{}: {why}", file.name()))?;
        let part = function.map_or(1, |function| split_part(function).1);
        Ok((format!("{source}{MODULE}{}", alone.encoded()), Some(with_part(name, part))))
    }

    fn probe(
        &self,
        file: &str,
        text: &str,
        function: Option<&str>,
        ty: Option<Type>,
        wanted: &[&str],
    ) -> Result<Probe> {
        typed_part(file, function, ty, "SPIR-V", |name| {
            let module = SpirvModule::decode(text.rsplit(MODULE).next().unwrap_or_default())?;
            Probe::from_spirv(&module, wanted, |part| probe_name(file, name, part))
        })
    }

    fn functions(
        &self,
        path: &Path,
        label: &str,
        only: Option<&str>,
        frontend: &Frontend,
    ) -> Result<Vec<FileFunction>> {
        let file = shader_file(path, only, frontend);
        let (module, source) = file.load()?;
        let (all, unfolded) = (functions_of(&module, &file)?, file.load_unfolded(&source));
        let unfolded = unfolded.as_ref().and_then(|module| functions_of(module, &file).ok());
        let wanted = if only.is_some() {
            std::slice::from_ref(&all.names[chosen(&all, &file)?])
        } else {
            &all.names
        };
        let function = |(name, id): &(String, u32)| {
            let read = |module: &SpirvModule| {
                Probe::from_spirv(module, &frontend.wanted(), |part| probe_name(label, name, part))
            };
            let alone = all.extract(*id);
            let probes = alone.as_ref().map_err(Clone::clone).and_then(read);
            // It is of use only if it has more to compute, of the same operands.
            let other = unfolded.as_ref().and_then(|all| {
                all.extract(all.names.iter().find(|other| other.0 == *name)?.1).ok()
            });
            let is_alike = |others: &Vec<Probe>| {
                let signatures = |all: &[Probe]| {
                    all.iter()
                        .map(|probe| (probe.params.clone(), probe.result()))
                        .collect::<Vec<_>>()
                };
                probes.as_ref().is_ok_and(|own| signatures(own) == signatures(others))
            };
            let size = |module: &SpirvModule| module.functions.iter().map(Vec::len).sum::<usize>();
            let other =
                other.filter(|other| alone.as_ref().is_ok_and(|own| size(other) > size(own)));
            let unfolded = other.and_then(|other| read(&other).ok()).filter(is_alike);
            let text = format!(
                "{source}{MODULE}{}",
                alone.map(|alone| alone.encoded()).unwrap_or_default()
            );
            FileFunction { name: name.clone(), text, source: unfolded.map(Ok), probes }
        };
        Ok(wanted.par_iter().map(function).collect())
    }
}
