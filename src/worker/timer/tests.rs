use super::*;

/// A device with 20 µs of overhead a run, whose events go through `report`.
fn run(true_ns: u64, report: impl FnOnce(u64) -> Option<u64>) -> Result<Timed, ()> {
    Ok(Timed { device_ns: report(true_ns), host: Duration::from_nanos(true_ns + 20_000) })
}

#[test]
fn events_forty_times_too_short_are_noticed() {
    assert_eq!(choose_clock(|work| run(work, |ns| Some(ns / 40))), Ok(Clock::Host));
    assert_eq!(choose_clock(|work| run(work, |_| Some(0))), Ok(Clock::Host));
    assert_eq!(choose_clock(|work| run(work, |_| None)), Ok(Clock::Host));
    assert_eq!(
        Timer::new(Clock::Host, 1).sample(|| run(1_000_000, |ns| Some(ns / 40))),
        Ok(Some(1_020_000))
    );
}

#[test]
fn overhead_and_coarse_ticks_do_not_discredit_a_clock() {
    assert_eq!(choose_clock(|work| run(work / 100, Some)), Ok(Clock::Device));
    assert_eq!(
        choose_clock(|work| run(work, |ns| Some(ns / 1_000_000 * 1_000_000))),
        Ok(Clock::Device)
    );
}

#[test]
fn a_kernel_shorter_than_a_tick_is_batched_to_its_true_time() {
    const TICK: u64 = 100_000;
    for claimed_tick in [TICK, 1] {
        let mut now = 0;
        let coarse = || {
            let start = now + 13_337;
            now = start + 7_000;
            run(7_000, |_| Some(now / TICK * TICK - start / TICK * TICK))
        };
        let mean = Timer::new(Clock::Device, claimed_tick).sample(coarse).unwrap().unwrap();
        assert!((6_300..7_700).contains(&mean), "{mean}");
    }
}

#[test]
fn a_time_of_zero_or_an_end_before_its_start_is_no_sample() {
    let timer = Timer::new(Clock::Device, 1);
    assert_eq!(timer.sample(|| run(1_000_000, |_| Some(0))), Ok(None));
    assert_eq!(timer.sample(|| run(1_000_000, |_| None)), Ok(None));
}

#[test]
fn a_long_kernel_runs_once_a_sample() {
    let mut runs = 0;
    let counted = || {
        runs += 1;
        run(1_000_000, Some)
    };
    assert_eq!(Timer::new(Clock::Device, 1000).sample(counted), Ok(Some(1_000_000)));
    assert_eq!(runs, 1);
}
