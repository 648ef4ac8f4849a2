//! A config that is right only on some data, or for some scalars, is not served for the rest.

use crate::application::{Application, Call};
use crate::common::Sandbox;
use crate::fixtures::{fault, run_scale, swept_scale};

#[test]
fn a_sum_that_drops_a_tail_below_the_tolerance_is_not_served() {
    let sandbox = fault("dropped_tail");
    let delay = "#if WIDTH==1\n  for(volatile uint k=0;g==0 && k<8000000;k++);";
    sandbox.edit("dropped_tail.cl", "#if WIDTH==1", delay);
    sandbox.sweep("dropped_tail.toml");

    let application = Application::exported(&sandbox, "dropped_tail.toml");
    for n in [1_000_015, 1_000_001, 2_000_003] {
        let (sizes, x) = (&[("n", n)], &vec![1f32; n]);
        let served = application.run(&Call { sizes, scalars: &[], x, output: ("total", &[0.0]) });
        served.assert_all(n as f32, sizes);
    }
}

#[test]
fn a_config_that_is_wrong_on_one_data_set_in_five_does_not_win() {
    // A data set exposes at most one of the three faulty configs, so two data sets always leave
    // one. Twenty leave one in 3% of sweeps, and so in all of three sweeps once in 25,000 times.
    let is_rejected = |salt: u32| {
        let sandbox = Sandbox::new();
        let spec = include_str!("fixtures/sometimes.toml").replace("SALT", &salt.to_string());
        sandbox.write("sometimes.toml", spec);
        sandbox.write("sometimes.cl", include_str!("fixtures/sometimes.cl"));
        sandbox.try_sweep("sometimes.toml");
        let trials = sandbox.trials("sometimes.toml");
        let is_found_wrong = trials.iter().any(|trial| trial["outcome"] == "wrong");
        is_found_wrong && sandbox.best("sometimes.toml")["config"]["WAY"] == 0
    };
    assert!((0..3).any(is_rejected), "a faulty config won each of three sweeps");
}

#[test]
fn a_config_that_ignores_a_scalar_is_not_served_once_that_scalar_counts() {
    const N: usize = 16384;
    let sandbox = fault("ignored_scalar");
    sandbox.edit("ignored_scalar.cl", "k<8", "k<500");
    sandbox.sweep("ignored_scalar.toml");

    let application = Application::exported(&sandbox, "ignored_scalar.toml");
    for beta in [0.0, 1.0, -0.5] {
        let (scalars, x, y) = (&[("beta", beta)], &[3f32; N], &[10.0; N]);
        let served = application.run(&Call { sizes: &[], scalars, x, output: ("y", y) });
        served.assert_all(6.0 + 10.0 * beta, scalars);
    }
}

#[test]
fn a_right_winner_is_served_with_other_values_of_a_float_scalar() {
    let application = Application::exported(&swept_scale(), "scale.toml");
    for (sizes, gain) in [([24, 1000], 2.0), ([24, 1000], 0.75), ([23, 1237], -1.25)] {
        let served = run_scale(&application, sizes, Some(gain));
        assert_eq!(served.value_of("FAST"), 1, "gain {gain}: {}", served.choice.reason());
    }
}

#[test]
fn a_config_that_overflows_with_a_large_scalar_is_not_served_with_one() {
    let sandbox = Sandbox::new();
    sandbox.write("softplus.toml", include_str!("fixtures/softplus.toml"));
    sandbox.write("softplus.cl", include_str!("fixtures/softplus.cl"));
    assert_eq!(sandbox.sweep("softplus.toml")["config"]["NAIVE"], 1);

    let application = Application::exported(&sandbox, "softplus.toml");
    let (scalars, x, y) = (&[("gain", 400.0)], &[0.5f32; 64], &[0.0; 64]);
    let served = application.run(&Call { sizes: &[], scalars, x, output: ("y", y) });
    served.assert_all(200.0, scalars);
}
