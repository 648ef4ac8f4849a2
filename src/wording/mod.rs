//! Configs, logs and commands for people to read.

pub(crate) mod units;
pub(crate) mod verdict;

use crate::spec::Spec;
use crate::spec::config::Config;

/// A config, with its parameters in the spec's order.
pub(crate) fn config(spec: &Spec, config: &Config) -> String {
    let pairs = spec.parameters.iter().filter_map(|parameter| {
        Some(format!("{}={}", parameter.name, config.get(&parameter.name)?))
    });
    let text = pairs.collect::<Vec<_>>().join(" ");
    if text.is_empty() { "(no parameters)".into() } else { text }
}

/// The line of a log that says most: its first error, else its first line.
pub(crate) fn gist(detail: &str) -> &str {
    detail
        .lines()
        .find(|line| line.contains("error"))
        .or(detail.lines().next())
        .unwrap_or("")
        .trim()
}

/// One word for a POSIX shell, in quotes only if it needs them.
pub(crate) fn shell_quoted(word: &str) -> String {
    match !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_.+-/=,".contains(c)) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// Rising numbers as Slurm writes them, such as `0-2,5`.
pub(crate) fn ranges(numbers: &[u32]) -> String {
    let run = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(u32::to_string).collect(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(run).collect::<Vec<_>>().join(",")
}
