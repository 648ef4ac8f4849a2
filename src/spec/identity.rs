//! What the hash leaves out, and stored results depend on all the same: the right answer that an
//! outcome was checked against, and the space that a winner was chosen from.

use super::config::Config;
use super::digest::Digest;
use super::expr::Value;
use super::scope::Scope;
use super::{Action, LaunchSpec, Parameter, Spec};

impl Spec {
    /// Whether another baseline may mean another right answer. It does for a reference that launches
    /// one of the tuned kernels, since it is built with the baseline's macros.
    pub fn answer_depends_on_baseline(&self) -> bool {
        let kernel = |launch: &LaunchSpec| match &launch.action {
            Action::Kernel(launch) => Some(launch.name.clone()),
            Action::Fill { .. } => None,
        };
        let tuned: Vec<_> = self.launches.iter().filter_map(kernel).collect();
        self.buffers.iter().any(|buffer| buffer.role.is_output() && buffer.expect.is_none())
            && (self.reference.is_empty()
                || self.reference.iter().filter_map(kernel).any(|name| tuned.contains(&name)))
    }

    /// Whether something other than the baseline says what is right.
    pub fn can_judge_baseline(&self) -> bool {
        !self.reference.is_empty()
            || self.checked_by.is_some()
            || self.buffers.iter().any(|buffer| buffer.expect.is_some())
    }

    /// Of the value lists, the baseline and the constraints, as they are written.
    pub fn space_hash(&self) -> String {
        let mut digest = Digest::default();
        for Parameter { name, values, baseline } in &self.parameters {
            let baseline = baseline.as_ref().map(Value::to_string).unwrap_or_default();
            digest.text(name).text(&values.text).text(baseline);
        }
        for constraint in &self.constraints {
            digest.text(&constraint.text);
        }
        digest.hex()
    }
}

impl Scope<'_> {
    /// Whether a sweep of this spec could have chosen the config.
    pub fn is_candidate(&mut self, config: &Config) -> bool {
        let is_listed = self.spec.parameters.iter().all(|parameter| {
            match (self.eval(&parameter.values), config.get(&parameter.name)) {
                (Ok(Value::List(values)), Some(value)) => values.contains(value),
                (single, value) => single.is_ok_and(|single| Some(&single) == value),
            }
        });
        (is_listed && self.set_config(config).is_ok() && self.broken_constraint().is_none())
            || self.baseline().is_ok_and(|baseline| baseline == *config)
    }
}
