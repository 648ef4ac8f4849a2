use super::*;

/// Few enough to be quick, so the bounds below allow for chance: 3 standard errors.
const SWEEPS: u64 = 60;
const SLACK: f64 = 0.085;

#[test]
fn confident_winners_and_intervals_keep_their_error_rates() {
    for noise in Noise::ALL {
        let rates = rates(noise, Layout::Close, SWEEPS).unwrap();
        assert!(
            rates.misled[0] <= 0.05 + SLACK && rates.confident >= 0.9,
            "{}: {rates:?}",
            noise.name()
        );
        assert!(
            !noise.is_stationary() || rates.time_covered.min(rates.speedup_covered) >= 0.93 - SLACK,
            "{}: {rates:?}",
            noise.name()
        );
        assert!(
            rates.misled[1].min(rates.misled[2]) > 0.05 + SLACK,
            "the layout is too easy: {rates:?}"
        );
    }
}

#[test]
fn a_parameter_that_the_kernel_ignores_leaves_the_baseline_in_place() {
    for noise in Noise::ALL {
        let rates = rates(noise, Layout::Equal, SWEEPS).unwrap();
        assert!(rates.replaced_baseline[0] <= 0.05 + SLACK, "{}: {rates:?}", noise.name());
    }
}

#[test]
fn a_good_config_survives_an_unlucky_streak_or_a_slowing_clock() {
    for noise in Noise::ALL {
        let rates = rates(noise, Layout::OneAhead, SWEEPS).unwrap();
        assert!(rates.found_best[0] >= 0.99 - SLACK, "{}: {rates:?}", noise.name());
    }
}
