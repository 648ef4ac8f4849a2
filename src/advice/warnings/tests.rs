use super::*;
use crate::spec::builtin;
use crate::spec::scope::Scope;
use crate::worker::protocol::{LaunchFacts, RoundTrip};
use std::sync::Arc;

/// Of the baseline of `axpy` on a GPU with 16 compute units, where the driver picks the groups.
fn on_a_gpu(n: u64, time_ns: f64, has_room: bool) -> Vec<Flaw> {
    let spec = Arc::new(builtin::spec("axpy").unwrap().unwrap());
    let (device, problem) = (Device::simulated("gpu", "1"), Problem::new().size("n", n));
    let mut scope = Scope::new(&spec, &problem, Some(&device)).unwrap();
    let config = scope.baseline().unwrap();
    let launches = vec![LaunchFacts { share: 1.0, preferred_multiple: 32 }];
    let trip = RoundTrip { resident_ns: 0, with_transfers_ns: 0, launches };
    let measured = Measured { plan: scope.plan(&config).unwrap(), config, time_ns, trip };
    of_launches(&measured, has_room, &device, [].into_iter())
}

#[test]
fn a_launch_of_over_a_second_on_a_gpu_is_warned_of() {
    assert_eq!(on_a_gpu(1 << 20, 0.9e9, false), []);
    assert!(matches!(on_a_gpu(1 << 20, 1.1e9, false)[..], [Flaw::Long { .. }]));
}

#[test]
fn a_gpu_wants_several_groups_of_lanes_for_each_unit_unless_it_is_at_its_limit() {
    assert!(matches!(
        on_a_gpu(2047, 1e4, true)[..],
        [Flaw::TooFewWorkItems { wanted_items: 2048, groups: None, .. }]
    ));
    assert_eq!((on_a_gpu(2048, 1e4, true), on_a_gpu(2047, 1e4, false)), (vec![], vec![]));
}

#[test]
fn memory_is_near_from_four_fifths_of_the_limit_for_one_buffer() {
    let (spec, device) =
        (Arc::new(builtin::spec("copy").unwrap().unwrap()), Device::simulated("gpu", "1"));
    let warning = |n: u64| {
        let problem = Problem::new().size("n", n);
        of_memory(&SizeSeries::new(&spec, &device, &problem), &problem, &device)
    };
    assert_eq!(warning(400 << 20), None);
    assert!(matches!(warning(512 << 20), Some(Warning::NearMemory { .. })));
    let largest = Some(Problem::new().size("n", 512 << 20));
    assert!(
        matches!(warning(513 << 20), Some(Warning::BeyondMemory { largest: found, .. }) if found == largest)
    );
}
