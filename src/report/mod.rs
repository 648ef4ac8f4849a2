//! A store's results as one web page, which runs no script and fetches nothing.

mod chart;
mod contents;
mod failures;
mod figures;
mod heat_map;
mod program;
mod progress;
mod rewritten;
mod roofline;
mod section;
mod spread;
mod subject;
mod tables;
mod target;
#[cfg(test)]
mod tests;
mod winners;
mod words;

pub(crate) use contents::Contents;
pub(crate) use subject::{Kernel, Totals};
pub(crate) use target::refuse_other_files;

use crate::capture::{Gains, Recording};
use crate::wording::units;
use maud::{Markup, PreEscaped, html};

pub(crate) const DOCTYPE: &str = maud::DOCTYPE.0;
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

pub(crate) fn write(programs: &[(Recording, Gains)], kernels: &[Kernel]) -> String {
    let names: Vec<&str> = kernels.iter().map(|kernel| kernel.profile.name()).collect();
    let page = html! {
        (maud::DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "cltune report: " (words::shortened(&names.join(", "), 60)) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { (body(programs, kernels)) }
        }
        "\n"
    };
    // A driver's log may hold any control character, and HTML allows few of them.
    let is_forbidden = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    page.into_string().replace('\r', "").replace(is_forbidden, "\u{FFFD}")
}

fn body(programs: &[(Recording, Gains)], kernels: &[Kernel]) -> Markup {
    html! {
        header id="top" {
            h1 { "cltune report" }
            p { (summary(kernels)) }
            @if kernels.len() > 1 {
                nav {
                    @for (number, kernel) in (1..).zip(kernels) {
                        a href={ "#kernel-" (number) } { (name(kernel, kernels)) }
                    }
                }
            }
        }
        main {
            @for (recording, gains) in programs { (program::section(recording, gains)) }
            @for (number, kernel) in (1..).zip(kernels) {
                @let description = &kernel.profile.own.spec.description;
                section.kernel id={ "kernel-" (number) } {
                    h2 { (name(kernel, kernels)) " " small { (description) } }
                    (winners::table(&kernel.subjects))
                }
            }
            @for kernel in kernels {
                @for subject in kernel.subjects.iter().filter(|subject| section::is_shown(subject)) {
                    "\n" (section::write(subject, &name(kernel, kernels)))
                }
            }
        }
        footer id="notes" {
            (PreEscaped(include_str!("notes.html")))
            p { "Written by cltune " (env!("CARGO_PKG_VERSION")) "." }
        }
    }
}

/// Versions of one name are told apart by their hashes.
fn name(kernel: &Kernel, all: &[Kernel]) -> Markup {
    let spec = &kernel.profile.own.spec;
    let is_shared = all.iter().filter(|other| other.profile.name() == spec.name).count() > 1;
    html! {
        (spec.name)
        @if is_shared { " " small { "version " (spec.version()) } }
    }
}

fn summary(kernels: &[Kernel]) -> String {
    let Totals { kernels: names, devices, winners, trials, .. } = Totals::of(kernels);
    let counts = [(names, "kernel"), (devices, "device"), (winners, "winner"), (trials, "trial")];
    let mut parts = counts.map(|(count, noun)| units::grouped_count(count, noun)).to_vec();
    let subjects = kernels.iter().flat_map(|kernel| &kernel.subjects);
    let stamps = subjects
        .filter_map(|subject| subject.winner.as_ref()?.evidence.measured_at.split('T').next());
    parts.extend(stamps.max().map(|day| format!("last race on {day}")));
    parts.join(" · ")
}
