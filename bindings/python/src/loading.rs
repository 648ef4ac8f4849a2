//! Profiles, and their kernels on the handles of another binding. Those come as integers, and the
//! Python side takes them only from objects that it keeps alive during the call.

use crate::error::raised;
use crate::request::Values;
use cltune::{Loader, bindings};
use pyo3::prelude::*;
use std::ffi::c_void;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[pyclass(frozen)]
pub struct Profile(pub cltune::Profile);

#[pyclass(frozen)]
pub struct Kernel(Mutex<cltune::Kernel>);

/// PyOpenCL gives a signed one.
fn handle(address: isize) -> *mut c_void {
    address as *mut c_void
}

#[pymethods]
impl Profile {
    #[staticmethod]
    fn from_file(path: PathBuf) -> PyResult<Profile> {
        cltune::Profile::from_file(path).map(Profile).map_err(raised)
    }

    #[staticmethod]
    fn from_store(kernel: &str, store: Option<PathBuf>) -> PyResult<Profile> {
        let store = store.map_or_else(cltune::default_store, Ok);
        store.and_then(|it| cltune::Profile::from_store(it, kernel)).map(Profile).map_err(raised)
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn winners(&self) -> String {
        bindings::winners_json(&self.0)
    }

    fn to_json(&self) -> PyResult<String> {
        bindings::profile_json(&self.0).map_err(raised)
    }

    fn prepare(
        &self,
        py: Python<'_>,
        context: isize,
        device: isize,
        values: Values,
    ) -> PyResult<Kernel> {
        let problem = values.problem()?;
        // SAFETY: both are those of one live queue.
        let prepare =
            || unsafe { Loader::new(&self.0, handle(context), handle(device)) }?.prepare(&problem);
        py.detach(prepare).map(|kernel| Kernel(Mutex::new(kernel))).map_err(raised)
    }
}

impl Kernel {
    fn locked(&self) -> MutexGuard<'_, cltune::Kernel> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Kernel {
    fn choice(&self) -> String {
        bindings::choice_json(self.locked().choice())
    }

    /// Gives an event whose reference the caller takes over.
    fn enqueue(
        &self,
        py: Python<'_>,
        queue: isize,
        buffers: Vec<(String, isize)>,
        scalars: Vec<(String, Vec<u8>)>,
        wait: Vec<isize>,
    ) -> PyResult<isize> {
        let enqueue = || {
            let mut kernel = self.locked();
            scalars.iter().try_for_each(|(name, bytes)| kernel.set_scalar_bytes(name, bytes))?;
            // SAFETY: each is the handle of a live object of its kind.
            unsafe {
                buffers
                    .iter()
                    .try_for_each(|(name, buffer)| kernel.set_buffer(name, handle(*buffer)))?;
                let run =
                    kernel.enqueue(handle(queue), &Vec::from_iter(wait.into_iter().map(handle)))?;
                Ok(run.into_event() as isize)
            }
        };
        py.detach(enqueue).map_err(raised)
    }
}
