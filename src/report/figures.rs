//! The large figures at the head of a sweep's part of the page.

use crate::profile::winner::{Clock, Evidence};
use crate::wording::units;
use crate::wording::verdict::{self, Finding};
use maud::{Markup, html};

/// `work` has the bytes and the operations of one run.
pub(super) fn of(evidence: &Evidence, work: [Option<f64>; 2]) -> Markup {
    let figure = |name: &str, value: &str, note: &str| {
        html! { div { small { (name) } b { (value) } small { (note) } } }
    };
    let finding = |name: &str, Finding { value, note, .. }| figure(name, &value, &note);
    let clock = if evidence.clock == Clock::Host { ", by the host's clock" } else { "" };
    let time = format!("race time{clock}, with {} interval", units::percent(evidence.confidence));
    let rates = work.map(|amount| Some(amount? / evidence.time_ns.max(1) as f64));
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
