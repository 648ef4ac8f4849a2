//! Which existing files a report may replace.

use super::DOCTYPE;
use crate::error::Result;
use crate::formats::overwrite::refuse;
use std::io::Read;
use std::path::Path;

/// The store does not know where its specs and their sources lie, so any file may be one of them.
pub(crate) fn refuse_other_files(target: &Path) -> Result<()> {
    let is_named_so = target.extension().is_some_and(|extension| {
        extension.eq_ignore_ascii_case("html") || extension.eq_ignore_ascii_case("htm")
    });
    if is_named_so || !target.is_file() {
        return Ok(());
    }
    let mut start = Vec::new();
    let read = std::fs::File::open(target)
        .and_then(|file| file.take(DOCTYPE.len() as u64).read_to_end(&mut start));
    if read.is_ok() && DOCTYPE.as_bytes().starts_with(&start) {
        return Ok(());
    }
    refuse(target, "it is not a web page; name a file that ends in .html")
}
