//! A source as one build sees it, with the macros that another may set.

use super::build::{self, Build, count};
use super::layout::{Form, Layout, Layouts};
use super::spelling::is_spellable;
use crate::compiler::front::tree::{Obstacle, Unit};
use crate::compiler::front::types::AddressSpace;
use crate::compiler::front::{self, Environment, Findings, Premises};
use crate::spec::element::ElementType;
use crate::spec::number_type::NumberType;
use std::collections::{BTreeMap, BTreeSet};

/// The source is read once more for each macro that names a type, up to so many.
const MOST_TYPES: usize = 16;

/// Names and layouts.
pub type Formals = Vec<(String, Layout)>;

pub struct Program {
    pub unit: Unit,
    pub findings: Findings,
    pub premises: Premises,
    pub layouts: Layouts,
    /// Only those that the source uses.
    pub overridable: BTreeMap<String, Overridable>,
    /// For each function.
    pub formals: Vec<Formals>,
    /// The macros for types that some argument follows in a way that a spec cannot.
    pub fixed_types: BTreeSet<String>,
}

/// The default of a macro that the host may set.
#[derive(Clone, Debug, PartialEq)]
pub enum Overridable {
    Integer(i64),
    Type(NumberType),
    Tokens(String),
}

impl Program {
    /// Reads a flattened source.
    pub fn read(
        source: &str,
        build: &Build,
        driver: &BTreeMap<String, Option<i64>>,
    ) -> Result<Program, Obstacle> {
        let options = build.options().join(" ");
        let mut environment =
            Environment { options, driver: driver.clone(), ..Environment::default() };
        let given = build.defines.iter().filter(|(name, _)| build::fits_a_table(name));
        for (name, tokens) in given.clone() {
            match count(tokens) {
                Some(value) => drop(environment.symbols.insert(name.clone(), value)),
                None => environment.defines.push((name.clone(), tokens.clone())),
            }
        }
        let mut program = Program::in_environment(source, &environment)?;
        let given_types = given.filter_map(|(name, tokens)| {
            Some((name.clone(), Overridable::Type(number_type(tokens)?)))
        });
        program.overridable.extend(given_types);
        for (index, (name, default)) in program.type_macros().into_iter().enumerate() {
            let element = if default.element == ElementType::I16 {
                ElementType::I64
            } else {
                ElementType::I16
            };
            let mut changed = environment.clone();
            changed.defines.push((name.clone(), NumberType { element, ..default }.c_name()));
            match (index < MOST_TYPES).then(|| Program::in_environment(source, &changed)) {
                Some(Ok(changed)) => program.note_chosen(&(name, default.lanes), &changed),
                _ => drop(program.fixed_types.insert(name)),
            }
        }
        Ok(program)
    }

    fn in_environment(source: &str, environment: &Environment) -> Result<Program, Obstacle> {
        let (unit, findings, premises) = front::read_leniently(source, environment, is_spellable)?;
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
        let fixed_types = BTreeSet::new();
        Ok(Program { unit, findings, premises, layouts, overridable, formals, fixed_types })
    }

    fn type_macros(&self) -> Vec<(String, NumberType)> {
        let defined = self.overridable.iter().filter_map(|(name, default)| match default {
            Overridable::Type(element) => Some((name.clone(), *element)),
            _ => None,
        });
        let undefined = self.findings.undefined_types.iter();
        defined.chain(undefined.map(|name| (name.clone(), ElementType::F32.into()))).collect()
    }

    /// Marks the arguments whose elements follow a macro. In `changed`, that macro is another type.
    fn note_chosen(&mut self, chosen_by: &(String, u8), changed: &Program) {
        let functions = self.unit.functions.iter().zip(&changed.unit.functions);
        let same = functions.take_while(|(ours, theirs)| ours.name == theirs.name).count();
        let formals = self.formals.iter_mut().zip(&changed.formals).zip(&self.unit.functions);
        for ((ours, theirs), _) in formals.take(same).filter(|(_, function)| function.is_kernel) {
            for ((_, ours), (_, theirs)) in ours.iter_mut().zip(theirs) {
                if !follow(ours, theirs, chosen_by) {
                    self.fixed_types.insert(chosen_by.0.clone());
                }
            }
        }
    }

    /// Every name that the source uses and does not define.
    pub fn missing(&self) -> BTreeSet<String> {
        let Findings { undefined_types, unknown_functions, .. } = &self.findings;
        let names = self.findings.undeclared.iter().map(|(_, name)| name);
        names.chain(undefined_types).chain(unknown_functions).cloned().collect()
    }

    /// The macros that nothing defines, and that both an `#if` and the code use.
    pub fn tested_and_undefined(&self) -> BTreeSet<String> {
        let names = self.findings.undeclared.iter().map(|(_, name)| name);
        names.filter(|name| self.overridable.contains_key(*name)).cloned().collect()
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
        let named = number_type(only).map(Overridable::Type);
        let known = front::integer(only).map(Overridable::Integer).or(named);
        known.unwrap_or_else(|| Overridable::Tokens(only.into()))
    }
}

/// Marks what differs in `changed` as chosen by a macro. Says whether a spec can follow all of it.
fn follow(own: &mut Layout, changed: &Layout, chosen_by: &(String, u8)) -> bool {
    let is_local = own.space == AddressSpace::Local;
    if let (Form::Struct(own), Form::Struct(changed)) = (&mut own.form, &changed.form)
        && own.is_natural
        && !is_local
    {
        let members = own.members.iter_mut().zip(&changed.members);
        let each =
            Vec::from_iter(members.map(|(a, b)| follow(&mut a.layout, &b.layout, chosen_by)));
        return !each.contains(&false);
    }
    let elements = |it: &Layout| Vec::from_iter(it.numbers("").iter().map(|it| it.1.element));
    match own.form {
        Form::Struct(_) => elements(own) == elements(changed),
        _ if own.element == changed.element => true,
        _ if own.lanes() == chosen_by.1
            || (chosen_by.1 == 1 && own.is_pointer && own.is_flat()) =>
        {
            own.chosen_by = Some(chosen_by.clone());
            true
        }
        _ => false,
    }
}

fn number_type(tokens: &str) -> Option<NumberType> {
    NumberType::from_c(tokens).filter(|number| number.c_name() == tokens)
}
