//! Says in plain words what a config does to the kernel.

use super::Changes;
use super::emit::Emitted;
use super::emit::lockstep::SUFFIXES;
use super::exprs::is_float;
use super::kernel::Kernel;
use super::passes::{Shares, Sharing};
use super::space::LOCKSTEP;
use super::subject::OwnLaunch;
use crate::spec::config::Config;
use crate::spec::{ArgSpec, Spec};
use std::collections::{BTreeMap, BTreeSet};

/// All that the words need besides a config.
#[derive(Default)]
pub struct Facts {
    /// The real name of each parameter's placeholder.
    pub parameters: BTreeMap<String, String>,
    axes: usize,
    /// For each parameter that is a width, the buffers that it moves.
    vectors: BTreeMap<String, BTreeSet<String>>,
    /// The kernel's name for each constant, and the spec's if it has one.
    constants: Vec<(String, Option<String>)>,
    /// The buffers of which an element is kept in a register.
    kept: Vec<String>,
    buffers: Vec<String>,
    shares: Option<Shares>,
    has_sums: bool,
    has_float_sums: bool,
}

impl Facts {
    pub fn new(spec: &Spec, kernel: &Kernel, kept: &BTreeSet<usize>) -> Facts {
        let name = |buffer: &usize| format!("`{}`", spec.buffers[*buffer].name);
        let buffers =
            kernel.buffers.values().collect::<BTreeSet<_>>().into_iter().map(name).collect();
        Facts {
            axes: kernel.axes.len(),
            kept: kept.iter().map(name).collect(),
            buffers,
            ..Facts::default()
        }
    }

    pub fn add_shape(
        &mut self,
        spec: &Spec,
        launch: OwnLaunch<'_>,
        kernel: &Kernel,
        emitted: &Emitted,
    ) {
        for vector in &emitted.vectors {
            let name = format!("`{}`", spec.buffers[vector.buffer].name);
            self.vectors.entry(vector.width()).or_default().insert(name);
        }
        for id in &emitted.constants {
            let arg =
                kernel.parameters.iter().position(|it| it == id).map(|it| launch.args.get(it));
            let (own, named) = match arg {
                Some(None) => (Some("the global offset".to_owned()), None),
                Some(Some((ArgSpec::Scalar(place), _))) => {
                    (None, Some(spec.scalars[*place].name.to_string()))
                }
                Some(_) => (None, None),
                None => (Some("the global size".to_owned()), None),
            };
            let own = own.unwrap_or_else(|| format!("`{}`", kernel.variable(*id).name));
            self.constants.extend(
                self.constants.iter().all(|(other, _)| *other != own).then_some((own, named)),
            );
        }
    }

    pub fn add_sharing(&mut self, sharing: &Sharing) {
        let mut sums = sharing.loops().flat_map(|it| &it.sums).peekable();
        self.has_sums = sums.peek().is_some();
        self.has_float_sums = sums.any(|sum| is_float(sharing.kernel.type_of(sum.whole)));
        self.shares = Some(sharing.kind.clone());
    }

    pub fn changes(&self, config: &Config) -> Option<Changes> {
        let get = |name: &str| config.get(self.parameters.get(name)?)?.as_int();
        let is_lockstep = get("$SHAPE").filter(|shape| *shape > 0)? == LOCKSTEP;
        let mut rewrites = if is_lockstep { self.lockstep(&get) } else { self.teams(&get) };
        for (parameter, buffers) in &self.vectors {
            if let Some(width) = get(parameter).filter(|width| *width > 1) {
                let way = if parameter == "$STEPS" { " along the loop" } else { "" };
                rewrites.push(format!("vectors of {width}{way} for {}", with_and(buffers)));
            }
        }
        let constants = self.constants.iter().filter(|_| get("$CONSTANTS") == Some(1));
        let names: Vec<&String> = constants.clone().map(|(name, _)| name).collect();
        if !names.is_empty() {
            rewrites.push(format!("{} compiled in", with_and(names)));
        }
        if !self.kept.is_empty() {
            rewrites
                .push(format!("the running value of {} kept in a register", with_and(&self.kept)));
        }
        if rewrites.is_empty() {
            rewrites.push("pointers marked `restrict`, and the local size compiled in".into());
        }
        let apart =
            (self.buffers.len() > 1).then(|| format!("{} do not overlap", with_and(&self.buffers)));
        Some(Changes {
            rewrites,
            reorders_sums: !is_lockstep && self.has_float_sums,
            passes: (!is_lockstep && self.has_sums).then(|| get("$PASSES").unwrap_or(1) as u32),
            constants: constants.filter_map(|(_, named)| named.clone()).collect(),
            assumptions: apart
                .into_iter()
                .chain(["the launch has no global offset".into()])
                .collect(),
        })
    }

    fn lockstep(&self, get: &dyn Fn(&str) -> Option<i64>) -> Vec<String> {
        let lanes = |s: &&str| {
            get(&format!("$WIDTH{s}")).unwrap_or(1) * get(&format!("$RUNS{s}")).unwrap_or(1)
        };
        let lanes: Vec<i64> = SUFFIXES[..self.axes].iter().map(lanes).collect();
        let mut rewrites = Vec::new();
        if lanes.iter().any(|&count| count > 1) {
            let lanes: Vec<String> = lanes.iter().map(i64::to_string).collect();
            rewrites
                .push(format!("each work-item does {} of the original ones", lanes.join(" x ")));
        }
        rewrites.extend(
            get("$SWAP")
                .filter(|axis| *axis > 0)
                .map(|axis| format!("axes 0 and {axis} exchanged")),
        );
        rewrites.extend(
            get("$STEPS")
                .filter(|steps| *steps > 1)
                .map(|steps| format!("loops take {steps} turns at a time")),
        );
        rewrites
    }

    fn teams(&self, get: &dyn Fn(&str) -> Option<i64>) -> Vec<String> {
        let [team, width, runs, parts, passes] =
            ["$TEAM", "$WIDTH", "$RUNS", "$PARTS", "$PASSES"].map(|it| get(it).unwrap_or(1));
        let workers = match team * parts {
            1 => "one work-item".into(),
            count => format!("{count} work-items"),
        };
        let lanes = match width * runs {
            1 => String::new(),
            count => format!(", {count} terms at a time"),
        };
        let mut rewrites = vec![match self.shares {
            Some(Shares::Trees(size)) => {
                format!("each group of {size} is reduced by {workers}{lanes}")
            }
            Some(Shares::Atomics) => {
                format!("the atomics are first combined privately by {workers}{lanes}")
            }
            Some(Shares::Total { .. }) => format!("only the total is made, by {workers}{lanes}"),
            _ => format!("each original work-item's loop is done by {workers}{lanes}"),
        }];
        rewrites.extend(
            (passes > 1)
                .then(|| format!("the reduction is finished on the device, in {passes} passes")),
        );
        rewrites
    }
}

fn with_and<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    match &words.into_iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [before @ .., last] if !before.is_empty() => format!("{} and {last}", before.join(", ")),
        few => few.concat(),
    }
}
