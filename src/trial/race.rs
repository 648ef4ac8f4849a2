//! What a race leaves behind: its winner, and who took part.

use crate::profile::winner::Winner;
use crate::spec::config::Config;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Race {
    pub winner: Winner,
    pub lineup: Lineup,
}

/// Who took part. It is empty for a winner that came from a profile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lineup {
    /// What the speed-up is over.
    pub baseline: Option<Config>,
    /// Every config that was considered for the final.
    pub contenders: Vec<Config>,
    pub finalists: Vec<Finalist>,
    /// Why the winner's range of sizes is not wider, in words.
    #[serde(default)]
    pub range_limits: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finalist {
    pub config: Config,
    pub samples_ns: Vec<u64>,
}

impl Lineup {
    pub fn finalist(&self, config: &Config) -> Option<&Finalist> {
        self.finalists.iter().find(|finalist| finalist.config == *config)
    }
}

#[cfg(feature = "tuner")]
impl Race {
    /// Which sizes a winner's checks reach depends on the time, so later ones may miss a failure.
    pub fn keep_failures_of(&mut self, earlier: &Race) {
        let Race { winner: Winner { config, coverage, problem, .. }, lineup } = self;
        if *config == earlier.winner.config && lineup.baseline == earlier.lineup.baseline {
            let checked = coverage.sizes.clone();
            coverage.keep_failures_of(&earlier.winner.coverage, problem);
            if coverage.sizes != checked {
                lineup.range_limits.push("an earlier sweep found it wrong at another size".into());
            }
        }
    }
}
