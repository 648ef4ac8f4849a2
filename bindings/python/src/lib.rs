//! `cltune._native`, which the package beside it wraps. `cltune/_native.pyi` has its types.

mod error;
mod loading;
mod request;
mod tuning;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use super::*;
    use std::ffi::OsString;

    #[pymodule_export]
    use crate::error::Error;
    #[pymodule_export]
    use crate::loading::{Kernel, Profile};
    #[pymodule_export]
    use crate::tuning::{Cancel, allows, count, devices, read_only, run_once, sweep};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| cltune::bindings::command(arguments))
    }
}
