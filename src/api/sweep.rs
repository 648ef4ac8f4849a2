//! What a sweep gives a program.

use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::profile::listing::Winner;
use crate::sweep::SweepResult;
use crate::trial::Trial;
use crate::wording;
use std::fmt;
use std::sync::Arc;

/// What a sweep has found, for one kernel, device and problem. All of it is in the store too.
pub struct Sweep {
    pub(crate) result: SweepResult,
    pub(super) profile: Profile,
    pub(super) notes: Vec<String>,
}

impl Sweep {
    /// The winner of your own source, which also leads to a [rewritten](Winner::rewritten) one.
    ///
    /// # Errors
    /// [`ErrorKind::NotFound`] if no config works, with the reason.
    pub fn winner(&self) -> Result<Winner> {
        let SweepResult { spec, device, problem, .. } = &self.result;
        let winner = self
            .result
            .winner()
            .map(|own| Winner { device: device.clone(), own: Arc::new(own.clone()) });
        winner.ok_or_else(|| {
            let why = self.result.no_winner().map(|why| why.describe(spec)).unwrap_or_default();
            ErrorKind::NotFound.error(format!(
                "{} has no winner: {why}",
                wording::title(&spec.name, problem, device)
            ))
        })
    }

    /// Those of your own source, from this run and from earlier ones.
    pub fn trials(&self) -> &[Trial] {
        &self.result.trials
    }

    /// The kernel with all its stored winners, for a [`Loader`](crate::Loader).
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// What a person should read: the guesses of a draft, and warnings about the spec or its baseline.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

impl fmt::Debug for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweep")
            .field("winner", &self.winner())
            .field("trials", &self.trials().len())
            .finish()
    }
}
