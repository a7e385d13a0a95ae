//! SPIR-V and the languages that are compiled to it, on drivers and through `spirv-opt`.

use crate::support::*;
use serde_json::{Value, json};

/// A compute shader in assembly whose `body` makes `%result` of the floats `%x` and `%y`.
fn module(head: &str, decorations: &str, constants: &str, body: &str) -> String {
    let (capabilities, modes) = head.split_once('|').unwrap_or((head, ""));
    format!(
        r#"OpCapability Shader
{capabilities}
%std = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %io
OpExecutionMode %main LocalSize 1 1 1
{modes}
OpMemberName %Io 0 "x"
OpMemberName %Io 1 "y"
OpMemberName %Io 2 "result"
OpDecorate %Io Block
OpMemberDecorate %Io 0 Offset 0
OpMemberDecorate %Io 1 Offset 4
OpMemberDecorate %Io 2 Offset 8
OpDecorate %io DescriptorSet 0
OpDecorate %io Binding 0
{decorations}
%void = OpTypeVoid
%entry = OpTypeFunction %void
%bool = OpTypeBool
%float = OpTypeFloat 32
%uint = OpTypeInt 32 0
%Io = OpTypeStruct %float %float %float
%to_io = OpTypePointer StorageBuffer %Io
%to_float = OpTypePointer StorageBuffer %float
%io = OpVariable %to_io StorageBuffer
%m0 = OpConstant %uint 0
%m1 = OpConstant %uint 1
%m2 = OpConstant %uint 2
{constants}
%main = OpFunction %void None %entry
%start = OpLabel
%x_at = OpAccessChain %to_float %io %m0
%y_at = OpAccessChain %to_float %io %m1
%result_at = OpAccessChain %to_float %io %m2
%x = OpLoad %float %x_at
%y = OpLoad %float %y_at
{body}
OpStore %result_at %result
OpReturn
OpFunctionEnd
"#
    )
}

fn plain(body: &str) -> String {
    module("", "", "", body)
}

fn shader(members: &str, statements: &str) -> String {
    format!(
        "#version 450\nlayout(binding = 0) buffer Io {{ {members} }};\nvoid main() {{ {statements} }}\n"
    )
}

fn statuses(report: &Value) -> Vec<&str> {
    list(&report["functions"]).iter().map(|function| function["status"].as_str().unwrap()).collect()
}

/// Runs foldcheck with a `spirv-opt` that does nothing but edit the assembly with `sed`.
#[cfg(unix)]
pub fn with_edit(folder: &Folder, edit: &str, line: &str) -> Ran {
    use std::os::unix::fs::PermissionsExt;
    let script = format!(
        "#!/bin/sh\n[ $1 = --version ] && exec echo SPIRV-Tools v1\n\
         text=$(spirv-dis -)\n\
         version=$(echo \"$text\" | sed -n 's/^; Version: //p')\n\
         echo \"$text\" | sed -E '{edit}' | spirv-as --target-env spv$version - -o -\n"
    );
    folder.write("bin/spirv-opt", script);
    std::fs::set_permissions(folder.path("bin/spirv-opt"), PermissionsExt::from_mode(0o755))
        .unwrap();
    let path = format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap());
    finish(folder.command(&format!("{line} --opt")).env("PATH", path))
}

#[test]
fn each_instruction_has_its_own_value_as_assembly_and_as_a_binary_of_either_byte_order() {
    let unordered = "%less = OpFUnordLessThan %bool %x %y\n%result = OpSelect %float %less %y %x";
    for (body, operands, right) in [
        ("%result = OpFMod %float %x %y", "x=-1 y=3", "0x40000000"),
        ("%result = OpFRem %float %x %y", "x=-1 y=3", "0xbf800000"),
        ("%result = OpExtInst %float %std NMin %x %y", "x=nan y=3", "0x40400000"),
        ("%result = OpExtInst %float %std NClamp %x %y %y", "x=nan y=3", "0x40400000"),
        (unordered, "x=nan y=3", "0x40400000"),
        ("%result = OpQuantizeToF16 %float %x", "x=0x1p-20", "0x00000000"),
        ("%result = OpQuantizeToF16 %float %x", "x=1.0001", "0x3f800000"),
    ] {
        let folder = Folder::new();
        folder.write("a.spvasm", plain(body));
        finish(&mut folder.program("spirv-as", "--target-env vulkan1.2 a.spvasm -o a.spv"))
            .exits(0);
        let bytes = std::fs::read(folder.path("a.spv")).unwrap();
        folder.write(
            "b.spv",
            bytes.chunks(4).flat_map(|word| word.iter().rev().copied()).collect::<Vec<_>>(),
        );
        for file in ["a.spvasm", "a.spv", "b.spv"] {
            assert_eq!(folder.reference(&format!("{file} {operands}")), right, "{file}: {body}");
        }
    }
}

#[test]
fn a_module_that_is_cut_off_invalid_or_huge_is_refused_with_the_cause() {
    let folder = Folder::new();
    folder.write("a.spvasm", plain("%result = OpFAdd %float %x %y"));
    folder.write("mixed.spvasm", plain("%result = OpFAdd %float %x %m1"));
    for name in ["a", "mixed"] {
        finish(
            &mut folder.program(
                "spirv-as",
                &format!("--target-env vulkan1.2 {name}.spvasm -o {name}.spv"),
            ),
        )
        .exits(0);
    }
    let bytes = std::fs::read(folder.path("a.spv")).unwrap();
    folder.write("odd.spv", &bytes[..101]).write("cut.spv", &bytes[..bytes.len() - 12]);
    folder.write("empty.spv", "").write("text.spv", "OpCapability Shader\n");
    folder.write("huge.spv", [bytes, vec![0; 9 << 20]].concat());
    for file in ["odd", "cut", "empty", "text"] {
        folder
            .run(&format!("eval {file}.spv x=1 y=2 --device none"))
            .refuses(2, &format!("{file}.spv cannot be read, since"));
    }
    folder
        .run("eval mixed.spv x=1 y=2 --device none")
        .refuses(2, "spirv-val does not take mixed.spv");
    folder.run("eval huge.spv x=1 y=2 --device none").refuses(2, "8 MiB");
}

#[test]
fn source_files_have_the_functions_operands_and_lines_of_their_source() {
    let folder = Folder::new();
    folder.copy("docs/examples/terrain.frag").copy("docs/examples/weighted.comp");
    assert_eq!(folder.reference("terrain.frag:lost large=16777216 small=1"), "0x3f800000");
    assert_eq!(
        folder.reference("weighted.comp -D WEIGHT=0.5 x=1,2,3,4,5,6,7 count=7"),
        "0x41680000"
    );
    folder
        .run("eval weighted.comp x=1 count=1 --device none")
        .refuses(2, "weighted.comp:12: 'WEIGHT' : undeclared identifier");
    folder
        .on_lavapipe("check terrain.frag:main --level quick")
        .exits(0)
        .says("This fragment shader ran as a compute shader.");

    folder.write("lib/twice.hlsl", "float twice(float x) { return x * 2.0; }\n");
    folder.write(
        "a.hlsl",
        "#include \"twice.hlsl\"\nRWStructuredBuffer<float> data;\n[numthreads(64, 1, 1)]\n\
         void run(uint3 id : SV_DispatchThreadID) {\n    data[id.x] = exp(twice(data[id.x]));\n}\n",
    );
    assert_eq!(folder.reference("a.hlsl -I lib data=0"), "0x3f800000");
    folder.on_lavapipe("trace a.hlsl -I lib data=2.1").says("line 5: data[id.x] = exp(");
}

#[test]
fn an_entry_point_in_wgsl_has_the_operands_that_one_in_glsl_has() {
    let folder = Folder::new();
    folder.write(
        "a.wgsl",
        "@group(0) @binding(0) var ground: texture_2d<f32>;\n@group(0) @binding(1) var plain: sampler;\n\
         @fragment fn shade(@location(0) uv: vec2f) -> @location(0) f32 {\n\
         return textureSample(ground, plain, uv).x * dpdx(uv.x) + uv.y; }",
    );
    assert_eq!(folder.reference("a.wgsl ground=2,0,0,0 dFdx=3 uv=0,1"), "0x40e00000");
    folder.on_lavapipe("check a.wgsl --level quick").exits(0).says("ran as a compute shader");
}

#[test]
fn radv_passes_every_construct_and_lavapipe_all_but_one_that_it_folds_wrongly() {
    let folder = Folder::new();
    folder.copy("tests/cli/everything.comp");
    let report = folder
        .run("check everything.comp --level quick --device radv-aco:navi31 --json")
        .exits(0)
        .json();
    assert_eq!(statuses(&report), ["passed"; 16]);
    let report = folder.on_lavapipe("check everything.comp --level quick --json").json();
    let failed =
        list(&report["functions"]).iter().filter(|function| function["status"] != "passed");
    assert!(failed.into_iter().all(|function| function["name"] == "unpacked"));
}

#[test]
fn a_constant_that_glslang_folds_in_double_precision_is_a_violation() {
    let folder = Folder::new();
    folder.write("wrong.comp", shader("float x, r;", "r = x + float(16777217.0 == 16777216.0);"));
    folder.write("right.comp", shader("float x, r;", "r = x * (1.0 / 3.0) + sqrt(2.0) * 0.1;"));
    folder.on_lavapipe("check wrong.comp --level quick").exits(1).says("folded a constant wrongly");
    folder.on_lavapipe("check right.comp --level quick").exits(0);
}

#[test]
#[cfg(unix)]
fn a_rearrangement_is_a_violation_only_where_a_decoration_forbids_it() {
    // The sum's second step is given the first one's operand.
    let cancel = r"s/OpFSub %float (%\w+) %\w+/OpFSub %float \1 \1/";
    let body = "%sum = OpFAdd %float %x %y\n%part = OpFSub %float %sum %x\n%result = OpFSub %float %y %part";
    let cancel = format!(r"/OpFAdd/,/OpFSub/!{{{cancel}}}");
    let marks = "OpDecorate %sum NoContraction\nOpDecorate %part NoContraction\nOpDecorate %result NoContraction";
    let folder = Folder::new();
    folder.write("free.spvasm", plain(body)).write("kept.spvasm", module("", marks, "", body));
    for device in ["none", "lavapipe"] {
        let check = |file| {
            with_edit(
                &folder,
                &cancel,
                &format!("check {file}.spvasm --variant runtime --device {device}"),
            )
        };
        check("free").exits(0);
        check("kept").exits(1).says("under NoContraction").says("points to spirv-opt");
    }
}

#[test]
#[cfg(unix)]
fn relaxed_precision_permits_a_half_and_nothing_worse() {
    let body = "%product = OpFMul %float %x %y\n%result = OpCopyObject %float %product";
    let marks = "OpDecorate %product RelaxedPrecision\nOpDecorate %result RelaxedPrecision";
    let folder = Folder::new();
    folder.write("full.spvasm", plain(body)).write("relaxed.spvasm", module("", marks, "", body));
    let check = |file, edit| {
        with_edit(&folder, edit, &format!("check {file}.spvasm --variant runtime --device none"))
    };
    check("relaxed", "s/OpCopyObject/OpQuantizeToF16/").exits(0);
    check("full", "s/OpCopyObject/OpQuantizeToF16/").exits(1);
    check("relaxed", "s/OpFMul/OpFAdd/").exits(1);
}

#[test]
#[cfg(unix)]
fn an_execution_mode_binds_the_module_that_states_it() {
    let flush = "OpCapability DenormFlushToZero|OpExecutionMode %main DenormFlushToZero 32";
    let truncate = "OpCapability RoundingModeRTZ|OpExecutionMode %main RoundingModeRTZ 32";
    let body = "%result = OpFAdd %float %x %y";
    let folder = Folder::new();
    folder
        .write("flush.spvasm", module(flush, "", "", body))
        .write("rtz.spvasm", module(truncate, "", "", body));
    assert_eq!(folder.reference("flush.spvasm x=0x00c00000 y=0x80800000"), "0x00000000");
    assert_eq!(folder.reference("rtz.spvasm x=1 y=0x1.fp-24"), "0x3f800000");
    for file in ["flush", "rtz"] {
        let check = |edit| {
            with_edit(
                &folder,
                edit,
                &format!("check {file}.spvasm --variant runtime --device none"),
            )
        };
        check("").exits(0);
        check("/ExecutionMode.* 32$/d").exits(1);
    }
}

#[test]
#[cfg(unix)]
fn a_fault_on_a_path_that_few_integers_take_is_found_and_a_path_that_none_takes_is_named() {
    let members = "uint a, b, c, d; float x, y, r;";
    let folder = Folder::new();
    folder.write(
        "rare.comp",
        shader(members, "r = x; if (a == 0) { if (b == 2) { if (c + 1 == d * d) r = x * y; } }"),
    );
    folder.write("never.comp", shader(members, "r = x; if (a * 2 == 1) r = x * y;"));
    let check = |file| {
        with_edit(
            &folder,
            "s/OpFMul/OpFAdd/",
            &format!("check {file}.comp --level quick --device none"),
        )
    };
    check("rare").exits(1);
    check("never").exits(3).says("no case gets to 1 float operation, on line 3");
}

#[test]
fn an_optimiser_that_does_no_harm_passes_in_every_variant() {
    let folder = Folder::new();
    folder.copy("docs/examples/terrain.frag").copy("docs/examples/shader.wgsl");
    let report = folder
        .run("check terrain.frag shader.wgsl --level quick --device none --opt --json")
        .exits(0)
        .json();
    assert_eq!(statuses(&report).into_iter().filter(|status| *status == "passed").count(), 5);
    let evaluation = folder
        .run("eval terrain.frag:lost large=16777216 small=1 --device none --opt --json")
        .json();
    assert_eq!(result(&evaluation, "specialized")["bits"], "0x3f800000");
    assert!(evaluation["device"]["driver_version"].as_str().unwrap().starts_with("20"));
}

#[test]
fn a_constant_that_spirv_opt_quantizes_wrongly_has_a_report_that_needs_only_its_tools() {
    let body = "%small = OpQuantizeToF16 %float %tiny\n%result = OpFMul %float %x %small";
    let folder = Folder::new();
    folder.write("a.spvasm", module("", "", "%tiny = OpConstant %float 0x1p-20", body));
    folder.on_lavapipe("check a.spvasm --variant runtime").exits(0);
    for device in ["lavapipe", "none"] {
        let line =
            format!("check a.spvasm --variant runtime --opt --device {device} -o report.json");
        folder.run(&line).exits(1).says("points to spirv-opt");
        folder.run("repro runtime/default/value --from report.json").exits(0);
        assert!(folder.read("repro/bug.md").contains("spirv-opt -O bug.spv"));
        let steps = "-c 'spirv-as --target-env vulkan1.2 repro/shader.spvasm -o bug.spv && spirv-opt -O bug.spv -o - | spirv-dis -'";
        assert!(folder.read("repro/shader.spvasm").contains("OpQuantizeToF16"));
        assert!(!finish(&mut folder.program("sh", steps)).exits(0).out.contains("OpQuantizeToF16"));
    }
}

#[test]
fn debian_the_newest_spirv_opt_undoes_a_sum_that_allows_no_fast_math() {
    let head = "OpCapability FloatControls2\nOpExtension \"SPV_KHR_float_controls2\"";
    let marks = "OpDecorate %sum FPFastMathMode None\nOpDecorate %result FPFastMathMode None";
    let body = "%sum = OpFAdd %float %x %large\n%result = OpFSub %float %sum %large";
    let folder = Folder::new();
    folder.write("a.spvasm", module(head, marks, "%large = OpConstant %float 8388608", body));
    let tools = in_repository("target/tools/spirv-opt/bin");
    let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
    let run = |line| finish(folder.command(line).env("PATH", &path));
    let evaluation = run("eval a.spvasm x=1.25 --device none --opt --json").json();
    assert_eq!(
        [&evaluation["cases"][0]["reference"], &result(&evaluation, "runtime")["bits"]],
        [&json!("0x3f800000"), &json!("0x3fa00000")]
    );
    run("check a.spvasm --device none --opt").exits(1).says("points to spirv-opt");
}

#[test]
fn a_module_is_swept_and_seeds_a_hunt() {
    let folder = Folder::new();
    folder.write("a.comp", shader("float x, r;", "r = floor(x * 0.5) + 1.0;"));
    folder.on_lavapipe("sweep a.comp --range 1..1.01").exits(0).says("0 violations");
    let hunted = folder.run("hunt a.comp --device none --opt --programs 40 -o found --json").json();
    assert!(hunted["programs"].as_u64() >= Some(40), "{hunted}");
}

#[test]
fn a_function_of_llvm_runs_on_vulkan_with_its_branches_and_its_flags() {
    let folder = Folder::new();
    folder.write(
        "a.ll",
        "define float @f(float %a, float %b) {\nstart:\n  %less = fcmp ult float %a, %b\n  br i1 %less, label %sum, label %end\n\
         sum:\n  %s = fadd float %a, %b\n  %t = fsub float %s, %a\n  br label %end\n\
         end:\n  %r = phi float [ %t, %sum ], [ %a, %start ]\n  ret float %r\n}\n",
    );
    let evaluation = folder.on_lavapipe("eval a.ll a=-16777216 b=0.25 --json").json();
    assert_eq!(result(&evaluation, "runtime")["bits"], "0x00000000");
    folder.on_lavapipe("check a.ll --level quick").exits(0);
    #[cfg(unix)]
    with_edit(
        &folder,
        r"s/OpFSub %float (%\w+) (%\w+)/OpFSub %float \2 \1/",
        "check a.ll --level quick --device lavapipe",
    )
    .exits(1);
}

#[test]
fn debian_two_builds_of_mesa_are_traced_in_one_command() {
    let folder = Folder::new();
    let manifests = std::fs::read_dir("/usr/share/vulkan/icd.d").unwrap().flatten();
    let system = { manifests }
        .find(|file| file.file_name().to_string_lossy().starts_with("lvp_icd"))
        .unwrap()
        .path();
    for first in ["lavapipe".into(), format!("lavapipe@{}", system.display())] {
        let line = format!("trace 'exp(a) + 1' a=4.2 --device {first} --device radv-aco:navi21");
        let ran =
            finish(&mut folder.with("radv-26", &line)).exits(0).says("llvmpipe").says("Mesa 26");
        assert_eq!(
            unwrapped(&ran.out).matches("Mesa 26").count(),
            if first == "lavapipe" { 2 } else { 1 },
            "{}",
            ran.out
        );
    }
}

#[test]
#[cfg(unix)]
fn what_a_fragment_shader_asks_of_textures_and_whether_it_discards_are_tested() {
    let head = "#version 450\n// \u{a9} Jos\u{e9}\nuniform sampler2D a, b;\nin vec2 uv;\nout float c;\n\
                float get(sampler2D s) { return texture(s, uv).r; }\nvoid cut(float v) { if (v < 0.5) discard; }\n";
    let (add, swap) = ("s/OpFSub/OpFAdd/", r"s/OpFSub %float (%\w+) (%\w+)/OpFSub %float \2 \1/");
    for (statements, fault) in [
        ("c = texture(a, uv - 0.25).r * 2.0;", add),
        ("c = dFdx(uv.x - 0.25) * 2.0;", add),
        ("c = uv.x * 2.0; cut(uv.y - 0.25);", add),
        ("c = get(a) - get(b);", swap),
    ] {
        let folder = Folder::new();
        folder.write("jos\u{e9}/a.frag", format!("{head}void main() {{ {statements} }}\n"));
        let line = "check jos\u{e9}/a.frag:main --level quick --variant runtime --device none";
        with_edit(&folder, "", line).exits(0);
        with_edit(&folder, fault, line).exits(1);
    }
}

#[test]
fn a_file_of_functions_and_an_entry_point_of_any_usual_name_are_found() {
    let folder = Folder::new();
    folder.write("a.glsl", "float remainder2(float a, float b) { return mod(a, b); }");
    assert_eq!(folder.reference("a.glsl:remainder2 a=5 b=3"), "0x40000000");
    folder.write("v.hlsl", "float4 place(float x : POSITION) : SV_Position { return x * 2; }");
    assert_eq!(folder.reference("v.hlsl x=1"), json!(vec!["0x40000000"; 4]));
    folder.write("p.hlsl", "struct Out { float c : SV_Target; };\nOut PSMain(float x : TEXCOORD0) { Out o; o.c = x * 2; return o; }");
    assert_eq!(folder.reference("p.hlsl x=1"), "0x40000000");
}

#[test]
fn a_module_that_only_vulkan_forbids_reaches_no_driver() {
    let body = "%short = OpFConvert %half %x\n%result = OpFConvert %float %short";
    let folder = Folder::new();
    folder.write(
        "a.spvasm",
        module(
            "OpCapability Float16\nOpCapability StorageBuffer16BitAccess",
            "OpDecorate %short FPRoundingMode RTP",
            "%half = OpTypeFloat 16",
            body,
        ),
    );
    folder.on_lavapipe("eval a.spvasm x=1").refuses(2, "spirv-val does not take a.spvasm");
}

#[test]
fn a_long_array_has_the_elements_that_are_touched_or_given_and_keeps_what_follows_it() {
    let folder = Folder::new();
    folder.write(
        "a.comp",
        shader("vec4 rows[512]; int at; float after, r;", "r = rows[at].y * after;"),
    );
    assert_eq!(folder.reference("a.comp rows[0]=0 rows[9]=1,2,3,4 at=9 after=3"), "0x40c00000");
    folder.on_lavapipe("check a.comp --level quick").exits(0);
}
