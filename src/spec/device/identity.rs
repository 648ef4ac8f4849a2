//! The device ID: a readable name, and a hash of the fields that tell models apart.

use super::Device;
use crate::spec::digest::Digest;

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
mod tests;
