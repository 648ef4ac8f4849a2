//! A kernel and its rewriting, and whether they give the same.

use super::driver::{Driver, Edits};
use crate::compiler::rewrite::{self, Refusal, Request, Rewriting};
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::plan::Plan;
use crate::spec::problem::Problem;
use crate::spec::scalar::Scalar;
use crate::spec::scope::Scope;
use crate::spec::source::Files;
use crate::spec::{Rewrite, Spec, Total};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

static PROBLEM: LazyLock<Problem> = LazyLock::new(Problem::new);

pub(crate) struct Pair {
    pub original: Arc<Spec>,
    pub rewriting: Rewriting,
    /// What the original has left in its buffers, by its config and the value of a replaced scalar.
    answers: BTreeMap<(Config, Option<u64>), Vec<Vec<Scalar>>>,
}

struct OneFile<'a>(&'a str);

impl Files for OneFile<'_> {
    fn read(&self, _: &Path) -> io::Result<String> {
        Ok(self.0.into())
    }
}

impl Pair {
    /// Rewrites the baseline of a spec, or says why not. It panics if the spec itself is faulty.
    pub fn new(source: &str, spec: &str, device: &Device) -> Result<Pair, String> {
        let original = Spec::from_files("k.toml", spec, &OneFile(source));
        let original = Arc::new(original.unwrap_or_else(|error| panic!("{error}")));
        let request = Request {
            spec: &original,
            problem: &PROBLEM,
            device,
            own_best: &scope(&original, device).baseline().expect("the spec has a baseline"),
            may_reorder: original.rewrite == Rewrite::Any,
            driver_macros: &BTreeMap::from([("cl_khr_fp64".into(), Some(1))]),
        };
        let rewriting = rewrite::rewrite(&request).map_err(|refusal| match refusal {
            Refusal::NeedsMacros(names) => format!("it asks for {}", names.join(" and ")),
            Refusal::InSource(obstacle) => obstacle.to_string(),
            Refusal::InSpec(why) => why,
        })?;
        Ok(Pair { original, rewriting, answers: BTreeMap::new() })
    }

    /// The place of `SHAPE`, which has another name if the kernel has that one.
    pub fn shape_parameter(&self) -> usize {
        let is_own = |name: &str| self.original.parameters.iter().any(|it| it.name == name);
        let mut parameters = self.rewriting.spec.parameters.iter();
        parameters
            .position(|it| it.name.starts_with("SHAPE") && !is_own(&it.name))
            .expect("every rewritten spec has shapes")
    }

    /// Without that of the user's own source.
    pub fn shapes(&self) -> Vec<i64> {
        let mut scope = scope(&self.rewriting.spec, &Device::simulated("any", "1"));
        let values = scope.values(self.shape_parameter()).unwrap_or_default();
        values.iter().filter_map(|it| it.as_int().filter(|shape| *shape > 0)).collect()
    }

    pub fn shape_of(&self, config: &Config) -> i64 {
        let name = &self.rewriting.spec.parameters[self.shape_parameter()].name;
        config.get(name).and_then(|it| it.as_int()).unwrap_or(0)
    }

    /// `None` unless the rewritten spec and the device allow the config.
    pub fn plan(&self, config: &Config, device: &Device) -> Option<Plan> {
        let mut scope = scope(&self.rewriting.spec, device);
        scope.allows(config).then(|| scope.fitting_plan(config, device))?
    }

    pub fn compare(&mut self, driver: &Driver, config: &Config) -> Result<(), String> {
        self.compare_edited(driver, config, Edits::default())
    }

    /// Holds every element of every buffer against the original's, which runs with the same values of
    /// its own parameters and scalars.
    pub fn compare_edited(
        &mut self,
        driver: &Driver,
        config: &Config,
        edits: Edits<'_>,
    ) -> Result<(), String> {
        let (spec, rewrite) = (&self.original, self.original.rewrite);
        let plan = self.plan(config, &driver.device).ok_or("the config is not allowed")?;
        let is_own = |(name, _): &(&str, _)| spec.parameters.iter().any(|it| it.name == *name);
        let own = Config::new(config.iter().filter(is_own).map(|(a, b)| (a.into(), b.clone())));
        let key = (own, edits.scalar.map(|(_, value)| value.bits()));
        if !self.answers.contains_key(&key) {
            let plan = scope(spec, &driver.device).plan(&key.0).map_err(|fault| fault.message)?;
            let answer = driver.run(&plan, edits, rewrite);
            let answer = answer.map_err(|error| format!("the original fails: {error}"))?;
            self.answers.insert(key.clone(), answer);
        }
        let results = driver.run(&plan, edits, rewrite).map_err(|error| error.to_string())?;
        let reorders = self.rewriting.changes(config).is_some_and(|it| it.reorders_sums);
        for (place, (answer, result)) in self.answers[&key].iter().zip(&results).enumerate() {
            let (buffer, total) = (&plan.buffers()[place], spec.buffers[place].check.total);
            let [answer, result] =
                [answer, result].map(|it| totalled(it, buffer.elements(), total));
            let differs = |&at: &usize| !is_same(answer[at], result[at], reorders);
            if let Some(at) = (0..answer.len()).find(differs) {
                let name = buffer.name();
                return Err(format!("`{name}[{at}]` is {}, and not {}", result[at], answer[at]));
            }
        }
        Ok(())
    }
}

pub(super) fn scope<'a>(spec: &'a Arc<Spec>, device: &Device) -> Scope<'a> {
    Scope::new(spec, &PROBLEM, Some(device)).expect("the default problem fits every spec")
}

/// OpenCL leaves the bits of a NaN open, and the sign of a sum that is zero depends on its order.
fn is_same(a: Scalar, b: Scalar, reorders: bool) -> bool {
    let (x, y) = (a.to_f64(), b.to_f64());
    a == b || (x.is_nan() && y.is_nan()) || (reorders && x == 0.0 && y == 0.0)
}

/// Puts their total in place of the first `count` elements, if only that is wanted.
fn totalled(elements: &[Scalar], count: usize, total: Option<Total>) -> Vec<Scalar> {
    let Some(total) = total else { return elements.to_vec() };
    let combined = |a: Scalar, b: Scalar| {
        let is_less = match a.element().is_float() || a.element().is_signed_integer() {
            true => a.to_f64() < b.to_f64(),
            false => a.bits() < b.bits(),
        };
        match total {
            Total::Sum if a.element().is_float() => Scalar::from(a.to_f64() + b.to_f64()),
            Total::Sum => Scalar::from_bits(a.element(), a.bits().wrapping_add(b.bits())),
            _ if is_less == (total == Total::Min) => a,
            _ => b,
        }
    };
    let whole = elements[..count].iter().copied().reduce(combined);
    whole.into_iter().chain(elements[count..].iter().copied()).collect()
}
