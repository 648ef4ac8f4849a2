//! The two tables among a sweep's charts: the parameters' effects, and the fastest configs.

use super::chart::{self, Times};
use super::markup::{Markup, markup};
use super::subject::Subject;
use super::words;
use crate::advice::importance::Effect;
use crate::spec::config::Config;
use crate::wording::units;

const FASTEST: usize = 8;
const LONGEST_VALUE: usize = 16;

pub(super) fn effects(effects: &[Effect]) -> Option<Markup> {
    effects.first()?;
    let (clear, unclear): (Vec<_>, Vec<_>) = effects.iter().partition(|effect| effect.is_clear);
    let rows = clear.iter().map(|effect| {
        markup!(
            r#"<tr><th>{}<td class="wide"><span class="track"><i style="width:{}%"></i></span><td>{}<td>{}<td><code>{}</code><td><code>{}</code>"#,
            effect.parameter,
            effect.share * 100.0,
            words::share(effect.share).replace("under ", "<"),
            words::times(effect.ratio),
            words::shortened(&effect.best.to_string(), LONGEST_VALUE),
            words::shortened(&effect.worst.to_string(), LONGEST_VALUE)
        )
    });
    let mut body = Markup::default();
    if !clear.is_empty() {
        body += markup!(
            r#"<div class="scroll"><table class="compact"><tr><th><th colspan="2">variance explained<th>effect<th>best<th>worst{}</table></div>"#,
            rows.collect::<Markup>()
        );
    }
    if !unclear.is_empty() {
        let names: Vec<&str> = unclear.iter().map(|effect| effect.parameter.as_str()).collect();
        body += markup!(
            "<p>No separate effect beyond noise was seen for <code>{}</code>.</p>",
            names.join(", ")
        );
    }
    let caption = match clear.is_empty() {
        true => "More trials may show one.".into(),
        false => format!(
            "An effect is the worst value's time over the best's, other things equal. Interactions and noise make up {} of the variance of log time.",
            words::share(1.0 - clear.iter().map(|effect| effect.share).sum::<f64>().min(1.0))
        ),
    };
    Some(chart::card("What mattered", Times::Search, body, &caption))
}

pub(super) fn fastest(subject: &Subject) -> Option<Markup> {
    let mut ranked: Vec<(u64, &Config)> = subject.timed().collect();
    ranked.sort_by_key(|(time, _)| *time);
    ranked.truncate(FASTEST);
    ranked.get(1)?;
    let reference = subject.winning_config().unwrap_or(ranked[0].1);
    let rows = ranked.iter().map(|&(time, config)| {
        let changes = subject.spec.parameters.iter().filter_map(|parameter| {
            let value = config.get(&parameter.name)?;
            (reference.get(&parameter.name) != Some(value))
                .then(|| format!("{}={value}", parameter.name))
        });
        let what = match changes.collect::<Vec<_>>().join(" ") {
            _ if Some(config) == subject.winning_config() => {
                markup!(r#"<b class="winner">winner</b>"#)
            }
            _ if config == reference => markup!("<code>{}</code>", subject.describe(config)),
            changes => markup!("<code>{}</code>", changes),
        };
        markup!(r#"<tr><td>{}<td class="wide wraps">{}"#, units::time(time), what)
    });
    let (from, caption) = match subject.winner {
        Some(_) => ("the winner", "The race picks the winner, which need not be first here."),
        None => ("the first", "No race has decided among these."),
    };
    let body = markup!(
        r#"<div class="scroll"><table class="compact"><tr><th>time<th class="wraps">how it differs from {}{}</table></div>"#,
        from,
        rows.collect::<Markup>()
    );
    Some(chart::card("Fastest configs", Times::Search, body, caption))
}
