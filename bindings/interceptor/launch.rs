//! One call of `clEnqueueNDRangeKernel`, as the program made it.

use crate::driver::{Driver, Handle, Word, code, items};
use crate::state;
use crate::wire::launch::DeviceName;

/// Its pointers are the program's, and are valid until the hook returns.
#[derive(Clone, Copy)]
pub struct Launch {
    pub driver: Driver,
    pub queue: Handle,
    pub kernel: Handle,
    pub dimensions: u32,
    pub offset: *const usize,
    pub global: *const usize,
    pub local: *const usize,
    pub wait_count: u32,
    pub wait_list: *const Handle,
    pub event: *mut Handle,
}

impl Launch {
    pub fn enqueue(self) -> Word {
        let Launch { driver, queue, kernel, dimensions, offset, global, local, .. } = self;
        let Launch { wait_count, wait_list, event, .. } = self;
        // SAFETY: each is the program's own argument, or stands for it.
        unsafe {
            call!(driver.clEnqueueNDRangeKernel(
                queue, kernel, dimensions, offset, global, local, wait_count, wait_list, event
            ))
        }
    }

    /// Whether it has any work-items. If not, the driver refuses it or does nothing.
    pub fn has_work(&self) -> bool {
        (1..=3).contains(&self.dimensions) && !self.global.is_null() && !self.global().contains(&0)
    }

    pub fn global(&self) -> &[usize] {
        self.sizes(self.global)
    }

    /// Empty if the driver chooses.
    pub fn local(&self) -> &[usize] {
        self.sizes(self.local)
    }

    /// Empty if all are 0.
    pub fn offset(&self) -> &[usize] {
        Some(self.sizes(self.offset)).filter(|all| all.iter().any(|&it| it > 0)).unwrap_or(&[])
    }

    fn sizes(&self, first: *const usize) -> &[usize] {
        // SAFETY: each of its lists has one size for each dimension.
        unsafe { items(first, self.dimensions as usize) }
    }

    pub fn device(&self) -> Option<(Handle, &'static DeviceName)> {
        let device =
            self.driver.ask(Driver::clGetCommandQueueInfo, self.queue, code::QUEUE_DEVICE)?;
        Some((device, state::device_name(self.driver, device)?))
    }
}
