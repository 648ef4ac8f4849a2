//! Kernels, their arguments and their launches.

use crate::driver::{Driver, Handle, Word, code, is_ok, items};
use crate::launch::Launch;
use crate::state::{self, Arg, Build, COUNTERS, Kernel, KernelFunction, SETUP};
use crate::wire::reason::Reason;
use crate::wire::{Task, counters};
use crate::{record, replace};
use std::ffi::{CStr, c_char};
use std::sync::{Arc, OnceLock};

hooks! { |driver, pass_on|
    fn clCreateKernel(program: Handle, name: Word, error: Word) {
        let kernel = pass_on();
        state::guarded(|| add(driver, program, kernel));
        kernel
    }

    fn clCreateKernelsInProgram(program: Handle, room: u32, kernels: *const Handle, count: *mut u32) {
        let mut own_count = 0u32;
        let count = if count.is_null() { &raw mut own_count } else { count };
        // SAFETY: the driver writes so many kernels, if it succeeds.
        unsafe {
            let status = call!(driver.clCreateKernelsInProgram(program, room, kernels, count));
            for &kernel in items(kernels, if is_ok(status) { room.min(*count) as usize } else { 0 }) {
                state::guarded(|| add(driver, program, kernel));
            }
            status
        }
    }

    fn clCloneKernel(original: Handle, error: Word) {
        let kernel = pass_on();
        if kernel != 0 {
            state::with(|state| state.kernels.add(kernel, state.kernels.get(original)?.clone()));
        }
        kernel
    }

    fn clRetainKernel(kernel: Handle) {
        let status = pass_on();
        is_ok(status).then(|| state::with(|state| state.kernels.retain(kernel)));
        status
    }

    fn clReleaseKernel(kernel: Handle) {
        state::with(|state| state.kernels.release(kernel));
        pass_on()
    }

    fn clSetKernelArg(kernel: Handle, place: u32, size: usize, value: *const u8) {
        let status = pass_on();
        set(kernel, place, |arg| match arg {
            // Drivers differ in what a failure leaves.
            _ if !is_ok(status) => *arg = Arg::Unknown,
            _ if value.is_null() => *arg = Arg::Absent(size),
            // SAFETY: the driver has read as much.
            Arg::Value(old) => unsafe { items(value, size) }.clone_into(old),
            // SAFETY: the same.
            _ => *arg = Arg::Value(unsafe { items(value, size) }.into()),
        });
        status
    }

    fn clSetKernelArgSVMPointer(kernel: Handle, place: u32, pointer: Word) {
        set(kernel, place, |arg| *arg = Arg::Unknown);
        pass_on()
    }

    fn clSetKernelExecInfo(kernel: Handle, setting: Word, size: Word, value: Word) {
        state::with(|state| state.kernels.get_mut(kernel).map(|it| it.has_settings = true));
        pass_on()
    }

    fn clGetExtensionFunctionAddress(name: *const c_char) {
        note_extension(name, pass_on())
    }

    fn clGetExtensionFunctionAddressForPlatform(platform: Word, name: *const c_char) {
        note_extension(name, pass_on())
    }

    fn clEnqueueNDRangeKernel(
        queue: Handle, kernel: Handle, dimensions: u32, offset: *const usize, global: *const usize,
        local: *const usize, wait_count: u32, wait_list: *const Handle, event: *mut Handle
    ) {
        let launch = Launch {
            driver, queue, kernel, dimensions, offset, global, local, wait_count, wait_list, event,
        };
        match SETUP.as_ref().filter(|_| launch.has_work()).map(|setup| &setup.task) {
            Some(Task::Record { .. }) => record::launch(launch),
            Some(Task::Run { .. }) => replace::launch(launch),
            None => pass_on(),
        }
    }
}

fn add(driver: Driver, program: Handle, kernel: Handle) -> Option<Kernel> {
    (kernel != 0).then_some(())?;
    let build = state::with(|state| Some(state.programs.get(program)?.build.clone()));
    let build = build.unwrap_or_else(|| Build::new(0, Err(Reason::NoSource)));
    let name = driver.ask_text(Driver::clGetKernelInfo, kernel, code::KERNEL_NAME)?;
    let rules = replace::rules_for(&build, &name);
    // Nothing needs to know of it.
    (rules.is_ok() || COUNTERS.is_some()).then_some(())?;
    let count: u32 = driver.ask(Driver::clGetKernelInfo, kernel, code::KERNEL_NUM_ARGS)?;
    let key = build.source.as_ref().map_or("", |(_, key)| key);
    let id = counters::id(format!("{key} {name}").as_bytes());
    let function = Arc::new(KernelFunction { name, build, id, rules, row: OnceLock::new() });
    let args = Arc::new(vec![Arg::Unknown; count as usize]);
    state::with(|state| state.kernels.add(kernel, Kernel { function, args, has_settings: false }))
}

fn set(kernel: Handle, place: u32, change: impl FnOnce(&mut Arg)) {
    state::with(|state| {
        Arc::make_mut(&mut state.kernels.get_mut(kernel)?.args).get_mut(place as usize).map(change)
    });
}

fn note_extension(name: *const c_char, function: Word) -> Word {
    // SAFETY: the driver has found a function by this name.
    if function != 0 && unsafe { CStr::from_ptr(name) }.to_bytes().starts_with(b"clSetKernel") {
        state::with(|state| Some(std::mem::replace(&mut state.may_miss_arguments, true)));
    }
    function
}
