//! Buffers, images and samplers.

use crate::driver::{Driver, Handle, Word, code, is_ok};
use crate::state::{self, COUNTERS, Memory};
use crate::wire::counters::Total;
use std::time::Instant;

const USE_HOST_PTR: u64 = 1 << 3;
const COPY_HOST_PTR: u64 = 1 << 5;
const BUFFER: u32 = 0x10F0;

/// `cl_image_desc`.
#[repr(C)]
struct ImageDescription {
    shape: [usize; 8],
    parent: Handle,
}

hooks! { |driver, pass_on|
    fn clCreateBuffer(context: Word, flags: u64, size: Word, host: Word, error: Word) {
        create(driver, flags, pass_on)
    }

    fn clCreateBufferWithProperties(
        context: Word, list: Word, flags: u64, size: Word, host: Word, error: Word
    ) {
        create(driver, flags, pass_on)
    }

    fn clCreateSubBuffer(parent: Handle, flags: Word, kind: Word, region: *const [usize; 2], error: Word) {
        let buffer = pass_on();
        // SAFETY: the driver has taken it as a `cl_buffer_region`.
        if let Some([start, bytes]) = (buffer != 0).then(|| unsafe { *region }) {
            share(buffer, parent, |whole| Memory { start: whole.start + start, bytes, ..whole });
        }
        buffer
    }

    fn clCreateImage(
        context: Word, flags: u64, format: Word, about: *const ImageDescription, host: Word, error: Word
    ) {
        create_image(driver, flags, about, pass_on)
    }

    fn clCreateImageWithProperties(
        context: Word, list: Word, flags: u64, format: Word, about: *const ImageDescription,
        host: Word, error: Word
    ) {
        create_image(driver, flags, about, pass_on)
    }

    fn clCreateImage2D(
        context: Word, flags: u64, format: Word, width: Word, height: Word, pitch: Word, host: Word,
        error: Word
    ) {
        create(driver, flags, pass_on)
    }

    fn clCreateImage3D(
        context: Word, flags: u64, format: Word, width: Word, height: Word, depth: Word,
        pitch: Word, slice: Word, host: Word, error: Word
    ) {
        create(driver, flags, pass_on)
    }

    fn clRetainMemObject(memory: Handle) {
        let status = pass_on();
        is_ok(status).then(|| state::with(|state| state.memories.retain(memory)));
        status
    }

    fn clReleaseMemObject(memory: Handle) {
        state::with(|state| state.memories.release(memory));
        pass_on()
    }

    fn clCreateSampler(context: Word, normalized: Word, addressing: Word, filter: Word, error: Word) {
        add_sampler(pass_on())
    }

    fn clCreateSamplerWithProperties(context: Word, list: Word, error: Word) {
        add_sampler(pass_on())
    }

    fn clRetainSampler(sampler: Handle) {
        let status = pass_on();
        is_ok(status).then(|| state::with(|state| state.samplers.retain(sampler)));
        status
    }

    fn clReleaseSampler(sampler: Handle) {
        state::with(|state| state.samplers.release(sampler));
        pass_on()
    }
}

fn create(driver: Driver, flags: u64, pass_on: impl FnOnce() -> Handle) -> Handle {
    let (start, handle) = (Instant::now(), pass_on());
    if let Some(counters) = COUNTERS.filter(|_| flags & COPY_HOST_PTR != 0) {
        counters.add(Total::Transfers, 1);
        counters.add(Total::TransferNs, start.elapsed().as_nanos() as u64);
    }
    if let Some(memory) = (handle != 0).then(|| locate(driver, handle, flags)).flatten() {
        state::with(|state| state.memories.add(handle, memory));
    }
    handle
}

fn locate(driver: Driver, handle: Handle, flags: u64) -> Option<Memory> {
    let query = Driver::clGetMemObjectInfo;
    let image = (driver.ask::<u32>(query, handle, code::MEM_TYPE)? != BUFFER).then_some(handle);
    let mut bytes: usize = driver.ask(query, handle, code::MEM_SIZE)?;
    if flags & USE_HOST_PTR == 0 {
        return Some(Memory { owner: handle, start: 0, bytes, image });
    }
    if image.is_some() {
        let pitch: usize = driver.ask(Driver::clGetImageInfo, handle, code::IMAGE_ROW_PITCH)?;
        let [_, rows, planes] = driver.image_region(handle)?;
        bytes = bytes.max(pitch * rows * planes);
    }
    Some(Memory { owner: 0, start: driver.ask(query, handle, code::MEM_HOST_PTR)?, bytes, image })
}

fn create_image(
    driver: Driver,
    flags: u64,
    about: *const ImageDescription,
    pass_on: impl FnOnce() -> Handle,
) -> Handle {
    // SAFETY: it is null, or the driver is about to read it too.
    match unsafe { about.as_ref() }.map_or(0, |about| about.parent) {
        0 => create(driver, flags, pass_on),
        parent => {
            let image = pass_on();
            (image != 0).then(|| share(image, parent, |it| Memory { image: Some(image), ..it }));
            image
        }
    }
}

fn share(handle: Handle, parent: Handle, part: impl FnOnce(Memory) -> Memory) {
    state::with(|state| state.memories.add(handle, part(*state.memories.get(parent)?)));
}

fn add_sampler(sampler: Handle) -> Handle {
    (sampler != 0).then(|| state::with(|state| state.samplers.add(sampler, ())));
    sampler
}
