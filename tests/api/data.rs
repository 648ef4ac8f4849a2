//! Inputs, answers and checks that a program gives.

use crate::common::{Sandbox, assert_has};
use crate::{N, failures, ramp, scale, tuner};
use cltune::{ElementType, ErrorKind, FailureKind, Problem, Spec};

#[test]
fn an_answer_outranks_a_wrong_baseline_and_the_size_follows_from_the_data() {
    let (sandbox, x, y) = (Sandbox::new(), ramp(1.0), ramp(3.0));
    let spec = scale(&[1, 0]).input("x", &x).answer("y", &y).scalar("factor", 3);
    let sweep = tuner(&sandbox).sweep(&spec, &Problem::new()).unwrap();
    assert_eq!(failures(&sweep), [(1, FailureKind::Wrong)]);
    assert_eq!(sweep.winner().unwrap().problem(), &Problem::new().size("n", N as u64));
    assert_has(&sweep.notes().concat(), &["the baseline does not work"]);

    let other = ramp(2.0);
    let sweep = tuner(&sandbox).sweep(&spec.input("x", &other), &Problem::new()).unwrap();
    assert_eq!(sweep.winner().unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_built_in_kernel_takes_its_type_from_the_data_and_keeps_its_shipped_winners_apart() {
    let (sandbox, x) = (Sandbox::new(), vec![0.5f64; 3000]);
    let spec = Spec::built_in("sum").unwrap().input("x", &x).answer("total", &[1500f64]);
    let sweep = tuner(&sandbox).evals(0).sweep(&spec, &Problem::new()).unwrap();
    assert_eq!(
        Vec::from_iter(sweep.winner().unwrap().problem().types()),
        [("REAL", ElementType::F64, 1)]
    );
    assert_eq!(sweep.profile().winners().count(), 1);
}

#[test]
fn data_that_does_not_fit_is_refused_before_anything_is_stored() {
    let (sandbox, x, spec) = (Sandbox::new(), ramp(1.0), scale(&[0]));
    for (spec, says) in [
        (spec.clone().input("z", &x), "has no buffer `z`"),
        (spec.clone().input("x", &[1f64; 8]), "`x` holds f32, and not f64"),
        (
            spec.clone().input("x", &x).answer("y", &x[1..]),
            "`y` has 4,095 elements, but its length `n` needs 4,096",
        ),
        (spec.clone().answer("y", &x), "`x` is random"),
        (spec.clone().scalar("facto", 1.0), "`factor`"),
        (spec.clone().scalar("n", -1), "`n` is a size"),
        (spec.clone().define("A", "1"), "only a source takes macros"),
    ] {
        assert_has(
            &tuner(&sandbox).sweep(&spec, &Problem::new()).unwrap_err().to_string(),
            &[says],
        );
    }
    assert!(!sandbox.store().exists());
}

#[test]
fn a_check_rejects_configs_under_its_own_name_and_nothing_else_sweeps_them() {
    let (sandbox, spec) = (Sandbox::new(), scale(&[0]));
    let picky = spec.clone().check("not 64", |outputs| {
        let (x, y) = (outputs.read::<f32>("x")?, outputs.read::<f32>("y")?);
        assert!(x.len() == 1000 && x.iter().zip(y).all(|(x, y)| 2.0 * x == y));
        Ok(outputs.config().get("LOCAL") != Some(&64.into()))
    });
    let sweep = tuner(&sandbox).sweep(&picky, &Problem::new()).unwrap();
    let rejected = Vec::from_iter(
        sweep.trials().iter().filter_map(|it| Some((it.config().to_string(), it.failure()?.1))),
    );
    assert_eq!(rejected, [("KIND=0 LOCAL=64".into(), "`not 64` has rejected its outputs")]);
    sandbox.run("sweep scale").exits(2).says(&["is checked by `not 64`"]);

    let mistaken = spec.clone().check("all", |outputs| outputs.read::<i32>("y").map(|_| false));
    assert_eq!(
        tuner(&sandbox).sweep(&mistaken, &Problem::new()).unwrap_err().kind(),
        ErrorKind::Argument
    );
    assert_eq!(
        failures(
            &tuner(&sandbox).sweep(&spec.check("all", |_| Ok(true)), &Problem::new()).unwrap()
        ),
        []
    );
}

#[test]
fn a_winner_that_only_a_check_has_judged_serves_no_other_size_or_scalar() {
    let toml = r#"
        name = "scale"
        source = "scale.cl"
        sizes = { n = 1024 }
        defines = { KIND = 0 }
        launch = [{ kernel = "scale", global = "n", args = ["y", "x", "factor", { u32 = "n" }] }]
        [args]
        y = { type = "f32", len = "n", role = "out", check = false }
        x = { type = "f32", len = "n", role = "in" }
        factor = { type = "f32", value = 2 }"#;
    let (sandbox, spec) =
        (Sandbox::new(), Spec::from_text(toml, &[("scale.cl", crate::SOURCE)]).unwrap());
    tuner(&sandbox).sweep(&spec.check("any", |_| Ok(true)), &Problem::new()).unwrap();
    let coverage = &sandbox.best("scale")["coverage"];
    assert_eq!(
        [coverage["sizes"].to_string(), coverage["scalars"].to_string()],
        [r#"{"n":[1024,1024]}"#, "{}"]
    );
}
