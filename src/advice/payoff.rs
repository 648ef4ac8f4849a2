//! Where a device beats the host: from which size, and from how many launches for each transfer.

use super::SizeTimes;
use super::host::HostTimes;
use std::ops::RangeInclusive;

/// The two sides are timed at different moments, so a smaller lead counts as a tie.
pub(crate) const LEAD: f64 = 1.1;

#[derive(Debug, PartialEq)]
pub(crate) struct Payoff {
    /// The by_size at which the device wins.
    pub resident: Option<RangeInclusive<usize>>,
    pub with_transfers: Option<RangeInclusive<usize>>,
    /// At the problem's own size. `None` if no number is enough.
    pub launches_per_transfer: Option<u64>,
}

impl Payoff {
    /// `own` is the problem's own at_size.
    pub(super) fn new(by_size: &[SizeTimes], own: usize, rival: fn(&HostTimes) -> u64) -> Payoff {
        let wins = |time: fn(&SizeTimes) -> u64| {
            longest_run(
                by_size
                    .iter()
                    .map(|at_size| time(at_size) as f64 * LEAD < rival(&at_size.host) as f64),
                own,
            )
        };
        let SizeTimes { resident_ns, with_transfers_ns, host, .. } = &by_size[own];
        let gain = rival(host) as f64 / LEAD - *resident_ns as f64;
        let transfers = with_transfers_ns.saturating_sub(*resident_ns) as f64;
        Payoff {
            resident: wins(|at_size| at_size.resident_ns),
            with_transfers: wins(|at_size| at_size.with_transfers_ns),
            launches_per_transfer: (gain > 0.0).then(|| (transfers / gain) as u64 + 1),
        }
    }
}

/// The last of the longest runs of wins. A lone win between losses is taken for noise, unless it is
/// at the problem's own size, which the rest of the advice speaks of.
fn longest_run(
    wins: impl ExactSizeIterator<Item = bool>,
    own: usize,
) -> Option<RangeInclusive<usize>> {
    let last = wins.len().checked_sub(1)?;
    let mut start = 0;
    let runs = wins.enumerate().filter_map(|(place, is_win)| {
        start = if is_win { start } else { place + 1 };
        (is_win && (start < place || place == last || place == own)).then_some(start..=place)
    });
    runs.max_by_key(|run| run.end() - run.start())
}

#[cfg(test)]
mod tests;
