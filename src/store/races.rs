//! Races, each committed as it ends.

use super::winners::{STANDING, WINNER, winner};
use super::{Store, SweepKey, from_json, to_json};
use crate::error::Result;
use crate::profile::winner::Winner;
use crate::trial::race::{Lineup, Race};
use rusqlite::{Connection, params};

impl Store {
    /// Stamps the race with the time, and makes its winner the one that is served.
    pub fn add_race(&self, sweep: SweepKey, race: &mut Race) -> Result<()> {
        // JSON has no infinity, and one row that cannot be read would hide every winner.
        race.winner.evidence.speedup_ci.take_if(|bounds| !bounds.iter().all(|b| b.is_finite()));
        self.write(|connection| {
            race.winner.evidence.measured_at =
                sweep.stamp(connection, &to_json(&race.winner.config)?)?;
            put(connection, sweep, &race.winner, &race.lineup).map(drop)
        })
    }

    pub fn standing_race(&self, sweep: SweepKey) -> Result<Option<Race>> {
        let sql = format!("{WINNER}, field {STANDING} AND sweeps.key = ?1");
        Ok(self
            .query(&sql, [sweep.0], |row| {
                Ok(Race { winner: winner(row)?, lineup: from_json(row, 6)? })
            })?
            .pop())
    }
}

/// Whether the race was new.
pub(super) fn put(
    connection: &Connection,
    sweep: SweepKey,
    winner: &Winner,
    lineup: &Lineup,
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
        to_json(lineup)?
    ])? > 0)
}
