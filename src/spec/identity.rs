//! What decides, beside the hash, which stored results hold for a spec: the right answer that an
//! outcome was checked against, the space that a winner was chosen from, and the spec's code.

use super::config::Config;
use super::digest::Digest;
use super::expr::Value;
use super::scope::Scope;
use super::{Action, LaunchSpec, Parameter, Spec, hash, source};
use crate::text::c::is_word;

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

    /// What people call this version of its kernel.
    pub fn version(&self) -> String {
        self.code_hash()[..8].into()
    }

    /// The hash without the source's comments and layout, and without the spaces in expressions.
    /// Specs that have the same one are one version of a kernel. Stores hold it, so it never changes.
    pub fn code_hash(&self) -> String {
        let mut facts = hash::facts(self);
        facts.iter_mut().flatten().for_each(|field| *field = without_spaces(field));
        let lists = self.parameters.iter().map(|parameter| {
            let baseline = parameter.baseline.as_ref().map(Value::to_string);
            parameter.values.text.to_string() + " " + &baseline.unwrap_or_default()
        });
        let macros = lists.chain(facts.iter().flatten().filter(|it| has_string(it)).cloned());
        let beside = macros.fold(self.options.clone(), |all, more| all + " " + &more);
        hash::digest(&source::code(&self.bundle.source, &beside), &self.options, facts)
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

fn has_string(expression: &str) -> bool {
    expression.contains(['"', '\'', '#'])
}

/// It keeps one between two words, and all of them where there is a string or a comment.
fn without_spaces(expression: &str) -> String {
    if has_string(expression) {
        return expression.into();
    }
    expression.split_whitespace().fold(String::new(), |text, piece| {
        let is_needed = text.ends_with(is_word) && piece.starts_with(is_word);
        text + if is_needed { " " } else { "" } + piece
    })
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
