//! Reads the winners that stand.

use super::{Store, from_json};
use crate::error::Result;
use crate::profile::Profile;
use crate::profile::winner::Winner;
use crate::spec::Spec;
use crate::spec::device::Device;
use rusqlite::Row;
use std::sync::Arc;

/// The latest race of each sweep, unless its winner has since proved wrong or crashed, or a merge
/// has brought an earlier trial that found it wrong.
pub(super) const STANDING: &str = "
    FROM sweeps JOIN devices ON devices.key = sweeps.device
    JOIN races ON races.rowid = (SELECT rowid FROM races WHERE sweep = sweeps.key ORDER BY measured_at DESC, winner LIMIT 1)
    WHERE NOT EXISTS (
        SELECT 1 FROM trials
        WHERE trials.sweep = sweeps.key AND config = winner AND trials.measured_at > races.measured_at AND outcome IN ('wrong', 'crashed'))
    AND NOT EXISTS (SELECT 1 FROM convictions WHERE convictions.sweep = sweeps.key AND config = winner)";

pub(super) const WINNER: &str = "SELECT id, driver, problem, winner, any_size, evidence";

impl Store {
    /// All that may serve this kernel: its own winners, those of its earlier versions if it is a
    /// built-in one, and those that come with cltune.
    pub fn served_profile(&self, spec: Arc<Spec>) -> Result<Profile> {
        let earlier = self.versions(spec.clone())?.into_iter().skip(1);
        let earlier = earlier.map(|spec| Ok(self.profile(spec)?.own)).collect::<Result<_>>()?;
        Ok(Profile { earlier, ..self.profile(spec)? }.with_shipped())
    }

    /// The spec with every winner that is stored for its hash.
    pub fn profile(&self, spec: Arc<Spec>) -> Result<Profile> {
        let sql = format!("{WINNER}, fields {STANDING} AND hash = ?1");
        let rows = self.query(&sql, [&spec.hash], |row| {
            Ok((from_json::<Device>(row, 6)?, Arc::new(winner(row)?)))
        })?;
        let (devices, winners) = rows.into_iter().unzip();
        Ok(Profile::new(spec, devices, winners))
    }
}

pub(super) fn winner(row: &Row<'_>) -> rusqlite::Result<Winner> {
    Ok(Winner {
        device: row.get(0)?,
        driver: row.get(1)?,
        problem: from_json(row, 2)?,
        config: from_json(row, 3)?,
        any_size: row.get(4)?,
        evidence: from_json(row, 5)?,
    })
}
