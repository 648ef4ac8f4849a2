//! The overview: a kernel's winners by device and problem.

use super::markup::{Markup, markup};
use super::subject::Subject;
use super::{section, words};
use crate::profile::winner::{Evidence, Winner};
use crate::wording::units;

/// A bar of speed-up is full at no less than this, so that a small gain looks small.
const LEAST_FULL_BAR: f64 = 4.0;

pub(super) fn table(subjects: &[Subject]) -> Markup {
    let evidence = subjects.iter().filter_map(|subject| Some(&subject.winner.as_ref()?.evidence));
    let reaches = evidence
        .filter_map(|evidence| evidence.speedup_ci.map(|[_, high]| high).or(evidence.speedup));
    let full_bar = reaches.fold(LEAST_FULL_BAR, f64::max);
    let devices = subjects.chunk_by(|a, b| a.device == b.device).map(|subjects| {
        let device = &subjects[0].device;
        markup!(
            r#"<tr class="device"><th colspan="6">{} <small>{}, driver {}</small>{}"#,
            words::device(device),
            device.platform,
            device.driver,
            subjects.iter().map(|subject| row(subject, full_bar)).collect::<Markup>()
        )
    });
    markup!(
        r#"<table class="winners"><tr class="head"><th>problem<th>race time<th>speed-up<th>verdict<th>tried<th>winner{}</table>"#,
        devices.collect::<Markup>()
    )
}

fn row(subject: &Subject, full_bar: f64) -> Markup {
    let problem = words::problem(&subject.problem);
    let name = match section::is_shown(subject) {
        true => markup!(r##"<a href="#{}">{}</a>"##, subject.anchor, problem),
        false => markup!("{}", problem),
    };
    let origin =
        subject.trials.is_empty().then(|| markup!("<small>imported, with no trials</small>"));
    let Some(Winner { evidence, config, .. }) = subject.winner.as_deref() else {
        return markup!(r#"<tr><th>{}<td colspan="5" class="long">{}"#, name, no_winner(subject));
    };
    let ([speedup, speedup_interval], [share, counts]) =
        (words::speedup(evidence), words::tried(evidence));
    let (verdict, claim) = words::verdict(evidence);
    markup!(
        r#"<tr><th>{}{}<td><b>{}</b><small title="{} interval">{}</small><td><span class="gain"><b>{}</b>{}</span><small>{}</small><td><span class="pill {}">{}</span><small>{}</small><td><b>{}</b><small>{}</small><td class="long"><code>{}</code>"#,
        name,
        origin,
        units::time(evidence.time_ns),
        units::percent(evidence.confidence),
        words::time_interval(evidence),
        speedup,
        bar(evidence, full_bar),
        speedup_interval,
        verdict,
        verdict,
        claim,
        share,
        counts,
        subject.describe(config)
    )
}

pub(super) fn no_winner(subject: &Subject) -> Markup {
    let why = match subject.time_range() {
        Some(_) => markup!("No race has left one; <code>cltune sweep</code> resumes the search."),
        None => markup!("No config worked, in {}.", words::count(subject.trials.len(), "trial")),
    };
    markup!(r#"<span class="pill failed">no winner</span> {}"#, why)
}

/// The speed-up on a logarithmic scale from 1, with its interval as a whisker.
fn bar(evidence: &Evidence, full: f64) -> Option<Markup> {
    let percent = |ratio: f64| 100.0 * ratio.max(1.0).log(full).min(1.0);
    let whisker = evidence
        .speedup_ci
        .map(|ends| ends.map(percent))
        .map(|[low, high]| markup!(r#"<u style="left:{}%;width:{}%"></u>"#, low, high - low));
    let length = percent(evidence.speedup.filter(|speedup| *speedup > 1.0)?);
    Some(markup!(r#"<span class="track"><i style="width:{}%"></i>{}</span>"#, length, whisker))
}
