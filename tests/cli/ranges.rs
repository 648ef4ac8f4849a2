//! `--size n=1k..16M`: every size gets a checked winner, and few are tuned.

use crate::common::{Sandbox, assert_has};
use crate::fixtures::{custom, twice, way};
use serde_json::{Value, json};

/// One work-item fills `y`, after a wait that the spec sets. It leaves out the last `skipped` elements.
const FILL: &str = "kernel void k(global int *y, uint n, uint rounds, uint skipped) {
    volatile uint state = 1;
    for (uint round = 0; round < rounds; round++) state = state * 3 | 1;
    for (uint i = 0; i + skipped < n; i++) y[i] = i;
}";

/// `slow` and `skipped` are expressions of the sizes and of V, whose baseline 0 is the slowest.
fn fill(top: &str, slow: &str, skipped: &str) -> Sandbox {
    let spec = format!(
        "{top}\nsizes = {{ m = 1, n = 1000 }}\nparameters.V = [0, 1, 2]
         args.y = {{ type = 'i32', len = 'm * n', role = 'out' }}
         launch = {{ kernel = 'k', global = 1, local = 1, args = ['y', {{ u32 = 'm * n' }},
             {{ u32 = '3_000_000 if V == 0 else 500_000 * ({slow})' }}, {{ u32 = '{skipped}' }}] }}"
    );
    custom(FILL, &spec.replace(",\n", ","))
}

fn served(sandbox: &Sandbox, size: &str) -> Value {
    sandbox.best(&format!("k --strict --size {size}"))["config"]["V"].clone()
}

#[test]
fn a_range_is_refined_where_the_winner_changes_and_nowhere_else() {
    let sandbox = fill("", "(V == 1) == (n > 600)", "0");
    let ran = sandbox.try_sweep("k.toml --size n=20..5000");
    let mut tuned =
        Vec::from_iter(ran.list("results").iter().map(|it| it["size"]["n"].as_u64().unwrap()));
    assert_eq!(ran.list("ranges")[0]["gaps"], json!([]));
    tuned.retain(|n| !(200..2000).contains(n));
    assert_eq!(tuned.len(), 1, "{}", ran.stdout);
    for (n, winner) in [(20, 1), (97, 1), (400, 1), (512, 1), (1021, 2), (5000, 2)] {
        assert_eq!(served(&sandbox, &format!("n={n}")), winner, "n={n}");
    }

    let shown = sandbox.run("best k --strict --size n=20..5000");
    assert_has(
        &shown.exits(0).stdout,
        &["n=20..", "..5000", "A  V=1", "B  V=2", "A │██", "every size"],
    );
    sandbox
        .run("best k --strict --size n=20..9000")
        .exits(1)
        .says(&["no winner within m=1 n=5001..9000"]);
    assert!(
        sandbox.trials("k --size n=1..150").iter().all(|it| it["size"]["n"].as_u64() <= Some(150))
    );

    // No size of this part was tuned, so its winner comes from outside it.
    sandbox.run("export k --size n=21..23 -o part.json").exits(0);
    sandbox.run("best k --profile part.json --strict --size n=21..23").exits(0);
    sandbox.run("best k --profile part.json --strict --size n=5000").exits(1);
}

#[test]
fn a_config_that_is_wrong_at_some_sizes_leaves_the_range_to_another() {
    let sandbox = fill("", "V == 2", "(n + 1) % 2 * (V == 1)");
    sandbox.try_sweep("k.toml --size n=256..4096").exits(0).says(&["1 config could not win"]);
    for n in [256, 1023, 1024, 4095] {
        assert_eq!(served(&sandbox, &format!("n={n}")), 2, "n={n}");
    }
    assert!(
        sandbox.trials("k").iter().any(|it| it["outcome"] == "wrong" && it["config"]["V"] == 1)
    );
}

#[test]
fn a_config_that_is_fast_only_at_round_sizes_does_not_get_the_range() {
    let sandbox = fill("", "0 if V == 1 and n % 8 == 0 else 4 if V == 1 else 1", "0");
    sandbox.try_sweep("k.toml --size n=256..4096").exits(0);
    for n in [257, 1023, 3001] {
        assert_eq!(served(&sandbox, &format!("n={n}")), 2, "n={n}");
    }
}

#[test]
fn sizes_that_a_winner_s_constraint_leaves_out_get_another_on_every_axis() {
    let sandbox = fill("constraints = ['V != 1 or n % 4 == 0']", "V == 2", "0");
    let ran = sandbox.run("sweep k.toml --tolerance 90% --size m=1..16,n=8..64");
    assert_has(&ran.exits(0).stdout, &["serves within", "m=16 │", "every size"]);
    for size in ["m=1,n=9", "m=16,n=63", "m=3,n=31"] {
        assert_eq!(served(&sandbox, size), 2, "{size}");
    }
    assert_eq!(served(&sandbox, "m=4,n=16"), 1);
}

#[test]
fn a_range_that_cannot_be_covered_says_where_and_fails() {
    let sandbox = twice(&["THRICE"]);
    crate::fixtures::add_reference(&sandbox, "RIGHT");
    let ran = sandbox.try_sweep("twice.toml --size n=64..256");
    ran.exits(1).says(&["sizes with no winner within n=64..256"]);
    assert_eq!(ran.json()["ranges"][0]["gaps"], json!([{ "n": [64, 256] }]));
    assert!(sandbox.trials("twice").iter().all(|it| it["config"]["WAY"] == way("THRICE")));
}

#[test]
fn a_range_is_refused_where_it_makes_no_sense() {
    let sandbox = twice(&["RIGHT"]);
    for (command, cause) in [
        ("sweep twice.toml --size n=9..3", "ends below its start"),
        ("sweep twice.toml --size n=0..3", "starts at 0"),
        ("sweep twice.toml --size n=3..", "both of its ends"),
        ("sweep twice.toml --size n=1..2^60", "does not fit"),
        ("sweep twice.toml --size n=1..9 --shard 0/2", "single sizes only"),
        ("advise twice.toml --size n=1..9", "single sizes only"),
        ("best twice.toml --size n=1..9 --defines", "single sizes only"),
    ] {
        let ran = sandbox.run(command);
        assert_ne!(ran.says(&[cause]).status, Some(0));
    }
    assert!(!sandbox.store().exists());
}
