//! The device ID: a readable name, and a hash of the fields that tell models apart.

use super::Device;
use crate::model::digest::Digest;

/// Stored beside every ID, with the raw fields, so that a later scheme can migrate old ones.
pub(super) const SCHEME: u32 = 1;

const SLUG_LENGTH: usize = 32;
const HASH_DIGITS: usize = 10;

/// What Mesa appends in brackets, beside the kernel's release.
const SOFTWARE: [&str; 4] = ["LLVM", "DRM", "ACO", "Mesa"];

pub(super) fn id(device: &Device) -> String {
    let name = clean(&device.name);
    let board = clean(device.board.as_deref().unwrap_or(""));
    let hash = Digest::default()
        .text(SCHEME)
        .text(&device.vendor)
        .text(&device.platform)
        .text(&name)
        .text(&board)
        .text(device.compute_units)
        .hex();
    format!("{}-{}", slug(if board.is_empty() { &name } else { &board }), &hash[..HASH_DIGITS])
}

/// The name without the software versions that some drivers put in it.
fn clean(name: &str) -> String {
    let mut cleaned = String::new();
    let mut rest = name;
    while let Some((before, (inside, after))) =
        rest.split_once('(').and_then(|(before, after)| Some((before, after.split_once(')')?)))
    {
        let kept: Vec<&str> =
            inside.split([',', '/']).map(str::trim).filter(|part| !is_version(part)).collect();
        cleaned += before;
        if !kept.is_empty() {
            cleaned += &format!("({})", kept.join(", "));
        }
        rest = after;
    }
    cleaned += rest;
    // PoCL 4 renamed its two CPU devices.
    for (old, new) in [("pthread-", "cpu-"), ("basic-", "cpu-minimal-")] {
        if let Some(model) = cleaned.strip_prefix(old) {
            cleaned = format!("{new}{model}");
        }
    }
    cleaned.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_version(part: &str) -> bool {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let mut numbers = part.split(['.', '-']);
    let is_release = (0..3).all(|_| numbers.next().is_some_and(digits));
    is_release || part.split(' ').next().is_some_and(|word| SOFTWARE.contains(&word))
}

fn slug(name: &str) -> String {
    let name = name.to_lowercase().replace("(r)", "").replace("(tm)", "");
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut slug = if words.is_empty() { "device".into() } else { words.join("-") };
    slug.truncate(SLUG_LENGTH);
    slug.trim_end_matches('-').into()
}

#[cfg(test)]
mod tests {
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
}
