//! Driver objects that are released when dropped.

use std::ffi::c_void;

/// Any OpenCL handle, as C sees it.
pub(crate) type Raw = *mut c_void;

macro_rules! handles {
    ($($name:ident => $release:path;)*) => {$(
        #[derive(Debug)]
        pub(crate) struct $name(Raw);

        impl $name {
            /// Takes over one reference to a live object, straight from the call that gave it.
            pub(super) fn own(raw: Raw) -> Self {
                $name(raw)
            }

            pub fn raw(&self) -> Raw {
                self.0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: this value holds one reference. A failure leaves nothing to be done.
                let _ = unsafe { $release(self.0) };
            }
        }

        // SAFETY: OpenCL objects may be used from any thread.
        unsafe impl Send for $name {}
        // SAFETY: every call is thread-safe but clSetKernelArg, which is only made through `&mut`.
        unsafe impl Sync for $name {}
    )*};
}

handles! {
    Context => opencl3::context::context::release_context;
    Queue => opencl3::command_queue::release_command_queue;
    Program => opencl3::program::release_program;
    Function => opencl3::kernel::release_kernel;
    Memory => opencl3::memory::release_mem_object;
    SamplerHandle => cl3::sampler::release_sampler;
    Event => opencl3::event::release_event;
}

/// A device's handle. Root devices are never released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DeviceHandle(pub(super) Raw);

// SAFETY: OpenCL objects may be used from any thread.
unsafe impl Send for DeviceHandle {}
// SAFETY: as above; a device has no state to race on.
unsafe impl Sync for DeviceHandle {}

/// An event list in the form that the enqueue calls take. An empty one must be null.
pub(super) fn wait_list(events: &[Raw]) -> (u32, *const Raw) {
    (events.len() as u32, if events.is_empty() { std::ptr::null() } else { events.as_ptr() })
}
