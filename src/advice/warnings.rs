//! What is amiss with a problem, its baseline or its winner.

use super::sizes::SizeSeries;
use super::{Limit, Measured, Swept};
use crate::search::domain::Domain;
use crate::search::space::Space;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::expr::Value;
use crate::spec::plan::Plan;
use crate::spec::problem::Problem;
use crate::trial::Trial;
use crate::worker::memory::Demand;

const NEARLY_FULL: f64 = 0.8;
/// A GPU's compute unit issues from about this many groups of lanes at once.
const LANE_GROUPS_PER_UNIT: u64 = 4;
/// Half of the 2 s after which Windows resets a GPU.
const LONG_LAUNCH_NS: f64 = 1e9;
/// An edge counts if the next value inwards was this much slower at its best.
const STILL_GAINING: f64 = 1.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Whose {
    Baseline,
    Winner,
    Both,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Warning {
    Launch(Whose, Flaw),
    NearMemory {
        demand: Demand,
    },
    BeyondMemory {
        demand: Demand,
        largest: Option<Problem>,
    },
    /// `inner` is the next value inwards, with how much slower its best config was.
    EdgeOfRange {
        parameter: String,
        value: Value,
        is_largest: bool,
        inner: Value,
        ratio: f64,
    },
}

/// Of the launch that takes most of a plan's time.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Flaw {
    /// `groups` is unknown where the driver picks the local size.
    TooFewWorkItems {
        kernel: String,
        items: u64,
        groups: Option<u64>,
        wanted_items: u64,
    },
    LocalSizeOffMultiple {
        kernel: String,
        local: u64,
        multiple: u64,
    },
    Long {
        kernel: String,
        nanoseconds: u64,
    },
}

pub(super) fn all(
    swept: &Swept<'_, '_>,
    device: &Device,
    limit: &Limit,
    winner: &Measured,
    baseline: Option<&Measured>,
) -> Vec<Warning> {
    let mut scope = swept.space.scope();
    let asked = SizeSeries::new(scope.spec, device, swept.asked);
    let mut all = Vec::from_iter(of_memory(&asked, swept.asked, device));
    let has_room = |measured: &Measured| !limit.is_reached_by(measured);
    let beaten = swept
        .result
        .trials
        .iter()
        .filter(|trial| trial.result.is_ok())
        .filter_map(|trial| scope.plan(&trial.config).ok());
    // The user does not choose a rewritten kernel's launches or lists.
    let winner_has_room = has_room(winner) && swept.result.rewritten().is_none();
    let of_winner = of_launches(winner, winner_has_room, device, beaten);
    let of_baseline =
        baseline.map_or(Vec::new(), |baseline| match baseline.config == winner.config {
            true => of_winner.clone(),
            false => of_launches(baseline, has_room(baseline), device, [].into_iter()),
        });
    for flaw in &of_baseline {
        let whose = if of_winner.contains(flaw) { Whose::Both } else { Whose::Baseline };
        all.push(Warning::Launch(whose, flaw.clone()));
    }
    all.extend(
        of_winner
            .into_iter()
            .filter(|flaw| !of_baseline.contains(flaw))
            .map(|flaw| Warning::Launch(Whose::Winner, flaw)),
    );
    if winner_has_room {
        all.extend(of_edges(swept.space, device, winner, &swept.result.trials));
    }
    all
}

/// `problem` is the one that was asked for, whatever was measured in its place.
pub(super) fn of_memory(
    series: &SizeSeries<'_>,
    problem: &Problem,
    device: &Device,
) -> Option<Warning> {
    let demand = series.demand(problem)?;
    match demand.share_of(device) {
        ..NEARLY_FULL => None,
        ..=1.0 => Some(Warning::NearMemory { demand }),
        _ => Some(Warning::BeyondMemory { demand, largest: series.largest() }),
    }
}

/// Without `has_room` below its limit, another shape would gain little. `rivals` are the plans that
/// it has beaten.
pub(super) fn of_launches(
    measured: &Measured,
    has_room: bool,
    device: &Device,
    mut rivals: impl Iterator<Item = Plan>,
) -> Vec<Flaw> {
    let launches = measured.plan.launches().zip(&measured.trip.launches);
    let Some((launch, facts)) = launches.max_by(|a, b| a.1.share.total_cmp(&b.1.share)) else {
        return Vec::new();
    };
    let (kernel, multiple) = (launch.kernel().to_string(), facts.preferred_multiple);
    let (items, local) = (launch.work_items(), launch.group_size());
    let groups = local.map(|local| items / local);
    let wanted_items =
        device.compute_units * if device.is_cpu() { 1 } else { multiple * LANE_GROUPS_PER_UNIT };

    let mut warnings = Vec::new();
    if has_room
        && (items < wanted_items || groups.is_some_and(|groups| groups < device.compute_units))
    {
        warnings.push(Flaw::TooFewWorkItems {
            kernel: kernel.clone(),
            items,
            groups,
            wanted_items,
        });
    }
    // A CPU's driver asks for a multiple so that it can vectorise, which a kernel may do by itself.
    let has_multiple = |plan: Plan| {
        plan.launches()
            .any(|launch| launch.group_size().is_some_and(|local| local.is_multiple_of(multiple)))
    };
    if let Some(local) =
        local.filter(|&local| has_room && local < items && !local.is_multiple_of(multiple))
        && !rivals.any(has_multiple)
    {
        warnings.push(Flaw::LocalSizeOffMultiple { kernel: kernel.clone(), local, multiple });
    }
    let nanoseconds = measured.time_ns * facts.share;
    if !device.is_cpu() && nanoseconds > LONG_LAUNCH_NS {
        warnings.push(Flaw::Long { kernel, nanoseconds: nanoseconds as u64 });
    }
    warnings
}

/// Parameters whose list ends at the winner's value, while times were still falling towards it.
pub(super) fn of_edges(
    space: &Space<'_>,
    device: &Device,
    winner: &Measured,
    trials: &[Trial],
) -> Vec<Warning> {
    let mut scope = space.scope();
    let lists = scope.spec.parameters.iter().map(|parameter| &parameter.name).zip(space.values());
    let edge = |(name, values): (&String, &Vec<Value>)| {
        let numbered = values.iter().map(|value| {
            Some((value.as_float().filter(|_| !matches!(value, Value::Bool(_)))?, value))
        });
        let mut sorted: Vec<(f64, &Value)> = numbered.collect::<Option<_>>()?;
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let value = winner.config.get(name)?;
        let (is_largest, number, inner) = match sorted[..] {
            [.., (_, inner), (number, last)] if last == value => (true, number, inner),
            [(number, first), (_, inner), ..] if first == value => (false, number, inner),
            _ => return None,
        };
        // A whole 0 or 1 is a switch, or as low as a count goes. A short run from 0 is a choice.
        let is_whole = value.as_int().is_some();
        let is_choice = sorted.len() <= 4
            && sorted.iter().zip(0..).all(|((number, _), rank)| *number == f64::from(rank));
        if (is_whole && (0.0..=1.0).contains(&number)) || is_choice {
            return None;
        }
        let best_with = |wanted: &Value| {
            trials
                .iter()
                .filter(|trial| trial.config.get(name) == Some(wanted))
                .filter_map(Trial::estimate_ns)
                .min()
        };
        let ratio = best_with(inner)? as f64 / best_with(value)? as f64;
        // The device or a constraint may leave nothing beyond the edge.
        let beyond = match value.as_int() {
            Some(whole) if is_largest => Value::Int(whole.saturating_mul(2)),
            Some(whole) => Value::Int(whole / 2),
            None => value.clone(),
        };
        let config = Config::new(winner.config.iter().map(|(other, kept)| {
            (other.to_string(), if other == name { beyond.clone() } else { kept.clone() })
        }));
        let is_open = scope.allows(&config) && scope.fitting_plan(&config, device).is_some();
        (ratio > STILL_GAINING && is_open).then(|| Warning::EdgeOfRange {
            parameter: name.clone(),
            value: value.clone(),
            is_largest,
            inner: inner.clone(),
            ratio,
        })
    };
    lists.filter_map(edge).collect()
}

#[cfg(test)]
mod tests;
