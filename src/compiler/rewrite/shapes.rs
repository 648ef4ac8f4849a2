//! Runs the passes, and decides which shapes a kernel can take.

use super::analysis::memory::Memory;
use super::analysis::tree::{self, Tree};
use super::changes::Facts;
use super::emit::{self, Emitted};
use super::exprs::is_float;
use super::kernel::{Combine, Kernel};
use super::names::Names;
use super::passes::{Shares, Sharing, groups, registers, split};
use super::space::{self, Shape, Start};
use super::subject::Subject;
use super::{Refusal, Request};
use crate::spec::Total;
use crate::spec::device::Device;

pub struct Shapes {
    pub shapes: Vec<Shape>,
    /// Each shape's number and kernels.
    pub texts: Vec<(i64, String)>,
    /// Of all shapes, best first.
    pub starts: Vec<Start>,
    /// Of every variable in those kernels.
    pub names: Names,
    pub facts: Facts,
    pub notes: Vec<String>,
}

pub fn of(request: &Request<'_>, subject: &Subject<'_>) -> Result<Shapes, Refusal> {
    let (mut kernel, mut notes) = (subject.kernel.clone(), Vec::new());
    let (records, sizes, device) = (&subject.unit.records, &subject.items, request.device);
    let kept = if kernel.communicates.is_none() {
        registers::run(&mut kernel)
    } else {
        Default::default()
    };
    let mut facts = Facts::new(request.spec, &kernel, &kept);
    let mut made: Vec<(Shape, Emitted)> = Vec::new();
    let sharing = match kernel.communicates.clone() {
        Some(mut obstacle) => {
            obstacle.reason += ", and not only to reduce one term from each";
            let tree = tree::find(&kernel, &Memory::of(&kernel))
                .ok_or(Refusal::InSource(obstacle.clone()))?;
            obstacle.reason =
                "its tree adds floats, and `rewrite = \"exact\"` keeps their order".into();
            Some(
                from_tree(request, &kernel, &tree, &mut notes)
                    .ok_or(Refusal::InSource(obstacle))?,
            )
        }
        None => {
            let emitted = emit::lockstep::emit(&mut kernel, records, &subject.given);
            facts.add_shape(request.spec, subject.launch, &kernel, &emitted);
            made.push((space::lockstep::shape(&kernel, &emitted, sizes, device), emitted));
            let sharing =
                groups::atomics(&kernel).or_else(|| split::run(&kernel, request.may_reorder));
            if sharing.is_none() && !request.may_reorder && split::run(&kernel, true).is_some() {
                notes.push(
                    "its sums were not split, since `rewrite = \"exact\"` keeps their order".into(),
                );
            }
            sharing
        }
    };
    let mut is_promising = false;
    if let Some(mut sharing) = sharing {
        let emitted = emit::teams::emit(&mut sharing, records);
        facts.add_shape(request.spec, subject.launch, &kernel, &emitted);
        facts.add_sharing(&sharing);
        is_promising = sharing.kind != Shares::Sums
            || made.iter().any(|(_, it)| gains_from_teams(it, &emitted, sizes, device));
        made.push((space::teams::shape(&sharing, &emitted, sizes, device), emitted));
        kernel.names = sharing.kernel.names;
    }
    let texts = made.iter().map(|(shape, emitted)| (shape.number, emitted.text.clone())).collect();
    if request.spec.recorded.is_some() {
        made.iter_mut().for_each(|(shape, emitted)| shape.keep_to_interceptor(emitted));
    }
    let shapes: Vec<Shape> = made.into_iter().map(|(shape, _)| shape).collect();
    Ok(Shapes {
        starts: starts(&shapes, is_promising),
        shapes,
        texts,
        names: kernel.names,
        facts,
        notes,
    })
}

fn from_tree(
    request: &Request<'_>,
    kernel: &Kernel,
    tree: &Tree,
    notes: &mut Vec<String>,
) -> Option<Sharing> {
    if !request.may_reorder && tree.arrays.values().any(|(ty, _)| is_float(ty)) {
        return None;
    }
    if let Some((parameter, combine)) = groups::partial_results(kernel, tree)
        && let Some(buffer) =
            kernel.buffers.get(&parameter).map(|&place| &request.spec.buffers[place])
        && let Some(total) = total_of(combine)
    {
        let element = request.spec.element(buffer.element, request.problem);
        let is_one_total = buffer.check.columns.is_none()
            && request.spec.number_type(buffer.element, request.problem) == Some(element.into());
        let is_own_type =
            tree.arrays.values().all(|(ty, _)| super::exprs::element(ty) == Some(element));
        if buffer.check.total == Some(total) && is_own_type && is_one_total {
            return groups::total(kernel, tree, parameter);
        }
        notes.push(format!(
            "if you only need the total of `{}`, give it `total = \"{}\"` in the spec; then the local size and 1 to 3 passes on the device are swept too",
            buffer.name,
            total.name()
        ));
    }
    groups::trees(kernel, tree)
}

fn total_of(combine: Combine) -> Option<Total> {
    match combine.keeps_greatest() {
        Some(greatest) => Some(if greatest { Total::Max } else { Total::Min }),
        None => (combine == Combine::Operator("+")).then_some(Total::Sum),
    }
}

/// Teams pay where there are few work-items, or where loops walk through memory and neighbours do not.
fn gains_from_teams(lockstep: &Emitted, teams: &Emitted, sizes: &[u64], device: &Device) -> bool {
    let is_across = lockstep.vectors.iter().any(|it| it.is_repeated && !it.is_along_loop());
    sizes.iter().product::<u64>() < 256 * device.compute_units
        || (!is_across && !teams.vectors.is_empty())
}

/// The shapes take turns if teams are promising, and teams go first. If not, they get one late try.
fn starts(shapes: &[Shape], are_teams_promising: bool) -> Vec<Start> {
    let mut all = Vec::new();
    for shape in shapes {
        let is_teams = shape.number == space::TEAMS;
        let count = if is_teams && !are_teams_promising { 1 } else { shape.starts.len() };
        for (place, start) in shape.starts.iter().take(count).enumerate() {
            let turn = if is_teams && !are_teams_promising { usize::MAX } else { place };
            all.push(((turn, !is_teams), space::with(start, "$SHAPE", shape.number)));
        }
    }
    all.sort();
    all.into_iter().map(|(_, start)| start).collect()
}
