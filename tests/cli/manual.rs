//! The manual and the stored results, held to the program.

use crate::support::*;

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The lines of a page's shell blocks that run foldcheck, without comments.
fn commands(page: &str) -> Vec<String> {
    let blocks = page.split("```").skip(1).step_by(2);
    let blocks = blocks.filter(|block| block.starts_with("sh\n") || block.starts_with("console\n"));
    let lines = |block: &str| {
        let joined = block.replace("\\\n", " ");
        let own =
            joined.lines().filter_map(|l| l.trim_start_matches("$ ").strip_prefix("foldcheck "));
        own.map(String::from).collect::<Vec<_>>()
    };
    blocks.flat_map(lines).collect()
}

#[cfg(unix)]
#[test]
fn the_readmes_commands_run() {
    let (folder, commands) = (Folder::new(), commands(&read("README.md")));
    assert!(commands.len() >= 8, "{commands:?}");
    for line in commands {
        // The whole catalogue, and the survey of it, take minutes. Other tests run them.
        let line = match line.split(' ').next() {
            Some("run") if !line.contains("--device") => line.replacen("run", "run ^neg/f32/", 1),
            Some("survey") => line.replacen("survey", "survey --device none", 1),
            _ => line,
        };
        let ran = folder.run(&line);
        let lacks_radv = ran.code == Some(3) && ran.err.contains("RADV cannot compile");
        let found_something = ran.code == Some(1) && line.starts_with("run");
        assert!(ran.code == Some(0) || found_something || lacks_radv, "{line}: {ran:?}");
    }
    let mut script = folder.program(in_repository("harness/run"), "eval 'a + a' a=1");
    finish(&mut script).exits(0).says("reference 0x40000000");
}

#[test]
fn the_documented_schema_is_the_programs() {
    let hint = "run `foldcheck schema > docs/report.schema.json`";
    assert!(foldcheck("schema").out == read("docs/report.schema.json"), "{hint}");
}

#[test]
fn every_stored_result_opens_whole_and_the_index_is_made_from_them() {
    let folder = Folder::new();
    for device in in_repository("results").read_dir().unwrap().flatten() {
        for name in ["run.json", "profile.json"] {
            let Ok(text) = std::fs::read_to_string(device.path().join(name)) else { continue };
            let copy = format!("results/{}/{name}", device.file_name().display());
            folder.write(&copy, &text);
            if name == "run.json" {
                let report = foldcheck::Report::read(folder.path(&copy)).unwrap();
                assert!(report.complete);
                assert!(serde_json::to_value(report).unwrap() == folder.json(&copy), "{copy}");
            } else {
                folder.run(&format!("eval neg a=1 --device none --model {copy}")).exits(0);
            }
        }
    }
    folder.run("survey results --index-only").exits(0);
    let hint = "run `foldcheck survey results --index-only`";
    assert!(folder.read("results/index.md") == read("results/index.md"), "{hint}");
}

#[test]
fn the_manuals_links_lead_somewhere() {
    let pages = in_repository("docs").read_dir().unwrap().flatten().map(|entry| entry.path());
    let pages = pages.filter(|path| path.extension().is_some_and(|end| end == "md"));
    for page in pages.chain([in_repository("README.md")]) {
        for link in std::fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            assert!(page.parent().unwrap().join(target).exists(), "{}: {target}", page.display());
        }
    }
}
