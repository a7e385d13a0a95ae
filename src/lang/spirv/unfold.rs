//! Rewrites GLSL so that its compiler folds no float constant in a function's body.

/// The length of the float literal that some text starts with, if it does.
fn float_literal(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let starts = bytes[0].is_ascii_digit()
        || (bytes[0] == b'.' && bytes.get(1).is_some_and(u8::is_ascii_digit));
    let goes_on = |&at: &usize| {
        let is_signed_exponent = b"+-".contains(&bytes[at]) && b"eE".contains(&bytes[at - 1]);
        bytes[at].is_ascii_alphanumeric() || bytes[at] == b'.' || is_signed_exponent
    };
    let length = 1 + (1..bytes.len()).take_while(goes_on).count();
    let literal = text.get(..length).filter(|_| starts)?.to_lowercase();
    (!literal.starts_with("0x") && literal.contains(['.', 'e'])).then_some(length)
}

/// `text` has been through the preprocessor. A sequence is no constant expression, so each literal becomes one.
pub fn unfolded(text: &str) -> String {
    let mut out = String::new();
    let (mut depth, mut is_in_function, mut last) = (0, false, ' ');
    for line in text.split_inclusive('\n') {
        let mut rest = line;
        if line.trim_start().starts_with('#') {
            out += std::mem::take(&mut rest);
        }
        while let Some(next) = rest.chars().next() {
            let is_in_word = out.ends_with(|c: char| c.is_alphanumeric() || c == '_');
            if let Some(length) = float_literal(rest).filter(|_| is_in_function && !is_in_word) {
                out += &format!("(0, {})", &rest[..length]);
                rest = &rest[length..];
                continue;
            }
            is_in_function |= (next, depth, last) == ('{', 0, ')');
            depth += i32::from(next == '{') - i32::from(next == '}');
            is_in_function &= depth > 0;
            last = if next.is_whitespace() { last } else { next };
            out.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    out
}
