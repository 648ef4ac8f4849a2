//! The parameters of lockstep, and where to start on each kind of device.

use super::{LOCKSTEP, Launch, Shape, Start, given, items, powers_of_two};
use crate::compiler::rewrite::analysis::form::Atom;
use crate::compiler::rewrite::emit::Emitted;
use crate::compiler::rewrite::emit::lockstep::{MOST_UNROLLED, SUFFIXES};
use crate::compiler::rewrite::kernel::{self, Kernel, Stmt};
use crate::spec::device::Device;

const MOST_LANES: i64 = 256;
/// The most copies that lanes and unrolling together make of a loop's body. NVIDIA's compiler takes
/// seconds for these, and half a minute for four times as many.
const MOST_COPIES: i64 = 1400;

pub fn shape(kernel: &Kernel, emitted: &Emitted, sizes: &[u64], device: &Device) -> Shape {
    let mut shape = Shape { number: LOCKSTEP, ..Shape::default() };
    let suffixes = &SUFFIXES[..kernel.axes.len()];
    if suffixes.len() > 1 {
        shape.parameter("$SWAP", (0..suffixes.len() as i64).collect());
    }
    for (axis, s) in suffixes.iter().enumerate() {
        shape.parameter(format!("$WIDTH{s}"), powers_of_two(16));
        shape.parameter(format!("$RUNS{s}"), powers_of_two(8));
        shape.parameter(
            format!("$GROUP{s}"),
            powers_of_two(if suffixes.len() > 1 { 256 } else { 1024 }),
        );
        shape.define(format!("$LANES{s}"), format!("$WIDTH{s} * $RUNS{s}"));
        shape.define(format!("$SPAN{s}"), format!("(($RUNS{s} - 1) * $GROUP{s} + 1) * $WIDTH{s}"));
        // `SWAP` names the axis that trades places with the first.
        let place = match axis {
            _ if suffixes.len() == 1 => "0".into(),
            0 => "$SWAP".into(),
            _ => format!("0 if $SWAP == {axis} else {axis}"),
        };
        shape.define(format!("$AXIS{s}"), place);
    }
    // An exchange is its own inverse, so `AXIS` also says which original axis lies at a place.
    let at_place = |place: usize, each: &dyn Fn(usize, &str) -> String| {
        let all: Vec<String> = suffixes.iter().enumerate().map(|(axis, s)| each(axis, s)).collect();
        if let [only] = &all[..] {
            only.clone()
        } else {
            format!("[{}][$AXIS{}]", all.join(", "), SUFFIXES[place])
        }
    };
    for place in 0..3 {
        let size = if place < suffixes.len() {
            at_place(place, &|_, s| format!("$GROUP{s}"))
        } else {
            "1".into()
        };
        shape.define(format!("$SIZE_{place}"), size);
    }
    let groups = |axis, s: &str| format!("ceil_div({}, $GROUP{s} * $LANES{s})", items(axis));
    shape.launches.push(Launch {
        kernel: kernel.name.clone(),
        when: None,
        global: (0..suffixes.len())
            .map(|place| format!("{} * $SIZE_{place}", at_place(place, &groups)))
            .collect(),
        local: (0..suffixes.len()).map(|place| format!("$SIZE_{place}")).collect(),
        scratch: Vec::new(),
    });
    let product = |names: &[&str]| {
        let all = suffixes.iter().flat_map(|s| names.iter().map(move |name| format!("${name}{s}")));
        all.collect::<Vec<_>>().join(" * ")
    };
    let copies = product(&["WIDTH", "RUNS"]);
    for it in &emitted.short_loops {
        let turns = |&place: &usize| {
            let turns = emitted.short_loops[place].turns.text(|atom| given(kernel, atom));
            format!(" * ({turns} if $SHORT_{} else 1)", place + 1)
        };
        let unrolled: String = it.nest.iter().map(turns).collect();
        shape.constraints.push(format!("{copies}{unrolled} <= {MOST_COPIES}"));
    }
    shape.constraints.push(format!("{copies} <= {MOST_LANES}"));
    shape.constraints.push(format!("{} <= 1024", product(&["GROUP"])));
    if emitted.steps_weight > 0 {
        shape.parameter("$STEPS", powers_of_two(16));
        shape.limit_code(&format!("{copies} * $STEPS"), emitted.steps_weight);
    }
    // On a CPU, LLVM takes that hint as leave to unroll a loop of known length whole, for minutes.
    let may_pair = emitted.steps_weight > 0 && !device.is_cpu();
    shape.define("$PAIRED", if may_pair { "$UNROLL > 0" } else { "0" });
    add_constants(&mut shape, kernel, emitted, may_pair);
    shape.add_common(kernel, emitted, &copies);
    shape.starts = starts(kernel, emitted, sizes, device);
    shape
}

fn add_constants(shape: &mut Shape, kernel: &Kernel, emitted: &Emitted, may_pair: bool) {
    if !emitted.constants.is_empty() {
        shape.parameter("$CONSTANTS", vec![0, 1]);
    }
    for &id in &emitted.constants {
        let value = given(kernel, &Atom::Scalar(id));
        shape.define(
            format!("$FIXED_{}", kernel.variable(id).name),
            format!("{value} if $CONSTANTS else 0"),
        );
    }
    let heights = emitted.short_loops.iter().map(|it| it.height);
    if let Some(highest) = heights.chain(may_pair.then_some(1)).max() {
        shape.parameter("$UNROLL", (0..=highest.min(2) as i64).collect());
    }
    for (place, it) in emitted.short_loops.iter().enumerate() {
        let needs_constants = it.turns.atoms().any(|atom| matches!(atom, Atom::Scalar(_)));
        let turns = it.turns.text(|atom| given(kernel, atom));
        let is_known = if needs_constants { "$CONSTANTS == 1 and " } else { "" };
        let formula = format!("{is_known}$UNROLL >= {} and {turns} <= {MOST_UNROLLED}", it.height);
        shape.define(format!("$SHORT_{}", place + 1), formula);
    }
}

/// Along the main axis, its width, runs and group; the lanes and group across it; and the steps.
type Guess = ([i64; 3], [i64; 2], i64);

/// `full` elements fill one of the device's vectors.
fn guesses(is_cpu: bool, is_flat: bool, has_loops: bool, full: i64) -> Vec<Guess> {
    let half = (full / 2).max(1);
    let along = |guesses: &[([i64; 3], i64)]| {
        guesses.iter().map(|&(main, steps)| (main, [1, 1], steps)).collect()
    };
    match (is_cpu, is_flat, has_loops) {
        (true, true, _) => along(&[
            ([full, 2, 4], 1),
            ([full, 1, 64], 1),
            ([full, 4, 16], 1),
            ([half, 1, 16], 4),
            ([1, 1, 256], 1),
        ]),
        (true, false, true) => vec![
            ([full, 2, 1], [8, 8], 1),
            ([full, 1, 2], [8, 8], 1),
            ([full, 2, 4], [4, 4], 1),
            ([full, 4, 1], [1, 8], 1),
            ([full, 1, 8], [1, 4], 1),
        ],
        (true, false, false) => vec![
            ([full, 1, 32], [1, 4], 1),
            ([full, 1, 4], [16, 4], 1),
            ([half, 1, 8], [8, 8], 1),
            ([full, 1, 32], [4, 1], 1),
        ],
        (false, true, false) => along(&[
            ([full, 1, 256], 1),
            ([full, 2, 128], 1),
            ([full, 1, 1024], 1),
            ([1, 4, 256], 1),
            ([1, 1, 256], 1),
        ]),
        (false, true, true) => along(&[
            ([1, 4, 128], 4),
            ([full, 1, 128], 4),
            ([1, 2, 128], 8),
            ([1, 1, 128], 8),
            ([1, 1, 256], 1),
            ([full, 2, 64], 1),
        ]),
        (false, false, true) => vec![
            ([full, 1, 16], [16, 8], 4),
            ([full, 2, 16], [16, 8], 8),
            ([full, 2, 16], [8, 8], 4),
            ([full, 1, 16], [8, 16], 4),
            ([full, 1, 32], [4, 4], 4),
            ([1, 1, 64], [8, 2], 1),
            ([half, 1, 32], [2, 4], 4),
            ([1, 1, 32], [1, 8], 4),
        ],
        (false, false, false) => vec![
            ([full, 1, 32], [4, 4], 1),
            ([full, 1, 8], [4, 16], 1),
            ([full, 1, 64], [1, 4], 1),
            ([1, 1, 128], [4, 2], 1),
            ([1, 4, 32], [1, 8], 1),
        ],
    }
}

fn starts(kernel: &Kernel, emitted: &Emitted, sizes: &[u64], device: &Device) -> Vec<Start> {
    let main = emitted.main_axis;
    let across = (0..sizes.len()).find(|&axis| axis != main && sizes[axis] > 1);
    let smallest = emitted.vectors.iter().map(|it| it.element.size() as i64).min().unwrap_or(4);
    let bytes =
        if device.is_cpu() { 4 * device.float_vector_width.clamp(4, 16) as i64 } else { 16 };
    let has_loops = kernel::statements(&kernel.body).any(|stmt| matches!(stmt, Stmt::Loop(_)));
    let full = 1 << (bytes / smallest).clamp(1, 16).ilog2();
    let start = |([width, runs, group], [lanes, rows], steps): Guess| {
        let mut start = Start::from(
            [("$SWAP", main as i64), ("$STEPS", steps), ("$CONSTANTS", 1)]
                .map(|(name, value)| (name.into(), value)),
        );
        start.insert("$UNROLL".into(), if device.is_cpu() { 0 } else { 2 });
        for (axis, values) in [(Some(main), [width, runs, group]), (across, [lanes, 1, rows])] {
            let Some(axis) = axis else { continue };
            // No more than the launch has.
            let mut room = 1i64 << sizes[axis].clamp(1, 1 << 30).ilog2();
            for (name, value) in ["WIDTH", "RUNS", "GROUP"].into_iter().zip(values) {
                start.insert(format!("${name}{}", SUFFIXES[axis]), value.min(room));
                room /= value.min(room);
            }
        }
        start
    };
    let guesses = guesses(device.is_cpu(), across.is_none(), has_loops, full);
    let mut starts: Vec<Start> = guesses.into_iter().map(start).collect();
    if has_loops && !device.is_cpu() {
        // A compiler that knows a loop's length may unroll it until the registers run out.
        let open =
            |start: &Start| start.clone().into_iter().chain([("$CONSTANTS".into(), 0)]).collect();
        starts.splice(2..2, starts[..2].iter().map(open).collect::<Vec<_>>());
    }
    starts
}
