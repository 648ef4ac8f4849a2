//! The time stamps by which a later row supersedes an earlier one.

use std::time::{Duration, SystemTime};

/// RFC 3339 can write no later time.
const LAST_STAMP: &str = "9999-12-31T23:59:59.999999Z";

/// Stamps are compared as text, so they must all have one form.
pub(super) fn check_stamp(stamp: &str) -> Result<(), String> {
    match stamp.len() == LAST_STAMP.len() && humantime::parse_rfc3339(stamp).is_ok() {
        true => Ok(()),
        false => Err(format!("`measured_at`, {stamp:?}, is not a time such as {LAST_STAMP}")),
    }
}

/// The time of day, or just after `previous` if that is later: a new row must supersede an old
/// one even if that came from a machine whose clock runs ahead.
pub(super) fn stamp_after(previous: Option<String>) -> String {
    let after = |text: String| {
        // Stamps are compared as text, where `.5Z` sorts after `.500001Z`.
        let is_ours = text.len() == LAST_STAMP.len();
        let step = if is_ours { Duration::from_micros(1) } else { Duration::from_secs(1) };
        Some(humantime::parse_rfc3339(&text).ok()? + step)
    };
    let time = SystemTime::now().max(previous.and_then(after).unwrap_or(SystemTime::UNIX_EPOCH));
    let last = humantime::parse_rfc3339(LAST_STAMP).unwrap_or(time);
    humantime::format_rfc3339_micros(time.min(last)).to_string()
}
