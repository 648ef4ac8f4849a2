//! The public `Tuner`, called from a program that is not the command.

#[path = "../common/mod.rs"]
mod common;
mod data;
#[path = "../common/host.rs"]
mod host;
mod tuning;

use cltune::{ElementType, FailureKind, Role, Spec, SpecBuilder, Strategy, Sweep, Tuner};
use common::Sandbox;

const N: usize = 4096;

/// `KIND` 0 is right, 1 is slightly off, 2 crashes, and 3 does not build.
const SOURCE: &str = "
kernel void scale(global float *y, global const float *x, float factor, uint n) {
#if KIND == 3
    not C
#endif
    const size_t i = get_global_id(0);
    if (KIND == 2) y[i + (1ul << 44)] = 0;
    if (i < n) y[i] = factor * x[i] + (KIND == 1 && i == 7);
}";

fn scale<'a>(kinds: &[i64]) -> Spec<'a> {
    SpecBuilder::new("scale", SOURCE)
        .size("n", 1000)
        .parameter("KIND", kinds.iter().copied())
        .parameter("LOCAL", [32, 64, 128])
        .constraint("LOCAL == 32 or KIND == 0 and LOCAL == 64")
        .buffer("y", ElementType::F32, "n", Role::Out)
        .buffer("x", ElementType::F32, "n", Role::In)
        .scalar("factor", 2f32)
        .computed("count", ElementType::U32, "n")
        .launch("scale", &["round_up(n, LOCAL)"], &["LOCAL"], &["y", "x", "factor", "count"])
        .build()
        .unwrap()
}

fn tuner<'a>(sandbox: &Sandbox) -> Tuner<'a> {
    Tuner::new().store(sandbox.store()).device("cpu").strategy(Strategy::Exhaustive)
}

fn ramp(factor: f32) -> Vec<f32> {
    (0..N).map(|i| factor * i as f32).collect()
}

/// Each `KIND` that has failed, and how.
fn failures(sweep: &Sweep) -> Vec<(i64, FailureKind)> {
    let failed = sweep
        .trials()
        .iter()
        .filter_map(|it| Some((it.config().get("KIND")?.as_int()?, it.failure()?.0)));
    let mut failed = Vec::from_iter(failed);
    failed.sort();
    failed.dedup();
    failed
}
