//! `--device` and `devices` know AMD's chips by the names of their products.

use crate::support::*;

#[test]
fn a_product_or_an_architecture_chooses_its_chip() {
    for (typed, chip) in [
        ("mi300", "gfx942"),
        ("rdna3", "gfx1100"),
        ("rx7900xtx", "gfx1100"),
        ("AMD Radeon RX 7600 XT", "gfx1102"),
        ("6700", "gfx1031"),
        ("steam-deck", "gfx1033"),
        ("MI25", "gfx900"),
        ("MI250", "gfx90a"),
    ] {
        let evaluation = foldcheck(&format!("eval a a=1 --device 'llc:{typed}' --json")).exits(0);
        assert_eq!(evaluation.json()["device"]["name"], format!("emulated llc:{chip}"), "{typed}");
    }
    for typed in ["rx57", "rx", "radeon", "rx7900xtz"] {
        foldcheck(&format!("eval a a=1 --device llc:{typed}")).refuses(2, "is not a chip");
    }
    foldcheck("eval a a=1 --device llc:stem-deck").refuses(2, "Did you mean `steamdeck`?");
}

#[test]
fn radv_takes_a_product_and_keeps_the_chips_own_name() {
    let evaluation = foldcheck("eval a a=1 --device 'radv-aco:Steam Deck' --json").exits(0).json();
    assert_eq!(evaluation["device"]["name"], "emulated radv-aco:vangogh");
}

#[test]
fn devices_lists_the_products_and_every_chip_has_an_architecture() {
    foldcheck("devices").exits(0).says("RDNA3 gfx1100 navi31 RX 7900 XTX");
    let listed = foldcheck("devices --json").json();
    let chips = list(&listed["chips"]);
    assert!(chips.len() > 40 && chips.iter().all(|chip| chip["architecture"] != ""), "{listed}");
}
