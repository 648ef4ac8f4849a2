//! Sweeps, with the interpreter free to do other work.

use crate::error::raised;
use crate::loading::Profile;
use crate::request::{Settings, Subject, Values};
use cltune::{Outputs, Progress, bindings};
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Between two reports that bring no trial.
const PAUSE: Duration = Duration::from_millis(200);

#[pyclass(frozen)]
pub struct Cancel(cltune::Cancel);

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Cancel {
        Cancel(cltune::Cancel::default())
    }

    fn request(&self) {
        self.0.request();
    }
}

/// Calls Python from the sweep. The first exception cancels it.
struct Caller<'a> {
    cancel: &'a cltune::Cancel,
    exception: Mutex<Option<PyErr>>,
}

impl Caller<'_> {
    fn call<T>(&self, work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Option<T> {
        let fail = |exception| {
            self.cancel.request();
            self.exception.lock().map(|mut first| _ = first.get_or_insert(exception))
        };
        Python::attach(work).map_err(fail).ok()
    }
}

/// `check` has its name, the buffers that it wants if not all, and a function of those.
#[pyfunction]
pub fn sweep(
    py: Python<'_>,
    request: (Subject, Settings, Values),
    cancel: &Cancel,
    on_progress: Py<PyAny>,
    check: Option<(String, Option<Vec<String>>, Py<PyAny>)>,
) -> PyResult<(String, Profile)> {
    let (subject, settings, values) = request;
    let (caller, last) =
        (&Caller { cancel: &cancel.0, exception: Mutex::default() }, Mutex::new(Instant::now()));
    let tell = |progress: &Progress| {
        if let Ok(mut last) = last.lock()
            && (progress.trial.is_some() || last.elapsed() > PAUSE)
        {
            *last = Instant::now();
            caller.call(|py| on_progress.call1(py, (bindings::progress_json(progress),)).map(drop));
        }
    };
    let mut spec = subject.spec()?;
    if let Some((name, wanted, function)) = &check {
        spec = spec.check(name, move |outputs: &mut Outputs<'_>| {
            let names = wanted.clone().unwrap_or_else(|| bindings::buffer_names(outputs));
            let read = names.iter().map(|name| Ok((name, bindings::read(outputs, name)?)));
            let buffers = read.collect::<Result<BTreeMap<_, _>, cltune::Error>>()?;
            // After an exception the sweep is cancelled, and so stores no verdict.
            Ok(caller.call(|py| function.call1(py, (buffers,))?.is_truthy(py)) == Some(true))
        });
    }
    let (tuner, problem) =
        (settings.tuner()?.cancel_by(&cancel.0).on_progress(tell), values.problem()?);
    let swept = py.detach(|| tuner.sweep(&spec, &problem));
    if let Some(exception) = caller.exception.lock().ok().and_then(|mut it| it.take()) {
        return Err(exception);
    }
    swept.map(|it| (bindings::sweep_json(&it), Profile(it.profile().clone()))).map_err(raised)
}

#[pyfunction]
pub fn run_once(
    py: Python<'_>,
    subject: Subject,
    settings: Settings,
    cancel: &Cancel,
    names: Vec<String>,
) -> PyResult<Vec<Vec<u8>>> {
    let (spec, tuner) = (subject.spec()?, settings.tuner()?.cancel_by(&cancel.0));
    py.detach(|| bindings::run_once(&tuner, &spec, &names)).map_err(raised)
}

#[pyfunction]
pub fn read_only(
    subject: Subject,
    kernel: &str,
    defines: Vec<(String, String)>,
) -> PyResult<Vec<usize>> {
    bindings::read_only(&subject.spec()?, kernel, defines).map_err(raised)
}

#[pyfunction]
pub fn devices(py: Python<'_>) -> PyResult<String> {
    py.detach(bindings::devices).map_err(raised)
}

#[pyfunction]
pub fn count(subject: Subject) -> PyResult<u64> {
    bindings::count(&subject.spec()?).map_err(raised)
}

#[pyfunction]
pub fn allows(subject: Subject, configs: &str) -> PyResult<Vec<bool>> {
    bindings::allows(&subject.spec()?, configs).map_err(raised)
}
