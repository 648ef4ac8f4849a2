//! Numbers for people to read.

pub(crate) fn number(value: f64) -> String {
    significant(value, 3)
}

/// To at least so many significant digits, and never in exponent form.
pub(crate) fn significant(value: f64, digits: u8) -> String {
    let decimals = if value > 0.0 {
        (f64::from(digits) - 1.0 - value.log10().floor()).clamp(0.0, 6.0)
    } else {
        0.0
    };
    format!("{value:.*}", decimals as usize)
}

/// A ratio, such as "1.50x".
pub(crate) fn times(ratio: f64) -> String {
    format!("{}x", number(ratio))
}

pub(crate) fn time(nanoseconds: u64) -> String {
    scaled(nanoseconds as f64, &["ns", "µs", "ms", "s"])
}

pub(crate) fn bytes(count: u64) -> String {
    scaled(count as f64, &["B", "kB", "MB", "GB", "TB"])
}

pub(crate) fn percent(share: f64) -> String {
    let text = format!("{:.2}", share * 100.0);
    format!("{}%", text.trim_end_matches('0').trim_end_matches('.'))
}

/// "1 config", "2 configs".
pub(crate) fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn scaled(value: f64, units: &[&str]) -> String {
    let step = ((value.max(1.0).log10() / 3.0) as usize).min(units.len() - 1);
    format!("{} {}", number(value / 1000f64.powi(step as i32)), units[step])
}

#[cfg(test)]
mod tests;
