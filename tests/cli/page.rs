//! The survey page in a real browser, and the same matrix as Markdown and CSV.

use crate::browser::Browser;
use crate::support::*;
use serde_json::{Value, json};

const HOSTILE: &str = "=cmd|</td></script><img src=x onerror=document.title='run'>\"[a](b)";
pub const OLD_LAVAPIPE: &str = "llvmpipe-mesa-22.3.6";
pub const NAVI21: &str = "emulated-radv-aco-navi21-mesa-26.1.6-1-bpo13-1";
const VIEWS: [&str; 7] = ["overview", "behaviour", "violations", "heat", "ulp", "devices", "key"];

pub fn stored(device: &str, name: &str) -> Value {
    let path = in_repository(&format!("results/{device}/{name}.json"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn stored_devices() -> Vec<String> {
    let entries = in_repository("results").read_dir().unwrap().flatten();
    let folders = entries.filter(|entry| entry.path().is_dir());
    folders.map(|entry| entry.file_name().into_string().unwrap()).collect()
}

/// A folder with `files` as `0`, `1` and so on, and their page.
pub fn page_of(files: &[Value]) -> Folder {
    let folder = Folder::new();
    let mut line = String::from("report --format html -o page.html");
    for (at, file) in files.iter().enumerate() {
        folder.write(&at.to_string(), file.to_string());
        line += &format!(" {at}");
    }
    folder.run(&line).exits(0);
    folder
}

pub fn page_of_devices(devices: &[impl AsRef<str>]) -> Folder {
    let both = |device: &str| [stored(device, "run"), stored(device, "profile")];
    page_of(&devices.iter().flat_map(|device| both(device.as_ref())).collect::<Vec<_>>())
}

#[track_caller]
pub fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in\n{text}");
}

#[test]
fn the_page_of_all_results_is_small_answers_first_and_lists_every_violation() {
    let devices = stored_devices();
    let all = |device: &String| {
        let has = |name: &&str| in_repository(&format!("results/{device}/{name}.json")).exists();
        let names = ["run", "profile", "sweeps"].into_iter().filter(has);
        names.map(|name| stored(device, name)).collect::<Vec<_>>()
    };
    let files: Vec<_> = devices.iter().flat_map(all).collect();
    let folder = page_of(&files);
    let page = folder.read("page.html");
    assert!(page.len() < 1_500_000, "{} bytes", page.len());
    assert!(!page.contains("http:") && !page.contains("https:"));

    let mut browser = Browser::new(&folder);
    browser.open("");
    let first_screen = "shown('[data-width=f32] .item')
        .filter((row) => row.getBoundingClientRect().bottom < innerHeight)
        .map((row) => row.innerText.replace(/\\s+/g, ' ')).join('\\n')";
    let answers = browser.eval(first_screen);
    assert_has(answers.as_str().unwrap(), "(LLVM 15.0.6) kept* kept* kept kept 0xffc00000");
    assert_has(answers.as_str().unwrap(), "ACO flushed ≠ kept* flushed* ≠ kept* 0xffc00000");

    // Closing an example keeps the reader's place.
    browser.eval("scrollTo(0, 900)");
    browser.click("[data-width=f64] .answer a", "0x");
    browser.eval("after(() => shown('dialog')[0].close())");
    assert_eq!(browser.eval("[scrollY, location.hash]"), json!([900, "#view=overview"]));
    assert_has(&browser.text("[data-width=f16] .item"), &format!("5.0.0{}", " not run".repeat(7)));

    browser.click("nav a", "Violations");
    browser.eval("named('button', 'Open all').click()");
    let counts = browser.texts("#view dd:not(.faint)");
    let count = |text: &String| text.split(' ').next().unwrap().replace(',', "").parse::<u64>();
    let total = |file: &Value| file["summary"]["violations"].as_u64();
    assert_eq!(
        counts.iter().map(|text| count(text).unwrap()).sum::<u64>(),
        files.iter().filter_map(total).sum::<u64>()
    );
    assert!(!browser.text("#view").contains(" more"));

    browser.resize(360, 740);
    for view in VIEWS {
        browser.open(&format!("#view={view}"));
        assert_eq!(
            browser.eval("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "{view}"
        );
        let text = browser.text("main");
        for word in ["folder", "split", "inherited", "unbounded", "last-common", "unfolded"] {
            assert!(!text.contains(word), "`{word}` in {view}");
        }
    }
    browser.open("#view=heat&by=class");
    let corner = "const box = shown('.scroll')[0];
        box.scrollTo(500, 500);
        const [corner, frame] = [shown('.heat th')[0], box].map((each) => each.getBoundingClientRect());
        [box.scrollLeft > 0, corner.left - frame.left, corner.top - frame.top]";
    assert_eq!(browser.eval(corner), json!([true, 1, 1]));
}

#[test]
fn filters_search_links_and_back_give_the_views_they_name() {
    let folder = page_of_devices(&[OLD_LAVAPIPE, NAVI21]);
    let mut browser = Browser::new(&folder);
    let rows = |browser: &mut Browser| browser.texts(".item th b");
    browser.open("");
    assert_has(&browser.text("#scope"), "Nothing here ran on a GPU");
    browser.click("nav a", "Behaviour");
    let all = rows(&mut browser);

    browser.choose("width", "f32");
    let of_f32 = rows(&mut browser);
    assert!(of_f32.len() < all.len() && of_f32.iter().all(|row| row.starts_with("f32 ")));
    browser.click("#folds", "");
    assert!(rows(&mut browser).contains(&"f32 subnormal operands".into()));
    // Whether a row differs depends on the devices that are shown.
    browser.eval("shown('#picker summary')[0].click()");
    browser.click("#choices label", "llvmpipe");
    let narrowest = rows(&mut browser);
    assert!(!narrowest.contains(&"f32 subnormal operands".into()), "{narrowest:?}");
    assert!(narrowest.contains(&"f32 generated NaN".into()), "{narrowest:?}");
    assert!(!browser.text("#view").contains("navi21"));

    browser.click(".item a", "no rule fits");
    let link = browser.fragment();
    let dialog = browser.text("dialog");
    assert_has(&dialog, "software llvmpipe (LLVM 15.0.6");
    browser.back();
    assert!(browser.texts("dialog").is_empty() && rows(&mut browser) == narrowest);
    browser.back();
    browser.back();
    assert!(rows(&mut browser) == of_f32 && browser.eval("shown('#folds')[0].checked") == false);

    browser.search("subnormal");
    let found = rows(&mut browser);
    assert!(!found.is_empty() && found.len() < of_f32.len());
    browser.search(" Denormal ");
    assert_eq!(rows(&mut browser), found);
    browser.search("ldexp");
    assert_has(&browser.text("#empty"), "matches “ldexp”. There are results in: Violations");
    browser.back();
    assert!(rows(&mut browser) == of_f32 && browser.eval("shown('#find')[0].value") == "");

    browser.open(&link);
    assert_eq!(browser.text("dialog"), dialog);
    browser.click("#close", "");
    assert!(browser.texts("dialog").is_empty() && rows(&mut browser) == narrowest);

    // The other views obey the same filters.
    browser.open("#view=violations&width=f64&devices=software");
    let faults = browser.text("#view");
    assert!(
        faults.contains("div_by_reciprocal")
            && !faults.contains("pack4x8snorm")
            && !faults.contains("navi")
    );
    browser.open("#view=heat&width=f16&devices=emulated");
    assert_eq!(browser.text("#view h2"), "emulated radv-aco:navi21 (RDNA2, as in RX 6800 XT)");
    assert!(browser.texts(".item th").iter().all(|probe| probe.contains("/f16")));
    browser.open(&format!("#view=nonsense&width=f8&row=constructor&on={NAVI21}&part=name"));
    assert!(browser.texts("dialog").is_empty() && !rows(&mut browser).is_empty());
}

#[test]
fn labels_say_what_was_run_emulated_predicted_or_never_run() {
    let mut compile_only = stored(NAVI21, "run");
    compile_only["device"]["emulated"] = false.into();
    compile_only["device"]["name"] = "compiler".into();
    compile_only["device"]["driver_version"] = "1".into();
    let folder = page_of(&[
        stored(OLD_LAVAPIPE, "run"),
        stored(NAVI21, "run"),
        stored(NAVI21, "profile"),
        compile_only,
    ]);
    let mut browser = Browser::new(&folder);
    browser.open(&format!("#row=f32/flush_inputs&on={NAVI21}"));
    assert_eq!(
        browser.texts("dialog dt")[2..4],
        ["another behaviour would give", "result (emulated)"]
    );
    assert!(!browser.text("dialog").contains("reference"));

    browser.open("#view=violations&devices=compiler-1&q=atanh");
    browser.click("#view dd a", "atanh");
    assert_has(
        &browser.text("dialog dt"),
        "reference (ieee)\nat run time (predicted)\nfolded result",
    );

    browser.open("#view=violations&devices=software");
    browser.click("#view dd a", "distance");
    assert_has(&browser.text("dialog"), "must be a compile error");
    assert!(!browser.text("dialog dt").contains("reference"));
    browser.open("#view=violations&q=not-written");
    browser.click("#view dd a", "div");
    assert_has(&browser.text("dialog"), "The shader never stored a result");

    let never_ran = "not run (the device has no flush mode)";
    browser.open("#view=violations&q=flush+mode");
    assert_has(&browser.text("#view"), "not run: the device has no flush mode software llvmpipe");
    for format in ["csv", "markdown"] {
        let table = folder.run(&format!("report 0 1 --format {format}")).exits(0).out;
        let row = table.lines().find(|line| line.contains("in flush mode")).unwrap();
        assert_eq!(row.matches(never_ran).count(), 2, "{row}");
    }
}

#[test]
fn the_heat_map_keeps_variants_apart_and_never_rounds_to_none_or_all() {
    let mut run = stored(OLD_LAVAPIPE, "run");
    let cell = |(id, differing): (&str, u32)| {
        let causes = json!({"rounding": differing});
        json!({"id": id, "question": "", "answer": "", "values": 1000, "causes": causes})
    };
    run["cells"] = json!(
        [
            ("abs/f32/constant/default", 999),
            ("abs/f32/runtime/default", 1),
            ("add/f32/constant/default", 1000),
            ("add/f32/runtime/default", 0),
            ("mul/f32/runtime/default", 251),
        ]
        .map(cell)
    );
    let folder = page_of(&[run]);
    let mut browser = Browser::new(&folder);
    browser.open("#view=heat");
    assert_eq!(
        browser.texts(".heat thead th")[1..],
        ["runtime run time", "constant folded", "All"]
    );
    assert_eq!(
        browser.texts(".item"),
        ["abs/f32 <1% >99% 50%", "add/f32 0% 100% 50%", "mul/f32 25% – 25%"]
    );
    browser.click(".item a", ">99%");
    assert_has(&browser.text("dialog"), "999 of 1,000 results");
}

#[test]
fn fifty_devices_stay_apart_by_source_and_each_can_be_found() {
    let copy = |at: usize| {
        let mut profile = stored(if at < 20 { NAVI21 } else { OLD_LAVAPIPE }, "profile");
        profile["behaviours"].as_array_mut().unwrap().retain(|each| each["probe"] == "mul");
        profile["device"]["name"] = format!("chip{at:02}").into();
        if at >= 40 {
            profile["device"]["kind"] = "discrete".into();
        }
        profile
    };
    let folder = page_of(&(0..50).map(copy).collect::<Vec<_>>());
    let mut browser = Browser::new(&folder);
    browser.open("#width=f32");
    assert_has(&browser.text("#scope"), "10 GPUs, 20 software drivers, 20 emulated targets.");
    assert!(!browser.text("#scope").contains("Nothing"));
    assert_eq!(browser.texts(".band b"), ["Hardware.", "Software.", "Emulated."]);
    browser.search("chip07");
    assert_eq!(browser.texts(".item th b"), ["chip07"]);

    browser.open("#view=behaviour&width=f32");
    assert_eq!(
        browser.texts(".item:first-of-type .who"),
        ["hardware 10 devices software 20 devices", "emulated 20 devices"]
    );
}

/// A run, a sweep and a profile of a device with a hostile name, and a run of another device.
fn measured() -> Folder {
    let folder = Folder::new();
    let probe = "a * exp2(a)";
    folder.on_lavapipe("run ^mul/f32/ ^to_f16/f32/ --fail-on never -o run").exits(0);
    folder.on_lavapipe(&format!("sweep '{probe}' --type f16 --fail-on never -o sweep")).exits(0);
    folder.on_lavapipe("profile --type f32 --variant runtime --samples 10 -o profile").exits(0);
    folder.run("run ^mul/f32/ --device none -o other").exits(0);
    for name in ["run", "sweep", "profile"] {
        let mut file = folder.json(name);
        file["device"]["name"] = HOSTILE.into();
        if name == "sweep" {
            let finding = &mut file["findings"][0];
            finding["verdict"] = "violation".into();
            finding["violations"] = 7.into();
            finding["example"]["note"] = HOSTILE.into();
        }
        folder.write(name, file.to_string().replace(probe, "</script><img src=x>"));
    }
    folder
}

#[test]
fn a_fresh_run_and_sweep_show_and_replay_and_hostile_text_stays_text_in_every_format() {
    let folder = measured();
    let shown =
        |format| folder.run(&format!("report run sweep profile other --format {format}")).out;
    folder.write("page.html", shown("html"));
    let mut browser = Browser::new(&folder);
    let is_inert = "document.images.length === 0 && document.title.endsWith('foldcheck survey')";
    for view in &VIEWS[..6] {
        browser.open(&format!("#view={view}"));
        assert_has(&browser.text("main"), HOSTILE);
        assert_eq!(browser.eval(is_inert), true, "{view}");
    }
    browser.search(&HOSTILE.replace("cmd", "other"));
    assert_has(&browser.text("#empty"), "<img src=x");

    browser.open("#view=violations");
    browser.click("#view dd a", "(sweep)");
    assert_has(&browser.text("dialog"), "7 results in a sweep");
    assert!(browser.texts("dialog p").contains(&HOSTILE.into()) && browser.eval(is_inert) == true);

    browser.open("#view=ulp");
    assert_has(&browser.text("figcaption"), "<img src=x>");
    let drawn = "['rect', '.x-tick', '.y-tick'].map((part) => document.querySelectorAll('svg ' + part).length)";
    let [bars, x_ticks, y_ticks]: [u32; 3] = serde_json::from_value(browser.eval(drawn)).unwrap();
    assert!(bars > 20 && x_ticks > 2 && y_ticks >= 2, "{bars} {x_ticks} {y_ticks}");
    browser.click("figcaption a", "worst input");
    assert_has(&browser.text("dialog dt"), "reference (ieee)\nresult");

    browser.open("");
    browser.click(".answer a", "0x");
    assert!(!browser.texts("dialog mark").is_empty());
    let fields = browser.texts("dialog .values dd:first-of-type .bits span");
    assert_eq!(fields.iter().map(String::len).collect::<Vec<_>>(), [1, 8, 23]);
    let copied = browser.eval(
        "new Promise((done) => {
            navigator.clipboard.writeText = async (text) => done(text);
            shown('.command button')[0].click();
        })",
    );
    let replay = copied.as_str().unwrap().strip_prefix("foldcheck ").unwrap();
    let replayed = folder.run(&format!("{replay} --json")).exits(0).json();
    let hex = &replayed["cases"][0]["results"][0]["bits"].as_str().unwrap()[2..];
    let bits = format!("{:01$b}", u64::from_str_radix(hex, 16).unwrap(), 4 * hex.len());
    assert_eq!(browser.texts("dialog .bits").last().unwrap(), &bits);

    browser.open("#view=behaviour");
    let behaviours = browser.texts(".item").len();
    browser.click("nav a", "Violations");
    let rows = behaviours + browser.texts(".item").len();

    let table = shown("csv");
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    assert!(reader.headers().unwrap()[3].starts_with(&format!("'{HOSTILE}")));
    assert_eq!(reader.records().map(Result::unwrap).count(), rows);

    let markdown = shown("markdown");
    assert!(!markdown.contains("<img") && !markdown.contains("[a](b)"));
    let lines = markdown.lines().filter(|line| line.starts_with("| ") && !line.starts_with("|  |"));
    assert!(lines.clone().all(|line| line.matches(" | ").count() == 4), "{markdown}");
    assert_eq!(lines.count(), rows);

    let junit = folder.run("report run --format junit").out;
    assert!(!junit.contains("<img") && junit.contains("&lt;img") && junit.contains("<failure"));
}
