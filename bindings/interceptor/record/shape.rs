//! Sorts launches into shapes: one kernel on one device, with the same kinds of arguments and the
//! same local size, at about the same global size.

use crate::driver::Handle;
use crate::launch::Launch;
use crate::state::{self, Arg, COUNTERS, Kernel, Memory, State};
use crate::wire::counters::{self, Field, Row, Total};
use crate::wire::launch::DeviceName;
use crate::wire::reason::Reason;
use std::sync::atomic::Ordering::SeqCst;

pub struct Seen {
    pub row: Row<'static>,
    pub kernel: Kernel,
    pub device: &'static DeviceName,
    pub kinds: Result<Vec<Kind>, Reason>,
}

pub enum Kind {
    Value,
    Absent(usize),
    Memory(Handle, Memory),
    Same(usize),
    Sampler(Handle),
}

pub fn observe(launch: &Launch) -> Option<Seen> {
    let ((_, device), counters) = (launch.device()?, (*COUNTERS)?);
    state::with(|state| {
        let kernel = state.kernels.get(launch.kernel)?;
        let (function, kinds) = (&kernel.function, kinds(state, kernel));
        let id = shape_id(launch, function.id, device, &kinds);
        let Some(row) = counters.row(id, function.id, &function.name, launch.global()) else {
            counters.add(Total::Unlisted, 1);
            return None;
        };
        let kernel = kernel.clone();
        let first = state.recorder.first_args.entry(id).or_insert_with(|| kernel.args.clone());
        for (place, pair) in first.iter().zip(kernel.args.iter()).enumerate() {
            if matches!(pair, (Arg::Value(first), Arg::Value(now)) if first != now) {
                row.field(Field::Varied).fetch_or(counters::varied_bit(place), SeqCst);
            }
        }
        Some(Seen { row, kernel, device, kinds })
    })
}

fn kinds(state: &State, kernel: &Kernel) -> Result<Vec<Kind>, Reason> {
    kernel.function.build.source.as_ref().map_err(|reason| *reason)?;
    let mut kinds = Vec::new();
    for arg in kernel.args.iter() {
        let handle = arg.handle().unwrap_or(0);
        kinds.push(match (arg, state.memories.get(handle)) {
            _ if kernel.has_settings || state.may_miss_arguments => Err(Reason::UnknownArgument)?,
            (Arg::Unknown, _) => Err(Reason::UnknownArgument)?,
            (Arg::Absent(size), _) => Kind::Absent(*size),
            (_, Some(memory)) => {
                let overlaps = |it: &Kind| matches!(it, Kind::Memory(_, it) if it.overlaps(memory));
                match kinds.iter().position(overlaps).map(|first| (first, &kinds[first])) {
                    None => Kind::Memory(handle, *memory),
                    Some((first, Kind::Memory(_, other))) if other == memory => Kind::Same(first),
                    Some(_) => Err(Reason::Overlap)?,
                }
            }
            _ if state.samplers.get(handle).is_some() => Kind::Sampler(handle),
            _ => Kind::Value,
        });
    }
    Ok(kinds)
}

/// Global sizes are rounded to the nearest power of two.
fn shape_id(
    launch: &Launch,
    kernel: u64,
    device: &DeviceName,
    kinds: &Result<Vec<Kind>, Reason>,
) -> u64 {
    let mut words = vec![kernel as usize, device.compute_units as usize, launch.offset().len()];
    words.extend(launch.global().iter().map(|&size| (size as f64).log2().round() as usize));
    words.extend([usize::MAX].iter().chain(launch.local()));
    words.extend(kinds.as_ref().err().map(|&reason| reason as usize));
    words.extend(kinds.iter().flatten().flat_map(|kind| match *kind {
        Kind::Value | Kind::Sampler(_) => [0, 0],
        Kind::Absent(size) => [1, size],
        Kind::Memory(..) => [2, 0],
        Kind::Same(first) => [3, first],
    }));
    let bytes = words.into_iter().flat_map(usize::to_le_bytes).chain(device.name.bytes());
    counters::id(&Vec::from_iter(bytes))
}
