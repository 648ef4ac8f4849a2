//! Decides which programs are built ahead, and how.

use super::binaries::{self, BinariesFolder};
use super::builders::{BuildJob, Builders};
use crate::error::Result;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::plan::Plan;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::trial::Failure;
use crate::worker::memory::data_bytes;
use crate::worker::protocol::WorkerSetup;
use crate::worker::{Workers, os};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

/// Each builder holds a context on the device, and on NVIDIA's they take long to start together.
const MOST_BUILDERS: usize = 14;
/// Cores that a GPU's builders leave to the timing worker and the sweep.
const SPARED_CORES: usize = 2;
/// Jobs for each builder that may be outstanding. More would keep them busier, and the search blinder.
const JOBS_PER_BUILDER: usize = 2;
/// To run a config once, each builder needs the problem's data. This bounds all of it together.
const RUN_ONCE_BYTES: u64 = 512 << 20;
/// The device memory that each builder's context is taken to need, with a wide margin.
const MEMORY_PER_BUILDER: u64 = 2 << 30;
/// Builders may take one of so many parts of the device's memory, and a problem with its right
/// answer two. A larger problem gets no builders.
const MEMORY_PARTS: u64 = 4;

pub(super) struct Lookahead {
    spec: Arc<Spec>,
    device: Device,
    builders: Builders,
    /// The keys of the plans whose programs are built, or on their way.
    known: HashSet<String>,
    /// The key of each announced config, so that waiting for one need not plan them all again.
    announced: HashMap<Config, String>,
    /// Where builders leave their binaries. It goes after they do.
    binaries: Option<BinariesFolder>,
}

impl Lookahead {
    /// Adds to `setup` the folder in which the timing worker finds what was built.
    pub fn new(workers: Workers, spec: Arc<Spec>, setup: &mut WorkerSetup) -> Lookahead {
        let device = setup.device.device.clone();
        let cores = os::cores();
        let free = match device.is_cpu() {
            true => cores,
            false => cores
                .saturating_sub(SPARED_CORES)
                .max(1)
                .min((device.global_mem_size / MEMORY_PER_BUILDER) as usize),
        };
        binaries::remove_abandoned();
        // Asking PoCL for a binary doubles a build's time, and the first launch still compiles.
        let binaries = if is_pocl(&device) { None } else { BinariesFolder::new().ok() };
        let can_hand_over = binaries.is_some()
            || (is_pocl(&device)
                && std::env::var_os("POCL_KERNEL_CACHE").is_none_or(|on| on != "0"));
        let most = if can_hand_over && cores > 1 { free.min(MOST_BUILDERS) } else { 0 };
        setup.binaries = binaries.as_ref().map(|folder| folder.path().as_os_str().into());
        let builders = Builders::new(
            workers,
            WorkerSetup { is_timing: false, ..setup.clone() },
            most,
            device.is_cpu(),
        );
        Lookahead {
            spec,
            device,
            builders,
            known: HashSet::new(),
            announced: HashMap::new(),
            binaries,
        }
    }

    /// Says whether that gave the builders a new job.
    pub fn announce(&mut self, problem: &Problem, config: &Config) -> bool {
        let Some(plan) = self.plan(problem, config).filter(|_| self.builders.most > 0) else {
            return false;
        };
        let runs_once = self.binaries.is_none();
        let room = match runs_once {
            true => RUN_ONCE_BYTES / self.builders.most as u64,
            false => self.device.global_mem_size / MEMORY_PARTS,
        };
        let key = programs_key(&plan);
        self.announced.insert(config.clone(), key.clone());
        if data_bytes(&plan) > room || !self.known.insert(key.clone()) {
            return false;
        }
        self.builders.add(BuildJob {
            key,
            problem: problem.clone(),
            config: config.clone(),
            runs_once,
        });
        true
    }

    pub fn has_room(&self) -> bool {
        self.builders.backlog() < self.builders.most * JOBS_PER_BUILDER
    }

    pub fn cancel(&mut self) {
        self.announced.clear();
        for key in self.builders.cancel() {
            self.known.remove(&key);
        }
    }

    pub fn first_ready(&self, configs: &[Config], patience: Duration) -> Result<Option<usize>> {
        let key = |config| self.announced.get(config).cloned().unwrap_or_default();
        self.builders.first_ready(&configs.iter().map(key).collect::<Vec<_>>(), patience)
    }

    /// Waits for the config's program, and gives the failure that a builder has met with it.
    pub fn finish(&mut self, problem: &Problem, config: &Config) -> Result<Option<Failure>> {
        let Some(key) = self.plan(problem, config).map(|plan| programs_key(&plan)) else {
            return Ok(None);
        };
        let failure = self.builders.finish(&key, problem, config);
        self.known.insert(key);
        failure
    }

    pub fn take_built(&mut self) -> Vec<String> {
        self.builders.take_built()
    }

    /// `None` for a config that is bound to fail before its build.
    fn plan(&self, problem: &Problem, config: &Config) -> Option<Plan> {
        Scope::new(&self.spec, problem, Some(&self.device)).ok()?.fitting_plan(config, &self.device)
    }
}

/// The same for plans that need the same programs.
fn programs_key(plan: &Plan) -> String {
    plan.preludes().map(|prelude| plan.program_key(&prelude)).collect()
}

fn is_pocl(device: &Device) -> bool {
    device.is_cpu() && device.platform == "Portable Computing Language"
}
