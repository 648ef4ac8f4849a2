//! Sweeps a recording's specs, each for its share of one budget.

use super::gains::{Gains, times_left};
use super::interceptor::Interceptor;
use super::recording::Recording;
use crate::error::{Error, ErrorKind, Result};
use crate::search::Strategy;
use crate::spec::Spec;
use crate::store::{self, Store};
use crate::sweep::{Observer, ProblemSet, Settings, Tuner};
use crate::worker::Cancel;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

const DEFAULT_BUDGET: Duration = Duration::from_secs(120);
/// A shape with this share of the time is swept even if the budget is spent.
const LARGE_SHARE: f64 = 0.05;
/// Each gets at least so much of an even split, since a sweep of next to no time finds nothing.
const EVEN_PART: f64 = 0.3;

/// With no selector, each spec is swept on the device that the program used. `on_failure` is told of one
/// that cannot be swept.
pub(crate) fn tune(
    recording: &Recording,
    settings: &Settings,
    selectors: &[String],
    observer: &dyn Observer,
    cancel: &Cancel,
    on_failure: &dyn Fn(&str, &Error),
) -> Result<Gains> {
    let is_open_ended = settings.evals.is_some() || settings.strategy == Strategy::Exhaustive;
    let budget = settings.budget.or((!is_open_ended).then_some(DEFAULT_BUDGET));
    let store = || Store::open_to_read(&store::path_or_default(settings.store.as_deref())?);
    let (mut waiting, mut unswept) = (times_left(recording, &store()?)?, 0);
    waiting.sort_by_key(|(_, time_ns)| Reverse(*time_ns));

    let (interceptor, start, mut reordered) =
        (Interceptor::install()?, Instant::now(), BTreeMap::new());
    for (place, &(written, time_ns)) in waiting.iter().enumerate() {
        // What an earlier sweep has left over, or has overrun by, is shared among the rest.
        let (left, rest) =
            (budget.map(|all| all.saturating_sub(start.elapsed())), &waiting[place..]);
        if left == Some(Duration::ZERO) && recording.share(time_ns) < LARGE_SHARE {
            unswept = rest.len();
            break;
        }
        let share = time_ns as f64 / rest.iter().map(|(_, time)| *time).sum::<u64>().max(1) as f64;
        let budget = left
            .map(|left| left.mul_f64((1.0 - EVEN_PART) * share + EVEN_PART / rest.len() as f64));
        let settings = Settings { budget, estimates_reordering: true, ..settings.clone() };
        let devices =
            if selectors.is_empty() { std::slice::from_ref(&written.device) } else { selectors };
        let swept = Spec::from_path(&recording.path_of(written)).and_then(|spec| {
            let tuner = Tuner::new(settings, observer, cancel.clone());
            tuner.sweep(&[Arc::new(spec)], devices, &ProblemSet::default())
        });
        match swept {
            Err(why) if why.kind() == ErrorKind::Spec => on_failure(&written.name, &why),
            swept => {
                for result in swept? {
                    for (plan, binary) in &result.binaries {
                        // `run` builds what it does not find.
                        let _ = interceptor.keep_binary(&result.device, plan, binary);
                    }
                    let estimate =
                        result.reordered_speedup.filter(|_| result.device.id == written.device);
                    reordered.extend(estimate.map(|speedup| (written.name.clone(), speedup)));
                }
            }
        }
    }
    Ok(Gains { unswept, ..Gains::new(recording, &store()?, &reordered)? })
}
