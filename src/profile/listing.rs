//! A profile's winners, for its users to read.

use super::Profile;
use super::winner::{self, Evidence};
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use std::sync::Arc;

/// The config that won a race, on one device and for one problem.
#[derive(Clone, Debug)]
pub struct Winner {
    pub(crate) device: Device,
    pub(crate) own: Arc<winner::Winner>,
}

impl Profile {
    /// Every winner that a lookup chooses from. Your own come before those that ship with cltune.
    pub fn winners(&self) -> impl Iterator<Item = Winner> {
        self.parts().flat_map(|(part, _)| {
            let listed = |own: &Arc<_>| {
                Some(Winner { device: part.device_of(own)?.clone(), own: own.clone() })
            };
            part.winners.iter().filter_map(listed)
        })
    }
}

impl Winner {
    /// Where it was tuned.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What it was tuned for, with every size and type stated.
    pub fn problem(&self) -> &Problem {
        &self.own.problem
    }

    /// Its value for each parameter.
    pub fn config(&self) -> &Config {
        &self.own.config
    }

    /// What the race measured.
    pub fn evidence(&self) -> &Evidence {
        &self.own.evidence
    }

    /// The rewritten kernel that is faster, and runs in its place. Its speed-up is over the same baseline.
    pub fn rewritten(&self) -> Option<Winner> {
        Some(Winner {
            device: self.device.clone(),
            own: self.own.rewritten.as_ref()?.winner.clone(),
        })
    }
}
