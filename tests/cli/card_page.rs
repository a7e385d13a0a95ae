//! The page that `card --page` writes, used as its visitor would, and the file that it saves.

use crate::browser::Browser;
use crate::support::*;
use serde_json::Value;

const SMALL: &str = "^mul/ ^sqrt/ ^floor/ --type f32 --level quick";

/// Resolves once the page shows its results.
const PRESS: &str = r#"new Promise((done) => {
  new MutationObserver(done).observe(byId("results"), { attributes: true });
  byId("run").click();
}).then(() => true)"#;

/// Opens a page of these options, runs `before` in it, and presses its button.
fn pressed<'a>(folder: &'a Folder, options: &str, before: &str) -> Browser<'a> {
    folder.run(&format!("card {options} --page page.html")).exits(0);
    let mut browser = Browser::with_webgpu(folder);
    browser.open("");
    browser.eval(&format!("{before}; true"));
    browser.eval(PRESS);
    browser
}

/// Runs `action` before each call of a WebGPU method. It sees `args`, and `calls` from 1 up.
fn before_each(method: &str, action: &str) -> String {
    format!(
        "const real = {method}; let calls = 0;
         {method} = function (...args) {{ calls++; {action}; return real.apply(this, args); }}"
    )
}

/// Saves the results, adds them to a survey, and returns the device's report.
fn surveyed(folder: &Folder, browser: &mut Browser) -> Value {
    let name = browser.download("save");
    folder.run(&format!("survey results --from {name}")).exits(0);
    let devices = folder.path("results").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let [device] = &devices.filter(|path| path.is_dir()).collect::<Vec<_>>()[..] else { panic!() };
    serde_json::from_slice(&std::fs::read(device.join("run.json")).unwrap()).unwrap()
}

fn violations(report: &Value) -> Vec<&str> {
    let findings = list(&report["findings"]).iter().filter(|own| own["violations"] != 0);
    findings.map(|own| own["id"].as_str().unwrap()).collect()
}

#[test]
fn the_whole_page_gives_what_a_run_in_the_browser_gives() {
    let folder = Folder::new();
    let mut browser = pressed(&folder, "", "");
    assert!(folder.read("page.html").len() < 5_000_000);
    assert!(browser.text("#notice").contains("only software on the CPU"));
    let shown = browser.text("#results");
    for words in
        ["SwiftShader", "ran to its end", "NaNs in f32", "Subnormals in f32", "differ from"]
    {
        assert!(shown.to_lowercase().contains(&words.to_lowercase()), "no `{words}` in {shown}");
    }
    browser.resize(360, 700);
    assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true);

    let saved = surveyed(&folder, &mut browser);
    assert!(folder.read("results/index.html").contains("href=\"card.html\""));
    assert!(folder.read("results/card.html") == folder.read("page.html"));
    let summary = &saved["summary"];
    assert!(summary["results"].as_u64() > Some(200_000), "{summary}");
    assert!(summary["folded_results"].as_u64() > Some(20_000), "{summary}");

    folder.run("run --device chromium --mode default -o run.json").exits(1);
    let run = folder.json("run.json");
    for count in ["results", "folded_results", "splits", "differences", "verdicts"] {
        assert!(summary[count] == run["summary"][count] && !summary[count].is_null(), "{count}");
    }
    assert_eq!(violations(&saved), violations(&run));
    // Each cell has a digest of its results' bits.
    let cells = list(&saved["cells"]);
    assert!(cells.len() > 400, "{}", cells.len());
    cells.iter().for_each(|cell| assert!(list(&run["cells"]).contains(cell), "{cell}"));
    assert!(!folder.read("run.json").contains("\"naga-"), "naga is blamed");
}

#[test]
fn a_wrong_result_is_a_violation_and_a_refused_shader_costs_no_other() {
    let folder = Folder::new();
    let edit = r#"args[0].code = args[0].code.replaceAll("floor(", "ceil(").replaceAll("sqrt(", "sqrt(,")"#;
    let mut browser =
        pressed(&folder, SMALL, &before_each("GPUDevice.prototype.createShaderModule", edit));
    assert!(browser.text("#ran").contains("The browser could not compile"));
    let report = surveyed(&folder, &mut browser);
    let found = violations(&report);
    assert!(found.iter().any(|id| id.starts_with("floor/f32/runtime/")), "{found:?}");
    assert!(!found.iter().any(|id| id.starts_with("mul/")), "{found:?}");
    let has_values = |name| {
        let id = format!("{name}/f32/runtime/default");
        list(&report["cells"]).iter().any(|cell| cell["id"] == *id && cell["values"] != 0)
    };
    assert!(has_values("mul") && !has_values("sqrt"), "{}", report["cells"]);
    assert!(report["summary"]["results"].as_u64() > Some(500));
}

#[test]
fn it_goes_on_after_one_lost_device_and_stops_after_three() {
    let lose_when = |condition: &str| {
        let action = format!("if ({condition}) this.destroy()");
        before_each("GPUDevice.prototype.createCommandEncoder", &action)
    };
    let folder = Folder::new();
    let mut browser = pressed(&folder, SMALL, &lose_when("calls === 9"));
    let ran = browser.text("#ran");
    assert!(ran.contains("ran to its end") && ran.contains("lost 1 time"), "{ran}");
    let report = surveyed(&folder, &mut browser);
    assert!(report["complete"] == true && violations(&report).is_empty());

    browser.open("");
    browser.eval(&format!("{}; true", lose_when("calls > 9")));
    browser.eval(PRESS);
    let ran = browser.text("#ran");
    assert!(ran.contains("so the test ended") && ran.contains("lost 3 times"), "{ran}");
}

#[test]
fn a_stopped_test_keeps_its_results_and_is_not_taken_for_a_whole_one() {
    let folder = Folder::new();
    let stop = r#"if (byId("progress").value === byId("progress").max - 2) byId("stop").click()"#;
    let mut browser = pressed(&folder, SMALL, &before_each("GPUQueue.prototype.submit", stop));
    assert!(browser.text("#ran").contains("You stopped the test"));
    let report = surveyed(&folder, &mut browser);
    assert!(report["complete"] == false && report["summary"]["results"].as_u64() > Some(100));
    std::fs::remove_file(folder.path("foldcheck-google-swiftshader.json")).unwrap();
    browser.open("");
    browser.eval(PRESS);
    assert_eq!(surveyed(&folder, &mut browser)["complete"], true);
}

#[test]
fn with_no_webgpu_it_says_what_to_do() {
    let folder = Folder::new();
    folder.run(&format!("card {SMALL} --page page.html")).exits(0);
    let mut browser = Browser::new(&folder);
    browser.open("");
    let notice = browser.text("#notice");
    assert!(
        notice.contains("The test cannot run") && notice.contains("Chrome or Edge"),
        "{notice}"
    );
}

#[test]
fn an_adapters_name_stays_text_and_reaches_no_path() {
    let folder = Folder::new();
    let rename = r#"Object.defineProperty(GPUAdapter.prototype, "info", { value: {
        vendor: "../../up\\C:", architecture: "</script><img src=x>\x1b[2J|", description: "<b>x</b>",
    } })"#;
    let mut browser = pressed(&folder, SMALL, rename);
    assert!(browser.text("#ran").contains("<b>x</b>"));
    let report = surveyed(&folder, &mut browser);
    assert!(report["device"]["name"].as_str().unwrap().contains("../../up"));
    for page in ["index.html", "index.md"].map(|name| folder.read(&format!("results/{name}"))) {
        assert!(!page.replace("\\<", "").contains("<img") && !page.contains('\x1b'));
    }
}
