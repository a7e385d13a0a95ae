//! Speed as ratios measured in one run. `harness/bench` calls this.
//!
//! Usage: `cargo bench --features bench -- [reference] [sweep PROBE [DEVICE]]`

use foldcheck::{Error, bench};

fn main() -> Result<(), Error> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["reference"] => reference(),
        ["sweep", probe, device @ ..] => sweep(probe, device.first().copied()),
        _ => reference().and_then(|()| sweep("floor", None)),
    }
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
    let berkeley: [(&str, fn([F32; 3]) -> F32); 4] = [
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
