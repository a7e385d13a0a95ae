//! Users' tables of operands, as people and TestFloat really save them.

use crate::error::{Error, Result, bad_input, excerpt};
use crate::files::{read_stream, read_text};
use crate::float::{Lanes, Scalar, Type, Value, parse_scalar, parse_value};
use crate::probe::{Case, Probe};
use crate::words::{join, words};
use std::collections::BTreeMap;
use std::path::Path;

const FILE_LIMIT: u64 = 64 << 20;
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

fn without_comment(line: &str) -> &str {
    let mut quoted = false;
    for (at, c) in line.char_indices() {
        quoted ^= c == '"';
        let starts = c == '#' || line[at..].starts_with("//");
        // Within a row only after a space, so that a spreadsheet's #NUM! is an error and no comment.
        let after_space =
            line[..at].ends_with(' ') && !line[at + c.len_utf8()..].starts_with(char::is_uppercase);
        if starts && !quoted && (after_space || line[..at].trim().is_empty()) {
            return &line[..at];
        }
    }
    line
}

fn cells(line: &str, delimiter: u8) -> Vec<String> {
    // The reader wants a quote to come straight after the delimiter.
    let spaced = join(
        line.split(|c: char| c.is_whitespace() && c != char::from(delimiter))
            .filter(|part| !part.is_empty()),
        " ",
    );
    let line =
        spaced.replace(&format!("{} \"", delimiter as char), &format!("{}\"", delimiter as char));
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .delimiter(delimiter)
        .buffer_capacity(256)
        .from_reader(line.as_bytes());
    let record = reader.records().flatten().next().unwrap_or_default();
    let mut cells: Vec<String> = record.iter().map(|cell| cell.trim().into()).collect();
    cells.retain(|cell| delimiter != b' ' || !cell.is_empty());
    while cells.last().is_some_and(String::is_empty) {
        cells.pop();
    }
    cells
}

fn delimiter_of(line: &str) -> u8 {
    let unquoted: String = line.split('"').step_by(2).collect();
    [b';', b',', b'\t']
        .into_iter()
        .find(|&mark| match mark {
            b',' => unquoted.contains(',') && !unquoted.trim().replace(",\t", ",").contains('\t'),
            _ => unquoted.contains(mark as char),
        })
        .unwrap_or(b' ')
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
            !bare.is_empty() && !line.trim_start().starts_with("\"#")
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
            .take(20)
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
        let (mut rows, mut layout) = (Rows::default(), None);
        for (number, line) in self.lines() {
            let fail = |why: Error| self.error(number, why);
            if rows.cases.len() == MOST_CASES || line.len() > LONGEST_LINE {
                return Err(self.error(number, format!("this is over the limit of {MOST_CASES} cases or {LONGEST_LINE} bytes a line; split the file, or use `sweep`")));
            }
            match (self.format, &layout) {
                (TableFormat::Testfloat, _) => testfloat(line, probe, &mut rows).map_err(fail)?,
                (_, Some(layout)) => {
                    rows.cases.push(case(line, layout, probe, pins).map_err(fail)?)
                }
                (_, None) => {
                    let found = first_line(line, probe, pins).map_err(fail)?;
                    if let Some((layout, false)) = &found {
                        rows.cases.push(case(line, layout, probe, pins).map_err(fail)?);
                    }
                    layout = found.map(|(layout, _)| layout);
                }
            }
        }
        if rows.cases.is_empty() {
            return Err(bad_input!(
                "{} holds no cases; write one a line, with a number for each operand",
                self.label
            ));
        }
        Ok(rows)
    }
}

/// The layout that a line sets, and whether it is a header. A title sets none.
fn first_line(line: &str, probe: &Probe, pins: &[Option<Value>]) -> Result<Option<(Layout, bool)>> {
    let delimiter = delimiter_of(line);
    let cells = cells(line, delimiter);
    let names: Vec<_> =
        cells.iter().map(|cell| cell.split(':').next().unwrap_or_default().trim()).collect();
    let wanted: Vec<_> = probe
        .params
        .iter()
        .zip(pins)
        .filter(|(_, pin)| pin.is_none())
        .map(|(param, _)| &*param.name)
        .collect();
    let column = |name: &str| {
        let exact = names.iter().position(|cell| *cell == name);
        let is_taken = |cell: &str| probe.params.iter().any(|param| param.name == cell);
        exact.or_else(|| {
            names.iter().position(|cell| cell.eq_ignore_ascii_case(name) && !is_taken(cell))
        })
    };
    let named = wanted.iter().filter(|name| column(name).is_some()).count();
    let numbers = cells.iter().filter(|cell| is_number(cell)).count();
    // Words split at spaces are a title, unless they are little more than the operands' names.
    let is_prose = delimiter == b' '
        && cells.len() > named + 1
        && numbers < cells.len()
        && cells.len() != wanted.len();
    if named == wanted.len() && named > 0 && !is_prose {
        if let Some(name) = probe.params.iter().map(|param| &*param.name).find(|name| {
            names.iter().filter(|cell| *cell == name).count() > usize::from(wanted.contains(name))
        }) {
            return Err(bad_input!("operand `{name}` is given twice"));
        }
        let columns = probe
            .params
            .iter()
            .zip(pins)
            .map(|(param, pin)| column(&param.name).filter(|_| pin.is_none()));
        return Ok(Some((
            Layout { delimiter, columns: columns.collect(), width: cells.len() },
            true,
        )));
    }
    if numbers == cells.len()
        || (numbers > 0 && (cells.len() == wanted.len() || is_number(&cells[0])) && !is_prose)
    {
        let mut next = 0..;
        let columns =
            pins.iter().map(|pin| if pin.is_none() { next.next() } else { None }).collect();
        return Ok(Some((Layout { delimiter, columns, width: wanted.len() }, false)));
    }
    let looks_like_names =
        names.iter().all(|name| name.chars().count() <= 2) || (named > 0 && delimiter != b' ');
    if looks_like_names && numbers == 0 {
        return Err(bad_input!(
            "the header `{}` does not name the operands {}",
            excerpt(line.trim()),
            join(wanted, ", ")
        ));
    }
    Ok(None)
}

fn case(line: &str, layout: &Layout, probe: &Probe, pins: &[Option<Value>]) -> Result<Case> {
    let mut cells = cells(line, layout.delimiter);
    if cells.len() == 1 && layout.width > 1 {
        cells = self::cells(line, delimiter_of(line));
    }
    if cells.len() > layout.width {
        return Err(bad_input!(
            "found {} cells where {} are expected; write decimals with a point, and put a header of operand names above other columns",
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
                    "the comma in `{}` could mark decimals or thousands; write the number with a point",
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
            "found {} fields, but every line needs the {operands} operands of a scalar probe, alone or followed by a result and flags",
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
