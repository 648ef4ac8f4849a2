//! What the loader costs: opening a profile, a lookup, and an enqueue beside hand-written calls.
//! Given a profile of `sum`, it also times each winner for this device as an application would.
//!
//! `cargo bench --bench loader [-- PROFILE]`

use cltune::{Arg, Device, Kernel, Loader, Match, Plan, Problem, Profile, Step};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, get_all_devices};
use opencl3::kernel::set_kernel_arg;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_device_id};
use serde_json::{Value, json};
use std::hint::black_box;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SHIPPED: &str = include_str!("../tuning-profiles/sum.json");

struct Host {
    device: cl_device_id,
    context: Context,
    queue: CommandQueue,
}

fn main() -> Result<()> {
    let devices = [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL]
        .map(|kind| get_all_devices(kind).unwrap_or_default());
    let device = *devices.concat().first().ok_or("there is no OpenCL device")?;
    let context = Context::from_device(&device.into())?;
    let host = Host {
        device,
        queue: CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?,
        context,
    };
    // SAFETY: the driver has just given this handle.
    let device = unsafe { Device::from_handle(device) }?;
    println!("{}, driver {}", device.name(), device.driver());

    let json = thousand_winners(&device)?;
    let profile = Profile::from_json(&json)?;
    println!(
        "opening 1,000 winners ({} kB): {:.2?}",
        json.len() / 1000,
        median(200, 1, || Profile::from_json(&json))
    );
    for (n, kind) in
        [(1 << 20, Match::Exact), (3_000_017, Match::NearbySize), (1 << 31, Match::Baseline)]
    {
        let problem = Problem::new().size("n", n);
        assert_eq!(profile.lookup(&device, &problem)?.kind(), kind);
        println!(
            "lookup, {kind}: {:.2?}",
            median(200, 1000, || profile.lookup(black_box(&device), black_box(&problem)))
        );
    }
    enqueue_cost(&host, &profile)?;
    match std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        Some(path) => agreement(&host, &device, &std::fs::read_to_string(path)?),
        None => Ok(()),
    }
}

/// The median over `samples` of the mean of `batch` calls.
fn median<T>(samples: usize, batch: u32, mut work: impl FnMut() -> T) -> Duration {
    let sample = |_| {
        let start = Instant::now();
        (0..batch).for_each(|_| drop(black_box(work())));
        start.elapsed() / batch
    };
    middle((0..samples).map(sample).collect())
}

fn middle(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// A two-pass winner, repeated for 25 sizes on each of 40 devices, one of them this one.
fn thousand_winners(here: &Device) -> Result<String> {
    let mut file: Value = serde_json::from_str(SHIPPED)?;
    let (mut devices, mut winners) = (Vec::new(), Vec::new());
    for number in 0..40 {
        let mut device = serde_json::to_value(here)?;
        if number > 0 {
            device["id"] = format!("{}-{number}", here.id()).into();
        }
        for power in 4..29 {
            let mut winner = file["winners"][0].clone();
            (winner["device"], winner["driver"]) = (device["id"].clone(), device["driver"].clone());
            winner["problem"] = json!({ "size": { "n": 1u64 << power }, "types": { "REAL": "f32" }, "cold_cache": false });
            winner["config"] =
                json!({ "LOCAL": 64, "PER_ITEM": 16, "WIDTH": 4, "STRIDED": 1, "PASSES": 2 });
            winner["coverage"]["sizes"]["n"] = json!([1u64 << (power - 2), 1u64 << (power + 2)]);
            winners.push(winner);
        }
        devices.push(device);
    }
    (file["devices"], file["winners"]) = (devices.into(), winners.into());
    Ok(file.to_string())
}

/// The kernel for a problem, with every buffer of its plan, filled with varied data.
fn prepare(
    host: &Host,
    profile: &Profile,
    problem: &Problem,
) -> Result<(Kernel, Vec<Buffer<u32>>)> {
    // SAFETY: every handle is alive and of the one context, and the writes block.
    unsafe {
        let mut kernel = Loader::new(profile, host.context.get(), host.device)?.prepare(problem)?;
        let mut buffers = Vec::new();
        for planned in kernel.choice().plan().buffers().to_vec() {
            let words: Vec<u32> = (0..planned.bytes() as u32 / 4)
                .map(|i| 0x3f00_0000 | i.wrapping_mul(0x9e37_79b1) >> 9)
                .collect();
            let mut buffer =
                Buffer::create(&host.context, CL_MEM_READ_WRITE, words.len(), null_mut())?;
            host.queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &words, &[])?;
            if planned.role() != cltune::Role::Scratch {
                kernel.set_buffer(planned.name(), buffer.get())?;
            }
            buffers.push(buffer);
        }
        Ok((kernel, buffers))
    }
}

/// The same plan by hand, as a careful programmer would: its arguments are set once.
fn by_hand(
    host: &Host,
    plan: &Plan,
    buffers: &[Buffer<u32>],
) -> Result<Vec<(opencl3::kernel::Kernel, cltune::Launch)>> {
    let program =
        Program::create_and_build_from_source(&host.context, &plan.source(), plan.options())?;
    let launches = plan.steps().iter().map(|step| {
        let Step::Launch(launch) = step else {
            return Err("the plan has another kind of step".into());
        };
        let kernel = opencl3::kernel::Kernel::create(&program, launch.kernel())?;
        for (index, arg) in (0..).zip(launch.args()) {
            // SAFETY: the plan says what each argument is.
            unsafe {
                match arg {
                    Arg::Buffer(buffer) => kernel.set_arg(index, &buffers[*buffer].get())?,
                    Arg::Local(bytes) => kernel.set_arg_local_buffer(index, *bytes)?,
                    Arg::Scalar { value, .. } => set_kernel_arg(
                        kernel.get(),
                        index,
                        value.as_bytes().len(),
                        value.as_bytes().as_ptr().cast(),
                    )
                    .map_err(|code| format!("clSetKernelArg gave {code}"))?,
                    _ => return Err("the plan has another kind of argument".into()),
                }
            }
        }
        Ok((kernel, launch.clone()))
    });
    launches.collect()
}

fn enqueue_cost(host: &Host, profile: &Profile) -> Result<()> {
    let (mut kernel, buffers) = prepare(host, profile, &Problem::new().size("n", 1 << 14))?;
    let launches = by_hand(host, kernel.choice().plan(), &buffers)?;
    let (mut loaded, mut handwritten) = (Vec::new(), Vec::new());
    for _ in 0..5000 {
        let start = Instant::now();
        // SAFETY: the queue is the context's, and the buffers have the plan's lengths.
        drop(unsafe { kernel.enqueue(host.queue.get(), &[]) }?);
        loaded.push(start.elapsed());
        host.queue.finish()?;

        let start = Instant::now();
        for (function, launch) in &launches {
            let local = launch.local().map_or(null(), <[usize]>::as_ptr);
            // SAFETY: as above.
            unsafe {
                host.queue.enqueue_nd_range_kernel(
                    function.get(),
                    1,
                    null(),
                    launch.global().as_ptr(),
                    local,
                    &[],
                )
            }?;
        }
        handwritten.push(start.elapsed());
        host.queue.finish()?;
    }
    println!(
        "enqueueing {} launches: {:.2?} through the loader, {:.2?} by hand",
        launches.len(),
        middle(loaded),
        middle(handwritten)
    );
    Ok(())
}

fn agreement(host: &Host, device: &Device, json: &str) -> Result<()> {
    let (profile, file) = (Profile::from_json(json)?, serde_json::from_str::<Value>(json)?);
    for winner in file["winners"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|winner| winner["device"] == device.id())
    {
        let problem: Problem = serde_json::from_value(winner["problem"].clone())?;
        let (mut kernel, _buffers) = prepare(host, &profile, &problem)?;
        let stored = kernel.choice().evidence().ok_or("the winner is not served")?.time();
        // SAFETY: the queue is the context's, and the buffers have the plan's lengths.
        let times = (0..1000).map(|_| unsafe { kernel.enqueue(host.queue.get(), &[]) }?.elapsed());
        let own = middle(times.collect::<std::result::Result<_, _>>()?);
        println!(
            "{problem}: stored {stored:.2?}, in the application {own:.2?} ({:+.1}%)",
            100.0 * (own.div_duration_f64(stored) - 1.0)
        );
    }
    Ok(())
}
