//! One sweep's part of the page: its result, its charts and its failures.

use super::markup::{Markup, markup};
use super::subject::Subject;
use super::{failures, heat_map, progress, roofline, spread, tables, winners, words};
use crate::advice::importance;
use crate::profile::winner::{Clock, Winner};
use crate::wording::units;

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
    let result = match &subject.winner {
        Some(winner) => figures(subject, winner),
        None => markup!("<p>{}</p>", winners::no_winner(subject)),
    };
    let configs = subject.marked().rev().map(|(marker, config)| {
        let name = marker.name();
        markup!(r#"<dt class="{}">{}<dd><code>{}</code>"#, name, name, subject.describe(config))
    });
    markup!(
        r##"<section class="sweep" id="{}"><h2>{} <span>{}</span> <small>on {}, driver {}</small><a href="#top">overview ↑</a></h2>{}<dl class="configs">{}</dl><div class="cards">{}</div>{}{}</section>"##,
        subject.anchor,
        kernel,
        words::problem(&subject.problem),
        words::device(&subject.device),
        subject.device.driver,
        result,
        configs.collect::<Markup>(),
        cards.into_iter().flatten().collect::<Markup>(),
        roofline
            .and_then(Result::err)
            .map(|line| markup!(r#"<p class="hint">{}</p>"#, Markup::prose(&line))),
        failures::list(subject)
    )
}

fn figures(subject: &Subject, Winner { evidence, config, .. }: &Winner) -> Markup {
    let figure = |name: &str, value: &str, note: &str| {
        markup!("<div><small>{}</small><b>{}</b><small>{}</small></div>", name, value, note)
    };
    let clock = if evidence.clock == Clock::Host { ", by the host's clock" } else { "" };
    let time = format!("race time{clock}, with {} interval", units::percent(evidence.confidence));
    let mut figures =
        figure(&time, &units::time(evidence.time_ns), &words::time_interval(evidence));
    let [speedup, interval] = words::speedup(evidence);
    figures += figure("speed-up over the baseline", &speedup, &interval);
    let rates =
        subject.work(config).into_iter().zip(["GB/s", "GFLOP/s"]).filter_map(|(amount, unit)| {
            Some(format!("{} {unit}", units::number(amount? / evidence.time_ns.max(1) as f64)))
        });
    if let [first, rest @ ..] = &rates.collect::<Vec<_>>()[..] {
        figures += figure("rate", first, &rest.concat());
    }
    let (verdict, claim) = words::verdict(evidence);
    figures += figure("verdict", verdict, &claim);
    let [share, counts] = words::tried(evidence);
    figures += figure("share of the space tried", &share, &counts);
    markup!(r#"<div class="figures">{}</div>"#, figures)
}
