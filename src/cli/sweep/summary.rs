//! What a sweep says when it has finished one problem.

use crate::cli::console::why_no_winner;
use crate::cli::output::result::{Row, Shown, block, merged};
use crate::cli::output::{self, rewritten, units};
use crate::profile::winner::Verdict;
use crate::sweep::{CacheFit, Conclusion, SweepResult};
use crate::trial::race::Race;
use crate::wording::shell_quoted;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::time::Duration;

pub(crate) fn json(result: &SweepResult) -> Value {
    let spent = spent(result).map(|(part, time)| (part, time.as_nanos() as u64));
    let shard = result.shard.map(|(shard, size)| {
        json!({ "index": shard.index, "count": shard.count, "configs": size.configs })
    });
    let additions = json!({
        "baseline": result.baseline,
        "tried": result.tried,
        "valid_configs": result.size.configs,
        "valid_configs_estimated": result.size.is_estimate,
        "shard": shard,
        "new_trials": result.new_trials,
        "builds": builds(result),
        "failures": result.failure_counts(),
        "raced": matches!(result.conclusion, Conclusion::Raced(_)),
        "fits_in_cache": result.cache_fit().map(|(_, fit)| fit == CacheFit::Fits),
        "elapsed_ns": elapsed_ns(result),
        "spent_ns": BTreeMap::from(spent),
        "stopped_early": result.has_stopped_early,
        "busy": was_busy(result),
        "seed": result.seed,
        "rewriting": rewritten::json(result),
        "previous": result.previous.as_ref().map(|previous| json!({
            "version": previous.spec.version(),
            "time_ns": previous.evidence().time_ns,
            "ratio": result.winner().map(|winner| previous.ratio(winner)),
        })),
        "error": why_no_winner(result),
    });
    merged(Shown::of(result).json(), additions)
}

pub(crate) fn text(result: &SweepResult) -> String {
    let shown = Shown::of(result);
    let mut rows = vec![first_row(result)];
    rows.extend(shown.measured_rows());
    rows.push(("failed", failures(result)));
    if let Some(race) = result.race() {
        rows.extend(shown.coverage_rows(&race.lineup.range_limits));
    }
    rows.extend(rewriting(result, &shown));
    rows.extend(change(result).map(|change| ("before", change)));
    if let Some(winner) = result.winner() {
        let evidence = &winner.fastest().evidence;
        let rest = result.stages().filter_map(SweepResult::time_for_the_rest);
        if let Some(time) = rest.reduce(Duration::saturating_add) {
            let time = units::roughly(time);
            rows.push(("note", format!("the same command goes on with the search; trying every config that is left would take {time}")));
        }
        if evidence.verdict == Verdict::Inconclusive && !evidence.baseline_in_doubt {
            rows.push(("note", "the next sweep races again; a larger --budget or --tolerance, or a quieter machine, may settle it".into()));
        }
        if was_busy(result) {
            rows.push(("note", "the machine was busy, so on a quiet one the times and the winner may differ; --fresh measures again".into()));
        }
        rows.extend(cache_note(result).map(|note| ("note", note)));
    }
    if result.stages().any(|stage| stage.has_stopped_early) {
        let note =
            "the search stopped early, having long found nothing better; --evals makes it go on";
        rows.push(("note", note.into()));
    }
    rows.extend(cost(result));
    block(&shown.title(), &rows)
}

/// For one of the sizes of a range. The limits say why a gap may remain.
pub(super) fn line(result: &SweepResult) -> Option<String> {
    let (race, fastest) = (result.race()?, result.winner()?.fastest());
    let time = units::time(fastest.evidence.time_ns);
    let speedup = fastest.evidence.speedup.map(|it| format!(", {} the baseline", units::times(it)));
    let before = result.previous.as_ref().map(|previous| {
        format!(
            ", and {} in version {}",
            units::time(previous.evidence().time_ns),
            previous.spec.version()
        )
    });
    let limits = race.lineup.range_limits.iter().map(|limit| format!("; {limit}"));
    let rest = String::from_iter(speedup.into_iter().chain(before).chain(limits));
    Some(format!("{} {}: {time}{rest}", result.spec.name, result.problem))
}

/// How the best time has changed since the version before.
fn change(result: &SweepResult) -> Option<String> {
    let (previous, winner) = result.previous.as_ref().zip(result.winner())?;
    let (name, version) = (&result.spec.name, previous.spec.version());
    let [old, new] =
        [&version, &result.spec.version()].map(|it| format!("{}@{it}", shell_quoted(name)));
    Some(format!(
        "version {version} took {} on {:.10}, and this one takes {} as long\n`cltune compare {old} {new}` races the two",
        units::time(previous.evidence().time_ns),
        previous.evidence().measured_at,
        units::times(previous.ratio(winner)),
    ))
}

fn first_row(result: &SweepResult) -> Row {
    let Some((shard, size)) = result.shard else {
        let winner = result.winner().map(|winner| output::config(&result.spec, &winner.config));
        return ("winner", winner.unwrap_or("none".into()));
    };
    let (tried, about) = (result.tried, if size.is_estimate { "about " } else { "" });
    let configs = units::count(size.configs, "config");
    let next = "import every shard, then sweep to race the best";
    ("shard", format!("{shard} has tried {tried} of its {about}{configs}; {next}"))
}

/// They follow the rows of the user's own source.
fn rewriting(result: &SweepResult, shown: &Shown<'_>) -> Vec<Row> {
    let swept = result.second_stage();
    let is_served = |race: &&Race| result.rewritten().is_some_and(|it| *it.winner == race.winner);
    let race = swept.and_then(SweepResult::race).filter(is_served);
    let mut rows = shown.rewritten_rows(race.map_or(&[], |race| &race.lineup.range_limits));
    rows.extend(rewritten::absence(result));
    let has_failures = |swept: &&SweepResult| !swept.failures().is_empty();
    rows.extend(swept.filter(has_failures).map(|swept| ("failed", failures(swept))));
    rows.extend(rewritten::notes(result).iter().map(|note| ("note", note.clone())));
    rows
}

fn failures(result: &SweepResult) -> String {
    let lines = result.failures().into_iter().map(|(kind, failures)| {
        let example = output::detail(failures[0]);
        format!("{} {}, such as: {}", failures.len(), kind.name(), output::gist(&example))
    });
    let lines: Vec<String> = lines.collect();
    if lines.is_empty() { "none".into() } else { lines.join("\n") }
}

fn cache_note(result: &SweepResult) -> Option<String> {
    let (bytes, fit) = result.cache_fit().filter(|_| !result.problem.cold_cache)?;
    let fit = match fit {
        CacheFit::Fits => {
            format!("fits in the device's cache of {}", units::bytes(result.device.cache_size))
        }
        CacheFit::MayFit => "may fit in the device's cache".into(),
        CacheFit::Exceeds => return None,
    };
    Some(format!("the data, {}, {fit}; --cold-cache times it from memory", units::bytes(bytes)))
}

fn cost(result: &SweepResult) -> Vec<Row> {
    let run = format!(
        "{} and {} in {}",
        units::count(result.stages().map(|stage| stage.new_trials).sum(), "new trial"),
        units::count(builds(result), "build"),
        units::time(elapsed_ns(result))
    );
    let parts = spent(result).map(|(part, time)| format!("{part} {:.1} s", time.as_secs_f64()));
    let has_raced = result.stages().any(|stage| matches!(stage.conclusion, Conclusion::Raced(_)));
    match result.conclusion {
        _ if has_raced => vec![("this run", run), ("spent on", parts.join(", "))],
        Conclusion::Standing(_) => vec![("this run", run + "; the stored result stands")],
        _ => vec![("this run", run)],
    }
}

// These count the sweep of the rewritten spec too.

fn builds(result: &SweepResult) -> u64 {
    result.stages().map(|stage| stage.builds as u64).sum()
}

fn elapsed_ns(result: &SweepResult) -> u64 {
    result.stages().map(|stage| stage.elapsed.as_nanos() as u64).sum()
}

fn was_busy(result: &SweepResult) -> bool {
    result.stages().any(|stage| stage.was_busy)
}

fn spent(result: &SweepResult) -> [(&'static str, Duration); 5] {
    let mut parts = result.spending.parts();
    let later = result.second_stage().into_iter().flat_map(|stage| stage.spending.parts());
    parts.iter_mut().zip(later).for_each(|((_, time), (_, more))| *time += more);
    parts
}
