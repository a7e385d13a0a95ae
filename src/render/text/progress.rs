//! This module shows on standard error how long work is going.

use crate::words::count;
use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use std::cell::Cell;
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Shorter work shows nothing.
const PATIENCE: Duration = Duration::from_secs(2);
/// Between two plain lines.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// The line that stands in while some work has no bar of its own.
struct SignOfLife {
    bar: Option<ProgressBar>,
    /// How many bars of other kinds are shown.
    others: usize,
    /// When it may next be shown. `None` once results are being printed.
    due: Option<Instant>,
}

static SIGN: Mutex<SignOfLife> = Mutex::new(SignOfLife { bar: None, others: 0, due: None });

/// Takes it off the screen.
fn cleared_sign() -> MutexGuard<'static, SignOfLife> {
    let mut sign = SIGN.lock().unwrap_or_else(PoisonError::into_inner);
    sign.bar.take().inspect(ProgressBar::finish_and_clear);
    sign
}

/// From now until [`end_signs_of_life`], says that work is going on whenever nothing else does.
pub fn show_signs_of_life() {
    let start = Instant::now();
    cleared_sign().due = Some(start + PATIENCE);
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(Duration::from_millis(250));
            let mut sign = SIGN.lock().unwrap_or_else(PoisonError::into_inner);
            let Some(due) = sign.due else { return };
            if sign.others == 0 && Instant::now() >= due {
                let line = format!("Working, {} s so far", start.elapsed().as_secs());
                let bar = sign.bar.get_or_insert_with(ProgressBar::new_spinner);
                bar.set_message(line.clone());
                if bar.is_hidden() {
                    let _ = writeln!(std::io::stderr(), "{line}");
                    sign.due = Some(Instant::now() + LOG_EVERY);
                }
            }
        }
    });
}

pub fn end_signs_of_life() {
    cleared_sign().due = None;
}

/// Keeps the sign of life away while it lives.
struct Shown;

impl Shown {
    fn new() -> Self {
        cleared_sign().others += 1;
        Self
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        let mut sign = cleared_sign();
        sign.others -= 1;
        sign.due = sign.due.map(|_| Instant::now() + PATIENCE);
    }
}

fn rate(per_second: f64) -> String {
    if per_second < 10.0 { format!("{per_second:.1}") } else { count(per_second as u64) }
}

/// A bar on a terminal, and elsewhere a plain line now and then.
pub struct Progress {
    bar: ProgressBar,
    unit: &'static str,
    due: Cell<Duration>,
    _shown: Shown,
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
        bar.enable_steady_tick(PATIENCE);
        Self { bar, unit, due: Cell::new(PATIENCE), _shown: Shown::new() }
    }

    pub fn advance(&self, steps: u64) {
        self.reach(self.bar.position() + steps);
    }

    pub fn reach(&self, position: u64) {
        let bar = &self.bar;
        bar.set_position(position);
        log_now_and_then(bar, &self.due, || {
            let [done, total] = [position, bar.length().unwrap_or(0)].map(count);
            let (rate, left) = (rate(bar.per_sec()), HumanDuration(bar.eta()));
            format!("{done} of {total} {}, {rate}/s, {left:#} left", self.unit)
        });
    }
}

/// One line that says how work with no fixed end is going.
pub struct StatusLine {
    bar: ProgressBar,
    due: Cell<Duration>,
    _shown: Shown,
}

impl StatusLine {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{elapsed_precise} {msg}").expect("the template is fixed");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        bar.enable_steady_tick(Duration::from_secs(1));
        Self { bar, due: Cell::new(PATIENCE), _shown: Shown::new() }
    }

    pub fn seconds(&self) -> f64 {
        self.bar.elapsed().as_secs_f64()
    }

    pub fn show(&self, status: String) {
        log_now_and_then(&self.bar, &self.due, || format!("{:.0} s: {status}", self.seconds()));
        self.bar.set_message(status);
    }
}

/// Where no bar can be drawn, as in CI, a plain line takes its place.
fn log_now_and_then(bar: &ProgressBar, due: &Cell<Duration>, line: impl FnOnce() -> String) {
    if bar.is_hidden() && bar.elapsed() > due.get() {
        due.set(bar.elapsed() + LOG_EVERY);
        let _ = writeln!(std::io::stderr(), "{}", line());
    }
}
