//! This file finds a browser, and starts it with a fresh profile, no network and a pipe to drive it
//! by.

use crate::device::EnvVars;
use crate::error::{Result, cannot_run};
use std::io::{PipeReader, PipeWriter};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const NAMES: [&str; 7] = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "chrome",
    "msedge",
];

const FLAGS: [&str; 19] = [
    "--headless",
    "--remote-debugging-pipe",
    "--enable-unsafe-webgpu",
    // This shows the adapter's whole name, and its driver's version.
    "--enable-webgpu-developer-features",
    "--ignore-gpu-blocklist",
    // A hang is for `--timeout` to find, and a cached shader would test nothing.
    "--disable-gpu-watchdog",
    "--disable-gpu-shader-disk-cache",
    // No name resolves and no proxy is asked, whatever the flags after these two leave running.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-extensions",
    "--no-first-run",
    "--no-default-browser-check",
    // Or else it may ask to unlock the user's own passwords.
    "--password-store=basic",
    "--use-mock-keychain",
];

/// Set in a worker whose browser is to use the GPU. With no window, it would otherwise take SwiftShader.
const ON_GPU: &str = "FOLDCHECK_BROWSER_ON_GPU";

const GPU_FLAGS: &[&str] = if cfg!(target_os = "linux") {
    &["--enable-gpu", "--use-angle=vulkan", "--enable-features=Vulkan", "--disable-vulkan-surface"]
} else {
    &["--enable-gpu"]
};

/// The ways to try in turn. Where Linux has no GPU, the first would only hang.
pub fn environments() -> Vec<EnvVars> {
    let has_node = ["/dev/dri", "/dev/nvidiactl"].iter().any(|node| Path::new(node).exists());
    let on_gpu = (has_node || !cfg!(target_os = "linux")).then(|| vec![(ON_GPU, Some("1".into()))]);
    on_gpu.into_iter().chain([vec![(ON_GPU, None)]]).collect()
}

/// Where Windows and macOS install browsers, which is not on PATH.
fn installed() -> impl Iterator<Item = PathBuf> {
    let roots = ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"];
    let roots = roots.into_iter().filter_map(std::env::var_os).map(PathBuf::from);
    let on_windows = roots.flat_map(|root| {
        ["Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe"]
            .map(|program| root.join(program))
    });
    let on_macos = ["Google Chrome", "Chromium", "Microsoft Edge"]
        .map(|name| format!("/Applications/{name}.app/Contents/MacOS/{name}").into());
    on_windows.chain(on_macos)
}

pub fn find(wanted: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = wanted {
        return which::which(path)
            .map_err(|_| cannot_run!("{} is no program that can be started", path.display()));
    }
    let on_path = NAMES.iter().filter_map(|name| which::which(name).ok());
    on_path.chain(installed().filter(|path| path.is_file())).next().ok_or_else(|| {
        cannot_run!(
            "no Chromium, Chrome or Edge was found. Install one (Debian: apt install chromium), or \
             name it, as in --device chromium@PATH"
        )
    })
}

/// All that the browser writes goes into `home`.
pub fn start(program: &Path, home: &Path) -> std::io::Result<(Child, PipeWriter, PipeReader)> {
    let (its_commands, commands) = std::io::pipe()?;
    let (replies, its_replies) = std::io::pipe()?;
    let mut command = Command::new(program);
    let mut profile = std::ffi::OsString::from("--user-data-dir=");
    profile.push(home.join("profile"));
    command.args(FLAGS).arg(profile).stdin(Stdio::null()).stdout(Stdio::null());
    if std::env::var_os(ON_GPU).is_some() {
        command.args(GPU_FLAGS);
    }
    command.envs(["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"].map(|name| (name, home)));
    let child = spawn(command, its_commands, its_replies)?;
    Ok((child, commands, replies))
}

#[cfg(unix)]
fn spawn(
    mut command: Command,
    commands: PipeReader,
    replies: PipeWriter,
) -> std::io::Result<Child> {
    use command_fds::{CommandFdExt, FdMapping};
    // Chromium refuses to start as root with its sandbox on.
    if nix::unistd::geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    let pipes = vec![
        FdMapping { parent_fd: commands.into(), child_fd: 3 },
        FdMapping { parent_fd: replies.into(), child_fd: 4 },
    ];
    command.fd_mappings(pipes).map_err(std::io::Error::other)?.spawn()
}

#[cfg(windows)]
fn spawn(
    mut command: Command,
    commands: PipeReader,
    replies: PipeWriter,
) -> std::io::Result<Child> {
    use crate::device::windows::inheritable;
    let handles = format!("{},{}", inheritable(&commands)?, inheritable(&replies)?);
    command.arg(format!("--remote-debugging-io-pipes={handles}")).spawn()
}
