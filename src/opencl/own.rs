//! The tuner's own context and queue, which is in order and has profiling, and the calls on them
//! that an application would make for itself.

use super::handle::{Context, DeviceHandle, Event, Function, Memory, Queue};
use super::status::{Call, Called};
use crate::spec::plan::Buffer;
use opencl3::command_queue as cl;
use opencl3::context::context::create_context;
use opencl3::memory::{self, CL_MAP_READ, CL_MAP_WRITE};
use opencl3::types::CL_BLOCKING;
use std::ptr::{self, null};

impl Context {
    pub fn new(device: DeviceHandle) -> Called<Context> {
        create_context(&[device.0], ptr::null(), None, ptr::null_mut())
            .map(Context::own)
            .called("clCreateContext")
    }
}

impl Memory {
    /// Host memory that the device can reach without a staging copy.
    fn pinned(context: &Context, bytes: usize) -> Called<Memory> {
        Memory::with_flags(
            context,
            bytes,
            memory::CL_MEM_READ_WRITE | memory::CL_MEM_ALLOC_HOST_PTR,
        )
    }

    /// A sub-buffer.
    pub fn part(&self, origin: usize, size: usize) -> Called<Memory> {
        let region = [origin, size];
        // SAFETY: two `size_t` in a row are a `cl_buffer_region`, which the driver checks.
        let raw = unsafe {
            memory::create_sub_buffer(
                self.raw(),
                0,
                memory::CL_BUFFER_CREATE_TYPE_REGION,
                region.as_ptr().cast(),
            )
        };
        raw.map(Memory::own).called("clCreateSubBuffer")
    }
}

impl Queue {
    pub fn new(context: &Context, device: DeviceHandle) -> Called<Queue> {
        // The call that replaces this one is missing from OpenCL 1.2.
        #[allow(deprecated)]
        // SAFETY: the context was made for this device.
        let raw = unsafe {
            cl::create_command_queue(context.raw(), device.0, cl::CL_QUEUE_PROFILING_ENABLE)
        };
        raw.map(Queue::own).called("clCreateCommandQueue")
    }

    pub fn finish(&self) -> Called<()> {
        cl::finish(self.raw()).called("clFinish")
    }

    pub fn read(&self, memory: &Memory, offset: usize, bytes: usize) -> Called<Vec<u8>> {
        let mut data = vec![0u8; bytes];
        self.read_into(memory, offset, &mut data).map(|()| data)
    }

    pub fn read_into(&self, memory: &Memory, offset: usize, data: &mut [u8]) -> Called<()> {
        let (target, bytes) = (data.as_mut_ptr().cast(), data.len());
        // SAFETY: the call blocks, so `data` outlives it.
        let event = unsafe {
            cl::enqueue_read_buffer(
                self.raw(),
                memory.raw(),
                CL_BLOCKING,
                offset,
                bytes,
                target,
                0,
                null(),
            )
        };
        event.map(Event::own).called("clEnqueueReadBuffer").map(drop)
    }

    pub fn write(&self, memory: &Memory, offset: usize, data: &[u8]) -> Called<()> {
        let source = data.as_ptr().cast();
        // SAFETY: the call blocks, so `data` outlives it.
        let event = unsafe {
            cl::enqueue_write_buffer(
                self.raw(),
                memory.raw(),
                CL_BLOCKING,
                offset,
                data.len(),
                source,
                0,
                null(),
            )
        };
        event.map(Event::own).called("clEnqueueWriteBuffer").map(drop)
    }

    /// Reads the whole of a buffer or an image.
    pub fn read_whole(&self, memory: &Memory, buffer: &Buffer, data: &mut [u8]) -> Called<()> {
        let Some(image) = buffer.image() else { return self.read_into(memory, 0, data) };
        if let Some(behind) = memory.parent()? {
            return self.read_into(&behind, 0, data);
        }
        let (queue, raw, to) =
            (self.raw(), memory.raw(), data[..buffer.bytes()].as_mut_ptr().cast());
        let (origin, region) = ([0; 3], image.extents);
        // SAFETY: the call blocks, and `data` holds the whole image.
        let event = unsafe {
            cl::enqueue_read_image(
                queue,
                raw,
                CL_BLOCKING,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                0,
                to,
                0,
                null(),
            )
        };
        event.map(Event::own).called("clEnqueueReadImage").map(drop)
    }

    /// Writes the whole of a buffer or an image.
    pub fn write_whole(&self, memory: &Memory, buffer: &Buffer, data: &[u8]) -> Called<()> {
        let Some(image) = buffer.image() else { return self.write(memory, 0, data) };
        if let Some(behind) = memory.parent()? {
            return self.write(&behind, 0, data);
        }
        let (queue, raw, from) =
            (self.raw(), memory.raw(), data[..buffer.bytes()].as_ptr().cast_mut().cast());
        let (origin, region) = ([0; 3], image.extents);
        // SAFETY: the call blocks and only reads `data`, which holds the whole image.
        let event = unsafe {
            cl::enqueue_write_image(
                queue,
                raw,
                CL_BLOCKING,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                0,
                from,
                0,
                null(),
            )
        };
        event.map(Event::own).called("clEnqueueWriteImage").map(drop)
    }

    /// Lends `work` so many bytes of pinned host memory.
    pub fn with_pinned<T>(
        &self,
        context: &Context,
        bytes: usize,
        work: impl FnOnce(&mut [u8]) -> T,
    ) -> Called<T> {
        let (memory, mut host) = (Memory::pinned(context, bytes)?, std::ptr::null_mut());
        let (queue, raw, access) = (self.raw(), memory.raw(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the call blocks, and the buffer holds `bytes`.
        let mapped = unsafe {
            cl::enqueue_map_buffer(queue, raw, CL_BLOCKING, access, 0, bytes, &mut host, 0, null())
        };
        mapped.map(Event::own).called("clEnqueueMapBuffer")?;
        // SAFETY: the mapping is this long and ours alone, and it is written before it is read.
        let done = work(unsafe {
            host.cast::<u8>().write_bytes(1, bytes);
            std::slice::from_raw_parts_mut(host.cast(), bytes)
        });
        // SAFETY: the slice is gone.
        let unmapped = unsafe { cl::enqueue_unmap_mem_object(queue, raw, host, 0, null()) };
        unmapped.map(Event::own).called("clEnqueueUnmapMemObject")?.wait().map(|()| done)
    }

    /// # Safety
    /// With its present arguments, the kernel must stay inside its buffers.
    pub unsafe fn launch(&self, function: &Function, global: usize, local: usize) -> Called<Event> {
        // SAFETY: the caller's promise; both sizes have the one dimension that is stated.
        let event = unsafe {
            cl::enqueue_nd_range_kernel(
                self.raw(),
                function.raw(),
                1,
                null(),
                &global,
                &local,
                0,
                null(),
            )
        };
        event.map(Event::own).called("clEnqueueNDRangeKernel")
    }
}
