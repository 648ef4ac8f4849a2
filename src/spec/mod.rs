//! A kernel's source, parameters, arguments and launches, validated.

mod allowance;
mod args;
pub(crate) mod builtin;
pub(crate) mod config;
pub(crate) mod device;
pub(crate) mod digest;
pub(crate) mod element;
pub(crate) mod expr;
#[cfg(feature = "tuner")]
mod for_tuner;
mod formula;
mod hash;
#[cfg(feature = "sqlite")]
mod identity;
pub(crate) mod image;
pub(crate) mod layout;
pub(crate) mod macros;
mod names;
pub(crate) mod number_type;
pub(crate) mod options;
pub(crate) mod plan;
pub(crate) mod problem;
mod read;
pub(crate) mod scalar;
pub(crate) mod scope;
pub(crate) mod source;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use args::*;
#[cfg(feature = "tuner")]
pub(crate) use for_tuner::FROM_MEMORY;
pub(crate) use formula::Formula;
pub(crate) use layout::TypeRef;
pub(crate) use names::Names;
pub(crate) use read::origin::Bundle;
#[cfg(feature = "tuner")]
pub(crate) use read::origin::ReadError;

use crate::error::{Error, ErrorKind, Result};
use crate::text::diagnostic::Diagnostic;
use crate::text::suggest;
use element::ElementType;
use expr::Value;
use layout::{Layout, StructSpec};
use macros::Macro;
use number_type::NumberType;
use problem::Problem;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(Debug)]
#[cfg_attr(not(feature = "tuner"), expect(dead_code, reason = "only the tuner reads some fields"))]
pub(crate) struct Spec {
    pub name: String,
    pub description: String,
    /// All that is needed to read this spec again elsewhere.
    pub bundle: Bundle,
    /// Where its paths start. Only a spec that was read from disk has one.
    pub folder: Option<PathBuf>,
    /// Where the data that a program has given is kept during its sweep.
    pub memory: Option<PathBuf>,
    /// Of all that decides what runs, but not of the value lists.
    pub hash: String,
    /// With `{NAME}` where a parameter's value goes.
    pub options: String,
    /// The parameters that `options` names.
    pub in_options: Vec<usize>,
    pub rewrite: Rewrite,
    /// Which program's launch it stands for, if it was recorded.
    pub recorded: Option<String>,
    /// The name of a program's own check, which every trial must pass too.
    pub checked_by: Option<String>,
    pub names: Names,
    pub sizes: Vec<Size>,
    pub types: Vec<TypeChoice>,
    pub structs: Vec<StructSpec>,
    pub parameters: Vec<Parameter>,
    /// Split at a top-level `and` or chain of comparisons, so that each part can prune on its own.
    pub constraints: Vec<Formula>,
    pub macros: Vec<Macro>,
    pub buffers: Vec<BufferSpec>,
    pub scalars: Vec<ScalarSpec>,
    /// Each entry of `[args]`, as a launch passes it.
    pub args: Vec<(Arc<str>, ArgSpec)>,
    pub launches: Vec<LaunchSpec>,
    pub reference: Vec<LaunchSpec>,
    pub bytes: Option<Formula>,
    pub flops: Option<Formula>,
    /// From `[sweep]`, like `evals`. The command line overrides both.
    pub budget: Option<Duration>,
    pub evals: Option<u64>,
    pub warnings: Vec<Diagnostic>,
}

/// Which rewrites of its kernel a spec allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rewrite {
    /// None.
    Off,
    /// Only those that keep the order of each result's operations.
    Exact,
    /// Also those that add the terms of a floating-point sum in another order.
    Any,
}

#[derive(Debug)]
pub(crate) struct Size {
    pub name: String,
    pub default: u64,
}

#[derive(Debug)]
pub(crate) struct TypeChoice {
    pub name: String,
    /// Never empty; the first is the default. Each comes with the value that expressions see.
    pub allowed: Vec<(NumberType, Value)>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub values: Formula,
    pub baseline: Option<Value>,
}

#[derive(Debug)]
pub(crate) struct LaunchSpec {
    pub when: Option<Formula>,
    pub repeat: Option<Formula>,
    pub action: Action,
    /// Of the kernel's or the filled buffer's name.
    pub span: Range<usize>,
}

#[derive(Debug)]
pub(crate) enum Action {
    Kernel(KernelLaunch),
    Fill { buffer: usize, value: Formula },
}

#[derive(Debug)]
pub(crate) struct KernelLaunch {
    pub name: Arc<str>,
    pub global: Vec<Formula>,
    /// Empty if it is left out, as is `offset`.
    pub local: Vec<Formula>,
    pub offset: Vec<Formula>,
    pub args: Vec<(ArgSpec, Range<usize>)>,
    /// The macros that only this launch's program has.
    pub defines: Vec<(String, Formula)>,
    /// Which of the spec's sources it is built from, if there are several.
    pub source: Option<usize>,
}

impl Spec {
    /// Shows a diagnostic against this spec's file.
    pub fn show(&self, diagnostic: &Diagnostic) -> Error {
        diagnostic.show(&self.bundle.file, &self.bundle.text)
    }

    /// Checks that the problem speaks of this spec's sizes and types alone.
    pub fn check_problem(&self, problem: &Problem) -> Result<()> {
        let refuse = |text: String| Err(ErrorKind::Argument.error(text));
        let kernel = &self.name;
        for (name, &value) in &problem.sizes {
            let known = self.sizes.iter().map(|size| size.name.as_str());
            if !known.clone().any(|known| known == name) {
                return refuse(format!(
                    "`{kernel}` has no size `{name}`; {}",
                    suggest::hint(name, known)
                ));
            }
            if i64::try_from(value).is_err() {
                return refuse(format!("the size {name}={value} is above the limit of 2^63 - 1"));
            }
        }
        for (name, element) in &problem.types {
            let Some(choice) = self.types.iter().find(|choice| &choice.name == name) else {
                let hint =
                    suggest::hint(name, self.types.iter().map(|choice| choice.name.as_str()));
                return refuse(format!("`{kernel}` has no type `{name}`; {hint}"));
            };
            if !choice.allowed.iter().any(|(allowed, _)| allowed == element) {
                let allowed: Vec<String> =
                    choice.allowed.iter().map(|(element, _)| element.to_string()).collect();
                return refuse(format!(
                    "`{kernel}` allows {name} to be {}, not {element}",
                    allowed.join(" or ")
                ));
            }
        }
        Ok(())
    }

    /// OpenCL C has ragged work-groups from version 2.0, which a program must ask for.
    fn compiles_for_ragged_groups(&self) -> bool {
        let options = || self.options.split_whitespace();
        let version = options().filter_map(|option| option.strip_prefix("-cl-std=")).next_back();
        version.is_some_and(|version| !version.to_ascii_uppercase().starts_with("CL1."))
            && !options().any(|option| option == "-cl-uniform-work-group-size")
    }

    /// The type of its numbers. A struct counts as bytes.
    pub fn element(&self, ty: TypeRef, problem: &Problem) -> ElementType {
        self.number_type(ty, problem).map_or(ElementType::U8, |number| number.element)
    }

    /// `None` for a struct.
    pub fn number_type(&self, ty: TypeRef, problem: &Problem) -> Option<NumberType> {
        match ty {
            TypeRef::Fixed(number) => Some(number),
            TypeRef::Chosen(index) => Some(self.types[index].value_in(problem).0),
            TypeRef::Struct(_) => None,
        }
    }

    pub fn layout(&self, ty: TypeRef, problem: &Problem) -> Layout {
        Layout::of(ty, &self.structs, &|index| self.types[index].value_in(problem).0)
    }

    /// As the spec spells it.
    pub fn type_name(&self, ty: TypeRef) -> String {
        match ty {
            TypeRef::Fixed(number) => number.to_string(),
            TypeRef::Chosen(index) => self.types[index].name.clone(),
            TypeRef::Struct(index) => self.structs[index].name.clone(),
        }
    }

    /// The outputs that have `check = false`.
    pub fn unchecked(&self) -> Vec<&str> {
        self.buffers.iter().filter(|it| !it.check.is_on).map(|it| &*it.name).collect()
    }

    /// That some outputs were not compared, in words.
    pub fn unchecked_warning(&self) -> Option<String> {
        let names = self.unchecked();
        let verb = if names.len() == 1 { "is" } else { "are" };
        let how = self
            .checked_by
            .as_ref()
            .map_or("not checked".into(), |it| format!("checked only by `{it}`"));
        (!names.is_empty()).then(|| format!("`{}` {verb} {how}", names.join("`, `")))
    }
}

impl Size {
    pub fn value_in(&self, problem: &Problem) -> u64 {
        problem.sizes.get(&self.name).copied().unwrap_or(self.default)
    }
}

impl TypeChoice {
    #[cfg(feature = "tuner")]
    pub fn largest(&self) -> NumberType {
        let all = self.allowed.iter().map(|(number, _)| *number);
        all.max_by_key(|number| number.size()).unwrap_or(self.allowed[0].0)
    }

    pub fn value_in(&self, problem: &Problem) -> &(NumberType, Value) {
        let wanted = problem.types.get(&self.name);
        self.allowed.iter().find(|(element, _)| Some(element) == wanted).unwrap_or(&self.allowed[0])
    }
}
