//! The user's options for `sbatch`, without those that would break a submission.

use std::ffi::OsString;

/// The short options that take no value, and so may share a dash with the next.
const SWITCHES: [char; 6] = ['H', 'O', 'Q', 's', 'v', 'W'];

#[derive(Default)]
pub(crate) struct SbatchOptions {
    /// For both jobs.
    pub(super) passed: Vec<OsString>,
    /// How many tasks of the array may run at one time.
    pub(super) at_once: Option<u32>,
}

impl SbatchOptions {
    /// An array may set a limit, as in `%2` or `0-7%2`. The error is one that asks for other tasks
    /// than the shards.
    pub fn read(given: &[OsString], shards: u32) -> Result<SbatchOptions, String> {
        let (mut options, mut given) = (SbatchOptions::default(), given.iter());
        while let Some(option) = given.next() {
            let Some(text) = option.to_str() else {
                options.passed.push(option.clone());
                continue;
            };
            let (kept, array) = split(text);
            options.passed.extend(kept.map(OsString::from));
            if let Some(array) = array {
                let next = if array.is_empty() { given.next() } else { None };
                let array = next.map_or(array.into(), |next| next.to_string_lossy());
                options.at_once = limit_of(&array, shards).ok_or(array)?;
            }
        }
        Ok(options)
    }
}

/// What to pass on of one argument, and the array that it gives, which is empty if the next does.
///
/// `--quiet` is dropped: it only hides the job's ID, which cltune needs and the user never sees.
fn split(option: &str) -> (Option<String>, Option<&str>) {
    if let Some(long) = option.strip_prefix("--") {
        let (name, value) = long.split_once('=').unwrap_or((long, ""));
        // sbatch takes any start of a name that is not ambiguous.
        let is = |whole: &str| name.len() > 1 && whole.starts_with(name);
        return (
            (!is("array") && !is("quiet")).then(|| option.into()),
            is("array").then_some(value),
        );
    }
    let Some(short) = option.strip_prefix('-').filter(|short| !short.is_empty()) else {
        return (Some(option.into()), None);
    };
    let (switches, rest) = short.split_at(short.len() - short.trim_start_matches(SWITCHES).len());
    let array = rest.strip_prefix('a');
    let kept = switches.replace('Q', "") + if array.is_some() { "" } else { rest };
    ((!kept.is_empty()).then(|| format!("-{kept}")), array)
}

/// `None` if the array is not that of the shards.
fn limit_of(array: &str, shards: u32) -> Option<Option<u32>> {
    let all = format!("0-{}", shards - 1);
    match array.split_once('%') {
        Some((tasks, limit)) if tasks.is_empty() || tasks == all => limit.parse().ok().map(Some),
        _ => (array == all).then_some(None),
    }
}
