//! These functions tell a lack of memory from a fault of a driver or a compiler.

use std::process::ExitStatus;

/// Whether a message is what Vulkan, wgpu, LLVM, C++, Rust or the C library says without memory.
pub fn tells_of_no_memory(message: &str) -> bool {
    let message = message.to_lowercase().replace('_', " ");
    let signs = [
        "out of memory",
        "out of host memory",
        "out of device memory",
        "memory allocation",
        "bad alloc",
        "cannot allocate memory",
        "not enough memory",
    ];
    signs.iter().any(|sign| message.contains(sign))
}

/// How many processes Linux has killed for want of memory. Such a process gets no last word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KillCount(Option<u64>);

impl KillCount {
    pub fn now() -> Self {
        let text = std::fs::read_to_string("/proc/vmstat").unwrap_or_default();
        Self(text.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()))
    }

    /// Whether a process that ran since this count was taken may have been one of them.
    pub fn explains(self, status: ExitStatus) -> bool {
        #[cfg(unix)]
        let is_killed = std::os::unix::process::ExitStatusExt::signal(&status) == Some(9);
        #[cfg(not(unix))]
        let is_killed = status.code().is_none();
        is_killed && Self::now() > self
    }
}

/// Under a smaller `ulimit -v`, drivers fail to load, crash or crawl, and seldom say why.
const ENOUGH_ADDRESS_SPACE: u64 = 1 << 30;

/// The error to give for any failure of a device, if this process may use too little memory.
pub fn shortage() -> Option<crate::error::Error> {
    #[cfg(target_os = "linux")]
    let limit = nix::sys::resource::getrlimit(nix::sys::resource::Resource::RLIMIT_AS).ok()?.0;
    #[cfg(not(target_os = "linux"))]
    let limit = u64::MAX;
    (limit < ENOUGH_ADDRESS_SPACE).then(|| {
        crate::error::cannot_run!(
            "the device failed, and has most likely run out of memory: `ulimit -v` allows {} MiB, \
             and a driver needs {} MiB",
            limit >> 20,
            ENOUGH_ADDRESS_SPACE >> 20
        )
    })
}
