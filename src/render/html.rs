//! The survey as one page that needs no network. The template escapes everything it is given.

use super::matrix::{Column, Exhibit, MEASURED, Matrix, Row};
use crate::float::Kind;
use crate::report::{ClassTally, Report, Sweep};
use crate::terms::{Mode, Verdict};
use crate::words::count;
use askama::Template;
use strum::VariantArray;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    matrix: &'a Matrix<'a>,
    maps: Vec<HeatMap>,
    charts: Vec<Chart>,
}

struct HeatMap {
    title: String,
    /// Each `probe/type`, and a cell for each kind of operand.
    rows: Vec<(String, Vec<Heat>)>,
}

#[derive(Default)]
struct Heat {
    text: String,
    /// 0 to 4, by the share of results that differ.
    level: u64,
    is_violation: bool,
    exhibit: Option<Exhibit>,
}

struct Chart {
    title: String,
    /// The left edge and the height of each bar in the chart's own units, and its tooltip.
    bars: Vec<(usize, f64, String)>,
    span: (i32, i32),
    most: u64,
    exhibit: Option<Exhibit>,
}

impl Exhibit {
    /// The value of a `data-` attribute, which the page's script reads as data.
    fn data(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

fn heat(report: &Report, tally: &ClassTally) -> Heat {
    let exhibit = tally.example.as_ref().zip(report.probes.get(&tally.probe)).map(
        |((variant, example), info)| {
            let title = format!(
                "{}/{variant}, {} operands: {} of {} differ, worst {}",
                tally.probe,
                tally.class,
                count(tally.differing),
                count(tally.results),
                tally.verdict
            );
            Exhibit::new(
                title,
                info,
                example,
                report.replay(&tally.probe, *variant, Mode::Default, example),
            )
        },
    );
    let percent = tally.differing.saturating_mul(100).div_ceil(tally.results.max(1)).min(100);
    Heat {
        text: format!("{percent}%"),
        level: percent.div_ceil(25),
        is_violation: tally.verdict == Verdict::Violation,
        exhibit,
    }
}

fn heat_map(column: &Column) -> Option<HeatMap> {
    let report = column.run.filter(|run| !run.classes.is_empty())?;
    let row = |tallies: &[ClassTally]| {
        let cell = |kind: &Kind| {
            tallies
                .iter()
                .find(|tally| tally.class == *kind)
                .map(|tally| heat(report, tally))
                .unwrap_or_default()
        };
        (tallies[0].probe.to_string(), Kind::VARIANTS.iter().map(cell).collect())
    };
    Some(HeatMap {
        title: column.title(),
        rows: report.classes.chunk_by(|a, b| a.probe == b.probe).map(row).collect(),
    })
}

fn chart(column: &Column, report: &Report, sweep: &Sweep) -> Option<Chart> {
    let (points, info) = (&sweep.ulp_by_exponent, report.probes.get(&sweep.id.probe())?);
    let span = (points.first()?.0, points.last()?.0);
    let most = points.iter().map(|point| point.1).max()?;
    let height =
        |ulp: u64| (1000.0 * (ulp as f64).ln_1p() / (most.max(1) as f64).ln_1p()).round() / 10.0;
    let bars = points.iter().map(|&(exponent, ulp)| {
        (
            exponent.abs_diff(span.0) as usize,
            height(ulp),
            format!("2^{exponent}: {} ULP", count(ulp)),
        )
    });
    let (variant, mode) = (sweep.id.variant, sweep.id.mode);
    let exhibit = sweep.worst.as_ref().map(|worst| {
        let title = format!("{}: the worst error, {} ULP", sweep.id, count(worst.ulp));
        Exhibit::new(
            title,
            info,
            &worst.example,
            report.replay(&sweep.id.probe(), variant, mode, &worst.example),
        )
    });
    let title = format!(
        "{} ({}, {variant}, {mode}) on {}",
        info.origin.argument(),
        info.ty,
        column.title()
    );
    Some(Chart { title, bars: bars.collect(), span, most, exhibit })
}

pub fn html(matrix: &Matrix) -> String {
    let sweeps = matrix.columns.iter().flat_map(|column| {
        column.reports().flat_map(move |report| {
            report.sweeps.iter().filter_map(move |sweep| chart(column, report, sweep))
        })
    });
    let page = Page {
        matrix,
        maps: matrix.columns.iter().filter_map(heat_map).collect(),
        charts: sweeps.collect(),
    };
    page.render().expect("rendering to a string cannot fail")
}

impl Matrix<'_> {
    fn starts_section(&self, row: usize) -> bool {
        row == 0 || self.rows[row - 1].section != self.rows[row].section
    }
}

impl Row {
    /// Whether a folded entry departs from the unfolded one before it.
    fn splits_at(&self, at: usize) -> bool {
        let (unfolded, own) = (&self.entries[at & !1].value, &self.entries[at].value);
        self.section == MEASURED && !unfolded.is_empty() && !own.is_empty() && unfolded != own
    }
}

impl Heat {
    fn any_differs(cells: &[Self]) -> bool {
        cells.iter().any(|cell| cell.level > 0)
    }
}
