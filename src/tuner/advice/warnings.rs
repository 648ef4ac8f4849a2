//! What is amiss with a problem, its baseline or its winner.

use super::{Entrant, Ladder};
use crate::model::config::Config;
use crate::model::device::Device;
use crate::model::expr::Value;
use crate::model::plan::Plan;
use crate::model::problem::Problem;
use crate::model::trial::Trial;
use crate::tuner::memory::Demand;
use crate::tuner::search::Domain;
use crate::tuner::space::Space;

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

/// `problem` is the one that was asked for, whatever was measured in its place.
pub(super) fn of_memory(
    ladder: &Ladder<'_>,
    problem: &Problem,
    device: &Device,
) -> Option<Warning> {
    let demand = ladder.demand(problem)?;
    match demand.share_of(device) {
        ..NEARLY_FULL => None,
        ..=1.0 => Some(Warning::NearMemory { demand }),
        _ => Some(Warning::BeyondMemory { demand, largest: ladder.largest() }),
    }
}

/// Without `has_room` below its limit, another shape would gain little. `rivals` are the plans that
/// it has beaten.
pub(super) fn of_launches(
    entrant: &Entrant,
    has_room: bool,
    device: &Device,
    mut rivals: impl Iterator<Item = Plan>,
) -> Vec<Flaw> {
    let launches = entrant.plan.launches().zip(&entrant.trip.launches);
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
    let nanoseconds = entrant.time_ns * facts.share;
    if !device.is_cpu() && nanoseconds > LONG_LAUNCH_NS {
        warnings.push(Flaw::Long { kernel, nanoseconds: nanoseconds as u64 });
    }
    warnings
}

/// Parameters whose list ends at the winner's value, while times were still falling towards it.
pub(super) fn of_edges(
    space: &Space<'_>,
    device: &Device,
    winner: &Entrant,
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
        let is_open = scope.allows(&config)
            && scope.plan(&config).is_ok_and(|plan| plan.check_limits(device).is_ok());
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
mod tests {
    use super::*;
    use crate::model::builtin;
    use crate::model::scope::Scope;
    use crate::tuner::worker::{LaunchFacts, RoundTrip};
    use std::sync::Arc;

    /// Of the baseline of `axpy` on a GPU with 16 compute units, where the driver picks the groups.
    fn on_a_gpu(n: u64, time_ns: f64, has_room: bool) -> Vec<Flaw> {
        let spec = Arc::new(builtin::spec("axpy").unwrap().unwrap());
        let (device, problem) = (Device::simulated("gpu", "1"), Problem::new().size("n", n));
        let mut scope = Scope::new(&spec, &problem, Some(&device)).unwrap();
        let config = scope.baseline().unwrap();
        let launches = vec![LaunchFacts { share: 1.0, preferred_multiple: 32 }];
        let trip = RoundTrip { resident_ns: 0, with_transfers_ns: 0, launches };
        let entrant = Entrant { plan: scope.plan(&config).unwrap(), config, time_ns, trip };
        of_launches(&entrant, has_room, &device, [].into_iter())
    }

    #[test]
    fn a_launch_of_over_a_second_on_a_gpu_is_warned_of() {
        assert_eq!(on_a_gpu(1 << 20, 0.9e9, false), []);
        assert!(matches!(on_a_gpu(1 << 20, 1.1e9, false)[..], [Flaw::Long { .. }]));
    }

    #[test]
    fn a_gpu_wants_several_groups_of_lanes_for_each_unit_unless_it_is_at_its_limit() {
        assert!(matches!(
            on_a_gpu(2047, 1e4, true)[..],
            [Flaw::TooFewWorkItems { wanted_items: 2048, groups: None, .. }]
        ));
        assert_eq!((on_a_gpu(2048, 1e4, true), on_a_gpu(2047, 1e4, false)), (vec![], vec![]));
    }

    #[test]
    fn memory_is_near_from_four_fifths_of_the_limit_for_one_buffer() {
        let (spec, device) =
            (Arc::new(builtin::spec("copy").unwrap().unwrap()), Device::simulated("gpu", "1"));
        let warning = |n: u64| {
            let problem = Problem::new().size("n", n);
            of_memory(&Ladder::new(&spec, &device, &problem), &problem, &device)
        };
        assert_eq!(warning(400 << 20), None);
        assert!(matches!(warning(512 << 20), Some(Warning::NearMemory { .. })));
        let largest = Some(Problem::new().size("n", 512 << 20));
        assert!(
            matches!(warning(513 << 20), Some(Warning::BeyondMemory { largest: found, .. }) if found == largest)
        );
    }
}
