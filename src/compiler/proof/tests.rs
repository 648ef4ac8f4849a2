//! The comparison must be able to fail.

use super::configs::with;
use super::driver::{Driver, Edits};
use super::generator::Case;
use super::pair::Pair;
use crate::spec::plan::Plan;
use std::sync::Arc;

const SOURCE: &str = "kernel void k(global float *y) { y[get_global_id(0)] *= 0.25f; }";
const SPEC: &str = "name = 'k'\nsource = 'k.cl'\noptions = '-cl-opt-disable'
    args.y = { type = 'f32', len = 8, role = 'inout' }
    launch = { kernel = 'k', global = 8, local = 1, args = 'y' }";

/// The verdict on a rewritten source in which `from` has become `to`.
fn verdict(from: &str, to: &str) -> Result<(), String> {
    let mut pair = Pair::new(SOURCE, SPEC, &Driver::pocl().device).unwrap();
    let (spec, config) = (pair.original.clone(), with(&pair.rewriting.own_best, [("SHAPE", 1)]));
    let source = |plan: &Plan| match Arc::ptr_eq(&plan.spec, &spec) {
        true => plan.source(),
        false => plan.source().replace(from, to),
    };
    pair.compare_edited(Driver::pocl(), &config, Edits { source: Some(&source), scalar: None })
}

#[test]
fn a_last_bit_and_a_write_past_the_end_are_both_mismatches() {
    assert_eq!(verdict("0.25f", "0x1p-2f"), Ok(()));
    assert!(verdict("0.25f", "0x1.000002p-2f").unwrap_err().starts_with("`y[0]` is"));
    assert!(verdict("0.25f", "(y[9] = 0.25f)").unwrap_err().starts_with("`y[9]` is 0.25"));
}

#[test]
fn a_seed_gives_one_kernel_and_another_seed_another() {
    assert_eq!(Case::random(3).source, Case::random(3).source);
    assert_ne!(Case::random(3).source, Case::random(10).source);
}
