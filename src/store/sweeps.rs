//! The key under which trials and races are stored: a spec's hash, a device, a problem and the
//! right answer.

use super::codes::IS_OF_VERSION;
use super::{Store, answers, from_json, open};
use crate::error::Result;
use crate::spec::Spec;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use rusqlite::{Connection, Row};
use std::collections::BTreeMap;
use std::sync::Arc;

pub(super) const SWEEPS: &str = "SELECT sweeps.key, fields, problem, answer, hash FROM sweeps JOIN devices ON devices.key = device";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SweepKey(pub(super) i64);

#[derive(Clone)]
pub(crate) struct StoredSweep {
    pub key: SweepKey,
    pub device: Device,
    pub problem: Problem,
    pub(super) answer: String,
}

impl Store {
    /// The sweeps of this version of a kernel that hold for its right answer: at most one for each
    /// device, driver and problem.
    pub fn sweeps(&self, spec: &Arc<Spec>) -> Result<Vec<StoredSweep>> {
        holding_for(&self.connection, spec, self.sweeps_for_any_answer(spec)?)
            .map_err(|error| open::describe(&self.path, error))
    }

    /// Those of its very hash come last, and so are preferred.
    pub fn sweeps_for_any_answer(&self, spec: &Spec) -> Result<Vec<StoredSweep>> {
        let sql = format!("{SWEEPS} WHERE {IS_OF_VERSION} ORDER BY hash = ?1, sweeps.key");
        self.query(&sql, [&spec.hash, &spec.code_hash()], read)
    }
}

/// For each device, driver and problem, the sweep with this spec's very answer, or else one that
/// agrees with it.
pub(super) fn holding_for(
    connection: &Connection,
    spec: &Arc<Spec>,
    sweeps: Vec<StoredSweep>,
) -> rusqlite::Result<Vec<StoredSweep>> {
    let mut chosen = BTreeMap::new();
    for sweep in sweeps {
        let StoredSweep { key, device, problem, answer } = &sweep;
        let wanted = answers::of(spec, device, problem)?;
        let subject = (device.id.clone(), device.driver.clone(), problem.clone());
        if *answer == wanted {
            chosen.insert(subject, sweep);
        } else if answers::agrees_with(connection, key.0, &wanted)? {
            chosen.entry(subject).or_insert(sweep);
        }
    }
    let mut sweeps: Vec<StoredSweep> = chosen.into_values().collect();
    sweeps.sort_by_key(|sweep| sweep.key);
    Ok(sweeps)
}

/// From the first columns of `SWEEPS`.
pub(super) fn read(row: &Row<'_>) -> rusqlite::Result<StoredSweep> {
    Ok(StoredSweep {
        key: SweepKey(row.get(0)?),
        device: from_json::<Device>(row, 1)?.with_present_id(),
        problem: from_json(row, 2)?,
        answer: row.get(3)?,
    })
}
