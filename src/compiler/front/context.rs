//! What a reading is given, and what it finds out besides the tree.

use super::built_in::constants;
use super::options::Options;
use super::tree::{Expr, Obstacle, Place};
use super::types::Type;
use crate::spec::element::ElementType;
use std::collections::{BTreeMap, BTreeSet};

/// All that a build knows besides the source.
#[derive(Clone, Default)]
pub(crate) struct Environment {
    /// The build options, of which `-D`, `-U` and `-cl-` options can change what the source means.
    pub options: String,
    /// Macros that stand above the source, with their tokens.
    pub defines: Vec<(String, String)>,
    /// Integer macros above the source that stay names in the tree, each with one of its values.
    pub symbols: BTreeMap<String, i32>,
    /// What the device's compiler is known to define (as an integer), or to leave undefined.
    pub driver: BTreeMap<String, Option<i64>>,
}

/// What a reading took for granted. The tree holds only where all of it is true.
#[derive(Clone, Default)]
pub(crate) struct Premises {
    /// Symbols whose value chose or made some code, as in an `#if` or a `##`. The tree has their
    /// values, and not their names.
    pub fixed_symbols: BTreeSet<String>,
    /// Each name that a conditional asked for and that neither the source nor the options define, with
    /// the value that was taken for it. Any of them may be the driver's.
    pub driver: BTreeMap<String, Option<i64>>,
}

/// What a lenient reading learns of the macros that a build may set, and what it had to guess.
#[derive(Default)]
pub(crate) struct Findings {
    /// The tokens of each macro that is used and that a build may set. One that only an `#if` or a
    /// `#pragma unroll` names has the value that changes nothing.
    pub defaults: BTreeMap<String, Vec<String>>,
    /// The macros that select or paste code, each with the numbers that its conditions name.
    pub structural: BTreeMap<String, BTreeSet<i64>>,
    /// The macros that a `#pragma unroll` names.
    pub unrolling: BTreeSet<String>,
    /// Undefined names that an `#ifdef` asks for.
    pub flags: BTreeSet<String>,
    /// The `#error` lines that were reached.
    pub errors: Vec<(Place, String)>,
    /// Names that stand for values and that nothing declares, each with its function's place.
    pub undeclared: BTreeSet<(usize, String)>,
    /// Names that stand where a type must, and that nothing defines.
    pub undefined_types: Vec<String>,
    /// Functions that are called, and that neither the source nor OpenCL C defines.
    pub unknown_functions: BTreeSet<String>,
    /// The expression behind the text of each array's length.
    pub lengths: BTreeMap<String, Expr>,
    /// The places of the functions from which a statement was left out.
    pub partial: BTreeSet<usize>,
}

/// What nearly every compiler defines. Each is a premise wherever it matters.
const USUAL: [(&str, i64); 10] = [
    ("__OPENCL_VERSION__", 120),
    ("__OPENCL_C_VERSION__", 120),
    ("CL_VERSION_1_0", 100),
    ("CL_VERSION_1_1", 110),
    ("CL_VERSION_1_2", 120),
    ("CL_VERSION_2_0", 200),
    ("CL_VERSION_3_0", 300),
    ("__ENDIAN_LITTLE__", 1),
    ("__SIZEOF_SIZE_T__", 8),
    ("cl_khr_fp64", 1),
];

pub(super) struct Context<'a> {
    pub environment: &'a Environment,
    pub options: Options,
    /// Only a lenient reading has it.
    may_be_set: Option<fn(&str) -> bool>,
    pub premises: Premises,
    pub findings: Findings,
}

impl<'a> Context<'a> {
    pub fn new(
        environment: &'a Environment,
        may_be_set: Option<fn(&str) -> bool>,
    ) -> Result<Self, Obstacle> {
        let options = Options::read(&environment.options)?;
        let (premises, findings) = Default::default();
        Ok(Context { environment, options, may_be_set, premises, findings })
    }

    pub fn is_lenient(&self) -> bool {
        self.may_be_set.is_some()
    }

    /// Whether a lenient reading takes this for a macro that a build may set.
    pub fn may_be_set(&self, name: &str) -> bool {
        self.may_be_set.is_some_and(|may_be_set| may_be_set(name))
    }

    /// Notes that the tree has a symbol's value in a place where it has no room for its name.
    pub fn fix(&mut self, symbol: &str) {
        self.premises.fixed_symbols.insert(symbol.into());
        self.findings.structural.entry(symbol.into()).or_default();
    }

    /// Whether it is one of the integers that compilers define, which code may use too.
    pub fn is_predefined(name: &str) -> bool {
        USUAL.iter().any(|(usual, _)| *usual == name)
    }

    /// The value that the driver gives a macro, as far as that is known. It becomes a premise.
    pub fn ask_driver(&mut self, name: &str) -> Option<i64> {
        let value = self.environment.driver.get(name).copied().unwrap_or_else(|| self.likely(name));
        self.premises.driver.insert(name.into(), value);
        value
    }

    /// OpenCL's own constants of floating point are macros wherever their type exists.
    pub fn driver_defines(&mut self, name: &str) -> bool {
        match constants::type_of(name) {
            Some(Type::Scalar(ElementType::F32)) => true,
            Some(Type::Scalar(ElementType::F64)) => self.ask_driver("cl_khr_fp64").is_some(),
            _ => self.ask_driver(name).is_some(),
        }
    }

    fn likely(&self, name: &str) -> Option<i64> {
        match name {
            "__OPENCL_C_VERSION__" | "__OPENCL_VERSION__" if self.options.version.is_some() => {
                self.options.version
            }
            "__FAST_RELAXED_MATH__" => self.options.is_relaxed.then_some(1),
            _ if constants::type_of(name).is_some() => Some(1),
            _ => USUAL.iter().find(|(usual, _)| *usual == name).map(|(_, value)| *value),
        }
    }
}
