use super::*;
use crate::spec::builtin::BuiltIn;

struct Quiet;

impl Observer for Quiet {}

/// The error of a sweep whose workers are this program.
fn failure(worker: &str, cancel: Cancel) -> crate::Error {
    let settings = Settings { worker: Some(worker.into()), ..Settings::default() };
    let specs = [Arc::new(BuiltIn::Copy.spec().unwrap())];
    Tuner::new(settings, &Quiet, cancel).sweep(&specs, &[], &ProblemSet::default()).err().unwrap()
}

#[test]
fn workers_are_the_executable_that_was_set() {
    let error = failure("false", Cancel::default());
    assert!(error.to_string().contains("ended with exit status: 1"), "{error}");
}

#[test]
fn cancelling_one_tuner_leaves_another_alone() {
    let cancel = Cancel::default();
    cancel.request();
    assert_eq!(failure("false", cancel).kind(), ErrorKind::Cancelled);
    assert_eq!(failure("false", Cancel::default()).kind(), ErrorKind::Device);
}
