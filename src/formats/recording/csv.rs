//! The CSV that `cltune export` writes, where it holds one device and problem.

use super::{Recording, is_time};
use crate::formats::trials::csv::{FIRST, RESERVED, unguarded};
use crate::spec::expr::Value;
use crate::trial::FailureKind;

pub(super) fn is_start_of(text: &str) -> bool {
    let header = text.lines().next().unwrap_or("");
    header.split(',').map(|name| name.trim_matches('"')).take(FIRST.len()).eq(FIRST)
}

pub(super) fn read(text: &str) -> Result<Recording, String> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().map_err(|error| error.to_string())?.clone();
    let column = |name: &str| {
        header
            .iter()
            .position(|own| own == name)
            .ok_or_else(|| format!("it has no column `{name}`"))
    };
    let (outcome, time) = (column("outcome")?, column("time_ms")?);
    let parameters = column("cold_cache")? + 1..outcome;
    let names = parameters.clone().map(|column| RESERVED.restore(&header[column]).into());
    let (mut first, mut rows) = (None, Vec::new());
    for record in reader.records() {
        let record = record.map_err(|error| error.to_string())?;
        let line = record.position().map_or(0, csv::Position::line);
        let first = first.get_or_insert_with(|| record.clone());
        if (0..parameters.start).any(|column| record[column] != first[column]) {
            return Err(format!(
                "line {line} is of another device or problem; export the trials of just one"
            ));
        }
        let is_failure = FailureKind::ALL.iter().any(|kind| kind.name() == &record[outcome]);
        if !is_failure && &record[outcome] != "ok" {
            return Err(format!("line {line} has `{}` for an outcome", &record[outcome]));
        }
        let time = (!is_failure).then(|| {
            let number = record[time].parse().ok().filter(is_time);
            number.ok_or_else(|| format!("line {line} has `{}` for a time", &record[time]))
        });
        let values = parameters.clone().map(|column| value(&record[column]));
        rows.push((values.collect(), time.transpose()?));
    }
    Ok(Recording::from_rows(names.collect(), Vec::new(), rows))
}

/// A cell has no type, so what reads as a number or a boolean is one.
fn value(cell: &str) -> Value {
    let literal = serde_json::from_str::<Value>(&cell.to_lowercase()).ok();
    literal.filter(|value| value.as_float().is_some()).unwrap_or_else(|| unguarded(cell).into())
}
