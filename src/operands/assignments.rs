//! Reads the operands that are given as `name=value` or `name:type=value`.

use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::float::{Scalar, Type, Value, parse_scalar, parse_value};
use crate::ir::{Case, Param};
use crate::probe::Probe;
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

    /// The last element that each list of values reaches, if it is given to an array.
    pub fn last_elements(&self) -> impl Iterator<Item = String> {
        let last = |(name, (_, text)): (&String, &(_, String))| {
            Some(format!("{name}[{}]", Some(text.matches(',').count()).filter(|&last| last > 0)?))
        };
        self.0.iter().filter_map(last)
    }

    /// The bits of each lane that has a value, by its operand's name and its number.
    fn lanes(&self, probe: &Probe) -> Result<BTreeMap<(String, usize), u64>> {
        // A whole sorts before its parts, so a part that is given too takes precedence.
        let mut lanes = BTreeMap::new();
        for (name, (ty, text)) in &self.0 {
            let places = places(probe, name, text.split(',').count())?;
            if ty.is_none() || !text.is_empty() {
                let bits = parse_lanes(name, text, &places)?;
                lanes.extend(places.into_iter().map(|place| (place.operand, place.lane)).zip(bits));
            }
        }
        Ok(lanes)
    }

    /// The value of each operand that has one. `n:i32=` gives only a type, as a sweep needs.
    pub fn pins(&self, probe: &Probe) -> Result<Vec<Option<Value>>> {
        let lanes = self.lanes(probe)?;
        let pin = |param: &Param| {
            let given: Vec<_> = (0..param.ty.lanes)
                .filter_map(|lane| lanes.get(&(param.name.clone(), lane)).copied())
                .collect();
            match given.len() {
                0 => Ok(None),
                count if count == param.ty.lanes => Ok(Some(Value::new(param.ty, &given))),
                count => Err(bad_input!(
                    "operand `{}` has {} lanes, and only {count} got a value",
                    param.name,
                    param.ty.lanes
                )),
            }
        };
        probe.params.iter().map(pin).collect()
    }

    /// One case. Every operand needs a value, unless the shader itself gives it one.
    pub fn case(&self, probe: &Probe) -> Result<Case> {
        let lanes = self.lanes(probe)?;
        let given = |name: &str| lanes.get(&(name.to_string(), 0)).copied();
        let initial: BTreeMap<_, _> =
            probe.source.user_text().into_iter().flat_map(|text| text.defaults(&given)).collect();
        let mut case = vec![];
        for (Param { name, .. }, pin) in probe.params.iter().zip(self.pins(probe)?) {
            let bits = pin.as_ref().map(Value::bits).or(initial.get(name).map(Vec::as_slice));
            case.extend(bits.ok_or_else(|| {
                bad_input!("operand `{name}` has no value; add {name}=VALUE, or give --inputs FILE")
            })?);
        }
        Ok(case)
    }
}

/// One lane of a scalar or a vector, which is an operand if the function reads it.
struct NamedLane {
    operand: String,
    lane: usize,
    scalar: Scalar,
}

/// The lanes that a name stands for: an operand, a whole such as `light` or `m`, or one lane
/// such as `v.x` or `m[0][1]`.
fn places(probe: &Probe, name: &str, values: usize) -> Result<Vec<NamedLane>> {
    let leads_to = |param: &Param| {
        name.strip_prefix(&param.name)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    // In LLVM IR one name may start with another, as `x.1` does with `x`.
    let longest =
        probe.params.iter().filter(|param| leads_to(param)).max_by_key(|param| param.name.len());
    let operand = longest.map(|param| vec![param.clone()]);
    let leaves =
        operand.or_else(|| probe.source.user_text()?.leaves_of(name, values)).unwrap_or_default();
    let mut found = vec![];
    for leaf in leaves {
        let suffix = if leads_to(&leaf) { &name[leaf.name.len()..] } else { "" };
        let is_meant = |&lane: &usize| {
            let [by_axis, by_colour] = ["xyzw", "rgba"]
                .map(|letters| format!(".{}", letters.get(lane..=lane).unwrap_or("?")));
            suffix.is_empty()
                || (leaf.ty.lanes > 1
                    && [by_axis, by_colour, format!("[{lane}]")].contains(&suffix.into()))
        };
        found.extend((0..leaf.ty.lanes).filter(is_meant).map(|lane| NamedLane {
            operand: leaf.name.clone(),
            lane,
            scalar: leaf.ty.scalar,
        }));
    }
    if found.is_empty() {
        let names = || probe.params.iter().map(|param| &*param.name);
        return Err(bad_input!(
            "the probe has no operand `{}`.{} Its operands are: {}",
            excerpt(name),
            suggestion(name, names()),
            join(names(), ", ")
        ));
    }
    Ok(found)
}

/// A whole's numbers are in the order of its members, and a matrix's by columns.
fn parse_lanes(name: &str, text: &str, places: &[NamedLane]) -> Result<Vec<u64>> {
    let explain = |why| bad_input!("operand `{name}`: {why}");
    if places.len() == 1 && text.contains(',') {
        return Err(bad_input!(
            "operand `{name}` is a scalar; write decimals with a point, or give a vector its type, as \
             in {name}:f32x3=1,2,3"
        ));
    } else if places.iter().all(|place| place.operand == places[0].operand) {
        let value =
            parse_value(text, Type::new(places[0].scalar, places.len())).map_err(explain)?;
        return Ok(value.bits().into());
    }
    // What stands before a bracket is a constructor's name.
    let numbers = text.split(',').map(|item| {
        item.rsplit(['(', '[']).next().unwrap_or(item).trim_end_matches([')', ']', ' '])
    });
    let numbers: Vec<_> = numbers.collect();
    if numbers.len() != places.len() && numbers.len() != 1 {
        return Err(bad_input!(
            "operand `{name}` holds {} numbers, but {} were given",
            places.len(),
            numbers.len()
        ));
    }
    let pairs = places.iter().zip(numbers.iter().cycle());
    pairs.map(|(place, number)| parse_scalar(number, place.scalar).map_err(explain)).collect()
}
