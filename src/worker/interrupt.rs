//! This file notes Ctrl-C, so that a command can stop its workers and report what it has.

use std::sync::atomic::{AtomicBool, Ordering};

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
