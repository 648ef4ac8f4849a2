//! One row for each device ID and driver.

use super::{from_json, to_json};
use crate::spec::device::Device;
use rusqlite::{Connection, Row, params};

/// The row's key.
pub(super) fn put(connection: &Connection, device: &Device) -> rusqlite::Result<i64> {
    rename_former(connection, device)?;
    // Two cards of one model may differ, as in their memory. Which is kept must not depend on the order.
    let sql = "INSERT INTO devices (id, driver, fields) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET fields = min(fields, ?3) RETURNING key";
    connection
        .prepare_cached(sql)?
        .query_row(params![device.id, device.driver, to_json(device)?], |row| row.get(0))
}

/// Gives the device's ID to its latest row under a former one, so that its sweeps resume.
fn rename_former(connection: &Connection, device: &Device) -> rusqlite::Result<()> {
    let sql = "SELECT key, fields FROM devices WHERE id != ?1 AND driver = ?2 ORDER BY key DESC";
    let read = |row: &Row<'_>| Ok((row.get::<_, i64>(0)?, from_json::<Device>(row, 1)?));
    let mut others = connection.prepare_cached(sql)?;
    let former = (others.query_map([&device.id, &device.driver], read)?.flatten())
        .find_map(|(key, other)| (other.with_present_id().id == device.id).then_some(key));
    let sql = "UPDATE OR IGNORE devices SET id = ?1 WHERE key = ?2";
    former.map_or(Ok(()), |key| connection.execute(sql, params![device.id, key]).map(drop))
}
