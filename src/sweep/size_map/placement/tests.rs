use super::*;
use rand::SeedableRng;

#[test]
fn few_round_sizes_are_tuned_first() {
    assert_eq!(centres([256, 4096], Grain::Round), [1024]);
    assert_eq!(centres([1000, 1001], Grain::Round), [1001]);
    let found = centres([1000, 16_000_000], Grain::Round);
    assert!(found.len() == 4 && found.iter().all(|size| size % 256 == 0), "{found:?}");
}

#[test]
fn odd_sizes_are_as_few_and_a_size_of_one_is_still_looked_at() {
    let found = centres([1000, 16_000_000], Grain::Odd);
    assert!(found.len() == 4 && found.iter().all(|size| size % 2 == 1), "{found:?}");
    assert_eq!(marks([1, 512], 2, Grain::Odd), [1, 4, 17, 69, 277, 469]);
}

#[test]
fn the_first_sizes_reach_every_size_of_any_range() {
    let mut rng = Rng::seed_from_u64(0);
    for _ in 0..2000 {
        let mut ends = [(); 2].map(|()| along([1, i64::MAX as u64], rng.random::<f64>().powi(3)));
        ends.sort();
        let grain = if rng.random() { Grain::Odd } else { Grain::Round };
        let reaches =
            centres(ends, grain).into_iter().map(|it| [it.div_ceil(4), it.saturating_mul(4)]);
        let bounds = |ends| Bounds::from([("n".to_string(), ends)]);
        let left = reaches.fold(vec![bounds(ends)], |left, reach| {
            left.into_iter().flat_map(|it| without(it, &bounds(reach))).collect()
        });
        assert!(left.is_empty(), "{ends:?}: {left:?}");
    }
}

#[test]
fn what_is_left_of_a_box_has_each_other_point_once() {
    let mut rng = Rng::seed_from_u64(0);
    let mut draw = || {
        let mut ends = || [rng.random_range(1..5), rng.random_range(4..9)];
        Bounds::from([("m".to_string(), ends()), ("n".to_string(), ends())])
    };
    for _ in 0..200 {
        let (whole, taken) = (draw(), draw());
        let pieces = without(whole.clone(), &taken);
        for point in (0..100).map(|at| [at / 10, at % 10]) {
            let has = |it: &Bounds| {
                it.values().zip(point).all(|(ends, at)| (ends[0]..=ends[1]).contains(&at))
            };
            let count = pieces.iter().filter(|it| has(it)).count();
            assert_eq!(count, usize::from(has(&whole) && !has(&taken)));
        }
    }
}
