//! Reads a buffer or an image into host memory, without waiting for it.

use super::timing::{self, Progress};
use crate::driver::{Driver, Handle, code, is_ok};
use crate::launch::Launch;
use crate::wire::launch::Arg;

const READ_WRITE: u64 = 1;
/// `CL_MEM_HOST_WRITE_ONLY` and `CL_MEM_HOST_NO_ACCESS`.
const HOST_MAY_NOT_READ: u64 = 1 << 7 | 1 << 9;

#[derive(Clone, Copy)]
pub struct Readable {
    handle: Handle,
    pub bytes: usize,
    /// Of an image.
    region: Option<[usize; 3]>,
}

pub struct Reading {
    driver: Driver,
    pub event: Handle,
    /// The driver writes here until the event has ended.
    bytes: Vec<u8>,
}

impl Readable {
    pub fn buffer(handle: Handle, bytes: usize) -> (Readable, Arg) {
        (Readable { handle, bytes, region: None }, Arg::Buffer { bytes })
    }

    pub fn image(driver: Driver, handle: Handle) -> Option<(Readable, Arg)> {
        let region = driver.image_region(handle)?;
        let pixel: usize = driver.ask(Driver::clGetImageInfo, handle, code::IMAGE_ELEMENT_SIZE)?;
        let [order, channel_type] =
            driver.ask(Driver::clGetImageInfo, handle, code::IMAGE_FORMAT)?;
        let kind = driver.ask(Driver::clGetMemObjectInfo, handle, code::MEM_TYPE)?;
        let bytes = pixel * region.iter().product::<usize>();
        let arg = Arg::Image { kind, order, channel_type, extents: region.into() };
        Some((Readable { handle, bytes, region: Some(region) }, arg))
    }

    /// On the launch's queue, after all that the launch waits for.
    pub fn read(self, context: Handle, after: &Launch) -> Option<Reading> {
        let Launch { driver, queue, wait_count: count, wait_list: list, .. } = *after;
        let Readable { handle, bytes: size, region } = self;
        let flags: u64 = driver.ask(Driver::clGetMemObjectInfo, handle, code::MEM_FLAGS)?;
        if flags & HOST_MAY_NOT_READ != 0 {
            return self.read_a_copy(context, after);
        }
        let (mut bytes, mut event) = (Vec::new(), 0);
        bytes.try_reserve_exact(size).ok()?;
        bytes.resize(size, 0);
        let (to, out, origin) = (bytes.as_mut_ptr(), &raw mut event, &[0usize; 3]);
        // SAFETY: the memory has room for it all, and a `Reading` keeps it until the driver is done.
        let status = unsafe {
            match &region {
                None => call!(
                    driver.clEnqueueReadBuffer(queue, handle, 0, 0, size, to, count, list, out)
                ),
                Some(region) => {
                    let (origin, region) = (origin.as_ptr(), region.as_ptr());
                    call!(driver.clEnqueueReadImage(
                        queue, handle, 0, origin, region, 0, 0, to, count, list, out
                    ))
                }
            }
        };
        is_ok(status).then(|| Reading { driver, event, bytes })
    }

    fn read_a_copy(self, context: Handle, after: &Launch) -> Option<Reading> {
        let Launch { driver, queue, wait_count: count, wait_list: list, .. } = *after;
        let (Readable { handle, bytes, region }, mut copied) = (self, 0);
        let (out, origin) = (&raw mut copied, &[0usize; 3]);
        // SAFETY: the copy has room for it all. The driver keeps it while a command needs it.
        unsafe {
            let copy = call!(driver.clCreateBuffer(context, READ_WRITE, bytes, 0, 0));
            (copy != 0).then_some(())?;
            let status = match &region {
                None => call!(
                    driver.clEnqueueCopyBuffer(queue, handle, copy, 0, 0, bytes, count, list, out)
                ),
                Some(region) => {
                    let (origin, region) = (origin.as_ptr(), region.as_ptr());
                    call!(driver.clEnqueueCopyImageToBuffer(
                        queue, handle, copy, origin, region, 0, count, list, out
                    ))
                }
            };
            let reading = is_ok(status).then(|| {
                let after = Launch { wait_count: 1, wait_list: out, ..*after };
                (
                    Readable::buffer(copy, bytes).0.read(context, &after),
                    timing::release(driver, *out),
                )
                    .0
            });
            driver.clReleaseMemObject(copy);
            reading?
        }
    }
}

impl Reading {
    pub fn progress(&self) -> Progress {
        timing::progress(self.driver, self.event)
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        (self.progress() == Progress::Done).then(|| &self.bytes[..])
    }
}

impl Drop for Reading {
    fn drop(&mut self) {
        if self.progress() == Progress::Waiting {
            std::mem::take(&mut self.bytes).leak();
        }
        timing::release(self.driver, self.event);
    }
}
