//! The key under which trials and races are stored: a spec's hash, a device and a problem.

use super::stamp::stamp_after;
use super::{Store, devices, from_json, to_json, versions};
use crate::error::Result;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use rusqlite::{Connection, Row, params};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SweepKey(pub(super) i64);

#[derive(Clone)]
pub(crate) struct StoredSweep {
    pub key: SweepKey,
    pub device: Device,
    pub problem: Problem,
}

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
    pub fn begin_sweep(&self, spec: &Spec, device: &Device, problem: &Problem) -> Result<SweepKey> {
        self.write(|connection| {
            versions::put_latest(connection, spec)?;
            put(connection, &spec.hash, device, problem)
        })
    }

    /// Every sweep of this version of a kernel.
    pub fn sweeps(&self, spec: &Spec) -> Result<Vec<StoredSweep>> {
        self.sweeps_where("hash = ?1 ORDER BY sweeps.key", &spec.hash)
    }

    /// Every sweep of any version that has had this kernel's name, latest first.
    pub fn sweeps_named(&self, spec: &Spec) -> Result<Vec<StoredSweep>> {
        self.sweeps_where(
            "hash IN (SELECT hash FROM specs WHERE name = ?1) ORDER BY sweeps.key DESC",
            &spec.name,
        )
    }

    fn sweeps_where(&self, condition: &str, parameter: &str) -> Result<Vec<StoredSweep>> {
        let sql = format!(
            "SELECT sweeps.key, fields, problem FROM sweeps JOIN devices ON devices.key = device WHERE {condition}"
        );
        self.query(&sql, [parameter], read)
    }
}

/// From the key, the device's fields and the problem.
pub(super) fn read(row: &Row<'_>) -> rusqlite::Result<StoredSweep> {
    Ok(StoredSweep {
        key: SweepKey(row.get(0)?),
        device: from_json::<Device>(row, 1)?.with_present_id(),
        problem: from_json(row, 2)?,
    })
}

pub(super) fn put(
    connection: &Connection,
    hash: &str,
    device: &Device,
    problem: &Problem,
) -> rusqlite::Result<SweepKey> {
    let device = devices::put(connection, device)?;
    // The update changes nothing. It makes RETURNING answer for a row that exists.
    let sql = "INSERT INTO sweeps (hash, device, problem) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET hash = hash RETURNING key";
    connection
        .prepare_cached(sql)?
        .query_row(params![hash, device, to_json(problem)?], |row| row.get(0).map(SweepKey))
}
