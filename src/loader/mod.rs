//! Applies a profile's winners on the application's own context.

mod binding;
#[cfg(feature = "capi")]
mod capi;
pub mod handle;
mod kernel;
mod overlap;
mod rewritten;
mod run;

pub use kernel::Kernel;
pub use run::Run;

use crate::error::{ErrorKind, Result};
use crate::opencl::cache::Slot;
use crate::opencl::handle::{Context, DeviceHandle, Memory, Program};
use crate::opencl::runner::Runner;
use crate::profile::Profile;
use crate::profile::choice::Accept;
use crate::spec::device::Device;
use crate::spec::plan::{Plan, Role};
use crate::spec::problem::Problem;
use std::collections::HashMap;
use std::ffi::c_void;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

/// Builds a profile's kernel for one context and device. Each distinct program is built once.
///
/// It can be shared between threads, and its clones share their built programs.
#[derive(Clone, Debug)]
pub struct Loader {
    profile: Profile,
    accept: Accept,
    cache: Option<PathBuf>,
    target: Arc<Target>,
}

/// The spec's hash and the program's key.
type ProgramKey = (String, String);

#[derive(Debug)]
struct Target {
    context: Context,
    handle: DeviceHandle,
    device: Device,
    /// A refusal is kept too, so that it is not paid for again.
    programs: Mutex<HashMap<ProgramKey, Result<Arc<Program>>>>,
}

impl Loader {
    /// Takes a reference of its own to `context`, and leaves yours as it is.
    ///
    /// # Errors
    /// If a handle is null, or the driver does not answer.
    ///
    /// # Safety
    /// `context` must be a valid `cl_context`, and `device` a `cl_device_id` in it.
    pub unsafe fn new(
        profile: &Profile,
        context: *mut c_void,
        device: *mut c_void,
    ) -> Result<Loader> {
        if context.is_null() {
            return Err(ErrorKind::Argument.error("the context is null"));
        }
        // SAFETY: the caller's promise.
        let (described, handle, context) = unsafe {
            (Device::from_handle(device)?, DeviceHandle::new(device), Context::retain(context)?)
        };
        let target = Target { context, handle, device: described, programs: Mutex::default() };
        Ok(Loader {
            profile: profile.clone(),
            accept: Accept::default(),
            cache: None,
            target: Arc::new(target),
        })
    }

    /// Sets the weakest match for which a winner is served.
    #[must_use]
    pub fn accept(mut self, accept: Accept) -> Loader {
        self.accept = accept;
        self
    }

    /// Keeps built programs in this folder, so that the next start need not compile them.
    ///
    /// This is the only thing that a loader ever writes. A file that is damaged, or from another
    /// driver, is built anew, and a folder that cannot be written is done without. What is in the
    /// folder runs as code, so only you should be able to write to it.
    #[must_use]
    pub fn cache_in(mut self, folder: impl Into<PathBuf>) -> Loader {
        self.cache = Some(folder.into());
        self
    }

    /// Looks up the config for a problem, builds it, and allocates its scratch buffers.
    ///
    /// If the driver refuses a rewritten kernel, your own source takes its place, and if it refuses a
    /// tuned config, the baseline does. [`Kernel::choice`] says so.
    ///
    /// # Errors
    /// If the lookup fails, or the baseline cannot be built either.
    pub fn prepare(&self, problem: &Problem) -> Result<Kernel> {
        let choice = self.profile.lookup_accepting(&self.target.device, problem, self.accept)?;
        Kernel::new(self.clone(), problem.clone(), choice)
    }

    fn runner(&self, plan: &Plan) -> Result<Runner> {
        let Target { context, handle, device, programs } = &*self.target;
        plan.check_limits(device).map_err(|why| ErrorKind::Argument.error(why))?;
        let built = plan.preludes().map(|prelude| {
            let mut programs = programs.lock().unwrap_or_else(PoisonError::into_inner);
            let key = (plan.spec.hash.clone(), plan.program_key(&prelude));
            let build = || {
                let source = prelude + &plan.spec.bundle.source;
                match &self.cache {
                    Some(folder) => Slot::new(folder, device, &source, plan.options())
                        .load_or_build(context, *handle),
                    None => Program::build(context, *handle, &source, plan.options()),
                }
            };
            programs.entry(key).or_insert_with(|| build().map(Arc::new)).clone()
        });
        let built: Vec<Arc<Program>> = built.collect::<Result<_>>()?;
        let mut runner = Runner::new(&built, plan.clone(), context, *handle, device)
            .map_err(|why| ErrorKind::Device.error(why.to_string()))?;
        for (index, buffer) in
            plan.buffers().iter().enumerate().filter(|(_, buffer)| buffer.role() == Role::Scratch)
        {
            runner.set_buffer(index, Memory::like(context, buffer)?)?;
        }
        Ok(runner)
    }
}
