//! Sweeps, their results, and the way from those to a running kernel.

use crate::common::{Sandbox, assert_has};
use crate::host::Host;
use crate::{N, failures, ramp, scale, tuner};
use cltune::{Cancel, Device, ErrorKind, FailureKind, Loader, Problem, Profile, Spec, handle};
use opencl3::memory::ClMem;
use std::error::Error as _;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[test]
fn a_config_that_crashes_costs_one_trial_and_the_command_finds_the_winner() {
    let sandbox = Sandbox::new();
    let sweep =
        tuner(&sandbox).sweep(&scale(&[0, 1, 2, 3]), &Problem::new().size("n", 500)).unwrap();
    assert_eq!(
        failures(&sweep),
        [(1, FailureKind::Wrong), (2, FailureKind::Crashed), (3, FailureKind::BuildFailed)]
    );
    assert_eq!(sweep.trials().iter().filter(|it| it.time().is_some()).count(), 2);

    let winner = sweep.winner().unwrap();
    assert_eq!(Vec::from_iter(winner.problem().sizes()), [("n", 500)]);
    assert!(winner.evidence().time_interval().unwrap().contains(&winner.evidence().time()));
    assert_eq!(
        sandbox.best("scale")["config"]["LOCAL"],
        winner.config().get("LOCAL").unwrap().as_int().unwrap()
    );
    assert_eq!(
        Vec::from_iter(sweep.profile().winners().map(|it| it.config().clone())),
        [winner.config().clone()]
    );
}

#[test]
fn a_cancelled_sweep_keeps_its_trials_and_the_next_goes_on() {
    let (sandbox, cancel, spec) = (Sandbox::new(), Cancel::default(), scale(&[0, 1]));
    let cancelling = tuner(&sandbox).cancel_by(&cancel).on_progress(|progress| {
        (progress.tried == 2).then(|| cancel.request());
    });
    assert_eq!(cancelling.sweep(&spec, &Problem::new()).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(sandbox.trials("scale").len(), 2);

    let new = AtomicU64::new(0);
    let counting = tuner(&sandbox).on_progress(|progress| new.store(progress.tried, Relaxed));
    assert_eq!(counting.sweep(&spec, &Problem::new()).unwrap().trials().len(), 3);
    assert_eq!(new.load(Relaxed), 1);
}

#[test]
fn only_a_first_run_tunes_and_its_winner_runs_on_typed_handles() {
    let (sandbox, host, reports) = (Sandbox::new(), Host::new(), AtomicU64::new(0));
    let tuner = tuner(&sandbox).on_progress(|_| _ = reports.fetch_add(1, Relaxed));
    let (context, device) = (handle::Context(host.context.get()), handle::Device(host.device));
    // SAFETY: the device is alive.
    let described = unsafe { Device::from_handle(device.0) }.unwrap();
    let problem = Problem::new().size("n", N as u64);
    tuner.load_or_tune(&scale(&[0]), &described, &problem).unwrap();
    assert!(reports.swap(0, Relaxed) > 0);
    let profile = tuner.load_or_tune(&scale(&[0]), &described, &problem).unwrap();
    assert_eq!(reports.load(Relaxed), 0);

    let (x, y) = (host.buffer(&ramp(1.0)), host.buffer(&ramp(0.0)));
    // SAFETY: every handle is alive, and of the one context.
    unsafe {
        let mut kernel = Loader::on(&profile, context, device).unwrap().prepare(&problem).unwrap();
        assert!(kernel.choice().evidence().is_some());
        kernel.bind("x", handle::Memory(x.get())).unwrap();
        kernel.bind("y", handle::Memory(y.get())).unwrap();
        let run = kernel.enqueue_on(handle::Queue(host.queue.get()), &[]).unwrap();
        assert_eq!(host.read(&y, N, run.event()), ramp(2.0));
    }

    let broken =
        tuner.store(sandbox.path("other.db")).load_or_tune(&scale(&[3]), &described, &problem);
    assert_has(&broken.unwrap_err().to_string(), &["has no winner", "build_failed"]);
}

#[test]
fn a_source_is_drafted_and_rewritten() {
    let source = include_str!("../../examples/product.cl").to_owned()
        + "kernel void other(global int *x) { *x = 1; }";
    let (sandbox, spec) = (Sandbox::new(), Spec::from_source(&source).scalar("n", 128));
    let tuner = tuner(&sandbox).strategy(cltune::Strategy::Auto).evals(3);
    assert_has(
        &tuner.sweep(&spec, &Problem::new()).unwrap_err().to_string(),
        &["several kernels", "product, other"],
    );
    let rewritten = AtomicU64::new(0);
    let tuner = tuner
        .on_progress(|it| _ = rewritten.fetch_max(it.tried * u64::from(it.is_rewritten), Relaxed));
    let winner = tuner.sweep(&spec.kernel("product"), &Problem::new()).unwrap().winner().unwrap();
    assert_eq!(winner.problem().to_string(), "n=128");
    assert!(rewritten.load(Relaxed) > 0);
}

#[test]
fn an_error_gives_the_one_that_caused_it() {
    let sandbox = Sandbox::new();
    let missing = [
        Profile::from_file(sandbox.path("none.json")).unwrap_err(),
        Spec::from_file(sandbox.path("none.toml")).unwrap_err(),
    ];
    for error in missing {
        let source: &std::io::Error = error.source().unwrap().downcast_ref().unwrap();
        assert_eq!(source.kind(), std::io::ErrorKind::NotFound);
    }
    assert!(Profile::from_json("{").unwrap_err().source().unwrap().is::<serde_json::Error>());
    assert!(Spec::built_in("summ").unwrap_err().source().is_none());
}
