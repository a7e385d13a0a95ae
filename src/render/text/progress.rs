//! This module shows on standard error how long work is going.

use crate::words::count;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use std::cell::Cell;
use std::io::Write;
use std::time::Duration;

fn rate(per_second: f64) -> String {
    if per_second < 10.0 { format!("{per_second:.1}") } else { count(per_second as u64) }
}

/// A bar on a terminal, and elsewhere a plain line now and then.
pub struct Progress {
    bar: ProgressBar,
    unit: &'static str,
    logged: Cell<Duration>,
}

impl Progress {
    pub fn new(unit: &'static str, total: u64) -> Self {
        let template = format!("{{wide_bar}} {{percent:>3}}% {{rate}} {unit}/s, {{eta}} left");
        let rate = |state: &indicatif::ProgressState, out: &mut dyn std::fmt::Write| {
            out.write_str(&rate(state.per_sec())).unwrap_or_default()
        };
        let style = ProgressStyle::with_template(&template)
            .expect("the template is fixed")
            .with_key("rate", rate);
        let bar = ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, unit, logged: Cell::default() }
    }

    pub fn advance(&self, steps: u64) {
        self.reach(self.bar.position() + steps);
    }

    pub fn reach(&self, position: u64) {
        let bar = &self.bar;
        bar.set_position(position);
        log_now_and_then(bar, &self.logged, || {
            let [done, total] = [position, bar.length().unwrap_or(0)].map(count);
            let (rate, left) = (rate(bar.per_sec()), HumanDuration(bar.eta()));
            format!("{done} of {total} {}, {rate}/s, {left:#} left", self.unit)
        });
    }
}

/// One line that says how work with no fixed end is going.
pub struct StatusLine {
    bar: ProgressBar,
    logged: Cell<Duration>,
}

impl StatusLine {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{elapsed_precise} {msg}").expect("the template is fixed");
        Self {
            bar: ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear),
            logged: Cell::default(),
        }
    }

    pub fn seconds(&self) -> f64 {
        self.bar.elapsed().as_secs_f64()
    }

    pub fn show(&self, status: String) {
        log_now_and_then(&self.bar, &self.logged, || format!("{:.0} s: {status}", self.seconds()));
        self.bar.set_message(status);
    }
}

/// Where no bar can be drawn, as in CI, a plain line takes its place.
fn log_now_and_then(bar: &ProgressBar, logged: &Cell<Duration>, line: impl FnOnce() -> String) {
    if bar.is_hidden() && bar.elapsed() > logged.get() + Duration::from_secs(10) {
        logged.set(bar.elapsed());
        let _ = writeln!(std::io::stderr(), "{}", line());
    }
}
