//! When a loop or an atomic is shared among a team, and what that gives.

use super::{LANES, Sample, TEAM, config, sample};

fn in_loop(statements: &str) -> String {
    format!(
        "T sum = 1; for (int k = 0; k < m; k++) {{ T term = x[i * m + k]; {statements} }} y[i] = sum;"
    )
}

#[test]
fn a_split_sum_is_right_in_one_two_and_three_passes() {
    let body = "int sum = y[i], most = -500;
        for (int k = 3; k <= 40 * m; k++) { sum += x[k] * i; most = max(most, x[k + i]); }
        y[i] = sum + 1000 * most;";
    let passes =
        [TEAM.into(), format!("{TEAM} PASSES=2 PARTS=4"), format!("{TEAM} PASSES=3 PARTS=32")];
    let pair = sample(body).assert_same(&passes.each_ref().map(String::as_str));
    let count = |changes: String| pair.rewriting.changes(&config(&pair, &changes)).unwrap().passes;
    assert_eq!(passes.map(count), [Some(1), Some(2), Some(3)]);
}

#[test]
fn a_loop_is_not_split_unless_the_order_of_its_turns_is_free() {
    assert!(sample(&in_loop("sum += term;")).has_teams());
    for statements in [
        "sum += term; y[n + i * m + k] = sum;",
        "if (sum < 50) sum += term;",
        "sum += sum * term;",
        "sum = term - sum;",
        "sum = add_sat(sum, term);",
        "sum += term * 0.5f;",
        "sum = (sum + term) & 0xF0F;",
        "sum += term; sum ^= k;",
        "sum = term;",
        "sum += term; if (term > 90) break;",
        "sum += term; y[n + i] = term;",
        "sum += term; y[n + i * m + k / 2] = term;",
        "sum += term; k += term > 50;",
        "int *at = &sum; *at = *at * 2; sum += term;",
    ] {
        assert!(!sample(&in_loop(statements)).has_teams(), "{statements}");
    }
}

#[test]
fn a_sum_of_floats_is_split_only_if_the_spec_allows_another_order() {
    let body = &in_loop("sum += term;");
    let floats = Sample { ty: "float", ..sample(body) };
    let pair = floats.rewritten().unwrap();
    let reorders = |changes| pair.rewriting.changes(&config(&pair, changes)).unwrap().reorders_sums;
    assert!(reorders(TEAM) && !reorders(LANES));

    let exact = Sample { keys: "rewrite = 'exact'", ..floats };
    assert!(!exact.has_teams() && Sample { ty: "int", ..exact }.has_teams());
    assert!(exact.rewritten().unwrap().rewriting.notes[0].contains("keeps their order"));
}

#[test]
fn nan_in_a_minimum_or_a_maximum_behaves_as_before() {
    // Some rows start with NaN, some hold it, and some hold nothing else.
    let body = "float first = i % 3 ? -9 : NAN, most = first, least = -first, compared = first;
        for (int k = 0; k < m; k++) {
            float term = x[i * m + k] > 2 || i % 4 == 0 ? NAN : x[i * m + k];
            most = fmax(most, term); least = fmin(term, least);
            if (term > compared) compared = term;
        }
        y[i] = most; y[n + i] = least; y[2 * n + i] = compared;";
    Sample { ty: "float", ..sample(body) }.assert_same(&[TEAM]);
    let forgets = &in_loop("sum = sum > term ? sum : term;");
    assert!(!Sample { ty: "float", ..sample(forgets) }.has_teams() && sample(forgets).has_teams());
}

#[test]
fn the_other_effects_of_a_split_work_item_happen_once_and_in_order() {
    let body = "global int *row = y + 32 + i * m;
        y[i]++; row[0] += 5;
        int sum = y[i];
        for (int k = 0; k < m; k++) { sum += row[k]; row[k] *= 2; }
        y[i] ^= sum;
        if (sum > 0) for (int k = 0; k < m; k++) row[k] += sum;
        y[i] += row[m - 1];";
    sample(body).assert_same(&["SHAPE=2 TEAM=4 TEAMS=2 WIDTH=2"]);
}

#[test]
fn atomics_on_one_address_are_combined_first() {
    let body = "if (x[i] > 0) atomic_add(y, x[i]); else atomic_dec(y); atomic_sub(&y[1], 3);";
    Sample { global: &[45, 3], local: &[1, 1], ..sample(body) }
        .assert_same(&[&format!("{TEAM} PARTS=4"), "SHAPE=1 WIDTH_X=2 WIDTH_Y=2"]);
}

#[test]
fn atomics_are_not_combined_if_anything_else_may_see_their_address() {
    assert!(sample("atomic_max(y, x[i]);").has_teams());
    for body in [
        "atomic_add(&y[i & 3], 1);",
        "atomic_add(y, 1); atomic_max(y + m, 5);",
        "atomic_add(y, 1); y[i + 1] = 2;",
        "atomic_xchg(y, 1);",
    ] {
        assert!(!sample(body).has_teams(), "{body}");
    }
}

#[test]
fn a_loop_that_fills_a_row_is_shared() {
    sample("for (int k = 0; k < m; k++) y[i * m + k] = x[i] + k;").assert_same(&[TEAM]);
}
