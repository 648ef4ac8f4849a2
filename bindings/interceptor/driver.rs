//! Calls to whatever lies below the interceptor.
//!
//! Every parameter and result of OpenCL is an integer or a pointer. On the 64-bit systems for which
//! this is built, each takes one register or stack slot, so all are passed on as words.

use crate::wire::launch::DeviceName;
use std::sync::OnceLock;

pub type Word = usize;
pub type Handle = usize;
/// Laid out as `cl_icd_dispatch`.
pub type Table = [Word; 149];

/// The stand-in has the first. A process may also hold several loaders, each with its layers.
pub static ROUTES: [OnceLock<Table>; 4] = [const { OnceLock::new() }; 4];

#[derive(Clone, Copy)]
pub struct Driver(pub &'static Table);

/// Calls a function with each argument as a word.
macro_rules! call {
    ($driver:ident.$name:ident($($argument:expr),*)) => {
        $driver.$name($($argument as $crate::driver::Word),*)
    };
}

macro_rules! word {
    ($parameter:ident) => {
        Word
    };
}

macro_rules! functions {
    ($($place:literal $name:ident $version:literal ($($parameter:ident)*))*) => {
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy)]
        pub enum Function { $($name = $place),* }

        pub const FUNCTIONS: &[(Function, &str)] = &[$((Function::$name, stringify!($name))),*];

        impl Driver {$(
            pub unsafe fn $name(self, $($parameter: Word),*) -> Word {
                type Pointer = Option<unsafe extern "C" fn($(word!($parameter)),*) -> Word>;
                // SAFETY: the table has this function here, or 0. The arguments are the caller's promise.
                unsafe {
                    match std::mem::transmute::<Word, Pointer>(self.0[$place]) {
                        Some(function) => function($($parameter),*),
                        None => missing(stringify!($name)),
                    }
                }
            }
        )*}
    };
}
include!("functions.rs");

/// What a function gives that the real library lacks.
fn missing(name: &str) -> Word {
    const PLATFORM_NOT_FOUND: isize = -1001;
    const INVALID_OPERATION: isize = -59;
    let gives_a_pointer = ["clCreate", "clLink", "clSVM", "clGetExtension", "clEnqueueMap"];
    match name {
        "clGetPlatformIDs" => PLATFORM_NOT_FOUND as Word,
        _ if name.contains("SubDevices") => INVALID_OPERATION as Word,
        _ if gives_a_pointer.iter().any(|start| name.starts_with(start)) => 0,
        _ => INVALID_OPERATION as Word,
    }
}

/// Whether a `cl_int` is `CL_SUCCESS`.
pub fn is_ok(status: Word) -> bool {
    status as i32 == 0
}

/// The parameters of the `clGet*Info` functions, from the OpenCL headers.
pub mod code {
    pub const PLATFORM_NAME: u32 = 0x0902;
    pub const DEVICE_COMPUTE_UNITS: u32 = 0x1002;
    pub const DEVICE_NAME: u32 = 0x102B;
    pub const DRIVER_VERSION: u32 = 0x102D;
    pub const DEVICE_PLATFORM: u32 = 0x1031;
    pub const QUEUE_DEVICE: u32 = 0x1091;
    pub const QUEUE_PROPERTIES: u32 = 0x1093;
    pub const QUEUE_PROPERTIES_ARRAY: u32 = 0x1098;
    pub const MEM_TYPE: u32 = 0x1100;
    pub const MEM_FLAGS: u32 = 0x1101;
    pub const MEM_SIZE: u32 = 0x1102;
    pub const MEM_HOST_PTR: u32 = 0x1103;
    pub const IMAGE_FORMAT: u32 = 0x1110;
    pub const IMAGE_ELEMENT_SIZE: u32 = 0x1111;
    pub const IMAGE_ROW_PITCH: u32 = 0x1112;
    pub const IMAGE_WIDTH: u32 = 0x1114;
    pub const IMAGE_HEIGHT: u32 = 0x1115;
    pub const IMAGE_DEPTH: u32 = 0x1116;
    pub const IMAGE_ARRAY_SIZE: u32 = 0x1117;
    pub const SAMPLER_NORMALIZED: u32 = 0x1152;
    pub const SAMPLER_ADDRESSING: u32 = 0x1153;
    pub const SAMPLER_FILTER: u32 = 0x1154;
    pub const PROGRAM_NUM_DEVICES: u32 = 0x1162;
    pub const PROGRAM_DEVICES: u32 = 0x1163;
    pub const PROGRAM_BINARY_SIZES: u32 = 0x1165;
    pub const PROGRAM_BINARIES: u32 = 0x1166;
    pub const KERNEL_NAME: u32 = 0x1190;
    pub const KERNEL_NUM_ARGS: u32 = 0x1191;
    pub const EVENT_QUEUE: u32 = 0x11D0;
    pub const EVENT_STATUS: u32 = 0x11D3;
    pub const PROFILING_START: u32 = 0x1282;
    pub const PROFILING_END: u32 = 0x1283;
}

/// One of the `clGet*Info` functions that take an object and a code.
pub type Query = unsafe fn(Driver, Word, Word, Word, Word, Word) -> Word;

/// Each handle that these take must be one that the program could pass at this moment.
impl Driver {
    pub fn of_route(route: usize) -> Driver {
        Driver(ROUTES[route].get().unwrap_or(&[0; 149]))
    }

    /// `T` is a number, or an array of numbers.
    pub fn ask<T: Copy + Default>(self, query: Query, object: Handle, code: u32) -> Option<T> {
        let mut value = T::default();
        // SAFETY: the driver is told how much room there is.
        let status =
            unsafe { query(self, object, code as Word, size_of::<T>(), &raw mut value as Word, 0) };
        is_ok(status).then_some(value)
    }

    pub fn ask_list<T: Copy + Default>(
        self,
        query: Query,
        of: Handle,
        code: u32,
    ) -> Option<Vec<T>> {
        let mut size = 0usize;
        // SAFETY: only the size is written.
        is_ok(unsafe { query(self, of, code as Word, 0, 0, &raw mut size as Word) })
            .then_some(())?;
        let mut list = vec![T::default(); size.div_ceil(size_of::<T>())];
        // SAFETY: the list has room for that size.
        is_ok(unsafe { query(self, of, code as Word, size, list.as_mut_ptr() as Word, 0) })
            .then_some(list)
    }

    pub fn ask_text(self, query: Query, object: Handle, code: u32) -> Option<String> {
        let bytes: Vec<u8> = self.ask_list(query, object, code)?;
        Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).trim().into())
    }

    pub fn device_name(self, device: Handle) -> Option<DeviceName> {
        let query = Driver::clGetDeviceInfo;
        let platform = self.ask(query, device, code::DEVICE_PLATFORM)?;
        Some(DeviceName {
            name: self.ask_text(query, device, code::DEVICE_NAME)?,
            platform: self.ask_text(Driver::clGetPlatformInfo, platform, code::PLATFORM_NAME)?,
            driver: self.ask_text(query, device, code::DRIVER_VERSION)?,
            compute_units: self.ask::<u32>(query, device, code::DEVICE_COMPUTE_UNITS)?.into(),
        })
    }

    /// An image's width, its height or number of rows, and its depth or number of planes.
    pub fn image_region(self, image: Handle) -> Option<[usize; 3]> {
        let extent = |code| self.ask::<usize>(Driver::clGetImageInfo, image, code);
        let mut region = [extent(code::IMAGE_WIDTH)?, 1, 1];
        let kind: u32 = self.ask(Driver::clGetMemObjectInfo, image, code::MEM_TYPE)?;
        let further: &[u32] = match kind {
            0x10F1 => &[code::IMAGE_HEIGHT],
            0x10F2 => &[code::IMAGE_HEIGHT, code::IMAGE_DEPTH],
            0x10F3 => &[code::IMAGE_HEIGHT, code::IMAGE_ARRAY_SIZE],
            0x10F5 => &[code::IMAGE_ARRAY_SIZE],
            _ => &[],
        };
        for (own, &code) in region[1..].iter_mut().zip(further) {
            *own = extent(code)?;
        }
        Some(region)
    }
}

/// The items behind a pointer that may be null.
///
/// # Safety
/// Any other pointer must lead to so many.
pub unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if first.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

/// Answers a `clGet*Info` call.
///
/// # Safety
/// `out` must be null or have `room` bytes, and `size` must be null or valid.
pub unsafe fn answer<T>(value: &[T], room: usize, out: *mut u8, size: *mut usize) -> Word {
    const INVALID_VALUE: isize = -30;
    let bytes = size_of_val(value);
    if !out.is_null() && room < bytes {
        return INVALID_VALUE as Word;
    }
    // SAFETY: the caller's promise.
    unsafe {
        if !out.is_null() {
            out.copy_from(value.as_ptr().cast(), bytes);
        }
        if !size.is_null() {
            size.write(bytes);
        }
    }
    0
}
