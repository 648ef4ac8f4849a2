//! The seam with simulated noise behind it, where every config's true time is known.

use super::tuning::{DEFAULT_BUDGET, Effort, Ending, History, Recorder, Stage, Tuning};
use crate::error::Result;
use crate::profile::winner::Clock;
use crate::race::noise::NoiseSource;
use crate::search::Strategy;
use crate::search::space::Space;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::spec::source::Files;
use crate::trial::bench::DataSet;
use crate::trial::bench::{Bench, Reading, Reference};
use crate::trial::{Failure, Outcome, Trial};
use crate::worker::timer::{Timed, Timer};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// What a run costs beyond its own time, and what a config's first costs.
const RUN_OVERHEAD: Duration = Duration::from_micros(100);
const BUILD_TIME: Duration = Duration::from_millis(200);

/// What a config does on the given run of the whole sweep: its true time, or how it fails.
pub(crate) type Behaviour<'a> = &'a dyn Fn(usize, u64) -> Result<f64, Failure>;

/// A device for a spec whose one parameter, `K`, numbers its configs. The baseline is 0.
pub(crate) struct Simulated<'a> {
    pub behaviour: Behaviour<'a>,
    pub noise: NoiseSource,
    /// How often each config has run.
    pub runs: Vec<u64>,
    pub elapsed: Duration,
}

pub(crate) const EFFORT: Effort = Effort {
    budget: Some(DEFAULT_BUDGET),
    evals: None,
    strategy: Strategy::Random,
    confidence: 0.95,
    tolerance: 0.02,
    seed: 0,
};

struct OneKernel;

impl Files for OneKernel {
    fn read(&self, _: &Path) -> std::io::Result<String> {
        Ok("kernel void run(global float *y) { y[0] = K; }".into())
    }
}

impl Recorder for Vec<Trial> {
    fn failure_at(&mut self, _: &Problem, _: &Config, _: &crate::trial::Failure) -> Result<()> {
        Ok(())
    }

    fn trial(&mut self, trial: &Trial, _: bool) -> Result<()> {
        self.push(trial.clone());
        Ok(())
    }

    fn progress(&mut self, _: Stage, _: Duration) {}
}

pub(crate) fn number(config: &Config) -> usize {
    config.get("K").and_then(|value| value.as_int()).unwrap_or(0) as usize
}

impl<'a> Simulated<'a> {
    pub fn new(configs: usize, noise: NoiseSource, behaviour: Behaviour<'a>) -> Self {
        Simulated { behaviour, noise, runs: vec![0; configs], elapsed: Duration::ZERO }
    }

    fn run(&mut self, config: usize) -> Result<Timed, Failure> {
        let reading = (self.behaviour)(config, self.runs.iter().sum())
            .map(|true_ns| self.noise.sample(true_ns));
        let overhead = if self.runs[config] == 0 { BUILD_TIME } else { RUN_OVERHEAD };
        let host = overhead + Duration::from_nanos(*reading.as_ref().unwrap_or(&0));
        self.elapsed += host;
        self.runs[config] += 1;
        reading.map(|nanoseconds| Timed { device_ns: Some(nanoseconds), host })
    }

    /// A whole tuning, as a sweep would run it. Its trials are added to `recorder`.
    pub fn tune(
        &mut self,
        effort: Effort,
        history: &History,
        recorder: &mut Vec<Trial>,
    ) -> Result<Ending> {
        let text = format!(
            "name = 'simulated'\nsource = 'run.cl'\nparameters.K = 'range({})'\nargs.y = {{ type = 'f32', len = 1, role = 'out' }}\n\
             launch = {{ kernel = 'run', global = 1, args = 'y' }}",
            self.runs.len()
        );
        let spec = Arc::new(Spec::from_files("simulated.toml", &text, &OneKernel)?);
        let (problem, device, started) =
            (Problem::new(), Device::simulated("simulated", "1"), self.elapsed);
        let mut space = Space::new(Scope::new(&spec, &problem, Some(&device))?)?;
        Tuning::new(self, recorder, &mut space, &device, effort, started)?.run(history)
    }
}

impl Bench for Simulated<'_> {
    fn load(&mut self, _: &Problem, _: &DataSet) -> Result<Reference> {
        Ok(Reference::Ready)
    }

    fn verify(&mut self, config: &Config) -> Result<Outcome<Reading>> {
        Ok(self.run(number(config)).map(|timed| timed.device_ns).into())
    }

    fn time(&mut self, config: &Config) -> Result<Outcome<Reading>> {
        Ok(Timer::new(Clock::Device, self.noise.tick_ns())
            .sample(|| self.run(number(config)))
            .into())
    }

    fn probe(&mut self) -> Result<()> {
        Ok(())
    }

    fn elapsed(&self) -> Duration {
        self.elapsed
    }
}
