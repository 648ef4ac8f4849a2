//! Finds or makes the sweep that new rows belong to, and the others that it can learn from.

use super::codes::IS_OF_VERSION;
use super::stamp::stamp_after;
use super::sweeps::{SWEEPS, holding_for, read};
use super::{Store, StoredSweep, SweepKey, answers, codes, devices, to_json, versions};
use crate::error::Result;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use rusqlite::{Connection, params};
use std::sync::Arc;

impl SweepKey {
    /// The time stamp for a new row about this config: after its trials, and after every race.
    pub(super) fn stamp(
        self,
        connection: &Connection,
        config_json: &str,
    ) -> rusqlite::Result<String> {
        let sql = "SELECT max(measured_at) FROM (
                       SELECT measured_at FROM trials WHERE sweep = ?1 AND config = ?2
                       UNION ALL SELECT measured_at FROM races WHERE sweep = ?1)";
        connection
            .prepare_cached(sql)?
            .query_row(params![self.0, config_json], |row| row.get(0).map(stamp_after))
    }
}

impl Store {
    /// `problem` must state every size and type.
    pub fn begin_sweep(
        &self,
        spec: &Arc<Spec>,
        device: &Device,
        problem: &Problem,
    ) -> Result<SweepKey> {
        self.write(|connection| {
            versions::put_latest(connection, spec)?;
            find_or_put(connection, spec, device, problem)
        })
    }

    /// Makes this the version that its name stands for, as `begin_sweep` does.
    pub fn mark_latest(&self, spec: &Spec) -> Result<()> {
        self.write(|connection| versions::put_latest(connection, spec))
    }

    /// The latest sweep of this problem that will hold for this baseline once it has passed there,
    /// with the baseline that gave its answer.
    pub fn sweep_of_other_baseline(
        &self,
        spec: &Arc<Spec>,
        device: &Device,
        problem: &Problem,
        baseline: &Config,
    ) -> Result<Option<(SweepKey, Config)>> {
        let sql = format!(
            "{SWEEPS} WHERE {IS_OF_VERSION} AND NOT {} ORDER BY sweeps.key DESC",
            answers::has_overturned("sweeps.key")
        );
        let mut sweeps = self.query(&sql, [&spec.hash, &spec.code_hash()], read)?.into_iter();
        let Some(sweep) = sweeps.find(|sweep| sweep.is_of(device, problem)) else {
            return Ok(None);
        };
        let is_tried = self.trials(sweep.key)?.iter().any(|trial| trial.config == *baseline);
        Ok(serde_json::from_str(&sweep.answer)
            .ok()
            .filter(|_| !is_tried)
            .map(|old| (sweep.key, old)))
    }

    /// Every sweep of any version that has had this kernel's name, latest first.
    pub fn sweeps_named(&self, spec: &Spec) -> Result<Vec<StoredSweep>> {
        let sql = format!(
            "{SWEEPS} WHERE hash IN (SELECT hash FROM specs WHERE name = ?1) ORDER BY sweeps.key DESC"
        );
        self.query(&sql, [&spec.name], read)
    }
}

impl StoredSweep {
    pub fn is_of(&self, device: &Device, problem: &Problem) -> bool {
        (&self.device.id, &self.device.driver, &self.problem)
            == (&device.id, &device.driver, problem)
    }
}

pub(super) fn find_or_put(
    connection: &Connection,
    spec: &Arc<Spec>,
    device: &Device,
    problem: &Problem,
) -> rusqlite::Result<SweepKey> {
    let sql = format!(
        "{SWEEPS} WHERE {IS_OF_VERSION} AND device = ?3 AND problem = ?4 ORDER BY hash = ?1, sweeps.key"
    );
    let code = spec.code_hash();
    codes::put(connection, &spec.hash, &code)?;
    let key = params![spec.hash, code, devices::put(connection, device)?, to_json(problem)?];
    let stored =
        connection.prepare_cached(&sql)?.query_map(key, read)?.collect::<Result<_, _>>()?;
    match holding_for(connection, spec, stored)?.pop() {
        Some(sweep) => Ok(sweep.key),
        None => put(connection, &spec.hash, device, problem, &answers::of(spec, device, problem)?),
    }
}

pub(super) fn put(
    connection: &Connection,
    hash: &str,
    device: &Device,
    problem: &Problem,
    answer: &str,
) -> rusqlite::Result<SweepKey> {
    let device = devices::put(connection, device)?;
    // The update changes nothing. It makes RETURNING answer for a row that exists.
    let sql = "INSERT INTO sweeps (hash, device, problem, answer) VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT DO UPDATE SET hash = hash RETURNING key";
    let values = params![hash, device, to_json(problem)?, answer];
    connection.prepare_cached(sql)?.query_row(values, |row| row.get(0).map(SweepKey))
}

/// The hash under which another store's sweep belongs. A sweep of the same code that was here before
/// takes its rows, since a second one would hide the first. Those have keys up to `last`.
pub(super) fn hash_to_join(
    connection: &Connection,
    hash: &str,
    sweep: &StoredSweep,
    last: i64,
) -> rusqlite::Result<String> {
    let sql = "SELECT coalesce((
                   SELECT hash FROM codes JOIN sweeps USING (hash)
                   WHERE code = (SELECT code FROM codes WHERE hash = ?1)
                   AND (device, problem, answer) = (?2, ?3, ?4) AND key <= ?5
                   ORDER BY hash != ?1, key DESC), ?1)";
    let (device, problem) = (devices::put(connection, &sweep.device)?, to_json(&sweep.problem)?);
    let values = params![hash, device, problem, sweep.answer, last];
    connection.prepare_cached(sql)?.query_row(values, |row| row.get(0))
}
