//! Builds a rewritten kernel, gives it the program's arguments, and launches it.

use super::choice::{Choice, value_of};
use crate::driver::{Driver, Handle, Word, code, is_ok};
use crate::launch::Launch;
use crate::os;
use crate::state::{self, Arg, Build, Kernel, SETUP};
use crate::wire::cache;
use crate::wire::formula::Formula;
use crate::wire::reason::Reason;
use crate::wire::rule::{Expected, Rewritten};
use std::ffi::CString;
use std::ptr::null;
use std::sync::Mutex;

/// A program's built variants that no thread is using. They go when the program does, so that they keep
/// no context alive. It is only locked within the one lock, so that no fork finds it locked.
#[derive(Default)]
pub struct Spares(Mutex<Vec<Built>>);

struct Built {
    driver: Driver,
    of: &'static Rewritten,
    device: Handle,
    /// 0 if it cannot be built.
    kernel: Handle,
}

pub fn enqueue(launch: &Launch, kernel: &Kernel, choice: &Choice) -> Result<(), Reason> {
    let value = |formula: &Formula| formula.value(&|input| value_of(input, launch, kernel));
    let mut global = [1usize; 3];
    for (size, formula) in global.iter_mut().zip(&choice.variant.global) {
        *size = value(formula).and_then(|it| it.try_into().ok()).ok_or(Reason::Conditions)?;
    }
    let local = &choice.variant.local;
    let dimensions = local.len() as u32;
    let own = Launch { dimensions, global: global.as_ptr(), local: local.as_ptr(), ..*launch };
    let Some(rewritten) = &choice.variant.rewritten else {
        return is_ok(own.enqueue()).then_some(()).ok_or(Reason::Refused);
    };

    let build = &kernel.function.build;
    let built = take(build, rewritten, choice.device.0).unwrap_or_else(|| {
        let kernel = make_kernel(launch.driver, build.context, choice, rewritten).unwrap_or(0);
        Built { driver: launch.driver, of: rewritten, device: choice.device.0, kernel }
    });
    let kept = choice.rule.args.iter().zip(kernel.args.iter());
    let kept = kept.filter(|(expected, _)| !matches!(expected, Expected::Local { .. }));
    let mut place = 0;
    let mut set = |size: usize, value: *const u8| {
        let driver = launch.driver;
        place += 1;
        // SAFETY: the value is null or has that size.
        is_ok(unsafe { call!(driver.clSetKernelArg(built.kernel, place - 1, size, value)) })
    };
    let is_done = built.kernel != 0
        && kept.into_iter().all(|(_, arg)| match arg {
            Arg::Value(bytes) => set(bytes.len(), bytes.as_ptr()),
            Arg::Absent(size) => set(*size, null()),
            Arg::Unknown => false,
        })
        && rewritten.more.iter().all(|formula| {
            let number = value(formula).and_then(|it| i32::try_from(it).ok());
            number.is_some_and(|number| set(4, number.to_ne_bytes().as_ptr()))
        })
        && is_ok(Launch { kernel: built.kernel, offset: null(), ..own }.enqueue());
    state::with(|_| build.spares.0.lock().ok().map(|mut spares| spares.push(built)));
    is_done.then_some(()).ok_or(Reason::Refused)
}

/// A thread that finds none builds its own, and so never waits for another.
fn take(build: &Build, of: &Rewritten, device: Handle) -> Option<Built> {
    state::with(|_| {
        let mut spares = build.spares.0.lock().ok()?;
        let place = spares.iter().position(|it| std::ptr::eq(it.of, of) && it.device == device)?;
        Some(spares.swap_remove(place))
    })
}

fn make_kernel(driver: Driver, context: Handle, choice: &Choice, of: &Rewritten) -> Option<Handle> {
    let ((device, name), options) = (choice.device, &choice.rule.options);
    let file = cache::variant(SETUP.as_ref()?.cache.as_ref(), name, options, &of.source);
    let (options, kernel) = (CString::new(&**options).ok()?, CString::new(&*of.kernel).ok()?);
    let devices = &raw const device;
    // SAFETY: each list has one item, and outlives its call. The kernel keeps its program alive.
    unsafe {
        let finish = |program: Handle, is_new: bool| {
            (program != 0).then_some(())?;
            let status = call!(driver.clBuildProgram(program, 1, devices, options.as_ptr(), 0, 0));
            if let Some(binary) =
                (is_new && is_ok(status)).then(|| binary(driver, program, device)).flatten()
            {
                let _ = os::write_private(&file, &cache::sealed(&binary));
            }
            let made =
                is_ok(status).then(|| call!(driver.clCreateKernel(program, kernel.as_ptr(), 0)));
            driver.clReleaseProgram(program);
            made.filter(|&kernel| kernel != 0)
        };
        let cached = cache::read_sealed(&file).and_then(|binary| {
            let (start, size) = (binary.as_ptr(), binary.len());
            let (start, size) = (&raw const start, &raw const size);
            finish(
                call!(driver.clCreateProgramWithBinary(context, 1, devices, size, start, 0, 0)),
                false,
            )
        });
        cached.or_else(|| {
            let (start, size) = (of.source.as_ptr(), of.source.len());
            finish(
                call!(driver.clCreateProgramWithSource(
                    context,
                    1,
                    &raw const start,
                    &raw const size,
                    0
                )),
                true,
            )
        })
    }
}

fn binary(driver: Driver, program: Handle, device: Handle) -> Option<Vec<u8>> {
    let query = Driver::clGetProgramInfo;
    let devices: Vec<Handle> = driver.ask_list(query, program, code::PROGRAM_DEVICES)?;
    let sizes: Vec<usize> = driver.ask_list(query, program, code::PROGRAM_BINARY_SIZES)?;
    let mut binaries = Vec::from_iter(sizes.into_iter().map(|size| vec![0u8; size]));
    let starts = Vec::from_iter(binaries.iter_mut().map(|binary| binary.as_mut_ptr() as Word));
    let (room, list) = (size_of_val(&starts[..]), starts.as_ptr());
    // SAFETY: each has the room that the driver asked for.
    let status =
        unsafe { call!(driver.clGetProgramInfo(program, code::PROGRAM_BINARIES, room, list, 0)) };
    let own = binaries.into_iter().nth(devices.iter().position(|&it| it == device)?)?;
    (is_ok(status) && !own.is_empty()).then_some(own)
}

impl Drop for Built {
    fn drop(&mut self) {
        // SAFETY: the kernel is this one's own.
        (self.kernel != 0).then(|| unsafe { self.driver.clReleaseKernel(self.kernel) });
    }
}
