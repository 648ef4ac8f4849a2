//! A spec, a problem and a config, resolved. The tuner measures a plan, and the loader runs one.

mod limits;
mod resolve;

use super::Spec;
use super::element::ElementType;
use super::expr::Value;
use super::macros::{self, Macro, Origin};
use super::scalar::Scalar;
use super::source::Words;
use std::fmt;
use std::sync::Arc;

/// All that it takes to run one config on one problem, as plain data.
///
/// Build [`source`](Plan::source) with [`options`](Plan::options), allocate the
/// [`buffers`](Plan::buffers) whose role is [`Role::Scratch`], and enqueue the
/// [`steps`](Plan::steps), each after the one before.
#[derive(Clone)]
pub struct Plan {
    pub(crate) spec: Arc<Spec>,
    /// One for each of the spec's macros.
    macros: Vec<Value>,
    buffers: Vec<Buffer>,
    steps: Vec<Step>,
}

/// A buffer that a plan uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    name: Arc<str>,
    element: ElementType,
    len: usize,
    role: Role,
}

/// Who owns a buffer, and which way its data flows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The application's; only read.
    In,
    /// The application's; only written.
    Out,
    /// The application's; read and written.
    InOut,
    /// The plan's own. Its content is undefined before and after a run.
    Scratch,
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

/// One launch of a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    kernel: Arc<str>,
    dimensions: usize,
    global: [usize; 3],
    local: Option<[usize; 3]>,
    args: Vec<Arg>,
    /// Its place among the spec's launches, or among those of the reference.
    pub(crate) origin: usize,
}

/// One argument of a launch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Arg {
    /// An index into [`Plan::buffers`].
    Buffer(usize),
    /// A number.
    #[non_exhaustive]
    Scalar {
        /// Its name in the spec's `[args]`, if it is one that the application may replace.
        name: Option<Arc<str>>,
        /// The spec's value.
        value: Scalar,
    },
    /// So many bytes of local memory.
    Local(usize),
}

impl Plan {
    /// The whole program: the config's macros as `#define` lines, then the flattened source.
    pub fn source(&self) -> String {
        self.prelude() + &self.spec.bundle.source
    }

    /// The options for `clBuildProgram`.
    pub fn options(&self) -> &str {
        &self.spec.options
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

    /// The spec's value of a named scalar, if some launch takes it.
    pub(crate) fn scalar(&self, wanted: &str) -> Option<Scalar> {
        self.launches().flat_map(Launch::args).find_map(|arg| match arg {
            Arg::Scalar { name: Some(name), value } if **name == *wanted => Some(*value),
            _ => None,
        })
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
                .and_then(ElementType::parse);
            (
                entry,
                element.map_or_else(|| macros::tokens(value), |element| element.c_name().into()),
            )
        })
    }

    /// The lines above the source. Two plans of one spec share a program if these are equal.
    pub(crate) fn prelude(&self) -> String {
        let mut prelude = String::new();
        for (element, extension) in
            [(ElementType::F64, "cl_khr_fp64"), (ElementType::F16, "cl_khr_fp16")]
        {
            if self.buffers.iter().any(|buffer| buffer.element == element) {
                prelude += &format!(
                    "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#endif\n"
                );
            }
        }
        // A string that an expression computed may name a macro that the spec's text does not.
        let mut in_values = Words::default();
        self.macros.iter().filter_map(Value::as_str).for_each(|text| in_values.add(text));
        let is_named = |entry: &Macro| entry.is_named || in_values.may_name(&entry.name);
        for (entry, tokens) in self.macros().filter(|(entry, _)| is_named(entry)) {
            prelude += &format!("#define {} {tokens}\n", entry.name);
        }
        prelude
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut plan = f.debug_struct("Plan");
        plan.field("macros", &self.prelude())
            .field("buffers", &self.buffers)
            .field("steps", &self.steps)
            .finish()
    }
}

impl Buffer {
    /// Its name in the spec's `[args]`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its elements.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// How many elements it must hold; never 0.
    pub fn elements(&self) -> usize {
        self.len
    }

    /// How many bytes it must hold.
    pub fn bytes(&self) -> usize {
        self.len * self.element.size()
    }

    /// Who owns it, and which way its data flows.
    pub fn role(&self) -> Role {
        self.role
    }
}

impl Role {
    pub(crate) fn is_input(self) -> bool {
        matches!(self, Role::In | Role::InOut)
    }

    pub(crate) fn is_output(self) -> bool {
        matches!(self, Role::Out | Role::InOut)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Role::In => "in",
            Role::Out => "out",
            Role::InOut => "inout",
            Role::Scratch => "scratch",
        }
    }
}

impl Launch {
    /// The kernel function's name.
    pub fn kernel(&self) -> &str {
        &self.kernel
    }

    /// The number of work-items in each dimension.
    pub fn global(&self) -> &[usize] {
        &self.global[..self.dimensions]
    }

    /// The size of a work-group in each dimension, or `None` to leave it to the driver.
    pub fn local(&self) -> Option<&[usize]> {
        self.local.as_ref().map(|local| &local[..self.dimensions])
    }

    pub(crate) fn group_size(&self) -> Option<u64> {
        self.local().map(product)
    }

    /// The arguments, in the kernel's order.
    pub fn args(&self) -> &[Arg] {
        &self.args
    }
}

pub(super) fn product(extents: &[usize]) -> u64 {
    extents.iter().fold(1, |product, &extent| product.saturating_mul(extent as u64))
}
