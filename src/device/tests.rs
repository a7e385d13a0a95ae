use super::controls::Independence;
use super::vulkan::select;
use super::*;
use crate::amd::Chip;
use crate::float::{Format, Scalar, lanes};
use crate::model::Model;
use crate::probe::expression;
use crate::shader::Batch;
use crate::vocabulary::{CaseResult, Mode, Outcome, Variant};
use soft::{Faulty, Soft};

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
    let device = |name, kind, driver, vendor_id| DeviceInfo {
        vendor_id,
        ..DeviceInfo::new(name, kind, driver, "")
    };
    let devices = [
        device("llvmpipe (LLVM 15)", DeviceKind::Software, "llvmpipe", 0),
        device("Another GPU", DeviceKind::Discrete, "other", 1),
        device("AMD Radeon 780M (RADV PHOENIX)", DeviceKind::Integrated, "radv", 0x1002),
    ];
    let choice = |count: usize, wanted| select::choose(&devices[..count], wanted).ok();
    assert_eq!([3, 2, 1, 0].map(|count| choice(count, None)), [Some(2), Some(1), Some(0), None]);
    assert_eq!(
        ["lavapipe", "1", "780", "3"].map(|name| choice(3, Some(name))),
        [Some(0), Some(1), Some(2), None]
    );
    assert_eq!(choice(2, Some("radv")), None);
    for name in [&*devices[2].name, "AMD Radeon Graphics (RADV GFX1103_R1)"] {
        assert_eq!(Chip::in_device_name(name).unwrap().llvm, "gfx1103");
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
fn a_copy_may_quiet_a_nan_but_may_not_change_a_number() {
    let signalling = 0x7f80_0001;
    let run = |change: fn(u64) -> u64| {
        let tamper = move |_: &Batch, case: &[u64], actual: &mut CaseResult| {
            *actual = CaseResult::Bits(lanes(&[change(case[0])]));
        };
        let mut device = Checked::new(Box::new(Faulty { inner: Soft::new(Model::ieee()), tamper }));
        let copy = expression("a", "f32");
        device.run(&Batch::of(&copy, Variant::Runtime, Mode::Default, vec![vec![signalling]]))
    };
    let quieted = run(|bits| bits | u64::from(Format::F32.is_nan(bits)) << 22);
    assert_eq!(quieted.unwrap(), [[CaseResult::Bits(lanes(&[0x7fc0_0001]))]]);
    let truncated = run(|bits| bits & !1).unwrap_err().into_error().to_string();
    assert!(truncated.contains("do not survive a plain copy"), "{truncated}");
}

#[test]
fn each_driver_of_the_best_card_is_tested_and_radv_first() {
    let device = |kind, driver, (vendor_id, device_id)| DeviceInfo {
        vendor_id,
        device_id,
        ..DeviceInfo::new("A device", kind, driver, "")
    };
    let devices = [
        device(DeviceKind::Software, "llvmpipe", (0, 0)),
        device(DeviceKind::Discrete, "NVIDIA", (0x10de, 1)),
        device(DeviceKind::Integrated, "radv", (0x1002, 2)),
        device(DeviceKind::Discrete, "AMD open-source driver", (0x1002, 3)),
        device(DeviceKind::Discrete, "radv", (0x1002, 3)),
    ];
    let found = [1, 2, 5].map(|count| select::drivers_of_best_gpu(&devices[..count]));
    assert_eq!(found, [vec![], vec![1], vec![4, 3]]);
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
    let results =
        output::decode(&batch, &shader, &[[first, first, 1], [second, first, 2]].map(bytes))
            .concat();
    let expected = [
        CaseResult::missing(Outcome::NotWritten, ""),
        CaseResult::Bits(lanes(&[first])),
        CaseResult::Flaky(lanes(&[1]), lanes(&[2])),
    ];
    assert_eq!(results, expected);
}

#[test]
fn external_a_lost_device_is_a_crash_and_never_a_result() {
    let mut gpu = select::open(Some("lavapipe"), None, false).unwrap();
    let batch =
        Batch::of(&expression("neg", "f32"), Variant::Runtime, Mode::Default, vec![vec![0]]);
    assert_eq!(gpu.run(&batch).unwrap(), [[CaseResult::Bits(lanes(&[0x8000_0000]))]]);
    gpu.device.destroy();
    assert!(matches!(gpu.run(&batch), Err(Fault::Batch(Outcome::Crash, _))));
}

fn card(name: &str, driver: &str, device_id: u32) -> DeviceInfo {
    DeviceInfo {
        vendor_id: 0x1002,
        device_id,
        ..DeviceInfo::new(name, DeviceKind::Integrated, driver, "Mesa 24.0.5")
    }
}

#[test]
fn a_device_is_its_chip_and_its_driver() {
    let devices = [
        card("AMD Radeon Graphics (RADV RENOIR)", "radv", 0x1636),
        card("AMD Radeon Graphics (RADV PHOENIX)", "radv", 0x15bf),
        card("AMD Radeon Graphics", "AMD open-source driver", 0x1636),
        card("AMD Radeon Graphics", "AMD open-source driver", 0x15bf),
        card("Intel(R) Graphics (ADL GT2)", "Intel open-source Mesa driver", 1),
        card("Intel(R) Graphics (RPL-P)", "Intel open-source Mesa driver", 2),
    ];
    for (at, device) in devices.iter().enumerate() {
        let alike: Vec<_> =
            (0..devices.len()).filter(|&other| device.is_same_device(&devices[other])).collect();
        assert_eq!(alike, [at]);
        assert_eq!(devices.iter().filter(|other| other.slug() == device.slug()).count(), 1);
        let again = find_again(&devices, device, None).unwrap();
        assert_eq!(select::choose(&devices, Some(&again)).unwrap(), at);
    }
    // As baselines have recorded it, under other versions of its driver.
    for name in
        ["AMD Radeon Graphics (RADV GFX1103_R1)", "AMD Radeon 780M (RADV PHOENIX) (LLVM 17.0.6)"]
    {
        assert!(devices[1].is(Identity { name, driver: "radv Mesa 23.1.0, ACO", pci: None }));
    }
    assert!(devices[2].is(Identity {
        name: "AMD Radeon Graphics",
        driver: "AMD open-source driver 2024.Q1",
        pci: None
    }));
    let twins = [devices[0].clone(), devices[0].clone()];
    assert_eq!(find_again(&twins, &devices[0], Some(1)).unwrap(), "1");
    assert_eq!(find_again(&twins, &devices[1], Some(1)), None);
}

#[test]
fn a_chip_that_is_not_in_the_table_has_the_nearest_generation() {
    use crate::amd::Generation::{self, *};
    let chips =
        ["gfx1153", "gfx1013", "gfx1170", "gfx1250", "navi35", "navi49", "some_new_name", "tahiti"];
    let expected = [Gfx11_5, Gfx10, Gfx11_5, Gfx12_5, Gfx11, Gfx12, Gfx12].map(Some);
    assert_eq!(chips.map(Generation::nearest)[..], [&expected[..], &[None]].concat());
    for name in ["GFX1153", "GFX1013", "SIENNA_CICHLID"] {
        assert!(Chip::in_device_name(&format!("AMD Radeon Graphics (RADV {name})")).is_some());
    }
}

#[test]
fn a_lack_of_memory_is_no_crash() {
    let messages = [
        ash::vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.to_string(),
        ash::vk::Result::ERROR_OUT_OF_HOST_MEMORY.to_string(),
        wgpu::hal::DeviceError::OutOfMemory.to_string(),
        "what():  std::bad_alloc".into(),
    ];
    assert!(messages.iter().all(|message| matches!(Fault::crash(message), Fault::Fatal(_))));
    assert!(matches!(Fault::crash(ash::vk::Result::ERROR_DEVICE_LOST), Fault::Batch(..)));
}
