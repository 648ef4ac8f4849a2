//! Turns a plain kernel's spec into one whose parameters reshape the kernel.

mod analysis;
mod changes;
mod emit;
mod exprs;
mod kernel;
mod names;
mod passes;
mod shapes;
mod simplify;
mod space;
mod subject;
#[cfg(test)]
mod tests;
mod tidy;

pub(super) use simplify::expressions_in;
pub(crate) use tidy::tidy_source;

use super::front::tree::{Function, Obstacle, Unit};
use crate::profile::changes::Changes;
use crate::spec::Bundle;
use crate::spec::Spec;
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::expr::Value;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::spec::source::Words;
use names::Placeholders;
use std::collections::BTreeMap;
use std::sync::Arc;

/// What is to be rewritten, and for where.
pub(crate) struct Request<'a> {
    pub spec: &'a Arc<Spec>,
    pub problem: &'a Problem,
    pub device: &'a Device,
    /// The best config of the spec itself.
    pub own_best: &'a Config,
    /// Whether the terms of a floating-point sum may be added in another order.
    pub may_reorder: bool,
    /// What the device's compiler is known to define, or to leave undefined.
    pub driver_macros: &'a BTreeMap<String, Option<i64>>,
}

pub(crate) enum Refusal {
    /// The source asks for these macros. With them in the request, it may be rewritten.
    NeedsMacros(Vec<String>),
    InSource(Obstacle),
    InSpec(String),
}

/// An ordinary spec, whose baseline is the user's own launch of their own source.
pub(crate) struct Rewriting {
    /// It has the original's sizes, types and arguments in their order, and then its own scratch buffers.
    pub spec: Arc<Spec>,
    /// The original's best config, as a config of this spec.
    pub own_best: Config,
    /// Good first guesses for this kind of device, best first.
    pub starts: Vec<Config>,
    /// The rewrites that were left out, and why.
    pub notes: Vec<String>,
    facts: changes::Facts,
}

pub(crate) fn rewrite(request: &Request) -> Result<Rewriting, Refusal> {
    let Request { spec, problem, device, .. } = *request;
    let in_spec = |error: crate::error::Error| Refusal::InSpec(error.to_string());
    let mut scope = Scope::new(spec, problem, Some(device)).map_err(in_spec)?;
    let subject = subject::read(request, &mut scope)?;
    let shapes::Shapes { shapes, texts, starts, mut names, mut facts, notes } =
        shapes::of(request, &subject)?;

    let args = spec.args.iter().map(|(name, _)| name.to_string());
    names.include(spec.names.all.iter().cloned().chain(args));
    let mut names = Placeholders::new(names, Words::of(&spec.bundle.source));
    let generated = emit::source(&subject.unit, &subject.kernel, &subject.premises, &texts);
    let source = format!("{}{}\n\n#endif\n", names.fill(&generated), spec.bundle.source);
    let own = [&scope.baseline()?, request.own_best];
    let text = space::spec_text(spec, &subject, &shapes, own, &mut names);
    let text = text.ok_or_else(|| Refusal::InSpec("its launch could not be edited".into()))?;
    let mut rewritten =
        Spec::from_bundle(&Bundle { text, source, ..spec.bundle.clone() }).map_err(in_spec)?;
    (rewritten.folder, rewritten.memory) = (spec.folder.clone(), spec.memory.clone());
    let spec = Arc::new(rewritten);

    let listed = shapes.iter().flat_map(|shape| &shape.parameters).cloned();
    let listed: Vec<_> =
        listed.chain([("$SHAPE".into(), vec![0, space::LOCKSTEP, space::TEAMS])]).collect();
    facts.parameters = listed.iter().map(|(name, _)| (name.clone(), names.fill(name))).collect();
    let config = |own: &Config, start: &space::Start| {
        let added = listed.iter().map(|(name, values)| {
            let wanted = start.get(name).copied().unwrap_or(values[0]);
            let value = values.iter().copied().rfind(|value| *value <= wanted).unwrap_or(values[0]);
            (facts.parameters[name].clone(), Value::Int(value))
        });
        Config::new(own.iter().map(|(name, value)| (name.into(), value.clone())).chain(added))
    };
    let mut scope = Scope::new(&spec, problem, Some(device)).map_err(in_spec)?;
    let mut allowed: Vec<Config> = Vec::new();
    for start in starts {
        let mut smaller = std::iter::successors(Some(start), space::smaller)
            .map(|it| config(&subject.config, &it));
        let fitting =
            smaller.find(|it| scope.allows(it) && scope.fitting_plan(it, device).is_some());
        allowed.extend(fitting.filter(|it| !allowed.contains(it)));
    }
    if allowed.is_empty() {
        return Err(Refusal::InSpec("no rewritten kernel fits these sizes and this device".into()));
    }
    let own_best = config(request.own_best, &space::Start::new());
    Ok(Rewriting { spec: spec.clone(), own_best, starts: allowed, notes, facts })
}

/// Whether a kernel's results are the same with any local size. That is so if it could be rewritten with
/// the driver choosing that size, and its work-items do not communicate.
pub(super) fn ignores_groups(unit: &Unit, function: &Function, dimensions: usize) -> bool {
    let launched = simplify::Launched {
        groups: vec![None; dimensions],
        offsets: Vec::new(),
        nulls: Vec::new(),
        buffers: vec![None; function.parameters.len()],
        assumes_finite: false,
    };
    let kernel = simplify::kernel(unit, function, &launched, names::Names::avoiding([]));
    function.required_group.is_empty() && kernel.is_ok_and(|kernel| kernel.communicates.is_none())
}

impl Rewriting {
    /// `None` where the config runs the user's own source.
    pub fn changes(&self, config: &Config) -> Option<Changes> {
        self.facts.changes(config)
    }

    /// For a recorded spec: the config with no constants compiled in, and then with no alignment
    /// assumed either.
    pub fn generalised(&self, config: &Config) -> [Config; 2] {
        [&["$CONSTANTS"][..], &["$CONSTANTS", space::ALIGNS]].map(|switches| {
            let all = self.facts.parameters.iter();
            let off = all.filter(|(own, _)| switches.iter().any(|it| own.starts_with(it)));
            let off = off.filter(|(own, _)| {
                !own.starts_with(space::ALIGNS) || self.is_of_shape(config, own)
            });
            let off: BTreeMap<_, _> = off.map(|(_, name)| (name.as_str(), Value::Int(0))).collect();
            let value =
                |(name, own): (&str, &Value)| (name.into(), off.get(name).unwrap_or(own).clone());
            Config::new(config.iter().map(value))
        })
    }

    fn is_of_shape(&self, config: &Config, switch: &str) -> bool {
        let shape = config.get(&self.facts.parameters["$SHAPE"]);
        shape.is_some_and(|shape| switch.ends_with(&format!("_{shape}")))
    }
}
