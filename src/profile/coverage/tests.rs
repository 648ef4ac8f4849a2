use super::*;

fn problem(m: u64, n: u64) -> Problem {
    Problem::new().size("m", m).size("n", n)
}

fn widest() -> Coverage {
    let sizes = [("m".into(), [25, 400]), ("n".into(), [3, 40])].into();
    Coverage { sizes, ..Coverage::only(&problem(100, 10)) }
}

#[test]
fn any_size_alone_vouches_for_lower_values_of_a_single_size() {
    let served = |tuned, any_size| Coverage::from_any_size(&tuned, any_size).describe_sizes();
    assert_eq!(served(Problem::new().size("n", 1001), true), "n=251..1001");
    assert_eq!(served(Problem::new().size("n", 1001), false), "n=1001");
    assert_eq!(served(problem(64, 64), true), "m=64 n=64");
}

#[test]
fn any_size_needs_both_ends_of_every_axis() {
    assert!(widest().is_widest(&problem(100, 10)));
    for range in [[4, 40], [3, 39]] {
        let mut narrower = widest();
        narrower.sizes.insert("n".into(), range);
        assert!(!narrower.is_widest(&problem(100, 10)));
    }
}

#[test]
fn a_failure_takes_the_sides_that_face_it_and_one_inside_takes_all() {
    let after = |m, n| {
        let mut coverage = widest();
        coverage.narrow(&problem(100, 10), &problem(m, n).sizes);
        coverage.describe_sizes()
    };
    assert_eq!(after(5000, 10), "m=25..100 n=3..40");
    assert_eq!(after(1, 11), "m=100..400 n=3..10");
    assert_eq!(after(101, 10), "m=100 n=10");
}

#[test]
fn a_scalar_takes_only_the_kind_of_value_that_was_checked() {
    let allowed = |values: Option<ScalarValues>, own: f32| {
        let scalars = values.map(|values| ("s".into(), values)).into_iter().collect();
        let coverage = Coverage { scalars, ..widest() };
        let values = [-1.0, 0.0, 2.0, 3.0, 9.0, f32::INFINITY].into_iter();
        values.filter(|&to| coverage.has_scalar("s", own.into(), to.into())).collect::<Vec<_>>()
    };
    assert_eq!(allowed(None, 3.0), [3.0]);
    assert_eq!(allowed(Some(ScalarValues::Lower), 3.0), [2.0, 3.0]);
    assert_eq!(allowed(Some(ScalarValues::SameSign), 0.0), [0.0, 2.0, 3.0, 9.0]);
    assert_eq!(allowed(Some(ScalarValues::SameSign), -3.0), [-1.0]);
    assert_eq!(allowed(Some(ScalarValues::Any), 3.0), [-1.0, 0.0, 2.0, 3.0, 9.0]);
}

#[test]
#[cfg(feature = "tuner")]
fn later_checks_that_miss_a_failure_do_not_forget_it() {
    let (wrong_at, wrong_with) = (vec![problem(100, 17).sizes], vec!["beta".into()]);
    let earlier = Coverage { wrong_at, wrong_with, ..Coverage::only(&problem(100, 10)) };
    let mut later = Coverage { scalars: [("beta".into(), ScalarValues::Any)].into(), ..widest() };
    later.keep_failures_of(&earlier, &problem(100, 10));
    assert_eq!(later, earlier);
}
