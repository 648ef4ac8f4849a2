//! Text files as editors save them, brought to one form so that equal text hashes equally.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The end-of-file mark that DOS tools append.
const CTRL_Z: u8 = 0x1A;

/// Bytes 0x80 to 0x9F, the only ones where Windows-1252 differs from Latin-1.
const WINDOWS_1252: [char; 32] = [
    '€', '\u{81}', '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', '\u{8D}', 'Ž', '\u{8F}',
    '\u{90}', '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', '\u{9D}', 'ž', 'Ÿ',
];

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

/// Decodes UTF-8, UTF-16, UTF-32 or Windows-1252 into text with LF line ends and no BOM.
pub(crate) fn decode(bytes: &[u8]) -> Result<String, String> {
    let text = match bytes {
        [0xFF, 0xFE, 0, 0, ..] => utf32(bytes, u32::from_le_bytes)?,
        [0, 0, 0xFE, 0xFF, ..] => utf32(bytes, u32::from_be_bytes)?,
        [0xFF, 0xFE, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ if !bytes.contains(&0) => utf8_or_windows_1252(bytes),
        _ => match unmarked_utf16(bytes) {
            Some(unit) => utf16(bytes, unit)?,
            None => utf8_or_windows_1252(bytes),
        },
    };
    if text.contains('\0') {
        return Err("not a text file: it holds a NUL character".into());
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

/// Falls back byte by byte, since a file that two editors have touched may hold both encodings.
fn utf8_or_windows_1252(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| match byte {
            0x80..=0x9F => WINDOWS_1252[usize::from(byte - 0x80)],
            _ => char::from(byte),
        }));
    }
    text
}

/// The byte order of UTF-16 without a BOM, if the bytes look like that.
fn unmarked_utf16(bytes: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    let (pairs, _) = bytes.as_chunks();
    // Line ends decide first: a swapped letter is often a Chinese one, a swapped line end never.
    let evidence = |unit: fn([u8; 2]) -> u16| {
        let units = || pairs.iter().copied().map(unit);
        let line_ends = units().filter(|unit| matches!(unit, 0x0A | 0x0D)).count();
        (line_ends, units().filter(|unit| matches!(unit, 0x09..=0x7E)).count())
    };
    let unit =
        [u16::from_le_bytes, u16::from_be_bytes].into_iter().max_by_key(|&unit| evidence(unit))?;
    // Code is mostly ASCII. Long comments in another script lower that share, so a smaller one
    // will do where there is too much of it to come from a few stray NULs.
    let (_, ascii) = evidence(unit);
    (ascii * 2 > pairs.len() || (ascii >= 8 && ascii * 8 >= pairs.len())).then_some(unit)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let damaged = || "not a text file: it starts as UTF-16 but is damaged".to_owned();
    let (units, [] | [CTRL_Z]) = bytes.as_chunks() else {
        return Err(damaged());
    };
    char::decode_utf16(units.iter().copied().map(unit)).map(|c| c.map_err(|_| damaged())).collect()
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String, String> {
    let damaged = || "not a text file: it starts as UTF-32 but is damaged".to_owned();
    let (units, [] | [CTRL_Z]) = bytes.as_chunks() else {
        return Err(damaged());
    };
    units.iter().map(|&quad| char::from_u32(unit(quad)).ok_or_else(damaged)).collect()
}

#[cfg(test)]
mod tests;
