//! What only the tuner asks of a spec, a device or a plan. An application's build leaves it out.

use super::Spec;
use super::builtin::BuiltIn;
use super::config::Config;
use super::device::Device;
use super::expr::{Residual, Slot, Value};
use super::formula::Formula;
use super::plan::{Launch, Plan};
use super::problem::Problem;
use super::scope::{Evaluated, Scope};
use crate::error::{ErrorKind, Result};
use crate::text::file;
use crate::wire;
use std::path::{Path, PathBuf};

const LARGEST_SPEC: u64 = 1 << 20;
/// The start of the path that a spec has for data which a program has given.
pub(crate) const FROM_MEMORY: &str = "<memory>/";

impl Spec {
    pub fn from_path(path: &Path) -> Result<Spec> {
        let file = path.display().to_string();
        let text = file::read(path, LARGEST_SPEC).map_err(|error| {
            ErrorKind::Spec.error(format!("cannot read {file}: {error}")).caused_by(error)
        })?;
        let folder = path.parent().unwrap_or(Path::new(""));
        Spec::in_folder(&file, &text, folder).map_err(|fault| fault.show(&file, &text))
    }

    /// Whether some output is compared with what the reference gives.
    pub fn needs_reference(&self) -> bool {
        self.buffers.iter().any(|it| it.role.is_output() && it.check.is_on && it.expect.is_none())
    }

    /// Where a data file is, if the spec came with its files.
    pub fn data_path(&self, path: &str) -> Option<PathBuf> {
        match path.strip_prefix(FROM_MEMORY) {
            Some(name) => Some(self.memory.as_ref()?.join(name)),
            None => Some(self.folder.as_ref()?.join(path)),
        }
    }

    /// The problem with this spec's defaults filled in.
    pub fn complete(&self, problem: &Problem) -> Result<Problem> {
        self.check_problem(problem)?;
        let mut complete = problem.clone();
        for size in &self.sizes {
            complete.sizes.entry(size.name.clone()).or_insert(size.default);
        }
        for choice in &self.types {
            complete.types.entry(choice.name.clone()).or_insert(choice.allowed[0].0);
        }
        Ok(complete)
    }
}

impl<'a> Scope<'a> {
    /// The launches that give the right answer: `[[reference]]`, or else the baseline's own.
    pub fn reference_plan(&mut self) -> Evaluated<Plan> {
        let (spec, baseline) = (self.spec, self.baseline()?);
        let launches = if spec.reference.is_empty() { &spec.launches } else { &spec.reference };
        let mut plan = self.resolve(&baseline, launches)?;
        // Their references are known to be right in groups of any size.
        if BuiltIn::of(spec).is_some() {
            plan.shrink_groups(self.group_limit);
        }
        Ok(plan)
    }

    /// The first constraint on the sizes that the present config breaks. A baseline is held to these
    /// alone, since its values may lie outside the lists that the others speak of.
    pub fn broken_size_constraint(&mut self) -> Option<&'a Formula> {
        self.spec.constraints.iter().find(|constraint| {
            constraint.reads_sizes && matches!(self.holds(constraint), Ok(false))
        })
    }

    /// Whether the config is one of this spec, and meets every constraint.
    pub fn allows(&mut self, config: &Config) -> bool {
        self.set_config(config).is_ok() && self.broken_constraint().is_none()
    }

    /// The config's plan, if it has one that is within the device's limits.
    pub fn fitting_plan(&mut self, config: &Config, device: &Device) -> Option<Plan> {
        self.plan(config).ok().filter(|plan| plan.check_limits(device).is_ok())
    }

    /// The formula with the present config's values put in, and the sizes left as names.
    pub fn in_terms_of_sizes(&mut self, formula: &Formula) -> Residual {
        let (spec, names) = (self.spec, &self.spec.names);
        if self.eval(formula).is_err() {
            return Residual::Unspeakable;
        }
        let values: Vec<Value> = (0..names.all.len()).map(|slot| self.slot(slot).clone()).collect();
        let mut slots: Vec<Residual> = values.iter().cloned().map(Residual::Known).collect();
        slots
            .iter_mut()
            .zip(&spec.sizes)
            .for_each(|(slot, size)| *slot = Residual::name(&size.name));
        // The scope knows the last turn of a repeated launch only.
        slots[names.step_slot()] = Residual::Unspeakable;
        for &index in &formula.derived {
            slots[names.derived_slot(index)] = names.derived[index].expr.residual(&values, &slots);
        }
        formula.expr.residual(&values, &slots)
    }

    /// The formula with the present config's values put in, as the interceptor works it out. `sizes`
    /// says where that finds each size.
    pub fn for_interceptor(
        &mut self,
        formula: &Formula,
        sizes: &[Slot],
    ) -> Option<wire::formula::Formula> {
        let (names, value) = (&self.spec.names, self.eval(formula).ok()?);
        let values: Vec<Value> = (0..names.all.len()).map(|slot| self.slot(slot).clone()).collect();
        let mut slots = sizes.to_vec();
        slots.resize(values.len(), Slot::Known);
        for &index in &formula.derived {
            slots[names.derived_slot(index)] =
                names.derived[index].expr.as_integer(&values, &slots);
        }
        match formula.expr.as_integer(&values, &slots) {
            Slot::Known => Some(wire::formula::Formula::Number { value: value.as_strict_int()? }),
            Slot::Open(open) => open,
        }
    }

    /// A config's bytes and floating-point operations, where `[work]` gives an amount above 0.
    pub fn work(&mut self, config: &Config) -> [Option<f64>; 2] {
        let is_set = self.set_config(config).is_ok();
        [&self.spec.bytes, &self.spec.flops].map(|formula| {
            let amount = self.eval(formula.as_ref().filter(|_| is_set)?).ok()?.as_float();
            amount.filter(|amount| amount.is_normal() && *amount > 0.0)
        })
    }
}

impl Value {
    pub(crate) fn to_toml(&self) -> toml_edit::Value {
        match self {
            Value::Int(number) => (*number).into(),
            Value::Float(number) => (*number).into(),
            Value::Bool(truth) => (*truth).into(),
            other => other.to_string().into(),
        }
    }
}

impl Device {
    /// The IDs under which it may have results.
    pub(crate) fn ids(&self) -> Vec<String> {
        [self.id.clone()].into_iter().chain(self.without_model().map(|former| former.id)).collect()
    }

    /// So many bytes that the caches hold no useful part of them. Drivers understate the last cache:
    /// NVIDIA reports 4 MB for an L2 of 60 MB.
    pub(crate) fn beyond_caches(&self) -> u64 {
        self.cache_size.saturating_mul(8).max(if self.is_cpu() { 256 << 20 } else { 2 << 30 })
    }
}

impl Launch {
    pub(crate) fn work_items(&self) -> u64 {
        super::plan::launch::product(self.global())
    }
}
