//! Records which version of a kernel was swept, and when.

use super::stamp::stamp_after;
use super::{codes, to_json};
use crate::spec::{Bundle, Spec};
use rusqlite::{Connection, params};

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
    codes::put(connection, &spec.hash, &spec.code_hash())?;
    let folder = spec.folder.as_ref().and_then(|it| it.join(".").canonicalize().ok());
    let folder = folder.as_ref().and_then(|it| it.to_str());
    put_bundle(connection, [&spec.name, &spec.hash, swept_at], &spec.bundle, folder)
}

/// Of two texts with one hash, the later is kept.
pub(super) fn put_bundle(
    connection: &Connection,
    [name, hash, swept_at]: [&str; 3],
    bundle: &Bundle,
    folder: Option<&str>,
) -> rusqlite::Result<()> {
    let sql = "INSERT INTO specs VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT DO UPDATE SET bundle = ?3, swept_at = ?4, folder = coalesce(?5, folder)
               WHERE (swept_at, bundle) < (?4, ?3)";
    connection.execute(sql, params![name, hash, to_json(bundle)?, swept_at, folder]).map(drop)
}
