use super::*;
use crate::spec::builtin::BuiltIn;

struct Quiet;

impl Observer for Quiet {}

#[test]
fn cancelling_one_tuner_leaves_another_alone() {
    let [cancelled, other] =
        [(); 2].map(|()| Tuner::new(Settings::default(), &Quiet, Cancel::default()));
    cancelled.cancel().request();
    let specs = [Arc::new(BuiltIn::Copy.spec().unwrap())];
    let error = cancelled.sweep(&specs, &[], &ProblemSet::default()).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    assert!(!other.devices(&[]).unwrap().is_empty());
}
