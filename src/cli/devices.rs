//! Opens the sessions that the device flags ask for, and gives the flags that choose one again.

use super::args::DeviceArgs;
use super::trusted;
use crate::amd::Chip;
use crate::device::{DeviceKind, LlcOptions, Target, split_path};
use crate::error::{Result, bad_input};
use crate::files::portable;
use crate::lang::llvm::Frontend;
use crate::run::Elsewhere;
use crate::worker::{Session, WorkerOptions};
use itertools::Itertools;
use std::time::Duration;

fn is_llc(name: &str) -> bool {
    name.to_lowercase().starts_with("llc:")
}

fn is_amd_compiler(name: &str) -> bool {
    ["llc:", "radv-aco:", "radv-llvm:"].iter().any(|kind| name.to_lowercase().starts_with(kind))
}

impl DeviceArgs {
    /// Whoever gives a flag two values may mean one for each device, and must not be told that
    /// those agree.
    fn refuse_ambiguity(&self) -> Result<()> {
        if !self.llc.iter().all_equal() {
            return Err(bad_input!(
                "--llc is given twice; to compare two builds, give each its own --device \
                 llc:CHIP@PATH"
            ));
        }
        let repeated = [
            ("--llc-level", !self.llc_level.iter().all_equal()),
            ("--isel", !self.isel.iter().all_equal()),
            ("--compiler", !self.compiler.iter().all_equal()),
        ];
        match repeated.iter().find(|(_, is_repeated)| *is_repeated && self.device.len() > 1) {
            Some((flag, _)) => Err(bad_input!(
                "{flag} is given twice, but holds for both devices; save a report for each \
                 value, and compare them with `foldcheck diff`"
            )),
            None => Ok(()),
        }
    }

    pub fn target(&self) -> Result<Target> {
        self.refuse_ambiguity()?;
        if !self.device.iter().all_equal() {
            return Err(bad_input!(
                "give --device once; only `check`, `trace` and `hunt` take two"
            ));
        }
        let options = LlcOptions {
            path: self.llc.last().cloned(),
            level: self.llc_level.last().copied(),
            isel: self.isel.last().copied(),
            opt: self.opt,
            passes: self.passes.clone(),
            flags: self.llc_flags.clone(),
            links: if self.device.iter().any(|name| is_llc(name)) {
                self.source.links.clone()
            } else {
                vec![]
            },
        };
        let name = self.device.last().map(String::as_str);
        let target = Target::parse(name, self.compiler.last().copied(), options)?;
        if (self.emulate || self.no_emulate) && !target.is_amd_compiler() {
            return Err(bad_input!(
                "{} is about AMD's machine code, so it needs --device radv-aco:CHIP, \
                 radv-llvm:CHIP or llc:CHIP",
                if self.emulate { "--emulate" } else { "--no-emulate" }
            ));
        }
        Ok(if self.no_emulate { target.compile_only() } else { target })
    }

    pub fn open(&self) -> Result<Session> {
        self.open_target(self.target()?)
    }

    pub fn open_target(&self, target: Target) -> Result<Session> {
        if let Some(path) = target.path() {
            crate::files::note_input(&which::which(path).unwrap_or(path.into()))?;
        }
        let session = Session::open(target, self.worker_options())?;
        session.target().path().into_iter().for_each(trusted::remember);
        Ok(session)
    }

    /// The flags that apply to one of two devices. One that applies to neither is left, to be
    /// refused as usual.
    fn only(&self, name: &str) -> Self {
        let any = |test: &dyn Fn(&str) -> bool| self.device.iter().any(|name| test(name));
        let lacks_llc = |name: &str| is_llc(name) && split_path(name).1.is_none();
        let mut flags = Self { device: vec![name.into()], ..self.clone() };
        if !is_amd_compiler(name) && any(&is_amd_compiler) {
            (flags.emulate, flags.no_emulate) = (false, false);
        }
        if is_amd_compiler(name) && any(&|other| !is_amd_compiler(other)) {
            flags.compiler.clear();
        }
        if !lacks_llc(name) && any(&lacks_llc) {
            flags.llc.clear();
        }
        if !is_llc(name) && any(&is_llc) {
            flags = Self {
                llc: vec![],
                llc_level: vec![],
                llc_flags: vec![],
                isel: vec![],
                opt: false,
                passes: None,
                ..flags
            };
        }
        flags
    }

    /// The one or two devices of `trace` and `check`.
    pub fn open_each(&self) -> Result<Vec<Session>> {
        self.open_each_by(|target| target)
    }

    /// The same, with a change to each target.
    pub fn open_each_by(&self, change: fn(Target) -> Target) -> Result<Vec<Session>> {
        self.refuse_ambiguity()?;
        let open = |flags: &Self| flags.open_target(change(flags.target()?));
        match &self.device[..] {
            [] | [_] => Ok(vec![open(self)?]),
            [first, second] if is_llc(first) && first == second => Err(bad_input!(
                "both devices are the same llc, which would only agree with itself; name two \
                 builds, as in --device llc:CHIP@old/llc --device llc:CHIP@new/llc"
            )),
            [_, _] => self.device.iter().map(|name| open(&self.only(name))).collect(),
            _ => Err(bad_input!("give --device at most twice")),
        }
    }

    /// Whether every device is an llc that gets a library's functions only as calls.
    pub fn leaves_library_calls(&self) -> bool {
        let are_llc = !self.device.is_empty() && self.device.iter().all(|name| is_llc(name));
        are_llc && !self.opt && self.passes.is_none() && self.source.links.is_empty()
    }

    pub fn has_no_compiler(&self) -> bool {
        !self.opt && self.device.iter().any(|name| name.eq_ignore_ascii_case("none"))
    }

    /// A file is compiled once, by the tools of the first device.
    pub fn frontend(&self) -> Frontend {
        let llc = self.device.iter().find(|name| is_llc(name)).map(|name| split_path(name));
        let chip = llc.and_then(|(name, _)| Chip::processor(name.split_once(':')?.1).ok());
        Frontend {
            llc: llc.and_then(|(_, path)| path).map(Into::into).or(self.llc.last().cloned()),
            chip: chip.map(Into::into),
            level: self.llc_level.last().copied(),
            ..self.source.frontend()
        }
    }

    pub fn worker_options(&self) -> WorkerOptions {
        WorkerOptions {
            timeout: self.timeout,
            workers: self.jobs.map(Into::into),
            is_verbose: self.verbose,
        }
    }

    pub fn elsewhere(&self, session: &Session) -> Elsewhere {
        Elsewhere::new(session, self.worker_options(), trusted::latest_llcs())
    }

    /// The arguments that choose the session's device again.
    pub fn for_replay(&self, session: &Session) -> Vec<String> {
        let mut words = session.target().arguments();
        let info = session.info();
        if let Target::Vulkan { wanted, .. } = session.target() {
            // Only an index tells two cards of one kind apart.
            let index =
                wanted.clone().filter(|wanted| wanted.len() < 3 && wanted.parse::<u8>().is_ok());
            let name =
                if info.kind == DeviceKind::Software { info.bare_name() } else { &info.name };
            words.extend(["--device".into(), index.unwrap_or(name.into())]);
        }
        if let Some(path) = session.target().path()
            && let Some(flag) = words.iter().position(|word| word == "--device")
        {
            words[flag + 1] += &format!("@{}", path.display());
        }
        words.extend(self.source.words());
        if self.timeout != Duration::from_secs(60) {
            words.extend(["--timeout".into(), self.timeout.as_secs_f64().to_string()]);
        }
        words
    }
}

impl super::args::SourceArgs {
    pub fn frontend(&self) -> Frontend {
        Frontend {
            defines: self.defines.clone(),
            includes: self.includes.clone(),
            links: self.links.clone(),
            ..Frontend::default()
        }
    }

    /// The flags that give the same again.
    pub fn words(&self) -> Vec<String> {
        let mut words = vec![];
        words.extend(self.defines.iter().map(|define| format!("-D{define}")));
        words.extend(self.includes.iter().map(|folder| format!("-I{}", portable(folder))));
        words.extend(self.links.iter().map(|file| format!("--link={}", portable(file))));
        words
    }
}
