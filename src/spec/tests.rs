//! Tests of the reader, and of the plans and baselines that a spec gives. This file has the fixtures.

mod baseline;
mod hash;
mod messages;
mod plans;
mod properties;

use super::Spec;
use super::plan::Plan;
use super::problem::Problem;
use super::scope::Scope;
use super::source::Files;
use crate::error::Result;
use proptest::test_runner::{Config as ProptestConfig, RngSeed};
use std::io;
use std::path::Path;
use std::sync::Arc;

const SOURCE: &str = "\
kernel void shift(global REAL *y, global const REAL *x, REAL offset, uint n) {
    for (uint k = 0; k < ITEMS; k++) y[k] = x[k] + offset; // LOCAL is only named in this comment
}
kernel void other() {}
";

const SHIFT: &str = r#"name = "shift"
source = "shift.cl"
constraints = ["LOCAL * ITEMS <= 256"]
[sizes]
n = 1024
[types]
REAL = ["f32", "f64"]
[parameters]
LOCAL = [32, 64]
ITEMS = [1, 2, 8]
[baseline]
[derived]
threads = "n // ITEMS"
[defines]
[args]
y = { type = "REAL", len = "n", role = "out" }
x = { type = "REAL", len = "n", role = "in" }
offset = { type = "REAL", value = 0.5 }
[[launch]]
kernel = "shift"
global = ["threads"]
local = ["LOCAL"]
args = ["y", "x", "offset", { u32 = "n" }]
"#;

/// A folder that holds `shift.cl` alone.
struct Source<'a>(&'a str);

impl Files for Source<'_> {
    fn read(&self, path: &Path) -> io::Result<String> {
        (path == Path::new("shift.cl")).then(|| self.0.into()).ok_or(io::ErrorKind::NotFound.into())
    }
}

/// A small valid spec with these constraints, and these lines in `[parameters]`.
pub(crate) fn with_space(constraints: &[String], parameters: &str) -> Arc<Spec> {
    with_derived(constraints, parameters, "")
}

pub(crate) fn with_derived(constraints: &[String], parameters: &str, derived: &str) -> Arc<Spec> {
    let text = edited(&[
        (r#"["LOCAL * ITEMS <= 256"]"#, &format!("{constraints:?}")),
        ("LOCAL = [32, 64]\nITEMS = [1, 2, 8]", parameters),
        ("\"n // ITEMS\"", &format!("\"n\"\n{derived}")),
        (r#"["LOCAL"]"#, "0"),
    ]);
    read(&text).unwrap_or_else(|error| panic!("{error}"))
}

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// [`SHIFT`], with the first occurrence of each text replaced.
fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(SHIFT.into(), |text, (old, new)| {
        assert!(text.contains(old), "the spec has no `{old}`");
        text.replacen(old, new, 1)
    })
}

fn read(text: &str) -> Result<Arc<Spec>> {
    Spec::from_files("shift.toml", text, &Source(SOURCE)).map(Arc::new)
}

/// The baseline's plan for the default problem.
fn plan(text: &str) -> Result<Plan> {
    let (spec, problem) = (read(text)?, Problem::new());
    let mut scope = Scope::new(&spec, &problem, None)?;
    scope.baseline().and_then(|config| scope.plan(&config)).map_err(|fault| spec.show(&fault))
}

/// Why the edited spec has no plan.
fn refusal(edits: &[(&str, &str)]) -> String {
    plan(&edited(edits)).expect_err("the spec should be refused").to_string()
}

#[track_caller]
pub(crate) fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in:\n{message}");
}
