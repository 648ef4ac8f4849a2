//! The best time so far, against the time spent searching.

use super::chart::{self, BOTTOM, LEFT, RIGHT, Scale, TOP, Times, xy};
use super::subject::Subject;
use crate::race::stats;
use crate::wording::units;
use maud::{Markup, html};
use std::collections::BTreeSet;
use std::time::Duration;

/// A gap between two trials is a pause if it is this long, and so many times the usual gap.
const SHORTEST_PAUSE_NS: u64 = 10_000_000_000;
const PAUSE_RATIO: u64 = 30;
/// Trials closer than this on the chart share a dot.
const DOT_PITCH: f64 = 3.0;
/// The search is near its end once the best so far is within this ratio of the final best.
const NEAR: f64 = 1.05;

/// When each trial ended, in nanoseconds of searching since the first did.
struct Timeline {
    ends: Vec<u64>,
    /// When each pause came, and how long it was.
    pauses: Vec<(u64, u64)>,
}

impl Timeline {
    /// A pause counts as a usual gap.
    fn of(subject: &Subject) -> Option<Timeline> {
        let gaps = subject.tried_at.windows(2).map(|pair| {
            let gap = pair[1].duration_since(pair[0]).unwrap_or_default();
            u64::try_from(gap.as_nanos()).unwrap_or(u64::MAX)
        });
        let gaps: Vec<u64> = gaps.collect();
        let mut sorted = gaps.clone();
        sorted.sort_unstable();
        // Without the longest, so that a pause among three trials is not taken for usual.
        let usual = stats::median(sorted.split_last()?.1).unwrap_or(0);
        let longest = usual.saturating_mul(PAUSE_RATIO).max(SHORTEST_PAUSE_NS);
        let (mut now, mut timeline) = (0u64, Timeline { ends: vec![0], pauses: Vec::new() });
        for (gap, trial) in gaps.into_iter().zip(&subject.trials[1..]) {
            let limit = trial.result.as_ref().err().and_then(|failure| failure.limit);
            let waited = limit.map_or(0, |(_, limit)| limit.as_nanos() as u64);
            let is_pause = gap.saturating_sub(waited) > longest;
            timeline.pauses.extend(is_pause.then_some((now, gap)));
            now = now.saturating_add(if is_pause { usual } else { gap });
            timeline.ends.push(now);
        }
        Some(timeline)
    }
}

pub(super) fn card(subject: &Subject) -> Option<Markup> {
    let [fastest, slowest] = subject.time_range()?;
    let Timeline { ends, pauses } = Timeline::of(subject)?;
    let total = *ends.last()?;
    let x = Scale::linear(total.max(1) as f64, [LEFT, RIGHT]);
    let y = Scale::log([fastest as f64, slowest as f64], [BOTTOM, TOP]);
    let mut plot = vec![y.y_axis("time (log scale)", chart::time_tick)];
    plot.push(x.x_axis("time spent searching", chart::time_tick));

    let snap = |place: f64| ((place / DOT_PITCH).round() * DOT_PITCH) as usize;
    let (mut dots, mut failures) = (BTreeSet::new(), BTreeSet::new());
    let (mut records, mut markers) = (Vec::<(usize, u64)>::new(), Vec::new());
    for (index, trial) in subject.trials.iter().enumerate() {
        let across = x.place(ends[index] as f64);
        let Some(time) = trial.estimate_ns().map(|time| time.max(1)) else {
            failures.insert(snap(across));
            continue;
        };
        let point = [across, y.place(time as f64)];
        dots.insert(point.map(snap));
        records.extend(records.last().is_none_or(|best| time < best.1).then_some((index, time)));
        for (marker, _) in subject.marked().filter(|(_, config)| **config == trial.config) {
            markers.push(marker.at(point, &format!("trial {}, {}", index + 1, units::time(time))));
        }
    }
    let mut steps: Vec<[f64; 2]> = records
        .iter()
        .map(|&(index, time)| [x.place(ends[index] as f64).round(), y.place(time as f64).round()])
        .collect();
    steps.dedup();
    plot.push(html! {
        path.dots d={ @for [x, y] in &dots { "M" (x) " " (y) "h0" } } {}
        path.failures d={ @for x in &failures { "M" (x) " " (TOP - 5.0) "v5" } } {}
        path.best d={ "M" (xy(steps[0])) @for [x, y] in &steps { "H" (x) "V" (y) } "H" (RIGHT) } {}
    });
    let mut drawn = BTreeSet::new();
    for &(at, length) in pauses.iter().filter(|(at, _)| drawn.insert(snap(x.place(*at as f64)))) {
        let length = humantime::format_duration(Duration::from_secs(length / 1_000_000_000));
        plot.push(html! {
            path.pause d={ "M" (xy([x.place(at as f64), TOP])) "V" (BOTTOM) } {
                title { "a pause of " (length) }
            }
        });
    }
    plot.extend(markers);

    let &(near, _) = records.iter().find(|(_, time)| *time as f64 <= fastest as f64 * NEAR)?;
    let mut caption = format!(
        "Trial {} of {} came within {} of the best, {} of the way through {}. Dots are configs",
        units::grouped(near as u64 + 1),
        units::grouped(ends.len() as u64),
        units::percent(NEAR - 1.0),
        units::share(ends[near] as f64 / total.max(1) as f64),
        units::time(total)
    );
    caption += if failures.is_empty() { "." } else { ", and ticks at the top failures." };
    if !pauses.is_empty() {
        caption +=
            &format!(" Dashes mark {}, left out.", units::grouped_count(pauses.len(), "pause"));
    }
    let plot = chart::svg("The best time so far against the time spent searching", &plot);
    Some(chart::card("Best so far", Times::Search, plot, &caption))
}
