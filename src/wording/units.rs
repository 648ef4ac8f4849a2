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

pub(crate) fn time(nanoseconds: u64) -> String {
    scaled(nanoseconds as f64, &["ns", "µs", "ms", "s"])
}

/// An estimate of a wait: "about 40 s", "about 3 h".
pub(crate) fn roughly(time: std::time::Duration) -> String {
    const UNITS: [(&str, f64); 3] = [("days", 86_400.0), ("h", 3600.0), ("min", 60.0)];
    let seconds = time.as_secs_f64();
    let (unit, length) =
        UNITS.into_iter().find(|(_, length)| seconds >= 2.0 * length).unwrap_or(("s", 1.0));
    format!("about {} {unit}", grouped((seconds / length).round().max(1.0) as u64))
}

pub(crate) fn bytes(count: u64) -> String {
    scaled(count as f64, &["B", "kB", "MB", "GB", "TB"])
}

pub(crate) fn percent(share: f64) -> String {
    let text = format!("{:.2}", share * 100.0);
    format!("{}%", text.trim_end_matches('0').trim_end_matches('.'))
}

/// A share to a whole percent, which never rounds to none or to all.
pub(crate) fn share(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 1.0 => "under 1%".into(),
        percent if percent > 99.0 && percent < 100.0 => "over 99%".into(),
        percent => format!("{percent:.0}%"),
    }
}

/// "1.50x".
pub(crate) fn times(ratio: f64) -> String {
    format!("{}x", number(ratio))
}

/// "12,345".
pub(crate) fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// "1 config", "2 configs".
pub(crate) fn count(count: u64, noun: &str) -> String {
    format!("{count} {}", plural(count, noun))
}

/// "12,345 configs".
pub(crate) fn grouped_count(count: usize, noun: &str) -> String {
    format!("{} {}", grouped(count as u64), plural(count as u64, noun))
}

/// The noun as it follows `count`.
pub(super) fn plural(count: u64, noun: &str) -> String {
    format!("{noun}{}", if count == 1 { "" } else { "s" })
}

fn scaled(value: f64, units: &[&str]) -> String {
    let step = ((value.max(1.0).log10() / 3.0) as usize).min(units.len() - 1);
    format!("{} {}", number(value / 1000f64.powi(step as i32)), units[step])
}

#[cfg(test)]
mod tests;
