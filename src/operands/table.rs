//! Reads users' tables of operands, as people really save them.
//!
//! Every line is a case, the header, a title above it, a comment, or an error with its number.

use super::cells::{cells, delimiter_of, is_number, split_comment};
use super::numpy::{NumpyArray, is_numpy};
use super::testfloat::{self, Expected};
use crate::error::{Error, Result, bad_input, excerpt};
use crate::files::{read_stream, read_text};
use crate::float::{Type, Value, parse_value};
use crate::ir::Case;
use crate::probe::Probe;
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
    /// In place of any text.
    array: Option<NumpyArray>,
}

/// The cases of a table and, from TestFloat, the result that it expects of each.
#[derive(Debug, Default, PartialEq)]
pub struct Rows {
    pub cases: Vec<Case>,
    pub expected: Vec<Expected>,
}

/// Each operand's column, or `None` for one given on the command line.
#[derive(PartialEq)]
struct TableLayout {
    delimiter: u8,
    columns: Vec<Option<usize>>,
    width: usize,
}

impl Table {
    pub fn read(path: &Path, format: TableFormat) -> Result<Self> {
        if path == Path::new("-") {
            let label = "standard input";
            return Ok(Self::new(label, read_stream(std::io::stdin(), label, FILE_LIMIT)?, format));
        } else if is_numpy(path) {
            return Ok(Self {
                array: Some(NumpyArray::read(path)?),
                ..Self::new(&path.display().to_string(), String::new(), format)
            });
        }
        Ok(Self::new(&path.display().to_string(), read_text(path, FILE_LIMIT)?, format))
    }

    pub fn new(label: &str, text: String, format: TableFormat) -> Self {
        Self { label: label.into(), text, format, array: None }
    }

    /// The lines that hold data, without their comments.
    fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let is_filler = |c: char| c.is_whitespace() || ",;\"".contains(c);
        let data = |line| if str::len(line) > LONGEST_LINE { line } else { split_comment(line).0 };
        (1..).zip(self.text.lines().map(data)).filter(move |(_, line)| !line.chars().all(is_filler))
    }

    fn error(&self, number: usize, why: impl std::fmt::Display) -> Error {
        bad_input!("{}:{number}: {why}", self.label)
    }

    /// The types that a header gives its operands, as in `n:i32`.
    pub fn types(&self) -> BTreeMap<String, Option<Type>> {
        let head = self.lines().take(HEAD).filter(|(_, line)| line.len() <= LONGEST_LINE);
        let typed = |cell: String| {
            let (name, ty) = cell.split_once(':')?;
            Some((name.trim().into(), Some(ty.trim().parse().ok()?)))
        };
        head.flat_map(|(_, line)| cells(line, delimiter_of(line))).filter_map(typed).collect()
    }

    /// `pins` has the operands given on the command line, which then need no column.
    pub fn rows(&self, probe: &Probe, pins: &[Option<Value>]) -> Result<Rows> {
        let is_over = |(count, (_, line)): &(usize, (usize, &str))| {
            *count >= MOST_CASES + HEAD || line.len() > LONGEST_LINE
        };
        if let Some((_, (number, _))) = self.lines().enumerate().find(is_over) {
            return Err(self.too_much(number));
        }
        let rows = match self.format {
            _ if let Some(array) = &self.array => {
                Rows { cases: self.cases_of_array(array, probe, pins)?, expected: vec![] }
            }
            TableFormat::Table => Rows { cases: self.cases(probe, pins)?, expected: vec![] },
            TableFormat::Testfloat if pins.iter().any(Option::is_some) => {
                return Err(bad_input!(
                    "TestFloat's lines hold every operand; give none beside them"
                ));
            }
            TableFormat::Testfloat => {
                let (cases, expected) = testfloat::read(self.lines(), probe)
                    .map_err(|(number, why)| self.error(number, why))?;
                Rows { cases, expected }
            }
        };
        if rows.cases.len() > MOST_CASES {
            return Err(self.too_much(self.text.lines().count()));
        }
        if rows.cases.is_empty() {
            return Err(bad_input!(
                "{} holds no cases; write one a line, with a number for each operand",
                self.label
            ));
        }
        Ok(rows)
    }

    /// Its last dimensions make one case: the numbers of the operands that are not pinned, in order.
    fn cases_of_array(
        &self,
        array: &NumpyArray,
        probe: &Probe,
        pins: &[Option<Value>],
    ) -> Result<Vec<Case>> {
        let pinned = probe.params.iter().zip(pins).flat_map(|(param, pin)| {
            (0..param.ty.lanes).map(move |lane| pin.map(|pin| pin.lanes[lane]))
        });
        let entries: Vec<_> = probe.inputs().zip(pinned).collect();
        let width = entries.iter().filter(|(_, pin)| pin.is_none()).count();
        if width == 0
            || !(0..=array.shape.len())
                .any(|first| array.shape[first..].iter().product::<usize>() == width)
        {
            let (shape, names) =
                (join(&array.shape, ", "), excerpt(&join(unpinned(probe, pins), ", ")));
            return Err(bad_input!(
                "{} has the shape ({shape}), but a case has {width} numbers ({names}); give each case a row",
                self.label
            ));
        }
        let case = |row: &[u64]| {
            let mut row = row.iter();
            let entry = |&(scalar, pin): &(_, Option<u64>)| {
                pin.map_or_else(|| array.converted(row.next().copied().unwrap_or(0), scalar), Ok)
            };
            entries
                .iter()
                .map(entry)
                .collect::<Result<Case>>()
                .map_err(|why| bad_input!("{}: {why}", self.label))
        };
        array.bits.chunks(width).take(MOST_CASES + 1).map(case).collect()
    }

    fn too_much(&self, number: usize) -> Error {
        let limits = format!("{MOST_CASES} cases or {LONGEST_LINE} bytes a line");
        let why = format!("this is over the limit of {limits}; split the file, or use `sweep`");
        self.error(number, why)
    }

    fn cases(&self, probe: &Probe, pins: &[Option<Value>]) -> Result<Vec<Case>> {
        let head = self.lines().take(HEAD).collect::<Vec<_>>();
        let mut found = None;
        for (at, &(number, line)) in head.iter().enumerate() {
            let below = head.get(at + 1).map(|(_, line)| *line);
            if let Some(layout) =
                header(line, below, probe, pins).map_err(|why| self.error(number, why))?
            {
                found = Some((number, layout));
                break;
            }
        }
        let header_line = found.as_ref().map(|(number, _)| *number);
        let layout = found.map_or_else(|| in_order(&head, pins), |(_, layout)| layout);
        if header_line.is_none() {
            self.check_comments(&unpinned(probe, pins))?;
        }
        let mut cases = vec![];
        for (number, line) in self.lines() {
            let is_above = header_line.map_or(cases.is_empty(), |header| number < header);
            let why = match case(line, &layout, probe, pins) {
                Err(_) if is_above && is_title(line, &layout) => {
                    if header_line.is_some() || cells(line, layout.delimiter).len() != layout.width
                    {
                        continue;
                    }
                    let text = excerpt(line.trim());
                    let names = join(unpinned(probe, pins), ", ");
                    format!("the header `{text}` does not name the operands {names}; {AS_TITLE}")
                }
                _ if is_above && header_line.is_some() => {
                    format!("this is above the header; move it below or, {AS_TITLE}")
                }
                Ok(case) => {
                    cases.push(case);
                    continue;
                }
                Err(why) => match header(line, None, probe, pins) {
                    Ok(Some(again)) if again == layout => continue,
                    Ok(Some(_)) => "this header has other columns than the lines above it".into(),
                    _ => why.to_string(),
                },
            };
            return Err(self.error(number, why));
        }
        Ok(cases)
    }

    /// Without a header, a comment such as `# b, a` may be meant as one.
    fn check_comments(&self, operands: &[&str]) -> Result<()> {
        for (number, line) in
            (1..).zip(self.text.lines()).filter(|(_, line)| line.len() <= LONGEST_LINE)
        {
            let words = split_comment(line).1.split(|c: char| !c.is_alphanumeric() && c != '_');
            let is_name = |word: &&str| {
                operands.contains(word)
                    || !(BETWEEN_NAMES.contains(word) || word.parse::<Type>().is_ok())
            };
            // As in a header, case matters only between operands that differ in nothing else.
            let spelt = |word| {
                let alike = operands.iter().copied().find(|name| name.eq_ignore_ascii_case(word));
                if operands.contains(&word) { word } else { alike.unwrap_or(word) }
            };
            let words: Vec<_> = words.filter(is_name).map(spelt).collect();
            let is_other_order =
                |run: &&[&str]| *run != operands && operands.iter().all(|name| run.contains(name));
            if operands.len() > 1
                && let Some(run) = words.windows(operands.len()).find(is_other_order)
            {
                let named = run.join(", ");
                let read = operands.join(", ");
                let why = format!(
                    "this comment has the order {named}, but without a header the columns are {read}; \
                     that is ambiguous, so add a header"
                );
                return Err(self.error(number, why));
            }
        }
        Ok(())
    }
}

const BETWEEN_NAMES: [&str; 8] = ["", "and", "then", "first", "second", "third", "last", "column"];
const AS_TITLE: &str = "if it is a title, put `# ` before it";

/// The layout of a table with no header. Its delimiter is that of its first line with a number in front.
fn in_order(head: &[(usize, &str)], pins: &[Option<Value>]) -> TableLayout {
    let mut next = 0..;
    let columns = pins.iter().map(|pin| if pin.is_none() { next.next() } else { None }).collect();
    let is_data =
        |line: &&str| cells(line, delimiter_of(line)).first().is_some_and(|cell| is_number(cell));
    let lines = || head.iter().map(|(_, line)| *line);
    let delimiter = lines().find(is_data).or(lines().next_back()).map_or(b' ', delimiter_of);
    TableLayout { delimiter, columns, width: next.start }
}

/// Whether a line that is no case is words, and not a damaged one.
fn is_title(line: &str, layout: &TableLayout) -> bool {
    let cells = cells(line, layout.delimiter);
    let numbers = cells.iter().filter(|cell| is_number(cell)).count();
    let is_words = if layout.delimiter == b' ' { 2 * numbers < cells.len() } else { numbers == 0 };
    let filled: Vec<_> = cells.iter().filter(|cell| !cell.is_empty()).collect();
    // A date is a title, and `1.5x` or `Err:502,Err:502` is what is left of a case.
    let is_broken_number = |cell: &str| {
        let starts_as_one =
            cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
        let is_lettered = cell.contains(char::is_alphabetic) && !cell.contains([' ', ':']);
        (starts_as_one && is_lettered) || cell.starts_with("Err:")
    };
    let is_damaged = cells.iter().any(|cell| is_broken_number(cell))
        && filled.iter().all(|cell| cell.contains(|c: char| c.is_ascii_digit()));
    is_words
        && !is_damaged
        && cells.first().is_some_and(|first| !is_number(first) && !first.starts_with('#'))
}

fn unpinned<'a>(probe: &'a Probe, pins: &[Option<Value>]) -> Vec<&'a str> {
    let params = probe.params.iter().zip(pins);
    params.filter(|(_, pin)| pin.is_none()).map(|(param, _)| &*param.name).collect()
}

/// The layout that a line sets, if it names every operand. `below` is the next line.
fn header(
    line: &str,
    below: Option<&str>,
    probe: &Probe,
    pins: &[Option<Value>],
) -> Result<Option<TableLayout>> {
    let delimiter = delimiter_of(line);
    let wanted = unpinned(probe, pins);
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
    let params = probe.params.iter().zip(pins);
    let columns = params.map(|(param, pin)| column(&param.name).filter(|_| pin.is_none()));
    Ok(Some(TableLayout { delimiter, columns: columns.collect(), width: heads.len() }))
}

fn case(line: &str, layout: &TableLayout, probe: &Probe, pins: &[Option<Value>]) -> Result<Case> {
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
