//! An outcome belongs to the answer that it was checked against, and a baseline can be wrong too.

use crate::application::{Application, Call};
use crate::common::{Sandbox, assert_has};
use crate::fixtures::{fault, scale};

#[test]
fn a_baseline_that_all_other_configs_contradict_is_never_confident() {
    let sandbox = fault("corrected_baseline");
    let swept = sandbox.try_sweep("corrected_baseline.toml");
    assert_eq!(sandbox.trials("corrected_baseline.toml").len(), 4);
    assert_ne!(swept.json()["results"][0]["verdict"], "confident");
    assert_ne!(sandbox.best("corrected_baseline.toml")["verdict"], "confident");
    let exported = sandbox.run("export corrected_baseline.toml -o -");
    assert!(!exported.stdout.contains("\"confident\""), "{}", exported.stdout);
}

#[test]
fn outcomes_are_judged_anew_once_the_baseline_is_corrected() {
    const N: usize = 16384;
    let sandbox = fault("corrected_baseline");
    sandbox.try_sweep("corrected_baseline.toml");
    assert_eq!(sandbox.trials("corrected_baseline.toml").len(), 4);
    sandbox.edit("corrected_baseline.toml", "UNROLL = 8", "UNROLL = 1");
    assert_ne!(sandbox.best("corrected_baseline.toml")["config"]["UNROLL"], 8);

    let winner = sandbox.sweep("corrected_baseline.toml")["config"]["UNROLL"].clone();
    assert!(matches!(winner.as_i64(), Some(1 | 2 | 4)), "{winner}");
    let call = Call { sizes: &[], scalars: &[], x: &vec![1f32; 12 * N], output: ("y", &[0.0; N]) };
    let served = Application::exported(&sandbox, "corrected_baseline.toml").run(&call);
    assert_eq!(winner, served.assert_all(12.0, N).value_of("UNROLL"));
}

/// At its own size `invalid_baseline` must give the right result, and at the others that or an
/// error. The same goes for the config that `best` names.
#[track_caller]
fn assert_right_or_refused(sandbox: &Sandbox, other_sizes: &[usize]) {
    let application = Application::exported(sandbox, "invalid_baseline.toml");
    for &n in [4096].iter().chain(other_sizes) {
        let (sizes, x, y) = (&[("n", n)], &vec![3f32; n], &vec![-1.0; n]);
        match application.try_run(&Call { sizes, scalars: &[], x, output: ("y", y) }) {
            Ok(served) => _ = served.assert_all(6.0, sizes),
            Err(error) => assert_ne!(n, 4096, "{error}"),
        }
        let best = sandbox.run(&format!("best --json invalid_baseline.toml --size n={n}"));
        if best.status == Some(0) {
            let config = &best.result()["config"];
            let is_valid =
                config["WIDTH"].as_u64().is_none_or(|width| (n as u64).is_multiple_of(width));
            assert!(is_valid && config["FACTOR"] != 3, "`best` gives {config} at {n}");
        } else {
            assert!(matches!(best.status, Some(1 | 2)) && n != 4096, "{best:?}");
        }
    }
}

#[test]
fn a_baseline_is_not_served_against_a_constraint_that_it_met_when_it_was_checked() {
    let sandbox = fault("invalid_baseline");
    let delay = "*WIDTH; for(volatile int k=0;WIDTH==1 && i==0 && k<4000000;k++);";
    sandbox.edit("invalid_baseline.cl", "*WIDTH;", delay);
    assert_eq!(sandbox.sweep("invalid_baseline.toml")["config"]["WIDTH"], 4);
    assert_right_or_refused(&sandbox, &[4099, 4100, 40_003]);
}

#[test]
fn a_baseline_that_a_reference_showed_to_be_wrong_is_not_served() {
    let sandbox = fault("invalid_baseline");
    sandbox.edit("invalid_baseline.toml", "WIDTH = [4, 1]", "WIDTH = [4]");
    sandbox.edit("invalid_baseline.toml", "FACTOR = [2]", "FACTOR = [3, 2]");
    assert_eq!(sandbox.sweep("invalid_baseline.toml")["config"]["FACTOR"], 2);
    assert_right_or_refused(&sandbox, &[40_000, 64, 4099, 4100]);
}

#[test]
fn a_baseline_that_shares_the_winner_s_fault_at_other_sizes_does_not_stand_in_there() {
    let sandbox = fault("invalid_baseline");
    sandbox.edit("invalid_baseline.toml", "constraints = [\"n % WIDTH == 0\"]", "");
    sandbox.edit("invalid_baseline.toml", "WIDTH = [4, 1]", "WIDTH = [4, 2]");
    let delay = "*WIDTH; for(volatile int k=0;WIDTH==4 && i==0 && k<4000000;k++);";
    sandbox.edit("invalid_baseline.cl", "*WIDTH;", delay);
    assert_eq!(sandbox.sweep("invalid_baseline.toml")["config"]["WIDTH"], 2);
    assert_right_or_refused(&sandbox, &[4099, 40_003]);
}

#[test]
fn a_baseline_that_shares_the_winner_s_fault_with_a_scalar_does_not_stand_in_for_it() {
    const N: usize = 16384;
    let sandbox = fault("ignored_scalar");
    // Both configs drop the sign, which the reference keeps.
    let source = "kernel void axpby(global float *y, global const float *x, float beta) {
            const size_t i = get_global_id(0);
            for (volatile int k = 0; !FAST && k < 500; k++);
            y[i] = 2 * x[i] + fabs(beta) * y[i];
        }
        kernel void plain(global float *y, global const float *x, float beta) {
            y[get_global_id(0)] = 2 * x[get_global_id(0)] + beta * y[get_global_id(0)];
        }";
    sandbox.write("ignored_scalar.cl", source);
    let reference = "[[reference]]\nkernel = 'plain'\nglobal = 'n'\nargs = ['y', 'x', 'beta']\n";
    sandbox.edit("ignored_scalar.toml", "[[launch]]", &format!("{reference}[[launch]]"));
    assert_eq!(sandbox.sweep("ignored_scalar.toml")["config"]["FAST"], 1);

    let application = Application::exported(&sandbox, "ignored_scalar.toml");
    let run = |sizes, beta| {
        let (scalars, x, y) = (&[("beta", beta)], &[3f32; N], &[10.0; N]);
        application.try_run(&Call { sizes, scalars, x, output: ("y", y) })
    };
    run(&[], 0.5).unwrap().assert_all(11.0, "the winner");
    for sizes in [&[][..], &[("n", 16)]] {
        let error = run(sizes, -0.5).err().expect("no config is right").to_string();
        assert_has(&error, &["`beta` = -0.5", "baseline"]);
    }
}

#[test]
fn a_baseline_that_is_the_answer_against_its_own_constraint_is_not_served() {
    let sandbox = fault("invalid_baseline");
    let spec = std::fs::read_to_string(sandbox.path("invalid_baseline.toml")).unwrap();
    let spec = spec.split("[[reference]]").next().unwrap().replace("n = 4096", "n = 4099");
    sandbox.write("invalid_baseline.toml", spec);
    let swept = sandbox.try_sweep("invalid_baseline.toml");
    assert_eq!(swept.says(&["breaks the constraint"]).result()["baseline_in_doubt"], true);
    sandbox.run("best invalid_baseline.toml").says(&["no config", "n % WIDTH == 0"]);
}

#[test]
fn a_winner_s_range_does_not_outlast_the_baseline_that_it_was_checked_against() {
    let sandbox = scale("False", "False");
    sandbox.edit("scale.toml", "FAST = [0, 1]", "FAST = [0, 1]\nPAD = [0, 1]");
    sandbox.sweep("scale.toml");
    assert_eq!(sandbox.best("scale.toml --size n=999")["match"], "nearby_size");
    sandbox.edit("scale.toml", "PAD = [0, 1]", "PAD = [1, 0]");
    assert_eq!(sandbox.best("scale.toml")["match"], "exact");
    assert_eq!(sandbox.best("scale.toml --size n=999")["match"], "baseline");
}
