//! Real signals, sent only to processes that the test itself started.

use crate::support::*;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

/// The fields of `/proc/PID/stat` after the name: state, parent, and so on.
fn status(pid: i32) -> Option<Vec<String>> {
    let text = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(text.rsplit_once(") ")?.1.split(' ').map(Into::into).collect())
}

/// Waits for something that is sure to happen. The limit only keeps a broken build from hanging.
fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "never saw {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A worker of a run that has shown progress.
fn worker_of(parent: i32) -> i32 {
    let is_child = |&pid: &i32| status(pid).is_some_and(|fields| fields[1] == parent.to_string());
    eventually("a worker", || {
        let all = std::fs::read_dir("/proc").unwrap().flatten();
        all.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).find(is_child)
    })
}

struct Running {
    child: Child,
    pid: i32,
}

impl Running {
    fn start(folder: &Folder, line: &str) -> Self {
        let mut command = folder.command(line);
        command.env("MESA_SHADER_CACHE_DISABLE", "true");
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { pid: child.id() as i32, child }
    }

    /// A line of progress is printed only once some work has been checked.
    fn wait_for_progress(&mut self) {
        let lines = BufReader::new(self.child.stderr.as_mut().unwrap()).lines();
        assert!(lines.map(Result::unwrap).any(|line| line.ends_with(" left")), "it ended early");
    }

    fn wait(self) -> Ran {
        Ran::new(self.child.wait_with_output().unwrap())
    }
}

fn send(pid: i32, signal: Signal) {
    kill(Pid::from_raw(pid), signal).unwrap();
}

fn wait_until_gone(pid: i32) {
    eventually("the process end", || {
        status(pid).is_none_or(|fields| fields[0] == "Z").then_some(())
    });
}

/// An llc that does `fault` whenever it is given `sub`.
fn faulty_llc(folder: &Folder, fault: &str) -> &'static str {
    folder.wrap_llc(&format!("if [[ $ir == *'; sub/f32'$'\\n'* ]]; then {fault}; fi"));
    "run ^add/f32/constant/default ^sub/f32/constant/default --level quick --device llc:gfx1030 \
     --llc ./llc --json"
}

#[test]
fn a_worker_that_dies_or_stalls_once_is_flaky_and_costs_no_result() {
    let folder = Folder::new();
    let clean = folder.run(faulty_llc(&folder, "true")).json();
    for (signal, outcome) in [("ABRT", "crash"), ("KILL", "crash"), ("STOP", "timeout")] {
        // The signal comes from the compiler, so the worker is sure to be in the middle of a batch.
        let once =
            format!("mkdir {signal} && echo $PPID > {signal}/worker && kill -{signal} $PPID");
        let line = faulty_llc(&folder, &once).replace("--json", "--timeout 10 -o r");
        folder.run(&line).exits(0).says("flaky, as a second try passed");
        wait_until_gone(folder.read(&format!("{signal}/worker")).trim().parse().unwrap());
        let report = folder.json("r");
        assert_eq!(report["incidents"][0]["outcome"], outcome);
        assert_eq!((&report["cells"], &report["findings"]), (&clean["cells"], &clean["findings"]));
    }
}

#[test]
fn a_crash_a_killed_worker_or_a_hang_is_narrowed_to_its_probe() {
    for (fault, outcome) in
        [("kill -SEGV $$", "crash"), ("kill -KILL $PPID", "crash"), ("exec sleep 600", "timeout")]
    {
        let folder = Folder::new();
        let report =
            folder.run(&format!("{} --timeout 3", faulty_llc(&folder, fault))).exits(1).json();
        let found = finding(&report, &format!("sub/f32/constant/default/{outcome}"));
        assert_eq!(found["verdict"], "violation");
        assert_eq!(report["summary"]["violations"], found["count"], "{fault}");
        assert!(report["complete"] == true && report["cells"][0]["values"].as_u64() > Some(0));
    }
}

#[test]
fn an_interrupt_keeps_what_was_checked() {
    for line in ["run --jobs 1", "sweep exp2 --samples 1000000000000"] {
        let folder = Folder::new();
        let mut running = Running::start(&folder, &format!("{line} --device lavapipe -o r"));
        running.wait_for_progress();
        let worker = worker_of(running.pid);
        send(running.pid, Signal::SIGINT);
        running.wait().says("INCOMPLETE").refuses(3, "interrupted");
        wait_until_gone(worker);
        let report = folder.json("r");
        assert!(report["complete"] == false && report["summary"]["results"].as_u64() > Some(0));
        assert_eq!(report["incidents"], serde_json::json!([]));
    }
}

#[test]
fn an_interrupted_hunt_keeps_its_faults() {
    let folder = Folder::new();
    let running = Running::start(&folder, "hunt --device none --time 600 -o found");
    let has_fault = || {
        folder.path("found/hunt.json").exists()
            && folder.json("found/hunt.json")["faults"][0].is_object()
    };
    eventually("a fault", || has_fault().then_some(()));
    send(running.pid, Signal::SIGINT);
    running.wait().says("INCOMPLETE").says("fn fault(").refuses(3, "interrupted");
    let report = folder.json("found/hunt.json");
    assert_eq!(report["complete"], false);
    for fault in list(&report["faults"]) {
        assert!(folder.path("found").join(fault["report"].as_str().unwrap()).exists());
        assert!(folder.read("found/known.txt").contains(fault["cause"].as_str().unwrap()));
    }
}

#[test]
fn a_sweep_whose_worker_dies_is_incomplete() {
    let folder = Folder::new();
    let mut running =
        Running::start(&folder, "sweep exp2 --samples 1000000000000 --device lavapipe -o r");
    running.wait_for_progress();
    send(worker_of(running.pid), Signal::SIGKILL);
    running.wait().says("at this input or a later one").refuses(3, "cut short");
    let report = folder.json("r");
    assert!(report["complete"] == false && report["summary"]["outcomes"]["crash"] == 1);
}

#[test]
fn a_killed_run_leaves_the_old_file_and_no_process() {
    let folder = Folder::new();
    folder.write("r", "last night");
    let line = faulty_llc(&folder, "echo $$ $PPID > hung.tmp; mv hung.tmp hung; exec sleep 600");
    let running = Running::start(&folder, &format!("{line} -o r"));
    let hung = eventually("the hang", || std::fs::read_to_string(folder.path("hung")).ok());
    send(running.pid, Signal::SIGKILL);
    assert_eq!(running.wait().code, None);
    hung.split_whitespace().for_each(|pid| wait_until_gone(pid.parse().unwrap()));
    assert_eq!(folder.read("r"), "last night");
    let names = folder.path("").read_dir().unwrap().flatten().map(|file| file.file_name());
    assert_eq!(names.filter(|name| name != ".state").count(), 3);
}

#[test]
fn a_hanging_llc_is_retried_only_on_what_was_selected() {
    let folder = Folder::new();
    folder.wrap_llc("if [[ $ir == *'; sub/f32'* ]]; then echo >> hangs; exec sleep 600; fi");
    let line =
        "run ^sub/f32/constant/default --level quick --device llc:gfx1030@./llc --no-emulate";
    folder.run(&format!("{line} --timeout 2")).exits(1);
    // Twice in company and once alone: its fixed cases, its extra ones, and its unfolded control.
    assert!((1..=9).contains(&folder.read("hangs").len()), "{:?}", folder.read("hangs"));
}

#[test]
fn an_interrupt_leaves_a_finished_report_or_archive_as_it_was() {
    for (line, file) in [("run --jobs 1", "r.json"), ("card --jobs 1", "card.tar.gz")] {
        let folder = Folder::new();
        folder.write(file, "last night");
        let mut running = Running::start(&folder, &format!("{line} --device lavapipe -o {file}"));
        running.wait_for_progress();
        send(running.pid, Signal::SIGINT);
        let ran = running.wait().exits(3);
        assert_eq!(folder.read(file), "last night");
        assert!(!ran.out.contains("Send in"), "{}", ran.out);
    }
}
