//! Plain kernels, from the sweep that rewrites them to the results that an application gets. On a
//! CPU a rewritten product is many times faster than the plain one, so it wins on a busy machine too.

// Every handle in these tests is alive, and of the context that it is used with.
#![allow(clippy::undocumented_unsafe_blocks)]

use crate::application::Application;
use crate::common::{Sandbox, assert_has};
use crate::host::Host;
use cltune::Problem;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::ClMem;
use opencl3::program::Program;
use serde_json::{Value, json};
use std::sync::LazyLock;

const SIDE: usize = 160;
/// A fifth of these go to the user's own source.
const EFFORT: &str = "--evals 3";

fn product() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("product.cl", include_str!("fixtures/product.cl"));
    sandbox.write("product.toml", include_str!("fixtures/product.toml"));
    sandbox
}

/// A sandbox whose store has a sweep of `product.toml`, and that sweep's result.
fn swept() -> (Sandbox, Value) {
    static SWEPT: LazyLock<(Vec<u8>, Value)> = LazyLock::new(|| {
        let sandbox = product();
        let result = sandbox.sweep(&format!("product.toml {EFFORT}"));
        (std::fs::read(sandbox.store()).unwrap(), result)
    });
    let sandbox = product();
    sandbox.write("store/store.db", &SWEPT.0);
    (sandbox, SWEPT.1.clone())
}

/// Small whole numbers, whose products and sums are exact.
fn factors() -> [Vec<f32>; 2] {
    [7, 11].map(|period| (0..SIDE * SIDE).map(|at| (at % period) as f32).collect())
}

fn on_the_host([a, b]: &[Vec<f32>; 2], n: usize) -> Vec<f32> {
    (0..n * n).map(|at| (0..n).map(|k| a[at / n * n + k] * b[k * n + at % n]).sum()).collect()
}

#[test]
fn a_rewritten_winner_stands_beside_that_of_the_own_source_and_the_next_sweep_finds_it() {
    let (sandbox, result) = swept();
    let rewritten = &result["rewritten"];
    assert!(rewritten["gain"].as_f64().is_some_and(|gain| gain > 1.0), "{result:#}");
    assert_eq!(result["config"].as_object().unwrap().keys().collect::<Vec<_>>(), ["LOCAL"]);
    assert_eq!(rewritten["reorders_sums"], false);
    assert_eq!(result["rewriting"]["failures"], json!({}));
    assert_eq!(sandbox.best("product.toml")["rewritten"], *rewritten);

    let again = sandbox.run("sweep product.toml --tolerance 90% --evals 0");
    let rows = ["the local size alone gave", "no floating-point sum is reordered", "0 new trials"];
    assert_has(&again.exits(0).stdout, &rows);
}

#[test]
fn the_loader_runs_the_rewritten_kernel_and_stays_right_at_other_scalars_and_sizes() {
    let Application { host, loader } = Application::exported(&swept().0, "product.toml");
    let factors = factors();
    for (side, n) in [(SIDE, SIDE), (SIDE, 37), (SIDE - 3, SIDE - 3)] {
        let mut kernel = loader.prepare(&Problem::new().size("side", side as u64)).unwrap();
        let [a, b, c] = [&factors[0], &factors[1], &factors[1]].map(|values| host.buffer(values));
        kernel.set_scalar("n", n as i32).unwrap();
        for (name, buffer) in [("a", &a), ("b", &b), ("c", &c)] {
            unsafe { kernel.set_buffer(name, buffer.get()) }.unwrap();
        }
        let run = unsafe { kernel.enqueue(host.queue.get(), &[]) }.unwrap();
        let reason = kernel.choice().reason();
        assert!(host.read(&c, n * n, run.event()) == on_the_host(&factors, n), "{n}: {reason}");
        assert!(n != SIDE || kernel.choice().rewritten().is_some(), "{reason}");
    }
}

#[test]
fn exported_source_gives_the_product_when_it_is_launched_as_its_comment_says() {
    let exported = swept().0.run("export product.toml --format source -o -");
    let text = &exported.exits(0).stdout;
    let mut lines = text.lines().skip_while(|line| !line.contains("and enqueue")).skip(1);
    let (name, args) =
        lines.next().unwrap().trim_start_matches(['/', ' ']).split_once('(').unwrap();
    let added = args.strip_prefix("a, b, c, n").unwrap().trim_end_matches(')').split(", (int)");
    let scalars = [SIDE as i32].into_iter().chain(added.skip(1).map(|it| it.parse().unwrap()));
    let [global, local] = ["global size", "local size"].map(|label| -> Vec<usize> {
        let line = lines.find(|line| line.contains(label)).unwrap();
        let extents = line.split(['{', '}']).nth(1).unwrap();
        extents.split(", ").map(|extent| extent.parse().unwrap()).collect()
    });

    let (host, factors) = (Host::new(), factors());
    let program = Program::create_and_build_from_source(&host.context, text, "").unwrap();
    let kernel = Kernel::create(&program, name).unwrap();
    let [a, b, c] = [&factors[0], &factors[1], &factors[1]].map(|values| host.buffer(values));
    let mut launch = ExecuteKernel::new(&kernel);
    launch.set_global_work_sizes(&global).set_local_work_sizes(&local);
    let event = unsafe {
        launch.set_arg(&a).set_arg(&b).set_arg(&c);
        for scalar in scalars {
            launch.set_arg(&scalar);
        }
        launch.enqueue_nd_range(&host.queue).unwrap()
    };
    assert!(host.read(&c, SIDE * SIDE, event.get()) == on_the_host(&factors, SIDE), "{text}");
}

#[test]
fn what_shards_find_of_a_rewritten_kernel_reaches_the_race_after_the_merge() {
    let sandbox = product();
    for shard in ["0", "1"] {
        sandbox.sweep(&format!("product.toml {EFFORT} --shard {shard}/2 --db {shard}.db"));
    }
    sandbox.run("import 0.db 1.db").exits(0);
    let raced = sandbox.sweep("product.toml --evals 0");
    assert!(raced["rewritten"].is_object(), "{raced:#}");
}

#[test]
fn a_kernel_that_cannot_be_rewritten_keeps_its_winner_and_gets_the_line_and_the_reason() {
    let sandbox = product();
    sandbox.edit("product.cl", "float s = 0;", "volatile float s = 0;");
    let result = sandbox.sweep("product.toml --size side=16 --budget 2s");
    assert_eq!((&result["rewritten"], &result["tried"]), (&Value::Null, &json!(2)));
    assert_has(result["rewriting"]["refused"].as_str().unwrap(), &["product.cl:4", "volatile"]);
    assert_eq!(
        sandbox.run("check product.toml --json").json()["cannot_rewrite"],
        result["rewriting"]["refused"]
    );
}
