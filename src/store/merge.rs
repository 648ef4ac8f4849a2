//! Merges one store into another. Every row keeps its time stamp and is keyed by it, so the result
//! is the same in any order, and however often a store is merged.

use super::stamp::check_stamp;
use super::{
    Store, StoredSweep, SweepKey, begin, codes, devices, from_json, open, rewrites, rewritten,
    shards, sweeps, trials, unreadable, versions, winners,
};
use crate::error::{Error, Result};
use crate::spec::Bundle;
use crate::spec::device::Device;
use crate::trial::ceilings::Ceilings;
use crate::trial::race::Lineup;
use crate::trial::shard::Shard;
use rusqlite::types::ValueRef;
use rusqlite::{
    Connection, Params, Row, Transaction, TransactionBehavior, params, params_from_iter,
};
use std::collections::{BTreeMap, BTreeSet};

/// In KiB. With SQLite's default, a large merge would write the same pages again and again.
const CACHE: i64 = 256 << 10;

#[derive(Default)]
pub(crate) struct Merged {
    pub kernels: Vec<String>,
    pub trials: Counted,
    pub races: Counted,
    /// The sweeps that the source has shards of, each with its kernel's name and number of shards.
    pub sharded: Vec<(String, StoredSweep, u32)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Counted {
    pub all: u64,
    pub new: u64,
}

/// Says which of the two stores is at fault.
enum MergeError {
    Source(rusqlite::Error),
    Target(rusqlite::Error),
}

struct Merge<'a> {
    source: &'a Connection,
    target: &'a Connection,
    merged: Merged,
}

impl Store {
    /// Adds all that the source holds, or nothing if any row of it cannot be read.
    pub fn merge(&self, source: &Store) -> Result<Merged> {
        self.merge_where(source, None)
    }

    /// Adds what the source has measured of these kernels, without its record of shards.
    pub fn seed(&self, source: &Store, kernels: &[&str]) -> Result<()> {
        self.merge_where(source, Some(kernels)).map(drop)
    }

    fn merge_where(&self, source: &Store, only: Option<&[&str]>) -> Result<Merged> {
        let run = || -> Result<Merged, MergeError> {
            self.connection
                .pragma_update(None, "cache_size", -CACHE)
                .map_err(MergeError::Target)?;
            let writing =
                Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)
                    .map_err(MergeError::Target)?;
            // One state of the source, even if a sweep is still writing to it.
            let reading = source.connection.unchecked_transaction().map_err(MergeError::Source)?;
            let mut merge = Merge { source: &reading, target: &writing, merged: Merged::default() };
            merge.everything(only)?;
            let merged = merge.merged;
            // First, since the two may be one file, and a commit waits for readers.
            drop(reading);
            writing.commit().map_err(MergeError::Target).map(|()| merged)
        };
        run().map_err(|fault| -> Error {
            match fault {
                MergeError::Source(error) => open::describe(&source.path, error),
                MergeError::Target(error) => open::describe(&self.path, error),
            }
        })
    }
}

impl Merge<'_> {
    fn everything(&mut self, only: Option<&[&str]>) -> Result<(), MergeError> {
        let target = self.target;
        let mut names = BTreeMap::new();
        let spec = |row: &Row<'_>| -> rusqlite::Result<([String; 3], Bundle, Option<String>)> {
            Ok(([row.get(0)?, row.get(1)?, row.get(2)?], from_json(row, 3)?, row.get(4)?))
        };
        self.each(
            "SELECT name, hash, swept_at, bundle, folder FROM specs ORDER BY name",
            [],
            spec,
            |_, ([name, hash, swept_at], bundle, folder)| {
                if only.is_none_or(|only| only.contains(&name.as_str())) {
                    versions::put_bundle(
                        target,
                        [&name, &hash, &swept_at],
                        &bundle,
                        folder.as_deref(),
                    )?;
                    names.insert(hash, name);
                }
                Ok(())
            },
        )?;
        let mut wanted = self.rewritten_specs(only)?;
        wanted.extend(names.keys().cloned());
        let wanted = self.codes(wanted)?;

        let mut pairs = Vec::new();
        let last = target
            .query_row("SELECT coalesce(max(key), 0) FROM sweeps", [], |row| row.get(0))
            .map_err(MergeError::Target)?;
        let sweep = |row: &Row<'_>| Ok((sweeps::read(row)?, row.get::<_, String>(4)?));
        let sql = format!("{} ORDER BY sweeps.key", sweeps::SWEEPS);
        self.each(&sql, [], sweep, |_, (theirs, hash)| {
            let name = names.get(&hash);
            if wanted.contains(&hash) {
                let hash = begin::hash_to_join(target, &hash, &theirs, last)?;
                let key =
                    begin::put(target, &hash, &theirs.device, &theirs.problem, &theirs.answer)?;
                pairs.push((name, theirs.key, StoredSweep { key, ..theirs }));
            }
            Ok(())
        })?;
        for (name, theirs, ours) in pairs {
            self.trials(theirs, ours.key)?;
            self.races(theirs, &ours)?;
            self.rewrites(theirs, ours.key)?;
            if let Some(name) = name.filter(|_| only.is_none()) {
                self.shards(name, theirs, &ours)?;
            }
        }
        self.merged.kernels = names.into_values().collect();
        self.merged.kernels.sort();
        self.merged.kernels.dedup();
        self.ceilings()
    }

    /// Copies the codes of these hashes, and gives every hash that has one of them.
    fn codes(&self, mut hashes: BTreeSet<String>) -> Result<BTreeSet<String>, MergeError> {
        let sql =
            "SELECT own.hash, twin.hash, code FROM codes AS own JOIN codes AS twin USING (code)";
        let read = |row: &Row<'_>| Ok([row.get::<_, String>(0)?, row.get(1)?, row.get(2)?]);
        self.each(sql, [], read, |_, [own, twin, code]| {
            if hashes.contains(&own) {
                codes::put(self.target, &twin, &code)?;
                hashes.insert(twin);
            }
            Ok(())
        })?;
        Ok(hashes)
    }

    /// Gives their hashes.
    fn rewritten_specs(&self, only: Option<&[&str]>) -> Result<BTreeSet<String>, MergeError> {
        let mut hashes = BTreeSet::new();
        let spec = |row: &Row<'_>| -> rusqlite::Result<([String; 3], Bundle)> {
            Ok(([row.get(0)?, row.get(1)?, row.get(2)?], from_json(row, 3)?))
        };
        let sql = "SELECT name, hash, space, bundle FROM rewritten_specs";
        self.each(sql, [], spec, |_, ([name, hash, space], bundle)| {
            if only.is_none_or(|only| only.contains(&name.as_str())) {
                rewrites::put_bundle(self.target, [&name, &hash, &space], &bundle)?;
                hashes.insert(hash);
            }
            Ok(())
        })?;
        Ok(hashes)
    }

    fn rewrites(&self, theirs: SweepKey, ours: SweepKey) -> Result<(), MergeError> {
        let columns = format!("{}, measured_at, own_space", rewritten::LINK);
        let check = |row: &Row<'_>| rewritten::link(row).and(stamp(row, 6));
        self.copy("rewrites", &columns, [theirs, ours], Counted::default(), check).map(drop)
    }

    fn trials(&mut self, theirs: SweepKey, ours: SweepKey) -> Result<(), MergeError> {
        const COLUMNS: &str = "config, outcome, detail, samples_ns, estimate_ns, limit_name, limit_ns, measured_at, clock, origin, is_fresh";
        let check = |row: &Row<'_>| trials::read(row).and_then(|_| stamp(row, 7));
        self.merged.trials =
            self.copy("trials", COLUMNS, [theirs, ours], self.merged.trials, check)?;
        Ok(())
    }

    fn races(&mut self, theirs: SweepKey, ours: &StoredSweep) -> Result<(), MergeError> {
        let columns = format!("{}, field, measured_at, name, space", winners::WINNER);
        let check = |row: &Row<'_>| {
            winners::winner(row, ours).and(from_json::<Lineup>(row, 4)).and(stamp(row, 5))
        };
        self.merged.races =
            self.copy("races", &columns, [theirs, ours.key], self.merged.races, check)?;
        Ok(())
    }

    /// Copies one sweep's rows as they are, provided that each can be read, and adds to the count.
    fn copy<T>(
        &self,
        table: &str,
        columns: &str,
        [theirs, ours]: [SweepKey; 2],
        mut counted: Counted,
        check: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Counted, MergeError> {
        let count = columns.split(',').count();
        let sql = format!(
            "INSERT INTO {table} ({columns}, sweep) VALUES ({}?) ON CONFLICT DO NOTHING",
            "?, ".repeat(count)
        );
        let mut insert = self.target.prepare_cached(&sql).map_err(MergeError::Target)?;
        let sql = format!("SELECT {columns} FROM {table} WHERE sweep = ?1");
        self.each(&sql, [theirs.0], check, |row, _| {
            let values = (0..count).map(|column| row.get_ref_unwrap(column));
            let added = insert.execute(params_from_iter(values.chain([ValueRef::Integer(ours.0)])));
            added.map(|added| counted.add(added > 0))
        })?;
        Ok(counted)
    }

    fn shards(
        &mut self,
        name: &str,
        theirs: SweepKey,
        ours: &StoredSweep,
    ) -> Result<(), MergeError> {
        let shard = |row: &Row<'_>| {
            Ok((
                Shard::new(row.get(0)?, row.get(1)?).map_err(|why| unreadable(0, why))?,
                row.get(2)?,
            ))
        };
        let mut counts = BTreeSet::new();
        self.each(
            "SELECT number, count, is_finished FROM shards WHERE sweep = ?1",
            [theirs.0],
            shard,
            |_, (shard, is_finished)| {
                counts.insert(shard.count);
                shards::put(self.target, ours.key, shard, is_finished)
            },
        )?;
        self.merged
            .sharded
            .extend(counts.into_iter().map(|count| (name.into(), ours.clone(), count)));
        Ok(())
    }

    fn ceilings(&self) -> Result<(), MergeError> {
        let sql = "SELECT devices.fields, measured_at, ceilings.fields FROM ceilings JOIN devices ON key = device";
        let check = |row: &Row<'_>| {
            from_json::<Ceilings>(row, 2).and(Ok((from_json::<Device>(row, 0)?, stamp(row, 1)?)))
        };
        self.each(sql, [], check, |row, (device, measured_at)| {
            let values =
                params![devices::put(self.target, &device)?, measured_at, row.get::<_, String>(2)?];
            self.target
                .execute("INSERT INTO ceilings VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING", values)
                .map(drop)
        })
    }

    /// Reads the source's rows one at a time, so that memory stays flat.
    fn each<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
        mut write: impl FnMut(&Row<'_>, T) -> rusqlite::Result<()>,
    ) -> Result<(), MergeError> {
        let mut statement = self.source.prepare_cached(sql).map_err(MergeError::Source)?;
        let mut rows = statement.query(params).map_err(MergeError::Source)?;
        while let Some(row) = rows.next().map_err(MergeError::Source)? {
            write(row, read(row).map_err(MergeError::Source)?).map_err(MergeError::Target)?;
        }
        Ok(())
    }
}

impl Counted {
    pub(super) fn add(&mut self, is_new: bool) {
        self.all += 1;
        self.new += u64::from(is_new);
    }
}

fn stamp(row: &Row<'_>, column: usize) -> rusqlite::Result<String> {
    let stamp: String = row.get(column)?;
    check_stamp(&stamp).map_err(|why| unreadable(column, why)).map(|()| stamp)
}
