//! A store's results as one web page, which runs no script and fetches nothing.

mod chart;
mod contents;
mod failures;
mod heat_map;
mod markup;
mod progress;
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

use markup::{Markup, markup};

pub(crate) const DOCTYPE: &str = "<!DOCTYPE html>";
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

pub(crate) fn write(kernels: &[Kernel]) -> String {
    let (mut links, mut overview, mut sections) = <(Markup, Markup, Markup)>::default();
    for (index, kernel) in kernels.iter().enumerate() {
        let name = name(kernel, kernels);
        links += markup!(r##"<a href="#kernel-{}">{}</a>"##, index + 1, name);
        overview += markup!(
            r#"<section class="kernel" id="kernel-{}"><h2>{} <small>{}</small></h2>{}</section>"#,
            index + 1,
            name,
            kernel.profile.own.spec.description,
            winners::table(&kernel.subjects)
        );
        let shown = kernel.subjects.iter().filter(|subject| section::is_shown(subject));
        sections += shown.map(|subject| markup!("{}\n", section::write(subject, &name))).collect();
    }
    let names: Vec<&str> = kernels.iter().map(|kernel| kernel.profile.name()).collect();
    let page = markup!(
        r#"{}
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>cltune report: {}</title>
<style>
{}</style>
</head>
<body>
<header id="top"><h1>cltune report</h1><p>{}</p>{}</header>
<main>
{}
{}</main>
<footer id="notes">{}<p>Written by cltune {}.</p></footer>
</body>
</html>
"#,
        Markup::unescaped(DOCTYPE),
        POLICY,
        words::shortened(&names.join(", "), 60),
        Markup::unescaped(include_str!("style.css")),
        summary(kernels),
        (kernels.len() > 1).then(|| markup!("<nav>{}</nav>", links)),
        overview,
        sections,
        Markup::unescaped(include_str!("notes.html")),
        env!("CARGO_PKG_VERSION")
    );
    page.to_string()
}

/// Versions of one name are told apart by their hashes.
fn name(kernel: &Kernel, all: &[Kernel]) -> Markup {
    let spec = &kernel.profile.own.spec;
    let is_shared = all.iter().filter(|other| other.profile.name() == spec.name).count() > 1;
    let version =
        is_shared.then(|| markup!(" <small>version {}</small>", format!("{:.8}", spec.hash)));
    markup!("{}{}", spec.name, version)
}

fn summary(kernels: &[Kernel]) -> String {
    let Totals { devices, winners, trials, .. } = Totals::of(kernels);
    let counts =
        [(kernels.len(), "kernel"), (devices, "device"), (winners, "winner"), (trials, "trial")];
    let mut parts = counts.map(|(count, noun)| words::count(count, noun)).to_vec();
    let subjects = kernels.iter().flat_map(|kernel| &kernel.subjects);
    let stamps = subjects
        .filter_map(|subject| subject.winner.as_ref()?.evidence.measured_at.split('T').next());
    parts.extend(stamps.max().map(|day| format!("last race on {day}")));
    parts.join(" · ")
}
