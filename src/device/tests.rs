use super::controls::Independence;
use super::isa::{Machine, Word};
use super::*;
use crate::float::{Format, Scalar};
use crate::model::Model;
use crate::probe::expression;
use crate::terms::{Mode, Variant};
use soft::{Faulty, Soft};

#[test]
fn the_reader_follows_the_ways_in_which_compilers_spell_a_constant() {
    let machine = Machine::follow(
        "BB0:
         v_mov_b32_e32 v0, 0.15915494 ; 7e0002f8
         v_bfrev_b32_e32 v1, -2
         v_lshrrev_b64 v[2:3], 0, 1.0
         v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v0, -1
         v_not_b32_e32 v5, -4.0
         s_movk_i32 s4, 0x1f40
         buffer_store_dwordx4 v[0:3], off, s[0:3], 0 offset:16
         buffer_store_b64 v[4:5], off, s[0:3], s4
         v_mul_f32_e32 v1, v1, v1
         buffer_store_dword v1, off, s[0:3], 0
         s_endpgm",
    );
    let known =
        [0xffff_ffff, 0x7fff_ffff, 0, 0x3ff0_0000, 0x3e22_f983, 0x3f7f_ffff].map(Word::Known);
    assert_eq!([4, 5, 6, 7, 2000, 2001].map(|at| machine.stored(at)), known);
    assert_eq!([0, 1].map(|at| machine.stored(at)), [Word::Unknown, Word::Absent]);
}

#[test]
fn what_the_reader_does_not_understand_is_never_guessed_at() {
    for line in [
        "s_cbranch_execz BB2",
        "s_and_saveexec_b64 s[4:5], vcc",
        "v_some_future_op v0, 1",
        "v_mov_b32_dpp v0, v0 row_shr:1",
        "v_mov_b16 v0.h, 1",
        "v_swap_b32 v1, v0",
        "global_store_dword v1, v0, s[0:1]",
        "buffer_store_short v0, off, s[0:3], 0",
        "buffer_store_dword v0, v9, s[0:3], 0 offen",
        "(invalid instruction)",
    ] {
        let machine = Machine::follow(&format!(
            "v_mov_b32 v0, 1\n{line}\nbuffer_store_dword v0, off, s[0:3], 0\ns_endpgm"
        ));
        assert_eq!(machine.stored(0), Word::Unknown, "{line}");
    }
    assert_eq!(Machine::follow("v_mov_b32 v0, 1").returned(0), Word::Unknown);
}

#[test]
fn damaged_machine_code_gives_the_stored_value_or_none() {
    use rand::{RngExt, seq::IndexedRandom};
    let mut rng = crate::operands::generator(1, "isa");
    for _ in 0..20_000 {
        let mut text = String::from(
            "v_mov_b32 v0, s[1:2]\n\
             v_mov_b32 v0, 0\n\
             buffer_store_dword v0, off, s[0:3], 0 offset:0\n\
             s_endpgm",
        );
        text.insert(
            rng.random_range(0..text.len()),
            *['[', ':', ',', ' ', 'é', '\n', ';', '.'].choose(&mut rng).unwrap(),
        );
        assert!(Machine::follow(&text).stored(0) <= Word::Known(0), "{text}");
    }
}

#[test]
fn a_mode_is_declared_only_where_it_and_every_tied_width_are_advertised() {
    let all = Soft::new(Model::ieee()).info().float_controls.clone();
    let tied = |denorm_independence, denorm_preserve: &[Format], used| {
        let controls = FloatControls {
            denorm_independence,
            denorm_preserve: denorm_preserve.into(),
            ..all.clone()
        };
        controls.declare(Mode::Preserve, [used].into()).ok().map(|declared| declared.tied.len())
    };
    assert_eq!(tied(Independence::All, &[Format::F16], Format::F16), Some(1));
    assert_eq!(tied(Independence::All, &[Format::F16], Format::F32), None);
    assert_eq!(tied(Independence::F32Only, &[Format::F16], Format::F16), None);
    assert_eq!(tied(Independence::F32Only, &all.formats, Format::F16), Some(2));
    assert_eq!(tied(Independence::None, &all.formats, Format::F32), Some(3));
}

#[test]
fn amd_comes_first_and_a_missing_device_is_never_replaced() {
    let card = |name, kind, driver, vendor_id| DeviceInfo {
        vendor_id,
        ..DeviceInfo::new(name, kind, driver, "")
    };
    let devices = [
        card("llvmpipe (LLVM 15)", DeviceKind::Software, "llvmpipe", 0),
        card("Another GPU", DeviceKind::Discrete, "other", 1),
        card("AMD Radeon 780M (RADV PHOENIX)", DeviceKind::Integrated, "radv", 0x1002),
    ];
    let choice = |count: usize, wanted| select::choose(&devices[..count], wanted).ok();
    assert_eq!([3, 2, 1, 0].map(|count| choice(count, None)), [Some(2), Some(1), Some(0), None]);
    assert_eq!(
        ["lavapipe", "1", "780", "3"].map(|name| choice(3, Some(name))),
        [Some(0), Some(1), Some(2), None]
    );
    assert_eq!(choice(2, Some("radv")), None);
    for name in [&*devices[2].name, "AMD Radeon Graphics (RADV GFX1103_R1)"] {
        assert_eq!(Chip::in_device_name(name).unwrap().model(), "radv-gfx11");
    }
    assert_eq!(select::compiler("radv", "", "Mesa 24.0.5 (LLVM 17.0.6)").unwrap(), "LLVM 17.0.6");
}

#[test]
fn a_type_that_the_device_lacks_is_unsupported() {
    let info = DeviceInfo { types: vec![Scalar::U64], ..Soft::new(Model::ieee()).info().clone() };
    let obstacle = |name, ty| info.obstacle(&expression(name, ty), Variant::Runtime, Mode::Default);
    assert!(obstacle("to_f16", "f32").unwrap().contains("no f16"));
    assert!(obstacle("mul", "f64").unwrap().contains("no f64"));
    assert_eq!(obstacle("mul", "f32"), None);
}

#[test]
fn a_device_that_changes_operands_in_transit_is_not_trusted() {
    let quieting = |_: &Batch, case: &[u64], answer: &mut Answer| {
        *answer = Answer::Bits([case[0] | u64::from(Format::F32.is_nan(case[0])) << 22, 0, 0, 0]);
    };
    let mut device =
        Checked::new(Box::new(Faulty { inner: Soft::new(Model::ieee()), tamper: quieting }));
    let batch =
        Batch::of(&expression("neg", "f32"), Variant::Runtime, Mode::Default, vec![vec![0]]);
    assert!(device.run(&batch).unwrap_err().into_error().to_string().contains("0x7f800001"));
}

#[test]
fn two_tries_tell_an_unwritten_output_from_a_flaky_one_and_from_the_sentinels_own_bits() {
    let batch = Batch::of(
        &expression("neg", "f32"),
        Variant::Runtime,
        Mode::Default,
        vec![vec![0], vec![1], vec![2]],
    );
    let shader = crate::shader::Shader::new(&batch, crate::shader::Stores::ByInvocation);
    let [first, second] = [false, true].map(|second_try| output::sentinel(32, second_try));
    let bytes = |words: [u64; 3]| bytemuck::cast_slice(&words.map(|word| word as u32)).to_vec();
    let answers =
        gpu::decode(&batch, &shader, &[[first, first, 1], [second, first, 2]].map(bytes)).concat();
    let expected = [
        Answer::missing(Outcome::NotWritten, ""),
        Answer::Bits([first, 0, 0, 0]),
        Answer::Flaky([1, 0, 0, 0], [2, 0, 0, 0]),
    ];
    assert_eq!(answers, expected);
}

#[test]
fn a_lost_device_is_a_crash_and_never_a_result() {
    let mut gpu = select::open(Some("lavapipe"), None).unwrap();
    let batch =
        Batch::of(&expression("neg", "f32"), Variant::Runtime, Mode::Default, vec![vec![0]]);
    assert_eq!(gpu.run(&batch).unwrap(), [[Answer::Bits([0x8000_0000, 0, 0, 0])]]);
    gpu.device.destroy();
    assert!(matches!(gpu.run(&batch), Err(Fault::Batch(Outcome::Crash, _))));
}
