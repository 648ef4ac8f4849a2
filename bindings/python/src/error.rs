//! cltune's errors as Python's.

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

pyo3::create_exception!(
    cltune,
    Error,
    PyException,
    "What has failed in cltune, where, and what to try."
);

pub fn raised(error: cltune::Error) -> PyErr {
    Error::new_err(error.to_string())
}
