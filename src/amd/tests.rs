use super::*;
use rand::{RngExt, seq::IndexedRandom};

const FLUSHING: ModeRegister = ModeRegister(0x100);

/// The registers that some lines write, as `v0=1 vcc_lo=0` in hex, or why they were not run.
fn written(chip: &str, mode: ModeRegister, code: &str, given: &[u32]) -> String {
    let run = || {
        let mut snippet = Snippet::new(code, Isa::of(chip, Generation::of(chip).unwrap()), mode)?;
        for (number, &bits) in (1..).zip(given) {
            snippet.set(&format!("v{number}"), bits.into())?;
        }
        snippet.run()
    };
    match run() {
        Ok(tries) => {
            let words = tries.first.iter().map(|(name, bits)| format!("{name}={bits:x}"));
            let is_approximate = tries.pushed.iter().any(|other| *other != tries.first);
            crate::words::join(words.chain(is_approximate.then(|| "approximate".into())), " ")
        }
        Err(error) => error.to_string(),
    }
}

/// Each row is code, the bits of v1 and those after it, and what is written.
#[track_caller]
fn assert_writes(chip: &str, mode: ModeRegister, rows: &[(&str, &[u32], &str)]) {
    for (code, given, wanted) in rows {
        assert_eq!(written(chip, mode, code, given), *wanted, "{code} on {chip}");
    }
}

#[test]
fn source_and_output_modifiers() {
    #[rustfmt::skip]
    assert_writes("gfx1030", FLUSHING, &[
        ("v_add_f32_e64 v0, -|v1|, -v2", &[0xbf80_0000, 0x4000_0000], "v0=c0400000"),
        ("v_add_f32 v0, v1, v1 mul:4", &[0x3f80_0000], "v0=41000000"),
        ("v_add_f32 v0, v1, v1 div:2 clamp", &[0x4000_0000], "v0=3f800000"),
        ("v_mul_f32 v0, v1, 1.0 clamp", &[0x7fc0_0000], "v0=0"),
        ("v_cndmask_b32 v0, -v1, |v1|, 0", &[0x7f80_0001], "v0=ff800001"),
        ("v_add_nc_u32 v0, v1, v1 clamp", &[0x8000_0001], "v0=ffffffff"),
        ("v_sub_nc_u32 v0, 1, v1 clamp", &[2], "v0=0"),
    ]);
    // In IEEE mode the chip ignores an output modifier.
    let row = ("v_add_f32 v0, v1, v1 mul:4", &[0x3f80_0000][..], "v0=40000000");
    assert_writes("gfx1030", ModeRegister::LLVM, &[row]);
}

#[test]
fn packed_instructions_that_changed_with_rdna3() {
    // As measured on both, in llvm/llvm-project's issue 94116.
    for (chip, sum) in [("gfx1030", "v2=3c004200"), ("gfx1100", "v2=42004200")] {
        assert_writes(
            chip,
            ModeRegister::LLVM,
            &[("v_pk_fmac_f16 v2, 2.0, v1", &[0x3c00_3c00, 0x3c00_3c00], sum)],
        );
    }
    let operands = &[(-1e9f32).to_bits(), 2.75f32.to_bits()][..];
    assert_writes(
        "gfx1100",
        ModeRegister::LLVM,
        &[
            ("v_cvt_pk_i16_f32 v0, v1, v2", operands, "v0=28000"),
            ("v_cvt_pk_u16_f32 v0, v1, v2", operands, "v0=20000"),
        ],
    );
}

#[test]
fn instructions_of_the_instinct_chips() {
    let [one, two, three, four] = [1f32, 2.0, 3.0, 4.0].map(f32::to_bits);
    let pairs = &[0, one, two, three, four][..];
    #[rustfmt::skip]
    assert_writes("gfx950", ModeRegister::LLVM, &[
        ("v_pk_add_f32 v[0:1], v[2:3], v[4:5]", pairs, "v0=40800000 v1=40c00000"),
        ("v_pk_mul_f32 v[0:1], v[2:3], 4.0 op_sel_hi:[1,0] neg_hi:[1,0]", pairs, "v0=40800000 v1=c1000000"),
        // Both words are read before either is written.
        ("v_pk_fma_f32 v[2:3], v[2:3], v[4:5], v[2:3] op_sel:[1,0,0] op_sel_hi:[0,1,0]", pairs, "v2=40e00000 v3=40a00000"),
        ("v_pk_mov_b32 v[0:1], v[2:3], v[4:5] op_sel:[1,0]", pairs, "v0=40000000 v1=40400000"),
        ("v_cvt_pk_f16_f32 v0, v1, v2", &[0x3f80_3000, 0x8000_0000], "v0=80003c02"),
        ("v_minimum3_f32 v0, v1, v2, v3", &[0, 0x8000_0000, one], "v0=80000000"),
        ("v_maximum3_f32 v0, v1, v2, v2", &[0x7fc0_0000, one], "v0=7fc00000"),
        ("v_pk_maximum3_f16 v0, v1, v2, v2", &[0x3c00_7e00, 0x4000_3c00], "v0=40007e00"),
        ("v_bitop3_b32 v0, v1, v2, v3 bitop3:0x6c", &[0xf0, 0xcc, 0xaa], "v0=6c"),
        ("v_bitop3_b32 v0, v1, v2, v3 bitop3:1", &[0xf0, 0xcc, 0xaa], "v0=ffffff01"),
        ("v_accvgpr_write_b32 a3, v1\nv_accvgpr_read_b32 v0, a3", &[7], "v0=7 a3=7"),
    ]);
    let unknown_word = "v_pk_add_f32 v[0:1], v[2:3], 1.0";
    assert!(written("gfx950", ModeRegister::LLVM, unknown_word, pairs).contains("not executed"));
    let other_chip = "v_pk_add_f32 v[0:1], v[2:3], v[4:5]";
    assert!(written("gfx1030", ModeRegister::LLVM, other_chip, pairs).contains("not executed"));
}

#[test]
fn parts_of_registers() {
    let halves = 0x4000_3c00;
    let other = 0x4400_4200;
    #[rustfmt::skip]
    assert_writes("gfx900", ModeRegister::LLVM, &[
        ("v_add_f16 v2, v1, v1", &[halves, other], "v2=4000"),
        ("v_fma_f16 v2, v1, v1, v1 op_sel:[1,1,0,0]", &[halves, other], "v2=44004500"),
        ("v_add_f16_sdwa v2, v1, v2 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1 src1_sel:DWORD",
            &[halves, other], "v2=45004200"),
        ("v_mov_b32_sdwa v0, sext(v1) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_1", &[0x8000], "v0=ffffff80"),
        ("v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:DWORD", &[0x80], "v0=ffff8000"),
        ("v_pk_add_f16 v0, v1, v2", &[halves, other], "v0=46004400"),
        ("v_pk_add_f16 v0, v1, v2 op_sel:[1,0] op_sel_hi:[0,0] neg_hi:[0,1]", &[halves, other], "v0=c0004500"),
        // The high half reads the low one as it was before.
        ("v_pk_add_f16 v1, v1, v1 op_sel_hi:[0,0]", &[halves], "v1=40004000"),
    ]);
    #[rustfmt::skip]
    assert_writes("gfx1201", ModeRegister::LLVM, &[
        ("v_add_f16 v2, v1, v1", &[halves, other], "v2=44004000"),
        ("v_mul_f16 v2.h, v1.h, v2.l", &[halves, other], "v2=46004200"),
        ("v_fma_mix_f32 v0, v1, v1, v2 op_sel:[1,0,0] op_sel_hi:[1,1,0]", &[halves, 0x3f80_0000], "v0=40400000"),
        ("v_fma_mixhi_f16 v1, v2, v2, 0", &[halves, 0x4000_0000], "v1=44003c00"),
        ("v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1", &[1, 2], "v1=2 v2=1"),
    ]);
}

#[test]
fn a_literal_is_taken_from_the_encoding_where_the_text_shows_only_half_of_it() {
    let code = "v_fma_mix_f32 v0, v1, 0x31af, 0 ; cc200000 0201ff01 bcfe31af";
    assert_writes("gfx1030", ModeRegister::LLVM, &[(code, &[0x3f80_0000], "v0=bcfe31af")]);
}

#[test]
fn a_high_half_that_the_disassembler_cannot_print_is_read_from_the_encoding() {
    let halves = 0x4000_3c00;
    #[rustfmt::skip]
    assert_writes("gfx1201", ModeRegister::LLVM, &[
        ("(invalid instruction) ; 7f02a981", &[halves], "v1=38003c00"),
        ("(invalid instruction) ; 6b0302ff\n(invalid instruction) ; 00004200", &[halves], "v1=46003c00"),
        ("v_mul_f16_e64 v1, -v1, v1 ; d5354801 20020301", &[halves], "v1=c0003c00"),
        ("v_add_f16_e32 v1, v1, v129/*Invalid register, operand has a class*/", &[halves], "v1=40004200"),
    ]);
}

#[test]
fn an_instruction_that_aco_says_is_repeated_runs_again() {
    let code = "v_add_nc_u32 v1, 1, v1\n(then repeated 2 times)";
    assert_writes("gfx1030", ModeRegister::LLVM, &[(code, &[0], "v1=3")]);
}

#[test]
fn code_changes_its_own_mode() {
    let tiny = 1;
    let one = 0x3f80_0000;
    #[rustfmt::skip]
    assert_writes("gfx1030", FLUSHING, &[
        ("v_add_f32 v0, v1, v1", &[tiny], "v0=0"),
        ("s_denorm_mode 3\nv_add_f32 v0, v1, v1", &[tiny], "v0=2"),
        ("s_denorm_mode 12\nv_add_f32 v0, v1, v1\nv_add_f16 v2, v1, v1", &[tiny], "v0=0 v2=2"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3\nv_add_f32 v0, v1, v1", &[tiny], "v0=2"),
        ("s_round_mode 1\nv_add_f32 v0, v1, v2", &[one, 0x0080_0000], "v0=3f800001"),
        ("s_round_mode 3\ns_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 4)", &[], "s0=3"),
    ]);
}

#[test]
fn the_scalar_unit_computes_floats_from_gfx11_5() {
    let code = "s_mov_b32 s0, 2.0\ns_mul_f32 s1, s0, 4.0\ns_cmp_lt_f32 s0, s1";
    assert_writes("gfx1201", ModeRegister::LLVM, &[(code, &[], "s0=40000000 s1=41000000 scc=1")]);
    assert!(written("gfx1100", ModeRegister::LLVM, code, &[]).contains("no `s_mul_f32`"));
}

#[test]
fn only_a_result_that_needs_a_table_is_approximate() {
    #[rustfmt::skip]
    assert_writes("gfx1100", ModeRegister::LLVM, &[
        ("v_rcp_f32 v0, v1", &[0x3fc0_0000], "v0=3f2aaaab approximate"),
        ("v_rcp_f32 v0, v1", &[0x4000_0000], "v0=3f000000"),
        ("v_log_f32 v0, v1", &[0xbf80_0000], "v0=ffc00000"),
        ("v_sqrt_f32 v0, v1", &[1], "v0=0"),
        ("v_rcp_f32 v0, v1\nv_floor_f32 v0, v0", &[0x3fc0_0000], "v0=0"),
    ]);
}

/// Calls a function once for each argument, which is in v0.
fn call(code: &str, reach: Reach, arguments: &[u32]) -> Result<Vec<Result<u32, String>>, String> {
    let isa = Isa::new(Generation::Gfx10_3);
    let text = format!("{code}\ns_setpc_b64 s[30:31]");
    let program = Executable::decode(&text, isa, ModeRegister::LLVM, reach);
    let setup = CallSetup::new(vec![arguments], arguments.len(), 1);
    let called = Machine::new(isa).call(&program, &setup, Perturbation::NONE);
    let results = called.map_err(|stop| program.explain(stop))?.0;
    let result =
        |call| results.load(4 * call, 4).unwrap().map_err(|at| program.explain(Stop::Unknown(at)));
    Ok((0..setup.calls).map(result).collect())
}

#[test]
fn lanes_and_waves_diverge_in_a_loop() {
    let sum_up_to = "v_mov_b32 v1, 0
        s_mov_b32 s4, exec_lo
        .LBB0_1:
        v_cmp_ne_u32 vcc_lo, 0, v0
        s_and_saveexec_b32 s5, vcc_lo
        s_cbranch_execz .LBB0_2
        v_add_nc_u32 v1, v1, v0
        v_add_nc_u32 v0, -1, v0
        s_branch .LBB0_1
        .LBB0_2:
        s_mov_b32 exec_lo, s4
        v_mov_b32 v0, v1";
    let arguments: Vec<_> = (0..1000).map(|n| n * 7 % 150).collect();
    let sums: Vec<_> = arguments.iter().map(|n| Ok(n * (n + 1) / 2)).collect();
    assert_eq!(call(sum_up_to, Reach::Everything, &arguments), Ok(sums));
}

#[test]
fn each_lane_has_a_stack_of_its_own() {
    let code = "buffer_store_dword v0, off, s[0:3], s32 offset:8
        v_mov_b32 v0, 0
        buffer_load_ushort v0, off, s[0:3], s32 offset:10
        s_waitcnt vmcnt(0)";
    assert_eq!(call(code, Reach::Everything, &[0x1_0000, 0x2_0005]), Ok(vec![Ok(1), Ok(2)]));
}

#[test]
fn an_endless_loop_meets_the_step_limit() {
    let why = call(".LBB0_1:\ns_branch .LBB0_1", Reach::Everything, &[0]).unwrap_err();
    assert!(why.contains(&crate::words::count(STEP_LIMIT as u64)), "{why}");
}

#[test]
fn what_is_not_known_is_named_and_never_guessed_at() {
    for (line, name) in [
        ("v_some_future_op v0, 1", "v_some_future_op"),
        ("v_mov_b32_dpp v0, v0 row_shr:1", "v_mov_b32_dpp"),
        ("v_add_f32 v0, v0, v0 future:1", "v_add_f32"),
        ("v_minimum_f32 v0, v0, v0", "v_minimum_f32"),
        ("v_future v1, 1\nv_add_f32 v0, v0, v1", "v_future"),
        (
            "v_future v1, 1\nv_cmp_eq_u32 vcc_lo, 0, v1\ns_cbranch_vccz .LBB0_1\n.LBB0_1:",
            "v_future",
        ),
        ("s_swappc_b64 s[30:31], s[4:5]", "s_swappc_b64"),
        ("s_cbranch_execz BB2", "s_cbranch_execz"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1", "s_setreg_imm32_b32"),
        ("global_store_dword v[0:1], v0, off", "global_store_dword"),
        ("(invalid instruction)", "(invalid"),
    ] {
        let result = call(line, Reach::Everything, &[7]).and_then(|mut all| all.remove(0));
        assert!(result.as_ref().is_err_and(|why| why.contains(name)), "{line}: {result:?}");
    }
    // What does not depend on it is still known.
    assert_eq!(call("v_future v1, v0", Reach::Everything, &[7]), Ok(vec![Ok(7)]));
}

#[test]
fn the_constant_reader_follows_each_way_of_spelling_a_constant_and_computes_nothing() {
    let read = |code| call(code, Reach::Constants, &[0]).unwrap().remove(0).ok();
    for (code, bits) in [
        ("v_mov_b32_e32 v0, 0.15915494 ; 7e0002f8", Some(0x3e22_f983)),
        ("v_bfrev_b32_e32 v0, -2", Some(0x7fff_ffff)),
        ("v_lshrrev_b64 v[2:3], 0, 1.0\nv_mov_b32 v0, v3", Some(0x3ff0_0000)),
        ("v_not_b32_e32 v0, -4.0", Some(0x3f7f_ffff)),
        ("s_movk_i32 s4, 0x8000\nv_mov_b32 v0, s4", Some(0xffff_8000)),
        ("v_mul_f32_e32 v0, 2.0, 2.0", None),
    ] {
        assert_eq!(read(code), bits, "{code}");
    }
}

#[test]
fn damaged_code_gives_the_right_value_or_none() {
    let mut rng = crate::operands::generator(1, "damaged code");
    let whole = "v_mov_b32 v1, s[1:2]
        v_add_nc_u32_sdwa v1, v0, v0 dst_sel:BYTE_1 dst_unused:UNUSED_PAD
        buffer_store_dword v1, off, s[0:3], s32 offset:0
        buffer_load_dword v0, off, s[0:3], s32
        s_waitcnt vmcnt(0)";
    assert_eq!(call(whole, Reach::Everything, &[1]), Ok(vec![Ok(0x200)]));
    for _ in 0..5000 {
        let mut text = whole.to_string();
        let mark = *['[', ']', '(', ':', ',', '|', 'é', '"'].choose(&mut rng).unwrap();
        text.insert(rng.random_range(0..text.len()), mark);
        let result = call(&text, Reach::Everything, &[1]).and_then(|mut all| all.remove(0));
        assert!(matches!(result, Ok(0x200) | Err(_)), "{text}: {result:x?}");
    }
}

#[test]
fn what_nobody_has_measured_is_approximate() {
    let narrowing = [("v_cvt_f32_f64 v0, v[1:2]", &[0x3000_0000, 0x3ff0_0000][..], "v0=3f800002")];
    assert_writes("gfx1030", ModeRegister::LLVM, &narrowing);
    // f32 rounds toward zero here, and f64 to nearest.
    let mixed = ModeRegister(ModeRegister::LLVM.0 | 3);
    assert!(written("gfx1030", mixed, narrowing[0].0, narrowing[0].1).ends_with("approximate"));
}

#[test]
fn a_tie_between_zeros_in_the_legacy_instructions() {
    #[rustfmt::skip]
    assert_writes("gfx700", ModeRegister::LLVM, &[
        ("v_min_legacy_f32 v0, v1, v2", &[0, 0x8000_0000], "v0=80000000"),
        ("v_min_legacy_f32 v0, v1, v2", &[0x8000_0000, 0], "v0=0"),
        ("v_max_legacy_f32 v0, v1, v2", &[0, 0x8000_0000], "v0=0"),
        ("v_max_legacy_f32 v0, v1, v2", &[0x8000_0000, 0], "v0=80000000"),
    ]);
}

/// The count was measured on an RX 7900 XTX and a Raphael, over every finite half.
#[test]
fn a_mixed_product_rounds_once_as_often_as_real_chips_show() {
    let fused = "v_fma_mixlo_f16 v0, v1, v2, neg(0) op_sel_hi:[1,0,0]\nv_and_b32 v0, 0xffff, v0";
    let stepwise = "v_cvt_f32_f16 v0, v1\nv_mul_f32 v0, v0, v2\nv_cvt_f16_f32 v0, v0\nv_and_b32 v0, 0xffff, v0";
    let differs = |&half: &u32| {
        let [a, b] = [fused, stepwise]
            .map(|code| written("gfx1100", ModeRegister::LLVM, code, &[half, 1.1f32.to_bits()]));
        a != b
    };
    // A half and its negation round alike.
    assert_eq!(2 * (0..0x7c00).filter(differs).count(), 2912);
}
