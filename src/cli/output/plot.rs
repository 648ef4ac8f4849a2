//! Draws which config serves which sizes of a range, on a scale of ratios.

use crate::spec::problem::Problem;
use crate::sweep::size_map::placement::{along, rounded};
use crate::sweep::size_map::{Served, Serving, SizeMap};

const COLUMNS: usize = 60;
const ROWS: usize = 12;
/// Where the baseline runs, and where the spec has no launch.
const GAP: char = '.';
const NOT_ALLOWED: char = ' ';

type Axis = (String, [u64; 2]);

/// One axis gives a bar for each config. Two give a map of letters, and a third gives three such maps.
pub(super) fn plot(map: &SizeMap, letter: &dyn Fn(&Served) -> char) -> String {
    let line = |from: &Problem, (name, ends): &Axis| -> String {
        let sign = |column| match map.at(&from.clone().size(name, size_at(*ends, column, COLUMNS)))
        {
            Serving::Winner(served) => letter(&served),
            Serving::Gap => GAP,
            Serving::NotAllowed => NOT_ALLOWED,
        };
        (0..COLUMNS).map(sign).collect()
    };
    let axes = map.range.axes();
    let halfway = |problem: Problem, (name, ends): &Axis| problem.size(name, size_at(*ends, 1, 3));
    let middle = axes.iter().fold(map.range.lowest.clone(), halfway);
    let sheet = |from: &Problem, down: &Axis, across: &Axis| {
        let rows = (0..ROWS).rev().map(|row| {
            let size = size_at(down.1, row, ROWS);
            let label = format!("{}={}", down.0, short(size));
            (label, line(&from.clone().size(&down.0, size), across))
        });
        framed(rows.collect(), across)
    };
    match &axes[..] {
        [] => String::new(),
        [only] => framed(bars(&line(&middle, only)), only),
        [down, across] => sheet(&middle, down, across),
        [others @ .., third, down, across] => {
            let sheets = (0..3).map(|place| {
                let from = middle.clone().size(&third.0, size_at(third.1, place, 3));
                let fixed = others
                    .iter()
                    .chain([third])
                    .map(|(name, _)| format!("{name}={}", from.sizes[name]));
                format!("at {}\n{}", Vec::from_iter(fixed).join(" "), sheet(&from, down, across))
            });
            Vec::from_iter(sheets).join("\n\n")
        }
    }
}

/// Round, since a spec may allow no other sizes.
fn size_at([low, high]: [u64; 2], place: usize, places: usize) -> u64 {
    match place {
        0 => low,
        _ if place + 1 == places => high,
        _ => rounded(along([low, high], place as f64 / (places - 1) as f64), 5).clamp(low, high),
    }
}

fn bars(line: &str) -> Vec<(String, String)> {
    let mut signs = Vec::new();
    for sign in line.chars().filter(|&sign| sign != NOT_ALLOWED) {
        signs.extend((!signs.contains(&sign)).then_some(sign));
    }
    let bar = |sign: char| {
        let label = if sign == GAP { "none".into() } else { sign.to_string() };
        (label, line.chars().map(|it| if it == sign { '█' } else { ' ' }).collect())
    };
    signs.into_iter().map(bar).collect()
}

fn framed(rows: Vec<(String, String)>, (name, ends): &Axis) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).fold(name.len(), usize::max);
    let (mut rule, mut labels) = (vec!['─'; COLUMNS], String::new());
    for (column, label) in ticks(*ends) {
        // The last label must fit too.
        if labels.is_empty()
            || (labels.len() < column
                && (column + label.len() + 1 < COLUMNS || column == COLUMNS - 1))
        {
            (rule[column], labels) = ('┬', format!("{labels:column$}{label}"));
        }
    }
    let rule = String::from_iter(rule);
    let lines = rows.iter().map(|(label, line)| format!("{label:>width$} │{line}"));
    let scale = [format!("{:width$} └{rule}", ""), format!("{name:>width$}  {labels}")];
    Vec::from_iter(lines.chain(scale)).join("\n")
}

/// Both ends, and the powers of ten between them, or of two if the range is narrow.
fn ticks([low, high]: [u64; 2]) -> Vec<(usize, String)> {
    let base: u64 = if high / low >= 500 { 10 } else { 2 };
    let powers =
        (0..).map_while(|power| base.checked_pow(power)).filter(|&it| low < it && it < high);
    let column =
        |size: u64| (size as f64 / low as f64).log(high as f64 / low as f64) * (COLUMNS - 1) as f64;
    [low]
        .into_iter()
        .chain(powers)
        .chain([high])
        .map(|it| (column(it).round() as usize, short(it)))
        .collect()
}

/// "512", "4096", "12.3k", "16M".
fn short(size: u64) -> String {
    if size < 10_000 {
        return size.to_string();
    }
    let power = (size.ilog10() / 3).min(4);
    let number = format!("{:.1}", size as f64 / 1000f64.powi(power as i32));
    format!("{}{}", number.trim_end_matches(".0"), ["", "k", "M", "G", "T"][power as usize])
}
