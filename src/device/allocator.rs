//! This is the program's allocator. Without memory Rust would abort, which CI reads as a crash.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

/// The system's allocator, but it ends the process with exit code 3 where that fails.
pub struct Allocator;

fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        let _ =
            std::io::stderr().write_all(b"error: out of memory; free some, or use fewer --jobs\n");
        std::process::exit(3);
    }
    block
}

// SAFETY: each call goes to `System` with the same arguments, and its result comes back unchanged.
#[expect(clippy::undocumented_unsafe_blocks, reason = "one reason serves them all")]
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        or_exit(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
