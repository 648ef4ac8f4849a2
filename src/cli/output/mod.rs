//! Printing: results to standard output, and all else to standard error.

pub(super) mod progress;
pub(super) mod result;

pub(super) use crate::wording::units;
pub(super) use crate::wording::{config, gist};

use crate::error::{ErrorKind, Result};
use comfy_table::{Table, presets};
use std::fmt::Display;
use std::io::Write;
use std::path::Path;

/// A reader that has gone away, as `head` does, is no error.
pub(super) fn print(text: impl Display) -> Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(ErrorKind::Argument.error(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

pub(super) fn print_json(value: &serde_json::Value) -> Result<()> {
    print(format_args!("{value:#}"))
}

/// A failure leaves an existing file as it was.
pub(super) fn write_file(path: &Path, text: &str) -> Result<()> {
    let target = path.canonicalize().unwrap_or(path.into());
    let written = if target.exists() && !target.is_file() {
        // A device or a pipe must be written to, and not replaced.
        std::fs::write(&target, text)
    } else {
        let draft = target.with_extension(format!("{}.tmp", std::process::id()));
        let moved = std::fs::write(&draft, text).and_then(|()| std::fs::rename(&draft, &target));
        moved.inspect_err(|_| drop(std::fs::remove_file(&draft)))
    };
    written.map_err(|error| {
        ErrorKind::Argument.error(format!("cannot write {}: {error}", path.display()))
    })
}

/// A labelled message on standard error.
pub(super) fn say(label: &str, message: impl Display) {
    // In one write, so that neither a kill nor another sweep on the same log can cut the line.
    let line = format!("{label}: {message}\n");
    // There is nowhere left to report that this failed.
    let _ = progress::make_way(|| std::io::stderr().write_all(line.as_bytes()));
}

pub(super) fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    if !header.is_empty() {
        table.set_header(header.iter().copied());
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}
