//! The public library offers probes, models and devices. What is public here stays supported.

use crate::device::{Checked, DeviceInfo, LlcOptions, Target};
use crate::error::{Result, bad_input};
use crate::eval::Evaluator;
use crate::float::Type;
use crate::probe::{Catalogue, Origin, Request};
use crate::run::{ControlRuns, Examined, examine_alone};
use crate::vocabulary::{Difference, Mode, Outcome, Variant, Verdict};
use std::sync::Arc;

/// A device's float behaviour as data, under which a [`Probe`] has a reference value.
#[derive(Clone, Debug)]
pub struct Model(crate::model::Model);

impl Model {
    /// A built-in model, such as `ieee`, `canonical` or `radv-gfx11`, or a model or profile file.
    pub fn load(name_or_path: &str) -> Result<Self> {
        crate::model::Model::load(name_or_path).map(Self)
    }
}

/// A WGSL function of its operands.
#[derive(Clone, Debug)]
pub struct Probe(Arc<crate::probe::Probe>);

impl Probe {
    /// `probe` is a catalogue name, a `.wgsl` or `.ll` file or an expression over free names, and `ty` is a
    /// type such as `f32` or `f16x2`.
    pub fn new(probe: &str, ty: &str) -> Result<Self> {
        let catalogue = Catalogue::built_in();
        let request = Request {
            origin: Origin::find(probe, &catalogue, &Default::default())?,
            ty: Some(ty.parse::<Type>()?),
            typed: Default::default(),
        };
        Ok(Self(request.resolve(&catalogue)?.into()))
    }

    /// The operands' names: in parameter order, or alphabetical for an expression.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.0.params.iter().map(|param| &*param.name)
    }

    /// The bits of each lane of the unfolded result under `model`. `operands` has the bits of each
    /// lane of each operand, in order. It is an error if a loop does not end for them.
    pub fn reference(&self, model: &Model, mode: Mode, operands: &[u64]) -> Result<Vec<u64>> {
        self.check(operands)?;
        let evaluator = Evaluator::new(&self.0, &model.0, Variant::Runtime, mode);
        evaluator.require_end(&self.0.name, &[operands.into()])?;
        Ok(evaluator.evaluate(operands)[..self.0.result().lanes].into())
    }

    fn check(&self, operands: &[u64]) -> Result<()> {
        let wanted = self.0.inputs().count();
        let given = operands.len();
        match self.0.inputs().zip(operands).find(|(scalar, bits)| **bits > scalar.mask()) {
            _ if wanted != given => {
                Err(bad_input!("the probe takes {wanted} bit patterns, but {given} were given"))
            }
            Some((scalar, bits)) => {
                Err(bad_input!("the bit pattern {bits:#x} is too wide for {scalar}"))
            }
            None => Ok(()),
        }
    }
}

/// What a device gave for one case, and what that means.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Measurement {
    /// Whether there was a value.
    pub outcome: Outcome,
    /// The bits of each lane, if there was.
    pub bits: Option<Vec<u64>>,
    /// How they differ from the model's.
    pub difference: Option<Difference>,
    /// What the specifications say of that.
    pub verdict: Option<Verdict>,
}

/// A device, opened in this process. Unlike in the command, a driver's crash here is the caller's.
pub struct Device(Checked);

impl Device {
    /// `name` is as for `--device`, or `None` for the best device. RADV with no card and a driver
    /// that is named by its manifest are not available, since each needs a process of its own.
    pub fn open(name: Option<&str>) -> Result<Self> {
        match Target::parse(name, None, LlcOptions::default())? {
            Target::Radv { .. } | Target::Vulkan { manifest: Some(_), .. } => Err(bad_input!(
                "RADV with no card, and a driver's manifest, need the foldcheck command"
            )),
            target => target.open().map(Self),
        }
    }

    /// The device's name, driver and compiler.
    pub fn info(&self) -> &DeviceInfo {
        crate::device::Device::info(&self.0)
    }

    /// Runs cases, each given as for [`Probe::reference`], and judges each result.
    pub fn run(
        &mut self,
        probe: &Probe,
        model: &Model,
        variant: Variant,
        mode: Mode,
        cases: &[Vec<u64>],
    ) -> Result<Vec<Measurement>> {
        cases.iter().try_for_each(|case| probe.check(case))?;
        if !variant.applies(probe.0.params.len(), mode) {
            return Err(bad_input!("`{variant}` does not apply to this probe in `{mode}` mode"));
        }
        let measure = |Examined { judgement, actual, .. }| Measurement {
            outcome: judgement.outcome,
            bits: actual.bits().map(|bits| bits[..probe.0.result().lanes].into()),
            difference: judgement.difference,
            verdict: judgement.verdict,
        };
        let taken = self.info().taking((*probe.0).clone()).into();
        let setup = (variant, mode);
        let examined =
            examine_alone(&taken, setup, &model.0, cases, ControlRuns::None, &mut self.0)?;
        Ok(examined.into_iter().map(measure).collect())
    }
}
