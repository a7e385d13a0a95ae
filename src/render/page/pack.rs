//! This module packs the page's data as JSON, gzip and base64, which a browser can undo by itself.
//!
//! The text has only base64's characters, so nothing in a report can end its element.

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use std::io::Write;

pub fn pack(data: &impl serde::Serialize) -> String {
    pack_bytes(&serde_json::to_vec(data).expect("every key is a string"))
}

pub fn pack_bytes(bytes: &[u8]) -> String {
    let mut encoder = GzEncoder::new(vec![], Compression::default());
    let packed = encoder.write_all(bytes).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(packed.expect("memory takes any write"))
}
