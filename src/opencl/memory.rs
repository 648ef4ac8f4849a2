//! Buffers on a device.

use super::handle::{Context, Memory, Raw};
use super::status::{Call, Called};
use crate::spec::device::integer;
use crate::spec::plan::{Buffer, Role};
use opencl3::memory as cl;

/// Where a buffer starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    /// The handle of the buffer that holds it, or 0 for the host's memory.
    pub allocation: u64,
    /// In bytes.
    pub offset: u64,
}

impl Memory {
    pub fn new(context: &Context, bytes: usize) -> Called<Memory> {
        Memory::with_flags(context, bytes, cl::CL_MEM_READ_WRITE)
    }

    /// A buffer or an image, as a plan needs it.
    pub fn like(context: &Context, buffer: &Buffer) -> Called<Memory> {
        match buffer.image() {
            Some(image) => Memory::new_image(context, image, buffer.role() != Role::In),
            None => Memory::new(context, buffer.bytes()),
        }
    }

    pub(super) fn with_flags(context: &Context, bytes: usize, flags: u64) -> Called<Memory> {
        // SAFETY: there is no host pointer.
        let raw = unsafe { cl::create_buffer(context.raw(), flags, bytes, std::ptr::null_mut()) };
        raw.map(Memory::own).called("clCreateBuffer")
    }

    /// # Safety
    /// `raw` must be a valid `cl_mem`.
    pub unsafe fn retain(raw: Raw) -> Called<Memory> {
        // SAFETY: the caller's promise.
        unsafe { cl::retain_mem_object(raw) }.map(|()| Memory::own(raw)).called("clRetainMemObject")
    }

    pub fn share(&self) -> Called<Memory> {
        // SAFETY: `self` keeps the buffer alive.
        unsafe { Memory::retain(self.raw()) }
    }

    pub fn bytes(&self) -> Called<u64> {
        self.number(cl::CL_MEM_SIZE)
    }

    pub fn belongs_to(&self, context: &Context) -> Called<bool> {
        Ok(self.number(cl::CL_MEM_CONTEXT)? == context.raw() as u64)
    }

    pub fn location(&self) -> Called<Location> {
        if let Some(parent) = self.parent()? {
            let Location { allocation, offset } = parent.location()?;
            return Ok(Location { allocation, offset: offset + self.number(cl::CL_MEM_OFFSET)? });
        }
        Ok(match self.number(cl::CL_MEM_FLAGS)? & cl::CL_MEM_USE_HOST_PTR {
            0 => Location { allocation: self.raw() as u64, offset: 0 },
            _ => Location { allocation: 0, offset: self.number(cl::CL_MEM_HOST_PTR)? },
        })
    }

    /// The buffer that a sub-buffer or an image was made from.
    pub(super) fn parent(&self) -> Called<Option<Memory>> {
        let raw = self.number(cl::CL_MEM_ASSOCIATED_MEMOBJECT)? as usize as Raw;
        // SAFETY: `self` keeps it alive.
        (!raw.is_null()).then(|| unsafe { Memory::retain(raw) }).transpose()
    }

    /// Whether kernels may read it, and whether they may write it.
    pub fn access(&self) -> Called<(bool, bool)> {
        let flags = self.number(cl::CL_MEM_FLAGS)?;
        Ok((flags & cl::CL_MEM_WRITE_ONLY == 0, flags & cl::CL_MEM_READ_ONLY == 0))
    }

    pub(super) fn number(&self, code: u32) -> Called<u64> {
        Ok(integer(&cl::get_mem_object_data(self.raw(), code).called("clGetMemObjectInfo")?)
            .unwrap_or(0))
    }
}
