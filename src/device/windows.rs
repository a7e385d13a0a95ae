//! These are the calls to Windows that no crate of ours makes safe.

use std::os::windows::io::AsRawHandle;
use windows::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows::Win32::System::Console::GetConsoleProcessList;

/// Lets a child process inherit a pipe, and returns the number by which it will know it.
pub fn inheritable(pipe: &impl AsRawHandle) -> std::io::Result<usize> {
    let handle = pipe.as_raw_handle();
    // SAFETY: the handle is open while `pipe` is borrowed, and only a flag of it changes.
    unsafe { SetHandleInformation(HANDLE(handle), HANDLE_FLAG_INHERIT.0, HANDLE_FLAG_INHERIT) }?;
    Ok(handle as usize)
}

/// Whether the console was made for this process, as by a double click, and so closes with it.
pub fn has_console_to_itself() -> bool {
    // SAFETY: it writes no more ids than the slice has room for.
    unsafe { GetConsoleProcessList(&mut [0; 2]) == 1 }
}
