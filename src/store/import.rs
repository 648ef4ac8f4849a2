//! Adds a profile's winners to a store.

use super::{Counted, Lineup, Store, check_stamp, races, specs, sweeps};
use crate::error::{ErrorKind, Result};
use crate::profile::Profile;

impl Store {
    /// All or none. Each keeps its time stamp, so for each key the latest is served, whatever the
    /// order of the imports.
    pub fn import_profile(&self, profile: &Profile) -> Result<Counted> {
        let contents = &profile.own;
        let stamps = contents.winners.iter().map(|winner| winner.evidence.measured_at.as_str());
        stamps
            .clone()
            .try_for_each(check_stamp)
            .map_err(|why| ErrorKind::Profile.error(format!("a winner's {why}")))?;
        self.write(|connection| {
            specs::put(connection, &contents.spec, stamps.max().unwrap_or(""))?;
            let mut winners = contents
                .winners
                .iter()
                .filter_map(|winner| Some((winner, profile.device_of(winner)?)));
            winners.try_fold(Counted::default(), |mut counted, (winner, device)| {
                let sweep = sweeps::put(connection, &contents.spec.hash, device, &winner.problem)?;
                counted.add(races::put(connection, sweep, winner, &Lineup::default())?);
                Ok(counted)
            })
        })
    }
}
