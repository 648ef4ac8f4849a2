//! A spec, a problem and a config, resolved. The tuner measures a plan, and the loader runs one.

mod buffer;
pub(super) mod launch;
mod limits;
mod resolve;

pub(crate) use buffer::Form;
pub use buffer::{Buffer, Role};
pub use launch::{Arg, Composite, Launch};

use super::Spec;
use super::element::ElementType;
use super::expr::Value;
use super::macros::{self, Macro, Origin};
use super::number_type::NumberType;
use super::scalar::Scalar;
use super::source::Words;
use std::fmt;
use std::sync::Arc;

/// All that it takes to run one config on one problem, as plain data.
///
/// Build [`source`](Plan::source) with [`options`](Plan::options), allocate the
/// [`buffers`](Plan::buffers) whose role is [`Role::Scratch`], and enqueue the
/// [`steps`](Plan::steps), each after the one before. If the spec gives its launches sources or
/// macros of their own, build [`source_of`](Plan::source_of) each instead.
#[derive(Clone)]
pub struct Plan {
    pub(crate) spec: Arc<Spec>,
    /// One for each of the spec's macros.
    macros: Vec<Value>,
    /// Where parameters have a part in them.
    options: Option<String>,
    /// The macros of each program that its launches need, beyond the spec's. Never empty.
    pub(crate) programs: Vec<Vec<(String, Value)>>,
    buffers: Vec<Buffer>,
    steps: Vec<Step>,
}

/// One command of a plan.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// `clEnqueueNDRangeKernel`.
    Launch(Launch),
    /// `clEnqueueFillBuffer`, over the buffer's whole length.
    #[non_exhaustive]
    Fill {
        /// An index into [`Plan::buffers`].
        buffer: usize,
        /// The pattern.
        value: Scalar,
    },
}

impl Plan {
    /// The whole program of the first launch: the config's macros as `#define` lines, then the
    /// flattened source.
    pub fn source(&self) -> String {
        self.prelude(0) + &self.spec.bundle.source
    }

    /// The whole program of one of this plan's launches.
    pub fn source_of(&self, launch: &Launch) -> String {
        self.prelude(launch.program) + &self.spec.bundle.source
    }

    /// The options for `clBuildProgram`.
    pub fn options(&self) -> &str {
        self.options.as_deref().unwrap_or(&self.spec.options)
    }

    /// Every buffer of the spec, in the spec's order.
    pub fn buffers(&self) -> &[Buffer] {
        &self.buffers
    }

    /// The commands, in the order in which they must run.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub(crate) fn launches(&self) -> impl Iterator<Item = &Launch> {
        self.steps.iter().filter_map(|step| match step {
            Step::Launch(launch) => Some(launch),
            Step::Fill { .. } => None,
        })
    }

    /// The named scalars that its launches take, with the spec's values.
    pub(crate) fn scalars(&self) -> impl Iterator<Item = (&Arc<str>, Scalar)> {
        self.launches().flat_map(Launch::args).flat_map(Arg::named_scalars)
    }

    pub(crate) fn scalar(&self, wanted: &str) -> Option<Scalar> {
        self.scalars().find(|(name, _)| ***name == *wanted).map(|(_, value)| value)
    }

    /// For launches of one dimension, whose groups are a power of two.
    #[cfg(feature = "tuner")]
    pub(super) fn shrink_groups(&mut self, limit: u64) {
        for step in &mut self.steps {
            if let Step::Launch(Launch { local: Some([group, ..]), .. }) = step {
                *group = (*group as u64).min(1 << limit.ilog2()) as usize;
            }
        }
    }

    /// Every macro, with the tokens that the source sees.
    pub(crate) fn macros(&self) -> impl Iterator<Item = (&Macro, String)> {
        self.spec.macros.iter().zip(&self.macros).map(|(entry, value)| {
            let element = value
                .as_str()
                .filter(|_| matches!(entry.origin, Origin::Type(_)))
                .and_then(NumberType::parse);
            (entry, element.map_or_else(|| macros::tokens(value), NumberType::c_name))
        })
    }

    /// The lines above the source in each of its programs.
    #[cfg(feature = "opencl")]
    pub(crate) fn preludes(&self) -> impl Iterator<Item = String> {
        (0..self.programs.len()).map(|program| self.prelude(program))
    }

    /// Two programs of one spec are the same if these are equal.
    #[cfg(feature = "opencl")]
    pub(crate) fn program_key(&self, prelude: &str) -> String {
        format!("{}\n{prelude}", self.options())
    }

    pub(crate) fn prelude(&self, program: usize) -> String {
        let own = self.programs.get(program).map_or(&[][..], Vec::as_slice);
        let mut prelude = String::new();
        for (element, extension) in
            [(ElementType::F64, "cl_khr_fp64"), (ElementType::F16, "cl_khr_fp16")]
        {
            if self.buffers.iter().any(|buffer| buffer.holds(element)) {
                prelude += &format!(
                    "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#endif\n"
                );
            }
        }
        // A string that an expression computed may name a macro that the spec's text does not.
        let mut in_values = Words::default();
        let values = self.macros.iter().chain(own.iter().map(|(_, value)| value));
        values.filter_map(Value::as_str).for_each(|text| in_values.add(text));
        let is_named = |entry: &Macro| entry.is_named || in_values.may_name(&entry.name);
        for (entry, tokens) in self.macros().filter(|(entry, _)| is_named(entry)) {
            if own.iter().all(|(name, _)| *name != entry.name) {
                prelude += &format!("#define {} {tokens}\n", entry.name);
            }
        }
        for (name, value) in own {
            prelude += &format!("#define {name} {}\n", macros::tokens(value));
        }
        prelude
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut plan = f.debug_struct("Plan");
        plan.field("macros", &self.prelude(0))
            .field("buffers", &self.buffers)
            .field("steps", &self.steps)
            .finish()
    }
}
