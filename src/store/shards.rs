//! Which shards of a sweep have begun and finished, so that a missing one can be named.

use super::codes::IS_OF_VERSION;
use super::{Store, SweepKey};
use crate::error::Result;
use crate::spec::Spec;
use crate::trial::shard::Shard;
use rusqlite::{Connection, params};
use std::collections::BTreeMap;

/// How far one division of a sweep has come.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Tally {
    /// Shards of which the store has nothing.
    pub missing: Vec<u32>,
    pub unfinished: Vec<u32>,
}

impl Store {
    /// A shard that has finished once stays finished.
    pub fn mark_shard(&self, sweep: SweepKey, shard: Shard, is_finished: bool) -> Result<()> {
        self.write(|connection| put(connection, sweep, shard, is_finished))
    }

    /// Whether a sweep of this kernel has shards, and has never been raced.
    pub fn awaits_race(&self, spec: &Spec) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM shards JOIN sweeps ON key = shards.sweep
             WHERE {IS_OF_VERSION} AND NOT EXISTS (SELECT 1 FROM races WHERE races.sweep = key) LIMIT 1"
        );
        Ok(!self.query(&sql, [&spec.hash, &spec.code_hash()], |_| Ok(()))?.is_empty())
    }

    /// Of the sweep's division into `count` shards.
    pub fn tally(&self, sweep: SweepKey, count: u32) -> Result<Tally> {
        let sql = "SELECT number, is_finished FROM shards WHERE sweep = ?1 AND count = ?2";
        let rows =
            self.query(sql, params![sweep.0, count], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let known = BTreeMap::<u32, bool>::from_iter(rows);
        let with = |state| (0..count).filter(|index| known.get(index).copied() == state).collect();
        Ok(Tally { missing: with(None), unfinished: with(Some(false)) })
    }
}

pub(super) fn put(
    connection: &Connection,
    sweep: SweepKey,
    shard: Shard,
    is_finished: bool,
) -> rusqlite::Result<()> {
    let sql = "INSERT INTO shards VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET is_finished = max(is_finished, ?4)";
    connection
        .prepare_cached(sql)?
        .execute(params![sweep.0, shard.count, shard.index, is_finished])
        .map(drop)
}
