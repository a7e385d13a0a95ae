//! Reads the operands that are given as `name=value` or `name:type=value`.

use super::numpy::{NumpyArray, is_numpy};
use super::space::parse_range;
use crate::error::{Result, bad_input, excerpt, suggestion};
use crate::float::{Scalar, Type, Value, decimal, parse_scalar, parse_value};
use crate::ir::{Case, Param};
use crate::probe::{Bounds, Probe};
use crate::words::join;
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap};

#[derive(Clone, Debug, Default)]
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
            let array =
                is_numpy(value.as_ref()).then(|| NumpyArray::read(value.as_ref())).transpose()?;
            let value = array.map_or(value.into(), |array| {
                join(array.bits.iter().map(|&bits| array.text(bits)), ",")
            });
            if all.insert(name.trim().to_string(), (ty.transpose()?, value)).is_some() {
                return Err(bad_input!("operand `{}` is given twice", excerpt(name)));
            }
        }
        Ok(Self(all))
    }

    pub fn types(&self) -> impl Iterator<Item = (String, Option<Type>)> {
        self.0.iter().map(|(name, (ty, _))| (name.clone(), *ty))
    }

    /// What a reader needs to know beside the names: the last element that each list of values reaches, if it is given
    /// to an array, and `NAME=VALUE` for each whole number, which may be a size.
    pub fn extents(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(name, (_, text))| match text.matches(',').count() {
            0 => Some(format!(
                "{name}={}",
                parse_scalar(text.rsplit("..").next()?, Scalar::U64).ok()?
            )),
            last => Some(format!("{name}[{last}]")),
        })
    }

    /// Those that name an operand of a probe.
    pub fn of(&self, probe: &Probe) -> Self {
        let index = OperandIndex::new(probe);
        Self(self.0.clone().into_iter().filter(|(name, _)| index.places(name, 1).is_ok()).collect())
    }

    /// A single value is a range too.
    pub fn bounds(&self, probe: &Probe) -> Result<Bounds> {
        let (index, mut bounds) = (OperandIndex::new(probe), vec![None; probe.inputs().count()]);
        for (name, (_, text)) in
            self.0.iter().filter(|(_, (ty, text))| ty.is_none() || !text.is_empty())
        {
            let places = index.places(name, text.split(',').count())?;
            let spans: Vec<_> = match text.contains("..") {
                true => places
                    .iter()
                    .map(|place| {
                        parse_range(text, place.scalar)
                            .map_err(|why| bad_input!("operand `{name}`: {why}"))
                    })
                    .try_collect()?,
                false => places
                    .iter()
                    .zip(parse_lanes(name, text, &places)?)
                    .map(|(place, bits)| (place.scalar.rank(bits), place.scalar.rank(bits)))
                    .collect(),
            };
            for (place, span) in places.iter().zip(spans) {
                index
                    .starts
                    .get(&*place.operand)
                    .into_iter()
                    .for_each(|&(_, start)| bounds[start + place.lane] = Some(span));
            }
        }
        Ok(bounds)
    }

    /// The bits of each lane that has a value, by its operand's name and its number.
    fn lanes(&self, probe: &Probe) -> Result<BTreeMap<(String, usize), u64>> {
        // A whole sorts before its parts, so a part that is given too takes precedence.
        let (index, mut lanes) = (OperandIndex::new(probe), BTreeMap::new());
        for (name, (ty, text)) in &self.0 {
            let places = index.places(name, text.split(',').count())?;
            if text.contains("..") {
                return Err(bad_input!(
                    "operand `{name}` needs one value here; `check`, `sweep` and `hazards` take a range"
                ));
            }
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

/// Finds a probe's operands by their names.
struct OperandIndex<'a> {
    probe: &'a Probe,
    /// With the entry of a case at which each starts.
    starts: HashMap<&'a str, (&'a Param, usize)>,
}

impl<'a> OperandIndex<'a> {
    fn new(probe: &'a Probe) -> Self {
        let starts = probe.params.iter().scan(0, |next, param| {
            Some((&*param.name, (param, std::mem::replace(next, *next + param.ty.lanes))))
        });
        Self { probe, starts: starts.collect() }
    }

    /// The lanes that a name stands for: an operand, a whole such as `light` or `m`, or one lane
    /// such as `v.x` or `m[0][1]`.
    fn places(&self, name: &str, values: usize) -> Result<Vec<NamedLane>> {
        let probe = self.probe;
        let leads_to = |param: &Param| {
            name.strip_prefix(&param.name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        // In LLVM IR one name may start with another, as `x.1` does with `x`.
        let ends =
            [name.len()].into_iter().chain(name.rmatch_indices(['.', '[']).map(|(at, _)| at));
        let operand = { ends }
            .find_map(|end| self.starts.get(&name[..end]))
            .map(|&(param, _)| vec![param.clone()]);
        let leaves = operand
            .or_else(|| probe.source.user_text()?.leaves_of(name, values))
            .unwrap_or_default();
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
                join(names().take(64), ", ")
            ));
        }
        Ok(found)
    }
}

/// A case as `NAME=VALUE`, with an array as one list where that reads back the same.
pub fn as_typed(probe: &Probe, case: &[u64]) -> Vec<String> {
    let mut bits = case.iter().copied();
    let mut text_of = |param: &Param| {
        let scalar = param.ty.scalar;
        let number =
            |bits| if scalar.is_nan(bits) { scalar.hex(bits) } else { decimal(scalar, bits) };
        join(bits.by_ref().take(param.ty.lanes).map(number), ",")
    };
    let all = probe.params.iter().map(|param| (param, text_of(param))).collect_vec();
    let mut words = vec![];
    for (array, elements) in &all.iter().chunk_by(|(param, _)| array_of(&param.name)) {
        let elements = elements.collect_vec();
        let is_from_start = elements
            .iter()
            .enumerate()
            .all(|(at, (param, _))| param.ty.lanes == 1 && param.name == format!("{array}[{at}]"));
        let is_even = elements.iter().map(|(_, text)| text).all_equal();
        let count = if is_even && elements.len() > 8 { 1 } else { elements.len() };
        let leaves = probe.source.user_text().and_then(|text| text.leaves_of(array, count));
        if is_from_start && leaves.is_some_and(|leaves| leaves.len() == elements.len()) {
            words.push(format!(
                "{array}={}",
                join(elements[..count].iter().map(|(_, text)| text), ",")
            ));
            // One value does not say how long the array is.
            words.extend(
                elements
                    .last()
                    .filter(|_| count < elements.len())
                    .map(|(last, text)| format!("{}={text}", last.name)),
            );
        } else {
            words.extend(elements.iter().map(|(param, text)| format!("{}={text}", param.name)));
        }
    }
    words
}

/// An operand's name without the number of its element.
pub fn array_of(name: &str) -> &str {
    name.strip_suffix(']').and_then(|name| name.rsplit_once('[')).map_or(name, |(array, _)| array)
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
