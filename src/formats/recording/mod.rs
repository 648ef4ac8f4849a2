//! Reads a recording from a Kernel Tuner cache, a T4 file or cltune's CSV.

mod csv;
mod json;
mod kernel_tuner;
mod t4;
#[cfg(test)]
mod tests;

use crate::error::{ErrorKind, Result};
use crate::search::recording::Recording;
use crate::text::file;
use flate2::read::MultiGzDecoder;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// Unpacked.
const LARGEST_RECORDING: u64 = 2 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const UNKNOWN_FORMAT: &str = "it is not a Kernel Tuner cache, a T4 file or cltune's own CSV";
const CUT_TOO_SHORT: &str = "it is cut short before its first config with a time";

/// The content tells the format, and whether it is gzipped.
pub(crate) fn read(path: &Path) -> Result<Recording> {
    let file = std::fs::File::open(path).map_err(|error| error.to_string());
    file.and_then(|file| parse(BufReader::new(file))).map_err(|why| {
        ErrorKind::Argument.error(format!("cannot read the recording {}: {why}", path.display()))
    })
}

fn parse(file: impl BufRead) -> Result<Recording, String> {
    let (bytes, is_stream_cut) = unpack(file).map_err(|error| error.to_string())?;
    let text = file::decode(&bytes)?;
    drop(bytes);
    if text.trim().is_empty() && !is_stream_cut {
        return Err("it is empty".into());
    }
    let (mut recording, is_text_cut) = if let Some(layout) = csv::Layout::of(&text) {
        (csv::read(&text, layout)?, false)
    } else {
        let text = json::strict(&text);
        let document = json::Document::read(&text)?;
        let recording = match document.list {
            Some(json::List::Cache) => kernel_tuner::read(&document)?,
            Some(json::List::Results) => t4::read(&document)?,
            None if document.is_cut_short() => return Err(CUT_TOO_SHORT.into()),
            None => return Err(format!("{UNKNOWN_FORMAT}: it has no `cache` and no `results`")),
        };
        (recording, document.is_cut_short())
    };
    recording.is_cut_short = is_stream_cut || is_text_cut;
    match recording.optimum() {
        Some(_) => Ok(recording),
        None if recording.is_cut_short => Err(CUT_TOO_SHORT.into()),
        None => Err("no config in it has a `time`".into()),
    }
}

/// The content, and whether it is only the start of a gzip stream.
fn unpack(mut file: impl BufRead) -> io::Result<(Vec<u8>, bool)> {
    let content: &mut dyn Read = match file.fill_buf()?.starts_with(&GZIP_MAGIC) {
        true => &mut MultiGzDecoder::new(file),
        false => &mut file,
    };
    let mut bytes = Vec::new();
    match content.take(LARGEST_RECORDING + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 > LARGEST_RECORDING => {
            Err(io::Error::other(format!("it is beyond the limit of {LARGEST_RECORDING} bytes")))
        }
        Ok(_) => Ok((bytes, false)),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok((bytes, true)),
        Err(error) => Err(error),
    }
}

/// Zero, a negative number and infinity are how some tools mark a failure.
fn is_time(number: &f64) -> bool {
    number.is_finite() && *number > 0.0
}
