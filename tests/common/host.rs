//! An application's own OpenCL objects, on PoCL.

// Each test binary uses only a part of this.
#![allow(dead_code)]

use cltune::{Loader, Profile};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::CL_DEVICE_TYPE_CPU;
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::types::{CL_BLOCKING, cl_device_id, cl_event};
use std::sync::LazyLock;

pub struct Host {
    pub device: cl_device_id,
    pub context: Context,
    pub queue: CommandQueue,
}

impl Host {
    pub fn new() -> Host {
        // PoCL's start-up is not safe on several threads at once.
        static DEVICE: LazyLock<usize> = LazyLock::new(|| {
            let platforms = opencl3::platform::get_platforms().unwrap_or_default();
            let pocl = platforms
                .iter()
                .find(|platform| platform.name().is_ok_and(|name| name.starts_with("Portable")));
            pocl.expect("the tests need PoCL; scripts/test installs it")
                .get_devices(CL_DEVICE_TYPE_CPU)
                .unwrap()[0] as usize
        });
        let device = *DEVICE as cl_device_id;
        let context = Context::from_device(&device.into()).unwrap();
        Host {
            device,
            queue: CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE).unwrap(),
            context,
        }
    }

    pub fn loader(&self, profile: &Profile) -> Loader {
        // SAFETY: the context is alive, and was made for this device.
        unsafe { Loader::new(profile, self.context.get(), self.device) }.unwrap()
    }

    pub fn buffer<T>(&self, values: &[T]) -> Buffer<T> {
        self.buffer_with(CL_MEM_READ_WRITE, values)
    }

    pub fn buffer_with<T>(&self, flags: u64, values: &[T]) -> Buffer<T> {
        // SAFETY: the driver copies the values during the call.
        unsafe {
            Buffer::create(
                &self.context,
                flags | CL_MEM_COPY_HOST_PTR,
                values.len(),
                values.as_ptr().cast_mut().cast(),
            )
        }
        .unwrap()
    }

    pub fn read<T: Clone + Default>(
        &self,
        buffer: &Buffer<T>,
        len: usize,
        after: cl_event,
    ) -> Vec<T> {
        let mut values = vec![T::default(); len];
        // SAFETY: the read blocks.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut values, &[after]) }
            .unwrap();
        values
    }
}
