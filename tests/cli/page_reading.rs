//! The survey page as its readers use it: by product, by keyboard, and through links.

use crate::browser::Browser;
use crate::page::{NAVI21, OLD_LAVAPIPE, assert_has, page_of, page_of_devices, stored};
use crate::support::*;
use serde_json::{Value, json};

const SWIFTSHADER: &str = "swiftshader-device-5.0.0";
const NAVI31: &str = "emulated-radv-aco-navi31-mesa-26.1.6-1-bpo13-1";
const VEGA10: &str = "emulated-radv-aco-vega10-mesa-26.1.6-1-bpo13-1";

/// A sweep on lavapipe, under the name of a stored device.
fn sweep_as(device: &str) -> Value {
    let mut sweep = on_lavapipe("sweep sin --type f16 --fail-on never --json").exits(0).json();
    sweep["device"] = stored(device, "run")["device"].take();
    sweep
}

#[test]
fn every_view_finds_a_device_by_its_name_or_its_product() {
    let all = |device| [stored(device, "run"), stored(device, "profile"), sweep_as(device)];
    let folder = page_of(&[OLD_LAVAPIPE, NAVI21, NAVI31].map(all).concat());
    let mut browser = Browser::new(&folder);
    for view in ["overview", "behaviour", "violations", "heat", "ulp", "devices"] {
        browser.open(&format!("#view={view}"));
        for typed in ["RX 7900 XTX", "radeon 7900xt", "RDNA3", "gfx1100"] {
            browser.search(typed);
            let text = browser.text("#view, #devices");
            assert_has(&text, "RDNA3, as in RX 7900 XTX");
            assert!(!text.contains("navi21") && !text.contains("llvmpipe"), "{view}: {text}");
            assert_has(&browser.text("#product"), "No such card was tested");
        }
        browser.search("lavapipe");
        let found = browser.text(".item th, .who, #view h2, dt:not(.faint), figcaption, article");
        assert!(found.contains("llvmpipe") && !found.contains("navi"), "{view}: {found}");
        assert!(browser.texts("#product").is_empty());
    }
    browser.open("#view=behaviour&q=f16+RX+6800+generated");
    assert_eq!(browser.texts(".item th b")[0], "f16 generated NaN");
}

#[test]
fn a_product_that_was_not_surveyed_finds_its_generation_and_says_so() {
    let mut card = stored(NAVI31, "profile");
    card["device"]["name"] = "AMD Radeon RX 7900 GRE (RADV NAVI31)".into();
    card["device"]["kind"] = "discrete".into();
    card["device"]["emulated"] = false.into();
    card["device"]["compile_only"] = false.into();
    let folder = page_of(&[stored(NAVI21, "profile"), stored(VEGA10, "profile"), card]);
    let mut browser = Browser::new(&folder);
    browser.open("#width=f32");
    for (typed, found, note) in [
        ("Steam Deck", "navi21", "vangogh (RDNA2). It was not tested. These are other chips"),
        ("MI300", "vega10", "not tested. These are other chips of the same generation, gfx9"),
        ("RX 7900 XTX", "GRE (RADV NAVI31) (RDNA3) ", "Only the cards that are marked as hardware"),
    ] {
        browser.search(typed);
        let [row] = &browser.texts(".item th")[..] else { panic!("{typed}") };
        assert_has(row, found);
        assert_has(&browser.text("#product"), note);
    }
    browser.search("RX 9070");
    assert!(browser.texts(".item").is_empty());
    assert_has(&browser.text("#product"), "No chip of that generation is in this survey");
}

#[test]
fn devices_that_differ_and_folding_that_differs_are_two_filters() {
    let mut twin = stored(NAVI21, "profile");
    twin["device"]["name"] = "emulated twin".into();
    let folder = page_of(&[stored(NAVI21, "profile"), twin, stored(OLD_LAVAPIPE, "profile")]);
    let mut browser = Browser::new(&folder);
    let mut rows = |filters: &str| {
        browser.open(&format!("#view=behaviour&width=f32&{filters}"));
        browser.texts(".item th b")
    };
    let flushing = "f32 subnormal operands".to_string();
    assert!(rows("devices=emulated&folds=1").contains(&flushing));
    assert_eq!(rows("devices=emulated&differ=1"), [""; 0]);
    assert!(rows("differ=1").contains(&flushing));
    assert!(!rows("devices=software&folds=1").contains(&flushing));
}

#[test]
fn a_device_that_lacks_a_width_is_not_said_to_have_run_it() {
    let mut affected = stored(OLD_LAVAPIPE, "run");
    let findings = affected["findings"].as_array_mut().unwrap();
    let mut fault = findings.iter().find(|own| own["violations"] != 0).unwrap().clone();
    fault["blame"] = "runtime".into();
    let at_width = |width: &str| {
        let mut finding = fault.clone();
        finding["id"] = format!("mul/{width}/runtime/default/value").into();
        let fields =
            [("probe", "mul"), ("type", width), ("variant", "runtime"), ("mode", "default")];
        fields.into_iter().for_each(|(name, value)| finding[name] = value.into());
        finding
    };
    *findings = vec![at_width("f16"), at_width("f32")];
    let mut narrow = stored(SWIFTSHADER, "run");
    narrow["findings"] = json!([]);
    let folder = page_of(&[affected, narrow]);
    let mut browser = Browser::new(&folder);
    for (filter, status) in [
        ("width=f32", "ran, and did not show it"),
        ("width=f16", "not run: the device has no f16"),
        ("q=half", "not run: the device has no f16"),
        ("", "did not show it in f32; not run: the device has no f16"),
    ] {
        browser.open(&format!("#view=violations&{filter}"));
        assert_eq!(browser.texts("dt.faint"), [status], "{filter}");
    }
}

#[test]
fn the_heat_map_has_totals_starts_with_the_worst_and_names_its_worst_class() {
    let mut run = stored(OLD_LAVAPIPE, "run");
    let plain = run["classes"][0].clone();
    let tally = |(probe, class, differing, results): (&str, &str, u32, u32)| {
        let mut tally = plain.clone();
        (tally["probe"], tally["class"]) = (probe.into(), class.into());
        (tally["differing"], tally["results"]) = (differing.into(), results.into());
        tally
    };
    // Most differences are among normal operands, but the largest share is not.
    let tallies = [
        ("abs/f32", "normal", 100, 1000),
        ("abs/f32", "subnormal", 10, 100),
        ("mul/f32", "normal", 300, 1000),
        ("mul/f32", "subnormal", 90, 100),
    ];
    run["classes"] = json!(tallies.map(tally));
    let folder = page_of(&[run]);
    let mut browser = Browser::new(&folder);
    browser.open("#view=heat&by=class");
    assert_eq!(browser.text(".totals"), "All 2 probes 20% – 50% – – 23%");
    assert_eq!(browser.texts(".item th"), ["mul/f32", "abs/f32"]);
    assert_eq!(browser.texts(".item .sum"), ["35%", "10%"]);
    assert_has(&browser.text("#worst"), "operand class is subnormal: 50% of its 200 results");
    browser.choose("choose-order", "name");
    assert_eq!(browser.texts(".item th"), ["abs/f32", "mul/f32"]);
}

#[test]
fn a_survey_sweeps_the_transcendentals_and_the_page_says_where_each_is_worst() {
    let folder = Folder::new();
    folder.run("survey results --sweeps-only --device none").refuses(3, "nothing to sweep");
    let ran = folder.on_lavapipe("survey results --sweeps-only").exits(0);
    let file = ran.out.lines().next().unwrap().strip_prefix("Wrote ").unwrap();
    let report = folder.json(file);
    let sweeps = list(&report["sweeps"]);
    assert!(sweeps.len() == 24 && sweeps.iter().all(|sweep| sweep["checked"] == sweep["inputs"]));
    let sweep = |id: &str| sweeps.iter().find(|sweep| sweep["id"] == id).unwrap();
    assert_eq!(sweep("sin/f16/runtime/default")["checked"], 65536);
    assert!(folder.read("results/index.md").contains("in its sweeps, and no run"));

    folder.write("page.html", folder.read("results/index.html"));
    let mut browser = Browser::new(&folder);
    browser.open("#view=ulp");
    assert_eq!(browser.texts(".item").len(), 24);
    browser.search("tan f32");
    let worst = &sweep("tan/f32/runtime/default")["worst"];
    let input = worst["example"]["operands"][0].as_str().unwrap();
    let captions = browser.texts("figcaption");
    let caption = captions.iter().find(|text| text.starts_with("tan ")).unwrap();
    assert_has(&caption.replace(',', ""), &format!("{} ULP at a = {input}", worst["ulp"]));
    assert_has(caption, "Worst where some accuracy is promised");
    assert!(browser.eval("shown('figure svg').length").as_u64() == Some(2));
}

#[test]
fn an_emulated_sweep_says_that_its_errors_are_not_the_chips() {
    let line = "sweep sin --samples 1000 --device llc:gfx1030 --fail-on never --json";
    let folder = page_of(&[foldcheck(line).exits(0).json()]);
    let mut browser = Browser::new(&folder);
    browser.open("#view=ulp");
    assert_has(&browser.text("summary small"), "ULP (emulated) at a = 0x");
    assert_has(&browser.text("figcaption"), "a real chip's error may be larger or smaller");
}

#[test]
fn a_replay_command_names_the_version_of_the_driver_that_it_needs() {
    let folder = page_of_devices(&[OLD_LAVAPIPE, NAVI21]);
    let mut browser = Browser::new(&folder);
    for device in [OLD_LAVAPIPE, NAVI21] {
        browser.open(&format!("#row=f32/generated_nan&on={device}"));
        let version = stored(device, "run")["device"]["driver_version"].take();
        let needs = browser.texts(".command + .needs");
        assert!(!needs.is_empty() && needs.len() == browser.texts(".command").len());
        needs.iter().for_each(|text| assert_has(text, version.as_str().unwrap()));
    }
}

#[test]
fn the_keyboards_focus_stays_in_sight_and_outlives_a_filter() {
    let folder = page_of_devices(&[OLD_LAVAPIPE, NAVI21, NAVI31]);
    let mut browser = Browser::new(&folder);
    let is_in_sight = "const { left, top, height } = document.activeElement.getClientRects()[0];
        document.activeElement.contains(document.elementFromPoint(left + 2, top + height / 2))";
    for (view, width) in [("overview", 1280), ("behaviour", 1280), ("heat&by=class", 360)] {
        browser.resize(width, 300);
        browser.open(&format!("#view={view}"));
        browser.eval("shown('#view .item a').at(-1).focus()");
        for step in 0..45 {
            browser.tab_back();
            assert_eq!(browser.eval(is_in_sight), true, "{view}, step {step}");
        }
    }

    browser.resize(1280, 800);
    browser.open("#view=behaviour");
    let mut focus_after = |selector: &str, text: &str| {
        browser.eval(&format!("named('{selector}', '{text}').focus()"));
        browser.click(selector, text);
        browser.eval("const { id, innerText } = document.activeElement; id || innerText")
    };
    assert_eq!(focus_after("#differ", ""), "differ");
    assert_eq!(focus_after("#reset", ""), "Behaviour");
    assert_eq!(focus_after("nav a", "Overview"), "Overview");
    assert_eq!(focus_after(".item th a", "navi21"), "Behaviour");
}

#[test]
fn a_link_to_a_cell_holds_under_any_filter() {
    let folder = page_of_devices(&[OLD_LAVAPIPE, NAVI21]);
    let mut browser = Browser::new(&folder);
    browser.open("#view=heat&devices=emulated&width=f32&q=mul");
    browser.click(".item a", "%");
    let dialog = browser.text("dialog");
    let copied = browser.eval(
        "new Promise((done) => {
            navigator.clipboard.writeText = async (text) => done(new URL(text).hash);
            named('button', 'Copy link').click();
        })",
    );
    let link = copied.as_str().unwrap();
    assert!(!link.contains("devices=") && !link.contains("q="), "{link}");

    // The page's own links follow the cell's device, though nothing was drawn again.
    browser.click("#close", "");
    browser.click("#reset", "");
    assert_has(&browser.text("#view h2"), "navi21");

    browser.open(link);
    assert_eq!(browser.text("dialog"), dialog);
    for (filter, value) in [("width", "f16"), ("choose-by", "class")] {
        browser.choose(filter, value);
        assert_eq!(browser.text("dialog"), dialog, "{filter}");
    }
    browser.open(&format!("{link}&devices=software&by=class"));
    assert_eq!(browser.text("dialog"), dialog);
}
