//! One row for each device ID and driver.

use super::to_json;
use crate::spec::device::Device;
use rusqlite::{Connection, params};

/// The row's key.
pub(super) fn put(connection: &Connection, device: &Device) -> rusqlite::Result<i64> {
    // Two cards of one model may differ, as in their memory. Which is kept must not depend on the order.
    let sql = "INSERT INTO devices (id, driver, fields) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET fields = min(fields, ?3) RETURNING key";
    connection
        .prepare_cached(sql)?
        .query_row(params![device.id, device.driver, to_json(device)?], |row| row.get(0))
}
