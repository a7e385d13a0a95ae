//! This parser cuts AMD's assembly, as RADV and llc print it, into labels and statements.

/// One instruction, or one half of a dual one.
#[derive(Clone, Debug)]
pub struct Statement<'a> {
    /// Without its encoding's suffix.
    pub mnemonic: &'a str,
    /// Whether that suffix was `_e32`.
    pub is_short: bool,
    pub operands: Vec<&'a str>,
    /// Such as `clamp`, `mul:2` and `op_sel:[1,0]`.
    pub modifiers: Vec<&'a str>,
    /// The instruction's encoding, where the text gives it.
    pub words: Vec<u32>,
}

#[derive(Clone, Debug)]
pub enum AsmLine<'a> {
    Label(&'a str),
    /// A dual instruction has two statements.
    Code(Vec<Statement<'a>>),
}

/// Instructions that change no value.
pub fn is_bookkeeping(mnemonic: &str) -> bool {
    let prefixes = [
        "s_wait",
        "s_nop",
        "v_nop",
        "s_clause",
        "s_delay_alu",
        "s_sendmsg",
        "s_setprio",
        "s_code_end",
        "s_inst_prefetch",
        "s_set_inst_prefetch",
        "buffer_gl",
        "buffer_wbinvl1",
        "global_wb",
        "global_inv",
        "global_prefetch",
        "buffer_wbl2",
        "buffer_inv",
        "s_barrier",
        "s_dcache",
    ];
    prefixes.iter().any(|prefix| mnemonic.starts_with(prefix)) && !mnemonic.contains("_rtn_")
}

/// The lines that hold instructions or labels, each with its comment apart.
pub fn code_lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text.lines().map(|line| line.split_once(';').unwrap_or((line, "")));
    // Data in the way of the code is run like an instruction.
    let kept = [".LBB", ".long", ".short", ".byte", ".quad"];
    let is_code = move |code: &str| {
        !code.starts_with('.') || kept.iter().any(|start| code.starts_with(start))
    };
    let lines = lines.map(|(code, comment)| (code.trim(), comment));
    lines.filter(move |(code, _)| !code.is_empty() && is_code(code))
}

/// Splits at each separator that is in no bracket.
fn split(text: &str, is_separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let parts = text.split(move |c| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        depth == 0 && is_separator(c)
    });
    parts.map(str::trim).filter(|part| !part.is_empty())
}

impl<'a> Statement<'a> {
    pub fn parse(code: &'a str) -> Self {
        let (name, rest) = code.trim().split_once([' ', '\t']).unwrap_or((code.trim(), ""));
        let mut operands: Vec<_> = split(rest, |c| c == ',').collect();
        let mut tail = split(operands.pop().unwrap_or_default(), char::is_whitespace);
        operands.extend(tail.next());
        Self {
            mnemonic: name.trim_end_matches("_e32").trim_end_matches("_e64"),
            is_short: name.ends_with("_e32"),
            operands,
            modifiers: tail.collect(),
            words: vec![],
        }
    }

    /// What follows `name:` among the modifiers.
    pub fn modifier(&self, name: &str) -> Option<&'a str> {
        self.modifiers.iter().find_map(|modifier| modifier.strip_prefix(name)?.strip_prefix(':'))
    }

    /// One entry of a modifier such as `op_sel:[1,0]`.
    pub fn bit(&self, name: &str, at: usize) -> Option<bool> {
        Some(self.modifier(name)?.trim_matches(['[', ']']).split(',').nth(at)?.trim() == "1")
    }
}

impl std::fmt::Display for Statement<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let text = [self.mnemonic, &self.operands.join(", "), &self.modifiers.join(" ")].join(" ");
        f.write_str(text.trim_end())
    }
}

/// ACO prints equal instructions in a row as one, and a count.
fn repeats(code: &str) -> Option<usize> {
    let count = code.strip_prefix("(then repeated ")?.strip_suffix(" times)")?;
    count.parse().ok().filter(|&count| count < 1 << 16)
}

pub fn lines(text: &str) -> Vec<AsmLine<'_>> {
    let mut lines = vec![];
    for (code, comment) in code_lines(text) {
        if let Some(label) = code.strip_suffix(':').filter(|name| !name.contains([' ', '\t'])) {
            lines.push(AsmLine::Label(label));
        } else if let Some((count, last)) = repeats(code).zip(lines.last().cloned()) {
            lines.extend(std::iter::repeat_n(last, count));
        } else {
            let word =
                |hex: &str| if hex.len() == 8 { u32::from_str_radix(hex, 16).ok() } else { None };
            let words: Option<Vec<_>> = comment.split_whitespace().map(word).collect();
            let words = words.unwrap_or_default();
            let half = |code| Statement { words: words.clone(), ..Statement::parse(code) };
            lines.push(AsmLine::Code(code.split("::").map(half).collect()));
        }
    }
    lines
}

/// A decimal or hex integer.
pub fn integer(text: &str) -> Option<i64> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => digits.parse().ok()?,
    };
    Some((magnitude as i64).wrapping_mul(sign))
}
