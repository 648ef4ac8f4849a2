//! What the charts share: a frame, scales, axes and markers.

use super::words;
use crate::wording::units;
use maud::{Markup, html};

/// In the units of every chart's `viewBox`, which are about a pixel.
pub(super) const WIDTH: f64 = 400.0;
pub(super) const HEIGHT: f64 = 250.0;
/// The edges of the plot within it.
pub(super) const LEFT: f64 = 58.0;
pub(super) const RIGHT: f64 = 384.0;
pub(super) const TOP: f64 = 22.0;
pub(super) const BOTTOM: f64 = 212.0;
/// A generous width for one character of a label.
pub(super) const CHARACTER: f64 = 6.8;

const MOST_TICKS: usize = 6;
/// A narrower axis would make noise look like a difference.
const LEAST_LOG_SPAN: f64 = 0.4;
/// The room beyond the data at each end of a logarithmic axis, as a share of its length.
const MARGIN: f64 = 0.05;

/// Where the times of a card come from.
#[derive(Clone, Copy)]
pub(super) enum Times {
    Search,
    Race,
}

pub(super) fn card(title: &str, times: Times, body: Markup, caption: &str) -> Markup {
    let times = match times {
        Times::Search => "search times",
        Times::Race => "race times",
    };
    html! {
        figure {
            h3 { (title) a.tag href="#notes" { (times) } }
            (body)
            figcaption { (words::prose(caption)) }
        }
    }
}

/// Later shapes are drawn over earlier ones.
pub(super) fn svg(description: &str, shapes: &[Markup]) -> Markup {
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(description) {
            @for shape in shapes { (shape) }
        }
    }
}

/// A length to a tenth, which is finer than the eye sees and keeps the page small.
pub(super) fn tenths(length: f64) -> f64 {
    (length * 10.0).round() / 10.0
}

/// A point as a path spells it.
pub(super) fn xy([x, y]: [f64; 2]) -> String {
    format!("{} {}", tenths(x), tenths(y))
}

/// `class` is `start`, `middle` or `end`, and any others.
pub(super) fn label([x, y]: [f64; 2], class: &str, text: &str) -> Markup {
    html! { text x=(tenths(x)) y=(tenths(y)) class=(class) { (text) } }
}

pub(super) fn line(from: [f64; 2], to: [f64; 2], class: &str) -> Markup {
    html! { path class=(class) d={ "M" (xy(from)) "L" (xy(to)) } {} }
}

/// The configs that charts point out. They differ in shape as well as in colour.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marker {
    Winner,
    Baseline,
    /// Only in the roofline.
    Rewritten,
}

impl Marker {
    pub fn name(self) -> &'static str {
        match self {
            Marker::Winner => "winner",
            Marker::Baseline => "baseline",
            Marker::Rewritten => "rewritten",
        }
    }

    pub fn at(self, point: [f64; 2], tooltip: &str) -> Markup {
        let shape = match self {
            Marker::Winner => "m0-6.5l6.5 6.5-6.5 6.5-6.5-6.5z",
            Marker::Rewritten => "m0-6.5l6.5 11h-13z",
            Marker::Baseline => "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
        };
        html! {
            path class={ "marker " (self.name()) } d={ "M" (xy(point)) (shape) } {
                title { (self.name()) ": " (tooltip) }
            }
        }
    }
}

/// Maps values to coordinates.
pub(super) struct Scale {
    /// Decimal logarithms, if the scale is logarithmic.
    domain: [f64; 2],
    range: [f64; 2],
    is_log: bool,
}

impl Scale {
    /// `ends` must be above 0.
    pub fn log(ends: [f64; 2], range: [f64; 2]) -> Scale {
        let [low, high] = ends.map(f64::log10);
        let reach = (high - low).max(LEAST_LOG_SPAN) * (0.5 + MARGIN);
        let middle = low.midpoint(high);
        Scale { domain: [middle - reach, middle + reach], range, is_log: true }
    }

    /// From 0. `most` must be above 0.
    pub fn linear(most: f64, range: [f64; 2]) -> Scale {
        Scale { domain: [0.0, most], range, is_log: false }
    }

    pub fn place(&self, value: f64) -> f64 {
        let ([low, high], [from, to]) = (self.domain, self.range);
        let value = if self.is_log { value.log10() } else { value };
        from + (to - from) * (value - low) / (high - low)
    }

    pub fn value_at(&self, place: f64) -> f64 {
        let ([low, high], [from, to]) = (self.domain, self.range);
        let value = low + (high - low) * (place - from) / (to - from);
        if self.is_log { 10f64.powf(value) } else { value }
    }

    /// As many round values as there is room for.
    pub fn ticks(&self) -> Vec<f64> {
        let [low, high] = self.domain;
        if !self.is_log {
            let unit = 10f64.powf((high / MOST_TICKS as f64).log10().floor());
            let mut steps = [1.0, 2.0, 5.0].into_iter().map(|multiple| multiple * unit);
            let step = steps.find(|step| high / step < MOST_TICKS as f64).unwrap_or(10.0 * unit);
            return (0..=(high / step) as usize).map(|tick| tick as f64 * step).collect();
        }
        let ticks = |multiples: &[f64], stride: usize| -> Vec<f64> {
            let decades = (low.floor() as i32..=high as i32).step_by(stride);
            let all =
                decades.flat_map(|power| multiples.iter().map(move |m| m * 10f64.powi(power)));
            all.filter(|tick| (low..=high).contains(&tick.log10())).collect()
        };
        let dense: [&[f64]; 3] = [&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0], &[1.0, 2.0, 5.0], &[1.0, 3.0]];
        let mut choices = dense.into_iter().map(|multiples| ticks(multiples, 1));
        let stride = ((high - low) / MOST_TICKS as f64) as usize + 1;
        choices.find(|ticks| ticks.len() <= MOST_TICKS).unwrap_or_else(|| ticks(&[1.0], stride))
    }

    /// `name` gives a tick's label, or `None` to leave that tick out.
    pub fn x_axis(&self, title: &str, name: impl Fn(f64) -> Option<String>) -> Markup {
        html! {
            (line([LEFT, BOTTOM], [RIGHT, BOTTOM], "axis"))
            @for (x, text) in self.named_ticks(name) {
                (line([x, BOTTOM], [x, BOTTOM + 4.0], "axis"))
                (label([x, BOTTOM + 16.0], "middle", &text))
            }
            (label([LEFT.midpoint(RIGHT), HEIGHT - 5.0], "middle name", title))
        }
    }

    pub fn y_axis(&self, title: &str, name: impl Fn(f64) -> Option<String>) -> Markup {
        html! {
            (label([0.0, 11.0], "start name", title))
            @for (y, text) in self.named_ticks(name) {
                (line([LEFT, y], [RIGHT, y], "grid"))
                (label([LEFT - 6.0, y + 4.0], "end", &text))
            }
        }
    }

    fn named_ticks(&self, name: impl Fn(f64) -> Option<String>) -> Vec<(f64, String)> {
        self.ticks().into_iter().filter_map(|tick| Some((self.place(tick), name(tick)?))).collect()
    }
}

pub(super) fn number_tick(value: f64) -> Option<String> {
    Some(words::round(&units::number(value)))
}

pub(super) fn count_tick(count: f64) -> Option<String> {
    whole(count).map(units::grouped)
}

pub(super) fn time_tick(nanoseconds: f64) -> Option<String> {
    whole(nanoseconds).map(|time| match time {
        0 => "0".into(),
        _ => words::round(&units::time(time)),
    })
}

fn whole(value: f64) -> Option<u64> {
    ((value - value.round()).abs() < 0.01).then_some(value.round() as u64)
}

#[cfg(test)]
mod tests;
