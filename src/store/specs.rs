//! The specs that have been swept, so that a bare name can find one.

use super::{Store, from_json, stamp_after, to_json};
use crate::error::Result;
use crate::spec::{Bundle, Spec};
use rusqlite::{Connection, params};

impl Store {
    pub fn spec_names(&self) -> Result<Vec<String>> {
        self.query("SELECT DISTINCT name FROM specs ORDER BY name", [], |row| row.get(0))
    }

    /// Every version of every kernel, by name and then latest first.
    pub fn specs(&self) -> Result<Vec<Result<Spec>>> {
        let sql = "SELECT bundle FROM specs ORDER BY name, swept_at DESC, hash";
        let bundles: Vec<Bundle> = self.query(sql, [], |row| from_json(row, 0))?;
        Ok(bundles.iter().map(Spec::from_bundle).collect())
    }

    pub(super) fn latest_spec(&self, name: &str) -> Result<Option<Result<Spec>>> {
        let sql = "SELECT bundle FROM specs WHERE name = ?1 ORDER BY swept_at DESC, hash LIMIT 1";
        let bundles: Vec<Bundle> = self.query(sql, [name], |row| from_json(row, 0))?;
        Ok(bundles.first().map(Spec::from_bundle))
    }
}

/// Makes this the latest version of its name.
pub(super) fn put_latest(connection: &Connection, spec: &Spec) -> rusqlite::Result<()> {
    let latest = connection.query_row(
        "SELECT max(swept_at) FROM specs WHERE name = ?1",
        [&spec.name],
        |row| row.get(0),
    )?;
    put(connection, spec, &stamp_after(latest))
}

pub(super) fn put(connection: &Connection, spec: &Spec, swept_at: &str) -> rusqlite::Result<()> {
    put_bundle(connection, &spec.name, &spec.hash, &spec.bundle, swept_at)
}

/// Of two texts with one hash, the later is kept.
pub(super) fn put_bundle(
    connection: &Connection,
    name: &str,
    hash: &str,
    bundle: &Bundle,
    swept_at: &str,
) -> rusqlite::Result<()> {
    let sql = "INSERT INTO specs VALUES (?1, ?2, ?3, ?4)
               ON CONFLICT DO UPDATE SET bundle = ?3, swept_at = ?4 WHERE (swept_at, bundle) < (?4, ?3)";
    connection.execute(sql, params![name, hash, to_json(bundle)?, swept_at]).map(drop)
}
