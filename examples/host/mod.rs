//! The application's side of the Rust examples: plain OpenCL, with no cltune in it.

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device, get_all_devices};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::types::{CL_BLOCKING, cl_device_id, cl_event};
use std::ptr::null_mut;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// An array to sum, on the first GPU or else the first device.
pub struct Host {
    pub device: cl_device_id,
    pub context: Context,
    pub queue: CommandQueue,
    pub n: u64,
    pub x: Buffer<f32>,
    pub total: Buffer<f32>,
    expected: f64,
}

impl Host {
    /// The array's length is the program's first argument.
    pub fn new() -> Result<Host> {
        let n: usize = std::env::args().nth(1).map_or(Ok(3_000_017), |text| text.parse())?;
        let values: Vec<f32> = (0..n).map(|i| (i % 1000) as f32 / 1000.0).collect();
        let devices = [CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL]
            .map(|kind| get_all_devices(kind).unwrap_or_default());
        let device = *devices.concat().first().ok_or("there is no OpenCL device")?;
        let context = Context::from_device(&Device::new(device))?;
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?;
        // SAFETY: neither buffer has a host pointer, and the write blocks.
        let (x, total) = unsafe {
            let mut x = Buffer::create(&context, CL_MEM_READ_WRITE, n, null_mut())?;
            queue.enqueue_write_buffer(&mut x, CL_BLOCKING, 0, &values, &[])?;
            (x, Buffer::create(&context, CL_MEM_READ_WRITE, 1, null_mut())?)
        };
        let expected = values.into_iter().map(f64::from).sum();
        Ok(Host { device, context, queue, n: n as u64, x, total, expected })
    }

    /// Reads the total once `event` is complete, and compares it with the host's own.
    pub fn check_after(&self, event: cl_event) -> Result<()> {
        let mut total = [0.0];
        // SAFETY: the read blocks.
        unsafe {
            self.queue.enqueue_read_buffer(&self.total, CL_BLOCKING, 0, &mut total, &[event])
        }?;
        let ([total], expected) = (total, self.expected);
        if (f64::from(total) - expected).abs() <= 1e-5 * expected {
            println!("sum:    {total}, which agrees with the host's {expected:.1}");
            return Ok(());
        }
        Err(format!("the device gives {total}, but the host {expected}").into())
    }
}
