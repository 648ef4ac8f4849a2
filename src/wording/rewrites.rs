//! What rewriting did and gained, in the words that the command line, the report and exports share.

use super::units;
use crate::profile::changes::Changes;
use crate::profile::winner::Rewritten;
use crate::spec::{Action, Spec};

/// What the sweep of the user's own source can change: "the local size", or "its own parameters".
pub(crate) fn own_choices(spec: &Spec) -> &'static str {
    let launches = spec.launches.iter().filter_map(|launch| match &launch.action {
        Action::Kernel(own) => Some(&own.local),
        Action::Fill { .. } => None,
    });
    let in_local: Vec<usize> = launches.flatten().flat_map(|it| &it.parameters).copied().collect();
    match (0..spec.parameters.len()).all(|parameter| in_local.contains(&parameter)) {
        true => "the local size",
        false => "its own parameters",
    }
}

/// "the local size alone gave 1.44x, and rewriting added 5.17x". `spec` is the user's own.
pub(crate) fn gain(spec: &Spec, rewritten: &Rewritten) -> String {
    let (choices, added) = (own_choices(spec), rewritten.gain.ratio);
    match rewritten.winner.evidence.speedup {
        Some(speedup) if !spec.parameters.is_empty() => format!(
            "{choices} alone gave {}, and rewriting added {}",
            units::times((speedup / added).max(1.0)),
            units::times(added)
        ),
        _ => format!("rewriting added {}", units::times(added)),
    }
}

pub(crate) fn order_of_sums(changes: &Changes) -> &'static str {
    match changes.reorders_sums {
        true => "sums are added in another order, so their last digits may differ",
        false => "no floating-point sum is reordered",
    }
}
