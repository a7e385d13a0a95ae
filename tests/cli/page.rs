//! The survey page in a real browser, and the same matrix as Markdown and CSV.

use crate::support::*;
use serde_json::Value;

const HOSTILE: &str = "=cmd|</td></script><img src=x onerror=document.title='run'>\"[a](b)";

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
        folder.write(name, file.to_string().replace(probe, "</script><img src=x>"));
    }
    folder
}

/// Uses the page as a reader would, and leaves what it saw in the title.
const READER: &str = r##"<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const rows = () => all("#matrix tr[data-differs]").filter((row) => row.offsetHeight > 0).length;
const after = (id, field, value) => {
  const [input, before] = [all(id)[0], all(id)[0][field]];
  const set = (to) => { input[field] = to; input.dispatchEvent(new Event("input", { bubbles: true })); };
  set(value);
  const left = rows();
  set(before);
  return left;
};
const seen = {
  title: document.title, images: all("img").length, name: all("th[scope=colgroup]")[0].firstChild.data,
  rows: rows(), differing: after("#differ", "checked", true), found: after("#find", "value", "generated nan"),
  heat: all(".heat button").length, bars: all("svg rect").length, caption: all("figcaption")[0].textContent,
};
all("#matrix tr").find((row) => row.textContent.includes("NaN sign")).querySelector("button").click();
Object.assign(seen, {
  open: all("dialog")[0].open, marked: all("dialog mark").length, command: all("#example-command")[0].textContent,
  drawn: all("dialog .bits").map((bits) => bits.textContent),
  fields: [...all("dialog .bits")[0].children].map((field) => field.textContent.length),
});
document.title = [...new TextEncoder().encode(JSON.stringify(seen))].join(" ");
</script>"##;

fn in_browser(folder: &Folder, page: &str) -> Value {
    folder.write("page.html", page.replace("</body>", &format!("{READER}</body>")));
    // Only root needs the sandbox off, but CI often is root, and the page is our own.
    let line = "--headless --no-sandbox --disable-gpu --no-first-run --disable-sync \
                --disable-quic --disable-background-networking --disable-component-update \
                --user-data-dir=browser --dump-dom page.html";
    let browsers = ["chromium", "chromium-browser", "google-chrome"];
    let output = browsers.iter().find_map(|name| folder.program(name, line).output().ok());
    let dom = String::from_utf8(output.expect("harness/test installs Chromium").stdout).unwrap();
    let title = dom.split(['<', '>']).skip_while(|part| *part != "title").nth(1).unwrap();
    let bytes: Vec<u8> = title.split(' ').map(|byte| byte.parse().expect(title)).collect();
    serde_json::from_slice(&bytes).unwrap()
}

#[test]
fn the_page_works_and_hostile_text_stays_text_in_every_format() {
    let folder = measured();
    let shown =
        |format| folder.run(&format!("report run sweep profile other --format {format}")).out;

    let page = shown("html");
    assert!(!page.contains("http:") && !page.contains("https:"));
    let seen = in_browser(&folder, &page);
    assert_eq!([&seen["title"], &seen["name"]], ["foldcheck survey", HOSTILE]);
    assert!(seen["images"] == 0 && seen["caption"].as_str().unwrap().contains("<img src=x>"));
    let count = |name| seen[name].as_u64().unwrap();
    assert!(count("rows") > count("differing") && count("differing") > 0, "{seen}");
    assert!(count("found") == 1 && count("heat") > 0 && count("bars") > 20, "{seen}");
    assert!(seen["open"] == true && count("marked") > 0, "{seen}");
    assert_eq!(seen["fields"], serde_json::json!([1, 8, 23]));
    let replay = seen["command"].as_str().unwrap().strip_prefix("foldcheck ").unwrap();
    let replayed = folder.on_lavapipe(&format!("{replay} --json")).exits(0).json();
    let hex = &replayed["cases"][0]["results"][0]["bits"].as_str().unwrap()[2..];
    let bits = format!("{:01$b}", u64::from_str_radix(hex, 16).unwrap(), 4 * hex.len());
    assert_eq!(list(&seen["drawn"]).last().unwrap(), &bits, "{seen}");

    let table = shown("csv");
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    assert!(reader.headers().unwrap()[3].starts_with(&format!("'{HOSTILE}")));
    assert_eq!(reader.records().map(Result::unwrap).count() as u64, count("rows"));

    let markdown = shown("markdown");
    assert!(!markdown.contains("<img") && !markdown.contains("[a](b)"));
    let rows = markdown.lines().filter(|line| line.starts_with("| ") && !line.starts_with("|  |"));
    assert!(rows.clone().all(|row| row.matches(" | ").count() == 4), "{markdown}");
    assert_eq!(rows.count() as u64, count("rows"));

    let junit = folder.run("report run --format junit").out;
    assert!(!junit.contains("<img") && junit.contains("&lt;img") && junit.contains("<failure"));
}
