use super::*;
use crate::spec::problem::Problem;

fn payoff(times: &[[u64; 3]], own: usize) -> Payoff {
    let at_size = |&[resident_ns, with_transfers_ns, serial_ns]: &[u64; 3]| SizeTimes {
        problem: Problem::new(),
        resident_ns,
        with_transfers_ns,
        host: HostTimes { serial_ns, threaded_ns: u64::MAX, share_timed: 1.0 },
    };
    Payoff::new(&times.iter().map(at_size).collect::<Vec<_>>(), own, HostTimes::best_ns)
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
    assert_eq!(found, Payoff { resident: None, with_transfers: None, launches_per_transfer: None });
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
