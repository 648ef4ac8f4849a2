//! A kernel's source, parameters, arguments and launches, validated.

mod allowance;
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
pub(crate) mod macros;
mod names;
pub(crate) mod plan;
pub(crate) mod problem;
mod read;
pub(crate) mod scalar;
pub(crate) mod scope;
pub(crate) mod source;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use formula::Formula;
pub(crate) use names::Names;
pub(crate) use read::origin::Bundle;
#[cfg(feature = "tuner")]
pub(crate) use read::origin::ReadError;

use crate::error::{Error, ErrorKind, Result};
use crate::text::diagnostic::Diagnostic;
use crate::text::suggest;
use element::ElementType;
use expr::Value;
use macros::Macro;
use plan::Role;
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
    /// Of all that decides what runs, but not of the value lists.
    pub hash: String,
    pub options: String,
    pub rewrite: Rewrite,
    pub names: Names,
    pub sizes: Vec<Size>,
    pub types: Vec<TypeChoice>,
    pub parameters: Vec<Parameter>,
    /// Split at a top-level `and` or chain of comparisons, so that each part can prune on its own.
    pub constraints: Vec<Formula>,
    pub macros: Vec<Macro>,
    pub buffers: Vec<BufferSpec>,
    pub scalars: Vec<ScalarSpec>,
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
pub(crate) enum Rewrite {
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
    pub allowed: Vec<(ElementType, Value)>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub values: Formula,
    pub baseline: Option<Value>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TypeRef {
    Fixed(ElementType),
    /// An index into the spec's types.
    Chosen(usize),
}

#[derive(Debug)]
pub(crate) struct BufferSpec {
    pub name: Arc<str>,
    pub element: TypeRef,
    pub len: Formula,
    pub role: Role,
    pub init: Init,
    pub rtol: Option<f64>,
    pub atol: Option<f64>,
    pub expect: Option<Init>,
    pub allow_nan: bool,
    pub any_order: bool,
    pub total: Option<Total>,
}

/// All that the user wants of an output, whichever of its elements hold the parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Total {
    Sum,
    Min,
    Max,
}

impl Total {
    pub fn name(self) -> &'static str {
        match self {
            Total::Sum => "sum",
            Total::Min => "min",
            Total::Max => "max",
        }
    }
}

/// What a buffer holds at the start, or is expected to at the end.
#[derive(Debug)]
pub(crate) enum Init {
    Random,
    Zeros,
    /// With a seed, the values do not depend on the buffer's name.
    Uniform(Box<[Formula; 2]>, Option<i64>),
    Expr(Box<Formula>),
    File(DataFile),
}

#[derive(Debug)]
pub(crate) struct DataFile {
    pub path: String,
    /// Bare little-endian elements, and not a `.npy` file.
    pub is_raw: bool,
}

#[derive(Debug)]
pub(crate) struct ScalarSpec {
    pub name: Arc<str>,
    pub element: TypeRef,
    pub value: Formula,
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
    Kernel {
        name: Arc<str>,
        global: Vec<Formula>,
        local: Vec<Formula>,
        args: Vec<(ArgSpec, Range<usize>)>,
    },
    Fill {
        buffer: usize,
        value: Formula,
    },
}

#[derive(Debug)]
pub(crate) enum ArgSpec {
    Buffer(usize),
    Scalar(usize),
    Computed(TypeRef, Formula),
    Local(Formula),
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
                let allowed: Vec<&str> =
                    choice.allowed.iter().map(|(element, _)| element.name()).collect();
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

    pub fn element(&self, element: TypeRef, problem: &Problem) -> ElementType {
        match element {
            TypeRef::Fixed(element) => element,
            TypeRef::Chosen(index) => self.types[index].value_in(problem).0,
        }
    }
}

impl Size {
    pub fn value_in(&self, problem: &Problem) -> u64 {
        problem.sizes.get(&self.name).copied().unwrap_or(self.default)
    }
}

impl TypeChoice {
    pub fn value_in(&self, problem: &Problem) -> &(ElementType, Value) {
        let wanted = problem.types.get(&self.name);
        self.allowed.iter().find(|(element, _)| Some(element) == wanted).unwrap_or(&self.allowed[0])
    }
}
