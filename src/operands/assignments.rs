//! Operands given as `name=value` or `name:type=value`.

use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::float::{Type, Value, parse_value};
use crate::probe::{Case, Probe};
use crate::words::join;
use std::collections::BTreeMap;

#[derive(Debug, Default)]
pub struct Assignments(BTreeMap<String, (Option<Type>, String)>);

impl Assignments {
    pub fn parse(words: &[impl AsRef<str>]) -> Result<Self> {
        let mut all = BTreeMap::new();
        for word in words.iter().map(AsRef::as_ref) {
            let (left, value) = word.split_once('=').ok_or_else(|| {
                bad_input!(
                    "`{}` is not an operand; write NAME=VALUE with no spaces, and put an \
                     expression in quotes",
                    excerpt(word)
                )
            })?;
            let (name, ty) = left
                .split_once(':')
                .map_or((left, None), |(name, ty)| (name, Some(ty.trim().parse())));
            if all.insert(name.trim().to_string(), (ty.transpose()?, value.to_string())).is_some() {
                return Err(bad_input!("operand `{}` is given twice", excerpt(name)));
            }
        }
        Ok(Self(all))
    }

    pub fn types(&self) -> impl Iterator<Item = (String, Option<Type>)> {
        self.0.iter().map(|(name, (ty, _))| (name.clone(), *ty))
    }

    /// The value of each operand that has one. `n:i32=` gives only a type, as a sweep needs.
    pub fn pins(&self, probe: &Probe) -> Result<Vec<Option<Value>>> {
        let names = || probe.params.iter().map(|param| &*param.name);
        if let Some(stray) = self.0.keys().find(|given| !names().any(|name| name == *given)) {
            return Err(bad_input!(
                "the probe has no operand `{}`.{} Its operands are: {}",
                excerpt(stray),
                suggestion(stray, names()),
                join(names(), ", ")
            ));
        }
        let pin = |param: &crate::probe::Param| {
            let given =
                self.0.get(&param.name).filter(|(ty, text)| ty.is_none() || !text.is_empty());
            given
                .map(|(_, text)| {
                    if param.ty.lanes == 1 && text.contains(',') {
                        return Err(bad_input!(
                            "operand `{0}` is a scalar; write decimals with a point, or give a \
                             vector its type, as in {0}:f32x3=1,2,3",
                            param.name
                        ));
                    }
                    parse_value(text, param.ty)
                        .map_err(|why| bad_input!("operand `{}`: {why}", param.name))
                })
                .transpose()
        };
        probe.params.iter().map(pin).collect()
    }

    /// One case, for which every operand must have a value.
    pub fn case(&self, probe: &Probe) -> Result<Case> {
        let value = |(param, pin): (&crate::probe::Param, Option<Value>)| {
            pin.map(|value| value.bits().to_vec()).ok_or_else(|| {
                bad_input!(
                    "operand `{0}` has no value; add {0}=VALUE, or give --inputs FILE",
                    param.name
                )
            })
        };
        Ok(probe
            .params
            .iter()
            .zip(self.pins(probe)?)
            .map(value)
            .collect::<Result<Vec<_>>>()?
            .concat())
    }
}
