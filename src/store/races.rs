//! Races, and the winners that they leave.

use super::{Store, SweepKey, from_json, to_json};
use crate::error::Result;
use crate::profile::Profile;
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Race {
    pub winner: Winner,
    pub field: Lineup,
}

/// Who took part. It is empty for a winner that came from a profile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lineup {
    /// What the speed-up is over.
    pub baseline: Option<Config>,
    /// Every config that was considered for the final.
    pub contenders: Vec<Config>,
    pub finalists: Vec<Finalist>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finalist {
    pub config: Config,
    pub samples_ns: Vec<u64>,
    /// Why it must not be served at other sizes, if so.
    pub own_size_only: Option<String>,
}

/// The latest race of each sweep, unless its winner has since proved wrong or crashed, or stands
/// convicted by an earlier trial that a merge has brought.
const STANDING: &str = "
    FROM sweeps JOIN devices ON devices.key = sweeps.device
    JOIN races ON races.rowid = (SELECT rowid FROM races WHERE sweep = sweeps.key ORDER BY measured_at DESC, winner LIMIT 1)
    WHERE NOT EXISTS (
        SELECT 1 FROM trials
        WHERE trials.sweep = sweeps.key AND config = winner AND trials.measured_at > races.measured_at AND outcome IN ('wrong', 'crashed'))
    AND NOT EXISTS (SELECT 1 FROM convictions WHERE convictions.sweep = sweeps.key AND config = winner)";

pub(super) const WINNER: &str = "SELECT id, driver, problem, winner, any_size, evidence";

impl Store {
    /// Stamps the race with the time, and makes its winner the one that is served.
    pub fn add_race(&self, sweep: SweepKey, race: &mut Race) -> Result<()> {
        // JSON has no infinity, and one row that cannot be read would hide every winner.
        race.winner.evidence.speedup_ci.take_if(|bounds| !bounds.iter().all(|b| b.is_finite()));
        self.write(|connection| {
            race.winner.evidence.measured_at =
                sweep.stamp(connection, &to_json(&race.winner.config)?)?;
            put(connection, sweep, &race.winner, &race.field).map(drop)
        })
    }

    pub fn standing_race(&self, sweep: SweepKey) -> Result<Option<Race>> {
        let sql = format!("{WINNER}, field {STANDING} AND sweeps.key = ?1");
        Ok(self
            .query(&sql, [sweep.0], |row| {
                Ok(Race { winner: winner(row)?, field: from_json(row, 6)? })
            })?
            .pop())
    }

    /// The spec with every winner that is stored for its hash.
    pub fn profile(&self, spec: Arc<Spec>) -> Result<Profile> {
        let sql = format!("{WINNER}, fields {STANDING} AND hash = ?1");
        let rows = self.query(&sql, [&spec.hash], |row| {
            Ok((from_json::<Device>(row, 6)?, Arc::new(winner(row)?)))
        })?;
        let (devices, winners) = rows.into_iter().unzip();
        Ok(Profile::new(spec, devices, winners))
    }
}

/// Whether the race was new.
pub(super) fn put(
    connection: &Connection,
    sweep: SweepKey,
    winner: &Winner,
    field: &Lineup,
) -> rusqlite::Result<bool> {
    let (config, evidence) = (to_json(&winner.config)?, to_json(&winner.evidence)?);
    let mut insert = connection.prepare_cached(
        "INSERT INTO races VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING",
    )?;
    Ok(insert.execute(params![
        sweep.0,
        winner.evidence.measured_at,
        config,
        winner.any_size,
        evidence,
        to_json(field)?
    ])? > 0)
}

pub(super) fn winner(row: &Row<'_>) -> rusqlite::Result<Winner> {
    Ok(Winner {
        device: row.get(0)?,
        driver: row.get(1)?,
        problem: from_json(row, 2)?,
        config: from_json(row, 3)?,
        any_size: row.get(4)?,
        evidence: from_json(row, 5)?,
    })
}
