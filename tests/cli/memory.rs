//! LLVM IR that keeps its values in memory of every kind: tables, copies, atomics and buffers.

use crate::support::*;
use serde_json::json;

fn with_functions() -> Folder {
    let folder = Folder::new();
    folder.copy("tests/cli/memory.ll");
    folder
}

#[test]
fn the_reference_follows_each_kind() {
    let folder = with_functions();
    for (function, expected) in [
        ("from_table x=3 n=6", json!("0x41a00000")),
        ("walked in=1,2,4,8", json!("0x41700000")),
        ("copied x=3", json!("0x40c00000")),
        ("high_word x=1", json!("0x40000000")),
        ("lent in.0=1 in.1=2", json!(["0x40400000", "0x40000000"])),
        ("by_reference padding=0 x=3", json!("0x40800000")),
        ("accumulated total=4 step=1", json!(["0x40800000", "0x40400000"])),
        ("counted count=7 bound=7", json!(["0x00000007", "0x00000000"])),
        ("buffered in=1,2,4,8 offset=8", json!("0x41400000")),
        (r"'odd\22name' a=0x7ffffff0 b=100", json!("0xffffff7f")),
    ] {
        assert_eq!(folder.reference(&format!("memory.ll:{function}")), expected, "{function}");
    }
}

#[test]
fn llc_agrees_with_it_on_each_generation() {
    let folder = with_functions();
    for way in ["gfx803", "gfx942", "gfx1030 -O0", "gfx1030 --opt", "gfx1201"] {
        let line = format!("check memory.ll --level quick --device llc:{way}");
        folder.run(&line).exits(0).says("10 passed");
    }
}

#[cfg(unix)]
#[test]
fn a_fault_in_each_kind_is_a_violation() {
    for (function, old, new) in [
        ("from_table", "float 4.0", "float 5.0"),
        ("walked", "%in, i64 4", "%in, i64 3"),
        ("copied", "i8 0, i64 4", "i8 0, i64 8"),
        ("lent", "%sum, 0", "%sum, 1"),
        ("by_reference", "%hidden, i64 12", "%hidden, i64 18"),
        ("accumulated", "fsub", "fadd"),
        ("counted", "uinc_wrap", "udec_wrap"),
        ("buffered", "i32 1, i32 4", "i32 0, i32 4"),
    ] {
        let folder = with_functions();
        folder.wrap_llc(&format!("ir=${{ir//'{old}'/'{new}'}}"));
        folder
            .run(&format!("check memory.ll:{function} --level quick --device llc:gfx1030@./llc"))
            .exits(1);
    }
}

#[test]
fn what_is_too_large_is_refused_by_its_limit() {
    let folder = Folder::new();
    for (line, words) in [
        ("%p = alloca [100000000 x float], addrspace(5)", "bytes in one `alloca`"),
        ("%p = alloca [99999999999 x [99999999999 x i8]], addrspace(5)", "2^40 bytes"),
        ("%p = load [100000000 x float], ptr %q", "4096 members"),
        ("call void @llvm.memset.p0.i64(ptr %q, i8 0, i64 -1, i1 false)", "bytes in one copy"),
    ] {
        folder.write("f.ll", format!("define float @f(ptr %q) {{\n{line}\nret float 1.0\n}}"));
        folder.run("eval f.ll --device none").refuses(2, words);
    }
}
