//! `--device chromium`: each command through a real browser's WebGPU.

use crate::browser::Browser;
use crate::support::*;

fn in_chromium(folder: &Folder, line: &str) -> Ran {
    folder.run(&format!("{line} --device chromium"))
}

#[test]
fn tint_is_blamed_for_its_own_folds_and_judged_by_wgsl() {
    let folder = Folder::new();
    let evaluation = in_chromium(&folder, "eval 'a % b' a=1e10 b=3 --json").exits(0).json();
    // naga gives the exact remainder, which is 1.
    let literal = result(&evaluation, "literal");
    assert_eq!(literal["bits"], "0x00000000");
    assert_eq!([&literal["verdict"], &literal["blame"]], ["allowed", "tint-folder"]);
    folder.write("sum.wgsl", "fn sum(a: f32) -> f32 { return a + 1e10f % 3.0f; }");
    let written = in_chromium(&folder, "eval sum.wgsl a=0 --variant runtime --json").json();
    assert_eq!(result(&written, "runtime")["bits"], "0x00000000");
    let overflow = in_chromium(&folder, "eval mul a=1e38 b=10 --variant literal --json").json();
    assert_eq!(result(&overflow, "literal")["outcome"], "refused");
    let strict = in_chromium(&folder, "eval mul a=1 b=2 --mode strict --json").json();
    assert_eq!(result(&strict, "runtime")["outcome"], "unsupported");
}

#[test]
fn check_trace_sweep_and_hunt_run_there() {
    let folder = Folder::new();
    folder.copy("docs/examples/shader.wgsl");
    in_chromium(&folder, "check shader.wgsl").exits(0).says("3 passed");
    in_chromium(&folder, "trace shader.wgsl:grain p=300,90 --device lavapipe")
        .says("The first step to differ is `sin`");
    in_chromium(&folder, "sweep sqrt --range 1..1.125").exits(0).says("exact 1,048,577");
    in_chromium(&folder, "sweep quantize_to_f16 --range 0x387ff000..0x38800000").exits(1);
    let hunt = in_chromium(&folder, "hunt --programs 200 -o found");
    hunt.says("Tried 200 programs");
}

#[test]
fn a_bug_report_shows_its_fault_in_a_browsers_console() {
    let folder = Folder::new();
    in_chromium(&folder, "run ^pack2x16snorm/ --variant runtime -o run.json").exits(1);
    let id = folder.json("run.json")["findings"][0]["id"].as_str().unwrap().to_string();
    folder.run(&format!("repro {id} --from run.json -o bug")).exits(0);
    let report = folder.read("bug/bug.md");
    assert!(!report.contains("Vulkan"), "{report}");
    let script = report.split("```js\n").nth(1).unwrap().split("```").next().unwrap();
    folder.write("page.html", "<script>const started = true</script>");
    let mut browser = Browser::with_webgpu(&folder);
    browser.open("");
    let printed = format!("new Promise(async (log) => {{ const console = {{ log }}; {script} }})");
    let printed = browser.eval(&printed)[0].as_str().unwrap().to_string();
    let bits = u32::from_str_radix(&printed[2..], 16).unwrap();
    assert!(report.contains(&format!("| actual | {bits:#010x}")), "{printed}\n{report}");
}

#[test]
fn the_browser_leaves_nothing_behind_and_a_missing_one_is_named() {
    let folder = Folder::new();
    let [home, scratch] = ["home", "scratch"].map(|name| folder.path(name));
    [&home, &scratch].into_iter().for_each(|path| std::fs::create_dir(path).unwrap());
    let mut command = folder.command("eval mul a=2 b=3 --device chromium");
    finish(command.env("HOME", &home).env("TMPDIR", &scratch)).exits(0);
    for path in [home, scratch] {
        assert_eq!(path.read_dir().unwrap().flatten().map(|own| own.path()).next(), None);
    }
    folder.run("eval mul a=2 b=3 --device chromium@./none").refuses(3, "./none");
}
