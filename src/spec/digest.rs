//! Hashes that are stored, and so must never change between releases.

use sha2::{Digest as _, Sha256};
use std::fmt::Display;
use std::io::Read;

/// SHA-256 over a sequence of fields.
#[derive(Default)]
pub(crate) struct Digest(Sha256);

impl Digest {
    /// Each field carries its length, so `("ab", "c")` and `("a", "bc")` differ.
    pub fn bytes(&mut self, field: &[u8]) -> &mut Self {
        self.0.update((field.len() as u64).to_le_bytes());
        self.0.update(field);
        self
    }

    pub fn text(&mut self, field: impl Display) -> &mut Self {
        self.bytes(field.to_string().as_bytes())
    }

    /// The first 128 bits, in hexadecimal.
    pub fn hex(&self) -> String {
        self.0.clone().finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The hash of all that `reader` holds.
    pub fn of_stream(mut reader: impl Read) -> std::io::Result<String> {
        let mut digest = Digest::default();
        let mut block = vec![0; 1 << 16];
        loop {
            match reader.read(&mut block)? {
                0 => return Ok(digest.hex()),
                filled => digest.0.update(&block[..filled]),
            }
        }
    }
}
