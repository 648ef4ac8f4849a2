//! The two tables among a sweep's charts: the parameters' effects, and the fastest configs.

use super::chart::{self, Times, tenths};
use super::subject::Subject;
use super::words;
use crate::advice::importance::Effect;
use crate::spec::config::Config;
use crate::wording::units;
use maud::{Markup, html};

const FASTEST: usize = 8;
const LONGEST_VALUE: usize = 16;

pub(super) fn effects(effects: &[Effect]) -> Option<Markup> {
    effects.first()?;
    let (clear, unclear): (Vec<_>, Vec<_>) = effects.iter().partition(|effect| effect.is_clear);
    let names: Vec<&str> = unclear.iter().map(|effect| effect.parameter.as_str()).collect();
    let body = html! {
        @if !clear.is_empty() {
            div.scroll { table.compact {
                tr {
                    th {} th colspan="2" { "variance explained" }
                    th { "effect" } th { "best" } th { "worst" }
                }
                @for effect in &clear { (effect_row(effect)) }
            } }
        }
        @if !names.is_empty() {
            p { "No separate effect beyond noise was seen for " code { (names.join(", ")) } "." }
        }
    };
    let caption = match clear.is_empty() {
        true => "More trials may show one.".into(),
        false => format!(
            "An effect is the worst value's time over the best's, other things equal. Interactions and noise make up {} of the variance of log time.",
            units::share(1.0 - clear.iter().map(|effect| effect.share).sum::<f64>().min(1.0))
        ),
    };
    Some(chart::card("What mattered", Times::Search, body, &caption))
}

fn effect_row(effect: &Effect) -> Markup {
    html! {
        tr {
            th { (effect.parameter) }
            td.wide { span.track { i style={ "width:" (tenths(effect.share * 100.0)) "%" } {} } }
            td { (units::share(effect.share).replace("under ", "<")) }
            td { (units::times(effect.ratio)) }
            @for value in [&effect.best, &effect.worst] {
                td { code { (words::shortened(&value.to_string(), LONGEST_VALUE)) } }
            }
        }
    }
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
                html! { b.winner { "winner" } }
            }
            _ if config == reference => html! { code { (subject.describe(config)) } },
            changes => html! { code { (changes) } },
        };
        html! { tr { td { (units::time(time)) } td.wide.wraps { (what) } } }
    });
    let (from, caption) = match subject.winner {
        Some(_) => ("the winner", "The race picks the winner, which need not be first here."),
        None => ("the first", "No race has decided among these."),
    };
    let body = html! {
        div.scroll { table.compact {
            tr { th { "time" } th.wraps { "how it differs from " (from) } }
            @for row in rows { (row) }
        } }
    };
    Some(chart::card("Fastest configs", Times::Search, body, caption))
}
