//! A process group holds a worker and the compilers and browsers that it starts, so that all end at
//! once.
//!
//! Ctrl-C reaches none of them, so an interrupt cannot look like a crash.

use std::process::{Child, Command};

#[cfg(unix)]
pub struct ProcessGroup(nix::unistd::Pid);

#[cfg(unix)]
impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> std::io::Result<(Child, Self)> {
        let child = std::os::unix::process::CommandExt::process_group(command, 0).spawn()?;
        let leader = nix::unistd::Pid::from_raw(child.id() as i32);
        Ok((child, Self(leader)))
    }

    pub fn kill(&mut self) {
        let _ = nix::sys::signal::killpg(self.0, nix::sys::signal::SIGKILL);
    }

    /// For a worker whose parent has gone.
    pub fn kill_current() {
        Self(nix::unistd::getpid()).kill();
    }
}

/// Windows ends a job's processes when its handle closes, as it also does when the parent dies.
#[cfg(windows)]
pub struct ProcessGroup(Option<win32job::Job>);

#[cfg(windows)]
impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> std::io::Result<(Child, Self)> {
        use std::os::windows::{io::AsRawHandle, process::CommandExt};
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        let mut limits = win32job::ExtendedLimitInfo::new();
        let job = win32job::Job::create_with_limit_info(limits.limit_kill_on_job_close())?;
        let child = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        // A worker starts nothing before its first request, so no child of its can be missed.
        job.assign_process(child.as_raw_handle() as isize)?;
        Ok((child, Self(Some(job))))
    }

    pub fn kill(&mut self) {
        self.0 = None;
    }

    pub fn kill_current() {}
}
