//! `cltune_loader` and `cltune_kernel`.

use super::boundary::{Text, accept, create, required, slice, status};
use super::choice::Described;
use crate::loader::{Kernel, Loader, binding};
use crate::profile::Profile;
use crate::spec::problem::Problem;
use std::ffi::{c_int, c_void};

#[unsafe(no_mangle)]
unsafe extern "C" fn cltune_loader_new(
    profile: Option<&Profile>,
    context: *mut c_void,
    device: *mut c_void,
    out: Option<&mut *mut Loader>,
) -> c_int {
    // SAFETY: the caller's promise.
    create(out, || unsafe { Loader::new(required(profile, "the profile")?, context, device) })
}

#[unsafe(no_mangle)]
extern "C" fn cltune_loader_accept(loader: Option<&mut Loader>, weakest: c_int) -> c_int {
    status(|| {
        let loader = required(loader, "the loader")?;
        *loader = loader.clone().accept(accept(weakest)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cltune_loader_cache_in(loader: Option<&mut Loader>, folder: Text) -> c_int {
    status(|| {
        let loader = required(loader, "the loader")?;
        *loader = loader.clone().cache_in(folder.get("the folder")?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cltune_loader_free(_: Option<Box<Loader>>) {}

#[unsafe(no_mangle)]
extern "C" fn cltune_loader_prepare(
    loader: Option<&Loader>,
    problem: Option<&Problem>,
    out: Option<&mut *mut Kernel>,
) -> c_int {
    create(out, || required(loader, "the loader")?.prepare(problem.unwrap_or(&Problem::new())))
}

#[unsafe(no_mangle)]
extern "C" fn cltune_kernel_choice(
    kernel: Option<&Kernel>,
    out: Option<&mut *mut Described>,
) -> c_int {
    create(out, || Ok(required(kernel, "the kernel")?.choice().into()))
}

#[unsafe(no_mangle)]
extern "C" fn cltune_kernel_buffer_size(
    kernel: Option<&Kernel>,
    name: Text,
    bytes: Option<&mut usize>,
) -> c_int {
    status(|| {
        let plan = required(kernel, "the kernel")?.choice().plan();
        *required(bytes, "the pointer for the result")? =
            binding::named(plan, name.get("the name")?)?.1.bytes();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cltune_kernel_set_buffer(
    kernel: Option<&mut Kernel>,
    name: Text,
    buffer: *mut c_void,
) -> c_int {
    // SAFETY: the caller's promise.
    status(|| unsafe { required(kernel, "the kernel")?.set_buffer(name.get("the name")?, buffer) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cltune_kernel_set_scalar(
    kernel: Option<&mut Kernel>,
    name: Text,
    size: usize,
    value: *const u8,
) -> c_int {
    status(|| {
        // SAFETY: the caller's promise.
        let value = unsafe { slice(value, size, "the value") }?;
        required(kernel, "the kernel")?.set_scalar_bytes(name.get("the name")?, value)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cltune_kernel_enqueue(
    kernel: Option<&mut Kernel>,
    queue: *mut c_void,
    wait_count: u32,
    wait: *const *mut c_void,
    event: *mut *mut c_void,
) -> c_int {
    // SAFETY: the caller's promise. `event` may point into `wait`, so it is written last.
    status(|| unsafe {
        let run = required(kernel, "the kernel")?
            .enqueue(queue, slice(wait, wait_count as usize, "the wait list")?)?;
        if !event.is_null() {
            event.write(run.into_event());
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cltune_kernel_free(_: Option<Box<Kernel>>) {}
