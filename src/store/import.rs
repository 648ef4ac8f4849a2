//! Merges results from elsewhere into a store.

use super::{Field, LAST_STAMP, Store, races, specs, sweeps};
use crate::model::error::{ErrorKind, Result};
use crate::model::profile::Profile;

impl Store {
    /// Adds a profile's winners, all or none, and counts those that were new. Each keeps its time
    /// stamp, so for each key the latest is served, whatever the order of the imports.
    pub fn import_profile(&self, profile: &Profile) -> Result<usize> {
        let contents = &profile.0;
        let stamps = contents.winners.iter().map(|winner| winner.evidence.measured_at.as_str());
        // Stamps are compared as text, so they must all have one form.
        let is_valid = |stamp: &str| {
            stamp.len() == LAST_STAMP.len() && humantime::parse_rfc3339(stamp).is_ok()
        };
        if let Some(stamp) = stamps.clone().find(|stamp| !is_valid(stamp)) {
            return Err(ErrorKind::Profile.error(format!(
                "a winner's `measured_at`, {stamp:?}, is not a time such as {LAST_STAMP}"
            )));
        }
        self.write(|connection| {
            specs::put(connection, &contents.spec, stamps.max().unwrap_or(""))?;
            let mut winners = contents
                .winners
                .iter()
                .filter_map(|winner| Some((winner, profile.device_of(winner)?)));
            winners.try_fold(0, |added, (winner, device)| {
                let sweep = sweeps::put(connection, &contents.spec.hash, device, &winner.problem)?;
                Ok(added + usize::from(races::put(connection, sweep, winner, &Field::default())?))
            })
        })
    }
}
