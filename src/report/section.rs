//! One sweep's part of the page: its result, its charts and its failures.

use super::subject::Subject;
use super::{failures, heat_map, progress, roofline, spread, tables, words};
use crate::advice::importance;
use crate::profile::winner::{Clock, Winner};
use crate::wording::units;
use crate::wording::verdict::{self, Finding};
use maud::{Markup, html};

/// Of a winner with no trials and no roofline, the overview says all that is known.
pub(super) fn is_shown(subject: &Subject) -> bool {
    !subject.trials.is_empty() || matches!(roofline::card(subject), Some(Ok(_)))
}

pub(super) fn write(subject: &Subject, kernel: &Markup) -> Markup {
    let listed = subject.scope().map(|mut scope| importance::listed(&mut scope, &subject.trials));
    let effects = importance::effects(listed.as_ref().unwrap_or(&subject.trials));
    let roofline = roofline::card(subject);
    let cards = [
        spread::card(subject),
        heat_map::card(subject, &effects),
        progress::card(subject),
        roofline.clone().and_then(Result::ok),
        tables::effects(&effects),
        tables::fastest(subject),
    ];
    let device = &subject.device;
    html! {
        section.sweep id=(subject.anchor) {
            h2 {
                (kernel) " " span { (words::problem(&subject.problem)) } " "
                small { "on " (words::device(device)) ", driver " (device.driver) }
                a href="#top" { "overview ↑" }
            }
            @match &subject.winner {
                Some(winner) => { (figures(subject, winner)) }
                None => { p { (no_winner(subject)) } }
            }
            dl.configs {
                @for (marker, config) in subject.marked().rev() {
                    dt class=(marker.name()) { (marker.name()) }
                    dd { code { (subject.describe(config)) } }
                }
            }
            div.cards { @for card in cards.into_iter().flatten() { (card) } }
            @if let Some(Err(hint)) = roofline { p.hint { (words::prose(&hint)) } }
            @if let Some(failures) = failures::list(subject) { (failures) }
        }
    }
}

pub(super) fn no_winner(subject: &Subject) -> Markup {
    html! {
        span.pill.failed { "no winner" } " "
        @if subject.time_range().is_some() {
            "No race has left one; " code { "cltune sweep" } " resumes the search."
        } @else {
            "No config worked, in " (units::grouped_count(subject.trials.len(), "trial")) "."
        }
    }
}

fn figures(subject: &Subject, Winner { evidence, config, .. }: &Winner) -> Markup {
    let figure = |name: &str, value: &str, note: &str| {
        html! { div { small { (name) } b { (value) } small { (note) } } }
    };
    let finding = |name: &str, Finding { value, note, .. }| figure(name, &value, &note);
    let clock = if evidence.clock == Clock::Host { ", by the host's clock" } else { "" };
    let time = format!("race time{clock}, with {} interval", units::percent(evidence.confidence));
    let rates = subject.work(config).map(|amount| Some(amount? / evidence.time_ns.max(1) as f64));
    html! {
        div.figures {
            (finding(&time, verdict::time(evidence)))
            (finding("speed-up over the baseline", verdict::speedup(evidence)))
            @if let [first, rest @ ..] = &verdict::rates(rates)[..] {
                (figure("rate", first, &rest.concat()))
            }
            (finding("verdict", verdict::claim(evidence)))
            (finding("share of the space tried", verdict::tried(evidence)))
        }
    }
}
