//! Measures the most that a device can do, with the kernels of `ceilings.cl`.

use crate::error::{Error, ErrorKind, Result};
use crate::opencl::handle::{Function, Memory, Program};
use crate::race::stats::median_run;
use crate::spec::element::ElementType;
use crate::spec::scalar::Scalar;
use crate::trial::ceilings::{Ceilings, Link, Streams};
use crate::worker::timer::{Timed, Timer};
use crate::worker::verify::Harness;
use std::time::{Duration, Instant};

const SOURCE: &str = include_str!("ceilings.cl");
/// Twelve cover the latency of two pipelines, and leave room in sixteen registers.
const CHAINS: usize = 12;
const DEPTH: usize = 16;
/// A ceiling is the best of so many samples, or of fewer once they have taken this long.
const SAMPLES: usize = 9;
const LONGEST_SAMPLING: Duration = Duration::from_millis(120);
/// Long enough for a launch's overhead not to count.
const ARITHMETIC_RUN_NS: u64 = 5_000_000;
/// llvmpipe ends a loop after 65,535 turns, and would seem to have done them all.
const MOST_ROUNDS: u64 = 1 << 14;
/// A trial run on this much finds a device too slow for the full amount, such as a simulator.
const TRIAL_BYTES: u64 = 2 << 20;
const LONGEST_STREAM_NS: f64 = 2e8;
const QUEUED: u64 = 64;
const TRANSFER_BYTES: u64 = 128 << 20;

/// A way to launch the kernels. Each ceiling is the best over a device's shapes.
struct Shape {
    program: Program,
    group: usize,
    /// What one work-group goes through.
    block_bytes: usize,
    vector_bytes: usize,
    /// Of one operand of the arithmetic; `None` for a scalar.
    register_bytes: Option<usize>,
}

pub(super) struct CeilingMeter<'a> {
    harness: &'a Harness,
    timer: &'a Timer,
    shapes: Vec<Shape>,
}

impl<'a> CeilingMeter<'a> {
    pub fn new(harness: &'a Harness, timer: &'a Timer) -> Result<CeilingMeter<'a>> {
        let device = &harness.device;
        let (group, vector_bytes, run, registers) = match device.is_cpu() {
            true => (1, 64, 512, [Some(32), Some(64)]),
            false => (1 << device.group_limit().min(256).ilog2(), 16, 1, [None; 2]),
        };
        let shape = |group: usize,
                     streams: usize,
                     register_bytes: Option<usize>|
         -> Result<Shape> {
            let lanes = |size: usize| {
                register_bytes.map_or(String::new(), |bytes| (bytes / size).to_string())
            };
            let mut options = format!(
                "-DGROUP={group} -DVECTOR=uint{} -DSTREAMS={streams} -DRUN={run} -DCHAINS={CHAINS} -DDEPTH={DEPTH} -DF32=float{}",
                vector_bytes / 4,
                lanes(4)
            );
            options.extend(device.has_f64.then(|| format!(" -DF64=double{}", lanes(8))));
            Ok(Shape {
                program: Program::build(&harness.context, harness.handle, SOURCE, &options)?,
                group,
                block_bytes: group * run * streams * vector_bytes,
                vector_bytes,
                register_bytes,
            })
        };
        let fitting = |(streams, register_bytes)| {
            let mut made = shape(group, streams, register_bytes)?;
            while let Some(limit) = made.exceeded_limit(harness) {
                made = shape(1 << limit.ilog2(), streams, register_bytes)?;
            }
            Ok(made)
        };
        let shapes = [1, 4].into_iter().zip(registers).map(fitting).collect::<Result<_>>()?;
        Ok(CeilingMeter { harness, timer, shapes })
    }

    pub fn ceilings(&self) -> Result<Ceilings> {
        let Harness { device, handle, .. } = self.harness;
        let affordable = self.streams(TRIAL_BYTES)?.read_gb_per_s * LONGEST_STREAM_NS;
        let streams = self.streams(device.beyond_caches().min(affordable as u64))?;
        let ([upload, download], launch_ns) = (self.links()?, self.empty_launches(1)?);
        Ok(Ceilings {
            memory_gb_per_s: streams.best(),
            streams,
            f32_gflop_per_s: self.arithmetic(ElementType::F32)?,
            f64_gflop_per_s: device
                .has_f64
                .then(|| self.arithmetic(ElementType::F64))
                .transpose()?,
            launch_ns,
            queued_launch_ns: self.empty_launches(QUEUED + 1)?.saturating_sub(launch_ns) / QUEUED,
            upload,
            download,
            has_dedicated_local_memory: handle.has_dedicated_local_memory(),
            shares_host_memory: device.is_cpu() || handle.shares_host_memory(),
        })
    }

    /// The rates on about so much data, which the caches may hold.
    pub fn streams(&self, bytes: u64) -> Result<Streams> {
        // A copy goes from one half to the other, and each half is whole blocks.
        let unit = 2 * self.shapes.iter().map(|shape| shape.block_bytes).max().unwrap_or(1);
        let bytes = (self.allowed(bytes) / unit).max(1) * unit;
        let memory = Memory::new(&self.harness.context, bytes)?;
        let mut best = Streams::default();
        for shape in &self.shapes {
            let groups = bytes / shape.block_bytes;
            let half = (bytes / 2 / shape.vector_bytes) as u64;
            let rate = |kernel, groups, word, moved: usize| -> Result<f64> {
                let function = shape.function(kernel, &memory, word)?;
                Ok(moved as f64 / self.best_ns(shape, &function, groups)? as f64)
            };
            // Pages that were never written are all one page of zeros.
            self.run(shape, &shape.function("fill", &memory, 0)?, groups)?;
            best = Streams {
                read_gb_per_s: best.read_gb_per_s.max(rate("scan", groups, u64::MAX, bytes)?),
                copy_gb_per_s: best
                    .copy_gb_per_s
                    .max(rate("copy", groups / 2, half, bytes)?)
                    .max(rate("copy_past_caches", groups / 2, half, bytes)?),
                update_gb_per_s: best.update_gb_per_s.max(rate("update", groups, 0, 2 * bytes)?),
            };
        }
        Ok(best)
    }

    fn arithmetic(&self, element: ElementType) -> Result<f64> {
        let groups = self.harness.device.compute_units.max(1) as usize * 32;
        let mut best = 0f64;
        for shape in &self.shapes {
            let lanes = shape.register_bytes.map_or(1, |bytes| bytes / element.size());
            let items = groups * shape.group;
            // With a half for factor and term, every chain settles at 1.
            let half = match element {
                ElementType::F64 => Scalar::from(0.5f64),
                _ => Scalar::from(0.5f32),
            };
            let data = half.as_bytes().repeat(lanes * (CHAINS + 1 + items));
            let memory = Memory::new(&self.harness.context, data.len())?;
            self.harness.queue.write(&memory, 0, &data)?;
            let function =
                |rounds| shape.function(&format!("multiply_add_{element}"), &memory, rounds);
            let mut rounds = 1u64;
            // The first launch may compile.
            self.run(shape, &function(0)?, groups)?;
            while rounds < MOST_ROUNDS
                && self.run(shape, &function(rounds)?, groups)?.host.as_nanos()
                    < ARITHMETIC_RUN_NS.into()
            {
                rounds *= 4;
            }
            let flops = (2 * items * lanes * CHAINS * DEPTH) as f64 * rounds as f64;
            best = best.max(flops / self.best_ns(shape, &function(rounds)?, groups)? as f64);
        }
        Ok(best)
    }

    fn empty_launches(&self, count: u64) -> Result<u64> {
        let shape = &self.shapes[0];
        let memory = Memory::new(&self.harness.context, shape.vector_bytes)?;
        let function = shape.function("empty", &memory, 0)?;
        self.run(shape, &function, 1)?;
        median_run(|| {
            let start = Instant::now();
            for _ in 1..count {
                // SAFETY: the kernel does nothing.
                unsafe { self.harness.queue.launch(&function, shape.group, shape.group) }?;
            }
            self.run(shape, &function, 1).map(|_| start.elapsed())
        })
    }

    /// To the device, and from it.
    fn links(&self) -> Result<[Link; 2]> {
        let Harness { context, queue, .. } = self.harness;
        let bytes = self.allowed(TRANSFER_BYTES);
        let memory = Memory::new(context, bytes)?;
        let both_ways = |host: &mut [u8]| -> Result<[u64; 2]> {
            let mut time = |is_upload| {
                median_run(|| {
                    let start = Instant::now();
                    match is_upload {
                        true => queue.write(&memory, 0, host)?,
                        false => queue.read_into(&memory, 0, host)?,
                    }
                    queue.finish()?;
                    Ok::<_, Error>(start.elapsed())
                })
            };
            Ok([time(true)?, time(false)?])
        };
        let mut ordinary = vec![1u8; bytes];
        let (whole, few) = (both_ways(&mut ordinary)?, both_ways(&mut ordinary[..4])?);
        let pinned = queue.with_pinned(context, bytes, both_ways).ok().transpose()?;
        let rate = |nanoseconds: u64| bytes as f64 / nanoseconds as f64;
        Ok([0, 1].map(|way| Link {
            gb_per_s: rate(whole[way]),
            pinned_gb_per_s: pinned.map(|times| rate(times[way])),
            latency_ns: few[way],
        }))
    }

    /// As much of `bytes` as the device can spare.
    fn allowed(&self, bytes: u64) -> usize {
        let device = &self.harness.device;
        bytes.min(device.max_alloc_size).min(device.global_mem_size / 4).max(4) as usize
    }

    fn best_ns(&self, shape: &Shape, function: &Function, groups: usize) -> Result<u64> {
        self.run(shape, function, groups)?;
        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.is_empty() || (samples.len() < SAMPLES && start.elapsed() < LONGEST_SAMPLING)
        {
            samples.push(self.timer.sample(|| self.run(shape, function, groups))?);
        }
        let best = samples.into_iter().flatten().min();
        best.ok_or_else(|| ErrorKind::Device.error("the device's timer gave no usable time"))
    }

    fn run(&self, shape: &Shape, function: &Function, groups: usize) -> Result<Timed> {
        let start = Instant::now();
        // SAFETY: each caller's buffer holds the blocks, or the items, of so many groups.
        let event =
            unsafe { self.harness.queue.launch(function, groups * shape.group, shape.group) }?;
        Ok(Timed::of(start, &[event], || {})?)
    }
}

impl Shape {
    /// The lowest of the kernels' own limits, if the groups are beyond it.
    fn exceeded_limit(&self, harness: &Harness) -> Option<u64> {
        let names = self.program.kernel_names();
        let functions = names.iter().filter_map(|name| self.program.function(name).ok());
        let lowest = functions.filter_map(|function| function.largest_group(harness.handle)).min();
        lowest.filter(|&limit| limit < self.group as u64)
    }

    fn function(&self, kernel: &str, memory: &Memory, word: u64) -> Result<Function> {
        let mut function = self.program.function(kernel)?;
        function.set_buffer(0, memory)?;
        // SAFETY: every kernel takes a buffer, and then a `ulong`.
        unsafe { function.set_scalar(1, &word.to_ne_bytes()) }?;
        Ok(function)
    }
}
