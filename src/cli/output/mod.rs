//! Printing: results to standard output, and all else to standard error.

mod plot;
pub(super) mod program;
pub(super) mod progress;
pub(super) mod range;
pub(super) mod result;
pub(super) mod rewritten;

pub(super) use crate::wording::units;
pub(super) use crate::wording::{config, gist};

use crate::error::{ErrorKind, Result};
use crate::text::replace::replace;
use crate::trial::{Deadline, Failure};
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
    replace(path, text.as_bytes()).map_err(|error| {
        ErrorKind::Argument.error(format!("cannot write {}: {error}", path.display()))
    })
}

/// Text that ends with a failure's detail, and then the option that would have avoided it.
pub(super) fn with_option(text: &str, failure: Option<&Failure>) -> String {
    let hint = match failure.and_then(|failure| failure.limit) {
        Some((Deadline::Launch, _)) => "; --timeout sets the limit",
        Some((Deadline::Build, _)) => "; --build-timeout sets the limit",
        None => "",
    };
    // The first release stored the hint as part of the detail.
    format!("{}{hint}", text.trim_end_matches(hint))
}

pub(super) fn detail(failure: &Failure) -> String {
    with_option(&failure.detail, Some(failure))
}

/// A labelled message on standard error.
pub(super) fn say(label: &str, message: impl Display) {
    // In one write, so that neither a kill nor another sweep on the same log can cut the line.
    let line = format!("{label}: {message}\n");
    // There is nowhere left to report that this failed.
    let _ = progress::make_way(|| std::io::stderr().write_all(line.as_bytes()));
}

pub(super) fn indented(text: &str) -> String {
    Vec::from_iter(text.lines().map(|line| format!("  {line}").trim_end().to_string())).join("\n")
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
