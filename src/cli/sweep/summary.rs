//! What a sweep says when it has finished one problem.

use crate::cli::console::why_no_winner;
use crate::cli::output::result::{Shown, block, merged};
use crate::cli::output::{self, units};
use crate::profile::winner::Verdict;
use crate::sweep::{CacheFit, Conclusion, SweepResult};
use serde_json::{Value, json};
use std::collections::BTreeMap;

type Row = (&'static str, String);

pub(super) fn json(result: &SweepResult) -> Value {
    let failures = result.failures().into_iter().map(|(kind, all)| (kind.name(), all.len()));
    let spent = result.spending.parts().map(|(part, time)| (part, time.as_nanos() as u64));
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
        "builds": result.builds,
        "failures": BTreeMap::from_iter(failures),
        "raced": matches!(result.conclusion, Conclusion::Raced(_)),
        "fits_in_cache": result.cache_fit().map(|(_, fit)| fit == CacheFit::Fits),
        "elapsed_ns": result.elapsed.as_nanos() as u64,
        "spent_ns": BTreeMap::from(spent),
        "stopped_early": result.has_stopped_early,
        "busy": result.was_busy,
        "seed": result.seed,
        "error": why_no_winner(result),
    });
    merged(Shown::of(result).json(), additions)
}

pub(super) fn text(result: &SweepResult) -> String {
    let shown = Shown::of(result);
    let mut rows = vec![first_row(result)];
    rows.extend(shown.measured_rows());
    rows.push(("failed", failures(result)));
    if let Some(race) = result.race() {
        rows.extend(shown.coverage_rows(&race.lineup.range_limits));
        let evidence = &race.winner.evidence;
        if let Some(time) = result.time_for_the_rest() {
            let time = units::roughly(time);
            rows.push(("note", format!("the same command goes on with the search; trying every config that is left would take {time}")));
        }
        if evidence.verdict == Verdict::Inconclusive && !evidence.baseline_in_doubt {
            rows.push(("note", "the next sweep races again; a larger --budget or --tolerance, or a quieter machine, may settle it".into()));
        }
        if result.was_busy {
            rows.push(("note", "the machine was busy, so on a quiet one the times and the winner may differ; --fresh measures again".into()));
        }
        rows.extend(cache_note(result).map(|note| ("note", note)));
    }
    if result.has_stopped_early {
        let note =
            "the search stopped early, having long found nothing better; --evals makes it go on";
        rows.push(("note", note.into()));
    }
    rows.extend(cost(result));
    block(&shown.title(), &rows)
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
        units::count(result.new_trials, "new trial"),
        units::count(result.builds as u64, "build"),
        units::time(result.elapsed.as_nanos() as u64)
    );
    let parts =
        result.spending.parts().map(|(part, time)| format!("{part} {:.1} s", time.as_secs_f64()));
    match result.conclusion {
        Conclusion::Raced(_) => vec![("this run", run), ("spent on", parts.join(", "))],
        Conclusion::Standing(_) => vec![("this run", run + "; the stored result stands")],
        _ => vec![("this run", run)],
    }
}
