//! The report's short forms of numbers and names.

use crate::spec::device::Device;
use crate::spec::problem::Problem;
use maud::{Markup, html};

/// "2.50 ms" as "2.5 ms", for a number that is exact.
pub(super) fn round(figure: &str) -> String {
    let (number, unit) = figure.split_at(figure.find(' ').unwrap_or(figure.len()));
    match number.contains('.') {
        true => format!("{}{unit}", number.trim_end_matches('0').trim_end_matches('.')),
        false => figure.into(),
    }
}

pub(super) fn shortened(text: &str, most_characters: usize) -> String {
    match text.chars().nth(most_characters) {
        Some(_) => text.chars().take(most_characters.saturating_sub(1)).chain(['…']).collect(),
        None => text.into(),
    }
}

pub(super) fn device(device: &Device) -> &str {
    device.board.as_deref().unwrap_or(&device.name)
}

pub(super) fn problem(problem: &Problem) -> String {
    Some(problem.to_string()).filter(|text| !text.is_empty()).unwrap_or("(no sizes)".into())
}

/// Text in which backticks set off code.
pub(super) fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}
