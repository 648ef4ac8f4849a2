//! `cltune advise`, on kernels whose limits are known by their construction.

use crate::common::{Ran, Sandbox, assert_has};
use crate::fixtures::{add_reference, custom, twice, way};
use serde_json::{Value, json};
use std::process::Command;

/// Each work-item does so many dependent steps on one element.
const CHURN: &str = "
kernel void churn(global float *y, global const float *x, uint rounds) {
    float value = x[get_global_id(0)];
    volatile float busy = 1;
    for (uint round = 0; round < rounds; round++) busy = busy * 0.5f + 0.5f;
    y[get_global_id(0)] = value * busy;
}";

/// `n` is no size, so that there is no ladder to climb.
fn churn(n: u64, rounds: &str, local: &str, rest: &str) -> Sandbox {
    let spec = format!(
        "{rest}
        [args]
        y = {{ type = 'f32', len = {n}, role = 'out' }}
        x = {{ type = 'f32', len = {n}, role = 'in' }}
        [[launch]]
        kernel = 'churn'
        global = {n}
        local = '{local}'
        args = ['y', 'x', {{ u32 = '{rounds}' }}]"
    );
    custom(CHURN, &spec)
}

fn command(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = sandbox.command(&format!("advise --tolerance 90% {arguments}"));
    // A small device has a short ladder, and two units make a lone group too few on any machine.
    command.env("POCL_MEMORY_LIMIT", "1").env("POCL_MAX_PTHREAD_COUNT", "2");
    command
}

fn advice(sandbox: &Sandbox, arguments: &str) -> Value {
    Ran::of(&mut command(sandbox, &format!("--json {arguments}"))).list("advice").remove(0)
}

fn warning<'a>(advice: &'a Value, kind: &str) -> Option<&'a Value> {
    advice["warnings"].as_array().unwrap().iter().find(|warning| warning["kind"] == kind)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn a_built_in_kernel_is_set_beside_native_code_at_a_range_of_sizes() {
    let sandbox = Sandbox::new();
    let advice = advice(&sandbox, "axpy --size n=1Mi --evals 1");
    assert_eq!(
        (&advice["host"]["kind"], &advice["limit"]["bytes_estimated"]),
        (&json!("native"), &json!(false))
    );
    assert_eq!(
        (number(&advice["limit"]["bytes"]), number(&advice["limit"]["flops"])),
        (12.0 * 1048576.0, 2.0 * 1048576.0)
    );

    let ceilings = &advice["ceilings"];
    for rate in [
        &ceilings["memory_gb_per_s"],
        &ceilings["f32_gflop_per_s"],
        &ceilings["upload"]["gb_per_s"],
        &ceilings["download"]["gb_per_s"],
    ] {
        // Beyond these, a compiler has removed the work, or a unit is wrong.
        assert!((0.01..1e5).contains(&number(rate)), "{ceilings}");
    }
    assert_eq!(
        (&ceilings["has_dedicated_local_memory"], &ceilings["shares_host_memory"]),
        (&json!(false), &json!(true))
    );

    let rungs = advice["by_size"].as_array().unwrap();
    let sizes: Vec<f64> = rungs.iter().map(|rung| number(&rung["size"]["n"])).collect();
    assert!(
        sizes[0] == 1024.0 && sizes.windows(2).all(|pair| pair[1] == 2.0 * pair[0]),
        "{sizes:?}"
    );
    let own = rungs.iter().find(|rung| rung["size"] == advice["size"]).unwrap();
    assert_eq!(own["with_transfers_ns"], advice["measured"]["winner"]["with_transfers_ns"]);
    // The other sizes are no sweeps.
    assert_eq!(sandbox.best("axpy")["config"], advice["config"]);
    assert!(sandbox.trials("axpy").iter().all(|trial| trial["size"]["n"] == 1 << 20));
}

#[test]
fn a_lone_work_item_is_warned_of_and_its_bytes_are_estimated() {
    let sandbox = churn(1, "2000000", "1", "");
    let ran = Ran::of(&mut command(&sandbox, "k.toml"));
    let words = ran.exits(0).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(
        &words,
        &[
            "1 work-item in 1 group, too few to fill the device's 2 compute units",
            "moving 8.00 B",
            "estimated from the buffers",
            "bandwidth floor",
            "emulated in global memory",
        ],
    );
}

#[test]
fn a_winner_at_the_edge_is_warned_of_and_its_parameter_matters() {
    let parameters =
        "parameters = { SHARE = [1, 4, 16], IGNORED = [2, 3, 5, 7] }\nwork = { flops = 1e12 }";
    let advice =
        advice(&churn(64, "160000 // SHARE", "16", parameters), "k.toml --strategy exhaustive");
    assert_eq!(advice["limit"]["kind"], "arithmetic");
    let first = &advice["effects"][0];
    assert_eq!(
        (&first["parameter"], &first["best"], &first["worst"]),
        (&json!("SHARE"), &json!(16), &json!(1))
    );
    // By the stated work it is past its limit, so a wider range has nothing to gain.
    assert_eq!(warning(&advice, "edge_of_range"), None);
    assert!(
        number(&advice["measured"]["winner"]["share_of_limit"])
            > number(&advice["measured"]["baseline"]["share_of_limit"])
    );

    let advice = self::advice(
        &churn(64, "160000 // SHARE", "16", "parameters = { SHARE = [1, 4, 16] }"),
        "k.toml",
    );
    assert_has(
        warning(&advice, "edge_of_range").unwrap()["message"].as_str().unwrap(),
        &["largest SHARE in the list, 16"],
    );
    assert_eq!(warning(&advice, "local_size_off_multiple"), None);
}

#[test]
fn an_edge_that_a_constraint_sets_is_no_warning_and_an_odd_local_size_is() {
    let rest = "constraints = ['SHARE <= 16']\nparameters = { SHARE = [1, 4, 16] }";
    let advice = advice(&churn(63, "160000 // SHARE", "7", rest), "k.toml");
    assert_eq!((&advice["config"]["SHARE"], warning(&advice, "edge_of_range")), (&json!(16), None));
    assert_has(
        warning(&advice, "local_size_off_multiple").unwrap()["message"].as_str().unwrap(),
        &["groups of 7"],
    );
}

#[test]
fn data_beyond_the_device_is_explained_and_a_part_of_it_measured() {
    let sandbox = twice(&["RIGHT"]);
    // Only the first elements are touched, so that the test is quick.
    sandbox.edit("twice.toml", "round_up(n, 16)", "16");
    sandbox.edit("twice.toml", "[[launch]]", "[work]\nbytes = 128\n[[launch]]");
    sandbox.edit("twice.toml", "n = 4096", "n = 4096\nradius = 8");
    sandbox.edit("twice.toml", "constraints = []", "constraints = ['n % 1024 == 0']");
    let advice = advice(&sandbox, "twice.toml --size n=1073742848");
    assert_eq!(
        (&advice["asked_size"]["n"], &advice["size"]["n"]),
        (&json!(1073742848), &json!(1 << 25))
    );
    let warning = warning(&advice, "beyond_memory").unwrap();
    assert_has(
        &warning.to_string(),
        &["8.59 GB of 1.07 GB", "pieces of at most n=67108864 radius=8"],
    );
    assert_has(advice["answer"].as_str().unwrap(), &["all times are for n=33554432"]);
}

#[test]
fn a_config_is_not_timed_at_a_size_where_it_is_wrong() {
    let sandbox = twice(&["RIGHT"]);
    // Right at multiples of 4 alone: 18000 halves to 9000, 4500 and then 2250.
    add_reference(&sandbox, "RIGHT");
    sandbox.edit("twice.toml", "WAY = [0]", &format!("WAY = [{}]", way("NO_TAIL")));
    sandbox.edit("twice.toml", "constraints = []", "constraints = ['n < 20000']");
    let advice = advice(&sandbox, "twice.toml --size n=18000");
    let sizes: Vec<&Value> =
        advice["by_size"].as_array().unwrap().iter().map(|rung| &rung["size"]["n"]).collect();
    assert_eq!(sizes, [4500, 9000, 18000]);
}

#[test]
fn without_a_winner_there_is_no_advice() {
    let sandbox = twice(&["IDLE"]);
    let ran = Ran::of(&mut command(&sandbox, "--json twice.toml"));
    assert_eq!(ran.exits(1).says(&["has no winner"]).json(), json!({ "advice": [] }));
}

#[test]
fn nothing_runs_at_a_size_that_the_constraints_forbid() {
    let sandbox = twice(&["RIGHT"]);
    add_reference(&sandbox, "RIGHT");
    // At any other size the reference would hang, and the test with it.
    sandbox.edit(
        "twice.toml",
        "{ u32 = 0 }",
        &format!("{{ u32 = '0 if n == 4096 else {}' }}", way("HANGS")),
    );
    sandbox.edit("twice.toml", "constraints = []", "constraints = ['n == 4096']");
    assert_eq!(
        advice(&sandbox, "twice.toml --build-timeout 1h")["by_size"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn the_host_is_not_compared_by_bytes_that_the_kernel_never_touches() {
    let sandbox = churn(1, "1", "1", "");
    sandbox.edit("k.toml", "len = 1, role = 'in'", "len = 20000000, role = 'in'");
    let advice = advice(&sandbox, "k.toml");
    assert_eq!(advice["pays_off"], json!(null));
    assert_has(advice["answer"].as_str().unwrap(), &["state its `bytes` under [work]"]);
}

#[test]
fn the_advice_is_about_the_rewritten_kernel_and_gives_its_passes_or_offers_them() {
    let source =
        "kernel void tree(global const float *x, global float *partial, local float *tree) {
        int me = get_local_id(0);
        tree[me] = x[get_global_id(0)];
        for (int reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me < reach) tree[me] += tree[me + reach];
        }
        if (me == 0) partial[get_group_id(0)] = tree[0];
    }";
    let spec = "rewrite = true
        [args]
        x = { type = 'f32', len = 262144, role = 'in' }
        partial = { type = 'f32', len = 1024, role = 'out', total = 'sum' }
        [[launch]]
        kernel = 'tree'
        global = 262144
        local = 256
        args = ['x', 'partial', { local = 1024 }]";
    let sandbox = custom(source, spec);
    let advice = advice(&sandbox, "k.toml --evals 2");
    let passes = format!("fastest in {} pass", advice["rewritten"]["passes"]);
    assert_has(advice["answer"].as_str().unwrap(), &["Use the rewritten kernel", &passes]);
    let resident = &advice["measured"]["rewritten"]["resident_ns"];
    assert_eq!(advice["by_size"][0]["resident_ns"], *resident);

    sandbox.edit("k.toml", ", total = 'sum'", "");
    let notes = sandbox.sweep("k.toml --evals 0")["rewriting"]["notes"].to_string();
    assert_has(&notes, &["total", "passes"]);
}

#[test]
fn a_buffer_that_the_kernel_never_uses_adds_no_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", include_str!("../data/init/faults/unused_buffer.cl"));
    sandbox.run("init k.cl --no-rewrite --no-run").exits(0);
    let advice = advice(&sandbox, "k.toml --size n=4096 --evals 0");
    assert_eq!(number(&advice["limit"]["bytes"]), 8.0 * 4096.0);
}
