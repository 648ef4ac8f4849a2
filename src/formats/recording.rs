//! A space whose every config has been measured, read from Kernel Tuner's cache format.

use crate::model::config::Config;
use crate::model::error::{ErrorKind, Result};
use crate::model::expr::Value;
use crate::model::text;
use crate::tuner::Rng;
use crate::tuner::search::Domain;
use crate::tuner::space::{Point, Size};
use flate2::read::MultiGzDecoder;
use rand::RngExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

/// Unpacked.
const LARGEST_RECORDING: u64 = 2 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(crate) struct Recording {
    names: Vec<String>,
    values: Vec<Vec<Value>>,
    /// Sorted by point. A time is `None` for a config that failed.
    results: Vec<(Point, Option<f64>)>,
}

#[derive(Deserialize)]
struct Cache<'a> {
    tune_params_keys: Vec<String>,
    tune_params: HashMap<String, Vec<Value>>,
    #[serde(borrow)]
    cache: BTreeMap<String, &'a RawValue>,
}

impl Recording {
    pub fn new(
        names: Vec<String>,
        values: Vec<Vec<Value>>,
        mut results: Vec<(Point, Option<f64>)>,
    ) -> Recording {
        results.sort_by(|a, b| a.0.cmp(&b.0));
        results.dedup_by(|a, b| a.0 == b.0);
        Recording { names, values, results }
    }

    /// Plain or gzipped.
    pub fn read(path: &Path) -> Result<Recording> {
        let text =
            unpack(path).map_err(|error| error.to_string()).and_then(|bytes| text::decode(&bytes));
        let recording = text.and_then(|text| parse(&as_strict_json(&text)));
        recording.map_err(|why| {
            ErrorKind::Argument
                .error(format!("cannot read the recording {}: {why}", path.display()))
        })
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

fn unpack(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut file = BufReader::new(std::fs::File::open(path)?);
    let content: Box<dyn Read> = if file.fill_buf()?.starts_with(&GZIP_MAGIC) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    let mut bytes = Vec::new();
    if content.take(LARGEST_RECORDING + 1).read_to_end(&mut bytes)? as u64 > LARGEST_RECORDING {
        return Err(std::io::Error::other(format!(
            "it is beyond the limit of {LARGEST_RECORDING} bytes"
        )));
    }
    Ok(bytes)
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. They become `null`.
fn as_strict_json(mut text: &str) -> String {
    let mut strict = String::with_capacity(text.len());
    while let Some(start) = text.find(['"', 'N', 'I', '-']) {
        let (before, rest) = text.split_at(start);
        let word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word));
        let length = word
            .map_or_else(|| if rest.starts_with('"') { string_length(rest) } else { 1 }, str::len);
        strict.extend([before, word.map_or(&rest[..length], |_| "null")]);
        text = &rest[length..];
    }
    strict + text
}

/// Of the JSON string that `text` starts with, quotes included.
fn string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let end = text.bytes().position(|byte| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = byte == b'\\' && !was_escaped;
        byte == b'"' && !was_escaped
    });
    end.map_or(text.len(), |end| end + 1)
}

fn parse(text: &str) -> Result<Recording, String> {
    let Cache { tune_params_keys: names, mut tune_params, cache } = serde_json::from_str(text)
        .map_err(|error| format!("it is not a Kernel Tuner cache: {error}"))?;
    let lists = names.iter().map(|name| {
        tune_params.remove(name).ok_or_else(|| format!("`tune_params` lacks `{name}`"))
    });
    let mut values: Vec<Vec<Value>> = lists.collect::<Result<_, _>>()?;
    let mut results = Vec::with_capacity(cache.len());
    for (key, entry) in cache {
        let faulty = |why: String| format!("the entry {key:?} {why}");
        let fields: HashMap<std::borrow::Cow<'_, str>, &RawValue> =
            serde_json::from_str(entry.get()).map_err(|_| faulty("is not an object".into()))?;
        let field = |name: &str| {
            fields.get(name).and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok())
        };
        let point = names.iter().zip(&mut values).map(|(name, known)| {
            let value = field(name).ok_or_else(|| faulty(format!("has no value for `{name}`")))?;
            // A cache may outlive a change to the lists at its top.
            let index = known.iter().position(|known| *known == value).unwrap_or_else(|| {
                known.push(value);
                known.len() - 1
            });
            Ok(index as u32)
        });
        // A failure is a string in `time`, or stands under `__error__`.
        let time = field("time")
            .and_then(|time| time.as_float())
            .filter(|&time| time > 0.0 && !fields.contains_key("__error__"));
        results.push((point.collect::<Result<_, String>>()?, time));
    }
    let recording = Recording::new(names, values, results);
    recording.optimum().map(|_| recording).ok_or_else(|| "no config in it has a `time`".into())
}
