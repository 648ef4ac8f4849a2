//! Records the sweeps of rewritten specs, and links their winners to the user's own spec.

use super::stamp::stamp_after;
use super::sweeps::{SWEEPS, read};
use super::{Store, StoredSweep, SweepKey, begin, to_json};
use crate::error::Result;
use crate::profile::winner::Rewritten;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::{Bundle, Spec};
use rusqlite::{Connection, params};
use std::sync::Arc;

/// How a sweep of a rewritten spec ended.
pub(crate) struct RewriteRecord<'a> {
    pub original: &'a Arc<Spec>,
    pub rewritten: &'a Spec,
    pub device: &'a Device,
    pub problem: &'a Problem,
    /// `None` if no config beat the user's own source.
    pub winner: Option<&'a Rewritten>,
    pub is_fresh: bool,
}

impl Store {
    /// Like `begin_sweep`, but the spec does not take over its name.
    pub fn begin_rewritten_sweep(
        &self,
        spec: &Arc<Spec>,
        device: &Device,
        problem: &Problem,
    ) -> Result<SweepKey> {
        self.write(|connection| begin(connection, spec, device, problem))
    }

    /// Every sweep of any rewritten spec of this kernel's name, latest first.
    pub fn rewritten_sweeps_named(&self, spec: &Spec) -> Result<Vec<StoredSweep>> {
        let sql = format!(
            "{SWEEPS} WHERE hash IN (SELECT hash FROM rewritten_specs WHERE name = ?1) ORDER BY sweeps.key DESC"
        );
        self.query(&sql, [&spec.name], read)
    }

    pub fn add_rewrite(&self, record: &RewriteRecord<'_>) -> Result<()> {
        self.write(|connection| {
            let sweep = record.own_sweep(connection)?;
            let sql = "SELECT max(measured_at) FROM rewrites WHERE sweep = ?1";
            let latest = connection.query_row(sql, [sweep.0], |row| row.get(0))?;
            record.put(connection, &stamp_after(latest))
        })
    }
}

impl RewriteRecord<'_> {
    fn own_sweep(&self, connection: &Connection) -> rusqlite::Result<SweepKey> {
        begin::find_or_put(connection, self.original, self.device, self.problem)
    }

    pub(super) fn put(&self, connection: &Connection, measured_at: &str) -> rusqlite::Result<()> {
        let values = params![
            self.own_sweep(connection)?.0,
            self.original.space_hash(),
            measured_at,
            self.rewritten.hash,
            self.rewritten.space_hash(),
            self.is_fresh,
            self.winner.map(|it| to_json(&it.winner.config)).transpose()?,
            self.winner.map(|it| to_json(&it.changes)).transpose()?,
            self.winner.map(|it| to_json(&it.gain)).transpose()?,
        ];
        let sql = "INSERT INTO rewrites VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO NOTHING";
        connection.execute(sql, values).map(drop)
    }
}

pub(super) fn begin(
    connection: &Connection,
    spec: &Arc<Spec>,
    device: &Device,
    problem: &Problem,
) -> rusqlite::Result<SweepKey> {
    put_bundle(connection, [&spec.name, &spec.hash, &spec.space_hash()], &spec.bundle)?;
    begin::find_or_put(connection, spec, device, problem)
}

/// Two texts with one key run alike. The greater is kept, so that the order of merges is no matter.
pub(super) fn put_bundle(
    connection: &Connection,
    [name, hash, space]: [&str; 3],
    bundle: &Bundle,
) -> rusqlite::Result<()> {
    let sql = "INSERT INTO rewritten_specs VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT DO UPDATE SET bundle = ?4 WHERE bundle < ?4";
    connection.execute(sql, params![name, hash, space, to_json(bundle)?]).map(drop)
}
