//! Packs the page's data as JSON, then gzip, then base64, which a browser can undo by itself.
//!
//! The text has only base64's characters, so nothing in a report can end its element.

use flate2::{Compression, write::GzEncoder};
use std::io::Write;

pub fn pack(data: &impl serde::Serialize) -> String {
    let json = serde_json::to_vec(data).expect("every key is a string");
    let mut encoder = GzEncoder::new(vec![], Compression::default());
    let packed = encoder.write_all(&json).and_then(|()| encoder.finish());
    base64(&packed.expect("memory takes any write"))
}

fn base64(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut text = String::new();
    for chunk in bytes.chunks(3) {
        let mut word = [0; 4];
        word[1..=chunk.len()].copy_from_slice(chunk);
        let bits = u32::from_be_bytes(word) as usize;
        for at in 0..4 {
            let digit = DIGITS[(bits >> (18 - 6 * at)) & 63];
            text.push(if at <= chunk.len() { digit.into() } else { '=' });
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn base64_pads_each_length() {
        let texts = [&b"f"[..], b"fo", b"foo", b"foob", b"\xfb\xff\xfe"].map(super::base64);
        assert_eq!(texts, ["Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "+//+"]);
    }
}
