//! Cuts a rewritten source down to what one config builds.
//!
//! It works on the stored text, so it serves a winner whatever rewriter made that.

use crate::spec::plan::Plan;
use crate::text::c::is_word;
use std::collections::{BTreeMap, BTreeSet};

/// Where an `#if` stands.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    /// Its condition is not the spec's, so its lines stay.
    Kept,
    Taken,
    Waiting,
    Past,
}

/// The kernel text for one plan of a rewritten spec.
pub(crate) fn tidy_source(plan: &Plan) -> String {
    let macros: BTreeMap<&str, String> =
        plan.macros().map(|(entry, tokens)| (&*entry.name, tokens)).collect();
    let prelude = plan.prelude();
    let mut lines: Vec<String> = prelude.lines().map(String::from).collect();
    lines.extend(chosen_lines(&plan.spec.bundle.source.replace("\\\n", "\\\0"), &macros));
    while drop_unused_macros(&mut lines) {}
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    lines.join("\n").replace('\0', "\n")
}

/// Stops at the `#else` of the first `#if`, after which the user's own text follows.
fn chosen_lines(source: &str, macros: &BTreeMap<&str, String>) -> Vec<String> {
    let (mut open, mut lines) = (Vec::new(), Vec::new());
    for line in source.lines() {
        let (directive, condition) = line.split_once(' ').unwrap_or((line, ""));
        let decide = || match holds(condition, macros) {
            Some(true) => Branch::Taken,
            Some(false) => Branch::Waiting,
            None => Branch::Kept,
        };
        let is_shown = match (directive, open.last().copied()) {
            ("#else", _) if open.len() == 1 => break,
            ("#if" | "#ifdef" | "#ifndef", _) => {
                open.push(if directive == "#if" { decide() } else { Branch::Kept });
                open.last() == Some(&Branch::Kept)
            }
            ("#endif", _) => open.pop() == Some(Branch::Kept),
            ("#elif" | "#else", Some(state)) if state != Branch::Kept => {
                open.pop();
                open.push(match (state, directive) {
                    (Branch::Waiting, "#else") => Branch::Taken,
                    (Branch::Waiting, _) => decide(),
                    _ => Branch::Past,
                });
                false
            }
            _ => true,
        };
        if is_shown && open.iter().all(|state| matches!(state, Branch::Kept | Branch::Taken)) {
            lines.push(line.into());
        }
    }
    lines
}

/// Knows `NAME`, `!NAME`, `NAME == 1`, `NAME > 1`, and `&&` between those.
fn holds(condition: &str, macros: &BTreeMap<&str, String>) -> Option<bool> {
    let value = |name: &str| macros.get(name)?.parse::<i64>().ok();
    condition.split(" && ").try_fold(true, |all, test| {
        let own = match test.split(' ').collect::<Vec<_>>()[..] {
            [name] => name
                .strip_prefix('!')
                .map_or_else(|| Some(value(name)? != 0), |name| Some(value(name)? == 0))?,
            [name, "==", number] => value(name)? == number.parse::<i64>().ok()?,
            [name, ">", number] => value(name)? > number.parse().ok()?,
            _ => return None,
        };
        Some(all && own)
    })
}

/// Says whether it dropped any.
fn drop_unused_macros(lines: &mut Vec<String>) -> bool {
    let words = |text: &str| text.split(|it| !is_word(it)).map(String::from).collect::<Vec<_>>();
    let defined =
        |line: &str| line.strip_prefix("#define ").and_then(|rest| words(rest).into_iter().next());
    let used: BTreeSet<String> = lines
        .iter()
        .flat_map(|line| {
            words(line).into_iter().filter(move |word| Some(word) != defined(line).as_ref())
        })
        .collect();
    let before = lines.len();
    lines.retain(|line| defined(line).is_none_or(|name| used.contains(&name)));
    lines.len() < before
}
