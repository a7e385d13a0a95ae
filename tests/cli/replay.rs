//! Each printed command is given to a shell, and must show what it was printed for.
#![cfg(unix)]

use crate::support::*;

/// The commands in some output, as a reader would copy them.
fn printed(text: &str) -> Vec<String> {
    let mut found = vec![];
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let Some(rest) = line.trim_start().strip_prefix("foldcheck eval ") else { continue };
        let mut command = format!("\"$FOLDCHECK\" eval {rest}");
        while command.ends_with('\\') {
            command += &format!("\n{}", lines.next().unwrap());
        }
        found.push(command);
    }
    assert!(!found.is_empty(), "no command in\n{text}");
    found
}

fn replayed(folder: &Folder, command: &str) -> Ran {
    finish(folder.program("bash", "-c").arg(format!("{command} --fail-on violation")))
}

#[test]
fn a_replay_keeps_the_catalogue_the_model_the_compiler_and_the_device() {
    let folder = Folder::new();
    folder.wrap_llc("ir=${ir//= fadd /= fsub }");
    folder.write("my probes/p.wgsl", "/// @types f32\nfn sum(a: T, b: T) -> T { return a + b; }");
    let ran = folder.run(
        "run ^sum/f32/constant/strict --level quick --catalogue 'my probes' --model canonical \
         --device llc:gfx1030 --llc ./llc -o r",
    );
    let ran = ran.exits(1);
    folder.run("repro sum/f32/constant/strict/value --from r -o bug --catalogue 'my probes' --llc ./llc --model canonical").exits(0);
    let later = [folder.run("report r").out, folder.read("bug/bug.md")];
    for command in [&ran.out, &later[0], &later[1]].map(|text| printed(text).remove(0)) {
        assert!(command.contains("--model canonical"), "{command}");
        replayed(&folder, &command).exits(1).says("VIOLATION");
    }
}

#[test]
fn a_replay_keeps_a_files_folder_and_the_whole_of_a_long_expression() {
    let folder = Folder::new();
    folder.write("in here/p.wgsl", "fn p(a: T) -> T { return a * 2; }");
    let long = format!("a // twice\n * 2{}", " + (a - a)".repeat(12));
    for probe in ["in here/p.wgsl", &long] {
        let line = format!("sweep '{probe}' --type f16 --variant literal --range 65000..65504");
        let ran = folder.run(&format!("{line} --device none --all")).out;
        let again = replayed(&folder, &printed(&ran)[0]);
        again.says("reference 0x7c00").says("literal");
    }
}

#[test]
fn a_compilers_message_keeps_its_slashes() {
    let folder = Folder::new();
    folder.wrap_llc("if [[ $ir == *fdiv* ]]; then echo 'LLVM ERROR: no a/b here' >&2; exit 1; fi");
    folder.run("eval 'a / b' a=1 b=2 --device llc:gfx1030 --llc ./llc").says("no a/b here");
}

#[test]
fn a_users_function_is_never_replaced_by_ours() {
    let folder = Folder::new();
    folder.write(
        "p.wgsl",
        "fn library_ldexp(a: T, n: i32, lanes: u32) -> T { return a + a; }\n\
         fn p(a: T) -> T { return library_ldexp(a, 5, 1); }",
    );
    folder.run("eval p.wgsl:p a=1 --device none").says("reference 0x40000000");
}
