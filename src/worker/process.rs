//! This is the parent's end of one worker process, whose crashes and hangs are faults and not
//! fatal.

use super::group::ProcessGroup;
use super::interrupt::interrupted;
use super::protocol::{MARK, Reply, WORKER_COMMAND, WorkerRequest};
use crate::device::{EnvVars, Fault, KillCount, SCRATCH, shortage, tells_of_no_memory};
use crate::error::cannot_run;
use crate::vocabulary::Outcome;
use serde::de::DeserializeOwned;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{JoinHandle, spawn};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const TICK: Duration = Duration::from_millis(50);

pub struct Worker {
    child: Child,
    requests: Sender<WorkerRequest>,
    /// Each is a line that starts with [`MARK`].
    replies: Receiver<String>,
    /// The last thing that it said on standard error about the request in hand.
    last_words: Arc<Mutex<String>>,
    listener: Option<JoinHandle<()>>,
    kills: KillCount,
    was_asked: bool,
    group: ProcessGroup,
    /// Removed once the worker and its children have ended.
    _scratch: Option<TempDir>,
}

/// How long a worker may be silent once its command's time is up.
const LAST_WAIT: Duration = Duration::from_secs(5);

/// How long a worker may be silent.
pub struct Patience {
    pub timeout: Duration,
    /// After this, a silent worker is given up, and nothing is concluded from its silence.
    pub deadline: OnceLock<Instant>,
    pub was_cut_off: AtomicBool,
}

impl Patience {
    pub const fn new(timeout: Duration) -> Self {
        Self { timeout, deadline: OnceLock::new(), was_cut_off: AtomicBool::new(false) }
    }

    fn check(&self, silence: Duration) -> Result<(), Fault> {
        let is_late = self.deadline.get().is_some_and(|&end| Instant::now() >= end);
        if is_late && silence >= self.timeout.min(LAST_WAIT) {
            self.was_cut_off.store(true, Ordering::Relaxed);
            Err(Fault::Fatal(cannot_run!("the time was up")))
        } else if silence >= self.timeout {
            let why = format!("no reply within {} s", self.timeout.as_secs_f64());
            Err(Fault::new(Outcome::Timeout, why))
        } else {
            Ok(())
        }
    }
}

/// How a worker is started.
#[derive(Clone, Default)]
pub struct Launch {
    pub environment: EnvVars,
    /// Whether all that it and its driver print is passed on to standard error.
    pub is_verbose: bool,
    /// Whether it needs a scratch directory. A worker is killed, so it cannot clear one up.
    pub has_scratch: bool,
}

fn lines(pipe: Option<impl Read>) -> impl Iterator<Item = String> {
    let raw =
        pipe.into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n').map_while(Result::ok));
    raw.map(|line| String::from_utf8_lossy(&line).into())
}

impl Worker {
    pub fn start(
        &Launch { ref environment, is_verbose, has_scratch }: &Launch,
    ) -> Result<Self, Fault> {
        let failed = |error| Fault::Fatal(cannot_run!("cannot start a worker process: {error}"));
        let mut command = Command::new(std::env::current_exe().map_err(failed)?);
        command.arg(WORKER_COMMAND);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for (name, value) in environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let scratch = has_scratch.then(|| TempDir::with_prefix("foldcheck-"));
        let scratch = scratch.transpose().map_err(failed)?;
        // The worker may remove what this names, so it must never be the user's own.
        command.env_remove(SCRATCH);
        if let Some(scratch) = &scratch {
            command.envs([SCRATCH, "TMPDIR", "TMP"].map(|name| (name, scratch.path())));
        }
        let (mut child, group) = ProcessGroup::spawn(&mut command).map_err(failed)?;
        let stdin = child.stdin.take();
        let stdout = child.stdout.take();
        let stderr = child.stderr.take();
        let (requests, outbox) = channel();
        let (inbox, replies) = channel();
        let pid = child.id();
        let pass_on = move |line: &String| {
            if is_verbose && !line.starts_with(MARK) && !line.trim().is_empty() {
                eprintln!("worker {pid}: {}", crate::error::printable(line));
            }
        };
        // A thread writes, since a write to a hung worker would block past any time-out.
        spawn(move || {
            let mut pipe = stdin?;
            outbox.iter().try_for_each(|request| {
                pipe.write_all((serde_json::to_string(&request).ok()? + "\n").as_bytes()).ok()
            })
        });
        spawn(move || {
            let mut marked = lines(stdout).inspect(pass_on).filter(|line| line.starts_with(MARK));
            marked.try_for_each(|line| inbox.send(line).ok())
        });
        let last_words = Arc::<Mutex<String>>::default();
        let heard = last_words.clone();
        let listener = spawn(move || {
            let is_telling =
                |line: &String| !line.trim().is_empty() && !line.contains("XDG_RUNTIME_DIR");
            for line in lines(stderr).inspect(pass_on).filter(is_telling) {
                // Other lines may follow the one that gives the cause.
                if let Ok(mut heard) = heard.lock()
                    && !tells_of_no_memory(&heard)
                    && (heard.is_empty() || !line.contains("cannot catch foreign exceptions"))
                {
                    *heard = line;
                }
            }
        });
        Ok(Self {
            child,
            requests,
            replies,
            last_words,
            listener: Some(listener),
            kills: KillCount::now(),
            was_asked: false,
            group,
            _scratch: scratch,
        })
    }

    pub fn ask<T: DeserializeOwned>(
        &mut self,
        request: WorkerRequest,
        patience: &Patience,
        so_far: impl FnMut(T),
    ) -> Result<T, Fault> {
        // A library can end a worker as it loads, and say why, before the first request.
        if std::mem::replace(&mut self.was_asked, true) {
            drop(self.last_words.lock().map(|mut heard| heard.clear()));
        }
        self.kills = KillCount::now();
        // A worker that is gone shows below, as the end of its replies.
        let _ = self.requests.send(request);
        self.wait(patience, so_far).map_err(|fault| match fault {
            Fault::Batch(Outcome::Crash | Outcome::Timeout, _) => {
                shortage().map_or(fault, Fault::Fatal)
            }
            other => other,
        })
    }

    fn wait<T: DeserializeOwned>(
        &mut self,
        patience: &Patience,
        mut so_far: impl FnMut(T),
    ) -> Result<T, Fault> {
        // A worker that dies as it writes leaves half a line.
        let parse = |line: String| {
            serde_json::from_str(&line[MARK.len()..]).map_err(|_| RecvTimeoutError::Disconnected)
        };
        // Counted in ticks, so that time for which the whole run was suspended is not held against it.
        let mut silence = Duration::ZERO;
        loop {
            match self.replies.recv_timeout(TICK).and_then(parse) {
                Ok(Reply::SoFar(found)) => {
                    so_far(found);
                    silence = Duration::ZERO;
                }
                Ok(Reply::Failed(fault)) => return Err(fault),
                Ok(Reply::Done(value)) if !interrupted() => return Ok(value),
                Err(RecvTimeoutError::Disconnected) if !interrupted() => {
                    return Err(self.post_mortem());
                }
                _ => silence += TICK,
            }
            if interrupted() {
                return Err(Fault::Fatal(cannot_run!("interrupted")));
            }
            patience.check(silence)?;
        }
    }

    fn stop(&mut self) -> Option<ExitStatus> {
        let listener = self.listener.take()?;
        self.group.kill();
        let _ = self.child.kill();
        let status = self.child.wait().ok();
        let _ = listener.join();
        status
    }

    /// Ends the worker, so that all that it said has been heard.
    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn last_words(&mut self) -> String {
        self.stop();
        self.last_words.lock().map(|heard| heard.clone()).unwrap_or_default()
    }

    fn post_mortem(&mut self) -> Fault {
        let status = self.stop();
        if status.is_some_and(|status| self.kills.explains(status)) {
            return Fault::out_of_memory();
        }
        let status = status.map_or("no status".into(), |status| status.to_string());
        let words = self.last_words();
        let colon = if words.is_empty() { "" } else { ": " };
        Fault::crash(format!("the worker died with {status}{colon}{words}"))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}
