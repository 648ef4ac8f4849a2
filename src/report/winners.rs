//! The overview: a kernel's winners by device and problem.

use super::chart::tenths;
use super::subject::Subject;
use super::{section, words};
use crate::profile::winner::Evidence;
use crate::wording::{rewrites, units, verdict};
use maud::{Markup, html};

const HEADINGS: [&str; 6] = ["problem", "race time", "speed-up", "verdict", "tried", "winner"];
/// A bar of speed-up is full at no less than this, so that a small gain looks small.
const LEAST_FULL_BAR: f64 = 4.0;

pub(super) fn table(subjects: &[Subject]) -> Markup {
    let own = subjects.iter().filter_map(|subject| Some(&subject.winner.as_ref()?.evidence));
    let evidence =
        own.chain(subjects.iter().filter_map(|it| Some(&it.rewritten()?.winner.evidence)));
    let reaches = evidence
        .filter_map(|evidence| evidence.speedup_ci.map(|[_, high]| high).or(evidence.speedup));
    let full_bar = reaches.fold(LEAST_FULL_BAR, f64::max);
    html! {
        table.winners {
            tr.head { @for heading in HEADINGS { th { (heading) } } }
            @for subjects in subjects.chunk_by(|a, b| a.device == b.device) {
                @let device = &subjects[0].device;
                tr.device {
                    th colspan=(HEADINGS.len()) {
                        (words::device(device)) " "
                        small { (device.platform) ", driver " (device.driver) }
                    }
                }
                @for subject in subjects { (row(subject, full_bar)) }
            }
        }
    }
}

fn row(subject: &Subject, full_bar: f64) -> Markup {
    let problem = words::problem(&subject.problem);
    let name = match section::is_shown(subject) {
        true => html! { a href={ "#" (subject.anchor) } { (problem) } },
        false => html! { (problem) },
    };
    let Some(winner) = &subject.winner else {
        let why = section::no_winner(subject);
        return html! { tr { th { (name) } td.long colspan="5" { (why) } } };
    };
    html! {
        tr {
            th { (name) @if subject.trials.is_empty() { small { "imported, with no trials" } } }
            (figures(&winner.evidence, full_bar))
            td.long {
                code { (subject.describe(&winner.config)) }
                @if let Some(warning) = subject.spec.unchecked_warning() { small { (words::prose(&warning)) } }
            }
        }
        @if let Some(rewritten) = subject.rewritten() {
            tr {
                th { "↳ rewritten" }
                (figures(&rewritten.winner.evidence, full_bar))
                td.long { (rewrites::gain(&subject.spec, rewritten)) }
            }
        }
    }
}

fn figures(evidence: &Evidence, full_bar: f64) -> Markup {
    let [time, speedup, claim, tried] =
        [verdict::time, verdict::speedup, verdict::claim, verdict::tried]
            .map(|word| word(evidence));
    html! {
        td {
            b { (time.value) }
            small title={ (units::percent(evidence.confidence)) " interval" } { (time.note) }
        }
        td {
            span.gain { b { (speedup.value) } (bar(evidence, full_bar)) }
            small { (speedup.note) }
        }
        td { span class={ "pill " (claim.value) } { (claim.value) } small { (claim.note) } }
        td { b { (tried.value) } small { (tried.note) } }
    }
}

/// The speed-up on a logarithmic scale from 1, with its interval as a whisker.
fn bar(evidence: &Evidence, full: f64) -> Markup {
    let percent = |ratio: f64| 100.0 * ratio.max(1.0).log(full).min(1.0);
    html! {
        @if let Some(speedup) = evidence.speedup.filter(|speedup| *speedup > 1.0) {
            span.track {
                i style={ "width:" (tenths(percent(speedup))) "%" } {}
                @if let Some([low, high]) = evidence.speedup_ci.map(|ends| ends.map(percent)) {
                    u style={ "left:" (tenths(low)) "%;width:" (tenths(high - low)) "%" } {}
                }
            }
        }
    }
}
