//! Sums an array with whatever `cltune sweep sum` has found for this machine's first device.
//!
//! `cargo run --release --example sum_from_store -- 3000017`

use cltune::{Loader, Problem, Profile};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;
use std::ptr::null_mut;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n: usize = std::env::args().nth(1).map_or(Ok(3_000_017), |text| text.parse())?;
    let values: Vec<f32> = (0..n).map(|i| (i % 1000) as f32 / 1000.0).collect();

    // The application's own OpenCL objects.
    let device = *get_all_devices(CL_DEVICE_TYPE_ALL)?.first().ok_or("no OpenCL device")?;
    let context = Context::from_device(&Device::new(device))?;
    let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
    // SAFETY: neither buffer has a host pointer, and the write blocks.
    let (x, total) = unsafe {
        let mut x = Buffer::<f32>::create(&context, CL_MEM_READ_WRITE, n, null_mut())?;
        queue.enqueue_write_buffer(&mut x, CL_BLOCKING, 0, &values, &[])?;
        (x, Buffer::<f32>::create(&context, CL_MEM_READ_WRITE, 1, null_mut())?)
    };

    let profile = Profile::from_store(cltune::default_store()?, "sum")?;
    let mut result = [0.0];
    // SAFETY: every handle is alive and of this context, and the read blocks.
    let sum = unsafe {
        let loader = Loader::new(&profile, context.get(), device)?;
        let mut sum = loader.prepare(&Problem::new().size("n", n as u64))?;
        sum.set_buffer("x", x.get())?;
        sum.set_buffer("total", total.get())?;
        let run = sum.enqueue(queue.get(), &[])?;
        queue.enqueue_read_buffer(&total, CL_BLOCKING, 0, &mut result, &[run.event()])?;
        sum
    };

    let choice = sum.choice();
    println!("config: {}\nmatch:  {} ({})", choice.config(), choice.kind(), choice.reason());
    let expected: f64 = values.iter().copied().map(f64::from).sum();
    if (f64::from(result[0]) - expected).abs() <= 1e-5 * expected {
        println!("sum:    {}, which agrees with the host's {expected:.1}", result[0]);
        return Ok(());
    }
    Err(format!("the device gives {}, but the host {expected}", result[0]).into())
}
