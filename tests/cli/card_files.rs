//! `survey --from`, on the files that strangers send: whole, damaged, foreign and old.

use crate::support::*;
use std::io::Write;

const SAVED: &str = "tests/releases/page-format-1.json";
const CARD: &str = "card ^mul/f32/ --type f32 --level quick -o card.tar.gz";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut zipper = flate2::write::GzEncoder::new(vec![], flate2::Compression::fast());
    zipper.write_all(bytes).unwrap();
    zipper.finish().unwrap()
}

#[track_caller]
fn is_refused(bytes: impl AsRef<[u8]>, words: &str) {
    let folder = Folder::new();
    folder.write("sent", bytes).run("survey results --from sent").refuses(2, words);
    assert!(!folder.path("results").exists());
}

#[test]
fn a_file_of_the_first_format_opens_however_it_was_sent() {
    let text = std::fs::read_to_string(in_repository(SAVED)).unwrap();
    let folder = Folder::new();
    for sent in [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        // The second is taken only if it gives the very files that the first did.
        let ran = folder.write("sent.json", sent).run("survey results --from sent.json");
        ran.exits(0).says("WebGPU on google swiftshader").says("0 violations");
    }
    folder.run("survey results --from sent.json --name 'RX 7600'").exits(0);
    let index = folder.read("results/index.md");
    assert!(
        index.contains("2 software drivers") && index.contains("swiftshader RX 7600"),
        "{index}"
    );
}

#[test]
fn a_bad_file_gets_its_cause_and_changes_nothing() {
    let text = std::fs::read_to_string(in_repository(SAVED)).unwrap();
    is_refused("", "empty or truncated");
    is_refused(&text[..text.len() / 2], "empty or truncated");
    is_refused(text.replace("Results of", "Results on"), "it was changed");
    is_refused(text.replace("\"format\": 1", "\"format\": 2"), "upgrade foldcheck");
    is_refused("<!doctype html>", "neither a file that the page saved");
    is_refused(r#"{"format": 1, "kind": "run"}"#, "neither a file that the page saved");
    is_refused(gzip(b"some notes"), "no archive of `card`");
    is_refused(vec![b' '; 65 << 20], "64 MiB");
}

#[test]
fn an_archive_of_card_is_added_once_and_only_as_it_was_written() {
    let folder = Folder::new();
    folder.on_lavapipe(CARD).exits(0);
    folder.run("survey results --from card.tar.gz").exits(0).says("llvmpipe");
    let index = folder.read("results/index.md");
    assert!(index.contains("1 software driver"), "{index}");

    let archive = std::fs::read(folder.path("card.tar.gz")).unwrap();
    is_refused(&archive[..archive.len() - 9], "truncated");
    let mut plain = vec![];
    std::io::copy(&mut flate2::read::GzDecoder::new(&archive[..]), &mut plain).unwrap();
    folder.write("card.tar", &plain).run("survey results --from card.tar").exits(0);
    let at = plain.windows(8).rposition(|bytes| bytes == b"llvmpipe").unwrap();
    plain[at] = b'L';
    is_refused(gzip(&plain), "it was changed");

    folder.on_lavapipe(&CARD.replace("mul", "add")).exits(0);
    folder.run("survey results --from card.tar.gz").refuses(2, "already holds other results");
    assert_eq!(folder.read("results/index.md"), index);
}

#[test]
fn an_archive_of_the_last_release_is_added() {
    let folder = Folder::new();
    folder.copy("tests/releases/78b08e7/card.tar.gz");
    folder.run("survey results --from card.tar.gz").exits(0).says("llvmpipe");
    assert!(folder.read("results/index.md").contains("Mesa 22.3.6"));
}
