//! One of several fixed, disjoint parts of a space.

use serde::Serialize;
use std::fmt;
use std::str::FromStr;

/// Slurm allows no larger array.
pub(crate) const MOST_SHARDS: u32 = 4_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Shard {
    /// From 0, and below `count`.
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub fn new(index: u32, count: u32) -> Result<Shard, String> {
        match count {
            1..=MOST_SHARDS if index < count => Ok(Shard { index, count }),
            1..=MOST_SHARDS => {
                Err(format!("shards count from 0, so the last of {count} is {}/{count}", count - 1))
            }
            _ => Err(format!("the number of shards must be from 1 to {MOST_SHARDS}")),
        }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        let (index, count) = numbers.ok_or("expected I/N, such as 0/4")?;
        Shard::new(index, count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
