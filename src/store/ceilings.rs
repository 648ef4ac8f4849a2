//! What `advise` measured of a device, kept for the report's roofline.

use super::stamp::stamp_after;
use super::{Store, devices, from_json, to_json};
use crate::error::Result;
use crate::spec::device::Device;
use crate::trial::ceilings::Ceilings;
use rusqlite::params;

impl Store {
    /// Supersedes the device's earlier ones, and deletes nothing.
    pub fn add_ceilings(&self, device: &Device, ceilings: &Ceilings) -> Result<()> {
        self.write(|connection| {
            let device = devices::put(connection, device)?;
            let sql = "SELECT max(measured_at) FROM ceilings WHERE device = ?1";
            let stamp = connection.query_row(sql, [device], |row| row.get(0).map(stamp_after))?;
            let row = params![device, stamp, to_json(ceilings)?];
            connection.execute("INSERT INTO ceilings VALUES (?1, ?2, ?3)", row).map(drop)
        })
    }

    /// The latest for this device and driver.
    pub fn ceilings(&self, device: &Device) -> Result<Option<Ceilings>> {
        let sql = "SELECT ceilings.fields FROM ceilings JOIN devices ON key = device
                   WHERE id = ?1 AND driver = ?2 ORDER BY measured_at DESC LIMIT 1";
        Ok(self.query(sql, [&device.id, &device.driver], |row| from_json(row, 0))?.pop())
    }
}
