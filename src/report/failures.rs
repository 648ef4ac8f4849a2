//! The configs that failed, grouped by cause, with their logs.

use super::subject::Subject;
use super::words;
use crate::spec::config::Config;
use crate::trial::{Failure, FailureKind};
use crate::wording::{self, units};
use maud::{Markup, html};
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
    let mut list = Vec::new();
    for (kind, causes) in by_kind {
        let mut groups: Vec<Vec<Failed<'_>>> = causes.into_values().collect();
        groups.sort_by_key(|group| Reverse(group.len()));
        let rare = groups.split_off(groups.len().min(MOST_GROUPS));
        list.extend(
            groups.iter().map(|members| group(subject, kind, &gist(members[0].1), members)),
        );
        if !rare.is_empty() {
            let title = units::grouped_count(rare.len(), "other cause");
            list.push(group(subject, kind, &title, &rare.concat()));
        }
    }
    let trials = units::grouped_count(subject.trials.len(), "trial");
    (total > 0).then(|| {
        html! {
            div.failures {
                h3 { "Failures" span.tag { (units::grouped(total)) " of " (trials) } }
                @for group in list { (group) }
            }
        }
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
    let is_cut = |failure: &Failure| failure.detail.chars().nth(LONGEST_LOG).is_some();
    html! {
        details {
            summary {
                span.pill.failed { (kind.name()) }
                b { (units::grouped_count(members.len(), "config")) }
                code { (title) }
            }
            @if let Some(shared) = shared_values(subject, members) {
                p { "All of them have " code { (shared) } "." }
            }
            @for (config, failure) in different.iter().take(MOST_LOGS) {
                p { "The log of " code { (subject.describe(config)) } ":" }
                pre { (words::shortened(&failure.detail, LONGEST_LOG)) }
            }
            @if different.len() > MOST_LOGS || different.iter().any(|(_, one)| is_cut(one)) {
                p { code { "cltune trials --verbose" } " prints every log in full." }
            }
            @if members.len() > 1 {
                p { "Each config:" }
                pre.configs { (config_lines(subject, title, members)) }
            }
        }
    }
}

/// One text node, which a browser lays out and searches quickly however long it is.
fn config_lines(subject: &Subject, title: &str, members: &[Failed<'_>]) -> String {
    let mut members = members.to_vec();
    members.sort_by_key(|(config, _)| *config);
    let lines = members.iter().map(|(config, failure)| match gist(failure) {
        own if own == title => format!("{}\n", subject.describe(config)),
        own => format!("{}    {own}\n", subject.describe(config)),
    });
    lines.collect()
}

/// The values that a whole group has and some other trial has not, which often name the cause.
fn shared_values(subject: &Subject, members: &[Failed<'_>]) -> Option<String> {
    let ((first, _), _) = members.first().zip(members.get(1))?;
    let shared = first.iter().filter(|&(name, value)| {
        let has_it = |config: &Config| config.get(name) == Some(value);
        members.iter().all(|(config, _)| has_it(config))
            && !subject.trials.iter().all(|trial| has_it(&trial.config))
    });
    let shared: Vec<String> = shared.map(|(name, value)| format!("{name}={value}")).collect();
    (!shared.is_empty()).then(|| shared.join(" "))
}
