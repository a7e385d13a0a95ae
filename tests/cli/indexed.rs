//! LLVM IR whose addresses depend on a counter or an operand.

use crate::support::*;

fn with_functions() -> Folder {
    let folder = Folder::new();
    folder.copy("tests/cli/indexed.ll");
    folder
}

#[test]
fn the_reference_reaches_the_element_that_is_meant() {
    let folder = with_functions();
    let case = |function: &str| {
        folder.run(&format!("eval indexed.ll:{function} --device none --json")).json()["cases"][0]
            .clone()
    };
    for (function, reference) in [
        ("picked table=1,2,4,8 n=2", "0x40000000"),
        ("replaced x=1 y=3 n=0", "0x40000000"),
        ("replaced x=1 y=3 n=1", "0xc0000000"),
    ] {
        assert_eq!(case(function)["reference"], reference, "{function}");
    }
    assert_eq!(
        case("doubled in=1,2,4")["reference"],
        serde_json::json!(["0x41000000", "0x40800000", "0x40000000"])
    );
    for outside in [4, -1] {
        assert_eq!(case(&format!("picked table=1,2,4,8 n={outside}"))["poison"], true);
    }
}

#[test]
fn llc_agrees_with_it_however_it_compiles() {
    let folder = with_functions();
    for way in ["gfx942", "gfx1030 -O0", "gfx1030 --opt", "gfx1201"] {
        let line = format!("check indexed.ll --level quick --device llc:{way}");
        folder.run(&line).exits(0).says("4 passed");
    }
}

#[cfg(unix)]
#[test]
fn a_wrong_address_is_a_violation() {
    for (function, edit) in [
        ("doubled", "ir=${ir//sub i32 2, %i/add i32 0, %i}"),
        ("picked", "ir=${ir//%table, i32 %n/%table, i32 0}"),
        ("replaced", "ir=${ir//i32 %bit/i32 0}"),
    ] {
        let folder = with_functions();
        folder.wrap_llc(edit);
        folder
            .run(&format!("check indexed.ll:{function} --level quick --device llc:gfx1030@./llc"))
            .exits(1);
    }
}

#[test]
fn a_loop_that_always_leaves_its_elements_does_not_pass() {
    let folder = with_functions();
    folder.write("long.ll", folder.read("indexed.ll").replace("%next, 3", "%next, 100"));
    folder.run("check long.ll:doubled --level quick --device llc:gfx1030").exits(3);
}

#[test]
fn a_pointer_names_the_one_value_that_is_loaded_through_it() {
    let folder = Folder::new();
    let function =
        "define float @f(ptr %in) {\n%v = load float, ptr %in\n%r = fneg float %v\nret float %r\n}";
    folder.write("f.ll", function);
    for name in ["in", "v"] {
        folder.run(&format!("eval f.ll {name}=2 --device none")).exits(0).says("0xc0000000");
    }
}
