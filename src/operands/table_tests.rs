use super::*;
use crate::error::Result;
use crate::float::lanes;
use crate::probe::expression;
use rand::{RngExt, seq::IndexedRandom};

fn read(text: &str, format: TableFormat) -> Result<table::Rows> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Table::read(file.path(), format)?.rows(&expression("a * b", "f32"), &[None, None])
}

#[test]
fn a_table_as_people_save_it_reads_like_a_clean_one() {
    for text in [
        "1,nan\n-inf,0.5\n",
        "a b\n1 NaN\n  -Infinity   .5",
        "\u{feff}a;b\r\n1.0f;nan\r\n-inf;5e-1\r\n;\r\n",
        "b\ta\rnan\t0X3F80_0000\r0x1p-1\t\u{2212}inf\r",
        "Cases from run 7\n\n# why\nA, B, note\n\"1\", \"nan\", first\n\n-inf, 0.5 # last\n",
        "Operands for a and b,,\n,,\nid,a,b\n1,1,nan\n2,-inf,0.5\n",
        "Run 5\n2024-03-01\nb (f32),a (f32)\nnan,1 #TODO check\n0.5,-inf\n",
        "Results for a and b\n1\tnan\t# note\n-inf\t0.5\n",
        "id b a expected\n7 nan 1 x\n8 0.5 -inf y\n",
        "a,b\n1,nan\na,b\n-inf,0.5\n",
        "id,a,b\n#1,1,nan\n#2, -inf, 0.5\n",
        "#checked twice\n# a, b\n# b is a NaN\n1 nan\n// next\n-inf 0.5\n",
        "# b, a\na\tnote\tb\n1\t#N/A\tnan\n-inf\t#7\t0.5\n",
        "sep=;\na:f32;b:f32\n1;nan\n-inf;0.5\n",
    ] {
        let cases =
            read(text, TableFormat::Table).unwrap_or_else(|error| panic!("{text}: {error}")).cases;
        assert_eq!(cases, [[0x3f80_0000, 0x7fc0_0000], [0xff80_0000, 0x3f00_0000]], "{text}");
    }
}

#[test]
fn an_ambiguous_table_gets_its_line_and_cause() {
    for (text, wanted) in [
        ("a;b\n1,5;2\n", ":2: the comma in `1,5`"),
        ("a,b\n1,5,2,5\n", ":2: found 4 cells"),
        ("a,b\n1,2\n\n3\n", ":4: operand `b` has no value"),
        ("x,y\n1,2\n", ":1: the header `x,y` does not name"),
        ("a,b,a\n1,2,3\n", ":1: operand `a` is given twice"),
        ("a,b\n1,#NUM!\n", ":2: `#NUM!` is not a value"),
        ("1,2x\n1,2\n", ":1: `2x` is not a value"),
        ("1 0x1ffffffff\n", ":1: the bit pattern `0x1ffffffff` is too wide"),
        ("a,b\n1,2\n#NUM!,2\n", ":3: `#NUM!` is not a value"),
        ("a;b\n1;2\n#ZAHL!;2\n", ":3: `#ZAHL!` is not a value"),
        ("#SPILL!,#SPILL!\n1,2\n", ":1: `#SPILL!` is not a value"),
        ("1,2\n#NV,#NV\n", ":2: `#NV` is not a value"),
        ("#1 1 2\n#2 3 4\n", ":1: found 3 cells"),
        ("1,2,3\n1,2\n", ":1: found 3 cells"),
        ("1\n1,2\n", ":1: operand `b` has no value"),
        ("first 1 2\n1 2\n", ":1: found 3 cells"),
        ("1,2\nb,a\n3,4\n", ":1: this is above the header"),
        ("a,b\n1,2\nb,a\n3,4\n", ":3: this header has other columns"),
        ("# columns: b, a\n1,2\n", ":1: this comment has the order b, a"),
        (&format!("1.{},2\n1,2\n", "0".repeat(2100)), "over the limit of 2000 characters"),
        ("a;b\n1,5\n", ":2: the comma in `1,5`"),
        ("bf800000 c0000000\n40000000 40400000\n", ":1: the header `bf800000 c0000000`"),
        ("a:f33,b\n1,2\n", ":1: `f33` is not a type"),
        ("a,b\n", "holds no cases"),
        (&"1,2\n".repeat(250_001), "over the limit"),
    ] {
        let message = read(text, TableFormat::Table).map(drop).unwrap_err().to_string();
        assert!(message.contains(wanted), "{message}");
    }
}

#[test]
fn testfloat_lines() {
    let rows =
        read("f32_mul\r\n3F800000 40000000 40000000 00\r\n", TableFormat::Testfloat).unwrap();
    assert_eq!(
        (rows.cases, rows.expected[0].lanes),
        (vec![vec![0x3f80_0000, 0x4000_0000]], lanes(&[0x4000_0000]))
    );
    assert!(read("3F800000 40000000\n", TableFormat::Testfloat).unwrap().expected.is_empty());
    assert!(
        read("3C00 4000 4000 00\n", TableFormat::Testfloat)
            .unwrap_err()
            .to_string()
            .contains("--type")
    );
}

#[test]
fn printed_tables_parse_back_and_damaged_ones_never_panic() {
    let probe = expression("a * b", "f32");
    let mut rng = generator(1, "tables");
    let parse = |text: String, format| Table::new("t", text, format).rows(&probe, &[None, None]);
    for _ in 0..2000 {
        let cases = random_cases(&probe, &mut rng, 3);
        let gap = [",", ";", "\t", " ", ", ", " ; "].choose(&mut rng).unwrap();
        let quote = ["", "\""].choose(&mut rng).unwrap();
        let mut text = if rng.random() { format!("a{gap}b\n") } else { String::new() };
        text.extend(cases.iter().map(|case| {
            format!("{quote}{:#x}{quote}{gap}{quote}{:#x}{quote}\n", case[0], case[1])
        }));
        assert_eq!(parse(text.clone(), TableFormat::Table).unwrap().cases, cases, "{text}");
        text.insert(
            rng.random_range(0..text.len()),
            *['"', '#', ',', 'é', '\n', ':', ' ', '\0'].choose(&mut rng).unwrap(),
        );
        for rows in [TableFormat::Table, TableFormat::Testfloat]
            .map(|format| parse(text.clone(), format))
            .into_iter()
            .flatten()
        {
            assert!(rows.cases.iter().all(|case| case.len() == 2), "{text}");
        }
    }
}

#[test]
fn a_range_holds_both_its_ends_in_total_order() {
    let probe = expression("-a", "f16");
    let mut rng = generator(1, "ranges");
    let space = |range: &str| Space::new(&probe, &[None], Some(range), None, 0);
    assert_eq!(space("-0..0").unwrap().count, 2);
    assert!(space("1...2").is_err() && space("1").is_err() && space("..").is_err());
    for _ in 0..2000 {
        let [low, high] = [(); 2].map(|()| u64::from(rng.random::<u16>()));
        match space(&format!("{low:#x}..{high:#x}")) {
            Ok(space) => assert_eq!([space.case(0), space.case(space.count - 1)], [[low], [high]]),
            Err(_) => {
                assert!(crate::float::Format::F16.rank(low) > crate::float::Format::F16.rank(high))
            }
        }
    }
}
