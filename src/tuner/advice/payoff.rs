//! Where a device beats the host: from which size, and from how many launches for each transfer.

use super::Rung;
use super::host::HostTimes;
use std::ops::RangeInclusive;

/// The two sides are timed at different moments, so a smaller lead counts as a tie.
pub(crate) const LEAD: f64 = 1.1;

#[derive(Debug, PartialEq)]
pub(crate) struct Payoff {
    /// The rungs at which the device wins.
    pub resident: Option<RangeInclusive<usize>>,
    pub with_transfers: Option<RangeInclusive<usize>>,
    /// At the problem's own size. `None` if no number is enough.
    pub launches_per_transfer: Option<u64>,
}

impl Payoff {
    /// `own` is the problem's own rung.
    pub(super) fn new(rungs: &[Rung], own: usize, rival: fn(&HostTimes) -> u64) -> Payoff {
        let wins = |time: fn(&Rung) -> u64| {
            longest_run(
                rungs.iter().map(|rung| time(rung) as f64 * LEAD < rival(&rung.host) as f64),
                own,
            )
        };
        let Rung { resident_ns, with_transfers_ns, host, .. } = &rungs[own];
        let gain = rival(host) as f64 / LEAD - *resident_ns as f64;
        let transfers = with_transfers_ns.saturating_sub(*resident_ns) as f64;
        Payoff {
            resident: wins(|rung| rung.resident_ns),
            with_transfers: wins(|rung| rung.with_transfers_ns),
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
mod tests {
    use super::*;
    use crate::model::problem::Problem;

    fn payoff(times: &[[u64; 3]], own: usize) -> Payoff {
        let rung = |&[resident_ns, with_transfers_ns, serial_ns]: &[u64; 3]| Rung {
            problem: Problem::new(),
            resident_ns,
            with_transfers_ns,
            host: HostTimes { serial_ns, threaded_ns: u64::MAX, share_timed: 1.0 },
        };
        Payoff::new(&times.iter().map(rung).collect::<Vec<_>>(), own, HostTimes::best_ns)
    }

    #[test]
    fn a_device_pays_off_from_the_size_at_which_it_keeps_winning() {
        let found = payoff(&[[10, 30, 2], [10, 50, 10], [11, 90, 22], [12, 170, 44]], 3);
        // Each launch gains 44 / 1.1 - 12 = 28 of the 158 that the transfers cost.
        assert_eq!(
            found,
            Payoff { resident: Some(2..=3), with_transfers: None, launches_per_transfer: Some(6) }
        );
    }

    #[test]
    fn a_tie_never_pays_for_a_transfer() {
        let found = payoff(&[[100, 101, 105], [200, 201, 210]], 1);
        assert_eq!(
            found,
            Payoff { resident: None, with_transfers: None, launches_per_transfer: None }
        );
    }

    #[test]
    fn one_launch_is_enough_exactly_where_the_device_wins_with_transfers() {
        for (with_transfers, launches) in [(99, 1), (101, 2)] {
            let found = payoff(&[[10, with_transfers, 110]], 0);
            assert_eq!(found.launches_per_transfer, Some(launches));
            assert_eq!(found.with_transfers.is_some(), launches == 1);
        }
    }

    #[test]
    fn a_lone_win_is_noise_and_a_window_is_not() {
        let run = |wins: &str| longest_run(wins.bytes().map(|win| win == b'W'), 9);
        assert_eq!(
            [run(".W.."), run(".WWW."), run("W..WW"), run("...W"), run("")],
            [None, Some(1..=3), Some(3..=4), Some(3..=3), None]
        );
    }
}
