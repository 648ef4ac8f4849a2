//! The dataclasses of `cltune/_request.py`, as a spec and a tuner.

use crate::error::raised;
use cltune::{Problem, Rewrite, Scalar, Spec, Strategy, Tuner, bindings};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

#[derive(FromPyObject)]
pub struct Subject {
    /// What `text` is.
    form: String,
    text: PathBuf,
    files: BTreeMap<String, String>,
    kernel: Option<String>,
    defines: BTreeMap<String, String>,
    rewrite: Option<String>,
    data: Vec<Data>,
    scalars: BTreeMap<String, Number>,
}

#[derive(FromPyObject)]
struct Data {
    name: String,
    is_answer: bool,
    element: String,
    content: PyBuffer<u8>,
}

#[derive(FromPyObject, Clone, Copy)]
enum Number {
    Integer(i64),
    Float(f64),
}

#[derive(FromPyObject)]
pub struct Settings {
    store: Option<PathBuf>,
    device: Option<String>,
    budget: Option<f64>,
    evals: Option<u64>,
    strategy: String,
    seed: Option<u64>,
    timeout: Option<f64>,
    fresh: bool,
    required: String,
}

#[derive(FromPyObject)]
pub struct Values {
    size: BTreeMap<String, u64>,
    types: BTreeMap<String, String>,
}

fn refusal(option: &str, expected: &str) -> PyErr {
    PyValueError::new_err(format!("`{option}` must be {expected}"))
}

impl Subject {
    pub fn spec(&self) -> PyResult<Spec<'_>> {
        let text = self.text.to_string_lossy();
        let files = Vec::from_iter(self.files.iter().map(|(name, text)| (&**name, &**text)));
        let spec = match &*self.form {
            "file" => Spec::from_file(&self.text),
            "toml" => Spec::from_text(&text, &files),
            "source" => Ok(Spec::from_source(&text)),
            _ => Spec::built_in(&text),
        };
        let mut spec =
            self.kernel.iter().fold(spec.map_err(raised)?, |spec, name| spec.kernel(name));
        spec = self.defines.iter().fold(spec, |spec, (name, tokens)| spec.define(name, tokens));
        spec = self.scalars.iter().fold(spec, |spec, (name, number)| match *number {
            Number::Integer(value) => spec.scalar(name, Scalar::from(value)),
            Number::Float(value) => spec.scalar(name, Scalar::from(value)),
        });
        for data in &self.data {
            bindings::add_data(&mut spec, &data.name, data.is_answer, &data.element, data.bytes()?)
                .map_err(raised)?;
        }
        Ok(match self.rewrite.as_deref() {
            None => spec,
            Some("True") => spec.rewrite(Rewrite::Any),
            Some("False") => spec.rewrite(Rewrite::Off),
            Some("exact") => spec.rewrite(Rewrite::Exact),
            Some(_) => return Err(refusal("rewrite", "True, False or \"exact\"")),
        })
    }
}

impl Data {
    fn bytes(&self) -> PyResult<&[u8]> {
        if self.content.len_bytes() == 0 || !self.content.is_c_contiguous() {
            return Err(refusal(&self.name, "an array with some elements"));
        }
        // SAFETY: the view keeps so many bytes in place while it lives.
        Ok(unsafe {
            std::slice::from_raw_parts(self.content.buf_ptr().cast(), self.content.len_bytes())
        })
    }
}

impl Settings {
    pub fn tuner<'a>(&self) -> PyResult<Tuner<'a>> {
        let time = |option, seconds: Option<f64>| {
            let time =
                |seconds| Duration::try_from_secs_f64(seconds).ok().filter(|it| !it.is_zero());
            seconds
                .map(|it| time(it).ok_or_else(|| refusal(option, "a number of seconds above 0")))
                .transpose()
        };
        let mut tuner = Tuner::new().fresh(self.fresh).strategy(match &*self.strategy {
            "auto" => Strategy::Auto,
            "exhaustive" => Strategy::Exhaustive,
            "random" => Strategy::Random,
            _ => return Err(refusal("strategy", "\"auto\", \"exhaustive\" or \"random\"")),
        });
        bindings::require(&mut tuner, &self.required).map_err(raised)?;
        tuner = self.store.iter().fold(tuner, Tuner::store);
        tuner = self.device.as_deref().into_iter().fold(tuner, Tuner::device);
        tuner = time("budget", self.budget)?.into_iter().fold(tuner, Tuner::budget);
        tuner = time("timeout", self.timeout)?.into_iter().fold(tuner, Tuner::timeout);
        tuner = self.evals.into_iter().fold(tuner, Tuner::evals);
        Ok(self.seed.into_iter().fold(tuner, Tuner::seed))
    }
}

impl Values {
    pub fn problem(&self) -> PyResult<Problem> {
        let sized = self
            .size
            .iter()
            .fold(Problem::new(), |problem, (name, &size)| problem.size(name, size));
        self.types
            .iter()
            .try_fold(sized, |problem, (name, it)| bindings::with_type(problem, name, it))
            .map_err(raised)
    }
}
