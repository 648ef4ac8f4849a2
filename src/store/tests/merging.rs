use super::*;
use crate::spec::tests::seeded;
use crate::store::merge::Counted;
use crate::trial::FailureKind;
use crate::trial::ceilings::Ceilings;
use crate::trial::shard::Shard;
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, prop_assert_eq, proptest};

/// Every row, with the keys that depend on the order of arrival replaced by what they stand for.
fn contents(store: &Store) -> Vec<String> {
    let sweep = "JOIN sweeps ON sweeps.key = sweep JOIN devices ON devices.key = sweeps.device";
    let sql = format!(
        "SELECT concat(name, hash, bundle, swept_at) FROM specs
         UNION ALL SELECT concat(fields, problem, config, measured_at, outcome, samples_ns, origin, is_fresh) FROM trials {sweep}
         UNION ALL SELECT concat(fields, problem, measured_at, winner, evidence, field) FROM races {sweep}
         UNION ALL SELECT concat(fields, problem, count, number, is_finished) FROM shards {sweep}
         UNION ALL SELECT concat(id, measured_at, ceilings.fields) FROM ceilings JOIN devices ON key = device
         ORDER BY 1"
    );
    store.query(&sql, [], |row| row.get(0)).unwrap()
}

/// Each deed is its kind, a device, a size and a value.
fn store_of(path: &Path, deeds: &[(u8, u8, u64, i64)]) -> Store {
    let (store, _) = begin(path);
    for &(kind, model, n, value) in deeds {
        let device = Device {
            global_mem_size: 1 << 30 << value,
            ..Device::simulated(&format!("model {model}"), "1")
        };
        let sweep = store.begin_sweep(&spec(), &device, &problem(n)).unwrap();
        match kind {
            0 => store.add_race(sweep, &spec(), &mut race(config(value), problem(n))),
            1 => store.mark_shard(sweep, Shard::new(0, 2).unwrap(), value == 1),
            2 => store.add_ceilings(&device, &Ceilings::default()),
            _ => store.add_trial(
                sweep,
                &timed(value),
                &Provenance {
                    clock: None,
                    origin: Some(format!("node {kind}")),
                    is_fresh: kind == 5,
                },
            ),
        }
        .unwrap();
    }
    store
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn merging_loses_nothing_in_any_order_and_any_number_of_times(
        all in vec(vec((0..6u8, 0..2u8, 1..3u64, 1..3i64), 0..8), 3),
        order in Just(vec![0, 1, 2, 1, 0]).prop_shuffle(),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let sources: Vec<Store> = all.iter().zip(0..).map(|(deeds, index)| store_of(&folder.path().join(format!("{index}.db")), deeds)).collect();
        let merged = |name: &str, order: &[usize]| {
            let store = Store::open_to_write(&folder.path().join(name)).unwrap();
            store.connection.pragma_update(None, "synchronous", "OFF").unwrap();
            order.iter().for_each(|&index| drop(store.merge(&sources[index]).unwrap()));
            store
        };
        let once = merged("once.db", &[0, 1, 2]);
        prop_assert_eq!(contents(&once), contents(&merged("again.db", &order)));
        for table in ["trials", "races", "ceilings"] {
            prop_assert_eq!(rows_in(&once, table), sources.iter().map(|source| rows_in(source, table)).sum::<usize>());
        }
    }
}

#[test]
fn two_models_stay_apart() {
    let folder = tempfile::tempdir().unwrap();
    let store = store_of(&folder.path().join("a.db"), &[(3, 0, 1, 1)]);
    store.merge(&store_of(&folder.path().join("b.db"), &[(3, 1, 1, 2)])).unwrap();
    let trials_on = |name: &str| {
        let sweep =
            store.sweeps(&spec()).unwrap().into_iter().find(|sweep| sweep.device.name == name);
        store.trials(sweep.unwrap().key).unwrap()
    };
    assert_eq!([trials_on("model 0"), trials_on("model 1")], [[timed(1)], [timed(2)]]);
}

#[test]
fn a_config_that_one_store_found_wrong_stays_so_until_it_is_measured_afresh() {
    let folder = tempfile::tempdir().unwrap();
    let (store, _) = begin(&folder.path().join("a.db"));
    let sweep =
        store.begin_sweep(&spec(), &Device::simulated("model 0", "1"), &problem(1)).unwrap();
    let wrong = Trial { config: config(1), result: Err(FailureKind::Wrong.because("NaN")) };
    store.add_trial(sweep, &wrong, &Provenance::default()).unwrap();
    store.merge(&store_of(&folder.path().join("b.db"), &[(3, 0, 1, 1), (0, 0, 1, 1)])).unwrap();
    assert_eq!(
        (store.trials(sweep).unwrap(), store.standing_race(sweep, None).unwrap()),
        (vec![wrong], None)
    );
    store
        .add_trial(sweep, &timed(1), &Provenance { is_fresh: true, ..Provenance::default() })
        .unwrap();
    assert_eq!(store.trials(sweep).unwrap(), [timed(1)]);
}

#[test]
fn one_bad_row_keeps_the_whole_store_out() {
    for damage in [
        "UPDATE races SET evidence = '{}'",
        "UPDATE ceilings SET measured_at = 'noon'",
        "UPDATE shards SET count = 0",
        "DROP TABLE ceilings",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let source = store_of(
            &folder.path().join("source.db"),
            &[(3, 0, 1, 1), (0, 0, 1, 1), (1, 0, 1, 1), (2, 0, 1, 1)],
        );
        source.connection.execute(damage, []).unwrap();
        let store = store_of(&folder.path().join("ours.db"), &[(3, 1, 1, 1)]);
        let before = contents(&store);
        assert_says(&store.merge(&source).err().unwrap().to_string(), &["source.db"]);
        assert_eq!(contents(&store), before);
    }
}

#[test]
fn a_store_can_be_merged_into_itself() {
    let (_folder, path) = new_path();
    let store = store_of(&path, &[(3, 0, 1, 1)]);
    assert_eq!(
        store.merge(&Store::open_to_read(&path).unwrap()).unwrap().trials,
        Counted { all: 1, new: 0 }
    );
}
