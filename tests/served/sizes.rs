//! A winner is served at the sizes at which it was shown to be right and fast, and at no others.

use crate::application::{Application, Call};
use crate::common::Sandbox;
use crate::fixtures::{fault, run_scale, scale, swept_scale};

/// Swept at n = 1000. Its winner's five passes add up at most 1024 elements.
fn too_few_passes() -> Sandbox {
    let sandbox = fault("too_few_passes");
    // Only the baseline has a pass with such a stride.
    let delay = "uint stride, uint n){ for(volatile uint k=0;stride==1<<22 && k<8000000;k++);";
    sandbox.edit("too_few_passes.cl", "uint stride, uint n){", delay);
    assert_eq!(sandbox.sweep("too_few_passes.toml")["config"]["PASSES"], 5);
    sandbox
}

#[track_caller]
fn assert_ones_add_up(sandbox: &Sandbox, sizes: &[usize]) {
    let application = Application::exported(sandbox, "too_few_passes.toml");
    for &n in sizes {
        let (sizes, x) = (&[("n", n)], &vec![1u32; n]);
        let served = application.run(&Call { sizes, scalars: &[], x, output: ("total", &[0]) });
        served.assert_all(n as u32, sizes);
        let best = sandbox.best(&format!("too_few_passes.toml --size n={n}"));
        assert_eq!(best["config"]["PASSES"], served.value_of("PASSES"), "at {n}");
    }
}

#[test]
fn a_winner_with_too_few_passes_is_not_served_above_what_they_cover() {
    assert_ones_add_up(&too_few_passes(), &[250, 999, 1000, 1024, 1500, 1025, 2000, 3999]);
}

#[test]
fn too_few_passes_are_not_served_after_a_sweep_has_found_them_wrong() {
    let sandbox = too_few_passes();
    sandbox.sweep("too_few_passes.toml --size n=3000");
    assert_ones_add_up(&sandbox, &[1000, 1500, 1025, 3000]);
}

#[test]
fn too_few_passes_are_not_served_after_a_shard_has_found_them_wrong() {
    let sandbox = too_few_passes();
    sandbox.sweep("too_few_passes.toml --size n=3000 --shard 0/1");
    assert_ones_add_up(&sandbox, &[1000, 3000, 1500, 3999]);
}

#[test]
fn a_failure_that_the_winner_s_own_checks_missed_narrows_its_range_on_that_side() {
    let sandbox = scale("n in [714, 718, 1234, 1238]", "False");
    assert_eq!(sandbox.sweep("scale.toml")["config"]["FAST"], 1);
    sandbox.sweep("scale.toml --size n=1234 --shard 0/1");
    sandbox.sweep("scale.toml --size n=718 --shard 0/1 --db shard.db");
    sandbox.run("import shard.db").exits(0);

    let application = Application::exported(&sandbox, "scale.toml");
    for n in [1234, 1238, 718, 714] {
        run_scale(&application, [24, n], None);
    }
    assert_eq!(run_scale(&application, [24, 1000], None).value_of("FAST"), 1);
}

#[test]
fn each_axis_is_checked_on_its_own_in_both_directions() {
    let sandbox = fault("wide_shape");
    let delay = "#else\n  for(volatile uint k=0;r==0 && k<4000000;k++);";
    sandbox.edit("wide_shape.cl", "#else", delay);
    assert_eq!(sandbox.sweep("wide_shape.toml")["config"]["FAST"], 1);

    let application = Application::exported(&sandbox, "wide_shape.toml");
    let sides = [128, 256, 64, 255, 257, 512, 1024];
    for (m, n) in sides.into_iter().flat_map(|m| sides.map(|n| (m, n))) {
        let (sizes, x, y) = (&[("m", m), ("n", n)], &vec![3f32; m * n], &vec![-1.0; m * n]);
        application.run(&Call { sizes, scalars: &[], x, output: ("y", y) }).assert_all(6.0, sizes);
    }
}

#[test]
fn a_winner_is_not_served_where_it_is_far_slower_than_the_baseline() {
    let sandbox = scale("False", "n > 1500 or n < 600");
    assert_eq!(sandbox.sweep("scale.toml")["config"]["FAST"], 1);
    let application = Application::exported(&sandbox, "scale.toml");
    let served = [260, 599, 1000, 1501, 2000, 3900]
        .map(|n| run_scale(&application, [24, n], None).value_of("FAST"));
    assert_eq!(served, [0, 0, 1, 0, 0, 0]);
}

#[test]
fn a_right_winner_is_served_at_ragged_sizes_within_twice_its_own_on_each_axis() {
    let application = Application::exported(&swept_scale(), "scale.toml");
    for m in [13, 23, 24, 47] {
        for n in [503, 999, 1000, 1237, 1999] {
            let served = run_scale(&application, [m, n], None);
            assert_eq!(served.value_of("FAST"), 1, "{m} x {n}: {}", served.choice.reason());
        }
    }
}

#[test]
fn a_profile_whose_winner_has_since_proved_wrong_can_be_exported_again() {
    let sandbox = scale("False", "False");
    sandbox.sweep("scale.toml --size n=1000");
    sandbox.sweep("scale.toml --size n=9000");
    sandbox.run("export scale.toml -o scale.json").exits(0);
    let failure = "INSERT INTO trials (sweep, config, measured_at, outcome, detail)
        SELECT sweep, winner, '2999-01-01T00:00:00.000000Z', 'wrong', 'by chance' FROM races LIMIT 1";
    rusqlite::Connection::open(sandbox.store()).unwrap().execute(failure, []).unwrap();
    let exported = sandbox.run("export --json scale.toml -o scale.json");
    assert_eq!(exported.exits(0).json()["winners"], 1);
}
