use super::*;
use crate::spec::builtin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

#[test]
fn a_spec_is_not_taken_for_a_built_in_kernel_by_its_name() {
    let mut spec = builtin::spec("sum").unwrap().unwrap();
    assert!(Host::new(&spec, Cancel::default()).unwrap().runs_the_kernel());
    spec.hash = "another".into();
    assert!(!Host::new(&spec, Cancel::default()).unwrap().runs_the_kernel());
}

#[test]
fn the_threads_share_out_every_row_once() {
    let host = Host::new(&builtin::spec("sum").unwrap().unwrap(), Cancel::default()).unwrap();
    let made = Arc::new(AtomicUsize::new(0));
    let counter = made.clone();
    let count = move |rows| {
        counter.fetch_add(rows, Ordering::Relaxed);
        part(|| ())
    };
    let times =
        host.pool.install(|| host.time_job(&HostWork { rows: 7, part: Box::new(count) })).unwrap();
    // One more row was sampled_rows.
    assert_eq!((made.load(Ordering::Relaxed), times.share_timed), (7 + 1, 1.0));
}
