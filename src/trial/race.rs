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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finalist {
    pub config: Config,
    pub samples_ns: Vec<u64>,
    #[serde(rename = "own_size_only")]
    pub other_sizes: OtherSizes,
}

/// How a finalist did at other sizes than the tuned one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Option<String>", into = "Option<String>")]
pub(crate) enum OtherSizes {
    Unchecked,
    Passed,
    /// With the reason.
    Failed(String),
}

/// The store holds only the reason why a finalist is confined to its own size, if it is.
const UNCHECKED: &str = "it was not checked at other sizes";

impl From<OtherSizes> for Option<String> {
    fn from(checked: OtherSizes) -> Option<String> {
        match checked {
            OtherSizes::Unchecked => Some(UNCHECKED.into()),
            OtherSizes::Passed => None,
            OtherSizes::Failed(why) => Some(why),
        }
    }
}

impl From<Option<String>> for OtherSizes {
    fn from(reason: Option<String>) -> OtherSizes {
        match reason {
            None => OtherSizes::Passed,
            Some(why) if why == UNCHECKED => OtherSizes::Unchecked,
            Some(why) => OtherSizes::Failed(why),
        }
    }
}
