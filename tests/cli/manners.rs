//! The conventions of a command line: help, width, colour and pipes.

use crate::support::*;
use std::process::Stdio;

#[test]
fn bad_input_names_the_cause_and_the_way_out() {
    for (line, code, words) in [
        ("eval ldxp a=1", 2, "Did you mean `ldexp`?"),
        ("run fractt", 2, "Did you mean `fract`?"),
        ("list fpclas5", 2, "Did you mean `fpclass`?"),
        ("evl a", 2, "'eval'"),
        ("eval 'sqr(a)' a=1", 2, "Did you mean `sqrt`?"),
        ("eval 'length(v)' v=1,2,3", 2, "v:f32x3=1,2,3"),
        ("eval 'a +' a=1", 2, "expected expression"),
        ("eval 'a * b' a=1", 2, "add b=VALUE"),
        ("eval 'a * b' a=1 b=2 c=3", 2, "no operand `c`"),
        ("eval a a=0x10000 --type f16", 2, "too wide for f16"),
        ("eval a a=1 --mode strct", 2, "'strict'"),
        ("eval a a=1 --model canonicl", 2, "Did you mean `canonical`?"),
        ("eval a a=1 --device lavapip", 3, "Did you mean `lavapipe`?"),
        ("eval sin a=1 --type f64", 2, "give --type one of"),
        ("eval absent.wgsl", 2, "cannot read absent.wgsl"),
        ("eval a a=1 --variant literal --mode strict", 2, "`default` mode only"),
        ("run -o absent/r.json", 2, "cannot write absent/r.json"),
        ("run --shard 0/2", 2, "from 1 to N"),
        ("sweep sin --range 2..1", 2, "swap its ends"),
    ] {
        let ran = foldcheck(line);
        assert_eq!(ran.out, "", "{line}");
        ran.refuses(code, words);
    }
}

#[test]
fn each_commands_help_has_an_example_and_fits_80_columns() {
    let help = foldcheck("--help").exits(0).out;
    let listed = help.lines().take_while(|line| *line != "Options:");
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names = names.filter(|name| !name.is_empty());
    let names: Vec<_> = names.filter(|name| *name != "help").collect();
    assert!(names.len() > 10, "{help}");
    for name in names {
        let help = foldcheck(&format!("{name} --help")).exits(0).out;
        assert!(help.contains(&format!("\n  foldcheck {name}")), "{help}");
        assert!(help.lines().all(|line| line.chars().count() <= 80), "{help}");
    }
}

#[test]
fn output_fits_80_columns_and_has_no_colour_when_asked() {
    for line in ["list", "devices", "eval fma a=snan b=1 c=0x00000001 --type f64", "run --bad"] {
        let ran = finish(Folder::new().command(line).current_dir(".").env("NO_COLOR", "1"));
        let text = ran.out + &ran.err;
        assert!(!text.is_empty() && !text.contains('\u{1b}'), "{text}");
        assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::new();
    for line in ["list", "schema", "completions zsh", "man", "eval a a=1", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = finish(folder.command(line).stdout(writer).stderr(Stdio::piped())).exits(0);
        assert_eq!(ran.err, "", "{line}");
    }
}

#[test]
fn completions_and_man_pages_know_the_flags() {
    let folder = Folder::new();
    folder.run("completions bash").exits(0).says("--save-baseline");
    folder.run("man -o pages").exits(0);
    assert!(folder.read("pages/foldcheck-sweep.1").contains("against"));
}

#[test]
fn work_that_has_no_bar_still_shows_that_it_goes_on() {
    let folder = Folder::new();
    folder.wrap_llc("[[ $ir == *fmul* ]] && sleep 3");
    let ran = folder
        .run("eval 'a * b' a=1 b=2 --variant runtime --device llc:gfx1030 --llc ./llc")
        .exits(0);
    assert!(ran.err.contains("Working, ") && !ran.out.contains("Working"), "{}", ran.err);
}
