//! What a user tuned for a built-in kernel, once a later cltune has changed that kernel.

use super::*;
use crate::profile::choice::Match;
use crate::query::Filter;
use crate::spec::builtin::BuiltIn;
use crate::spec::scope::Scope;
use crate::sweep::ProblemSet;
use crate::worker::{Cancel, Workers};

const CHANGE: &str = "matmul_dots";

/// As the first release had it.
fn released() -> Arc<Spec> {
    let profile = Profile::from_json(include_str!("../../../tuning-profiles/earlier/matmul.json"));
    profile.unwrap().own.spec.clone()
}

fn changed() -> Arc<Spec> {
    Arc::new(BuiltIn::Matmul.spec().unwrap())
}

fn tune(store: &Store, spec: &Arc<Spec>, n: u64) {
    let problem = spec.complete(&Problem::new().size("n", n)).unwrap();
    let winner = Scope::new(spec, &problem, Some(&device())).unwrap().baseline().unwrap();
    let sweep = store.begin_sweep(spec, &device(), &problem).unwrap();
    store.add_race(sweep, spec, &mut race(winner, problem)).unwrap();
}

/// The match, and whether the source that would run is the changed one.
fn served(store: &Store, present: Arc<Spec>, n: u64) -> (Match, bool) {
    let profile = store.served_profile(present).unwrap();
    let choice = profile.lookup(&device(), &Problem::new().size("n", n)).unwrap();
    (choice.kind(), choice.plan().source().contains(CHANGE))
}

/// The hash of the version that an export for this size would hold.
fn exported(store: &Store, n: u64) -> String {
    let filter = Filter {
        selectors: Vec::new(),
        problems: ProblemSet {
            sizes: vec![[("n".into(), [n; 2])].into()],
            ..ProblemSet::default()
        },
        workers: Workers { cancel: Cancel::default() },
    };
    let found = Filter::latest_version(store, &changed(), |spec| filter.profile(store, spec));
    Profile::from_json(&found.unwrap().1.to_json().unwrap()).unwrap().own.spec.hash.clone()
}

#[test]
fn a_winner_keeps_its_own_source_until_its_problem_is_swept_again() {
    let (_folder, path) = new_path();
    let store = Store::open_to_write(&path).unwrap();
    let (small, large) = (1000, 20_000);
    [small, large].into_iter().for_each(|n| tune(&store, &released(), n));
    assert_eq!(served(&store, changed(), small), (Match::Exact, false));
    assert_eq!(exported(&store, small), released().hash);

    tune(&store, &changed(), small);
    assert_eq!(served(&store, changed(), small), (Match::Exact, true));
    assert_eq!(exported(&store, small), changed().hash);
    assert_eq!(served(&store, changed(), large), (Match::Exact, false));
    assert_eq!(exported(&store, large), released().hash);
}

#[test]
fn a_users_kernel_of_the_same_name_is_no_earlier_version() {
    let (_folder, path) = new_path();
    let store = Store::open_to_write(&path).unwrap();
    let mut own = released().bundle.clone();
    own.source += "kernel void own() {}\n";
    tune(&store, &Arc::new(Spec::from_bundle(&own).unwrap()), 1000);
    assert_eq!(served(&store, changed(), 1000), (Match::Baseline, true));
}
