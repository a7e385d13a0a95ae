//! Users' tables of operands, as people and TestFloat really save them.

use super::cells::{cells, delimiter_of, without_comment};
use crate::error::{Error, Result, bad_input, excerpt};
use crate::files::{read_stream, read_text};
use crate::float::{Lanes, Scalar, Type, Value, parse_scalar, parse_value};
use crate::probe::{Case, Probe};
use crate::words::{join, words};
use std::collections::BTreeMap;
use std::path::Path;

const FILE_LIMIT: u64 = 64 << 20;
/// The lines in which a header is looked for.
const HEAD: usize = 20;
const MOST_CASES: usize = 250_000;
/// In bytes: eight vector operands, and room for notes beside them.
const LONGEST_LINE: usize = 16 << 10;

words! {
    pub enum TableFormat { Table, Testfloat }
}

pub struct Table {
    label: String,
    text: String,
    format: TableFormat,
}

/// The cases of a table and, from TestFloat, the result that it expects of each.
#[derive(Debug, Default, PartialEq)]
pub struct Rows {
    pub cases: Vec<Case>,
    pub expected: Vec<Lanes>,
}

/// Each operand's column, or `None` for one given on the command line.
struct Layout {
    delimiter: u8,
    columns: Vec<Option<usize>>,
    width: usize,
}

fn is_number(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+', '.', '(', '[', '\u{2212}'])
        .starts_with(|c: char| c.is_ascii_digit())
        || [Scalar::F64, Scalar::Bool].iter().any(|&scalar| parse_scalar(cell, scalar).is_ok())
}

impl Table {
    pub fn read(path: &Path, format: TableFormat) -> Result<Self> {
        if path == Path::new("-") {
            let label = "standard input";
            return Ok(Self::new(label, read_stream(std::io::stdin(), label, FILE_LIMIT)?, format));
        }
        Ok(Self::new(&path.display().to_string(), read_text(path, FILE_LIMIT)?, format))
    }

    pub fn new(label: &str, text: String, format: TableFormat) -> Self {
        Self { label: label.into(), text, format }
    }

    fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let has_content = |line: &str| {
            let bare = line.trim_matches(|c: char| c.is_whitespace() || ",;\"".contains(c));
            !bare.is_empty() && !line.trim_start().starts_with("\"# ")
        };
        (1..).zip(self.text.lines().map(without_comment)).filter(move |(_, line)| has_content(line))
    }

    fn error(&self, number: usize, why: impl std::fmt::Display) -> Error {
        bad_input!("{}:{number}: {why}", self.label)
    }

    /// The types that a header gives its operands, as in `n:i32`.
    pub fn types(&self) -> BTreeMap<String, Option<Type>> {
        let heads = self
            .lines()
            .take(HEAD)
            .filter(|(_, line)| line.len() <= LONGEST_LINE)
            .flat_map(|(_, line)| cells(line, delimiter_of(line)));
        let typed = heads.filter_map(|cell| {
            cell.split_once(':')
                .and_then(|(name, ty)| Some((name.trim().into(), Some(ty.trim().parse().ok()?))))
        });
        typed.collect()
    }

    /// `pins` has the operands given on the command line, which then need no column.
    pub fn rows(&self, probe: &Probe, pins: &[Option<Value>]) -> Result<Rows> {
        let is_over = |(count, (_, line)): &(usize, (usize, &str))| {
            *count >= MOST_CASES + HEAD || line.len() > LONGEST_LINE
        };
        if let Some((_, (number, _))) = self.lines().enumerate().find(is_over) {
            return Err(self.too_much(number));
        }
        let (mut rows, mut skipped, mut layout) = (Rows::default(), 0, None);
        if self.format == TableFormat::Table {
            (skipped, layout) =
                self.layout(probe, pins).map(|(skipped, layout)| (skipped, Some(layout)))?;
        } else if pins.iter().any(Option::is_some) {
            return Err(bad_input!("TestFloat's lines hold every operand; give none beside them"));
        }
        for (number, line) in self.lines().skip(skipped) {
            if rows.cases.len() == MOST_CASES {
                return Err(self.too_much(number));
            }
            match &layout {
                Some(layout) => case(line, layout, probe, pins).map(|case| rows.cases.push(case)),
                None => testfloat(line, probe, &mut rows),
            }
            .map_err(|why| self.error(number, why))?;
        }
        if rows.cases.is_empty() {
            return Err(bad_input!(
                "{} holds no cases; write one a line, with a number for each operand",
                self.label
            ));
        }
        Ok(rows)
    }

    fn too_much(&self, number: usize) -> Error {
        let limits = format!("{MOST_CASES} cases or {LONGEST_LINE} bytes a line");
        self.error(
            number,
            format!("this is over the limit of {limits}; split the file, or use `sweep`"),
        )
    }

    /// How many lines are titles or the header, and the columns of the rest.
    fn layout(&self, probe: &Probe, pins: &[Option<Value>]) -> Result<(usize, Layout)> {
        let head: Vec<_> = self.lines().take(HEAD).collect();
        let in_order = |line: &str| {
            let mut next = 0..;
            let columns =
                pins.iter().map(|pin| if pin.is_none() { next.next() } else { None }).collect();
            Layout { delimiter: delimiter_of(line), columns, width: next.start }
        };
        let first_case =
            head.iter().position(|(_, line)| case(line, &in_order(line), probe, pins).is_ok());
        for (at, &(number, line)) in
            head[..first_case.unwrap_or(head.len())].iter().enumerate().rev()
        {
            let below = head.get(at + 1).map(|(_, line)| *line);
            if let Some(layout) =
                header(line, below, probe, pins).map_err(|why| self.error(number, why))?
            {
                return Ok((at + 1, layout));
            }
        }
        let has_number =
            |line: &str| cells(line, delimiter_of(line)).iter().any(|cell| is_number(cell));
        let start = first_case
            .or_else(|| head.iter().position(|(_, line)| has_number(line)))
            .unwrap_or(head.len());
        let layout = in_order(head.get(start).map_or("", |(_, line)| line));
        // A line that is shaped like the cases may be a damaged one, or name them in another order.
        let is_shaped = |line: &str| match cells(line, layout.delimiter).len() {
            count if layout.delimiter == b' ' => count == layout.width,
            count => count >= layout.width,
        };
        match head[..start].iter().position(|(_, line)| is_shaped(line)) {
            Some(at) if has_number(head[at].1) => Ok((at, layout)),
            Some(at) => {
                let (text, names) = (excerpt(head[at].1.trim()), join(unpinned(probe, pins), ", "));
                let why = format!(
                    "the header `{text}` does not name the operands {names}; if it is a title, \
                     put # before it"
                );
                Err(self.error(head[at].0, why))
            }
            None => Ok((start, layout)),
        }
    }
}

fn unpinned<'a>(probe: &'a Probe, pins: &[Option<Value>]) -> Vec<&'a str> {
    probe
        .params
        .iter()
        .zip(pins)
        .filter(|(_, pin)| pin.is_none())
        .map(|(param, _)| &*param.name)
        .collect()
}

/// The layout that a line sets, if it names every operand. `below` is the next line.
fn header(
    line: &str,
    below: Option<&str>,
    probe: &Probe,
    pins: &[Option<Value>],
) -> Result<Option<Layout>> {
    let (delimiter, wanted) = (delimiter_of(line), unpinned(probe, pins));
    let heads = cells(line, delimiter);
    let names: Vec<_> =
        heads.iter().map(|cell| cell.split([':', '(']).next().unwrap_or_default().trim()).collect();
    let column = |name: &str| {
        let is_taken = |cell: &str| probe.params.iter().any(|param| param.name == cell);
        let exact = names.iter().position(|cell| *cell == name);
        exact.or_else(|| {
            names.iter().position(|cell| cell.eq_ignore_ascii_case(name) && !is_taken(cell))
        })
    };
    // Words that only mention the operands are a title.
    let is_prose = delimiter == b' '
        && below.is_some_and(|below| {
            cells(below, delimiter).len() < heads.len() && heads.len() > wanted.len()
        });
    if is_prose || wanted.is_empty() || !wanted.iter().all(|name| column(name).is_some()) {
        return Ok(None);
    }
    for param in &probe.params {
        let name = &*param.name;
        if names.iter().filter(|cell| **cell == name).count() > usize::from(wanted.contains(&name))
        {
            return Err(bad_input!("operand `{name}` is given twice"));
        }
        if let Some((_, ty)) = column(name).and_then(|at| heads[at].split_once(':')) {
            ty.trim().parse::<Type>()?;
        }
    }
    let columns = probe
        .params
        .iter()
        .zip(pins)
        .map(|(param, pin)| column(&param.name).filter(|_| pin.is_none()));
    Ok(Some(Layout { delimiter, columns: columns.collect(), width: heads.len() }))
}

fn case(line: &str, layout: &Layout, probe: &Probe, pins: &[Option<Value>]) -> Result<Case> {
    let cells = cells(line, layout.delimiter);
    if cells.len() > layout.width {
        return Err(bad_input!(
            "found {} cells where {} are expected; write decimals with a point, and put a header \
             of operand names above other columns",
            cells.len(),
            layout.width
        ));
    }
    let mut case = vec![];
    for ((param, pin), column) in probe.params.iter().zip(pins).zip(&layout.columns) {
        let cell = column.and_then(|column| cells.get(column)).filter(|cell| !cell.is_empty());
        let value = match (pin, cell) {
            (Some(pin), _) => *pin,
            (_, Some(cell)) if param.ty.lanes == 1 && cell.contains(',') => {
                return Err(bad_input!(
                    "the comma in `{}` could mark decimals or thousands; write the number with a \
                     point",
                    excerpt(cell)
                ));
            }
            (_, Some(cell)) => parse_value(cell, param.ty)?,
            _ => return Err(bad_input!("operand `{}` has no value", param.name)),
        };
        case.extend(value.bits());
    }
    Ok(case)
}

/// Bare hex fields: the operands and then, optionally, the result and its exception flags.
fn testfloat(line: &str, probe: &Probe, rows: &mut Rows) -> Result<()> {
    let fields: Vec<_> = line.split_whitespace().collect();
    // `testfloat_gen -prefix` writes one line of its own first.
    if rows.cases.is_empty()
        && !fields[0].chars().all(|c| c.is_ascii_hexdigit())
        && !fields[0].starts_with(|c: char| c.is_ascii_digit())
    {
        return Ok(());
    }
    let operands = probe.inputs().count();
    let has_result = fields.len() == operands + 2;
    let consistent = rows.cases.is_empty() || has_result != rows.expected.is_empty();
    if !(has_result || fields.len() == operands) || !consistent || probe.result().lanes > 1 {
        return Err(bad_input!(
            "found {} fields, but every line needs the {operands} operands of a scalar probe, \
             alone or followed by a result and flags",
            fields.len()
        ));
    }
    let field = |(scalar, text): (Scalar, &&str)| {
        let digits = scalar.free_bits().div_ceil(4) as usize;
        let bits = u64::from_str_radix(text, 16)
            .ok()
            .filter(|&bits| text.len() == digits && bits <= scalar.mask());
        bits.ok_or_else(|| {
            bad_input!(
                "`{}` is not the {digits} hex digits of {scalar}; check --type",
                excerpt(text)
            )
        })
    };
    let mut case = probe
        .inputs()
        .chain([probe.result().scalar])
        .zip(&fields)
        .map(field)
        .collect::<Result<Case>>()?;
    rows.expected.extend(case.drain(operands..).map(|bits| [bits, 0, 0, 0]));
    rows.cases.push(case);
    Ok(())
}
