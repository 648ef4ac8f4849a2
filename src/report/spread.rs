//! A histogram of every config's time, with the baseline and the winner marked.

use super::chart::{self, BOTTOM, CHARACTER, LEFT, RIGHT, Scale, TOP, Times, WIDTH, tenths};
use super::subject::Subject;
use crate::race::stats;
use crate::wording::units;
use maud::{Markup, html};

const BINS: usize = 36;
/// A config within this ratio of the fastest counts as near it.
const NEAR: f64 = 1.1;
/// The height of the row that each marker has to itself, above the bars.
const ROW: f64 = 16.0;

pub(super) fn card(subject: &Subject) -> Option<Markup> {
    let x = Scale::log(subject.time_range()?.map(|time| time as f64), [LEFT, RIGHT]);
    let width = (RIGHT - LEFT) / BINS as f64;
    let mut counts = [0; BINS];
    for (time, _) in subject.timed() {
        counts[(((x.place(time as f64) - LEFT) / width) as usize).min(BINS - 1)] += 1;
    }
    let y = Scale::linear(counts.into_iter().max()? as f64, [BOTTOM, TOP + 2.0 * ROW]);

    let mut plot = vec![y.y_axis("configs", chart::count_tick)];
    for (bin, count) in counts.into_iter().enumerate().filter(|(_, count)| *count > 0) {
        let left = LEFT + bin as f64 * width;
        // One config among thousands must still show.
        let top = y.place(count as f64).min(BOTTOM - 2.0);
        let [from, to] = [left, left + width].map(|edge| units::time(x.value_at(edge) as u64));
        plot.push(html! {
            rect.bar x=(tenths(left + 0.5)) y=(tenths(top))
                width=(tenths(width - 1.0)) height=(tenths(BOTTOM - top)) rx="1" {
                title { (units::grouped_count(count, "config")) ": " (from) " to " (to) }
            }
        });
    }
    plot.push(x.x_axis("time (log scale)", chart::time_tick));
    for (row, (marker, config)) in subject.marked().rev().enumerate() {
        let Some(time) = subject.search_time(config) else { continue };
        let (x, y) = (x.place(time as f64), TOP + row as f64 * ROW);
        let text = format!("{} {}", marker.name(), units::time(time));
        let fits = x + 10.0 + text.len() as f64 * CHARACTER < WIDTH;
        let (offset, side) = if fits { (10.0, "start") } else { (-10.0, "end") };
        plot.push(chart::line([x, y], [x, BOTTOM], &format!("rule {}", marker.name())));
        plot.push(marker.at([x, y], &subject.describe(config)));
        plot.push(chart::label([x + offset, y + 4.0], &format!("{side} {}", marker.name()), &text));
    }
    let plot = chart::svg("A histogram of the times of the configs that worked", &plot);
    Some(chart::card("Spread of the space", Times::Search, plot, &caption(subject)?))
}

fn caption(subject: &Subject) -> Option<String> {
    let times: Vec<u64> = subject.timed().map(|(time, _)| time).collect();
    let [fastest, slowest] = subject.time_range()?.map(|time| time as f64);
    let near = times.iter().filter(|&&time| time as f64 <= fastest * NEAR).count();
    let mut text = match times.len() {
        1 => "One config worked.".into(),
        _ => format!(
            "Of {} that worked, {} came within {} of the fastest. The median takes {} as long, and the slowest {}.",
            units::grouped_count(times.len(), "config"),
            units::grouped(near as u64),
            units::percent(NEAR - 1.0),
            units::times(stats::median(&times)? as f64 / fastest),
            units::times(slowest / fastest)
        ),
    };
    if subject.baseline.as_ref().and_then(|baseline| subject.search_time(baseline)).is_none() {
        text += " The baseline has no time.";
    }
    Some(text)
}
