//! Speed as ratios measured in one run. `harness/bench` calls this.
//!
//! Usage: `cargo bench --features bench -- [reference | contract | sweep PROBE [DEVICE] | reports RUN | hunt LLC | library DEVICE]`

use foldcheck::{Error, Report, bench};
use serde_json::{Value, json};
use std::process::{Command, Stdio};

fn main() -> Result<(), Error> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["reference"] => reference(),
        ["sweep", probe, device @ ..] => sweep(probe, device.first().copied()),
        ["contract"] => contract(),
        ["reports", run] => reports(run),
        ["hunt", llc] => hunt(llc),
        ["library", device] => library(device),
        _ => reference().and_then(|()| sweep("floor", None)),
    }
}

/// The long form of each rulebook's two property tests.
fn contract() -> Result<(), Error> {
    [bench::Language::Wgsl, bench::Language::Llvm].into_iter().try_for_each(rulebook)
}

fn rulebook(language: bench::Language) -> Result<(), Error> {
    let mut legal = bench::Score::default();
    let mut corrupted = bench::Score::default();
    for seed in 2..12 {
        legal.absorb(bench::legal_choices(language, seed, 220));
        corrupted.absorb(bench::corruptions(language, seed, 100));
    }
    legal.failures.iter().take(200).for_each(|failure| println!("{failure}"));
    println!(
        "{language:?}, legal stand-in: {} violations in {} results",
        legal.failures.len(),
        legal.results
    );
    let caught = 100.0 - 100.0 * corrupted.failures.len() as f64 / corrupted.results as f64;
    println!(
        "{language:?}, faulty stand-in: {caught:.2}% of {} wrong results caught",
        corrupted.results
    );
    match legal.failures.is_empty() && caught >= 99.0 {
        true => Ok(()),
        false => Err(Error::Run("the contract fails its property tests".into())),
    }
}

/// The library's two calls, on some cases and on ten times as many.
fn library(device: &str) -> Result<(), Error> {
    use foldcheck::{Device, Mode, Model, Probe, Variant};
    let (probe, model) = (Probe::new("a * b + a", "f32")?, Model::load("ieee")?);
    let mut device = Device::open(Some(device))?;
    for count in [10_000, 100_000] {
        let cases: Vec<_> =
            (0..count).map(|at| vec![0x3f80_0000 + 77 * at, 0x4000_0000 + at]).collect();
        let start = std::time::Instant::now();
        cases.iter().try_for_each(|case| probe.reference(&model, Mode::Default, case).map(drop))?;
        let references = start.elapsed();
        device.run(&probe, &model, Variant::Runtime, Mode::Default, &cases)?;
        println!(
            "library, {count} cases: `reference` {references:.2?}, `run` {:.2?}",
            start.elapsed() - references
        );
    }
    Ok(())
}

/// Programs a second on one core: for llc alone on random programs, for a first hunt, which shrinks and
/// reports each fault, and for the next, which knows them.
fn hunt(llc: &str) -> Result<(), Error> {
    const PROGRAMS: usize = 20_000;
    const SAMPLE: usize = 5000;
    let folder = tempfile::tempdir().expect("a scratch folder");
    let rate = |programs: usize, program: &str, line: &str| {
        let mut command = Command::new(program);
        command
            .args(line.split(' '))
            .current_dir(&folder)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let start = std::time::Instant::now();
        assert!(
            command.status().is_ok_and(|status| matches!(status.code(), Some(0 | 1 | 3))),
            "{line}"
        );
        programs as f64 / start.elapsed().as_secs_f64()
    };
    std::fs::write(folder.path().join("all.ll"), bench::sample_module(SAMPLE, llc)?).expect("room");
    let alone = rate(SAMPLE, llc, "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -O2 all.ll");
    assert!(folder.path().join("all.s").exists(), "llc could not compile the sample");
    for (name, more) in
        [("first", "-o first"), ("next", "-o next --seed 2 --known first/known.txt")]
    {
        let line = format!(
            "hunt --device llc:gfx1030 --jobs 1 --no-catalogue --programs {PROGRAMS} --llc {llc} {more}"
        );
        let hunting = rate(PROGRAMS, env!("CARGO_BIN_EXE_foldcheck"), &line);
        assert!(Report::read(folder.path().join(name).join("hunt.json"))?.complete);
        println!(
            "{name} hunt: {hunting:.0} programs/s against {alone:.0} for llc alone, {:.2}x",
            hunting / alone
        );
    }
    Ok(())
}

/// Times the commands that read reports, on a whole run and on ten copies of it under new names.
fn reports(run: &str) -> Result<(), Error> {
    let whole = serde_json::to_value(Report::read(run)?).expect("a report is JSON");
    let folder = tempfile::tempdir().expect("a scratch folder");
    let write = |name: &str, report: &Value| {
        std::fs::write(folder.path().join(name), report.to_string()).expect("room")
    };
    let time = |line: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_foldcheck"));
        command.args(line.split(' ')).current_dir(&folder).stdout(Stdio::null());
        let start = std::time::Instant::now();
        assert!(command.status().is_ok_and(|status| status.success()), "{line}");
        start.elapsed()
    };
    let mut shards = String::new();
    for index in 1..=10 {
        let mut shard = renamed(&whole, &format!("copy{index}_"));
        shard["settings"]["shard"] = json!({ "index": index, "count": 10 });
        write(&format!("{index}"), &shard);
        shards += &format!("{index} ");
        if index == 1 {
            shard["settings"]["shard"]["count"] = 1.into();
            write("only", &shard);
        }
    }
    let formats =
        ["html", "markdown", "csv", "junit"].map(|format| format!("report FILE --format {format}"));
    for line in ["merge SHARDS -o FILE", "diff FILE FILE"]
        .into_iter()
        .chain(formats.iter().map(String::as_str))
    {
        let [usual, tenfold] = [("only", "usual"), (shards.trim_end(), "tenfold")]
            .map(|(shards, file)| time(&line.replace("SHARDS", shards).replace("FILE", file)));
        println!(
            "{line}: {tenfold:.2?} at ten times the size, {:.1}x the usual {usual:.2?}",
            tenfold.div_duration_f64(usual)
        );
    }
    Ok(())
}

fn renamed(report: &Value, prefix: &str) -> Value {
    let mut copy = report.clone();
    for (list, field) in [
        ("findings", "id"),
        ("findings", "probe"),
        ("cells", "id"),
        ("classes", "probe"),
        ("rewrites", "from"),
    ] {
        for item in copy[list].as_array_mut().into_iter().flatten() {
            item[field] = format!("{prefix}{}", item[field].as_str().unwrap_or_default()).into();
        }
    }
    let probes = report["probes"].as_object().into_iter().flatten();
    copy["probes"] = probes.map(|(id, probe)| (format!("{prefix}{id}"), probe.clone())).collect();
    copy
}

fn sweep(probe: &str, device: Option<&str>) -> Result<(), Error> {
    let (name, floor, checked) = bench::sweep(probe, device)?;
    let ratio = checked.div_duration_f64(floor);
    println!("sweep {probe} on {name}: {checked:.2?} against a floor of {floor:.2?}, {ratio:.2}x");
    Ok(())
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn reference() -> Result<(), Error> {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
    use softfloat_wrapper::{F32, Float, RoundingMode::TiesToEven};

    const CASES: usize = 1 << 16;
    const ROUNDS: usize = 200;
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let operands: Vec<Vec<u32>> =
        (0..3).map(|_| (0..CASES).map(|_| rng.random()).collect()).collect();
    type Operation = fn([F32; 3]) -> F32;
    let berkeley: [(&str, Operation); 4] = [
        ("add", |[a, b, _]| a.add(b, TiesToEven)),
        ("mul", |[a, b, _]| a.mul(b, TiesToEven)),
        ("fma", |[a, b, c]| a.fused_mul_add(b, c, TiesToEven)),
        ("sqrt", |[a, ..]| a.sqrt(TiesToEven)),
    ];
    for (name, theirs) in berkeley {
        let start = std::time::Instant::now();
        for at in (0..ROUNDS).flat_map(|_| 0..CASES) {
            std::hint::black_box(theirs(
                [0, 1, 2].map(|operand| F32::from_bits(operands[operand][at])),
            ));
        }
        let times = [start.elapsed(), bench::batch_reference(name, &operands, ROUNDS)?];
        let [theirs, ours] = times.map(|time| (CASES * ROUNDS) as f64 / time.as_secs_f64() / 1e6);
        println!(
            "reference {name}: {ours:.0} M/s against Berkeley SoftFloat's {theirs:.0} M/s, {:.0}x",
            ours / theirs
        );
    }
    Ok(())
}

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
fn reference() -> Result<(), Error> {
    println!(
        "reference: not measured, since Berkeley SoftFloat's crate builds only on x86-64 Linux"
    );
    Ok(())
}
