//! The files that make a later run quicker, or let it know a program's binary. Any of them may be missing.

use super::codec::{encode, hash};
use super::launch::DeviceName;
use std::path::{Path, PathBuf};

pub const VARIANTS: &str = "variants";
pub const SOURCES: &str = "sources";

/// It holds the [`sealed`] binary.
pub fn variant(cache: &Path, device: &DeviceName, options: &str, source: &str) -> PathBuf {
    let key = hash(&[&encode(device)[..], options.as_bytes(), b"\0", source.as_bytes()].concat());
    cache.join(VARIANTS).join(format!("{key:032x}"))
}

/// It holds the `Source` that the binary was built from, [`sealed`].
pub fn source_of(cache: &Path, binary: &[u8]) -> PathBuf {
    cache.join(SOURCES).join(format!("{:032x}", hash(binary)))
}

/// Drivers trust a binary, and may crash on a damaged one.
pub fn sealed(content: &[u8]) -> Vec<u8> {
    [&hash(content).to_le_bytes(), content].concat()
}

pub fn read_sealed(path: &Path) -> Option<Vec<u8>> {
    let file = std::fs::read(path).ok()?;
    let (seal, content) = file.split_first_chunk()?;
    (*seal == hash(content).to_le_bytes()).then(|| content.into())
}
