//! A rewritten winner, and how rewriting went, as `sweep`, `best` and `advise` show them.

use super::result::{Row, Shown, merged};
use crate::profile::winner::Rewritten;
use crate::sweep::{RewriteResult, SweepResult};
use crate::wording::{rewrites, units};
use serde_json::{Value, json};

impl Shown<'_> {
    /// Its figures are `null` unless it was measured for this very device, driver and problem.
    pub(super) fn rewritten_json(&self) -> Option<Value> {
        let (Rewritten { changes, gain, .. }, shown) = self.of_rewritten()?;
        let gain = json!({ "gain": shown.winner.map(|_| gain.ratio) });
        Some(merged(merged(shown.figures(), json!(changes)), gain))
    }

    /// No rows if there is no rewritten winner. `limits` says why its range is not wider.
    pub fn rewritten_rows(&self, limits: &[String]) -> Vec<Row> {
        let Some((rewritten, shown)) = self.of_rewritten() else { return Vec::new() };
        let (changes, evidence) = (&rewritten.changes, &rewritten.winner.evidence);
        let gain = rewrites::gain(self.spec, rewritten);
        // The gap keeps its figures apart from those of the user's own source.
        let mut rows = vec![
            ("", String::new()),
            match shown.winner {
                Some(_) => ("rewritten", gain),
                None => {
                    let (time, problem) =
                        (units::time(evidence.time_ns), &rewritten.winner.problem);
                    ("rewritten", format!("{time} at {problem}, where {gain}"))
                }
            },
        ];
        let lines = changes.rewrites.iter().map(String::as_str);
        let lines: Vec<&str> = lines.chain([rewrites::order_of_sums(changes)]).collect();
        rows.push(("rewrites", lines.join("\n")));
        if !changes.assumptions.is_empty() {
            rows.push(("assumes", changes.assumptions.join("\n")));
        }
        rows.extend(shown.measured_rows());
        rows.extend(shown.coverage_rows(limits));
        rows
    }

    fn of_rewritten(&self) -> Option<(&Rewritten, Shown<'_>)> {
        let rewritten = self.rewritten?;
        let winner = &*rewritten.winner;
        let is_measured_here = winner.device == self.device.id
            && winner.driver == self.device.driver
            && winner.problem == *self.problem;
        let shown = Shown {
            config: Some(&winner.config),
            winner: is_measured_here.then_some(winner),
            rewritten: None,
            ..*self
        };
        Some((rewritten, shown))
    }
}

/// Why a kernel that was to be rewritten has no rewritten winner.
pub(in crate::cli) fn absence(result: &SweepResult) -> Option<Row> {
    let why = match result.rewriting.as_ref().filter(|_| result.rewritten().is_none())? {
        RewriteResult::Refused(why) => format!("no: {why}"),
        RewriteResult::Failed(why) => format!("no, since its sweep ended with an error: {why}"),
        RewriteResult::Swept { result: swept, .. } => match (swept.no_winner(), swept.shard) {
            (Some(why), _) => format!("no: {}", why.describe(&swept.spec)),
            (None, Some(_)) => format!("this shard has tried {}", configs(swept)),
            (None, None) => format!(
                "no gain: of {}, none was shown to be faster than the winner above",
                configs(swept)
            ),
        },
    };
    Some(("rewritten", why))
}

fn configs(swept: &SweepResult) -> String {
    units::count(swept.tried, "rewritten config")
}

/// The rewrites that were left out, and why.
pub(in crate::cli) fn notes(result: &SweepResult) -> &[String] {
    match &result.rewriting {
        Some(RewriteResult::Swept { notes, .. }) => notes,
        _ => &[],
    }
}

/// The field `rewriting` of a sweep's result.
pub(in crate::cli) fn json(result: &SweepResult) -> Option<Value> {
    let (refused, error) = match result.rewriting.as_ref()? {
        RewriteResult::Refused(why) => (Some(why), None),
        RewriteResult::Failed(why) => (None, Some(why.clone())),
        RewriteResult::Swept { result, .. } => {
            (None, result.no_winner().map(|why| why.describe(&result.spec)))
        }
    };
    let swept = result.second_stage();
    Some(json!({
        "refused": refused,
        "error": error,
        "notes": notes(result),
        "tried": swept.map(|swept| swept.tried),
        "valid_configs": swept.map(|swept| swept.size.configs),
        "new_trials": swept.map(|swept| swept.new_trials),
        "failures": swept.map(SweepResult::failure_counts),
        "elapsed_ns": swept.map(|swept| swept.elapsed.as_nanos() as u64),
    }))
}
