//! Trials, each committed as it ends.

use super::{Store, SweepKey, from_json, to_json, unreadable};
use crate::error::Result;
use crate::profile::winner::Clock;
use crate::spec::config::Config;
use crate::trial::{Deadline, Failure, FailureKind, Timing, Trial};
use rusqlite::{Row, params};
use std::time::{Duration, SystemTime};

/// With max(), SQLite takes the other columns from the row that has the maximum.
const LATEST: &str = "
    SELECT config, outcome, detail, samples_ns, estimate_ns, limit_name, limit_ns, max(measured_at) AS latest, origin
    FROM trials WHERE sweep = ?1 AND (outcome = 'wrong' OR config NOT IN (SELECT config FROM convictions WHERE sweep = ?1))
    GROUP BY config";

/// How and where a trial was timed.
#[derive(Default)]
pub(crate) struct Provenance {
    pub clock: Option<Clock>,
    /// Times from one origin can be compared. Those from two may be from a faster and a slower node.
    pub origin: Option<String>,
    /// It was asked for in place of what the store had.
    pub is_fresh: bool,
}

impl Store {
    /// Supersedes any earlier trial of its config, and deletes nothing.
    pub fn add_trial(&self, sweep: SweepKey, trial: &Trial, provenance: &Provenance) -> Result<()> {
        let Provenance { clock, origin, is_fresh } = provenance;
        let (timing, failure) = (trial.result.as_ref().ok(), trial.result.as_ref().err());
        let limit = failure.and_then(|failure| failure.limit);
        let integer = |nanoseconds: u128| i64::try_from(nanoseconds).unwrap_or(i64::MAX);
        self.write(|connection| {
            let config = to_json(&trial.config)?;
            let mut insert = connection.prepare_cached(
                "INSERT INTO trials VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
            )?;
            let added = insert.execute(params![
                sweep.0,
                config,
                sweep.stamp(connection, &config)?,
                trial.outcome(),
                failure.map(|failure| &failure.detail),
                timing.map(|timing| to_json(&timing.samples_ns)).transpose()?,
                timing.map(|timing| integer(timing.estimate_ns.into())),
                timing.and(*clock).map(|clock| if clock == Clock::Host {
                    "host"
                } else {
                    "device"
                }),
                limit.map(|(deadline, _)| limit_name(deadline)),
                limit.map(|(_, limit)| integer(limit.as_nanos())),
                origin,
                is_fresh,
            ]);
            added.map(drop)
        })
    }

    /// The latest trial of each config, oldest first.
    pub fn trials(&self, sweep: SweepKey) -> Result<Vec<Trial>> {
        self.query(&format!("{LATEST} ORDER BY latest"), [sweep.0], read)
    }

    /// So many of the fastest configs of each origin, with it. First come all the first places.
    pub fn leaders(&self, sweep: SweepKey, places: u32) -> Result<Vec<(Option<String>, Config)>> {
        let sql = format!(
            "SELECT origin, config FROM (
                 SELECT *, row_number() OVER (PARTITION BY origin ORDER BY estimate_ns, config) AS place
                 FROM ({LATEST}) WHERE outcome = 'ok')
             WHERE place <= ?2 ORDER BY place, estimate_ns, config"
        );
        self.query(&sql, params![sweep.0, places], |row| Ok((row.get(0)?, from_json(row, 1)?)))
    }

    /// The latest trial of each config, after the time when that config was first tried, and in
    /// that order.
    pub fn history(&self, sweep: SweepKey) -> Result<Vec<(SystemTime, Trial)>> {
        let sql = format!(
            "SELECT *, (SELECT min(measured_at) FROM trials WHERE sweep = ?1 AND config = last.config) AS began
             FROM ({LATEST}) AS last ORDER BY began"
        );
        self.query(&sql, [sweep.0], |row| {
            let began = humantime::parse_rfc3339(row.get_ref(9)?.as_str()?);
            Ok((began.map_err(|error| unreadable(9, error))?, read(row)?))
        })
    }
}

pub(super) fn read(row: &Row<'_>) -> rusqlite::Result<Trial> {
    let config = from_json(row, 0)?;
    let outcome = row.get_ref(1)?.as_str()?;
    if outcome == "ok" {
        let timing = Timing {
            samples_ns: from_json(row, 3)?,
            estimate_ns: row.get::<_, i64>(4)?.unsigned_abs(),
        };
        return Ok(Trial { config, result: Ok(timing) });
    }
    let kind = FailureKind::ALL.into_iter().find(|kind| kind.name() == outcome);
    let kind = kind.ok_or_else(|| unreadable(1, format!("unknown outcome `{outcome}`")))?;
    let option: Option<String> = row.get(5)?;
    let deadline = [Deadline::Launch, Deadline::Build]
        .into_iter()
        .find(|deadline| Some(limit_name(*deadline)) == option.as_deref());
    let limit = row
        .get::<_, Option<i64>>(6)?
        .map(|nanoseconds| Duration::from_nanos(nanoseconds.unsigned_abs()));
    Ok(Trial {
        config,
        result: Err(Failure { kind, detail: row.get(2)?, limit: deadline.zip(limit) }),
    })
}

fn limit_name(deadline: Deadline) -> &'static str {
    match deadline {
        Deadline::Launch => "timeout",
        Deadline::Build => "build-timeout",
    }
}
