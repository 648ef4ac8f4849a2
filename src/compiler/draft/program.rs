//! A source as a build with no options sees it, with the macros that a build may set.

use super::layout::{Form, Layout, Layouts};
use crate::compiler::front::tree::{Obstacle, Unit};
use crate::compiler::front::{self, Environment, Findings};
use crate::spec::element::ElementType;
use std::collections::{BTreeMap, BTreeSet};

/// The source is read once more for each macro that names a type, up to so many.
const MOST_TYPES: usize = 16;

/// Names and layouts.
pub type Formals = Vec<(String, Layout)>;

pub struct Program {
    pub unit: Unit,
    pub findings: Findings,
    pub layouts: Layouts,
    /// Only those that the source uses.
    pub overridable: BTreeMap<String, Overridable>,
    /// For each function.
    pub formals: Vec<Formals>,
}

/// The default of a macro that the host may set.
#[derive(Clone, Debug, PartialEq)]
pub enum Overridable {
    Integer(i64),
    Type(ElementType),
    Tokens(String),
}

impl Program {
    /// Reads a flattened source. `given` is a macro that is set above it.
    pub fn read(source: &str, given: Option<(&str, i32)>) -> Result<Program, Obstacle> {
        let symbols = given.iter().map(|&(name, value)| (name.into(), value)).collect();
        let environment = Environment { symbols, ..Environment::default() };
        let mut program = Program::in_environment(source, &environment)?;
        for (name, default) in program.type_macros().into_iter().take(MOST_TYPES) {
            let other =
                if default == ElementType::I16 { ElementType::I64 } else { ElementType::I16 };
            let defines = vec![(name.clone(), other.c_name().into())];
            let changed = Environment { defines, ..environment.clone() };
            if let Ok(changed) = Program::in_environment(source, &changed) {
                program.note_chosen(&name, other, &changed);
            }
        }
        Ok(program)
    }

    fn in_environment(source: &str, environment: &Environment) -> Result<Program, Obstacle> {
        let (unit, findings) = front::read_leniently(source, environment, is_spellable)?;
        let layouts = Layouts::new(&unit.records);
        let defaults = findings.defaults.iter();
        let overridable = defaults.map(|(name, tokens)| (name.clone(), Overridable::of(tokens)));
        let formals = unit.functions.iter().map(|function| {
            let parameters = function.parameters.iter().map(|&id| unit.variable(id)).enumerate();
            Vec::from_iter(parameters.map(|(place, parameter)| {
                let name = Some(parameter.name.clone()).filter(|name| !name.is_empty());
                (name.unwrap_or_else(|| format!("arg{place}")), layouts.of(&parameter.ty.ty))
            }))
        });
        let (overridable, formals) = (overridable.collect(), formals.collect());
        Ok(Program { unit, findings, layouts, overridable, formals })
    }

    fn type_macros(&self) -> Vec<(String, ElementType)> {
        let defined = self.overridable.iter().filter_map(|(name, default)| match default {
            Overridable::Type(element) => Some((name.clone(), *element)),
            _ => None,
        });
        let undefined = self.findings.undefined_types.iter();
        defined.chain(undefined.map(|name| (name.clone(), ElementType::F32))).collect()
    }

    /// Marks the arguments whose elements follow a macro. In `changed`, that macro is `other`.
    fn note_chosen(&mut self, name: &str, other: ElementType, changed: &Program) {
        let functions = self.unit.functions.iter().zip(&changed.unit.functions);
        let same = functions.take_while(|(ours, theirs)| ours.name == theirs.name).count();
        for (ours, theirs) in self.formals.iter_mut().zip(&changed.formals).take(same) {
            for ((_, ours), (_, theirs)) in ours.iter_mut().zip(theirs) {
                if theirs.form == Form::Mixed {
                    *ours = ours.clone().mixed();
                } else if theirs.element == other && ours.element != other {
                    ours.chosen_by = Some(name.into());
                }
            }
        }
    }

    /// The macros that the source uses as values, and that nothing defines.
    pub fn undefined(&self) -> BTreeSet<String> {
        let Findings { undeclared, partial, undefined_types, .. } = &self.findings;
        // Were a variable's name a macro, its declaration would not compile.
        let variables: BTreeSet<&String> = self.unit.variables.iter().map(|it| &it.name).collect();
        // A declaration that could not be read leaves its variable looking like a macro.
        let names = undeclared.iter().filter_map(|(function, name)| {
            (!partial.contains(function) || *name == name.to_uppercase()).then_some(name)
        });
        let is_users = |name: &&String| {
            is_spellable(name)
                && !["_", "CL_", "CLK_"].iter().any(|start| name.starts_with(start))
                && !variables.contains(name)
                && !self.overridable.contains_key(*name)
                && !undefined_types.contains(name)
        };
        names.filter(is_users).cloned().collect()
    }
}

impl Overridable {
    fn of(tokens: &[String]) -> Overridable {
        let words: Vec<&str> = tokens.iter().map(String::as_str).collect();
        let ([only] | ["(", only, ")"]) = words[..] else {
            return Overridable::Tokens(tokens.join(" "));
        };
        let element = ElementType::parse(only).filter(|element| element.c_name() == only);
        let known =
            front::integer(only).map(Overridable::Integer).or(element.map(Overridable::Type));
        known.unwrap_or_else(|| Overridable::Tokens(only.into()))
    }
}

/// A name as a spec's expressions can spell it.
pub fn spelt(name: &str) -> String {
    if is_spellable(name) { name.into() } else { format!("{name}_") }
}

fn is_spellable(name: &str) -> bool {
    const TAKEN: [&str; 12] =
        ["i", "step", "in", "is", "and", "or", "not", "lambda", "True", "False", "None", "device"];
    !TAKEN.contains(&name)
}
