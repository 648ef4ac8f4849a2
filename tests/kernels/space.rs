//! Draws configs from a built-in kernel's spec, and has the loader serve exactly those.

use crate::answers::Size;
use crate::common::Sandbox;
use crate::host::Host;
use cltune::{Device, ElementType, Kernel, Match, Problem, Profile};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

/// Parameters that choose between pieces of code. Each mix of them is tried in each type.
const SWITCHES: [&str; 6] = ["FAMILY", "STAGING", "STAGED", "FUSED", "PASSES", "NON_TEMPORAL"];
const MOST_DRAWS: usize = 20_000;
const DRAWS_PER_PROFILE: usize = 40;

/// The kind of device whose values and constraints are used, whatever device runs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Cpu,
    Gpu,
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub real: ElementType,
    pub config: Value,
}

impl Sample {
    /// Its type and switches, which decide what code runs.
    pub fn variant(&self) -> String {
        format!("{:?} {:?}", self.real, SWITCHES.map(|name| &self.config[name]))
    }

    /// What it covers: each of its values, and its variant.
    fn traits(&self) -> BTreeSet<String> {
        let values = self.config.as_object().unwrap().iter();
        values.map(|(name, value)| format!("{name}={value}")).chain([self.variant()]).collect()
    }
}

pub struct Space {
    /// What `cltune check` says.
    checked: Value,
    /// An exported profile, whose winner is the pattern for ours.
    profile: Value,
    device: Device,
    samples: OnceLock<Vec<Sample>>,
}

impl Space {
    pub fn of_builtin(kernel: &str, kind: Kind, host: &Host) -> Arc<Space> {
        type Slots = HashMap<(String, Kind), Arc<OnceLock<Arc<Space>>>>;
        static SPACES: LazyLock<Mutex<Slots>> = LazyLock::new(Mutex::default);
        let slot = SPACES.lock().unwrap().entry((kernel.into(), kind)).or_default().clone();
        slot.get_or_init(|| Arc::new(Space::edited(kernel, kind, host, |_| ()))).clone()
    }

    /// The space of a copy of the kernel's files, which `edit` may change.
    pub fn edited(kernel: &str, kind: Kind, host: &Host, edit: impl Fn(&Sandbox)) -> Space {
        let sandbox = Sandbox::new();
        let kind = if kind == Kind::Cpu { "'cpu'" } else { "'gpu'" };
        for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels")).unwrap() {
            let entry = entry.unwrap();
            let text = fs::read_to_string(entry.path()).unwrap();
            // With a fixed width, every machine tests the same configs.
            let text = text.replace("device.type", kind).replace("device.float_vector_width", "8");
            // So few compute units would never split k.
            let text = text.replace("device.compute_units", "16");
            sandbox.write(entry.file_name().to_str().unwrap(), text);
        }
        edit(&sandbox);
        let size = if kernel == "matmul" { "m=1,n=1,k=1" } else { "n=1" };
        sandbox.sweep(&format!("{kernel}.toml --size {size} --evals 0"));
        // The values that matmul lists depend on the shape and on the type.
        let size = if kernel == "matmul" { "--size m=8,n=256,k=1024" } else { "" };
        let mut checked =
            sandbox.run(&format!("check --json {kernel}.toml {size}")).exits(0).json();
        if kernel == "matmul" {
            let in_f64 = sandbox.run("check --json matmul.toml --type REAL=f64").exits(0).json();
            for (name, list) in checked["parameters"].as_object_mut().unwrap() {
                let list = list.as_array_mut().unwrap();
                let more = in_f64["parameters"][name].as_array().unwrap().iter();
                list.extend(Vec::from_iter(more.filter(|it| !list.contains(it)).cloned()));
            }
        }
        Space {
            checked,
            profile: sandbox.run(&format!("export {kernel}.toml -o -")).exits(0).json(),
            // SAFETY: the host's device is valid.
            device: unsafe { Device::from_handle(host.device) }.unwrap(),
            samples: OnceLock::new(),
        }
    }

    pub fn kernel(&self) -> &str {
        self.checked["kernel"].as_str().unwrap()
    }

    pub fn baseline(&self, real: ElementType) -> Sample {
        Sample { real, config: self.checked["baseline"].clone() }
    }

    /// A few seeded configs that between them have every value and mix of switches that a valid
    /// draw had, and then the baseline in both types.
    pub fn covering_samples(&self) -> &[Sample] {
        self.samples.get_or_init(|| {
            let mut pool: Vec<_> =
                self.valid_draws().into_iter().map(|s| (s.traits(), s)).collect();
            assert!(!pool.is_empty(), "no draw of {} was valid", self.kernel());
            let mut samples = Vec::new();
            while let Some((covered, sample)) =
                pool.iter().max_by_key(|(new, _)| new.len()).cloned()
            {
                samples.push(sample);
                pool.iter_mut().for_each(|(new, _)| new.retain(|it| !covered.contains(it)));
                pool.retain(|(new, _)| !new.is_empty());
            }
            samples.extend([ElementType::F32, ElementType::F64].map(|real| self.baseline(real)));
            samples
        })
    }

    /// A lookup serves a winner only if it meets the constraints, so that tells the valid ones.
    fn valid_draws(&self) -> Vec<Sample> {
        let parameters = self.checked["parameters"].as_object().unwrap();
        let lists = || parameters.iter().map(|(name, list)| (name, list.as_array().unwrap()));
        let draws = lists().map(|(_, list)| list.len()).product::<usize>() * 8;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut draw = |index: usize| Sample {
            real: [ElementType::F32, ElementType::F64][index % 2],
            config: lists()
                .map(|(name, list)| (name, list.choose(&mut rng).unwrap().clone()))
                .collect(),
        };
        let drawn: Vec<_> = (0..draws.min(MOST_DRAWS)).map(&mut draw).collect();
        let mut valid = Vec::new();
        for batch in drawn.chunks(DRAWS_PER_PROFILE) {
            // A profile has one winner for each problem, so each draw gets a size of its own.
            let winners: Vec<_> =
                batch.iter().zip(1..).map(|(s, n)| (s, self.problem(s, &[n; 3]))).collect();
            let profile = self.profile_of(&winners);
            let is_served =
                |problem| profile.lookup(&self.device, problem).unwrap().kind() == Match::Exact;
            valid.extend(
                winners.iter().filter(|(_, problem)| is_served(problem)).map(|(s, _)| (*s).clone()),
            );
        }
        valid
    }

    pub fn prepare(&self, host: &Host, sample: &Sample, size: Size) -> Kernel {
        let problem = self.problem(sample, size);
        let profile = self.profile_of(&[(sample, problem.clone())]);
        let kernel = host.loader(&profile).prepare(&problem).unwrap();
        // The loader falls back on the baseline, which would pass in the config's place.
        assert_eq!(
            kernel.choice().kind(),
            Match::Exact,
            "{sample:?}: {}",
            kernel.choice().reason()
        );
        kernel
    }

    fn problem(&self, sample: &Sample, size: Size) -> Problem {
        let names: &[&str] = if self.kernel() == "matmul" { &["m", "n", "k"] } else { &["n"] };
        let typed = Problem::new().element("REAL", sample.real);
        names.iter().zip(size).fold(typed, |problem, (name, value)| problem.size(name, *value))
    }

    fn profile_of(&self, winners: &[(&Sample, Problem)]) -> Profile {
        let winner = |(sample, problem): &(&Sample, Problem)| {
            json!({
                "device": self.device.id(),
                "driver": self.device.driver(),
                "problem": problem,
                "config": sample.config,
                "any_size": false,
                "evidence": self.profile["winners"][0]["evidence"],
            })
        };
        let mut profile = self.profile.clone();
        profile["devices"] = json!([self.device]);
        profile["winners"] = winners.iter().map(winner).collect();
        Profile::from_json(&profile.to_string()).unwrap()
    }
}
