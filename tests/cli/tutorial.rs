//! Follows `docs/tutorial.md`.

use crate::common::{assert_has, page};

#[test]
fn the_tutorial_leads_to_a_program_that_checks_its_result() {
    let printed = page::follow(include_str!("../../docs/tutorial.md"));
    assert_has(&printed, &["0 of 1000000 results are wrong"]);
}
