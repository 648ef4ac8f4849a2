//! The only code that deletes rows. `prune/` decides which.

use super::codes::IS_OF_VERSION;
use super::{Store, SweepKey, Version, from_json, open, to_json};
use crate::error::Result;
use crate::spec::Spec;
use crate::trial::race::Lineup;
use rusqlite::{Params, Transaction, TransactionBehavior, params};
use std::collections::BTreeSet;

/// The sweeps of rewritten specs, each with the sweep of the user's own spec that it belongs to.
const REWRITTEN_SWEEPS: &str = "
    SELECT theirs.key AS rewritten, own.key AS own FROM rewrites
    JOIN sweeps AS own ON own.key = rewrites.sweep
    JOIN codes ON codes.hash = rewrites.hash
    JOIN codes AS twin ON twin.code = codes.code
    JOIN sweeps AS theirs ON (theirs.hash, theirs.device, theirs.problem) = (twin.hash, own.device, own.problem)";

/// Every hash that some spec still stands for.
const OWNED_HASHES: &str = "
    WITH owned AS (SELECT hash FROM specs UNION SELECT hash FROM rewritten_specs)
    SELECT hash FROM owned
    UNION SELECT twin.hash FROM owned JOIN codes USING (hash) JOIN codes AS twin USING (code)";

/// How much has been removed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Amount {
    pub trials: u64,
    pub races: u64,
    pub samples: u64,
}

impl std::ops::AddAssign for Amount {
    fn add_assign(&mut self, more: Amount) {
        self.trials += more.trials;
        self.races += more.races;
        self.samples += more.samples;
    }
}

impl Store {
    /// All of the work or none of it, with no other writer in between.
    pub fn at_once<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let failed = |error| open::describe(&self.path, error);
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
                .map_err(failed)?;
        let value = work()?;
        transaction.commit().map_err(failed).map(|()| value)
    }

    /// Within `at_once`: work that is undone if it gives an objection.
    pub fn unless_objected<T, E>(
        &self,
        work: impl FnOnce() -> Result<Result<T, E>>,
    ) -> Result<Result<T, E>> {
        self.execute("SAVEPOINT step", [])?;
        let done = work()?;
        if done.is_err() {
            self.execute("ROLLBACK TO step", [])?;
        }
        self.execute("RELEASE step", []).map(|_| done)
    }

    /// Its sweeps go too, unless a kernel of another name shares them.
    pub fn remove_version(&self, version: &Version) -> Result<Amount> {
        for hash in &version.hashes {
            self.execute(
                "DELETE FROM specs WHERE name = ?1 AND hash = ?2",
                [&version.spec.name, hash],
            )?;
        }
        self.remove_sweeps(&self.unowned_sweeps()?)
    }

    /// With the sweeps of their rewritten specs, and whatever nothing refers to after that.
    pub fn remove_sweeps(&self, sweeps: &[SweepKey]) -> Result<Amount> {
        let rewritten = format!("SELECT rewritten FROM ({REWRITTEN_SWEEPS})");
        let before = self.keys(&rewritten, [])?;
        let mut amount = self.delete(sweeps)?;
        let after = BTreeSet::from_iter(self.keys(&rewritten, [])?);
        amount +=
            self.delete(&Vec::from_iter(before.into_iter().filter(|it| !after.contains(it))))?;
        self.execute(
            "DELETE FROM rewritten_specs WHERE hash NOT IN (SELECT hash FROM rewrites)
             AND (name NOT IN (SELECT name FROM specs) OR hash NOT IN (SELECT hash FROM sweeps))",
            [],
        )?;
        amount += self.delete(&self.unowned_sweeps()?)?;
        self.execute(&format!("DELETE FROM codes WHERE hash NOT IN ({OWNED_HASHES})"), [])?;
        Ok(amount)
    }

    /// Leaves the middle one of the samples of each trial and finalist that is older than `before`.
    pub fn remove_samples(&self, spec: &Spec, before: &str) -> Result<Amount> {
        let own = format!("SELECT key FROM sweeps WHERE {IS_OF_VERSION}");
        let all =
            format!("{own} UNION SELECT rewritten FROM ({REWRITTEN_SWEEPS}) WHERE own IN ({own})");
        let mut samples = 0;
        let mut thin = |list: &mut Vec<u64>| {
            list.sort_unstable();
            samples += list.len().saturating_sub(1) as u64;
            *list = Vec::from_iter(list.get(list.len() / 2).copied());
        };
        let json =
            |text: rusqlite::Result<String>| text.map_err(|it| open::describe(&self.path, it));
        for SweepKey(sweep) in self.keys(&all, [&spec.hash, &spec.code_hash()])? {
            let sql = "SELECT config, measured_at, samples_ns FROM trials
                       WHERE sweep = ?1 AND measured_at < ?2 AND samples_ns LIKE '%,%'";
            let trials: Vec<(String, String, Vec<u64>)> =
                self.query(sql, params![sweep, before], |row| {
                    Ok((row.get(0)?, row.get(1)?, from_json(row, 2)?))
                })?;
            for (config, measured_at, mut list) in trials {
                thin(&mut list);
                let sql = "UPDATE trials SET samples_ns = ?4 WHERE (sweep, config, measured_at) = (?1, ?2, ?3)";
                self.execute(sql, params![sweep, config, measured_at, json(to_json(&list))?])?;
            }
            let sql = "SELECT rowid, field FROM races WHERE sweep = ?1 AND measured_at < ?2";
            let races: Vec<(i64, Lineup)> = self
                .query(sql, params![sweep, before], |row| Ok((row.get(0)?, from_json(row, 1)?)))?;
            for (row, mut lineup) in races {
                lineup.finalists.iter_mut().for_each(|finalist| thin(&mut finalist.samples_ns));
                let sql = "UPDATE races SET field = ?2 WHERE rowid = ?1";
                self.execute(sql, params![row, json(to_json(&lineup))?])?;
            }
        }
        Ok(Amount { samples, ..Amount::default() })
    }

    /// The time stamp of its latest trial or race, or an empty one.
    pub fn last_measured(&self, sweep: SweepKey) -> Result<String> {
        let sql = "SELECT coalesce(max(measured_at), '') FROM (
                       SELECT measured_at FROM trials WHERE sweep = ?1
                       UNION ALL SELECT measured_at FROM races WHERE sweep = ?1)";
        Ok(self.query(sql, [sweep.0], |row| row.get(0))?.pop().unwrap_or_default())
    }

    /// Gives the freed space back to the file system.
    pub fn shrink(&self) -> Result<()> {
        self.execute("VACUUM", []).map(drop)
    }

    fn unowned_sweeps(&self) -> Result<Vec<SweepKey>> {
        self.keys(&format!("SELECT key FROM sweeps WHERE hash NOT IN ({OWNED_HASHES})"), [])
    }

    fn delete(&self, sweeps: &[SweepKey]) -> Result<Amount> {
        let mut amount = Amount::default();
        for SweepKey(sweep) in sweeps {
            let from =
                |table| self.execute(&format!("DELETE FROM {table} WHERE sweep = ?1"), [sweep]);
            amount += Amount { trials: from("trials")?, races: from("races")?, samples: 0 };
            from("shards").and(from("rewrites"))?;
            self.execute("DELETE FROM sweeps WHERE key = ?1", [sweep])?;
        }
        Ok(amount)
    }

    fn keys(&self, sql: &str, params: impl Params) -> Result<Vec<SweepKey>> {
        self.query(sql, params, |row| row.get(0).map(SweepKey))
    }

    /// Gives the number of rows that it changed.
    fn execute(&self, sql: &str, params: impl Params) -> Result<u64> {
        let changed = self.connection.prepare_cached(sql).and_then(|mut it| it.execute(params));
        changed.map(|rows| rows as u64).map_err(|error| open::describe(&self.path, error))
    }
}
