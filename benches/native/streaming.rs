//! The streaming kernels as threaded, vectorised Rust, for `benches/cpu.py` to compare with.
//!
//! `streaming KERNEL N RUNS` works on N floats, and prints the median time of a run in nanoseconds.
//! There is one pinned thread for each core. They stay alive and spin between runs, so a run pays
//! for no wake-up, and each keeps to the memory that it touched first.

use std::hint::{black_box, spin_loop};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

const WARM_UP_RUNS: usize = 3;

type Operation = fn(&mut [f32], &[f32], &[f32]);

fn copy_loop(out: &mut [f32], a: &[f32], _: &[f32]) {
    // A mask that the compiler cannot see keeps it from calling memcpy instead.
    let mask = black_box(u32::MAX);
    out.iter_mut().zip(a).for_each(|(out, a)| *out = f32::from_bits(a.to_bits() & mask));
}

fn copy_slice(out: &mut [f32], a: &[f32], _: &[f32]) {
    out.copy_from_slice(a);
}

fn axpy(out: &mut [f32], a: &[f32], _: &[f32]) {
    out.iter_mut().zip(a).for_each(|(out, a)| *out -= a * 0.3);
}

fn multiply(out: &mut [f32], a: &[f32], b: &[f32]) {
    out.iter_mut().zip(a).zip(b).for_each(|((out, a), b)| *out = a * b);
}

/// Leaves one total for each thread. Adding up those few takes no time that could be measured.
fn sum<const ACCUMULATORS: usize>(out: &mut [f32], a: &[f32], _: &[f32]) {
    let mut totals = [0.0; ACCUMULATORS];
    let chunks = a.chunks_exact(ACCUMULATORS);
    let rest = chunks.remainder();
    for chunk in chunks {
        totals.iter_mut().zip(chunk).for_each(|(total, value)| *total += value);
    }
    out[0] = totals.iter().chain(rest).sum();
}

struct SpinBarrier {
    threads: usize,
    arrivals: AtomicUsize,
}

impl SpinBarrier {
    fn wait(&self) {
        let round = self.arrivals.fetch_add(1, Ordering::AcqRel) / self.threads;
        while self.arrivals.load(Ordering::Acquire) / self.threads == round {
            spin_loop();
        }
    }
}

/// Keeps the calling thread to the `index`th core that it may use.
#[cfg(target_os = "linux")]
fn pin(index: usize) {
    unsafe extern "C" {
        fn sched_getaffinity(thread: i32, bytes: usize, mask: *mut u64) -> i32;
        fn sched_setaffinity(thread: i32, bytes: usize, mask: *const u64) -> i32;
    }
    let (mut allowed, mut chosen) = ([0u64; 16], [0u64; 16]);
    // SAFETY: the mask is as long as the call is told.
    unsafe { sched_getaffinity(0, size_of_val(&allowed), allowed.as_mut_ptr()) };
    let mut cores =
        (0..64 * allowed.len()).filter(|core| allowed[core / 64] >> (core % 64) & 1 == 1);
    if let Some(core) = cores.nth(index) {
        chosen[core / 64] = 1 << (core % 64);
        // SAFETY: as above.
        unsafe { sched_setaffinity(0, size_of_val(&chosen), chosen.as_ptr()) };
    }
}

#[cfg(not(target_os = "linux"))]
fn pin(_: usize) {}

/// The part of `values` that starts on a cache line, as an OpenCL buffer does.
fn aligned(values: &mut [f32], len: usize) -> &mut [f32] {
    let start = values.as_ptr().align_offset(64);
    &mut values[start..start + len]
}

fn median_time(operation: Operation, is_in_place: bool, n: usize, runs: usize) -> Duration {
    let threads = thread::available_parallelism().map_or(1, usize::from).min(n);
    let barrier = SpinBarrier { threads, arrivals: AtomicUsize::new(0) };
    let work = |index: usize| {
        pin(index);
        let len = n * (index + 1) / threads - n * index / threads;
        let mut arrays: [Vec<f32>; 3] =
            [0; 3].map(|_| (0..len + 16).map(|i| (i % 1021) as f32 / 1021.0).collect());
        let [out, a, b] = arrays.each_mut().map(|values| aligned(values, len));
        let run = |_| {
            if is_in_place {
                out.copy_from_slice(b);
            }
            barrier.wait();
            let start = Instant::now();
            operation(black_box(&mut *out), black_box(a), black_box(b));
            barrier.wait();
            start.elapsed()
        };
        (0..WARM_UP_RUNS + runs).map(run).collect::<Vec<_>>().split_off(WARM_UP_RUNS)
    };
    let mut times = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|index| scope.spawn(move || work(index))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect::<Vec<_>>()
    });
    times.sort();
    times[times.len() / 2]
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [kernel, n, runs] = &arguments[..] else { panic!("usage: streaming KERNEL N RUNS") };
    let (n, runs) = (n.parse().expect("N is a count"), runs.parse().expect("RUNS is a count"));
    let ways: &[Operation] = match kernel.as_str() {
        "copy" => &[copy_loop, copy_slice],
        "axpy" => &[axpy],
        "multiply" => &[multiply],
        // With many accumulators the compiler may load backwards, which some prefetchers dislike.
        "sum" => &[sum::<16>, sum::<32>, sum::<64>, sum::<128>],
        _ => panic!("`{kernel}` is not copy, axpy, multiply or sum"),
    };
    let times = ways.iter().map(|&way| median_time(way, kernel == "axpy", n, runs));
    println!("{}", times.min().unwrap().as_nanos());
}
