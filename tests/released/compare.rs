//! Whether today's JSON keeps what a release's had. Added fields are always allowed.

use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// For what is read from a store or a file.
    SameValue,
    /// For what is measured.
    SameType,
}

/// Only the type of these is promised: wording, a page's length, and a profile's format version.
const FREE_VALUES: [&str; 7] =
    ["reason", "detail", "error", "description", "cannot_sweep", "bytes", "version"];

/// Whether these, or their parts, are `null` or empty depends on the times that were measured. What
/// `init` has `skipped` depends on the kinds of arguments that it knows.
const OPTIONAL: [&str; 6] =
    ["margin", "time_ci_ns", "speedup_ci", "pays_off", "effects", "skipped"];

#[track_caller]
pub fn assert_keeps(what: &str, released: &Value, today: &Value, rule: Rule) {
    let found = breaks(released, today, rule, &[]);
    assert!(found.is_empty(), "{what}\n{}", found.join("\n"));
}

fn breaks(released: &Value, today: &Value, rule: Rule, path: &[&str]) -> Vec<String> {
    let is_free = path.last().is_some_and(|key| FREE_VALUES.contains(key));
    let rule = if is_free { Rule::SameType } else { rule };
    let by_type = rule == Rule::SameType;
    let is_optional = by_type && path.iter().any(|key| OPTIONAL.contains(key));
    let at = |key: &str| format!(".{}", [path, &[key]].concat().join("."));
    let inside = |key: &str, old, new| breaks(old, new, rule, &[path, &[key]].concat());
    let is_kept = match (released, today) {
        (Value::Object(old), Value::Object(new)) => {
            let field = |(key, old): (&String, _)| match new.get(key) {
                Some(new) => inside(key, old, new),
                None => vec![format!("{} is gone", at(key))],
            };
            return old.iter().flat_map(field).collect();
        }
        (Value::Array(old), Value::Array(new)) if by_type => match (old.first(), new.first()) {
            (Some(old), Some(new)) => return inside("0", old, new),
            (old, _) => old.is_none() || is_optional,
        },
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            let item = |(index, (old, new)): (usize, _)| inside(&index.to_string(), old, new);
            return old.iter().zip(new).enumerate().flat_map(item).collect();
        }
        (Value::Null, _) if by_type => true,
        (_, Value::Null) if by_type => is_optional,
        (Value::Number(old), Value::Number(new)) if old.is_f64() => {
            // A rate may be computed in another order, which changes its last digits.
            let (old, new) = (old.as_f64().unwrap(), new.as_f64().unwrap());
            by_type || (old - new).abs() <= 1e-12 * old.abs()
        }
        (Value::Number(_), Value::Number(new)) if by_type => !new.is_f64(),
        (Value::String(_), Value::String(_)) | (Value::Bool(_), Value::Bool(_)) if by_type => true,
        // The release claimed it for sizes that it had not checked.
        (Value::Bool(true), Value::Bool(false)) => path.last() == Some(&"any_size"),
        _ => released == today,
    };
    match is_kept {
        true => Vec::new(),
        false => vec![format!(".{} was {released}, and is {today}", path.join("."))],
    }
}

#[test]
fn a_lost_field_item_value_or_type_is_a_break_and_an_added_field_is_not() {
    let released = json!({ "list": [{ "n": 1, "reason": "why" }] });
    for (list, keeps_values, keeps_types) in [
        (json!([{ "n": 1, "reason": "other words", "added": 0 }]), true, true),
        (json!([{ "n": 2, "reason": "why" }]), false, true),
        (json!([{ "n": 1.5, "reason": "why" }]), false, false),
        (json!([{ "n": "1", "reason": "why" }]), false, false),
        (json!([{ "n": null, "reason": "why" }]), false, false),
        (json!([{ "n": 1 }]), false, false),
        (json!([]), false, false),
    ] {
        let keeps = |rule| breaks(&released, &json!({ "list": list }), rule, &[]).is_empty();
        let found = (keeps(Rule::SameValue), keeps(Rule::SameType));
        assert_eq!(found, (keeps_values, keeps_types), "{list}");
    }
}
