//! Progress on standard error, and Ctrl-C.

use crate::words::count;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use std::cell::Cell;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

static HAS_WORK: AtomicBool = AtomicBool::new(false);

/// From now on there is work worth saving.
pub fn defer_interrupts() {
    HAS_WORK.store(true, Ordering::Relaxed);
}

/// The first interrupt lets any work stop and be saved. A second one ends the process.
pub fn catch_interrupts() {
    // Without a handler an interrupt just ends the process, and files are written whole anyway.
    let _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) || !HAS_WORK.load(Ordering::Relaxed) {
            std::process::exit(3);
        }
    });
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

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
        Self { bar: ProgressBar::new(total).with_style(style), unit, logged: Cell::default() }
    }

    pub fn advance(&self, steps: u64) {
        self.reach(self.bar.position() + steps);
    }

    pub fn reach(&self, position: u64) {
        let bar = &self.bar;
        bar.set_position(position);
        if bar.is_hidden() && bar.elapsed() > self.logged.get() + Duration::from_secs(10) {
            self.logged.set(bar.elapsed());
            let [done, total] = [position, bar.length().unwrap_or(0)].map(count);
            let rate = rate(bar.per_sec());
            let _ = writeln!(
                std::io::stderr(),
                "{done} of {total} {}, {rate}/s, {:#} left",
                self.unit,
                HumanDuration(bar.eta())
            );
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
