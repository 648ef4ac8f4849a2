//! Configs, logs and commands for people to read.

pub(crate) mod rewrites;
pub(crate) mod units;
pub(crate) mod verdict;

use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use std::path::Path;

/// A config, with its parameters in the spec's order.
pub(crate) fn config(spec: &Spec, config: &Config) -> String {
    let pairs = spec.parameters.iter().filter_map(|parameter| {
        Some(format!("{}={}", parameter.name, config.get(&parameter.name)?))
    });
    let text = pairs.collect::<Vec<_>>().join(" ");
    if text.is_empty() { "(no parameters)".into() } else { text }
}

/// Without the many parameters of a rewritten spec that are at rest.
pub(crate) fn rewritten_config(spec: &Spec, config: &Config) -> String {
    let pairs = spec.parameters.iter().filter_map(|parameter| {
        let value =
            config.get(&parameter.name).filter(|it| parameter.baseline.as_ref() != Some(it))?;
        Some(format!(" {}={value}", parameter.name))
    });
    pairs.fold("rewritten:".into(), |text, pair| text + &pair)
}

/// The config that runs for a winner of this spec.
pub(crate) fn winner(spec: &Spec, winner: &Winner) -> String {
    match &winner.rewritten {
        Some(rewritten) => rewritten_config(&rewritten.spec, &rewritten.winner.config),
        None => config(spec, &winner.config),
    }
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
    shell_escape::unix::escape(word.into()).into()
}

/// What a result is about: "sum n=1000 on NVIDIA H200".
pub(crate) fn title(kernel: &str, problem: &Problem, device: &Device) -> String {
    format!("{} on {}", format!("{kernel} {problem}").trim_end(), device.name)
}

/// A problem's sizes, without its types.
pub(crate) fn sizes(problem: &Problem) -> String {
    Problem { sizes: problem.sizes.clone(), ..Problem::new() }.to_string()
}

/// Rising numbers as Slurm writes them, such as `0-2,5`.
pub(crate) fn ranges(numbers: &[u32]) -> String {
    let run = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run.iter().map(u32::to_string).collect(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(run).collect::<Vec<_>>().join(",")
}

/// A path as it must be typed for a command to take it for one.
pub(crate) fn shell_path(path: &Path) -> String {
    let is_bare = path.extension().is_none() && path.components().count() == 1;
    let text = path.to_string_lossy();
    shell_quoted(&if is_bare || text.starts_with('-') { format!("./{text}") } else { text.into() })
}
