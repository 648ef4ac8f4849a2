//! Generated specs, valid and damaged.

use super::*;
use crate::error::ErrorKind;
use crate::spec::plan::Step;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

const PIECES: &[&str] = &[
    "", "\"", "'", "[", "]", "{", "}", "\n", "=", ",", ".", "#", "\\", "é", "\0", "\r", "-", "0",
    "1e308", "inf", "nan", "2**62", " // 0", "step", "i", "LOCAL", "threads", "[]", "true",
    " and ",
];

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_valid_spec_resolves_to_the_launches_that_it_describes(
        n in 1..5000usize,
        items in 1..9usize,
        // The local size on each axis, the repeats, and the least ITEMS to which it applies.
        launches in vec((vec(1..9usize, 1..=3), 0..4usize, 0..9usize), 0..5),
    ) {
        let mut text = edited(&[
            ("n = 1024", &format!("n = {n}")),
            ("[baseline]", &format!("[baseline]\nITEMS = {items}")),
            ("\"n // ITEMS\"", "\"ceil_div(n, ITEMS)\""),
            ("[\"LOCAL\"]", "1"),
        ]);
        let threads = n.div_ceil(items);
        let mut expected = vec![(vec![threads], vec![1])];
        for (local, repeat, least) in launches {
            let global: Vec<_> =
                local.iter().map(|size| format!("round_up(threads + step, {size})")).collect();
            text += &format!(
                "[[launch]]\nkernel = 'other'\nglobal = {global:?}\nlocal = {local:?}\nargs = []
                 repeat = {repeat}\nwhen = 'ITEMS >= {least}'\n"
            );
            for step in (0..repeat).filter(|_| items >= least) {
                let global = local.iter().map(|&size| (threads + step).next_multiple_of(size));
                expected.push((global.collect(), local.clone()));
            }
        }
        let plan = plan(&text).unwrap();
        let found: Vec<_> = plan
            .launches()
            .map(|launch| (launch.global().to_vec(), launch.local().unwrap().to_vec()))
            .collect();
        prop_assert_eq!(found, expected);
        prop_assert_eq!(plan.buffers()[0].bytes(), 4 * n);
        prop_assert_eq!(&Spec::from_bundle(&plan.spec.bundle).unwrap().hash, &plan.spec.hash);
    }

    #[test]
    fn a_damaged_spec_gives_a_runnable_plan_or_an_error_with_a_place(
        damage in vec((any::<Index>(), 0..6usize, select(PIECES)), 1..3),
    ) {
        let mut text: Vec<char> = SHIFT.chars().collect();
        for (place, length, piece) in damage {
            let start = place.index(text.len());
            text.splice(start..text.len().min(start + length), piece.chars());
        }
        match plan(&String::from_iter(text)) {
            Ok(plan) => {
                let runs = |step: &Step| {
                    !matches!(step, Step::Launch(launch) if launch.global().contains(&0))
                };
                prop_assert!(!plan.steps().is_empty() && plan.steps().iter().all(runs));
            }
            Err(error) => {
                prop_assert_eq!(error.kind(), ErrorKind::Spec);
                prop_assert!(error.to_string().contains("shift.toml:"), "{}", error);
            }
        }
    }
}
