//! Deals a space's configs out to shards. Every machine must deal alike, so nothing here is random.
//!
//! A counted space is dealt in rounds of one config for each shard, so their sizes differ by one at
//! most. Each round starts at another shard: otherwise two shards would split along the last
//! parameter, and a guided search would never see its other value.

use crate::search::domain::SpaceSize;
use crate::trial::shard::Shard;

/// The rank, in the whole space, of the shard's config in this round.
pub(super) fn rank(shard: Shard, round: u64) -> u64 {
    let count = u64::from(shard.count);
    (round * count).saturating_add((u64::from(shard.index) + mix(round) % count) % count)
}

pub(super) fn has_rank(shard: Shard, whole_rank: u64) -> bool {
    rank(shard, whole_rank / u64::from(shard.count)) == whole_rank
}

/// For a space that cannot be counted, and so has no ranks.
pub(super) fn has_point(shard: Shard, point: &[u32]) -> bool {
    let hash = point.iter().fold(0, |hash: u64, &index| mix(hash ^ u64::from(index)));
    hash % u64::from(shard.count) == u64::from(shard.index)
}

pub(super) fn size(shard: Shard, whole: SpaceSize) -> SpaceSize {
    let rounds = whole.configs / u64::from(shard.count);
    let has_more = whole.is_estimate || rank(shard, rounds) < whole.configs;
    SpaceSize { configs: rounds.saturating_add(has_more.into()), ..whole }
}

/// The step and finaliser of SplitMix64.
fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}
