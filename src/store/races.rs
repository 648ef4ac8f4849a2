//! Races, each committed as it ends.

use super::codes::IS_OF_VERSION;
use super::sweeps::{SWEEPS, StoredSweep, read};
use super::{Store, SweepKey, from_json, to_json};
use crate::error::Result;
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::trial::race::{Lineup, Race};
use rusqlite::{Connection, params};
use std::sync::Arc;

impl Store {
    /// Stamps the race with the time, and makes its winner the one that is served.
    pub fn add_race(&self, sweep: SweepKey, spec: &Spec, race: &mut Race) -> Result<()> {
        // JSON has no infinity, and one row that cannot be read would hide every winner.
        race.winner.evidence.speedup_ci.take_if(|bounds| !bounds.iter().all(|b| b.is_finite()));
        self.write(|connection| {
            race.winner.evidence.measured_at =
                sweep.stamp(connection, &to_json(&race.winner.config)?)?;
            put(connection, sweep, spec, &race.winner, &race.lineup).map(drop)
        })
    }

    /// Whether it holds this very race, standing or not.
    pub fn has_race(&self, spec: &Spec, winner: &Winner) -> Result<bool> {
        let is_its = |sweep: &StoredSweep| {
            (&*sweep.device.id, &*sweep.device.driver, &sweep.problem) == winner.key()
        };
        let sql = format!(
            "SELECT sweep FROM races JOIN sweeps ON sweeps.key = sweep WHERE {IS_OF_VERSION} AND measured_at = ?3"
        );
        let stamp = &winner.evidence.measured_at;
        let keys: Vec<i64> =
            self.query(&sql, params![spec.hash, spec.code_hash(), stamp], |row| row.get(0))?;
        let by_key = format!("{SWEEPS} WHERE sweeps.key = ?1");
        keys.into_iter().try_fold(false, |found, key| {
            Ok(found || self.query(&by_key, [key], read)?.iter().any(is_its))
        })
    }

    /// The race that stands for this spec. With no spec, the latest, whatever its space.
    pub fn standing_race(&self, key: SweepKey, spec: Option<&Arc<Spec>>) -> Result<Option<Race>> {
        let sweep = self.query(&format!("{SWEEPS} WHERE sweeps.key = ?1"), [key.0], read)?.pop();
        let Some(sweep) = sweep else { return Ok(None) };
        let space = spec.map(|spec| spec.space_hash());
        let Some((row, winner)) = self.standing_winner(&sweep, spec.zip(space.as_deref()))? else {
            return Ok(None);
        };
        let sql = "SELECT field FROM races WHERE rowid = ?1";
        let lineup = self.query(sql, [row], |row| from_json(row, 0))?.pop();
        Ok(lineup.map(|lineup| Race { winner, lineup }))
    }
}

/// Whether the race was new.
pub(super) fn put(
    connection: &Connection,
    sweep: SweepKey,
    spec: &Spec,
    winner: &Winner,
    lineup: &Lineup,
) -> rusqlite::Result<bool> {
    let mut insert = connection.prepare_cached(
        "INSERT INTO races (sweep, measured_at, winner, any_size, evidence, field, coverage, name, space)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO NOTHING",
    )?;
    let added = insert.execute(params![
        sweep.0,
        winner.evidence.measured_at,
        to_json(&winner.config)?,
        winner.any_size(),
        to_json(&winner.evidence)?,
        to_json(lineup)?,
        to_json(&winner.coverage)?,
        spec.name,
        spec.space_hash(),
    ])?;
    Ok(added > 0)
}
