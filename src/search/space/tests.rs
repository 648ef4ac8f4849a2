use super::*;
use crate::spec::problem::Problem;
use crate::spec::tests::{assert_says, seeded, with_derived, with_space};
use proptest::collection::vec;
use proptest::prelude::{Strategy, prop_assert, prop_assert_eq, proptest};
use rand::SeedableRng;
use std::collections::{BTreeMap, BTreeSet};

/// The parameters are `P0`, `P1` and so on, and each value is its own index. The derived
/// values are `ratio`, which fails where `P0` is 0, and `mixed`.
fn in_space<T>(
    widths: &[u32],
    constraints: &[impl ToString],
    look: impl FnOnce(Result<Space<'_>>) -> T,
) -> T {
    let parameters =
        widths.iter().enumerate().map(|(k, width)| format!("P{k} = 'range({width})'\n"));
    let constraints: Vec<String> = constraints.iter().map(ToString::to_string).collect();
    let derived = match widths.len() {
        0 => String::new(),
        count => format!("ratio = '6 // P0'\nmixed = 'ratio % 2 + P{}'", count - 1),
    };
    let spec = with_derived(&constraints, &parameters.collect::<String>(), &derived);
    look(Space::new(Scope::new(&spec, &Problem::new(), None).unwrap()))
}

fn size(widths: &[u32], constraints: &[impl ToString]) -> SpaceSize {
    in_space(widths, constraints, |space| space.unwrap().size())
}

fn samples(space: &mut Space<'_>, count: usize) -> Vec<Point> {
    let mut rng = Rng::seed_from_u64(1);
    (0..count).map(|_| space.sample(&mut rng).unwrap()).collect()
}

fn every_point(widths: &[u32]) -> Vec<Point> {
    widths.iter().fold(vec![Point::new()], |points, &width| {
        let longer = |point: Point| (0..width).map(move |index| [&point[..], &[index]].concat());
        points.into_iter().flat_map(longer).collect()
    })
}

fn sum_of(parameters: usize) -> String {
    (0..parameters).map(|k| format!("P{k}")).collect::<Vec<_>>().join(" + ")
}

/// A constraint on three parameters, as text and as Rust.
#[derive(Clone, Debug)]
struct Rule {
    form: u8,
    reads: [usize; 3],
    bound: u32,
}

impl Rule {
    fn text(&self) -> String {
        let ([a, b, c], bound) = (self.reads, self.bound);
        match self.form {
            0 => format!("P{a} != {bound}"),
            1 => format!("P{a} * P{b} <= {bound} + P{c}"),
            2 => format!("P{a} % P{b} == 0"),
            3 => format!("{bound} <= P{a} + P{b} - P{c} < 2 * P{a}"),
            4 => format!("P{a} > 1 or (4 // P{b} + mixed + P{c}) % 2"),
            5 => format!("sum(k * P{a} + P{b} for k in range(P{c})) != {bound}"),
            6 => {
                format!("max(P{a}, P{b}, P{c}) + min([P{b}, 3, P{c}]) > sum([P{a}, {bound}, P{c}])")
            }
            _ => format!("P{a} + P{b} > 0 and (P{b} + P{c}) % 3 != {bound}"),
        }
    }

    fn holds(&self, point: &[u32]) -> bool {
        let [a, b, c] = self.reads.map(|parameter| point[parameter]);
        match self.form {
            0 => a != self.bound,
            1 => a * b <= self.bound + c,
            2 => a.checked_rem(b) == Some(0),
            3 => (self.bound + c..2 * a + c).contains(&(a + b)),
            4 => 6u32.checked_div(point[0]).is_some_and(|ratio| {
                let mixed = ratio % 2 + point[point.len() - 1];
                a > 1 || 4u32.checked_div(b).is_some_and(|share| (share + mixed + c) % 2 == 1)
            }),
            5 => (0..c).map(|k| k * a + b).sum::<u32>() != self.bound,
            6 => a.max(b).max(c) + b.min(3).min(c) > a + self.bound + c,
            _ => a + b > 0 && (b + c) % 3 != self.bound,
        }
    }
}

fn spaces() -> impl Strategy<Value = (Vec<u32>, Vec<Rule>)> {
    vec(1..8u32, 1..6).prop_flat_map(|widths| {
        let reads = proptest::array::uniform3(0..widths.len());
        let rule =
            (0..8u8, reads, 0..4u32).prop_map(|(form, reads, bound)| Rule { form, reads, bound });
        (proptest::strategy::Just(widths), vec(rule, 0..5))
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn counts_ranks_and_samples_agree_with_brute_force((widths, rules) in spaces()) {
        let all = every_point(&widths);
        let holds = |point: &Point| rules.iter().all(|rule| rule.holds(point));
        let valid: Vec<Point> = all.iter().filter(|point| holds(point)).cloned().collect();
        in_space(&widths, &rules.iter().map(Rule::text).collect::<Vec<_>>(), |space| {
            prop_assert_eq!(space.is_ok(), !valid.is_empty());
            let Ok(mut space) = space else { return Ok(()) };
            prop_assert_eq!(space.size(), SpaceSize { configs: valid.len() as u64, is_estimate: false });
            prop_assert!(samples(&mut space, 10).iter().all(holds));
            for point in all.iter().step_by(7) {
                let config = space.config(point);
                prop_assert_eq!(space.point(&config), holds(point).then(|| point.clone()));
            }
            let mut ranked: Vec<Point> = (0..).map_while(|rank| space.nth(rank)).collect();
            ranked.sort();
            prop_assert_eq!(ranked, valid);
            Ok(())
        })?;
    }
}

#[test]
fn samples_are_uniform_over_the_valid_configs() {
    // Choosing P0 first would give (0, 0) a quarter of the draws, not a tenth.
    let mut tally = BTreeMap::new();
    for point in in_space(&[4, 4], &["P1 <= P0"], |space| samples(&mut space.unwrap(), 5000)) {
        *tally.entry(point).or_insert(0) += 1;
    }
    assert_eq!(tally.len(), 10);
    assert!(tally.values().all(|count| (420..580).contains(count)), "{tally:?}");
}

#[test]
fn a_spec_without_parameters_has_one_config() {
    assert_eq!(size(&[], &["n > 0"]), SpaceSize { configs: 1, is_estimate: false });
}

#[test]
fn a_value_listed_twice_is_one_config() {
    let (spec, problem) = (with_space(&[], "A = [2, 1, 2]"), Problem::new());
    let space = Space::new(Scope::new(&spec, &problem, None).unwrap()).unwrap();
    assert_eq!(space.values(), [[2.into(), 1.into()]]);
}

#[test]
fn the_constraint_at_fault_is_named() {
    let cases: [(&[&str], &[&str]); 5] = [
        (&["P0 > 0", "P1 > 9", "P0 < 3"], &["no config meets the constraint `P1 > 9`\n"]),
        (&["P0 > 1", "P1 > 0", "P0 < 2", "P1 < 3"], &["`P0 < 2` together with those before it"]),
        (&["P0 > 0 and P1 > 9 and P0 < 3"], &["the constraint `P1 > 9`\n"]),
        (&["P0 > 0", "n < 5"], &["`n < 5`", "it depends on the problem"]),
        (&["P0 // 0"], &["by zero"]),
    ];
    for (constraints, parts) in cases {
        let message = in_space(&[4, 4], constraints, |space| space.err().unwrap().to_string());
        assert_says(&message, parts);
        assert_says(&message, &["shift.toml:3:"]);
    }
}

#[test]
fn a_constraint_that_fails_for_some_configs_drops_them_and_is_reported() {
    in_space(&[3], &["2 % P0 == 0"], |space| {
        let space = space.unwrap();
        assert_eq!(space.size().configs, 2);
        assert_says(&space.fault().unwrap().message, &["by zero"]);
    });
}

#[test]
fn the_few_valid_values_of_long_lists_keep_their_ranks() {
    in_space(&[2000, 2000], &["1024 % P0 == 0", "P0 % P1 == 0"], |space| {
        let mut space = space.unwrap();
        let points: Vec<Point> = (0..).map_while(|rank| space.nth(rank)).collect();
        let powers = (0..=10).flat_map(|a| (0..=a).map(move |b| vec![1 << a, 1 << b]));
        assert_eq!(points, powers.collect::<Vec<Point>>());
        assert!(points.iter().zip(0..).all(|(point, rank)| space.tree.rank(point) == rank));
    });
}

#[test]
fn a_trillion_points_with_chained_constraints_are_counted_exactly() {
    let chain: Vec<String> = (1..12).map(|k| format!("P{} <= P{k}", k - 1)).collect();
    in_space(&[10; 12], &chain, |space| {
        let mut space = space.unwrap();
        // The multisets of 12 out of 10 values: 21 choose 9.
        assert_eq!(space.size(), SpaceSize { configs: 293_930, is_estimate: false });
        assert!(samples(&mut space, 100).iter().all(|point| point.is_sorted()));
    });
}

#[test]
fn one_long_chain_of_comparisons_prunes_link_by_link() {
    let chain = sum_of(12).replace('+', "<=");
    assert_eq!(size(&[10; 12], &[chain]), SpaceSize { configs: 293_930, is_estimate: false });
}

#[test]
fn a_rare_constraint_over_all_parameters_is_counted_exactly() {
    let backwards = sum_of(12).rsplit(" + ").collect::<Vec<_>>().join(" + ");
    for sum in [sum_of(12), backwards, format!("sum([{}])", sum_of(12).replace('+', ","))] {
        in_space(&[10; 12], &[format!("{sum} == 105")], |space| {
            let mut space = space.unwrap();
            // The ways to take 3 from twelve nines: 14 choose 3.
            assert_eq!(space.size(), SpaceSize { configs: 364, is_estimate: false });
            assert_eq!(samples(&mut space, 1)[0].iter().sum::<u32>(), 105);
        });
    }
}

#[test]
fn an_estimate_is_never_below_the_configs_that_were_seen() {
    let size = size(&[1000; 4], &["P0 + (P1 + (P2 + P3)) < 9"]);
    assert!(size.is_estimate && (45..=495).contains(&size.configs), "{size:?}");
}

#[test]
fn one_valid_point_in_a_trillion_is_found() {
    let chain: Vec<String> = (1..6).map(|k| format!("P{} + 1 == P{k} < 6", k - 1)).collect();
    in_space(&[100; 6], &chain, |space| {
        assert_eq!(samples(&mut space.unwrap(), 1), [[0, 1, 2, 3, 4, 5]]);
    });
}

#[test]
fn a_space_too_entangled_to_count_is_estimated_and_sampled() {
    in_space(&[1000; 4], &["(P0 + (P1 + (P2 + P3))) % 4 == 0"], |space| {
        let mut space = space.unwrap();
        assert_eq!(space.size(), SpaceSize { configs: 250_000_000_000, is_estimate: true });
        assert_eq!(space.nth(0), None);
        let points = BTreeSet::from_iter(samples(&mut space, 50));
        assert_eq!(points.len(), 50);
        assert!(points.iter().all(|point| point.iter().sum::<u32>() % 4 == 0));
    });
}

#[test]
fn a_count_beyond_64_bits_does_not_wrap() {
    assert_eq!(size(&[256; 9], &["n > 0"]), SpaceSize { configs: u64::MAX, is_estimate: true });
}

/// What a search of each shard proposes, if every config takes the same time.
fn dealt(
    widths: &[u32],
    constraints: &[impl ToString],
    count: u32,
    most: usize,
) -> Vec<Vec<Point>> {
    use crate::search::{Prior, Search, Strategy};
    let search = |index| {
        in_space(widths, constraints, |space| {
            let (mut space, prior) = (space.unwrap(), Prior::default());
            space.keep_to(Some(Shard::new(index, count).unwrap()));
            let (mut search, mut rng) =
                (Search::new(Strategy::Auto, Vec::new(), &prior), Rng::seed_from_u64(index.into()));
            let step = |_| {
                search
                    .propose(&mut space, &mut rng)
                    .inspect(|point| search.observe(point.clone(), Some(1.0)))
            };
            (0..most).map_while(step).collect()
        })
    };
    (0..count).map(search).collect()
}

#[test]
fn shards_are_disjoint_whole_and_even_under_a_guided_search() {
    let valid: Vec<Point> = every_point(&[5, 4, 3, 2])
        .into_iter()
        .filter(|point| (point[0] + point[2]) % 3 > 0)
        .collect();
    for count in [1, 2, 7, 100] {
        let parts = dealt(&[5, 4, 3, 2], &["(P0 + P2) % 3 > 0"], count, usize::MAX);
        let mut all = parts.concat();
        all.sort();
        assert_eq!(all, valid);
        assert!(parts.iter().all(|part| part.len().abs_diff(valid.len() / count as usize) <= 1));
    }
}

#[test]
fn two_shards_do_not_split_along_a_parameter() {
    for part in dealt(&[8, 2], &["True"], 2, usize::MAX) {
        assert_eq!(part.iter().map(|point| point[1]).collect::<BTreeSet<_>>().len(), 2);
    }
}

#[test]
fn shards_of_a_space_that_cannot_be_counted_are_disjoint() {
    let widths = [2; 70];
    assert!(size(&widths, &["True"]).is_estimate);
    for (part, index) in dealt(&widths, &["True"], 2, 12).iter().zip(0..) {
        assert_eq!(part.len(), 12);
        assert!(part.iter().all(|point| deal::has_point(Shard::new(index, 2).unwrap(), point)
            && !deal::has_point(Shard::new(1 - index, 2).unwrap(), point)));
    }
}
