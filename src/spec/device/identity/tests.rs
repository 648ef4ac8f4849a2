use super::*;
use std::collections::HashSet;

fn named(name: &str) -> String {
    Device::simulated(name, "1.0").id
}

#[test]
fn version_text_does_not_change_the_id() {
    let twins = [
        (
            "AMD TONGA (DRM 2.46.0, LLVM 4.0.1)",
            "AMD TONGA (DRM 3.1.0 / 4.10.0-33-generic, LLVM 5.0.0)",
        ),
        (
            "AMD Radeon RX 6800 (radeonsi, navi21, LLVM 15.0.7, DRM 3.49, 6.2.0-39-generic)",
            "AMD Radeon RX 6800 (radeonsi, navi21, ACO, DRM 3.57, 6.8.9-300.fc40.x86_64)",
        ),
        (
            "AMD Radeon RX 6800 (radeonsi, navi21, ACO, DRM 3.57, 6.8.9-300.fc40.x86_64)",
            "AMD Radeon RX 6800 (radeonsi, navi21, ACO, DRM 3.61, 6.12.38+deb13-amd64)",
        ),
        ("AMD TONGA (DRM 2.46.0)", "AMD TONGA (DRM 3.1.0 / 6.12-amd64, LLVM 5.0.0)"),
        ("pthread-haswell-AMD EPYC", "cpu-haswell-AMD  EPYC"),
    ];
    for (old, new) in twins {
        assert_eq!(named(old), named(new));
    }
    assert_eq!(Device::simulated("H100", "550").id, Device::simulated("H100", "580").id);
}

#[test]
fn models_that_report_different_fields_never_share_an_id() {
    let long =
        "A device whose name runs on for much longer than the readable part of its ID, model ";
    let names = [
        "Intel(R) Xeon(R) CPU @ 2.20GHz",
        "Intel(R) Xeon(R) CPU @ 2.30GHz",
        "gfx90a:sramecc+:xnack-",
        "gfx90a:sramecc+:xnack+",
        "AMD Radeon Graphics (renoir, LLVM 15.0.7)",
        "AMD Radeon Graphics (rembrandt, LLVM 15.0.7)",
        "llvmpipe (LLVM 15.0.6, 128 bits)",
        "llvmpipe (LLVM 15.0.6, 256 bits)",
        "pthread-haswell",
        "basic-haswell",
        &format!("{long}A"),
        &format!("{long}B"),
    ];
    let mut ids: Vec<String> = names.map(named).into();
    let plain = Device::simulated(names[2], "1.0");
    ids.push(id(&Device { board: Some("MI250X".into()), ..plain.clone() }));
    ids.push(id(&Device { compute_units: 104, ..plain.clone() }));
    ids.push(id(&Device { platform: "rusticl".into(), ..plain.clone() }));
    ids.push(id(&Device { vendor: "other".into(), ..plain }));
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len());
}

#[test]
fn stored_ids_stay_valid() {
    assert_eq!(named("Intel(R) Xeon(R) CPU @ 2.20GHz"), "intel-xeon-cpu-2-20ghz-879d99dd0a");
}
