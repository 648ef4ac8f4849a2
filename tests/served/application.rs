//! A program that runs whatever the loader serves from an exported profile.

use crate::common::Sandbox;
use crate::host::Host;
use cltune::{Choice, Error, Loader, Problem, Profile, Value};
use opencl3::memory::ClMem;
use std::fmt::Debug;

pub struct Application {
    pub host: Host,
    pub loader: Loader,
}

/// One run of a kernel that reads `x`.
pub struct Call<'a, T> {
    pub sizes: &'a [(&'a str, usize)],
    pub scalars: &'a [(&'a str, f32)],
    pub x: &'a [T],
    /// Its name, and what it holds before the run.
    pub output: (&'a str, &'a [T]),
}

pub struct Served<T> {
    pub output: Vec<T>,
    pub choice: Choice,
}

impl Application {
    #[track_caller]
    pub fn exported(sandbox: &Sandbox, spec: &str) -> Application {
        let host = Host::new();
        let exported = sandbox.run(&format!("export {spec} -o -"));
        let loader = host.loader(&Profile::from_json(&exported.exits(0).stdout).unwrap());
        Application { host, loader }
    }

    pub fn try_run<T: Clone + Default>(&self, call: &Call<T>) -> Result<Served<T>, Error> {
        let sizes = call.sizes.iter();
        let problem = sizes.fold(Problem::new(), |all, &(name, size)| all.size(name, size as u64));
        let mut kernel = self.loader.prepare(&problem)?;
        let (name, before) = call.output;
        let (x, output) = (self.host.buffer(call.x), self.host.buffer(before));
        for &(name, value) in call.scalars {
            kernel.set_scalar(name, value)?;
        }
        // SAFETY: the buffers and the queue are alive, and of the loader's context.
        let run = unsafe {
            kernel.set_buffer("x", x.get())?;
            kernel.set_buffer(name, output.get())?;
            kernel.enqueue(self.host.queue.get(), &[])?
        };
        let output = self.host.read(&output, before.len(), run.event());
        Ok(Served { output, choice: kernel.choice().clone() })
    }

    #[track_caller]
    pub fn run<T: Clone + Default>(&self, call: &Call<T>) -> Served<T> {
        self.try_run(call).unwrap()
    }
}

impl<T: PartialEq + Debug> Served<T> {
    pub fn value_of(&self, parameter: &str) -> i64 {
        self.choice.config().get(parameter).and_then(Value::as_int).unwrap()
    }

    /// Every element of the output must be `expected`.
    #[track_caller]
    pub fn assert_all(&self, expected: T, case: impl Debug) -> &Self {
        let wrong = self.output.iter().enumerate().find(|(_, got)| **got != expected);
        if let Some((index, got)) = wrong {
            let (config, kind) = (self.choice.config(), self.choice.kind());
            panic!(
                "{case:?}: {config}, served as {kind}, gave {got:?} for {expected:?} at {index}"
            );
        }
        self
    }
}
