//! Configs with their measured times, read from a Kernel Tuner cache, a T4 file or cltune's CSV.

mod csv;
mod json;
mod kernel_tuner;
mod t4;
#[cfg(test)]
mod tests;

use crate::model::config::Config;
use crate::model::error::{ErrorKind, Result};
use crate::model::expr::Value;
use crate::model::text;
use crate::tuner::Rng;
use crate::tuner::search::Domain;
use crate::tuner::space::{Point, Size};
use flate2::read::MultiGzDecoder;
use rand::RngExt;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// Unpacked.
const LARGEST_RECORDING: u64 = 2 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const UNKNOWN_FORMAT: &str = "it is not a Kernel Tuner cache, a T4 file or cltune's own CSV";
const CUT_TOO_SHORT: &str = "it is cut short before its first config with a time";

pub(crate) struct Recording {
    names: Vec<String>,
    values: Vec<Vec<Value>>,
    /// Sorted by point. A time is in milliseconds, or `None` for a config that failed.
    results: Vec<(Point, Option<f64>)>,
    is_cut_short: bool,
}

/// A config's values in the order of the parameters, and its time.
type Row = (Vec<Value>, Option<f64>);

impl Recording {
    pub fn new(
        names: Vec<String>,
        values: Vec<Vec<Value>>,
        mut results: Vec<(Point, Option<f64>)>,
    ) -> Recording {
        results.sort_by(|a, b| a.0.cmp(&b.0));
        results.dedup_by(|a, b| a.0 == b.0);
        Recording { names, values, results, is_cut_short: false }
    }

    /// `listed` has each parameter's values as far as the file declares them.
    fn from_rows(names: Vec<String>, listed: Vec<Vec<Value>>, rows: Vec<Row>) -> Recording {
        let mut values = listed;
        values.resize(names.len(), Vec::new());
        let mut results: Vec<_> = rows.iter().map(|(_, time)| (Point::new(), *time)).collect();
        for (column, values) in values.iter_mut().enumerate() {
            let places = |values: &[Value]| values.iter().cloned().zip(0..).collect();
            let mut known: HashMap<Value, u32> = places(values);
            let declared = values.len();
            let met = rows.iter().map(|(row, _)| &row[column]);
            values.extend(met.filter(|&value| known.insert(value.clone(), 0).is_none()).cloned());
            // The search takes neighbours in a list for similar values.
            let number = |value: &Value| value.as_float().unwrap_or(f64::INFINITY);
            values[declared..].sort_by(|a, b| number(a).total_cmp(&number(b)));
            known = places(values);
            for ((point, _), (row, _)) in results.iter_mut().zip(&rows) {
                point.push(known[&row[column]]);
            }
        }
        Recording::new(names, values, results)
    }

    /// The content tells the format, and whether it is gzipped.
    pub fn read(path: &Path) -> Result<Recording> {
        let file = std::fs::File::open(path).map_err(|error| error.to_string());
        file.and_then(|file| parse(BufReader::new(file))).map_err(|why| {
            ErrorKind::Argument
                .error(format!("cannot read the recording {}: {why}", path.display()))
        })
    }

    /// Whether the file ends early, so that this holds only the entries that were whole.
    pub fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// Each recorded config with its time, or `None` if it failed.
    pub fn configs(&self) -> impl Iterator<Item = (Config, Option<f64>)> {
        self.results.iter().map(|(point, time)| {
            let values = self.values.iter().zip(point).map(|(all, &at)| all[at as usize].clone());
            (Config::new(self.names.iter().cloned().zip(values)), *time)
        })
    }

    pub fn time(&self, point: &[u32]) -> Option<f64> {
        self.results[self.place(point)?].1
    }

    /// `None` if no config works.
    pub fn optimum(&self) -> Option<f64> {
        self.results.iter().filter_map(|(_, time)| *time).reduce(f64::min)
    }

    /// The results for those of `other`'s configs that this has too, with parameters matched by name.
    pub fn in_terms_of(&self, other: &Recording) -> Vec<(Point, Option<f64>)> {
        let shared = other.names.iter().zip(&other.values).map(|(name, wanted)| {
            let own = self.names.iter().position(|own| own == name)?;
            Some((
                own,
                self.values[own]
                    .iter()
                    .map(|value| wanted.iter().position(|known| known == value))
                    .collect::<Vec<_>>(),
            ))
        });
        let Some(shared) = shared.collect::<Option<Vec<_>>>() else { return Vec::new() };
        let translated = self.results.iter().filter_map(|(point, time)| {
            let point: Point = shared
                .iter()
                .map(|(own, indices)| Some(indices[point[*own] as usize]? as u32))
                .collect::<Option<_>>()?;
            other.place(&point).map(|_| (point, *time))
        });
        translated.collect()
    }

    fn place(&self, point: &[u32]) -> Option<usize> {
        self.results.binary_search_by(|(known, _)| known[..].cmp(point)).ok()
    }
}

impl Domain for Recording {
    fn values(&self) -> &[Vec<Value>] {
        &self.values
    }

    fn size(&self) -> Size {
        Size { configs: self.results.len() as u64, is_estimate: false }
    }

    fn nth(&mut self, rank: u64) -> Option<Point> {
        self.results.get(rank as usize).map(|(point, _)| point.clone())
    }

    fn sample(&mut self, rng: &mut Rng) -> Option<Point> {
        self.nth(rng.random_range(0..self.results.len().max(1) as u64))
    }

    fn holds(&mut self, point: &[u32]) -> bool {
        self.place(point).is_some()
    }
}

fn parse(file: impl BufRead) -> Result<Recording, String> {
    let (bytes, is_stream_cut) = unpack(file).map_err(|error| error.to_string())?;
    let text = text::decode(&bytes)?;
    drop(bytes);
    if text.trim().is_empty() && !is_stream_cut {
        return Err("it is empty".into());
    }
    let (recording, is_text_cut) = if csv::is_start_of(&text) {
        (csv::read(&text)?, false)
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
    let is_cut_short = is_stream_cut || is_text_cut;
    match recording.optimum() {
        Some(_) => Ok(Recording { is_cut_short, ..recording }),
        None if is_cut_short => Err(CUT_TOO_SHORT.into()),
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
