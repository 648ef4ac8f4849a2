//! The CSV that `cltune export` writes, where it holds one device and problem. It may have been
//! through a spreadsheet, which chooses its own separator and decimal mark.

use super::{Recording, is_time};
use crate::formats::trials::csv::{FIRST, RESERVED, unguarded};
use crate::spec::expr::Value;
use crate::trial::FailureKind;
use csv::StringRecord;

const SEPARATORS: [u8; 3] = *b",;\t";
/// A title, empty rows or Excel's `sep=;` may stand above the header.
const LINES_ABOVE_HEADER: usize = 10;

/// Where a text's header is, and what separates its cells.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    lines_above: usize,
    separator: u8,
}

struct Row {
    line: u64,
    cells: StringRecord,
}

impl Layout {
    /// `None` if the text does not have cltune's header.
    pub fn of(text: &str) -> Option<Layout> {
        let mut lines = text.lines().take(LINES_ABOVE_HEADER + 1).enumerate();
        lines.find_map(|(lines_above, line)| {
            let is_header = |separator: &u8| {
                let names = line.split(char::from(*separator));
                let names = names.map(|name| name.trim().trim_matches('"'));
                FIRST.iter().all(|first| names.clone().any(|name| name.eq_ignore_ascii_case(first)))
            };
            SEPARATORS
                .into_iter()
                .find(is_header)
                .map(|separator| Layout { lines_above, separator })
        })
    }

    /// The header and the rows below it, without the empty ones.
    fn rows(self, text: &str) -> Result<Vec<Row>, String> {
        let start: usize = text.split_inclusive('\n').take(self.lines_above).map(str::len).sum();
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(self.separator).has_headers(false).flexible(true);
        let mut rows = Vec::new();
        for cells in builder.from_reader(&text.as_bytes()[start..]).into_records() {
            let cells = cells.map_err(|error| error.to_string())?;
            let line = cells.position().map_or(0, csv::Position::line) + self.lines_above as u64;
            if cells.iter().any(|cell| !cell.trim().is_empty()) {
                rows.push(Row { line, cells });
            }
        }
        Ok(rows)
    }
}

impl Row {
    /// A spreadsheet may leave out the empty cells at the end of a row.
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or("").trim()
    }

    /// `None` for a failure.
    fn time(&self, outcome: usize, time: usize) -> Result<Option<f64>, String> {
        let (line, outcome, time) = (self.line, self.cell(outcome), self.cell(time));
        if FailureKind::ALL.iter().any(|kind| kind.name() == outcome) {
            return Ok(None);
        }
        if outcome != "ok" {
            return Err(format!("line {line} has `{outcome}` for an outcome"));
        }
        let number = time.replace(',', ".").parse().ok().filter(is_time);
        number.map(Some).ok_or_else(|| format!("line {line} has `{time}` for a time"))
    }
}

pub(super) fn read(text: &str, layout: Layout) -> Result<Recording, String> {
    let rows = layout.rows(text)?;
    let (header, rows) = rows.split_first().ok_or("it has no header")?;
    let column = |name: &str| {
        (0..header.cells.len())
            .find(|&column| header.cell(column) == name)
            .ok_or_else(|| format!("it has no column `{name}`"))
    };
    let places = FIRST.into_iter().chain(["cold_cache", "outcome", "time_ms"]).map(column);
    // Only its place tells a parameter from a size.
    if !places.collect::<Result<Vec<_>, _>>()?.is_sorted() {
        return Err("its columns are not in the order in which they were exported".into());
    }
    let (outcome, time) = (column("outcome")?, column("time_ms")?);
    let parameters = column("cold_cache")? + 1..outcome;
    let names = parameters.clone().map(|column| RESERVED.restore(header.cell(column)).into());
    let has_commas = has_decimal_commas(rows, time, layout)?;
    let read_row = |row: &Row| {
        let line = row.line;
        if row.cells.iter().skip(header.cells.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(format!("line {line} has more cells than the header"));
        }
        let time = row.time(outcome, time)?;
        if (0..parameters.start).any(|column| row.cell(column) != rows[0].cell(column)) {
            return Err(format!(
                "line {line} is of another device or problem; export the trials of just one"
            ));
        }
        Ok((parameters.clone().map(|column| value(&row.cells[column], has_commas)).collect(), time))
    };
    let rows = rows.iter().map(read_row).collect::<Result<Vec<_>, _>>()?;
    Ok(Recording::from_rows(names.collect(), Vec::new(), rows))
}

/// The times show it, since they are nearly always fractions. If they have both marks, one of those
/// may be grouping thousands.
fn has_decimal_commas(rows: &[Row], time: usize, layout: Layout) -> Result<bool, String> {
    match [',', '.'].map(|mark| rows.iter().find(|row| row.cell(time).contains(mark))) {
        [Some(comma), Some(point)] => Err(format!(
            "line {} has the time `{}` and line {} has `{}`; save it with one decimal mark, and no mark for thousands",
            comma.line,
            comma.cell(time),
            point.line,
            point.cell(time)
        )),
        [comma, point] => Ok(comma.is_some() || (point.is_none() && layout.separator == b';')),
    }
}

/// A cell has no type, so what reads as a number or a boolean is one.
fn value(cell: &str, has_decimal_commas: bool) -> Value {
    let plain = if has_decimal_commas { cell.replace(',', ".") } else { cell.into() };
    let literal = serde_json::from_str::<Value>(&plain.to_lowercase()).ok();
    literal.filter(|value| value.as_float().is_some()).unwrap_or_else(|| unguarded(cell).into())
}
