//! One sweep's part of the page: its result, its charts and its failures.

use super::subject::Subject;
use super::{failures, figures, heat_map, progress, rewritten, roofline, spread, tables, words};
use crate::advice::importance;
use crate::wording::units;
use maud::{Markup, html};

/// Of a winner with no trials, no rewrites and no roofline, the overview says all that is known.
pub(super) fn is_shown(subject: &Subject) -> bool {
    !subject.trials.is_empty()
        || subject.rewritten().is_some()
        || matches!(roofline::card(subject), Some(Ok(_)))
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
            @if let Some(rewritten) = rewritten::part(subject) { (rewritten) }
            @match &subject.winner {
                Some(winner) => { (figures::of(&winner.evidence, subject.work(&winner.config))) }
                None => { p { (no_winner(subject)) } }
            }
            @if let Some(warning) = subject.spec.unchecked_warning() { p.hint { (words::prose(&warning)) } }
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
