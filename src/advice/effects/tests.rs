use super::*;
use crate::spec::config::Config;

/// The effect of A, from its two times at each value of B.
fn effect_of_a(times: &[[u64; 2]]) -> Effect {
    let trial = |a: i64, b: i64, time: u64| Trial {
        config: Config::new([("A".into(), a.into()), ("B".into(), b.into())]),
        result: Ok(Timing { samples_ns: vec![time], estimate_ns: time }),
    };
    let trials: Vec<Trial> = times
        .iter()
        .zip(0..)
        .flat_map(|(pair, b)| [trial(0, b, pair[0]), trial(1, b, pair[1])])
        .collect();
    among(&trials)
        .into_iter()
        .map(|influence| influence.effect)
        .find(|effect| effect.parameter == "A")
        .unwrap()
}

#[test]
fn a_parameter_that_matters_only_in_some_configs_is_found() {
    let effect = effect_of_a(&[[300, 100], [250, 100], [100, 101], [101, 100], [99, 100]]);
    assert_eq!(
        (effect.is_clear, effect.share, effect.ratio, effect.worst),
        (true, 0.0, 3.0, 0.into())
    );
}

#[test]
fn a_parameter_that_only_changed_with_another_is_not_called_idle() {
    let trial = |b: i64| {
        let values =
            [("A", b % 2), ("B", b), ("C", b % 2)].map(|(name, value)| (name.into(), value.into()));
        let time = [100, 900][b as usize % 2] + b as u64;
        Trial {
            config: Config::new(values),
            result: Ok(Timing { samples_ns: vec![time], estimate_ns: time }),
        }
    };
    let found = among(&(0..30).map(trial).collect::<Vec<_>>());
    let tied: Vec<_> = found
        .iter()
        .filter_map(|one| Some((one.tied_to.as_deref()?, one.effect.parameter.as_str())))
        .collect();
    assert_eq!(tied, [("A", "C")]);
}

#[test]
fn slow_streaks_are_no_effect() {
    assert!(!effect_of_a(&[[200, 100], [100, 100], [100, 101], [101, 100]]).is_clear);
    assert!(!effect_of_a(&[[210, 100], [200, 100], [100, 200], [101, 100]]).is_clear);
}
