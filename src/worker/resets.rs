//! This file counts a GPU's resets, so that a shader which hangs it cannot take the machine down.

use crate::device::Fault;
use crate::error::cannot_run;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// Windows stops the machine after five resets in a minute.
const MOST: usize = 4;

#[derive(Default)]
pub struct Resets {
    count: AtomicUsize,
    /// Held for each request after the first reset, so that a second try hurts no other worker.
    turn: Mutex<()>,
}

/// Those of this process, on whichever of its devices: two drivers may share one card.
pub static RESETS: Resets = Resets { count: AtomicUsize::new(0), turn: Mutex::new(()) };

impl Resets {
    pub fn are_spent(&self) -> bool {
        self.count.load(Ordering::Relaxed) >= MOST
    }

    /// Makes one request of a GPU, unless that has been reset too often.
    pub fn guard<T>(&self, request: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        let is_wary = self.count.load(Ordering::Relaxed) > 0;
        let _turn = is_wary.then(|| self.turn.lock().unwrap_or_else(PoisonError::into_inner));
        if self.are_spent() {
            return Err(Fault::Fatal(cannot_run!(
                "the GPU hung or was lost {MOST} times, so nothing more is run on it"
            )));
        }
        let reply = request();
        if reply.as_ref().is_err_and(Fault::may_be_reset) {
            match is_wary {
                true => self.count.fetch_add(1, Ordering::Relaxed),
                // Every worker that was busy hears of the same reset.
                false => self.count.fetch_max(1, Ordering::Relaxed),
            };
        }
        reply
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    fn lost() -> Result<(), Fault> {
        Err(Fault::crash("the device was lost: reset"))
    }

    #[test]
    fn a_gpu_that_keeps_hanging_is_left_alone_after_four_resets() {
        let resets = Resets::default();
        // A compiler's crash resets nothing.
        for _ in 0..10 {
            assert!(matches!(
                resets.guard(|| Err::<(), _>(Fault::crash("SIGSEGV"))),
                Err(Fault::Batch(..))
            ));
        }
        // Eight workers go down with the first reset, and then take turns.
        let together = Barrier::new(8);
        let (busy, later_tries) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let again = || {
            assert_eq!(busy.fetch_add(1, Ordering::SeqCst), 0);
            later_tries.fetch_add(1, Ordering::SeqCst);
            std::thread::yield_now();
            busy.fetch_sub(1, Ordering::SeqCst);
            lost()
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| {
                    drop(resets.guard(|| {
                        together.wait();
                        lost()
                    }));
                    while matches!(resets.guard(again), Err(Fault::Batch(..))) {}
                });
            }
        });
        assert_eq!(later_tries.into_inner(), MOST - 1);
        assert!(resets.are_spent());
    }
}
