use super::*;
use crate::spec::builtin::{names, spec};

#[test]
fn every_built_in_kernel_ships_winners_for_its_present_source() {
    for name in names() {
        let shipped = shipped(&spec(name).unwrap().unwrap());
        let shipped = shipped.unwrap_or_else(|| {
            panic!("tuning-profiles/{name}.json is stale; run scripts/make-profiles")
        });
        assert!(!shipped.own.winners.is_empty());
        for winner in &shipped.own.winners {
            let choice = Profile::built_in(name)
                .unwrap()
                .lookup(shipped.device_of(winner).unwrap(), &winner.problem)
                .unwrap();
            assert_eq!(
                (choice.kind(), choice.config(), choice.is_shipped()),
                (crate::Match::Exact, &winner.config, true)
            );
        }
    }
}

#[test]
fn a_device_that_has_not_been_measured_again_keeps_its_winners() {
    let earlier = Profile::from_json(earlier_json(BuiltIn::Matmul).unwrap()).unwrap();
    for winner in &earlier.own.winners {
        let device = earlier.device_of(winner).unwrap();
        let choice = Profile::built_in("matmul").unwrap().lookup(device, &winner.problem).unwrap();
        assert_eq!((choice.config(), choice.is_shipped()), (&winner.config, true));
        assert_eq!(choice.plan().spec.hash, earlier.own.spec.hash);
    }
}
