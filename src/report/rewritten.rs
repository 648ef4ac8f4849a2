//! What rewriting did to a kernel, and what that gained.

use super::subject::Subject;
use super::{figures, words};
use crate::wording::rewrites;
use maud::{Markup, html};

pub(super) fn part(subject: &Subject) -> Option<Markup> {
    let rewritten = subject.rewritten()?;
    let (changes, own) = (&rewritten.changes, subject.winning_config()?);
    let lines =
        changes.rewrites.iter().map(String::as_str).chain([rewrites::order_of_sums(changes)]);
    Some(html! {
        div.rewritten {
            h3 { "Rewritten: " (rewrites::gain(&subject.spec, rewritten)) }
            (figures::of(&rewritten.winner.evidence, subject.work(own)))
            dl {
                dt { "rewrites" }
                dd { ul { @for line in lines { li { (words::prose(line)) } } } }
                @if !changes.assumptions.is_empty() {
                    dt { "assumes" }
                    dd { ul { @for line in &changes.assumptions { li { (words::prose(line)) } } } }
                }
            }
            h3 { "The kernel as it was written" }
        }
    })
}
