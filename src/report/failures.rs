//! The configs that failed, grouped by cause, with their logs.

use super::markup::{Markup, markup};
use super::subject::Subject;
use super::words;
use crate::spec::config::Config;
use crate::trial::{Failure, FailureKind};
use crate::wording;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// For each outcome. Its rarer causes share the last group.
const MOST_GROUPS: usize = 12;
/// Of each group, so many different logs are shown. Every config keeps the gist of its own.
const MOST_LOGS: usize = 3;
const LONGEST_LOG: usize = 8000;
const LONGEST_GIST: usize = 200;

type Failed<'a> = (&'a Config, &'a Failure);

pub(super) fn list(subject: &Subject) -> Option<Markup> {
    let mut by_kind: BTreeMap<FailureKind, BTreeMap<String, Vec<Failed<'_>>>> = BTreeMap::new();
    let mut total = 0;
    for trial in &subject.trials {
        let Err(failure) = &trial.result else { continue };
        let causes = by_kind.entry(failure.kind).or_default();
        causes.entry(cause(failure)).or_default().push((&trial.config, failure));
        total += 1;
    }
    let mut list = Markup::default();
    for (kind, causes) in by_kind {
        let mut groups: Vec<Vec<Failed<'_>>> = causes.into_values().collect();
        groups.sort_by_key(|group| Reverse(group.len()));
        let rare = groups.split_off(groups.len().min(MOST_GROUPS));
        list += groups
            .iter()
            .map(|members| group(subject, kind, &gist(members[0].1), members))
            .collect();
        if !rare.is_empty() {
            list += group(subject, kind, &words::count(rare.len(), "other cause"), &rare.concat());
        }
    }
    (total > 0).then(|| {
        markup!(
            r#"<div class="failures"><h3>Failures<span class="tag">{} of {}</span></h3>{}</div>"#,
            words::grouped(total),
            words::count(subject.trials.len(), "trial"),
            list
        )
    })
}

fn gist(failure: &Failure) -> String {
    words::shortened(wording::gist(&failure.detail), LONGEST_GIST)
}

/// The gist without the words that like failures differ in: numbers, and temporary files.
fn cause(failure: &Failure) -> String {
    let is_telling = |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || c == '/');
    wording::gist(&failure.detail).split_whitespace().filter(is_telling).collect()
}

fn group(subject: &Subject, kind: FailureKind, title: &str, members: &[Failed<'_>]) -> Markup {
    let mut seen = BTreeSet::new();
    let different: Vec<_> =
        members.iter().filter(|(_, failure)| seen.insert(&failure.detail)).collect();
    let mut body = shared_values(subject, members).unwrap_or_default();
    for (config, failure) in different.iter().take(MOST_LOGS) {
        body += markup!(
            "<p>The log of <code>{}</code>:</p><pre>{}</pre>",
            subject.describe(config),
            words::shortened(&failure.detail, LONGEST_LOG)
        );
    }
    let is_cut = |failure: &Failure| failure.detail.chars().nth(LONGEST_LOG).is_some();
    if different.len() > MOST_LOGS || different.iter().any(|(_, failure)| is_cut(failure)) {
        body += markup!("<p><code>cltune trials --verbose</code> prints every log in full.</p>");
    }
    if members.len() > 1 {
        let mut members = members.to_vec();
        members.sort_by_key(|(config, _)| *config);
        // One text node, which a browser lays out and searches quickly however long it is.
        let lines = members.iter().map(|(config, failure)| match gist(failure) {
            own if own == title => markup!("{}\n", subject.describe(config)),
            own => markup!("{}    {}\n", subject.describe(config), own),
        });
        body += markup!(
            r#"<p>Each config:</p><pre class="configs">{}</pre>"#,
            lines.collect::<Markup>()
        );
    }
    markup!(
        r#"<details><summary><span class="pill failed">{}</span><b>{}</b><code>{}</code></summary>{}</details>"#,
        kind.name(),
        words::count(members.len(), "config"),
        title,
        body
    )
}

/// The values that a whole group has and some other trial has not, which often name the cause.
fn shared_values(subject: &Subject, members: &[Failed<'_>]) -> Option<Markup> {
    let ((first, _), _) = members.first().zip(members.get(1))?;
    let shared = first.iter().filter(|&(name, value)| {
        let has_it = |config: &Config| config.get(name) == Some(value);
        members.iter().all(|(config, _)| has_it(config))
            && !subject.trials.iter().all(|trial| has_it(&trial.config))
    });
    let shared: Vec<String> = shared.map(|(name, value)| format!("{name}={value}")).collect();
    (!shared.is_empty())
        .then(|| markup!("<p>All of them have <code>{}</code>.</p>", shared.join(" ")))
}
