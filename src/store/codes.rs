//! Which hashes stand for one version of a kernel. They differ only in comments and layout.

use super::from_json;
use crate::spec::{Bundle, Spec};
use rusqlite::Connection;

/// SQL: whether `hash` is of the version whose hash is `?1` and whose code is `?2`.
pub(super) const IS_OF_VERSION: &str =
    "hash IN (SELECT ?1 UNION SELECT hash FROM codes WHERE code = ?2)";

pub(super) fn put(connection: &Connection, hash: &str, code: &str) -> rusqlite::Result<()> {
    let sql = "INSERT INTO codes VALUES (?1, ?2) ON CONFLICT DO NOTHING";
    connection.prepare_cached(sql)?.execute([hash, code]).map(drop)
}

/// Completes the migration that adds the table.
pub(super) fn fill_in(connection: &Connection) -> rusqlite::Result<()> {
    let mut bundles = connection
        .prepare("SELECT hash, bundle FROM specs UNION SELECT hash, bundle FROM rewritten_specs")?;
    let mut rows = bundles.query([])?;
    while let Some(row) = rows.next()? {
        // A row that cannot be read is reported by the command that needs it.
        let spec = from_json::<Bundle>(row, 1).ok().and_then(|it| Spec::from_bundle(&it).ok());
        if let Some(spec) = spec {
            put(connection, row.get_ref(0)?.as_str()?, &spec.code_hash())?;
        }
    }
    Ok(())
}
