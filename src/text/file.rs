//! Text files as editors save them, brought to one form so that equal text hashes equally.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The end-of-file mark that DOS tools append.
const CTRL_Z: u8 = 0x1A;

/// Reads and decodes a file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<String> {
    // The size in the metadata is no bound: devices and pipes report 0.
    let mut bytes = Vec::new();
    File::open(path)?.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        let message = format!("the file is larger than the limit of {}", size(limit));
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    decode(&bytes).map_err(|message| io::Error::new(io::ErrorKind::InvalidData, message))
}

/// Gives text with LF line ends and no byte-order mark. UTF-16 and UTF-32 need their mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, String> {
    // A DOS tool appends one byte, even to a file of wider units.
    let unpadded = bytes.strip_suffix(&[CTRL_Z]).filter(|rest| rest.len().is_multiple_of(2));
    let bytes = unpadded.unwrap_or(bytes);
    let text = match (bytes, Encoding::for_bom(bytes)) {
        ([0xFF, 0xFE, 0, 0, ..], _) => utf32(bytes, u32::from_le_bytes),
        ([0, 0, 0xFE, 0xFF, ..], _) => utf32(bytes, u32::from_be_bytes),
        (_, Some((utf16, _))) if utf16 != UTF_8 => {
            utf16.decode_without_bom_handling_and_without_replacement(bytes).map(String::from)
        }
        _ => Some(utf8_or_windows_1252(bytes)),
    };
    let text = text.ok_or("not a text file: it starts as UTF-16 or UTF-32 but is damaged")?;
    if text.contains('\0') {
        return Err("not a text file: it holds a NUL character. \
            If it is UTF-16 without a byte-order mark, save it as UTF-8"
            .into());
    }
    let text = text.trim_start_matches('\u{FEFF}').trim_end_matches(char::from(CTRL_Z));
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

fn size(bytes: u64) -> String {
    const MIB: u64 = 1 << 20;
    if bytes >= MIB && bytes.is_multiple_of(MIB) {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{bytes} bytes")
    }
}

/// A file that two editors have touched may hold both encodings.
fn utf8_or_windows_1252(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks().flat_map(|chunk| {
        [chunk.valid().into(), WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0]
    });
    chunks.collect()
}

/// `encoding_rs` has no UTF-32.
fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    units.iter().map(|&quad| char::from_u32(unit(quad))).collect()
}

#[cfg(test)]
mod tests;
