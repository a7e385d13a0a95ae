//! This module writes JSON that is laid out for review.

use std::io::{Result, Write};

/// JSON with each member of the top two levels on a line of its own, so that diffs read well.
pub fn json(value: &impl serde::Serialize) -> String {
    let mut bytes = vec![];
    let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, Shallow::default());
    value.serialize(&mut serializer).expect("reports have only string keys");
    String::from_utf8_lossy(&bytes).into_owned() + "\n"
}

#[derive(Default)]
struct Shallow {
    depth: usize,
    has_members: bool,
}

impl Shallow {
    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &str) -> Result<()> {
        (self.depth, self.has_members) = (self.depth + 1, false);
        out.write_all(bracket.as_bytes())
    }

    fn member(&mut self, out: &mut (impl Write + ?Sized), first: bool) -> Result<()> {
        self.has_members = true;
        let gap = ["", "\n ", "\n  "].get(self.depth).unwrap_or(&"");
        write!(out, "{}{gap}", if first { "" } else { "," })
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &str) -> Result<()> {
        self.depth -= 1;
        let gap = if self.has_members { ["\n", "\n "].get(self.depth).unwrap_or(&"") } else { "" };
        self.has_members = true;
        write!(out, "{gap}{bracket}")
    }
}

macro_rules! layout {
    ($($name:ident($($first:ident)?) => $method:ident($argument:expr);)*) => {$(
        fn $name<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> Result<()> {
            self.$method(out, $argument)
        }
    )*};
}

impl serde_json::ser::Formatter for Shallow {
    layout! {
        begin_array() => open("[");
        begin_object() => open("{");
        begin_array_value(first) => member(first);
        begin_object_key(first) => member(first);
        end_array() => close("]");
        end_object() => close("}");
    }
}
