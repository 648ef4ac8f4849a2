//! The parameters of shared loops, and where to start on each kind of device.

use super::{Launch, Shape, Start, TEAMS, items, powers_of_two};
use crate::compiler::rewrite::emit::Emitted;
use crate::compiler::rewrite::emit::teams::MIDDLE;
use crate::compiler::rewrite::exprs::element;
use crate::compiler::rewrite::passes::{Shares, Sharing};
use crate::spec::device::Device;
use crate::spec::element::ElementType;

const MOST_PARTS: i64 = 1 << 16;

pub fn shape(sharing: &Sharing, emitted: &Emitted, sizes: &[u64], device: &Device) -> Shape {
    let (mut shape, kernel) = (Shape { number: TEAMS, ..Shape::default() }, &sharing.kernel);
    for (name, most) in [("$TEAM", 1024), ("$TEAMS", 256), ("$WIDTH", 16), ("$RUNS", 8)] {
        shape.parameter(name, powers_of_two(most));
    }
    shape.define("$LANES", "$WIDTH * $RUNS");
    // Then neighbouring work-items belong to neighbouring teams, as suits the columns of a table.
    if sharing.kind == Shares::Sums {
        shape.parameter("$INTERLEAVED", vec![0, 1]);
        shape.constraints.push("$INTERLEAVED == 0 or ($TEAM > 1 and $TEAMS > 1)".into());
    } else {
        shape.define("$INTERLEAVED", "0");
    }
    shape.define("$APART", "$TEAMS if $INTERLEAVED else 1");
    shape.constraints.push("$TEAM * $TEAMS <= 1024".into());
    if let Shares::Trees(size) = sharing.kind {
        shape.constraints.push(format!("$TEAM * $WIDTH * $RUNS <= {size}"));
    }
    let (count, sums) = (sharing.count(items), sharing.staged_sums());
    let is_parted = !sums.is_empty() || sharing.kind == Shares::Atomics;
    let most = if is_parted { format!("{count} * $PARTS") } else { count.clone() };
    shape.constraints.push(format!("{most} * $TEAM < 2**31 - 2**10"));
    if is_parted {
        shape.parameter("$PARTS", powers_of_two(MOST_PARTS));
    }
    let mut launch = |kernel: &str, when, teams: String, scratch: &[&str]| {
        let names = scratch
            .iter()
            .flat_map(|name| (0..sums.len()).map(move |place| format!("${name}_{place}")));
        let (global, local) =
            (vec![format!("round_up({teams}, $TEAMS) * $TEAM")], vec!["$TEAM * $TEAMS".into()]);
        shape.launches.push(Launch {
            kernel: kernel.into(),
            when,
            global,
            local,
            scratch: names.collect(),
        });
    };
    if sums.is_empty() {
        launch(&kernel.name, None, most, &[]);
    } else {
        launch(&kernel.name, Some("$PASSES == 1"), count.clone(), &[]);
        launch("$first_pass", Some("$PASSES > 1"), most.clone(), &["parts"]);
        launch(
            "$middle_pass",
            Some("$PASSES == 3"),
            format!("{count} * {MIDDLE}"),
            &["parts", "middle"],
        );
        launch("$last_pass", Some("$PASSES == 2"), count.clone(), &["parts"]);
        launch("$last_pass", Some("$PASSES == 3"), count.clone(), &["middle"]);
        shape.parameter("$PASSES", vec![1, 2, 3]);
        shape.define("$LEFT_OVER", format!("{MIDDLE} if $PASSES == 3 else $PARTS"));
        shape.constraints.push("($PASSES == 1) == ($PARTS == 1)".into());
        shape.constraints.push(format!("$PASSES < 3 or $PARTS > {MIDDLE}"));
        shape.constraints.push(format!("$PASSES == 1 or {most} <= 2**20"));
        for (place, sum) in sums.iter().enumerate() {
            let element = element(kernel.type_of(sum.part)).unwrap_or(ElementType::U32);
            shape.scratch.push((
                format!("$parts_{place}"),
                element,
                format!("{most} if $PASSES > 1 else 1"),
            ));
            shape.scratch.push((
                format!("$middle_{place}"),
                element,
                format!("{count} * {MIDDLE} if $PASSES == 3 else 1"),
            ));
        }
    }
    shape.add_common(kernel, emitted, "$WIDTH * $RUNS");
    shape.starts = starts(sharing, emitted, sizes, device);
    shape
}

fn starts(sharing: &Sharing, emitted: &Emitted, sizes: &[u64], device: &Device) -> Vec<Start> {
    let smallest = emitted.vectors.iter().map(|it| it.element.size() as i64).min().unwrap_or(4);
    let full = if device.is_cpu() { 16 } else { (16 / smallest).min(16) };
    let count: u64 = match sharing.kind {
        Shares::Sums => sizes.iter().product(),
        Shares::Trees(size) => sizes[0] / size,
        Shares::Atomics => sizes[1..].iter().product(),
        Shares::Total { .. } => 1,
    };
    // A team's size, its runs, and how many teams each compute unit should get.
    let guesses: &[[i64; 3]] = match sharing.kind {
        _ if device.is_cpu() => &[[1, 4, 8], [1, 2, 64], [1, 1, 8]],
        Shares::Trees(_) => &[[0, 2, 1], [0, 4, 1], [0, 1, 1], [0, 8, 1]],
        Shares::Sums => &[[128, 4, 8], [32, 2, 32], [256, 1, 8], [8, 2, 128]],
        _ => &[[256, 4, 32], [256, 2, 8], [512, 2, 128], [1024, 4, 2]],
    };
    let can_part = !sharing.staged_sums().is_empty() || sharing.kind == Shares::Atomics;
    let start = |&[team, runs, per_unit]: &[i64; 3]| {
        let (team, width, runs) = match sharing.kind {
            Shares::Trees(size) => {
                let size = 1 << size.ilog2();
                let (width, runs) = (full.min(size), runs.min((size / full).max(1)));
                (if team == 0 { size / width / runs } else { team }, width, runs)
            }
            _ => (team, full, runs),
        };
        let wanted = (device.compute_units * per_unit as u64 / count.max(1)).max(1);
        let parts = if can_part { (wanted.next_power_of_two() as i64).min(MOST_PARTS) } else { 1 };
        let teams =
            if device.is_cpu() { if parts > 1 { 1 } else { 16 } } else { (256 / team).max(1) };
        let values = [
            ("$TEAM", team),
            ("$TEAMS", teams),
            ("$WIDTH", width),
            ("$RUNS", runs),
            ("$PARTS", parts),
        ];
        values
            .into_iter()
            .chain([("$PASSES", parts.min(2))])
            .map(|(name, value)| (name.into(), value))
            .collect()
    };
    let mut starts: Vec<Start> = guesses.iter().map(start).collect();
    if sharing.kind == Shares::Sums && !device.is_cpu() {
        let interleaved = |(team, teams): (i64, i64)| {
            let values = [("$INTERLEAVED", 1), ("$TEAM", team), ("$TEAMS", teams), ("$RUNS", 8)];
            values.into_iter().map(|(name, value)| (name.into(), value)).collect()
        };
        let place = if emitted.vectors.is_empty() { 0 } else { 1 };
        starts.splice(place..place, [(32, 32), (8, 32)].map(interleaved));
    }
    starts
}
