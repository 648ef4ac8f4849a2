//! The best time for each pair of values of the two parameters that matter most.

use super::chart::{self, CHARACTER, HEIGHT, LEFT, Marker, TOP, Times, WIDTH, tenths};
use super::subject::Subject;
use super::words;
use crate::advice::importance::Effect;
use crate::spec::config::Config;
use crate::spec::expr::Value;
use crate::wording::units;
use maud::{Markup, html};
use std::collections::BTreeSet;

/// Beyond these, neighbouring values share a column or a row.
const MOST_COLUMNS: usize = 16;
const MOST_ROWS: usize = 12;
/// The ratios to the fastest time at which the colour changes. They are the same for every map, so
/// a flat space looks flat.
const STEPS: [f64; 7] = [1.1, 1.25, 1.5, 2.0, 3.0, 5.0, 10.0];
const RIGHT: f64 = WIDTH - 4.0;
/// The legend needs room below it.
const BOTTOM: f64 = 182.0;
const TALLEST_ROW: f64 = 56.0;
/// From the side of a cell to the middle of its marker.
const INSET: f64 = 9.0;

/// One parameter's values, in bands of neighbours.
struct Axis<'a> {
    parameter: &'a str,
    /// Sorted: those of the spec's list, and those that were tried.
    values: Vec<Value>,
    bands: usize,
}

#[derive(Clone, Default)]
struct Cell<'a> {
    best: Option<(u64, &'a Config)>,
    tried: usize,
    failed: usize,
}

pub(super) fn card(subject: &Subject, effects: &[Effect]) -> Option<Markup> {
    let [fastest, _] = subject.time_range()?;
    let (columns, rows) = axes(subject, effects)?;
    let row_count = rows.as_ref().map_or(1, |rows| rows.bands);
    let place = |config: &Config| {
        let row = rows.as_ref().map_or(Some(0), |rows| rows.band(config))?;
        Some(row * columns.bands + columns.band(config)?)
    };
    let mut cells = vec![Cell::default(); columns.bands * row_count];
    for trial in &subject.trials {
        let Some(cell) = place(&trial.config).map(|place| &mut cells[place]) else { continue };
        let timed = trial.estimate_ns().map(|time| (time.max(1), &trial.config));
        cell.best = cell.best.into_iter().chain(timed).min();
        cell.tried += 1;
        cell.failed += usize::from(timed.is_none());
    }

    let width = (RIGHT - LEFT) / columns.bands as f64;
    let height = ((BOTTOM - TOP) / row_count as f64).min(TALLEST_ROW);
    let corner = |place: usize| {
        let (row, column) = (place / columns.bands, place % columns.bands);
        [LEFT + column as f64 * width, BOTTOM - (row + 1) as f64 * height]
    };
    let mut plot = vec![columns.along_bottom(width)];
    plot.extend(rows.iter().map(|rows| rows.along_side(height)));
    let markers =
        subject.marked().filter_map(|(marker, config)| Some((marker, config, place(config)?)));
    let markers: Vec<_> = markers.collect();
    for (place, cell) in cells.iter().enumerate() {
        let mut values = columns.span(place % columns.bands);
        values.extend(rows.iter().map(|rows| format!(" {}", rows.span(place / columns.bands))));
        let tooltip = format!("{values}\n{}", cell.summary(subject));
        let is_marked = markers.iter().any(|&(.., marked)| marked == place);
        let room = if is_marked { width - 4.0 * INSET } else { width };
        plot.push(cell.draw(corner(place), [width, height], room, fastest, &tooltip));
    }
    for (marker, config, place) in markers {
        let [x, y] = corner(place);
        let across = if marker == Marker::Winner { INSET } else { width - INSET };
        plot.push(marker.at([x + across, y + height / 2.0], &subject.describe(config)));
    }
    plot.push(legend());

    let title = match &rows {
        Some(rows) => format!("{} against {}", rows.parameter, columns.parameter),
        None => format!("Each value of {}", columns.parameter),
    };
    let mut caption = String::from(
        "Each cell is its fastest config, as a multiple of the fastest of all. The diamond is the winner, and the dot the baseline.",
    );
    if [Some(&columns), rows.as_ref()]
        .into_iter()
        .flatten()
        .any(|axis| axis.bands < axis.values.len())
    {
        caption += " Neighbouring values share a cell, labelled with the first.";
    }
    Some(chart::card(&title, Times::Search, chart::svg("A heat map of time", &plot), &caption))
}

/// The columns, and the rows if a second parameter varied. After those with an effect come those
/// that varied only among failures.
fn axes<'a>(subject: &'a Subject, effects: &[Effect]) -> Option<(Axis<'a>, Option<Axis<'a>>)> {
    let mut parameters: Vec<_> = subject.spec.parameters.iter().enumerate().collect();
    parameters.sort_by_key(|(_, parameter)| {
        effects.iter().position(|effect| effect.parameter == parameter.name).unwrap_or(usize::MAX)
    });
    let mut varied = parameters.into_iter().filter_map(|(index, parameter)| {
        let tried = subject.trials.iter().filter_map(|trial| trial.config.get(&parameter.name));
        let mut values: BTreeSet<Value> = tried.cloned().collect();
        if values.len() < 2 {
            return None;
        }
        values.extend(subject.scope()?.values(index).unwrap_or_default());
        Some((parameter.name.as_str(), Vec::from_iter(values)))
    });
    let (mut across, mut up) = (varied.next()?, varied.next());
    if let Some(longer) = up.as_mut().filter(|up| up.1.len() > across.1.len()) {
        std::mem::swap(&mut across, longer);
    }
    let axis = |(parameter, values): (&'a str, Vec<Value>), most: usize| Axis {
        parameter,
        bands: values.len().min(most),
        values,
    };
    Some((axis(across, MOST_COLUMNS), up.map(|up| axis(up, MOST_ROWS))))
}

impl Axis<'_> {
    fn band(&self, config: &Config) -> Option<usize> {
        let place = self.values.binary_search(config.get(self.parameter)?).ok()?;
        Some(place * self.bands / self.values.len())
    }

    fn members(&self, band: usize) -> &[Value] {
        let start = |band: usize| (band * self.values.len()).div_ceil(self.bands);
        &self.values[start(band)..start(band + 1)]
    }

    fn span(&self, band: usize) -> String {
        match self.members(band) {
            [first, .., last] => format!("{}={first} to {last}", self.parameter),
            only => format!("{}={}", self.parameter, only[0]),
        }
    }

    fn name(&self, band: usize, room: f64) -> String {
        words::shortened(&self.members(band)[0].to_string(), (room / CHARACTER) as usize)
    }

    /// Where the labels would touch, only some columns get one.
    fn along_bottom(&self, width: f64) -> Markup {
        let names: Vec<String> =
            (0..self.bands).map(|band| self.name(band, width.max(LEFT))).collect();
        let longest = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
        let stride = ((longest as f64 * CHARACTER / width).ceil() as usize).max(1);
        html! {
            @for (band, name) in names.iter().enumerate().step_by(stride) {
                (chart::label([LEFT + (band as f64 + 0.5) * width, BOTTOM + 13.0], "middle", name))
            }
            (chart::label([LEFT.midpoint(RIGHT), BOTTOM + 28.0], "middle name", self.parameter))
        }
    }

    fn along_side(&self, height: f64) -> Markup {
        let top = BOTTOM - self.bands as f64 * height;
        html! {
            @for band in 0..self.bands {
                @let y = BOTTOM - (band as f64 + 0.5) * height + 4.0;
                (chart::label([LEFT - 6.0, y], "end", &self.name(band, LEFT - 6.0)))
            }
            (chart::label([0.0, top - 11.0], "start name", self.parameter))
        }
    }
}

impl Cell<'_> {
    fn summary(&self, subject: &Subject) -> String {
        let counts = format!("{} tried, {} failed", self.tried, self.failed);
        match self.best {
            Some((time, config)) => {
                format!("{counts}\n{}: {}", units::time(time), subject.describe(config))
            }
            None if self.tried > 0 => counts,
            None => "not tried, or ruled out by a constraint".into(),
        }
    }

    fn draw(
        &self,
        [x, y]: [f64; 2],
        [width, height]: [f64; 2],
        room_for_text: f64,
        fastest: u64,
        tooltip: &str,
    ) -> Markup {
        let (class, text) = match self.best {
            Some((time, _)) => {
                let ratio = time as f64 / fastest as f64;
                let step = STEPS.iter().filter(|&&step| ratio >= step).count();
                (format!("heat{step}"), format!("{ratio:.*}", usize::from(ratio < 9.95)))
            }
            None if self.tried > 0 => ("failed".into(), "×".into()),
            None => ("untried".into(), String::new()),
        };
        let has_room = (1..=(room_for_text / CHARACTER) as usize).contains(&text.chars().count());
        html! {
            g class={ "cell " (class) } {
                title { (tooltip) }
                rect x=(tenths(x + 0.8)) y=(tenths(y + 0.8))
                    width=(tenths(width - 1.6)) height=(tenths(height - 1.6)) rx="2" {}
                @if has_room {
                    (chart::label([x + width / 2.0, y + height / 2.0 + 3.5], "middle", &text))
                }
            }
        }
    }
}

fn legend() -> Markup {
    const SWATCH: f64 = 30.0;
    const UNTIMED: [(f64, &str, &str); 2] =
        [(RIGHT - 80.0, "failed", "×"), (RIGHT - 35.0, "untried", "")];
    let swatch = |x: f64, class: &str, text: &str| {
        html! {
            g class={ "key " (class) } {
                rect x=(x) y=(HEIGHT - 27.0) width=(SWATCH) height="10" {}
                @if !text.is_empty() {
                    (chart::label([x + SWATCH / 2.0, HEIGHT - 18.5], "middle", text))
                }
            }
        }
    };
    let name = |x: f64, text: &str| chart::label([x, HEIGHT - 4.0], "middle small", text);
    html! {
        @for (step, from) in [1.0].into_iter().chain(STEPS).enumerate() {
            @let x = LEFT + step as f64 * SWATCH;
            (swatch(x, &format!("heat{step}"), ""))
            (name(x, &format!("{from}{}", if step == STEPS.len() { "x" } else { "" })))
        }
        @for (x, class, text) in UNTIMED {
            (swatch(x, class, text))
            (name(x + SWATCH / 2.0, class))
        }
    }
}
