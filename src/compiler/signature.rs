//! What a recorded launch needs to know of its kernel.

use super::draft::layout::{Layout, Layouts};
use super::front::tree::{Function, Unit};
use super::front::{self, Environment};
use super::rewrite::ignores_groups;

#[derive(Default)]
pub(crate) struct Signature {
    /// Empty if the source cannot be read.
    pub parameters: Vec<(String, Layout)>,
    /// Whether its results are the same with any local size.
    pub ignores_groups: bool,
    /// The driver's macros that this depends on, and that the environment does not have.
    pub questions: Vec<String>,
}

impl Signature {
    pub fn read(
        source: &str,
        environment: &Environment,
        kernel: &str,
        dimensions: usize,
    ) -> Signature {
        let find =
            |unit: &Unit| unit.functions.iter().position(|it| it.is_kernel && it.name == kernel);
        let (mut signature, mut asked) = (Signature::default(), Vec::new());
        if let Ok((unit, premises)) = front::read(source, environment) {
            if let Some(function) = find(&unit).map(|place| &unit.functions[place]) {
                signature.parameters = parameters(&unit, function);
                signature.ignores_groups = ignores_groups(&unit, function, dimensions);
            }
            asked.extend(premises.driver.into_keys());
        }
        // A guess at the types only decides how outputs are compared.
        if signature.parameters.is_empty()
            && let Ok((unit, ..)) = front::read_leniently(source, environment, |_| false)
            && let Some(place) = find(&unit)
        {
            signature.parameters = parameters(&unit, &unit.functions[place]);
        }
        asked.retain(|name| !environment.driver.contains_key(name));
        Signature {
            ignores_groups: signature.ignores_groups && asked.is_empty(),
            questions: asked,
            ..signature
        }
    }
}

fn parameters(unit: &Unit, function: &Function) -> Vec<(String, Layout)> {
    let layouts = Layouts::new(&unit.records);
    let all = function.parameters.iter().map(|&id| unit.variable(id));
    all.map(|parameter| (parameter.name.clone(), layouts.of(&parameter.ty.ty))).collect()
}
