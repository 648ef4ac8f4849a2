//! OpenCL's handles, each with a type of its own, so that two cannot change places.
//!
//! They only label a raw pointer of any OpenCL binding, and own nothing.
//!
//! ```compile_fail,E0308
//! use cltune::{Loader, Profile, handle};
//!
//! fn swapped(profile: &Profile, context: handle::Context, device: handle::Device) {
//!     let _ = unsafe { Loader::on(profile, device, context) };
//! }
//! ```

use super::{Kernel, Loader, Run};
use crate::error::Result;
use crate::profile::Profile;
use std::ffi::c_void;

/// A `cl_context`.
#[derive(Clone, Copy, Debug)]
pub struct Context(pub *mut c_void);

/// A `cl_device_id`.
#[derive(Clone, Copy, Debug)]
pub struct Device(pub *mut c_void);

/// A `cl_command_queue`.
#[derive(Clone, Copy, Debug)]
pub struct Queue(pub *mut c_void);

/// A `cl_mem`: a buffer or an image.
#[derive(Clone, Copy, Debug)]
pub struct Memory(pub *mut c_void);

/// A `cl_event`.
#[derive(Clone, Copy, Debug)]
pub struct Event(pub *mut c_void);

impl Loader {
    /// [`new`](Loader::new), with typed handles.
    ///
    /// # Errors
    /// As for `new`.
    ///
    /// # Safety
    /// As for `new`.
    pub unsafe fn on(profile: &Profile, context: Context, device: Device) -> Result<Loader> {
        // SAFETY: the caller's promise.
        unsafe { Loader::new(profile, context.0, device.0) }
    }
}

impl Kernel {
    /// [`set_buffer`](Kernel::set_buffer), with a typed handle.
    ///
    /// # Errors
    /// As for `set_buffer`.
    ///
    /// # Safety
    /// As for `set_buffer`.
    pub unsafe fn bind(&mut self, name: &str, memory: Memory) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.set_buffer(name, memory.0) }
    }

    /// [`enqueue`](Kernel::enqueue), with typed handles.
    ///
    /// # Errors
    /// As for `enqueue`.
    ///
    /// # Safety
    /// As for `enqueue`.
    pub unsafe fn enqueue_on(&mut self, queue: Queue, wait: &[Event]) -> Result<Run> {
        // SAFETY: the caller's promise.
        unsafe { self.enqueue(queue.0, &Vec::from_iter(wait.iter().map(|event| event.0))) }
    }
}
