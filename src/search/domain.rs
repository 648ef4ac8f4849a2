//! What a search sees of a space, or of a recording.

use crate::spec::expr::Value;
use crate::trial::Rng;

/// A config, as an index into each parameter's values.
pub(crate) type Point = Vec<u32>;

/// How many configs are valid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SpaceSize {
    pub configs: u64,
    pub is_estimate: bool,
}

/// The valid configs, as a search sees them.
pub(crate) trait Domain {
    /// Each parameter's values.
    fn values(&self) -> &[Vec<Value>];
    fn size(&self) -> SpaceSize;
    /// The valid point of this rank. `None` past the last, or if the size is an estimate.
    fn nth(&mut self, rank: u64) -> Option<Point>;
    /// A valid point at random, or `None` if they are so rare that none turned up in time.
    fn sample(&mut self, rng: &mut Rng) -> Option<Point>;
    fn holds(&mut self, point: &[u32]) -> bool;
}
