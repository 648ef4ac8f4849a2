//! The device ID: a readable name, and a hash of the fields that tell models apart.

use super::Device;
use crate::spec::digest::Digest;

/// Stored beside every ID, with the raw fields, so that a later scheme can migrate old ones.
pub(super) const SCHEME: u32 = 1;

const SLUG_LENGTH: usize = 32;
const HASH_DIGITS: usize = 10;

/// What Mesa appends in brackets, beside the kernel's release.
const SOFTWARE: [&str; 4] = ["LLVM", "DRM", "ACO", "Mesa"];

/// What Mesa puts just before the kernel's release.
const BEFORE_RELEASE: &str = "DRM ";

impl Device {
    /// A stored device, under the ID that it has today. The first release of cltune left a kernel's
    /// release such as `6.12.38+deb13-amd64` in the IDs of Mesa's devices.
    pub(crate) fn with_present_id(self) -> Device {
        match self.id_scheme == SCHEME && self.name.contains(BEFORE_RELEASE) {
            true => Device { id: id(&self), ..self },
            false => self,
        }
    }

    /// This device as the first release of cltune saw it, which was under one ID with other models.
    /// Its records do not say which model they are of, so they cannot be given today's ID.
    pub(crate) fn without_model(&self) -> Option<Device> {
        let former = self.model.as_ref().map(|_| Device { model: None, ..self.clone() })?;
        Some(Device { id: id(&former), ..former })
    }
}

/// Many Adreno models are named `QUALCOMM Adreno(TM)`, with a version of `OpenCL 2.0 Adreno(TM) 640`.
pub(super) fn model(name: &str, version: &str) -> Option<String> {
    let has_digit = |text: &&str| text.contains(|c: char| c.is_ascii_digit());
    let model = version.split_once("Adreno")?.1.split_whitespace().find(has_digit)?;
    (name.contains("Adreno") && !has_digit(&name)).then(|| model.into())
}

pub(super) fn id(device: &Device) -> String {
    // With the model at its end, the name is the one that newer drivers report.
    let name = clean(&format!("{} {}", device.name, device.model.as_deref().unwrap_or("")));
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
        let parts = inside.split([',', '/']).map(str::trim);
        let with_previous = parts.clone().zip([""].into_iter().chain(parts));
        let kept: Vec<&str> = with_previous
            .filter_map(|(part, previous)| (!is_version(part, previous)).then_some(part))
            .collect();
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

fn is_version(part: &str, previous: &str) -> bool {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let mut numbers = part.split(['.', '-']);
    let is_release = (0..3).all(|_| numbers.next().is_some_and(digits))
        || (previous.starts_with(BEFORE_RELEASE) && part.split('.').next().is_some_and(digits));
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
