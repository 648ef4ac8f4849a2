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
    let prelude = plan.prelude(0);
    let mut lines: Vec<String> = prelude.lines().map(String::from).collect();
    lines.extend(expanded(chosen_lines(&plan.spec.bundle.source, &macros)));
    while drop_unused_macros(&mut lines) {}
    lines.dedup_by(|a, b| a.is_empty() && b.is_empty());
    lines.join("\n")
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

/// Each macro that takes arguments, with its parameters and its text.
type Functions = BTreeMap<String, (Vec<String>, String)>;

/// Expands the macros that take arguments, and drops their definitions.
fn expanded(lines: Vec<String>) -> Vec<String> {
    let (mut functions, mut kept) = (Functions::new(), Vec::new());
    for line in lines {
        let head = line.strip_prefix("#define ").and_then(|rest| rest.split_once('('));
        match head
            .filter(|(name, _)| name.chars().all(is_word))
            .and_then(|(name, rest)| Some((name, rest.split_once(')')?)))
        {
            Some((name, (parameters, text))) => {
                let parameters = parameters.split(", ").map(String::from).collect();
                functions.insert(name.into(), (parameters, text.trim().into()));
            }
            None => {
                let code = line.trim_start();
                kept.push(format!(
                    "{}{}",
                    &line[..line.len() - code.len()],
                    expand(code, &functions).trim()
                ));
            }
        }
    }
    kept
}

/// The runs of letters and digits in a text, and each other character.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let end = if is_word(first) {
            rest.find(|it| !is_word(it)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let piece;
        (piece, rest) = rest.split_at(end);
        Some(piece)
    })
}

fn expand(text: &str, functions: &Functions) -> String {
    let (mut done, mut rest) = (String::new(), pieces(text).peekable());
    while let Some(piece) = rest.next() {
        let Some((parameters, body)) =
            functions.get(piece).filter(|_| rest.next_if_eq(&"(").is_some())
        else {
            done += piece;
            continue;
        };
        let (mut arguments, mut depth) = (vec![String::new()], 0);
        for piece in rest.by_ref() {
            depth += i32::from(piece == "(") - i32::from(piece == ")");
            match (piece, depth) {
                (_, -1) => break,
                (",", 0) => arguments.push(String::new()),
                _ => arguments.last_mut().into_iter().for_each(|last| *last += piece),
            }
        }
        let arguments: Vec<String> = arguments.iter().map(|it| expand(it, functions)).collect();
        let argument = |piece| parameters.iter().zip(&arguments).find(|(name, _)| *name == piece);
        let filled: String =
            pieces(body).map(|piece| argument(piece).map_or(piece, |(_, it)| it.trim())).collect();
        // No macro here calls itself, and a stored one that did must not hang an export.
        let others = functions
            .iter()
            .filter(|(name, _)| *name != piece)
            .map(|(name, it)| (name.clone(), it.clone()));
        let text = expand(&filled.replace("##", ""), &others.collect());
        if text.is_empty() || text.starts_with('[') {
            done.truncate(done.trim_end().len());
        }
        done += &text;
    }
    done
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
